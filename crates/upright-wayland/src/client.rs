//! A surface's frame callback, through the system's `libwayland-client`.
//!
//! Its event goes to a queue of our own, so the windowing crate never sees it, and none of that
//! crate's handlers run here.

use libloading::Library;
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::time::{Duration, Instant};
use std::{cell::Cell, rc::Rc};
use upright_core::backend::Window;

type Object = *mut c_void;
type Listener = extern "C" fn(data: Object, callback: Object, milliseconds: u32);

/// The number of the request `wl_surface.frame`.
const FRAME: u32 = 3;

macro_rules! symbols {
    ($($name:ident: $kind:ty,)+) => {
        struct Api {
            $($name: $kind,)+
            _library: Library,
        }

        impl Api {
            fn load() -> Option<Self> {
                // SAFETY: the library is Wayland's, these are the types in its header, and it stays
                // loaded beside them.
                unsafe {
                    let library = Library::new("libwayland-client.so.0").ok()?;
                    Some(Self {
                        $($name: *library.get(stringify!($name).as_bytes()).ok()?,)+
                        _library: library,
                    })
                }
            }
        }
    };
}

symbols! {
    wl_callback_interface: Object,
    wl_display_cancel_read: unsafe extern "C" fn(Object),
    wl_display_create_queue: unsafe extern "C" fn(Object) -> Object,
    wl_display_dispatch_queue_pending: unsafe extern "C" fn(Object, Object) -> c_int,
    wl_display_flush: unsafe extern "C" fn(Object) -> c_int,
    wl_display_get_fd: unsafe extern "C" fn(Object) -> c_int,
    wl_display_prepare_read_queue: unsafe extern "C" fn(Object, Object) -> c_int,
    wl_display_read_events: unsafe extern "C" fn(Object) -> c_int,
    wl_event_queue_destroy: unsafe extern "C" fn(Object),
    wl_proxy_add_listener: unsafe extern "C" fn(Object, *const Listener, *const c_void) -> c_int,
    wl_proxy_create_wrapper: unsafe extern "C" fn(Object) -> Object,
    wl_proxy_destroy: unsafe extern "C" fn(Object),
    wl_proxy_marshal_constructor: unsafe extern "C" fn(Object, u32, Object, ...) -> Object,
    wl_proxy_set_queue: unsafe extern "C" fn(Object, Object),
    wl_proxy_wrapper_destroy: unsafe extern "C" fn(Object),
}

pub(crate) struct FrameCallback {
    api: Api,
    display: Object,
    queue: Object,
    /// Stands for the window's surface, and sends what it makes to `queue`.
    surface: Object,
    /// Null while none is awaited.
    callback: Object,
    is_done: Rc<Cell<bool>>,
    /// Keeps the display and the surface alive.
    _window: Rc<dyn Window>,
}

static LISTENER: Listener = {
    extern "C" fn done(is_done: Object, _: Object, _: u32) {
        // SAFETY: it is the flag of the `FrameCallback` that is dispatching its queue.
        unsafe { &*is_done.cast::<Cell<bool>>() }.set(true);
    }
    done
};

impl FrameCallback {
    pub fn new(window: &Rc<dyn Window>) -> Option<Self> {
        let (RawDisplayHandle::Wayland(display), RawWindowHandle::Wayland(surface)) =
            (window.display_handle().ok()?.as_raw(), window.window_handle().ok()?.as_raw())
        else {
            return None;
        };
        let (api, display) = (Api::load()?, display.display.as_ptr());
        // SAFETY: the display and the surface are those of a window that is alive.
        let (queue, surface) = unsafe {
            let queue = (api.wl_display_create_queue)(display);
            (queue, (api.wl_proxy_create_wrapper)(surface.surface.as_ptr()))
        };
        let (callback, is_done, _window) = (null_mut(), Rc::default(), window.clone());
        let new = Self { api, display, queue, surface, callback, is_done, _window };
        if queue.is_null() || surface.is_null() {
            return None;
        }
        // SAFETY: both were just made, on one display.
        unsafe { (new.api.wl_proxy_set_queue)(surface, queue) };
        Some(new)
    }

