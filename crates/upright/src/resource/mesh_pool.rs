//! Copies of meshes, side by side in a few large buffers, so that draws of different meshes
//! bind the same buffers and can be batched.
//!
//! Only a buffer that has never been written since it was made is copied, and only once frames have
//! switched to it among many others. The original stays, and serves every other use. A draw takes
//! the copy only if all of the buffer's indices name vertices of its own mesh, so no index reaches
//! a neighbour.
//!
//! A buffer may have two copies: one for pipelines that read it alone, as depth passes do, and one
//! in step with its partners for pipelines that read several.

use super::arenas::{ArenaId, Arenas, Kind};
use super::pipelines::VertexNeed;
use crate::gpu::Gpu;
use crate::limits::POOLED_BUFFER_BYTES;
use arrayvec::ArrayVec;
use upright_core::backend::BufferId;
use upright_core::batch::Batching;
use upright_core::command::{Command, Stream};
use upright_core::step::{RegionCopy, Step, Upload};
use upright_core::{BufferUsage, IndexFormat, MAX_VERTEX_BUFFERS, Map, Result, Trim, used};

/// A frame must switch meshes so often before the first arena is made.
const LEAST_SWITCHES: u32 = 64;
/// A buffer is copied once a frame switches to it at least once for each so many of its bytes.
const BYTES_PER_SWITCH: u32 = 128 << 10;
/// Bounds the time that one submission spends on copying.
const COPIES_PER_SUBMISSION: usize = 4096;
/// A buffer that keeps being drawn with other partners is given up on.
const MOST_MOVES: u8 = 2;

/// One of a buffer's two copies.
#[derive(Clone, Copy, PartialEq)]
struct Key(u32);

impl Key {
    #[inline(always)]
    fn new(id: BufferId, has_partners: bool) -> Self {
        Self(2 * id.0 + u32::from(has_partners))
    }

    fn buffer(self) -> BufferId {
        BufferId(self.0 / 2)
    }
}

/// What is known of one copy. With a `size` of 0 it is never made.
#[derive(Clone, Copy, Default)]
struct Entry {
    size: u32,
    arena: ArenaId,
    /// Where its copy starts, in vertices or indices.
    first: u32,
    /// How many vertices it holds, or its indices need.
    vertices: u32,
    /// What the copy of its indices has had added.
    base: u32,
    /// Of its vertices or indices.
    stride: u16,
    slot: u8,
    /// How often it has been asked for since the last submission.
    asked: u8,
    moves: u8,
}

impl Entry {
    /// Indices may be wider in their arena.
    fn bytes_in(&self, kind: &Kind) -> u64 {
        u64::from(match kind {
            Kind::Vertices(_) => self.size,
            Kind::Indices(format) => self.size / u32::from(self.stride) * format.bytes(),
        })
    }
}

/// A mesh that a draw did not find here.
struct Request {
    /// Each with its slot and stride.
    vertices: ArrayVec<(Key, u8, u16), MAX_VERTEX_BUFFERS>,
    indices: Option<Key>,
}

/// Where a draw finds a mesh.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// That of the vertices, and that of any indices.
    pub arenas: [ArenaId; 2],
    /// Added to the draw's first vertex or index.
    pub first: u32,
    pub base_vertex: i32,
    pub vertices: u32,
    /// The largest base vertex that keeps a draw's indices inside the mesh. A negative one is large.
    pub most_base: u32,
}

impl Placement {
    #[inline(always)]
    pub fn takes(&self, base_vertex: i32) -> bool {
        base_vertex.cast_unsigned() <= self.most_base
    }
}

impl Default for Placement {
    /// That of a mesh's own buffers.
    fn default() -> Self {
        Self { arenas: [0; 2], first: 0, base_vertex: 0, vertices: 0, most_base: u32::MAX }
    }
}

#[derive(Default)]
pub(crate) struct MeshPool {
    entries: Vec<Entry>,
    arenas: Arenas,
    requests: Vec<Request>,
    /// The entries whose `asked` is not 0.
    asked: Vec<Key>,
    switches: u32,
    /// Where the driver has no base vertex, the indices, for their copy to have it added.
    indices: Map<BufferId, Box<[u8]>>,
}

fn values(bytes: &[u8], stride: u16) -> impl Iterator<Item = u32> {
    let (short, long) = if stride == 2 { (bytes, &[][..]) } else { (&[][..], bytes) };
    let short = short.as_chunks().0.iter().map(|&it| u16::from_ne_bytes(it).into());
    short.chain(long.as_chunks().0.iter().map(|&it| u32::from_ne_bytes(it)))
}

