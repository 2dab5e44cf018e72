//! What kind of values an attachment holds, and how they are shown and written out.

use crate::color::holds_linear_light;
use upright::plan::{Attachment, Plan, Plane};
use upright::{ColorSpace, Format, Scalar};

/// The numbers are those of `inspector.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Colour as it is displayed.
    Encoded = 0,
    Srgb = 1,
    Float = 2,
    Depth = 3,
    Uint = 4,
    Sint = 5,
    Stencil = 6,
}

/// One attachment of a pass, as the viewer needs it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Description {
    pub plane: Plane,
    pub name: String,
    pub format: Format,
    pub size: [u32; 2],
    pub samples: u32,
    pub level: u32,
    pub layer: u32,
}

impl Description {
    pub fn new(plan: &Plan, drawn: &Attachment) -> Self {
        let image = &plan.images[drawn.part.image];
        // Hidden samples have one level, whichever their texture's they stand for.
        let seen = drawn.texture.unwrap_or(drawn.part);
        Self {
            plane: drawn.plane,
            name: plan.images[seen.image].name.clone(),
            format: image.format,
            size: image.size.map(|side| (side >> drawn.part.level).max(1)),
            samples: image.samples,
            level: seen.level,
            layer: seen.layer,
        }
    }

    pub fn kind(&self) -> Kind {
        match (self.plane, self.format.scalar()) {
            (Plane::Depth, _) => Kind::Depth,
            (Plane::Stencil, _) => Kind::Stencil,
            (_, Scalar::Uint) => Kind::Uint,
            (_, Scalar::Sint) => Kind::Sint,
            _ if self.format.color_space() == ColorSpace::Srgb => Kind::Srgb,
            _ if holds_linear_light(self.format) => Kind::Float,
            _ => Kind::Encoded,
        }
    }

    /// Floats with one or two channels are data, not light, and need stretching as depth does.
    pub fn is_fitted_by_default(&self) -> bool {
        self.kind() == Kind::Depth || self.kind() == Kind::Float && self.format.channels() < 3
    }

    pub fn plane_name(&self) -> &'static str {
        match self.plane {
            Plane::Color => "colour",
            Plane::Depth => "depth",
            Plane::Stencil => "stencil",
        }
    }

    pub fn title(&self) -> String {
        let Self { name, format, size: [width, height], .. } = self;
        let mut title = format!("{} of {name}: {format:?}, {width}x{height}", self.plane_name());
        for (what, number, usual) in
            [("samples", self.samples, 1), ("level", self.level, 0), ("layer", self.layer, 0)]
        {
            if number != usual {
                title += &format!(", {what} {number}");
            }
        }
        title
    }

    /// A texel that a shader has read, from the bits of its channels.
    pub fn value_text(&self, bits: [u32; 4]) -> String {
        let bits = &bits[..self.format.channels() as usize];
        let list = |text: &dyn Fn(usize, u32) -> String| {
            let channels = bits.iter().enumerate().map(|(index, bits)| text(index, *bits));
            channels.collect::<Vec<_>>().join(" ")
        };
        let floats = || list(&|_, bits| number_text(f32::from_bits(bits)));
        let byte = |index, bits| match self.kind() {
            Kind::Srgb if index < 3 => egui::ecolor::gamma_u8_from_linear_f32(f32::from_bits(bits)),
            _ => (f32::from_bits(bits) * 255.0).round() as u8,
        };
        use Format::*;
        match self.kind() {
            Kind::Uint | Kind::Stencil => list(&|_, bits| bits.to_string()),
            Kind::Sint => list(&|_, bits| bits.cast_signed().to_string()),
            // Depth differs in its last digits.
            Kind::Depth => f32::from_bits(bits[0]).to_string(),
            _ if matches!(self.format, R8 | Rg8 | Rgb8 | Rgba8 | Rgba8Srgb | Bgra8 | Bgra8Srgb) => {
                format!(
                    "{} (bytes {})",
                    floats(),
                    list(&|index, bits| byte(index, bits).to_string())
                )
            }
            _ => floats(),
        }
    }
}

/// Short, and still telling for the very small and the very large.
pub(super) fn number_text(value: f32) -> String {
    match value.abs() {
        0.0 | 0.001..100_000.0 => format!("{value:.4}"),
        _ => format!("{value:.3e}"),
    }
}
