//! Making resources from other threads, and the one path that builders take for both.

use super::device::Device;
use crate::builtin::{self, File};
use crate::command::jobs;
use crate::gpu::{Inbox, Shared};
use crate::handle::job::{Job, QueuedJob, Subject};
use crate::handle::pipeline::PipelineCache;
use crate::handle::shader::Shader;
use crate::limits;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use upright_core::{Caps, Result, ensure, used};

/// Makes and fills textures, buffers and pipelines from any thread, on every backend.
///
/// Give it to `build` or `write` in place of the device. The call is checked at once and copies
/// its data, and the handle can be used at once. The device's thread gives the data to the driver
/// when it next uses the device; if memory runs out then, that use fails.
///
/// ```
/// # use upright::*;
/// # let mut device = Device::headless()?;
/// let loader = device.loader();
/// let worker = std::thread::spawn(move || Texture::sized(1, 1).data(&[9u8; 4]).build(&loader));
/// let texture = worker.join().unwrap()?;
/// assert_eq!(device.read(&texture).wait()?.bytes(), [9; 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    shared: Arc<Shared>,
    inbox: Arc<Inbox<QueuedJob>>,
    pipelines: Arc<PipelineCache>,
    cover: Arc<OnceLock<Shader>>,
}

impl Device {
    /// A handle for other threads to make resources with.
    pub fn loader(&self) -> Loader {
        used::LOADERS.mark();
        let recorder = &self.context().recorder;
        Loader {
            shared: self.shared.clone(),
            inbox: recorder.inbox.clone(),
            pipelines: recorder.resources.pipeline_cache.clone(),
            cover: self.cover.clone(),
        }
    }
}

impl Loader {
    /// What its device is and what it can do.
    pub fn caps(&self) -> &Caps {
        &self.shared.caps
    }
}

crate::debug::debug_as!(Loader, |loader| loader.caps().device_name);

/// What makes and fills resources: a [`Device`], a [`Loader`], or anything that derefs to one, such
/// as a [`Frame`](crate::Frame).
pub trait Factory {
    #[doc(hidden)]
    fn route(&self) -> Route<'_>;
}

impl Factory for Device {
    fn route(&self) -> Route<'_> {
        Route::Device(self)
    }
}

impl Factory for Loader {
    fn route(&self) -> Route<'_> {
        Route::Loader(self)
    }
}

impl<T: Deref<Target: Factory>> Factory for T {
    fn route(&self) -> Route<'_> {
        (**self).route()
    }
}

/// How a job reaches the device. Users cannot name it, so they cannot implement [`Factory`].
#[derive(Clone, Copy)]
pub enum Route<'a> {
    Device(&'a Device),
    Loader(&'a Loader),
}

impl<'a> Route<'a> {
    #[inline]
    pub(crate) fn shared(self) -> &'a Arc<Shared> {
        match self {
            Self::Device(device) => &device.shared,
            Self::Loader(loader) => &loader.shared,
        }
    }

    pub(crate) fn pipelines(self) -> Arc<PipelineCache> {
        match self {
            Self::Device(device) => device.context().recorder.resources.pipeline_cache.clone(),
            Self::Loader(loader) => loader.pipelines.clone(),
        }
    }

    pub(crate) fn cover_shader(self) -> Result<Shader> {
        let (Self::Device(Device { cover, .. }) | Self::Loader(Loader { cover, .. })) = self;
        match cover.get() {
            Some(shader) => Ok(shader.clone()),
            None => builtin::load(File::Cover, self.shared().caps.backend)
                .map(|new| cover.get_or_init(|| new).clone()),
        }
    }

    /// Refuses so many bytes before anything is made for them, if they could not be uploaded.
    pub(crate) fn check_upload(self, bytes: u64) -> Result<()> {
        match self {
            Self::Device(device) => device.context().recorder.commands.check_upload(bytes),
            Self::Loader(_) => limits::check_upload(0, bytes),
        }
    }

    /// Runs a job, or sends it to the device's thread.
    #[inline]
    pub(crate) fn run(self, job: Job<'_>, subject: &dyn Fn() -> Subject) -> Result<()> {
        let bytes = job.bytes.len() as u64;
        match self {
            Self::Device(device) => device.context().allocating(|context| {
                context.recorder.commands.check_upload(bytes)?;
                jobs::run(&mut context.recorder, &job)?;
                context.recorder.commands.count_upload(bytes);
                Ok(())
            }),
            Self::Loader(loader) => {
                used::LOADERS.require();
                limits::check_upload(0, bytes)?;
                ensure!(
                    !loader.shared.is_gone.load(Relaxed),
                    DeviceLost,
                    "the loader's device was lost or dropped"
                );
                loader.inbox.send((subject(), job.into_owned()?));
                Ok(())
            }
        }
    }
}
