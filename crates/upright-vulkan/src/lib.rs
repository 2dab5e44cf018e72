//! The Vulkan backend of upright. Programs use the `upright` crate instead.
//!
//! No layout or access is tracked. Between steps every image rests in one layout, and every write
//! is visible to shaders. Render passes restore that by their fixed external dependencies, and
//! all other steps by barriers.
//!
//! Unsafe code here relies on "the contract" of [`upright_core::backend`]: all input is valid,
//! every id is alive, and nothing is destroyed while a submission may use it.

mod barrier;
mod buffer;
mod caps;
mod convert;
mod copy;
mod debug;
mod detour;
mod framebuffer;
mod gpu;
mod group;
mod host;
mod image;
mod instance;
mod list;
mod memory;
mod open;
mod pipeline;
mod present;
mod quirks;
mod readback;
mod render_pass;
mod replay;
mod ring;
mod sampler;
mod spares;
mod staging;
mod submit;
mod surface;
mod swapchain;
mod timer;
mod upload;

pub use ash;
pub use host::{Enabled, Handles, adopt, open_with};
pub use open::open;

use ash::vk;
use std::rc::Rc;
use upright_core::backend::*;
use upright_core::shader::BindingKind;
use upright_core::step::{Submission, Upload};
use upright_core::{BufferUsage, Caps, ImageDesc, Result, SamplerDesc, Slab, Table, Trim};

/// One Vulkan device with one queue.
pub struct Vulkan {
    caps: Caps,
    formats: caps::Formats,
    images: image::Images,
    buffers: buffer::Buffers,
    samplers: Table<vk::Sampler, u32>,
    groups: group::Groups,
    pipelines: pipeline::Pipelines,
    render_passes: render_pass::RenderPasses,
    framebuffers: framebuffer::Framebuffers,
    lists: list::Lists,
    reads: Slab<readback::Read>,
    read_buffers: spares::Spares,
    surfaces: Slab<swapchain::Surface>,
    presents: present::Presents,
    staging: staging::Staging,
    frames: submit::Frames,
    timings: timer::Timings,
    gpu: gpu::Gpu,
}

impl Vulkan {
    /// Runs a call that can fail, unless the device is lost.
    fn unless_lost<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gpu.alive()?;
        call(self)
    }
}

