//! What egui's texture ids stand for: the textures that egui manages, and those that users lend
//! for one paint.

use crate::color::holds_linear_light;
use egui::epaint::ImageDelta;
use egui::load::SizedTexture;
use egui::{ImageData, TextureFilter, TextureId, TextureOptions, TextureWrapMode};
use std::collections::HashMap;
use upright::{
    Device, Error, ErrorKind, Filter, Format, Frame, Rect, RenderTarget, Result, RowOrder, Sampler,
    Texture, TextureKind, TexturePart, Wrap,
};

/// What [`Painter::image`](crate::Painter::image) shows. `&Texture` and `&RenderTarget` convert to
/// one.
#[derive(Clone, Debug)]
pub struct ImageSource(Source);

#[derive(Clone, Debug)]
enum Source {
    Texture(Texture),
    Target(RenderTarget),
}

impl From<&Texture> for ImageSource {
    fn from(texture: &Texture) -> Self {
        Self(Source::Texture(texture.clone()))
    }
}

impl From<&RenderTarget> for ImageSource {
    fn from(target: &RenderTarget) -> Self {
        Self(Source::Target(target.clone()))
    }
}

/// An image, ready to bind.
pub(super) struct Image {
    source: Source,
    pub sampler: Sampler,
    /// Whether its row 0 is the picture's bottom.
    pub flip: bool,
    /// Whether sampling it gives linear light.
    pub encode: bool,
}

impl Image {
    pub fn part(&self) -> TexturePart<'_> {
        match &self.source {
            Source::Texture(texture) => texture.into(),
            Source::Target(target) => target.into(),
        }
    }
}

#[derive(Default)]
pub(super) struct Images {
    known: HashMap<TextureId, (Source, TextureOptions)>,
    /// Ids are never reused, so one that is kept past its paint is noticed.
    next_user_id: u64,
    samplers: HashMap<TextureOptions, Sampler>,
}

impl Images {
    pub fn lend(
        &mut self,
        ImageSource(source): ImageSource,
        options: TextureOptions,
    ) -> SizedTexture {
        let size = match &source {
            Source::Texture(texture) => [texture.width(), texture.height()],
            Source::Target(target) => [target.width(), target.height()],
        };
        let id = TextureId::User(self.next_user_id);
        self.next_user_id += 1;
        self.known.insert(id, (source, options));
        SizedTexture::new(id, size.map(|side| side as f32))
    }

    /// Makes one of egui's textures, or overwrites a part of it.
    pub fn set(&mut self, device: &Device, id: TextureId, delta: &ImageDelta) -> Result<()> {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = image.resolution().map(|side| side.try_into().unwrap_or(u32::MAX));
        let Some([x, y]) = delta.pos else {
            // egui allows an image with no texels, and a texture needs one.
            let texture = match width.min(height) {
                0 => Texture::sized(1, 1),
                _ => Texture::sized(width, height).data(image.as_raw()),
            };
            let texture =
                if delta.options.mipmap_mode.is_some() { texture.mipmaps() } else { texture };
            let texture = texture.name(&format!("egui {id:?}")).build(device)?;
            self.known.insert(id, (Source::Texture(texture), delta.options));
            return Ok(());
        };
        let Some((Source::Texture(texture), options)) = self.known.get_mut(&id) else {
            return Err(unknown(id));
        };
        *options = delta.options;
        let [x, y] = [x, y].map(|offset| offset.try_into().unwrap_or(i32::MAX));
        let rect = Rect::new(x, y, width, height);
        if !rect.is_empty() {
            texture.rect(rect).write(device, image.as_raw())?;
            texture.generate_mipmaps(device)?;
        }
        Ok(())
    }

    /// Lets go of what egui has freed, and of all that was lent.
    pub fn end_paint(&mut self, is_freed: impl Fn(&TextureId) -> bool) {
        self.known.retain(|id, _| matches!(id, TextureId::Managed(_)) && !is_freed(id));
    }

