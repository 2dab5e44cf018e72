//! Making a texture.

use super::loader::{Factory, Route};
use super::texture_upload as upload;
use crate::handle::buffer::bytes_of;
use crate::handle::job::Task;
use crate::handle::texture::{
    Backing, NewTexture, Texture, TextureInner, check_size, supported_samples,
};
use crate::name::UNTITLED;
use bytemuck::NoUninit;
use smol_str::SmolStr;
use std::sync::Arc;
use upright_core::plan::Role;
use upright_core::{
    Capability, Caps, Format, ImageDesc, ImageUsage, Result, TextureKind, ensure, used,
};

impl Texture {
    /// Starts an `Rgba8` 2D texture of this size.
    pub fn sized(width: u32, height: u32) -> TextureBuilder<'static> {
        TextureBuilder {
            desc: ImageDesc::plain(Format::Rgba8, [width, height]),
            shape: Shape::default(),
            name: None,
            data: None,
        }
    }
}

/// The options that come to a kind, a depth and a number of levels.
#[derive(Clone, Copy, Debug, Default)]
struct Shape {
    layers: Option<u32>,
    is_cube: bool,
    slices: Option<u32>,
    levels: Option<u32>,
    full_chain: bool,
}

/// The options of a [`Texture`]; see [`Texture::sized`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TextureBuilder<'a> {
    desc: ImageDesc,
    shape: Shape,
    pub(crate) name: Option<SmolStr>,
    pub(crate) data: Option<Result<&'a [u8]>>,
}

