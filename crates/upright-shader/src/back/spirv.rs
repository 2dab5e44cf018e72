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
use std::collections::{HashMap, HashSet};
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
    use spirv::Capability::{DerivativeControl, ImageQuery, Matrix, SampleRateShading, Shader};
    let options = spv::Options {
        // Unless it is told, naga uses optional features.
        capabilities: Some(
            [Shader, Matrix, ImageQuery, DerivativeControl, SampleRateShading]
                .into_iter()
                .collect(),
        ),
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
        .map(|words| mend(&words))
        .map_err(|why| fault!(Span::UNDEFINED, "cannot be translated for Vulkan: {why}"))
}

/// Each instruction, with the index of its first word.
fn instructions(words: &[u32]) -> impl Iterator<Item = (usize, Op, &[u32])> {
    let starts = std::iter::successors(Some(5), |&at| Some(at + (words.get(at)? >> 16) as usize));
    starts.map_while(|at| {
        let first = *words.get(at)?;
        Some((at, Op::from_u32(first & 0xffff)?, &words[at + 1..at + (first >> 16) as usize]))
    })
}

fn set_word(words: &[u32]) -> Option<u32> {
    const SET: u32 = Decoration::DescriptorSet as u32;
    let is_spill = |(_, op, operands): &(_, _, &[u32])| {
        matches!((op, operands), (Op::Decorate, [_, SET, SPILL_GROUP]))
    };
    instructions(words).find(is_spill).map(|(at, ..)| at as u32 + 3)
}

/// naga asks for a storage texture's layers at a level, which it does not have, and declares a
/// sample mask as a number, which must be an array.
fn mend(words: &[u32]) -> Vec<u32> {
    const BUILT_IN: u32 = Decoration::BuiltIn as u32;
    const SAMPLE_MASK: u32 = spirv::BuiltIn::SampleMask as u32;
    let (mut mended, mut next_id) = (words[..5].to_vec(), words[3]..);
    let mut fresh = || next_id.next().unwrap_or_default();
    let mut push = |op: Op, operands: &[u32]| {
        mended.push((operands.len() as u32 + 1) << 16 | op as u32);
        mended.extend(operands);
    };
    // Per mask, the type of a pointer to its number and the index 0.
    let (mut storage, mut pointees, mut masks) = (HashSet::new(), HashMap::new(), HashMap::new());
    for (_, op, operands) in instructions(words) {
        let mut operands = operands.to_vec();
        match (op, &mut operands[..]) {
            (Op::TypeImage, &mut [id, _, _, _, _, _, 2, ..]) => _ = storage.insert(id),
            (Op::Load, &mut [ty, id, ..]) if storage.contains(&ty) => _ = storage.insert(id),
            (Op::ImageQuerySizeLod, &mut [ty, id, image, _]) if storage.contains(&image) => {
                push(Op::ImageQuerySize, &[ty, id, image]);
                continue;
            }
            (Op::Decorate, &mut [id, BUILT_IN, SAMPLE_MASK]) => _ = masks.insert(id, [0; 2]),
            (Op::TypePointer, &mut [id, _, pointee]) => _ = pointees.insert(id, pointee),
            (Op::Variable, [pointer, id, class]) if masks.contains_key(id) => {
                let [zero, one, array, array_pointer] = [(); 4].map(|()| fresh());
                let number = pointees[pointer];
                push(Op::Constant, &[number, zero, 0]);
                push(Op::Constant, &[number, one, 1]);
                push(Op::TypeArray, &[array, number, one]);
                push(Op::TypePointer, &[array_pointer, *class, array]);
                masks.insert(*id, [std::mem::replace(pointer, array_pointer), zero]);
            }
            (Op::Load, [_, _, mask]) | (Op::Store, [mask, _]) if masks.contains_key(mask) => {
                let ([pointer, zero], element) = (masks[mask], fresh());
                push(Op::AccessChain, &[pointer, element, *mask, zero]);
                *mask = element;
            }
            _ => {}
        }
        push(op, &operands);
    }
    mended[3] = fresh();
    mended
}
