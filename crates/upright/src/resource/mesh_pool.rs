//! Copies of small meshes, side by side in a few large buffers, so that draws of different meshes
//! bind the same buffers and can be batched.
//!
//! Only a buffer that has never been written since it was made is copied, and only once frames have
//! switched to it among many others. The original stays, and serves every other use. A draw takes
//! the copy only if all of the buffer's indices name vertices of its own mesh, so no index reaches
//! a neighbour.

use super::arenas::{ArenaId, Arenas, Kind};
use super::pipelines::VertexNeed;
use crate::gpu::Gpu;
use crate::limits::POOLED_BUFFER_BYTES;
use arrayvec::ArrayVec;
use upright_core::backend::BufferId;
use upright_core::batch::Batching;
use upright_core::command::{Command, Stream};
use upright_core::step::{RegionCopy, Step, Upload};
use upright_core::{BufferUsage, IndexFormat, MAX_VERTEX_BUFFERS, Map, Result, Trim};

/// A frame must switch meshes so often before the first arena is made.
const LEAST_SWITCHES: u32 = 64;
/// Bounds the time that one submission spends on copying.
const COPIES_PER_SUBMISSION: usize = 4096;
/// A buffer that keeps being drawn with other partners is given up on.
const MOST_MOVES: u8 = 2;

/// What is known of one buffer. With a `size` of 0 it is never pooled.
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
    /// How many vertex buffers it has been asked for with, since the last submission.
    asked: u8,
    moves: u8,
}

/// A mesh that a draw did not find here.
struct Request {
    vertices: ArrayVec<(BufferId, u8, u16), MAX_VERTEX_BUFFERS>,
    indices: Option<BufferId>,
}

/// Where a draw finds a mesh.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    /// That of the vertices, and that of any indices.
    pub arenas: [ArenaId; 2],
    /// Added to the draw's first vertex or index.
    pub first: u32,
    pub base_vertex: i32,
    pub vertices: u32,
}

