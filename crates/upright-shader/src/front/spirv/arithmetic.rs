//! The instructions on numbers.
//!
//! A SPIR-V instruction says whether its integers are signed, whatever their type. In naga the type
//! says it, so operands are cast to what the instruction means.

use super::binary::bad_operands;
use super::body::Body;
use crate::fault::Outcome;
use crate::ir::Expr;
use naga::BinaryOperator::{self, *};
use naga::ScalarKind::{self, Bool, Float, Sint, Uint};
use naga::{
    Arena, DerivativeAxis, DerivativeControl, Expression, Literal, MathFunction, Module,
    RelationalFunction, Scalar, TypeInner, UnaryOperator,
};
use spirv::Op;

/// None if the instruction is not one of these.
pub fn translate(body: &mut Body, op: Op, ty: u32, operands: &[u32]) -> Outcome<Option<Expr>> {
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    if !(is_within(Op::ConvertFToU, Op::QuantizeToF16)
        || is_within(Op::Bitcast, Op::FwidthCoarse)
        || op == Op::Transpose)
    {
        return Ok(None);
    }
    let ty = body.ty(ty)?;
    let operands = body.values(operands)?;
    if operands.iter().any(|&operand| body.to.ty(operand).scalar().is_none()) {
        return Err(bad_operands());
    }
    let expression = match (op, &operands[..]) {
        (Op::Bitcast, &[expr]) if *body.to.ty(expr) == body.to.module.types[ty].inner => {
            return Ok(Some(expr));
        }
        (Op::Bitcast, &[expr]) => Expression::Bitcast { expr, ty },
        (_, &[operand]) => {
            let target = body.to.module.types[ty].inner.scalar().ok_or_else(bad_operands)?;
            return Ok(unary(body, op, operand, target));
        }
        (Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended, &[left, right]) => {
            let kind = body.to.ty(left).scalar_kind().unwrap_or(Uint);
            let halves = extended(body, op, left, right).map(|half| body.signed_as(half, kind));
            Expression::Compose { ty, components: halves.into() }
        }
        (Op::OuterProduct, &[column, row]) => {
            let factors = body.components(row).into_iter();
            let components = factors.map(|it| body.to.binary(Multiply, column, it)).collect();
            Expression::Compose { ty, components }
        }
        (_, &[left, right]) => return binary(body, op, left, right),
        (Op::BitFieldSExtract | Op::BitFieldUExtract, &[bits, offset, count]) => {
            let bits = body.signed_as(bits, if op == Op::BitFieldSExtract { Sint } else { Uint });
            let [offset, count] = [offset, count].map(|it| body.signed_as(it, Uint));
            return Ok(Some(body.to.math(MathFunction::ExtractBits, &[bits, offset, count])));
        }
        (Op::BitFieldInsert, &[bits, new, offset, count]) => {
            let arguments = [bits, new, offset, count].map(|it| body.signed_as(it, Uint));
            return Ok(Some(body.to.math(MathFunction::InsertBits, &arguments)));
        }
        _ => return Ok(None),
    };
    Ok(Some(body.to.add(expression)))
}

