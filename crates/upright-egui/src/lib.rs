//! An [egui] painter and a frame inspector for [upright], on every backend and in browsers.
//!
//! [`Inspector`] shows what a frame does, over the back buffer. It needs no egui code of yours:
//!
//! ```
//! use upright::{Device, RenderPass};
//!
//! let mut device = Device::builder().size(640, 480).build()?;
//! let mut inspector = upright_egui::Inspector::new(&device)?;
//!
//! let mut frame = device.frame();
//! frame.run(&RenderPass::new(&frame.back_buffer()), |_draw| {});
//! inspector.show(&mut frame)?;
//! frame.submit()?;
//! # Ok::<(), upright::Error>(())
//! ```
//!
//! [`Painter`] draws an interface of your own into any target. The manual's page on both is
//! `docs/egui.md` in upright's repository.
//!
//! | Cargo feature | Default | Adds |
//! |---|---|---|
//! | `inspector` | yes | `Inspector`, and egui's fonts |
//! | `winit` | no | `Inspector::window_event`, for winit 0.30 |
#![deny(unsafe_code)]
#![warn(clippy::missing_errors_doc, clippy::missing_panics_doc)]

mod color;
#[cfg(feature = "inspector")]
mod inspector;
mod painter;
mod shaders;

pub use egui;
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use painter::{ImageSource, Painter, callback};
