//! Reads an entry point's interface, and narrows its storage to the access that it needs.

use crate::fault::{Outcome, fault, refuse};
use crate::ir::{self, Global};
use crate::layout::{Layouts, Shape, round_up};
use naga::{
    AddressSpace, GlobalVariable, ImageClass, ImageDimension, Interpolation, Module, ScalarKind,
    ShaderStage, Span, StorageAccess, StorageFormat, TypeInner,
};
use upright_core::shader::{Binding, BindingKind, Block, EntryPoint, Member, Slot, Stage, Varying};
use upright_core::{Format, MAX_UNIFORM_BYTES, Scalar, TextureKind};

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
        ..EntryPoint::new(name.into(), stage)
    };
    let uses = ir::Uses::of(module);
    for handle in module.global_variables.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
        let span = module.global_variables.get_span(handle);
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
                let binding = binding(module, global, layouts, span)?;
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

pub fn slot(global: &GlobalVariable) -> Slot {
    let (group, binding) = global.binding.map_or((0, 0), |at| (at.group, at.binding));
    Slot { group, binding }
}

fn scalar(kind: ScalarKind) -> Scalar {
    match kind {
        ScalarKind::Uint => Scalar::Uint,
        ScalarKind::Sint => Scalar::Sint,
        _ => Scalar::Float,
    }
}

fn varyings(values: &[(&naga::Binding, &TypeInner)], interpolated: bool) -> Vec<Varying> {
    let varying = |&(binding, ty): &(&naga::Binding, &TypeInner)| {
        let &naga::Binding::Location { location, interpolation, .. } = binding else { return None };
        let (size, number) = ty.vector_size_and_scalar()?;
        let flat = interpolated && interpolation == Some(Interpolation::Flat);
        Some(Varying {
            location,
            scalar: scalar(number.kind),
            components: size.map_or(1, u32::from),
            flat,
            linear: false,
        })
    };
    let mut varyings: Vec<_> = values.iter().filter_map(varying).collect();
    varyings.sort_by_key(|varying| varying.location);
    varyings
}

/// Drivers judge storage by how it is declared, and people declare more than they use.
fn narrow(module: &mut Module, handle: Global, uses: &ir::Uses, stage: Stage) -> Outcome {
    let span = module.global_variables.get_span(handle);
    let GlobalVariable { space, ty, .. } = module.global_variables[handle];
    let written = uses.written.get(&handle);
    match (space, module.types[ty].inner.clone(), written) {
        (AddressSpace::Uniform | AddressSpace::Immediate, _, Some(&span)) => {
            refuse!(span, "uniforms cannot be written; copy the value to a variable")
        }
        (AddressSpace::Storage { .. }, _, Some(&span)) if stage != Stage::Compute => {
            refuse!(span, "only compute shaders can write storage buffers or use their atomics")
        }
        (AddressSpace::Storage { .. }, _, None) => {
            if !ir::contains(module, ty, &|ty| matches!(ty, TypeInner::Atomic(_))) {
                module.global_variables[handle].space =
                    AddressSpace::Storage { access: StorageAccess::LOAD };
            } else if stage != Stage::Compute {
                refuse!(span, "only compute shaders can bind atomics; declare plain integers here");
            }
        }
        (_, TypeInner::Image { dim, arrayed, class: ImageClass::Storage { format, .. } }, _) => {
            use StorageFormat::{R32Float, R32Sint, R32Uint};
            if stage != Stage::Compute {
                refuse!(
                    span,
                    "only compute shaders can use storage textures; bind it as a texture"
                );
            }
            let access = match (uses.loaded.contains(&handle), written) {
                (_, None) => StorageAccess::LOAD,
                (false, _) => StorageAccess::STORE,
                _ if matches!(format, R32Float | R32Sint | R32Uint) => {
                    StorageAccess::LOAD | StorageAccess::STORE
                }
                _ => refuse!(
                    span,
                    "GL ES both reads and writes only 32-bit storage textures of one channel; \
                     read one texture and write another"
                ),
            };
            let class = ImageClass::Storage { format, access };
            module.global_variables[handle].ty =
                ir::add_type(module, TypeInner::Image { dim, arrayed, class });
        }
        _ => {}
    }
    Ok(())
}

