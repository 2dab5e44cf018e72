//! Gathers the draws of a batch, and makes as few calls of them as the device allows.
//!
//! Neighbours that draw the same vertices become instances of one draw, and those draws become one
//! multi-draw. Vulkan keeps the order of both.

use crate::device::gpu::Gpu;
use crate::resource::ring::{ARGUMENT_BYTES, Room};
use arrayvec::ArrayVec;
use ash::vk;
use upright_core::command::Item;

/// So few draws are cheaper as calls of their own.
const FEW_DRAWS: usize = 4;

pub(crate) struct Calls<'a> {
    gpu: &'a Gpu,
    commands: vk::CommandBuffer,
    indexed: bool,
    room: Room,
    /// The draws that are still to be made. Each has its item, its first instance, and how many.
    draws: ArrayVec<(&'a Item, u32, u32), 256>,
    /// How many calls it has made.
    pub count: u64,
}

impl<'a> Calls<'a> {
    pub fn new(gpu: &'a Gpu, commands: vk::CommandBuffer, indexed: bool, room: Room) -> Self {
        Self { gpu, commands, indexed, room, draws: ArrayVec::new(), count: 0 }
    }

    /// Writes an item's uniforms and any material to the room, and adds its draw.
    ///
    /// # Safety
    /// The room was reserved for items of this many rows, and has one left. As for
    /// [`flush`](Self::flush).
    #[inline(always)]
    pub unsafe fn push(&mut self, item: &'a Item, uniforms: &[[u32; 4]], material: Option<u32>) {
        let room = &mut self.room;
        // SAFETY: the caller's promise.
        unsafe {
            room.uniforms.copy_from_nonoverlapping(uniforms.as_ptr(), uniforms.len());
            room.uniforms = room.uniforms.add(uniforms.len());
            if let Some(material) = material {
                room.uniforms.write([material, 0, 0, 0]);
                room.uniforms = room.uniforms.add(1);
            }
            let instance = room.first;
            room.first += 1;
            match self.draws.last_mut() {
                Some((last, _, instances)) if last.has_vertices_of(item) => *instances += 1,
                _ => {
                    if self.draws.is_full() {
                        self.flush();
                    }
                    self.draws.push((item, instance, 1));
                }
            }
        }
    }

    /// Makes the draws that have been added.
    ///
    /// # Safety
    /// The command buffer is recording, with the batched pipeline and all that those draws need.
    pub unsafe fn flush(&mut self) {
        let Self { gpu, commands, indexed, ref mut room, ref mut draws, .. } = *self;
        let (device, core) = (&gpu.device.raw, &gpu.features.core);
        let has_multi_draw =
            core.multi_draw_indirect & core.draw_indirect_first_instance == vk::TRUE;
        // SAFETY: the caller's promise, and the room has arguments for each item that it has taken.
        unsafe {
            if draws.len() <= FEW_DRAWS || !has_multi_draw {
                self.count += draws.len() as u64;
                for (item, first, instances) in draws.drain(..) {
                    draw(device, commands, indexed, item, first..first + instances);
                }
                return;
            }
            for (at, &(item, instance, instances)) in draws.iter().enumerate() {
                let [fourth, fifth] =
                    if indexed { [item.base_vertex as u32, instance] } else { [instance, 0] };
                room.arguments.add(at).write([item.count, instances, item.first, fourth, fifth]);
            }
            let (offset, count) = (room.offset.into(), draws.len() as u32);
            match indexed {
                true => device.cmd_draw_indexed_indirect(
                    commands,
                    room.buffer,
                    offset,
                    count,
                    ARGUMENT_BYTES,
                ),
                false => {
                    device.cmd_draw_indirect(commands, room.buffer, offset, count, ARGUMENT_BYTES)
                }
            }
            room.arguments = room.arguments.add(draws.len());
            self.count += 1;
            room.offset += count * ARGUMENT_BYTES;
        }
        draws.clear();
    }
}

/// # Safety
/// The command buffer is recording, and the draw suits its state.
#[inline(always)]
pub(crate) unsafe fn draw(
    device: &ash::Device,
    to: vk::CommandBuffer,
    indexed: bool,
    &Item { first, count, base_vertex, .. }: &Item,
    instances: std::ops::Range<u32>,
) {
    let (first_instance, instances) = (instances.start, instances.end - instances.start);
    // SAFETY: the caller's promise.
    unsafe {
        match indexed {
            true => {
                device.cmd_draw_indexed(to, count, instances, first, base_vertex, first_instance)
            }
            false => device.cmd_draw(to, count, instances, first, first_instance),
        }
    }
}
