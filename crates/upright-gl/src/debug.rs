//! Names for debuggers, and the driver's complaints.

use crate::{NATIVE, api::Api};
use glow::HasContext;
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

/// What the driver has complained of since it was last asked.
#[derive(Clone, Default)]
pub(crate) struct Messages {
    list: Arc<Mutex<Vec<String>>>,
    /// Whether the driver calls back with words, which say more than its error codes.
    in_words: bool,
}

impl Messages {
    /// So that a program that never asks does not fill its memory.
    const MOST: usize = 256;

    fn push(&self, message: String) {
        let mut list = self.list.lock().unwrap_or_else(PoisonError::into_inner);
        if list.len() < Self::MOST {
            list.push(message);
        }
    }
}

impl Api {
    /// Starts collecting messages. A host's context keeps the callback that it has.
    pub fn listen(&mut self) {
        let mut messages = Messages::default();
        if NATIVE
            && self.features.names
            && let Some(gl) = Arc::get_mut(&mut self.gl)
        {
            messages.in_words = true;
            let sink = messages.clone();
            // SAFETY: the context is current and has KHR_debug; glow keeps the callback alive.
            unsafe {
                gl.enable(glow::DEBUG_OUTPUT);
                gl.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
                gl.debug_message_callback(move |source, kind, _, _, text| {
                    let fault = matches!(
                        kind,
                        glow::DEBUG_TYPE_ERROR | glow::DEBUG_TYPE_UNDEFINED_BEHAVIOR
                    );
                    // A shader that does not compile is reported as an error of its own.
                    if fault && source != glow::DEBUG_SOURCE_SHADER_COMPILER {
                        sink.push(text.to_owned());
                    }
                });
            }
        }
        self.messages = Some(messages);
    }

    pub fn note_error(&self, code: u32) {
        const CONTEXT_LOST_WEBGL: u32 = 0x9242;
        let reported = [glow::OUT_OF_MEMORY, glow::CONTEXT_LOST, CONTEXT_LOST_WEBGL];
        if let Some(messages) = &self.messages
            && !messages.in_words
            && !reported.contains(&code)
        {
            messages.push(format!("GL error {code:#x}"));
        }
    }

    /// With `Options::debug`, turns GL's pending errors into messages.
    pub fn note_errors(&self) {
        if self.messages.is_some() {
            self.take_errors().for_each(|code| self.note_error(code));
        }
    }

    pub fn take_messages(&self) -> Vec<String> {
        let Some(messages) = &self.messages else { return Vec::new() };
        std::mem::take(&mut messages.list.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Names an object that has been bound or linked.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn label(&self, kind: u32, object: std::num::NonZeroU32, name: &str) {
        if self.features.names && self.messages.is_some() {
            // SAFETY: the context is current and has KHR_debug; the text goes with its length.
            unsafe { self.gl.object_label(kind, object.get(), Some(printable(name))) }
        }
    }

    pub fn push_marker(&self, name: &str) {
        if NATIVE && self.features.names {
            // SAFETY: the context is current and has KHR_debug; the text goes with its length.
            unsafe { self.gl.push_debug_group(glow::DEBUG_SOURCE_APPLICATION, 0, printable(name)) }
        }
    }

    pub fn pop_marker(&self) {
        if NATIVE && self.features.names {
            // SAFETY: the context is current and has KHR_debug.
            unsafe { self.gl.pop_debug_group() }
        }
    }
}

/// Names a GL object, where there is such a thing.
macro_rules! label {
    ($api:expr, $kind:ident, $object:expr, $name:expr) => {{
        #[cfg(not(target_arch = "wasm32"))]
        $api.label(glow::$kind, $object.0, $name);
        #[cfg(target_arch = "wasm32")]
        let _ = $name;
    }};
}
pub(crate) use label;

/// A name that every driver takes whole: not empty, without NUL, and under 256 bytes.
fn printable(name: &str) -> Cow<'_, str> {
    let name = &name[..name.floor_char_boundary(255)];
    match name {
        "" => " ".into(),
        _ if name.contains('\0') => name.replace('\0', "?").into(),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn names_are_cut_between_characters_and_keep_what_follows_a_nul() {
        assert_eq!(printable(&"é".repeat(200)), "é".repeat(127));
        assert_eq!(printable("a\0\"b\n"), "a?\"b\n");
        assert_eq!(printable(""), " ");
    }
}