fn binding(
    module: &Module,
    global: &GlobalVariable,
    layouts: &Layouts,
    span: Span,
) -> Outcome<Binding> {
    let ty = &module.types[global.ty];
    let name = [&global.name, &ty.name].into_iter().flatten().find(|name| !name.is_empty());
    let name = name.cloned().unwrap_or_default();
    if global.binding.is_none() {
        refuse!(span, "\"{name}\" needs a group (set) and a binding");
    }
    let block = (global.space != AddressSpace::Handle).then(|| block(module, global, layouts));
    let size = block.as_ref().map_or(0, |block| block.size);
    let kind = match (global.space, &ty.inner) {
        (AddressSpace::Uniform, _) => BindingKind::Uniform { size },
        (AddressSpace::Storage { access }, _) => {
            BindingKind::Storage { size, writable: access.contains(StorageAccess::STORE) }
        }
        (_, &TypeInner::Sampler { comparison }) => BindingKind::Sampler { comparison },
        (_, &TypeInner::Image { dim, arrayed, class }) => {
            let kind = match dim {
                ImageDimension::Cube => TextureKind::Cube,
                ImageDimension::D3 => TextureKind::D3,
                _ if arrayed => TextureKind::Array,
                _ => TextureKind::D2,
            };
            let texture = |number| {
                let (depth, multisampled) = (class.is_depth(), class.is_multisampled());
                BindingKind::Texture { kind, scalar: scalar(number), depth, multisampled }
            };
            match class {
                ImageClass::Storage { format, access } => {
                    let writable = access.contains(StorageAccess::STORE);
                    BindingKind::StorageTexture {
                        kind,
                        format: storage_format(format, span)?,
                        writable,
                    }
                }
                ImageClass::Sampled { kind, .. } => texture(kind),
                _ => texture(ScalarKind::Float),
            }
        }
        _ => refuse!(span, "\"{name}\" is not a buffer, texture or sampler"),
    };
    Ok(Binding { name, slot: slot(global), kind, block, count: 1, loads_levels: false })
}

fn storage_format(format: StorageFormat, span: Span) -> Outcome<Format> {
    const PORTABLE: [(StorageFormat, Format); 12] = [
        (StorageFormat::Rgba8Unorm, Format::Rgba8),
        (StorageFormat::Rgba16Float, Format::Rgba16F),
        (StorageFormat::Rgba32Float, Format::Rgba32F),
        (StorageFormat::R32Float, Format::R32F),
        (StorageFormat::Rgba8Uint, Format::Rgba8Uint),
        (StorageFormat::Rgba16Uint, Format::Rgba16Uint),
        (StorageFormat::Rgba32Uint, Format::Rgba32Uint),
        (StorageFormat::R32Uint, Format::R32Uint),
        (StorageFormat::Rgba8Sint, Format::Rgba8Sint),
        (StorageFormat::Rgba16Sint, Format::Rgba16Sint),
        (StorageFormat::Rgba32Sint, Format::Rgba32Sint),
        (StorageFormat::R32Sint, Format::R32Sint),
    ];
    PORTABLE.iter().find(|pair| pair.0 == format).map(|pair| pair.1).ok_or_else(|| {
        let all = PORTABLE.map(|pair| pair.1);
        fault!(span, "a storage texture cannot be {format:?}; use one of {all:?}")
    })
}

fn block(module: &Module, global: &GlobalVariable, layouts: &Layouts) -> Block {
    let layout = layouts.of(module, global);
    let member = |name: &Option<String>, offset, size| Member {
        name: name.clone().unwrap_or_default(),
        offset,
        size,
    };
    let members = match (&module.types[global.ty].inner, &layout.shape) {
        (TypeInner::Struct { members, .. }, Shape::Struct(places)) => (members.iter().zip(places))
            .map(|(declared, (offset, layout))| member(&declared.name, *offset, layout.size))
            .collect(),
        _ => vec![member(&global.name, 0, layout.size)],
    };
    Block { size: layout.size, members }
}
