//! Copies of small meshes, side by side in a few large buffers, so that draws of different meshes
//! bind the same buffers and can be batched.
//!
//! Only a buffer that has never been written since it was made is copied, and only once frames have
//! switched to it among many others. The original stays, and serves every other use. A draw takes
//! the copy only if all of the buffer's indices name vertices of its own mesh, so no index reaches
//! a neighbour. Room in an arena is never reused: a full one is replaced, and whatever is still being
//! drawn is copied again.

use super::pipelines::VertexNeed;
use crate::gpu::{Gpu, lock};
use crate::limits::{MESH_POOL_BYTES, POOLED_BUFFER_BYTES};
use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use upright_core::backend::{BufferId, Object};
use upright_core::batch::Batching;
use upright_core::step::{RegionCopy, Step, Upload};
use upright_core::{BufferUsage, IndexFormat, MAX_VERTEX_BUFFERS, Result, Trim};

/// A frame must switch meshes so often before the first arena is made.
const LEAST_SWITCHES: u32 = 64;
/// Bounds the time that one submission spends on copying.
const COPIES_PER_SUBMISSION: usize = 4096;
/// An arena that no draw has used for so many frames is freed.
const ARENA_FRAMES: u64 = 240;
/// A buffer that keeps being drawn with other partners is given up on.
const MOST_MOVES: u8 = 2;

/// Names an arena for good. 0 is none.
pub(crate) type ArenaId = u32;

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

#[derive(Clone, PartialEq)]
enum Kind {
    /// Each slot with its stride.
    Vertices(ArrayVec<(u8, u16), MAX_VERTEX_BUFFERS>),
    Indices(IndexFormat),
}

struct Arena {
    id: ArenaId,
    kind: Kind,
    buffers: ArrayVec<BufferId, MAX_VERTEX_BUFFERS>,
    /// In vertices or indices.
    capacity: u32,
    taken: u32,
    /// The bytes of the buffers that have a copy here.
    live_bytes: u64,

    used_in: u64,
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
    arenas: Vec<Arena>,
    last_arena: ArenaId,
    requests: Vec<Request>,
    switches: u32,
    /// Where the driver has no base vertex, the indices, for their copy to have it added.
    indices: FxHashMap<BufferId, Box<[u8]>>,
    frame: u64,
}

fn values(bytes: &[u8], stride: u16) -> impl Iterator<Item = u32> {
    let (short, long) = if stride == 2 { (bytes, &[][..]) } else { (&[][..], bytes) };
    let short = short.as_chunks().0.iter().map(|&it| u16::from_ne_bytes(it).into());
    short.chain(long.as_chunks().0.iter().map(|&it| u32::from_ne_bytes(it)))
}

impl Kind {
    /// Each buffer's stride.
    fn strides(&self) -> ArrayVec<u32, MAX_VERTEX_BUFFERS> {
        match self {
            Self::Vertices(slots) => slots.iter().map(|&(_, stride)| stride.into()).collect(),
            Self::Indices(format) => [format.bytes()].into_iter().collect(),
        }
    }

    fn element_bytes(&self) -> u64 {
        self.strides().iter().sum::<u32>().into()
    }
}

impl Arena {
    fn bytes(&self) -> u64 {
        self.kind.element_bytes() * u64::from(self.capacity)
    }

    fn retire(self, gpu: &mut Gpu) {
        for (&id, stride) in self.buffers.iter().zip(self.kind.strides()) {
            gpu.retire(Object::Buffer(id), u64::from(stride) * u64::from(self.capacity));
        }
    }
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

    fn arena(&self, id: ArenaId) -> Option<usize> {
        self.arenas.iter().position(|arena| arena.id == id)
    }

    fn leave_arena(&mut self, id: BufferId) {
        let Entry { arena, size, .. } = self.entries[id.0 as usize];
        if let Some(index) = self.arena(arena) {
            self.arenas[index].live_bytes -= u64::from(size);
        }
    }

    /// Where a mesh was last copied to. Its arenas may have gone since; [`buffers`](Self::buffers)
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

