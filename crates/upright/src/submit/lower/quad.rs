//! Runs the built-in shaders: over all of an attachment, or as a dispatch.

use super::internals::Builtin;
use super::lowering::Lowering;
use super::subresource::Output;
use crate::gpu::SignatureId;
use crate::handle::target::Signature;
use upright_core::backend::Entry;
use upright_core::command::Command;
use upright_core::{Orientation, Origin, Result};

/// A pass of one draw. `job` is the shader's uniforms.
pub(super) fn pass(
    cx: &mut Lowering<'_>,
    output: Output,
    builtin: Builtin,
    sources: &[Entry],
    job: &[u32],
) -> Result<()> {
    let first = cx.submission.stream.position();
    draw(cx, &output, builtin, sources, job)?;
    cx.builtin_pass(output, first);
    Ok(())
}

/// The commands of one draw. The shaders count stored rows, so nothing is flipped.
pub(super) fn draw(
    cx: &mut Lowering<'_>,
    output: &Output,
    builtin: Builtin,
    sources: &[Entry],
    job: &[u32],
) -> Result<()> {
    let signature = cx.resources.pipelines.intern(&Signature {
        colors: output.color.iter().map(|color| color.0.format).collect(),
        depth: output.depth.map(|depth| depth.0.format),
        samples: output.any().samples,
        views: 1,
        orientation: Orientation::new(Origin::Native, cx.gpu.caps().native_row_order()),
    });
    let triangle = Command::Draw { first: 0, count: 3, instances: 1, first_instance: 0 };
    call(cx, builtin, Some(signature), sources, job, triangle)
}

pub(super) fn call(
    cx: &mut Lowering<'_>,
    builtin: Builtin,
    target: Option<SignatureId>,
    sources: &[Entry],
    job: &[u32],
    call: Command,
) -> Result<()> {
    let index = cx.internals.pipeline(cx.gpu, cx.resources, builtin)?;
    let pipeline = cx.resources.pipelines.variant(cx.gpu, index, target)?;
    let layout = cx.resources.pipelines.slots[index].layouts[0];
    let group =
        layout.map(|layout| cx.resources.groups.cached(cx.gpu, layout, sources)).transpose()?;
    let stream = &mut cx.submission.stream;
    let uniforms = stream.push_uniforms(bytemuck::cast_slice(job));
    stream.check()?;
    stream.commands.push(Command::Pipeline(pipeline));
    stream.commands.extend(group.map(|group| Command::Bind(0, group)));
    stream.commands.extend([Command::Uniforms(uniforms), call]);
    Ok(())
}
