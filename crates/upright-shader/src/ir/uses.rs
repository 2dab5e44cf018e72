//! What a module does with its global variables.

use super::{Expr, Global, each_statement, functions};
use naga::{Expression, Function, Module, Span, Statement};
use std::collections::{BTreeMap, BTreeSet};

/// Complete once textures and samplers are no longer passed as arguments.
#[derive(Default)]
pub struct Uses {
    /// Each texture with each sampler that reads it.
    pub sampled: BTreeSet<(Global, Global)>,
    /// The textures that are read by texel.
    pub loaded: BTreeSet<Global>,
    /// What is stored to, used atomically or passed by pointer, with one place where.
    pub written: BTreeMap<Global, Span>,
}

impl Uses {
    pub fn of(module: &Module) -> Self {
        let mut uses = Self::default();
        for function in functions(module) {
            let root = |expr| root(function, expr);
            for (_, expression) in function.expressions.iter() {
                match *expression {
                    Expression::ImageSample { image, sampler, .. } => {
                        uses.sampled.extend(root(image).zip(root(sampler)))
                    }
                    Expression::ImageLoad { image, .. } => uses.loaded.extend(root(image)),
                    _ => {}
                }
            }
            each_statement(&function.body, &mut |statement| {
                let targets = match statement {
                    Statement::Store { pointer: target, .. }
                    | Statement::Atomic { pointer: target, .. }
                    | Statement::ImageStore { image: target, .. } => std::slice::from_ref(target),
                    Statement::Call { arguments, .. } => arguments,
                    _ => &[],
                };
                let written =
                    |&target| Some((root(target)?, function.expressions.get_span(target)));
                uses.written.extend(targets.iter().filter_map(written));
            });
        }
        uses
    }
}

/// The variable that a pointer, texture or sampler belongs to.
fn root(function: &Function, mut expr: Expr) -> Option<Global> {
    loop {
        match function.expressions[expr] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => expr = base,
            Expression::GlobalVariable(global) => return Some(global),
            _ => return None,
        }
    }
}
