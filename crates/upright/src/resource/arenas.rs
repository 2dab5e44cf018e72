//! The large buffers of the mesh pool, one arena for each kind of vertex or index.
//!
//! Room is never reused, so a copy disturbs no earlier draw. A full arena is replaced by an empty one,
//! larger if the budget allows, and the pool copies again whatever is still being drawn.

use crate::gpu::{Gpu, lock};
use crate::limits::MESH_POOL_BYTES;
use arrayvec::ArrayVec;
use std::ops::RangeInclusive;
use upright_core::backend::{BufferId, Object};
use upright_core::{BufferUsage, IndexFormat, MAX_VERTEX_BUFFERS, Result, Trim};

/// An arena that no draw has used for so many frames is freed.
const IDLE_FRAMES: u64 = 240;

/// Names an arena for good. 0 is none.
pub(crate) type ArenaId = u32;

#[derive(Clone, PartialEq)]
pub(crate) enum Kind {
    /// Each slot with its stride.
    Vertices(ArrayVec<(u8, u16), MAX_VERTEX_BUFFERS>),
    Indices(IndexFormat),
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

pub(crate) struct Arena {
    pub id: ArenaId,
    pub kind: Kind,
    pub buffers: ArrayVec<BufferId, MAX_VERTEX_BUFFERS>,
    /// The bytes of the living buffers that have a copy here.
    pub live_bytes: u64,
    /// In vertices or indices.
    capacity: u32,
    taken: u32,
    used_in: u64,
}

impl Arena {
    fn retire(self, gpu: &mut Gpu) {
        for (&id, stride) in self.buffers.iter().zip(self.kind.strides()) {
            gpu.retire(Object::Buffer(id), u64::from(stride) * u64::from(self.capacity));
        }
    }
}

#[derive(Default)]
pub(crate) struct Arenas {
    all: Vec<Arena>,
    last_id: ArenaId,
    frame: u64,
}

impl Arenas {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get(&self, id: ArenaId) -> Option<&Arena> {
        self.all.iter().find(|arena| arena.id == id)
    }

    pub fn get_mut(&mut self, id: ArenaId) -> Option<&mut Arena> {
        self.all.iter_mut().find(|arena| arena.id == id)
    }

    /// Notes that a draw uses an arena; `None` if that has gone.
    pub fn touch(&mut self, id: ArenaId) -> Option<()> {
        let frame = self.frame;
        self.get_mut(id).map(|arena| arena.used_in = frame)
    }

    /// Takes so many elements, if the arena of their kind has them left, and gives the first.
    pub fn take(&mut self, kind: &Kind, count: u32) -> Option<(ArenaId, u32)> {
        let arena =
            self.all.iter_mut().find(|it| it.kind == *kind && it.capacity - it.taken >= count)?;
        arena.taken += count;
        Some((arena.id, arena.taken - count))
    }

    /// The capacities that a new arena of this kind may have, if it is to take so many more elements
    /// and would be better than the old one, and how many elements of that are alive.
    pub fn room_for(&self, kind: &Kind, count: u32) -> Option<(RangeInclusive<u64>, u64)> {
        let old = self.all.iter().find(|it| it.kind == *kind);
        let others = self.all.iter().filter(|it| it.kind != *kind);
        let others: u64 = others.map(|it| it.kind.element_bytes() * u64::from(it.capacity)).sum();
        let (capacity, alive) =
            old.map_or((0, 0), |it| (u64::from(it.capacity), it.live_bytes / kind.element_bytes()));
        // Half of what is left, so that one kind leaves room for the next.
        let most = capacity.max(MESH_POOL_BYTES.saturating_sub(others) / kind.element_bytes() / 2);
        let least = if 4 * alive > 3 * capacity { capacity * 5 / 4 } else { capacity };
        let least = least.max(alive + u64::from(count));
        (least <= most).then_some((least..=most, alive))
    }

    /// Puts an empty arena in place of any of its kind.
    pub fn replace(&mut self, gpu: &mut Gpu, kind: Kind, capacity: u32) -> Result<()> {
        self.last_id += 1;
        let usage =
            if let Kind::Indices(_) = kind { BufferUsage::INDEX } else { BufferUsage::VERTEX };
        let (id, buffers, used_in) = (self.last_id, ArrayVec::new(), self.frame);
        let mut arena = Arena { id, kind, buffers, live_bytes: 0, capacity, taken: 0, used_in };
        for stride in arena.kind.strides() {
            let id = lock(&gpu.shared.ids).buffers.allocate();
            if let Err(error) = gpu.create_buffer(id, capacity * stride, usage, &[], "mesh pool") {
                lock(&gpu.shared.ids).buffers.free(id);
                arena.retire(gpu);
                return Err(error);
            }
            arena.buffers.push(id);
        }
        self.all.extract_if(.., |old| old.kind == arena.kind).for_each(|old| old.retire(gpu));
        self.all.push(arena);
        Ok(())
    }

    /// Frees those that hold no living buffer or have gone unused. No frame is open.
    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.frame += u64::from(trim == Trim::Aged);
        let is_stale = |arena: &mut Arena| {
            trim == Trim::All || arena.live_bytes == 0 || arena.used_in + IDLE_FRAMES < self.frame
        };
        self.all.extract_if(.., is_stale).for_each(|arena| arena.retire(gpu));
    }
}
