//! An entry point's interface.

use super::loops::reads_uniforms_in_loop;
use super::own_pixel::own_pixel_textures;
use super::resources::{binding, block, narrow, scalar, slot};
use crate::fault::{Outcome, refuse};
use crate::ir::{self, Global};
use crate::layout::{Layouts, round_up};
use naga::{
    AddressSpace, ArraySize, BuiltIn, Interpolation, Module, Sampling, ShaderStage, TypeInner,
};
use upright_core::MAX_UNIFORM_BYTES;
use upright_core::shader::{EntryPoint, Slot, Stage, Varying};

/// `module` has one entry point, and only what that uses.
pub fn entry_point(module: &mut Module, name: &str, layouts: &Layouts) -> Outcome<EntryPoint> {
    let stage = match module.entry_points[0].stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Fragment => Stage::Fragment,
        _ => Stage::Compute,
    };
    let [inputs, outputs] = ir::interface(module, &module.entry_points[0].function);
    let mut entry = EntryPoint {
        inputs: varyings(&inputs, stage == Stage::Fragment),
        outputs: varyings(&outputs, stage == Stage::Vertex),
        workgroup_size: if stage == Stage::Compute {
            module.entry_points[0].workgroup_size
        } else {
            [0; 3]
        },
        draw_values: inputs
            .iter()
            .filter_map(|(it, _)| ir::draw_value(it.to_built_in()?))
            .collect(),
        needs_first_vertex: stage == Stage::Fragment
            && inputs.iter().any(|(it, _)| is_from_first_vertex(it)),
        covers_every_sample: stage == Stage::Fragment
            && !ir::discards(module)
            && !outputs.iter().any(|(it, _)| it.to_built_in() == Some(BuiltIn::SampleMask)),
        reads_uniforms_in_loop: reads_uniforms_in_loop(module),
        clip_distances: outputs.iter().map(clip_distances).sum(),
        ..EntryPoint::new(name.into(), stage)
    };
    let uses = ir::Uses::of(module);
    let own_pixel = own_pixel_textures(module, &uses);
    for handle in module.global_variables.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
        let span = module.global_variables.get_span(handle);
        if ir::is_stand_in(&module.global_variables[handle]) {
            continue;
        }
        narrow(module, handle, &uses, stage)?;
        let global = &module.global_variables[handle];
        match global.space {
            AddressSpace::Private => {}
            AddressSpace::WorkGroup if stage != Stage::Compute => {
                refuse!(span, "only compute shaders have workgroup memory; use a private variable")
            }
            AddressSpace::WorkGroup => {
                let bytes = round_up(module.types[global.ty].inner.size(module.to_ctx()), 16);
                entry.workgroup_bytes = entry.workgroup_bytes.saturating_add(bytes);
            }
            AddressSpace::Immediate => {
                let block = block(module, global, layouts);
                if block.size > MAX_UNIFORM_BYTES {
                    refuse!(
                        Limit: span,
                        "the per-draw uniforms take {} bytes, but the most is {MAX_UNIFORM_BYTES}; \
                         move some to a uniform buffer",
                        block.size
                    );
                }
                if entry.uniforms.replace(block).is_some() {
                    refuse!(
                        span,
                        "\"{name}\" uses a second block of per-draw uniforms; merge the two"
                    );
                }
            }
            _ => {
                let mut binding = binding(module, handle, &uses, layouts)?;
                binding.at_own_pixel = own_pixel.contains(&handle);
                if let Some(other) = entry.bindings.iter().find(|other| other.slot == binding.slot)
                {
                    let Slot { group, binding: number } = binding.slot;
                    refuse!(
                        span,
                        "\"{}\" and \"{}\" are both at group {group}, binding {number}; move one",
                        other.name,
                        binding.name
                    );
                }
                entry.bindings.push(binding);
            }
        }
    }
    entry.bindings.sort_by_key(|binding| binding.slot);
    let slot_of = |global: Global| slot(&module.global_variables[global]);
    entry
        .sampled_pairs
        .extend(uses.sampled.iter().map(|&(image, sampler)| (slot_of(image), slot_of(sampler))));
    entry.sampled_pairs.sort();
    Ok(entry)
}

fn is_from_first_vertex(binding: &naga::Binding) -> bool {
    matches!(
        binding,
        naga::Binding::Location { interpolation: Some(Interpolation::Flat), sampling, .. }
            if *sampling != Some(Sampling::Either)
    )
}

fn clip_distances(&(binding, ty): &(&naga::Binding, &TypeInner)) -> u32 {
    match (binding.to_built_in(), ty) {
        (
            Some(BuiltIn::ClipDistances),
            TypeInner::Array { size: ArraySize::Constant(count), .. },
        ) => count.get(),
        _ => 0,
    }
}

fn varyings(values: &[(&naga::Binding, &TypeInner)], interpolated: bool) -> Vec<Varying> {
    let varying = |&(binding, ty): &(&naga::Binding, &TypeInner)| {
        let &naga::Binding::Location { location, interpolation, blend_src: None | Some(0), .. } =
            binding
        else {
            return None;
        };
        let (size, number) = ty.vector_size_and_scalar()?;
        let is = |wanted| interpolated && interpolation == Some(wanted);
        Some(Varying {
            location,
            scalar: scalar(number.kind),
            components: size.map_or(1, u32::from),
            flat: is(Interpolation::Flat),
            linear: is(Interpolation::Linear),
        })
    };
    let mut varyings: Vec<_> = values.iter().filter_map(varying).collect();
    varyings.sort_by_key(|varying| varying.location);
    varyings
}