#[derive(Default)]
pub(crate) struct MeshPool {
    entries: Vec<Entry>,
    arenas: Arenas,
    requests: Vec<Request>,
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
        if bytes.is_empty() || entry.size > POOLED_BUFFER_BYTES {
            return;
        } else if usage == BufferUsage::INDEX {
            entry.stride = format.bytes() as u16;
            let largest = values(bytes, entry.stride).fold(0, u32::max);
            // That one may restart a strip.
            if largest >= u16::MAX.into() {
                return;
            }
            entry.vertices = largest + 1;
            if !gpu.caps().native.base_vertex {
                self.indices.insert(id, bytes.into());
            }
        } else if usage != BufferUsage::VERTEX {
            return;
        }
        self.entries.resize(self.entries.len().max(id.0 as usize + 1), Entry::default());
        self.entries[id.0 as usize] = entry;
    }

    /// A buffer is about to be written or destroyed, so it is pooled no more.
    #[inline]
    pub fn forget(&mut self, id: BufferId) {
        if self.entry(id).is_some() {
            self.leave_arena(id);
            self.entries[id.0 as usize] = Entry::default();
            self.indices.remove(&id);
        }
    }

    #[inline(always)]
    fn entry(&self, id: BufferId) -> Option<&Entry> {
        self.entries.get(id.0 as usize).filter(|entry| entry.size > 0)
    }

    fn leave_arena(&mut self, id: BufferId) {
        let Entry { arena, size, .. } = self.entries[id.0 as usize];
        if let Some(arena) = self.arenas.get_mut(arena) {
            arena.live_bytes -= u64::from(size);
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
            let entry = self.entries.get(source(need.slot)?.0 as usize)?;
            (u32::from(entry.stride) == need.stride && usize::from(entry.slot) == need.slot)
                .then_some(entry)
        };
        let (first_need, others) = needs.split_first()?;
        let &Entry { arena, first, vertices, .. } = entry_of(first_need)?;
        for need in others {
            entry_of(need).filter(|it| (it.arena, it.first) == (arena, first))?;
        }
        let Some(indices) = indices else {
            return Some(Placement { arenas: [arena, 0], first, base_vertex: 0, vertices });
        };
        let entry = self.entries.get(indices.0 as usize)?;
        let fits = entry.arena != 0 && entry.vertices <= vertices;
        (fits && (entry.base == first || self.indices.is_empty())).then(|| Placement {
            arenas: [arena, entry.arena],
            first: entry.first,
            base_vertex: (first - entry.base) as i32,
            vertices,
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
        let is_poolable = |id: &BufferId| self.entry(*id).is_some_and(|it| it.moves <= MOST_MOVES);
        let mut request = Request { vertices: ArrayVec::new(), indices };
        for need in needs {
            let id = source(need.slot).filter(is_poolable)?;
            request.vertices.push((id, need.slot as u8, need.stride as u16));
        }
        let (mut is_new, slots) = (false, needs.len() as u8);
        indices.is_none_or(|id| is_poolable(&id)).then_some(())?;
        for id in request.buffers() {
            let asked = &mut self.entries[id.0 as usize].asked;
            is_new |= *asked < slots;
            *asked = slots.max(*asked);
        }
        is_new.then(|| self.requests.push(request))
    }

    /// Adds the steps that copy what has been asked for. If their submission fails,
    /// [`trim`](Self::trim) must free all.
    #[inline]
    pub fn copy_requested(&mut self, gpu: &mut Gpu, steps: &mut Vec<Step>) {
        if self.switches > 0 {
            self.copy_meshes(gpu, steps);
        }
    }

    fn copy_meshes(&mut self, gpu: &mut Gpu, steps: &mut Vec<Step>) {
        let mut requests = self.take_requests();
        let is_worth_it = std::mem::take(&mut self.switches) >= LEAST_SWITCHES
            || !self.arenas.is_empty()
            || gpu.switches.batching == Batching::Always;
        if is_worth_it {
            let most = steps.len() + COPIES_PER_SUBMISSION;
            // A pass that reads fewer of a mesh's buffers can use the copy of all, but not the reverse.
            'all: for slots in (1..=MAX_VERTEX_BUFFERS).rev() {
                for request in requests.iter().filter(|it| it.vertices.len() == slots) {
                    // Without memory for an arena, draws simply go on with their own buffers.
                    if steps.len() >= most || self.copy(gpu, request, &requests, steps).is_err() {
                        break 'all;
                    }
                }
            }
        }
        requests.clear();
        self.requests = requests;
    }

    /// How many vertices a mesh has, if it can be pooled.
    fn vertices_of(&self, request: &Request) -> Option<u32> {
        let mut counts = request.vertices.iter().map(|&(id, _, stride)| {
            let size = self.entry(id)?.size;
            size.is_multiple_of(stride.into()).then(|| size / u32::from(stride))
        });
        let count = counts.next()??;
        let is_shared =
            |at: usize| request.vertices[..at].iter().any(|it| it.0 == request.vertices[at].0);
        let fits = |id| self.entry(id).is_some_and(|it| it.vertices <= count);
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
        let is_placed = request.vertices.iter().all(|&(id, slot, stride)| {
            let it = &self.entries[id.0 as usize];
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
            for (at, &(id, slot, stride)) in request.vertices.iter().enumerate() {
                let (entry, to) = self.place(id, (arena, at), first);
                (entry.slot, entry.stride, entry.vertices) = (slot, stride, count);
                let stride = u32::from(stride);
                let copy = RegionCopy::Buffer((id, 0), (to, first * stride), count * stride);
                steps.push(Step::CopyRegion(copy));
            }
            base = first;
        }
        let Some(id) = request.indices else { return Ok(()) };
        let (entry, adds_base) = (self.entries[id.0 as usize], self.indices.contains_key(&id));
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
        let ((placed, to), offset) = (self.place(id, (arena, 0), first), first * format.bytes());
        placed.base = if adds_base { base } else { 0 };
        if let Some(bytes) = self.indices.get(&id) {
            let moved: Vec<u32> = values(bytes, entry.stride).map(|index| index + base).collect();
            let upload = Upload::Buffer(to, offset);
            let staged = gpu.stage(&upload, bytemuck::cast_slice(&moved), false);
            let staged = staged.inspect_err(|_| self.forget(id))?;
            steps.extend(staged.map(|staged| Step::Upload(upload, staged)));
        } else {
            let bytes = length(&entry) * format.bytes();
            steps.push(Step::CopyRegion(RegionCopy::Buffer((id, 0), (to, offset), bytes)));
        }

        Ok(())
    }

    /// Notes where a buffer's copy goes, and gives that one of the arena's buffers.
    fn place(
        &mut self,
        id: BufferId,
        (arena, at): (ArenaId, usize),
        first: u32,
    ) -> (&mut Entry, BufferId) {
        let has_moved = self.arenas.get(self.entries[id.0 as usize].arena).is_some();
        self.leave_arena(id);
        let entry = &mut self.entries[id.0 as usize];
        (entry.arena, entry.first) = (arena, first);
        entry.moves = if has_moved { entry.moves.saturating_add(1) } else { 0 };
        let arena = self.arenas.get_mut(arena).expect("its room has just been taken");
        arena.live_bytes += u64::from(entry.size);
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
        let asked = self.requests.iter().flat_map(Request::buffers);
        asked.for_each(|id| self.entries[id.0 as usize].asked = 0);
        std::mem::take(&mut self.requests)
    }

    /// No frame is open.
    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.arenas.trim(gpu, trim);
        if trim == Trim::All {
            self.take_requests();
        }
    }
}

impl Request {
    fn buffers(&self) -> impl Iterator<Item = BufferId> {
        self.vertices.iter().map(|it| it.0).chain(self.indices)
    }

    fn kind(&self) -> Kind {
        Kind::Vertices(self.vertices.iter().map(|&(_, slot, stride)| (slot, stride)).collect())
    }
}
