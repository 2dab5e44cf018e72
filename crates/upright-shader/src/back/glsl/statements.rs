//! Functions and their statements.

use super::expressions::{emit, text};
use super::scope::{Scope, Shared};
use super::{textures, types};
use crate::fault::{Outcome, refuse};
use crate::ir::{self, Expr};
use naga::proc::TypeResolution;
use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, AtomicFunction, Barrier, Block, Expression, Function, Handle, Module, Statement,
    SwitchValue, TypeInner,
};

pub fn function_name(module: &Module, function: Handle<Function>) -> String {
    types::name('f', function.index(), module.functions[function].name.as_deref())
}

pub fn function<'a>(
    shared: &mut Shared<'a>,
    name: &str,
    function: &'a Function,
    info: &'a FunctionInfo,
) -> Outcome<String> {
    let module = shared.module;
    let mut cx = Scope::new(shared, Some(function), |expr| &info[expr].ty);
    let parameters = function.arguments.iter().enumerate().map(|(index, argument)| {
        let is_pointer = module.types[argument.ty].inner.pointer_space().is_some();
        let ty = TypeResolution::Handle(argument.ty);
        let declaration = types::declare(module, &ty, &format!("a{index}"));
        if is_pointer { format!("inout {declaration}") } else { declaration }
    });
    let result = function.result.as_ref();
    let result =
        result.map_or("void".into(), |it| types::spell(module, &TypeResolution::Handle(it.ty)));
    cx.line(format!("{result} {name}({}) {{", parameters.collect::<Vec<_>>().join(", ")))?;
    for (handle, local) in function.local_variables.iter() {
        let name = types::name('l', handle.index(), local.name.as_deref());
        let declaration = types::declare(module, &TypeResolution::Handle(local.ty), &name);
        let value = match local.init {
            Some(init) => text(&mut cx, init)?,
            None => types::zero(module, local.ty),
        };
        cx.line(format!("{declaration} = {value};"))?;
    }
    block(&mut cx, info, &function.body)?;
    cx.line("}")?;
    Ok(cx.finish())
}

fn store(cx: &mut Scope, pointer: Expr, value: Expr) -> Outcome<String> {
    let (place, value) = (text(cx, pointer)?, text(cx, value)?);
    if cx.ty(pointer).is_atomic_pointer(&cx.module.types) {
        return Ok(format!("atomicExchange({place}, {value});"));
    }
    // NVIDIA (driver 580) loses a store to one number of a matrix that is then copied.
    if let Some(column) = column_of(cx, pointer)
        && let (Some(ty), whole) = (cx.ty(column).pointer_base_type(), text(cx, column)?)
        && let Some(part) = place.strip_prefix(&whole)
    {
        let ty = types::spell(cx.module, &ty);
        return Ok(format!(
            "{{ {ty} column = {whole}; column{part} = {value}; {whole} = column; }}"
        ));
    }
    Ok(format!("{place} = {value};"))
}

/// The column that a pointer leads into, if its matrix is the invocation's own.
fn column_of(cx: &Scope, pointer: Expr) -> Option<Expr> {
    let base_of = |pointer: Expr| match cx.expressions[pointer] {
        Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => Some(base),
        _ => None,
    };
    let column = base_of(pointer)?;
    let matrix = cx.ty(base_of(column)?);
    let is_own = matches!(matrix.pointer_space()?, AddressSpace::Function | AddressSpace::Private);
    let pointee = matrix.pointer_base_type()?;
    let is_matrix = matches!(pointee.inner_with(&cx.module.types), TypeInner::Matrix { .. });
    (is_own && is_matrix).then_some(column)
}

