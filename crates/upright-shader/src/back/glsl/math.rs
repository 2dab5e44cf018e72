//! The built-in functions on numbers, with WGSL's meaning where GLSL's differs or is undefined.

use super::scope::Scope;
use crate::fault::Outcome;
use crate::ir::Expr;
use naga::{MathFunction, ScalarKind};

/// The text of `result`, which applies `fun` to `operands`. The first of those is `first`.
pub fn call(
    cx: &mut Scope,
    result: Expr,
    fun: MathFunction,
    first: Expr,
    operands: &[String],
) -> Outcome<String> {
    use MathFunction::*;
    let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
    let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or_default());
    let (ty, kind) = (cx.spell(result), cx.ty(first).scalar_kind());
    let unsigned = cx.spell_as(first, ScalarKind::Uint);
    let function = match fun {
        Abs if kind == Some(ScalarKind::Uint) => return Ok(a.into()),
        Clamp if kind != Some(ScalarKind::Float) => return Ok(format!("min(max({a}, {b}), {c})")),
        Saturate => return Ok(format!("clamp({a}, 0.0, 1.0)")),
        Fma => return Ok(format!("({a} * {b} + {c})")),
        Dot if kind != Some(ScalarKind::Float) => {
            let count = cx.ty(first).components().unwrap_or(0) as usize;
            return sum(cx, &cx.spell(first), format!("({a} * {b})"), count);
        }
        Dot4U8Packed => return sum(cx, "uvec4", format!("({} * {})", bytes(a), bytes(b)), 4),
        Dot4I8Packed => {
            return sum(cx, "ivec4", format!("({} * {})", signed_bytes(a), signed_bytes(b)), 4);
        }
        Unpack4xU8 => return Ok(bytes(a)),
        Unpack4xI8 => return Ok(signed_bytes(a)),
        Pack4xU8 | Pack4xI8 => return pack(cx, a),
        Pack4xU8Clamp => return pack(cx, &format!("min({a}, 255u)")),
        Pack4xI8Clamp => return pack(cx, &format!("clamp({a}, -128, 127)")),
        Modf | Frexp => {
            let parts = cx.variable(result, None)?;
            let function = if fun == Modf { "modf" } else { "frexp" };
            let call = cx.call(function, &[a, &format!("{parts}.m1")]);
            return cx.line(format!("{parts}.m0 = {call};")).map(|()| parts);
        }
        QuantizeToF16 => return quantize(cx, first, a),
        CountOneBits => return Ok(format!("{ty}({})", cx.call("bitCount", &[a]))),
        FirstTrailingBit => return Ok(format!("{ty}({})", cx.call("findLSB", &[a]))),
        FirstLeadingBit => return Ok(format!("{ty}({})", cx.call("findMSB", &[a]))),
        CountTrailingZeros => {
            return Ok(format!("{ty}(min({unsigned}({}), 32u))", cx.call("findLSB", &[a])));
        }
        CountLeadingZeros => {
            return Ok(format!(
                "{ty}(31 - {})",
                cx.call("findMSB", &[&format!("{unsigned}({a})")])
            ));
        }
        ExtractBits | InsertBits => {
            let (values, field) = operands.split_at(operands.len() - 2);
            let offset = cx.repeatable("uint", format!("min({}, 32u)", field[0]))?;
            let count = format!("int(min({}, 32u - {offset}))", field[1]);
            let function = if fun == InsertBits { "bitfieldInsert" } else { "bitfieldExtract" };
            return Ok(cx.call(function, &[values, &[&format!("int({offset})"), &count]].concat()));
        }
        Abs => "abs",
        Min => "min",
        Max => "max",
        Clamp => "clamp",
        Cos => "cos",
        Cosh => "cosh",
        Sin => "sin",
        Sinh => "sinh",
        Tan => "tan",
        Tanh => "tanh",
        Acos => "acos",
        Asin => "asin",
        Atan | Atan2 => "atan",
        Asinh => "asinh",
        Acosh => "acosh",
        Atanh => "atanh",
        Radians => "radians",
        Degrees => "degrees",
        Ceil => "ceil",
        Floor => "floor",
        Round => "roundEven",
        Fract => "fract",
        Trunc => "trunc",
        Ldexp => "ldexp",
        Exp => "exp",
        Exp2 => "exp2",
        Log => "log",
        Log2 => "log2",
        Pow => "pow",
        Dot => "dot",
        Outer => "outerProduct",
        Cross => "cross",
        Distance => "distance",
        Length => "length",
        Normalize => "normalize",
        FaceForward => "faceforward",
        Reflect => "reflect",
        Refract => "refract",
        Sign => "sign",
        Mix => "mix",
        Step => "step",
        SmoothStep => "smoothstep",
        Sqrt => "sqrt",
        InverseSqrt => "inversesqrt",
        Inverse => "inverse",
        Transpose => "transpose",
        Determinant => "determinant",
        ReverseBits => "bitfieldReverse",
        Pack4x8snorm => "packSnorm4x8",
        Pack4x8unorm => "packUnorm4x8",
        Pack2x16snorm => "packSnorm2x16",
        Pack2x16unorm => "packUnorm2x16",
        Pack2x16float => "packHalf2x16",
        Unpack4x8snorm => "unpackSnorm4x8",
        Unpack4x8unorm => "unpackUnorm4x8",
        Unpack2x16snorm => "unpackSnorm2x16",
        Unpack2x16unorm => "unpackUnorm2x16",
        Unpack2x16float => "unpackHalf2x16",
    };
    Ok(cx.call(function, &operands))
}

/// Of a vector's components.
fn sum(cx: &mut Scope, ty: &str, vector: String, count: usize) -> Outcome<String> {
    let vector = cx.repeatable(ty, vector)?;
    let terms: Vec<_> = (0..count).map(|at| format!("{vector}[{at}]")).collect();
    Ok(format!("({})", terms.join(" + ")))
}

fn bytes(word: &str) -> String {
    format!("((uvec4({word}) >> uvec4(0, 8, 16, 24)) & 255u)")
}

fn signed_bytes(word: &str) -> String {
    format!("(ivec4(uvec4({word}) << uvec4(24, 16, 8, 0)) >> 24)")
}

fn pack(cx: &mut Scope, vector: &str) -> Outcome<String> {
    sum(cx, "uvec4", format!("((uvec4({vector}) & 255u) << uvec4(0, 8, 16, 24))"), 4)
}

fn quantize(cx: &mut Scope, like: Expr, value: &str) -> Outcome<String> {
    let (ty, count) = (cx.spell(like), cx.ty(like).components());
    let value = cx.repeatable(&ty, value.into())?;
    let each = (0..count.unwrap_or(1)).map(|at| {
        let index = count.map(|_| format!("[{at}]")).unwrap_or_default();
        let packed = cx.call("packHalf2x16", &[&format!("vec2({value}{index})")]);
        cx.call("unpackHalf2x16", &[&packed]) + ".x"
    });
    Ok(format!("{ty}({})", each.collect::<Vec<_>>().join(", ")))
}
