//! The function being written: what each SPIR-V id stands for in it.
//!
//! A SPIR-V value may be used wherever its definition dominates, but a naga expression only within
//! the block that emits it. A value that is used outside *escapes*: it is noted, the function is
//! translated again, and this time the value is also kept in a variable. Pointers and handles
//! cannot be kept so. They are held as paths, and spelled out at each use.

use super::binary::{bad_operands, malformed};
use super::constants::Constants;
use super::declarations::{Declarations, WHOLE};
use super::defaults::Defaults;
use super::types::Types;
use super::variables::Variables;
use crate::fault::Outcome;
use crate::ir::{Builder, Expr};
use naga::{
    Block, Expression, Function, Handle, Literal, LocalVariable, Scalar, ScalarKind, Statement,
    Type, TypeInner,
};
use std::collections::{HashMap, HashSet};

/// What the functions of one entry point share.
pub struct Shared<'a> {
    pub declarations: &'a Declarations,
    pub defaults: &'a Defaults,
    pub types: Types<'a>,
    pub constants: Constants<'a>,
    pub variables: Variables<'a>,
    pub functions: HashMap<Instance, Handle<Function>>,
    /// How many calls are being translated.
    pub depth: usize,
}

/// A function, with what each parameter stands for if that is global. naga can pass no such
/// pointer, and textures differ in type by their use, so each set gets a copy of the function.
pub type Instance = (u32, Vec<Option<Place>>);

/// A pointer, texture or sampler.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: Root,
    /// The ids of the indices.
    pub path: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Global(u32),
    Local(Expr),
}

#[derive(Clone)]
pub enum Value {
    Data { expr: Expr, scope: usize, kept_in: Option<Expr> },
    Place(Place),
    Sampled { texture: Place, sampler: Place },
    Texel { texture: Place, coordinate: u32 },
}

pub struct Body<'a, 'b> {
    pub to: Builder<'b>,
    pub shared: &'b mut Shared<'a>,
    pub escaping: HashSet<u32>,
    values: HashMap<u32, Value>,
    /// Whether each block, in the order of their starts, is still being written.
    is_open: Vec<bool>,
    scope: usize,
}

/// What [`Body::leave`] returns to.
pub struct Outer(Block, usize);

impl<'a, 'b> Body<'a, 'b> {
    pub fn new(to: Builder<'b>, shared: &'b mut Shared<'a>, escaping: HashSet<u32>) -> Self {
        Self { to, shared, escaping, values: HashMap::new(), is_open: vec![true], scope: 0 }
    }

    /// Starts a nested block.
    pub fn enter(&mut self) -> Outer {
        let outer = Outer(std::mem::take(&mut self.to.function.body), self.scope);
        self.scope = self.is_open.len();
        self.is_open.push(true);
        outer
    }

    pub fn leave(&mut self, outer: Outer) -> Block {
        self.is_open[self.scope] = false;
        self.scope = outer.1;
        std::mem::replace(&mut self.to.function.body, outer.0)
    }

    pub fn ty(&mut self, id: u32) -> Outcome<Handle<Type>> {
        self.shared.types.get(self.to.module, id)
    }

    /// A pointer to a new variable.
    pub fn variable(&mut self, ty: Handle<Type>, name: Option<String>) -> Expr {
        let local = LocalVariable { name, ty, init: None };
        let local = self.to.function.local_variables.append(local, self.to.span);
        self.to.add(Expression::LocalVariable(local))
    }

    pub fn store(&mut self, pointer: Expr, value: Expr) {
        self.to.push(Statement::Store { pointer, value });
    }

    pub fn define(&mut self, id: u32, value: Value) -> Outcome {
        let again = self.values.insert(id, value);
        again.map_or(Ok(()), |_| Err(malformed(format_args!("id {id} is defined twice"))))
    }

    pub fn set(&mut self, id: u32, expr: Expr) -> Outcome {
        let kept_in = self.escaping.contains(&id).then(|| self.to.local(expr));
        kept_in.inspect(|&pointer| self.store(pointer, expr));
        self.define(id, Value::Data { expr, scope: self.scope, kept_in })
    }

    /// Like [`Self::set`], for a result of the type `ty`. SPIR-V lets signedness differ.
    pub fn set_result(&mut self, ty: u32, id: u32, mut expr: Expr) -> Outcome {
        let ty = self.ty(ty)?;
        if let Some(kind) = self.to.module.types[ty].inner.scalar_kind() {
            expr = self.signed_as(expr, kind);
        }
        self.to.check()?;
        if *self.to.ty(expr) != self.to.module.types[ty].inner {
            return Err(bad_operands());
        }
        self.set(id, expr)
    }

    /// What an id stands for, unless it is a constant.
    pub fn lookup(&self, id: u32) -> Option<Value> {
        let global = || Value::Place(Place { root: Root::Global(id), path: Vec::new() });
        let variable = || self.shared.declarations.variable(id).map(|_| global());
        self.values.get(&id).cloned().or_else(variable)
    }

