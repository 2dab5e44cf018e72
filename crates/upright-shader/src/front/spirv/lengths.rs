//! Array lengths and workgroup sides that a pipeline can change.
//!
//! While a module is read, each array has its default's length, and its type is named after the
//! constant that gave it. At the end the length becomes an override.

use super::binary::bad_operands;
use super::body::Shared;
use super::defaults::{inputs, operator};
use super::types::LENGTH;
use crate::fault::Outcome;
use crate::ir::{Expr, add_type};
use crate::limits::Budget;
use naga::{ArraySize, Expression, Literal, Module, Override, Scalar, Span, TypeInner};
use spirv::Op;

pub fn let_arrays_follow(shared: &mut Shared, module: &mut Module, budget: &Budget) -> Outcome {
    let named = module.types.iter().filter_map(|(handle, ty)| {
        Some((handle, ty.clone(), ty.name.as_ref()?.strip_prefix(LENGTH)?.parse().ok()?))
    });
    for (handle, mut array, id) in Vec::from_iter(named) {
        let (init, ty) = (Some(formula(shared, module, budget, id)?), word(module));
        let length = Override { name: None, id: None, ty, init };
        let length = module.overrides.append(length, Span::UNDEFINED);
        if let TypeInner::Array { size, .. } | TypeInner::BindingArray { size, .. } =
            &mut array.inner
        {
            *size = ArraySize::Pending(length);
            module.types.replace(handle, array);
        }
    }
    Ok(())
}

/// The type of every formula. It must come before the arrays in the module.
pub fn word(module: &mut Module) -> naga::Handle<naga::Type> {
    add_type(module, TypeInner::Scalar(Scalar::U32))
}

/// A constant as an unsigned expression over overrides.
pub fn formula(
    shared: &mut Shared,
    module: &mut Module,
    budget: &Budget,
    id: u32,
) -> Outcome<Expr> {
    budget.spend(1 << 10)?;
    let (declarations, defaults) = (shared.declarations, shared.defaults);
    if !defaults.may_change(id) {
        let value = Literal::U32(defaults.value(id).ok_or_else(bad_operands)?);
        return Ok(module.global_expressions.append(Expression::Literal(value), Span::UNDEFINED));
    }
    let expression = match (declarations.parts(id), &inputs(declarations, id)[..]) {
        ((Op::SpecConstant, _), _) => shared.constants.get(&mut shared.types, module, id)?,
        (_, &[only]) => return formula(shared, module, budget, only),
        ((_, &[_, _, op, ..]), &[left, right]) => Expression::Binary {
            op: operator(op).ok_or_else(bad_operands)?,
            left: formula(shared, module, budget, left)?,
            right: formula(shared, module, budget, right)?,
        },
        _ => return Err(bad_operands()),
    };
    let (expr, target) =
        (module.global_expressions.append(expression, Span::UNDEFINED), Scalar::U32);
    Ok(module.global_expressions.append(Expression::As { expr, target }, Span::UNDEFINED))
}
