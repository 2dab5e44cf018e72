//! A native ES context, for raw GL and for wgpu where its own will not do.

use crate::player::Result;
use glutin::api::egl::{device::Device, display::Display};
use glutin::display::{AsRawDisplay, GlDisplay, RawDisplay};
use std::ffi::{CString, c_void};
use std::{mem::ManuallyDrop, ptr::null};

/// Makes a robust context current for the rest of the process, and returns its loader. glutin asks
/// for robustness with attributes that Mesa 22 refuses on ES, so this calls EGL itself.
#[allow(irrefutable_let_patterns, reason = "upright's features decide glutin's other displays")]
pub fn robust_context() -> Result<impl Fn(&str) -> *const c_void> {
    const CLIENT_VERSION: i32 = 0x3098;
    const ROBUST_ACCESS_EXT: i32 = 0x30bf;
    const NONE: i32 = 0x3038;
    let software = |device: &Device| device.extensions().contains("EGL_MESA_device_software");
    let device = Device::query_devices()?.min_by_key(software).ok_or("EGL has no device")?;
    let attributes = [CLIENT_VERSION, 3, ROBUST_ACCESS_EXT, 1, NONE];
    // SAFETY: the display is initialised, and the list is ended.
    unsafe {
        let display = ManuallyDrop::new(Display::with_device(&device, None)?);
        let (egl, RawDisplay::Egl(raw)) = (display.egl(), display.raw_display()) else {
            return Err("the display is not EGL's".into());
        };
        let context = egl.CreateContext(raw, null(), null(), attributes.as_ptr());
        if context.is_null() || egl.MakeCurrent(raw, null(), null(), context) == 0 {
            return Err(format!("no robust ES 3 context: EGL error {:#x}", egl.GetError()).into());
        }
        Ok(move |name: &str| CString::new(name).map_or(null(), |it| display.get_proc_address(&it)))
    }
}