fn unary(body: &mut Body, op: Op, expr: Expr, target: Scalar) -> Option<Expr> {
    use {
        DerivativeAxis::*,
        DerivativeControl::{Coarse, Fine},
        RelationalFunction::*,
        UnaryOperator::*,
    };
    let math = |fun| Expression::Math { fun, arg: expr, arg1: None, arg2: None, arg3: None };
    let derivative = |axis, ctrl| Expression::Derivative { axis, ctrl, expr };
    let relational = |fun| Expression::Relational { fun, argument: expr };
    let mut convert = |from: ScalarKind, kind| Expression::As {
        expr: body.signed_as(expr, from),
        target: Scalar { kind, ..target },
    };
    let expression = match op {
        Op::ConvertFToU => convert(Float, Uint),
        Op::ConvertFToS => convert(Float, Sint),
        Op::ConvertSToF => convert(Sint, Float),
        Op::ConvertUToF => convert(Uint, Float),
        Op::UConvert => convert(Uint, Uint),
        Op::SConvert => convert(Sint, Sint),
        Op::FConvert => convert(Float, Float),
        Op::SNegate => Expression::Unary { op: Negate, expr: body.signed_as(expr, Sint) },
        Op::FNegate => Expression::Unary { op: Negate, expr },
        Op::Not => Expression::Unary { op: BitwiseNot, expr },
        Op::LogicalNot => Expression::Unary { op: LogicalNot, expr },
        Op::Transpose => math(MathFunction::Transpose),
        Op::QuantizeToF16 => math(MathFunction::QuantizeToF16),
        Op::BitReverse => math(MathFunction::ReverseBits),
        Op::BitCount => math(MathFunction::CountOneBits),
        Op::Any => relational(Any),
        Op::All => relational(All),
        Op::IsNan => relational(IsNan),
        Op::IsInf => relational(IsInf),
        Op::DPdx => derivative(X, DerivativeControl::None),
        Op::DPdy => derivative(Y, DerivativeControl::None),
        Op::Fwidth => derivative(Width, DerivativeControl::None),
        Op::DPdxFine => derivative(X, Fine),
        Op::DPdyFine => derivative(Y, Fine),
        Op::FwidthFine => derivative(Width, Fine),
        Op::DPdxCoarse => derivative(X, Coarse),
        Op::DPdyCoarse => derivative(Y, Coarse),
        Op::FwidthCoarse => derivative(Width, Coarse),
        _ => return None,
    };
    Some(body.to.add(expression))
}

fn binary(body: &mut Body, op: Op, left: Expr, right: Expr) -> Outcome<Option<Expr>> {
    let own = body.to.ty(left).scalar_kind().unwrap_or(Float);
    let is_vector = matches!(body.to.ty(left), TypeInner::Vector { .. });
    // GLSL has no `&&` or `||` for vectors, and no `&` or `|` for bools.
    let [and, or] = if is_vector { [And, InclusiveOr] } else { [LogicalAnd, LogicalOr] };
    // A comparison that holds for NaN is the negation of one that does not.
    let mut unless = |op| {
        let expr = body.to.binary(op, left, right);
        Ok(Some(body.to.add(Expression::Unary { op: UnaryOperator::LogicalNot, expr })))
    };
    let (operator, kind) = match op {
        Op::IAdd | Op::FAdd => (Add, own),
        Op::ISub | Op::FSub => (Subtract, own),
        Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => (Multiply, own),
        Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => (Multiply, own),
        Op::UDiv => (Divide, Uint),
        Op::SDiv | Op::FDiv => (Divide, Sint),
        Op::UMod => (Modulo, Uint),
        Op::SRem | Op::SMod | Op::FRem => (Modulo, Sint),
        Op::BitwiseAnd => (And, own),
        Op::BitwiseOr => (InclusiveOr, own),
        Op::BitwiseXor => (ExclusiveOr, own),
        Op::ShiftLeftLogical => (ShiftLeft, own),
        Op::ShiftRightLogical => (ShiftRight, Uint),
        Op::ShiftRightArithmetic => (ShiftRight, Sint),
        Op::LogicalAnd => (and, Bool),
        Op::LogicalOr => (or, Bool),
        Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => (Equal, own),
        Op::INotEqual | Op::LogicalNotEqual => (NotEqual, own),
        Op::ULessThan => (Less, Uint),
        Op::ULessThanEqual => (LessEqual, Uint),
        Op::UGreaterThan => (Greater, Uint),
        Op::UGreaterThanEqual => (GreaterEqual, Uint),
        Op::SLessThan | Op::FOrdLessThan => (Less, Sint),
        Op::SLessThanEqual | Op::FOrdLessThanEqual => (LessEqual, Sint),
        Op::SGreaterThan | Op::FOrdGreaterThan => (Greater, Sint),
        Op::SGreaterThanEqual | Op::FOrdGreaterThanEqual => (GreaterEqual, Sint),
        Op::FUnordNotEqual => return unless(Equal),
        Op::FUnordLessThan => return unless(GreaterEqual),
        Op::FUnordLessThanEqual => return unless(Greater),
        Op::FUnordGreaterThan => return unless(LessEqual),
        Op::FUnordGreaterThanEqual => return unless(Less),
        Op::FOrdNotEqual | Op::FUnordEqual => {
            let [below, above] = [Less, Greater].map(|op| body.to.binary(op, left, right));
            let expr = body.to.binary(or, below, above);
            let same = Expression::Unary { op: UnaryOperator::LogicalNot, expr };
            return Ok(Some(if op == Op::FOrdNotEqual { expr } else { body.to.add(same) }));
        }
        Op::Dot => return Ok(Some(body.to.math(MathFunction::Dot, &[left, right]))),
        Op::FMod => {
            let quotient = body.to.binary(Divide, left, right);
            let times = body.to.math(MathFunction::Floor, &[quotient]);
            let whole = body.to.binary(Multiply, right, times);
            return Ok(Some(body.to.binary(Subtract, left, whole)));
        }
        _ => return Ok(None),
    };
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let left = body.signed_as(left, kind);
    let mut right = body.signed_as(right, if is_shift { Uint } else { kind });
    let is_refused =
        |bits| is_shift && bits >= 32 || matches!(operator, Divide | Modulo) && bits == 0;
    if has_literal(body.to.module, &body.to.function.expressions, right, &is_refused) {
        right = body.disguise(right);
    }
    let result = body.to.binary(operator, left, right);
    if op == Op::SMod { with_divisors_sign(body, result, right) } else { Ok(result) }.map(Some)
}

