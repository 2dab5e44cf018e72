//! Writes one entry point for each backend.

mod es;
mod glsl;
mod polyfills;
mod spirv;
mod textures;

pub use glsl::glsl;
pub use spirv::spirv;

use crate::ir::Global;
use naga::{AddressSpace, Module};

fn per_draw_uniforms(module: &Module) -> Option<Global> {
    let mut globals = module.global_variables.iter();
    globals.find(|(_, global)| global.space == AddressSpace::Immediate).map(|(handle, _)| handle)
}

/// Declares the per-draw uniforms, if there are any, as a uniform buffer in a group that is not
/// the user's.
fn spill(module: &mut Module) -> Option<Global> {
    let handle = per_draw_uniforms(module)?;
    let global = &mut module.global_variables[handle];
    global.space = AddressSpace::Uniform;
    global.binding = Some(naga::ResourceBinding { group: SPILL_GROUP, binding: 0 });
    Some(handle)
}

const SPILL_GROUP: u32 = upright_core::MAX_GROUPS as u32;

fn has_binding(module: &Module, wanted: impl Fn(&naga::Binding) -> bool) -> bool {
    let interface = crate::ir::interface(module, &module.entry_points[0].function);
    interface.iter().flatten().any(|(binding, _)| wanted(binding))
}

fn is_per_sample(binding: &naga::Binding) -> bool {
    use naga::{Binding, BuiltIn, Sampling};
    matches!(
        binding,
        Binding::BuiltIn(BuiltIn::SampleIndex)
            | Binding::Location { sampling: Some(Sampling::Sample), .. }
    )
}
