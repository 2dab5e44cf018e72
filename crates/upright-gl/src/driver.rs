//! `Gl`: the backend contract, and the calls for sharing with a host.
//!
//! Each call makes the context current, then goes to the field that owns its job.

use crate::command::{list, submit::Queue, upload};
use crate::device::features::NATIVE;
use crate::device::{open::Device, platform::Loader};
use crate::host::Mirrors;
use crate::resource::{glsl::Source, resources::Resources};
use crate::window::windows::Windows;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{rc::Rc, sync::Arc};
use upright_core::backend::*;
use upright_core::shader::BindingKind;
use upright_core::step::{Submission, Upload};
use upright_core::{BufferUsage, Caps, ImageDesc, RasterState, Result, SamplerDesc, Trim, used};

/// Staging fewer bytes than this costs less than making sure that the context is current, and lets
/// neighbouring writes become one.
const SMALL_UPLOAD: usize = 4096;

/// A GL context with all that upright has made in it.
pub struct Gl {
    resources: Resources,
    queue: Queue,
    windows: Windows,
    mirrors: Mirrors,
    device: Device,
}

/// Makes a context that can show `options.window`, or else one that needs no display.
pub fn open(options: &Options) -> Result<Box<dyn Driver>> {
    Gl::start(Device::open(options)?, options)
}

impl Gl {
    fn start(mut device: Device, options: &Options) -> Result<Box<dyn Driver>> {
        let resources = Resources::new(&mut device, &options.pipeline_cache)?;
        let (queue, windows, mirrors) = Default::default();
        let mut gl = Box::new(Self { resources, queue, windows, mirrors, device });
        gl.leave();
        Ok(gl)
    }

    /// A backend in a context that the host made.
    ///
    /// # Safety
    /// `gl` and `loader` belong to one context, which is current on this thread during this call
    /// and every use of the backend, its drop included.
    pub unsafe fn adopt(
        gl: Arc<glow::Context>,
        loader: Loader<'_>,
        options: &Options,
    ) -> Result<Box<dyn Driver>> {
        used::HOSTS.mark();
        Self::start(Device::adopt(gl, loader, options)?, options)
    }

    /// Makes the context current and hands it out. From now on its state is not trusted between
    /// calls, and is left at GL's defaults.
    pub fn share(&mut self) -> Result<Arc<glow::Context>> {
        self.with_host(|gl| Ok(gl.device.api.gl.clone()))
    }

    /// An image whose texture stays the host's.
    ///
    /// # Safety
    /// The texture is one of this context's, is as `desc` says, and stays so while the image is used.
    pub unsafe fn wrap_texture(
        &mut self,
        texture: glow::Texture,
        desc: &ImageDesc,
    ) -> Result<ImageId> {
        self.with_host(|gl| gl.resources.images.wrap(&mut gl.device, texture, desc))
    }

    /// An image that holds the colour of a host's framebuffer; `None` is the window's.
    ///
    /// # Safety
    /// The framebuffer is one of this context's, is complete, reads from and draws to one colour
    /// buffer that is as `desc` says, and stays so while the image is used.
    pub unsafe fn wrap_framebuffer(
        &mut self,
        framebuffer: Option<glow::Framebuffer>,
        desc: &ImageDesc,
    ) -> Result<ImageId> {
        self.with_host(|gl| gl.resources.images.create(&mut gl.device, desc, "host framebuffer"))
            .inspect(|&image| self.mirrors.add(image, framebuffer))
    }

    /// The texture of an image, set up so that a host can sample it with no sampler. `None` if
    /// the image is a renderbuffer.
    pub fn lend_texture(&mut self, id: ImageId) -> Result<Option<glow::Texture>> {
        self.with_host(|gl| Ok(gl.resources.images.lend(&mut gl.device, id)))
    }

    /// The GL name of a buffer.
    pub fn lend_buffer(&mut self, id: BufferId) -> Result<glow::Buffer> {
        self.with_host(|gl| Ok(gl.resources.buffers[id].raw))
    }

