//! Workgroup sizes and array lengths that depend on overrides.
//!
//! A workgroup's side, an array in workgroup memory and a long array of textures take any size, so
//! the code holds that as a word. Any other array is part of some layout or value, and is frozen:
//! it keeps its default's length, which the override may then not exceed.

use crate::fault::{Outcome, refuse};
use crate::ir::{self, Expr, MARK};
use crate::limits::Budget;
use crate::reflect::slot;
use naga::{
    AddressSpace, ArraySize, BinaryOperator, Expression, Handle, Literal, MathFunction, Module,
    Scalar, Type, TypeInner, UnaryOperator,
};
use std::collections::HashSet;
use std::num::NonZeroU32;
use upright_core::shader::{Measured, Override, OverrideDefault, SMALL_ARRAY, Size, Term, Word};

fn frozen_name(index: usize) -> String {
    format!("{MARK}frozen {index}")
}

/// Each array type whose length is an override, with that.
fn pending(module: &Module) -> Vec<(Handle<Type>, Handle<naga::Override>)> {
    let found = module.types.iter().filter_map(|(handle, ty)| match ty.inner {
        TypeInner::Array { size: ArraySize::Pending(length), .. }
        | TypeInner::BindingArray { size: ArraySize::Pending(length), .. } => {
            Some((handle, length))
        }
        _ => None,
    });
    found.collect()
}

fn set_length(module: &mut Module, handle: Handle<Type>, length: u32, name: String) {
    let mut inner = module.types[handle].inner.clone();
    if let TypeInner::Array { size, .. } | TypeInner::BindingArray { size, .. } = &mut inner {
        *size = ArraySize::Constant(NonZeroU32::new(length).unwrap_or(NonZeroU32::MIN));
    }
    module.types.replace(handle, Type { name: Some(name), inner });
}

/// The types that something other than a workgroup variable or a binding is made of.
fn laid_out(module: &Module) -> HashSet<Handle<Type>> {
    let mut types = HashSet::new();
    for (_, ty) in module.types.iter() {
        match &ty.inner {
            TypeInner::Array { base, .. } => types.extend([base]),
            TypeInner::Struct { members, .. } => types.extend(members.iter().map(|it| it.ty)),
            _ => {}
        }
    }
    let globals = module.global_variables.iter().map(|(_, global)| global);
    let is_free = |space| matches!(space, AddressSpace::WorkGroup | AddressSpace::Handle);
    types.extend(globals.filter(|global| !is_free(global.space)).map(|global| global.ty));
    for function in ir::functions(module) {
        types.extend(function.local_variables.iter().map(|(_, local)| local.ty));
        types.extend(function.arguments.iter().map(|argument| argument.ty));
        types.extend(function.result.iter().map(|result| result.ty));
    }
    let arenas =
        ir::functions(module).map(|it| &it.expressions).chain([&module.global_expressions]);
    for (_, expression) in arenas.flat_map(|arena| arena.iter()) {
        if let Expression::Compose { ty, .. } | Expression::ZeroValue(ty) = *expression {
            types.insert(ty);
        }
    }
    types
}

/// Gives the arrays that cannot change their length, or need not, that of their default.
pub fn freeze(module: &mut Module, overrides: &[Override], budget: &Budget) -> Outcome<Vec<Size>> {
    let (laid_out, mut frozen) = (laid_out(module), Vec::new());
    for (handle, length) in pending(module) {
        let mut formula = Formula { module, budget, terms: Vec::new() };
        formula.of_override(length)?;
        let size = with_default(Measured::Array { room: 0 }, formula.terms, overrides);
        let has_default =
            size.overrides().all(|at| overrides[at as usize].default != OverrideDefault::None);
        let is_bindings = matches!(module.types[handle].inner, TypeInner::BindingArray { .. });
        if laid_out.contains(&handle) && !has_default {
            refuse!(
                module.overrides.get_span(length),
                "this is the length of an array outside workgroup memory, so it needs a default"
            );
        }
        if laid_out.contains(&handle) || is_bindings && has_default && size.value <= SMALL_ARRAY {
            set_length(module, handle, size.value, frozen_name(frozen.len()));
            frozen.push(Size { of: Measured::Array { room: size.value }, ..size });
        }
    }
    Ok(frozen)
}

