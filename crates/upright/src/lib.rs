//! Render targets, render passes and frame graphs over Vulkan, OpenGL ES 3 and WebGL2, with the
//! same upright pixels on each.
//!
//! Open a [`Device`], build a [`RenderTarget`], describe a [`RenderPass`] on it, and record passes
//! into a [`Frame`]. Multisampling, resolves, mipmaps, barriers and pass merging follow from what
//! the frame does.
//!
//! ```
//! use upright::{Color, Device, RenderPass, RenderTarget};
//!
//! let mut device = Device::headless()?;
//! let target = RenderTarget::sized(64, 64).samples(4).build(&device)?;
//! let mut pass = RenderPass::new(&target);
//! pass.set_clear_color(Color::RED)?;
//!
//! let mut frame = device.frame();
//! frame.run(&pass, |_draw| {});
//! let picture = frame.read(&target);
//! frame.submit()?;
//! assert_eq!(picture.wait()?.bytes()[..4], [255, 0, 0, 255]);
//! # Ok::<(), upright::Error>(())
//! ```
//!
//! Resources are cheap to clone, may be sent between threads, and are freed once the last clone
//! is dropped and the GPU is done with them. The device stays on the thread that opened it.
//!
//! | Cargo feature | Default | Adds |
//! |---|---|---|
//! | `vulkan` | yes | the Vulkan backend |
//! | `gl` | yes | the OpenGL ES 3, desktop OpenGL and WebGL2 backend |
//! | `shader-compiler` | no | `Shader::compile`, for shaders that arrive at run time |
#![deny(unsafe_code)]

mod builtin;
mod device;
mod graph;
mod host;
pub mod limits;
mod lower;
mod name;
mod number;
pub mod plan;
mod record;
mod resource;
mod target;

pub use device::{
    BackBufferOptions, Counters, Device, DeviceBuilder, Diagnostics, MemoryEntry, MemoryReport,
    PassTime, live_render_target_count, texture_memory_bytes,
};
pub use graph::{
    ComputePass, DrawStep, ForwardPass, FrameGraph, FramePass, GrabPass, Hook, Node, QuadPass,
    Setup,
};
#[cfg(feature = "gl")]
pub use host::gl;
#[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
pub use host::vulkan;
pub use plan::Plan;
pub use record::{
    Color, Compute, Draw, DrawList, Frame, Pixels, Readback, RenderPass, ResizeSource,
};
#[cfg(feature = "wgsl-compiler")]
pub use resource::ShaderCompiler;
pub use resource::{
    Bindings, BindingsBuilder, Buffer, BufferBuilder, ComputePipeline, ComputePipelineBuilder,
    Index, Mesh, Pipeline, PipelineBuilder, Resource, Sampler, SamplerBuilder, Shader, Texture,
    TextureBuilder, TexturePart,
};
pub use target::{Aspects, RenderTarget, RenderTargetBuilder, RenderTargetId};
pub use upright_core::backend::{DriverUsage, Window};
pub use upright_core::shader::{Block, Member};
pub use upright_core::{
    Backend, Blend, BlendEquation, BlendFactor, BlendOp, BufferUsage, Capability, Caps, ColorMask,
    ColorSpace, Compare, CubeFace, Cull, Depth, DepthResolveMode, Error, ErrorKind, Filter, Format,
    FormatCaps, FrontFace, IndexFormat, Limits, Origin, Rect, Result, RowOrder, Scalar, Stencil,
    StencilFace, StencilOp, TextureKind, Topology, VertexAttribute, VertexFormat, VertexLayout,
    Wrap,
};
#[cfg(all(feature = "gl", target_arch = "wasm32"))]
pub use upright_gl::Canvas;
