//! GL's functions, the making and deleting of its objects, and its errors.
//!
//! Every error is read sooner or later. One that belongs to an allocation fails that allocation.
//! Any other is kept until `take_failure` reports it, so that none passes in silence.

use super::debug::Debugger;
use super::features::{Features, NATIVE};
use super::platform::Extensions;
use super::workarounds::Workarounds;
use glow::HasContext;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use upright_core::{Error, ErrorKind, Result, backend::DriverUsage, error};

/// Allocations from this size up may fail in other words than "out of memory", or in none.
pub(crate) const LARGE: u64 = 1 << 20;

/// All that it takes to call GL.
pub(crate) struct Api {
    pub gl: Arc<glow::Context>,
    pub extensions: Extensions,
    pub features: Features,
    pub workarounds: Workarounds,
    pub debugger: Debugger,
    lost: Cell<bool>,
    /// The first error that no call has reported yet.
    failure: RefCell<Option<Error>>,
    /// Whether anything but a buffer or query has been made since errors were last read.
    untried: Cell<bool>,
    alive: [Cell<usize>; KINDS.len()],
    created: Cell<u64>,
}

macro_rules! objects {
    ($($kind:ident $plural:literal $create:ident $delete:ident,)+) => {
        const KINDS: &[&str] = &[$($plural),+];

        enum Kind { $($kind,)+ }

        impl Api {$(
            pub fn $create(&self) -> Result<glow::$kind> {
                // SAFETY: the context is current.
                self.count(Kind::$kind, unsafe { self.gl.$create() })
            }

            /// The caller gives up the name. A lost context has freed the object already.
            pub fn $delete(&self, name: glow::$kind) {
                self.alive[Kind::$kind as usize].update(|alive| alive - 1);
                if !self.lost.get() {
                    // SAFETY: the context is current unless it is lost, and it made the name.
                    unsafe { self.gl.$delete(name) }
                }
            }
        )+}
    };
}

objects! {
    Texture "textures" create_texture delete_texture,
    Renderbuffer "renderbuffers" create_renderbuffer delete_renderbuffer,
    Framebuffer "framebuffers" create_framebuffer delete_framebuffer,
    Buffer "buffers" create_buffer delete_buffer,
    Sampler "samplers" create_sampler delete_sampler,
    Program "programs" create_program delete_program,
    Query "queries" create_query delete_query,
    VertexArray "vertex arrays" create_vertex_array delete_vertex_array,
}

impl Api {
    pub fn new(
        gl: Arc<glow::Context>,
        extensions: Extensions,
        features: Features,
        workarounds: Workarounds,
        debugger: Debugger,
    ) -> Self {
        let (lost, failure, untried, alive, created) = Default::default();
        Self {
            gl,
            extensions,
            features,
            workarounds,
            debugger,
            lost,
            failure,
            untried,
            alive,
            created,
        }
    }

