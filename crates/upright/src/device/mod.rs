//! The device, and the state behind it.

mod builder;
mod cache;
pub(crate) mod handle;
mod insight;
mod memory;
mod portable;
mod screen;
mod state;
mod submit;
mod turn;

pub use builder::DeviceBuilder;
pub use insight::{
    Counters, Diagnostics, MemoryEntry, MemoryReport, PassTime, live_render_target_count,
    texture_memory_bytes,
};
pub(crate) use memory::Allocated;
pub use screen::BackBufferOptions;
pub(crate) use state::State;
use turn::Turn;

use crate::{Frame, Readback, RenderTarget, TexturePart, Window};
use std::cell::{RefCell, RefMut};
use std::fmt;
use std::rc::Rc;
use upright_core::{Capability, Caps, Result};

/// A GPU, through one backend. It stays on the thread that opened it.
///
/// ```
/// let device = upright::Device::headless()?;
/// println!("{} through {:?}", device.caps().device_name, device.caps().backend);
/// # Ok::<(), upright::Error>(())
/// ```
pub struct Device {
    /// Shared only with readbacks, which poll it.
    pub(crate) state: Rc<RefCell<State>>,
    caps: Rc<Caps>,
    back_buffer: RenderTarget,
}

impl Device {
    /// Opens the best GPU, with no display and an off-screen back buffer of 1280x720.
    pub fn headless() -> Result<Self> {
        Self::builder().build()
    }

    /// Opens the best GPU that can show this window, whose inside has this size in pixels.
    pub fn windowed(window: impl Window, width: u32, height: u32) -> Result<Self> {
        Self::builder().window(window).size(width, height).build()
    }

    /// The options of a device, at their defaults.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }

    /// What the device is and what it can do.
    pub fn caps(&self) -> &Caps {
        &self.caps
    }

    /// The target that is shown when a frame that drew into it is submitted; its contents are
    /// then discarded. [`resize`](RenderTarget::resize) it when its window is resized.
    pub fn back_buffer(&self) -> RenderTarget {
        self.back_buffer.clone()
    }

    /// Starts a frame. It derefs to the device, so resources can be made and written meanwhile.
    pub fn frame(&mut self) -> Frame<'_> {
        Frame::begin(self, false)
    }

    /// Reads a texture or target back, outside any frame. See [`Frame::read`].
    pub fn read<'a>(&mut self, part: impl Into<TexturePart<'a>>) -> Readback {
        let mut frame = Frame::begin(self, true);
        let readback = frame.read(part);
        // The readback carries any error.
        _ = frame.submit();
        readback
    }

    /// Blocks until the GPU has finished all that was submitted, and frees what was dropped.
    pub fn wait_idle(&self) -> Result<()> {
        self.caps.require(Capability::BlockingWait, "waiting for the GPU")?;
        self.state().drain()
    }

    /// Frees pooled memory and cached driver objects now, without waiting for them to age. Where
    /// the thread cannot block, what the GPU still uses goes with a later frame.
    pub fn trim(&mut self) -> Result<()> {
        let mut state = self.state();
        if state.frame.is_open {
            state.drop_frame();
        }
        state.locals.clear();
        state.frame.with_alpha = Vec::new();
        state.evict(u64::MAX, u64::MAX);
        state.drain()?;
        state.driver.trim(upright_core::Trim::All);
        Ok(())
    }

    /// Whether the device is gone for good. Make a new one, and its resources again.
    pub fn is_lost(&self) -> bool {
        self.state().lost.is_some()
    }

    /// Only a draw closure could find this borrowed, and it cannot reach the device.
    pub(crate) fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }
}

impl State {
    fn drain(&mut self) -> Result<()> {
        self.check_alive()?;
        if !self.frame.is_open {
            self.flush()?;
        }
        self.wait_if_possible(self.submitted)?;
        self.collect()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({:?}, {:?})", self.caps.backend, self.caps.device_name)
    }
}
