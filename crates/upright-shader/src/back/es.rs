//! Replaces the operations that naga writes as invalid GLSL ES, or with another result than on
//! Vulkan.

use crate::fault::Outcome;
use crate::ir::{Builder, Expr, Pass, each_operand};
use naga::BinaryOperator::{Add, Divide, Equal, Modulo, Multiply};
use naga::{Expression, Literal, MathFunction, Scalar, ScalarKind, TypeInner};

pub struct Operations;

impl Pass for Operations {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        let kind = |to: &Builder, expr| to.ty(expr).scalar_kind();
        let is_float = |to: &Builder, expr| kind(to, expr) == Some(ScalarKind::Float);
        Ok(match expression {
            Expression::Math {
                fun: MathFunction::Fma,
                arg,
                arg1: Some(factor),
                arg2: Some(term),
                ..
            } => {
                let product = to.binary(Multiply, arg, factor);
                to.binary(Add, product, term)
            }
            Expression::Math { fun: MathFunction::Abs, arg, .. }
                if kind(to, arg) == Some(ScalarKind::Uint) =>
            {
                arg
            }
            Expression::Math { fun: fun @ MathFunction::CountLeadingZeros, arg, .. } => {
                let scalar = to.ty(arg).scalar().unwrap_or(Scalar::U32);
                let bits = to.bitcast(arg, Scalar::U32);
                let zeros = to.math(fun, &[bits]);
                to.bitcast(zeros, scalar)
            }
            Expression::Select { condition, accept, reject } => {
                select(to, condition, accept, reject)
            }
            Expression::Binary { op: op @ (Divide | Modulo), left, right }
                if !is_float(to, right) && to.as_constant(right).is_none_or(|value| value == 0) =>
            {
                let scalar = to.ty(right).scalar().unwrap_or(Scalar::U32);
                let [zero, one] = [0, 1]
                    .map(|n| to.splat(Literal::new(n, scalar).unwrap_or(Literal::U32(0)), right));
                let is_zero = to.binary(Equal, right, zero);
                let right = select(to, is_zero, one, right);
                to.binary(op, left, right)
            }
            Expression::As { expr, target }
                if is_float(to, expr) && matches!(target, Scalar::I32 | Scalar::U32) =>
            {
                let (low, high) = naga::proc::min_max_float_representable_by(Scalar::F32, target);
                let [low, high] = [low, high].map(|limit| to.splat(limit, expr));
                let expr = to.math(MathFunction::Clamp, &[expr, low, high]);
                to.convert(expr, target)
            }
            other => to.add(other),
        })
    }
}

/// Only floats have a `mix` that selects.
fn select(to: &mut Builder, condition: Expr, accept: Expr, reject: Expr) -> Expr {
    match (to.ty(condition), to.ty(accept).clone()) {
        (TypeInner::Vector { .. }, ty @ TypeInner::Vector { size, scalar })
            if scalar != Scalar::F32 =>
        {
            let component = |index| {
                let [condition, accept, reject] =
                    [condition, accept, reject].map(|all| to.part(all, index));
                to.add(Expression::Select { condition, accept, reject })
            };
            let components = (0..size as u32).map(component).collect();
            to.compose(ty, components)
        }
        _ => to.add(Expression::Select { condition, accept, reject }),
    }
}

/// Gives a variable to each long expression. Browsers refuse deep ones, and naga writes some
/// operands twice, which would double the text at each level.
pub fn name_long_expressions(function: &mut naga::Function) {
    const MOST_TERMS: usize = 24;
    let mut terms = Vec::with_capacity(function.expressions.len());
    for (handle, expression) in function.expressions.iter() {
        let repeats =
            if matches!(expression, Expression::Binary { op: Modulo, .. }) { 2 } else { 1 };
        let mut count = 1;
        each_operand(&mut expression.clone(), |operand| count += repeats * terms[operand.index()]);
        // naga leaves the brackets off these.
        use MathFunction::{Pack4xU8, Pack4xU8Clamp};
        if count > MOST_TERMS
            || matches!(expression, Expression::Math { fun: Pack4xU8 | Pack4xU8Clamp, .. })
        {
            function.named_expressions.insert(handle, "part".into());
            count = 1;
        }
        // naga gives these a variable anyway.
        use Expression::{ImageLoad, ImageSample, Load};
        terms.push(if matches!(expression, Load { .. } | ImageLoad { .. } | ImageSample { .. }) {
            1
        } else {
            count
        });
    }
}

/// GLSL cannot ask for the first vertex; the backend does where it can.
pub fn let_driver_pick_flat_vertex(module: &mut naga::Module) {
    let relax = |binding: &mut Option<naga::Binding>| match binding {
        Some(naga::Binding::Location {
            sampling: sampling @ Some(naga::Sampling::First), ..
        }) => sampling.take().is_some(),
        _ => false,
    };
    for argument in &mut module.entry_points[0].function.arguments {
        relax(&mut argument.binding);
    }
    for (handle, mut ty) in
        module.types.iter().map(|(handle, ty)| (handle, ty.clone())).collect::<Vec<_>>()
    {
        if let TypeInner::Struct { members, .. } = &mut ty.inner
            && members.iter_mut().fold(false, |any, member| relax(&mut member.binding) | any)
        {
            module.types.replace(handle, ty);
        }
    }
}
