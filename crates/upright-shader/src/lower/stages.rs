//! The order of the passes.

use super::{bounds, built_ins, handles, loops, texels, texture_arrays, texture_kinds, words};
use crate::fault::Outcome;
use crate::ir;
use crate::layout::{Layouts, Rule};
use crate::limits::{self, Budget};
use naga::{AddressSpace, ImageClass, Module, StorageAccess, TypeInner};
use upright_core::Backend;
use upright_core::shader::Slot;

/// Validates the user's module.
pub fn check(module: &mut Module, budget: &Budget) -> Outcome {
    // naga lets only a global storage texture be written.
    let is_storage = |ty| {
        matches!(module.types[ty].inner, TypeInner::Image { class: ImageClass::Storage { .. }, .. })
    };
    if ir::functions(module)
        .flat_map(|function| &function.arguments)
        .any(|argument| is_storage(argument.ty))
    {
        handles::resolve(module, budget)?;
    }
    // naga allows no bools in uniforms and no arrays in per-draw ones. Those are later read as
    // words, so uniforms are checked as private variables.
    let mut hidden = Vec::new();
    for (handle, global) in module.global_variables.iter_mut() {
        match &mut global.space {
            AddressSpace::Uniform | AddressSpace::Immediate => {
                hidden.push((handle, global.space, global.binding.take()));
                global.space = AddressSpace::Private;
            }
            AddressSpace::Storage { access } => *access |= StorageAccess::LOAD,
            _ => {}
        }
    }
    ir::validate(module, budget)?;
    for (handle, space, binding) in hidden {
        let global = &mut module.global_variables[handle];
        (global.space, global.binding) = (space, binding);
    }
    Ok(())
}

/// A module with only this entry point and what it uses, in which every texture and sampler
/// operand is a global variable or an element of one.
pub fn isolate_entry_point(whole: &Module, index: usize, budget: &Budget) -> Outcome<Module> {
    let mut module = whole.clone();
    module.entry_points = vec![module.entry_points.swap_remove(index)];
    module.entry_points[0].name = "main".into();
    // Compaction keeps these and named constants, used or not. Rewriting brings back the used.
    module.special_types = Default::default();
    module.constants.iter_mut().for_each(|(_, constant)| constant.name = None);
    handles::resolve(&mut module, budget)?;
    Ok(module)
}

/// Replaces what the backends lack, or would each read in their own way.
pub fn to_common_ground(module: &mut Module, budget: &Budget) -> Outcome {
    limits::check_variables(module)?;
    built_ins::drop_needless_early_tests(module);
    texture_kinds::lower(module, budget)
}

/// Checks every index, and reads buffers whose layout a backend lacks as plain words. The textures in
/// `on_tile` are loaded at 0, 0, which stands for the fragment's own pixel.
pub fn guard_and_flatten(
    module: &mut Module,
    layouts: &Layouts,
    on_tile: &[Slot],
    budget: &Budget,
) -> Outcome {
    if module.types.iter().any(|(_, ty)| matches!(ty.inner, TypeInner::BindingArray { .. })) {
        ir::rewrite_all(module, budget, &mut texture_arrays::ShortArrays)?;
    }
    ir::rewrite_all(module, budget, &mut bounds::Bounds::default())?;
    if module.types.iter().any(|(_, ty)| matches!(ty.inner, TypeInner::Image { .. })) {
        ir::rewrite_all(module, budget, &mut texels::Texels { on_tile })?;
    }
    words::lower(module, layouts, budget, |global, is_native| match global.space {
        AddressSpace::Uniform if !is_native(Rule::Std140) => Some(words::View::Rows),
        AddressSpace::Storage { .. } if !is_native(Rule::Std430) => Some(words::View::Words),
        _ => None,
    })
}

/// What differs between the backends before their code is written.
pub fn for_backend(module: &mut Module, backend: Backend, budget: &Budget) -> Outcome {
    built_ins::lower(module, backend, budget)?;
    loops::lower(module, backend, budget)
}
