//! Raw GL's programs, whose shaders are written by hand. They store the top row first, as the
//! other libraries do.

use crate::player::Result;
use crate::scene::{Pipeline, Scene, Shader};
use glow::HasContext;

const SOURCES: [(Shader, &str); 3] = [
    (Shader::SPRITE, include_str!("sprite.glsl")),
    (Shader::TOWN, include_str!("town.glsl")),
    (Shader::EFFECT, include_str!("effect.glsl")),
];

/// The group and binding of each texture and block.
const PLACES: [(&str, u32, u32); 10] = [
    ("image", 0, 0),
    ("glow", 0, 2),
    ("View", 0, 0),
    ("near", 0, 1),
    ("middle", 0, 2),
    ("far", 0, 3),
    ("Material", 1, 0),
    ("albedo", 1, 1),
    ("detail", 1, 2),
    ("Skeleton", 2, 0),
];

/// The texture unit or block binding of a resource.
pub fn unit(group: u32, binding: u32) -> u32 {
    4 * group + binding
}

pub fn has_shaders(scene: &Scene) -> bool {
    scene.pipelines.iter().all(|pipeline| source(pipeline.shader).is_some())
}

fn source(shader: Shader) -> Option<&'static str> {
    SOURCES.iter().find(|(known, _)| *known == shader).map(|(_, source)| *source)
}

pub struct Program {
    pub name: glow::Program,
    /// `None` where uniforms go by buffer ranges.
    pub uniforms: Option<glow::UniformLocation>,
}

/// Leaves the program in use.
pub fn link(gl: &glow::Context, desc: &Pipeline, buffer_ranges: bool) -> Result<Program> {
    let ranges = if buffer_ranges { "#define BUFFER_RANGES" } else { "" };
    let text = source(desc.shader).ok_or("the shader has no GLSL")?;
    let stages = [
        (glow::VERTEX_SHADER, "#define VERTEX\n#define VARYING out", desc.vertex),
        (glow::FRAGMENT_SHADER, "#define VARYING in", desc.fragment.unwrap_or_default()),
    ];
    // SAFETY: the context is current, and every name comes from it.
    unsafe {
        let name = gl.create_program()?;
        for (stage, defines, entry) in stages {
            let shader = gl.create_shader(stage)?;
            let top = format!("#version 300 es\n{ranges}\n{defines}\n#define ENTRY_{entry}");
            gl.shader_source(shader, &format!("{top}\nprecision highp float;\n{text}"));
            gl.compile_shader(shader);
            gl.attach_shader(name, shader);
            gl.delete_shader(shader);
        }
        gl.link_program(name);
        if !gl.get_program_link_status(name) {
            return Err(gl.get_program_info_log(name).into());
        }
        gl.use_program(Some(name));
        for (resource, group, binding) in PLACES {
            if let Some(block) = gl.get_uniform_block_index(name, resource) {
                gl.uniform_block_binding(name, block, unit(group, binding));
            } else if let Some(texture) = gl.get_uniform_location(name, resource) {
                gl.uniform_1_i32(Some(&texture), unit(group, binding) as i32);
            }
        }
        Ok(Program { name, uniforms: gl.get_uniform_location(name, "uniforms") })
    }
}
