//! The painter: egui's output in, passes of a frame out.

mod batch;
mod callback;
mod images;
mod paint;

pub use callback::callback;
pub use images::ImageSource;
#[cfg(feature = "inspector")]
pub(crate) use paint::PASS_NAME;
pub use paint::Painter;
