//! Hides from a shader that its picture is stored turned, as for a rotated screen, and that its pass
//! is drawn a few views at a time. Both are words that the driver folds away where they are 0.

use super::interface::{self, Edges};
use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass};
use crate::limits::Budget;
use naga::BinaryOperator::{Add, And, Less, NotEqual, Subtract};
use naga::{
    BuiltIn, DerivativeAxis, Expression, Literal, Module, Scalar, ShaderStage, UnaryOperator,
};
use upright_core::shader::Word;

pub fn lower(module: &mut Module, budget: &Budget) -> Outcome {
    if module.entry_points[0].stage == ShaderStage::Compute {
        return Ok(());
    }
    let is_derivative = |(_, it): (_, &Expression)| matches!(it, Expression::Derivative { .. });
    if ir::functions(module).any(|function| function.expressions.iter().any(is_derivative)) {
        ir::rewrite_all(module, budget, &mut Turn)?;
    }
    interface::rewrite(module, budget, &Turn)
}

/// Swaps and mirrors a pair by the picture's turns. `sides` are what each is mirrored within; without
/// them it is negated. The same steps take a vertex to the driver and a fragment back from it.
fn turned(to: &mut Builder, [a, b]: [Expr; 2], sides: Option<[Expr; 2]>) -> [Expr; 2] {
    let turns = ir::word(to, Word::Turns);
    let (odd, half, less_one) = (
        to.binary_uint(And, turns, 1),
        to.binary_uint(And, turns, 2),
        to.binary_uint(Subtract, turns, 1),
    );
    let swaps = to.binary_uint(NotEqual, odd, 0);
    let mirrors = [to.binary_uint(NotEqual, half, 0), to.binary_uint(Less, less_one, 2)];
    [0, 1].map(|axis| {
        let (reject, accept) = if axis == 0 { (a, b) } else { (b, a) };
        let reject = to.add(Expression::Select { condition: swaps, accept, reject });
        let accept = match sides {
            Some(sides) => to.binary(Subtract, sides[axis], reject),
            None => to.add(Expression::Unary { op: UnaryOperator::Negate, expr: reject }),
        };
        to.add(Expression::Select { condition: mirrors[axis], accept, reject })
    })
}

/// A vector with its x and y turned.
fn turned_vector(to: &mut Builder, vector: Expr, sides: Option<[Expr; 2]>) -> Expr {
    let count = to.ty(vector).components().unwrap_or(2);
    let mut parts: Vec<_> = (0..count).map(|at| to.part(vector, at)).collect();
    let pair = turned(to, [parts[0], parts[1]], sides);
    parts[..2].copy_from_slice(&pair);
    to.compose(to.ty(vector).clone(), parts)
}

struct Turn;

impl Edges for Turn {
    fn input(&self, to: &mut Builder, value: Expr, built_in: BuiltIn) -> Expr {
        let sides = match built_in {
            BuiltIn::Position { .. } => [Word::Width, Word::Height].map(|side| {
                let side = ir::word(to, side);
                to.convert(side, Scalar::F32)
            }),
            BuiltIn::PointCoord => [to.add(Expression::Literal(Literal::F32(1.0))); 2],
            BuiltIn::ViewIndex => {
                let first = ir::word(to, Word::FirstView);
                return to.binary(Add, value, first);
            }
            _ => return value,
        };
        turned_vector(to, value, Some(sides))
    }

    fn output(&self, to: &mut Builder, value: Expr, built_in: BuiltIn, _: Expr) -> Expr {
        if matches!(built_in, BuiltIn::Position { .. }) {
            turned_vector(to, value, None)
        } else {
            value
        }
    }
}

impl Pass for Turn {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        let Expression::Derivative {
            axis: axis @ (DerivativeAxis::X | DerivativeAxis::Y),
            ctrl,
            expr,
        } = expression
        else {
            return Ok(to.add(expression));
        };
        let both = [DerivativeAxis::X, DerivativeAxis::Y]
            .map(|axis| to.add(Expression::Derivative { axis, ctrl, expr }));
        Ok(turned(to, both, None)[usize::from(axis == DerivativeAxis::Y)])
    }
}
