//! Names of resources and passes. Those that are given again every frame are interned.

use smol_str::SmolStr;
use std::cell::RefCell;
use upright_core::Set;

/// What nameless resources are called.
pub(crate) const UNTITLED: SmolStr = SmolStr::new_static("Untitled");

/// A name that allocates only when it is long and new to this thread.
#[inline]
pub(crate) fn recurring(name: &str) -> SmolStr {
    const INLINE_BYTES: usize = 23;
    const MOST_KEPT_BYTES: usize = 256;
    let known = (INLINE_BYTES + 1..=MOST_KEPT_BYTES).contains(&name.len()).then(|| shared(name));
    known.flatten().unwrap_or_else(|| name.into())
}

/// `None` while the thread is ending.
fn shared(name: &str) -> Option<SmolStr> {
    const MOST_KEPT: usize = 1024;
    thread_local! {
        static KNOWN: RefCell<Set<SmolStr>> = RefCell::default();
    }
    let find = |known: &RefCell<Set<SmolStr>>| {
        let known = &mut *known.borrow_mut();
        known.get(name).cloned().unwrap_or_else(|| {
            if known.len() == MOST_KEPT {
                known.clear();
            }
            let name = SmolStr::new(name);
            known.insert(name.clone());
            name
        })
    };
    KNOWN.try_with(find).ok()
}
