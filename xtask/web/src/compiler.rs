//! Compiles GLSL for the conformance suite, since glslang does not run in a browser.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use upright_shader::Compiler;

/// The request holds a name and a text, or those of a vertex and a fragment shader to link, with
/// NUL between them. The answer has a line of hexadecimal for each shader, or else `!` and the
/// error. No file is read.
pub fn answer(request: &str) -> String {
    let modules = match Vec::from_iter(request.split('\0'))[..] {
        [name, text] => upright_shader::compile(name, text.as_bytes()).map(|only| vec![only]),
        [vertex, vertex_text, fragment, fragment_text] => {
            let files = [(vertex, vertex_text), (fragment, fragment_text)];
            let files =
                HashMap::from(files.map(|(name, text)| (PathBuf::from(name), Vec::from(text))));
            let compiler = Compiler::new().resolver(move |path| {
                files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
            });
            compiler.link(vertex, fragment).map(Vec::from)
        }
        _ => return "!the request holds no shader".into(),
    };
    let line =
        |bytes: Vec<u8>| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))) + "\n";
    match modules {
        Ok(modules) => modules.iter().map(|module| line(module.encode())).collect(),
        Err(error) => format!("!{error}"),
    }
}
