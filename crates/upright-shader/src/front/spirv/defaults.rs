//! What integer constants come to while every specialisation constant has its default.
//!
//! A pipeline can change a size that comes from them by plain arithmetic. Any other size is fixed,
//! and so are the specialisation constants in it, so that the two can never disagree.

use super::declarations::{Declarations, WHOLE};
use crate::limits::MAX_NESTING;
use naga::BinaryOperator;
use spirv::{Decoration, Op};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Defaults {
    values: HashMap<u32, u32>,
    /// The constants that follow a specialisation constant by plain arithmetic, with how many steps.
    plain: HashMap<u32, usize>,
    fixed: HashSet<u32>,
}

impl Defaults {
    /// `sizes` are those besides the lengths of arrays.
    pub fn new(module: &Declarations, mut sizes: Vec<u32>) -> Self {
        let mut defaults = Self::default();
        for (id, definition) in &module.globals {
            let value = match definition.parts() {
                (Op::SpecConstant, &[_, _, bits]) => Some(bits),
                (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
                (Op::ConstantFalse | Op::SpecConstantFalse, _) => Some(0),
                (Op::SpecConstantOp, [_, _, op, operands @ ..]) => {
                    Op::from_u32(*op).and_then(|op| defaults.fold(module, op, operands))
                }
                (Op::TypeArray, &[_, _, length]) => {
                    sizes.push(length);
                    None
                }
                _ => module.literal(*id),
            };
            defaults.values.extend(value.map(|value| (*id, value)));
            let steps = value.and_then(|_| defaults.steps(module, *id));
            defaults.plain.extend(steps.map(|steps| (*id, steps)));
        }
        sizes.retain(|id| !defaults.plain.contains_key(id));
        while let Some(id) = sizes.pop() {
            if defaults.fixed.insert(id) {
                sizes.extend(inputs(module, id));
            }
        }
        for &(id, _) in &module.globals {
            let inputs = inputs(module, id);
            let is_settled =
                !inputs.is_empty() && !inputs.iter().any(|&it| defaults.may_change(it));
            if is_settled || defaults.is_fixed(id) {
                defaults.plain.remove(&id);
            }
        }
        defaults
    }

    fn steps(&self, module: &Declarations, id: u32) -> Option<usize> {
        match module.parts(id) {
            (Op::SpecConstant, _) => module.decoration(id, WHOLE, Decoration::SpecId).map(|_| 0),
            (Op::SpecConstantOp, &[_, _, op, ..])
                if operator(op).is_some() || op == Op::CompositeExtract as u32 =>
            {
                let steps = |id| self.plain.get(&id).copied().or(module.literal(id).map(|_| 0));
                let steps =
                    inputs(module, id).into_iter().map(steps).collect::<Option<Vec<_>>>()?;
                Some(steps.into_iter().max()? + 1).filter(|&steps| steps < MAX_NESTING)
            }
            _ => None,
        }
    }

    /// Whether a pipeline can change this size.
    pub fn may_change(&self, id: u32) -> bool {
        self.plain.contains_key(&id)
    }

    pub fn value(&self, id: u32) -> Option<u32> {
        self.values.get(&id).copied()
    }

    pub fn is_fixed(&self, id: u32) -> bool {
        self.fixed.contains(&id)
    }

    fn fold(&self, module: &Declarations, op: Op, operands: &[u32]) -> Option<u32> {
        if op == Op::CompositeExtract {
            return self.value(extracted(module, operands)?);
        }
        let [a, b, c] = [0, 1, 2].map(|at| self.value(*operands.get(at)?));
        let a = a?;
        let (x, y) = (a as i32, b.map(|b| b as i32));
        Some(match op {
            Op::SConvert | Op::UConvert => a,
            Op::SNegate => a.wrapping_neg(),
            Op::Not => !a,
            Op::IAdd => a.wrapping_add(b?),
            Op::ISub => a.wrapping_sub(b?),
            Op::IMul => a.wrapping_mul(b?),
            Op::UDiv => a.checked_div(b?)?,
            Op::UMod => a.checked_rem(b?)?,
            Op::SDiv => x.checked_div(y?)? as u32,
            Op::SRem => x.checked_rem(y?)? as u32,
            Op::SMod => x.checked_rem(y?)?.checked_add(y?)?.checked_rem(y?)? as u32,
            Op::ShiftLeftLogical => a.checked_shl(b?)?,
            Op::ShiftRightLogical => a.checked_shr(b?)?,
            Op::ShiftRightArithmetic => x.checked_shr(b?)? as u32,
            Op::BitwiseOr | Op::LogicalOr => a | b?,
            Op::BitwiseAnd | Op::LogicalAnd => a & b?,
            Op::BitwiseXor => a ^ b?,
            Op::Select => [c?, b?][usize::from(a != 0)],
            _ => u32::from(match op {
                Op::LogicalNot => a == 0,
                Op::IEqual | Op::LogicalEqual => a == b?,
                Op::INotEqual | Op::LogicalNotEqual => a != b?,
                Op::ULessThan => a < b?,
                Op::ULessThanEqual => a <= b?,
                Op::UGreaterThan => a > b?,
                Op::UGreaterThanEqual => a >= b?,
                Op::SLessThan => x < y?,
                Op::SLessThanEqual => x <= y?,
                Op::SGreaterThan => x > y?,
                Op::SGreaterThanEqual => x >= y?,
                _ => return None,
            }),
        })
    }
}

/// The constant that an `OpCompositeExtract` with these operands picks.
fn extracted(module: &Declarations, operands: &[u32]) -> Option<u32> {
    let (&whole, indices) = operands.split_first()?;
    indices.iter().try_fold(whole, |whole, &index| match module.parts(whole) {
        (Op::ConstantComposite | Op::SpecConstantComposite, [_, _, parts @ ..]) => {
            parts.get(index as usize).copied()
        }
        _ => None,
    })
}

/// The arithmetic that a pipeline can do on sizes.
pub fn operator(op: u32) -> Option<BinaryOperator> {
    Some(match Op::from_u32(op)? {
        Op::IAdd => BinaryOperator::Add,
        Op::ISub => BinaryOperator::Subtract,
        Op::IMul => BinaryOperator::Multiply,
        Op::UDiv | Op::SDiv => BinaryOperator::Divide,
        Op::UMod | Op::SRem => BinaryOperator::Modulo,
        Op::ShiftLeftLogical => BinaryOperator::ShiftLeft,
        Op::ShiftRightLogical | Op::ShiftRightArithmetic => BinaryOperator::ShiftRight,
        _ => return None,
    })
}

/// The constants that a scalar one is worked out from.
pub fn inputs(module: &Declarations, id: u32) -> Vec<u32> {
    match module.parts(id) {
        (Op::SpecConstantOp, [_, _, op, operands @ ..]) if *op == Op::CompositeExtract as u32 => {
            extracted(module, operands).into_iter().collect()
        }
        (Op::SpecConstantOp, [_, _, _, operands @ ..]) => operands.into(),
        _ => Vec::new(),
    }
}
