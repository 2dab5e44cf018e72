//! The stored form of a compiled shader.
//!
//! Later releases must open version 1, so the tags and the field order here never change. Numbers
//! are LEB128, lists and text start with their length, and a format is stored as its name.

use crate::shader::*;
use crate::{Format, MAX_GROUPS, MAX_UNIFORM_BYTES, Result, Scalar, TextureKind, error, stored};

const MAGIC: [u8; 4] = *b"UPSH";
const VERSION: u32 = 1;

impl Module {
    /// The bytes that [`decode`](Self::decode) opens, in this release and later ones.
    pub fn encode(&self) -> Vec<u8> {
        let mut payload = Vec::new();
        self.write(&mut payload);
        stored::seal(MAGIC, VERSION, &payload)
    }

    /// Opens what [`encode`](Self::encode) made. Other, truncated or damaged bytes are an error.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| {
            error!(Shader, "cannot load a compiled shader: {why}; compile it again")
        };
        let mut payload = stored::unseal(MAGIC, VERSION, bytes).map_err(|why| refuse(&why))?;
        Self::read(&mut payload)
            .filter(|module| payload.is_empty() && module.entry_points.iter().all(is_in_range))
            .ok_or_else(|| refuse(&"the data is malformed"))
    }
}

/// Whether the numbers that backends index with keep the contract.
fn is_in_range(entry: &EntryPoint) -> bool {
    let spilled = entry.spirv.as_ref().and_then(|spirv| spirv.spilled.as_ref());
    let is_slot = |s: Slot| (s.group as usize) < MAX_GROUPS && s.binding < 2 * COMBINED_SAMPLER;
    entry.bindings.iter().all(|binding| is_slot(binding.slot))
        && entry.uniforms.as_ref().is_none_or(|block| block.size <= MAX_UNIFORM_BYTES)
        && spilled.is_none_or(|spilled| (spilled.set_word as usize) < spilled.words.len())
}

trait Stored: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut &[u8]) -> Option<Self>;
}

impl Stored for u32 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    #[inline(never)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        let mut value = 0;
        for group in 0..5 {
            let byte = *input.split_off_first()?;
            value |= u32::from(byte & 0x7f) << (7 * group);
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}

impl Stored for bool {
    fn write(&self, out: &mut Vec<u8>) {
        u32::from(*self).write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(u32::read(input)? != 0)
    }
}

impl Stored for String {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        out.extend_from_slice(self.as_bytes());
    }

    #[inline(never)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        let length = u32::read(input)? as usize;
        Some(str::from_utf8(input.split_off(..length)?).ok()?.to_owned())
    }
}

impl Stored for Format {
    fn write(&self, out: &mut Vec<u8>) {
        format!("{self:?}").write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let name = String::read(input)?;
        Self::ALL.iter().copied().find(|format| format!("{format:?}") == name)
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        // The length is not trusted for a reservation: the list grows with the bytes really there.
        let mut items = Self::new();
        for _ in 0..u32::read(input)? {
            items.push(T::read(input)?);
        }
        Some(items)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(if bool::read(input)? { Some(T::read(input)?) } else { None })
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some((A::read(input)?, B::read(input)?))
    }
}

impl Stored for [u32; 3] {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some([u32::read(input)?, u32::read(input)?, u32::read(input)?])
    }
}

macro_rules! structs {
    ($($name:ident { $($field:ident),+ })+) => {$(
        impl Stored for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)+
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Stored::read(input)?),+ })
            }
        }
    )+};
}

macro_rules! enums {
    ($($name:ident { $($tag:literal => $variant:ident $({ $($field:ident),+ })?),+ $(,)? })+) => {$(
        impl Stored for $name {
            fn write(&self, out: &mut Vec<u8>) {
                match self {$(
                    Self::$variant $({ $($field),+ })? => {
                        out.push($tag);
                        $($($field.write(out);)+)?
                    }
                )+}
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                Some(match u32::read(input)? {
                    $($tag => Self::$variant $({ $($field: Stored::read(input)?),+ })?,)+
                    _ => return None,
                })
            }
        }
    )+};
}

structs! {
    Module { name, entry_points }
    EntryPoint {
        name, stage, inputs, outputs, bindings, sampled_pairs, uniforms, workgroup_size,
        workgroup_bytes, spirv, glsl
    }
    Varying { location, scalar, components, flat }
    Slot { group, binding }
    Binding { name, slot, kind, block }
    Block { size, members }
    Member { name, offset, size }
    Spirv { words, spilled, per_sample }
    Spilled { words, set_word }
    Glsl { version, source, uniform_blocks, textures, storage_blocks, storage_textures }
    GlslTexture { name, texture, sampler }
}

enums! {
    Stage { 0 => Vertex, 1 => Fragment, 2 => Compute }
    Scalar { 0 => Float, 1 => Uint, 2 => Sint }
    TextureKind { 0 => D2, 1 => Array, 2 => Cube, 3 => D3, 4 => CubeArray }
    BindingKind {
        0 => Uniform { size },
        1 => Storage { size, writable },
        2 => Texture { kind, scalar, depth, multisampled },
        3 => StorageTexture { kind, format, writable },
        4 => Sampler { comparison },
    }
}
