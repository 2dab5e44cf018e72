//! What a device tells about itself: counters, GPU times and memory.

use super::handle::PROCESS;
use super::{Device, State};
use smol_str::SmolStr;
use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use upright_core::backend::DriverUsage;
use upright_core::step::{Step, Submission};
use upright_core::{Capability, Format, ImageDesc, ImageUsage};

/// What one frame came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Render passes that ran.
    pub passes: u32,
    /// Render passes that were dropped, as nothing read what they drew.
    pub dropped_passes: u32,
    /// The physical passes that those which ran were merged into.
    pub physical_passes: u32,
    /// Draws, those of draw lists too.
    pub draws: u64,
    /// Dispatches.
    pub dispatches: u32,
    /// Colour and depth attachments resolved.
    pub resolves: u32,
    /// Times that a texture's mipmaps were built.
    pub mipmap_chains: u32,
    /// Colour and depth attachments copied.
    pub copies: u32,
    /// Readbacks.
    pub readbacks: u32,
    /// Back buffers that were sent to their window.
    pub presents: u32,
}

/// The GPU time of one physical pass, dispatch, copy or mipmap chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassTime {
    /// Its name; merged passes' names are joined by ` + `.
    pub name: String,
    /// From its start to its end.
    pub duration: Duration,
}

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
        self.state().shared.totals.targets.load(Relaxed)
    }

    /// The nominal bytes of live textures and of those targets' hidden attachments, each once.
    pub fn texture_memory_bytes(&self) -> u64 {
        self.state().shared.totals.bytes.load(Relaxed)
    }

    /// What the last submitted frame or standalone render came to.
    pub fn counters(&self) -> Counters {
        self.state().counters
    }

    /// Turns GPU timing on or off. It does nothing without [`Capability::Timing`].
    pub fn set_timing(&self, on: bool) {
        let mut state = self.state();
        state.switches.timing = on && self.caps.has(Capability::Timing);
        state.timings.latest = None;
    }

    /// The GPU times of the latest timed frame that has finished. It never waits.
    pub fn timings(&self) -> Option<Vec<PassTime>> {
        let mut state = self.state();
        _ = state.collect();
        state.timings.latest.clone()
    }

    /// Every image by name, with its nominal bytes beside what the allocator really holds.
    pub fn memory_report(&self) -> MemoryReport {
        let mut state = self.state();
        _ = state.collect();
        let state = &*state;
        let usage = state.driver.usage();
        let entry = |name: &str, role, desc: ImageDesc, id: Option<_>, memoryless| MemoryEntry {
            name: name.into(),
            role,
            format: desc.format,
            size: desc.size,
            samples: desc.samples,
            nominal_bytes: desc.bytes(state.shared.wide_depth_stencil),
            allocated_bytes: id
                .map_or(usage.allocated_bytes.and(Some(0)), |id| state.driver.image_bytes(id)),
            memoryless,
        };
        let mut entries = Vec::new();
        for (key, image) in state.contents.iter().filter(|(_, image)| !image.local) {
            let role = match (image.is_hidden(), image.desc.samples) {
                (false, _) => "texture",
                (true, 1) => "internal depth",
                (true, _) => "hidden samples",
            };
            let memory = state.memory.allocated(key);
            let memoryless = image.is_hidden()
                && memory.is_none_or(|memory| memory.desc.usage == ImageUsage::Transient);
            entries.push(entry(
                &image.name,
                role,
                image.desc,
                memory.map(|memory| memory.id),
                memoryless,
            ));
        }
        for (desc, idle) in &state.memory.pool {
            let memoryless = desc.usage == ImageUsage::Transient;
            entries.extend(
                idle.iter().map(|(id, _)| entry("pool", "pooled", *desc, Some(*id), memoryless)),
            );
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.nominal_bytes));
        MemoryReport { entries, driver: usage }
    }

    #[doc(hidden)]
    pub fn diagnostics(&self) -> Diagnostics<'_> {
        Diagnostics(self)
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

pub(crate) struct Switches {
    pub markers: bool,
    pub timing: bool,
    pub optimize: bool,
    pub poison: bool,
    pub drop_stores: bool,
}

impl Default for Switches {
    fn default() -> Self {
        Self { markers: false, timing: false, optimize: true, poison: false, drop_stores: false }
    }
}

/// Switches for testing upright itself.
#[doc(hidden)]
pub struct Diagnostics<'a>(&'a Device);

impl Diagnostics<'_> {
    /// The driver's validation messages and errors since the last call.
    pub fn take_messages(&self) -> Vec<String> {
        self.0.state().driver.take_messages()
    }

    /// Fills every new, recycled and discarded attachment with garbage, as a real GPU may.
    pub fn set_poison(&self, on: bool) {
        self.0.state().switches.poison = on;
    }

    /// Breaks the library on purpose: no pass stores what it drew.
    pub fn set_drop_stores(&self, on: bool) {
        self.0.state().switches.drop_stores = on;
    }

    /// Off: no merging, dropping, deferred mipmaps, inferred memoryless attachments or sharing.
    pub fn set_optimize(&self, on: bool) {
        self.0.state().switches.optimize = on;
    }
}

#[derive(Default)]
pub(crate) struct Timings {
    /// The names of each timed submission's timers.
    pending: VecDeque<(u64, Vec<SmolStr>)>,
    latest: Option<Vec<PassTime>>,
}

impl Timings {
    pub fn note_submitted(&mut self, submission: &Submission, serial: u64) {
        if submission.timed {
            let name =
                |step: &Step| if let Step::Begin(name) = step { Some(name.clone()) } else { None };
            self.pending.push_back((serial, submission.steps.iter().filter_map(name).collect()));
        }
    }
}

impl State {
    pub fn deliver_timings(&mut self) {
        let completed = self.completed;
        while let Some((serial, names)) =
            self.timings.pending.pop_front_if(|(serial, _)| *serial <= completed)
        {
            let mut nanoseconds = Vec::new();
            if self.driver.timings(serial, &mut nanoseconds)
                && self.switches.timing
                && !names.is_empty()
            {
                let time = |(name, nanoseconds): (&SmolStr, u64)| PassTime {
                    name: name.as_str().into(),
                    duration: Duration::from_nanos(nanoseconds),
                };
                self.timings.latest = Some(names.iter().zip(nanoseconds).map(time).collect());
            }
        }
    }
}
