//! Makes built-ins and entry point options mean the same on every backend and row order.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass, Uses};
use crate::limits::Budget;
use naga::{
    AddressSpace, BinaryOperator, Binding, BuiltIn, EarlyDepthTest, Expression, Literal,
    MathFunction, Module, Statement, TypeInner,
};
use upright_core::shader::Word;

pub fn lower(module: &mut Module, budget: &Budget) -> Outcome {
    if module.entry_points[0].early_depth_test != Some(EarlyDepthTest::Force)
        || !early_tests_show(module)
    {
        module.entry_points[0].early_depth_test = None;
    }
    if ir::has_binding(module, |it| {
        matches!(it.to_built_in(), Some(BuiltIn::PointCoord | BuiltIn::PointSize))
    }) {
        let mut old = std::mem::take(&mut module.entry_points[0].function);
        ir::evaluate_first(&mut old, |it| matches!(it, Expression::FunctionArgument(_)));
        module.entry_points[0].function =
            ir::rewrite(module, budget, &old, old.arguments.clone(), &mut Points)?;
    }
    Ok(())
}

/// WebGL2 cannot ask for early tests, so they are left out where no one could tell.
fn early_tests_show(module: &Module) -> bool {
    let mut discards = false;
    for function in ir::functions(module) {
        ir::each_statement(&function.body, &mut |it| discards |= matches!(it, Statement::Kill));
    }
    let [_, outputs] = ir::interface(module, &module.entry_points[0].function);
    let mut written = Uses::of(module).written.into_keys();
    discards
        || outputs.iter().any(|(binding, _)| binding.to_built_in().is_some())
        || written.any(|global| module.global_variables[global].space != AddressSpace::Private)
}

struct Points;

impl Pass for Points {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        let Expression::FunctionArgument(index) = expression else { return Ok(to.add(expression)) };
        let naga::FunctionArgument { ty, binding, .. } =
            to.function.arguments[index as usize].clone();
        let value = to.add(expression);
        let TypeInner::Struct { members, .. } = to.module.types[ty].inner.clone() else {
            return Ok(upright(to, value, &binding));
        };
        let components = (0..).zip(members).map(|(index, member)| {
            let part = to.part(value, index);
            upright(to, part, &member.binding)
        });
        let components = components.collect();
        Ok(to.add(Expression::Compose { ty, components }))
    }

    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::Return { value: Some(outputs) } = &mut statement {
            *outputs = without_outside_points(to, *outputs).unwrap_or(*outputs);
        }
        to.push(statement);
        Ok(())
    }
}

/// A point's y grows towards the picture's bottom only where its rows are not flipped.
fn upright(to: &mut Builder, value: Expr, binding: &Option<Binding>) -> Expr {
    if *binding != Some(Binding::BuiltIn(BuiltIn::PointCoord)) {
        return value;
    }
    let (x, y, one) =
        (to.part(value, 0), to.part(value, 1), to.add(Expression::Literal(Literal::F32(1.0))));
    let (flipped, accept) =
        (ir::word(to, Word::Flipped), to.binary(BinaryOperator::Subtract, one, y));
    let condition = to.binary_uint(BinaryOperator::NotEqual, flipped, 0);
    let y = to.add(Expression::Select { condition, accept, reject: y });
    to.compose(to.ty(value).clone(), vec![x, y])
}

/// Some drivers drop a point whose centre is outside the picture, and others draw the part that
/// reaches in. At a size of 1 no part does, and lines and triangles do not care.
fn without_outside_points(to: &mut Builder, outputs: Expr) -> Option<Expr> {
    let TypeInner::Struct { members, .. } = to.ty(outputs).clone() else { return None };
    let built_ins: Vec<_> = members.iter().map(|it| it.binding.as_ref()?.to_built_in()).collect();
    let position = built_ins.iter().position(|it| matches!(it, Some(BuiltIn::Position { .. })))?;
    let size = built_ins.iter().position(|it| *it == Some(BuiltIn::PointSize))?;
    let mut components: Vec<_> = (0..members.len() as u32).map(|at| to.part(outputs, at)).collect();
    let [x, y, w] = [0, 1, 3].map(|at| to.part(components[position], at));
    let sides = [x, y].map(|side| to.math(MathFunction::Abs, &[side]));
    let farthest = to.math(MathFunction::Max, &sides);
    let condition = to.binary(BinaryOperator::Greater, farthest, w);
    let accept = to.add(Expression::Literal(Literal::F32(1.0)));
    components[size] = to.add(Expression::Select { condition, accept, reject: components[size] });
    let ty = to.ty_handle(outputs);
    Some(to.add(Expression::Compose { ty, components }))
}
