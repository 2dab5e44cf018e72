//! The OpenGL ES 3, desktop OpenGL and WebGL2 backend of upright.
