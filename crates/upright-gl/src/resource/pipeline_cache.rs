//! The pipeline cache: the driver's program binaries, by a hash of their source.

use crate::device::api::Api;
use glow::HasContext;
use std::hash::{DefaultHasher, Hash, Hasher};
use upright_core::Map;

#[derive(Default)]
pub(crate) struct Binaries(Map<u64, glow::ProgramBinary>);

pub(crate) fn key(texts: &[(u32, String)]) -> u64 {
    let mut hasher = DefaultHasher::new();
    texts.hash(&mut hasher);
    hasher.finish()
}

/// Another driver's format is a GL error, where an older binary of this one's just fails to link.
fn takes_format(api: &Api, format: u32) -> bool {
    // SAFETY: the context is current and has program binaries, and the list has room for them all.
    unsafe {
        let count = api.gl.get_parameter_i32(glow::NUM_PROGRAM_BINARY_FORMATS);
        let mut formats = vec![0; count as usize];
        api.gl.get_parameter_i32_slice(glow::PROGRAM_BINARY_FORMATS, &mut formats);
        formats.contains(&format.cast_signed())
    }
}

impl Binaries {
    /// Each entry is a key, a format, a length and so many bytes. A cut one ends the list.
    pub fn parse(mut bytes: &[u8]) -> Self {
        let mut next = || {
            let (key, rest) = bytes.split_first_chunk()?;
            let (format, rest) = rest.split_first_chunk()?;
            let (length, rest) = rest.split_first_chunk()?;
            let (binary, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            bytes = rest;
            let (buffer, format) = (binary.to_vec(), u32::from_le_bytes(*format));
            Some((u64::from_le_bytes(*key), glow::ProgramBinary { buffer, format }))
        };
        Self(std::iter::from_fn(&mut next).collect())
    }

    fn serialize(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (key, binary) in self.0.iter() {
            bytes.extend(key.to_le_bytes());
            bytes.extend(binary.format.to_le_bytes());
            bytes.extend((binary.buffer.len() as u32).to_le_bytes());
            bytes.extend(&binary.buffer);
        }
        bytes
    }

    /// The program that was saved under `key`, if the driver still takes it.
    pub fn load(&mut self, api: &Api, key: u64) -> Option<glow::Program> {
        let binary = self.0.remove(&key).filter(|binary| takes_format(api, binary.format))?;
        let program = api.create_program().ok()?;
        api.collect_errors();
        // SAFETY: the context is current and takes this format, whose binaries it checks itself.
        let linked = unsafe {
            api.gl.program_binary(program, &binary);
            api.gl.get_program_link_status(program)
        };
        if linked {
            self.0.insert(key, binary);
        } else {
            api.take_errors().for_each(drop);
            api.delete_program(program);
        }
        linked.then_some(program)
    }

    /// What was loaded, with these linked programs under their keys.
    pub fn save(
        &mut self,
        api: &Api,
        linked: impl Iterator<Item = (u64, glow::Program)>,
    ) -> Vec<u8> {
        // glow takes any pending error for its own.
        api.collect_errors();
        for (key, program) in linked {
            if !self.0.contains_key(&key)
                // SAFETY: the context is current and has program binaries, and the program is linked.
                && let Some(binary) = unsafe { api.gl.get_program_binary(program) }
            {
                self.0.insert(key, binary);
            }
        }
        self.serialize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binaries_survive_saving_and_a_cut_entry_is_dropped() {
        let binary = glow::ProgramBinary { buffer: vec![1, 2, 3], format: 7 };
        let bytes = Binaries([(9, binary)].into_iter().collect()).serialize();
        let loaded = Binaries::parse(&bytes);
        let loaded = loaded.0.get(&9).unwrap();
        assert_eq!((&loaded.buffer[..], loaded.format), (&[1, 2, 3][..], 7));
        assert!((0..bytes.len()).all(|length| Binaries::parse(&bytes[..length]).0.is_empty()));
    }
}