    /// The vertex buffers of a placement's arenas, each with its slot, and any index buffer.
    #[expect(clippy::type_complexity, reason = "it has one caller, which takes it apart")]
    pub fn buffers(
        &mut self,
        [vertices, indices]: [ArenaId; 2],
    ) -> Option<(impl Iterator<Item = (u32, BufferId)>, Option<(BufferId, IndexFormat)>)> {
        let vertices = self.arena(vertices)?;
        let indices = if indices == 0 { None } else { Some(self.arena(indices)?) };
        indices.into_iter().chain([vertices]).for_each(|it| self.arenas[it].used_in = self.frame);
        let indices = indices.and_then(|index| match &self.arenas[index] {
            Arena { kind: Kind::Indices(format), buffers, .. } => Some((buffers[0], *format)),
            _ => None,
        });
        let Arena { kind: Kind::Vertices(slots), buffers, .. } = &self.arenas[vertices] else {
            return None;
        };
        Some((slots.iter().map(|it| it.0.into()).zip(buffers.iter().copied()), indices))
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
        let mut requests = std::mem::take(&mut self.requests);
        requests
            .iter()
            .flat_map(Request::buffers)
            .for_each(|id| self.entries[id.0 as usize].asked = 0);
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
        if !is_placed || self.arena(lead.arena).is_none() {
            let alike = all.iter().filter(|it| it.kind() == request.kind());
            let wanted =
                |pool: &Self| alike.filter_map(|it| pool.vertices_of(it)).map(u64::from).sum();
            let Some((arena, first)) = self.take_room(gpu, request.kind(), count, wanted)? else {
                return Ok(());
            };
            for (at, &(id, slot, stride)) in request.vertices.iter().enumerate() {
                let entry = self.place(id, arena, first);
                (entry.slot, entry.stride, entry.vertices) = (slot, stride, count);
                let (stride, to) = (u32::from(stride), self.arenas[arena].buffers[at]);
                let copy = RegionCopy::Buffer((id, 0), (to, first * stride), count * stride);
                steps.push(Step::CopyRegion(copy));
            }
            base = first;
        }
        let Some(id) = request.indices else { return Ok(()) };
        let (entry, adds_base) = (self.entries[id.0 as usize], self.indices.contains_key(&id));
        let is_placed = self.arena(entry.arena).is_some() && (!adds_base || entry.base == base);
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
        let (to, offset) = (self.arenas[arena].buffers[0], first * format.bytes());
        if let Some(bytes) = self.indices.get(&id) {
            let moved: Vec<u32> = values(bytes, entry.stride).map(|index| index + base).collect();
            let upload = Upload::Buffer(to, offset);
            let staged = gpu.stage(&upload, bytemuck::cast_slice(&moved), false)?;
            steps.extend(staged.map(|staged| Step::Upload(upload, staged)));
        } else {
            let bytes = length(&entry) * format.bytes();
            steps.push(Step::CopyRegion(RegionCopy::Buffer((id, 0), (to, offset), bytes)));
        }
        self.place(id, arena, first).base = if adds_base { base } else { 0 };
        Ok(())
    }

    fn place(&mut self, id: BufferId, arena: usize, first: u32) -> &mut Entry {
        let has_moved = self.arena(self.entries[id.0 as usize].arena).is_some();
        self.leave_arena(id);
        let (entry, arena) = (&mut self.entries[id.0 as usize], &mut self.arenas[arena]);
        arena.live_bytes += u64::from(entry.size);
        (entry.arena, entry.first) = (arena.id, first);
        entry.moves = if has_moved { entry.moves.saturating_add(1) } else { 0 };
        entry
    }

    /// An arena's index and the first of so many elements in it; `None` over the budget. `wanted`
    /// tells how many this submission asks for in all.
    fn take_room(
        &mut self,
        gpu: &mut Gpu,
        kind: Kind,
        count: u32,
        wanted: impl FnOnce(&Self) -> u64,
    ) -> Result<Option<(usize, u32)>> {
        let mut index = self.arenas.iter().position(|arena| arena.kind == kind);
        let old = index.map(|index| &self.arenas[index]);
        if old.is_none_or(|arena| arena.capacity - arena.taken < count) {
            let others = self.arenas.iter().filter(|arena| arena.kind != kind).map(Arena::bytes);
            let most = MESH_POOL_BYTES.saturating_sub(others.sum()) / kind.element_bytes();
            // Half of what is left, so that one kind leaves room for the next.
            let most = most.min(old.map_or(0, |it| it.capacity.into()).max(most / 2));
            let kept = old.map_or(0, |it| it.live_bytes / kind.element_bytes());
            let old_capacity = old.map_or(0, |it| u64::from(it.capacity));
            let is_mostly_alive = 4 * kept > 3 * old_capacity;
            if most < u64::from(count) || is_mostly_alive && most <= old_capacity {
                return Ok(None);
            }
            let least = if is_mostly_alive { old_capacity * 3 / 2 } else { old_capacity };
            let capacity = ((kept + wanted(self)) * 9 / 8).max(least).clamp(count.into(), most);
            let new = self.new_arena(gpu, kind, capacity as u32)?;
            index
                .map(|index| self.arenas.swap_remove(index))
                .into_iter()
                .for_each(|it| it.retire(gpu));
            index = Some(self.arenas.len());
            self.arenas.push(new);
        }
        Ok(index.map(|index| {
            self.arenas[index].taken += count;
            (index, self.arenas[index].taken - count)
        }))
    }

    fn new_arena(&mut self, gpu: &mut Gpu, kind: Kind, capacity: u32) -> Result<Arena> {
        self.last_arena += 1;
        let usage =
            if let Kind::Indices(_) = kind { BufferUsage::INDEX } else { BufferUsage::VERTEX };
        let mut arena = Arena {
            id: self.last_arena,
            kind,
            buffers: ArrayVec::new(),
            capacity,
            taken: 0,
            live_bytes: 0,

            used_in: self.frame,
        };
        for stride in arena.kind.strides() {
            let id = lock(&gpu.shared.ids).buffers.allocate();
            if let Err(error) = gpu.create_buffer(id, capacity * stride, usage, &[], "mesh pool") {
                lock(&gpu.shared.ids).buffers.free(id);
                arena.retire(gpu);
                return Err(error);
            }
            arena.buffers.push(id);
        }
        Ok(arena)
    }

    /// Frees the arenas that hold no living buffer or have gone unused. No frame is open.
    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.frame += u64::from(trim == Trim::Aged);
        let is_stale = |arena: &mut Arena| {
            trim == Trim::All || arena.live_bytes == 0 || arena.used_in + ARENA_FRAMES < self.frame
        };
        self.arenas.extract_if(.., is_stale).for_each(|arena| arena.retire(gpu));
        if trim == Trim::All {
            self.requests
                .iter()
                .flat_map(Request::buffers)
                .for_each(|id| self.entries[id.0 as usize].asked = 0);
            (self.requests, self.switches) = (Vec::new(), 0);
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
