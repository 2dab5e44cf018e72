//! What a module does with its global variables.

use super::module::{Expr, Global, bits, each_statement, functions};
use super::stand_ins::length_word;
use naga::{ArraySize, Expression, Function, Module, Span, Statement, TypeInner};
use std::collections::{BTreeMap, BTreeSet};

/// Complete once textures and samplers are no longer passed as arguments.
#[derive(Default)]
pub struct Uses {
    /// Each texture with each sampler that reads it.
    pub sampled: BTreeSet<(Global, Global)>,
    /// The textures that are read by texel.
    pub loaded: BTreeSet<Global>,
    /// Those of them that are read at a level that may not be 0.
    pub levelled: BTreeSet<Global>,
    /// The textures that have atomics.
    pub atomic: BTreeSet<Global>,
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
                    Expression::ImageLoad { image, level, .. } => {
                        uses.loaded.extend(root(image));
                        if level
                            .is_some_and(|it| bits(module, &function.expressions, it) != Some(0))
                        {
                            uses.levelled.extend(root(image));
                        }
                    }
                    _ => {}
                }
            }
            each_statement(&function.body, &mut |statement| {
                if let Statement::ImageAtomic { image, .. } = *statement {
                    uses.atomic.extend(root(image));
                }
                let targets = match statement {
                    Statement::Store { pointer: target, .. }
                    | Statement::Atomic { pointer: target, .. }
                    | Statement::ImageStore { image: target, .. }
                    | Statement::ImageAtomic { image: target, .. } => std::slice::from_ref(target),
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
pub fn root(function: &Function, mut expr: Expr) -> Option<Global> {
    loop {
        match function.expressions[expr] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => expr = base,
            Expression::GlobalVariable(global) => return Some(global),
            _ => return None,
        }
    }
}

/// The length of an array of bindings; 0 if a pipeline sets it.
pub fn array_length(module: &Module, global: Global) -> Option<u32> {
    let ty = &module.types[module.global_variables[global].ty];
    match ty.inner {
        TypeInner::BindingArray { size: ArraySize::Constant(count), .. }
            if length_word(ty).is_none() =>
        {
            Some(count.get())
        }
        TypeInner::BindingArray { .. } => Some(0),
        _ => None,
    }
}
