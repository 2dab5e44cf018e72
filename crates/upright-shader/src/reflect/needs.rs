//! The capabilities that an entry point needs. It reads the lowered IR, so that what lowering has
//! emulated needs none, and what it has brought in does.

use crate::ir;
use naga::{
    Binding, BuiltIn, Expression, ImageDimension, Literal, Module, SampleLevel, Scalar, Statement,
    TypeInner,
};
use upright_core::Capability;
use upright_core::shader::{BindingKind, DrawValue, EntryPoint, SMALL_ARRAY, Stage};

pub fn needs(module: &Module, entry: &EntryPoint) -> Vec<Capability> {
    use BindingKind::{Storage, StorageTexture, Texture};
    use Capability::*;
    let draws = entry.stage != Stage::Compute;
    let binds = |wanted: fn(BindingKind) -> bool| entry.bindings.iter().any(|it| wanted(it.kind));
    let has = |wanted: fn(&Binding) -> bool| ir::has_binding(module, wanted);
    let is_parameter = |value: &_| {
        matches!(value, DrawValue::BaseVertex | DrawValue::FirstInstance | DrawValue::DrawIndex)
    };
    let all = [
        (Compute, !draws),
        (StorageInDraws, draws && binds(|kind| matches!(kind, Storage { .. }))),
        (
            FragmentStorageWrites,
            draws
                && binds(|kind| {
                    matches!(kind, Storage { writable: true, .. } | StorageTexture { .. })
                })
                || module.entry_points[0].early_depth_test.is_some(),
        ),
        (MultisampledTextures, binds(|kind| matches!(kind, Texture { multisampled: true, .. }))),
        (
            SampleShading,
            ir::is_per_sample(module) || has(|it| it.to_built_in() == Some(BuiltIn::SampleMask)),
        ),
        (CubeArrays, module.types.iter().any(|(_, ty)| is_cube_array(&ty.inner))),
        (CubeArrayShadowLod, compares_cube_array_at_a_level(module)),
        (DualSourceBlending, has(|it| matches!(it, Binding::Location { blend_src: Some(_), .. }))),
        (ClipDistances, entry.clip_distances > 0),
        (PrimitiveIndex, has(|it| it.to_built_in() == Some(BuiltIn::PrimitiveIndex))),
        (DrawParameters, entry.draw_values.iter().any(is_parameter)),
        (TextureArrays, entry.bindings.iter().any(|it| !(1..=SMALL_ARRAY).contains(&it.count))),
        (TextureAtomics, has_texture_atomics(module)),
        (Float16, has_halves(module)),
    ];
    all.into_iter().filter_map(|(need, holds)| holds.then_some(need)).collect()
}

fn is_cube_array(ty: &TypeInner) -> bool {
    matches!(ty, TypeInner::Image { dim: ImageDimension::Cube, arrayed: true, .. })
}

fn compares_cube_array_at_a_level(module: &Module) -> bool {
    ir::functions(module).any(|function| {
        function.expressions.iter().any(|(_, expression)| match *expression {
            Expression::ImageSample { image, depth_ref: Some(_), gather: None, level, .. } => {
                let ty = ir::root(function, image).map(|global| ir::resource_type(module, global));
                level != SampleLevel::Auto && ty.is_some_and(is_cube_array)
            }
            _ => false,
        })
    })
}

fn has_texture_atomics(module: &Module) -> bool {
    let mut found = false;
    for function in ir::functions(module) {
        ir::each_statement(&function.body, &mut |it| {
            found |= matches!(it, Statement::ImageAtomic { .. })
        });
    }
    found
}

fn has_halves(module: &Module) -> bool {
    let mut expressions = ir::functions(module).flat_map(|function| function.expressions.iter());
    module.types.iter().any(|(_, ty)| ty.inner.scalar() == Some(Scalar::F16))
        || expressions.any(|(_, it)| {
            matches!(
                it,
                Expression::Literal(Literal::F16(_)) | Expression::As { target: Scalar::F16, .. }
            )
        })
}
