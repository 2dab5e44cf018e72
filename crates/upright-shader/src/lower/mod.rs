//! From a parsed file to one checked, self-contained module per entry point.

mod bounds;
mod handles;
pub mod words;

pub use handles::{PLACEHOLDER_SAMPLERS, is_placeholder, resolve as resolve_handles};

use crate::fault::{Fault, Outcome, fault};
use crate::ir;
use crate::layout::{Layouts, Rule};
use crate::limits::{self, Budget};
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::{AddressSpace, ImageClass, Module, Span, StorageAccess, TypeInner};

/// Validates the user's module and gives overrides their defaults.
pub fn checked(mut module: Module, budget: &Budget) -> Outcome<Module> {
    // naga lets only a global storage texture be written.
    let is_storage = |ty| {
        matches!(module.types[ty].inner, TypeInner::Image { class: ImageClass::Storage { .. }, .. })
    };
    if ir::functions(&module)
        .flat_map(|function| &function.arguments)
        .any(|argument| is_storage(argument.ty))
    {
        handles::resolve(&mut module, budget)?;
    }
    // naga allows no bools in uniforms and no arrays in per-draw ones. Those are later read as
    // words, so uniforms are checked as private variables.
    let mut hidden = Vec::new();
    for (_, global) in module.global_variables.iter_mut() {
        match &mut global.space {
            AddressSpace::Uniform | AddressSpace::Immediate => {
                hidden.push(global.clone());
                global.name = Some(format!("{HIDDEN}{}", hidden.len() - 1));
                (global.space, global.binding) = (AddressSpace::Private, None);
            }
            AddressSpace::Storage { access } => *access |= StorageAccess::LOAD,
            _ => {}
        }
    }
    let named = |mut fault: Fault| {
        for (index, global) in hidden.iter().enumerate().rev() {
            let name = global.name.as_deref().unwrap_or_default();
            fault.message = fault.message.replace(&format!("{HIDDEN}{index}"), name);
        }
        fault
    };
    let info = ir::validate(&module, budget).map_err(named)?;
    if !module.overrides.is_empty() {
        module = match process_overrides(&module, &info, None, &Default::default()) {
            Ok((module, _)) => module.into_owned(),
            Err(PipelineConstantError::ValidationError(why)) => {
                return Err(named(Fault::of_validation(&why)));
            }
            Err(why) => {
                return Err(fault!(Span::UNDEFINED, "an override's default is unusable: {why}"));
            }
        };
    }
    for (_, global) in module.global_variables.iter_mut() {
        let index = global.name.as_deref().and_then(|name| name.strip_prefix(HIDDEN)?.parse().ok());
        if let Some(original) = index.and_then(|index: usize| hidden.get(index)) {
            global.name.clone_from(&original.name);
            (global.space, global.binding) = (original.space, original.binding);
        }
    }
    Ok(module)
}

/// No source language can spell this.
const HIDDEN: char = '\0';

/// A module with only this entry point and what it uses, in which every texture and sampler
/// operand is a global variable.
pub fn isolate_entry_point(whole: &Module, index: usize, budget: &Budget) -> Outcome<Module> {
    let mut module = whole.clone();
    module.entry_points = vec![module.entry_points.swap_remove(index)];
    module.entry_points[0].name = "main".into();
    // Compaction keeps named constants, used or not.
    module.constants.iter_mut().for_each(|(_, constant)| constant.name = None);
    handles::resolve(&mut module, budget)?;
    limits::check_variables(&module)?;
    Ok(module)
}

/// Checks every index, and reads buffers whose layout a backend lacks as plain words.
pub fn guard_and_flatten(module: &mut Module, layouts: &Layouts, budget: &Budget) -> Outcome {
    ir::rewrite_all(module, budget, &mut bounds::Bounds::default())?;
    words::lower(module, layouts, budget, |global, is_native| match global.space {
        AddressSpace::Uniform if !is_native(Rule::Std140) => Some(words::View::Rows),
        AddressSpace::Storage { .. } if !is_native(Rule::Std430) => Some(words::View::Words),
        _ => None,
    })
}
