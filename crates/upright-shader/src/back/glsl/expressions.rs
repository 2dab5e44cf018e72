//! The text of each expression, with the same result as on Vulkan.

use super::scope::Scope;
use super::{globals, math, textures, types};
use crate::fault::{Outcome, fault, refuse};
use crate::ir::{self, Expr};
use naga::{
    AddressSpace, BinaryOperator, DerivativeAxis, Expression, Literal, RelationalFunction, Scalar,
    ScalarKind, TypeInner, UnaryOperator,
};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// Browsers refuse deep expressions, so a longer one gets a variable.
const LONGEST: usize = 120;

/// Evaluates an expression that is used so many times.
pub fn emit(cx: &mut Scope, expr: Expr, uses: usize) -> Outcome {
    let text = compute(cx, expr)?;
    let is_costly = uses > 1 || text.len() > LONGEST;
    let needs_variable = match cx.expressions[expr] {
        _ if cx.ty(expr).pointer_space().is_some() || ir::is_handle(cx.ty(expr)) => false,
        // Uniforms are read in place, so that an array is never copied.
        Expression::Load { pointer } => {
            cx.ty(pointer).pointer_space() != Some(AddressSpace::Uniform)
        }
        Expression::ImageSample { .. }
        | Expression::ImageLoad { .. }
        | Expression::Derivative { .. } => true,
        _ => is_costly,
    };
    let text = if needs_variable { cx.variable(expr, Some(&text))? } else { text };
    cx.define(expr, text);
    Ok(())
}

/// The text of a value that has been evaluated, or needs no evaluation.
pub fn text(cx: &mut Scope, expr: Expr) -> Outcome<String> {
    match cx.known(expr) {
        Some(text) => Ok(text),
        None => {
            // A constant that shares its parts may be huge as a tree.
            let text = compute(cx, expr)?;
            cx.shared.budget.spend(text.len()).map(|()| text)
        }
    }
}

fn repeatable(cx: &mut Scope, expr: Expr) -> Outcome<String> {
    let text = text(cx, expr)?;
    cx.repeatable(&cx.spell(expr), text)
}

