//! GL's functions, and the making and deleting of its objects.

use crate::quirks::Quirks;
use crate::{NATIVE, caps::Features, debug::Messages, platform::Extensions};
use glow::HasContext;
use std::{cell::Cell, sync::Arc};
use upright_core::{Error, Result, backend::DriverUsage, error};

/// Allocations from this size up may fail in other words than "out of memory".
const LARGE: u64 = 1 << 20;

/// All that it takes to call GL.
pub(crate) struct Api {
    pub gl: Arc<glow::Context>,
    pub extensions: Extensions,
    pub features: Features,
    pub quirks: Quirks,
    /// With `Options::debug`.
    pub messages: Option<Messages>,
    lost: Cell<bool>,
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
    pub fn new(gl: Arc<glow::Context>, extensions: Extensions, features: Features) -> Self {
        let (quirks, lost, alive, created) = Default::default();
        Self { gl, extensions, features, quirks, messages: None, lost, alive, created }
    }

    fn count<T>(&self, kind: Kind, made: Result<T, String>) -> Result<T> {
        let name = made.map_err(|_| self.refusal())?;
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

    /// Takes the oldest error. It waits for the driver, so it is not for the frame path.
    pub fn take_error(&self) -> Option<u32> {
        // SAFETY: the context is current.
        Some(unsafe { self.gl.get_error() }).filter(|&code| code != glow::NO_ERROR)
    }

    /// Takes all errors. A lost context may repeat its own for ever, hence the bound.
    pub fn take_errors(&self) -> impl Iterator<Item = u32> {
        std::iter::from_fn(|| self.take_error()).take(8)
    }

    /// Precedes an allocation, so that older errors are not taken for its own.
    pub fn announce_allocation(&self, bytes: u64) {
        if bytes >= LARGE {
            self.take_errors().for_each(|code| self.note_error(code));
        }
    }

    /// Tells whether the allocation that was announced and asked for happened.
    pub fn check_allocation(&self, bytes: u64) -> Result<()> {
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
                self.note_error(code);
            }
        }
        if failed { Err(self.refusal()) } else { Ok(()) }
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
