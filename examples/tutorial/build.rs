fn main() -> upright_shader::Result<()> {
    upright_shader::build("shaders")
}
