//! Moves a picture between images: by the driver where it can, else by a built-in shader.

use super::internals::{Builtin, Writes};
use super::lowering::Lowering;
use super::subresource::{Output, Subresource};
use super::{mipmaps, quad};
use crate::builtin::File;
use upright_core::command::{ClearColor, Command};
use upright_core::plan::{Attachment, Part, Plane, Slot, Start};
use upright_core::step::{Load, RegionCopy, Step};
use upright_core::{
    Capability, ColorSpace, DepthResolveMode, Format, Result, Scalar, TextureKind, used,
};

/// `combine` in samples.wgsl.
const AVERAGE: u32 = 0;
const MIN: u32 = 1;
const MAX: u32 = 2;

/// Colour is only flipped between equal sample counts. `stencil` resolves that too, or into colour,
/// copies that alone.
pub(super) fn transfer(
    cx: &mut Lowering<'_>,
    from: Subresource,
    to: Subresource,
    flip: bool,
    mode: DepthResolveMode,
    stencil: bool,
) -> Result<()> {
    let to = if from.samples > 1 { to.seen_by(&from) } else { to };
    if stencil && !to.format.is_depth() {
        stencil_to_color(cx, from, to)
    } else if to.samples > 1 {
        copy_samples(cx, from, to, flip)
    } else if from.format.counterpart() == Some(to.format) {
        copy_bytes(cx, from, to, flip)
    } else if from.format != to.format {
        depth_to_color(cx, from, to, flip, mode)
    } else if from.samples == 1 && copy_would_overwrite_stencil(cx, to) {
        draw_depth(
            cx,
            from,
            Output::overwriting(to),
            Builtin::new(File::Texels, "depth_to_depth", Writes::Depth),
            flip,
        )
    } else if from.samples == 1 {
        cx.push(Step::Copy { from: from.at, to: to.at, flip });
        Ok(())
    } else if from.format.is_depth() {
        resolve_depth(cx, from, to, mode, stencil)
    } else if resolves_color_by_shader(cx, from.format) {
        resolve_by_shader(cx, from, to, false, mode)
    } else {
        let mut output = Output::color(from, Load::Keep);
        output.color.iter_mut().for_each(|color| color.1.resolve = Some(to.at));
        cx.empty_pass(output);
        Ok(())
    }
}

/// Between formats that differ in their colour space, which a flipping copy would convert.
fn copy_bytes(
    cx: &mut Lowering<'_>,
    mut from: Subresource,
    to: Subresource,
    flip: bool,
) -> Result<()> {
    if flip {
        let flipped = cx.intermediate(from.format, from.size)?;
        cx.push(Step::Copy { from: from.at, to: flipped.at, flip });
        from = flipped;
    }
    cx.push(Step::CopyRegion(RegionCopy::Image(from.region(), to.region())));
    Ok(())
}

/// A single-sampled colour image with the same texels.
pub(super) fn readable(
    cx: &mut Lowering<'_>,
    part: Part,
    mode: DepthResolveMode,
) -> Result<Subresource> {
    let from = cx.subresource(part)?;
    if from.samples == 1 && !from.format.is_depth() {
        return Ok(from);
    }
    let to = cx.intermediate(
        if from.format.is_depth() { Format::R32Uint } else { from.format },
        from.size,
    )?;
    transfer(cx, from, to, false, mode, false)?;
    Ok(to)
}

fn copy_would_overwrite_stencil(cx: &Lowering<'_>, to: Subresource) -> bool {
    cx.gpu.caps().native.copies_stencil_with_depth && to.format.has_stencil()
}

fn loads_samples(cx: &Lowering<'_>) -> bool {
    cx.gpu.driver().caps().has(Capability::MultisampledTextures)
}

pub(super) fn resolves_color_by_shader(cx: &Lowering<'_>, format: Format) -> bool {
    cx.gpu.caps().native.resolves_encoded_srgb
        && format.color_space() == ColorSpace::Srgb
        && loads_samples(cx)
}

