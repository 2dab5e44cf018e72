//! Checks a target's options against each other, its textures and the device.

use super::target_builder::RenderTargetBuilder;
use crate::command::Recorder;
use crate::handle::target::Signature;
use crate::handle::texture::{self, Texture, supported_samples};
use arrayvec::ArrayVec;
use upright_core::{
    Capability, Caps, ColorSpace, Format, MAX_COLOR_BUFFERS, Orientation, Result, TextureKind,
    bail, ensure, used,
};

/// What the options come to.
pub(crate) struct Checked {
    pub size: [u32; 2],
    pub kind: Signature,
    /// Whether the textures themselves are multisampled.
    pub explicit: bool,
}

pub(crate) fn check(options: &RenderTargetBuilder<'_>, recorder: &Recorder) -> Result<Checked> {
    let caps = recorder.gpu.caps();
    let most = (caps.limits.color_buffers as usize).min(MAX_COLOR_BUFFERS);
    ensure!(
        options.color_count <= most,
        Limit,
        "{} colour buffers are more than this device's {most}",
        options.color_count
    );
    for (index, texture) in options.supplied().enumerate() {
        recorder.image(texture)?;
        let repeated = options.supplied().take(index).any(|earlier| earlier.id() == texture.id());
        ensure!(
            !repeated,
            Invalid,
            "texture \"{}\" is attached twice; attach it once",
            texture.name()
        );
    }
    let (size, views) = (check_size(options, caps)?, check_views(options, caps)?);
    let (colors, depth) = (check_colors(options, caps)?, check_depth(options, caps)?);
    let formats: ArrayVec<Format, { MAX_COLOR_BUFFERS + 1 }> =
        colors.iter().copied().chain(depth).collect();
    ensure!(!formats.is_empty(), Invalid, "it has no attachment; leave its depth on");
    let own = options.drawn().next().filter(|_| !options.makes_color).map_or(1, Texture::samples);
    if let Some(other) = options.drawn().find(|texture| texture.samples() != own) {
        bail!(
            Samples,
            "texture \"{}\" has {} samples and another attachment {own}; make them equal",
            other.name(),
            other.samples()
        );
    }
    let asked = options.samples.unwrap_or(own);
    let samples = supported_samples(caps, asked, &formats)?;
    let explicit = own > 1;
    ensure!(
        !explicit || samples == own,
        Samples,
        "{asked} samples conflict with its textures' {own}; leave samples(..) out"
    );
    let orientation = Orientation::new(options.origin, caps.native_row_order());
    let checked =
        Checked { size, kind: Signature { colors, depth, samples, views, orientation }, explicit };
    check_resolves(options, caps, &checked)?;
    Ok(checked)
}

fn check_size(options: &RenderTargetBuilder<'_>, caps: &Caps) -> Result<[u32; 2]> {
    let level = options.mip_level.unwrap_or(0);
    if let Some(size) = options.size {
        texture::check_size(caps, TextureKind::D2, size)?;
        ensure!(
            level == 0,
            OutOfRange,
            "a sized target cannot draw into level {level}; give a texture to color_buffer"
        );
        ensure!(
            options.color_count == 0,
            Invalid,
            "a sized target makes its own colour; start from RenderTarget::builder()"
        );
    }
    ensure!(
        options.size.is_some() || options.drawn().next().is_some(),
        Invalid,
        "it has no attachment; give it a color_buffer or depth_buffer, or use \
             RenderTarget::sized"
    );
    let (cubes, layers) = (
        [TextureKind::Cube, TextureKind::CubeArray],
        [TextureKind::Array, TextureKind::CubeArray, TextureKind::D3],
    );
    check_choice(options, options.face.is_some(), &cubes, "a face")?;
    check_choice(options, options.layer.is_some(), &layers, "a layer")?;
    let mut size = options.size;
    for texture in options.supplied() {
        let (desc, name, layer) = (texture.desc(), texture.name(), options.layer.unwrap_or(0));
        ensure!(
            level < desc.levels,
            OutOfRange,
            "texture \"{name}\" has levels 0..{}, not {level}",
            desc.levels
        );
        let count =
            desc.level_depth(level) / if desc.kind == TextureKind::CubeArray { 6 } else { 1 };
        ensure!(
            !layers.contains(&desc.kind) || layer < count,
            OutOfRange,
            "texture \"{name}\" has layers 0..{count}, not {layer}"
        );
        let [width, height] = desc.level_size(level);
        let [first_width, first_height] = *size.get_or_insert([width, height]);
        ensure!(
            [width, height] == [first_width, first_height],
            Size,
            "texture \"{name}\" is {width}x{height} and another attachment \
                 {first_width}x{first_height}; make them equal"
        );
    }
    Ok(size.unwrap_or_default())
}

fn check_views(options: &RenderTargetBuilder<'_>, caps: &Caps) -> Result<u16> {
    let Some(views) = &options.views else { return Ok(1) };
    used::MULTIVIEW.require();
    ensure!(
        options.size.is_none() && options.face.is_none() && options.layer.is_none(),
        Invalid,
        "views are layers of your own textures, and go with no size, face or layer; start from \
         RenderTarget::builder()"
    );
    ensure!(!views.is_empty(), OutOfRange, "the views {views:?} are none");
    for texture in options.supplied() {
        let (name, kind, count) = (texture.name(), texture.kind(), texture.depth());
        ensure!(
            !matches!(kind, TextureKind::D2 | TextureKind::D3),
            Invalid,
            "texture \"{name}\" is {kind:?}, and views need an array or a cube"
        );
        ensure!(
            views.end <= count,
            OutOfRange,
            "texture \"{name}\" has layers 0..{count}, not {views:?}"
        );
    }
    let (count, most) = (views.len() as u32, caps.limits.views);
    ensure!(count <= most, Limit, "{count} views are more than this device's {most}");
    Ok(count as u16)
}

