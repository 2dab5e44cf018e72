//! What a device tells about itself: counters, GPU times and memory.

use super::device::Device;
use crate::command::Recorder;
use crate::gpu::PROCESS;
use crate::resource::images::Memory;
use crate::submit::{Counters, PassTime};
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use upright_core::backend::DriverUsage;
use upright_core::{Capability, Format, ImageDesc, used};

/// One image of a [`MemoryReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryEntry {
    /// The texture's name, or for a hidden attachment its target's.
    pub name: String,
    /// `"texture"`, `"hidden samples"`, `"internal depth"` or `"pooled"`.
    pub role: &'static str,
    /// Its format.
    pub format: Format,
    /// Its width and height.
    pub size: [u32; 2],
    /// Its array layers, 6 for each cube, or the depth of a volume.
    pub layers: u32,
    /// Its mip levels.
    pub levels: u32,
    /// Its samples.
    pub samples: u32,
    /// Texels x bytes x samples.
    pub nominal_bytes: u64,
    /// What the allocator holds for it: 0 before its first use, `None` on GL, which does not tell.
    pub allocated_bytes: Option<u64>,
    /// Whether no pass has needed it kept, so that it has transient usage.
    pub memoryless: bool,
}

/// A device's images, largest first, and what its driver holds. It displays as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryReport {
    /// The images.
    pub entries: Vec<MemoryEntry>,
    /// The driver's objects and the allocator's totals, which include buffers.
    pub driver: DriverUsage,
}

/// Live render targets of every device, without back buffers and frame-local ones.
pub fn live_render_target_count() -> usize {
    PROCESS.targets.load(Relaxed)
}

/// [`Device::texture_memory_bytes`], summed over every device.
pub fn texture_memory_bytes() -> u64 {
    PROCESS.bytes.load(Relaxed)
}

impl Device {
    /// Live render targets, without back buffers and frame-local ones.
    pub fn live_render_target_count(&self) -> usize {
        self.shared.totals.targets.load(Relaxed)
    }

    /// The nominal bytes of live textures and of those targets' hidden attachments, each once.
    pub fn texture_memory_bytes(&self) -> u64 {
        self.shared.totals.bytes.load(Relaxed)
    }

    /// What the last submitted frame or standalone render came to.
    pub fn counters(&self) -> Counters {
        self.context().counters
    }

    /// Turns GPU timing on or off. It does nothing without [`Capability::Timing`].
    pub fn set_timing(&self, on: bool) {
        used::TIMERS.mark();
        let mut context = self.context();
        context.recorder.gpu.switches.timing = on && self.caps().has(Capability::Timing);
        context.delivery.timings = None;
    }

    /// The GPU times of the latest timed frame that has finished. It never waits.
    pub fn timings(&self) -> Option<Vec<PassTime>> {
        let mut context = self.context();
        _ = context.collect();
        context.delivery.timings.clone()
    }

    /// Every image by name, with its nominal bytes beside what the allocator really holds.
    pub fn memory_report(&self) -> MemoryReport {
        let mut context = self.context();
        _ = context.prepare().and_then(|()| context.collect());
        let Recorder { gpu, resources, .. } = &context.recorder;
        let usage = gpu.driver().usage();
        let entry = |name: &str, role, desc: ImageDesc, id: Option<_>, memoryless| MemoryEntry {
            name: name.into(),
            role,
            format: desc.format,
            size: desc.size,
            layers: desc.depth,
            levels: desc.levels,
            samples: desc.samples,
            nominal_bytes: desc.bytes(gpu.caps().native.wide_depth_stencil),
            allocated_bytes: id
                .map_or(usage.allocated_bytes.and(Some(0)), |id| gpu.driver().image_bytes(id)),
            memoryless,
        };
        let mut entries = Vec::new();
        for (key, image) in resources.images.contents.iter().filter(|(_, image)| !image.local) {
            let role = match (image.is_hidden(), image.desc.samples) {
                (false, _) => "texture",
                (true, 1) => "internal depth",
                (true, _) => "hidden samples",
            };
            let memory = resources.images.allocated(key);
            let memoryless = image.is_hidden() && memory.is_none_or(Memory::is_memoryless);
            entries.push(entry(
                &image.name,
                role,
                image.desc,
                memory.map(|memory| memory.id),
                memoryless,
            ));
        }
        for memory in resources.images.pooled() {
            entries.push(entry(
                "pool",
                "pooled",
                memory.desc,
                Some(memory.id),
                memory.is_memoryless(),
            ));
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.nominal_bytes));
        MemoryReport { entries, driver: usage }
    }
}

impl fmt::Display for MemoryReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = |bytes: Option<u64>| bytes.map_or("unknown".into(), |bytes| bytes.to_string());
        writeln!(f, "{:>12} {:>12}  image", "nominal", "allocated")?;
        for entry in &self.entries {
            let MemoryEntry { name, role, format, size: [width, height], samples, .. } = entry;
            let (nominal, allocated) = (entry.nominal_bytes, known(entry.allocated_bytes));
            let memoryless = if entry.memoryless { ", memoryless" } else { "" };
            write!(f, "{nominal:>12} {allocated:>12}  {name:?}: {role}, ")?;
            writeln!(f, "{format:?} {width}x{height} x{samples}{memoryless}")?;
        }
        let DriverUsage { allocated_bytes, reserved_bytes, .. } = self.driver;
        write!(f, "allocator: {} bytes used of {}", known(allocated_bytes), known(reserved_bytes))
    }
}
