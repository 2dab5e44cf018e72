//! Short `Debug` output for handles, whose fields would tell users nothing.

/// Implements `Debug` as the type's name and the value of an expression.
macro_rules! debug_as {
    ($type:ident, |$this:ident| $value:expr) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let $this = self;
                f.debug_tuple(stringify!($type)).field(&$value).finish()
            }
        }
    };
}
pub(crate) use debug_as;
