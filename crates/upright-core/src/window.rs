//! What a window is asked to show, and how soon.

use crate::{Error, Format, error};

/// What the numbers in a back buffer mean to the display. Every window has `Srgb8`; asking for
/// another that it lacks gives [`ErrorKind::Format`](crate::ErrorKind::Format).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WindowFormat {
    /// sRGB in 8 bits.
    #[default]
    Srgb8,
    /// The wider gamut of Display P3 in 8 bits. It has sRGB's curve, and is written as `Srgb8` is.
    DisplayP3,
    /// sRGB in `Rgb10A2`. Shaders apply the sRGB curve themselves.
    Srgb10,
    /// HDR in `Rgb10A2`, with the primaries of BT.2020. Shaders apply the PQ curve themselves.
    Hdr10,
    /// HDR in `Rgba16F`: linear light with sRGB's primaries. Values above 1 are brighter than sRGB's
    /// white, and those below 0 lie outside its gamut.
    ScRgb,
}

impl WindowFormat {
    /// Every format.
    pub const ALL: &[Self] =
        &[Self::Srgb8, Self::DisplayP3, Self::Srgb10, Self::Hdr10, Self::ScRgb];

    /// The back buffer's format, before any sRGB encoding.
    #[doc(hidden)]
    pub fn texels(self) -> Format {
        match self {
            Self::Srgb8 | Self::DisplayP3 => Format::Rgba8,
            Self::Srgb10 | Self::Hdr10 => Format::Rgb10A2,
            Self::ScRgb => Format::Rgba16F,
        }
    }

    /// The error of a window that lacks this format.
    #[doc(hidden)]
    pub fn refusal(self, is_offered: impl Fn(Self) -> bool) -> Error {
        if self == Self::Srgb8 {
            return error!(
                Surface,
                "the window takes no 8-bit sRGB pictures; use the other backend"
            );
        }
        let offered: Vec<_> = Self::ALL.iter().filter(|&&it| is_offered(it)).collect();
        error!(Format, "the window cannot show {self:?} through this backend; it has {offered:?}")
    }
}

/// What a surface is made for. It never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SurfaceDesc {
    /// What its pictures hold.
    pub format: WindowFormat,
    /// Whether their alpha counts, with the colours premultiplied by it.
    pub transparent: bool,
}

/// When a surface's pictures are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// Whether presenting waits for the display.
    pub vsync: bool,
    /// Whether as few pictures as can be wait to be shown.
    pub low_latency: bool,
}
