//! Edits of naga's SPIR-V, for what it writes wrongly or cannot write.
//!
//! They rely on the shape of one version's output. Those that stand for something in the IR return
//! how often they matched, and the caller checks that against the IR.

use super::instructions::{Code, Instruction};
use crate::ir::{TEXEL_GROUP, WORD_GROUP};
use crate::lower::Words;
use spirv::{BuiltIn, Capability, Decoration, Op};
use std::collections::{BTreeMap, HashMap, HashSet};
use upright_core::shader::Slot;

/// An array whose length is a word is written with this much more than the word's id as its length.
/// No real array is as long.
pub const WORD_LENGTH: u32 = 0xf000_0000;

/// Makes each word a specialisation constant, and counts the variables and lengths that were one.
pub fn specialisation_constants(code: &mut Code, defaults: &Words) -> usize {
    let variables = code.remove_set(WORD_GROUP);
    let (mut constants, mut marks, mut uint, mut count) =
        (BTreeMap::new(), HashMap::new(), None, 0);
    code.rewrite(|code, mut instruction| {
        let mut constant = |word| *constants.entry(word).or_insert_with(|| code.fresh_id());
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::TypeInt, &mut [id, 32, 0]) => uint = Some(id),
            (Op::Constant, &mut [_, id, value]) if value >= WORD_LENGTH => {
                marks.insert(id, value - WORD_LENGTH);
            }
            (Op::TypeArray, [_, _, length]) if marks.contains_key(length) => {
                *length = constant(marks[length]);
                count += 1;
            }
            (Op::Load, [_, _, pointer]) if variables.contains_key(pointer) => {
                *pointer = constant(variables[pointer]);
                instruction.op = Op::CopyObject;
            }
            _ => {}
        }
        code.instructions.push(instruction);
    });
    code.rewrite(|code, instruction| {
        let ty = uint.filter(|&uint| instruction.parts() == (Op::TypeInt, &[uint, 32, 0]));
        code.instructions.push(instruction);
        for (ty, (&word, &id)) in ty.iter().cycle().zip(&constants) {
            let default = defaults.iter().find(|(known, _)| known.id() == word);
            code.push(Op::SpecConstant, &[*ty, id, default.map_or(0, |&(_, value)| value)]);
        }
    });
    code.decorate(constants.into_iter().map(|(word, id)| [id, Decoration::SpecId as u32, word]));
    count + variables.len()
}

/// Moves each atomic on a stand-in to the texel of the atomic before it, which it replaces.
pub fn texel_atomics(code: &mut Code) -> usize {
    let mut stand_ins: HashSet<u32> = code.remove_set(TEXEL_GROUP).into_keys().collect();
    let (mut texel, mut count) = (None, 0);
    code.rewrite(|code, mut instruction| {
        let is_atomic = (Op::AtomicExchange as u32..=Op::AtomicXor as u32).contains(&(instruction.op as u32));
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::AccessChain, &mut [_, id, base, ..]) if stand_ins.contains(&base) => {
                stand_ins.insert(id);
                return;
            }
            (Op::ImageTexelPointer, &mut [_, id, ..]) => texel = Some(id),
            (_, [_, _, pointer, ..]) if is_atomic && stand_ins.contains(pointer) => {
                let is_first = |it: &Instruction| matches!(it.parts(), (Op::AtomicIAdd, &[_, _, at, ..]) if Some(at) == texel);
                if let Some(at) = code.instructions.iter().rposition(is_first) {
                    *pointer = code.instructions.remove(at).operands[2];
                    count += 1;
                }
            }
            _ => {}
        }
        code.instructions.push(instruction);
    });
    count
}

/// naga takes a depth texture's level as an integer, so it is given a float's bits. This undoes the
/// conversion that it puts right before the sample.
pub fn depth_levels(code: &mut Code) -> usize {
    let mut count = 0;
    for at in 2..code.instructions.len() {
        let ops = [2, 1, 0].map(|back| code.instructions[at - back].op);
        if let [
            Op::SampledImage,
            Op::ConvertUToF,
            Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod,
        ] = ops
        {
            code.instructions[at - 1].op = Op::Bitcast;
            count += 1;
        }
    }
    count
}

/// naga asks for layers at a level, which storage and multisampled textures do not have.
pub fn sizes_without_levels(code: &mut Code) {
    let mut unlevelled = HashSet::new();
    for instruction in &mut code.instructions {
        match instruction.parts() {
            (Op::TypeImage, &[id, _, _, _, _, 1, ..] | &[id, _, _, _, _, _, 2, ..]) => {
                unlevelled.insert(id);
            }
            (Op::Load, &[ty, id, ..]) if unlevelled.contains(&ty) => _ = unlevelled.insert(id),
            (Op::ImageQuerySizeLod, [_, _, image, _]) if unlevelled.contains(image) => {
                instruction.op = Op::ImageQuerySize;
                instruction.operands.pop();
            }
            _ => {}
        }
    }
}

/// naga lays out every type, which Vulkan forbids in workgroup memory. This leaves the layout only
/// on those that a buffer has.
pub fn needless_layouts(code: &mut Code) {
    use spirv::StorageClass::{PushConstant, StorageBuffer, Uniform};
    let is_buffer =
        |class| [Uniform, StorageBuffer, PushConstant].iter().any(|it| *it as u32 == class);
    let mut laid_out: HashSet<u32> = HashSet::new();
    // A type comes after those that it is made of.
    for instruction in code.instructions.iter().rev() {
        match instruction.parts() {
            (Op::TypePointer, &[_, class, ty]) if is_buffer(class) => _ = laid_out.insert(ty),
            (Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray, [id, parts @ ..])
                if laid_out.contains(id) =>
            {
                laid_out.extend(parts);
            }
            _ => {}
        }
    }
    const STRIDE: u32 = Decoration::ArrayStride as u32;
    code.instructions.retain(|it| match it.parts() {
        (Op::Decorate, [ty, STRIDE, _]) | (Op::MemberDecorate, [ty, ..]) => laid_out.contains(ty),
        _ => true,
    });
}