impl MeshPool {
    /// Notes a buffer that has just been made with all of its contents.
    pub fn add(&mut self, gpu: &Gpu, id: BufferId, usage: BufferUsage, it: (IndexFormat, &[u8])) {
        let (format, bytes) = it;
        let mut entry = Entry { size: bytes.len() as u32, ..Entry::default() };
        let adds_base = !gpu.caps().native.base_vertex;
        if bytes.is_empty()
            || entry.size > if adds_base { BYTES_PER_SWITCH } else { POOLED_BUFFER_BYTES }
        {
            return;
        } else if usage == BufferUsage::INDEX {
            entry.stride = format.bytes() as u16;
            let largest = values(bytes, entry.stride).fold(0, u32::max);
            // That one may restart a strip.
            if largest >= u32::MAX >> (32 - 8 * entry.stride) {
                return;
            }
            entry.vertices = largest + 1;
            if adds_base {
                self.indices.insert(id, bytes.into());
            }
        } else if usage != BufferUsage::VERTEX {
            return;
        }
        let first = Key::new(id, false).0 as usize;
        self.entries.resize(self.entries.len().max(first + 2), Entry::default());
        self.entries[first..first + 2].fill(entry);
    }

    /// A buffer is about to be written or destroyed, so it is pooled no more.
    #[inline]
    pub fn forget(&mut self, id: BufferId) {
        used::BUFFERS.require();
        if self.entry(Key::new(id, false)).is_some() {
            for key in [false, true].map(|has_partners| Key::new(id, has_partners)) {
                self.leave_arena(key);
                self.entries[key.0 as usize] = Entry::default();
            }
            self.indices.remove(&id);
        }
    }

    #[inline(always)]
    fn entry(&self, key: Key) -> Option<&Entry> {
        self.entries.get(key.0 as usize).filter(|entry| entry.size > 0)
    }

    /// Indices have a second copy only where a base is added to them.
    #[inline(always)]
    fn key_of_indices(&self, id: BufferId, needs: &[VertexNeed]) -> Key {
        Key::new(id, needs.len() > 1 && !self.indices.is_empty())
    }

    fn leave_arena(&mut self, key: Key) {
        let entry = &self.entries[key.0 as usize];
        if let Some(arena) = self.arenas.get_mut(entry.arena) {
            arena.live_bytes -= entry.bytes_in(&arena.kind);
        }
    }

    /// Where a mesh was last copied to. Its arenas may have gone since; [`bind`](Self::bind)
    /// tells. `source` gives the buffer of a slot, if that is bound from its start.
    #[inline(always)]
    pub fn find(
        &self,
        needs: &[VertexNeed],
        source: impl Fn(usize) -> Option<BufferId>,
        indices: Option<BufferId>,
    ) -> Option<Placement> {
        let entry_of = |need: &VertexNeed| {
            let entry =
                self.entries.get(Key::new(source(need.slot)?, needs.len() > 1).0 as usize)?;
            (u32::from(entry.stride) == need.stride && usize::from(entry.slot) == need.slot)
                .then_some(entry)
        };
        let (first_need, others) = needs.split_first()?;
        let &Entry { arena, first, vertices, .. } = entry_of(first_need)?;
        for need in others {
            entry_of(need).filter(|it| (it.arena, it.first) == (arena, first))?;
        }
        let Some(indices) = indices else {
            return Some(Placement {
                arenas: [arena, 0],
                first,
                base_vertex: 0,
                vertices,
                most_base: 0,
            });
        };
        let entry = self.entries.get(self.key_of_indices(indices, needs).0 as usize)?;
        let (spare, adds_base) = (vertices.checked_sub(entry.vertices)?, !self.indices.is_empty());
        (entry.arena != 0 && (entry.base == first || !adds_base)).then(|| Placement {
            arenas: [arena, entry.arena],
            first: entry.first,
            base_vertex: (first - entry.base) as i32,
            vertices,
            most_base: if adds_base { 0 } else { spare },
        })
    }

    /// Binds a placement's arenas, unless one has gone.
    pub fn bind(&mut self, ids: [ArenaId; 2], stream: &mut Stream) -> Option<()> {
        ids.into_iter().filter(|&id| id != 0).try_for_each(|id| self.arenas.touch(id))?;
        for arena in ids.into_iter().filter_map(|id| self.arenas.get(id)) {
            match &arena.kind {
                Kind::Vertices(slots) => {
                    for (&(slot, _), &buffer) in slots.iter().zip(&arena.buffers) {
                        stream.push(Command::VertexBuffer(slot.into(), buffer, 0));
                    }
                }
                Kind::Indices(format) => {
                    stream.push(Command::IndexBuffer(arena.buffers[0], *format))
                }
            }
        }
        Some(())
    }

