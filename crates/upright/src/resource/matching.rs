//! Checks bound resources against what a pipeline's shaders declare.

use super::groups::LayoutKey;
use super::interface::with_layout;
use super::pipeline_table::PipelineSlot;
use super::{Bound, BoundSet, TextureSlot, Wanted};
use upright_core::backend::{Entry, ImageId, View};
use upright_core::plan::{Access, Contents};
use upright_core::shader::{BindingKind, Slot};
use upright_core::{
    BufferUsage, Caps, Error, ImageDesc, ImageUsage, Result, Slab, TextureKind, bail, ensure, error,
};

pub(crate) struct Matcher<'a> {
    pub caps: &'a Caps,
    pub textures: &'a Slab<TextureSlot>,
    pub contents: &'a Contents,
    pub pipeline: &'a PipelineSlot,
}

/// What a group's resources turned out to be.
#[derive(Default)]
pub(crate) struct Matched {
    /// Whether the GPU may write one of its textures.
    pub tracked: bool,
    /// Whether it shows only some levels of one.
    pub ranged: bool,
}

fn find(set: &BoundSet, binding: u32) -> Option<Bound> {
    set.iter().find(|(known, _)| *known == binding).map(|(_, bound)| *bound)
}

impl Matcher<'_> {
    /// Appends an entry for each binding of the layout, and an access for each texture.
    pub fn group(
        &self,
        group: u32,
        layout: &LayoutKey,
        set: &BoundSet,
        entries: &mut Vec<Wanted>,
        accesses: &mut Vec<Access>,
    ) -> Result<Matched> {
        let mut matched = Matched::default();
        for &(binding, kind) in &layout.bindings {
            let slot = Slot { group, binding };
            let at = |error| self.at(slot, error);
            let bound = find(set, binding).ok_or_else(|| {
                at(error!(MissingBinding, "nothing is bound; bind or set it before the draw"))
            })?;
            let wanted = match bound {
                Bound::Texture { slot, levels, layer } => {
                    let (view, access) = self.texture(kind, slot, levels, layer).map_err(at)?;
                    matched.tracked |= self.textures[slot].tracked;
                    matched.ranged |=
                        u32::from(view.levels) != self.contents[access.image].desc.levels;
                    let wanted = Wanted::Image(access.image, view);
                    accesses.push(access);
                    wanted
                }
                _ => Wanted::Ready(self.other(slot, kind, bound).map_err(at)?),
            };
            entries.push(wanted);
        }
        for &(binding, sampler) in &layout.pairs {
            self.pair(find(set, binding), find(set, sampler))
                .map_err(|error| self.at(Slot { group, binding }, error))?;
        }
        Ok(matched)
    }

    /// The rules that span groups. `sets` are the bound resources of the groups in use.
    pub fn across(&self, sets: &[Option<(&LayoutKey, &BoundSet)>]) -> Result<()> {
        let bound = |slot: Slot| find(sets[slot.group as usize]?.1, slot.binding);
        for &(texture, sampler) in &self.pipeline.split_pairs {
            self.pair(bound(texture), bound(sampler)).map_err(|error| self.at(texture, error))?;
        }
        let textures = || {
            let used = sets.iter().flatten().flat_map(|(layout, set)| {
                layout
                    .bindings
                    .iter()
                    .filter_map(|(binding, kind)| Some((*kind, find(set, *binding)?)))
            });
            used.filter_map(|(kind, bound)| {
                let Bound::Texture { slot, levels, .. } = bound else { return None };
                let all = (0, self.contents[self.textures[slot].image?].desc.levels as u8);
                Some((slot, levels.unwrap_or(all), matches!(kind, BindingKind::Texture { .. })))
            })
        };
        // GL keeps the range of levels in the texture itself.
        for (slot, levels, _) in textures().filter(|(.., sampled)| *sampled) {
            for (_, other, sampled) in textures().filter(|other| other.0 == slot) {
                let name = &self.textures[slot].name;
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
        let pipeline = self.pipeline;
        let at = format_args!("{}: {error}", pipeline.describe(slot));
        Error::from_arguments(error.kind(), at).within("pipeline", &pipeline.key.name)
    }

    fn texture(
        &self,
        declared: BindingKind,
        slot: u32,
        levels: Option<(u8, u8)>,
        layer: Option<u16>,
    ) -> Result<(View, Access)> {
        let (name, image) = (&self.textures[slot].name, self.textures[slot].live_image(false)?);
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
            reinterpreted: false,
        };
        let layers = layer.map_or(0..desc.layers() as u16, |layer| layer..layer + 1);
        Ok((view, Access { image, levels: first.into()..end.into(), layers, writes }))
    }

    fn other(&self, slot: Slot, declared: BindingKind, bound: Bound) -> Result<Entry> {
        let (id, offset, size, usage) = match (bound, declared) {
            (Bound::Sampler { id, compares, .. }, BindingKind::Sampler { comparison }) => {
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
            return Err(with_layout(error, self.pipeline.block(slot)));
        }
        let limit = self.caps.limits.storage_block_bytes;
        ensure!(
            needed_usage == BufferUsage::UNIFORM || seen <= limit,
            Limit,
            "{size} bytes of storage are over this device's {limit}; bind a range"
        );
        Ok(Entry::Buffer(id, offset, seen))
    }

    fn pair(&self, texture: Option<Bound>, sampler: Option<Bound>) -> Result<()> {
        let (
            Some(Bound::Texture { slot, .. }),
            Some(Bound::Sampler { filters: true, compares, .. }),
        ) = (texture, sampler)
        else {
            return Ok(());
        };
        let (name, image) = (&self.textures[slot].name, self.textures[slot].live_image(false)?);
        let format = self.contents[image].desc.format;
        ensure!(
            self.caps.format(format).filterable && (compares || !format.is_depth()),
            Binding,
            "texture \"{name}\" is {format:?}, which this sampler cannot filter; use \
             Sampler::nearest()"
        );
        Ok(())
    }
}