fn has_literal(
    module: &Module,
    arena: &Arena<Expression>,
    expr: Expr,
    is_wanted: &dyn Fn(u32) -> bool,
) -> bool {
    match arena[expr] {
        Expression::Literal(Literal::U32(bits)) => is_wanted(bits),
        Expression::Literal(Literal::I32(bits)) => is_wanted(bits as u32),
        Expression::ZeroValue(_) => is_wanted(0),
        Expression::Constant(it) => {
            has_literal(module, &module.global_expressions, module.constants[it].init, is_wanted)
        }
        Expression::Compose { ref components, .. } => {
            components.iter().any(|&part| has_literal(module, arena, part, is_wanted))
        }
        _ => false,
    }
}

fn with_divisors_sign(body: &mut Body, remainder: Expr, divisor: Expr) -> Outcome<Expr> {
    let (zero, to) = (body.number(0, remainder)?, &mut body.to);
    let signs = to.binary(ExclusiveOr, remainder, divisor);
    let (differs, is_whole) = (to.binary(Less, signs, zero), to.binary(Equal, remainder, zero));
    let shift = to.add(Expression::Select { condition: differs, accept: divisor, reject: zero });
    let shifted = to.binary(Add, remainder, shift);
    Ok(to.add(Expression::Select { condition: is_whole, accept: zero, reject: shifted }))
}

/// The low word of a sum, difference or product, and its carry, borrow or high word.
fn extended(body: &mut Body, op: Op, left: Expr, right: Expr) -> [Expr; 2] {
    let [left, right] = [left, right].map(|it| body.signed_as(it, Uint));
    let to = &mut body.to;
    if matches!(op, Op::IAddCarry | Op::ISubBorrow) {
        let is_sum = op == Op::IAddCarry;
        let low = to.binary(if is_sum { Add } else { Subtract }, left, right);
        let wrapped = to.binary(Less, if is_sum { low } else { left }, right);
        return [low, to.convert(wrapped, Scalar::U32)];
    }
    // Long multiplication, in digits of 16 bits.
    let [[a, b], [c, d]] = [left, right]
        .map(|it| [to.binary_uint(ShiftRight, it, 16), to.binary_uint(And, it, 0xffff)]);
    let [ac, ad, bc, bd] = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| to.binary(Multiply, x, y));
    let mut add = |sum, op: BinaryOperator, term, by| {
        let part = to.binary_uint(op, term, by);
        to.binary(Add, sum, part)
    };
    let first = add(ad, ShiftRight, bd, 16);
    let second = add(bc, And, first, 0xffff);
    let high = add(ac, ShiftRight, first, 16);
    let mut high = add(high, ShiftRight, second, 16);
    if op == Op::SMulExtended {
        // Read as unsigned, a negative factor is 2^32 too large.
        for (factor, other) in [(left, right), (right, left)] {
            let sign = to.binary_uint(ShiftRight, factor, 31);
            let excess = to.binary(Multiply, sign, other);
            high = to.binary(Subtract, high, excess);
        }
    }
    [to.binary(Multiply, left, right), high]
}
