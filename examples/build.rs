//! Compiles the examples' shaders, so that only `shade` runs a compiler, and makes their sample data.

mod sample_textures;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    upright_shader::build("shaders")?;
    Ok(sample_textures::write(std::env::var("OUT_DIR")?.as_ref())?)
}
