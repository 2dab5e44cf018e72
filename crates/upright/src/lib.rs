//! Render targets, render passes and frame graphs over Vulkan, OpenGL ES 3 and WebGL2. The same
//! program draws the same picture, the right way up, on each.
//!
//! Open a [`Device`] and build a [`RenderTarget`]. Then record passes into a [`Frame`], and submit
//! it. upright works out the barriers, resolves and mipmaps, and which passes can merge.
//!
//! ```
//! use upright::{Color, Device, RenderPass, RenderTarget};
//!
//! let mut device = Device::headless()?;
//! let target = RenderTarget::sized(64, 64).samples(4).build(&device)?;
//!
//! let mut frame = device.frame();
//! frame.run(&RenderPass::new(&target).clear_color(Color::RED), |_draw| {});
//! let picture = frame.read(&target);
//! frame.submit()?;
//! assert_eq!(picture.wait()?.bytes()[..4], [255, 0, 0, 255]);
//! # Ok::<(), upright::Error>(())
//! ```
//!
//! Resources are cheap to clone, may be sent between threads, and are freed once the last clone
//! is dropped and the GPU is done with them. The device stays on the thread that opened it.
//!
//! # The manual
//!
//! This is the reference. The manual is the folder `docs/` of upright's repository, whose README
//! lists every page. Start with one of these:
//!
//! - `docs/tutorial.md` goes from `cargo new` to a shadowed scene, in a window and in a browser.
//! - `docs/coming-from-wgpu.md` is for porting a program.
//! - `docs/glossary.md` defines terms such as *hidden samples* and *physical pass*.
//!
//! | To | Start at | Page in `docs/` |
//! |---|---|---|
//! | open a GPU or a window | [`Device`], [`DeviceBuilder`] | `windows.md` |
//! | make something to draw into | [`RenderTarget`] | `targets.md`, `multisampling.md` |
//! | load shaders, and get their structs | [`include_shader!`], [`include_structs!`] | `shaders.md` |
//! | upload data | [`Buffer`], [`Mesh`], [`Texture`], [`Sampler`] | `drawing.md` |
//! | draw | [`Pipeline`], [`Bindings`], [`Draw`] | `drawing.md` |
//! | run render and compute passes | [`Frame`], [`RenderPass`], [`Compute`] | `passes.md` |
//! | make passes into reusable objects | [`FrameGraph`], [`FramePass`] | `frame-graph.md` |
//! | read pixels back | [`Readback`], [`Pixels`] | `copies.md` |
//! | ask what a device can do | [`Caps`], [`Capability`] | `capabilities.md` |
//! | handle errors | [`Error`], [`ErrorKind`], [`limits`] | `errors.md` |
//!
//! The crate `upright-egui` adds a frame inspector and a painter for egui; see `docs/egui.md`.
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `vulkan` | yes | the Vulkan backend |
//! | `gl` | yes | the OpenGL ES 3, desktop OpenGL and WebGL2 backend |
//! | `wgsl-compiler` | no | `Shader::compile`, for WGSL and SPIR-V that arrive at run time |
//! | `wesl` | no | the same, with imports and conditions in WGSL |
//! | `shader-compiler` | no | all that, and GLSL; it needs a C++ compiler |
//! | `image` | no | conversions from [`Pixels`] to the `image` crate's types |
#![cfg_attr(docsrs, feature(doc_cfg))]
#![deny(unsafe_code)]
#![warn(clippy::missing_errors_doc, clippy::missing_panics_doc)]

mod api;
mod builtin;
mod command;
pub mod data;
mod debug;
mod gpu;
mod graph;
mod handle;
mod host;
pub mod limits;
mod name;
mod number;
pub mod plan;
mod resource;
mod submit;

pub use api::back_buffer::BackBufferOptions;
pub use api::bindings::{BindingsBuilder, NamedBindingsBuilder};
pub use api::buffer::BufferBuilder;
pub use api::compute::Compute;
pub use api::device::Device;
pub use api::device_builder::DeviceBuilder;
#[cfg(feature = "testing")]
pub use api::diagnostics::Diagnostics;
pub use api::draw::Draw;
pub use api::frame::Frame;
pub use api::loader::{Factory, Loader};
pub use api::pipeline::{ComputePipelineBuilder, PipelineBuilder};
pub use api::readback::Readback;
pub use api::render_pass::{RenderPass, ResizeSource};
pub use api::reports::{MemoryEntry, MemoryReport, live_render_target_count, texture_memory_bytes};
pub use api::sampler::SamplerBuilder;
pub use api::target_builder::RenderTargetBuilder;
pub use api::texture::TextureBuilder;
pub use command::copy::CopyPart;
pub use command::indirect::DrawCount;
pub use data::arguments::{DrawArguments, DrawIndexedArguments};
pub use graph::{
    Borrows, ComputePass, DrawStep, ForwardPass, FrameGraph, FramePass, GrabPass, Hook, Lent, Node,
    QuadPass, Setup,
};
pub use handle::bindings::Bindings;
pub use handle::buffer::{Buffer, BufferPart, Index, Mesh};
pub use handle::color::Color;
pub use handle::list::DrawList;
pub use handle::pipeline::{ComputePipeline, Pipeline};
pub use handle::pixels::Pixels;
pub use handle::resource::Resource;
pub use handle::sampler::Sampler;
pub use handle::shader::Shader;
#[cfg(feature = "wgsl-compiler")]
pub use handle::shader::ShaderCompiler;
pub use handle::target::{Aspects, RenderTarget, RenderTargetId};
pub use handle::texture::Texture;
pub use handle::texture_part::TexturePart;
#[cfg(feature = "gl")]
pub use host::gl;
#[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
pub use host::vulkan;
pub use plan::Plan;
pub use submit::{Counters, PassTime};
pub use upright_core::backend::{DriverUsage, Window};
#[cfg(feature = "testing")]
pub use upright_core::batch::Batching;
pub use upright_core::shader::{Block, Member};
pub use upright_core::{
    Adapter, AdapterKind, Backend, Blend, BlendEquation, BlendFactor, BlendOp, BorderColor,
    BufferUsage, Capability, Caps, ColorMask, ColorSpace, Compare, CubeFace, Cull, Depth,
    DepthResolveMode, Error, ErrorKind, Filter, Format, FormatCaps, FrontFace, IndexFormat, Limits,
    Origin, Power, Rect, Result, RowOrder, Scalar, Stencil, StencilFace, StencilOp, TextureKind,
    Topology, VertexAttribute, VertexFormat, VertexLayout, WindowFormat, Wrap,
};
#[cfg(all(feature = "gl", target_arch = "wasm32"))]
pub use upright_gl::Canvas;

/// What the macros need.
#[doc(hidden)]
pub mod __private {
    pub use bytemuck::{Pod, Zeroable};

    /// The size of plain data.
    pub const fn size<T: Pod>() -> usize {
        size_of::<T>()
    }
}
