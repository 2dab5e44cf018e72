//! Describes the blocks and vertex inputs of a parsed shader.

use super::comments::Comments;
use super::model::{Field, Struct, Structs, Type};
use crate::front::{Attribute, Input, Parsed};
use crate::layout::{Layout, Shape};
use naga::{
    AddressSpace, ArraySize, Binding, GlobalVariable, Handle, Scalar, ScalarKind, ShaderStage,
    TypeInner,
};
use std::sync::Arc;
use upright_core::{VertexAttribute, VertexFormat};

/// glslang's name for the block of loose uniforms.
const LOOSE: &str = "gl_DefaultUniformBlock";

/// Takes one file or a linked pair, with the parts that each was parsed into.
pub fn gather(inputs: &[Input], parsed: &[Vec<Parsed>]) -> Structs {
    let (comments, mut all, mut per_draw) = (Comments::of(inputs), Structs::default(), Vec::new());
    for parsed in parsed.iter().flatten() {
        let part = Part { parsed, comments: &comments };
        for (_, global) in parsed.module.global_variables.iter() {
            match global.space {
                AddressSpace::Immediate if inputs.len() > 1 => per_draw.push((part, global)),
                AddressSpace::Immediate | AddressSpace::Uniform | AddressSpace::Storage { .. } => {
                    part.add_block(global, &mut all)
                }
                _ => {}
            }
        }
    }
    match joined(&per_draw) {
        Some(both) => all.blocks.push((both.name.clone(), Type::Struct(Arc::new(both)))),
        None => per_draw.iter().for_each(|(part, global)| part.add_block(global, &mut all)),
    }
    for parsed in parsed.iter().flatten() {
        Part { parsed, comments: &comments }.add_vertices(&mut all);
    }
    all
}

/// Linked stages read one value, of which each may declare a part.
fn joined(blocks: &[(Part, &GlobalVariable)]) -> Option<Struct> {
    let (mut fields, mut size) = (Vec::new(), 0);
    for (part, global) in blocks {
        let layout = part.parsed.layouts.of(&part.parsed.module, global);
        for field in part.fields(global.ty, &layout, layout.size)? {
            if !fields.contains(&field) {
                fields.push(field);
            }
        }
        size = size.max(layout.size);
    }
    let (part, global) = blocks.first()?;
    let name = part.name(global.ty);
    Some(Struct { comment: part.comments.get(&name, ""), ..Struct::new(name, fields, size)? })
}

#[derive(Clone, Copy)]
struct Part<'a> {
    parsed: &'a Parsed,
    comments: &'a Comments,
}

