//! GLSL that is valid for ES and for desktop GL.
//!
//! naga writes ES 3.20, in which it has no fallbacks of its own. Its text is then fitted to the
//! lowest version that has what the shader uses.

use super::textures::Textures;
use super::{es, has_binding, is_per_sample, polyfills, spill};
use crate::fault::{Outcome, fault};
use crate::ir;
use crate::layout::Layouts;
use crate::limits::Budget;
use crate::lower::words::{self, View};
use crate::reflect::slot;
use naga::back::glsl::{Options, PipelineOptions, ReflectionInfo, Version, Writer, WriterFlags};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{
    AddressSpace, Binding, BuiltIn, Expression, ImageClass, ImageDimension, Module, Span, TypeInner,
};
use std::collections::BTreeSet;
use std::fmt::{self, Write};
use upright_core::shader::{
    BindingKind, COMBINED_SAMPLER, EntryPoint, Glsl, GlslTexture, Slot, Stage,
};

pub fn glsl(
    mut module: Module,
    layouts: &Layouts,
    entry: &EntryPoint,
    budget: &Budget,
) -> Outcome<Glsl> {
    words::lower(&mut module, layouts, budget, |global, _| {
        (global.space == AddressSpace::Immediate).then_some(View::Rows)
    })?;
    let mut textures = Textures::new(&module);
    ir::rewrite_all(&mut module, budget, &mut textures)?;
    ir::rewrite_all(&mut module, budget, &mut es::Operations)?;
    ir::compact(&mut module);
    module.functions.iter_mut().for_each(|(_, function)| es::name_long_expressions(function));
    es::name_long_expressions(&mut module.entry_points[0].function);

    es::let_driver_pick_flat_vertex(&mut module);

    let slots = |wanted: fn(&BindingKind) -> bool| -> Vec<_> {
        entry
            .bindings
            .iter()
            .filter(|binding| wanted(&binding.kind))
            .map(|binding| binding.slot)
            .collect()
    };
    let storage_blocks = slots(|kind| matches!(kind, BindingKind::Storage { .. }));
    let storage_textures = slots(|kind| matches!(kind, BindingKind::StorageTexture { .. }));
    let (text, names) =
        write(&mut module, &[&storage_blocks[..], &storage_textures].concat(), budget)?;

    let mut glsl = Glsl {
        version: if needs_310(&module) { 310 } else { 300 },
        source: fit(&text, &module, entry.stage, &storage_textures),
        uniform_blocks: Vec::new(),
        textures: Vec::new(),
        storage_blocks,
        storage_textures,
    };
    for (handle, global) in module.global_variables.iter() {
        if let (AddressSpace::Uniform, Some(name)) = (global.space, names.uniforms.get(&handle)) {
            glsl.uniform_blocks.push((unreserved(name), slot(global)));
        }
        if let Some(&(_, texture, sampler)) =
            textures.made.iter().find(|made| Some(made.0) == global.binding)
        {
            glsl.textures.push(GlslTexture {
                name: variable(slot(global), entry.stage),
                texture,
                sampler,
                texture_element: 0,
                sampler_element: 0,
                count: None,
            });
        }
    }
    Ok(glsl)
}

fn write(
    module: &mut Module,
    bound_by_macro: &[Slot],
    budget: &Budget,
) -> Outcome<(String, ReflectionInfo)> {
    // naga validates an array only in a buffer, but writes it rightly as a plain uniform.
    let uniforms = spill(module);
    let info = ir::validate(module, budget)?;
    if let Some(handle) = uniforms {
        let global = &mut module.global_variables[handle];
        (global.space, global.binding) = (AddressSpace::Immediate, None);
    }
    let numbered = |&Slot { group, binding }| {
        (naga::ResourceBinding { group, binding }, (group * COMBINED_SAMPLER + binding) as u8)
    };
    let options = Options {
        version: Version::new_gles(320),
        writer_flags: WriterFlags::ADJUST_COORDINATE_SPACE | WriterFlags::FORCE_POINT_SIZE,
        binding_map: bound_by_macro.iter().map(numbered).collect(),
        zero_initialize_workgroup_memory: true,
    };
    let shader_stage = module.entry_points[0].stage;
    let pipeline = PipelineOptions { shader_stage, entry_point: "main".into(), multiview: None };
    let policies =
        BoundsCheckPolicies { image_load: BoundsCheckPolicy::Unchecked, ..Default::default() };
    let mut text = Budgeted(String::new(), budget);
    let names = Writer::new(&mut text, module, &info, &options, &pipeline, policies)
        .and_then(|mut writer| writer.write());
    budget.spend(0)?;
    let names =
        names.map_err(|why| fault!(Span::UNDEFINED, "cannot be translated for GL: {why}"))?;
    Ok((text.0, names))
}

struct Budgeted<'a>(String, &'a Budget);

impl Write for Budgeted<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // Indentation grows with the square of the depth.
        if text == naga::back::INDENT {
            return Ok(());
        }
        self.1.spend(text.len()).map_err(|_| fmt::Error)?;
        self.0.write_str(text)
    }
}

fn has_sample_variables(module: &Module) -> bool {
    has_binding(module, |binding| {
        matches!(binding, Binding::BuiltIn(BuiltIn::SampleIndex | BuiltIn::SampleMask))
    })
}

