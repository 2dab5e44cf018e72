//! One level and layer of an image that has memory, and the attachments of a built-in pass.

use upright_core::backend::{Entry, ImageId, View};
use upright_core::command::ClearColor;
use upright_core::step::{ColorAttachment, DepthAttachment, Load, Region, Subimage};
use upright_core::{Format, ImageDesc, TextureKind};

#[derive(Clone, Copy)]
pub(super) struct Subresource {
    pub at: Subimage,
    pub kind: TextureKind,
    /// As stored, or as reinterpreted.
    pub format: Format,
    pub size: [u32; 2],
    pub samples: u32,
}

impl Subresource {
    #[inline]
    pub fn new(image: ImageId, desc: &ImageDesc, level: u16, layer: u16) -> Self {
        let ImageDesc { kind, format, samples, .. } = *desc;
        let at = Subimage { image, level, layer, reinterpreted: false };
        Self { at, kind, format, size: desc.level_size(level.into()), samples }
    }

    /// The same bytes in the other colour space.
    pub fn reinterpreted(self) -> Self {
        let format = self.format.counterpart().unwrap_or(self.format);
        Self { at: Subimage { reinterpreted: true, ..self.at }, format, ..self }
    }

    /// A texture as the samples that load from it, or resolve into it, see it.
    #[inline]
    pub fn seen_by(self, samples: &Self) -> Self {
        let is_counterpart =
            self.format != samples.format && self.format.counterpart() == Some(samples.format);
        if is_counterpart { self.reinterpreted() } else { self }
    }

    /// Its level, for a shader: with every layer, but of multisampled ones only its own.
    pub fn entry(&self) -> Entry {
        let Subimage { image, level, layer, reinterpreted } = self.at;
        let (kind, layer) =
            if self.samples > 1 { (TextureKind::D2, layer) } else { (self.kind, 0) };
        Entry::Image(View {
            image,
            kind,
            layer,
            first_level: level as u8,
            levels: 1,
            reinterpreted,
        })
    }

    pub fn region(&self) -> (ImageId, Region) {
        let (level, offset) = (self.at.level.into(), [0, 0, self.at.layer.into()]);
        (self.at.image, Region { level, offset, size: [self.size[0], self.size[1], 1] })
    }
}

/// The attachments of a built-in pass. All is stored.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub color: Option<(Subresource, ColorAttachment)>,
    pub depth: Option<(Subresource, DepthAttachment)>,
}

impl Output {
    pub fn color(image: Subresource, load: Load<ClearColor>) -> Self {
        let color = ColorAttachment {
            target: image.at,
            load,
            store: true,
            resolve: None,
            store_resolve: true,
        };
        Self { color: Some((image, color)), depth: None }
    }

    pub fn depth(image: Subresource, depth_load: Load<f32>, stencil_load: Load<u8>) -> Self {
        let stencil_store = image.format.has_stencil();
        let stencil_load = if stencil_store { stencil_load } else { Load::DontCare };
        let depth = DepthAttachment {
            target: image.at,
            depth_load,
            depth_store: true,
            stencil_load,
            stencil_store,
            resolve: None,
            sampled: false,
        };
        Self { color: None, depth: Some((image, depth)) }
    }

    /// For a shader that writes every colour or depth. Stencil is kept.
    pub fn overwriting(image: Subresource) -> Self {
        if image.format.is_depth() {
            Self::depth(image, Load::DontCare, Load::Keep)
        } else {
            Self::color(image, Load::DontCare)
        }
    }

    pub fn any(&self) -> Subresource {
        self.color
            .map(|color| color.0)
            .or(self.depth.map(|depth| depth.0))
            .expect("an output has an attachment")
    }
}
