//! Checks bound resources against what a pipeline's shaders declare.

use super::bind_groups::PlannedEntry;
use super::layouts::LayoutKey;
use super::pipelines::PipelineSlot;
use super::textures::Textures;
use crate::handle::link::with_layout;
use crate::handle::resource::{Bound, BoundSet, BoundTexture};
use crate::handle::sampler::SamplerTraits;
use upright_core::backend::{Entry, ImageId, View};
use upright_core::plan::{Access, Contents, SmallSlot};
use upright_core::shader::{BindingKind, Slot};
use upright_core::{
    BufferUsage, Capability, Caps, Error, ImageDesc, ImageUsage, Result, TextureKind, bail, ensure,
    error, used,
};

pub(crate) struct Matcher<'a> {
    pub caps: &'a Caps,
    pub textures: &'a Textures,
    pub contents: &'a Contents,
    pub pipeline: &'a PipelineSlot,
}

/// Where a group's match is written.
pub(crate) struct Matches<'a> {
    /// Gets one for each element of each binding of the layout.
    pub entries: &'a mut Vec<PlannedEntry>,
    /// Gets one for each tracked texture, and each that could be read from the tile.
    pub accesses: &'a mut Vec<Access>,
    /// Whether untracked textures are known to be readable. If not, they get an access too.
    pub is_initialized: bool,
}

/// What is at a binding: nothing, one resource, or the elements of an array.
#[inline]
fn find(set: &BoundSet, binding: u32) -> &[(u32, Bound)] {
    let rest = &set[set.iter().position(|(known, _)| *known == binding).unwrap_or(set.len())..];
    &rest[..rest.iter().take_while(|(known, _)| *known == binding).count()]
}

