//! Gives loops the shapes that every driver runs rightly.
//!
//! - Where a loop ends at its bottom, lavapipe 22.3 spoils what an invocation's last turn worked out,
//!   and SwiftShader runs the wrong invocations after it. It ends at the top of its next turn.
//! - GLSL has no continuing block, so there it becomes part of the body.
//! - Mesa's GL never ends a loop that is continued from two switches deep. The inner one breaks.

use crate::fault::Outcome;
use crate::ir::{self, Builder, Expr, Pass};
use crate::limits::Budget;
use naga::{Block, Expression, Literal, Module, Statement};
use upright_core::Backend;

pub fn lower(module: &mut Module, backend: Backend, budget: &Budget) -> Outcome {
    let mut has_loop = false;
    for function in ir::functions(module) {
        ir::each_statement(&function.body, &mut |it| {
            has_loop |= matches!(it, Statement::Loop { .. })
        });
    }
    if has_loop { ir::rewrite_all(module, budget, &mut Loops(backend)) } else { Ok(()) }
}

struct Loops(Backend);

impl Pass for Loops {
    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::Loop { body, continuing, break_if } = &mut statement
            && let Some(value) = break_if.take()
        {
            let is_done = flag(to);
            continuing.push(Statement::Store { pointer: is_done, value }, to.span);
            let exit = to.block(|to| {
                let condition = to.load(is_done);
                to.push(only_if(condition, Statement::Break));
                Ok(())
            })?;
            let rest = std::mem::replace(body, exit);
            body.extend_block(rest);
        }
        match &mut statement {
            Statement::Loop { body, continuing, .. }
                if self.0 == Backend::Gl && !continuing.is_empty() =>
            {
                let mut step = std::mem::take(continuing);
                if body.iter().any(continues) {
                    // It goes first, and is passed over the first time. Rewriting has already put
                    // what it needs of the body into variables.
                    let is_later = flag(to);
                    let start = to.block(|to| {
                        let condition = to.load(is_later);
                        to.push(Statement::If { condition, accept: step, reject: Block::new() });
                        let raise = set(to, is_later, true);
                        to.push(raise);
                        Ok(())
                    })?;
                    step = std::mem::replace(body, start);
                }
                body.extend_block(step);
            }
            Statement::Switch { cases, .. } if self.0 == Backend::Gl => {
                for case in cases {
                    continue_outside_switches(to, &mut case.body)?;
                }
            }
            _ => {}
        }
        to.push(statement);
        Ok(())
    }
}

fn only_if(condition: Expr, statement: Statement) -> Statement {
    Statement::If { condition, accept: Block::from_vec(vec![statement]), reject: Block::new() }
}

fn set(to: &mut Builder, pointer: Expr, value: bool) -> Statement {
    Statement::Store { pointer, value: to.add(Expression::Literal(Literal::Bool(value))) }
}

/// A new variable that is false from here on, each time that this is reached.
fn flag(to: &mut Builder) -> Expr {
    let value = to.add(Expression::Literal(Literal::Bool(false)));
    let pointer = to.local(value);
    to.push(Statement::Store { pointer, value });
    pointer
}

/// Whether it continues the loop that it is in.
fn continues(statement: &Statement) -> bool {
    match statement {
        Statement::Continue => true,
        Statement::Loop { .. } => false,
        other => ir::inner_blocks(other).into_iter().flatten().any(continues),
    }
}

/// The blocks in it that belong to the same loop.
fn branches(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(inner) => vec![inner],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => Vec::new(),
    }
}

/// Those deeper down have been seen to already.
fn continue_outside_switches(to: &mut Builder, block: &mut Block) -> Outcome {
    let old = std::mem::take(block);
    *block = to.block(|to| {
        for (mut statement, _) in old.span_into_iter() {
            if !matches!(statement, Statement::Switch { .. }) {
                branches(&mut statement)
                    .into_iter()
                    .try_for_each(|it| continue_outside_switches(to, it))?;
            } else if continues(&statement) {
                let goes_on = flag(to);
                let leave = Block::from_vec(vec![set(to, goes_on, true), Statement::Break]);
                replace_continues(&mut statement, &leave);
                to.push(statement);
                statement = only_if(to.load(goes_on), Statement::Continue);
            }
            to.push(statement);
        }
        Ok(())
    })?;
    Ok(())
}

fn replace_continues(statement: &mut Statement, with: &Block) {
    if matches!(statement, Statement::Continue) {
        *statement = Statement::Block(with.clone());
    } else {
        branches(statement)
            .into_iter()
            .flat_map(|block| block.iter_mut())
            .for_each(|it| replace_continues(it, with));
    }
}
