//! Makes the calls for a part of a batched run in which no group changes.

use super::batch::Place;
use super::draw;
use crate::convert;
use crate::device::{api::Api, state::State};
use crate::resource::batched_glsl::{Form, Method};
use crate::resource::buffer::Buffer;
use crate::resource::pipeline::{BATCH_STRIDE, Pipeline};
use arrayvec::ArrayVec;
use std::cell::Cell;
use upright_core::IndexFormat;
use upright_core::command::Item;

/// Fewer draws of the same vertices are not worth ending a multi-draw for.
const LEAST_INSTANCES: usize = 8;

/// A batched pipeline that is applied, with its vertex buffers and groups.
pub(crate) struct Batch<'a> {
    pub api: &'a Api,
    pub pipeline: &'a Pipeline,
    pub form: Form,
    pub buffer: &'a Buffer,
    pub place: &'a Place,
    pub indices: Option<IndexFormat>,
    pub counts: &'a Cell<[u64; 2]>,
}

impl Batch<'_> {
    fn count_call(&self, draws: usize) {
        self.counts.update(|[all, calls]| [all + draws as u64, calls + 1]);
    }

    /// `number` is that of the first item's arguments.
    ///
    /// # Safety
    /// The context is current, and is robust or has had the indices checked. An indirect method has
    /// the buffer bound for arguments, and a listed one has no base vertices.
    #[inline]
    pub unsafe fn draw(&self, state: &mut State, mut number: u32, mut items: &[Item]) {
        let Self { api, pipeline, form: Form { scheme, unit, .. }, buffer, place, indices, .. } =
            *self;
        while let Some(first) = items.first() {
            let window = place.row(first) / scheme.step() * scheme.step();
            state.bind_uniform_buffer(
                api,
                unit.into(),
                (buffer.raw, 16 * window, 16 * scheme.window_rows),
            );
            let is_inside = |item: &Item| place.row(item) < window + scheme.step();
            let inside = if items.last().is_some_and(is_inside) {
                items.len()
            } else {
                items.partition_point(is_inside)
            };
            let part = items.split_off(..inside).unwrap_or_default();

            // SAFETY: the caller's promise.
            unsafe {
                match scheme.method {
                    Method::Indirect(_) if part.iter().all(|it| it.has_vertices_of(first)) => {
                        self.count_call(inside);
                        api.extensions.draw_from_instance(
                            pipeline.setup.mode,
                            indices,
                            first,
                            [number, inside as u32],
                        );
                    }
                    Method::Indirect(_) => {
                        self.count_call(inside);
                        let arguments =
                            [place.arguments + number * BATCH_STRIDE, inside as u32, BATCH_STRIDE];
                        api.extensions.multi_draw(
                            pipeline.setup.mode,
                            indices.map(convert::index_type),
                            arguments,
                        );
                    }
                    _ => self.draw_directly(window, part),
                }
            }
            number += inside as u32;
        }
    }

    /// # Safety
    /// As for [`draw`](Self::draw), and the window shows the items' uniforms.
    unsafe fn draw_directly(&self, window: u32, items: &[Item]) {
        let Self { api, pipeline, form, place, indices, .. } = *self;
        let (mode, has_lists) = (pipeline.setup.mode, form.scheme.method == Method::Listed);
        let set_row = |item: &Item| pipeline.program.first_row.set(api, place.row(item) - window);
        let (mut starts, mut counts) = (ArrayVec::<i32, 256>::new(), ArrayVec::<i32, 256>::new());
        let flush = |starts: &mut ArrayVec<_, 256>, counts: &mut ArrayVec<_, 256>| {
            if !counts.is_empty() {
                // SAFETY: the caller's promise.
                unsafe {
                    api.extensions.draw_list(mode, indices.map(convert::index_type), starts, counts)
                };
                self.count_call(counts.len());
                starts.clear();
                counts.clear();
            }
        };
        for following in items.chunk_by(|a, b| b.uniforms == a.uniforms + form.rows) {
            for alike in following.chunk_by(Item::has_vertices_of) {
                if !has_lists || alike.len() >= LEAST_INSTANCES {
                    flush(&mut starts, &mut counts);
                    set_row(&alike[0]);
                    self.count_call(alike.len());
                    // SAFETY: the caller's promise.
                    unsafe { draw::item(api, mode, indices, &alike[0], alike.len() as u32) };
                    continue;
                }
                for item in alike {
                    if counts.is_full() {
                        flush(&mut starts, &mut counts);
                    }
                    if counts.is_empty() {
                        set_row(item);
                    }
                    starts.push((item.first * indices.map_or(1, IndexFormat::bytes)) as i32);
                    counts.push(item.count as i32);
                }
            }
            flush(&mut starts, &mut counts);
        }
    }
}