fn needs_310(module: &Module) -> bool {
    let is_new = |ty: &TypeInner| match *ty {
        TypeInner::Array { base, .. } => {
            matches!(module.types[base].inner, TypeInner::Array { .. })
        }
        TypeInner::Image { class, .. } => {
            class.is_multisampled() || matches!(class, ImageClass::Storage { .. })
        }
        _ => false,
    };
    let gathers_cube = ir::functions(module).any(|function| {
        function.expressions.iter().any(|(_, expression)| {
            let Expression::ImageSample { image, gather: Some(_), .. } = *expression else {
                return false;
            };
            let ty =
                function.originating_global(image).map(|global| module.global_variables[global].ty);
            ty.is_some_and(|ty| {
                matches!(module.types[ty].inner, TypeInner::Image { dim: ImageDimension::Cube, .. })
            })
        })
    });
    module.entry_points[0].stage == naga::ShaderStage::Compute
        || module.types.iter().any(|(_, ty)| is_new(&ty.inner))
        || module
            .global_variables
            .iter()
            .any(|(_, global)| matches!(global.space, AddressSpace::Storage { .. }))
        || gathers_cube
        || has_sample_variables(module)
        || has_binding(module, is_per_sample)
}

/// What naga calls the variable at a slot.
fn variable(Slot { group, binding }: Slot, stage: Stage) -> String {
    let suffix = match stage {
        Stage::Vertex => "vs",
        Stage::Fragment => "fs",
        Stage::Compute => "cs",
    };
    format!("_group_{group}_binding_{binding}_{suffix}")
}

/// Moves a user's name out of the way of ours, of macros and of what WebGL forbids.
fn unreserved(name: &str) -> String {
    const RESERVED: [&str; 6] = ["upright_", "UPRIGHT_", "webgl_", "_webgl_", "GL_", "user_"];
    const LONGEST: usize = 200;
    if name.len() > LONGEST {
        let hash =
            name.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
        format!("user_long{hash:x}")
    } else if RESERVED.iter().any(|prefix| name.starts_with(prefix)) {
        format!("user_{}", name.replacen('_', "x", usize::from(name.starts_with('_'))))
    } else {
        name.into()
    }
}

fn fit(text: &str, module: &Module, stage: Stage, storage_textures: &[Slot]) -> String {
    let mut head = String::new();
    let mut extension =
        |name| _ = write!(head, "#ifdef GL_ES\n#extension {name} : require\n#endif\n");
    if has_sample_variables(module) {
        extension("GL_OES_sample_variables");
    }
    if has_binding(module, |binding| is_per_sample(binding) && binding.to_built_in().is_none()) {
        extension("GL_OES_shader_multisample_interpolation");
    }
    let (mut body, mut words) = (String::new(), BTreeSet::new());
    for line in text.lines().map(str::trim_start) {
        if line.is_empty() || line.starts_with(['#']) || line.starts_with("precision ") {
            continue;
        }
        let mut renamed = String::new();
        let mut rest = line;
        while let Some(first) = rest.chars().next() {
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let (token, after) =
                rest.split_at(rest.find(|c| is_word(c) != is_word(first)).unwrap_or(rest.len()));
            words.insert(token);
            renamed += &rename(token, stage);
            rest = after;
        }
        body += &fit_line(renamed);
    }
    // Images have no levels.
    for &slot in storage_textures {
        let call = format!("imageSize({}", variable(slot, stage));
        body = body.replace(&format!("{call}, 0)"), &format!("{call})"));
    }
    head + "precision highp float;\nprecision highp int;\n" + &polyfills::for_words(&words) + &body
}

fn rename(word: &str, stage: Stage) -> String {
    match word {
        // Draws have no first instance.
        "naga_vs_first_instance" => "0u".into(),
        "gl_SampleID" => "uint(gl_SampleID)".into(),
        "gl_SampleMaskIn" => "uint(gl_SampleMaskIn[0])".into(),
        // On Vulkan it grows with the stored row.
        "gl_PointCoord" => "vec2(gl_PointCoord.x, 1.0 - gl_PointCoord.y)".into(),
        _ if word.starts_with("_immediates_binding_") => Glsl::uniforms_name(stage).into(),
        _ => unreserved(word),
    }
}

fn fit_line(line: String) -> String {
    let number = |prefix| {
        let (before, after) = line.split_once(prefix)?;
        let (number, after) = after.split_at(after.find([',', ')'])?);
        Some((before, number.parse::<u32>().ok()?, after))
    };
    if line == "uniform uint 0u;" {
        String::new()
    } else if line.starts_with("gl_Position.yz = vec2(-gl_Position.y") {
        "UPRIGHT_POSITION(gl_Position);\n".into()
    } else if let Some(rest) = line.strip_prefix("uniform uvec4 upright_uniforms_") {
        format!("uniform highp uvec4 upright_uniforms_{rest}\n")
    } else if line.contains("= textureGather") {
        // naga gives a gather of a depth array or cube gradients, which it does not take.
        let mend = |line: String, zero| {
            let line = line.replace(&format!(", {zero}, {zero});"), ");");
            line.replace(&format!(", {zero}, {zero}, ivec2("), ", ivec2(")
        };
        ["vec2(0.0)", "vec3(0.0)"].into_iter().fold(line, mend) + "\n"
    } else if let Some(value) = line.strip_prefix("gl_SampleMask = ") {
        format!("gl_SampleMask[0] = int({});\n", value.trim_end_matches(';'))
    } else if let Some((_, _, after)) =
        number("layout(location = ").filter(|_| line.contains(" _vs2fs_"))
    {
        format!("{}\n", after.trim_start_matches(") "))
    } else if let Some((before, at, after)) =
        number("binding = ").filter(|_| line.starts_with("layout("))
    {
        let (group, binding) = (at / COMBINED_SAMPLER, at % COMBINED_SAMPLER);
        format!("{before}binding = UPRIGHT_BINDING_{group}_{binding}{after}\n")
    } else {
        line + "\n"
    }
}
