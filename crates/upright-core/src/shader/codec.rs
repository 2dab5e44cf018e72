//! The stored form of a compiled shader.
//!
//! Numbers are LEB128, lists and text start with their length, and formats and capabilities are
//! stored as their names. A struct is its first fields in a fixed order, and then tagged sections,
//! each with its length, up to a tag of 0. A reader skips the tags that it does not know, and a
//! field without a section has its default, so a new field needs only a new tag. Version 1 is the
//! same without sections. Tags and field orders never change.
//!
//! Reading never returns early, which would take code to drop every half-read struct. The first fault
//! is noted and empties the input, so all that follows reads as zeros, and the result is refused.

use super::code::{Glsl, GlslTexture, Spilled, Spirv};
use super::interface::*;
use super::module::{EntryPoint, Module};
use super::overrides::{Measured, Override, OverrideDefault, OverrideType, Size, Term};
use super::version_1;
use crate::{
    Capability, Format, MAX_GROUPS, MAX_UNIFORM_BYTES, Result, Scalar, TextureKind, error, stored,
};

const MAGIC: [u8; 4] = *b"UPSH";
const VERSION: u32 = 2;

impl Module {
    /// The bytes that [`decode`](Self::decode) opens, in this release and later ones.
    pub fn encode(&self) -> Vec<u8> {
        let mut payload = Vec::new();
        self.write(&mut payload);
        stored::seal(MAGIC, VERSION, &payload)
    }

    /// Opens what [`encode`](Self::encode) made. Other, truncated or damaged bytes are an error.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        if stored::version(bytes) != Some(1) {
            return Self::decode_current(bytes);
        }
        let mut module = read_version(bytes, 1)?;
        module.entry_points.iter_mut().for_each(version_1::upgrade);
        Ok(module)
    }

    /// Like [`decode`](Self::decode), for what this release has made. A program that calls only
    /// this has no code for older ones.
    pub fn decode_current(bytes: &[u8]) -> Result<Self> {
        read_version(bytes, VERSION)
    }
}

fn read_version(bytes: &[u8], version: u32) -> Result<Module> {
    let refuse = |why: &dyn std::fmt::Display| {
        error!(Shader, "cannot load a compiled shader: {why}; compile it again")
    };
    let bytes = stored::unseal(MAGIC, version, bytes).map_err(|why| refuse(&why))?;
    let mut input =
        Input { bytes, has_sections: version > 1, in_variant: false, has_failed: false };
    let module = Module::read(&mut input);
    if input.has_failed || !input.bytes.is_empty() || !is_in_range(&module) {
        return Err(refuse(&"the data is malformed, or needs a later release"));
    }
    Ok(module)
}

/// Whether the numbers that others index with keep the contract.
fn is_in_range(module: &Module) -> bool {
    let is_slot = |s: Slot| (s.group as usize) < MAX_GROUPS && s.binding < 2 * COMBINED_SAMPLER;
    module.entry_points.iter().all(|entry| {
        let variants =
            entry.spirv.iter().flat_map(|it| [it].into_iter().chain(it.on_tile.as_deref()));
        let mut spilled = variants.filter_map(|spirv| spirv.spilled.as_ref());
        entry.bindings.iter().all(|binding| is_slot(binding.slot))
            && entry.uniforms.as_ref().is_none_or(|block| block.size <= MAX_UNIFORM_BYTES)
            && spilled.all(|spilled| (spilled.set_word as usize) < spilled.words.len())
            && entry.overrides.iter().all(|&index| (index as usize) < module.overrides.len())
            && !entry.sizes.iter().any(|size| matches!(size.of, Measured::Workgroup { axis: 3.. }))
    })
}

struct Input<'a> {
    bytes: &'a [u8],
    has_sections: bool,
    in_variant: bool,
    has_failed: bool,
}

impl<'a> Input<'a> {
    /// Notes a fault, and returns what stands in for the value.
    fn fail<T>(&mut self, stand_in: T) -> T {
        (self.bytes, self.has_failed) = (&[], true);
        stand_in
    }

    /// Bytes that start with their length.
    fn counted(&mut self) -> &'a [u8] {
        let length = u32::read(self) as usize;
        self.bytes.split_off(..length).unwrap_or_else(|| self.fail(&[]))
    }

    /// Gives each of a struct's sections to `read`, with its tag.
    #[inline(never)]
    fn sections(&mut self, read: &mut dyn FnMut(u32, &mut Self)) {
        while self.has_sections
            && let tag @ 1.. = u32::read(self)
        {
            let mut section = Self { bytes: self.counted(), ..*self };
            read(tag, &mut section);
            if section.has_failed {
                self.fail(());
            }
        }
    }
}

fn write_section(tag: u32, value: &impl Stored, out: &mut Vec<u8>) {
    let mut section = Vec::new();
    value.write(&mut section);
    tag.write(out);
    (section.len() as u32).write(out);
    out.extend(section);
}

trait Stored: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut Input<'_>) -> Self;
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
    fn read(input: &mut Input<'_>) -> Self {
        let mut value = 0;
        for group in 0..5 {
            let Some(&byte) = input.bytes.split_off_first() else { break };
            value |= u32::from(byte & 0x7f) << (7 * group);
            if byte < 0x80 {
                return value;
            }
        }
        input.fail(0)
    }
}