fn block(cx: &mut Scope, info: &FunctionInfo, statements: &Block) -> Outcome {
    // The texel that the next atomic works on.
    let mut texel = None;
    for (at, (statement, &span)) in statements.span_iter().enumerate() {
        let line = match *statement {
            Statement::Emit(ref range) => {
                range.clone().try_for_each(|expr| emit(cx, expr, info[expr].ref_count))?;
                continue;
            }
            Statement::Block(ref inner) => {
                cx.line("{")?;
                block(cx, info, inner)?;
                "}".into()
            }
            Statement::If { condition, ref accept, ref reject } => {
                let condition = text(cx, condition)?;
                cx.line(format!("if ({condition}) {{"))?;
                block(cx, info, accept)?;
                if !reject.is_empty() {
                    cx.line("} else {")?;
                    block(cx, info, reject)?;
                }
                "}".into()
            }
            Statement::Switch { selector, ref cases } => {
                let selector = text(cx, selector)?;
                cx.line(format!("switch ({selector}) {{"))?;
                cases.iter().try_for_each(|each| case(cx, info, each))?;
                "}".into()
            }
            Statement::Loop { ref body, ref continuing, break_if: None }
                if continuing.is_empty() =>
            {
                cx.line("while (true) {")?;
                block(cx, info, body)?;
                "}".into()
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Kill => "discard;".into(),
            Statement::Return { value: None } => "return;".into(),
            Statement::Return { value: Some(value) } => format!("return {};", text(cx, value)?),
            Statement::MemoryBarrier(flags) => memory_barriers(flags),
            Statement::ControlBarrier(flags) => memory_barriers(flags) + "barrier();",

            Statement::Store { pointer, value } => store(cx, pointer, value)?,
            Statement::WorkGroupUniformLoad { pointer, result } => {
                cx.line(WORKGROUP_BARRIER)?;
                let value = text(cx, pointer)?;
                finish(cx, Some(result), &value)?;
                WORKGROUP_BARRIER.into()
            }
            Statement::ImageStore { image, coordinate, array_index, value } => {
                let texel = textures::texel(cx, image, coordinate, array_index, text)?;
                format!("imageStore({texel}, {});", text(cx, value)?)
            }
            Statement::ImageAtomic { image, coordinate, array_index, fun, value } => {
                let place = textures::texel(cx, image, coordinate, array_index, text)?;
                let next = statements[at + 1..].iter().find(|it| !matches!(it, Statement::Emit(_)));
                match next.is_some_and(|next| ir::is_texel_atomic(cx.module, cx.expressions, next))
                {
                    true => texel = Some(place),
                    false => atomic(cx, "imageAtomic", &place, fun, value, None)?,
                }
                continue;
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let (family, place) = match texel.take() {
                    Some(texel) => ("imageAtomic", texel),
                    None => ("atomic", text(cx, pointer)?),
                };
                atomic(cx, family, &place, fun, value, result)?;
                continue;
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|&argument| text(cx, argument));
                let arguments = arguments.collect::<Outcome<Vec<_>>>()?.join(", ");
                let name = function_name(cx.module, function);
                finish(cx, result, &format!("{name}({arguments})"))?;
                continue;
            }
            _ => refuse!(span, "this statement cannot be translated for GL"),
        };
        cx.line(line)?;
    }
    Ok(())
}

pub const WORKGROUP_BARRIER: &str = "memoryBarrierShared(); barrier();";

fn memory_barriers(flags: Barrier) -> String {
    let all = [
        (Barrier::STORAGE, "memoryBarrierBuffer(); "),
        (Barrier::WORK_GROUP, "memoryBarrierShared(); "),
        (Barrier::TEXTURE, "memoryBarrierImage(); "),
    ];
    all.into_iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, call)| call).collect()
}

/// Evaluates `value` here, and keeps it if it is a result.
fn finish(cx: &mut Scope, result: Option<Expr>, value: &str) -> Outcome {
    let Some(result) = result else { return cx.line(format!("{value};")) };
    let name = cx.variable(result, Some(value))?;
    cx.define(result, name);
    Ok(())
}

fn case(cx: &mut Scope, info: &FunctionInfo, case: &naga::SwitchCase) -> Outcome {
    let label = match case.value {
        SwitchValue::I32(value) => types::literal(naga::Literal::I32(value)),
        SwitchValue::U32(value) => types::literal(naga::Literal::U32(value)),
        SwitchValue::Default => None,
    };
    let label = label.map_or("default:".into(), |value| format!("case {value}:"));
    if case.fall_through && case.body.is_empty() {
        return cx.line(label);
    }
    cx.line(label + " {")?;
    block(cx, info, &case.body)?;
    let is_done = case.fall_through || case.body.last().is_some_and(Statement::is_terminator);
    cx.line(if is_done { "}" } else { "break; }" })
}

fn atomic(
    cx: &mut Scope,
    family: &str,
    place: &str,
    fun: AtomicFunction,
    value: Expr,
    result: Option<Expr>,
) -> Outcome {
    let (ty, mut value) = (cx.spell(value), text(cx, value)?);
    let operation = match fun {
        AtomicFunction::Exchange { compare: Some(expected) } => {
            let expected = text(cx, expected)?;
            let expected = cx.repeatable(&ty, expected)?;
            let old =
                cx.repeatable(&ty, format!("{family}CompSwap({place}, {expected}, {value})"))?;
            return result.map_or(Ok(()), |result| {
                finish(
                    cx,
                    Some(result),
                    &format!("{}({old}, {old} == {expected})", cx.spell(result)),
                )
            });
        }
        AtomicFunction::Subtract => {
            value = format!("-{value}");
            "Add"
        }
        AtomicFunction::Add => "Add",
        AtomicFunction::And => "And",
        AtomicFunction::InclusiveOr => "Or",
        AtomicFunction::ExclusiveOr => "Xor",
        AtomicFunction::Min => "Min",
        AtomicFunction::Max => "Max",
        AtomicFunction::Exchange { compare: None } => "Exchange",
    };
    finish(cx, result, &format!("{family}{operation}({place}, {value})"))
}
