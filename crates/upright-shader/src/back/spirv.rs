//! SPIR-V 1.0 for Vulkan.

use super::{SPILL_GROUP, has_binding, is_per_sample, per_draw_uniforms, spill};
use crate::fault::{Outcome, fault};
use crate::ir;
use crate::layout::{Layouts, Rule};
use crate::limits::Budget;
use crate::lower::words::{self, View};
use naga::back::spv::{self, WriterFlags};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{AddressSpace, Module, Span, TypeInner};
use spirv::{Decoration, Op};
use upright_core::shader::{Spilled, Spirv};

pub fn spirv(module: &Module, layouts: &Layouts, budget: &Budget) -> Outcome<Spirv> {
    let uniforms = per_draw_uniforms(module).map(|handle| &module.global_variables[handle]);
    let is_array = |ty: &TypeInner| matches!(ty, TypeInner::Array { .. });
    let has_array = uniforms.is_some_and(|global| ir::contains(module, global.ty, &is_array));
    let lowered = |view, rule| {
        let mut module = module.clone();
        words::lower(&mut module, layouts, budget, |global, is_native| {
            let fits = || is_native(rule) && !(has_array && view == View::Fields);
            (global.space == AddressSpace::Immediate && !fits()).then_some(view)
        })
        .map(|()| module)
    };
    let mut spilled = None;
    if uniforms.is_some_and(|global| layouts.of(module, global).size > Spirv::PUSH_BYTES) {
        let mut module = lowered(View::Rows, Rule::Std140)?;
        spill(&mut module);
        let words = write(&module, budget)?;
        spilled = set_word(&words).map(|set_word| Spilled { words, set_word });
    }
    let words = write(&lowered(View::Fields, Rule::Std430)?, budget)?;
    Ok(Spirv { words, spilled, per_sample: has_binding(module, is_per_sample) })
}

fn write(module: &Module, budget: &Budget) -> Outcome<Vec<u32>> {
    let options = spv::Options {
        flags: WriterFlags::FORCE_POINT_SIZE | WriterFlags::CLAMP_FRAG_DEPTH,
        // Indices are checked in the IR, for both backends alike.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Unchecked,
            buffer: BoundsCheckPolicy::Unchecked,
            image_load: BoundsCheckPolicy::ReadZeroSkipWrite,
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    spv::write_vec(module, &ir::validate(module, budget)?, &options, None)
        .map_err(|why| fault!(Span::UNDEFINED, "cannot be translated for Vulkan: {why}"))
}

fn set_word(words: &[u32]) -> Option<u32> {
    let mut at = 5;
    loop {
        let instruction = words.get(at..at + (words.get(at)? >> 16) as usize)?;
        if let [first, _, decoration, SPILL_GROUP] = *instruction
            && (first & 0xffff, decoration)
                == (Op::Decorate as u32, Decoration::DescriptorSet as u32)
        {
            return Some(at as u32 + 3);
        }
        at += instruction.len();
    }
}
