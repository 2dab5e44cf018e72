//! Turns a buffer into plain words, and its loads and stores into arithmetic on their offsets.
//! That gives it any layout on any backend.

use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Global, Pass, add_type};
use crate::layout::{Layout, Layouts, Rule, Shape};
use crate::limits::Budget;
use naga::BinaryOperator::{Add, And, Divide, Multiply, NotEqual, ShiftRight, Subtract};
use naga::{
    ArraySize, Expression, GlobalVariable, Handle, Module, Scalar, ScalarKind, Statement,
    SwizzleComponent, Type, TypeInner, VectorSize,
};
use std::collections::HashMap;
use std::num::NonZeroU32;

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// `array<vec4u, N>`, for uniforms.
    Rows,
    /// `array<u32>`, for storage.
    Words,
    /// A struct of `u32`, for push constants, where naga allows no array.
    Fields,
}

/// `choose` is told whether a variable's layout is what a rule gives its type.
pub fn lower(
    module: &mut Module,
    layouts: &Layouts,
    budget: &Budget,
    choose: impl Fn(&GlobalVariable, &dyn Fn(Rule) -> bool) -> Option<View>,
) -> Outcome {
    let mut buffers = HashMap::new();
    for (old, global) in module.global_variables.clone().iter() {
        let is_native = |rule| layouts.of(module, global).is_native(module, global.ty, rule);
        if let Some(view) = choose(global, &is_native) {
            let layout = layouts.of(module, global);
            let ty = view_type(module, view, layout.size);
            let span = module.global_variables.get_span(old);
            let global =
                module.global_variables.append(GlobalVariable { ty, ..global.clone() }, span);
            buffers.insert(old, Buffer { global, view, layout });
        }
    }
    if !buffers.is_empty() {
        ir::rewrite_all(module, budget, &mut Lower { buffers: &buffers, places: HashMap::new() })?;
    }
    ir::compact(module);
    Ok(())
}

fn view_type(module: &mut Module, view: View, bytes: u32) -> Handle<Type> {
    let word = add_type(module, TypeInner::Scalar(Scalar::U32));
    let inner = match view {
        View::Rows => {
            let row = add_type(module, Scalar::U32.to_inner_vector(VectorSize::Quad));
            array(row, bytes.div_ceil(16), 16)
        }
        View::Words => array(word, 0, 4),
        View::Fields => {
            let field = |offset| naga::StructMember { name: None, ty: word, binding: None, offset };
            TypeInner::Struct {
                members: (0..bytes).step_by(4).map(field).collect(),
                span: bytes.next_multiple_of(4),
            }
        }
    };
    add_type(module, inner)
}

fn array(base: Handle<Type>, count: u32, stride: u32) -> TypeInner {
    let size = NonZeroU32::new(count).map_or(ArraySize::Dynamic, ArraySize::Constant);
    TypeInner::Array { base, size, stride }
}

struct Buffer {
    global: Global,
    view: View,
    layout: Layout,
}

/// What a pointer into a buffer points at: `offset + 16 * rows + 4 * words + 2 * halves` bytes in.
#[derive(Clone, Copy)]
struct Place<'a> {
    buffer: &'a Buffer,
    /// None within a matrix or vector.
    layout: Option<&'a Layout>,
    /// Bytes between the components of a matrix's column.
    step: u32,
    offset: u32,
    rows: Option<Expr>,
    words: Option<Expr>,
    halves: Option<Expr>,
}

impl<'a> Place<'a> {
    /// The first element, column or component, and the bytes to the next.
    fn first(self) -> (Self, u32) {
        let Some(Layout { shape, width, .. }) = self.layout else { return (self, self.step) };
        match *shape {
            Shape::Array { stride, ref element } => {
                (Self { layout: Some(element), ..self }, stride)
            }
            Shape::Matrix { stride, row_major: true } => {
                (Self { layout: None, step: stride, ..self }, *width)
            }
            Shape::Matrix { stride, row_major: false } => {
                (Self { layout: None, step: *width, ..self }, stride)
            }
            _ => (Self { layout: None, ..self }, *width),
        }
    }

