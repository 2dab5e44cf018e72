//! From a parsed file to code for each backend, one entry point at a time.

use crate::fault::Outcome;
use crate::layout::Layouts;
use crate::limits::Budget;
use crate::lower::overrides::{self, Declared};
use crate::{back, lower, reflect};
use upright_core::Backend;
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
    let guarded = |on_tile| {
        let mut module = module.clone();
        lower::guard_and_flatten(&mut module, layouts, on_tile, budget).map(|()| module)
    };
    let plain = guarded(&[])?;
    entry.needs = reflect::needs(&plain, &entry);

    let code = |mut for_gl: naga::Module, on_tile| {
        let mut for_vulkan = for_gl.clone();
        lower::for_backend(&mut for_vulkan, Backend::Vulkan, budget)?;
        lower::for_backend(&mut for_gl, Backend::Gl, budget)?;
        let spirv = back::spirv(&for_vulkan, layouts, on_tile, &used.words, budget)?;
        back::glsl(for_gl, layouts, &entry, on_tile, &used.words, budget).map(|glsl| (spirv, glsl))
    };
    let (mut spirv, mut glsl) = code(plain, &[])?;
    let own: Vec<_> =
        entry.bindings.iter().filter(|it| it.at_own_pixel).map(|it| it.slot).collect();
    if !own.is_empty() {
        let (tile_spirv, tile_glsl) = code(guarded(&own)?, &own)?;
        spirv.on_tile = Some(tile_spirv.into());
        glsl.iter_mut().zip(tile_glsl).for_each(|(glsl, tile)| glsl.on_tile = Some(tile.into()));
    }
    (entry.spirv, entry.glsl) = (Some(spirv), glsl);
    Ok(entry)
}
