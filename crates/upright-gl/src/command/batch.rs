//! Readies a submission's batches: links their pipelines, and uploads their uniforms and arguments.
//!
//! All of that goes into one buffer before the first step runs, since GL is slow to change a buffer
//! that draws are using. Three buffers take turns, and none ever changes its size.

use super::list::Lists;
use crate::device::features::NATIVE;
use crate::device::open::Device;
use crate::resource::batched_glsl::{Method, Scheme};
use crate::resource::buffer::Buffer;
use crate::resource::pipeline::{BATCH_STRIDE, Batched};
use crate::resource::{memory, resources::Resources};
use std::cell::Cell;
use std::ops::Range;
use upright_core::backend::ListId;
use upright_core::batch::{Batching, Survey};
use upright_core::command::{Command, Item, Stream};
use upright_core::step::Submission;
use upright_core::{Map, Pool, Result, Trim, try_reserve};

/// Without parallel compiles each link stalls its frame, so they are spread over frames.
const LINKS_PER_SUBMISSION: u32 = 2;
/// Beyond so many bytes, a submission's draws go one by one.
const MOST_BYTES: u64 = 256 << 20;
const TURNS: u64 = 3;

/// Where the buffer has what a stream's batches need.
#[derive(Clone, Default)]
pub(crate) struct Place {
    /// The items that it covers.
    items: Range<u32>,
    /// Their part of the stream's data.
    rows: Range<u32>,
    /// The buffer's row of the first of those.
    first_row: u32,
    /// The byte offset of the first item's arguments.
    pub arguments: u32,
}

impl Place {
    /// An item's row in the buffer.
    #[inline(always)]
    pub fn row(&self, item: &Item) -> u32 {
        item.uniforms.wrapping_sub(self.rows.start).wrapping_add(self.first_row)
    }

    /// The number of an item's arguments, if it is covered.
    #[inline]
    pub fn number(&self, item: u32) -> Option<u32> {
        self.items.contains(&item).then(|| item - self.items.start)
    }
}

pub(crate) struct Batches {
    pub batching: Batching,
    /// Counts the draws of batches, and the calls that made them.
    pub counts: Cell<[u64; 2]>,
    /// That of the submission in hand, if it has batches.
    pub buffer: Option<Buffer>,
    /// For the frame's stream, which has no list, and for each list that it runs.
    places: Map<Option<ListId>, Place>,
    /// By size and turn.
    buffers: Pool<(u32, u64), glow::Buffer>,
    turn: u64,
    arguments: Vec<[u32; BATCH_STRIDE as usize / 4]>,
}

impl Default for Batches {
    fn default() -> Self {
        let (batching, counts, places, arguments) = Default::default();
        Self {
            batching,
            counts,
            buffer: None,
            places,
            buffers: Pool::new(16, 64 << 20),
            turn: 0,
            arguments,
        }
    }
}

/// Whether batching a run saves calls, or spares a switch of programs.
#[inline]
pub(crate) fn pays(batching: Batching, items: &[Item], is_ready: bool, method: Method) -> bool {
    batching.survey(items, is_ready).is_some_and(|Survey { group_changes, repeats }| {
        let saves = match method {
            Method::Indirect(_) => true,
            Method::Listed => group_changes <= 4,
            Method::Instanced => repeats,
        };
        saves || batching == Batching::Always || !batching.may_apply(items.len())
    })
}

impl Batches {
    #[inline]
    pub fn place(&self, list: Option<ListId>) -> Option<&Place> {
        self.buffer.as_ref().and_then(|_| self.places.get(&list))
    }

