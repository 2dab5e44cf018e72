//! Compiles the shaders ahead of time.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    upright_shader::build("shaders")?;

    // Raw Vulkan's modules owe nothing to upright.
    let pushed = include_str!("shaders/sprite.wgsl");
    let buffered = pushed.replace("var<immediate>", "@group(1) @binding(0) var<uniform>");
    for (name, source) in [("pushed.spv", pushed), ("buffered.spv", &buffered)] {
        let module = naga::front::wgsl::parse_str(source)?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
        let words = spv::write_vec(&module, &info, &options, None)?;
        let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name), bytes)?;
    }
    Ok(())
}
