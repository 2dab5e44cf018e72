//! Making a texture.

use super::{Backed, NewTexture, UNTITLED, upload};
use crate::device::State;
use crate::{Device, Texture};
use bytemuck::NoUninit;
use smol_str::SmolStr;
use upright_core::plan::Role;
use upright_core::{Capability, Caps, Format, ImageDesc, ImageUsage, Result, TextureKind, ensure};

/// The options of a [`Texture`]; see [`Texture::sized`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TextureBuilder<'a> {
    desc: ImageDesc,
    full_chain: bool,
    pub(crate) name: Option<SmolStr>,
    pub(crate) data: Option<&'a [u8]>,
}

impl TextureBuilder<'_> {
    pub(super) fn new(size: [u32; 2]) -> Self {
        Self {
            desc: ImageDesc::plain(Format::Rgba8, size),
            full_chain: false,
            name: None,
            data: None,
        }
    }

    /// The format.
    pub fn format(mut self, format: Format) -> Self {
        self.desc.format = format;
        self
    }

    /// Makes it an array of so many layers.
    pub fn array(self, layers: u32) -> Self {
        self.shape(TextureKind::Array, layers)
    }

    /// Makes it a cube of six square faces.
    pub fn cube(self) -> Self {
        self.shape(TextureKind::Cube, 6)
    }

    /// Makes it a 3D texture of this depth.
    pub fn volume(self, depth: u32) -> Self {
        self.shape(TextureKind::D3, depth)
    }

    /// Gives it every mip level down to one texel.
    pub fn mipmaps(mut self) -> Self {
        self.full_chain = true;
        self
    }

    /// Gives it so many mip levels.
    pub fn levels(mut self, levels: u32) -> Self {
        (self.desc.levels, self.full_chain) = (levels, false);
        self
    }

    /// Makes it multisampled. An unsupported count becomes the next above, else the highest.
    pub fn samples(mut self, samples: u32) -> Self {
        self.desc.samples = samples;
        self
    }

    /// Lets compute shaders write it.
    pub fn storage(mut self) -> Self {
        self.desc.usage = ImageUsage::Storage;
        self
    }

    /// The name in errors, reports and debuggers.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Its texels, tightly packed, row 0 first, layer after layer: either level 0 alone, from
    /// which any other levels are built, or every level, one after the other.
    pub fn data<T: NoUninit>(self, data: &[T]) -> TextureBuilder<'_> {
        let Self { desc, full_chain, name, .. } = self;
        TextureBuilder { desc, full_chain, name, data: Some(super::buffer::bytes_of(data)) }
    }

    /// Makes the texture.
    pub fn build(self, device: &Device) -> Result<Texture> {
        let label = self.name.clone().unwrap_or(UNTITLED);
        self.build_in(&mut device.state(), &label).map_err(|error| error.within("texture", &label))
    }

    fn shape(mut self, kind: TextureKind, depth: u32) -> Self {
        (self.desc.kind, self.desc.depth) = (kind, depth);
        self
    }

    fn build_in(self, state: &mut State, label: &SmolStr) -> Result<Texture> {
        let desc = self.checked_desc(&state.caps)?;
        let level_bytes = |level| {
            let [width, height] = desc.level_size(level);
            desc.format.packed_bytes(width, height, desc.level_depth(level))
        };
        let (top, all) = (level_bytes(0), (0..desc.levels).map(level_bytes).sum::<u64>());
        let length = self.data.map(|data| data.len() as u64);
        if let Some(length) = length {
            upload::check_writable(&desc)?;
            ensure!(
                length == top || length == all,
                Size,
                "{length} bytes of data were given; level 0 takes {top} and all levels {all}"
            );
            if length != all {
                upload::check_mipmappable(&state.caps, &desc)?;
            }
        }
        state.make_room()?;
        state.check_room_for_upload(length.unwrap_or(0))?;
        let memory = Some(state.allocate(desc, label)?);
        let Self { full_chain, name, .. } = self;
        let (role, backed, label) = (Role::Texture, Backed::Counted, label.clone());
        let texture = Texture::register(
            state,
            NewTexture { desc, full_chain, name, label, role, backed, memory },
        );
        let Some(mut data) = self.data else { return Ok(texture) };
        for level in 0..desc.levels {
            if data.is_empty() {
                texture.generate_mipmaps_in(state)?;
                break;
            }
            let (texels, rest) = data.split_at(level_bytes(level) as usize);
            texture.level(level).write_in(state, texels)?;
            data = rest;
        }
        Ok(texture)
    }

    pub(crate) fn checked_desc(&self, caps: &Caps) -> Result<ImageDesc> {
        let mut desc = self.desc;
        let ImageDesc { kind, format, size: [width, height], .. } = desc;
        check_size(caps, kind, desc.size)?;
        let most = if kind == TextureKind::D3 {
            caps.limits.volume_size
        } else {
            caps.limits.array_layers
        };
        ensure!(
            (1..=most).contains(&desc.depth),
            Size,
            "a depth of {} is outside 1..={most}",
            desc.depth
        );
        let can = caps.format(format);
        ensure!(
            can.sampleable,
            Format,
            "this device has no {format:?} textures; ask caps().format(..) first"
        );
        ensure!(
            kind != TextureKind::D3 || !(format.is_depth() || format.is_compressed()),
            Format,
            "a 3D texture cannot be {format:?}; use an array"
        );
        ensure!(
            !format.is_compressed() || (width % 4 == 0 && height % 4 == 0),
            Size,
            "{width}x{height} is no multiple of {format:?}'s 4x4 blocks"
        );
        let full = desc.full_chain();
        if self.full_chain {
            desc.levels = full;
        }
        ensure!(
            (1..=full).contains(&desc.levels),
            OutOfRange,
            "{} levels were asked for; {width}x{height} has 1 to {full}",
            desc.levels
        );
        if desc.usage == ImageUsage::Storage {
            caps.require(Capability::Compute, "a storage texture")?;
            ensure!(
                can.storage && format != Format::Rgb8,
                Format,
                "this device cannot use {format:?} for storage; ask caps().format(..) first"
            );
            ensure!(
                kind != TextureKind::Cube,
                Invalid,
                "a cube cannot be a storage texture; use an array"
            );
        }
        if desc.samples > 1 && desc.samples.is_power_of_two() {
            caps.require(Capability::MultisampledTextures, "a multisampled texture")?;
            ensure!(
                kind == TextureKind::D2
                    && desc.levels == 1
                    && !self.full_chain
                    && desc.usage == ImageUsage::Texture,
                Samples,
                "a multisampled texture is 2D, with one level and no storage"
            );
        }
        desc.samples = supported_samples(caps, desc.samples, &[format])?;
        Ok(desc)
    }
}

