//! A stage's SPIR-V as this device takes it.

use crate::device::gpu::Gpu;
use crate::resource::{loop_limit, spirv, view_index};
use upright_core::backend::LayoutId;
use upright_core::shader::{DrawValue, EntryPoint};
use upright_core::{Result, error};

/// The first set that no group takes, which is where per-draw uniforms go unless they are pushed.
pub(crate) fn free_set(groups: &[Option<LayoutId>]) -> u32 {
    groups.iter().position(Option::is_none).unwrap_or(groups.len()) as u32
}

/// A stage's SPIR-V for this device, with its per-draw uniforms pushed, or else in this set.
pub(crate) fn code(gpu: &Gpu, stage: &EntryPoint, set: Option<u32>) -> Result<Vec<u32>> {
    let missing =
        || error!(Shader, "\"{}\" has no code for Vulkan; compile it with SPIR-V", stage.name);
    let spirv = stage.spirv.as_ref().ok_or_else(missing)?;
    let mut words = spirv.words.clone();
    if let Some(set) = set {
        let spilled = spirv.spilled.as_ref().ok_or_else(missing)?;
        words.clone_from(&spilled.words);
        *words.get_mut(spilled.set_word as usize).ok_or_else(missing)? = set;
    }
    if stage.draw_values.contains(&DrawValue::ViewIndex) && !gpu.draws_views_at_once() {
        words = view_index::without_built_in(&words);
    }
    if gpu.workarounds.bounds_loops {
        words = loop_limit::with_limit(&words);
    }
    Ok(if stage.needs_invariance() { spirv::with_invariant_position(&words) } else { words })
}
