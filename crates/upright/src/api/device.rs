//! The device. It is opened in `device_builder.rs`, and starts frames in `frame.rs`.

use crate::gpu::Shared;
use crate::handle::shader::Shader;
use crate::handle::target::RenderTarget;
use crate::submit::Context;
use std::cell::{RefCell, RefMut};
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use upright_core::{Capability, Caps, Result};

/// A GPU, through one backend. It stays on the thread that opened it; other threads make
/// resources through its [`loader`](Self::loader).
///
/// ```
/// let device = upright::Device::headless()?;
/// println!("{} through {:?}", device.caps().device_name, device.caps().backend);
/// # Ok::<(), upright::Error>(())
/// ```
pub struct Device {
    /// Shared only with readbacks, which poll it.
    pub(crate) context: Rc<RefCell<Context>>,
    pub(crate) shared: Arc<Shared>,
    /// The vertex shader of quads, once one has been asked for.
    pub(crate) cover: Arc<OnceLock<Shader>>,
    pub(crate) back_buffer: RenderTarget,
}

impl Device {
    /// What the device is and what it can do.
    pub fn caps(&self) -> &Caps {
        &self.shared.caps
    }

    /// The target that is shown when a frame that drew into it is submitted; its contents are
    /// then discarded. [`resize`](RenderTarget::resize) it when its window is resized.
    pub fn back_buffer(&self) -> RenderTarget {
        self.back_buffer.clone()
    }

    /// Blocks until the GPU has finished all that was submitted, and frees what was dropped.
    ///
    /// # Errors
    /// `Unsupported` without [`Capability::BlockingWait`], and `DeviceLost`.
    pub fn wait_idle(&self) -> Result<()> {
        self.caps().require(Capability::BlockingWait, "waiting for the GPU")?;
        self.context().drain()
    }

    /// Frees pooled memory and cached driver objects now, without waiting for them to age. Where
    /// the thread cannot block, what the GPU still uses goes with a later frame.
    ///
    /// # Errors
    /// `DeviceLost`, or `OutOfMemory` if waiting uploads cannot be submitted.
    pub fn trim(&mut self) -> Result<()> {
        self.context().trim()
    }

    /// Whether the device is gone for good. Make a new one, and its resources again.
    pub fn is_lost(&self) -> bool {
        self.context().recorder.gpu.is_lost()
    }

    /// Only a draw closure could find this borrowed, and it cannot reach the device.
    pub(crate) fn context(&self) -> RefMut<'_, Context> {
        self.context.borrow_mut()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({:?}, {:?})", self.caps().backend, self.caps().device_name)
    }
}
