//! From a parsed file to code for each backend.

use crate::fault::Outcome;
use crate::layout::Layouts;
use crate::limits::Budget;
use crate::{back, lower, reflect};
use upright_core::shader::Module;

pub fn translate(
    name: &str,
    parsed: &naga::Module,
    layouts: &Layouts,
    budget: &Budget,
) -> Outcome<Module> {
    let whole = lower::checked(parsed.clone(), budget)?;
    let entry_points = (whole.entry_points.iter().enumerate())
        .map(|(index, naga::EntryPoint { name, .. })| {
            let mut module = lower::isolate_entry_point(&whole, index, budget)?;
            let mut entry = reflect::entry_point(&mut module, name, layouts)?;
            lower::guard_and_flatten(&mut module, layouts, budget)?;
            entry.spirv = Some(back::spirv(&module, layouts, budget)?);
            entry.glsl = Some(back::glsl(module, layouts, &entry, budget)?);
            Ok(entry)
        })
        .collect::<Outcome<_>>()?;
    Ok(Module { name: name.into(), entry_points, overrides: Vec::new() })
}
