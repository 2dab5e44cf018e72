//! Makes every texture and sampler operand a global variable.
//!
//! A function that takes them is copied for each set that it is called with, and takes the index of
//! one that is in an array.

use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Global, Pass};
use crate::limits::{Budget, MAX_NESTING};
use naga::{Expression, Function, Handle, Module, Scalar, Statement, TypeInner};
use std::collections::HashMap;

pub fn resolve(module: &mut Module, budget: &Budget) -> Outcome {
    let made = &mut Made::default();
    for index in 0..module.entry_points.len() {
        let old = std::mem::take(&mut module.entry_points[index].function);
        let mut pass = Resolve { bound: &vec![None; old.arguments.len()], made };
        module.entry_points[index].function =
            ir::rewrite(module, budget, &old, old.arguments.clone(), &mut pass)?;
    }
    ir::compact(module);
    Ok(())
}

/// A function, and the texture or sampler that each argument stands for.
type Call = (Handle<Function>, Vec<Option<Global>>);

#[derive(Default)]
struct Made {
    functions: HashMap<Call, Handle<Function>>,
    depth: usize,
}

struct Resolve<'a> {
    /// Per argument of the old function, the texture or sampler that it stands for.
    bound: &'a [Option<Global>],
    made: &'a mut Made,
}

impl Pass for Resolve<'_> {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        if let Expression::FunctionArgument(index) = &mut expression {
            let (bound, before) = (self.bound[*index as usize], &self.bound[..*index as usize]);
            *index -=
                before.iter().flatten().filter(|it| !is_array(to.module, **it)).count() as u32;
            if let Some(global) = bound {
                let base = to.global(global);
                if !is_array(to.module, global) {
                    return Ok(base);
                }
                let index = to.add(expression);
                return Ok(to.add(Expression::Access { base, index }));
            }
        }
        Ok(to.add(expression))
    }

    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::Call { function, arguments, result } = &mut statement {
            let mut bound = Vec::new();
            for argument in std::mem::take(arguments) {
                let global =
                    ir::root(&to.function, argument).filter(|_| ir::is_handle(to.ty(argument)));
                arguments.extend(match to.function.expressions[argument] {
                    _ if global.is_none() => Some(argument),
                    Expression::Access { index, .. } => Some(to.bitcast(index, Scalar::U32)),
                    Expression::AccessIndex { index, .. } => Some(to.uint(index)),
                    _ => None,
                });
                bound.push(global);
            }
            *function = self.copy_of(to, *function, bound)?;
            if let Some(result) = *result {
                to.function.expressions[result] = Expression::CallResult(*function);
            }
        }
        to.push(statement);
        Ok(())
    }
}

impl Resolve<'_> {
    /// Copies follow their callees in the arena, as naga requires.
    fn copy_of(
        &mut self,
        to: &mut Builder,
        original: Handle<Function>,
        bound: Vec<Option<Global>>,
    ) -> Outcome<Handle<Function>> {
        let key = (original, bound);
        if let Some(&copy) = self.made.functions.get(&key) {
            return Ok(copy);
        }
        self.made.depth += 1;
        if self.made.depth > MAX_NESTING {
            refuse!(to.span, "functions call themselves, or nest deeper than {MAX_NESTING}");
        }
        let mut old = to.module.functions[original].clone();
        ir::evaluate_first(&mut old, |it| matches!(it, Expression::FunctionArgument(_)));
        to.budget.spend(64 + old.expressions.len())?;
        let mut arguments = Vec::new();
        for (argument, global) in old.arguments.iter().zip(&key.1) {
            let ty = match *global {
                None => argument.ty,
                Some(global) if is_array(to.module, global) => {
                    ir::add_type(to.module, TypeInner::Scalar(Scalar::U32))
                }
                Some(_) => continue,
            };
            arguments.push(naga::FunctionArgument { ty, ..argument.clone() });
        }
        let mut pass = Resolve { bound: &key.1, made: self.made };
        let copy = ir::rewrite(to.module, to.budget, &old, arguments, &mut pass)?;
        let copy = to.module.functions.append(copy, to.module.functions.get_span(original));
        self.made.depth -= 1;
        self.made.functions.insert(key, copy);
        Ok(copy)
    }
}

fn is_array(module: &Module, global: Global) -> bool {
    ir::array_length(module, global).is_some()
}
