//! The Vulkan backend of upright. Programs use the `upright` crate instead.
//!
//! Imports run one way: `driver`, `command`, `window`, `resource`, `device`, then `convert`,
//! `host` and `turn`. Each file owns its data, and takes what it needs from below as arguments.
//!
//! No layout or access is tracked. Between steps every image rests in one layout, and every write
//! is visible to shaders. Render passes restore that by their fixed external dependencies, and
//! all other steps by barriers.
//!
//! Unsafe code here relies on "the contract" of [`upright_core::backend`]: all input is valid,
//! every id is alive, and nothing is destroyed while a submission may use it.

mod command;
mod convert;
mod device;
mod driver;
mod host;
mod resource;
mod turn;
mod window;

pub use ash;
pub use device::open::adapters;
pub use driver::{Vulkan, adopt, adopt_with_features, open, open_with};
pub use host::{Enabled, Handles, Image, RawPass};
