//! Names for debuggers, and the driver's complaints, which go to `log` and to a bounded list.

use super::platform::Extensions;
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

/// So that a program that never asks does not fill its memory.
const MOST_MESSAGES: usize = 256;

#[derive(Default)]
pub(crate) struct Debugger {
    /// With `Options::debug`: what the driver has complained of since it was last asked.
    messages: Option<Arc<Mutex<Vec<String>>>>,
    /// Whether the driver calls back with words, which say more than its error codes.
    in_words: bool,
}

fn report(messages: &Mutex<Vec<String>>, message: &str) {
    log::error!(target: "upright", "{message}");
    let mut messages = messages.lock().unwrap_or_else(PoisonError::into_inner);
    if messages.len() < MOST_MESSAGES {
        messages.push(message.to_owned());
    }
}

impl Debugger {
    /// One that collects messages. A host's context keeps the callback that it has.
    pub fn listening(extensions: &mut Extensions, is_hosted: bool) -> Self {
        let messages = Arc::<Mutex<_>>::default();
        let sink = messages.clone();
        let in_words = !is_hosted
            && extensions.listen(Box::new(move |source, kind, text| {
                let fault =
                    matches!(kind, glow::DEBUG_TYPE_ERROR | glow::DEBUG_TYPE_UNDEFINED_BEHAVIOR);
                // A shader that does not compile is reported as an error of its own.
                if fault && source != glow::DEBUG_SOURCE_SHADER_COMPILER {
                    report(&sink, text);
                }
            }));
        Self { messages: Some(messages), in_words }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.messages.is_some()
    }

    pub fn note_error(&self, code: u32) {
        match &self.messages {
            Some(_) if self.in_words || code == glow::OUT_OF_MEMORY => {}
            Some(messages) => report(messages, &format!("GL error {code:#x}")),
            None => log::error!(target: "upright", "GL error {code:#x}"),
        }
    }

    pub fn take_messages(&self) -> Vec<String> {
        let Some(messages) = &self.messages else { return Vec::new() };
        std::mem::take(&mut messages.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// On a debug device, names a GL object that has been bound or linked. WebGL has no names.
macro_rules! label {
    ($api:expr, $kind:ident, $object:expr, $name:expr) => {{
        #[cfg(not(target_arch = "wasm32"))]
        if $api.debugger.is_on() {
            let name = $crate::device::debug::printable($name);
            $api.extensions.label(glow::$kind, $object.0.get(), &name);
        }
        #[cfg(target_arch = "wasm32")]
        let _ = ($object, $name);
    }};
}
pub(crate) use label;

/// A name that every driver takes whole: not empty, without NUL, and under 256 bytes.
pub(crate) fn printable(name: &str) -> Cow<'_, str> {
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
