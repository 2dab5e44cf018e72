//! Naming levels, layers and rectangles of a texture.

use super::target::{Attached, RenderTarget};
use super::texture::Texture;
use crate::gpu::DeviceId;
use std::ops::Range;

use upright_core::step::Region;
use upright_core::{CubeFace, ImageDesc, Rect, Result, TextureKind, ensure, error};

/// A texture, narrowed to some levels, a layer or face, or a rectangle, to bind, write, copy or
/// read.
///
/// `&Texture` converts to one. So does `&RenderTarget`, as its first colour buffer after any
/// resolve (its depth texture, if it has no colour) at the target's own level; it is written
/// and read at the target's own layer or face.
#[derive(Clone, Debug)]
pub struct TexturePart<'a> {
    texture: Option<&'a Texture>,
    /// The target that it was reached through, and the colour index asked for.
    pub(crate) target: Option<(&'a RenderTarget, usize)>,
    pub(crate) selection: Selection,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub levels: Option<Range<u32>>,
    layer: Option<u32>,
    face: Option<CubeFace>,
    pub rect: Option<Rect>,
}

impl Selection {
    /// The layers of the image that its layer and face come to, if it has either.
    #[inline]
    pub fn layers(&self, kind: TextureKind) -> Option<Range<u32>> {
        let faces = if kind == TextureKind::CubeArray { 6 } else { 1 };
        let first = self.layer.unwrap_or(0).saturating_mul(faces);
        match self.face {
            Some(face) => Some(first + face as u32..first + face as u32 + 1),
            None => self.layer.map(|_| first..first + faces),
        }
    }
}

impl Texture {
    /// One mip level.
    pub fn level(&self, level: u32) -> TexturePart<'_> {
        TexturePart::from(self).level(level)
    }

    /// A range of mip levels, to bind.
    pub fn levels(&self, levels: Range<u32>) -> TexturePart<'_> {
        TexturePart::from(self).levels(levels)
    }

    /// One layer of an array, or one slice of a volume.
    pub fn layer(&self, layer: u32) -> TexturePart<'_> {
        TexturePart::from(self).layer(layer)
    }

    /// One face of a cube.
    pub fn face(&self, face: CubeFace) -> TexturePart<'_> {
        TexturePart::from(self).face(face)
    }

    /// A rectangle of stored rows, to write or read.
    pub fn rect(&self, rect: Rect) -> TexturePart<'_> {
        TexturePart::from(self).rect(rect)
    }
}

impl RenderTarget {
    /// A colour buffer after any resolve, at this target's level, to bind or read. A shader sees
    /// every layer or face; a readback gives this target's.
    pub fn color(&self, index: usize) -> TexturePart<'_> {
        TexturePart::of_target(self, index, self.0.colors.get(index).map(Attached::resolved))
    }

    /// A rectangle of stored rows of its first colour buffer, to read.
    pub fn rect(&self, rect: Rect) -> TexturePart<'_> {
        TexturePart::from(self).rect(rect)
    }
}

impl<'a> From<&'a Texture> for TexturePart<'a> {
    fn from(texture: &'a Texture) -> Self {
        Self::selected(texture, Selection::default())
    }
}

impl<'a> From<&'a RenderTarget> for TexturePart<'a> {
    fn from(target: &'a RenderTarget) -> Self {
        match target.depth_buffer() {
            Some(depth) if target.color_buffer_count() == 0 => {
                Self::of_target(target, 0, Some(depth))
            }
            _ => target.color(0),
        }
    }
}

impl<'a> TexturePart<'a> {
    pub(crate) fn selected(texture: &'a Texture, selection: Selection) -> Self {
        Self { texture: Some(texture), target: None, selection }
    }

    pub(crate) fn of_target(
        target: &'a RenderTarget,
        index: usize,
        texture: Option<&'a Texture>,
    ) -> Self {
        let level = target.mip_level().and(texture).map(|texture| target.level_of(texture));
        let levels = level.map(|level| level..level + 1);
        Self {
            texture,
            target: Some((target, index)),
            selection: Selection { levels, ..Selection::default() },
        }
    }

    /// One mip level.
    pub fn level(self, level: u32) -> Self {
        self.levels(level..level.saturating_add(1))
    }

    /// A range of mip levels, to bind. The shader sees the first as level 0.
    pub fn levels(mut self, levels: Range<u32>) -> Self {
        self.selection.levels = Some(levels);
        self
    }

    /// One layer of an array, cube of a cube array or slice of a volume. A layer binds as a 2D
    /// texture, which needs
    /// [`Capability::SampleOtherLayer`](crate::Capability::SampleOtherLayer).
    pub fn layer(mut self, layer: u32) -> Self {
        self.selection.layer = Some(layer);
        self
    }

