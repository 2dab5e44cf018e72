//! From a parsed file to code for each backend, one entry point at a time.

use crate::fault::Outcome;
use crate::layout::Layouts;
use crate::limits::Budget;
use crate::lower::overrides::{self, Declared};
use crate::{back, lower, reflect};
use upright_core::shader::{EntryPoint, Module};

pub fn translate(
    name: &str,
    parsed: &naga::Module,
    layouts: &Layouts,
    budget: &Budget,
) -> Outcome<Module> {
    let mut whole = parsed.clone();
    let declared = overrides::declare(&mut whole, budget)?;
    lower::check(&mut whole, budget)?;
    let entry_points = (0..whole.entry_points.len())
        .map(|index| entry_point(&whole, index, &declared, layouts, budget))
        .collect::<Outcome<_>>()?;
    Ok(Module { name: name.into(), entry_points, overrides: declared.overrides })
}

fn entry_point(
    whole: &naga::Module,
    index: usize,
    declared: &Declared,
    layouts: &Layouts,
    budget: &Budget,
) -> Outcome<EntryPoint> {
    let mut module = lower::isolate_entry_point(whole, index, budget)?;
    let used = overrides::lower(&mut module, declared, budget)?;
    lower::to_common_ground(&mut module, budget)?;
    let mut entry = reflect::entry_point(&mut module, &whole.entry_points[index].name, layouts)?;
    (entry.overrides, entry.sizes) = (used.overrides, used.sizes);
    lower::guard_and_flatten(&mut module, layouts, budget)?;
    entry.needs = reflect::needs(&module, &entry);
    entry.spirv = Some(back::spirv(&module, layouts, &entry, &used.words, budget)?);
    entry.glsl = back::glsl(module, layouts, &entry, &used.words, budget)?;
    Ok(entry)
}