/// The mode to ask the driver for, and whether a shader writes the depth afterwards.
pub(super) fn depth_resolve_means(
    cx: &Lowering<'_>,
    to: Format,
    mode: DepthResolveMode,
    stencil: bool,
) -> (Option<DepthResolveMode>, bool) {
    if !to.is_depth() {
        (None, true)
    } else if cx.gpu.caps().native.depth_resolve_modes.contains(&mode) {
        (Some(mode), false)
    } else {
        let by_shader = loads_samples(cx);
        ((stencil || !by_shader).then_some(DepthResolveMode::Sample0), by_shader)
    }
}

fn resolve_depth(
    cx: &mut Lowering<'_>,
    from: Subresource,
    to: Subresource,
    mode: DepthResolveMode,
    stencil: bool,
) -> Result<()> {
    let (native, by_shader) = depth_resolve_means(cx, to.format, mode, stencil);
    if let Some(native) = native {
        let mut output = Output::depth(from, Load::Keep, Load::Keep);
        output.depth.iter_mut().for_each(|depth| depth.1.resolve = Some((to.at, native)));
        cx.empty_pass(output);
    }
    if by_shader { resolve_by_shader(cx, from, to, false, mode) } else { Ok(()) }
}

pub(super) fn resolve_by_shader(
    cx: &mut Lowering<'_>,
    from: Subresource,
    to: Subresource,
    flip: bool,
    mode: DepthResolveMode,
) -> Result<()> {
    let (samples, combine) = match mode {
        _ if !from.format.is_depth() => (from.samples, AVERAGE),
        DepthResolveMode::Min => (from.samples, MIN),
        DepthResolveMode::Max => (from.samples, MAX),
        DepthResolveMode::Sample0 => (1, MIN),
    };
    let [first_row, row_step] = rows(from, flip);
    let job = [first_row, row_step, 0, samples, combine];
    quad::pass(cx, Output::overwriting(to), sample_shader(from, to), &[from.entry()], &job)
}

fn copy_samples(
    cx: &mut Lowering<'_>,
    from: Subresource,
    to: Subresource,
    flip: bool,
) -> Result<()> {
    let (output, first) = (Output::overwriting(to), cx.submission.stream.position());
    let [first_row, row_step] = rows(from, flip);
    for sample in 0..from.samples {
        let builtin = Builtin { only_sample: Some(sample), ..sample_shader(from, to) };
        quad::draw(cx, &output, builtin, &[from.entry()], &[first_row, row_step, sample, 1, MIN])?;
    }
    cx.builtin_pass(output, first);
    Ok(())
}

fn depth_to_color(
    cx: &mut Lowering<'_>,
    from: Subresource,
    to: Subresource,
    flip: bool,
    mode: DepthResolveMode,
) -> Result<()> {
    if from.samples > 1 && loads_samples(cx) {
        return resolve_by_shader(cx, from, to, flip, mode);
    }
    let entry = if to.format.is_integer() { "depth_to_bits" } else { "depth_to_color" };
    draw_depth(
        cx,
        from,
        Output::overwriting(to),
        Builtin::new(File::Texels, entry, Writes::Color),
        flip,
    )
}

/// Runs a shader of texels.wgsl, which reads only single-sampled 2D depth.
fn draw_depth(
    cx: &mut Lowering<'_>,
    mut from: Subresource,
    output: Output,
    builtin: Builtin,
    flip: bool,
) -> Result<()> {
    if from.samples > 1 || from.kind != TextureKind::D2 {
        let plain = cx.intermediate(from.format, from.size)?;
        if from.samples > 1 {
            resolve_depth(cx, from, plain, DepthResolveMode::Sample0, false)?;
        } else {
            cx.push(Step::Copy { from: from.at, to: plain.at, flip: false });
        }
        from = plain;
    }
    let [first_row, row_step] = rows(from, flip);
    quad::pass(cx, output, builtin, &[from.entry()], &[first_row, row_step, 0])
}

