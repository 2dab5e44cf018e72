//! What users bind, and the checks that need no shader.

use super::buffer::{Buffer, BufferPart};
use super::sampler::{Sampler, SamplerTraits};
use super::target::RenderTarget;
use super::texture::Texture;
use super::texture_part::{Selection, TexturePart};
use crate::gpu::{Shared, TextureId, wrong_device};
use std::ops::Range;
use upright_core::backend::BufferId;
use upright_core::shader::COMBINED_SAMPLER;
use upright_core::{BufferUsage, Capability, Result, TextureKind, ensure, used};

/// Anything that a shader's binding takes.
///
/// `&Texture`, `&RenderTarget`, [`TexturePart`], `&Sampler`, `&Buffer` and [`BufferPart`] convert
/// to one, and so does `(texture, &sampler)`, for GLSL's combined `sampler2D` and its kin.
///
/// For an array, give `&[Texture]` or `&[Sampler]`. If the shader's array is longer, the last one
/// fills the rest.
#[derive(Clone, Debug)]
pub struct Resource<'a> {
    pub(crate) main: Main<'a>,
    /// Alone, or as the second half of a combined sampler.
    pub(crate) samplers: Option<&'a [Sampler]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Main<'a> {
    None,
    Texture(TexturePart<'a>),
    Textures(&'a [Texture]),
    Buffer(BufferPart<'a>),
}

macro_rules! conversions {
    ($($type:ty => |$value:pat_param| $main:expr, $samplers:expr;)+) => {$(
        impl<'a> From<$type> for Resource<'a> {
            #[inline]
            fn from($value: $type) -> Self {
                Self { main: $main, samplers: $samplers }
            }
        }
    )+};
}

conversions! {
    TexturePart<'a> => |part| Main::Texture(part), None;
    &'a Texture => |texture| Main::Texture(texture.into()), None;
    &'a RenderTarget => |target| Main::Texture(target.into()), None;
    &'a [Texture] => |textures| Main::Textures(textures), None;
    (&'a [Texture], &'a Sampler) => |(all, one)| Main::Textures(all), Some(std::slice::from_ref(one));
    &'a Sampler => |sampler| Main::None, Some(std::slice::from_ref(sampler));
    &'a [Sampler] => |samplers| Main::None, Some(samplers);
    BufferPart<'a> => |part| Main::Buffer(part), None;
    &'a Buffer => |buffer| Main::Buffer(buffer.into()), None;
}

impl<'a, T: Into<TexturePart<'a>>> From<(T, &'a Sampler)> for Resource<'a> {
    fn from((texture, sampler): (T, &'a Sampler)) -> Self {
        Self { main: Main::Texture(texture.into()), samplers: Some(std::slice::from_ref(sampler)) }
    }
}

/// A resource as plain data, checked against its device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    Texture(BoundTexture),
    Sampler(SamplerTraits),
    Buffer { id: BufferId, offset: u32, size: u32, usage: BufferUsage },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BoundTexture {
    pub id: TextureId,
    /// `None` for all that the texture has when it is used.
    pub levels: Option<(u8, u8)>,
    pub layer: Option<u16>,
    pub reinterpreted: bool,
}

impl Bound {
    /// Two words that tell it, at a binding, from all other resources that are alive.
    #[inline(always)]
    pub fn key(&self, binding: u32) -> [u64; 2] {
        let (kind, id, rest) = match *self {
            Self::Texture(BoundTexture { id, levels, layer, reinterpreted }) => {
                // No range of levels is empty.
                let (first, end) = levels.unwrap_or((0, 0));
                let layer = layer.map_or(0, |layer| u64::from(layer) + 1);
                let bytes = u32::from_le_bytes([first, end, reinterpreted.into(), 0]);
                (0, id.0, layer << 32 | u64::from(bytes))
            }
            Self::Sampler(sampler) => (1, sampler.id.0, 0),
            Self::Buffer { id, offset, size, .. } => {
                (2, id.0, u64::from(offset) << 32 | u64::from(size))
            }
        };
        [u64::from(binding << 2 | kind) << 32 | u64::from(id), rest]
    }
}

/// One group's resources with their bindings. The elements of an array are neighbours.
pub(crate) type BoundSet = Vec<(u32, Bound)>;

/// The textures of a set.
pub(crate) fn textures_of(set: &BoundSet) -> impl Iterator<Item = TextureId> {
    set.iter().filter_map(|(_, bound)| match bound {
        Bound::Texture(texture) => Some(texture.id),
        _ => None,
    })
}

/// A [`Resource`] that keeps what it names alive.
#[derive(Clone)]
pub(crate) struct OwnedResource {
    main: OwnedMain,
    samplers: Option<OneOrMore<Sampler>>,
}

#[derive(Clone)]
enum OwnedMain {
    None,
    Texture(Texture, Selection),
    Textures(Box<[Texture]>),
    Buffer(Buffer, Range<u32>),
}

/// Spares the usual case an allocation, as pass objects set their inputs anew in every frame.
#[derive(Clone)]
enum OneOrMore<T> {
    One(T),
    More(Box<[T]>),
}

impl OwnedResource {
    pub fn resource(&self) -> Resource<'_> {
        let main = match &self.main {
            OwnedMain::None => Main::None,
            OwnedMain::Texture(texture, selection) => {
                Main::Texture(TexturePart::selected(texture, selection.clone()))
            }
            OwnedMain::Textures(textures) => Main::Textures(textures),
            OwnedMain::Buffer(buffer, bytes) => Main::Buffer(buffer.range(bytes.clone())),
        };
        let samplers = self.samplers.as_ref().map(|samplers| match samplers {
            OneOrMore::One(sampler) => std::slice::from_ref(sampler),
            OneOrMore::More(samplers) => samplers,
        });
        Resource { main, samplers }
    }

    pub fn textures(&self) -> &[Texture] {
        match &self.main {
            OwnedMain::Texture(texture, _) => std::slice::from_ref(texture),
            OwnedMain::Textures(textures) => textures,
            _ => &[],
        }
    }
}

impl Resource<'_> {
    pub(crate) fn to_owned_resource(&self) -> Result<OwnedResource> {
        let main = match &self.main {
            Main::None => OwnedMain::None,
            Main::Texture(part) => {
                OwnedMain::Texture(part.texture()?.clone(), part.selection.clone())
            }
            Main::Textures(textures) => OwnedMain::Textures((*textures).into()),
            Main::Buffer(part) => {
                part.check_no_pitch()?;
                OwnedMain::Buffer(part.buffer.clone(), part.bytes.clone())
            }
        };
        let samplers = self.samplers.map(|samplers| match samplers {
            [one] => OneOrMore::One(one.clone()),
            _ => OneOrMore::More(samplers.into()),
        });
        Ok(OwnedResource { main, samplers })
    }

    /// Checks it and puts it into a group's set, in place of what was at its binding.
    #[inline]
    pub(crate) fn put_into(&self, shared: &Shared, set: &mut BoundSet, binding: u32) -> Result<()> {
        // Most often one texture takes another's place.
        if let (Main::Texture(part), None) = (&self.main, self.samplers)
            && let Some(at) = set.iter().position(|(known, _)| *known == binding)
            && binding < COMBINED_SAMPLER
            && set.get(at + 1).is_none_or(|(next, _)| *next != binding)
        {
            return bind_texture(shared, part).map(|bound| set[at].1 = bound);
        }
        self.replace_in(shared, set, binding)
    }

    fn replace_in(&self, shared: &Shared, set: &mut BoundSet, mut binding: u32) -> Result<()> {
        ensure!(
            binding < COMBINED_SAMPLER,
            OutOfRange,
            "binding {binding} is outside 0..{COMBINED_SAMPLER}"
        );
        set.retain(|(known, _)| *known != binding);
        match &self.main {
            Main::None => {}
            Main::Texture(part) => set.push((binding, bind_texture(shared, part)?)),
            Main::Textures(textures) => {
                check_length(textures.len())?;
                for texture in *textures {
                    set.push((binding, bind_texture(shared, &texture.into())?));
                }
            }
            Main::Buffer(part) => set.push((binding, bind_buffer(shared, part)?)),
        }
        let Some(samplers) = self.samplers else { return Ok(()) };
        if !matches!(self.main, Main::None) {
            binding += COMBINED_SAMPLER;
            set.retain(|(known, _)| *known != binding);
        }
        check_length(samplers.len())?;
        for sampler in samplers {
            if sampler.device != shared.id {
                return Err(wrong_device("sampler", sampler.name()));
            }
            set.push((binding, Bound::Sampler(sampler.traits)));
        }
        Ok(())
    }
}

fn check_length(length: usize) -> Result<()> {
    ensure!(length > 0, Binding, "an empty array cannot be bound; give at least one element");
    Ok(())
}

#[inline(always)]
fn bind_texture(shared: &Shared, part: &TexturePart<'_>) -> Result<Bound> {
    let (texture, selection) = (part.checked(shared.id)?, &part.selection);
    ensure!(
        selection.rect.is_none(),
        Invalid,
        "a rectangle of a texture cannot be bound; scale the coordinates instead"
    );
    let layers = selection.layers(texture.kind());
    if let Some(layers) = &layers {
        shared.caps.require(Capability::SampleOtherLayer, "binding one layer or face")?;
        ensure!(
            texture.kind() != TextureKind::D3 && layers.len() == 1,
            Invalid,
            "one slice of a volume, or one cube of an array, cannot be bound; bind all of it"
        );
    }
    Ok(Bound::Texture(BoundTexture {
        id: texture.id(),
        levels: selection.levels.as_ref().map(|levels| (levels.start as u8, levels.end as u8)),
        layer: layers.map(|layers| layers.start as u16),
        reinterpreted: texture.reinterpreted,
    }))
}

fn bind_buffer(shared: &Shared, part: &BufferPart<'_>) -> Result<Bound> {
    used::BUFFERS.require();
    let (buffer, Range { start, end }) = (part.buffer, part.bytes.clone());
    part.check(shared.id)?;
    part.check_no_pitch()?;
    let alignment = shared.caps.limits.binding_alignment.max(16);
    ensure!(
        start.is_multiple_of(alignment),
        OutOfRange,
        "bytes {start}..{end} of buffer \"{}\" do not start at a multiple of {alignment}",
        buffer.name()
    );
    Ok(Bound::Buffer { id: buffer.id, offset: start, size: end - start, usage: buffer.usage })
}
