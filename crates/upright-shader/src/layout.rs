//! Where the numbers of a buffer lie.

use naga::{
    ArraySize, GlobalVariable, Handle, Module, ResourceBinding, Scalar, ScalarKind, Type, TypeInner,
};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The offsets and strides in naga's types: right for WGSL.
    Declared,
    Std140,
    Std430,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// With one element of a trailing array.
    pub size: u32,
    pub align: u32,
    /// Bytes per number of a scalar, vector or matrix.
    pub width: u32,
    pub shape: Shape,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    /// A scalar or vector.
    #[default]
    Numbers,
    Matrix {
        stride: u32,
        row_major: bool,
    },
    Array {
        stride: u32,
        element: Box<Layout>,
    },
    Struct(Vec<(u32, Layout)>),
}

/// The layouts that naga's types cannot express, by binding; None is the per-draw uniforms.
#[derive(Default)]
pub struct Layouts(pub HashMap<Option<ResourceBinding>, Layout>);

impl Layouts {
    pub fn of(&self, module: &Module, global: &GlobalVariable) -> Layout {
        let given = self.0.get(&global.binding).cloned();
        given.unwrap_or_else(|| Layout::new(module, global.ty, Rule::Declared, false))
    }
}

/// Saturates, so that an absurd size reaches the limit that refuses it.
pub fn round_up(bytes: u32, align: u32) -> u32 {
    bytes.checked_next_multiple_of(align.max(1)).unwrap_or(u32::MAX)
}

impl Layout {
    pub fn new(module: &Module, ty: Handle<Type>, rule: Rule, row_major: bool) -> Self {
        let at_least = if rule == Rule::Std140 { 16 } else { 2 };
        let width = if module.types[ty].inner.scalar() == Some(Scalar::F16) { 2 } else { 4 };
        match module.types[ty].inner {
            TypeInner::Vector { size, .. } => Self::of_width(size as u32, width),
            TypeInner::Matrix { columns, rows, .. } => {
                let (count, length) = if row_major { (rows, columns) } else { (columns, rows) };
                let stride = Self::of_width(length as u32, width).align.max(at_least);
                Self { width, ..Self::matrix(count as u32, stride, row_major) }
            }
            TypeInner::Array { base, size, stride } => {
                let element = Self::new(module, base, rule, row_major);
                let align = element.align.max(at_least);
                let stride =
                    if rule == Rule::Declared { stride } else { round_up(element.size, align) };
                let count = if let ArraySize::Constant(count) = size { count.get() } else { 1 };
                Self { align, ..Self::array(element, count, stride) }
            }
            TypeInner::Struct { ref members, span } => {
                let declared = rule == Rule::Declared;
                let members = members.iter().map(|member| {
                    (
                        declared.then_some(member.offset),
                        Self::new(module, member.ty, rule, row_major),
                    )
                });
                let layout = Self::structure(members, at_least);
                if declared { Self { size: span, ..layout } } else { layout }
            }
            _ => Self::of_width(1, width),
        }
    }

    pub fn of_width(count: u32, width: u32) -> Self {
        Self {
            size: width * count,
            align: width * count.next_power_of_two(),
            width,
            shape: Shape::Numbers,
        }
    }

    pub fn matrix(vectors: u32, stride: u32, row_major: bool) -> Self {
        let shape = Shape::Matrix { stride, row_major };
        Self { size: stride.saturating_mul(vectors), align: stride.min(16), width: 4, shape }
    }

    pub fn array(element: Self, count: u32, stride: u32) -> Self {
        let (size, align) = (stride.saturating_mul(count), element.align);
        Self { size, align, width: 0, shape: Shape::Array { stride, element: Box::new(element) } }
    }

    /// A member without an offset follows the one before it.
    pub fn structure(
        members: impl IntoIterator<Item = (Option<u32>, Self)>,
        mut align: u32,
    ) -> Self {
        let (mut next, mut end) = (0, 0);
        let place = |(offset, member): (Option<u32>, Self)| {
            let offset = offset.unwrap_or(round_up(next, member.align));
            next = offset.saturating_add(member.size);
            (end, align) = (end.max(next), align.max(member.align));
            (offset, member)
        };
        let shape = Shape::Struct(members.into_iter().map(place).collect());
        Self { size: round_up(end, align), align, width: 0, shape }
    }

    /// Whether a backend that lays `ty` out by `rule` reads the right bytes.
    pub fn is_native(&self, module: &Module, ty: Handle<Type>, rule: Rule) -> bool {
        let is_bool = |ty: &TypeInner| ty.scalar_kind() == Some(ScalarKind::Bool);
        !crate::ir::contains(module, ty, &is_bool)
            && [rule, Rule::Declared]
                .iter()
                .all(|&rule| self.matches(&Self::new(module, ty, rule, false)))
    }

    fn matches(&self, other: &Self) -> bool {
        use Shape::*;
        match (&self.shape, &other.shape) {
            (Numbers, Numbers) => true,
            (Matrix { stride: a, row_major: x }, Matrix { stride: b, row_major: y }) => {
                a == b && x == y
            }
            (Array { stride: a, element: x }, Array { stride: b, element: y }) => {
                a == b && x.matches(y)
            }
            (Struct(a), Struct(b)) => a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.matches(&b.1)),
            _ => false,
        }
    }
}
