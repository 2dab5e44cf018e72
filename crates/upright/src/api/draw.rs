//! The calls that users make inside a pass or a draw list.

use super::readback::Readback;
use crate::command::encoder::Encoder;
use crate::command::indirect::{self, DrawCount};
use crate::command::{list, pass};
use crate::handle::bindings::Bindings;
use crate::handle::buffer::{Buffer, Mesh};
use crate::handle::color::Color;
use crate::handle::list::{Call, CallSite, DrawCall, DrawList, ListBody, StateCall};
use crate::handle::pipeline::Pipeline;
use crate::handle::resource::Resource;
use crate::number::refuse_f64;
use crate::submit::Context;
use bytemuck::NoUninit;
use std::cell::RefCell;
use std::ops::Range;
use std::panic::Location;
use std::rc::{Rc, Weak};
use upright_core::{Error, Rect, error, used};

impl DrawList {
    /// Records a list. It cannot hold indirect draws, queries, other lists or frame-local textures.
    pub fn record(record: impl FnOnce(&mut Draw<'_>)) -> Self {
        let mut body = ListBody::default();
        record(&mut Draw::in_list(&mut body));
        Self::new(body)
    }
}

/// Records draws. What is set stays set until it is set again, across pipelines too.
///
/// Each pass and list starts with nothing bound and a full viewport and scissor. The first misuse
/// fails the frame, and [`Frame::submit`](crate::Frame::submit) returns it, with the number of
/// its draw in the pass, from 0, and the line of its call.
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
pub struct Draw<'a> {
    sink: Sink<'a>,
    /// For the readbacks of queries, while none is running. A list has none.
    context: Option<&'a Rc<RefCell<Context>>>,
}

