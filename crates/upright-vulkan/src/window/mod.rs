//! Windows: their surfaces and swapchains, and showing pictures on them.

pub(crate) mod present;
pub(crate) mod surface;
pub(crate) mod swapchain;
