//! Compiles the shader, so that the app needs no compiler.

fn main() -> upright_shader::Result<()> {
    upright_shader::build("shaders")
}
