//! Runs the examples as people do, without a display, on both backends.

mod compressed;
mod models;
mod pictures;
mod shade;
mod support;
