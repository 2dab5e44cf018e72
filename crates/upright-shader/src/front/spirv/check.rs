//! The rules of SPIR-V that naga's parser asserts or assumes. Its validator checks the rest.

use super::Instruction;
use super::types::Types;
use crate::fault::{Outcome, fault};
use naga::Span;
use spirv::Op;
use std::collections::{HashMap, HashSet};

pub fn check(code: &[Instruction], types: &Types, next_id: u32) -> Outcome {
    let mut values = Values { types, known: HashMap::new(), signatures: HashMap::new() };
    let (mut ids, mut function) = (HashSet::new(), 0);
    for instruction in code {
        let id = match instruction.parts() {
            (op, &[id, ..]) if op.is_type() || op == Op::Label => id,
            (Op::Function, &[_, id, _, signature]) => {
                values.signatures.insert(id, signature);
                function = id;
                id
            }
            (op, &[ty, id, ..]) if has_value(op) => {
                values.known.insert(id, (ty, function));
                id
            }
            _ => continue,
        };
        holds(id < next_id && ids.insert(id), instruction, "has an id that is taken or too high")?;
    }
    let mut function = 0;
    for instruction in code {
        if let (Op::Function, &[_, id, ..]) = instruction.parts() {
            function = id;
        }
        let fits = values.fit(instruction, function).unwrap_or(false);
        holds(fits, instruction, "has operands of the wrong number or type")?;
    }
    code.split_inclusive(|instruction| instruction.op == Op::FunctionEnd).try_for_each(check_flow)
}

fn holds(rule: bool, instruction: &Instruction, fault: &str) -> Outcome {
    let op = instruction.op;
    rule.then_some(())
        .ok_or_else(|| fault!(Span::UNDEFINED, "the SPIR-V is malformed: an Op{op:?} {fault}"))
}

fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Kill | Unreachable)
}

/// Whether it starts with a result's type and id.
pub fn has_value(op: Op) -> bool {
    use Op::*;
    let is_plain = matches!(
        op,
        Capability
            | ExtInstImport
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | ExecutionModeId
            | Label
            | FunctionEnd
            | LoopMerge
            | SelectionMerge
            | Store
            | CopyMemory
            | ImageWrite
            | AtomicStore
            | ControlBarrier
            | MemoryBarrier
            | DemoteToHelperInvocation
    );
    !(is_plain || is_terminator(op) || op.is_type() || op.is_debug() || op.is_annotation())
}

struct Values<'a> {
    types: &'a Types,
    /// The type of each value, and its function or 0.
    known: HashMap<u32, (u32, u32)>,
    signatures: HashMap<u32, u32>,
}

impl Values<'_> {
    /// None where an id is unknown.
    fn fit(&self, instruction: &Instruction, function: u32) -> Option<bool> {
        use Op::*;
        let types = self.types;
        let type_of = |id: &u32| {
            self.known
                .get(id)
                .filter(|known| known.1 == 0 || known.1 == function)
                .map(|known| known.0)
        };
        let class = |id: &u32| type_of(id).map(|ty| types.parts(ty).0);
        let is_number = |op| matches!(op, TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix);
        let are_numbers = |ids: &[u32]| ids.iter().all(|id| class(id).is_some_and(is_number));
        let is_coordinate = |id| {
            let scalar = type_of(id).map(|ty| {
                types.component(ty, 0).filter(|_| class(id) == Some(TypeVector)).unwrap_or(ty)
            });
            scalar.is_some_and(|scalar| {
                matches!(types.parts(scalar), (TypeInt | TypeFloat, [_, 32, ..]))
            })
        };
        let pointee = |id| match types.parts(type_of(id)?) {
            (TypePointer, &[_, _, pointee]) => Some(pointee),
            _ => None,
        };
        let descend = |ty, indices: &[u32]| {
            indices.iter().try_fold(ty, |ty, &index| types.component(ty, index))
        };
        Some(match instruction.parts() {
            (ExecutionMode, [_, mode, rest @ ..]) => {
                *mode != spirv::ExecutionMode::LocalSize as u32 || rest.len() == 3
            }
            (TypeInt | TypeFloat, [_, bits, ..]) => matches!(bits, 8 | 16 | 32 | 64),
            (Load, [ty, _, pointer, ..]) => {
                pointee(pointer).is_some() && types.parts(*ty).0.is_type()
            }
            (Store, [pointer, value, ..]) => pointee(pointer)? == type_of(value)?,
            (AccessChain | InBoundsAccessChain, [ty, _, base, indices @ ..]) => {
                let step = |ty, index: &u32| {
                    let is_member = types.parts(ty).0 == TypeStruct;
                    let at = if is_member { types.known_constant(*index)? } else { 0 };
                    types.component(ty, at).filter(|_| class(index) == Some(TypeInt))
                };
                let end = indices.iter().try_fold(pointee(base)?, step)?;
                matches!(types.parts(*ty), (TypePointer, &[_, _, pointee]) if pointee == end)
            }
            (CompositeExtract, [ty, _, whole, indices @ ..]) => {
                descend(type_of(whole)?, indices)? == *ty
            }
            (CompositeInsert, [ty, _, part, whole, indices @ ..]) => {
                type_of(whole)? == *ty && descend(*ty, indices)? == type_of(part)?
            }
            (CompositeConstruct, [_, _, parts @ ..]) => !parts.is_empty(),
            (Phi, [ty, _, pairs @ ..]) => {
                pairs.len() % 2 == 0 && pairs.iter().step_by(2).all(|id| type_of(id) == Some(*ty))
            }
            (Switch, [selector, _, cases @ ..]) => {
                class(selector)? == TypeInt && cases.len() % 2 == 0
            }
            (FunctionCall, [ty, _, callee, arguments @ ..]) => {
                let actual = [Some(*ty)].into_iter().chain(arguments.iter().map(type_of));
                let declared = types.parts(*self.signatures.get(callee)?).1.iter().skip(1);
                actual.eq(declared.copied().map(Some))
            }
            (SampledImage, [_, _, _, sampler]) => class(sampler)? == TypeSampler,
            (ImageWrite, [_, coordinate, ..]) => is_coordinate(coordinate),
            (ImageGather | ImageDrefGather, [_, _, _, coordinate, _, rest @ ..]) => {
                let offset_only = spirv::ImageOperands::CONST_OFFSET.bits();
                is_coordinate(coordinate)
                    && (rest.is_empty() || matches!(rest, &[mask, _] if mask == offset_only))
            }
            (op, [_, _, _, coordinate, rest @ ..])
                if matches!(op, ImageFetch | ImageRead)
                    || super::samplers::compares(op).is_some() =>
            {
                let rest =
                    if super::samplers::compares(op) == Some(true) { rest.get(1..)? } else { rest };
                let (&mask, values) = rest.split_first().unwrap_or((&0, &[]));
                use spirv::ImageOperands as With;
                // naga skips the others, and with them their meaning.
                let known = match op {
                    ImageFetch | ImageRead => With::LOD | With::SAMPLE,
                    _ => With::BIAS | With::LOD | With::GRAD | With::CONST_OFFSET,
                };
                let mask = mask & !(With::SIGN_EXTEND | With::ZERO_EXTEND).bits();
                let count = mask.count_ones() + u32::from(mask & With::GRAD.bits() != 0);
                is_coordinate(coordinate)
                    && mask & !known.bits() == 0
                    && values.len() as u32 == count
            }
            (op, [ty, _, operands @ ..])
                if (ConvertFToU as u32..=Bitcast as u32).contains(&(op as u32))
                    || (SNegate as u32..=FwidthCoarse as u32).contains(&(op as u32))
                        && op != Select =>
            {
                is_number(types.parts(*ty).0) && are_numbers(operands)
            }
            (ExtInst, [ty, _, _, _, operands @ ..]) => {
                types.parts(*ty).0 == TypeVoid || are_numbers(operands)
            }
            (op, [_, _, pointer, ..])
                if (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32))
                    && op != AtomicStore =>
            {
                types.parts(pointee(pointer)?).0 == TypeInt
            }
            (op, operands) if has_value(op) => {
                types.parts(*operands.first()?).0.is_type() && operands.len() > 1 && op != ExtInst
            }
            (op, operands) => {
                operands.len() > 1
                    || !matches!(op, Name | MemberName | String | EntryPoint | ExtInstImport)
            }
        })
    }
}

