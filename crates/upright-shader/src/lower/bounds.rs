//! An index out of range reads the last element and writes nothing. A shift counts modulo 32.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass};
use naga::BinaryOperator::{ShiftLeft, ShiftRight};
use naga::proc::IndexableLength;
use naga::{
    AddressSpace, BinaryOperator, Block, Expression, MathFunction, Scalar, Statement, TypeInner,
};
use std::collections::HashMap;

#[derive(Default)]
pub struct Bounds {
    /// For a clamped pointer, whether all its indices were in range.
    in_range: HashMap<Expr, Expr>,
}

impl Pass for Bounds {
    fn begin_function(&mut self) {
        self.in_range.clear();
    }

    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        Ok(match expression {
            Expression::Access { base, index } => self.access(to, base, index),
            Expression::AccessIndex { base, index } => {
                let index = to.uint(index);
                self.access(to, base, index)
            }
            Expression::Binary { op: op @ (ShiftLeft | ShiftRight), left, right }
                if to.as_constant(right).is_none() =>
            {
                let right = to.binary_uint(BinaryOperator::And, right, 31);
                to.binary(op, left, right)
            }
            other => to.add(other),
        })
    }

    fn statement(&mut self, to: &mut Builder, statement: Statement) -> Outcome {
        if matches!(statement, Statement::Call { .. }) {
            return self.call(to, statement);
        }
        let condition = match statement {
            Statement::Store { pointer, .. } | Statement::Atomic { pointer, .. } => {
                self.in_range.get(&pointer)
            }
            _ => None,
        };
        let Some(&condition) = condition else {
            to.push(statement);
            return Ok(());
        };
        let kept = to.result.map(|result| (to.local(result), result));
        let accept = to.block(|to| {
            to.push(statement);
            kept.inspect(|&(pointer, value)| to.push(Statement::Store { pointer, value }));
            Ok(())
        })?;
        to.push(Statement::If { condition, accept, reject: Block::new() });
        to.result = kept.map(|(pointer, _)| to.load(pointer));
        Ok(())
    }
}

impl Bounds {
    /// SPIR-V passes only whole variables by pointer, so a part is copied in and out.
    fn call(&mut self, to: &mut Builder, mut call: Statement) -> Outcome {
        let Statement::Call { arguments, .. } = &mut call else { return Ok(()) };
        let mut copies = Vec::new();
        for argument in arguments {
            let is_part = matches!(
                to.function.expressions[*argument],
                Expression::Access { .. } | Expression::AccessIndex { .. }
            );
            let Some(space) = to.ty(*argument).pointer_space().filter(|_| is_part) else {
                continue;
            };
            let value = to.load(*argument);
            let pointer = if space == AddressSpace::Function {
                to.local(value)
            } else {
                let ty = to.ty_handle(value);
                let global = ir::add_global(to.module, space, None, ty);
                to.global(global)
            };
            to.push(Statement::Store { pointer, value });
            copies.push((std::mem::replace(argument, pointer), pointer));
        }
        to.push(call);
        let result = to.result.take();
        for (pointer, copy) in copies {
            let value = to.load(copy);
            self.statement(to, Statement::Store { pointer, value })?;
        }
        to.result = result;
        Ok(())
    }

    fn access(&mut self, to: &mut Builder, base: Expr, index: Expr) -> Expr {
        let whole = to
            .ty(base)
            .pointer_base_type()
            .map_or_else(|| to.ty_handle(base).into(), |ty| ty.handle());
        let word = whole.and_then(|ty| ir::length_word(&to.module.types[ty]));
        let count = match to.pointee(base) {
            _ if word.is_some() => None,
            TypeInner::Struct { members, .. } => Some(members.len() as u32),
            other => match other.indexable_length_resolved(to.module) {
                Ok(IndexableLength::Known(count)) => Some(count),
                _ => None,
            },
        };
        let mut in_range = self.in_range.get(&base).copied();
        // An array of unknown length has at least one element.
        let access = match to.as_constant(index) {
            Some(index) if index < count.unwrap_or(1) => to.part(base, index),
            _ => {
                let last = match count {
                    Some(count) => to.uint(count - 1),
                    None => {
                        let count = match word {
                            Some(word) => ir::word(to, word),
                            None => to.add(Expression::ArrayLength(base)),
                        };
                        to.binary_uint(BinaryOperator::Subtract, count, 1)
                    }
                };
                let index = to.bitcast(index, Scalar::U32);
                let fits = to.binary(BinaryOperator::LessEqual, index, last);
                in_range = Some(
                    in_range
                        .map_or(fits, |outer| to.binary(BinaryOperator::LogicalAnd, outer, fits)),
                );
                let index = to.math(MathFunction::Min, &[index, last]);
                to.add(Expression::Access { base, index })
            }
        };
        if to.ty(access).pointer_space().is_some() {
            self.in_range.extend(in_range.map(|in_range| (access, in_range)));
        }
        access
    }
}
