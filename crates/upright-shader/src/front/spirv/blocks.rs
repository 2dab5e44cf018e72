//! Groups a function's instructions into its basic blocks.

use super::binary::{Instruction, bad_operands, malformed};
use crate::fault::Outcome;
use naga::Span;
use spirv::Op;
use std::collections::BTreeMap;

pub struct Function {
    pub result: u32,
    /// Each one's type and id.
    pub parameters: Vec<(u32, u32)>,
    pub first: u32,
    pub blocks: BTreeMap<u32, Block>,
    pub span: Span,
}

pub struct Block {
    pub phis: Vec<Instruction>,
    pub body: Vec<Instruction>,
    pub header: Header,
    pub terminator: Instruction,
}

/// The construct that a block starts.
#[derive(Clone, Copy, Default)]
pub enum Header {
    #[default]
    None,
    Selection {
        merge: u32,
    },
    Loop {
        merge: u32,
        continue_target: u32,
    },
}

impl Function {
    /// Takes the instructions after `start`, up to and with the function's end.
    pub fn read(
        start: &Instruction,
        code: &mut impl Iterator<Item = Instruction>,
    ) -> Outcome<(u32, Self)> {
        let &[result, id, _, _] = &start.operands[..] else { return Err(bad_operands()) };
        let (mut parameters, mut blocks, mut first) = (Vec::new(), BTreeMap::new(), None);
        while let Some(instruction) = code.next() {
            match instruction.parts() {
                (Op::FunctionParameter, &[ty, id]) => parameters.push((ty, id)),
                (Op::Label, &[label]) => {
                    first.get_or_insert(label);
                    if blocks.insert(label, Block::read(code)?).is_some() {
                        return Err(malformed(format_args!("block {label} is defined twice")));
                    }
                }
                // Debug information may stand between blocks.
                (Op::ExtInst, _) => {}
                (Op::FunctionEnd, _) => {
                    let first = first.unwrap_or(0);
                    return Ok((id, Self { result, parameters, first, blocks, span: start.span }));
                }
                _ => return Err(instruction.blame(malformed("it is outside every block"))),
            }
        }
        Err(malformed("it is cut short"))
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        (self.blocks.values())
            .flat_map(|block| block.phis.iter().chain(&block.body).chain([&block.terminator]))
    }
}

impl Block {
    fn read(code: &mut impl Iterator<Item = Instruction>) -> Outcome<Self> {
        let (mut phis, mut body, mut header) = (Vec::new(), Vec::new(), Header::None);
        for instruction in code {
            match instruction.parts() {
                (Op::Phi, _) => phis.push(instruction),
                (Op::SelectionMerge, &[merge, _]) => header = Header::Selection { merge },
                (Op::LoopMerge, &[merge, continue_target, ..]) => {
                    header = Header::Loop { merge, continue_target }
                }
                (Op::Label | Op::FunctionEnd, _) => break,
                (op, _) if is_terminator(op) => {
                    return Ok(Self { phis, body, header, terminator: instruction });
                }
                _ => body.push(instruction),
            }
        }
        Err(malformed("a block is cut short"))
    }

    /// The blocks that it may branch to.
    pub fn successors(&self) -> Vec<u32> {
        match self.terminator.parts() {
            (Op::Branch, &[target]) => vec![target],
            (Op::BranchConditional, &[_, accept, reject, ..]) => vec![accept, reject],
            (Op::Switch, [_, targets @ ..]) => targets.iter().step_by(2).copied().collect(),
            _ => Vec::new(),
        }
    }
}

fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable)
        || matches!(op, Kill | TerminateInvocation)
        || matches!(op, IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT)
}
