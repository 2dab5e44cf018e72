//! A shader's data as Rust types with no hidden bytes. Two structs that are equal here become one.

use std::sync::Arc;
use upright_core::VertexAttribute;

#[derive(Clone, PartialEq)]
pub enum Type {
    /// Its Rust name and its bytes.
    Number(&'static str, u32),
    Array(Box<Type>, u32),
    /// The stride counts numbers.
    Matrix {
        columns: u32,
        rows: u32,
        stride: u32,
        row_major: bool,
    },
    Padded(Box<Type>, u32),
    Struct(Arc<Struct>),
}

impl Type {
    pub fn array(self, count: u32) -> Self {
        Self::Array(Box::new(self), count)
    }

    pub fn size(&self) -> u32 {
        match *self {
            Self::Number(_, bytes) => bytes,
            Self::Array(ref element, count) => element.size().saturating_mul(count),
            Self::Matrix { columns, rows, stride, row_major } => {
                stride.saturating_mul(4 * if row_major { rows } else { columns })
            }
            Self::Padded(ref value, bytes) => value.size().saturating_add(bytes),
            Self::Struct(ref inner) => inner.size,
        }
    }

    /// Padded to a size; `None` if it is larger.
    pub fn filling(self, size: u32) -> Option<Self> {
        match size.checked_sub(self.size())? {
            0 => Some(self),
            bytes => Some(Self::Padded(Box::new(self), bytes)),
        }
    }

    /// The struct that it is, or holds in arrays or padding.
    pub fn held(&self) -> Option<&Arc<Struct>> {
        match self {
            Self::Array(inner, _) | Self::Padded(inner, _) => inner.held(),
            Self::Struct(inner) => Some(inner),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: u32,
    pub ty: Type,
    pub comment: Comment,
}

#[derive(PartialEq)]
pub struct Struct {
    pub name: String,
    pub size: u32,
    /// They cover every byte.
    pub fields: Vec<Field>,
    /// By rising location; none unless it can be a vertex.
    pub attributes: Vec<VertexAttribute>,
    pub comment: Comment,
}

impl Struct {
    /// Pads each field up to the next; `None` if there are none, or if they overlap.
    pub fn new(name: String, mut fields: Vec<Field>, size: u32) -> Option<Self> {
        fields.sort_by_key(|field| field.offset);
        let start = fields.first()?.offset;
        if start > 0 {
            let comment = Comment("Bytes that this shader does not declare.".into());
            let ty = Type::Number("u8", 1).array(start);
            fields.insert(0, Field { name: "_start".into(), offset: 0, ty, comment });
        }
        let ends = Vec::from_iter(fields.iter().skip(1).map(|field| field.offset).chain([size]));
        let pad = |(field, end): (Field, u32)| {
            Some(Field { ty: field.ty.filling(end.checked_sub(field.offset)?)?, ..field })
        };
        let fields = fields.into_iter().zip(ends).map(pad).collect::<Option<_>>()?;
        Some(Self { name, size, fields, attributes: Vec::new(), comment: Comment::default() })
    }
}

/// What the source says about a declaration. It has no part in equality.
#[derive(Clone, Default)]
pub struct Comment(pub String);

impl PartialEq for Comment {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What one shader, or a linked pair, declares.
#[derive(Default)]
pub struct Structs {
    /// The type of each block, and of the items of each array without a length. The name is for a
    /// type that is no struct.
    pub blocks: Vec<(String, Type)>,
    /// Tightly packed, each with the name of its entry point.
    pub vertices: Vec<(String, Arc<Struct>)>,
    /// The names of what Rust cannot lay out.
    pub left_out: Vec<String>,
}
