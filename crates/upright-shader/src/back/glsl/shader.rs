//! Puts the parts of a shader in order, and chooses its version and extensions.

use super::polyfills::Polyfills;
use super::samplers::Samplers;
use super::scope::{Scope, Shared};
use super::{expressions, globals, main, statements, types};
use crate::fault::Outcome;
use crate::ir;
use crate::layout::Layouts;
use crate::limits::Budget;
use crate::lower::Words;
use crate::lower::words::{self, View};
use crate::reflect::slot;
use naga::proc::TypeResolution;
use naga::{AddressSpace, ImageClass, Module, TypeInner};
use upright_core::Capability;
use upright_core::shader::{EntryPoint, Glsl, Slot};

/// None if the entry point needs what GL never has.
pub fn glsl(
    mut module: Module,
    layouts: &Layouts,
    entry: &EntryPoint,
    on_tile: &[Slot],
    words: &Words,
    budget: &Budget,
) -> Outcome<Option<Glsl>> {
    use Capability::*;
    if entry.needs.iter().any(|need| matches!(need, TextureArrays | Float16)) {
        return Ok(None);
    }
    words::lower(&mut module, layouts, budget, |global, _| {
        (global.space == AddressSpace::Immediate).then_some(View::Rows)
    })?;
    let is_old = |need: &_| {
        matches!(need, SampleShading | DualSourceBlending | ClipDistances | DrawParameters)
    };
    let mut glsl = Glsl {
        version: if entry.needs.iter().all(is_old) { 300 } else { 310 },
        source: extensions(&module, entry),
        uniform_blocks: Vec::new(),
        textures: Vec::new(),
        storage_blocks: Vec::new(),
        storage_textures: Vec::new(),
        on_tile: None,
    };
    let (module, info, stage) = (&module, ir::analyze(&module)?, entry.stage);
    let (polyfills, samplers) = (Polyfills::default(), Samplers::new(module, stage));
    let mut shared = Shared { module, budget, stage, on_tile, polyfills, samplers };

    let mut top = Scope::new(&mut shared, None, |expr| &info[expr]);
    for (handle, constant) in module.constants.iter() {
        let name = format!("c{}", handle.index());
        let variable = types::declare(module, &TypeResolution::Handle(constant.ty), &name);
        let value = expressions::text(&mut top, constant.init)?;
        top.line(format!("const {variable} = {value};"))?;
    }
    let mut variables = String::new();
    for (handle, global) in module.global_variables.iter() {
        let value = global.init.map(|init| expressions::text(&mut top, init)).transpose()?;
        let declaration = match global.binding.is_some() && on_tile.contains(&slot(global)) {
            true => globals::tile_input(module, handle),
            false => globals::declare(module, handle, value, stage, &mut glsl),
        };
        budget.spend(declaration.len())?;
        variables += &declaration;
    }
    let constants = top.finish();

    let mut functions = String::new();
    for (handle, function) in module.functions.iter() {
        let name = statements::function_name(module, handle);
        functions += &statements::function(&mut shared, &name, function, &info[handle])?;
    }
    let function = &module.entry_points[0].function;
    functions +=
        &statements::function(&mut shared, main::ENTRY, function, info.get_entry_point(0))?;
    let (interface, main) = main::main(module, entry, !on_tile.is_empty())?;
    budget.spend(main.len())?;

    let (samplers, textures) = shared.samplers.declare(module);
    glsl.textures = textures;
    glsl.source.extend(words.iter().map(|&(word, value)| word.definition(value)));
    glsl.source += "precision highp float;\nprecision highp int;\n";
    let polyfills = shared.polyfills.text(&shared.samplers.types());
    let structs = types::structs(module);
    glsl.source
        .extend([interface, polyfills, structs, constants, variables, samplers, functions, main]);
    Ok(Some(glsl))
}

fn extensions(module: &Module, entry: &EntryPoint) -> String {
    use Capability::*;
    // Each is a list of names for one extension; the first that the driver has is taken.
    let mut wanted: Vec<&[&str]> = Vec::new();
    for need in &entry.needs {
        match need {
            SampleShading => wanted
                .extend([&["OES_sample_variables"][..], &["OES_shader_multisample_interpolation"]]),
            CubeArrays => {
                wanted.push(&["EXT_texture_cube_map_array", "OES_texture_cube_map_array"])
            }
            DualSourceBlending => wanted.push(&["EXT_blend_func_extended"]),
            ClipDistances => wanted.push(&["ANGLE_clip_cull_distance", "EXT_clip_cull_distance"]),
            PrimitiveIndex => wanted.push(&["EXT_geometry_shader", "OES_geometry_shader"]),
            TextureAtomics => wanted.push(&["OES_shader_image_atomic"]),
            _ => {}
        }
    }
    for (_, ty) in module.types.iter() {
        match ty.inner {
            TypeInner::Image { class: ImageClass::Storage { format, .. }, .. }
                if globals::is_extended(format) =>
            {
                wanted.push(&["NV_image_formats"]);
            }
            TypeInner::Image { arrayed: true, class, .. } if class.is_multisampled() => {
                wanted.push(&["OES_texture_storage_multisample_2d_array"]);
            }
            _ => {}
        }
    }
    wanted.sort();
    wanted.dedup();
    let require = |name: &str| format!("#extension GL_{name} : require\n");
    let first_of = |names: &[&str]| {
        let choose =
            |rest, name: &&str| format!("#ifdef GL_{name}\n{}#else\n{rest}#endif\n", require(name));
        let Some((last, others)) = names.split_last() else { return String::new() };
        others.iter().rfold(require(last), choose)
    };
    let mut text: String = wanted.into_iter().map(first_of).collect();
    if !text.is_empty() {
        text = format!("#ifdef GL_ES\n{text}#endif\n");
    }
    if entry.needs.contains(&SampleShading) {
        let both = ["ARB_sample_shading", "ARB_gpu_shader5"].map(require).concat();
        text += &format!("#if __VERSION__ == 330\n{both}#endif\n");
    }
    if entry.needs.contains(&CubeArrayShadowLod) {
        text += &require("EXT_texture_shadow_lod");
    }
    text
}
