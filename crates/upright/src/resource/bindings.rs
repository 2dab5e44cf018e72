//! What users bind: single resources, and groups of them made ahead of time.

use super::debug_as;
use super::part::Choice;
use crate::device::State;
use crate::device::handle::{Guard, Released, check_device};
use crate::{Buffer, Device, RenderTarget, Sampler, Texture, TexturePart};
use std::ops::Range;
use std::sync::Arc;
use upright_core::backend::{BufferId, SamplerId};
use upright_core::plan::Op;
use upright_core::shader::COMBINED_SAMPLER;
use upright_core::{BufferUsage, Capability, MAX_GROUPS, Result, TextureKind, ensure};

/// Anything that a shader's binding takes.
///
/// `&Texture`, `&RenderTarget`, [`TexturePart`], `&Sampler` and `&Buffer` convert to one, and so
/// does `(texture, &sampler)`, for GLSL's combined `sampler2D` and its kin.
#[derive(Clone, Debug)]
pub struct Resource<'a> {
    texture: Option<TexturePart<'a>>,
    sampler: Option<&'a Sampler>,
    buffer: Option<(&'a Buffer, Range<u32>)>,
}

impl<'a> From<TexturePart<'a>> for Resource<'a> {
    fn from(part: TexturePart<'a>) -> Self {
        Self { texture: Some(part), sampler: None, buffer: None }
    }
}

impl<'a> From<&'a Texture> for Resource<'a> {
    fn from(texture: &'a Texture) -> Self {
        TexturePart::from(texture).into()
    }
}

impl<'a> From<&'a RenderTarget> for Resource<'a> {
    fn from(target: &'a RenderTarget) -> Self {
        TexturePart::from(target).into()
    }
}

impl<'a, T: Into<TexturePart<'a>>> From<(T, &'a Sampler)> for Resource<'a> {
    fn from((texture, sampler): (T, &'a Sampler)) -> Self {
        Self { texture: Some(texture.into()), sampler: Some(sampler), buffer: None }
    }
}

impl<'a> From<&'a Sampler> for Resource<'a> {
    fn from(sampler: &'a Sampler) -> Self {
        Self { texture: None, sampler: Some(sampler), buffer: None }
    }
}

impl<'a> From<&'a Buffer> for Resource<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::buffer(buffer, 0..buffer.size)
    }
}

/// A resource as plain data, checked against its device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    /// `levels` is `None` for all that the texture has when it is used.
    Texture {
        slot: u32,
        levels: Option<(u8, u8)>,
        layer: Option<u16>,
    },
    Sampler {
        id: SamplerId,
        filters: bool,
        compares: bool,
    },
    Buffer {
        id: BufferId,
        offset: u32,
        size: u32,
        usage: BufferUsage,
    },
}

/// One group's resources, by binding.
pub(crate) type BoundSet = Vec<(u32, Bound)>;

fn put(set: &mut BoundSet, binding: u32, bound: Bound) {
    match set.iter_mut().find(|(known, _)| *known == binding) {
        Some(entry) => entry.1 = bound,
        None => set.push((binding, bound)),
    }
}

/// A [`Resource`] that keeps what it names alive.
#[derive(Clone)]
pub(crate) struct Owned {
    texture: Option<(Texture, Choice)>,
    sampler: Option<Sampler>,
    buffer: Option<(Buffer, Range<u32>)>,
}

impl Owned {
    pub fn resource(&self) -> Resource<'_> {
        Resource {
            texture: self.texture.as_ref().map(|(texture, choice)| {
                let mut part = TexturePart::from(texture);
                part.choice = choice.clone();
                part
            }),
            sampler: self.sampler.as_ref(),
            buffer: self.buffer.as_ref().map(|(buffer, range)| (buffer, range.clone())),
        }
    }
}

impl<'a> Resource<'a> {
    pub(crate) fn buffer(buffer: &'a Buffer, bytes: Range<u32>) -> Self {
        Self { texture: None, sampler: None, buffer: Some((buffer, bytes)) }
    }