    /// Asks for a mesh to be copied by this frame's submission, for later frames.
    pub fn request(
        &mut self,
        needs: &[VertexNeed],
        source: impl Fn(usize) -> Option<BufferId>,
        indices: Option<BufferId>,
    ) -> Option<()> {
        self.switches += 1;
        let poolable = |key| self.entry(key).filter(|it| it.moves <= MOST_MOVES).map(|_| key);
        let mut request = Request { vertices: ArrayVec::new(), indices: None };
        for need in needs {
            let key = poolable(Key::new(source(need.slot)?, needs.len() > 1))?;
            request.vertices.push((key, need.slot as u8, need.stride as u16));
        }
        if let Some(id) = indices {
            request.indices = Some(poolable(self.key_of_indices(id, needs))?);
        }
        // It is due when its last buffer has been asked for often enough.
        let (mut is_due, mut was_due) = (true, true);
        for key in request.keys() {
            let entry = &mut self.entries[key.0 as usize];
            if entry.asked == 0 {
                self.asked.push(key);
            }
            let least = entry.size.div_ceil(BYTES_PER_SWITCH) as u8;
            was_due &= entry.asked >= least;
            entry.asked = entry.asked.saturating_add(1);
            is_due &= entry.asked >= least;
        }
        (is_due && !was_due).then(|| self.requests.push(request))
    }

    /// Adds the steps that copy what has been asked for. If their submission fails,
    /// [`trim`](Self::trim) must free all.
    #[inline]
    pub fn copy_requested(&mut self, gpu: &mut Gpu, steps: &mut Vec<Step>) {
        if used::BUFFERS.get() && self.switches > 0 {
            self.copy_meshes(gpu, steps);
        }
    }

    fn copy_meshes(&mut self, gpu: &mut Gpu, steps: &mut Vec<Step>) {
        let mut requests = self.take_requests();
        let is_worth_it = std::mem::take(&mut self.switches) >= LEAST_SWITCHES
            || !self.arenas.is_empty()
            || gpu.switches.batching == Batching::Always;
        if is_worth_it {
            let (start, most) = (steps.len(), steps.len() + COPIES_PER_SUBMISSION);
            for request in &requests {
                // Without memory for an arena, draws simply go on with their own buffers.
                if steps.len() >= most || self.copy(gpu, request, &requests, steps).is_err() {
                    break;
                }
            }
            // A backend needs no barrier between copies into one buffer.
            let destination = |step: &Step| match *step {
                Step::CopyRegion(RegionCopy::Buffer(_, (to, _), _)) => Some(to),
                _ => None,
            };
            let mut rest = steps.split_off(start);
            while let Some(to) = rest.first().map(destination) {
                steps.extend(rest.extract_if(.., |step| destination(step) == to));
            }
        }
        requests.clear();
        self.requests = requests;
    }

    /// How many vertices a mesh has, if it can be pooled.
    fn vertices_of(&self, request: &Request) -> Option<u32> {
        let mut counts = request.vertices.iter().map(|&(key, _, stride)| {
            let size = self.entry(key)?.size;
            size.is_multiple_of(stride.into()).then(|| size / u32::from(stride))
        });
        let count = counts.next()??;
        let is_shared =
            |at: usize| request.vertices[..at].iter().any(|it| it.0 == request.vertices[at].0);
        let fits = |key| self.entry(key).is_some_and(|it| it.vertices <= count);
        (counts.all(|other| other == Some(count))
            && !(0..request.vertices.len()).any(is_shared)
            && request.indices.is_none_or(fits))
        .then_some(count)
    }

