//! Translates functions, each when it is first called, and hands each instruction to the module
//! that knows it.

use super::binary::{Instruction, bad_operands, malformed, unsupported};
use super::body::{Body, Instance, Place, Root, Shared, Value};
use super::constants::odd_float;
use super::declarations::WHOLE;
use super::{arithmetic, composites, extended, flow, memory, textures};
use crate::fault::{Fault, Outcome, refuse};
use crate::ir::{Builder, Expr, add_type};
use crate::limits::{Budget, MAX_NESTING};
use naga::{
    AddressSpace, Expression, Function, FunctionArgument, FunctionResult, Handle, Literal, Module,
    Scalar, Span, Statement, TypeInner,
};
use spirv::Op;
use std::collections::{BTreeSet, HashSet};

/// Functions follow their callees in the module, as naga requires.
pub fn instance(
    shared: &mut Shared,
    module: &mut Module,
    budget: &Budget,
    wanted: Instance,
) -> Outcome<Handle<Function>> {
    if let Some(&made) = shared.functions.get(&wanted) {
        return Ok(made);
    }
    shared.depth += 1;
    if shared.depth > MAX_NESTING {
        refuse!(Limit: Span::UNDEFINED, "functions call themselves, or nest deeper than {MAX_NESTING}");
    }
    let (mut function, span, escaping) = write(shared, module, budget, &wanted, HashSet::new())?;
    if !escaping.is_empty() {
        function = write(shared, module, budget, &wanted, escaping)?.0;
    }
    shared.depth -= 1;
    let made = module.functions.append(function, span);
    shared.functions.insert(wanted, made);
    Ok(made)
}

/// The ids of the indices that vary, which an instance takes after its own parameters.
fn passed_indices(shared: &Shared, places: &[Option<Place>]) -> BTreeSet<u32> {
    let indices = places.iter().flatten().flat_map(|place| &place.path).copied();
    indices.filter(|&index| shared.declarations.position(index).is_none()).collect()
}

/// Also returns its place, and the values that escape.
fn write(
    shared: &mut Shared,
    module: &mut Module,
    budget: &Budget,
    (id, places): &Instance,
    escaping: HashSet<u32>,
) -> Outcome<(Function, Span, HashSet<u32>)> {
    let declarations = shared.declarations;
    let source = declarations.functions.get(id).filter(|it| it.parameters.len() == places.len());
    let source = source.ok_or_else(|| malformed(format_args!("id {id} is no such function")))?;
    // glslang adds the parameters' types to the name.
    let name = declarations.name(*id, WHOLE).and_then(|it| it.split('(').next().map(String::from));
    let indices = passed_indices(shared, places);
    let to = Builder::new(module, budget, Function { name, ..Function::default() });
    let body = &mut Body::new(to, shared, escaping);
    body.to.span = source.span;

    for (&(ty, id), place) in source.parameters.iter().zip(places) {
        match (place, declarations.parts(ty)) {
            (Some(place), _) => body.define(id, Value::Place(place.clone()))?,
            (None, (Op::TypePointer, &[_, _, pointee])) => {
                let (base, space) = (body.ty(pointee)?, AddressSpace::Function);
                let ty = add_type(body.to.module, TypeInner::Pointer { base, space });
                let root = Root::Local(argument(body, id, ty));
                body.define(id, Value::Place(Place { root, path: Vec::new() }))?;
            }
            (None, _) => {
                let ty = body.ty(ty)?;
                let value = argument(body, id, ty);
                body.set(id, value)?;
            }
        }
    }
    for index in indices {
        let ty = add_type(body.to.module, TypeInner::Scalar(Scalar::U32));
        let value = argument(body, index, ty);
        body.set(index, value)?;
    }
    let has_result = declarations.parts(source.result).0 != Op::TypeVoid;
    let result = has_result.then(|| body.ty(source.result)).transpose()?;
    body.to.function.result = result.map(|ty| FunctionResult { ty, binding: None });

    let words = source.instructions().flat_map(|instruction| &instruction.operands);
    let indices = places.iter().flatten().flat_map(|place| &place.path);
    budget.spend(source.instructions().count())?;
    derive_constants(body, words.chain(indices).copied())?;
    flow::write(body, source, instruction)?;
    // The last statement may be one that never ends, which compilers do not see.
    if !matches!(body.to.function.body.last(), Some(Statement::Return { .. })) {
        let value = result.map(|ty| body.to.add(Expression::ZeroValue(ty)));
        body.to.push(Statement::Return { value });
    }
    body.to.check()?;
    Ok((std::mem::take(&mut body.to.function), source.span, std::mem::take(&mut body.escaping)))
}

fn argument(body: &mut Body, id: u32, ty: Handle<naga::Type>) -> Expr {
    let (name, arguments) =
        (body.shared.declarations.name(id, WHOLE), &mut body.to.function.arguments);
    arguments.push(FunctionArgument { name, ty, binding: None });
    let index = arguments.len() as u32 - 1;
    body.to.add(Expression::FunctionArgument(index))
}

