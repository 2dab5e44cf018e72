//! The OpenGL ES 3, desktop OpenGL and WebGL2 backend of upright.
//!
//! Programs use the `upright` crate, which validates everything that reaches this one.
//!
//! Every way into the backend first makes its context current (see `driver.rs`), and no user code
//! runs until it returns. "The context is current" in a safety comment rests on that.

mod api;
mod buffer;
mod cache;
mod caps;
mod convert;
mod copy;
mod debug;
mod driver;
mod framebuffer;
mod group;
mod host;
mod image;
mod list;
mod open;
mod pass;
mod pipeline;
mod program;
mod quirks;
mod readback;
mod repack;
mod replay;
mod sampler;
mod state;
mod submit;
mod surface;
mod timer;
mod transit;
mod upload;
mod vertex;

#[cfg_attr(not(target_arch = "wasm32"), path = "native/mod.rs")]
#[cfg_attr(target_arch = "wasm32", path = "web/mod.rs")]
mod platform;

pub use glow;
pub use open::open;
#[cfg(target_arch = "wasm32")]
pub use platform::Canvas;
pub use platform::Loader;

use upright_core::{Caps, Slab, Table, command::Stream};

/// Guards calls that WebGL2 lacks, so that they are not even compiled for it.
const NATIVE: bool = cfg!(not(target_arch = "wasm32"));

/// A GL context with all that upright has made in it.
pub struct Gl {
    api: api::Api,
    caps: Caps,
    state: state::State,
    /// Whether a host also draws with the context, between our calls.
    shared: bool,
    vertex_array: glow::VertexArray,
    transit: transit::Transit,
    /// For textures that are only loaded: GL wants them complete all the same.
    nearest: glow::Sampler,
    images: Slab<image::Image>,
    buffers: Table<buffer::Buffer, u32>,
    samplers: Table<glow::Sampler, u32>,
    /// The binding numbers of each layout.
    layouts: Vec<Box<[u32]>>,
    groups: Slab<group::Group>,
    programs: Slab<program::Program>,
    pipelines: Slab<pipeline::Pipeline>,
    lists: Slab<Stream>,
    reads: readback::Reads,
    framebuffers: framebuffer::Framebuffers,
    mirrors: Vec<host::Mirror>,
    binaries: cache::Binaries,
    staging: upload::Staging,
    queue: submit::Queue,
    timers: timer::Timers,
    surfaces: Slab<platform::Surface>,
    presenter: Option<surface::Presenter>,
    /// Last, so that it outlives the surfaces and the functions loaded from it.
    context: platform::Context,
}
