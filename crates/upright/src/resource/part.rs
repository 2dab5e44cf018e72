//! Naming levels, layers and rectangles of a texture.

use crate::device::State;
use crate::{RenderTarget, Texture};
use std::ops::Range;
use upright_core::plan::ImageKey;
use upright_core::step::Region;
use upright_core::{CubeFace, ImageDesc, Rect, Result, TextureKind, ensure, error};

/// A texture, narrowed to some levels, a layer or face, or a rectangle, to bind, write or read.
///
/// `&Texture` converts to one. So does `&RenderTarget`, as its first colour buffer after any
/// resolve (its depth texture, if it has no colour) at the target's own level; it is written
/// and read at the target's own layer or face.
#[derive(Clone, Debug)]
pub struct TexturePart<'a> {
    texture: Option<&'a Texture>,
    /// The target that it was reached through, and the colour index asked for.
    pub(crate) target: Option<(&'a RenderTarget, usize)>,
    pub(crate) choice: Choice,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub levels: Option<Range<u32>>,
    pub layer: Option<u32>,
    is_face: bool,
    pub rect: Option<Rect>,
}

impl<'a> From<&'a Texture> for TexturePart<'a> {
    fn from(texture: &'a Texture) -> Self {
        Self { texture: Some(texture), target: None, choice: Choice::default() }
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
            choice: Choice { levels, ..Choice::default() },
        }
    }

    /// One mip level.
    pub fn level(self, level: u32) -> Self {
        self.levels(level..level.saturating_add(1))
    }

    /// A range of mip levels, to bind. The shader sees the first as level 0.
    pub fn levels(mut self, levels: Range<u32>) -> Self {
        self.choice.levels = Some(levels);
        self
    }

    /// One layer of an array, or one slice of a volume. A layer binds as a 2D texture, which needs
    /// [`Capability::SampleOtherLayer`](crate::Capability::SampleOtherLayer).
    pub fn layer(mut self, layer: u32) -> Self {
        (self.choice.layer, self.choice.is_face) = (Some(layer), false);
        self
    }

    /// One face of a cube. It binds as a layer does.
    pub fn face(mut self, face: CubeFace) -> Self {
        (self.choice.layer, self.choice.is_face) = (Some(face as u32), true);
        self
    }

    /// A rectangle of stored rows, to write or read.
    pub fn rect(mut self, rect: Rect) -> Self {
        self.choice.rect = Some(rect);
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

    /// Its texture and image, having checked the levels and layer against them.
    pub(crate) fn image(&self, state: &State) -> Result<(&'a Texture, ImageKey)> {
        let texture = self.texture()?;
        let image = texture.image(state)?;
        let (desc, name) = (&state.contents[image].desc, texture.name());
        let levels = self.choice.levels.clone().unwrap_or(0..1);
        ensure!(
            levels.start < levels.end && levels.end <= desc.levels,
            OutOfRange,
            "texture \"{name}\" has levels 0..{}, not {levels:?}",
            desc.levels
        );
        if let Choice { layer: Some(layer), is_face, .. } = self.choice {
            let fits = desc.kind != TextureKind::D2 && is_face == (desc.kind == TextureKind::Cube);
            let what = if is_face { "faces" } else { "layers" };
            ensure!(fits, Invalid, "texture \"{name}\" is {:?} and has no {what}", desc.kind);
            let count = desc.level_depth(levels.start);
            ensure!(
                layer < count,
                OutOfRange,
                "texture \"{name}\" has layers 0..{count}, not {layer}"
            );
        }
        Ok((texture, image))
    }

    /// The texels that it names in one level: of every layer, unless one was chosen.
    pub(crate) fn region(&self, texture: &Texture, desc: &ImageDesc) -> Result<Region> {
        let (name, levels) = (texture.name(), self.choice.levels.clone().unwrap_or(0..1));
        ensure!(
            levels.len() == 1,
            Invalid,
            "texture \"{name}\" is written and read one level at a time, not {levels:?}"
        );
        let whole = Rect::covering(desc.level_size(levels.start));
        let rect = self.choice.rect.unwrap_or(whole);
        ensure!(
            !rect.is_empty() && rect.intersect(whole) == rect,
            OutOfRange,
            "{rect:?} is empty or reaches outside the {}x{} of texture \"{name}\"",
            whole.width,
            whole.height
        );
        let layer =
            self.choice.layer.or(self.target.map(|(target, _)| target.layer_of(texture).into()));
        let (z, depth) = layer.map_or((0, desc.level_depth(levels.start)), |layer| (layer, 1));
        Ok(Region {
            level: levels.start,
            offset: [rect.x as u32, rect.y as u32, z],
            size: [rect.width, rect.height, depth],
        })
    }
}
