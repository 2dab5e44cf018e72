//! A window that is never shown, since WGL makes no context without one.

use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, Win32WindowHandle, WindowHandle,
};
use std::{num::NonZeroIsize, ptr::null};
use upright_core::{Result, error};

type Procedure = unsafe extern "system" fn(isize, u32, usize, isize) -> isize;

/// `WNDCLASSA`.
#[repr(C)]
struct Class {
    style: u32,
    procedure: Procedure,
    extra_bytes: [i32; 2],
    instance: isize,
    icon_cursor_and_brush: [isize; 3],
    menu: *const u8,
    name: *const u8,
}

#[link(name = "user32")]
unsafe extern "system" {
    fn RegisterClassA(class: *const Class) -> u16;
    fn CreateWindowExA(
        extended_style: u32,
        class: *const u8,
        title: *const u8,
        style: u32,
        x: i32,
        y: i32,
        width: i32,
        height: i32,
        parent: isize,
        menu: isize,
        instance: isize,
        data: *const u8,
    ) -> isize;
    fn DefWindowProcA(window: isize, message: u32, first: usize, second: isize) -> isize;
    fn DestroyWindow(window: isize) -> i32;
}

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleA(name: *const u8) -> isize;
}

pub struct HiddenWindow(Win32WindowHandle);

impl HiddenWindow {
    pub fn new() -> Result<Self> {
        const OWN_DEVICE_CONTEXT: u32 = 0x20;
        const POPUP: u32 = 0x8000_0000;
        let name = c"upright".as_ptr().cast();
        // SAFETY: the name ends with a NUL and lives for good, and all other pointers may be null.
        // Registering the class again fails, and harms nothing.
        let (instance, window) = unsafe {
            let instance = GetModuleHandleA(null());
            RegisterClassA(&Class {
                style: OWN_DEVICE_CONTEXT,
                procedure: DefWindowProcA,
                extra_bytes: [0; 2],
                instance,
                icon_cursor_and_brush: [0; 3],
                menu: null(),
                name,
            });
            (instance, CreateWindowExA(0, name, name, POPUP, 0, 0, 1, 1, 0, 0, instance, null()))
        };
        let window = NonZeroIsize::new(window).ok_or_else(|| {
            let why = std::io::Error::last_os_error();
            error!(NoDevice, "GL needs a hidden window, and none could be made ({why}); use Vulkan")
        })?;
        let mut handle = Win32WindowHandle::new(window);
        handle.hinstance = NonZeroIsize::new(instance);
        Ok(Self(handle))
    }
}

impl HasWindowHandle for HiddenWindow {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        // SAFETY: the window lives as long as `self`.
        Ok(unsafe { WindowHandle::borrow_raw(self.0.into()) })
    }
}

impl HasDisplayHandle for HiddenWindow {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Ok(DisplayHandle::windows())
    }
}

impl Drop for HiddenWindow {
    fn drop(&mut self) {
        // SAFETY: this thread made the window, and nothing uses it any more.
        unsafe { DestroyWindow(self.0.hwnd.get()) };
    }
}