impl TextureBuilder<'_> {
    /// The format.
    pub fn format(mut self, format: Format) -> Self {
        self.desc.format = format;
        self
    }

    /// Makes it an array of so many layers, or with [`cube`](Self::cube), of so many cubes.
    pub fn array(mut self, layers: u32) -> Self {
        self.shape.layers = Some(layers);
        self
    }

    /// Makes it a cube of six square faces. An array of them needs [`Capability::CubeArrays`].
    pub fn cube(mut self) -> Self {
        self.shape.is_cube = true;
        self
    }

    /// Makes it a 3D texture of this depth.
    pub fn volume(mut self, depth: u32) -> Self {
        self.shape.slices = Some(depth);
        self
    }

    /// Gives it every mip level down to one texel.
    pub fn mipmaps(mut self) -> Self {
        used::MIPMAPS.mark();
        self.shape.full_chain = true;
        self
    }

    /// Gives it so many mip levels.
    pub fn levels(mut self, levels: u32) -> Self {
        used::MIPMAPS.mark();
        self.shape.levels = Some(levels);
        self
    }

    /// Makes it multisampled. An unsupported count becomes the next above, else the highest.
    pub fn samples(mut self, samples: u32) -> Self {
        self.desc.samples = samples;
        self
    }

    /// Lets compute and fragment shaders write it.
    pub fn storage(mut self) -> Self {
        self.desc.usage = ImageUsage::Storage;
        self
    }

    /// Lets it also be sampled and drawn into in its other colour space, through
    /// [`Texture::in_color_space`]. It needs [`Capability::ColorSpaceViews`].
    pub fn color_space_views(mut self) -> Self {
        self.desc.reinterpretable = true;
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
        let Self { desc, shape, name, .. } = self;
        TextureBuilder {
            desc,
            shape,
            name,
            data: Some(crate::number::refuse_f64::<T>().map(|()| bytes_of(data))),
        }
    }

    /// Makes the texture.
    ///
    /// # Errors
    /// `Size` for a size outside the limits or data of another length; `Format`, `Samples` or
    /// `Unsupported` for what the device lacks; `Invalid` if options conflict; and `OutOfMemory`.
    pub fn build(self, device: &impl Factory) -> Result<Texture> {
        let label = self.name.clone().unwrap_or(UNTITLED);
        self.make(device.route(), &label).map_err(|error| error.within("texture", &label))
    }

    fn make(self, route: Route<'_>, label: &SmolStr) -> Result<Texture> {
        let shared = route.shared();
        let (desc, data) = (self.checked_desc(&shared.caps)?, self.data.transpose()?);
        let level_bytes = |level| {
            let [width, height] = desc.level_size(level);
            desc.format.packed_bytes(width, height, desc.level_depth(level))
        };
        let (top, all) = (level_bytes(0), (0..desc.levels).map(level_bytes).sum::<u64>());
        let length = data.map(|data| data.len() as u64);
        if let Some(length) = length {
            upload::check_writable(&desc)?;
            ensure!(
                length == top || length == all,
                Size,
                "{length} bytes of data were given; level 0 takes {top} and all levels {all}"
            );
            if length != all {
                upload::check_mipmappable(&shared.caps, &desc)?;
            }
        }
        route.check_upload(length.unwrap_or(0))?;
        let (role, backing) = (Role::Texture, Backing::Counted);
        let new =
            NewTexture { desc, full_chain: self.shape.full_chain, name: self.name, role, backing };
        let texture = Texture::of(Arc::new(TextureInner::new(shared, new)));
        upload::run(
            route,
            false,
            &texture,
            Task::CreateTexture { id: texture.id(), desc, name: label.clone() },
            &[],
        )?;
        texture.recount();
        let Some(mut data) = data else { return Ok(texture) };
        for level in 0..desc.levels {
            if data.is_empty() {
                upload::build_mipmaps(route, true, &texture)?;
                break;
            }
            let (texels, rest) = data.split_at(level_bytes(level) as usize);
            upload::write(
                route,
                true,
                &texture,
                texture.level(level).region(&texture)?,
                texels,
                None,
            )?;
            data = rest;
        }
        Ok(texture)
    }

    pub(crate) fn checked_desc(&self, caps: &Caps) -> Result<ImageDesc> {
        used::TEXTURES.mark();
        let (mut desc, Shape { layers, is_cube, slices, levels, full_chain }) =
            (self.desc, self.shape);
        (desc.kind, desc.depth) = match (layers, is_cube, slices) {
            (None, false, None) => (TextureKind::D2, 1),
            (Some(layers), false, None) => (TextureKind::Array, layers),
            (None, true, None) => (TextureKind::Cube, 6),
            (Some(cubes), true, None) => {
                caps.require(Capability::CubeArrays, "an array of cubes")?;
                (TextureKind::CubeArray, cubes.saturating_mul(6))
            }
            (None, false, Some(slices)) => (TextureKind::D3, slices),
            _ => upright_core::bail!(
                Invalid,
                "a volume cannot also be an array or a cube; choose one"
            ),
        };
        ensure!(
            levels.is_none() || !full_chain,
            Invalid,
            "mipmaps() asks for every level and levels(..) for some; choose one"
        );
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
        let [across, down] = format.block_size();
        // WebGL takes ASTC of any size, but the other compressed formats only in whole blocks.
        ensure!(
            format.astc_index().is_some() || (width % across == 0 && height % down == 0),
            Size,
            "{width}x{height} is no multiple of {format:?}'s {across}x{down} blocks"
        );
        let full = desc.full_chain();
        desc.levels = if full_chain { full } else { levels.unwrap_or(1) };
        ensure!(
            (1..=full).contains(&desc.levels),
            OutOfRange,
            "{} levels were asked for; {width}x{height} has 1 to {full}",
            desc.levels
        );
        if desc.usage == ImageUsage::Storage {
            caps.require(Capability::Compute, "a storage texture")?;
            ensure!(
                can.storage,
                Format,
                "this device cannot use {format:?} for storage; ask caps().format(..) first"
            );
            ensure!(!is_cube, Invalid, "a cube cannot be a storage texture; use an array");
        }
        if desc.reinterpretable {
            caps.require(Capability::ColorSpaceViews, "a texture in two colour spaces")?;
            let has_both = format.counterpart().is_some_and(|other| caps.format(other).sampleable);
            ensure!(
                has_both,
                Format,
                "{format:?} has no counterpart in the other colour space here"
            );
            ensure!(
                desc.usage == ImageUsage::Texture,
                Invalid,
                "a storage texture has one colour space; copy it into one that has both"
            );
        }
        if desc.samples > 1 && desc.samples.is_power_of_two() {
            caps.require(Capability::MultisampledTextures, "a multisampled texture")?;
            ensure!(
                kind == TextureKind::D2
                    && desc.levels == 1
                    && !full_chain
                    && !desc.reinterpretable
                    && desc.usage == ImageUsage::Texture,
                Samples,
                "a multisampled texture is 2D, with one level, no storage and one colour space"
            );
        }
        desc.samples = supported_samples(caps, desc.samples, &[format])?;
        Ok(desc)
    }
}
