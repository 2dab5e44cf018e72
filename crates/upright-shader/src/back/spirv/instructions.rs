//! A module of naga's, split into instructions that can be edited.

use crate::fault::{Outcome, refuse};
use naga::Span;
use spirv::{Decoration, Op};
use std::collections::HashMap;

#[derive(Clone)]
pub struct Instruction {
    pub op: Op,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn new(op: Op, operands: &[u32]) -> Self {
        Self { op, operands: operands.into() }
    }

    pub fn parts(&self) -> (Op, &[u32]) {
        (self.op, &self.operands)
    }
}

pub struct Code {
    header: [u32; 5],
    pub instructions: Vec<Instruction>,
}

const BOUND: usize = 3;

impl Code {
    pub fn split(words: &[u32]) -> Outcome<Self> {
        let (mut header, mut rest) = ([0; 5], &words[5..]);
        header.copy_from_slice(&words[..5]);
        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let (Some(op), Some([_, operands @ ..])) =
                (Op::from_u32(first & 0xffff), rest.split_off(..first as usize >> 16))
            else {
                refuse!(Span::UNDEFINED, "the compiler failed: it wrote a broken instruction");
            };
            instructions.push(Instruction::new(op, operands));
        }
        Ok(Self { header, instructions })
    }

    pub fn words(&self) -> Vec<u32> {
        let mut words = self.header.to_vec();
        for Instruction { op, operands } in &self.instructions {
            words.push((operands.len() as u32 + 1) << 16 | *op as u32);
            words.extend(operands);
        }
        words
    }

    pub fn fresh_id(&mut self) -> u32 {
        self.header[BOUND] += 1;
        self.header[BOUND] - 1
    }

    /// Gives each instruction to `edit`, which pushes what is to stand in its place.
    pub fn rewrite(&mut self, mut edit: impl FnMut(&mut Self, Instruction)) {
        for instruction in std::mem::take(&mut self.instructions) {
            edit(self, instruction);
        }
    }

    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.instructions.push(Instruction::new(op, operands));
    }

    /// Puts instructions before the first of the section that `follows` belongs to.
    fn insert(&mut self, new: impl IntoIterator<Item = Instruction>, follows: impl Fn(Op) -> bool) {
        let at = self.instructions.iter().position(|other| follows(other.op)).unwrap_or(0);
        self.instructions.splice(at..at, new);
    }

    pub fn decorate<const N: usize>(&mut self, all: impl IntoIterator<Item = [u32; N]>) {
        let all = all.into_iter().map(|operands| Instruction::new(Op::Decorate, &operands));
        self.insert(all, |op| op.is_type());
    }

    pub fn require(&mut self, capability: spirv::Capability, extension: Option<&str>) {
        self.insert([Instruction::new(Op::Capability, &[capability as u32])], |_| true);
        if let Some(name) = extension {
            let bytes = [name.as_bytes(), &[0; 4]].concat();
            let words: Vec<_> =
                bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            self.insert([Instruction::new(Op::Extension, &words)], |op| op != Op::Capability);
        }
    }

    /// The value of this decoration, for each id that has it.
    pub fn decorated(&self, decoration: Decoration) -> HashMap<u32, u32> {
        let found = self.instructions.iter().filter_map(|it| match it.parts() {
            (Op::Decorate, &[id, kind, ref value @ ..]) if kind == decoration as u32 => {
                Some((id, value.first().copied().unwrap_or(0)))
            }
            _ => None,
        });
        found.collect()
    }

    /// Takes out the variables of a set, with their decorations, and gives each one's binding.
    pub fn remove_set(&mut self, set: u32) -> HashMap<u32, u32> {
        let (sets, mut bindings) =
            (self.decorated(Decoration::DescriptorSet), self.decorated(Decoration::Binding));
        bindings.retain(|id, _| sets.get(id) == Some(&set));
        self.instructions.retain(|it| match it.parts() {
            (Op::Decorate, [id, ..]) | (Op::Variable, [_, id, ..]) => !bindings.contains_key(id),
            _ => true,
        });
        bindings
    }
}
