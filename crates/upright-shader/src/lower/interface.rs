//! Replaces the built-ins that an entry point takes and gives, whether or not they are in structs.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass};
use crate::limits::Budget;
use naga::{Binding, BuiltIn, Expression, Module, Statement, TypeInner};

/// What is done to built-ins at the edges of a shader.
pub trait Edges {
    fn input(&self, to: &mut Builder, value: Expr, built_in: BuiltIn) -> Expr;

    /// An output of a vertex shader, which also gives `position`.
    fn output(&self, to: &mut Builder, value: Expr, built_in: BuiltIn, position: Expr) -> Expr;
}

pub fn rewrite(module: &mut Module, budget: &Budget, edges: &dyn Edges) -> Outcome {
    let mut old = std::mem::take(&mut module.entry_points[0].function);
    ir::evaluate_first(&mut old, |it| matches!(it, Expression::FunctionArgument(_)));
    module.entry_points[0].function =
        ir::rewrite(module, budget, &old, old.arguments.clone(), &mut Rewrite(edges))?;
    Ok(())
}

struct Rewrite<'a>(&'a dyn Edges);

/// Each member of a struct, or else the value itself, with the built-in that it is.
fn leaves(to: &mut Builder, value: Expr, binding: Option<Binding>) -> Vec<(Expr, Option<BuiltIn>)> {
    let built_in = |binding: &Option<Binding>| binding.as_ref()?.to_built_in();
    match to.ty(value).clone() {
        TypeInner::Struct { members, .. } => {
            (0..).zip(members).map(|(at, it)| (to.part(value, at), built_in(&it.binding))).collect()
        }
        _ => vec![(value, built_in(&binding))],
    }
}

/// `whole` with these leaves, each passed through `change` if it is a built-in.
fn changed(
    to: &mut Builder,
    whole: Expr,
    leaves: Vec<(Expr, Option<BuiltIn>)>,
    change: impl Fn(&mut Builder, Expr, BuiltIn) -> Expr,
) -> Expr {
    let new =
        |&(value, built_in): &(Expr, Option<_>)| built_in.map_or(value, |it| change(to, value, it));
    let components: Vec<_> = leaves.iter().map(new).collect();
    match to.ty(whole) {
        _ if components.iter().eq(leaves.iter().map(|leaf| &leaf.0)) => whole,
        TypeInner::Struct { .. } => {
            let ty = to.ty_handle(whole);
            to.add(Expression::Compose { ty, components })
        }
        _ => components[0],
    }
}

impl Pass for Rewrite<'_> {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        let Expression::FunctionArgument(index) = expression else { return Ok(to.add(expression)) };
        let (whole, binding) =
            (to.add(expression), to.function.arguments[index as usize].binding.clone());
        let leaves = leaves(to, whole, binding);
        Ok(changed(to, whole, leaves, |to, value, built_in| self.0.input(to, value, built_in)))
    }

    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::Return { value: Some(whole) } = &mut statement {
            let binding = to.function.result.as_ref().and_then(|result| result.binding.clone());
            let leaves = leaves(to, *whole, binding);
            if let Some(&(position, _)) =
                leaves.iter().find(|it| matches!(it.1, Some(BuiltIn::Position { .. })))
            {
                *whole = changed(to, *whole, leaves, |to, value, it| {
                    self.0.output(to, value, it, position)
                });
            }
        }
        to.push(statement);
        Ok(())
    }
}