    fn part(self, index: u32) -> Self {
        if let Some(Layout { shape: Shape::Struct(members), .. }) = self.layout {
            let (offset, layout) = &members[index as usize];
            return Self {
                layout: Some(layout),
                offset: self.offset.saturating_add(*offset),
                ..self
            };
        }
        let (first, stride) = self.first();
        Self { offset: self.offset.saturating_add(index.saturating_mul(stride)), ..first }
    }

    fn element(self, to: &mut Builder, index: Expr) -> Self {
        let (mut place, stride) = self.first();
        let (sum, units) = if self.buffer.view == View::Rows && stride % 16 == 0 {
            (&mut place.rows, stride / 16)
        } else if stride % 4 == 0 {
            (&mut place.words, stride / 4)
        } else {
            (&mut place.halves, stride / 2)
        };
        let index = to.bitcast(index, Scalar::U32);
        let scaled = if units == 1 { index } else { to.binary_uint(Multiply, index, units) };
        *sum = Some(sum.map_or(scaled, |sum| to.binary(Add, sum, scaled)));
        place
    }

    /// A pointer to the row in which the place starts, when no index counts in words.
    fn row(self, to: &mut Builder) -> Expr {
        let base = to.global(self.buffer.global);
        at(to, base, self.rows, self.offset / 16)
    }

    fn word_pointer(self, to: &mut Builder) -> Expr {
        let base = to.global(self.buffer.global);
        match (self.buffer.view, self.words) {
            (View::Rows, None) => {
                let row = self.row(to);
                to.part(row, self.offset % 16 / 4)
            }
            (View::Rows, Some(words)) => {
                let word = to.binary_uint(Add, words, self.offset / 4);
                let row = to.binary_uint(ShiftRight, word, 2);
                let row = self.rows.map_or(row, |rows| to.binary(Add, rows, row));
                let (row, component) = (at(to, base, Some(row), 0), to.binary_uint(And, word, 3));
                at(to, row, Some(component), 0)
            }
            (_, words) => at(to, base, words, self.offset / 4),
        }
    }
}

fn at(to: &mut Builder, base: Expr, index: Option<Expr>, plus: u32) -> Expr {
    let Some(index) = index else { return to.part(base, plus) };
    let index = if plus == 0 { index } else { to.binary_uint(Add, index, plus) };
    to.add(Expression::Access { base, index })
}

/// `fields` caches a struct of words as an array, which alone can take an index that varies.
fn read(to: &mut Builder, place: Place, ty: Handle<Type>, fields: &mut Option<Expr>) -> Expr {
    let view = place.buffer.view;
    let first = place.offset % 16 / 4;
    let (bits, scalar) = match to.module.types[ty].inner {
        TypeInner::Scalar(Scalar::F16) => return read_half(to, place, fields),
        TypeInner::Scalar(scalar) if view == View::Fields && place.words.is_some() => {
            let all = *fields.get_or_insert_with(|| {
                let count = place.buffer.layout.size.div_ceil(4);
                let word = add_type(to.module, TypeInner::Scalar(Scalar::U32));
                let field = |index| Place { offset: 4 * index, words: None, ..place };
                let words =
                    (0..count).map(|index| read(to, field(index), word, &mut None)).collect();
                to.compose(array(word, count, 4), words)
            });
            (at(to, all, place.words, place.offset / 4), scalar)
        }
        TypeInner::Scalar(scalar) => {
            let pointer = place.word_pointer(to);
            (to.load(pointer), scalar)
        }
        TypeInner::Vector { size, scalar }
            if view == View::Rows
                && scalar != Scalar::F16
                && place.words.is_none()
                && place.first().1 == 4
                && first + size as u32 <= 4 =>
        {
            let row = place.row(to);
            let vector = to.load(row);
            let pattern = [0, 1, 2, 3].map(|at| SwizzleComponent::from_index((first + at) % 4));
            let is_whole = size == VectorSize::Quad;
            (
                if is_whole {
                    vector
                } else {
                    to.add(Expression::Swizzle { size, vector, pattern })
                },
                scalar,
            )
        }
        _ => {
            let parts = (0..).zip(ir::part_types(to.module, ty));
            let components =
                parts.map(|(index, ty)| read(to, place.part(index), ty, fields)).collect();
            return to.add(Expression::Compose { ty, components });
        }
    };
    if scalar.kind == ScalarKind::Bool {
        to.binary_uint(NotEqual, bits, 0)
    } else {
        to.bitcast(bits, scalar)
    }
}