    /// Whether the context has an extension, named without its `GL_`.
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.has(&self.gl, extension)
    }

    fn count<T>(&self, kind: Kind, made: Result<T, String>) -> Result<T> {
        let name = made.map_err(|_| self.refusal())?;
        if !NATIVE && !matches!(kind, Kind::Buffer | Kind::Query) {
            self.untried.set(true);
        }
        self.alive[kind as usize].update(|alive| alive + 1);
        self.created.update(|created| created + 1);
        Ok(name)
    }

    /// Why GL gave no object.
    #[cold]
    pub fn refusal(&self) -> Error {
        self.check_reset().err().unwrap_or_else(out_of_memory)
    }

    /// Fences are left out: GL cannot reuse them, so every frame makes one.
    pub fn usage(&self) -> DriverUsage {
        DriverUsage {
            objects: KINDS.iter().copied().zip(self.alive.iter().map(Cell::get)).collect(),
            objects_created: self.created.get(),
            allocated_bytes: None,
            reserved_bytes: None,
        }
    }

    /// Gives the context up for good.
    #[cold]
    pub fn lose(&self) -> Error {
        self.lost.set(true);
        error!(DeviceLost, "the GL context was lost; make a new device and new resources")
    }

    /// Fails if the context is known to be lost.
    pub fn check_alive(&self) -> Result<()> {
        if self.lost.get() { Err(self.lose()) } else { Ok(()) }
    }

    /// Asks the driver whether the context has been lost.
    pub fn check_reset(&self) -> Result<()> {
        if self.extensions.was_reset() { Err(self.lose()) } else { self.check_alive() }
    }

    /// Takes all errors. A lost context may repeat its own for ever, hence the bound.
    pub fn take_errors(&self) -> impl Iterator<Item = u32> {
        // SAFETY: the context is current.
        let next = || unsafe { self.gl.get_error() };
        std::iter::repeat_with(next).take(8).take_while(|&code| code != glow::NO_ERROR)
    }

    /// Keeps GL's pending errors for `take_failure`.
    pub fn collect_errors(&self) {
        self.take_errors().for_each(|code| self.keep_error(code));
    }

    /// Follows a submission. In a browser the question waits for another process, so it is asked
    /// only when something new has been used.
    pub fn collect_errors_if_cheap(&self) {
        if NATIVE || self.untried.take() || self.debugger.is_on() {
            self.collect_errors();
        }
    }

    #[cold]
    fn keep_error(&self, code: u32) {
        const CONTEXT_LOST_WEBGL: u32 = 0x9242;
        if matches!(code, glow::CONTEXT_LOST | CONTEXT_LOST_WEBGL) {
            return self.lost.set(true);
        }
        self.debugger.note_error(code);
        _ = self.keep_failure(match code {
            glow::OUT_OF_MEMORY => out_of_memory(),
            _ => error!(Driver, "GL refused a call (error {code:#x}); a debug device logs why"),
        });
    }

    /// Keeps the error of work that cannot be taken back. A lost context is an error at once.
    #[cold]
    pub fn keep_failure(&self, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::DeviceLost {
            return Err(error);
        }
        let message = format_args!("work that was already submitted is incomplete: {error}");
        self.failure.borrow_mut().get_or_insert(Error::new(error.kind(), message));
        Ok(())
    }

    /// The error that has been kept and not yet reported, if any.
    #[inline]
    pub fn failure(&self) -> Option<Error> {
        self.failure.borrow().clone()
    }

    /// Reports that error, once.
    #[inline]
    pub fn take_failure(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Runs `allocate` for so many bytes, and tells whether GL found them.
    pub fn allocate(&self, bytes: u64, allocate: impl FnOnce()) -> Result<()> {
        if bytes >= LARGE {
            self.collect_errors();
        }
        allocate();
        // In a browser the question is a round trip to another process, and a context that
        // cannot find this little is lost instead.
        if !NATIVE && bytes < LARGE {
            return Ok(());
        }
        let mut failed = false;
        for code in self.take_errors() {
            // ANGLE calls an allocation that is too large for it invalid.
            if bytes >= LARGE || matches!(code, glow::OUT_OF_MEMORY | glow::CONTEXT_LOST) {
                failed = true;
            } else {
                self.keep_error(code);
            }
        }
        if failed { Err(self.refusal()) } else { Ok(()) }
    }

    /// Waits until the GPU has done all that it was given, where `needed`.
    #[inline]
    pub fn finish_if(&self, needed: bool) {
        if NATIVE && needed {
            // SAFETY: the context is current.
            unsafe { self.gl.finish() }
        }
    }

    /// Precedes a read of a texture by anything but a fragment shader.
    #[inline]
    pub fn wait_for_draws(&self) {
        self.finish_if(self.workarounds.finish_before_texture_reads);
    }

    pub fn switch(&self, capability: u32, on: bool) {
        // SAFETY: the context is current.
        unsafe { if on { self.gl.enable(capability) } else { self.gl.disable(capability) } }
    }
}

#[cold]
pub(crate) fn out_of_memory() -> Error {
    error!(OutOfMemory, "GL is out of memory; free some resources or ask for smaller ones")
}
