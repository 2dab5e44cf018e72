//! Making, taking apart and choosing between vectors, matrices, arrays and structs.

use super::binary::bad_operands;
use super::body::Body;
use super::types::vector_size;
use crate::fault::Outcome;
use crate::ir::{self, Expr};
use crate::limits;
use naga::{
    BinaryOperator, Block, Expression, Handle, ScalarKind, Statement, SwizzleComponent, Type,
    TypeInner,
};
use spirv::Op;

/// None if the instruction is not one of these.
pub fn translate(body: &mut Body, op: Op, ty: u32, operands: &[u32]) -> Outcome<Option<Expr>> {
    Ok(Some(match (op, operands) {
        (Op::Undef, []) => {
            let ty = body.ty(ty)?;
            body.to.add(Expression::ZeroValue(ty))
        }
        (Op::CompositeConstruct, parts) => {
            let (ty, components) = (body.ty(ty)?, body.values(parts)?);
            body.to.add(Expression::Compose { ty, components })
        }
        (Op::CompositeExtract, [whole, indices @ ..]) => {
            let whole = body.value(*whole)?;
            indices.iter().fold(whole, |whole, &index| body.to.part(whole, index))
        }
        (Op::CompositeInsert, &[part, whole, ref indices @ ..]) => {
            let (part, whole) = (body.value(part)?, body.value(whole)?);
            insert(body, whole, indices, part)?
        }
        (Op::VectorExtractDynamic, &[vector, index]) => {
            let (vector, index) = (body.value(vector)?, body.value(index)?);
            body.index(vector, index)
        }
        (Op::VectorInsertDynamic, &[vector, accept, index]) => {
            let (vector, accept) = (body.value(vector)?, body.value(accept)?);
            let index = body.value_as(index, ScalarKind::Uint)?;
            let mut components = body.components(vector);
            for (at, component) in (0..).zip(&mut components) {
                let condition = body.to.binary_uint(BinaryOperator::Equal, index, at);
                *component =
                    body.to.add(Expression::Select { condition, accept, reject: *component });
            }
            body.vector(&components)?
        }
        (Op::VectorShuffle, &[first, second, ref indices @ ..]) => {
            let (first, second) = (body.value(first)?, body.value(second)?);
            shuffle(body, first, second, indices)?
        }
        (Op::CopyLogical, &[value]) => {
            let (value, ty) = (body.value(value)?, body.ty(ty)?);
            relaid(body, value, ty)?
        }
        (Op::Select, &[condition, accept, reject]) => {
            body.ty(ty)?;
            let (condition, accept) = (body.value(condition)?, body.value(accept)?);
            let reject = body.value(reject)?;
            select(body, condition, accept, reject)
        }
        _ => return Ok(None),
    }))
}

fn insert(body: &mut Body, whole: Expr, indices: &[u32], part: Expr) -> Outcome<Expr> {
    if let (TypeInner::Vector { .. }, &[index]) = (body.to.ty(whole), indices) {
        let mut components = body.components(whole);
        *components.get_mut(index as usize).ok_or_else(bad_operands)? = part;
        return body.vector(&components);
    }
    let copy = body.to.local(whole);
    body.store(copy, whole);
    let pointer = indices.iter().fold(copy, |pointer, &index| body.to.part(pointer, index));
    body.store(pointer, part);
    Ok(body.to.load(copy))
}

fn shuffle(body: &mut Body, first: Expr, second: Expr, indices: &[u32]) -> Outcome<Expr> {
    /// Stands for a component that nothing reads.
    const ANY: u32 = u32::MAX;
    let size = vector_size(indices.len() as u32)?;
    let &TypeInner::Vector { size: length, .. } = body.to.ty(first) else {
        return Err(bad_operands());
    };
    let indices = Vec::from_iter(indices.iter().map(|&index| if index == ANY { 0 } else { index }));
    if indices.iter().all(|&index| index < length as u32) {
        let pattern =
            [0, 1, 2, 3].map(|at| SwizzleComponent::from_index(indices[at % indices.len()]));
        return Ok(body.to.add(Expression::Swizzle { size, vector: first, pattern }));
    }
    let component = |index: u32| match index.checked_sub(length as u32) {
        Some(index) => body.to.part(second, index),
        None => body.to.part(first, index),
    };
    let components = Vec::from_iter(indices.into_iter().map(component));
    body.vector(&components)
}

/// The same struct or array in a type of another layout.
fn relaid(body: &mut Body, value: Expr, ty: Handle<Type>) -> Outcome<Expr> {
    body.to.check()?;
    let (given, inner) = (body.to.ty_handle(value), &body.to.module.types[ty].inner);
    if given == ty || inner.scalar().is_some() {
        return Ok(value);
    }
    limits::check_value(body.to.module, inner, body.to.span)?;
    let mut components = Vec::new();
    for (index, part_type) in (0..).zip(ir::part_types(body.to.module, ty)) {
        let part = body.to.part(value, index);
        components.push(relaid(body, part, part_type)?);
    }
    Ok(body.to.add(Expression::Compose { ty, components }))
}

/// naga selects only between scalars and vectors.
fn select(body: &mut Body, condition: Expr, accept: Expr, reject: Expr) -> Expr {
    if body.to.ty(accept).vector_size_and_scalar().is_some() {
        return body.to.add(Expression::Select { condition, accept, reject });
    }
    let (pointer, span) = (body.to.local(accept), body.to.span);
    let [accept, reject] = [accept, reject].map(|value| {
        let mut block = Block::new();
        block.push(Statement::Store { pointer, value }, span);
        block
    });
    body.to.push(Statement::If { condition, accept, reject });
    body.to.load(pointer)
}
