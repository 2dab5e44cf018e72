//! Recording a frame: passes, draws, dispatches, draw lists and readbacks.

mod binder;
mod color;
mod compute;
mod draw;
mod frame;
mod list;
mod local;
mod pass;
mod pass_op;
mod readback;
mod recorder;

pub use color::Color;
pub use compute::Compute;
pub use draw::Draw;
pub use frame::Frame;
pub use list::DrawList;
pub use pass::{RenderPass, ResizeSource};
pub use readback::{Pixels, Readback};

pub(crate) use frame::{IndirectCall, OpenFrame};
pub(crate) use list::Lists;
pub(crate) use local::Locals;
pub(crate) use readback::Reads;
