//! Compiles the shaders, so that the program needs no compiler.

fn main() -> Result<(), upright_shader::Error> {
    upright_shader::build("shaders")
}
