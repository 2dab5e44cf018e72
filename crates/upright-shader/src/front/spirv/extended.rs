//! The instructions of `GLSL.std.450`, which every compiler for Vulkan uses.

use super::binary::{bad_operands, unsupported};
use super::body::Body;
use crate::fault::Outcome;
use crate::ir::{self, Expr};
use naga::ScalarKind::{self, Float, Sint, Uint};
use naga::{BinaryOperator, Expression, MathFunction, TypeInner};
use spirv::GlslStd450Op as Std;

pub fn translate(body: &mut Body, number: u32, ty: u32, operands: &[u32]) -> Outcome<Expr> {
    let op = Std::from_u32(number).ok_or_else(bad_operands)?;
    match (op, operands) {
        (Std::Modf | Std::Frexp, &[value, pointer]) => {
            let ([result, rest], pointer) = (split(body, op, value)?, body.place(pointer)?);
            let pointer = body.spell(&pointer)?;
            let rest = body.signed_as(rest, body.to.pointee(pointer).scalar_kind().unwrap_or(Sint));
            body.store(pointer, rest);
            return Ok(result);
        }
        (Std::ModfStruct | Std::FrexpStruct, &[value]) => {
            let ([result, rest], ty) = (split(body, op, value)?, body.ty(ty)?);
            let wanted = ir::part_type(body.to.module, ty, 1).ok_or_else(bad_operands)?;
            let kind = body.to.module.types[wanted].inner.scalar_kind().unwrap_or(Sint);
            let components = vec![result, body.signed_as(rest, kind)];
            return Ok(body.to.add(Expression::Compose { ty, components }));
        }
        _ => {}
    }
    let (fun, count, kind) =
        function(op).ok_or_else(|| unsupported(format_args!("calls of {op:?}")))?;
    let arguments = operands.iter().map(|&id| body.value_as(id, kind));
    let mut arguments = arguments.collect::<Outcome<Vec<_>>>()?;
    if arguments.len() != count || arguments.iter().any(|&it| body.to.ty(it).scalar().is_none()) {
        return Err(bad_operands());
    }
    let takes_vectors =
        matches!(op, Std::Normalize | Std::FaceForward | Std::Reflect | Std::Refract);
    if !(takes_vectors && matches!(body.to.ty(arguments[0]), TypeInner::Scalar(_))) {
        return Ok(body.to.math(fun, &arguments));
    }
    // naga has these only for vectors, so scalars become vectors along x.
    for argument in arguments.iter_mut().take(if op == Std::Refract { 2 } else { count }) {
        let zero = body.number(0, *argument)?;
        *argument = body.vector(&[*argument, zero])?;
    }
    let vector = body.to.math(fun, &arguments);
    Ok(body.to.part(vector, 0))
}

/// A float's fraction, and its whole part or its exponent.
fn split(body: &mut Body, op: Std, value: u32) -> Outcome<[Expr; 2]> {
    let value = body.value(value)?;
    body.to
        .ty(value)
        .vector_size_and_scalar()
        .filter(|it| it.1.kind == Float)
        .ok_or_else(bad_operands)?;
    if matches!(op, Std::Modf | Std::ModfStruct) {
        let whole = body.to.math(MathFunction::Trunc, &[value]);
        return Ok([body.to.binary(BinaryOperator::Subtract, value, whole), whole]);
    }
    let both = body.to.math(MathFunction::Frexp, &[value]);
    Ok([0, 1].map(|index| body.to.part(both, index)))
}

/// naga's function, its number of arguments, and how it reads those that are integers.
fn function(op: Std) -> Option<(MathFunction, usize, ScalarKind)> {
    use MathFunction::*;
    let (fun, count) = match op {
        Std::Round | Std::RoundEven => (Round, 1),
        Std::Trunc => (Trunc, 1),
        Std::FAbs | Std::SAbs => (Abs, 1),
        Std::FSign | Std::SSign => (Sign, 1),
        Std::Floor => (Floor, 1),
        Std::Ceil => (Ceil, 1),
        Std::Fract => (Fract, 1),
        Std::Radians => (Radians, 1),
        Std::Degrees => (Degrees, 1),
        Std::Sin => (Sin, 1),
        Std::Cos => (Cos, 1),
        Std::Tan => (Tan, 1),
        Std::Asin => (Asin, 1),
        Std::Acos => (Acos, 1),
        Std::Atan => (Atan, 1),
        Std::Sinh => (Sinh, 1),
        Std::Cosh => (Cosh, 1),
        Std::Tanh => (Tanh, 1),
        Std::Asinh => (Asinh, 1),
        Std::Acosh => (Acosh, 1),
        Std::Atanh => (Atanh, 1),
        Std::Atan2 => (Atan2, 2),
        Std::Pow => (Pow, 2),
        Std::Exp => (Exp, 1),
        Std::Log => (Log, 1),
        Std::Exp2 => (Exp2, 1),
        Std::Log2 => (Log2, 1),
        Std::Sqrt => (Sqrt, 1),
        Std::InverseSqrt => (InverseSqrt, 1),
        Std::Determinant => (Determinant, 1),
        Std::MatrixInverse => (Inverse, 1),
        Std::FMin | Std::NMin | Std::UMin | Std::SMin => (Min, 2),
        Std::FMax | Std::NMax | Std::UMax | Std::SMax => (Max, 2),
        Std::FClamp | Std::NClamp | Std::UClamp | Std::SClamp => (Clamp, 3),
        Std::FMix => (Mix, 3),
        Std::Step => (Step, 2),
        Std::SmoothStep => (SmoothStep, 3),
        Std::Fma => (Fma, 3),
        Std::Ldexp => (Ldexp, 2),
        Std::PackSnorm4x8 => (Pack4x8snorm, 1),
        Std::PackUnorm4x8 => (Pack4x8unorm, 1),
        Std::PackSnorm2x16 => (Pack2x16snorm, 1),
        Std::PackUnorm2x16 => (Pack2x16unorm, 1),
        Std::PackHalf2x16 => (Pack2x16float, 1),
        Std::UnpackSnorm2x16 => (Unpack2x16snorm, 1),
        Std::UnpackUnorm2x16 => (Unpack2x16unorm, 1),
        Std::UnpackHalf2x16 => (Unpack2x16float, 1),
        Std::UnpackSnorm4x8 => (Unpack4x8snorm, 1),
        Std::UnpackUnorm4x8 => (Unpack4x8unorm, 1),
        Std::Length => (Length, 1),
        Std::Distance => (Distance, 2),
        Std::Cross => (Cross, 2),
        Std::Normalize => (Normalize, 1),
        Std::FaceForward => (FaceForward, 3),
        Std::Reflect => (Reflect, 2),
        Std::Refract => (Refract, 3),
        Std::FindILsb => (FirstTrailingBit, 1),
        Std::FindSMsb | Std::FindUMsb => (FirstLeadingBit, 1),
        _ => return None,
    };
    let is_signed = matches!(op, Std::SAbs | Std::SSign | Std::SMin | Std::SMax | Std::SClamp)
        || matches!(op, Std::FindSMsb | Std::Ldexp);
    Some((fun, count, if is_signed { Sint } else { Uint }))
}