impl Matcher<'_> {
    /// Matches one group, and tells whether the rules of [`across`](Self::across) now matter.
    pub fn group(
        &self,
        group: u32,
        layout: &LayoutKey,
        set: &BoundSet,
        out: Matches<'_>,
    ) -> Result<bool> {
        let mut is_restricted = false;
        for &(binding, kind, count) in &layout.bindings {
            let (slot, given) = (Slot { group, binding }, find(set, binding));
            let at = |error| self.at(slot, error);
            if !(1..=count as usize).contains(&given.len()) {
                return Err(at(wrong_count(given.len(), count)));
            }
            for (index, (_, bound)) in (1..).zip(given) {
                let entry = match *bound {
                    Bound::Texture(texture) => {
                        let (view, mut access) = self.texture(kind, texture).map_err(at)?;
                        if view.first_level > 0
                            && view.levels > 1
                            && layout.needs_first_level >> binding & 1 != 0
                        {
                            return Err(at(misread_levels()));
                        }
                        is_restricted |= access.writes
                            || u32::from(view.levels) != self.contents[access.image].desc.levels;
                        let entry = PlannedEntry::Image(access.image, view);
                        if layout.own_pixel >> binding & 1 != 0 {
                            access.own_pixel = Some(SmallSlot(group as u8, binding as u8));
                        }
                        if !out.is_initialized
                            || access.own_pixel.is_some()
                            || self.textures.slots[texture.id].tracked
                        {
                            out.accesses.push(access);
                        }
                        entry
                    }
                    _ => PlannedEntry::Ready(self.other(slot, kind, *bound).map_err(at)?),
                };
                out.entries.push(entry);
                if index == given.len() {
                    out.entries.extend(std::iter::repeat_n(entry, count as usize - index));
                }
            }
        }
        for &(binding, sampler) in &layout.pairs {
            self.pairs(find(set, binding), find(set, sampler))
                .map_err(|error| self.at(Slot { group, binding }, error))?;
        }
        Ok(is_restricted)
    }

    /// The rules that span groups. `sets` are the bound resources of the groups in use.
    pub fn across(&self, sets: &[Option<(&LayoutKey, &BoundSet)>]) -> Result<()> {
        let bound =
            |slot: Slot| sets[slot.group as usize].map_or(&[][..], |it| find(it.1, slot.binding));
        for &(texture, sampler) in &self.pipeline.split_pairs {
            self.pairs(bound(texture), bound(sampler)).map_err(|error| self.at(texture, error))?;
        }
        // Only ranges of levels and storage textures can conflict.
        if !(used::MIPMAPS.get() || Capability::Compute.is_possible()) {
            return Ok(());
        }
        let textures = || {
            let used = sets.iter().flatten().flat_map(|(layout, set)| {
                layout.bindings.iter().flat_map(|(binding, kind, _)| {
                    find(set, *binding).iter().map(move |(_, bound)| (kind, bound))
                })
            });
            used.filter_map(|(kind, bound)| {
                let Bound::Texture(BoundTexture { id, levels, .. }) = *bound else { return None };
                let all = (0, self.contents[self.textures.slots.get(id)?.image?].desc.levels as u8);
                let sampled = matches!(kind, BindingKind::Texture { .. });
                Some((
                    id,
                    levels.unwrap_or(all),
                    sampled,
                    !sampled || levels.is_some_and(|it| it != all),
                ))
            })
        };
        // GL keeps the range of levels in the texture itself.
        for (id, levels, sampled, _) in textures().filter(|(.., is_special)| *is_special) {
            for (_, other, ..) in textures().filter(|other| other.0 == id && other.2) {
                let name = &self.textures.slots[id].name;
                ensure!(
                    sampled,
                    Feedback,
                    "texture \"{name}\" is bound for sampling and for storage; use storage bindings \
                     for both, or two textures"
                );
                ensure!(
                    levels == other,
                    Binding,
                    "texture \"{name}\" is bound with levels {}..{} and with {}..{}; one draw sees \
                     one range of a texture",
                    levels.0,
                    levels.1,
                    other.0,
                    other.1
                );
            }
        }
        Ok(())
    }

    #[cold]
    fn at(&self, slot: Slot, error: Error) -> Error {
        let pipeline = &self.pipeline.info;
        let at = format_args!("{}: {error}", pipeline.describe(slot));
        Error::from_arguments(error.kind(), at).within("pipeline", &pipeline.key.name)
    }

    fn texture(
        &self,
        declared: BindingKind,
        BoundTexture { id, levels, layer, reinterpreted }: BoundTexture,
    ) -> Result<(View, Access)> {
        let slot = &self.textures.slots[id];
        let (name, image) = (&slot.name, slot.live_image()?);
        let desc = self.contents[image].desc;
        let ImageDesc { format, samples, .. } = desc;
        let shape = if layer.is_some() { TextureKind::D2 } else { desc.kind };
        let (fits, all_levels, writes) = match declared {
            BindingKind::Texture { kind, scalar, depth, multisampled } => {
                let fits = (kind, scalar, multisampled) == (shape, format.scalar(), samples > 1);
                (fits && (!depth || format.is_depth()), desc.levels as u8, false)
            }
            BindingKind::StorageTexture { kind, format: needed, writable } => {
                ensure!(
                    desc.usage == ImageUsage::Storage,
                    Binding,
                    "texture \"{name}\" is not for storage; build it with storage()"
                );
                let one_level = levels.is_none_or(|(first, end)| end == first + 1);
                ((kind, needed) == (shape, format) && one_level, 1, writable)
            }
            _ => (false, 0, false),
        };
        ensure!(
            fits,
            Binding,
            "the shader takes {declared}, but texture \"{name}\" is {shape:?} {format:?} with \
             {samples} samples{}",
            match declared {
                BindingKind::Texture { depth: true, .. } if !format.is_depth() => {
                    "; bind a RenderTarget::depth_only, or the depth_buffer() of a target with \
                     depth_texture(true)"
                }
                _ => "",
            }
        );
        let (first, end) = levels.unwrap_or((0, all_levels));
        ensure!(
            u32::from(end) <= desc.levels,
            OutOfRange,
            "texture \"{name}\" has levels 0..{} since it was resized, not {first}..{end}",
            desc.levels
        );
        let view = View {
            image: ImageId(0),
            kind: shape,
            layer: layer.unwrap_or(0),
            first_level: first,
            levels: end - first,
            reinterpreted,
        };
        let layers = layer.map_or(0..desc.depth as u16, |layer| layer..layer + 1);
        Ok((
            view,
            Access { image, levels: first.into()..end.into(), layers, writes, own_pixel: None },
        ))
    }

    fn other(&self, slot: Slot, declared: BindingKind, bound: Bound) -> Result<Entry> {
        let (id, offset, size, usage) = match (bound, declared) {
            (
                Bound::Sampler(SamplerTraits { id, compares, .. }),
                BindingKind::Sampler { comparison },
            ) => {
                let needed = if comparison {
                    "compares; build it with compare(..)"
                } else {
                    "does not compare"
                };
                ensure!(
                    compares == comparison,
                    Binding,
                    "the shader takes a sampler that {needed}"
                );
                return Ok(Entry::Sampler(id));
            }
            (Bound::Buffer { id, offset, size, usage }, _) => (id, offset, size, usage),
            _ => bail!(Binding, "the shader takes {declared}, but a sampler is bound"),
        };
        used::BUFFERS.require();
        let (needed_usage, needed, seen) = match declared {
            BindingKind::Uniform { size } => (BufferUsage::UNIFORM, size, size),
            // Storage is addressed in words.
            BindingKind::Storage { size: needed, .. } => (BufferUsage::STORAGE, needed, size & !3),
            _ => bail!(Binding, "the shader takes {declared}, but a buffer is bound"),
        };
        ensure!(
            usage.contains(needed_usage),
            Binding,
            "the buffer has {usage:?}, and the shader needs {needed_usage:?}"
        );
        if size < needed {
            let error = error!(Binding, "the buffer gives {size} bytes, and {needed} are needed");
            return Err(with_layout(error, self.pipeline.info.block(slot)));
        }
        let limit = self.caps.limits.storage_block_bytes;
        ensure!(
            needed_usage == BufferUsage::UNIFORM || seen <= limit,
            Limit,
            "{size} bytes of storage are over this device's {limit}; bind a range"
        );
        Ok(Entry::Buffer(id, offset, seen))
    }

    fn pairs(&self, textures: &[(u32, Bound)], samplers: &[(u32, Bound)]) -> Result<()> {
        for (_, sampler) in samplers {
            for (_, texture) in textures {
                if let (Bound::Texture(texture), Bound::Sampler(sampler)) = (texture, sampler)
                    && (sampler.filters || sampler.has_border)
                {
                    self.pair(texture, sampler)?;
                }
            }
        }
        Ok(())
    }

    fn pair(&self, texture: &BoundTexture, sampler: &SamplerTraits) -> Result<()> {
        let slot = &self.textures.slots[texture.id];
        let (name, format) = (&slot.name, self.contents[slot.live_image()?].desc.format);
        ensure!(
            !sampler.filters
                || self.caps.format(format).filterable && (sampler.compares || !format.is_depth()),
            Binding,
            "texture \"{name}\" is {format:?}, which this sampler cannot filter; use \
             Sampler::nearest()"
        );
        ensure!(
            !sampler.has_border || !format.is_integer(),
            Binding,
            "texture \"{name}\" is {format:?}, and integers have no border colour; use Wrap::Clamp"
        );
        Ok(())
    }
}

#[cold]
fn wrong_count(given: usize, count: u32) -> Error {
    match given {
        0 => error!(MissingBinding, "nothing is bound; bind or set it before the draw"),
        _ => error!(Binding, "{given} are bound, and the shader takes at most {count}"),
    }
}

#[cold]
fn misread_levels() -> Error {
    error!(
        Binding,
        "this driver loads from the wrong level of a range that starts above level 0; bind one \
         level, or all from 0"
    )
}
