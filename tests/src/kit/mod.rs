//! What cases are written with. `use crate::kit::*` brings all of upright too.
//!
//! A case is an `async fn(cx: &mut Context) -> Outcome`. It ends at its first `?` that fails, or
//! at a panic, so `assert!` works as well. It uses no files or threads, so that a browser can run
//! it, and it awaits readbacks.

mod compile;
mod context;
mod figure;
mod look;
mod outcome;
mod paint;
mod pixels;
mod sweep;

pub use crate::cases;
pub use compile::linked;
pub use context::{Context, shader, shader_file};
pub use figure::{Figure, strip, zigzag};
pub use look::*;
pub use outcome::{Outcome, Stop, expect_error};
pub use paint::*;
pub use pixels::{ExpectPixels, Texel, compare};
pub use sweep::*;
pub use upright::*;
