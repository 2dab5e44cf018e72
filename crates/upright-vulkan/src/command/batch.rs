//! Writes the uniforms of a batch's draws, and makes as few calls of them as the device allows.
//!
//! Neighbours that draw the same vertices become instances of one draw, and those draws become one
//! multi-draw. Vulkan keeps the order of both.

use crate::device::gpu::Gpu;
use crate::resource::ring::{ARGUMENT_BYTES, Room};

use ash::vk;
use upright_core::command::Item;

/// So few draws are cheaper as calls of their own.
const FEW_DRAWS: usize = 4;

pub(crate) struct Calls<'a> {
    gpu: &'a Gpu,
    commands: vk::CommandBuffer,
    indexed: bool,
    room: Room,
    /// How many calls it has made.
    pub count: u64,
}

impl<'a> Calls<'a> {
    pub fn new(gpu: &'a Gpu, commands: vk::CommandBuffer, indexed: bool, room: Room) -> Self {
        Self { gpu, commands, indexed, room, count: 0 }
    }

    /// Writes the uniforms of the next items to the room, each followed by any material.
    ///
    /// # Safety
    /// The room was reserved for such items, and has so many left.
    #[inline(always)]
    pub unsafe fn write(
        &mut self,
        data: &[[u32; 4]],
        rows: u32,
        items: &[Item],
        material: Option<u32>,
    ) {
        let to = &mut self.room.uniforms;
        // Without materials between them, uniforms that follow each other are one copy.
        for part in items.chunk_by(|a, b| material.is_none() && b.uniforms == a.uniforms + rows) {
            let from = &data[part[0].uniforms as usize..][..part.len() * rows as usize];
            // SAFETY: the caller's promise.
            unsafe {
                to.copy_from_nonoverlapping(from.as_ptr(), from.len());
                *to = to.add(from.len());
                if let Some(material) = material {
                    to.write([material, 0, 0, 0]);
                    *to = to.add(1);
                }
            }
        }
    }

    /// Draws the next items.
    ///
    /// # Safety
    /// They have been written. The command buffer is recording, with the batched pipeline and all
    /// that they need.
    pub unsafe fn draw(&mut self, items: &[Item]) {
        let Self { gpu, commands, indexed, ref mut room, .. } = *self;
        let (device, core) = (&gpu.device.raw, &gpu.features.core);
        let draws = || items.chunk_by(Item::has_vertices_of).map(|it| (&it[0], it.len() as u32));
        let mut instance = room.first;
        room.first += items.len() as u32;
        let mut count = 0;
        if items.len() > FEW_DRAWS
            && core.multi_draw_indirect & core.draw_indirect_first_instance == vk::TRUE
        {
            let mut instance = instance;
            for (item, instances) in draws() {
                let [fourth, fifth] =
                    if indexed { [item.base_vertex as u32, instance] } else { [instance, 0] };
                // SAFETY: the room has arguments for each item that it has taken.
                unsafe {
                    room.arguments
                        .add(count)
                        .write([item.count, instances, item.first, fourth, fifth])
                };
                (instance, count) = (instance + instances, count + 1);
            }
        }
        if count <= FEW_DRAWS {
            for (item, instances) in draws() {
                // SAFETY: the caller's promise.
                unsafe { draw(device, commands, indexed, item, instance..instance + instances) };
                instance += instances;
                self.count += 1;
            }
            return;
        }
        let calls = device.fp_v1_0();
        let call = if indexed { calls.cmd_draw_indexed_indirect } else { calls.cmd_draw_indirect };
        // SAFETY: the caller's promise, and the arguments have just been written.
        unsafe {
            call(commands, room.buffer, room.offset.into(), count as u32, ARGUMENT_BYTES);
            room.arguments = room.arguments.add(count);
        }
        room.offset += count as u32 * ARGUMENT_BYTES;
        self.count += 1;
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