    pub fn get(&mut self, frame: &mut Frame<'_>, id: TextureId) -> Result<Image> {
        let (source, options) = self.known.get_mut(&id).ok_or_else(|| unknown(id))?;
        if let Source::Target(target) = source
            && shown_texture(target)?.kind() != TextureKind::D2
        {
            *target = copy_of_layer(frame, target)?;
        }
        let (texture, flip) = match &*source {
            Source::Texture(texture) => (texture, false),
            Source::Target(target) => {
                (shown_texture(target)?, target.row_order() == RowOrder::BottomFirst)
            }
        };
        let format = texture.format();
        if texture.kind() != TextureKind::D2 || texture.samples() > 1 || format.is_integer() {
            let (name, kind, samples) = (texture.name(), texture.kind(), texture.samples());
            let message = format!(
                "texture \"{name}\" is {kind:?} {format:?} with {samples} samples, which egui \
                 cannot show; give it a target on one layer or face, resolved and not integer"
            );
            return Err(Error::new(ErrorKind::Binding, message));
        }
        let options = if frame.caps().format(format).filterable && !format.is_depth() {
            *options
        } else {
            TextureOptions { wrap_mode: options.wrap_mode, ..TextureOptions::NEAREST }
        };
        let sampler = match self.samplers.get(&options) {
            Some(sampler) => sampler,
            None => self.samplers.entry(options).or_insert(sampler(frame, options)?),
        };
        let encode = holds_linear_light(format);
        Ok(Image { source: source.clone(), sampler: sampler.clone(), flip, encode })
    }
}

/// The texture that a target stands for when it is bound or copied.
pub(super) fn shown_texture(target: &RenderTarget) -> Result<&Texture> {
    let color = target.resolve_buffer(0).or(target.color_texture());
    color.or(target.depth_buffer()).ok_or_else(|| {
        let message = format!(
            "target \"{}\" has no texture for egui to show; build it with depth_texture(true)",
            target.name()
        );
        Error::new(ErrorKind::Invalid, message)
    })
}

/// A frame-local target with this one's size and rows, one sample and no depth.
pub(super) fn local_like(
    frame: &mut Frame<'_>,
    target: &RenderTarget,
    format: Format,
    name: &str,
) -> Result<RenderTarget> {
    let (width, height) = (target.width(), target.height());
    let local = match format.is_depth() {
        true => RenderTarget::depth_only(width, height).depth_format(format),
        false => RenderTarget::sized(width, height).format(format).depth(false),
    };
    frame.local(local.origin(target.origin()).name(name))
}

/// GL cannot bind one layer or face alone. Of a multiview target, this is the first.
fn copy_of_layer(frame: &mut Frame<'_>, target: &RenderTarget) -> Result<RenderTarget> {
    let copy = local_like(frame, target, shown_texture(target)?.format(), "egui image")?;
    let (part, first) = (TexturePart::from(target), target.layer());
    let face = || upright::CubeFace::ALL[first as usize % 6];
    let part = match shown_texture(target)?.kind() {
        _ if target.views() == 1 => part,
        TextureKind::Cube => part.face(face()),
        TextureKind::CubeArray => part.layer(first / 6).face(face()),
        _ => part.layer(first),
    };
    frame.copy(part, &copy);
    Ok(copy)
}

fn sampler(device: &Device, options: TextureOptions) -> Result<Sampler> {
    let filter = |filter| match filter {
        TextureFilter::Nearest => Filter::Nearest,
        TextureFilter::Linear => Filter::Linear,
    };
    let TextureOptions { magnification, minification, wrap_mode, mipmap_mode } = options;
    let between_levels = mipmap_mode.map_or(Filter::Nearest, filter);
    let sampler = Sampler::linear()
        .filters(filter(magnification), filter(minification), between_levels)
        .wrap(match wrap_mode {
            TextureWrapMode::ClampToEdge => Wrap::Clamp,
            TextureWrapMode::Repeat => Wrap::Repeat,
            TextureWrapMode::MirroredRepeat => Wrap::Mirror,
        });
    // Level 0 alone. A limit of 0 would also hide that the image is minified.
    if mipmap_mode.is_none() { sampler.lod(0.0..=0.25) } else { sampler }.build(device)
}

fn unknown(id: TextureId) -> Error {
    let way_out = match id {
        TextureId::Managed(_) => "give one painter every output of its context, from the first on",
        TextureId::User(_) => "an id from Painter::image lasts for one paint, so ask in each frame",
    };
    Error::new(ErrorKind::MissingBinding, format!("the painter has no texture {id:?}; {way_out}"))
}
