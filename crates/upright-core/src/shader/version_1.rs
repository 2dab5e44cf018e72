//! Works out what a shader stored in version 1 leaves unsaid, so that nothing else knows of
//! versions. The codec calls it. That version's compiler is frozen, so its text can be relied on.

use super::interface::{BindingKind, DrawValue, Stage};
use super::module::EntryPoint;
use crate::Capability;

pub(super) fn upgrade(entry: &mut EntryPoint) {
    let binds = |wanted: fn(&BindingKind) -> bool| entry.bindings.iter().any(|it| wanted(&it.kind));
    let is_compute = entry.stage == Stage::Compute;
    let glsl = entry.glsl.as_ref();
    let needs = [
        (Capability::Compute, is_compute),
        (
            Capability::StorageInDraws,
            !is_compute && binds(|kind| matches!(kind, BindingKind::Storage { .. })),
        ),
        // It stands for all of ES 3.1 there.
        (
            Capability::MultisampledTextures,
            !is_compute && glsl.is_some_and(|glsl| glsl.version > 300)
                || binds(|kind| matches!(kind, BindingKind::Texture { multisampled: true, .. })),
        ),
        (
            Capability::SampleShading,
            entry.spirv.as_ref().is_some_and(|spirv| spirv.per_sample)
                || glsl.is_some_and(|glsl| glsl.source.contains("#extension GL_OES_s")),
        ),
    ];
    entry.needs.extend(needs.into_iter().filter_map(|(need, holds)| holds.then_some(need)));
    entry.needs_first_vertex =
        entry.stage == Stage::Fragment && entry.inputs.iter().any(|input| input.flat);

    const PRECISION: &str = "precision highp int;\n";
    for (value, read) in [
        (DrawValue::VertexIndex, "uint(gl_VertexID)"),
        (DrawValue::InstanceIndex, "uint(gl_InstanceID)"),
    ] {
        if let Some(glsl) = entry.glsl.as_mut().filter(|glsl| glsl.source.contains(read)) {
            let sum = format!("({read} + {})", value.uniform().to_ascii_uppercase());
            let head = format!("{PRECISION}{}", value.declaration());
            glsl.source = glsl.source.replace(read, &sum).replacen(PRECISION, &head, 1);
            entry.draw_values.push(value);
        }
    }
}
