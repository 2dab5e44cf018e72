//! The vertex and index buffers that a pass has bound, and how much can be drawn from them.

use crate::gpu::DeviceId;
use crate::handle::buffer::Buffer;
use crate::handle::list::DrawCall;
use crate::resource::arenas::ArenaId;
use crate::resource::mesh_pool::{MeshPool, Placement};
use crate::resource::pipelines::{PipelineSlot, VertexNeed};
use std::num::NonZeroU32;
use upright_core::backend::BufferId;
use upright_core::command::{Command, Stream};
use upright_core::{BufferUsage, Error, IndexFormat, MAX_VERTEX_BUFFERS, Result, ensure, error};

/// GL counts in signed integers.
const MOST_ELEMENTS: u32 = i32::MAX as u32;

#[derive(Clone, Copy)]
struct Source {
    buffer: BufferId,
    offset: u32,
    /// From the offset to the buffer's end.
    bytes: u32,
    element: u32,
}

/// What decides, of a draw's arguments, whether it can take the mesh pool's copy.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub indexed: bool,
    pub base_vertex: i32,
}

#[derive(Default)]
pub(super) struct VertexState {
    sources: [Option<Source>; MAX_VERTEX_BUFFERS],
    /// The slots, a bit each, that have changed since they were last emitted.
    stale: u32,
    pub most_vertices: u32,
    pub most_instances: u32,
    pub indices: Option<(BufferId, IndexFormat)>,
    pub most_indices: u32,
    /// How many the index buffer has, if shaders may write it, so that the CPU cannot know them.
    pub storage_indices: Option<u32>,
    /// Where the mesh pool has what is bound, if its arenas are bound instead; else the default.
    pub placement: Placement,
    /// The stride of slot 0, if the pool stands in for that and no other; else 0.
    lone_stride: u32,
}

impl VertexState {
    /// Tells whether that changes anything.
    #[inline(always)]
    pub fn set_vertices(
        &mut self,
        device: DeviceId,
        slot: u32,
        buffer: &Buffer,
        offset: u32,
    ) -> Result<bool> {
        let fits = (slot as usize) < MAX_VERTEX_BUFFERS
            && offset < buffer.size
            && offset.is_multiple_of(4);
        if !fits || buffer.device != device || !buffer.usage.contains(BufferUsage::VERTEX) {
            return Err(refuse_vertices(device, slot, buffer, offset));
        }
        let source = &mut self.sources[slot as usize];
        if source.as_ref().is_some_and(|it| it.buffer == buffer.id && it.offset == offset) {
            return Ok(false);
        }
        let Buffer { id, size, element, .. } = *buffer;
        *source = Some(Source { buffer: id, offset, bytes: size - offset, element });
        self.stale |= 1 << slot;
        Ok(true)
    }

    /// Tells whether that changes anything.
    #[inline(always)]
    pub fn set_indices(&mut self, device: DeviceId, buffer: &Buffer) -> Result<bool> {
        if buffer.device != device || !buffer.usage.contains(BufferUsage::INDEX) {
            buffer.check_usage(device, BufferUsage::INDEX)?;
        }
        if self.indices.is_some_and(|(id, _)| id == buffer.id) {
            return Ok(false);
        }
        self.indices = Some((buffer.id, buffer.index_format));
        self.most_indices = buffer.index_count();
        self.storage_indices =
            buffer.usage.contains(BufferUsage::STORAGE).then_some(self.most_indices);
        Ok(true)
    }

    #[inline(always)]
    pub fn is_pooled(&self) -> bool {
        self.placement.arenas[0] != 0
    }

    #[inline(always)]
    fn whole_source(&self, slot: usize) -> Option<BufferId> {
        self.sources[slot].as_ref().filter(|it| it.offset == 0).map(|it| it.buffer)
    }

    /// The index buffer of a draw; `None` if it needs one and has none.
    #[inline(always)]
    fn indices_for(&self, indexed: bool) -> Option<Option<BufferId>> {
        if indexed { Some(Some(self.indices?.0)) } else { Some(None) }
    }

    /// [`enter_pool`](Self::enter_pool) for the usual pipeline, and the arenas that are bound.
    #[inline(always)]
    pub fn move_in_pool(&mut self, pool: &MeshPool, call: Lookup) -> Option<()> {
        let need = VertexNeed {
            slot: 0,
            stride: NonZeroU32::new(self.lone_stride)?.get(),
            extent: 0,
            per_instance: false,
        };
        let found =
            pool.find(&[need], |_| self.whole_source(0), self.indices_for(call.indexed)?)?;
        (found.arenas == self.placement.arenas && found.takes(call.base_vertex))
            .then(|| (self.placement, self.most_vertices) = (found, found.vertices))
    }

    /// Goes to the pool's copy of what is bound, if there is one, and `bind` accepts its arenas.
    #[inline(always)]
    pub fn enter_pool(
        &mut self,
        (pipeline, call): (&PipelineSlot, Lookup),
        pool: &mut MeshPool,
        bind: impl FnOnce(&mut MeshPool, [ArenaId; 2]) -> Option<()>,
    ) -> Option<()> {
        let source = |slot| self.whole_source(slot);
        let found = pool.find(&pipeline.vertex_needs, source, self.indices_for(call.indexed)?)?;
        found.takes(call.base_vertex).then_some(())?;
        if found.arenas != self.placement.arenas {
            bind(pool, found.arenas)?;
        }
        (self.placement, self.most_vertices) = (found, found.vertices);
        Some(())
    }

