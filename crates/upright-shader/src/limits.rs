//! The stated limits. Below them, time, memory and stack grow in step with the source.

use crate::fault::{Outcome, refuse};
use naga::{AddressSpace, Expression, Module, Span, Statement, TypeInner};
use std::cell::Cell;

/// The most bytes in a shader file.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The most bytes in a shader with the files that it includes or imports, and once its macros are
/// expanded.
pub const MAX_TOTAL_BYTES: usize = 4 << 20;
/// How deep includes and imports may nest.
pub const MAX_INCLUDE_DEPTH: usize = 32;
/// The most files in a shader.
pub const MAX_FILES: usize = 1024;
pub const MAX_DEFINE_BYTES: usize = 4096;
/// How deep brackets, blocks, types and function calls may nest.
pub const MAX_NESTING: usize = 64;
/// The most operators in one expression, or branches in one `else if` chain.
pub const MAX_CHAIN: usize = 1024;
/// The most bytes in a variable or value. Storage buffers may be larger.
pub const MAX_VALUE_BYTES: u32 = 1 << 16;
/// The most members in a struct, nested ones included.
pub const MAX_MEMBERS: usize = 1 << 14;
const MAX_ENTRY_POINTS: usize = 256;
/// The most expressions, or bytes of GLSL, that all passes make of one file.
const MAX_WORK: usize = 16 << 20;
/// Enough for the deepest accepted shader in an unoptimised build. Untouched pages cost nothing.
pub const STACK_BYTES: usize = 128 << 20;

/// Stops a small file that expands hugely.
#[derive(Default)]
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, work: usize) -> Outcome {
        self.0.set(self.0.get() + work);
        if self.0.get() > MAX_WORK {
            refuse!(Limit: Span::UNDEFINED, "the shader expands to too much code; split or simplify it");
        }
        Ok(())
    }
}

/// Measures, before a recursive parser sees it, how deep the syntax tree of WGSL or GLSL can get.
pub fn check_nesting<'a>(mut tokens: impl Iterator<Item = (&'a str, Span)>) -> Outcome {
    let mut nesting = Nesting::default();
    tokens.try_for_each(|(token, span)| nesting.feed(token, span))
}

#[derive(Default)]
struct Nesting {
    /// Per open bracket: the operators and `else`s that were pending outside it.
    open: Vec<usize>,
    pending: usize,
    statement_ended: bool,
}

impl Nesting {
    /// Takes the next word or punctuation character.
    fn feed(&mut self, token: &str, span: Span) -> Outcome {
        let outside = self.open.last().copied().unwrap_or(0);
        if std::mem::take(&mut self.statement_ended) && token != "else" {
            self.pending = outside;
        }
        match token {
            "(" | "[" | "{" => {
                self.pending += usize::from(token == "[");
                self.open.push(self.pending);
            }
            ")" | "]" | "}" => {
                self.pending = self.open.pop().unwrap_or(0);
                self.statement_ended = token == "}";
            }
            ";" => self.statement_ended = true,
            "," => self.pending = outside,
            "if" | "for" | "while" | "do" => self.pending += 1,
            _ if token.starts_with(|c: char| c.is_ascii_punctuation() && c != '_') => {
                self.pending += 1;
            }
            _ => {}
        }
        if self.open.len() > MAX_NESTING {
            refuse!(Limit: span, "brackets nest deeper than {MAX_NESTING}; move a part into a function");
        }
        if self.pending > MAX_CHAIN {
            refuse!(Limit: span, "more than {MAX_CHAIN} operators or branches are chained; split them up");
        }
        Ok(())
    }
}

pub fn check_entry_points(count: usize) -> Outcome {
    if count > MAX_ENTRY_POINTS {
        refuse!(Limit: Span::UNDEFINED, "a file may have at most {MAX_ENTRY_POINTS} entry points");
    }
    Ok(())
}

fn block_depth(block: &naga::Block) -> usize {
    block.iter().flat_map(crate::ir::inner_blocks).map(block_depth).max().unwrap_or(0) + 1
}

pub fn check_module(module: &Module) -> Outcome {
    check_entry_points(module.entry_points.len())?;
    check_types(module)?;
    if let Some(deep) =
        crate::ir::functions(module).find(|function| block_depth(&function.body) > MAX_CHAIN)
    {
        refuse!(Limit: crate::ir::span_of(deep), "branches nest deeper than {MAX_CHAIN}; use a switch");
    }
    let mut depths = Vec::new();
    for (handle, function) in module.functions.iter() {
        let mut depth = 1;
        crate::ir::each_statement(&function.body, &mut |statement| {
            if let Statement::Call { function, .. } = statement {
                depth = depth.max(depths.get(function.index()).map_or(0, |callee| callee + 1));
            }
        });
        if depth > MAX_NESTING {
            let span = module.functions.get_span(handle);
            refuse!(Limit: span, "function calls nest deeper than {MAX_NESTING}");
        }
        depths.push(depth);
    }
    Ok(())
}

fn check_types(module: &Module) -> Outcome {
    // Depth and member count. A type comes after those that it is made of.
    let mut shapes: Vec<(usize, usize)> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let parts = match &ty.inner {
            TypeInner::Array { base, .. } => vec![*base],
            TypeInner::Struct { members, .. } => members.iter().map(|member| member.ty).collect(),
            _ => Vec::new(),
        };
        let parts = parts.iter().filter_map(|part| shapes.get(part.index()));
        let (depth, members) =
            parts.fold((0, 0), |(d, m), part| (d.max(part.0 + 1), m + part.1 + 1));
        check_shape(depth, members, module.types.get_span(handle))?;
        shapes.push((depth, members));
    }
    Ok(())
}

pub fn check_shape(depth: usize, members: usize, span: Span) -> Outcome {
    if depth > MAX_NESTING || members > MAX_MEMBERS {
        refuse!(Limit: span, "a type may nest {MAX_NESTING} deep and have {MAX_MEMBERS} members in all");
    }
    Ok(())
}

/// Refuses a variable or value that drivers would choke on.
pub fn check_value(module: &Module, ty: &TypeInner, span: Span) -> Outcome {
    let bytes = ty.try_size(module.to_ctx()).unwrap_or(u32::MAX);
    if bytes > MAX_VALUE_BYTES {
        refuse!(
            Limit: span,
            "this takes {bytes} bytes, but the most is {MAX_VALUE_BYTES}; \
             read the elements from a storage buffer or a texture"
        );
    }
    Ok(())
}

pub fn check_variables(module: &Module) -> Outcome {
    let check = |ty, span| check_value(module, &module.types[ty].inner, span);
    for (handle, global) in module.global_variables.iter() {
        if !matches!(global.space, AddressSpace::Storage { .. }) {
            check(global.ty, module.global_variables.get_span(handle))?;
        }
    }
    for (handle, expression) in module.global_expressions.iter() {
        if let Expression::ZeroValue(ty) | Expression::Compose { ty, .. } = *expression {
            check(ty, module.global_expressions.get_span(handle))?;
        }
    }
    for function in crate::ir::functions(module) {
        for (handle, local) in function.local_variables.iter() {
            check(local.ty, function.local_variables.get_span(handle))?;
        }
    }
    Ok(())
}
