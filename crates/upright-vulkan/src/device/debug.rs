//! The validation layer's messages, and names and markers for debuggers.
//!
//! Both exist only with the option `debug`. The layer may call from any thread, so its messages
//! lie behind a lock. Each goes to `log` at once, and also waits for `Driver::take_messages`.

use crate::device::error::failure;
use ash::ext::debug_utils;
use ash::vk::{self, Handle};
use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use upright_core::Result;

/// Messages past this many are dropped until some are taken.
const MOST_MESSAGES: usize = 1000;

type Messages = Mutex<Vec<String>>;

fn lock(messages: &Messages) -> MutexGuard<'_, Vec<String>> {
    messages.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Collects an instance's warnings and errors.
pub(crate) struct Debug {
    api: debug_utils::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Arc<Messages>,
}

impl Debug {
    /// The instance must have `VK_EXT_debug_utils` enabled, and outlive this.
    pub fn new(entry: &ash::Entry, instance: &ash::Instance) -> Result<Self> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
        };
        let messages = Arc::new(Messages::default());
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(collect))
            .user_data(Arc::as_ptr(&messages).cast_mut().cast());
        let api = debug_utils::Instance::new(entry, instance);
        // SAFETY: the extension is enabled, and `messages` outlives the messenger.
        let messenger = unsafe { api.create_debug_utils_messenger(&info, None) }
            .map_err(|code| failure(code, "collect validation messages"))?;
        Ok(Self { api, messenger, messages })
    }

    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.messages))
    }
}

impl Drop for Debug {
    fn drop(&mut self) {
        // SAFETY: the instance is still alive, and this is the messenger's only owner.
        unsafe { self.api.destroy_debug_utils_messenger(self.messenger, None) };
        // Nobody can ask any more, and leaks are reported only now.
        for message in self.take_messages() {
            let _ = writeln!(std::io::stderr(), "{message}");
        }
    }
}

unsafe extern "system" fn collect(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the loader passes valid data, and the pointer that `Debug::new` gave it.
    let (id, text, messages) = unsafe {
        ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*messages.cast())
    };
    let [id, text] = [id, text].map(|text| text.unwrap_or_default().to_string_lossy());
    // An output that nothing reads is valid: one shader may serve many targets.
    if id.ends_with("OutputNotConsumed") {
        return vk::FALSE;
    }
    let is_error = severity.contains(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR);
    let level = if is_error { log::Level::Error } else { log::Level::Warn };
    log::log!(target: "upright", level, "{id}: {text}");
    let mut messages = lock(messages);
    if messages.len() < MOST_MESSAGES {
        messages.push(format!("{id}: {text}"));
    }
    vk::FALSE
}

/// Writes names and markers.
pub(crate) struct Labels {
    api: debug_utils::Device,
    text: RefCell<Vec<u8>>,
}

impl Labels {
    pub fn new(instance: &ash::Instance, device: &ash::Device) -> Self {
        Self { api: debug_utils::Device::new(instance, device), text: RefCell::default() }
    }

    pub fn name<T: Handle>(&self, handle: T, name: &str) {
        self.with_text(name, |text| {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle);
            // SAFETY: the handle is this device's.
            let named = unsafe { self.api.set_debug_utils_object_name(&info.object_name(text)) };
            if let Err(code) = named {
                log::warn!(target: "upright", "debuggers will not see the name {name:?} ({code:?})");
            }
        });
    }

    pub fn begin_marker(&self, commands: vk::CommandBuffer, name: &str) {
        self.with_text(name, |name| {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name);
            // SAFETY: the command buffer is recording.
            unsafe { self.api.cmd_begin_debug_utils_label(commands, &label) };
        });
    }

    pub fn end_marker(&self, commands: vk::CommandBuffer) {
        // SAFETY: the command buffer is recording, and by the contract a marker is open.
        unsafe { self.api.cmd_end_debug_utils_label(commands) };
    }

    fn with_text(&self, name: &str, call: impl FnOnce(&CStr)) {
        let text = &mut *self.text.borrow_mut();
        call(c_text(name, text));
    }
}

/// A user's name as a C string, with each NUL spelled out so that the rest survives.
fn c_text<'a>(name: &str, text: &'a mut Vec<u8>) -> &'a CStr {
    text.clear();
    for byte in name.bytes() {
        if byte == 0 { text.extend(b"\\0") } else { text.push(byte) }
    }
    text.push(0);
    CStr::from_bytes_with_nul(text).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_keep_what_follows_a_nul() {
        let mut text = b"left over".to_vec();
        assert_eq!(super::c_text("a\0\"é\"\n", &mut text), c"a\\0\"é\"\n");
    }
}
