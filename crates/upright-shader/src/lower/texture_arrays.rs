//! Reads a short array of textures or samplers through a switch, with a constant index in each
//! case. That works on every device, and for an index that differs between invocations.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass};
use naga::{
    BinaryOperator, DerivativeAxis, DerivativeControl, Expression, MathFunction, SampleLevel,
    Scalar, Statement, SwitchCase, SwitchValue,
};
use upright_core::shader::SMALL_ARRAY;

pub struct ShortArrays;

impl Pass for ShortArrays {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        choose(to, expression)
    }
}

fn handles(expression: &mut Expression) -> Vec<&mut Expr> {
    match expression {
        Expression::ImageSample { image, sampler, .. } => vec![image, sampler],
        Expression::ImageLoad { image, .. } | Expression::ImageQuery { image, .. } => vec![image],
        _ => Vec::new(),
    }
}

/// The array, the index and the array's last index, if `handle` is taken from a short array.
fn indexed(to: &Builder, handle: Expr) -> Option<(Expr, Expr, u32)> {
    let Expression::Access { base, index } = to.function.expressions[handle] else { return None };
    let length = ir::array_length(to.module, to.as_global(base)?)?;
    (1..=SMALL_ARRAY).contains(&length).then(|| (base, index, length - 1))
}

fn choose(to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
    let varying: Vec<_> =
        handles(&mut expression).into_iter().filter_map(|it| indexed(to, *it)).collect();
    let Some(&(_, index, _)) = varying.first() else { return Ok(to.add(expression)) };
    // A texture and a sampler with the same index share their cases.
    let last = varying.iter().filter(|it| it.1 == index).map(|it| it.2).max().unwrap_or(0);
    let element = |to: &mut Builder, mut expression: Expression, at: u32| {
        for handle in handles(&mut expression) {
            if let Some((base, _, last)) = indexed(to, *handle).filter(|it| it.1 == index) {
                *handle = to.part(base, at.min(last));
            }
        }
        choose(to, expression)
    };
    if let Some(at) = to.as_constant(index) {
        return element(to, expression, at);
    }
    take_gradients(to, &mut expression);
    let (mut result, mut cases) = (None, Vec::new());
    for at in 0..=last {
        let body = to.block(|to| {
            let value = element(to, expression.clone(), at)?;
            let pointer = *result.get_or_insert_with(|| to.local(value));
            to.push(Statement::Store { pointer, value });
            Ok(())
        })?;
        let value = if at < last { SwitchValue::U32(at) } else { SwitchValue::Default };
        cases.push(SwitchCase { value, body, fall_through: false });
    }
    let selector = to.bitcast(index, Scalar::U32);
    to.push(Statement::Switch { selector, cases });
    Ok(to.load(result.unwrap_or(selector)))
}

/// Neighbouring fragments may take different cases, where no derivative can be taken.
fn take_gradients(to: &mut Builder, expression: &mut Expression) {
    let Expression::ImageSample { coordinate, level, gather: None, .. } = expression else {
        return;
    };
    let scale = match *level {
        SampleLevel::Auto => None,
        SampleLevel::Bias(bias) => Some(to.math(MathFunction::Exp2, &[bias])),
        _ => return,
    };
    let [x, y] = [DerivativeAxis::X, DerivativeAxis::Y].map(|axis| {
        let (ctrl, expr) = (DerivativeControl::None, *coordinate);
        let gradient = to.add(Expression::Derivative { axis, ctrl, expr });
        scale.map_or(gradient, |scale| to.binary(BinaryOperator::Multiply, gradient, scale))
    });
    *level = SampleLevel::Gradient { x, y };
}