fn read_half(to: &mut Builder, place: Place, fields: &mut Option<Expr>) -> Expr {
    let odd = place.offset % 4 / 2;
    let mut word = Place { offset: place.offset & !3, halves: None, ..place };
    let half = place.halves.map(|halves| {
        let halves = to.binary_uint(Add, halves, odd);
        let words = to.binary_uint(ShiftRight, halves, 1);
        word.words = Some(word.words.map_or(words, |others| to.binary(Add, others, words)));
        to.binary_uint(And, halves, 1)
    });
    let ty = add_type(to.module, TypeInner::Scalar(Scalar::U32));
    let bits = read(to, word, ty, fields);
    let pair = to.math(naga::MathFunction::Unpack2x16float, &[bits]);
    let value = at(to, pair, half, if half.is_some() { 0 } else { odd });
    to.convert(value, Scalar::F16)
}

fn write(to: &mut Builder, place: Place, value: Expr) {
    let ty = to.ty_handle(value);
    let count = ir::part_types(to.module, ty).len() as u32;
    if count == 0 {
        let (pointer, value) = (place.word_pointer(to), to.bitcast(value, Scalar::U32));
        to.push(Statement::Store { pointer, value });
    }
    for index in 0..count {
        let part = to.part(value, index);
        write(to, place.part(index), part);
    }
}

struct Lower<'a> {
    buffers: &'a HashMap<Global, Buffer>,
    /// The old pointers stay, for their types, until compaction finds them unused.
    places: HashMap<Expr, Place<'a>>,
}

impl Pass for Lower<'_> {
    fn begin_function(&mut self) {
        self.places.clear();
    }

    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        let place_of = |pointer| self.places.get(&pointer).copied();
        let place = match expression {
            Expression::GlobalVariable(global) => self.buffers.get(&global).map(|buffer| {
                let layout = Some(&buffer.layout);
                Place { buffer, layout, step: 4, offset: 0, rows: None, words: None, halves: None }
            }),
            Expression::Access { base, index } => {
                place_of(base).map(|place| place.element(to, index))
            }
            Expression::AccessIndex { base, index } => match place_of(base) {
                Some(place) => Some(place.part(index)),
                None => return Ok(to.part(base, index)),
            },
            Expression::Load { pointer } => {
                let old = to.add(expression);
                let Some(place) = place_of(pointer) else { return Ok(old) };
                to.check()?;
                refuse_atomic(to, pointer)?;
                let ty = to.ty_handle(old);
                return Ok(read(to, place, ty, &mut None));
            }
            Expression::ArrayLength(array) => {
                let Some(place) = place_of(array) else { return Ok(to.add(expression)) };
                let words = to.global(place.buffer.global);
                let words = to.add(Expression::ArrayLength(words));
                let halves = to.binary_uint(Multiply, words, 2);
                let halves = to.binary_uint(Subtract, halves, place.offset / 2);
                return Ok(to.binary_uint(Divide, halves, place.first().1 / 2));
            }
            _ => None,
        };
        let added = to.add(expression);
        self.places.extend(place.map(|place| (added, place)));
        Ok(added)
    }

    fn statement(&mut self, to: &mut Builder, statement: Statement) -> Outcome {
        match statement {
            Statement::Store { pointer, value } | Statement::Atomic { pointer, value, .. }
                if self.places.contains_key(&pointer) =>
            {
                refuse_atomic(to, pointer)?;
                let ty = to.ty_handle(value);
                if ir::contains(to.module, ty, &|part| part.scalar() == Some(Scalar::F16)) {
                    refuse!(
                        to.span,
                        "f16 is stored only in the std430 layout; remove @align, @size or std140"
                    );
                }
                write(to, self.places[&pointer], value);
            }
            Statement::Call { ref arguments, .. }
                if arguments.iter().any(|a| self.places.contains_key(a)) =>
            {
                refuse!(to.span, "a pointer into this buffer cannot be passed on; pass the value");
            }
            other => to.push(other),
        }
        Ok(())
    }
}

fn refuse_atomic(to: &Builder, pointer: Expr) -> Outcome {
    if to.ty(pointer).is_atomic_pointer(&to.module.types) {
        refuse!(
            to.span,
            "a buffer with atomics needs the std430 layout; remove @align, @size or std140"
        );
    }
    Ok(())
}
