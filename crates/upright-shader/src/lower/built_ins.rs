//! Makes built-ins and entry point options mean the same on every backend and row order.
//!
//! What depends on the pipeline or the driver is chosen by a word, which the driver folds away.

use super::interface::{self, Edges};
use super::turns;
use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Uses};
use crate::limits::Budget;
use naga::BinaryOperator::{Add, Greater, Multiply, NotEqual, Subtract};
use naga::{
    AddressSpace, Binding, BuiltIn, DerivativeAxis, DerivativeControl, EarlyDepthTest, Expression,
    Function, Literal, MathFunction, Module, ShaderStage, Statement, SwizzleComponent, TypeInner,
};
use std::collections::HashSet;
use upright_core::Backend;
use upright_core::shader::Word;

/// Only Vulkan turns pictures, and draws a part of a pass's views.
pub fn lower(module: &mut Module, backend: Backend, budget: &Budget) -> Outcome {
    let moves_depth = reads_centre_depth(module);
    // The pass after this one lies outside it, so that one sees the driver's own inputs.
    if backend == Backend::Vulkan {
        turns::lower(module, budget)?;
    }
    let is_point =
        |it: &Binding| matches!(it.to_built_in(), Some(BuiltIn::PointCoord | BuiltIn::PointSize));
    if moves_depth || ir::has_binding(module, is_point) {
        interface::rewrite(module, budget, &BuiltIns { moves_depth })?;
    }
    Ok(())
}

/// WebGL2 cannot ask for early tests, so they are left out where no one could tell.
pub fn drop_needless_early_tests(module: &mut Module) {
    if module.entry_points[0].early_depth_test != Some(EarlyDepthTest::Force)
        || !early_tests_show(module)
    {
        module.entry_points[0].early_depth_test = None;
    }
}

fn early_tests_show(module: &Module) -> bool {
    let [_, outputs] = ir::interface(module, &module.entry_points[0].function);
    let mut written = Uses::of(module).written.into_keys();
    ir::discards(module)
        || outputs.iter().any(|(binding, _)| binding.to_built_in().is_some())
        || written.any(|global| module.global_variables[global].space != AddressSpace::Private)
}

/// Whether it is a fragment shader that runs per pixel and may read its position's z.
fn reads_centre_depth(module: &Module) -> bool {
    let naga::EntryPoint { stage, function, .. } = &module.entry_points[0];
    let is_position =
        |binding: &Option<_>| matches!(binding, Some(Binding::BuiltIn(BuiltIn::Position { .. })));
    let find = |wanted: &dyn Fn(&Expression) -> bool| -> HashSet<Expr> {
        function.expressions.iter().filter(|(_, it)| wanted(it)).map(|(at, _)| at).collect()
    };
    let reads = |(index, argument): (u32, &naga::FunctionArgument)| {
        let mut values = find(&|it| *it == Expression::FunctionArgument(index));
        if let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner {
            let Some(member) = members.iter().position(|it| is_position(&it.binding)) else {
                return false;
            };
            if escape(function, &values, |it| matches!(it, Expression::AccessIndex { .. })) {
                return true;
            }
            values = find(
                &|it| matches!(*it, Expression::AccessIndex { base, index } if values.contains(&base) && index as usize == member),
            );
        } else if !is_position(&argument.binding) {
            return false;
        }
        escape(function, &values, |it| match *it {
            Expression::AccessIndex { index, .. } => index != 2,
            Expression::Swizzle { size, pattern, .. } => {
                !pattern[..size as usize].contains(&SwizzleComponent::Z)
            }
            _ => false,
        })
    };
    *stage == ShaderStage::Fragment
        && !ir::is_per_sample(module)
        && (0..).zip(&function.arguments).any(reads)
}

/// Whether any of these vectors or structs is used other than by a `harmless` expression.
fn escape(
    function: &Function,
    values: &HashSet<Expr>,
    harmless: impl Fn(&Expression) -> bool,
) -> bool {
    let mut found = false;
    for (_, expression) in function.expressions.iter().filter(|(_, it)| !harmless(it)) {
        ir::each_operand(&mut expression.clone(), |operand| found |= values.contains(operand));
    }
    ir::each_statement(&function.body, &mut |statement| match statement {
        Statement::Store { value, .. }
        | Statement::ImageStore { value, .. }
        | Statement::Return { value: Some(value) } => {
            found |= values.contains(value);
        }
        Statement::Call { arguments, .. } => {
            found |= arguments.iter().any(|it| values.contains(it))
        }
        _ => {}
    });
    found
}

struct BuiltIns {
    moves_depth: bool,
}

impl Edges for BuiltIns {
    /// Some drivers drop a point whose centre is outside the picture, and others draw the part that
    /// reaches in. At a size of 1 no part does, and lines and triangles do not care.
    fn output(&self, to: &mut Builder, value: Expr, built_in: BuiltIn, position: Expr) -> Expr {
        if built_in != BuiltIn::PointSize {
            return value;
        }
        let [x, y, w] = [0, 1, 3].map(|at| to.part(position, at));
        let sides = [x, y].map(|side| to.math(MathFunction::Abs, &[side]));
        let farthest = to.math(MathFunction::Max, &sides);
        let condition = to.binary(Greater, farthest, w);
        let accept = to.add(Expression::Literal(Literal::F32(1.0)));
        to.add(Expression::Select { condition, accept, reject: value })
    }

    fn input(&self, to: &mut Builder, value: Expr, built_in: BuiltIn) -> Expr {
        let components = match built_in {
            BuiltIn::PointCoord => {
                let centred = moved(to, value, [-0.5, -0.5]);
                let value = where_set(to, Word::PointCoordAtCorner, centred, value);
                // Its y grows towards the picture's bottom only where rows are not flipped.
                let (y, one) = (to.part(value, 1), to.add(Expression::Literal(Literal::F32(1.0))));
                let flipped = to.binary(Subtract, one, y);
                vec![to.part(value, 0), where_set(to, Word::Flipped, flipped, y)]
            }
            BuiltIn::Position { .. } if self.moves_depth => {
                let [x, y, z, w] = [0, 1, 2, 3].map(|at| to.part(value, at));
                // The first of four samples lies at (0.625, 0.125) there.
                let centred = moved(to, z, [-0.125, 0.375]);
                vec![x, y, where_set(to, Word::DepthAtFirstSample, centred, z), w]
            }
            _ => return value,
        };
        to.compose(to.ty(value).clone(), components)
    }
}

fn where_set(to: &mut Builder, word: Word, accept: Expr, reject: Expr) -> Expr {
    let word = ir::word(to, word);
    let condition = to.binary_uint(NotEqual, word, 0);
    to.add(Expression::Select { condition, accept, reject })
}

/// What a value that changes evenly is so many pixels away.
fn moved(to: &mut Builder, value: Expr, by: [f32; 2]) -> Expr {
    [DerivativeAxis::X, DerivativeAxis::Y].into_iter().zip(by).fold(value, |sum, (axis, by)| {
        let slope =
            to.add(Expression::Derivative { axis, ctrl: DerivativeControl::None, expr: value });
        let by = to.add(Expression::Literal(Literal::F32(by)));
        let step = to.binary(Multiply, slope, by);
        to.binary(Add, sum, step)
    })
}
