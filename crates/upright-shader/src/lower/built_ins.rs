//! Makes built-ins and entry point options mean the same on every backend and row order.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass, Uses};
use crate::limits::Budget;
use naga::{
    AddressSpace, BinaryOperator, Binding, BuiltIn, EarlyDepthTest, Expression, Literal, Module,
    Statement, TypeInner,
};
use upright_core::shader::Word;

const POINT_COORD: Option<Binding> = Some(Binding::BuiltIn(BuiltIn::PointCoord));

pub fn lower(module: &mut Module, budget: &Budget) -> Outcome {
    if module.entry_points[0].early_depth_test != Some(EarlyDepthTest::Force)
        || !early_tests_show(module)
    {
        module.entry_points[0].early_depth_test = None;
    }
    if ir::has_binding(module, |binding| Some(binding) == POINT_COORD.as_ref()) {
        let mut old = std::mem::take(&mut module.entry_points[0].function);
        ir::evaluate_first(&mut old, |it| matches!(it, Expression::FunctionArgument(_)));
        module.entry_points[0].function =
            ir::rewrite(module, budget, &old, old.arguments.clone(), &mut PointCoord)?;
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

/// A point's y grows towards the picture's bottom only where its rows are not flipped.
struct PointCoord;

impl Pass for PointCoord {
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
}

fn upright(to: &mut Builder, value: Expr, binding: &Option<Binding>) -> Expr {
    if *binding != POINT_COORD {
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
