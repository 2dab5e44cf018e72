//! Refuses what no backend can do, in the user's terms.

use crate::fault::{Outcome, refuse};
use naga::{
    AddressSpace, Binding, BuiltIn, ImageClass, ImageDimension, Interpolation, Module, Scalar,
    ScalarKind, ShaderStage, Span, TypeInner,
};
use upright_core::shader::COMBINED_SAMPLER;
use upright_core::{MAX_COLOR_BUFFERS, MAX_GROUPS};

/// What common desktop GPUs have. Pipelines are checked against the device's own limits.
const MAX_LOCATIONS: u32 = 32;
const MAX_WORKGROUP_SIZE: [u32; 3] = [1024, 1024, 64];

pub fn check_module(module: &Module) -> Outcome {
    if module.entry_points.is_empty() {
        refuse!(
            Span::UNDEFINED,
            "there is no entry point; mark a function @vertex, @fragment or @compute"
        );
    }
    for (handle, global) in module.global_variables.iter() {
        let span = module.global_variables.get_span(handle);
        check_type(module, &module.types[global.ty].inner, span)?;
        if let Some(naga::ResourceBinding { group, binding }) = global.binding
            && !crate::ir::is_stand_in(global)
        {
            if group as usize >= MAX_GROUPS {
                refuse!(span, "group (set) {group} is too high; use 0 to {}", MAX_GROUPS - 1);
            }
            if binding >= COMBINED_SAMPLER {
                refuse!(span, "binding {binding} is too high; use 0 to {}", COMBINED_SAMPLER - 1);
            }
        }
        if global.space == AddressSpace::TaskPayload {
            refuse!(span, "mesh shaders are not supported");
        }
    }
    for locals in crate::ir::functions(module).map(|function| &function.local_variables) {
        for (handle, local) in locals.iter() {
            check_width(&module.types[local.ty].inner, locals.get_span(handle))?;
        }
    }
    for (handle, ty) in module.types.iter() {
        check_width(&ty.inner, module.types.get_span(handle))?;
    }
    module.entry_points.iter().try_for_each(|entry| check_entry_point(module, entry))
}

fn check_width(ty: &TypeInner, span: Span) -> Outcome {
    let scalar = if let TypeInner::Atomic(scalar) = ty { Some(*scalar) } else { ty.scalar() };
    if let Some(scalar) = scalar
        && matches!(scalar.kind, ScalarKind::Float | ScalarKind::Sint | ScalarKind::Uint)
        && scalar.width != 4
        && scalar != Scalar::F16
    {
        let (bits, kind) = (
            u32::from(scalar.width) * 8,
            if scalar.kind == ScalarKind::Float { "floats" } else { "integers" },
        );
        refuse!(span, "{bits}-bit {kind} are not supported; use 32-bit ones");
    }
    Ok(())
}

fn check_type(module: &Module, ty: &TypeInner, span: Span) -> Outcome {
    check_width(ty, span)?;
    let (what, way_out) = match *ty {
        TypeInner::Image {
            dim: ImageDimension::Cube, class: ImageClass::Storage { .. }, ..
        } => ("storage cubes", "a 2D array"),
        TypeInner::BindingArray { base, .. } => match module.types[base].inner {
            TypeInner::Image { class: ImageClass::Storage { .. }, .. } => {
                ("arrays of storage textures", "an array texture or one binding each")
            }
            TypeInner::Image { .. } | TypeInner::Sampler { .. } => return Ok(()),
            _ => ("arrays of buffers", "one buffer that holds an array"),
        },
        _ => return Ok(()),
    };
    refuse!(span, "{what} are not supported; use {way_out}")
}

fn check_entry_point(module: &Module, entry: &naga::EntryPoint) -> Outcome {
    let (name, span) = (&entry.name, crate::ir::span_of(&entry.function));
    if !matches!(entry.stage, ShaderStage::Vertex | ShaderStage::Fragment | ShaderStage::Compute) {
        refuse!(span, "\"{name}\" is not a vertex, fragment or compute shader");
    }
    let [inputs, outputs] = crate::ir::interface(module, &entry.function);
    let most_outputs =
        if entry.stage == ShaderStage::Fragment { MAX_COLOR_BUFFERS as u32 } else { MAX_LOCATIONS };
    for (values, most) in [(&inputs, MAX_LOCATIONS), (&outputs, most_outputs)] {
        for (binding, _) in values {
            if let Binding::Location { location, .. } = binding
                && *location >= most
            {
                refuse!(
                    span,
                    "\"{name}\" uses location {location}, which is too high; use 0 to {}",
                    most - 1
                );
            }
        }
    }
    if entry.workgroup_size.iter().zip(MAX_WORKGROUP_SIZE).any(|(&side, most)| side > most) {
        refuse!(
            span,
            "the workgroup size {:?} is over {MAX_WORKGROUP_SIZE:?}; use more workgroups",
            entry.workgroup_size
        );
    }
    for (binding, _) in inputs.into_iter().chain(outputs) {
        use BuiltIn::*;
        let what = match binding {
            Binding::Location { interpolation: Some(Interpolation::PerVertex), .. } => {
                "per-vertex inputs".into()
            }
            Binding::Location { .. }
            | Binding::BuiltIn(
                Position { .. }
                | PointSize
                | PointCoord
                | VertexIndex
                | InstanceIndex
                | BaseVertex
                | BaseInstance
                | DrawIndex
                | ViewIndex
                | PrimitiveIndex
                | ClipDistances
                | FragDepth
                | FrontFacing
                | SampleIndex
                | SampleMask
                | GlobalInvocationId
                | LocalInvocationId
                | LocalInvocationIndex
                | WorkGroupId
                | NumWorkGroups,
            ) => continue,
            Binding::BuiltIn(other) => format!("the built-in {other:?}"),
        };
        refuse!(span, "\"{name}\" uses {what}, which upright lacks");
    }
    Ok(())
}