fn compute(cx: &mut Scope, expr: Expr) -> Outcome<String> {
    let (module, span) = (cx.module, cx.expressions.get_span(expr));
    Ok(match cx.expressions[expr] {
        Expression::Literal(literal) => {
            types::literal(literal).ok_or_else(|| fault!(span, "GL has only numbers of 32 bits"))?
        }
        Expression::Constant(constant) => format!("c{}", constant.index()),
        Expression::ZeroValue(ty) => types::zero(module, ty),
        Expression::FunctionArgument(index) => format!("a{index}"),
        Expression::GlobalVariable(global) => globals::name(module, global, cx.shared.stage),
        Expression::LocalVariable(local) => {
            let source = cx.function.and_then(|it| it.local_variables[local].name.as_deref());
            types::name('l', local.index(), source)
        }
        Expression::Compose { ty, ref components } => {
            let mut parts = Vec::new();
            for &component in components {
                let part = text(cx, component)?;
                parts.push(match module.types[ty].inner {
                    TypeInner::Array { base, .. } => types::wrapped(module, base, part),
                    _ => part,
                });
            }
            format!("{}({})", cx.spell(expr), parts.join(", "))
        }
        Expression::Splat { value, .. } => format!("{}({})", cx.spell(expr), text(cx, value)?),
        Expression::Access { base, index } => {
            let index = text(cx, index)?;
            part(cx, base, &index, None)?
        }
        Expression::AccessIndex { base, index } => {
            part(cx, base, &index.to_string(), Some(index as usize))?
        }
        Expression::Swizzle { size, vector, pattern } => {
            let letters = pattern[..size as usize].iter().map(|&at| COMPONENTS[at as usize]);
            format!("{}.{}", text(cx, vector)?, letters.collect::<String>())
        }
        Expression::Load { pointer } if cx.ty(pointer).is_atomic_pointer(&module.types) => {
            format!("atomicOr({}, {}(0))", text(cx, pointer)?, cx.spell(expr))
        }
        Expression::Load { pointer } => text(cx, pointer)?,
        Expression::ArrayLength(array) => format!("uint({}.length())", text(cx, array)?),
        Expression::Unary { op, expr: operand } => {
            let value = text(cx, operand)?;
            match op {
                UnaryOperator::Negate => format!("(-{value})"),
                UnaryOperator::BitwiseNot => format!("(~{value})"),
                UnaryOperator::LogicalNot if is_vector(cx, operand) => format!("not({value})"),
                UnaryOperator::LogicalNot => format!("(!{value})"),
            }
        }
        Expression::Binary { op, left, right } => binary(cx, op, left, right)?,
        Expression::Select { condition, accept, reject } => select(cx, condition, accept, reject)?,
        Expression::Derivative { axis, expr: operand, .. } => {
            let function = match axis {
                DerivativeAxis::X => "dFdx",
                DerivativeAxis::Y => "dFdy",
                DerivativeAxis::Width => "fwidth",
            };
            format!("{function}({})", text(cx, operand)?)
        }
        Expression::Relational { fun, argument } => {
            let function = match fun {
                RelationalFunction::IsNan => "isnan",
                RelationalFunction::IsInf => "isinf",
                _ if !is_vector(cx, argument) => "",
                RelationalFunction::All => "all",
                RelationalFunction::Any => "any",
            };
            format!("{function}({})", text(cx, argument)?)
        }
        Expression::Math { fun, arg, arg1, arg2, arg3 } => {
            let operands = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
            let operands: Vec<_> = operands.map(|it| text(cx, it)).collect::<Outcome<_>>()?;
            math::call(cx, expr, fun, arg, &operands)?
        }
        Expression::As { expr: operand, target } => {
            let mut value = text(cx, operand)?;
            if kind(cx, operand) == ScalarKind::Float && matches!(target, Scalar::I32 | Scalar::U32)
            {
                let (low, high) = naga::proc::min_max_float_representable_by(Scalar::F32, target);
                let [low, high] = [low, high].map(|it| types::literal(it).unwrap_or_default());
                value = format!("clamp({value}, {low}, {high})");
            }
            format!("{}({value})", cx.spell(expr))
        }
        Expression::Bitcast { expr: operand, .. } => {
            let function = match (kind(cx, operand), kind(cx, expr)) {
                (ScalarKind::Float, ScalarKind::Sint) => "floatBitsToInt",
                (ScalarKind::Float, ScalarKind::Uint) => "floatBitsToUint",
                (ScalarKind::Sint, ScalarKind::Float) => "intBitsToFloat",
                (ScalarKind::Uint, ScalarKind::Float) => "uintBitsToFloat",
                _ => &cx.spell(expr),
            };
            format!("{function}({})", text(cx, operand)?)
        }
        Expression::ImageSample { .. }
        | Expression::ImageLoad { .. }
        | Expression::ImageQuery { .. } => textures::read(cx, expr, text)?,
        _ => refuse!(span, "this operation cannot be translated for GL"),
    })
}

fn is_vector(cx: &Scope, expr: Expr) -> bool {
    matches!(cx.ty(expr), TypeInner::Vector { .. })
}

fn kind(cx: &Scope, expr: Expr) -> ScalarKind {
    cx.ty(expr).scalar_kind().unwrap_or(ScalarKind::Float)
}

/// A member, element, column or component, of a value or of what a pointer points at.
fn part(cx: &mut Scope, base: Expr, index: &str, constant: Option<usize>) -> Outcome<String> {
    let (whole, module) = (text(cx, base)?, cx.module);
    let pointee = cx.ty(base).pointer_base_type();
    let ty = pointee.as_ref().map_or(cx.ty(base), |ty| ty.inner_with(&module.types));
    Ok(match (ty, constant) {
        (TypeInner::Struct { .. }, _) => format!("{whole}.m{index}"),
        (TypeInner::Vector { .. }, Some(index)) => format!("{whole}.{}", COMPONENTS[index]),
        (&TypeInner::Array { base, .. }, _) if types::is_array(module, base) => {
            format!("{whole}[{index}].a")
        }
        _ => format!("{whole}[{index}]"),
    })
}