    pub(crate) fn owned(&self) -> Result<Owned> {
        let own = |part: &TexturePart<'_>| {
            part.texture().map(|texture| (texture.clone(), part.choice.clone()))
        };
        Ok(Owned {
            texture: self.texture.as_ref().map(own).transpose()?,
            sampler: self.sampler.cloned(),
            buffer: self.buffer.as_ref().map(|(buffer, range)| ((*buffer).clone(), range.clone())),
        })
    }

    /// Checks it and puts it into a group's set.
    pub(crate) fn put_into(
        &self,
        state: &State,
        set: &mut BoundSet,
        mut binding: u32,
    ) -> Result<()> {
        ensure!(
            binding < COMBINED_SAMPLER,
            OutOfRange,
            "binding {binding} is outside 0..{COMBINED_SAMPLER}"
        );
        if let Some(part) = &self.texture {
            let ((texture, _), choice) = (part.image(state)?, &part.choice);
            ensure!(
                choice.rect.is_none(),
                Invalid,
                "a rectangle of a texture cannot be bound; scale the coordinates instead"
            );
            if choice.layer.is_some() {
                state.caps.require(Capability::SampleOtherLayer, "binding one layer or face")?;
                ensure!(
                    texture.kind() != TextureKind::D3,
                    Invalid,
                    "one slice of a volume cannot be bound; bind all of it"
                );
            }
            let levels =
                choice.levels.as_ref().map(|levels| (levels.start as u8, levels.end as u8));
            let (slot, layer) = (texture.slot(), choice.layer.map(|layer| layer as u16));
            put(set, binding, Bound::Texture { slot, levels, layer });
            binding += COMBINED_SAMPLER;
        }
        if let Some(&Sampler { id, device, filters, compares, .. }) = self.sampler {
            check_device(device, state.shared.id, "sampler", "Untitled")?;
            put(set, binding, Bound::Sampler { id, filters, compares });
        }
        if let Some((buffer, Range { start, end })) = self.buffer {
            buffer.check_device(state.shared.id)?;
            let alignment = state.caps.limits.binding_alignment.max(16);
            ensure!(
                start < end && start.is_multiple_of(alignment),
                OutOfRange,
                "bytes {start}..{end} of buffer \"{}\" are none, or do not start at a multiple of \
                 {alignment}",
                buffer.name()
            );
            buffer.check_range(start, (end - start).into())?;
            put(
                set,
                binding,
                Bound::Buffer {
                    id: buffer.id,
                    offset: start,
                    size: end - start,
                    usage: buffer.usage,
                },
            );
        }
        Ok(())
    }
}

/// The resources of one group, made ahead of time so that binding them costs next to nothing.
///
/// They work with every pipeline whose shaders find what they use among them, and follow their
/// textures through resizes. For something bound once a frame, [`Draw::set`](crate::Draw::set)
/// is as good.
///
/// ```
/// # use upright::*;
/// # let device = Device::headless()?;
/// let albedo = Texture::sized(4, 4).build(&device)?;
/// let sampler = Sampler::linear().build(&device)?;
/// let material = Bindings::group(1).set(0, &albedo).set(1, &sampler).build(&device)?;
/// # Ok::<(), upright::Error>(())
/// ```
#[derive(Clone)]
pub struct Bindings {
    pub(crate) slot: u32,
    pub(crate) device: u32,
    pub(crate) group: u32,
    _rest: Arc<(Guard, Vec<Owned>)>,
}

impl Bindings {
    /// Starts the resources of a group: WGSL's `@group`, GLSL's `set`.
    pub fn group<'a>(group: u32) -> BindingsBuilder<'a> {
        BindingsBuilder { group, resources: Vec::new() }
    }
}

debug_as!(Bindings, |bindings| bindings.group);

/// The resources of [`Bindings`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BindingsBuilder<'a> {
    group: u32,
    resources: Vec<(u32, Resource<'a>)>,
}

impl<'a> BindingsBuilder<'a> {
    /// Puts a resource at a binding.
    pub fn set(mut self, binding: u32, resource: impl Into<Resource<'a>>) -> Self {
        self.resources.push((binding, resource.into()));
        self
    }

    /// Makes the bindings. They keep their resources alive.
    pub fn build(self, device: &Device) -> Result<Bindings> {
        let (state, group) = (&mut *device.state(), self.group);
        ensure!(
            (group as usize) < MAX_GROUPS,
            OutOfRange,
            "group {group} is outside 0..{MAX_GROUPS}"
        );
        state.make_room()?;
        let (mut set, mut owned) = (BoundSet::new(), Vec::new());
        for (binding, resource) in &self.resources {
            resource.put_into(state, &mut set, *binding)?;
            owned.push(resource.owned()?);
        }
        // Draws will not tell the planner of textures that only the CPU writes.
        for (_, bound) in &set {
            if let Bound::Texture { slot, .. } = *bound
                && let texture = &state.textures[slot]
                && !texture.tracked
                && !texture.relied_on
            {
                let image = texture.live_image(false)?;
                if !state.contents.is_settled(image) {
                    state.push_op(Op::Settle(image))?;
                }
                state.textures[slot].relied_on = true;
            }
        }
        let slot = state.groups.insert(set);
        let guard = Guard::new(&state.shared, Released::Bindings(slot));
        Ok(Bindings { slot, device: state.shared.id, group, _rest: Arc::new((guard, owned)) })
    }
}
