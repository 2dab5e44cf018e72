//! Stands in for the linker of imports where the `wesl` crate is not built.

use crate::fault::{Outcome, refuse};
use crate::front::input::Defines;
use crate::front::parsed::Origins;
use crate::front::scan::first_wesl;
use crate::sources::Sources;

/// Never made.
pub struct Linked {
    pub text: String,
    pub origins: Origins,
}

impl Linked {
    pub fn unmangled(&self, message: &str) -> String {
        message.into()
    }

    pub fn restore_names(&self, _: &mut naga::Module) {}
}

/// None for plain WGSL, and an error for any other.
pub fn link(sources: &mut Sources, _: Defines) -> Outcome<Option<Linked>> {
    let file = &sources.files[0];
    if let Some(at) = first_wesl(&file.text) {
        refuse!(
            file.span(at),
            "imports and conditions need the feature wesl of upright, or of upright-shader"
        );
    }
    Ok(None)
}
