//! How types, literals and names are spelled.
//!
//! ES 3.00 has no arrays of arrays, so an array that is an element is wrapped in a struct whose
//! only member is `a`. In std140 and std430 that changes no offset.

use crate::ir;
use naga::proc::TypeResolution;
use naga::{ArraySize, Handle, Literal, Module, Scalar, ScalarKind, Type, TypeInner, VectorSize};
use std::collections::HashSet;
use std::fmt::Write;

/// A name that no keyword, macro or other name collides with. The source's is only a reminder.
pub fn name(letter: char, index: usize, source: Option<&str>) -> String {
    let kept = source.unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(32);
    match kept.collect::<String>() {
        kept if kept.is_empty() => format!("{letter}{index}"),
        kept => format!("{letter}{index}_{kept}"),
    }
}

/// What goes before `vec`, `sampler` and `image`.
pub fn prefix(kind: ScalarKind) -> &'static str {
    match kind {
        ScalarKind::Sint => "i",
        ScalarKind::Uint => "u",
        ScalarKind::Bool => "b",
        _ => "",
    }
}

pub fn numbers(size: Option<VectorSize>, kind: ScalarKind) -> String {
    match (size, kind) {
        (Some(size), _) => format!("{}vec{}", prefix(kind), size as u8),
        (None, ScalarKind::Sint) => "int".into(),
        (None, ScalarKind::Uint) => "uint".into(),
        (None, ScalarKind::Bool) => "bool".into(),
        (None, _) => "float".into(),
    }
}

/// The type in a constructor or as a function's result.
pub fn spell(module: &Module, ty: &TypeResolution) -> String {
    let (element, length) = parts(module, ty);
    element + &length
}

/// A variable, member or parameter. Some drivers take a length only after the name.
pub fn declare(module: &Module, ty: &TypeResolution, name: &str) -> String {
    let (element, length) = parts(module, ty);
    format!("{element} {name}{length}")
}

fn parts(module: &Module, ty: &TypeResolution) -> (String, String) {
    let element = match *ty.inner_with(&module.types) {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => numbers(None, scalar.kind),
        TypeInner::Vector { size, scalar } => numbers(Some(size), scalar.kind),
        TypeInner::ValuePointer { size, scalar, .. } => numbers(size, scalar.kind),
        TypeInner::Matrix { columns, rows, .. } => format!("mat{}x{}", columns as u8, rows as u8),
        TypeInner::Pointer { base, .. } => return parts(module, &TypeResolution::Handle(base)),
        TypeInner::Array { base, .. } => {
            let length = ty.handle().map(|ty| length(module, ty)).unwrap_or_default();
            return (element(module, base), format!("[{length}]"));
        }
        _ => format!("S{}", ty.handle().map_or(0, Handle::index)),
    };
    (element, String::new())
}

/// Of an array; empty if that is left to the buffer.
pub fn length(module: &Module, ty: Handle<Type>) -> String {
    match (ir::length_word(&module.types[ty]), &module.types[ty].inner) {
        (Some(word), _) => word.name(),
        (None, TypeInner::Array { size: ArraySize::Constant(count), .. }) => count.to_string(),
        _ => String::new(),
    }
}

pub fn is_array(module: &Module, ty: Handle<Type>) -> bool {
    matches!(module.types[ty].inner, TypeInner::Array { .. })
}

/// The type as an array holds it.
fn element(module: &Module, ty: Handle<Type>) -> String {
    let spelled = spell(module, &TypeResolution::Handle(ty));
    if is_array(module, ty) {
        format!("A{}", spelled.replace('[', "_").replace(']', ""))
    } else {
        spelled
    }
}

/// A value of the type `ty` as an array holds it.
pub fn wrapped(module: &Module, ty: Handle<Type>, value: String) -> String {
    if is_array(module, ty) { format!("{}({value})", element(module, ty)) } else { value }
}

/// A struct's members, in their braces.
pub fn members(module: &Module, members: &[naga::StructMember]) -> String {
    let mut text = String::from("{");
    for (index, member) in members.iter().enumerate() {
        let ty = TypeResolution::Handle(member.ty);
        _ = write!(text, " {};", declare(module, &ty, &format!("m{index}")));
    }
    text + " }"
}

/// Every struct but those that end in an array of unknown length, which can only be blocks.
pub fn structs(module: &Module) -> String {
    let (mut text, mut wrappers) = (String::new(), HashSet::new());
    for (handle, ty) in module.types.iter() {
        match &ty.inner {
            TypeInner::Struct { members: all, .. }
                if !ty.inner.is_dynamically_sized(&module.types) =>
            {
                _ = writeln!(text, "struct S{} {};", handle.index(), members(module, all));
            }
            &TypeInner::Array { base, .. }
                if is_array(module, base) && wrappers.insert(element(module, base)) =>
            {
                let member = declare(module, &TypeResolution::Handle(base), "a");
                _ = writeln!(text, "struct {} {{ {member}; }};", element(module, base));
            }
            _ => {}
        }
    }
    text
}

pub fn zero(module: &Module, ty: Handle<Type>) -> String {
    let parts = match module.types[ty].inner {
        TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
            vec![wrapped(module, base, zero(module, base)); count.get() as usize]
        }
        TypeInner::Struct { ref members, .. } => {
            members.iter().map(|member| zero(module, member.ty)).collect()
        }
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => return zero_of(scalar),
        _ => vec!["0".into()],
    };
    format!("{}({})", spell(module, &TypeResolution::Handle(ty)), parts.join(", "))
}

fn zero_of(scalar: Scalar) -> String {
    Literal::zero(scalar).and_then(literal).unwrap_or_default()
}

/// None for the widths that GL lacks.
pub fn literal(literal: Literal) -> Option<String> {
    Some(match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::U32(value) => format!("{value}u"),
        Literal::I32(i32::MIN) => "int(0x80000000u)".into(),
        Literal::I32(value @ ..0) => format!("({value})"),
        Literal::I32(value) => value.to_string(),
        Literal::F32(value) if !value.is_finite() => {
            format!("uintBitsToFloat({}u)", value.to_bits())
        }
        Literal::F32(value) if value.is_sign_negative() => format!("({value:?})"),
        Literal::F32(value) => format!("{value:?}"),
        _ => return None,
    })
}
