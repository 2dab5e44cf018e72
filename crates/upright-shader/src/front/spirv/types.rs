//! The types of values, and the layouts of blocks. Each is translated when it is first used.

use super::binary::{bad_operands, malformed, unsupported};
use super::declarations::{Declarations, WHOLE};
use super::defaults::Defaults;
use crate::fault::{Outcome, fault, refuse};
use crate::ir::add_type;
use crate::layout::{Layout, Rule, round_up};
use crate::limits;
use naga::{
    ArraySize, Handle, Module, Scalar, ScalarKind, Span, StructMember, Type, TypeInner, VectorSize,
};
use spirv::{Decoration, Op, StorageClass};
use std::collections::HashMap;
use std::num::NonZeroU32;

/// Far more than a buffer needs before its array without a length.
const MAX_TYPE_BYTES: u64 = 1 << 28;

/// In an array type's name, before the id of its length. No SPIR-V can spell it.
pub const LENGTH: &str = "\0length ";

pub struct Types<'a> {
    declarations: &'a Declarations,
    defaults: &'a Defaults,
    /// With the number of members, nested ones included.
    made: HashMap<u32, (Handle<Type>, usize)>,
}

impl<'a> Types<'a> {
    pub fn new(declarations: &'a Declarations, defaults: &'a Defaults) -> Self {
        Self { declarations, defaults, made: HashMap::new() }
    }

    pub fn get(&mut self, module: &mut Module, id: u32) -> Outcome<Handle<Type>> {
        self.nested(module, id, 0).map(|made| made.0)
    }

    fn nested(&mut self, to: &mut Module, id: u32, depth: usize) -> Outcome<(Handle<Type>, usize)> {
        if let Some(&made) = self.made.get(&id) {
            return Ok(made);
        }
        let (declarations, mut count) = (self.declarations, 0);
        let mut part = |types: &mut Self, to: &mut Module, part| {
            limits::check_shape(depth, count, Span::UNDEFINED)?;
            let (part, members) = types.nested(to, part, depth + 1)?;
            count += members + 1;
            Outcome::Ok(part)
        };
        let number = |kind, bits: u32| match bits {
            8 | 16 | 32 | 64 => Ok(TypeInner::Scalar(Scalar { kind, width: (bits / 8) as u8 })),
            _ => Err(bad_operands()),
        };
        let inner = match declarations.parts(id) {
            (Op::TypeBool, _) => TypeInner::Scalar(Scalar::BOOL),
            (Op::TypeInt, &[_, bits, 0]) => number(ScalarKind::Uint, bits)?,
            (Op::TypeInt, &[_, bits, _]) => number(ScalarKind::Sint, bits)?,
            (Op::TypeFloat, &[_, bits]) => number(ScalarKind::Float, bits)?,
            (op @ (Op::TypeVector | Op::TypeMatrix), &[_, element, length]) => {
                let (element, size) = (part(self, to, element)?, vector_size(length)?);
                count = 0;
                match (op, &to.types[element].inner) {
                    (Op::TypeVector, &TypeInner::Scalar(scalar)) => scalar.to_inner_vector(size),
                    (Op::TypeMatrix, &TypeInner::Vector { size: rows, scalar }) => {
                        TypeInner::Matrix { columns: size, rows, scalar }
                    }
                    _ => return Err(bad_operands()),
                }
            }
            (Op::TypeArray | Op::TypeRuntimeArray, &[_, element, ..]) => {
                let base = part(self, to, element)?;
                self.array(to, id, base)?
            }
            (Op::TypeStruct, [_, members @ ..]) => {
                let members = members.iter().map(|&member| part(self, to, member));
                let members = members.collect::<Outcome<_>>()?;
                self.structure(to, id, members)?
            }
            (Op::TypePointer, &[_, class, _])
                if class == StorageClass::PhysicalStorageBuffer as u32 =>
            {
                return Err(unsupported("buffer device addresses"));
            }
            (Op::TypePointer | Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage, _) => {
                return Err(unsupported("pointers, textures and samplers that are held as values"));
            }
            (Op::TypeRayQueryKHR | Op::TypeAccelerationStructureKHR, _) => {
                return Err(unsupported("ray queries"));
            }
            (op, _) if op.is_type() => return Err(unsupported(format_args!("values of Op{op:?}"))),
            _ => return Err(malformed(format_args!("id {id} is no type"))),
        };
        limits::check_shape(0, count, Span::UNDEFINED)?;
        let name = self.name(id);
        let made = (to.types.insert(Type { name, inner }, Span::UNDEFINED), count);
        self.made.insert(id, made);
        Ok(made)
    }

    /// That of a struct, or of an array whose length may change.
    pub fn name(&self, id: u32) -> Option<String> {
        match self.declarations.parts(id) {
            (Op::TypeStruct, _) => self.declarations.name(id, WHOLE),
            (Op::TypeArray, &[_, _, length]) if self.defaults.may_change(length) => {
                Some(format!("{LENGTH}{length}"))
            }
            _ => None,
        }
    }

    /// The size of an array type.
    pub fn length(&self, id: u32) -> Outcome<ArraySize> {
        let (Op::TypeArray, &[_, _, length]) = self.declarations.parts(id) else {
            return Ok(ArraySize::Dynamic);
        };
        let length = self.defaults.value(length).and_then(NonZeroU32::new);
        length.map(ArraySize::Constant).ok_or_else(|| {
            fault!(Span::UNDEFINED, "an array's length is 0, or cannot be worked out")
        })
    }

