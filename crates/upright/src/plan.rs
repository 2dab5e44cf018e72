//! What a frame comes to, as plain data: see [`Frame::plan`](crate::Frame::plan).

pub use upright_core::plan::report::{
    Attachment, Explanation, Image, Part, Plan, Saving, Step, StepKind, Stored,
};
pub use upright_core::plan::{Plane, Split, Start, Use};
