//! Compiles upright's shaders ahead of time.

fn main() {
    #[cfg(feature = "upright")]
    upright_shader::build("shaders").expect("the shaders compile");
}
