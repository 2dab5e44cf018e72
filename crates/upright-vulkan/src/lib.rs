//! The Vulkan backend of upright.