/// Blocks are whole, and branches go where structured control flow lets them.
fn check_flow(code: &[Instruction]) -> Outcome {
    for pair in code.windows(2).filter(|pair| pair[0].op == Op::SelectionMerge) {
        holds(
            matches!(pair[1].op, Op::BranchConditional | Op::Switch),
            &pair[0],
            "merges nothing",
        )?;
    }
    let labels = code.iter().filter(|instruction| instruction.op == Op::Label);
    let labels: HashSet<u32> = labels.filter_map(|label| label.operands.first().copied()).collect();
    // Per loop header, its merge and continue blocks; per block, the first block of its construct.
    let (mut loops, mut constructs) = (HashMap::new(), HashMap::new());
    let (mut merges, mut block, mut construct) = (HashSet::new(), None, 0);
    for instruction in code.iter().skip_while(|instruction| instruction.op != Op::Label) {
        let is_between = matches!(instruction.op, Op::Label | Op::FunctionEnd);
        holds(is_between == block.is_none(), instruction, "is outside a block, or cuts one short")?;
        // Each block that it names, with the construct that the block is in unless that is known.
        let named: Vec<(u32, u32)> = match instruction.parts() {
            (Op::Label, &[id]) => {
                (block, construct) = (Some(id), constructs.get(&id).copied().unwrap_or(id));
                vec![(id, id)]
            }
            (Op::LoopMerge, &[merge, next, ..]) => {
                loops.insert(block, (merge, next));
                holds(merges.insert(merge) && merges.insert(next), instruction, "shares a block")?;
                vec![(merge, std::mem::replace(&mut construct, block.unwrap_or(0))), (next, next)]
            }
            (Op::SelectionMerge, &[merge, ..]) => {
                holds(merges.insert(merge), instruction, "shares a block")?;
                vec![(merge, construct)]
            }
            (Op::BranchConditional, &[_, first, second, ..]) => {
                let mut repeats =
                    |header, exit| loops.remove(&Some(header)) == Some((exit, construct));
                let is_free =
                    |target| merges.contains(&target) || !constructs.contains_key(&target);
                let is_structured = is_free(first) && is_free(second)
                    || repeats(first, second)
                    || repeats(second, first);
                holds(is_structured, instruction, "is not structured")?;
                vec![(first, first), (second, second)]
            }
            (Op::Branch, &[target]) => vec![(target, construct)],
            (Op::Switch, [_, targets @ ..]) => {
                targets.iter().step_by(2).map(|&case| (case, case)).collect()
            }
            (Op::Phi, [_, _, pairs @ ..]) => {
                let mut sources = pairs.iter().skip(1).step_by(2);
                holds(
                    sources.all(|source| labels.contains(source)),
                    instruction,
                    "names no block",
                )?;
                continue;
            }
            _ => Vec::new(),
        };
        for (label, within) in named {
            holds(labels.contains(&label), instruction, "names no block")?;
            constructs.entry(label).or_insert(within);
        }
        block = block.filter(|_| !is_terminator(instruction.op));
    }
    Ok(())
}
