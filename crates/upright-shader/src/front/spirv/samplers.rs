//! Combined samplers, and textures that are both compared and read.

use super::{Instruction, fresh};
use crate::lower::PLACEHOLDER_SAMPLERS;
use spirv::{Decoration, Op, StorageClass};
use std::collections::{HashMap, HashSet};

const HANDLE: u32 = StorageClass::UniformConstant as u32;

/// Whether an instruction that takes a sampled image compares.
pub fn compares(op: Op) -> Option<bool> {
    use Op::*;
    match op {
        Image
        | ImageGather
        | ImageSampleImplicitLod
        | ImageSampleExplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjExplicitLod => Some(false),
        ImageDrefGather
        | ImageSampleDrefImplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod => Some(true),
        _ => None,
    }
}

/// naga takes a combined sampler for its texture, so this pairs each with a placeholder sampler
/// where it is read. Returns the placeholders' names and decorations.
pub fn pair(code: &mut Vec<Instruction>, next_id: &mut u32) -> Vec<Instruction> {
    let [sampler, pointer, plain, comparing] = [(); 4].map(|()| fresh(next_id));
    let mut annotations = Vec::new();
    let mut declarations = vec![
        Instruction::new(Op::TypeSampler, &[sampler]),
        Instruction::new(Op::TypePointer, &[pointer, HANDLE, sampler]),
    ];
    // naga expects to find the type of a coordinate without its layer.
    for signed in [0, 1] {
        let int = fresh(next_id);
        declarations.push(Instruction::new(Op::TypeInt, &[int, 32, signed]));
        declarations.extend(
            [2, 3].map(|size| Instruction::new(Op::TypeVector, &[fresh(next_id), int, size])),
        );
    }
    for (id, name) in [plain, comparing].into_iter().zip(PLACEHOLDER_SAMPLERS) {
        let text = format!("{name}\0\0\0\0");
        let text = text.as_bytes().as_chunks().0.iter().copied().map(u32::from_le_bytes);
        annotations
            .push(Instruction { op: Op::Name, operands: [id].into_iter().chain(text).collect() });
        annotations
            .push(Instruction::new(Op::Decorate, &[id, Decoration::DescriptorSet as u32, 8]));
        annotations.push(Instruction::new(Op::Decorate, &[id, Decoration::Binding as u32, id]));
        declarations.push(Instruction::new(Op::Variable, &[pointer, id, HANDLE]));
    }
    let mut paired = HashSet::new();
    for mut instruction in std::mem::take(code) {
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::Function, _) => code.append(&mut declarations),
            (Op::SampledImage, [_, id, ..]) => _ = paired.insert(*id),
            (op, [ty, _, image, ..]) if !paired.contains(image) => {
                if let Some(compares) = compares(op) {
                    let [loaded, pair] = [(); 2].map(|()| fresh(next_id));
                    code.push(Instruction::new(
                        Op::Load,
                        &[sampler, loaded, if compares { comparing } else { plain }],
                    ));
                    // naga ignores the result's type.
                    code.push(Instruction::new(Op::SampledImage, &[*ty, pair, *image, loaded]));
                    *image = pair;
                }
            }
            _ => {}
        }
        code.push(instruction);
    }
    annotations
}

/// naga lets a texture be both compared and read only if it is declared as depth.
pub fn mark_compared(code: &mut Vec<Instruction>, next_id: &mut u32) {
    let (mut sources, mut compared, mut read) = (HashMap::new(), HashSet::new(), HashSet::new());
    for instruction in code.iter() {
        let (op, &[_, id, operand, ..]) = instruction.parts() else { continue };
        let source = sources.get(&operand).copied().unwrap_or(operand);
        match (op, compares(op)) {
            (Op::Load | Op::SampledImage | Op::Image, _) => _ = sources.insert(id, source),
            (_, Some(true)) => _ = compared.insert(source),
            (Op::ImageFetch, _) | (_, Some(false)) => _ = read.insert(source),
            _ => {}
        }
    }
    let mut images = HashMap::new();
    for mut instruction in std::mem::take(code) {
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::TypeImage, operands @ [_, _, _, _, ..]) => {
                _ = images.insert(operands[0], operands.to_vec())
            }
            (Op::TypePointer, &mut [id, _, pointee]) => {
                images.extend(images.get(&pointee).cloned().map(|image| (id, image)))
            }
            (Op::Variable, [pointer, id, ..]) if compared.contains(id) && read.contains(id) => {
                if let Some(mut operands) = images.get(pointer).cloned() {
                    let depth = fresh(next_id);
                    (operands[0], operands[3], *pointer) = (depth, 1, fresh(next_id));
                    code.push(Instruction { op: Op::TypeImage, operands });
                    code.push(Instruction::new(Op::TypePointer, &[*pointer, HANDLE, depth]));
                }
            }
            _ => {}
        }
        code.push(instruction);
    }
}
