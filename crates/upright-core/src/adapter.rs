//! The GPUs that a device can be opened on.

use crate::Backend;

/// A GPU, as one backend sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its name, as [`Caps::device_name`](crate::Caps::device_name) gives it.
    pub name: String,
    /// The API that reaches it.
    pub backend: Backend,
    /// What it is.
    pub kind: AdapterKind,
}

impl Adapter {
    #[doc(hidden)]
    pub fn new(name: String, backend: Backend, kind: AdapterKind) -> Self {
        Self { name, backend, kind }
    }
}

/// What an [`Adapter`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A GPU of which the API tells no more.
    Other,
    /// A program on the CPU.
    Software,
}

/// Which GPU is preferred where there are several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Power {
    /// The fastest: a discrete one.
    #[default]
    High,
    /// The most frugal: an integrated one.
    Low,
}

impl Power {
    /// Lower is better. Software always comes last.
    #[doc(hidden)]
    pub fn rank(self, kind: AdapterKind) -> u32 {
        match (kind, self) {
            (AdapterKind::Discrete, Self::High) | (AdapterKind::Integrated, Self::Low) => 0,
            (AdapterKind::Discrete | AdapterKind::Integrated, _) => 1,
            (AdapterKind::Other, _) => 2,
            (AdapterKind::Software, _) => 3,
        }
    }
}
