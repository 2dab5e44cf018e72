//! Reusable pass objects, and the graph that records them into a frame.

mod compute;
mod forward;
mod frame_graph;
mod grab;
mod lent;
mod node;
mod quad;
mod walk;

pub use compute::ComputePass;
pub use forward::{DrawStep, ForwardPass};
pub use frame_graph::FrameGraph;
pub use grab::GrabPass;
pub use lent::{Borrows, Lent};
pub use node::{FramePass, Hook, Node, Setup};
pub use quad::QuadPass;
