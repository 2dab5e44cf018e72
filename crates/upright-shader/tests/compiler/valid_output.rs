//! Whatever compiles is valid for every driver that may get it.

use crate::tools::{self, glslang, sample};
use std::path::{Path, PathBuf};
use upright_core::shader::{Binding, BindingKind, EntryPoint, Member};
use upright_shader::{compile, compile_file};

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let files: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    files
}

pub fn glsl_samples() -> Vec<PathBuf> {
    let is_glsl = |file: &PathBuf| file.extension().is_some_and(|extension| extension != "wgsl");
    files(&sample("")).into_iter().filter(is_glsl).collect()
}

fn assert_none(faults: impl Iterator<Item = Result<(), String>>) {
    let faults: Vec<_> = faults.filter_map(Result::err).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn samples_and_built_in_shaders_are_valid() {
    let files = [files(&sample("")), files(&sample("../../../../shaders"))].concat();
    assert_none(
        files.iter().map(|file| tools::check(&compile_file(file).map_err(|why| why.to_string())?)),
    );
}

/// Without code, and without the sizes of members: SPIR-V does not tell a struct's padding.
fn interface(mut entry: EntryPoint) -> EntryPoint {
    (entry.spirv, entry.glsl) = (None, None);
    let blocks = entry.bindings.iter_mut().filter_map(|binding| binding.block.as_mut());
    blocks.flat_map(|block| &mut block.members).for_each(|member| member.size = 0);
    entry
}

#[test]
fn glslang_agrees_on_the_interface_of_glsl() {
    let files = glsl_samples();
    let flags: [&[&str]; 3] = [&[], &["-g"], &["--target-env", "vulkan1.2"]];
    assert_none(files.iter().flat_map(|file| flags.map(|flags| (file, flags))).map(
        |(file, flags)| {
            let name = format!("{}{flags:?}.spv", file.display());
            let mut theirs =
                compile(&name, &glslang(file, flags)).map_err(|why| why.to_string())?;
            tools::check(&theirs)?;
            let mut ours = compile_file(file).map_err(|why| why.to_string())?;
            let [ours, theirs] =
                [&mut ours, &mut theirs].map(|module| interface(module.entry_points.remove(0)));
            if ours == theirs { Ok(()) } else { Err(format!("{name}:\n{ours:?}\n{theirs:?}")) }
        },
    ));
}

#[test]
fn optimised_spirv_is_accepted() {
    assert_none(glsl_samples().iter().map(|file| {
        let name = format!("{}.spv", file.display());
        tools::check(
            &compile(&name, &tools::optimise(&glslang(file, &[])))
                .map_err(|why| why.to_string())?,
        )
    }));
}

#[test]
fn the_judges_notice_faults() {
    let good = compile_file(sample("layouts.wgsl")).unwrap();
    let faults: [fn(&mut EntryPoint); 5] = [
        |entry| entry.glsl.as_mut().unwrap().source += "float f = 1;",
        |entry| _ = entry.spirv.as_mut().unwrap().words.pop(),
        |entry| entry.bindings[0].slot.binding = 9,
        |entry| entry.bindings[0].kind = BindingKind::Sampler { comparison: false },
        |entry| {
            let Binding { block, .. } = &mut entry.bindings[2];
            let Member { offset, .. } = &mut block.as_mut().unwrap().members[1];
            *offset += 16;
        },
    ];
    for fault in faults {
        let mut module = good.clone();
        module.entry_points.truncate(1);
        fault(&mut module.entry_points[0]);
        assert!(tools::check(&module).is_err());
    }
}
