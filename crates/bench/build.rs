//! Compiles the shaders ahead of time.

#[path = "src/wgsl.rs"]
mod wgsl;

use naga::back::{pipeline_constants::process_overrides, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::{env, error::Error, fmt::Write, fs, path::Path};
use wgsl::Form::{self, Batched, Buffered, Pushed};

const ANY: &[Form] = &[Pushed, Buffered, Batched];
/// What raw Vulkan draws with. Its modules owe nothing to upright.
const RAW: &[(&str, &[Form])] = &[
    ("sprite", ANY),
    ("mesh", ANY),
    ("town", ANY),
    ("arena", ANY),
    ("depth", ANY),
    ("heavy", ANY),
    ("effect", &[Pushed, Buffered]),
    ("ui", &[Pushed]),
];

fn spirv(source: &str) -> Result<Vec<u32>, Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(source).map_err(|it| it.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let (module, info) = process_overrides(&module, &info, None, &Default::default())?;
    let flags = spv::WriterFlags::empty();
    let options = spv::Options { flags, force_loop_bounding: false, ..Default::default() };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    upright_shader::build("shaders")?;

    let mut table = String::new();
    for &(name, forms) in RAW {
        let source = fs::read_to_string(format!("shaders/{name}.wgsl"))?;
        for &form in forms {
            let words = spirv(&wgsl::in_form(&source, form))?;
            writeln!(table, "(\"{name}.wgsl\", Form::{form:?}, &{words:?}),")?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("spirv.rs"), format!("&[{table}]"))?)
}