/// A face or layer needs colour of that kind. Depth may be plain, to serve each in turn.
fn check_choice(
    options: &RenderTargetBuilder<'_>,
    chosen: bool,
    kinds: &[TextureKind],
    what: &str,
) -> Result<()> {
    let fits = !options.makes_color
        && options.supplied().any(|texture| kinds.contains(&texture.kind()))
        && options
            .color_textures()
            .all(|texture| kinds.contains(&texture.kind()) || texture.samples() > 1);
    ensure!(
        !chosen || fits,
        Invalid,
        "{what} was chosen, so its textures must be of a kind among {kinds:?}"
    );
    Ok(())
}

fn check_colors(
    options: &RenderTargetBuilder<'_>,
    caps: &Caps,
) -> Result<ArrayVec<Format, MAX_COLOR_BUFFERS>> {
    let srgb = options.color_space == Some(ColorSpace::Srgb);
    let mut formats: ArrayVec<_, MAX_COLOR_BUFFERS> =
        options.color_textures().map(Texture::format).collect();
    match options.format.unwrap_or(Format::Rgba8) {
        _ if !options.makes_color => ensure_no_color_options(options)?,
        Format::Rgba8 if srgb => formats.push(Format::Rgba8Srgb),
        format => formats.push(format),
    }
    for &format in &formats {
        ensure!(
            !format.is_depth(),
            Format,
            "{format:?} is no colour format; use depth_buffer or depth_format"
        );
        ensure!(
            caps.format(format).renderable,
            Format,
            "this device cannot draw into {format:?}; ask caps().format(..) first"
        );
        ensure!(
            options.color_space.is_none_or(|asked| asked == format.color_space()),
            Format,
            "{format:?} cannot be {}; use {}, or leave color_space out",
            if srgb { "sRGB" } else { "linear" },
            if srgb { "Rgba8Srgb" } else { "Rgba8" }
        );
    }
    Ok(formats)
}

fn check_depth(options: &RenderTargetBuilder<'_>, caps: &Caps) -> Result<Option<Format>> {
    let default = if options.stencil { Format::DepthStencil } else { Format::Depth32F };
    let format = match options.depth_buffer {
        Some(texture) => texture.format(),
        None if options.depth => options.depth_format.unwrap_or(default),
        None => {
            ensure!(!options.depth_texture, Invalid, "depth_texture needs depth, which is off");
            return Ok(None);
        }
    };
    ensure!(
        format.is_depth(),
        Format,
        "{format:?} is no depth format; use Depth16, Depth32F, DepthStencil or Depth32FStencil"
    );
    ensure!(
        caps.format(format).renderable,
        Format,
        "this device cannot draw into {format:?}; ask caps().format(..) first"
    );
    Ok(Some(format))
}

fn check_resolves(
    options: &RenderTargetBuilder<'_>,
    caps: &Caps,
    Checked { kind, explicit, .. }: &Checked,
) -> Result<()> {
    let implicit = kind.samples > 1 && !explicit;
    ensure!(
        options.resolve_end <= kind.colors.len(),
        OutOfRange,
        "resolve buffer {} has no colour buffer",
        options.resolve_end - 1
    );
    for (&format, resolve) in kind.colors.iter().zip(options.resolves) {
        if let Some(resolve) = resolve {
            check_resolve_buffer(resolve, *explicit, format)?;
        }
        ensure!(
            format.is_resolvable() || !(implicit || resolve.is_some()),
            Format,
            "samples of {format:?} cannot be averaged; draw into a multisampled texture and \
                 load its samples in a later pass (a custom resolve)"
        );
    }
    if let Some(resolve) = options.depth_resolve {
        check_resolve_buffer(resolve, *explicit && options.depth_buffer.is_some(), Format::R32F)?;
        ensure!(caps.format(Format::R32F).renderable, Format, "this device cannot draw into R32F");
    }
    if implicit
        && kind.depth.is_some_and(Format::has_stencil)
        && (options.depth_buffer.is_some() || options.depth_texture)
    {
        caps.require(Capability::StencilResolve, "multisampling over a DepthStencil texture")?;
    }
    Ok(())
}

fn ensure_no_color_options(builder: &RenderTargetBuilder<'_>) -> Result<()> {
    ensure!(
        builder.format.is_none() && !builder.full_chain,
        Invalid,
        "format and mipmaps are for the colour texture of RenderTarget::sized; set them on your \
         own texture"
    );
    Ok(())
}

fn check_resolve_buffer(
    resolve: &Texture,
    source_is_multisampled: bool,
    format: Format,
) -> Result<()> {
    let name = resolve.name();
    ensure!(
        source_is_multisampled && resolve.samples() == 1,
        Samples,
        "resolve buffer \"{name}\" must have one sample, and a multisampled texture to resolve"
    );
    ensure!(
        resolve.format() == format,
        Format,
        "resolve buffer \"{name}\" is {:?} and must be {format:?}",
        resolve.format()
    );
    Ok(())
}
