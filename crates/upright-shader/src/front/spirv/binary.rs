//! Splits binary SPIR-V into instructions, and words the reader's two kinds of refusal.

use crate::fault::{Fault, Outcome, fault, refuse};
use naga::Span;
use spirv::Op;

#[derive(Clone)]
pub struct Instruction {
    pub op: Op,
    pub operands: Vec<u32>,
    /// Its line of source, where that is known.
    pub span: Span,
}

impl Instruction {
    pub fn parts(&self) -> (Op, &[u32]) {
        (self.op, &self.operands)
    }

    /// Names this instruction in a fault, unless one in a function that it calls is named.
    pub fn blame(&self, mut fault: Fault) -> Fault {
        if !fault.message.starts_with("Op") {
            fault.message = format!("Op{:?}: {}", self.op, fault.message);
        }
        fault.at(self.span)
    }
}

/// Only for what breaks a rule of the SPIR-V specification.
pub fn malformed(why: impl std::fmt::Display) -> Fault {
    fault!(Span::UNDEFINED, "the SPIR-V is malformed: {why}")
}

/// For valid SPIR-V that upright cannot run. `what` is a plural.
pub fn unsupported(what: impl std::fmt::Display) -> Fault {
    fault!(Span::UNDEFINED, "{what} are not supported")
}

pub fn bad_operands() -> Fault {
    malformed("the operands have the wrong number or type")
}

/// The words of a file in either byte order.
pub fn words(bytes: &[u8]) -> Outcome<Vec<u32>> {
    let (words, odd) = bytes.as_chunks();
    let decode = match words.first() {
        Some(&first) if first == spirv::MAGIC_NUMBER.to_le_bytes() => u32::from_le_bytes,
        Some(&first) if first == spirv::MAGIC_NUMBER.to_be_bytes() => u32::from_be_bytes,
        _ => refuse!(Span::UNDEFINED, "this is not binary SPIR-V: its header is missing or wrong"),
    };
    if !odd.is_empty() {
        return Err(malformed("it is cut short"));
    }
    Ok(words.iter().copied().map(decode).collect())
}

/// `line` gives the place of the line that an `OpLine` names.
pub fn instructions(words: &[u32], line: &dyn Fn(u32) -> Span) -> Outcome<Vec<Instruction>> {
    const HEADER_WORDS: usize = 5;
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    let (mut code, mut span) = (Vec::new(), Span::UNDEFINED);
    while let Some(&first) = rest.first() {
        let at = 4 * (words.len() - rest.len());
        let Some([_, operands @ ..]) = rest.split_off(..first as usize >> 16) else {
            return Err(malformed(format_args!("it is cut short or damaged at byte {at}")));
        };
        let Some(op) = Op::from_u32(first & 0xffff) else {
            refuse!(Span::UNDEFINED, "the instruction {} at byte {at} is unknown", first & 0xffff);
        };
        match (op, operands) {
            (Op::Line, &[_, number, _]) => span = line(number),
            (Op::NoLine | Op::Nop, _) => {}
            _ => code.push(Instruction { op, operands: operands.into(), span }),
        }
    }
    Ok(code)
}

/// A string, and the operands after it.
pub fn string(operands: &[u32]) -> (String, &[u32]) {
    let bytes = operands.iter().flat_map(|word| word.to_le_bytes());
    let bytes = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
    let rest = operands.get(bytes.len() / 4 + 1..).unwrap_or_default();
    (String::from_utf8_lossy(&bytes).into(), rest)
}
