//! Has a driver pose as Zink 25, which offers `EXT_multisampled_render_to_texture` and reports the
//! samples, but draws with one.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;
use upright::gl::glow;

/// The driver's own functions.
struct Real {
    string: unsafe extern "system" fn(u32, u32) -> *const c_char,
    integer: unsafe extern "system" fn(u32, *mut i32),
    attach: unsafe extern "system" fn(u32, u32, u32, u32, i32),
    allocate: unsafe extern "system" fn(u32, u32, i32, i32),
}

static REAL: OnceLock<Real> = OnceLock::new();

fn real() -> &'static Real {
    REAL.get().expect("loaded")
}

/// It takes the place of the extension that would keep chains on the tile.
unsafe extern "system" fn string(name: u32, index: u32) -> *const c_char {
    // SAFETY: the arguments go on as they came, and glow asks only for strings that exist.
    let text = unsafe { CStr::from_ptr((real().string)(name, index)) };
    let is_fetch = text == c"GL_EXT_shader_framebuffer_fetch";
    if is_fetch { c"GL_EXT_multisampled_render_to_texture" } else { text }.as_ptr()
}

unsafe extern "system" fn integer(name: u32, value: *mut i32) {
    // SAFETY: the arguments go on as they came, and the driver would have written there.
    unsafe { if name == glow::SAMPLES { *value = 4 } else { (real().integer)(name, value) } }
}

unsafe extern "system" fn attach(
    target: u32,
    point: u32,
    kind: u32,
    name: u32,
    level: i32,
    _: i32,
) {
    // SAFETY: the arguments go on as they came.
    unsafe { (real().attach)(target, point, kind, name, level) }
}

unsafe extern "system" fn allocate(target: u32, _: i32, format: u32, width: i32, height: i32) {
    // SAFETY: the arguments go on as they came.
    unsafe { (real().allocate)(target, format, width, height) }
}

/// The function of this name, as such a driver would give it.
pub fn find(name: &CStr, load: impl Fn(&CStr) -> *const c_void) -> *const c_void {
    let names =
        [c"glGetStringi", c"glGetIntegerv", c"glFramebufferTexture2D", c"glRenderbufferStorage"];
    // SAFETY: every context has these, and the fields have their types.
    #[allow(clippy::missing_transmute_annotations)]
    REAL.get_or_init(|| unsafe {
        use std::mem::transmute as cast;
        let [a, b, c, d] = names.map(&load);
        Real { string: cast(a), integer: cast(b), attach: cast(c), allocate: cast(d) }
    });
    match name.to_bytes() {
        b"glGetStringi" => string as _,
        b"glGetIntegerv" => integer as _,
        b"glFramebufferTexture2DMultisampleEXT" => attach as _,
        b"glRenderbufferStorageMultisampleEXT" => allocate as _,
        _ => load(name),
    }
}
