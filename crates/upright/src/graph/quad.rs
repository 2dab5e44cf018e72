//! The ready-made shader-quad pass.

use crate::debug::debug_as;
use crate::handle::resource::OwnedResource;
use crate::{Draw, FramePass, Pipeline, Resource};
use bytemuck::NoUninit;
use smol_str::SmolStr;
use upright_core::{Error, Rect, Result};

/// A pass that runs a fragment shader over its target.
///
/// ```no_run
/// # use upright::*;
/// # fn add(device: &Device, shader: &Shader, scene: &RenderTarget) -> Result<Node> {
/// let mut tone_map = QuadPass::new(&Pipeline::quad(shader).build(device)?);
/// tone_map.set_named("scene", scene)?;
/// tone_map.set_uniforms(&1.5f32);
/// Node::on(&device.back_buffer(), tone_map)
/// # }
/// ```
#[derive(Clone)]
pub struct QuadPass {
    /// A pipeline from [`Pipeline::quad`]. It holds any blending, depth, stencil and culling.
    pub pipeline: Pipeline,
    /// Where it draws; `None` is the whole target.
    pub viewport: Option<Rect>,
    inputs: Vec<(Place, OwnedResource)>,
    uniforms: Vec<u8>,
    refusal: Option<Error>,
}

#[derive(Clone, PartialEq)]
enum Place {
    Numbers(u32, u32),
    Name(SmolStr),
}

impl QuadPass {
    /// A pass with no inputs or uniforms yet.
    pub fn new(pipeline: &Pipeline) -> Self {
        Self {
            pipeline: pipeline.clone(),
            viewport: None,
            inputs: Vec::new(),
            uniforms: Vec::new(),
            refusal: None,
        }
    }

    /// Sets an input, as [`Draw::set`] does, and keeps it alive.
    ///
    /// # Errors
    /// `Destroyed` or `OutOfRange` for a target that is gone or has no such colour buffer.
    pub fn set<'r>(
        &mut self,
        group: u32,
        binding: u32,
        resource: impl Into<Resource<'r>>,
    ) -> Result<()> {
        self.keep(Place::Numbers(group, binding), &resource.into())
    }

    /// Sets an input, as [`Draw::set_named`] does, and keeps it alive.
    ///
    /// # Errors
    /// As for [`set`](Self::set). A name that no shader uses fails the frames that run the pass.
    pub fn set_named<'r>(&mut self, name: &str, resource: impl Into<Resource<'r>>) -> Result<()> {
        self.keep(Place::Name(crate::name::recurring(name)), &resource.into())
    }

    fn keep(&mut self, place: Place, resource: &Resource<'_>) -> Result<()> {
        let input = resource.to_owned_resource()?;
        match self.inputs.iter_mut().find(|(known, _)| *known == place) {
            Some((_, old)) => *old = input,
            None => self.inputs.push((place, input)),
        }
        Ok(())
    }

    /// Sets the uniforms, as [`Draw::uniforms`] does.
    pub fn set_uniforms<T: NoUninit>(&mut self, value: &T) {
        self.refusal = crate::number::refuse_f64::<T>().err();
        self.uniforms.clear();
        self.uniforms.extend_from_slice(bytemuck::bytes_of(value));
    }
}

impl<C: ?Sized> FramePass<C> for QuadPass {
    fn execute(&mut self, draw: &mut Draw<'_>, _: &mut C) {
        if let Some(error) = &self.refusal {
            return draw.fail(error.clone());
        }
        if self.viewport.is_some() {
            draw.viewport(self.viewport);
        }
        for (place, input) in &self.inputs {
            match place {
                Place::Numbers(group, binding) => draw.set(*group, *binding, input.resource()),
                Place::Name(name) => draw.set_named(name, input.resource()),
            }
        }
        if !self.uniforms.is_empty() {
            draw.uniform_bytes(&self.uniforms);
        }
        draw.quad(&self.pipeline);
    }
}

debug_as!(QuadPass, |pass| pass.pipeline.name());