fn binary(cx: &mut Scope, op: BinaryOperator, left: Expr, right: Expr) -> Outcome<String> {
    use BinaryOperator::*;
    let is_bool = kind(cx, left) == ScalarKind::Bool;
    let (symbol, of_vectors) = match op {
        Modulo => return divide(cx, left, right, true),
        Divide if kind(cx, right) != ScalarKind::Float => return divide(cx, left, right, false),
        And | LogicalAnd | InclusiveOr | LogicalOr if is_bool && is_vector(cx, left) => {
            let (bits, bools) = (cx.spell_as(left, ScalarKind::Uint), cx.spell(left));
            let symbol = if matches!(op, And | LogicalAnd) { '&' } else { '|' };
            let (left, right) = (text(cx, left)?, text(cx, right)?);
            return Ok(format!("{bools}({bits}({left}) {symbol} {bits}({right}))"));
        }
        And | LogicalAnd if is_bool => ("&&", None),
        InclusiveOr | LogicalOr if is_bool => ("||", None),
        ExclusiveOr if is_bool => ("!=", Some("notEqual")),
        Add => ("+", None),
        Subtract => ("-", None),
        Multiply => ("*", None),
        Divide => ("/", None),
        And | LogicalAnd => ("&", None),
        InclusiveOr | LogicalOr => ("|", None),
        ExclusiveOr => ("^", None),
        ShiftLeft => ("<<", None),
        ShiftRight => (">>", None),
        Equal => ("==", Some("equal")),
        NotEqual => ("!=", Some("notEqual")),
        Less => ("<", Some("lessThan")),
        LessEqual => ("<=", Some("lessThanEqual")),
        Greater => (">", Some("greaterThan")),
        GreaterEqual => (">=", Some("greaterThanEqual")),
    };
    let function = of_vectors.filter(|_| is_vector(cx, left));
    let (left, right) = (text(cx, left)?, text(cx, right)?);
    Ok(match function {
        Some(function) => format!("{function}({left}, {right})"),
        None => format!("({left} {symbol} {right})"),
    })
}

/// An integer divisor counts as 1 where it is 0 or the quotient would overflow. A remainder has the
/// dividend's sign, which GLSL's `%` does not promise.
fn divide(cx: &mut Scope, left: Expr, right: Expr, wants_remainder: bool) -> Outcome<String> {
    let (a, mut b, ty) = (repeatable(cx, left)?, repeatable(cx, right)?, cx.spell(right));
    let (kind, is_vector) = (kind(cx, right), is_vector(cx, right));
    let is = |value: &str, number: &str| match is_vector {
        true => format!("{ty}(equal({value}, {ty}({number})))"),
        false => format!("{ty}({value} == {ty}({number}))"),
    };
    let constant = ir::bits(cx.module, cx.expressions, right);
    if kind != ScalarKind::Float && constant.is_none_or(|bits| matches!(bits, 0 | u32::MAX)) {
        let mut safe = format!("({b} + {}", is(&b, "0"));
        if kind == ScalarKind::Sint {
            let lowest = types::literal(Literal::I32(i32::MIN)).unwrap_or_default();
            safe += &format!(" + 2 * {} * {}", is(&b, "-1"), is(&a, &lowest));
        }
        b = cx.repeatable(&ty, safe + ")")?;
    }
    Ok(match kind {
        _ if !wants_remainder => format!("({a} / {b})"),
        ScalarKind::Uint => format!("({a} % {b})"),
        ScalarKind::Sint => format!("({a} - {b} * ({a} / {b}))"),
        _ => format!("({a} - {b} * trunc({a} / {b}))"),
    })
}

/// Only floats have a `mix` that selects.
fn select(cx: &mut Scope, condition: Expr, accept: Expr, reject: Expr) -> Outcome<String> {
    let Some(count) = cx.ty(condition).components() else {
        let (condition, accept) = (text(cx, condition)?, text(cx, accept)?);
        return Ok(format!("({condition} ? {accept} : {})", text(cx, reject)?));
    };
    if kind(cx, accept) == ScalarKind::Float {
        let (condition, accept) = (text(cx, condition)?, text(cx, accept)?);
        return Ok(format!("mix({}, {accept}, {condition})", text(cx, reject)?));
    }
    let (c, a, r) = (repeatable(cx, condition)?, repeatable(cx, accept)?, repeatable(cx, reject)?);
    let each = COMPONENTS[..count as usize].iter().map(|x| format!("{c}.{x} ? {a}.{x} : {r}.{x}"));
    Ok(format!("{}({})", cx.spell(accept), each.collect::<Vec<_>>().join(", ")))
}
