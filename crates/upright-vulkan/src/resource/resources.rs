//! The owners of all resources, side by side, for the layers above to borrow.
//!
//! Only what takes several of them is done here: making pipelines, trimming and destroying.

use crate::device::gpu::Gpu;
use crate::resource::bind_group::BindGroups;
use crate::resource::buffer::Buffers;
use crate::resource::framebuffer::Framebuffers;
use crate::resource::image::Images;
use crate::resource::intermediate::Intermediates;
use crate::resource::pipeline::Pipelines;
use crate::resource::pipeline_state::{PipelineState, Variation};
use crate::resource::program::Programs;
use crate::resource::readback::Reads;
use crate::resource::render_pass::RenderPasses;
use crate::resource::sampler::Samplers;
use crate::resource::staging::Staging;
use crate::resource::variant::{InputLayouts, Parts, Variants};
use crate::turn::Turn;
use ash::vk;
use upright_core::backend::{ImageId, PipelineDesc, PipelineId, Urgency};
use upright_core::{Format, Result, Trim};

pub(crate) struct Resources {
    pub images: Images,
    pub intermediates: Intermediates,
    pub framebuffers: Framebuffers,
    pub render_passes: RenderPasses,
    pub buffers: Buffers,
    pub staging: Staging,
    pub reads: Reads,
    pub samplers: Samplers,
    pub bind_groups: BindGroups,
    pub programs: Programs,
    pub pipelines: Pipelines,
    pub variants: Variants,
}

impl Resources {
    pub fn new(gpu: &Gpu, ring_layouts: [vk::DescriptorSetLayout; 2]) -> Result<Self> {
        let mut bind_groups = BindGroups::new();
        let empty_layout = bind_groups.create_layout(gpu, &[], false)?;
        Ok(Self {
            images: Images::default(),
            intermediates: Intermediates::new(),
            framebuffers: Framebuffers::default(),
            render_passes: RenderPasses::default(),
            buffers: Buffers::default(),
            staging: Staging::new(),
            reads: Reads::new(),
            samplers: Samplers::default(),
            bind_groups,
            programs: Programs::new(empty_layout, ring_layouts),
            pipelines: Pipelines::default(),
            variants: Variants::default(),
        })
    }

    /// `windows` are the format and turn of each swapchain.
    pub fn create_pipeline(
        &mut self,
        gpu: &Gpu,
        desc: &PipelineDesc<'_>,
        windows: impl Iterator<Item = (Format, Turn)>,
    ) -> Result<PipelineId> {
        let program = self.programs.get(desc.program);
        let formats = desc.colors.iter().map(|color| color.format).chain(desc.depth);
        let render_pass = self.render_passes.compatible(gpu, formats, desc.samples, desc.views)?;
        let state = PipelineState::graphics(gpu, program, desc, render_pass);
        let id = self.pipelines.create(
            gpu,
            state.clone(),
            program.interface,
            desc.name,
            desc.urgency,
        )?;
        self.variants.add(id, state, (desc.program, program.traits), desc.name);
        // Once it is said to be ready, its first draw into a window must not wait for a variant.
        let is_background = desc.urgency == Urgency::Background;
        let mut windows = windows.filter(|_| is_background && desc.views == 1 && !desc.flipped);
        let started = windows.try_for_each(|window| self.start_variant(gpu, id, desc, window));
        started.map(|()| id).inspect_err(|_| self.destroy_pipeline(gpu, id))
    }

    fn start_variant(
        &mut self,
        gpu: &Gpu,
        id: PipelineId,
        desc: &PipelineDesc<'_>,
        (format, turn): (Format, Turn),
    ) -> Result<()> {
        let own = match format {
            Format::Bgra8 => Format::Rgba8,
            Format::Bgra8Srgb => Format::Rgba8Srgb,
            same => same,
        };
        if !matches!(desc.colors, [only] if only.format == own) {
            return Ok(());
        }
        let mut variation = Variation { turn, ..Variation::default() };
        if format != own {
            let formats = [format].into_iter().chain(desc.depth);
            variation.pass = self.render_passes.compatible(gpu, formats, desc.samples, 1)?;
        }
        let (variants, parts) = self.variant_parts();
        variants.get(gpu, parts, id, variation, Urgency::Background).map(drop)
    }

    /// Whether a pipeline has been compiled, with the variants that were started with it.
    pub fn is_pipeline_ready(&mut self, gpu: &Gpu, id: PipelineId, wait: bool) -> Result<bool> {
        let mut all = self.variants.of(id).chain([id]);
        all.try_fold(true, |ready, id| Ok(ready & self.pipelines.is_ready(gpu, id, wait)?))
    }

    pub fn variant_parts(&mut self) -> (&mut Variants, Parts<'_>) {
        let Self { variants, pipelines, programs, bind_groups, .. } = self;
        (variants, Parts { pipelines, programs, bind_groups })
    }

    /// The pipeline to bind in place of `id`, with the layouts that its groups need.
    pub fn variant(
        &mut self,
        gpu: &Gpu,
        id: PipelineId,
        variation: Variation,
        urgency: Urgency,
    ) -> Result<(PipelineId, InputLayouts)> {
        let (variants, parts) = self.variant_parts();
        variants.get(gpu, parts, id, variation, urgency)
    }

    pub fn destroy_pipeline(&mut self, gpu: &Gpu, id: PipelineId) {
        self.pipelines.destroy(gpu, id);
        let (variants, parts) = self.variant_parts();
        variants.remove(gpu, parts, id);
    }

    pub fn destroy_image(&mut self, gpu: &Gpu, id: ImageId) {
        // SAFETY: by the contract no submission uses it.
        unsafe { destroy_image(gpu, &mut self.images, &mut self.framebuffers, id) };
    }

    /// `completed` is the serial up to which submissions have finished.
    pub fn trim(&mut self, gpu: &Gpu, trim: Trim, completed: u64) {
        // SAFETY: the pool gives up only images whose submissions have finished.
        self.intermediates.trim(trim, completed, |id| unsafe {
            destroy_image(gpu, &mut self.images, &mut self.framebuffers, id);
        });
        self.staging.trim(gpu, trim);
        self.reads.trim(gpu, trim);
        self.bind_groups.trim(gpu, trim);
    }

    /// The device must be idle. Each kind goes before those that it refers to.
    pub fn destroy_all(&mut self, gpu: &Gpu) {
        self.pipelines.destroy_all(gpu);
        self.programs.destroy_all(gpu);
        self.bind_groups.destroy_all(gpu);
        self.framebuffers.destroy_all(gpu);
        self.render_passes.destroy_all(gpu);
        self.images.destroy_all(gpu);
        self.samplers.destroy_all(gpu);
        self.buffers.destroy_all(gpu);
        self.staging.destroy_all(gpu);
        self.reads.destroy_all(gpu);
    }
}

/// # Safety
/// No submission uses the image.
unsafe fn destroy_image(
    gpu: &Gpu,
    images: &mut Images,
    framebuffers: &mut Framebuffers,
    id: ImageId,
) {
    // SAFETY: the caller's promise.
    unsafe {
        framebuffers.evict(gpu, id);
        images.destroy(gpu, id);
    }
}
