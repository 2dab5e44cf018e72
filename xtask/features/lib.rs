//! No code: only the manifest matters.
//!
//! Cargo builds naga anew whenever a library below it has other features. Those differ between
//! programs and build scripts, and between the native build, the browser's and the package test.
//! Each of these selects this crate, which asks for all the features that any of them needs.
//! If the lists drift apart, the builds only take longer.