/// The sizes of the only entry point, whose code is left with words for them.
pub fn lower(
    module: &mut Module,
    overrides: &[Override],
    frozen: &[Size],
    budget: &Budget,
) -> Outcome<Vec<Size>> {
    let mut sizes = Vec::new();
    let sides = module.entry_points[0].workgroup_size_overrides.take().unwrap_or_default();
    for (axis, side) in (0..).zip(sides).filter_map(|(axis, side)| Some((axis, side?))) {
        let mut formula = Formula { module, budget, terms: Vec::new() };
        formula.of(side)?;
        let size = with_default(Measured::Workgroup { axis }, formula.terms, overrides);
        module.entry_points[0].workgroup_size[axis as usize] = size.value;
        sizes.push(size);
    }
    for (handle, length) in pending(module) {
        let mut formula = Formula { module, budget, terms: Vec::new() };
        formula.of_override(length)?;
        let size = with_default(Measured::Array { room: u32::MAX }, formula.terms, overrides);
        set_length(module, handle, size.value, ir::length_name(Word::Size(sizes.len() as u32)));
        // The first of these is the type's word, and each brings one variable's reflection along.
        for (_, global) in module.global_variables.iter().filter(|(_, it)| it.ty == handle) {
            let of = match module.types[handle].inner {
                TypeInner::Array { stride, .. } => Measured::WorkgroupArray { stride },
                _ => Measured::Binding { slot: slot(global) },
            };
            sizes.push(Size { of, ..size.clone() });
        }
    }
    let names: HashSet<_> = module.types.iter().filter_map(|(_, ty)| ty.name.as_ref()).collect();
    let kept = frozen.iter().enumerate().filter(|&(index, _)| names.contains(&frozen_name(index)));
    sizes.extend(kept.map(|(_, size)| size.clone()));
    Ok(sizes)
}

/// Its value is 1 where the defaults give none. The pipeline then finds that out.
fn with_default(of: Measured, formula: Vec<Term>, overrides: &[Override]) -> Size {
    let size = Size { of, formula, value: 1 };
    let value = size.evaluate(overrides, &[]).and_then(|value| u32::try_from(value).ok());
    Size { value: value.unwrap_or(1).max(1), ..size }
}

struct Formula<'a> {
    module: &'a Module,
    budget: &'a Budget,
    terms: Vec<Term>,
}

impl Formula<'_> {
    fn of_override(&mut self, handle: Handle<naga::Override>) -> Outcome {
        let declared = &self.module.overrides[handle];
        match declared.init {
            Some(init) => self.of(init)?,
            None => self.number(1),
        }
        self.terms.extend(declared.id.map(|index| Term::Override { index: index.into() }));
        Ok(())
    }

    fn number(&mut self, value: u32) {
        self.terms.push(Term::Number { value });
    }

    fn apply(&mut self, left: Expr, right: Expr, operator: Term) -> Outcome {
        self.of(left)?;
        self.of(right)?;
        self.terms.push(operator);
        Ok(())
    }

    fn of(&mut self, expr: Expr) -> Outcome {
        use BinaryOperator::*;
        // Overrides that use each other twice would double the formula at each step.
        self.budget.spend(1 << 10)?;
        let expressions = &self.module.global_expressions;
        match expressions[expr] {
            Expression::Literal(Literal::U32(value)) => self.number(value),
            Expression::Literal(Literal::Bool(value)) => self.number(value.into()),
            Expression::Literal(Literal::I32(value @ 0..)) => self.number(value.unsigned_abs()),
            Expression::Literal(Literal::I32(value)) => {
                self.number(0);
                self.number(value.unsigned_abs());
                self.terms.push(Term::Subtract);
            }
            Expression::ZeroValue(_) => self.number(0),
            Expression::Constant(constant) => self.of(self.module.constants[constant].init)?,
            Expression::Override(handle) if self.is_integer(handle) => self.of_override(handle)?,
            Expression::As { expr, target: Scalar::I32 | Scalar::U32 }
            | Expression::Bitcast { expr, .. } => self.of(expr)?,
            Expression::Unary { op: UnaryOperator::Negate, expr } => {
                self.number(0);
                self.of(expr)?;
                self.terms.push(Term::Subtract);
            }
            Expression::Binary { op: Add, left, right } => self.apply(left, right, Term::Add)?,
            Expression::Binary { op: Subtract, left, right } => {
                self.apply(left, right, Term::Subtract)?
            }
            Expression::Binary { op: Multiply, left, right } => {
                self.apply(left, right, Term::Multiply)?
            }
            Expression::Binary { op: Divide, left, right } => {
                self.apply(left, right, Term::Divide)?
            }
            Expression::Binary { op: Modulo, left, right } => {
                self.apply(left, right, Term::Remainder)?
            }
            Expression::Binary { op: ShiftLeft, left, right } => {
                self.apply(left, right, Term::ShiftLeft)?
            }
            Expression::Binary { op: ShiftRight, left, right } => {
                self.apply(left, right, Term::ShiftRight)?
            }
            Expression::Math { fun: MathFunction::Min, arg, arg1: Some(other), .. } => {
                self.apply(arg, other, Term::Min)?
            }
            Expression::Math { fun: MathFunction::Max, arg, arg1: Some(other), .. } => {
                self.apply(arg, other, Term::Max)?
            }
            Expression::Math {
                fun: MathFunction::Clamp,
                arg,
                arg1: Some(low),
                arg2: Some(high),
                ..
            } => {
                self.apply(arg, low, Term::Max)?;
                self.of(high)?;
                self.terms.push(Term::Min);
            }
            _ => refuse!(
                expressions.get_span(expr),
                "a size can follow integer overrides only through + - * / % << >> min, max and \
                 clamp; give it an override of its own"
            ),
        }
        Ok(())
    }

    fn is_integer(&self, handle: Handle<naga::Override>) -> bool {
        let ty = &self.module.types[self.module.overrides[handle].ty].inner;
        matches!(ty.scalar(), Some(Scalar::I32 | Scalar::U32 | Scalar::BOOL))
    }
}
