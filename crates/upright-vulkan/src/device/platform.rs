//! How each windowing system's handles become a Vulkan surface.
//!
//! Opening a device makes one to find a queue that can show the window; `window` makes the rest.

use crate::device::error::failure;
use crate::device::instance::Instance;
use ash::prelude::VkResult;
use ash::{khr, vk};
use raw_window_handle::{RawDisplayHandle as Display, RawWindowHandle as Handle};
use upright_core::backend::Window;
use upright_core::{Result, error};

/// Makes a surface, which the caller destroys before the window and the instance.
pub(crate) fn create_surface(instance: &Instance, window: &dyn Window) -> Result<vk::SurfaceKHR> {
    let unavailable =
        |cause| error!(Surface, "the window has no handle ({cause}); wait until it is open");
    let display = window.display_handle().map_err(unavailable)?.as_raw();
    let handle = window.window_handle().map_err(unavailable)?.as_raw();
    // SAFETY: the handles are those of a window that is borrowed, and so alive.
    match unsafe { create_raw(instance, display, handle) } {
        Some(result) => result.map_err(|code| failure(code, "make a surface")),
        None => Err(error!(
            Surface,
            "this Vulkan driver cannot show this kind of window; use the gl backend"
        )),
    }
}

pub(crate) fn can_present(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
) -> Result<bool> {
    // SAFETY: the surface and the physical device are the instance's, and the family exists.
    unsafe { instance.surfaces.get_physical_device_surface_support(physical, family, surface) }
        .map_err(|code| failure(code, "look at the window"))
}

/// `None` if the instance lacks the extension for this window.
///
/// # Safety
/// The handles are valid.
unsafe fn create_raw(
    instance: &Instance,
    display: Display,
    window: Handle,
) -> Option<VkResult<vk::SurfaceKHR>> {
    macro_rules! surface {
        ($($extension:ident)::+, $call:ident, $info:expr) => {
            instance.extensions.has($($extension)::+::NAME).then(|| {
                let api = $($extension)::+::Instance::new(&instance.entry, &instance.raw);
                // SAFETY: the extension is enabled, and the caller vouches for the handles.
                unsafe { api.$call(&$info, None) }
            })
        };
    }
    match (display, window) {
        #[cfg(all(unix, not(target_vendor = "apple"), not(target_os = "android")))]
        (Display::Xlib(display), Handle::Xlib(window)) => {
            let display = display.display?.as_ptr();
            let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display).window(window.window);
            surface!(khr::xlib_surface, create_xlib_surface, info).or_else(|| {
                // SwiftShader has XCB surfaces only.
                // SAFETY: the caller vouches for the display.
                let connection = unsafe { xcb_connection(display) }?;
                let info = vk::XcbSurfaceCreateInfoKHR::default().connection(connection);
                surface!(khr::xcb_surface, create_xcb_surface, info.window(window.window as u32))
            })
        }
        (Display::Xcb(display), Handle::Xcb(window)) => {
            let info =
                vk::XcbSurfaceCreateInfoKHR::default().connection(display.connection?.as_ptr());
            surface!(khr::xcb_surface, create_xcb_surface, info.window(window.window.get()))
        }
        (Display::Wayland(display), Handle::Wayland(window)) => {
            let info = vk::WaylandSurfaceCreateInfoKHR::default().display(display.display.as_ptr());
            surface!(
                khr::wayland_surface,
                create_wayland_surface,
                info.surface(window.surface.as_ptr())
            )
        }
        #[cfg(windows)]
        (_, Handle::Win32(window)) => {
            let info = vk::Win32SurfaceCreateInfoKHR::default().hinstance(window.hinstance?.get());
            surface!(khr::win32_surface, create_win32_surface, info.hwnd(window.hwnd.get()))
        }
        #[cfg(target_os = "android")]
        (_, Handle::AndroidNdk(window)) => {
            let info =
                vk::AndroidSurfaceCreateInfoKHR::default().window(window.a_native_window.as_ptr());
            surface!(khr::android_surface, create_android_surface, info)
        }
        #[cfg(target_vendor = "apple")]
        (_, window) => {
            use raw_window_metal::Layer;
            // SAFETY: the caller vouches for the view, which retains its layer.
            let layer = unsafe {
                match window {
                    Handle::AppKit(window) => Layer::from_ns_view(window.ns_view),
                    Handle::UiKit(window) => Layer::from_ui_view(window.ui_view),
                    _ => return None,
                }
            };
            let info = vk::MetalSurfaceCreateInfoEXT::default().layer(layer.as_ptr().as_ptr());
            surface!(ash::ext::metal_surface, create_metal_surface, info)
        }
        #[cfg(not(target_vendor = "apple"))]
        _ => None,
    }
}

/// The XCB connection under an Xlib display.
///
/// # Safety
/// The display is open.
#[cfg(all(unix, not(target_vendor = "apple"), not(target_os = "android")))]
unsafe fn xcb_connection(display: *mut vk::Display) -> Option<*mut vk::xcb_connection_t> {
    type Getter = unsafe extern "C" fn(*mut vk::Display) -> *mut vk::xcb_connection_t;
    // SAFETY: this is the function's signature. The connection belongs to the display, and so
    // outlives the library.
    unsafe {
        let library = libloading::Library::new("libX11-xcb.so.1").ok()?;
        Some(library.get::<Getter>(b"XGetXCBConnection\0").ok()?(display))
    }
}
