//! The function that is being written: its text so far, and what stands for each of its values.
//!
//! The text of a value is always a name, a literal, or closed by a bracket, so it can be an operand
//! of anything. It never changes its value, so it can be used any time later.

use super::polyfills::Polyfills;
use super::samplers::Samplers;
use super::types;
use crate::fault::Outcome;
use crate::ir::Expr;
use crate::limits::Budget;
use naga::proc::TypeResolution;
use naga::{Arena, Expression, Module, ScalarKind, TypeInner};
use upright_core::shader::{Slot, Stage};

/// What all functions of a shader share.
pub struct Shared<'a> {
    pub module: &'a Module,
    pub budget: &'a Budget,
    pub stage: Stage,
    /// The textures that are fetched from the framebuffer.
    pub on_tile: &'a [Slot],
    pub polyfills: Polyfills,
    pub samplers: Samplers,
}

pub struct Scope<'a, 'b> {
    pub module: &'a Module,
    pub shared: &'b mut Shared<'a>,
    pub expressions: &'a Arena<Expression>,
    /// None at the top level, where there are only constant expressions.
    pub function: Option<&'a naga::Function>,
    types: Vec<&'a TypeResolution>,
    /// Of the expressions that have been evaluated.
    texts: Vec<Option<String>>,
    variables: usize,
    text: String,
}

impl<'a, 'b> Scope<'a, 'b> {
    pub fn new(
        shared: &'b mut Shared<'a>,
        function: Option<&'a naga::Function>,
        type_of: impl Fn(Expr) -> &'a TypeResolution,
    ) -> Self {
        let module = shared.module;
        let expressions = function.map_or(&module.global_expressions, |it| &it.expressions);
        let types = expressions.iter().map(|(handle, _)| type_of(handle)).collect();
        let (texts, text) = (vec![None; expressions.len()], String::new());
        Self { module, shared, expressions, function, types, texts, variables: 0, text }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn line(&mut self, line: impl AsRef<str>) -> Outcome {
        self.text += line.as_ref();
        self.text.push('\n');
        self.shared.budget.spend(line.as_ref().len())
    }

    pub fn resolution(&self, expr: Expr) -> &'a TypeResolution {
        self.types[expr.index()]
    }

    pub fn ty(&self, expr: Expr) -> &'a TypeInner {
        self.resolution(expr).inner_with(&self.module.types)
    }

    /// The name of its type.
    pub fn spell(&self, expr: Expr) -> String {
        types::spell(self.module, self.resolution(expr))
    }

    /// The name of the type with as many components as it has, but of this kind.
    pub fn spell_as(&self, expr: Expr, kind: ScalarKind) -> String {
        types::numbers(self.ty(expr).vector_size_and_scalar().and_then(|(size, _)| size), kind)
    }

    pub fn known(&self, expr: Expr) -> Option<String> {
        self.texts[expr.index()].clone()
    }

    pub fn define(&mut self, expr: Expr, text: String) {
        self.texts[expr.index()] = Some(text);
    }

    pub fn fresh_name(&mut self) -> String {
        self.variables += 1;
        format!("v{}", self.variables)
    }

    /// A new variable of the type of `like`, with this value if there is one.
    pub fn variable(&mut self, like: Expr, value: Option<&str>) -> Outcome<String> {
        let name = self.fresh_name();
        let declaration = types::declare(self.module, self.resolution(like), &name);
        let value = value.map(|value| format!(" = {value}")).unwrap_or_default();
        self.line(format!("{declaration}{value};")).map(|()| name)
    }

    /// A text for `value`, of the scalar or vector type `ty`, that is cheap to repeat.
    pub fn repeatable(&mut self, ty: &str, value: String) -> Outcome<String> {
        if !value.contains(['(', '[']) {
            return Ok(value);
        }
        let name = self.fresh_name();
        self.line(format!("{ty} {name} = {value};")).map(|()| name)
    }

    /// A call of a built-in function or a helper, which is declared where drivers lack it.
    pub fn call(&mut self, function: &'static str, arguments: &[&str]) -> String {
        self.shared.polyfills.insert(function);
        format!("{function}({})", arguments.join(", "))
    }
}
