//! Copies a function through a [`Pass`], which may replace each expression and statement.

use super::builder::Builder;
use super::module::{Expr, each_statement, is_handle};
use super::operands::{each_operand, each_statement_operand};
use crate::fault::{Outcome, refuse};
use crate::limits::Budget;
use naga::{Block, Expression, Function, FunctionArgument, Module, Span, Statement};
use std::collections::BTreeSet;

/// What it is given refers to the new function already.
pub trait Pass {
    /// Forgets what it knows about the expressions of the last function.
    fn begin_function(&mut self) {}

    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        Ok(to.add(expression))
    }

    fn statement(&mut self, to: &mut Builder, statement: Statement) -> Outcome {
        to.push(statement);
        Ok(())
    }
}

pub fn rewrite_all(module: &mut Module, budget: &Budget, pass: &mut impl Pass) -> Outcome {
    for handle in module.functions.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
        let old = std::mem::take(&mut module.functions[handle]);
        module.functions[handle] = rewrite(module, budget, &old, old.arguments.clone(), pass)?;
    }
    for index in 0..module.entry_points.len() {
        let old = std::mem::take(&mut module.entry_points[index].function);
        module.entry_points[index].function =
            rewrite(module, budget, &old, old.arguments.clone(), pass)?;
    }
    Ok(())
}

/// The copy has no named expressions, so compaction drops the values that nothing uses.
pub fn rewrite(
    module: &mut Module,
    budget: &Budget,
    old: &Function,
    arguments: Vec<FunctionArgument>,
    pass: &mut impl Pass,
) -> Outcome<Function> {
    let function = Function {
        name: old.name.clone(),
        arguments,
        result: old.result.clone(),
        local_variables: old.local_variables.clone(),
        ..Function::default()
    };
    let mut to = Builder::new(module, budget, function);
    pass.begin_function();
    let mut copy = Copy { old, pass, new: vec![None; old.expressions.len()] };
    for (handle, local) in old.local_variables.iter() {
        let init = local.init.map(|init| copy.constant(&mut to, init));
        to.function.local_variables[handle].init = init;
    }
    copy.statements(&mut to, &old.body)?;
    to.check()?;
    Ok(to.function)
}

/// Puts statements at the start of a function.
pub fn prepend(function: &mut Function, mut statements: Block) {
    statements.append(&mut function.body);
    function.body = statements;
}

/// Has the next [`rewrite`] copy these variables and constants at the function's start, so that
/// whatever replaces them is in scope everywhere.
pub fn evaluate_first(function: &mut Function, wanted: impl Fn(&Expression) -> bool) {
    let found = function.expressions.iter().filter(|(_, expression)| wanted(expression));
    let emits = found.map(|(at, _)| Statement::Emit(naga::Range::new_from_bounds(at, at)));
    let emits = Block::from_vec(emits.collect());
    prepend(function, emits);
}

struct Copy<'a, P> {
    old: &'a Function,
    pass: &'a mut P,
    new: Vec<Option<Expr>>,
}