    /// One face of a cube, or of the chosen cube of a cube array. It binds as a layer does.
    pub fn face(mut self, face: CubeFace) -> Self {
        self.selection.face = Some(face);
        self
    }

    /// A rectangle of stored rows, to write or read.
    pub fn rect(mut self, rect: Rect) -> Self {
        self.selection.rect = Some(rect);
        self
    }

    #[inline]
    pub(crate) fn texture(&self) -> Result<&'a Texture> {
        if let Some((target, _)) = self.target {
            target.check_not_destroyed()?;
        }
        self.texture.ok_or_else(|| {
            let (name, index) =
                self.target.map(|(target, index)| (target.name(), index)).unwrap_or_default();
            error!(OutOfRange, "target \"{name}\" has no colour buffer {index}")
        })
    }

    /// Its texture, having checked that, and the levels, layer and face against it.
    #[inline]
    pub(crate) fn checked(&self, device: DeviceId) -> Result<&'a Texture> {
        let texture = self.texture()?;
        texture.check_usable(device)?;
        if !matches!(self.selection, Selection { levels: None, layer: None, face: None, .. }) {
            self.check_selection(texture)?;
        }
        Ok(texture)
    }

    fn check_selection(&self, texture: &Texture) -> Result<()> {
        let (desc, name) = (texture.desc(), texture.name());
        let levels = self.selection.levels.clone().unwrap_or(0..1);
        ensure!(
            levels.start < levels.end && levels.end <= desc.levels,
            OutOfRange,
            "texture \"{name}\" has levels 0..{}, not {levels:?}",
            desc.levels
        );
        let (kind, Selection { layer, face, .. }) = (desc.kind, &self.selection);
        ensure!(
            face.is_none() || matches!(kind, TextureKind::Cube | TextureKind::CubeArray),
            Invalid,
            "texture \"{name}\" is {kind:?} and has no faces"
        );
        if let Some(layer) = *layer {
            let has_layers = !matches!(kind, TextureKind::D2 | TextureKind::Cube);
            ensure!(has_layers, Invalid, "texture \"{name}\" is {kind:?} and has no layers");
            let faces = if kind == TextureKind::CubeArray { 6 } else { 1 };
            let count = desc.level_depth(levels.start) / faces;
            ensure!(
                layer < count,
                OutOfRange,
                "texture \"{name}\" has layers 0..{count}, not {layer}"
            );
        }
        Ok(())
    }

    /// The texels that it names in one level: of every layer, unless one was chosen.
    pub(crate) fn region(&self, texture: &Texture) -> Result<Region> {
        let desc = texture.desc();
        let (name, levels) = (texture.name(), self.selection.levels.clone().unwrap_or(0..1));
        ensure!(
            levels.len() == 1,
            Invalid,
            "texture \"{name}\" is written and read one level at a time, not {levels:?}"
        );
        let whole = Rect::covering(desc.level_size(levels.start));
        let rect = self.selection.rect.unwrap_or(whole);
        ensure!(
            !rect.is_empty() && rect.intersect(whole) == rect,
            OutOfRange,
            "{rect:?} is empty or reaches outside the {}x{} of texture \"{name}\"",
            whole.width,
            whole.height
        );
        let of_target = self.target.map(|(target, _)| {
            let first = u32::from(target.layer_of(texture));
            first..first + target.views()
        });
        let layers = match (self.selection.layers(desc.kind), of_target) {
            // A face alone is one of the target's own cube.
            (Some(face), Some(own)) if self.selection.layer.is_none() => {
                let cube = own.start - own.start % 6;
                Some(cube + face.start..cube + face.end)
            }
            (chosen, own) => chosen.or(own),
        };
        let layers = layers.unwrap_or(0..desc.level_depth(levels.start));
        let (z, depth) = (layers.start, layers.len() as u32);
        Ok(Region {
            level: levels.start,
            offset: [rect.x as u32, rect.y as u32, z],
            size: [rect.width, rect.height, depth],
        })
    }
}

/// Refuses a region that cuts through compressed blocks. Those at a level's edge may be partial.
pub(crate) fn check_on_blocks(desc: &ImageDesc, region: &Region) -> Result<()> {
    let (block, level_size) = (desc.format.block_size(), desc.level_size(region.level));
    let on_blocks = |axis: usize| {
        let end = region.offset[axis] + region.size[axis];
        region.offset[axis].is_multiple_of(block[axis])
            && (end.is_multiple_of(block[axis]) || end == level_size[axis])
    };
    ensure!(
        on_blocks(0) && on_blocks(1),
        OutOfRange,
        "the rectangle cuts through {:?}'s {}x{} blocks",
        desc.format,
        block[0],
        block[1]
    );
    Ok(())
}
