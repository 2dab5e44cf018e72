//! naga cannot work out every built-in function in a `const`. Such a constant becomes an ordinary
//! value, which the driver folds: a `let` in a function, and otherwise its expression at each use.

use super::edit::Edits;
use crate::front::scan::{Token, depths};
use crate::ir;
use crate::limits::MAX_TOTAL_BYTES;
use naga::{Expression, Handle, Literal, Module, Scalar, ScalarKind, Type, TypeInner, UniqueArena};
use std::collections::HashSet;

/// The edits for the constant around the offset `at`. None if there is none, or if a local name
/// could change what its expression means at a use.
pub fn demote(text: &str, tokens: &[Token], at: usize) -> Option<Edits> {
    let word = |index: usize| tokens.get(index).map_or("", |token| token.0);
    let within = tokens.partition_point(|token| token.1.start < at);
    let start = (0..within).rfind(|&index| matches!(word(index), "const" | ";"));
    let start = start.filter(|&start| word(start) == "const")?;
    let depths = Vec::from_iter(depths(tokens));
    if depths[start] > 0 {
        return Some(Edits::from([(start, "let".into())]));
    }
    let end = (start..tokens.len()).find(|&index| word(index) == ";")?;
    let equals = (start..end).find(|&index| word(index) == "=")?;
    let between = |first: usize, last: usize| &text[tokens[first].1.end..tokens[last].1.start];
    let ty = if word(start + 2) == ":" { between(start + 2, equals) } else { "" };
    let (name, value) = (word(start + 1), format!("{ty}({})", between(equals, end)));
    let names: HashSet<_> = (start + 1..end).filter(|&it| word(it - 1) != ".").map(word).collect();

    let mut edits = Edits::from_iter((start..=end).map(|index| (index, String::new())));
    let (mut is_shadowed, mut is_function) = (false, false);
    for index in (0..tokens.len()).filter(|index| !(start..=end).contains(index)) {
        let (before, after) = (word(index.wrapping_sub(1)), word(index + 1));
        if depths[index] == 0 && matches!(word(index), "fn" | "}" | ";") {
            (is_shadowed, is_function) = (false, word(index) == "fn");
        }
        let declares = after == ":" || matches!(before, "let" | "var" | "const");
        is_shadowed |= is_function && declares && names.contains(word(index));
        if word(index) == name && before != "." && after != ":" {
            if is_shadowed || edits.len() * value.len() > MAX_TOTAL_BYTES {
                return None;
            }
            edits.insert(index, value.clone());
        }
    }
    Some(edits)
}

/// A call that naga could not work out keeps its abstract arguments, which no backend takes.
pub fn concretise(module: &mut Module) {
    if module.types.iter().all(|(_, ty)| ty.inner.scalar().is_none_or(|it| it == concrete(it)))
        && !ir::functions(module).flat_map(|it| it.expressions.iter()).any(|it| is_abstract(it.1))
    {
        return;
    }
    let Module { types, functions, entry_points, global_expressions, constants, .. } = module;
    constants.iter_mut().for_each(|(_, constant)| constant.ty = concrete_type(types, constant.ty));
    let functions = functions
        .iter_mut()
        .map(|it| it.1)
        .chain(entry_points.iter_mut().map(|it| &mut it.function));
    let arenas = functions.map(|function| &mut function.expressions).chain([global_expressions]);
    for (_, expression) in arenas.flat_map(|arena| arena.iter_mut()) {
        match expression {
            Expression::Literal(literal) => match *literal {
                Literal::AbstractFloat(value) => *literal = Literal::F32(value as f32),
                Literal::AbstractInt(value) => {
                    *literal = i32::try_from(value).map_or(*literal, Literal::I32)
                }
                _ => {}
            },
            Expression::As { target, .. } => *target = concrete(*target),
            Expression::Compose { ty, .. } | Expression::ZeroValue(ty) => {
                *ty = concrete_type(types, *ty)
            }
            _ => {}
        }
    }
    naga::compact::compact(module, naga::compact::KeepUnused::Yes);
}

fn is_abstract(expression: &Expression) -> bool {
    matches!(expression, Expression::Literal(Literal::AbstractFloat(_) | Literal::AbstractInt(_)))
}

fn concrete(scalar: Scalar) -> Scalar {
    match scalar.kind {
        ScalarKind::AbstractFloat => Scalar::F32,
        ScalarKind::AbstractInt => Scalar::I32,
        _ => scalar,
    }
}

fn concrete_type(types: &mut UniqueArena<Type>, handle: Handle<Type>) -> Handle<Type> {
    let mut ty = types[handle].clone();
    match &mut ty.inner {
        TypeInner::Scalar(scalar)
        | TypeInner::Vector { scalar, .. }
        | TypeInner::Matrix { scalar, .. } => *scalar = concrete(*scalar),
        TypeInner::Array { base, .. } => *base = concrete_type(types, *base),
        _ => {}
    }
    types.insert(ty, types.get_span(handle))
}
