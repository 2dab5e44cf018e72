//! The backend as the facade sees it: one device, opened or adopted, and its [`Driver`] calls.
//!
//! Each call checks that the device is not lost, and goes to the owner of what it touches.

use crate::command::probe;
use crate::command::submit::{self, Queue};
use crate::device::debug::Debug;
use crate::device::features::Features;
use crate::device::gpu::Gpu;
use crate::device::instance::Instance;
use crate::device::{caps, loader, open};
use crate::host::{Enabled, Handles, Image};
use crate::resource::pipeline_state::PipelineState;
use crate::resource::resources::Resources;
use crate::window::surface::{Surface, Surfaces};
use ash::vk;
use std::rc::Rc;
use upright_core::backend::*;
use upright_core::shader::BindingKind;
use upright_core::step::{Submission, Upload};
use upright_core::{BufferUsage, Caps, ImageDesc, Result, SamplerDesc, Trim, error};

/// One Vulkan device with one queue.
pub struct Vulkan {
    caps: Caps,
    queue: Queue,
    surfaces: Surfaces,
    resources: Resources,
    gpu: Gpu,
}

/// Opens the best GPU that the system's Vulkan offers, among those that the options allow.
pub fn open(options: &Options) -> Result<Box<dyn Driver>> {
    open_best(loader::system_instance(options)?, probe::remembered, options)
}

/// Like [`open`], through other entry points than the system loader's.
///
/// # Safety
/// The entry's functions implement Vulkan, and stay callable until the device is dropped.
pub unsafe fn open_with(entry: ash::Entry, options: &Options) -> Result<Box<dyn Driver>> {
    // SAFETY: the caller's promise.
    open_best(unsafe { Instance::new(entry, options) }?, probe::resolves_encoded_srgb, options)
}

/// Tries the GPUs from best to worst, and reports why the best failed if all do.
fn open_best(
    instance: Instance,
    probe: fn(&Gpu) -> Result<bool>,
    options: &Options,
) -> Result<Box<dyn Driver>> {
    let (instance, mut first_error) = (Rc::new(instance), None);
    for physical in open::candidates(&instance, options)? {
        let name = physical.name();
        let opened = open::open(instance.clone(), physical, options).and_then(|gpu| {
            let resolves_encoded_srgb = probe(&gpu)?;
            Vulkan::start(gpu, resolves_encoded_srgb, options)
        });
        match opened {
            Ok(vulkan) => return Ok(vulkan),
            Err(error) => first_error.get_or_insert(error.within("GPU", &name)),
        };
    }
    Err(first_error.unwrap_or_else(|| {
        error!(NoDevice, "Vulkan finds no GPU; install the Vulkan driver for yours")
    }))
}

/// Draws with a host's device, and never destroys it. Only the features of Vulkan 1.0 are used.
///
/// # Safety
/// The handles belong together, were made as `enabled` says, and outlive the result. Nothing else
/// uses the queue during a call to the result, or while it is dropped.
pub unsafe fn adopt(
    handles: Handles,
    enabled: &Enabled<'_>,
    options: &Options,
) -> Result<Box<dyn Driver>> {
    // SAFETY: the caller's promise, and an empty chain claims nothing.
    unsafe { adopt_with_features(handles, enabled, &Default::default(), options) }
}

/// Like [`adopt`], with the later features too: multiview, draw parameters, 16-bit floats, indexing
/// of texture arrays and line modes. They are read from the structures that `chain` points on to.
///
/// # Safety
/// As for [`adopt`]. The chain is valid, and the device was made with all that is on in it.
pub unsafe fn adopt_with_features(
    handles: Handles,
    enabled: &Enabled<'_>,
    chain: &vk::PhysicalDeviceFeatures2<'_>,
    options: &Options,
) -> Result<Box<dyn Driver>> {
    // SAFETY: the caller's promise.
    let gpu = unsafe {
        open::adopt(handles, enabled, Features::read(enabled.features, chain.p_next), options)
    }?;
    // The host may be using its queue now, so there is no probe, and a shader resolves sRGB.
    Vulkan::start(gpu, true, options)
}

