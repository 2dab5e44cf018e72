//! A case's device, and its shaders.

use super::{Outcome, Stop, expect_error};
use crate::runner::Options;
use std::ops::{Deref, DerefMut};
use std::{cell::RefCell, collections::HashMap, rc::Rc};
use upright::{Capability, Device, DeviceBuilder, ErrorKind, Pipeline, Result, Shader};

/// A new debug device that poisons undefined contents, with a 64x64 back buffer.
///
/// It derefs to the device. Whatever the driver says about that device fails the case.
pub struct Context {
    device: Device,
    options: Options,
    messages: Messages,
}

/// What the drivers said about the devices that a case has dropped.
type Messages = Rc<RefCell<Vec<String>>>;

impl Context {
    pub(crate) fn open(
        builder: DeviceBuilder,
        options: &Options,
        messages: &Messages,
    ) -> Result<Self> {
        let device = options.open(builder)?;
        device.diagnostics().set_poison(true);
        Ok(Self { device, options: options.clone(), messages: messages.clone() })
    }

    /// Opens one more device like this one, with some options changed.
    pub fn another(&self, change: impl FnOnce(DeviceBuilder) -> DeviceBuilder) -> Result<Self> {
        Self::open(change(self.options.builder()), &self.options, &self.messages)
    }

    /// Takes the result of a call that needs a capability. Where the device lacks that, the call
    /// must have said so, and the case skips; tests/skips.txt must then list it.
    #[track_caller]
    pub fn require<T>(&self, capability: Capability, attempt: Result<T>) -> Outcome<T> {
        if self.caps().has(capability) {
            return Ok(attempt?);
        }
        expect_error(attempt, ErrorKind::Unsupported(capability), &[])?;
        Err(Stop::Skipped(capability))
    }

    /// A pipeline for `draw.quad` from a WGSL fragment shader.
    pub fn quad(&self, wgsl: &str) -> Result<Pipeline> {
        Pipeline::quad(&shader(wgsl)?).build(self)
    }
}

impl Deref for Context {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl DerefMut for Context {
    fn deref_mut(&mut self) -> &mut Device {
        &mut self.device
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A second panic would hide the first.
        if !std::thread::panicking() {
            // This also submits uploads that no frame took along. It fails where none can wait.
            _ = self.wait_idle();
            self.messages.borrow_mut().extend(self.diagnostics().take_messages());
        }
    }
}

/// Compiles WGSL, once per run.
pub fn shader(wgsl: &str) -> Result<Shader> {
    shader_file("case.wgsl", wgsl)
}

/// Compiles a source in the language that its file name tells, once per run.
pub fn shader_file(name: &str, source: &str) -> Result<Shader> {
    thread_local! {
        static COMPILED: RefCell<HashMap<[String; 2], Result<Shader>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let entry = compiled.entry([name.into(), source.into()]);
        entry.or_insert_with(|| super::compile::compile(name, source)).clone()
    })
}
