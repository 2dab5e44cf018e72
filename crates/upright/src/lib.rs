//! Render targets, render passes and frame graphs over Vulkan, OpenGL ES 3 and WebGL2.