    /// Likewise, and binds the arenas. Tells whether there is a copy.
    pub fn emit_pooled(
        &mut self,
        (pipeline, call): (&PipelineSlot, Lookup),
        pool: &mut MeshPool,
        stream: &mut Stream,
    ) -> bool {
        let entered = self.enter_pool((pipeline, call), pool, |pool, ids| pool.bind(ids, stream));
        self.most_instances = MOST_ELEMENTS;
        self.lone_stride = match pipeline.vertex_needs[..] {
            [VertexNeed { slot: 0, stride, .. }] if entered.is_some() => stride,
            _ => 0,
        };
        entered.is_some()
    }

    /// Asks the pool for a copy of what has just been emitted.
    pub fn request_copy(&self, (pipeline, call): (&PipelineSlot, Lookup), pool: &mut MeshPool) {
        if let Some(indices) = self.indices_for(call.indexed) {
            pool.request(&pipeline.vertex_needs, |slot| self.whole_source(slot), indices);
        }
    }

    /// Notes that the driver has none of the buffers bound.
    pub fn forget_emitted(&mut self) {
        (self.stale, self.placement, self.lone_stride) = (u32::MAX, Placement::default(), 0);
    }

    /// Pushes the slots that a pipeline reads and that have changed.
    #[inline(always)]
    pub fn emit(&mut self, pipeline: &PipelineSlot, stream: &mut Stream) -> Result<()> {
        (self.most_vertices, self.most_instances) = (MOST_ELEMENTS, MOST_ELEMENTS);
        for need in &pipeline.vertex_needs {
            let source = self.sources[need.slot];
            let fits = |source: &Source| {
                need.stride == source.element || need.stride.is_multiple_of(source.element)
            };
            let Some(Source { buffer, offset, bytes, .. }) = source.filter(fits) else {
                return Err(refuse_source(need, source).within("pipeline", &pipeline.info.key.name));
            };
            let elements = bytes.checked_sub(need.extent).map_or(0, |rest| rest / need.stride + 1);
            let most =
                if need.per_instance { &mut self.most_instances } else { &mut self.most_vertices };
            *most = elements.min(*most);
            if self.stale & 1 << need.slot != 0 {
                self.stale &= !(1 << need.slot);
                stream.push(Command::VertexBuffer(need.slot as u32, buffer, offset));
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn most_elements(&self, indexed: bool) -> u32 {
        if indexed { self.most_indices } else { self.most_vertices }
    }

    /// Whether there is something to draw, and what is bound holds it.
    #[inline(always)]
    pub fn holds(&self, DrawCall { elements, instances, indexed, .. }: &DrawCall) -> bool {
        elements.start < elements.end
            && elements.end <= self.most_elements(*indexed)
            && instances.start < instances.end
            && instances.end <= self.most_instances
    }

    /// Says why it does not [hold](Self::holds) a draw. Nothing to draw is no error.
    #[cold]
    pub fn check(&self, DrawCall { elements, instances, indexed, .. }: &DrawCall) -> Result<()> {
        self.check_indices(*indexed)?;
        let (what, most) =
            (if *indexed { "indices" } else { "vertices" }, self.most_elements(*indexed));
        ensure!(
            elements.start <= elements.end && elements.end <= most,
            OutOfRange,
            "{what} {elements:?} are drawn, and what is bound has 0..{most}"
        );
        ensure!(
            instances.start <= instances.end && instances.end <= self.most_instances,
            OutOfRange,
            "{} instances are drawn, {instances:?}, and what is bound has {}",
            instances.len(),
            self.most_instances
        );
        Ok(())
    }

    pub fn check_indices(&self, indexed: bool) -> Result<()> {
        ensure!(
            !indexed || self.indices.is_some(),
            MissingBinding,
            "no index buffer is bound; call index_buffer(..)"
        );
        Ok(())
    }
}

#[cold]
fn refuse_vertices(device: DeviceId, slot: u32, buffer: &Buffer, offset: u32) -> Error {
    buffer.check_usage(device, BufferUsage::VERTEX).err().unwrap_or_else(|| {
        error!(
            OutOfRange,
            "buffer \"{}\" cannot be bound to vertex slot {slot} from byte {offset}; slots are \
             0..{MAX_VERTEX_BUFFERS}, and offsets are multiples of 4 below its {} bytes",
            buffer.name(),
            buffer.size
        )
    })
}

#[cold]
fn refuse_source(VertexNeed { slot, stride, .. }: &VertexNeed, source: Option<Source>) -> Error {
    match source {
        None => error!(
            MissingBinding,
            "nothing is bound to vertex slot {slot}; call vertex_buffer(..) or mesh(..), or for a \
             quad use Pipeline::quad"
        ),
        Some(Source { element, .. }) => error!(
            Binding,
            "vertex slot {slot} steps by {stride} bytes, and its buffer has items of {element}; \
             give one vertex per item, and list even the attributes that go unread"
        ),
    }
}
