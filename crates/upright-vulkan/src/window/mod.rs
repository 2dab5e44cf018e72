//! Windows: their surfaces and swapchains, and showing pictures on them.

mod offers;
pub(crate) mod present;
pub(crate) mod surface;
pub(crate) mod swapchain;
