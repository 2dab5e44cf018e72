//! What naga loses of SPIR-V's types: matrix layouts, and the locations in interface blocks.

use super::Instruction;
use crate::fault::{Outcome, refuse};
use crate::layout::{Layout, Layouts};
use crate::limits::{self, MAX_VALUE_BYTES};
use naga::{ResourceBinding, Span};
use spirv::{Decoration, Op, StorageClass};
use std::collections::HashMap;

/// The member index of a decoration on the id itself.
const WHOLE: u32 = u32::MAX;

#[derive(Default)]
pub struct Types {
    /// Types and constants. Each refers only to earlier ones, and is within the limits.
    definitions: HashMap<u32, Instruction>,
    decorations: HashMap<(u32, u32, u32), u32>,
}

/// Nesting depth, members with each array counted once, and scalars.
#[derive(Clone, Copy, Default)]
struct Extent(usize, usize, u64);

impl Types {
    pub fn new(code: &[Instruction]) -> Outcome<Self> {
        let (mut types, mut extents) = (Self::default(), HashMap::<u32, Extent>::new());
        let mut copied = 0u64;
        for instruction in code {
            let (id, parts, count) = match instruction.parts() {
                (Op::Decorate, &[id, decoration, ref value @ ..]) => {
                    types
                        .decorations
                        .insert((id, WHOLE, decoration), value.first().copied().unwrap_or(0));
                    continue;
                }
                (Op::MemberDecorate, &[id, member, decoration, ref value @ ..]) => {
                    types
                        .decorations
                        .insert((id, member, decoration), value.first().copied().unwrap_or(0));
                    continue;
                }
                // naga spells out every part of the result.
                (Op::CompositeInsert, [ty, ..]) => {
                    let scalars = extents.get(ty).map_or(0, |extent| extent.2);
                    copied = copied.saturating_add(scalars);
                    if copied > 16 * u64::from(MAX_VALUE_BYTES) {
                        refuse!(Limit: Span::UNDEFINED, "the shader copies values that are too large");
                    }
                    continue;
                }
                (Op::Constant | Op::SpecConstant, &[_, id, ..]) => (id, &[][..], 1),
                (Op::TypeVector | Op::TypeMatrix, [id, part, count @ 2..=4]) => {
                    (*id, std::slice::from_ref(part), *count)
                }
                (Op::TypeArray, [id, part, count]) => {
                    (*id, std::slice::from_ref(part), types.constant(*count))
                }
                (Op::TypeRuntimeArray, [id, part]) | (Op::TypePointer, [id, _, part]) => {
                    (*id, std::slice::from_ref(part), 1)
                }
                (Op::TypeStruct, [id, parts @ ..]) => (*id, parts, 1),
                (Op::TypeVector | Op::TypeMatrix, _) => {
                    refuse!(Span::UNDEFINED, "a vector or matrix has a bad size")
                }
                (op, &[id, ..]) if op.is_type() => (id, &[][..], 1),
                _ => continue,
            };
            let mut extent = Extent(0, 0, u64::from(parts.is_empty()));
            for part in parts {
                let Some(&Extent(depth, members, scalars)) = extents.get(part) else {
                    refuse!(
                        Span::UNDEFINED,
                        "the SPIR-V is malformed: type {part} is used before it is defined"
                    );
                };
                let scalars = extent.2.saturating_add(scalars.saturating_mul(count.into()));
                extent = Extent(extent.0.max(depth + 1), extent.1 + members + 1, scalars);
            }
            limits::check_shape(extent.0, extent.1, Span::UNDEFINED)?;
            // Strides and offsets spread the scalars out.
            let offsets = (0..parts.len() as u32)
                .filter_map(|at| types.decoration(id, at, Decoration::Offset));
            let stride = types.decoration(id, WHOLE, Decoration::ArrayStride).unwrap_or(0);
            let spread =
                u64::from(stride) * u64::from(count) + u64::from(offsets.max().unwrap_or(0));
            extent.2 = extent.2.max(spread / 4);
            if extent.2 > 1 << 26 {
                refuse!(Limit: Span::UNDEFINED, "a type takes more than 256 MiB; leave its array without a length");
            }
            if extents.insert(id, extent).is_some() {
                refuse!(Span::UNDEFINED, "the SPIR-V is malformed: id {id} is defined twice");
            }
            types.definitions.insert(id, instruction.clone());
        }
        Ok(types)
    }

    pub fn parts(&self, id: u32) -> (Op, &[u32]) {
        self.definitions.get(&id).map_or((Op::Nop, &[]), Instruction::parts)
    }

    /// The type of a struct's member or an array's element.
    pub fn part(&self, ty: u32, index: u32) -> Option<u32> {
        match self.parts(ty) {
            (Op::TypeStruct, [_, members @ ..]) => members.get(index as usize).copied(),
            (Op::TypeArray, &[_, element, count]) => {
                (index < self.constant(count)).then_some(element)
            }
            _ => None,
        }
    }

    /// Like [`Self::part`], for vectors, matrices and arrays without a length too.
    pub fn component(&self, ty: u32, index: u32) -> Option<u32> {
        match self.parts(ty) {
            (Op::TypeVector | Op::TypeMatrix, &[_, part, count]) => (index < count).then_some(part),
            (Op::TypeRuntimeArray, &[_, element]) => Some(element),
            _ => self.part(ty, index),
        }
    }

