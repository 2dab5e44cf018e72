//! Whether a shader reads its per-draw uniforms again and again.

use crate::ir;
use naga::{AddressSpace, Block, Expression, Function, Module, Statement};

/// Whether a loop loads from them, itself or through a call.
pub fn reads_uniforms_in_loop(module: &Module) -> bool {
    // By function. A function comes after those that it calls.
    let (mut reads, mut found) = (Vec::new(), false);
    for function in ir::functions(module) {
        ir::each_statement(&function.body, &mut |statement| {
            if let Statement::Loop { body, continuing, .. } = statement {
                found = found
                    || [body, continuing].iter().any(|it| loads(module, function, it, &reads));
            }
        });
        reads.push(loads(module, function, &function.body, &reads));
    }
    found
}

fn loads(module: &Module, function: &Function, block: &Block, reads: &[bool]) -> bool {
    let is_load = |expr| match function.expressions[expr] {
        Expression::Load { pointer } => ir::root(function, pointer)
            .is_some_and(|global| module.global_variables[global].space == AddressSpace::Immediate),
        _ => false,
    };
    let mut found = false;
    ir::each_statement(block, &mut |statement| match statement {
        Statement::Emit(range) => found |= range.clone().any(is_load),
        Statement::Call { function, .. } => found |= reads.get(function.index()) == Some(&true),
        _ => {}
    });
    found
}
