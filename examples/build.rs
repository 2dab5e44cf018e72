//! Compiles the examples' shaders, so that only `shade` runs a compiler.

fn main() -> upright_shader::Result<()> {
    upright_shader::build("shaders")
}
