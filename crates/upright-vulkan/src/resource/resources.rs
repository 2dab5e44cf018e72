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
use ash::vk;
use upright_core::backend::{ImageId, PipelineDesc, PipelineId};
use upright_core::{Result, Trim};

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
    pub fn new(gpu: &Gpu, ring_layout: vk::DescriptorSetLayout) -> Result<Self> {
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
            programs: Programs::new(empty_layout, ring_layout),
            pipelines: Pipelines::default(),
            variants: Variants::default(),
        })
    }

    pub fn create_pipeline(&mut self, gpu: &Gpu, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        let program = self.programs.get(desc.program);
        let formats = desc.colors.iter().map(|color| color.format).chain(desc.depth);
        let render_pass = self.render_passes.compatible(gpu, formats, desc.samples, desc.views)?;
        let state = PipelineState::graphics(gpu, program, desc, render_pass);
        let id = self.pipelines.create(
            gpu,
            state.clone(),
            program.interface,
            desc.name,
            desc.background,
        )?;
        self.variants.add(id, state, (desc.program, program.traits), desc.name);
        Ok(id)
    }

    /// The pipeline to bind in place of `id`, with the layouts that its groups need.
    pub fn variant(
        &mut self,
        gpu: &Gpu,
        id: PipelineId,
        variation: Variation,
    ) -> Result<(PipelineId, InputLayouts)> {
        let Self { variants, pipelines, programs, bind_groups, .. } = self;
        variants.get(gpu, Parts { pipelines, programs, bind_groups }, id, variation)
    }

    pub fn destroy_pipeline(&mut self, gpu: &Gpu, id: PipelineId) {
        let Self { variants, pipelines, programs, bind_groups, .. } = self;
        pipelines.destroy(gpu, id);
        variants.remove(gpu, Parts { pipelines, programs, bind_groups }, id);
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
