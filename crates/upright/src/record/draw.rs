//! The calls that users make inside a pass or a draw list.

use super::list::{Call, ListBody};
use super::recorder::{Recorded, Recorder};
use crate::number::refuse_f64;
use crate::{Bindings, Buffer, Color, DrawList, Mesh, Pipeline, Resource};
use bytemuck::NoUninit;
use std::ops::Range;
use upright_core::{Error, Rect, Result};

/// Records draws. What is set stays set until it is set again, across pipelines too.
///
/// Each pass and list starts with nothing bound and a full viewport and scissor. The first misuse
/// fails the frame, and [`Frame::submit`](crate::Frame::submit) returns it.
///
/// ```no_run
/// # use upright::*;
/// # fn draw_world(draw: &mut Draw<'_>, lit: &Pipeline, world: &[(Bindings, [f32; 16], Mesh)]) {
/// draw.pipeline(lit);
/// for (material, transform, mesh) in world {
///     draw.bind(material);
///     draw.uniforms(transform);
///     draw.mesh(mesh);
/// }
/// # }
/// ```
pub struct Draw<'a>(Sink<'a>);

#[allow(clippy::large_enum_variant, reason = "it lives on the stack, and a box would allocate")]
enum Sink<'a> {
    Pass(Recorder<'a>),
    List(&'a mut ListBody),
}

impl<'a> Draw<'a> {
    pub(super) fn in_pass(recorder: Recorder<'a>) -> Self {
        Self(Sink::Pass(recorder))
    }

    pub(super) fn in_list(list: &'a mut ListBody) -> Self {
        Self(Sink::List(list))
    }

    /// Whether `execute` is the default one of a pass object, which declines to draw.
    pub(crate) fn is_declined_by(execute: impl FnOnce(&mut Draw<'_>)) -> bool {
        let mut list = ListBody::default();
        execute(&mut Draw::in_list(&mut list));
        list.declined
    }

    pub(crate) fn decline(&mut self) {
        if let Sink::List(list) = &mut self.0 {
            list.declined = true;
        }
    }

    pub(super) fn finish(&mut self) -> Result<Recorded> {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.end_span(),
            Sink::List(_) => unreachable!("only a pass is finished"),
        }
    }

    /// Sets the pipeline.
    #[inline]
    pub fn pipeline(&mut self, pipeline: &Pipeline) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.set_pipeline(pipeline),
            Sink::List(list) => list.push(Call::Pipeline(pipeline.clone())),
        }
    }

    /// Sets all the resources of a group.
    #[inline(always)]
    pub fn bind(&mut self, bindings: &Bindings) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.bind(bindings),
            Sink::List(list) => list.push(Call::Bind(bindings.clone())),
        }
    }

    /// Sets one resource of a group, and leaves the others: `draw.set(0, 1, &texture)`.
    pub fn set<'r>(&mut self, group: u32, binding: u32, resource: impl Into<Resource<'r>>) {
        self.set_resource(group, binding, &resource.into());
    }

    fn set_resource(&mut self, group: u32, binding: u32, resource: &Resource<'_>) {
        match &mut self.0 {
            Sink::Pass(recorder) => {
                let set = recorder.set(group, binding, resource);
                recorder.attempt(set);
            }
            Sink::List(list) => match resource.owned() {
                Ok(owned) => list.push(Call::Set(group, binding, Box::new(owned))),
                Err(error) => list.fail(error),
            },
        }
    }

    /// Sets the per-draw uniforms: WGSL's `var<immediate>`, GLSL's `push_constant` block. The
    /// value is copied, and is laid out as the shader's language lays the block out. Padding at
    /// its end may be left out.
    #[inline]
    pub fn uniforms<T: NoUninit>(&mut self, value: &T) {
        match refuse_f64::<T>() {
            Ok(()) => self.uniform_bytes(bytemuck::bytes_of(value)),
            Err(error) => self.fail(error),
        }
    }

    pub(crate) fn fail(&mut self, error: Error) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.fail(error),
            Sink::List(list) => list.fail(error),
        }
    }

    /// Like [`uniforms`](Self::uniforms), for bytes.
    #[inline]
    pub fn uniform_bytes(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.set_uniforms(bytes),
            Sink::List(list) => list.push_uniforms(bytes),
        }
    }

    /// Sets the buffer of a vertex slot.
    #[inline]
    pub fn vertex_buffer(&mut self, slot: u32, buffer: &Buffer) {
        self.vertex_buffer_at(slot, buffer, 0);
    }

    /// Sets the buffer of a vertex slot from a byte offset, which stands in for a base vertex or
    /// first instance.
    #[inline]
    pub fn vertex_buffer_at(&mut self, slot: u32, buffer: &Buffer, offset: u32) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.set_vertex_buffer(slot, buffer, offset),
            Sink::List(list) => list.push(Call::VertexBuffer(slot, offset, buffer.clone())),
        }
    }

    /// Sets the index buffer.
    #[inline]
    pub fn index_buffer(&mut self, buffer: &Buffer) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.set_index_buffer(buffer),
            Sink::List(list) => list.push(Call::IndexBuffer(buffer.clone())),
        }
    }

    /// Sets the viewport; `None` is the whole target. It counts from the picture's top left, but
    /// on a Bottom target, stored rows.
    pub fn viewport(&mut self, rect: impl Into<Option<Rect>>) {
        self.call(Call::Viewport(rect.into()));
    }

    /// Sets the scissor, counted like the viewport and clipped to the target.
    pub fn scissor(&mut self, rect: impl Into<Option<Rect>>) {
        self.call(Call::Scissor(rect.into()));
    }

    /// Sets the stencil reference; 0 at first.
    pub fn stencil_reference(&mut self, reference: u8) {
        self.call(Call::StencilReference(reference));
    }

    /// Sets the blend constant, each channel in 0..=1; zero at first.
    pub fn blend_constant(&mut self, color: Color) {
        self.call(Call::BlendConstant(color));
    }

    /// Clears every colour buffer inside the viewport, whatever the scissor and masks.
    pub fn clear_color(&mut self, color: Color) {
        self.call(Call::ClearColor(color));
    }

    /// Clears any depth inside the viewport.
    pub fn clear_depth(&mut self, depth: f32) {
        self.call(Call::ClearDepth(depth));
    }

    /// Clears any stencil inside the viewport.
    pub fn clear_stencil(&mut self, stencil: u8) {
        self.call(Call::ClearStencil(stencil));
    }

    /// Draws vertices.
    #[inline]
    pub fn draw(&mut self, vertices: Range<u32>) {
        self.draw_elements(vertices, 1, false);
    }

    /// Draws vertices so many times.
    #[inline]
    pub fn draw_instanced(&mut self, vertices: Range<u32>, instances: u32) {
        self.draw_elements(vertices, instances, false);
    }

    /// Draws indices. One whose value lies outside a vertex buffer reads no other memory.
    #[inline]
    pub fn draw_indexed(&mut self, indices: Range<u32>) {
        self.draw_elements(indices, 1, true);
    }

    /// Draws indices so many times.
    #[inline]
    pub fn draw_indexed_instanced(&mut self, indices: Range<u32>, instances: u32) {
        self.draw_elements(indices, instances, true);
    }

    /// Binds a mesh's buffers and draws all of it.
    #[inline]
    pub fn mesh(&mut self, mesh: &Mesh) {
        self.vertex_buffer(0, &mesh.vertices);
        self.index_buffer(&mesh.indices);
        self.draw_indexed(0..mesh.index_count());
    }

    /// Sets a pipeline from [`Pipeline::quad`] and runs it over the viewport.
    pub fn quad(&mut self, pipeline: &Pipeline) {
        self.pipeline(pipeline);
        self.draw(0..3);
    }

    /// Draws with four `u32` from a buffer: vertex count, instance count, first vertex and 0.
    /// They are cut down to what the bound buffers hold.
    pub fn draw_indirect(&mut self, arguments: &Buffer, offset: u32) {
        self.call(Call::Indirect(arguments.clone(), offset, false));
    }

    /// Draws with five `u32` from a buffer: index count, instance count, first index, base vertex
    /// and 0. They are cut down to what the bound buffers hold.
    pub fn draw_indexed_indirect(&mut self, arguments: &Buffer, offset: u32) {
        self.call(Call::Indirect(arguments.clone(), offset, true));
    }

    /// Runs a draw list. It sees nothing that was set here, and changes none of it.
    pub fn list(&mut self, list: &DrawList) {
        self.call(Call::List(list.clone()));
    }

    /// Forgets all that was set, as at the start of a pass.
    pub fn reset(&mut self) {
        self.call(Call::Reset);
    }

    #[inline(always)]
    fn draw_elements(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.draw(elements, instances, indexed),
            Sink::List(list) => list.push(Call::Draw(elements, instances, indexed)),
        }
    }

    fn call(&mut self, call: Call) {
        match &mut self.0 {
            Sink::Pass(recorder) => recorder.replay(&call, &[]),
            Sink::List(list) => list.push(call),
        }
    }
}

impl std::fmt::Debug for Draw<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Draw")
    }
}