#[allow(clippy::large_enum_variant, reason = "it lives on the stack, and a box would allocate")]
enum Sink<'a> {
    Pass(Encoder<'a>),
    List(&'a mut ListBody),
}

impl<'a> Draw<'a> {
    pub(super) fn in_pass(encoder: Encoder<'a>, context: &'a Rc<RefCell<Context>>) -> Self {
        Self { sink: Sink::Pass(encoder), context: Some(context) }
    }

    fn in_list(list: &'a mut ListBody) -> Self {
        used::LISTS.mark();
        Self { sink: Sink::List(list), context: None }
    }

    /// Whether `execute` is the default one of a pass object, which declines to draw.
    pub(crate) fn is_declined_by(execute: impl FnOnce(&mut Draw<'_>)) -> bool {
        let mut list = ListBody::default();
        execute(&mut Draw::in_list(&mut list));
        list.declined
    }

    pub(crate) fn decline(&mut self) {
        if let Sink::List(list) = &mut self.sink {
            list.declined = true;
        }
    }

    #[inline]
    pub(super) fn encoder(&mut self) -> Option<&mut Encoder<'a>> {
        if let Sink::Pass(encoder) = &mut self.sink { Some(encoder) } else { None }
    }

    /// Sets the pipeline.
    #[inline]
    #[track_caller]
    pub fn pipeline(&mut self, pipeline: &Pipeline) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set_pipeline(pipeline, Location::caller()),
            Sink::List(list) => list.push(Call::Pipeline(pipeline.clone()), Location::caller()),
        }
    }

    /// Sets all the resources of a group.
    #[inline(always)]
    #[track_caller]
    pub fn bind(&mut self, bindings: &Bindings) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.bind(bindings, Location::caller()),
            Sink::List(list) => list.push(Call::Bind(bindings.clone()), Location::caller()),
        }
    }

    /// Sets one resource of a group, and leaves the others: `draw.set(0, 1, &texture)`.
    #[track_caller]
    pub fn set<'r>(&mut self, group: u32, binding: u32, resource: impl Into<Resource<'r>>) {
        self.set_resource(group, binding, &resource.into(), Location::caller());
    }

    /// Sets one resource by its name in the shader, before or after the pipeline.
    ///
    /// The name is that of the variable, or in GLSL, of a block that has no variable. It takes effect
    /// just before each draw whose pipeline has it at a binding that has not yet been given the
    /// resource, as [`set`](Self::set) would there. So it holds across pipelines that number it
    /// differently. A name that no pipeline of the device uses fails the frame.
    ///
    /// ```no_run
    /// # use upright::*;
    /// # fn show(draw: &mut Draw<'_>, scene: &RenderTarget, linear: &Sampler, tone_map: &Pipeline) {
    /// draw.set_named("scene", scene);
    /// draw.set_named("linear", linear);
    /// draw.quad(tone_map);
    /// # }
    /// ```
    #[track_caller]
    pub fn set_named<'r>(&mut self, name: &str, resource: impl Into<Resource<'r>>) {
        self.set_named_resource(name, &resource.into(), Location::caller());
    }

    fn set_named_resource(&mut self, name: &str, resource: &Resource<'_>, site: CallSite) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set_named(name, resource, site),
            Sink::List(list) => match resource.to_owned_resource() {
                Ok(owned) => list.push(Call::SetNamed(Box::new((name.into(), owned))), site),
                Err(error) => list.fail(error, site),
            },
        }
    }

    fn set_resource(&mut self, group: u32, binding: u32, resource: &Resource<'_>, site: CallSite) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set(group, binding, resource, site),
            Sink::List(list) => list.push_resource(group, binding, resource, site),
        }
    }

    /// Sets the per-draw uniforms: WGSL's `var<immediate>`, GLSL's `push_constant` block. The
    /// value is copied, and is laid out as the shader's language lays the block out, as
    /// [generated structs](crate::include_structs) are. Padding at its end may be left out.
    #[inline]
    #[track_caller]
    pub fn uniforms<T: NoUninit>(&mut self, value: &T) {
        match refuse_f64::<T>() {
            Ok(()) => self.uniform_bytes(bytemuck::bytes_of(value)),
            Err(error) => self.fail(error),
        }
    }

    #[cold]
    #[track_caller]
    pub(crate) fn fail(&mut self, error: Error) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.fail(error, Location::caller()),
            Sink::List(list) => list.fail(error, Location::caller()),
        }
    }

    /// Like [`uniforms`](Self::uniforms), for bytes.
    #[inline(always)]
    #[track_caller]
    pub fn uniform_bytes(&mut self, bytes: &[u8]) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set_uniforms(bytes, Location::caller()),
            Sink::List(list) => list.push_uniforms(bytes, Location::caller()),
        }
    }

    /// Sets the buffer of a vertex slot.
    #[inline(always)]
    #[track_caller]
    pub fn vertex_buffer(&mut self, slot: u32, buffer: &Buffer) {
        self.vertex_buffer_at(slot, buffer, 0);
    }

    /// Sets the buffer of a vertex slot from a byte offset.
    #[inline(always)]
    #[track_caller]
    pub fn vertex_buffer_at(&mut self, slot: u32, buffer: &Buffer, offset: u32) {
        match &mut self.sink {
            Sink::Pass(encoder) => {
                encoder.set_vertex_buffer(slot, buffer, offset, Location::caller())
            }
            Sink::List(list) => {
                list.push(Call::VertexBuffer(slot, offset, buffer.clone()), Location::caller())
            }
        }
    }

    /// Sets the index buffer.
    #[inline(always)]
    #[track_caller]
    pub fn index_buffer(&mut self, buffer: &Buffer) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set_index_buffer(buffer, Location::caller()),
            Sink::List(list) => list.push(Call::IndexBuffer(buffer.clone()), Location::caller()),
        }
    }

    /// Sets the viewport; `None` is the whole target. It counts from the picture's top left, but
    /// on a Bottom target, stored rows.
    #[track_caller]
    pub fn viewport(&mut self, rect: impl Into<Option<Rect>>) {
        self.set_state(StateCall::Viewport(rect.into()));
    }

    /// Sets the scissor, counted like the viewport and clipped to the target.
    #[inline]
    #[track_caller]
    pub fn scissor(&mut self, rect: impl Into<Option<Rect>>) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set_scissor(rect.into()),
            Sink::List(_) => self.set_state(StateCall::Scissor(rect.into())),
        }
    }

    /// Sets the stencil reference; 0 at first.
    #[track_caller]
    pub fn stencil_reference(&mut self, reference: u8) {
        self.set_state(StateCall::StencilReference(reference));
    }

    /// Sets the blend constant, each channel in 0..=1; zero at first.
    #[track_caller]
    pub fn blend_constant(&mut self, color: Color) {
        self.set_state(StateCall::BlendConstant(color));
    }

    /// Clears every colour buffer inside the viewport, whatever the scissor and masks.
    #[track_caller]
    pub fn clear_color(&mut self, color: Color) {
        self.set_state(StateCall::ClearColor(color));
    }

    /// Clears any depth inside the viewport.
    #[track_caller]
    pub fn clear_depth(&mut self, depth: f32) {
        self.set_state(StateCall::ClearDepth(depth));
    }

    /// Clears any stencil inside the viewport.
    #[track_caller]
    pub fn clear_stencil(&mut self, stencil: u8) {
        self.set_state(StateCall::ClearStencil(stencil));
    }

    /// Draws vertices.
    #[inline]
    #[track_caller]
    pub fn draw(&mut self, vertices: Range<u32>) {
        self.draw_range(vertices, 0..1);
    }

    /// Draws vertices so many times.
    #[inline]
    #[track_caller]
    pub fn draw_instanced(&mut self, vertices: Range<u32>, instances: u32) {
        self.draw_range(vertices, 0..instances);
    }

    /// Draws indices. One whose value lies outside a vertex buffer reads no other memory.
    #[inline]
    #[track_caller]
    pub fn draw_indexed(&mut self, indices: Range<u32>) {
        self.draw_indexed_range(indices, 0, 0..1);
    }

    /// Draws indices so many times.
    #[inline]
    #[track_caller]
    pub fn draw_indexed_instanced(&mut self, indices: Range<u32>, instances: u32) {
        self.draw_indexed_range(indices, 0, 0..instances);
    }

    /// Draws vertices for a range of instances. The shader's instance index counts from its start.
    #[inline(always)]
    #[track_caller]
    pub fn draw_range(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.draw_call(DrawCall { elements: vertices, instances, base_vertex: 0, indexed: false });
    }

    /// Draws indices, with `base_vertex` added to each, for a range of instances.
    #[inline(always)]
    #[track_caller]
    pub fn draw_indexed_range(
        &mut self,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) {
        self.draw_call(DrawCall { elements: indices, instances, base_vertex, indexed: true });
    }

    /// Binds a mesh's buffers and draws all of it.
    #[inline]
    #[track_caller]
    pub fn mesh(&mut self, mesh: &Mesh) {
        let (elements, site) = (0..mesh.index_count(), Location::caller());
        let call = DrawCall { elements, instances: 0..1, base_vertex: 0, indexed: true };
        match &mut self.sink {
            Sink::Pass(encoder) => {
                encoder.set_vertex_buffer(0, &mesh.vertices, 0, site);
                encoder.set_index_buffer(&mesh.indices, site);
                encoder.draw(&call, site);
            }
            Sink::List(list) => {
                list.push(Call::VertexBuffer(0, 0, mesh.vertices.clone()), site);
                list.push(Call::IndexBuffer(mesh.indices.clone()), site);
                list.push(Call::Draw(call), site);
            }
        }
    }

    /// Sets a pipeline from [`Pipeline::quad`] and runs it over the viewport.
    #[track_caller]
    pub fn quad(&mut self, pipeline: &Pipeline) {
        self.pipeline(pipeline);
        self.draw(0..3);
    }

    /// Draws with the [`DrawArguments`](crate::DrawArguments) at a byte offset of a buffer. They
    /// are cut down to what the bound buffers hold.
    #[track_caller]
    pub fn draw_indirect(&mut self, arguments: &Buffer, offset: u32) {
        self.draw_indirect_many(arguments, offset, 1);
    }

    /// Draws with the [`DrawIndexedArguments`](crate::DrawIndexedArguments) at a byte offset of a
    /// buffer. They are cut down to what the bound buffers hold.
    #[track_caller]
    pub fn draw_indexed_indirect(&mut self, arguments: &Buffer, offset: u32) {
        self.draw_indexed_indirect_many(arguments, offset, 1);
    }

    /// Many of [`draw_indirect`](Self::draw_indirect), with tightly packed arguments.
    #[track_caller]
    pub fn draw_indirect_many<'c>(
        &mut self,
        arguments: &Buffer,
        offset: u32,
        count: impl Into<DrawCount<'c>>,
    ) {
        self.indirect((arguments, offset), count.into(), false);
    }

    /// Many of [`draw_indexed_indirect`](Self::draw_indexed_indirect), with tightly packed arguments.
    #[track_caller]
    pub fn draw_indexed_indirect_many<'c>(
        &mut self,
        arguments: &Buffer,
        offset: u32,
        count: impl Into<DrawCount<'c>>,
    ) {
        self.indirect((arguments, offset), count.into(), true);
    }

    /// Runs a draw list. It sees nothing that was set here, and changes none of it.
    #[track_caller]
    pub fn list(&mut self, list: &DrawList) {
        match &mut self.sink {
            Sink::Pass(encoder) => list::run(encoder, list, Location::caller()),
            Sink::List(_) => self.fail(only_in_passes()),
        }
    }

    /// Runs `record`, and tells later whether any sample of its draws passed the depth and stencil
    /// tests. Queries do not nest.
    #[track_caller]
    pub fn occlusion_query(&mut self, record: impl FnOnce(&mut Self)) -> Readback<bool> {
        used::QUERIES.mark();
        let context = self.context.take();
        let readback =
            Readback::new(context.map_or_else(Weak::new, Rc::downgrade), |it| it.bytes() != [0]);
        let begun = match (self.encoder(), context) {
            (Some(encoder), Some(_)) => pass::begin_query(encoder, &readback.ticket),
            (Some(_), None) => {
                Err(error!(Invalid, "occlusion queries do not nest; end the first one"))
            }
            (None, _) => Err(only_in_passes()),
        };
        if let Err(error) = &begun {
            readback.fail(error.clone());
            self.fail(error.clone());
        }
        record(self);
        if let (Some(encoder), Ok(index)) = (self.encoder(), begun) {
            pass::end_query(encoder, index);
        }
        self.context = context;
        readback
    }

    /// Forgets all that was set, as at the start of a pass.
    #[track_caller]
    pub fn reset(&mut self) {
        self.set_state(StateCall::Reset);
    }

    #[inline(always)]
    #[track_caller]
    fn draw_call(&mut self, call: DrawCall) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.draw(&call, Location::caller()),
            Sink::List(list) => list.push(Call::Draw(call), Location::caller()),
        }
    }

    #[track_caller]
    fn indirect(&mut self, arguments: (&Buffer, u32), count: DrawCount<'_>, indexed: bool) {
        match &mut self.sink {
            Sink::Pass(encoder) => {
                indirect::draw(encoder, arguments, count, indexed, Location::caller())
            }
            Sink::List(_) => self.fail(only_in_passes()),
        }
    }

    #[track_caller]
    fn set_state(&mut self, call: StateCall) {
        match &mut self.sink {
            Sink::Pass(encoder) => encoder.set_state(&call, Location::caller()),
            Sink::List(list) => list.push(Call::State(call), Location::caller()),
        }
    }
}

fn only_in_passes() -> Error {
    error!(
        Invalid,
        "it cannot hold an indirect draw, a query or another list; make that call in the pass"
    )
}

impl std::fmt::Debug for Draw<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Draw")
    }
}
