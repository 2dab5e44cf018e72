//! The one error type.

use crate::Capability;
use std::fmt;

/// The result of anything that upright can refuse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs. The [`Error`]'s message says it for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device lacks a capability.
    Unsupported(Capability),
    /// A size is zero, too large, or unequal to one that it must match.
    Size,
    /// A format does not suit its use, here or on this device.
    Format,
    /// A sample count is invalid, or unequal to one that it must match.
    Samples,
    /// An index, level, layer, offset or region lies outside its resource.
    OutOfRange,
    /// A value or a combination of options makes no sense.
    Invalid,
    /// The resource was destroyed, or was local to a frame that has ended.
    Destroyed,
    /// The resource belongs to another device.
    WrongDevice,
    /// A draw or dispatch lacks a pipeline, buffer, binding or uniforms.
    MissingBinding,
    /// What is bound does not fit what the shader declares.
    Binding,
    /// A pass or dispatch reads what it also writes.
    Feedback,
    /// The contents were discarded by an earlier frame or standalone render.
    Discarded,
    /// The contents were drawn in the other row order.
    RowOrder,
    /// A transient attachment would have to outlive its physical pass.
    Transient,
    /// A shader does not compile, load or link, or does not fit its target.
    Shader,
    /// A stated limit was passed.
    Limit,
    /// The readback's frame failed, was dropped or has not been submitted.
    NotSubmitted,
    /// Host or GPU memory ran out.
    OutOfMemory,
    /// The device is gone for good: make a new one.
    DeviceLost,
    /// No usable driver or GPU was found.
    NoDevice,
    /// The window cannot be drawn to.
    Surface,
    /// The driver refused a valid call.
    Driver,
}

/// A refusal that names the pass or resource, the bad value and the way out.
///
/// The call that failed changed nothing, and unless the kind is [`ErrorKind::DeviceLost`] the
/// device is still usable.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    /// An error with this kind and message.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::from_arguments(kind, format_args!("{message}"))
    }

    #[doc(hidden)]
    #[cold]
    #[inline(never)]
    pub fn from_arguments(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new((kind, fmt::format(message))))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Puts `what "name": ` in front of the message.
    #[doc(hidden)]
    #[cold]
    #[inline(never)]
    pub fn within(self, what: &str, name: &str) -> Self {
        Self::from_arguments(self.kind(), format_args!("{what} \"{name}\": {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

// `main` and `unwrap` print this form, so it keeps the message's lines readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`]: `error!(Size, "width {width} is zero")`.
#[macro_export]
macro_rules! error {
    ($kind:ident $(($capability:ident))?, $($message:tt)+) => {
        $crate::Error::from_arguments(
            $crate::ErrorKind::$kind $(($crate::Capability::$capability))?,
            format_args!($($message)+),
        )
    };
}

/// Returns an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Returns an [`error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            $crate::bail!($($error)+);
        }
    };
}