impl<P: Pass> Copy<'_, P> {
    fn constant(&mut self, to: &mut Builder, old: Expr) -> Expr {
        let mut expression = self.old.expressions[old].clone();
        // A constant that shares its parts may be huge as a tree.
        if to.budget.spend(0).is_ok() {
            each_operand(&mut expression, |operand| *operand = self.constant(to, *operand));
        } else {
            expression = Expression::Literal(naga::Literal::U32(0));
        }
        to.declare(expression)
    }

    /// Variables and literals are copied when they are first used.
    fn operand(&mut self, to: &mut Builder, operand: &mut Expr, outcome: &mut Outcome) {
        let new = self.new[operand.index()].map_or_else(|| self.expression(to, *operand), Ok);
        match new {
            Ok(new) => *operand = new,
            Err(fault) => *outcome = Err(fault),
        }
    }

    fn expression(&mut self, to: &mut Builder, old: Expr) -> Outcome<Expr> {
        let (mut expression, mut outcome) = (self.old.expressions[old].clone(), Ok(()));
        let known =
            each_operand(&mut expression, |operand| self.operand(to, operand, &mut outcome));
        outcome?;
        to.span = self.old.expressions.get_span(old);
        if !known {
            refuse!(to.span, "this operation is not supported");
        }
        let new = self.pass.expression(to, expression)?;
        self.new[old.index()] = Some(new);
        to.check().map(|()| new)
    }

    fn block(&mut self, to: &mut Builder, block: &Block) -> Outcome<Block> {
        to.block(|to| self.statements(to, block))
    }

    fn statements(&mut self, to: &mut Builder, block: &Block) -> Outcome {
        block.span_iter().try_for_each(|(statement, &span)| self.statement(to, statement, span))
    }

    fn statement(&mut self, to: &mut Builder, old: &Statement, span: Span) -> Outcome {
        let mut new = match old {
            Statement::Emit(range) => {
                return range.clone().try_for_each(|old| self.expression(to, old).map(drop));
            }
            Statement::Block(inner) => Statement::Block(self.block(to, inner)?),
            Statement::If { condition, accept, reject } => Statement::If {
                condition: *condition,
                accept: self.block(to, accept)?,
                reject: self.block(to, reject)?,
            },
            Statement::Switch { selector, cases } => {
                let cases = cases.iter().map(|case| {
                    let (value, fall_through) = (case.value, case.fall_through);
                    Ok(naga::SwitchCase { value, fall_through, body: self.block(to, &case.body)? })
                });
                Statement::Switch { selector: *selector, cases: cases.collect::<Outcome<_>>()? }
            }
            Statement::Loop { body, continuing, break_if } => {
                self.repeat(to, body, continuing, *break_if)?
            }
            simple => simple.clone(),
        };
        let mut outcome = Ok(());
        if !each_statement_operand(&mut new, |operand| self.operand(to, operand, &mut outcome)) {
            refuse!(span, "this statement is not supported");
        }
        outcome?;
        to.span = span;
        let old_result = result_of(old);
        to.result = old_result.map(|old| to.declare(self.old.expressions[old].clone()));
        match (&mut new, to.result) {
            (Statement::Call { result, .. } | Statement::Atomic { result, .. }, new) => {
                *result = new
            }
            (Statement::WorkGroupUniformLoad { result, .. }, Some(new)) => *result = new,
            _ => {}
        }
        self.pass.statement(to, new)?;
        if let Some(old) = old_result {
            self.new[old.index()] = to.result;
        }
        to.check()
    }

    /// Lowering may put the continuing block before the body, where the body's values do
    /// not exist. So those that it needs travel in variables, and pointers are worked out again.
    fn repeat(
        &mut self,
        to: &mut Builder,
        body: &Block,
        continuing: &Block,
        mut break_if: Option<Expr>,
    ) -> Outcome<Statement> {
        let needed = self.needed_by(continuing, break_if);
        let mut variables = Vec::new();
        let body = to.block(|to| {
            for (statement, &span) in body.span_iter() {
                self.statement(to, statement, span)?;
                let defined: Vec<_> = match statement {
                    Statement::Emit(range) => range.clone().collect(),
                    other => result_of(other).into_iter().collect(),
                };
                for old in defined.into_iter().filter(|old| needed.contains(old)) {
                    let value = self.new[old.index()].filter(|&new| {
                        to.ty(new).pointer_space().is_none() && !is_handle(to.ty(new))
                    });
                    let variable = value.map(|value| {
                        let pointer = to.local(value);
                        to.push(Statement::Store { pointer, value });
                        pointer
                    });
                    variables.push((old, variable));
                }
            }
            Ok(())
        })?;
        let continuing = to.block(|to| {
            for (old, variable) in variables {
                self.new[old.index()] = variable.map(|pointer| to.load(pointer));
            }
            self.statements(to, continuing)?;
            let mut outcome = Ok(());
            break_if.iter_mut().for_each(|condition| self.operand(to, condition, &mut outcome));
            outcome
        })?;
        Ok(Statement::Loop { body, continuing, break_if })
    }

    fn needed_by(&self, block: &Block, condition: Option<Expr>) -> BTreeSet<Expr> {
        let mut found = Vec::from_iter(condition);
        each_statement(block, &mut |statement| match statement {
            Statement::Emit(range) => range.clone().for_each(|expr| {
                each_operand(&mut self.old.expressions[expr].clone(), |operand| {
                    found.push(*operand)
                });
            }),
            Statement::If { condition: only, .. } | Statement::Switch { selector: only, .. } => {
                found.push(*only)
            }
            Statement::Loop { break_if, .. } => found.extend(break_if),
            Statement::Block(_) => {}
            simple => {
                _ = each_statement_operand(&mut simple.clone(), |operand| found.push(*operand))
            }
        });
        let mut needed = BTreeSet::new();
        while let Some(expr) = found.pop() {
            match (needed.insert(expr), &self.old.expressions[expr]) {
                (true, Expression::Access { base, index }) => found.extend([base, index]),
                (true, Expression::AccessIndex { base, .. }) => found.push(*base),
                _ => {}
            }
        }
        needed
    }
}

fn result_of(statement: &Statement) -> Option<Expr> {
    match *statement {
        Statement::Call { result, .. } | Statement::Atomic { result, .. } => result,
        Statement::WorkGroupUniformLoad { result, .. } => Some(result),
        _ => None,
    }
}
