//! Compiles WGSL, GLSL and SPIR-V for every backend of upright.