    /// Runs `work` with the context current and in the state that the device knows.
    #[inline]
    fn with<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.device.enter()?;
        let result = work(self);
        self.leave();
        result
    }

    /// `with`, after which a host may use the context.
    fn with_host<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        used::HOSTS.mark();
        self.with(|gl| {
            gl.device.shared = true;
            work(gl)
        })
    }

    #[inline]
    fn leave(&mut self) {
        let device = &mut self.device;
        if used::HOSTS.get() && device.shared && device.api.check_alive().is_ok() {
            self.resources.images.restore_hosts_levels(&device.api, &mut device.state);
            device.leave();
        }
    }

    fn run(&mut self, submission: &Submission) -> Result<u64> {
        let Self { resources, queue, windows, mirrors, device } = self;
        queue.prepare(device, resources, submission)?;
        mirrors.sync(device, resources, submission, true)?;
        queue.execute(device, resources, windows, submission)?;
        if let Err(error) = mirrors.sync(device, resources, submission, false) {
            device.api.keep_failure(error)?;
        }
        queue.finish(&device.api, resources, submission)
    }
}

impl Driver for Gl {
    fn caps(&self) -> &Caps {
        &self.device.caps
    }

    fn create_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        self.with(|gl| gl.resources.images.create(&mut gl.device, desc, name))
    }

    fn create_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        used::BUFFERS.require();
        let rewritten = contents.is_empty() || usage.contains(BufferUsage::UNIFORM);
        let hint = if rewritten { glow::DYNAMIC_DRAW } else { glow::STATIC_DRAW };
        self.with(|Self { device, resources, .. }| {
            let shadowed =
                device.api.features.checks_indices() || resources.pipelines.have_reordered;
            resources.buffers.create(device, id, (size, usage, hint), shadowed, name)?;
            upload::write_buffer(device, resources, id, 0, contents);
            // WebGL zeroes new buffers itself.
            if NATIVE {
                let start = contents.len() as u32;
                upload::zero_buffer(
                    device,
                    resources,
                    id,
                    start,
                    size.next_multiple_of(16) - start,
                );
            }
            Ok(())
        })
    }

    fn create_sampler(&mut self, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        self.device.make_current()?;
        self.resources.samplers.create(&self.device, id, desc)
    }

    fn create_layout(&mut self, bindings: &[(u32, BindingKind, u32)], _: bool) -> Result<LayoutId> {
        self.device.api.check_alive()?;
        let counts = bindings.iter().map(|&(number, _, count)| (number, count));
        Ok(self.resources.groups.create_layout(counts))
    }

    fn create_group(&mut self, _: LayoutId, entries: &[Entry]) -> Result<GroupId> {
        self.device.api.check_alive()?;
        self.mirrors.note_sampled(entries);
        let Resources { groups, images, buffers, samplers, .. } = &mut self.resources;
        Ok(groups.create(entries, images, buffers, samplers))
    }

    fn create_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId> {
        self.device.api.check_alive()?;
        let source =
            Source::new(&self.device.api, &self.device.caps, &self.resources.groups, desc)?;
        Ok(self.resources.programs.create(source))
    }

    fn create_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        self.with(|Self { device, resources, .. }| {
            resources.pipelines.create(device, &mut resources.programs, desc)
        })
    }

    fn create_compute_pipeline(
        &mut self,
        program: ProgramId,
        name: &str,
        urgency: Urgency,
    ) -> Result<PipelineId> {
        self.create_pipeline(&PipelineDesc {
            name,
            program,
            vertex_buffers: &[],
            raster: RasterState::default(),
            colors: &[],
            depth: None,
            samples: 1,
            flipped: false,
            views: 1,
            urgency,
        })
    }

    fn is_pipeline_ready(&mut self, id: PipelineId, wait: bool) -> Result<bool> {
        self.with(|Self { device, resources, .. }| {
            resources.pipelines.is_ready(device, &mut resources.programs, id, wait)
        })
    }

    fn create_list(&mut self, desc: ListDesc) -> Result<ListId> {
        used::LISTS.require();
        self.device.api.check_alive()?;
        Ok(self.queue.lists.insert(list::prune(desc.stream, &self.resources.pipelines)))
    }

    fn create_read(&mut self, bytes: u32) -> Result<ReadId> {
        used::READBACKS.require();
        self.device.api.check_alive()?;
        Ok(self.resources.reads.create(bytes))
    }

    fn create_surface(&mut self, window: Rc<dyn Window>, desc: SurfaceDesc) -> Result<SurfaceId> {
        self.with(|gl| gl.windows.create(&mut gl.device, window, desc))
    }

    fn destroy(&mut self, object: Object) {
        let Self { resources, queue, windows, mirrors, device } = self;
        if matches!(
            object,
            Object::Image(_) | Object::Sampler(_) | Object::Read(_) | Object::Surface(_)
        ) {
            device.for_deleting();
        }
        match object {
            Object::Image(id) => {
                mirrors.remove(id);
                resources.destroy_image(device, id);
            }
            // GL takes a buffer out of a vertex array only while that is bound.
            Object::Buffer(id) => {
                used::BUFFERS.require();
                _ = device.enter();
                resources.buffers.destroy(device, id);
                self.leave();
            }
            Object::Sampler(id) => resources.samplers.destroy(device, id),
            Object::Layout(id) => resources.groups.destroy_layout(id),
            Object::Group(id) => resources.groups.destroy(id),
            // The program in use may change, which anyone else in the context must expect.
            Object::Program(id) => {
                _ = device.enter();
                resources.programs.destroy(device, id);
                self.leave();
            }
            Object::Pipeline(id) => resources.pipelines.destroy(id),
            Object::List(id) => drop(queue.lists.remove(id)),
            Object::Read(id) => resources.reads.destroy(device, id),
            Object::Surface(id) => windows.destroy(device, id),
        }
    }

    fn trim(&mut self, trim: Trim) {
        self.queue.trim(&mut self.device, trim);
        self.resources.trim(&mut self.device, trim);
    }

    fn fit_surface(&mut self, id: SurfaceId, wanted: [u32; 2], pace: Pace) -> Result<[u32; 2]> {
        self.device.make_current()?;
        Ok(self.windows.fit(&self.device, id, wanted, pace))
    }

    fn take_shown(&mut self, id: SurfaceId) -> bool {
        self.windows.take_shown(id)
    }

    fn stage(&mut self, to: &Upload, bytes: &[u8], may_write_now: bool) -> Result<Option<Staged>> {
        if !used::BUFFERS.get() {
            used::TEXTURES.require();
        }
        // A host's framebuffer gets only what a submission writes to its mirror.
        if may_write_now
            && bytes.len() >= SMALL_UPLOAD
            && !matches!(*to, Upload::Image(id, _) if self.mirrors.contains(id))
        {
            self.with(|gl| upload::write(&mut gl.device, &mut gl.resources, to, bytes))?;
            return Ok(None);
        }
        self.device.api.check_alive()?;
        self.queue.staging.push(bytes).map(Some)
    }

    fn submit(&mut self, submission: &Submission) -> Result<u64> {
        // A raw step's panic goes on only once a host has its state back.
        let outcome = self.with(|gl| Ok(catch_unwind(AssertUnwindSafe(|| gl.run(submission)))))?;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn completed(&mut self) -> Result<u64> {
        self.queue.completed(&mut self.device, &mut self.resources)
    }

    fn wait(&mut self, serial: u64) -> Result<()> {
        self.device.make_current()?;
        self.queue.wait(&self.device.api, &mut self.resources, serial)
    }

    fn read(&mut self, id: ReadId) -> Result<Vec<u8>> {
        used::READBACKS.require();
        self.with(|gl| gl.resources.reads.fetch(&gl.device.api, id))
    }

    fn timings(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        used::TIMERS.require();
        self.device.make_current().is_ok()
            && self.queue.timers.collect(&self.device.api, serial, nanoseconds)
    }

    #[cfg(target_arch = "wasm32")]
    fn wake_soon(&self, waker: &std::task::Waker) {
        used::READBACKS.require();
        self.device.context.wakes.soon(waker.clone(), self.queue.fences.completed() + 1);
    }

    fn image_bytes(&self, _: ImageId) -> Option<u64> {
        None
    }

    fn usage(&self) -> DriverUsage {
        self.device.api.usage()
    }

    fn take_batched(&mut self) -> [u64; 2] {
        self.queue.batches.counts.take()
    }

    fn pipeline_cache(&mut self) -> Result<Vec<u8>> {
        self.with(|gl| Ok(gl.resources.programs.save(&gl.device.api)))
    }

    fn take_messages(&mut self) -> Vec<String> {
        // In a shared context, errors are collected before the host can add its own.
        let device = &mut self.device;
        if !device.shared && device.api.debugger.is_on() && device.make_current().is_ok() {
            device.api.collect_errors();
        }
        device.api.debugger.take_messages()
    }
}

impl Drop for Gl {
    fn drop(&mut self) {
        self.queue.destroy_all(self.device.for_deleting());
        self.resources.destroy_all(&mut self.device);
        self.windows.destroy_all(&mut self.device);
    }
}