/// Fills hidden samples from their texture. `slots` are those of its physical pass.
pub(super) fn load_from_texture(
    cx: &mut Lowering<'_>,
    attachment: &Attachment,
    slots: &[Slot],
) -> Result<()> {
    let to = cx.subresource(attachment.part)?;
    let from = cx.subresource(attachment.texture.expect("only hidden samples load a texture"))?;
    let loaded = match attachment.plane {
        Plane::Color => mipmaps::shrink(cx, from.seen_by(&to), to, [1, 1]),
        Plane::Depth => {
            used::DEPTH_TEXTURES.require();
            let keeps_stencil = slots
                .iter()
                .any(|slot| slot.attachment.plane == Plane::Stencil && slot.start == Start::Load);
            let output = Output::depth(
                to,
                Load::DontCare,
                if keeps_stencil { Load::Keep } else { Load::Clear(0) },
            );
            draw_depth(
                cx,
                from,
                output,
                Builtin::new(File::Texels, "depth_to_depth", Writes::Depth),
                false,
            )
        }
        Plane::Stencil => spread_stencil(cx, from, to),
    };
    cx.return_intermediates();
    loaded
}

/// Into every sample, through a colour image.
fn spread_stencil(cx: &mut Lowering<'_>, from: Subresource, to: Subresource) -> Result<()> {
    used::DEPTH_TEXTURES.require();
    let bits = cx.intermediate(Format::R8, from.size)?;
    stencil_to_color(cx, from, bits)?;
    let output = Output::depth(to, Load::Keep, Load::Clear(0));
    draw_each_bit(cx, output, "color_to_stencil", Writes::Stencil, bits)
}

/// Into `R8`; of several samples, the first.
fn stencil_to_color(cx: &mut Lowering<'_>, mut from: Subresource, to: Subresource) -> Result<()> {
    if from.samples > 1 {
        let plain = cx.intermediate(from.format, from.size)?;
        resolve_depth(cx, from, plain, DepthResolveMode::Sample0, true)?;
        from = plain;
    }
    let output = Output {
        color: Output::color(to, Load::Clear(ClearColor::Float([0.0; 4]))).color,
        ..Output::depth(from, Load::Keep, Load::Keep)
    };
    draw_each_bit(cx, output, "stencil_to_color", Writes::ColorWhereStencil, to)
}

fn draw_each_bit(
    cx: &mut Lowering<'_>,
    output: Output,
    entry: &'static str,
    writes: fn(u8) -> Writes,
    bits: Subresource,
) -> Result<()> {
    let first = cx.submission.stream.position();
    cx.submission.stream.commands.push(Command::StencilReference(0xFF));
    for bit in (0..8).map(|index| 1 << index) {
        let builtin = Builtin::new(File::Texels, entry, writes(bit));
        quad::draw(cx, &output, builtin, &[bits.entry()], &[0, 1, bit.into()])?;
    }
    cx.builtin_pass(output, first);
    Ok(())
}

/// `first_row` and `row_step` of the shaders.
fn rows(from: Subresource, flip: bool) -> [u32; 2] {
    if flip { [from.size[1] - 1, -1i32 as u32] } else { [0, 1] }
}

fn sample_shader(from: Subresource, to: Subresource) -> Builtin {
    let (entry, writes) = match to.format.scalar() {
        _ if to.format.is_depth() => ("to_depth", Writes::Depth),
        Scalar::Float => ("to_color", Writes::Color),
        Scalar::Uint if from.format.is_depth() => ("to_bits", Writes::Color),
        Scalar::Uint => ("to_uint", Writes::Color),
        Scalar::Sint => ("to_sint", Writes::Color),
    };
    Builtin::new(File::Samples, entry, writes)
}