impl Vulkan {
    fn start(gpu: Gpu, resolves_encoded_srgb: bool, options: &Options) -> Result<Box<dyn Driver>> {
        let (queue, resources) = submit::create(&gpu)?;
        let caps = caps::caps(&gpu, resolves_encoded_srgb);
        gpu.heaps.borrow_mut().trim(Trim::All);
        let mut vulkan =
            Box::new(Self { caps, queue, surfaces: Surfaces::default(), resources, gpu });
        vulkan.resources.pipelines.load_cache(&vulkan.gpu, &options.pipeline_cache)?;
        Ok(vulkan)
    }

    /// The objects under this device. They are valid until it is dropped.
    pub fn handles(&self) -> Handles {
        Handles {
            entry: self.gpu.instance.entry.clone(),
            instance: self.gpu.instance.raw.clone(),
            physical_device: self.gpu.physical.raw,
            device: self.gpu.device.raw.clone(),
            queue_family: self.gpu.family,
            queue: self.gpu.queue,
        }
    }

    /// Gives an id to a host's image. Destroying the id leaves the image alone.
    ///
    /// # Safety
    /// The image is this device's, is as `desc` says, has the usage flags for all that is done
    /// with it, and outlives the id. Each submission finds all of it in `layout`, and leaves it so.
    pub unsafe fn wrap_image(
        &mut self,
        raw: vk::Image,
        desc: &ImageDesc,
        layout: vk::ImageLayout,
    ) -> ImageId {
        self.resources.images.wrap(&self.gpu, raw, desc, layout)
    }

    /// An image's handle and format, and the layout that submissions leave it in.
    pub fn raw_image(&self, id: ImageId) -> (vk::Image, vk::Format, vk::ImageLayout) {
        let Image { raw, format, layout } = self.resources.images[id].for_host();
        (raw, format, layout)
    }

    /// A buffer's handle.
    pub fn raw_buffer(&self, id: BufferId) -> vk::Buffer {
        self.resources.buffers[id]
    }
}

