//! Variables, pointers, loads and stores, atomics and barriers.

use super::binary::{bad_operands, unsupported};
use super::body::{Body, Place, Root, Value};
use super::declarations::WHOLE;
use super::textures;
use super::usage::is_atomic;
use crate::fault::Outcome;
use crate::ir::{self, Expr};
use crate::limits;
use naga::{
    AtomicFunction, Barrier, Expression, Handle, PredeclaredType, ScalarKind, Statement, Type,
    TypeInner,
};
use spirv::{MemorySemantics, Op, Scope, StorageClass};

/// Returns whether the instruction is one of these.
pub fn translate(body: &mut Body, op: Op, operands: &[u32]) -> Outcome<bool> {
    let declarations = body.shared.declarations;
    match (op, operands) {
        (Op::Variable, &[pointer, id, _, ref initialiser @ ..]) => {
            let (Op::TypePointer, &[_, _, ty]) = declarations.parts(pointer) else {
                return Err(bad_operands());
            };
            let ty = body.ty(ty)?;
            let variable = body.variable(ty, declarations.name(id, WHOLE));
            for value in body.values(initialiser)? {
                body.store(variable, value);
            }
            body.define(id, Value::Place(Place { root: Root::Local(variable), path: Vec::new() }))?;
        }
        (Op::AccessChain | Op::InBoundsAccessChain, &[ty, id, base, ref indices @ ..]) => {
            const ADDRESS: u32 = StorageClass::PhysicalStorageBuffer as u32;
            if matches!(declarations.parts(ty), (Op::TypePointer, [_, ADDRESS, _])) {
                return Err(unsupported("buffer device addresses"));
            }
            let mut place = body.place(base)?;
            place.path.extend(indices);
            limits::check_shape(place.path.len().saturating_sub(2), 0, body.to.span)?;
            body.define(id, Value::Place(place))?;
        }
        (Op::CopyObject, &[ty, id, from]) => match body.lookup(from) {
            None | Some(Value::Data { .. }) => {
                let value = body.value(from)?;
                body.set_result(ty, id, value)?;
            }
            Some(other) => body.define(id, other)?,
        },
        (Op::Load, &[ty, id, pointer, ..]) => {
            let place = body.place(pointer)?;
            let variable = if let Root::Global(it) = place.root { Some(it) } else { None };
            let class = variable.and_then(|it| declarations.variable(it)).map(|it| it.class);
            if class == Some(StorageClass::UniformConstant) {
                body.define(id, Value::Place(place))?;
            } else {
                let (pointer, wanted) = (body.spell(&place)?, body.ty(ty)?);
                let value = load(body, pointer, wanted)?;
                body.set_result(ty, id, value)?;
            }
        }
        (Op::Store, &[pointer, value, ..]) => {
            let (pointer, value) = (body.spell(&body.place(pointer)?)?, body.value(value)?);
            store(body, pointer, value)?;
        }
        (Op::CopyMemory, &[target, source, ..]) => {
            let source = body.spell(&body.place(source)?)?;
            let (value, target) = (body.to.load(source), body.spell(&body.place(target)?)?);
            store(body, target, value)?;
        }
        (Op::ArrayLength, &[ty, id, block, index]) => {
            let base = body.spell(&body.place(block)?)?;
            let array = body.to.add(Expression::AccessIndex { base, index });
            let length = body.to.add(Expression::ArrayLength(array));
            body.set_result(ty, id, length)?;
        }
        (Op::ControlBarrier, &[scope, _, semantics]) => {
            if declarations.literal(scope) == Some(Scope::Subgroup as u32) {
                return Err(unsupported("subgroup operations"));
            }
            body.to.push(Statement::ControlBarrier(barrier(declarations.literal(semantics))));
        }
        (Op::MemoryBarrier, &[_, semantics]) => {
            let flags = barrier(declarations.literal(semantics));
            if !flags.is_empty() {
                body.to.push(Statement::MemoryBarrier(flags));
            }
        }
        (Op::AtomicStore, &[pointer, _, _, value]) => {
            return translate(body, Op::Store, &[pointer, value]);
        }
        (Op::AtomicLoad, &[ty, id, pointer, _, _]) => {
            return translate(body, Op::Load, &[ty, id, pointer]);
        }
        (_, &[ty, id, pointer, _, _, ref rest @ ..]) if is_atomic(op) => {
            atomic(body, op, [ty, id, pointer], rest)?
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Whether it points at a struct or array with atomics, which naga reads only part by part.
fn holds_atomics(body: &Body, pointer: Expr) -> bool {
    let is_atomic = |ty: &TypeInner| matches!(ty, TypeInner::Atomic(_));
    let &TypeInner::Pointer { base, space } = body.to.ty(pointer) else { return false };
    space != naga::AddressSpace::Function
        && !is_atomic(&body.to.module.types[base].inner)
        && ir::contains(body.to.module, base, &is_atomic)
}

fn load(body: &mut Body, pointer: Expr, ty: Handle<Type>) -> Outcome<Expr> {
    if !holds_atomics(body, pointer) {
        return Ok(body.to.load(pointer));
    }
    limits::check_value(body.to.module, &body.to.module.types[ty].inner, body.to.span)?;
    let mut components = Vec::new();
    for (index, part) in (0..).zip(ir::part_types(body.to.module, ty)) {
        let pointer = body.to.part(pointer, index);
        components.push(load(body, pointer, part)?);
    }
    Ok(body.to.add(Expression::Compose { ty, components }))
}

fn store(body: &mut Body, pointer: Expr, value: Expr) -> Outcome {
    if !holds_atomics(body, pointer) {
        body.store(pointer, value);
        return Ok(());
    }
    for index in 0..body.to.ty(value).components().ok_or_else(bad_operands)? {
        let [pointer, value] = [pointer, value].map(|whole| body.to.part(whole, index));
        store(body, pointer, value)?;
    }
    Ok(())
}

fn barrier(semantics: Option<u32>) -> Barrier {
    let semantics = MemorySemantics::from_bits_truncate(semantics.unwrap_or(u32::MAX));
    let mut flags = Barrier::empty();
    flags.set(Barrier::STORAGE, semantics.contains(MemorySemantics::UNIFORM_MEMORY));
    flags.set(Barrier::WORK_GROUP, semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
    flags.set(Barrier::TEXTURE, semantics.contains(MemorySemantics::IMAGE_MEMORY));
    flags
}

fn atomic(body: &mut Body, op: Op, [ty, id, pointer]: [u32; 3], operands: &[u32]) -> Outcome {
    let result_type = body.ty(ty)?;
    let scalar = body.to.module.types[result_type].inner.scalar().ok_or_else(bad_operands)?;
    let (value, compare) = match *operands {
        [] => {
            let one = naga::Literal::one(scalar).ok_or_else(bad_operands)?;
            (body.to.add(Expression::Literal(one)), None)
        }
        [value] => (body.value(value)?, None),
        [_, value, compare] => (body.value(value)?, Some(body.value(compare)?)),
        _ => return Err(bad_operands()),
    };
    let fun = match (op, scalar.kind) {
        (Op::AtomicExchange | Op::AtomicCompareExchange, _) => AtomicFunction::Exchange { compare },
        (Op::AtomicIAdd | Op::AtomicIIncrement, _) => AtomicFunction::Add,
        (Op::AtomicISub | Op::AtomicIDecrement, _) => AtomicFunction::Subtract,
        (Op::AtomicAnd, _) => AtomicFunction::And,
        (Op::AtomicOr, _) => AtomicFunction::InclusiveOr,
        (Op::AtomicXor, _) => AtomicFunction::ExclusiveOr,
        (Op::AtomicSMin, ScalarKind::Sint) | (Op::AtomicUMin, ScalarKind::Uint) => {
            AtomicFunction::Min
        }
        (Op::AtomicSMax, ScalarKind::Sint) | (Op::AtomicUMax, ScalarKind::Uint) => {
            AtomicFunction::Max
        }
        _ => return Err(unsupported("atomic comparisons of the other signedness")),
    };
    let comparison = compare.is_some();
    let result = if let Some(Value::Texel { texture, coordinate }) = body.lookup(pointer) {
        textures::atomic(body, &texture, coordinate, fun, value)?
    } else {
        let pointer = body.spell(&body.place(pointer)?)?;
        let exchanged = PredeclaredType::AtomicCompareExchangeWeakResult(scalar);
        let ty = if comparison {
            body.to.module.generate_predeclared_type(exchanged)
        } else {
            result_type
        };
        let result = body.to.declare(Expression::AtomicResult { ty, comparison });
        body.to.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        result
    };
    let old = if comparison { body.to.part(result, 0) } else { result };
    body.set_result(ty, id, old)
}
