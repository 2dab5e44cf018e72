//! Spells out the instructions that naga lacks or gets wrong.

use super::types::Types;
use super::{Instruction, fresh};
use crate::fault::Outcome;
use crate::limits::Budget;
use spirv::{GlslStd450Op, ImageOperands, Op};
use std::collections::HashMap;

const LOD_AND_OFFSET: u32 = ImageOperands::LOD.union(ImageOperands::CONST_OFFSET).bits();
const MODF: u32 = GlslStd450Op::Modf as u32;

pub fn spell_out(
    code: &mut Vec<Instruction>,
    types: &Types,
    next_id: &mut u32,
    budget: &Budget,
) -> Outcome {
    let mut type_of = HashMap::new();
    for instruction in std::mem::take(code) {
        let mut push = |op, operands: &[u32]| code.push(Instruction::new(op, operands));
        match instruction.parts() {
            // naga divides in floating point.
            (Op::SMod, &[ty, id, left, right]) => {
                let [rest, positive] = [(); 2].map(|()| fresh(next_id));
                push(Op::SRem, &[ty, rest, left, right]);
                push(Op::IAdd, &[ty, positive, rest, right]);
                push(Op::SRem, &[ty, id, positive, right]);
            }
            (Op::ExtInst, &[ty, id, set, MODF, value, pointer]) => {
                let whole = fresh(next_id);
                push(Op::ExtInst, &[ty, whole, set, GlslStd450Op::Trunc as u32, value]);
                push(Op::Store, &[pointer, whole]);
                push(Op::FSub, &[ty, id, value, whole]);
            }
            // naga would let a case that shares the default's block fall into the next case.
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                let own = cases.chunks(2).filter(|case| case.last() != Some(&default)).flatten();
                push(
                    Op::Switch,
                    &[selector, default].iter().chain(own).copied().collect::<Vec<_>>(),
                );
            }
            // naga would drop the offset.
            (Op::ImageFetch, &[ty, id, image, at, LOD_AND_OFFSET, level, offset])
                if type_of.contains_key(&at) =>
            {
                let (moved, at_type) = (fresh(next_id), type_of[&at]);
                let mut by = offset;
                if type_of.get(&offset) != Some(&at_type) {
                    let [layer, none] = [(); 2].map(|()| fresh(next_id));
                    let int = types.component(at_type, 0).unwrap_or(0);
                    by = fresh(next_id);
                    push(Op::CompositeExtract, &[int, layer, at, 2]);
                    push(Op::ISub, &[int, none, layer, layer]);
                    push(Op::CompositeConstruct, &[at_type, by, offset, none]);
                }
                push(Op::IAdd, &[at_type, moved, at, by]);
                push(Op::ImageFetch, &[ty, id, image, moved, ImageOperands::LOD.bits(), level]);
            }
            (Op::TerminateInvocation, _) => push(Op::Kill, &[]),
            (Op::CopyLogical, &[ty, id, value]) if type_of.contains_key(&value) => {
                Copy { code, types, next_id, budget }.value((ty, id), (type_of[&value], value))?;
            }
            (op, operands) => push(op, operands),
        }
        if let &[ty, id, ..] = &instruction.operands[..]
            && super::check::has_value(instruction.op)
        {
            type_of.insert(id, ty);
        }
    }
    Ok(())
}

struct Copy<'a> {
    code: &'a mut Vec<Instruction>,
    types: &'a Types,
    next_id: &'a mut u32,
    budget: &'a Budget,
}

impl Copy<'_> {
    /// Rebuilds a struct or array as one of another layout. Each side is a type and an id.
    fn value(&mut self, to: (u32, u32), from: (u32, u32)) -> Outcome {
        let mut operands = vec![to.0, to.1];
        for index in 0..u32::from(u16::MAX) - 3 {
            let Some((wanted, held)) =
                self.types.part(to.0, index).zip(self.types.part(from.0, index))
            else {
                break;
            };
            self.budget.spend(64)?;
            let mut part = fresh(self.next_id);
            self.code.push(Instruction::new(Op::CompositeExtract, &[held, part, from.1, index]));
            if wanted != held {
                let extracted = std::mem::replace(&mut part, fresh(self.next_id));
                self.value((wanted, part), (held, extracted))?;
            }
            operands.push(part);
        }
        self.code.push(Instruction { op: Op::CompositeConstruct, operands });
        Ok(())
    }
}
