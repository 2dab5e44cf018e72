//! Buffers, textures and samplers: what each binding takes, and the access that it really needs.

use crate::fault::{Outcome, fault, refuse};
use crate::ir::{self, Global, Uses};
use crate::layout::{Layouts, Shape, round_up};
use naga::{
    AddressSpace, GlobalVariable, ImageClass, ImageDimension, Module, ScalarKind, StorageAccess,
    StorageFormat, TypeInner,
};
use upright_core::shader::{Binding, BindingKind, Block, Member, Slot, Stage};
use upright_core::{Format, Scalar, TextureKind};

pub fn slot(global: &GlobalVariable) -> Slot {
    let (group, binding) = global.binding.map_or((0, 0), |at| (at.group, at.binding));
    Slot { group, binding }
}

pub fn scalar(kind: ScalarKind) -> Scalar {
    match kind {
        ScalarKind::Uint => Scalar::Uint,
        ScalarKind::Sint => Scalar::Sint,
        _ => Scalar::Float,
    }
}

/// Drivers judge storage by how it is declared, and people declare more than they use.
pub fn narrow(module: &mut Module, handle: Global, uses: &Uses, stage: Stage) -> Outcome {
    let span = module.global_variables.get_span(handle);
    let GlobalVariable { space, ty, .. } = module.global_variables[handle];
    let written = uses.written.get(&handle);
    match (space, module.types[ty].inner.clone(), written) {
        (AddressSpace::Uniform | AddressSpace::Immediate, _, Some(&span)) => {
            refuse!(span, "uniforms cannot be written; copy the value to a variable")
        }
        (AddressSpace::Storage { .. }, _, Some(&span)) if stage == Stage::Vertex => {
            refuse!(span, "a vertex shader cannot write storage; do that in a compute shader")
        }
        (AddressSpace::Storage { .. }, _, None) => {
            if !ir::contains(module, ty, &|ty| matches!(ty, TypeInner::Atomic(_))) {
                module.global_variables[handle].space =
                    AddressSpace::Storage { access: StorageAccess::LOAD };
            } else if stage == Stage::Vertex {
                refuse!(span, "a vertex shader cannot bind atomics; declare plain integers here");
            }
        }
        (_, TypeInner::Image { dim, arrayed, class: ImageClass::Storage { format, .. } }, _) => {
            if stage == Stage::Vertex {
                refuse!(span, "a vertex shader cannot use a storage texture; bind it as a texture");
            }
            let access = match (uses.loaded.contains(&handle), written) {
                _ if uses.atomic.contains(&handle) => StorageAccess::all(),
                (_, None) => StorageAccess::LOAD,
                (false, _) => StorageAccess::STORE,
                _ => StorageAccess::LOAD | StorageAccess::STORE,
            };
            let class = ImageClass::Storage { format, access };
            module.global_variables[handle].ty =
                ir::add_type(module, TypeInner::Image { dim, arrayed, class });
        }
        _ => {}
    }
    Ok(())
}

pub fn binding(
    module: &Module,
    handle: Global,
    uses: &Uses,
    layouts: &Layouts,
) -> Outcome<Binding> {
    let (global, span) =
        (&module.global_variables[handle], module.global_variables.get_span(handle));
    let ty = &module.types[global.ty];
    let name = [&global.name, &ty.name]
        .into_iter()
        .flatten()
        .find(|name| !name.is_empty() && !name.starts_with(ir::MARK));
    let name = name.cloned().unwrap_or_default();
    if global.binding.is_none() {
        refuse!(span, "\"{name}\" needs a group (set) and a binding");
    }
    let block = (global.space != AddressSpace::Handle).then(|| block(module, global, layouts));
    let size = block.as_ref().map_or(0, |block| block.size);
    let kind = match (global.space, ir::resource_type(module, handle)) {
        (AddressSpace::Uniform, _) => BindingKind::Uniform { size },
        (AddressSpace::Storage { access }, _) => {
            BindingKind::Storage { size, writable: access.contains(StorageAccess::STORE) }
        }
        (_, &TypeInner::Sampler { comparison }) => BindingKind::Sampler { comparison },
        (_, &TypeInner::Image { dim, arrayed, class }) => {
            let kind = match dim {
                ImageDimension::Cube if arrayed => TextureKind::CubeArray,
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
                        format: storage_format(format).ok_or_else(|| {
                            fault!(span, "a storage texture cannot be {format:?}")
                        })?,
                        writable,
                    }
                }
                ImageClass::Sampled { kind, .. } => texture(kind),
                _ => texture(ScalarKind::Float),
            }
        }
        _ => refuse!(span, "\"{name}\" is not a buffer, texture or sampler"),
    };
    let (count, loads_levels) =
        (ir::array_length(module, handle).unwrap_or(1), uses.levelled.contains(&handle));
    Ok(Binding { name, slot: slot(global), kind, block, count, loads_levels, at_own_pixel: false })
}

/// Both name a format by its channels and their type, but in other words.
fn storage_format(format: StorageFormat) -> Option<Format> {
    let words = [("Unorm", ""), ("Ufloat", "F"), ("Float", "F"), ("a2", "A2"), ("b10F", "B10F")];
    let name =
        words.iter().fold(format!("{format:?}"), |name, (theirs, ours)| name.replace(theirs, ours));
    Format::ALL.iter().copied().find(|known| format!("{known:?}") == name)
}

pub fn block(module: &Module, global: &GlobalVariable, layouts: &Layouts) -> Block {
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
    Block { size: round_up(layout.size, 4), members }
}
