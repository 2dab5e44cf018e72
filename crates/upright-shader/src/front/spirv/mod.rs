//! SPIR-V. It is split into instructions, reshaped into what naga knows, and parsed.

mod check;
mod operations;
mod samplers;
mod types;

use super::{Parsed, mend};
use crate::fault::{Outcome, fault, refuse};
use crate::limits::{self, Budget};
use crate::support;
use naga::Span;
use naga::front::spv;
use spirv::{Decoration, ExecutionMode, Op};
use std::collections::HashSet;

#[derive(Clone)]
pub struct Instruction {
    op: Op,
    operands: Vec<u32>,
}

impl Instruction {
    fn new(op: Op, operands: &[u32]) -> Self {
        Self { op, operands: operands.into() }
    }

    fn parts(&self) -> (Op, &[u32]) {
        (self.op, &self.operands)
    }
}

pub fn parse(bytes: &[u8], budget: &Budget) -> Outcome<Parsed> {
    let (header, mut code) = split(bytes)?;
    let count =
        |wanted: fn(Op) -> bool| code.iter().filter(|instruction| wanted(instruction.op)).count();
    let is_global = |op: Op| op.is_constant() || op == Op::Variable || op == Op::Undef;
    limits::check_declarations(count(|op| op == Op::Function), count(is_global))?;
    let types = types::Types::new(&code)?;
    let layouts = types.layouts(&code)?;
    let mut annotations = types.member_locations(&code);
    let mut next_id = MAX_ID + 1;
    code.retain(is_needed);
    drop_unreachable(&mut code);
    operations::spell_out(&mut code, &types, &mut next_id, budget)?;
    check::check(&code, &types, next_id)?;
    annotations.extend(samplers::pair(&mut code, &mut next_id));
    samplers::mark_compared(&mut code, &mut next_id);
    for instruction in annotations {
        let is_later = |other: &Instruction| {
            other.op.is_type() || instruction.op == Op::Name && other.op.is_annotation()
        };
        code.insert(code.iter().position(is_later).unwrap_or(0), instruction);
    }

    let words = code.iter().flat_map(|Instruction { op, operands }| {
        [(operands.len() as u32 + 1) << 16 | *op as u32].into_iter().chain(operands.iter().copied())
    });
    let options = spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        ..Default::default()
    };
    let mut module = spv::Frontend::new(header.into_iter().chain(words), &options)
        .parse()
        .map_err(|why| fault!(Span::UNDEFINED, "the SPIR-V is malformed or unsupported: {why}"))?;
    limits::check_module(&module)?;
    support::check_module(&module)?;
    mend::module(&mut module, true, budget)?;
    Ok(Parsed { module, layouts, ..Parsed::default() })
}

fn split(bytes: &[u8]) -> Outcome<([u32; 5], Vec<Instruction>)> {
    let (words, odd) = bytes.as_chunks();
    let is_big_endian = words.first() == Some(&spirv::MAGIC_NUMBER.to_be_bytes());
    let decode = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = words.iter().copied().map(decode).collect();
    let Some((&header @ [spirv::MAGIC_NUMBER, _, _, _, _], mut rest)) = words.split_first_chunk()
    else {
        refuse!(Span::UNDEFINED, "this is not binary SPIR-V: its header is missing or wrong");
    };
    let mut code = Vec::new();
    while let Some(&first) = rest.first() {
        let at = 4 * (words.len() - rest.len());
        let (Some(op), Some([_, operands @ ..])) =
            (Op::from_u32(first & 0xffff), rest.split_off(..first as usize >> 16))
        else {
            refuse!(Span::UNDEFINED, "the SPIR-V is cut short or damaged at byte {at}");
        };
        code.push(Instruction::new(op, operands));
    }
    if !odd.is_empty() || code.last().is_none_or(|last| last.op != Op::FunctionEnd) {
        refuse!(Span::UNDEFINED, "the SPIR-V is cut short or damaged at its end");
    }
    Ok((header, code))
}

/// naga would run a block that nothing branches to.
fn drop_unreachable(code: &mut Vec<Instruction>) {
    let (mut named, mut dropped, mut is_live, mut is_first) =
        (HashSet::new(), HashSet::new(), true, true);
    code.retain(|instruction| {
        match instruction.parts() {
            (Op::FunctionEnd, _) => (is_live, is_first) = (true, true),
            (Op::Label, &[id]) => {
                is_live = std::mem::take(&mut is_first) || named.contains(&id);
                dropped.extend((!is_live).then_some(id));
            }
            (
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::LoopMerge
                | Op::SelectionMerge,
                ids,
            ) if is_live => {
                named.extend(ids.iter().copied());
            }
            _ => {}
        }
        is_live
    });
    for phi in code.iter_mut().filter(|instruction| instruction.op == Op::Phi) {
        let is_kept = |&(at, pair): &(usize, &[u32])| {
            at == 0 || pair.get(1).is_none_or(|block| !dropped.contains(block))
        };
        phi.operands = phi
            .operands
            .chunks(2)
            .enumerate()
            .filter(is_kept)
            .flat_map(|(_, pair)| pair)
            .copied()
            .collect();
    }
}

fn fresh(next_id: &mut u32) -> u32 {
    *next_id += 1;
    *next_id - 1
}

/// The specification's limit.
const MAX_ID: u32 = 0x3f_ffff;

/// naga refuses some debug information and hints, and matrix layouts that are read as words later.
fn is_needed(instruction: &Instruction) -> bool {
    use {Decoration::*, ExecutionMode::*};
    match instruction.parts() {
        (Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed, _)
        | (
            Op::Line
            | Op::NoLine
            | Op::Nop
            | Op::Extension
            | Op::DecorateString
            | Op::MemberDecorateString,
            _,
        ) => false,
        (Op::ExecutionMode, &[_, mode]) => !matches!(
            ExecutionMode::from_u32(mode),
            Some(DepthGreater | DepthLess | DepthUnchanged)
        ),
        (Op::MemberDecorate, &[_, _, decoration, ..]) => {
            !matches!(Decoration::from_u32(decoration), Some(MatrixStride | RowMajor))
        }
        _ => true,
    }
}
