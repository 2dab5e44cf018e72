//! Tools for reading, checking and rewriting naga's IR.

mod builder;
mod module;
mod operands;
mod rewrite;
mod stand_ins;
mod uses;
mod validate;

pub use builder::Builder;
pub use module::*;
pub use operands::each_operand;
pub use rewrite::{Pass, evaluate_first, prepend, rewrite, rewrite_all};
pub use stand_ins::*;
pub use uses::{Uses, array_length, root};
pub use validate::{analyze, validate, validate_lowered};