    #[inline]
    pub fn prepare(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        lists: &Lists,
        submission: &Submission,
    ) -> Result<()> {
        (self.batching, self.buffer) = (submission.batching, None);
        if self.batching.may_apply(submission.stream.items.len()) || !lists.is_empty() {
            self.find_batches(device, resources, lists, &submission.stream)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn find_batches(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        lists: &Lists,
        frame: &Stream,
    ) -> Result<()> {
        self.places.clear();
        let (mut links, mut scheme) = (LINKS_PER_SUBMISSION, None);
        let run_lists = frame.commands.iter().filter_map(|command| match *command {
            Command::List(id) => Some((Some(id), &lists[id])),
            _ => None,
        });
        for (list, stream) in [(None, frame)].into_iter().chain(run_lists) {
            if self.batching.may_apply(stream.items.len()) && !self.places.contains_key(&list) {
                let place = self.survey(device, resources, stream, (&mut links, &mut scheme))?;
                self.places.insert(list, place);
            }
        }
        let stream_of = |list: Option<ListId>| list.map_or(frame, |id| &lists[id]);
        scheme.map_or(Ok(()), |scheme| self.upload(device, scheme, stream_of))
    }

    /// Finds the items from a stream's first batch to its last.
    fn survey(
        &self,
        device: &mut Device,
        Resources { pipelines, programs, .. }: &mut Resources,
        stream: &Stream,
        (links, scheme): (&mut u32, &mut Option<Scheme>),
    ) -> Result<Place> {
        let (mut place, mut pipeline) = (None::<Place>, None);
        for command in &stream.commands {
            let (run, id) = match (*command, pipeline) {
                (Command::Run(run), Some(id)) => (run, id),
                (Command::Pipeline(id), _) => {
                    pipeline = Some(id);
                    continue;
                }
                _ => continue,
            };
            let (Batched::Possible(form) | Batched::Ready(form, _)) = pipelines[id].batched else {
                continue;
            };
            let (items, wait) = (stream.items(run), self.batching == Batching::Always);
            let is_ready = matches!(pipelines[id].batched, Batched::Ready(..));
            if !pays(self.batching, items, is_ready, form.scheme.method) {
                continue;
            }
            if !is_ready && (wait || *links > 0) {
                *links = links.saturating_sub((!device.api.features.parallel_compile).into());
                pipelines.link_batched(device, programs, id, wait)?;
            }
            if let (Batched::Ready(..), Some((first, last))) =
                (&pipelines[id].batched, items.first().zip(items.last()))
            {
                let start = stream.runs[run.index as usize];
                let place = place.get_or_insert(Place {
                    items: start..0,
                    rows: first.uniforms..0,
                    ..Place::default()
                });
                place.items.end = start + items.len() as u32;
                place.rows.end = place.rows.end.max(last.uniforms + form.rows);
                *scheme = Some(form.scheme);
            }
        }
        Ok(place.unwrap_or_default())
    }

    fn upload<'a>(
        &mut self,
        Device { api, state, .. }: &mut Device,
        scheme: Scheme,
        stream_of: impl Fn(Option<ListId>) -> &'a Stream,
    ) -> Result<()> {
        let is_indirect = NATIVE && matches!(scheme.method, Method::Indirect(_));
        let mut bytes = 0;
        for place in self.places.values_mut() {
            place.first_row = (bytes / 16) as u32;
            bytes += 16 * place.rows.len() as u64;
            place.arguments = bytes as u32;
            bytes += u64::from(is_indirect)
                * (u64::from(BATCH_STRIDE) * place.items.len() as u64).next_multiple_of(16);
        }
        if bytes > MOST_BYTES {
            return Ok(());
        }
        // The last window lies inside it too.
        let size = (bytes as u32 + 16 * scheme.window_rows).next_power_of_two();
        self.turn = (self.turn + 1) % TURNS;
        let raw = match self.buffers.touch(&(size, self.turn)) {
            Some(&raw) => raw,
            None => {
                let Ok(raw) = memory::allocate(api, state, size, false, glow::DYNAMIC_DRAW) else {
                    return api.check_alive();
                };
                self.buffers.put((size, self.turn), raw, size.into());
                raw
            }
        };
        for (&list, place) in self.places.iter().filter(|(_, place)| !place.items.is_empty()) {
            let stream = stream_of(list);
            let rows = &stream.data[place.rows.start as usize..place.rows.end as usize];
            memory::write(api, state, (raw, 16 * place.first_row), bytemuck::cast_slice(rows));
            if is_indirect {
                self.arguments.clear();
                try_reserve(&mut self.arguments, place.items.len())?;
                write_arguments(&mut self.arguments, stream, place, scheme.step());
                memory::write(
                    api,
                    state,
                    (raw, place.arguments),
                    bytemuck::cast_slice(&self.arguments),
                );
            }
        }
        self.buffer = Some(Buffer::internal(raw, size));
        Ok(())
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.buffer = None;
        self.buffers.trim(trim, |raw| device.release_buffer(raw));
        if trim == Trim::All {
            (self.places, self.arguments) = Default::default();
        }
    }
}

/// Each draw's first instance is its own number, so the attribute reads the row at its end.
fn write_arguments(out: &mut Vec<[u32; 6]>, stream: &Stream, place: &Place, step: u32) {
    for command in &stream.commands {
        let &Command::Run(run) = command else { continue };
        let Some(first) = place.number(stream.runs[run.index as usize]) else { continue };
        out.extend((first..).zip(stream.items(run)).map(|(number, item)| {
            let [fourth, fifth] =
                if run.indexed { [item.base_vertex as u32, number] } else { [number, 0] };
            // An item without uniforms may name any row.
            [item.count, 1, item.first, fourth, fifth, place.row(item) % step]
        }));
    }
}
