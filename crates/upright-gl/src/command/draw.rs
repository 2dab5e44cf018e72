//! Every draw that is more than one GL call, made of what the context has.
//!
//! A first instance moves the instanced attributes, and so does a base vertex the others where the
//! context has none; uniforms then put the shader's indices right. Indices that GL would get wrong
//! are rewritten (see `resource/indices.rs`). `replay.rs` undoes all that before a plain draw.

use crate::convert;
use crate::device::api::Api;
use crate::device::features::NATIVE;
use crate::device::state::{State, switch};
use crate::device::vertex_array::ARGUMENTS_SLOT;
use crate::resource::buffer::Buffer;
use crate::resource::glsl::Arguments;
use crate::resource::indices::{self, IndexList, IndexPatterns, IndexRange, Rewrite};
use crate::resource::{memory, pipeline::Pipeline};
use glow::HasContext;
use upright_core::command::Item;
use upright_core::shader::DrawValue;
use upright_core::{IndexFormat, Result, used};

/// What draws read besides their groups.
pub(crate) struct Inputs<'a> {
    /// By slot, each with a byte offset.
    pub vertices: [(&'a Buffer, u32); ARGUMENTS_SLOT + 1],
    pub indices: (&'a Buffer, IndexFormat),
    pub view: u32,
}

/// A draw's arguments.
#[derive(Clone, Copy, Default)]
pub(crate) struct Draw {
    pub first: u32,
    pub count: u32,
    pub instances: u32,
    pub first_instance: u32,
    /// `None` if it has no indices.
    pub base_vertex: Option<i32>,
    /// Which of the draws of one indirect command it is.
    pub index: u32,
}

/// Indices as GL is to draw them.
#[derive(Clone, Copy)]
struct Elements {
    raw: glow::Buffer,
    range: IndexRange,
    base_vertex: i32,
}

/// Draws indices of the bound buffer.
///
/// # Safety
/// The context is current. The indices lie inside the buffer, and either the context is robust or
/// their values reach no memory outside the vertex buffers.
#[inline(always)]
pub(crate) unsafe fn elements(
    api: &Api,
    mode: u32,
    format: IndexFormat,
    [first, count, instances]: [u32; 3],
) {
    let (kind, at) = (convert::index_type(format), (first * format.bytes()) as i32);
    // SAFETY: the caller's promise.
    unsafe {
        match instances {
            1 => api.gl.draw_elements(mode, count as i32, kind, at),
            _ => api.gl.draw_elements_instanced(mode, count as i32, kind, at, instances as i32),
        }
    }
}

/// Draws vertices in order.
///
/// # Safety
/// The context is current, and the vertices lie inside their buffers.
#[inline(always)]
pub(crate) unsafe fn arrays(api: &Api, mode: u32, [first, count, instances]: [u32; 3]) {
    // SAFETY: the caller's promise.
    unsafe {
        match instances {
            1 => api.gl.draw_arrays(mode, first as i32, count as i32),
            _ => api.gl.draw_arrays_instanced(mode, first as i32, count as i32, instances as i32),
        }
    }
}

/// Draws an item so many times.
///
/// # Safety
/// As for [`elements`] or [`arrays`], and the context has base vertices unless the item has none.
#[inline(always)]
pub(crate) unsafe fn item(
    api: &Api,
    mode: u32,
    indices: Option<IndexFormat>,
    item: &Item,
    instances: u32,
) {
    let Item { first, count, base_vertex, .. } = *item;
    // SAFETY: the caller's promise.
    unsafe {
        match indices {
            None => arrays(api, mode, [first, count, instances]),
            Some(format) if base_vertex == 0 => {
                elements(api, mode, format, [first, count, instances])
            }
            Some(format) => {
                let call =
                    [mode, count, convert::index_type(format), first * format.bytes(), instances];
                api.extensions.draw_from_base_vertex(call, base_vertex)
            }
        }
    }
}

/// Gives the program in use the values of a draw whose attributes were moved by so many vertices.
pub(crate) fn set_draw_values(api: &Api, pipeline: &Pipeline, draw: &Draw, moved: i32, view: u32) {
    for (value, uniform) in &pipeline.program.draw_values {
        let number = match value {
            DrawValue::VertexIndex => moved.cast_unsigned(),
            DrawValue::InstanceIndex | DrawValue::FirstInstance => draw.first_instance,
            DrawValue::BaseVertex => draw.base_vertex.map_or(draw.first, i32::cast_unsigned),
            DrawValue::DrawIndex => draw.index,
            DrawValue::ViewIndex => view,
        };
        uniform.set(api, number);
    }
}

/// Makes such draws with a pipeline that has been applied and has its groups.
pub(crate) struct Emulator<'a> {
    pub api: &'a Api,
    pub state: &'a mut State,
    pub pipeline: &'a Pipeline,
    pub inputs: &'a Inputs<'a>,
    pub patterns: &'a mut IndexPatterns,
    /// See `Buffers::storage_writes`.
    pub storage_writes: u64,
}

impl Emulator<'_> {
    pub fn draw(&mut self, draw: &Draw) -> Result<()> {
        let (api, setup) = (self.api, &self.pipeline.setup);
        let indices = match draw.base_vertex {
            Some(base_vertex) => self.usable_indices(draw, base_vertex)?,
            None if setup.reorders => {
                let list = self.patterns.get(api, self.state, setup.raster.topology, draw.count)?;
                self.listed(list, draw.first.cast_signed())
            }
            None => {
                self.aim(draw, 0);
                // SAFETY: the context is current, and the facade has checked the vertices.
                unsafe { arrays(api, setup.mode, [draw.first, draw.count, draw.instances]) };
                return Ok(());
            }
        };
        let Some(Elements { raw, range, base_vertex }) = indices else { return Ok(()) };
        let is_native = base_vertex != 0 && api.extensions.has_base_vertex();
        self.aim(draw, if is_native { 0 } else { base_vertex });
        self.state.vertex.bind_indices(api, raw);
        let IndexRange { format, first, count, topology } = range;
        // Old desktop GL may restart draws that have no indices too, so it is on for this one alone.
        if indices::is_strip(topology) && !api.features.fixed_restart {
            api.extensions.set_restart_index(largest(format));
            self.state.set_switches(api, switch::RESTART, switch::RESTART);
        }
        let (mode, kind) = (convert::topology(topology), convert::index_type(format));
        // SAFETY: the context is current, and is robust or has had the indices checked.
        unsafe {
            match is_native {
                true => {
                    let call = [mode, count, kind, first * format.bytes(), draw.instances];
                    api.extensions.draw_from_base_vertex(call, base_vertex)
                }
                false => elements(api, mode, format, [first, count, draw.instances]),
            }
        }
        self.state.set_switches(api, switch::RESTART, 0);
        Ok(())
    }

    /// Whether GL can be given the indices of these items as they are.
    pub fn trusts(&mut self, items: &[Item]) -> bool {
        let (api, (buffer, format), topology) =
            (self.api, self.inputs.indices, self.pipeline.setup.raster.topology);
        (api.features.fixed_restart || !indices::is_strip(topology))
            && items.iter().all(|&Item { first, count, base_vertex, .. }| {
                let (draw, range) = (
                    Draw { first, count, ..Draw::default() },
                    IndexRange { format, first, count, topology },
                );
                let usable = self.usable_indices(&draw, base_vertex);
                matches!(usable, Ok(Some(it)) if it.raw == buffer.raw && it.range == range)
            })
    }

    /// Moves the attributes on by so many vertices and to the first instance, and tells the shader.
    fn aim(&mut self, draw: &Draw, vertices: i32) {
        self.state.vertex.bind_buffers(self.api, |attribute| {
            let (buffer, start) = self.inputs.vertices[usize::from(attribute.slot)];
            let elements =
                if attribute.per_instance { draw.first_instance } else { vertices as u32 };
            // Only a robust context is ever pointed at the buffer's end.
            let start = start.saturating_add(elements.saturating_mul(attribute.stride.into()));
            (buffer.raw, start.min(buffer.size.next_multiple_of(4)))
        });
        set_draw_values(self.api, self.pipeline, draw, vertices, self.inputs.view);
    }

    /// How many vertices the bound buffers hold; `None` if the pipeline reads any number alike.
    fn vertices_held(&self) -> Option<u32> {
        let attributes = self.pipeline.setup.attributes.iter().filter(|it| !it.per_instance);
        let counts = attributes.filter_map(|attribute| {
            let (buffer, start) = self.inputs.vertices[usize::from(attribute.slot)];
            let first_end = start + u32::from(attribute.offset) + attribute.format.bytes();
            let Some(rest) = buffer.size.checked_sub(first_end) else { return Some(0) };
            rest.checked_div(attribute.stride.into()).map(|more| more + 1)
        });
        counts.min()
    }

    /// The draw's indices, rewritten if they have to be. `None` if nothing is left to draw.
    fn usable_indices(&mut self, draw: &Draw, base_vertex: i32) -> Result<Option<Elements>> {
        used::BUFFERS.require();
        let (api, setup, (buffer, format)) = (self.api, &self.pipeline.setup, self.inputs.indices);
        let topology = setup.raster.topology;
        let range = IndexRange { format, first: draw.first, count: draw.count, topology };
        let unchanged = Ok(Some(Elements { raw: buffer.raw, range, base_vertex }));
        // An attribute cannot be moved to before its buffer.
        let moves_back = base_vertex < 0 && !api.extensions.has_base_vertex();
        if !(api.features.checks_indices() || setup.reorders || moves_back) {
            return unchanged;
        }
        let mut shadow = buffer.shadow().expect("an index buffer");
        let version = if buffer.is_storage { self.storage_writes } else { 0 };
        shadow.load(api, buffer.raw, buffer.size, version)?;
        let Some(bounds) = shadow.bounds(range) else { return Ok(None) };
        let (all, held) = ([bounds.smallest, bounds.largest], self.vertices_held());
        let (mut valid, mut subtract) = (all, 0);
        if let Some(held) = held {
            let first = i64::from(all[0]).max(-i64::from(base_vertex));
            let last = i64::from(all[1]).min(i64::from(held) - 1 - i64::from(base_vertex));
            if first > last {
                return Ok(None);
            }
            valid = [first as u32, last as u32];
            subtract = if moves_back { valid[0] } else { 0 };
        } else if !NATIVE && bounds.smallest_signed < 0 {
            // WebGL takes no index near the largest, and here only the shader sees them.
            subtract = bounds.smallest_signed.cast_unsigned();
        }
        let restarts_list = !NATIVE && !indices::is_strip(topology) && all[1] == largest(format);
        if valid == all && subtract == 0 && !setup.reorders && !restarts_list {
            return unchanged;
        }
        let how = Rewrite { valid, subtract, first_vertex_last: setup.reorders };
        let list = shadow.rewritten(api, self.state, range, how)?;
        Ok(self.listed(list, base_vertex.wrapping_add_unsigned(subtract)))
    }

    fn listed(
        &self,
        IndexList { raw, first, count }: IndexList,
        base_vertex: i32,
    ) -> Option<Elements> {
        let topology = indices::as_list(self.pipeline.setup.raster.topology).0;
        let range = IndexRange { format: IndexFormat::U32, first, count, topology };
        (count > 0).then_some(Elements { raw, range, base_vertex })
    }

    /// So many draws whose clamped arguments are packed in a buffer, from a byte offset on.
    pub fn draw_indirect(
        &mut self,
        (buffer, offset): (&Buffer, u32),
        count: u32,
        indexed: bool,
    ) -> Result<()> {
        let (api, setup, stride) = (self.api, &self.pipeline.setup, if indexed { 20 } else { 16 });
        let unchecked = indexed && api.features.checks_indices();
        if unchecked || setup.reorders || setup.arguments == Arguments::ReadBack {
            let bytes = memory::fetch(api, (buffer.raw, offset), count * stride)?;
            let mut draws =
                (0..).zip(bytes.chunks_exact(stride as usize)).map(|(i, it)| parse(i, it));
            return draws.try_for_each(|draw| draw.map_or(Ok(()), |draw| self.draw(&draw)));
        }
        let kind = indexed.then(|| convert::index_type(self.inputs.indices.1));
        if indexed {
            self.state.vertex.bind_indices(api, self.inputs.indices.0.raw);
        }
        let alike = self
            .pipeline
            .program
            .draw_values
            .iter()
            .all(|(value, _)| matches!(value, DrawValue::VertexIndex | DrawValue::ViewIndex));
        let at_once = count > 1 && alike && api.extensions.has_multi_draw();
        // SAFETY: the context is current and has indirect draws, and the arguments lie inside their
        // live buffer and have been clamped. Only a robust context gets here with indices.
        unsafe {
            api.gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, Some(buffer.raw));
            for index in 0..if at_once { 1 } else { count } {
                let at = offset + index * stride;
                self.state.vertex.bind_buffers(api, |attribute| {
                    match usize::from(attribute.slot) {
                        ARGUMENTS_SLOT => (buffer.raw, at + stride - 8),
                        slot => (self.inputs.vertices[slot].0.raw, self.inputs.vertices[slot].1),
                    }
                });
                let values = Draw { index, ..Draw::default() };
                set_draw_values(api, self.pipeline, &values, 0, self.inputs.view);
                match kind {
                    _ if at_once => {
                        api.extensions.multi_draw(setup.mode, kind, [at, count, stride])
                    }
                    Some(kind) => api.gl.draw_elements_indirect_offset(setup.mode, kind, at as i32),
                    None => api.gl.draw_arrays_indirect_offset(setup.mode, at as i32),
                }
            }
        }
        Ok(())
    }
}

/// The index that restarts a strip.
fn largest(format: IndexFormat) -> u32 {
    u32::MAX >> (32 - 8 * format.bytes())
}

/// An indirect draw's four or five arguments; `None` if they draw nothing.
fn parse(index: u32, bytes: &[u8]) -> Option<Draw> {
    let words = bytes.as_chunks().0;
    let [count, instances, first, first_instance] =
        [0, 1, 2, words.len() - 1].map(|i| u32::from_ne_bytes(words[i]));
    let base_vertex = (words.len() == 5).then(|| i32::from_ne_bytes(words[3]));
    (count > 0 && instances > 0).then_some(Draw {
        first,
        count,
        instances,
        first_instance,
        base_vertex,
        index,
    })
}
