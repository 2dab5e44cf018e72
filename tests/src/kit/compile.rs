//! Compiles a case's shaders. A browser has no GLSL compiler, so there the test server does that.

use upright::{Result, Shader};

#[cfg(not(target_arch = "wasm32"))]
pub fn compile(name: &str, source: &str) -> Result<Shader> {
    Shader::compile(name, source)
}

#[cfg(target_arch = "wasm32")]
pub fn compile(name: &str, source: &str) -> Result<Shader> {
    if name.ends_with(".wgsl") {
        return Shader::compile(name, source);
    }
    on_server(&[name, source]).map(|[only]| only)
}

/// Links a vertex and a fragment shader in GLSL.
#[cfg(not(target_arch = "wasm32"))]
pub fn linked(vertex: &str, fragment: &str) -> Result<[Shader; 2]> {
    let texts = [vertex, fragment].map(Vec::from);
    let read =
        move |path: &std::path::Path| Ok(texts[usize::from(path.ends_with("case.frag"))].clone());
    upright::ShaderCompiler::new().resolver(read).link("case.vert", "case.frag")
}

/// Links a vertex and a fragment shader in GLSL.
#[cfg(target_arch = "wasm32")]
pub fn linked(vertex: &str, fragment: &str) -> Result<[Shader; 2]> {
    on_server(&["case.vert", vertex, "case.frag", fragment])
}

#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code)]
fn on_server<const N: usize>(names_and_texts: &[&str]) -> Result<[Shader; N]> {
    let answer = web_sys::XmlHttpRequest::new().and_then(|request| {
        request.open_with_async("POST", "/compile", false)?;
        request.send_with_opt_str(Some(&names_and_texts.join("\0")))?;
        request.response_text()
    });
    let answer = answer.ok().flatten().expect("the test server answers");
    if let Some(message) = answer.strip_prefix('!') {
        return Err(upright::Error::new(upright::ErrorKind::Shader, message));
    }
    let load = |line: &str| {
        let byte = |at| u8::from_str_radix(&line[at..at + 2], 16).expect("hexadecimal");
        let bytes = Vec::from_iter((0..line.len()).step_by(2).map(byte));
        // SAFETY: the server that gave this program compiled them.
        unsafe { Shader::from_compiled(&bytes) }
    };
    let shaders = answer.lines().map(load).collect::<Result<Vec<_>>>()?;
    Ok(shaders.try_into().expect("a shader for each file"))
}