/// Works out the derived constants that `words` may name.
pub fn derive_constants(body: &mut Body, words: impl Iterator<Item = u32>) -> Outcome {
    for constant in body.shared.constants.derived_from(words) {
        let (op, operands) = match constant.parts() {
            (Op::SpecConstantOp, &[ty, id, op, ref rest @ ..]) => {
                (Op::from_u32(op).ok_or_else(bad_operands)?, [&[ty, id], rest].concat())
            }
            (_, operands) => (Op::CompositeConstruct, operands.into()),
        };
        match odd_float(body.shared.declarations, constant) {
            Some(float) => float_constant(body, operands[0], operands[1], float)?,
            None => instruction(body, &Instruction { op, operands, span: body.to.span })?,
        }
    }
    Ok(())
}

fn float_constant(body: &mut Body, ty: u32, id: u32, float: f32) -> Outcome {
    let literal =
        if float.is_finite() { Literal::F32(float) } else { Literal::U32(float.to_bits()) };
    let value = body.to.add(Expression::Literal(literal));
    let (value, ty) = (body.to.bitcast(value, Scalar::F32), body.ty(ty)?);
    let scalar = body.to.module.types[ty].inner.scalar().ok_or_else(bad_operands)?;
    let value = body.to.convert(value, scalar);
    body.set(id, value)
}

fn instruction(body: &mut Body, instruction: &Instruction) -> Outcome {
    if instruction.span.is_defined() {
        body.to.span = instruction.span;
    }
    let (op, operands) = instruction.parts();
    dispatch(body, op, operands).and_then(|()| body.to.check()).map_err(|it| instruction.blame(it))
}

fn dispatch(body: &mut Body, op: Op, operands: &[u32]) -> Outcome {
    if textures::translate(body, op, operands)? || memory::translate(body, op, operands)? {
        return Ok(());
    }
    let (ty, id, operands) = match (op, operands) {
        (Op::DemoteToHelperInvocation, _) => {
            body.to.push(Statement::Kill);
            return Ok(());
        }
        (_, &[ty, id, ref operands @ ..]) => (ty, id, operands),
        _ => return Err(refusal(op)),
    };
    let result = match (op, operands) {
        (Op::FunctionCall, &[callee, ref arguments @ ..]) => call(body, callee, arguments)?,
        (Op::ExtInst, &[set, number, ref arguments @ ..]) => {
            match body.shared.declarations.imports.get(&set).ok_or_else(bad_operands)?.as_str() {
                "GLSL.std.450" => Some(extended::translate(body, number, ty, arguments)?),
                set if set.starts_with("NonSemantic.") || set.contains("DebugInfo") => None,
                set => return Err(unsupported(format_args!("the instructions of {set}"))),
            }
        }
        _ => match composites::translate(body, op, ty, operands)? {
            None => {
                Some(arithmetic::translate(body, op, ty, operands)?.ok_or_else(|| refusal(op))?)
            }
            result => result,
        },
    };
    result.map_or(Ok(()), |result| body.set_result(ty, id, result))
}

/// For an instruction that no module took.
fn refusal(op: Op) -> Fault {
    const FAMILIES: [(&str, &str); 8] = [
        ("Group", "subgroup operations"),
        ("Subgroup", "subgroup operations"),
        ("Ray", "ray queries"),
        ("Untyped", "untyped pointers"),
        ("Ptr", "variable pointers and buffer device addresses"),
        ("AtomicF", "atomic operations on floats"),
        ("Interlock", "fragment interlocks"),
        ("Helper", "tests for helper invocations"),
    ];
    let name = format!("{op:?}");
    let family = FAMILIES.iter().find(|(part, _)| name.contains(part));
    unsupported(family.map_or("this instruction, or these operands of it,", |family| family.1))
}

fn call(body: &mut Body, callee: u32, ids: &[u32]) -> Outcome<Option<Expr>> {
    let (mut places, mut arguments, mut locals) = (Vec::new(), Vec::new(), HashSet::new());
    for &id in ids {
        let mut global = None;
        match body.lookup(id) {
            Some(Value::Place(it @ Place { root: Root::Global(_), .. })) => global = Some(it),
            // GL would copy each in and out, and lose a write.
            Some(Value::Place(place)) if !locals.insert(place.clone()) => {
                return Err(unsupported("two pointers to one variable in one call"));
            }
            Some(Value::Place(place)) => arguments.push(body.spell(&place)?),
            _ => arguments.push(body.value(id)?),
        }
        places.push(global);
    }
    for index in passed_indices(body.shared, &places) {
        arguments.push(body.value_as(index, naga::ScalarKind::Uint)?);
    }
    let function = instance(body.shared, body.to.module, body.to.budget, (callee, places))?;
    let has_result = body.to.module.functions[function].result.is_some();
    let result = has_result.then(|| body.to.declare(Expression::CallResult(function)));
    body.to.push(Statement::Call { function, arguments, result });
    Ok(result)
}