    fn copy(
        &mut self,
        gpu: &mut Gpu,
        request: &Request,
        all: &[Request],
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        let Some(count) = self.vertices_of(request) else { return Ok(()) };
        let lead = self.entries[request.vertices[0].0.0 as usize];
        let is_placed = request.vertices.iter().all(|&(key, slot, stride)| {
            let it = &self.entries[key.0 as usize];
            (it.arena, it.first, it.slot, it.stride) == (lead.arena, lead.first, slot, stride)
        });
        let mut base = lead.first;
        if !is_placed || self.arenas.get(lead.arena).is_none() {
            let alike = all.iter().filter(|it| it.kind() == request.kind());
            let wanted =
                |pool: &Self| alike.filter_map(|it| pool.vertices_of(it)).map(u64::from).sum();
            let Some((arena, first)) = self.take_room(gpu, request.kind(), count, wanted)? else {
                return Ok(());
            };
            for (at, &(key, slot, stride)) in request.vertices.iter().enumerate() {
                let (entry, to) = self.place(key, (arena, at), first);
                (entry.slot, entry.stride, entry.vertices) = (slot, stride, count);
                let stride = u32::from(stride);
                let copy =
                    RegionCopy::Buffer((key.buffer(), 0), (to, first * stride), count * stride);
                steps.push(Step::CopyRegion(copy));
            }
            base = first;
        }
        let Some(key) = request.indices else { return Ok(()) };
        let (entry, adds_base) = (self.entries[key.0 as usize], !self.indices.is_empty());
        let is_placed =
            self.arenas.get(entry.arena).is_some() && (!adds_base || entry.base == base);
        if is_placed || entry.moves > MOST_MOVES {
            return Ok(());
        }
        let format =
            if entry.stride == 2 && !adds_base { IndexFormat::U16 } else { IndexFormat::U32 };
        let length = |entry: &Entry| entry.size / u32::from(entry.stride);
        let wanted = |pool: &Self| {
            let entries = all.iter().filter_map(|it| pool.entry(it.indices?));
            entries
                .filter(|it| adds_base || it.stride == entry.stride)
                .map(length)
                .map(u64::from)
                .sum()
        };
        let room = self.take_room(gpu, Kind::Indices(format), length(&entry), wanted)?;
        let Some((arena, first)) = room else { return Ok(()) };
        let ((placed, to), offset) = (self.place(key, (arena, 0), first), first * format.bytes());
        placed.base = if adds_base { base } else { 0 };
        if let Some(bytes) = self.indices.get(&key.buffer()) {
            let moved: Vec<u32> = values(bytes, entry.stride).map(|index| index + base).collect();
            let upload = Upload::Buffer(to, offset);
            let staged = gpu.stage(&upload, bytemuck::cast_slice(&moved), false);
            let staged = staged.inspect_err(|_| self.forget(key.buffer()))?;
            steps.extend(staged.map(|staged| Step::Upload(upload, staged)));
        } else {
            let bytes = length(&entry) * format.bytes();
            steps.push(Step::CopyRegion(RegionCopy::Buffer(
                (key.buffer(), 0),
                (to, offset),
                bytes,
            )));
        }

        Ok(())
    }

    /// Notes where a buffer's copy goes, and gives that one of the arena's buffers.
    fn place(
        &mut self,
        key: Key,
        (arena, at): (ArenaId, usize),
        first: u32,
    ) -> (&mut Entry, BufferId) {
        let has_moved = self.arenas.get(self.entries[key.0 as usize].arena).is_some();
        self.leave_arena(key);
        let entry = &mut self.entries[key.0 as usize];
        (entry.arena, entry.first) = (arena, first);
        entry.moves = if has_moved { entry.moves.saturating_add(1) } else { 0 };
        let arena = self.arenas.get_mut(arena).expect("its room has just been taken");
        arena.live_bytes += entry.bytes_in(&arena.kind);
        (entry, arena.buffers[at])
    }

    /// An arena and the first of so many elements in it; `None` over the budget. `wanted` tells how
    /// many this submission asks for in all.
    fn take_room(
        &mut self,
        gpu: &mut Gpu,
        kind: Kind,
        count: u32,
        wanted: impl FnOnce(&Self) -> u64,
    ) -> Result<Option<(ArenaId, u32)>> {
        if let Some(room) = self.arenas.take(&kind, count) {
            return Ok(Some(room));
        }
        let Some((range, alive)) = self.arenas.room_for(&kind, count) else { return Ok(None) };
        let capacity = ((alive + wanted(self)) * 9 / 8).clamp(*range.start(), *range.end());
        self.arenas.replace(gpu, kind.clone(), capacity as u32)?;
        Ok(self.arenas.take(&kind, count))
    }

    fn take_requests(&mut self) -> Vec<Request> {
        self.asked.drain(..).for_each(|key| self.entries[key.0 as usize].asked = 0);
        std::mem::take(&mut self.requests)
    }

    /// Follows a frame that was not submitted, since its buffers' ids may be reused before the next.
    pub fn forget_requests(&mut self) {
        self.take_requests();
    }

    /// No frame is open.
    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        if !used::BUFFERS.get() {
            return;
        }
        self.arenas.trim(gpu, trim);
        if trim == Trim::All {
            self.forget_requests();
        }
    }
}

impl Request {
    fn keys(&self) -> impl Iterator<Item = Key> {
        self.vertices.iter().map(|it| it.0).chain(self.indices)
    }

    fn kind(&self) -> Kind {
        Kind::Vertices(self.vertices.iter().map(|&(_, slot, stride)| (slot, stride)).collect())
    }
}