impl Part<'_> {
    fn inner(&self, ty: Handle<naga::Type>) -> &TypeInner {
        &self.parsed.module.types[ty].inner
    }

    fn name(&self, ty: Handle<naga::Type>) -> String {
        match self.parsed.module.types[ty].name.as_deref() {
            Some(LOOSE) => "Uniforms".into(),
            Some(name) => self.parsed.imported.get(name).map_or(name, String::as_str).into(),
            None => String::new(),
        }
    }

    fn is_open(&self, ty: Handle<naga::Type>) -> bool {
        matches!(self.inner(ty), TypeInner::Array { size: ArraySize::Dynamic, .. })
    }

    /// An array without a length is given apart from what comes before it.
    fn add_block(&self, global: &GlobalVariable, all: &mut Structs) {
        let layout = self.parsed.layouts.of(&self.parsed.module, global);
        let name = global.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| self.name(global.ty));
        let mut add = |name: String, ty: Option<Type>| match ty {
            Some(ty) => all.blocks.push((name, ty)),
            None => all.left_out.push(name),
        };
        if self.is_open(global.ty) {
            return add(name + "_item", self.item(global.ty, &layout));
        }
        if let (TypeInner::Struct { members, .. }, Shape::Struct(places)) =
            (self.inner(global.ty), &layout.shape)
            && let Some((last, (offset, array))) = members.last().zip(places.last())
            && self.is_open(last.ty)
        {
            if members.len() > 1 {
                add(name, self.structure(global.ty, &layout, *offset));
            }
            return add(last.name.clone().unwrap_or_default() + "_item", self.item(last.ty, array));
        }
        add(name, self.ty(global.ty, &layout, layout.size));
    }

    /// `room` is the distance to what follows, which may lie in a struct's last padding.
    fn ty(&self, ty: Handle<naga::Type>, layout: &Layout, room: u32) -> Option<Type> {
        match (self.inner(ty), &layout.shape) {
            (
                &TypeInner::Matrix { columns, rows, scalar },
                &Shape::Matrix { stride, row_major },
            ) => {
                let (columns, rows) = (columns as u32, rows as u32);
                let (count, length) = if row_major { (rows, columns) } else { (columns, rows) };
                let stride = Some(stride / u32::from(scalar.width)).filter(|it| *it >= length)?;
                Some(match scalar {
                    Scalar::F32 => Type::Matrix { columns, rows, stride, row_major },
                    _ => number(scalar).array(stride).array(count),
                })
            }
            (TypeInner::Array { .. }, Shape::Array { stride, .. }) => {
                Some(self.item(ty, layout)?.array(layout.size.checked_div(*stride)?))
            }
            (TypeInner::Struct { .. }, _) => self.structure(ty, layout, layout.size.min(room)),
            (&TypeInner::Atomic(scalar), _) => Some(number(scalar)),
            (other, _) => vector(other, number),
        }
    }

    /// An array's element, as large as its stride.
    fn item(&self, array: Handle<naga::Type>, layout: &Layout) -> Option<Type> {
        let (&TypeInner::Array { base, .. }, Shape::Array { stride, element }) =
            (self.inner(array), &layout.shape)
        else {
            return None;
        };
        match self.inner(base) {
            TypeInner::Struct { .. } => self.structure(base, element, *stride),
            _ => self.ty(base, element, *stride)?.filling(*stride),
        }
    }

    fn structure(&self, ty: Handle<naga::Type>, layout: &Layout, size: u32) -> Option<Type> {
        let (name, fields) = (self.name(ty), self.fields(ty, layout, size)?);
        let TypeInner::Struct { members, .. } = self.inner(ty) else { return None };
        let located = members.iter().zip(&fields).filter_map(|(member, field)| {
            let location = location(&member.binding)?;
            Some(format(&field.ty).map(|format| VertexAttribute {
                location,
                format,
                offset: field.offset,
            }))
        });
        let mut attributes: Vec<_> = located.collect::<Option<_>>().unwrap_or_default();
        attributes.sort_by_key(|attribute| attribute.location);
        let comment = self.comments.get(&name, "");
        let made = Struct { attributes, comment, ..Struct::new(name, fields, size)? };
        Some(Type::Struct(Arc::new(made)))
    }

    /// Without the padding between them.
    fn fields(&self, ty: Handle<naga::Type>, layout: &Layout, size: u32) -> Option<Vec<Field>> {
        let (TypeInner::Struct { members, .. }, Shape::Struct(places)) =
            (self.inner(ty), &layout.shape)
        else {
            return None;
        };
        let (owner, mut fields) = (self.name(ty), Vec::new());
        for (at, (member, &(offset, ref layout))) in members.iter().zip(places).enumerate() {
            if !self.is_open(member.ty) {
                let next = places.get(at + 1).map_or(size, |next| next.0);
                let room = next.checked_sub(offset).unwrap_or(u32::MAX);
                let name = member.name.clone().unwrap_or_else(|| format!("field_{at}"));
                let comment = self.comments.get(&owner, &name);
                fields.push(Field { name, offset, ty: self.ty(member.ty, layout, room)?, comment });
            }
        }
        Some(fields)
    }

    fn add_vertices(&self, all: &mut Structs) {
        let attribute = |name: &Option<String>, ty, binding| {
            let (name, ty) = (name.clone().unwrap_or_default(), self.inner(ty).clone());
            Some(Attribute { name, location: Some(location(binding)?), ty, count: None })
        };
        let entry_points = self.parsed.module.entry_points.iter();
        for entry in entry_points.filter(|entry| entry.stage == ShaderStage::Vertex) {
            let mut loose = Vec::new();
            for argument in &entry.function.arguments {
                loose.extend(attribute(&argument.name, argument.ty, &argument.binding));
                if let TypeInner::Struct { members, .. } = self.inner(argument.ty) {
                    let inputs =
                        members.iter().filter_map(|it| attribute(&it.name, it.ty, &it.binding));
                    self.add_vertex(&entry.name, self.name(argument.ty), inputs.collect(), all);
                }
            }
            let loose = self.parsed.attributes.clone().unwrap_or(loose);
            let (instance, vertex) =
                loose.into_iter().partition(|it| it.name.starts_with("instance"));
            self.add_vertex(&entry.name, "Vertex".into(), vertex, all);
            self.add_vertex(&entry.name, "Instance".into(), instance, all);
        }
    }

    fn add_vertex(&self, entry: &str, name: String, inputs: Vec<Attribute>, all: &mut Structs) {
        if !inputs.is_empty() {
            match self.vertex(&name, &inputs) {
                Some(vertex) => all.vertices.push((entry.into(), Arc::new(vertex))),
                None => all.left_out.push(name),
            }
        }
    }

    fn vertex(&self, owner: &str, inputs: &[Attribute]) -> Option<Struct> {
        // A shader's halves are fetched from floats too, and every size of vector has a format then.
        let widened = |scalar| number(Scalar { width: 4, ..scalar });
        let (mut fields, mut attributes, mut offset) = (Vec::new(), Vec::new(), 0);
        for input in inputs {
            let (ty, column) = match input.ty {
                TypeInner::Matrix { columns, rows, scalar } => {
                    let (columns, rows) = (columns as u32, rows as u32);
                    let matrix = Type::Matrix { columns, rows, stride: rows, row_major: false };
                    (matrix, widened(scalar).array(rows))
                }
                ref other => vector(other, widened).map(|it| (it.clone(), it))?,
            };
            let ty = input.count.into_iter().fold(ty, Type::array);
            let (first, format, size) = (input.location?, format(&column)?, ty.size());
            for index in 0..size / format.bytes() {
                let (location, offset) =
                    (first.checked_add(index)?, offset + index * format.bytes());
                attributes.push(VertexAttribute { location, format, offset });
            }
            let comment = self.comments.get(owner, &input.name);
            fields.push(Field { name: input.name.clone(), offset, ty, comment });
            offset += size;
        }
        attributes.sort_by_key(|attribute| attribute.location);
        let comment = self.comments.get(owner, "");
        Some(Struct { attributes, comment, ..Struct::new(owner.into(), fields, offset)? })
    }
}

