//! WebGL2 contexts.

pub mod context;
pub mod extensions;
pub mod js;
pub mod wake;
