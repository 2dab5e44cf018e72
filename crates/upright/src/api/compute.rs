//! The calls that users make inside a compute pass.

use crate::command::encoder::Encoder;
use crate::command::indirect::{self, Workgroups};
use crate::handle::bindings::Bindings;
use crate::handle::buffer::Buffer;
use crate::handle::pipeline::ComputePipeline;
use crate::handle::resource::Resource;
use bytemuck::NoUninit;
use smol_str::SmolStr;
use std::panic::Location;
use upright_core::Result;

/// Records dispatches; see [`Frame::compute`](crate::Frame::compute). What is set stays set, and
/// the first misuse fails the frame.
///
/// ```no_run
/// # use upright::*;
/// # fn simulate(frame: &mut Frame<'_>, step: &ComputePipeline, particles: &Buffer) {
/// frame.compute("particles", |compute| {
///     compute.pipeline(step);
///     compute.set_named("particles", particles);
///     compute.dispatch(64, 1, 1);
/// });
/// # }
/// ```
pub struct Compute<'a> {
    encoder: Encoder<'a>,
    name: SmolStr,
}

impl<'a> Compute<'a> {
    pub(super) fn new(encoder: Encoder<'a>, name: SmolStr) -> Self {
        Self { encoder, name }
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.encoder.forget_names();
        self.encoder.finish().map(drop)
    }

    /// Sets the pipeline.
    #[track_caller]
    pub fn pipeline(&mut self, pipeline: &ComputePipeline) {
        self.encoder.set_pipeline(&pipeline.0, Location::caller());
    }

    /// Sets all the resources of a group.
    #[track_caller]
    pub fn bind(&mut self, bindings: &Bindings) {
        self.encoder.bind(bindings, Location::caller());
    }

    /// Sets one resource of a group. A storage texture is bound by one level, 0 by default.
    #[track_caller]
    pub fn set<'r>(&mut self, group: u32, binding: u32, resource: impl Into<Resource<'r>>) {
        self.encoder.set(group, binding, &resource.into(), Location::caller());
    }

    /// Sets one resource by its name in the shader; see [`Draw::set_named`](crate::Draw::set_named).
    #[track_caller]
    pub fn set_named<'r>(&mut self, name: &str, resource: impl Into<Resource<'r>>) {
        self.encoder.set_named(name, &resource.into(), Location::caller());
    }

    /// Sets the per-dispatch uniforms; see [`Draw::uniforms`](crate::Draw::uniforms).
    #[track_caller]
    pub fn uniforms<T: NoUninit>(&mut self, value: &T) {
        self.encoder.attempt(crate::number::refuse_f64::<T>(), Location::caller());
        self.encoder.set_uniforms(bytemuck::bytes_of(value), Location::caller());
    }

    /// Runs so many workgroups.
    #[track_caller]
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) {
        indirect::dispatch(
            &mut self.encoder,
            &self.name,
            Workgroups::Direct([x, y, z]),
            Location::caller(),
        );
    }

    /// Runs the workgroups that three `u32` in a buffer count, or none if they pass the limit.
    #[track_caller]
    pub fn dispatch_indirect(&mut self, arguments: &Buffer, offset: u32) {
        indirect::dispatch(
            &mut self.encoder,
            &self.name,
            Workgroups::Indirect(arguments, offset),
            Location::caller(),
        );
    }
}

impl std::fmt::Debug for Compute<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Compute").field(&self.name).finish()
    }
}
