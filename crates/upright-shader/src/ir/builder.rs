//! Appends expressions and statements to a function, and knows their types.

use super::module::{Expr, Global, add_type, bits};
use crate::fault::{Fault, Outcome, fault};
use crate::limits::{self, Budget};
use naga::proc::{ResolveContext, TypeResolution};
use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, MathFunction, Module,
    PredeclaredType, Range, Scalar, Span, Statement, Type, TypeInner, VectorSize,
};

/// An expression costs about as much as this many bytes of text.
const EXPRESSION_COST: usize = 4;

pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub budget: &'a Budget,
    /// Its body is the block being written.
    pub function: Function,
    /// The source of what is being added.
    pub span: Span,
    /// What stands for the result of the statement being added.
    pub result: Option<Expr>,
    types: Vec<TypeResolution>,
    fault: Option<Fault>,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a mut Module, budget: &'a Budget, function: Function) -> Self {
        Self {
            module,
            budget,
            function,
            span: Span::UNDEFINED,
            result: None,
            types: Vec::new(),
            fault: None,
        }
    }

    /// The first fault of the methods that cannot return one.
    pub fn check(&mut self) -> Outcome {
        self.fault.take().map_or(Ok(()), Err)
    }

    /// Appends an expression that no `Emit` covers: a result, or an initial value.
    pub fn declare(&mut self, expression: Expression) -> Expr {
        if let Expression::Math {
            fun: fun @ (MathFunction::Frexp | MathFunction::Modf), arg, ..
        } = expression
            && let Some((size, scalar)) = self.ty(arg).vector_size_and_scalar()
        {
            self.module.generate_predeclared_type(match fun {
                MathFunction::Frexp => PredeclaredType::FrexpResult { size, scalar },
                _ => PredeclaredType::ModfResult { size, scalar },
            });
        }
        let Function { local_variables, arguments, .. } = &self.function;
        let checked = ResolveContext::with_locals(self.module, local_variables, arguments)
            .resolve(&expression, |operand| Ok(&self.types[operand.index()]))
            .map_err(|why| fault!(self.span, "{why}"))
            .and_then(|ty| {
                limits::check_value(self.module, ty.inner_with(&self.module.types), self.span)?;
                self.budget.spend(EXPRESSION_COST).map(|()| ty)
            });
        self.types.push(checked.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            TypeResolution::Value(TypeInner::Scalar(Scalar::U32))
        }));
        self.function.expressions.append(expression, self.span)
    }

    /// Appends an expression and evaluates it here.
    pub fn add(&mut self, expression: Expression) -> Expr {
        let is_evaluated = expression.needs_pre_emit();
        let added = self.declare(expression);
        if !is_evaluated {
            self.push(Statement::Emit(Range::new_from_bounds(added, added)));
        }
        added
    }

    pub fn push(&mut self, statement: Statement) {
        self.function.body.push(statement, self.span);
    }

    /// The statements that `fill` pushes, as a block of their own.
    pub fn block(&mut self, fill: impl FnOnce(&mut Self) -> Outcome) -> Outcome<Block> {
        let outer = std::mem::take(&mut self.function.body);
        fill(self)?;
        Ok(std::mem::replace(&mut self.function.body, outer))
    }

    pub fn ty(&self, expr: Expr) -> &TypeInner {
        self.types[expr.index()].inner_with(&self.module.types)
    }

    pub fn ty_handle(&mut self, expr: Expr) -> Handle<Type> {
        match &self.types[expr.index()] {
            TypeResolution::Handle(ty) => *ty,
            TypeResolution::Value(inner) => add_type(self.module, inner.clone()),
        }
    }

    /// What a pointer points at, or else the value's own type.
    pub fn pointee(&self, expr: Expr) -> TypeInner {
        let ty = self.ty(expr);
        ty.pointer_base_type()
            .map_or(ty.clone(), |base| base.inner_with(&self.module.types).clone())
    }

    pub fn as_global(&self, expr: Expr) -> Option<Global> {
        match self.function.expressions[expr] {
            Expression::GlobalVariable(global) => Some(global),
            _ => None,
        }
    }

    /// The bits of a scalar that is known now.
    pub fn as_constant(&self, expr: Expr) -> Option<u32> {
        bits(self.module, &self.function.expressions, expr)
    }

    /// A pointer to a new variable of the type of `like`.
    pub fn local(&mut self, like: Expr) -> Expr {
        let local = naga::LocalVariable { name: None, ty: self.ty_handle(like), init: None };
        let local = self.function.local_variables.append(local, self.span);
        self.add(Expression::LocalVariable(local))
    }

    pub fn global(&mut self, global: Global) -> Expr {
        self.add(Expression::GlobalVariable(global))
    }

    pub fn load(&mut self, pointer: Expr) -> Expr {
        self.add(Expression::Load { pointer })
    }

    pub fn uint(&mut self, value: u32) -> Expr {
        self.add(Expression::Literal(Literal::U32(value)))
    }

    /// A literal with as many components as `like`.
    pub fn splat(&mut self, literal: Literal, like: Expr) -> Expr {
        let value = self.add(Expression::Literal(literal));
        match *self.ty(like) {
            TypeInner::Vector { size, .. } => self.add(Expression::Splat { size, value }),
            _ => value,
        }
    }

    /// A member, element, column or component; taken straight from a constructor where it can be.
    pub fn part(&mut self, base: Expr, index: u32) -> Expr {
        if let Expression::Compose { components, .. } = &self.function.expressions[base]
            && self.ty(base).components() == Some(components.len() as u32)
            && let Some(&component) = components.get(index as usize)
        {
            return component;
        }
        self.add(Expression::AccessIndex { base, index })
    }

    pub fn compose(&mut self, ty: TypeInner, components: Vec<Expr>) -> Expr {
        let ty = add_type(self.module, ty);
        self.add(Expression::Compose { ty, components })
    }

    pub fn binary(&mut self, op: BinaryOperator, left: Expr, right: Expr) -> Expr {
        self.add(Expression::Binary { op, left, right })
    }

    /// `left op value`, unsigned.
    pub fn binary_uint(&mut self, op: BinaryOperator, left: Expr, value: u32) -> Expr {
        let right = self.splat(Literal::U32(value), left);
        self.binary(op, left, right)
    }

    pub fn math(&mut self, fun: MathFunction, arguments: &[Expr]) -> Expr {
        let [arg1, arg2, arg3] = [1, 2, 3].map(|at| arguments.get(at).copied());
        self.add(Expression::Math { fun, arg: arguments[0], arg1, arg2, arg3 })
    }

    pub fn convert(&mut self, expr: Expr, target: Scalar) -> Expr {
        if self.ty(expr).scalar() == Some(target) {
            expr
        } else {
            self.add(Expression::As { expr, target })
        }
    }

    pub fn bitcast(&mut self, expr: Expr, target: Scalar) -> Expr {
        match self.ty(expr).vector_size_and_scalar() {
            Some((size, scalar)) if scalar != target => {
                let ty = add_type(self.module, numbers(size, target));
                self.add(Expression::Bitcast { expr, ty })
            }
            _ => expr,
        }
    }
}

fn numbers(size: Option<VectorSize>, scalar: Scalar) -> TypeInner {
    size.map_or(TypeInner::Scalar(scalar), |size| TypeInner::Vector { size, scalar })
}