    pub fn is_pending(&self) -> bool {
        !self.callback.is_null()
    }

    /// Asks for an answer to the surface's next commit.
    pub fn request(&mut self) {
        self.forget();
        let (api, new_id) = (&self.api, null_mut::<c_void>());
        // SAFETY: this is the request's one argument. Only `wait` dispatches the queue, so the event
        // cannot come before the listener, and the flag outlives the callback.
        unsafe {
            let interface = api.wl_callback_interface;
            self.callback =
                (api.wl_proxy_marshal_constructor)(self.surface, FRAME, interface, new_id);
            if self.is_pending() {
                let is_done = Rc::as_ptr(&self.is_done).cast();
                (api.wl_proxy_add_listener)(self.callback, &LISTENER, is_done);
            }
        }
    }

    /// Whether no answer is missing by the deadline. Even after that, it reads what has arrived.
    pub fn wait(&mut self, deadline: Instant) -> bool {
        let mut may_read = true;
        while self.is_pending() {
            // SAFETY: the queue is the display's.
            let dispatched =
                unsafe { (self.api.wl_display_dispatch_queue_pending)(self.display, self.queue) };
            if self.is_done.take() {
                self.forget();
            } else if dispatched < 0 || !may_read {
                return false;
            } else {
                let left = deadline.saturating_duration_since(Instant::now());
                may_read = self.read(left) && !left.is_zero();
            }
        }
        true
    }

    /// Moves events from the socket to their queues. False if the connection is broken.
    fn read(&self, patience: Duration) -> bool {
        let Self { api, display, queue, .. } = self;
        // SAFETY: the queue is the display's, and a read that was prepared is done or cancelled.
        unsafe {
            // Another thread has queued events for us.
            if (api.wl_display_prepare_read_queue)(*display, *queue) != 0 {
                return true;
            }
            (api.wl_display_flush)(*display);
            if is_readable((api.wl_display_get_fd)(*display), patience) {
                return (api.wl_display_read_events)(*display) == 0;
            }
            (api.wl_display_cancel_read)(*display);
        }
        true
    }

    fn forget(&mut self) {
        if self.is_pending() {
            // SAFETY: it is ours, and is not used again.
            unsafe { (self.api.wl_proxy_destroy)(self.callback) };
            self.callback = null_mut();
        }
    }
}

impl Drop for FrameCallback {
    fn drop(&mut self) {
        self.forget();
        // SAFETY: they are ours, the window is still alive, and the queue goes after its proxies.
        unsafe {
            if !self.surface.is_null() {
                (self.api.wl_proxy_wrapper_destroy)(self.surface);
            }
            if !self.queue.is_null() {
                (self.api.wl_event_queue_destroy)(self.queue);
            }
        }
    }
}

#[cfg(unix)]
fn is_readable(file: c_int, patience: Duration) -> bool {
    #[repr(C)]
    struct PollFd {
        file: c_int,
        wanted: i16,
        found: i16,
    }
    #[cfg(target_os = "linux")]
    type Count = std::ffi::c_ulong;
    #[cfg(not(target_os = "linux"))]
    type Count = std::ffi::c_uint;
    unsafe extern "C" {
        fn poll(files: *mut PollFd, count: Count, milliseconds: c_int) -> c_int;
    }
    const POLLIN: i16 = 1;
    let milliseconds = patience.as_micros().div_ceil(1000).try_into().unwrap_or(c_int::MAX);
    // SAFETY: there is one structure, as the count says.
    unsafe { poll(&mut PollFd { file, wanted: POLLIN, found: 0 }, 1, milliseconds) > 0 }
}

#[cfg(not(unix))]
fn is_readable(_: c_int, _: Duration) -> bool {
    unreachable!("only Unix has the library")
}