impl Driver for Vulkan {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn create_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        self.resources.images.create(self.gpu.usable()?, desc, name)
    }

    fn create_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        let Resources { buffers, staging, .. } = &mut self.resources;
        buffers.create(self.gpu.usable()?, staging, (id, size, usage), contents, name)
    }

    fn create_sampler(&mut self, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        self.resources.samplers.create(self.gpu.usable()?, id, desc)
    }

    fn create_layout(
        &mut self,
        bindings: &[(u32, BindingKind, u32)],
        compute: bool,
    ) -> Result<LayoutId> {
        self.resources.bind_groups.create_layout(self.gpu.usable()?, bindings, compute)
    }

    fn create_group(&mut self, layout: LayoutId, entries: &[Entry]) -> Result<GroupId> {
        let Resources { bind_groups, images, buffers, samplers, .. } = &mut self.resources;
        bind_groups.create(self.gpu.usable()?, (images, buffers, samplers), layout, entries)
    }

    fn create_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId> {
        self.resources.programs.create(self.gpu.usable()?, &self.resources.bind_groups, desc)
    }

    fn create_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        let windows = self.surfaces.iter().filter_map(|(_, it)| it.shape());
        self.resources.create_pipeline(
            self.gpu.usable()?,
            desc,
            windows.map(|it| (it.format, it.turn)),
        )
    }

    fn create_compute_pipeline(
        &mut self,
        program: ProgramId,
        name: &str,
        urgency: Urgency,
    ) -> Result<PipelineId> {
        let program = self.resources.programs.get(program);
        let state = PipelineState::compute(program);
        self.resources.pipelines.create(self.gpu.usable()?, state, program.interface, name, urgency)
    }

    fn is_pipeline_ready(&mut self, id: PipelineId, wait: bool) -> Result<bool> {
        self.resources.is_pipeline_ready(self.gpu.usable()?, id, wait)
    }

    fn create_list(&mut self, desc: ListDesc) -> Result<ListId> {
        self.gpu.usable().map(|_| self.queue.lists.create(&self.resources, desc))
    }

    fn create_read(&mut self, bytes: u32) -> Result<ReadId> {
        self.resources.reads.create(self.gpu.usable()?, bytes)
    }

    fn create_surface(&mut self, window: Rc<dyn Window>, desc: SurfaceDesc) -> Result<SurfaceId> {
        Ok(self.surfaces.insert(Surface::new(self.gpu.usable()?, window, desc)?))
    }

    fn destroy(&mut self, object: Object) {
        let Self { gpu, resources, queue, surfaces, .. } = self;
        // What a panic left half recorded may hold parts of the object.
        queue.discard(gpu, resources);
        match object {
            Object::Image(id) => resources.destroy_image(gpu, id),
            Object::Buffer(id) => resources.buffers.destroy(gpu, id),
            Object::Sampler(id) => resources.samplers.destroy(gpu, id),
            Object::Layout(id) => resources.bind_groups.destroy_layout(gpu, id),
            Object::Group(id) => resources.bind_groups.destroy(id),
            Object::Program(id) => resources.programs.destroy(gpu, id),
            Object::Pipeline(id) => resources.destroy_pipeline(gpu, id),
            Object::List(id) => queue.lists.destroy(gpu, &mut queue.ring, id),
            Object::Read(id) => resources.reads.destroy(id),
            Object::Surface(id) => surfaces.remove(id).disconnect(gpu, resources),
        }
    }

    fn trim(&mut self, trim: Trim) {
        self.queue.trim(&self.gpu, &mut self.resources, trim);
        self.gpu.heaps.get_mut().trim(trim);
    }

    fn fit_surface(&mut self, id: SurfaceId, wanted: [u32; 2], pace: Pace) -> Result<[u32; 2]> {
        let (gpu, surface) = (self.gpu.usable()?, &mut self.surfaces[id]);
        let before = surface.shape().map(|it| it.turn);
        let size = surface.fit(gpu, &mut self.resources, wanted, pace)?;
        // This waits for the GPU, as making a swapchain again has just done.
        if surface.shape().is_some_and(|it| it.turn.quarters != 0 && Some(it.turn) != before) {
            self.queue.evict_other_turns(gpu, &mut self.resources, size)?;
        }
        Ok(size)
    }

    fn take_shown(&mut self, id: SurfaceId) -> bool {
        self.surfaces[id].take_shown()
    }

    fn stage(&mut self, to: &Upload, bytes: &[u8], _may_write_now: bool) -> Result<Option<Staged>> {
        // Texel blocks have up to 16 bytes. Buffer writes lie closer, so that neighbours merge.
        let alignment = if matches!(to, Upload::Image(..)) { 16 } else { 4 };
        self.resources.staging.stage(self.gpu.usable()?, bytes, alignment).map(Some)
    }

    fn submit(&mut self, submission: &Submission) -> Result<u64> {
        self.queue.submit(self.gpu.usable()?, &mut self.resources, &mut self.surfaces, submission)
    }

    fn completed(&mut self) -> Result<u64> {
        self.queue.retire(self.gpu.usable()?, &mut self.resources, 0)
    }

    fn wait(&mut self, serial: u64) -> Result<()> {
        self.queue.retire(self.gpu.usable()?, &mut self.resources, serial).map(drop)
    }

    fn read(&mut self, id: ReadId) -> Result<Vec<u8>> {
        self.gpu.usable().and_then(|_| self.resources.reads.to_vec(id))
    }

    fn timings(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        self.queue.timings.take(serial, nanoseconds)
    }

    fn image_bytes(&self, id: ImageId) -> Option<u64> {
        self.resources.images[id].memory.as_ref().map(|it| it.committed_bytes(&self.gpu.device))
    }

    fn usage(&self) -> DriverUsage {
        self.gpu.usage()
    }

    fn take_batched(&mut self) -> [u64; 2] {
        std::mem::take(&mut self.queue.ring.batched)
    }

    fn pipeline_cache(&mut self) -> Result<Vec<u8>> {
        self.resources.pipelines.cache_data(self.gpu.usable()?)
    }

    fn take_messages(&mut self) -> Vec<String> {
        self.gpu.instance.debug.as_ref().map(Debug::take_messages).unwrap_or_default()
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        let Self { gpu, resources, queue, surfaces, .. } = self;
        surfaces.drain().for_each(|mut surface| surface.disconnect(gpu, resources));
        queue.destroy_all(gpu, resources);
    }
}
