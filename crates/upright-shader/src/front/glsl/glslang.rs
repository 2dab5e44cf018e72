//! The calls into glslang, and the only unsafe code of this crate.
//!
//! The safe wrapper can neither stop after preprocessing, where the limits are checked, nor mark
//! the SPIR-V with lines, which later errors need. All text that goes in is ASCII without NUL.
#![allow(unsafe_code)]

use glslang_sys as sys;
use naga::ShaderStage;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

/// What glslang said.
pub type Log = String;

/// Gives the name and text of an included file from: the name in the directive, whether that is in
/// quotes, the name of the including file, and the depth from 1 up.
pub type Include<'a> = dyn FnMut(&str, bool, &str, usize) -> Option<(String, String)> + 'a;

static LIMITS: ::glslang::limits::ResourceLimits = ::glslang::limits::DEFAULT_LIMITS;

pub fn preprocess(
    text: &str,
    stage: ShaderStage,
    mut include: &mut Include,
) -> Result<String, Log> {
    let code = c_string(text);
    let mut input = input(&code, stage);
    input.callbacks_ctx = (&raw mut include).cast();
    let shader = Shader::new(&input)?;
    // SAFETY: `input` and what it points at outlive the shader, and the text is copied at once.
    unsafe {
        if sys::glslang_shader_preprocess(shader.0, &input) == 0 {
            return Err(shader.log());
        }
        Ok(string(sys::glslang_shader_get_preprocessed_code(shader.0)))
    }
}

/// Compiles preprocessed text. Whatever has no binding or location is left without one, or at 0.
pub fn compile(text: &str, stage: ShaderStage) -> Result<Vec<u32>, Log> {
    use sys::glslang_shader_options_t as Options;
    let code = c_string(text);
    let input = input(&code, stage);
    let relaxed =
        Options::VULKAN_RULES_RELAXED | Options::AUTO_MAP_BINDINGS | Options::AUTO_MAP_LOCATIONS;
    let shader = Shader::new(&input)?;
    // SAFETY: the program is dropped before its shader, and that before `input`. SPIR-V is made
    // only for the stage that was linked. Zeros are valid options: false, and null strings.
    unsafe {
        sys::glslang_shader_set_options(shader.0, relaxed.0);
        sys::glslang_shader_set_preprocessed_code(shader.0, code.as_ptr());
        if sys::glslang_shader_parse(shader.0, &input) == 0 {
            return Err(shader.log());
        }
        let program = Program(sys::glslang_program_create());
        sys::glslang_program_add_shader(program.0, shader.0);
        if sys::glslang_program_link(program.0, input.messages.0) == 0 {
            return Err(string(sys::glslang_program_get_info_log(program.0)));
        }
        let mut options: sys::glslang_spv_options_t = std::mem::zeroed();
        (options.generate_debug_info, options.disable_optimizer) = (true, true);
        sys::glslang_program_SPIRV_generate_with_options(program.0, input.stage, &mut options);
        // It goes on after what it cannot translate, and says so only here.
        let said = string(sys::glslang_program_SPIRV_get_messages(program.0));
        if let Some(line) = said.lines().find(|line| !line.starts_with("warning")) {
            return Err(format!("ERROR: {line}"));
        }
        let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program.0)];
        sys::glslang_program_SPIRV_get(program.0, words.as_mut_ptr());
        Ok(words)
    }
}

fn input(code: &CStr, stage: ShaderStage) -> sys::glslang_input_t {
    use sys::glslang_messages_t as Messages;
    sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage: match stage {
            ShaderStage::Vertex => sys::glslang_stage_t::Vertex,
            ShaderStage::Fragment => sys::glslang_stage_t::Fragment,
            _ => sys::glslang_stage_t::Compute,
        },
        client: sys::glslang_client_t::Vulkan,
        client_version: sys::glslang_target_client_version_t::Vulkan1_1,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_3,
        code: code.as_ptr(),
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages: Messages::SPV_RULES
            | Messages::VULKAN_RULES
            | Messages::SUPPRESS_WARNINGS
            | Messages::DISPLAY_ERROR_COLUMN,
        // The limits are a transparent wrapper of this struct.
        resource: (&raw const LIMITS).cast(),
        // Without callbacks, glslang would read files itself.
        callbacks: sys::glsl_include_callbacks_t {
            include_local: Some(include::<true>),
            include_system: Some(include::<false>),
            free_include_result: Some(free_included),
        },
        callbacks_ctx: null_mut(),
    }
}

struct Shader(*mut sys::glslang_shader_t);

impl Shader {
    /// glslang keeps a pointer into `input`, which must outlive the shader and not move.
    fn new(input: &sys::glslang_input_t) -> Result<Self, Log> {
        ::glslang::Compiler::acquire().ok_or("ERROR: glslang cannot start")?;
        // SAFETY: glslang has started, and the input's code is a string.
        Ok(Self(unsafe { sys::glslang_shader_create(input) }))
    }

    fn log(&self) -> Log {
        // SAFETY: the shader is alive, and owns the string.
        unsafe { string(sys::glslang_shader_get_info_log(self.0)) }
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::glslang_shader_delete(self.0) }
    }
}

struct Program(*mut sys::glslang_program_t);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::glslang_program_delete(self.0) }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// # Safety
/// `text` is null or a C string.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// An included file, with the strings that glslang's part points at.
#[repr(C)]
struct Included(sys::glsl_include_result_t, [CString; 2]);

unsafe extern "C" fn include<const IS_QUOTED: bool>(
    context: *mut c_void,
    name: *const c_char,
    includer: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: glslang passes two strings, and the context, which is null or set by `preprocess`.
    let (find, name, includer) =
        unsafe { (context.cast::<&mut Include>().as_mut(), string(name), string(includer)) };
    let Some((name, text)) = find.and_then(|find| find(&name, IS_QUOTED, &includer, depth)) else {
        return null_mut();
    };
    let empty =
        sys::glsl_include_result_t { header_name: null(), header_data: null(), header_length: 0 };
    let mut included = Box::new(Included(empty, [c_string(&name), c_string(&text)]));
    let Included(result, [name, text]) = &mut *included;
    (result.header_name, result.header_data) = (name.as_ptr(), text.as_ptr());
    result.header_length = text.count_bytes();
    Box::into_raw(included).cast()
}

unsafe extern "C" fn free_included(_: *mut c_void, it: *mut sys::glsl_include_result_t) -> c_int {
    // SAFETY: glslang gives back, once, what `include` gave it.
    drop(unsafe { Box::from_raw(it.cast::<Included>()) });
    0
}
