//! Compiling and linking GLSL, in two halves so that the driver can work in between.

use super::api::Api;
use super::features::NATIVE;
use arrayvec::ArrayVec;
use glow::HasContext;
use upright_core::{Result, bail};

/// The shaders of a link that has been started.
pub(crate) type Shaders = ArrayVec<glow::Shader, 2>;

/// The first line of a shader that needs this version of GLSL ES.
pub(crate) fn version_line(api: &Api, version: u32) -> &'static str {
    match (api.features.desktop(), version > 300) {
        (false, false) => "#version 300 es\n",
        (false, true) => "#version 310 es\n",
        (true, false) => "#version 330 core\n",
        (true, true) => "#version 430 core\n",
    }
}

/// Starts to build shaders, each given with its kind. It asks the driver for no outcome.
pub(crate) fn start(api: &Api, texts: &[(u32, String)]) -> Result<(glow::Program, Shaders)> {
    let (gl, program, mut shaders) = (&api.gl, api.create_program()?, Shaders::new());
    // SAFETY: the context is current, and all these objects were just made in it.
    unsafe {
        for (kind, text) in texts {
            let Ok(shader) = gl.create_shader(*kind) else {
                delete_shaders(api, program, shaders);
                api.delete_program(program);
                return Err(api.refusal());
            };
            gl.shader_source(shader, text);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
            shaders.push(shader);
        }
        if NATIVE && api.features.binaries {
            gl.program_binary_retrievable_hint(program, true);
        }
        gl.link_program(program);
    }
    Ok((program, shaders))
}

/// False only if the driver says that `finish` would have to wait.
pub(crate) fn is_done(api: &Api, program: glow::Program) -> bool {
    // SAFETY: the context is current and can be asked this, and the program is alive.
    !api.features.parallel_compile || unsafe { api.gl.get_program_completion_status(program) }
}

/// Waits for the outcome. The program stays the caller's to delete, whatever that is.
pub(crate) fn finish(api: &Api, program: glow::Program, shaders: Shaders) -> Result<()> {
    let gl = &api.gl;
    // SAFETY: the context is current, and the program and its shaders are alive.
    let log = unsafe {
        (!gl.get_program_link_status(program)).then(|| {
            let logs = shaders.iter().map(|&shader| gl.get_shader_info_log(shader));
            logs.chain([gl.get_program_info_log(program)]).collect::<String>()
        })
    };
    delete_shaders(api, program, shaders);
    let Some(log) = log else { return Ok(()) };
    api.check_reset()?;
    bail!(Shader, "the GL driver cannot build the shaders:\n{log}")
}

pub(crate) fn delete_shaders(api: &Api, program: glow::Program, shaders: Shaders) {
    for shader in shaders.into_iter().filter(|_| api.check_alive().is_ok()) {
        // SAFETY: the context is current, as it is not lost, and the shader is attached.
        unsafe {
            api.gl.detach_shader(program, shader);
            api.gl.delete_shader(shader);
        }
    }
}

/// Builds one of the backend's own programs from GLSL ES 3.00 without its first line.
pub(crate) fn build(api: &Api, vertex: &str, fragment: &str) -> Result<glow::Program> {
    let text = |body| [version_line(api, 300), body].concat();
    let texts = [(glow::VERTEX_SHADER, text(vertex)), (glow::FRAGMENT_SHADER, text(fragment))];
    let (program, shaders) = start(api, &texts)?;
    finish(api, program, shaders).inspect_err(|_| api.delete_program(program)).map(|()| program)
}
