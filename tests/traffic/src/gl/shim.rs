//! A loader of GL's functions that tells this thread's `Tiler` of each call that moves an image.

use super::tiler::{Image, Tiler};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use upright::gl::glow;

thread_local! {
    pub static TILER: RefCell<Tiler> = RefCell::default();
}

/// Each function tells the tiler, and then runs the driver's.
macro_rules! watch {
    (|$gpu:ident| $($name:ident($($argument:ident: $type:ty),*) $tell:expr;)+) => {
        /// What to call in place of the driver's function of this name.
        #[allow(non_snake_case)]
        pub fn watched(name: &CStr, real: *const c_void) -> *const c_void {$(
            if name.to_bytes() == stringify!($name).as_bytes() {
                type Real = unsafe extern "system" fn($($type),*);
                thread_local!(static REAL: Cell<Option<Real>> = const { Cell::new(None) });
                unsafe extern "system" fn $name($($argument: $type),*) {
                    TILER.with_borrow_mut(|$gpu| {
                        $tell;
                    });
                    // SAFETY: the arguments go on as they came.
                    unsafe { REAL.get().expect("loaded")($($argument),*) }
                }
                // SAFETY: this is the type of the function of that name; null becomes `None`.
                REAL.set(unsafe { std::mem::transmute::<*const c_void, Option<Real>>(real) });
                return $name as *const c_void;
            })+
            real
        }
    };
}

fn listed(count: i32, items: *const u32) -> Vec<u32> {
    // SAFETY: both come from a slice that glow was given.
    unsafe { std::slice::from_raw_parts(items, count as usize) }.to_vec()
}

watch! { |gpu|
    glActiveTexture(unit: u32) gpu.unit = unit - glow::TEXTURE0;
    glBindTexture(target: u32, name: u32) gpu.textures.insert(gpu.unit, name);
    glBindRenderbuffer(target: u32, name: u32) gpu.renderbuffer = name;
    glBindFramebuffer(target: u32, name: u32) gpu.bind_framebuffer(target, name);
    glDeleteFramebuffers(count: i32, names: *const u32)
        listed(count, names).into_iter().for_each(|name| gpu.delete_framebuffer(name));
    glUseProgram(name: u32) gpu.program = name;
    glDeleteProgram(name: u32) gpu.sampled_units.remove(&name);
    glUniform1i(location: i32, unit: u32)
        gpu.sampled_units.entry(gpu.program).or_default().push(unit);
    glTexStorage2D(target: u32, levels: i32, format: u32, width: i32, height: i32)
        gpu.allocate(gpu.bound_texture(), format, width, height, 1);
    glTexStorage2DMultisample(target: u32, samples: i32, format: u32, w: i32, h: i32, fixed: u8)
        gpu.allocate(gpu.bound_texture(), format, w, h, samples);
    glRenderbufferStorageMultisample(target: u32, samples: i32, format: u32, w: i32, h: i32)
        gpu.allocate(Image::Renderbuffer(gpu.renderbuffer), format, w, h, samples);
    glRenderbufferStorageMultisampleEXT(target: u32, samples: i32, format: u32, w: i32, h: i32)
        gpu.allocate(Image::Renderbuffer(gpu.renderbuffer), format, w, h, samples);
    glFramebufferRenderbuffer(target: u32, point: u32, kind: u32, name: u32)
        gpu.attach(point, Image::Renderbuffer(name));
    glFramebufferTexture2D(target: u32, point: u32, kind: u32, name: u32, level: i32)
        gpu.attach(point, Image::Texture(name));
    glFramebufferTexture2DMultisampleEXT(
        target: u32, point: u32, kind: u32, name: u32, level: i32, samples: i32
    ) gpu.attach(point, Image::Texture(name));
    glClearBufferfv(kind: u32, index: u32, value: *const f32) gpu.clear(match kind {
        glow::COLOR => glow::COLOR_ATTACHMENT0 + index,
        _ => glow::DEPTH_ATTACHMENT,
    });
    glDrawArrays(mode: u32, first: i32, count: i32) gpu.draw();
    glDrawElements(mode: u32, count: i32, kind: u32, at: usize) gpu.draw();
    glInvalidateFramebuffer(target: u32, count: i32, points: *const u32)
        gpu.invalidate(target, &listed(count, points));
    glBlitFramebuffer(
        a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32, h: i32, bits: u32, filter: u32
    ) gpu.blit(bits);
    glDrawBuffers(count: i32, buffers: *const u32) gpu.end_pass();
    glReadPixels(x: i32, y: i32, w: i32, h: i32, format: u32, kind: u32, to: *mut u8) gpu.end_pass();
    glFlush() gpu.end_pass();
    glFinish() gpu.end_pass();
}