fn location(binding: &Option<Binding>) -> Option<u32> {
    if let Some(Binding::Location { location, .. }) = binding { Some(*location) } else { None }
}

fn number(scalar: Scalar) -> Type {
    match scalar.kind {
        _ if scalar == Scalar::F16 => Type::Number("u16", 2),
        ScalarKind::Float => Type::Number("f32", 4),
        ScalarKind::Sint => Type::Number("i32", 4),
        _ => Type::Number("u32", 4),
    }
}

/// A vector or a scalar.
fn vector(ty: &TypeInner, number: impl Fn(Scalar) -> Type) -> Option<Type> {
    let (size, scalar) = ty.vector_size_and_scalar()?;
    Some(size.into_iter().map(u32::from).fold(number(scalar), Type::array))
}

fn format(ty: &Type) -> Option<VertexFormat> {
    use VertexFormat::*;
    let (number, count) = if let Type::Array(of, count) = ty { (&**of, *count) } else { (ty, 1) };
    let formats: &[_] = match number {
        Type::Number("f32", _) => &[Float, Float2, Float3, Float4],
        Type::Number("i32", _) => &[Sint, Sint2, Sint3, Sint4],
        Type::Number("u32", _) => &[Uint, Uint2, Uint3, Uint4],
        Type::Number("u16", _) => &[Half, Half2, Half4],
        _ => &[],
    };
    formats.iter().copied().find(|format| format.components() == count)
}