pub(crate) fn check_size(caps: &Caps, kind: TextureKind, [width, height]: [u32; 2]) -> Result<()> {
    let most = match kind {
        TextureKind::D2 | TextureKind::Array => caps.limits.texture_size,
        TextureKind::Cube | TextureKind::CubeArray => caps.limits.cube_size,
        TextureKind::D3 => caps.limits.volume_size,
    };
    ensure!(
        (1..=most).contains(&width) && (1..=most).contains(&height),
        Size,
        "the size {width}x{height} is not allowed; each side is 1 to {most} on this device"
    );
    ensure!(
        kind != TextureKind::Cube || width == height,
        Size,
        "a cube of {width}x{height} is not square"
    );
    Ok(())
}

/// The count that all these formats support: the one asked for, the next above, or the highest.
pub(crate) fn supported_samples(caps: &Caps, asked: u32, formats: &[Format]) -> Result<u32> {
    ensure!(
        asked.is_power_of_two(),
        Samples,
        "{asked} samples is no power of two; use 1, 2, 4 or 8"
    );
    if asked == 1 {
        return Ok(1);
    }
    let mut counts = !1;
    for format in formats {
        counts &= caps.format(*format).sample_counts;
        ensure!(
            counts != 0,
            Samples,
            "{format:?} cannot be multisampled here; ask caps().format(..), or use 1 sample"
        );
    }
    let above = counts & !(asked - 1);
    Ok(if above == 0 { 1 << counts.ilog2() } else { 1 << above.trailing_zeros() })
}