    // naga's offsets and strides cannot overlap, as those of row-major matrices or packed vectors
    // may. Where they differ from the declared ones, the buffer is later read by its layout.
    fn array(&self, module: &Module, id: u32, base: Handle<Type>) -> Outcome<TypeInner> {
        let (bytes, align) = extent(module, base);
        let stride = self.declarations.decoration(id, WHOLE, Decoration::ArrayStride);
        let (stride, size) =
            (stride.unwrap_or(round_up(bytes, align)).max(bytes), self.length(id)?);
        let count = if let ArraySize::Constant(count) = size { count.get() } else { 1 };
        check_size(u64::from(stride) * u64::from(count))?;
        Ok(TypeInner::Array { base, size, stride })
    }

    fn structure(&self, module: &Module, id: u32, types: Vec<Handle<Type>>) -> Outcome<TypeInner> {
        let (mut members, mut end, mut most_aligned) = (Vec::new(), 0, 1);
        for (at, ty) in (0..).zip(types) {
            let (bytes, align) = extent(module, ty);
            let offset = self.declarations.decoration(id, at, Decoration::Offset);
            let offset = offset.unwrap_or(round_up(end, align)).max(end);
            check_size(u64::from(offset) + u64::from(bytes))?;
            (end, most_aligned) = (offset + bytes, align.max(most_aligned));
            let name = self.declarations.name(id, at);
            members.push(StructMember { name, ty, binding: None, offset });
        }
        if members.is_empty() {
            return Err(unsupported("structs without members"));
        }
        Ok(TypeInner::Struct { members, span: round_up(end, most_aligned) })
    }

    /// Where the numbers of a block lie. Its structs end on a multiple of `padding`.
    pub fn layout(&mut self, module: &mut Module, id: u32, padding: u32) -> Outcome<Layout> {
        self.get(module, id)?;
        self.layout_of(module, id, padding, (None, false)).ok_or_else(|| {
            malformed("a block lacks offsets or strides that are multiples of its numbers' size")
        })
    }

    /// `matrices` is the stride of those within, and whether they are row-major.
    fn layout_of(
        &self,
        module: &Module,
        id: u32,
        padding: u32,
        matrices: (Option<u32>, bool),
    ) -> Option<Layout> {
        let (declarations, ty) = (self.declarations, self.made.get(&id)?.0);
        let fits = |bytes: u32, part: &Layout| bytes.is_multiple_of(part.align.clamp(1, 4));
        Some(match module.types[ty].inner {
            TypeInner::Matrix { columns, rows, .. } => {
                let stride = matrices.0.filter(|&bytes| bytes > 0 && bytes.is_multiple_of(4))?;
                Layout::matrix(if matrices.1 { rows } else { columns } as u32, stride, matrices.1)
            }
            TypeInner::Array { size, .. } => {
                let element =
                    self.layout_of(module, declarations.element(id), padding, matrices)?;
                let stride = declarations.decoration(id, WHOLE, Decoration::ArrayStride);
                let stride = stride.filter(|&bytes| bytes > 0 && fits(bytes, &element))?;
                let count = if let ArraySize::Constant(count) = size { count.get() } else { 1 };
                Layout::array(element, count, stride)
            }
            TypeInner::Struct { .. } => {
                let member = |(at, &member)| {
                    let decoration = |decoration| declarations.decoration(id, at, decoration);
                    let row_major = decoration(Decoration::RowMajor).is_some();
                    let matrices = (decoration(Decoration::MatrixStride), row_major);
                    let layout = self.layout_of(module, member, padding, matrices)?;
                    let offset = decoration(Decoration::Offset).filter(|&at| fits(at, &layout))?;
                    Some((Some(offset), layout))
                };
                let members = (0..).zip(declarations.members(id)).map(member);
                Layout::structure(members.collect::<Option<Vec<_>>>()?, padding)
            }
            _ => Layout::new(module, ty, Rule::Declared, false),
        })
    }
}

/// The size and alignment that naga gives a type.
fn extent(module: &Module, ty: Handle<Type>) -> (u32, u32) {
    let align = Layout::new(module, ty, Rule::Declared, false).align;
    (module.types[ty].inner.size(module.to_ctx()), align)
}

fn check_size(bytes: u64) -> Outcome {
    if bytes > MAX_TYPE_BYTES {
        refuse!(Limit: Span::UNDEFINED, "a type takes more than 256 MiB; leave its array without a length");
    }
    Ok(())
}

pub fn vector_size(length: u32) -> Outcome<VectorSize> {
    match length {
        2 => Ok(VectorSize::Bi),
        3 => Ok(VectorSize::Tri),
        4 => Ok(VectorSize::Quad),
        _ => Err(malformed("a vector or matrix has a bad size")),
    }
}

/// `ty`, with the integer that `path` leads to made atomic.
pub fn with_atomic(module: &mut Module, ty: Handle<Type>, path: &[u32]) -> Outcome<Handle<Type>> {
    let Type { name, mut inner } = module.types[ty].clone();
    match (&mut inner, path) {
        (TypeInner::Atomic(_), []) => return Ok(ty),
        (&mut TypeInner::Scalar(scalar), []) => {
            return Ok(add_type(module, TypeInner::Atomic(scalar)));
        }
        (TypeInner::Array { base, .. }, [_, rest @ ..]) => {
            *base = with_atomic(module, *base, rest)?
        }
        (TypeInner::Struct { members, .. }, [index, rest @ ..]) => {
            let member = members.get_mut(*index as usize).ok_or_else(bad_operands)?;
            member.ty = with_atomic(module, member.ty, rest)?;
        }
        _ => return Err(unsupported("atomic operations on the components of a vector")),
    }
    Ok(module.types.insert(Type { name, inner }, Span::UNDEFINED))
}
