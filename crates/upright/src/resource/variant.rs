//! Fits a pipeline to one kind of target, and refuses a target that its outputs do not suit.

use crate::gpu::Gpu;
use crate::handle::link::describe;
use crate::handle::pipeline::PipelineInfo;
use crate::handle::pipeline_key::PipelineKey;
use crate::handle::target::Signature;
use arrayvec::ArrayVec;
use upright_core::backend::{ColorTarget, PipelineDesc, PipelineId, ProgramId, Urgency};

use upright_core::{
    Blend, BlendFactor, Capability, Caps, ColorMask, Depth, Format, MAX_COLOR_BUFFERS, Result,
    Scalar, ensure,
};

pub(super) fn create(
    gpu: &mut Gpu,
    info: &PipelineInfo,
    program: ProgramId,
    signature: &Signature,
    urgency: Urgency,
) -> Result<PipelineId> {
    let mut raster = info.key.raster;
    raster.front_face = signature.orientation.driver_front_face(raster.front_face);
    raster.stencil = raster.stencil.filter(|_| signature.depth.is_some_and(Format::has_stencil));
    let is_caster = signature.colors.is_empty()
        && info.key.fragment().is_none_or(|it| {
            it.outputs.is_empty() && !it.needs.contains(&Capability::FragmentStorageWrites)
        });
    ensure!(
        !is_caster || raster.depth != Depth::OFF || raster.stencil.is_some(),
        Invalid,
        "it writes no depth, and its target has no colour; build it with \
         depth(Depth::write(Compare::Less))"
    );
    // With one sample, GL ignores it and Vulkan does not.
    raster.alpha_to_coverage &= signature.samples > 1;
    if signature.depth.is_none() {
        (raster.depth, raster.depth_bias) = (Depth::OFF, [0.0; 2]);
    }
    let desc = PipelineDesc {
        name: &info.key.name,
        program,
        vertex_buffers: &info.vertex_buffers,
        raster,
        colors: &color_targets(gpu.caps(), &info.key, signature)?,
        depth: signature.depth,
        samples: signature.samples,
        flipped: signature.orientation.flipped,
        views: signature.views_at_once(gpu.caps()),
        urgency,
    };
    gpu.call(|driver| driver.create_pipeline(&desc))
}

fn factors(blend: &Blend) -> [BlendFactor; 4] {
    [blend.color.src, blend.color.dst, blend.alpha.src, blend.alpha.dst]
}

/// How a pipeline writes each colour buffer of one kind of target.
fn color_targets(
    caps: &Caps,
    key: &PipelineKey,
    signature: &Signature,
) -> Result<ArrayVec<ColorTarget, MAX_COLOR_BUFFERS>> {
    let outputs = key.fragment().map_or(&[][..], |fragment| &fragment.outputs);
    let has_second_output =
        key.fragment().is_some_and(|it| it.needs.contains(&Capability::DualSourceBlending));
    ensure!(
        !has_second_output || signature.colors.len() <= 1,
        Shader,
        "a shader with a second output to blend with draws into one colour buffer, not {}",
        signature.colors.len()
    );
    let output_at = |index| outputs.iter().find(|output| output.location == index);
    let has_alpha = |index| {
        output_at(index)
            .is_some_and(|output| (output.scalar, output.components) == (Scalar::Float, 4))
    };
    let mut targets = ArrayVec::<ColorTarget, MAX_COLOR_BUFFERS>::new();
    for ((index, &format), (blend, mut mask)) in (0..).zip(&signature.colors).zip(key.colors) {
        let (output, channels) = (output_at(index), format.channels());
        ensure!(
            output.is_none_or(
                |output| output.scalar == format.scalar() && output.components >= channels
            ),
            Shader,
            "output {index} is {}, but colour buffer {index} is {format:?} and takes at least \
             {channels} x {:?}",
            describe(output),
            format.scalar()
        );
        if output.is_none() {
            mask = ColorMask::empty();
        } else if format == Format::Rgb8 {
            mask -= ColorMask::A;
        }
        let blend = blend.filter(|_| !format.is_integer() && !mask.is_empty());
        if let Some(blend) = blend {
            use BlendFactor::*;
            let is_second =
                |factor| matches!(factor, Src1 | OneMinusSrc1 | Src1Alpha | OneMinusSrc1Alpha);
            ensure!(
                has_second_output || !factors(&blend).into_iter().any(is_second),
                Shader,
                "it blends with a second output, and its fragment shader has none"
            );
            ensure!(
                caps.format(format).blendable,
                Format,
                "this device cannot blend into {format:?}; use Rgba16F, or turn blending off"
            );
            let by_alpha = [blend.color.src, blend.color.dst].iter().any(|factor| {
                matches!(
                    factor,
                    SrcAlpha | OneMinusSrcAlpha | SrcAlphaSaturated | Src1Alpha | OneMinusSrc1Alpha
                )
            });
            ensure!(
                !by_alpha || has_alpha(index),
                Shader,
                "output {index} is blended by its alpha, so it needs four components"
            );
        }
        targets.push(ColorTarget { format: format.stored(), blend, mask });
    }
    let written = || targets.iter().filter(|target| !target.mask.is_empty());
    let differ = |a: &ColorTarget, b: &ColorTarget| {
        a.mask != b.mask || (a.blend != b.blend && !a.format.is_integer() && !b.format.is_integer())
    };
    if written().any(|a| written().any(|b| differ(a, b))) {
        let what = "blending or masks that differ between colour buffers (Rgb8 masks alpha)";
        caps.require(Capability::IndependentBlend, what)?;
    }
    ensure!(
        has_alpha(0) || !key.raster.alpha_to_coverage,
        Shader,
        "alpha to coverage needs four floats at output 0"
    );
    Ok(targets)
}
