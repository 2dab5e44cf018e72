//! The names of the variants of long enums. A derived `Debug` puts its tables into every crate that
//! prints one.

/// Gives an enum without fields its `Debug`, and `name` within this crate.
macro_rules! debug_by_name {
    ($type:ident: $($variant:ident)+) => {
        impl $type {
            #[inline(never)]
            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($variant),)+ }
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
pub(crate) use debug_by_name;