    pub fn value(&mut self, id: u32) -> Outcome<Expr> {
        match self.values.get(&id) {
            Some(&Value::Data { expr, scope, .. }) if self.is_open[scope] => Ok(expr),
            Some(&Value::Data { kept_in: Some(pointer), .. }) => Ok(self.to.load(pointer)),
            Some(&Value::Data { expr, .. }) => {
                self.escaping.insert(id);
                Ok(expr)
            }
            Some(_) => Err(bad_operands()),
            None => {
                let Shared { constants, types, .. } = &mut *self.shared;
                let constant = constants.get(types, self.to.module, id)?;
                Ok(self.to.add(constant))
            }
        }
    }

    pub fn values(&mut self, ids: &[u32]) -> Outcome<Vec<Expr>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// A value whose integers, if it has any, are taken as signed or unsigned.
    pub fn value_as(&mut self, id: u32, kind: ScalarKind) -> Outcome<Expr> {
        self.value(id).map(|expr| self.signed_as(expr, kind))
    }

    pub fn signed_as(&mut self, expr: Expr, kind: ScalarKind) -> Expr {
        let is_integer = |kind| matches!(kind, ScalarKind::Sint | ScalarKind::Uint);
        match self.to.ty(expr).scalar() {
            Some(scalar) if is_integer(scalar.kind) && is_integer(kind) => {
                self.to.bitcast(expr, Scalar { kind, ..scalar })
            }
            _ => expr,
        }
    }

    pub fn place(&self, id: u32) -> Outcome<Place> {
        match self.lookup(id) {
            Some(Value::Place(place)) => Ok(place),
            _ => Err(malformed(format_args!("id {id} is no pointer, texture or sampler"))),
        }
    }

    /// The pointer, texture or sampler as an expression.
    pub fn spell(&mut self, place: &Place) -> Outcome<Expr> {
        let declarations = self.shared.declarations;
        let mut base = match place.root {
            Root::Local(pointer) => pointer,
            Root::Global(id) => {
                let Shared { variables, types, .. } = &mut *self.shared;
                let part = place.path.first().and_then(|&index| declarations.literal(index));
                variables.used.insert((id, part.unwrap_or(WHOLE)));
                let global = variables.get(types, self.to.module, id)?;
                self.to.global(global)
            }
        };
        for &index in &place.path {
            let index = match declarations.literal(index) {
                Some(index) => self.to.add(Expression::Literal(Literal::U32(index))),
                None => self.value(index)?,
            };
            base = self.index(base, index);
        }
        Ok(base)
    }

    /// A part of a value, or a pointer to one.
    pub fn index(&mut self, base: Expr, mut index: Expr) -> Expr {
        let ty = self.to.ty(base);
        let pointee = ty.pointer_base_type();
        let ty = pointee.as_ref().map_or(ty, |it| it.inner_with(&self.to.module.types));
        match self.to.as_constant(index) {
            Some(at) if at < ty.components().unwrap_or(i32::MAX as u32) => {
                return self.to.add(Expression::AccessIndex { base, index: at });
            }
            Some(_) => index = self.disguise(index),
            None => {}
        }
        self.to.add(Expression::Access { base, index })
    }

    /// The same integers, no longer seen as constant. naga refuses an index, shift or divisor that
    /// is a constant out of range; SPIR-V allows them in code that does not run.
    pub fn disguise(&mut self, expr: Expr) -> Expr {
        let kind = self.to.ty(expr).scalar_kind().unwrap_or(ScalarKind::Uint);
        let other = if kind == ScalarKind::Uint { ScalarKind::Sint } else { ScalarKind::Uint };
        let flipped = self.signed_as(expr, other);
        self.signed_as(flipped, kind)
    }

    /// The components of a vector, or else the value itself.
    pub fn components(&mut self, expr: Expr) -> Vec<Expr> {
        match *self.to.ty(expr) {
            TypeInner::Vector { size, .. } => {
                (0..size as u32).map(|index| self.to.part(expr, index)).collect()
            }
            _ => vec![expr],
        }
    }

    /// The reverse of [`Self::components`].
    pub fn vector(&mut self, components: &[Expr]) -> Outcome<Expr> {
        let first = *components.first().ok_or_else(bad_operands)?;
        if components.len() == 1 {
            return Ok(first);
        }
        let size = super::types::vector_size(components.len() as u32)?;
        let scalar = self.to.ty(first).scalar().ok_or_else(bad_operands)?;
        Ok(self.to.compose(scalar.to_inner_vector(size), components.into()))
    }

    /// A whole number with the type of `like`.
    pub fn number(&mut self, value: u8, like: Expr) -> Outcome<Expr> {
        let literal = self.to.ty(like).scalar().and_then(|scalar| Literal::new(value, scalar));
        Ok(self.to.splat(literal.ok_or_else(bad_operands)?, like))
    }
}