impl Stored for bool {
    fn write(&self, out: &mut Vec<u8>) {
        u32::from(*self).write(out);
    }

    fn read(input: &mut Input<'_>) -> Self {
        u32::read(input) != 0
    }
}

impl Stored for String {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        out.extend_from_slice(self.as_bytes());
    }

    #[inline(never)]
    fn read(input: &mut Input<'_>) -> Self {
        str::from_utf8(input.counted()).unwrap_or_else(|_| input.fail("")).to_owned()
    }
}

macro_rules! by_name {
    ($($name:ident)+) => {$(
        impl Stored for $name {
            fn write(&self, out: &mut Vec<u8>) {
                self.name().to_owned().write(out);
            }

            fn read(input: &mut Input<'_>) -> Self {
                let name = input.counted();
                let found = Self::ALL.iter().find(|known| known.name().as_bytes() == name);
                *found.unwrap_or_else(|| input.fail(&Self::ALL[0]))
            }
        }
    )+};
}

by_name! { Format Capability }

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut Input<'_>) -> Self {
        // The length is not trusted for a reservation: the list grows with the bytes really there.
        let (mut items, length) = (Self::new(), u32::read(input) as usize);
        while items.len() < length && !input.has_failed {
            items.push(T::read(input));
        }
        items
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut Input<'_>) -> Self {
        bool::read(input).then(|| T::read(input))
    }
}

/// A variant of some code. It has none of its own, which bounds the recursion.
impl<T: Stored> Stored for Box<T> {
    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }

    fn read(input: &mut Input<'_>) -> Self {
        if std::mem::replace(&mut input.in_variant, true) {
            input.fail(());
        }
        Self::new(T::read(input))
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut Input<'_>) -> Self {
        (A::read(input), B::read(input))
    }
}

impl Stored for [u32; 3] {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut Input<'_>) -> Self {
        [u32::read(input), u32::read(input), u32::read(input)]
    }
}

macro_rules! structs {
    ($($name:ident { $($field:ident),+ $(; $tag:literal => $later:ident = $default:expr)* })+) => {$(
        impl Stored for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)+
                $(if self.$later != $default {
                    write_section($tag, &self.$later, out);
                })*
                out.push(0);
            }

            #[allow(unused, reason = "for the structs that have no sections yet")]
            fn read(input: &mut Input<'_>) -> Self {
                let mut value = Self { $($field: Stored::read(input),)+ $($later: $default),* };
                input.sections(&mut |tag, section| {
                    $(if tag == $tag {
                        value.$later = Stored::read(section);
                    })*
                });
                value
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

            fn read(input: &mut Input<'_>) -> Self {
                let mut tag = u32::read(input);
                loop {
                    match tag {
                        $($tag => return Self::$variant $({ $($field: Stored::read(input)),+ })?,)+
                        // Every enum has a tag 0, which then stands in.
                        _ => tag = input.fail(0),
                    }
                }
            }
        }
    )+};
}

structs! {
    Module { name, entry_points; 1 => overrides = Vec::<Override>::new() }
    EntryPoint {
        name, stage, inputs, outputs, bindings, sampled_pairs, uniforms, workgroup_size,
        workgroup_bytes, spirv, glsl;
        1 => needs = Vec::<Capability>::new();
        2 => draw_values = Vec::<DrawValue>::new();
        3 => needs_first_vertex = false;
        4 => clip_distances = 0;
        5 => overrides = Vec::<u32>::new();
        6 => sizes = Vec::<Size>::new();
        7 => varying_names = None;
        8 => covers_every_sample = false;
        9 => reads_uniforms_in_loop = false
    }
    Varying { location, scalar, components, flat; 1 => linear = false }
    Slot { group, binding }
    Binding { name, slot, kind, block; 1 => count = 1; 2 => loads_levels = false; 3 => at_own_pixel = false }
    Block { size, members }
    Member { name, offset, size }
    Spirv { words, spilled, per_sample; 1 => can_turn = false; 2 => on_tile = None }
    Spilled { words, set_word }
    Glsl {
        version, source, uniform_blocks, textures, storage_blocks, storage_textures;
        1 => on_tile = None
    }
    GlslTexture {
        name, texture, sampler; 1 => texture_element = 0; 2 => sampler_element = 0; 3 => count = None
    }
    Override { name, id, ty, default }
    Size { of, formula, value }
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
    DrawValue {
        0 => VertexIndex, 1 => InstanceIndex, 2 => BaseVertex, 3 => FirstInstance, 4 => DrawIndex,
        5 => ViewIndex,
    }
    OverrideType { 0 => Bool, 1 => Sint, 2 => Uint, 3 => Float }
    OverrideDefault { 0 => None, 1 => Value { bits }, 2 => Derived }
    Measured {
        0 => Workgroup { axis }, 1 => WorkgroupArray { stride }, 2 => Binding { slot },
        3 => Array { room },
    }
    Term {
        0 => Number { value }, 1 => Override { index }, 2 => Add, 3 => Subtract, 4 => Multiply,
        5 => Divide, 6 => Remainder, 7 => ShiftLeft, 8 => ShiftRight, 9 => Min, 10 => Max,
    }
}