    pub fn known_constant(&self, id: u32) -> Option<u32> {
        let (Op::Constant | Op::SpecConstant, &[_, _, value]) = self.parts(id) else { return None };
        Some(value)
    }

    fn constant(&self, id: u32) -> u32 {
        self.known_constant(id).unwrap_or(0)
    }

    fn decoration(&self, id: u32, member: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration as u32)).copied()
    }

    /// Each variable with its class, and the struct that it holds with its members.
    fn blocks<'a>(
        &'a self,
        code: &'a [Instruction],
    ) -> impl Iterator<Item = (u32, StorageClass, u32, &'a [u32])> {
        code.iter().filter_map(|instruction| {
            let (Op::Variable, &[pointer, id, class, ..]) = instruction.parts() else {
                return None;
            };
            let (Op::TypePointer, &[_, _, ty]) = self.parts(pointer) else { return None };
            let (Op::TypeStruct, [_, members @ ..]) = self.parts(ty) else { return None };
            Some((id, StorageClass::from_u32(class)?, ty, members))
        })
    }

    pub fn layouts(&self, code: &[Instruction]) -> Outcome<Layouts> {
        let mut layouts = Layouts::default();
        for (id, class, ty, _) in self.blocks(code) {
            use StorageClass::{PushConstant, StorageBuffer, Uniform};
            if matches!(class, Uniform | StorageBuffer | PushConstant) {
                let [group, binding] = [Decoration::DescriptorSet, Decoration::Binding]
                    .map(|d| self.decoration(id, WHOLE, d));
                let binding =
                    group.zip(binding).map(|(group, binding)| ResourceBinding { group, binding });
                let Some(layout) = self.layout(ty, None, false) else {
                    refuse!(
                        Span::UNDEFINED,
                        "a block lacks offsets or strides that are multiples of 4"
                    );
                };
                if layouts.0.insert(binding, layout.clone()).is_some_and(|other| other != layout) {
                    refuse!(
                        Span::UNDEFINED,
                        "unlike blocks share a binding, or are both push constants; give each \
                         entry point a file"
                    );
                }
            }
        }
        Ok(layouts)
    }

    fn layout(&self, ty: u32, matrix_stride: Option<u32>, row_major: bool) -> Option<Layout> {
        let is_stride = |bytes: &u32| *bytes > 0 && bytes.is_multiple_of(4);
        let array = |element, count| {
            let stride = self.decoration(ty, WHOLE, Decoration::ArrayStride).filter(is_stride)?;
            Some(Layout::array(self.layout(element, matrix_stride, row_major)?, count, stride))
        };
        match self.parts(ty) {
            (Op::TypeVector, &[_, _, count]) => Some(Layout::numbers(count)),
            (Op::TypeMatrix, &[_, column, columns]) => {
                let (Op::TypeVector, &[_, _, rows]) = self.parts(column) else { return None };
                Some(Layout::matrix(
                    if row_major { rows } else { columns },
                    matrix_stride.filter(is_stride)?,
                    row_major,
                ))
            }
            (Op::TypeArray, &[_, element, count]) => array(element, self.constant(count)),
            (Op::TypeRuntimeArray, &[_, element]) => array(element, 1),
            (Op::TypeStruct, [_, members @ ..]) => {
                let member = |(at, &member)| {
                    let decoration = |decoration| self.decoration(ty, at, decoration);
                    let offset = decoration(Decoration::Offset).filter(|offset| offset % 4 == 0)?;
                    let row_major = decoration(Decoration::RowMajor).is_some();
                    Some((
                        Some(offset),
                        self.layout(member, decoration(Decoration::MatrixStride), row_major)?,
                    ))
                };
                Some(Layout::structure(
                    (0..).zip(members).map(member).collect::<Option<Vec<_>>>()?,
                    4,
                ))
            }
            _ => Some(Layout::numbers(1)),
        }
    }

    /// naga skips the members of an interface block unless each has a location of its own.
    pub fn member_locations(&self, code: &[Instruction]) -> Vec<Instruction> {
        let mut added = Vec::new();
        for (id, _, ty, members) in self.blocks(code) {
            let Some(mut next) = self.decoration(id, WHOLE, Decoration::Location) else { continue };
            for (at, &member) in (0..256).zip(members) {
                next = self.decoration(ty, at, Decoration::Location).unwrap_or(next);
                added.push(Instruction::new(
                    Op::MemberDecorate,
                    &[ty, at, Decoration::Location as u32, next],
                ));
                next = next.saturating_add(self.locations(member));
            }
        }
        added
    }

    fn locations(&self, ty: u32) -> u32 {
        match self.parts(ty) {
            (Op::TypeMatrix, &[_, _, columns]) => columns,
            (Op::TypeArray, &[_, element, count]) => {
                self.locations(element).saturating_mul(self.constant(count))
            }
            (Op::TypeStruct, [_, members @ ..]) => {
                members.iter().fold(0, |sum, &member| sum.saturating_add(self.locations(member)))
            }
            _ => 1,
        }
    }
}