impl Driver for Vulkan {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn create_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        self.unless_lost(|this| this.new_image(desc, name))
    }

    fn create_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        self.unless_lost(|this| this.new_buffer(id, size, usage, contents, name))
    }

    fn create_sampler(&mut self, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        self.unless_lost(|this| this.new_sampler(id, desc))
    }

    fn create_layout(
        &mut self,
        bindings: &[(u32, BindingKind)],
        compute: bool,
    ) -> Result<LayoutId> {
        self.unless_lost(|this| this.groups.new_layout(&this.gpu, bindings, compute))
    }

    fn create_group(&mut self, layout: LayoutId, entries: &[Entry]) -> Result<GroupId> {
        self.unless_lost(|this| this.new_group(layout, entries))
    }

    fn create_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId> {
        self.unless_lost(|this| this.new_program(desc))
    }

    fn create_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        self.unless_lost(|this| this.new_pipeline(desc))
    }

    fn is_pipeline_ready(&mut self, _: PipelineId, _: bool) -> Result<bool> {
        Ok(true)
    }

    fn create_compute_pipeline(
        &mut self,
        program: ProgramId,
        name: &str,
        _: bool,
    ) -> Result<PipelineId> {
        self.unless_lost(|this| this.new_compute_pipeline(program, name))
    }

    fn create_list(&mut self, desc: ListDesc) -> Result<ListId> {
        self.unless_lost(|this| Ok(this.lists.insert(desc)))
    }

    fn create_read(&mut self, bytes: u32) -> Result<ReadId> {
        self.unless_lost(|this| this.new_read(bytes))
    }

    fn create_surface(&mut self, window: Rc<dyn Window>) -> Result<SurfaceId> {
        self.unless_lost(|this| this.new_surface(window))
    }

    fn destroy(&mut self, object: Object) {
        match object {
            Object::Image(id) => self.destroy_image(id),
            Object::Buffer(id) => self.buffers.destroy(&self.gpu, id),
            // SAFETY: by the contract no submission uses it.
            Object::Sampler(id) => unsafe {
                self.gpu.destroy(self.samplers.remove(id.0).unwrap_or_default())
            },
            Object::Layout(_) => {}
            Object::Group(id) => self.groups.recycle(id),
            Object::Program(id) => self.pipelines.destroy_program(&self.gpu, id),
            Object::Pipeline(id) => self.pipelines.destroy_pipeline(&self.gpu, id),
            Object::List(id) => self.lists.destroy(&self.gpu, id),
            Object::Read(id) => self.recycle_read(id),
            Object::Surface(id) => self.destroy_surface(id),
        }
    }

    fn trim(&mut self, trim: Trim) {
        if trim == Trim::Aged {
            return;
        }
        self.frames.trim(&self.gpu, &mut self.staging.spares);
        self.staging.spares.destroy_all(&self.gpu);
        self.read_buffers.destroy_all(&self.gpu);
        self.gpu.heaps.get_mut().free_spares();
    }

    fn fit_surface(&mut self, id: SurfaceId, wanted: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        self.unless_lost(|this| this.fit(id, wanted, vsync))
    }

    fn stage(&mut self, to: &Upload, bytes: &[u8], _may_write_now: bool) -> Result<Option<Staged>> {
        // Texel blocks have up to 16 bytes. Buffer writes lie closer, so that neighbours merge.
        let alignment = if matches!(to, Upload::Image(..)) { 16 } else { 4 };
        self.unless_lost(|this| this.staging.stage(&this.gpu, bytes, alignment).map(Some))
    }

    fn submit(&mut self, submission: &Submission) -> Result<u64> {
        self.unless_lost(|this| this.run(submission))
    }

    fn completed(&mut self) -> Result<u64> {
        self.unless_lost(Self::poll)
    }

    fn wait(&mut self, serial: u64) -> Result<()> {
        self.unless_lost(|this| this.finish(serial))
    }

    fn read(&mut self, id: ReadId) -> Result<Vec<u8>> {
        self.unless_lost(|this| this.reads[id.0].to_vec())
    }

    fn timings(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        self.timings.take(serial, nanoseconds)
    }

    fn image_bytes(&self, id: ImageId) -> Option<u64> {
        self.images[id].memory.as_ref().map(|memory| self.gpu.committed_bytes(memory))
    }

    fn usage(&self) -> DriverUsage {
        self.gpu.usage()
    }

    fn pipeline_cache(&mut self) -> Result<Vec<u8>> {
        self.unless_lost(|this| this.pipelines.cache_data(&this.gpu))
    }

    fn take_messages(&mut self) -> Vec<String> {
        self.gpu.instance.debug.as_ref().map(debug::Debug::take_messages).unwrap_or_default()
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        self.gpu.wait_idle();
        for id in ids(&self.surfaces) {
            self.destroy_surface(SurfaceId(id));
        }
        // Stand-ins are among all images, and must not be destroyed a second time.
        self.images.all.values_mut().for_each(|image| image.stand_ins.clear());
        for id in ids(&self.images.all) {
            self.destroy_image(ImageId(id));
        }
        for id in ids(&self.reads) {
            self.recycle_read(ReadId(id));
        }
        for id in self.samplers.iter().map(|it| it.0).collect::<Vec<_>>() {
            self.destroy(Object::Sampler(SamplerId(id)));
        }
        let gpu = &self.gpu;
        self.lists.destroy_all(gpu);
        self.frames.destroy_all(gpu, &mut self.staging.spares);
        self.staging.destroy_all(gpu);
        self.read_buffers.destroy_all(gpu);
        self.buffers.destroy_all(gpu);
        self.pipelines.destroy_all(gpu);
        self.groups.destroy_all(gpu);
        self.render_passes.destroy_all(gpu);
    }
}

fn ids<T>(slab: &Slab<T>) -> Vec<u32> {
    slab.iter().map(|(id, _)| id).collect()
}
