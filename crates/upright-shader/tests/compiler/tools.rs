//! The independent judges. A missing tool fails the test; `cargo xtask test` installs them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use upright_core::shader::{EntryPoint, Glsl, Module, Stage};

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders").join(name)
}

/// A sample's entry point.
pub fn entry(file: &str, name: &str) -> EntryPoint {
    let module = upright_shader::compile_file(sample(file)).unwrap();
    module.entry_points.into_iter().find(|entry| entry.name == name).unwrap()
}

/// A new folder that is removed when this is dropped.
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name =
            format!("shader-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(&folder).unwrap();
        Self(folder)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.0.join(name);
        std::fs::write(&file, contents).unwrap();
        file
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().unwrap_or_else(|why| panic!("cannot run {command:?}: {why}"));
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(()) } else { Err(said) }
}

/// What glslang makes of a GLSL file.
pub fn glslang(file: &Path, flags: &[&str]) -> Vec<u8> {
    let scratch = Scratch::new();
    let out = scratch.0.join("out.spv");
    let mut command = Command::new("glslangValidator");
    run(command.arg("-V").args(flags).arg(file).arg("-o").arg(&out))
        .unwrap_or_else(|said| panic!("{said}"));
    std::fs::read(out).unwrap()
}

pub fn optimise(spirv: &[u8]) -> Vec<u8> {
    let scratch = Scratch::new();
    let file = scratch.write("in.spv", spirv);
    run(Command::new("spirv-opt").arg("-O").arg(&file).arg("-o").arg(&file)).unwrap();
    std::fs::read(file).unwrap()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Checks every variant of every entry point.
pub fn check(module: &Module) -> Result<(), String> {
    for entry in &module.entry_points {
        check_spirv(entry)
            .and_then(|()| {
                let mut variants =
                    entry.glsl.iter().flat_map(|it| [it].into_iter().chain(it.on_tile.as_deref()));
                variants.try_for_each(|glsl| check_glsl(entry, glsl))
            })
            .map_err(|said| format!("{}, {}: {said}", module.name, entry.name))?;
    }
    xtask_shaders::check(module)
}

fn check_spirv(entry: &EntryPoint) -> Result<(), String> {
    let (spirv, scratch) = (entry.spirv.as_ref().unwrap(), Scratch::new());
    let variants = [spirv].into_iter().chain(spirv.on_tile.as_deref());
    for words in
        variants.flat_map(|it| it.spilled.iter().map(|spilled| &spilled.words).chain([&it.words]))
    {
        let file = scratch.write("out.spv", bytes(words));
        run(Command::new("spirv-val").args(["--target-env", "vulkan1.1"]).arg(file))?;
    }
    Ok(())
}

/// The text as the GL backend completes it.
fn complete(entry: &EntryPoint, glsl: &Glsl, version: &str) -> String {
    let mut text = format!("#version {version}\n#define UPRIGHT_POSITION(p) p.y = -p.y\n");
    text += "#define UPRIGHT_FLIPPED 1u\n";
    for (unit, slot) in glsl.storage_blocks.iter().chain(&glsl.storage_textures).enumerate() {
        text += &format!("#define UPRIGHT_BINDING_{}_{} {unit}\n", slot.group, slot.binding);
    }
    let tile = entry.bindings.iter().filter(|it| it.at_own_pixel);
    let tile = tile.map(|it| format!("TILE_{}_{}", it.slot.group, it.slot.binding));
    let colors = entry.outputs.iter().map(|it| format!("COLOR_{}", it.location));
    for (location, name) in tile.chain(colors).enumerate() {
        text += &format!("#define UPRIGHT_{name} {location}\n");
    }
    // glslang has no framebuffer fetch.
    text + &glsl.source.replace(") inout highp", ") out highp")
}

fn check_glsl(entry: &EntryPoint, glsl: &Glsl) -> Result<(), String> {
    let scratch = Scratch::new();
    let extension = match entry.stage {
        Stage::Vertex => "vert",
        Stage::Fragment => "frag",
        Stage::Compute => "comp",
    };
    let versions = ["300 es", "330 core", "310 es", "320 es", "430 core"];
    // glslang knows the extensions for samples only from 310 up, though they are written for 300.
    let is_old = glsl.version == 300 && !glsl.source.contains("GL_OES_sample_variables");
    let versions = &versions[if is_old { 0 } else { 2 }..];
    // Older glslangs lack these extensions. The conformance suite gives such shaders to drivers.
    if glsl.source.contains("GL_EXT_texture_shadow_lod") {
        return Ok(());
    }
    let desktop_only =
        ["_clip_cull_distance", "GL_NV_image_formats"].iter().any(|it| glsl.source.contains(it));
    let versions = versions.iter().filter(|version| !(desktop_only && version.ends_with("es")));
    let file = |version: &&str| {
        scratch.write(&format!("{version}.{extension}"), complete(entry, glsl, version))
    };
    run(Command::new("glslangValidator").args(versions.map(file)))
        .map_err(|said| format!("{said}\n{}", glsl.source))?;
    let names = glsl
        .uniform_blocks
        .iter()
        .map(|block| &block.0)
        .chain(glsl.textures.iter().map(|texture| &texture.name));
    match names.into_iter().find(|name| !glsl.source.contains(&format!(" {name}"))) {
        Some(name) => Err(format!("{name} is not declared")),
        None => Ok(()),
    }
}