/// naga declares a sample mask as a number, which must be an array.
pub fn sample_masks(code: &mut Code) {
    let built_ins = code.decorated(Decoration::BuiltIn);
    let is_mask = |id: &u32| built_ins.get(id) == Some(&(BuiltIn::SampleMask as u32));
    // Per mask, the type of a pointer to its number and the index 0.
    let (mut pointees, mut masks) = (HashMap::new(), HashMap::new());
    code.rewrite(|code, mut instruction| {
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::TypePointer, &mut [id, _, pointee]) => _ = pointees.insert(id, pointee),
            (Op::Variable, [pointer, id, class]) if is_mask(id) => {
                let [zero, one, array, array_pointer] = [(); 4].map(|()| code.fresh_id());
                let number = pointees[pointer];
                code.push(Op::Constant, &[number, zero, 0]);
                code.push(Op::Constant, &[number, one, 1]);
                code.push(Op::TypeArray, &[array, number, one]);
                code.push(Op::TypePointer, &[array_pointer, *class, array]);
                masks.insert(*id, [std::mem::replace(pointer, array_pointer), zero]);
            }
            (Op::Load, [_, _, mask]) | (Op::Store, [mask, _]) if masks.contains_key(mask) => {
                let ([pointer, zero], element) = (masks[mask], code.fresh_id());
                code.push(Op::AccessChain, &[pointer, element, *mask, zero]);
                *mask = element;
            }
            _ => {}
        }
        code.instructions.push(instruction);
    });
}

/// What differs between invocations must be marked on the very operand that is sampled, and naga
/// marks only its texture and sampler.
pub fn non_uniform_pairs(code: &mut Code) {
    let marked = code.decorated(Decoration::NonUniform);
    let pairs = code.instructions.iter().filter_map(|it| match it.parts() {
        (Op::SampledImage, [_, id, parts @ ..])
            if parts.iter().any(|id| marked.contains_key(id)) =>
        {
            Some(*id)
        }
        _ => None,
    });
    code.decorate(pairs.map(|id| [id, Decoration::NonUniform as u32]).collect::<Vec<_>>());
    if !marked.is_empty() {
        code.require(Capability::SampledImageArrayNonUniformIndexing, None);
    }
}

/// Declares the capabilities that naga leaves out.
pub fn capabilities(code: &mut Code) {
    let built_ins = code.decorated(Decoration::BuiltIn);
    let reads = |wanted: BuiltIn| built_ins.values().any(|&found| found == wanted as u32);
    if (reads(BuiltIn::BaseVertex) || reads(BuiltIn::BaseInstance)) && !reads(BuiltIn::DrawIndex) {
        code.require(Capability::DrawParameters, Some("SPV_KHR_shader_draw_parameters"));
    }
    let is_unknown =
        |it: &Instruction| matches!(it.parts(), (Op::TypeImage, &[_, _, _, _, _, _, 2, 0]));
    if code.instructions.iter().any(is_unknown) {
        code.require(Capability::StorageImageReadWithoutFormat, None);
    }
}

/// Makes the textures in these slots input attachments, and counts them.
pub fn input_attachments(code: &mut Code, slots: &[Slot]) -> usize {
    const SUBPASS: u32 = spirv::Dim::DimSubpassData as u32;
    let (sets, bindings) =
        (code.decorated(Decoration::DescriptorSet), code.decorated(Decoration::Binding));
    let index_of = |id: &u32| {
        let slot = Slot { group: *sets.get(id)?, binding: *bindings.get(id)? };
        slots.iter().position(|it| *it == slot)
    };
    // The kind of number of each image type and pointer to one, and the new type for each kind.
    let (mut numbers, mut types) = (HashMap::new(), HashMap::new());
    // The new type of each variable, and of each value that is loaded from one.
    let (mut inputs, mut indices) = (HashMap::new(), Vec::new());
    code.rewrite(|code, mut instruction| {
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::TypeImage, &mut [id, number, ..]) => _ = numbers.insert(id, number),
            (Op::TypePointer, &mut [id, _, image]) if numbers.contains_key(&image) => {
                numbers.insert(id, numbers[&image]);
            }
            (Op::Variable, [pointer, id, class]) if index_of(id).is_some() => {
                let number = numbers[pointer];
                let ty = *types.entry(number).or_insert_with(|| {
                    let ty = code.fresh_id();
                    code.push(Op::TypeImage, &[ty, number, SUBPASS, 0, 0, 0, 2, 0]);
                    ty
                });
                *pointer = code.fresh_id();
                code.push(Op::TypePointer, &[*pointer, *class, ty]);
                inputs.insert(*id, ty);
                indices.extend(
                    index_of(id)
                        .map(|at| [*id, Decoration::InputAttachmentIndex as u32, at as u32]),
                );
            }
            (Op::Load, [ty, id, variable]) if inputs.contains_key(variable) => {
                *ty = inputs[variable];
                inputs.insert(*id, *ty);
            }
            (Op::ImageFetch, [_, _, image, ..]) if inputs.contains_key(image) => {
                instruction.op = Op::ImageRead;
                instruction.operands.truncate(4);
            }
            _ => {}
        }
        code.instructions.push(instruction);
    });
    let count = indices.len();
    if count > 0 {
        code.decorate(indices);
        code.require(Capability::InputAttachment, None);
    }
    count
}
