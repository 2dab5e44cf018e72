//! Turns overrides into words, which a pipeline sets in the compiled code.
//!
//! Expressions over them become ordinary code for the driver to fold. Sizes become formulas, which
//! `upright_core::shader::specialize` works out.

use super::sizes;
use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Global, Pass};
use crate::limits::Budget;
use naga::proc::ExpressionKindTracker;
use naga::{
    AddressSpace, ArraySize, BinaryOperator, Block, Expression, Function, Handle, Module, Scalar,
    ScalarKind, Span, Statement, TypeInner,
};
use std::collections::{HashMap, HashSet};
use upright_core::shader::{Override, OverrideDefault, OverrideType, Size, Word};

const MAX_OVERRIDES: usize = 1024;

/// Each word with what it holds until a pipeline sets it.
pub type Words = Vec<(Word, u32)>;

/// What a file's overrides are, and the arrays that have been given their default's length.
pub struct Declared {
    pub overrides: Vec<Override>,
    frozen: Vec<Size>,
}

/// What one entry point has of them.
pub struct Used {
    pub overrides: Vec<u32>,
    pub sizes: Vec<Size>,
    pub words: Words,
}

/// Lists the overrides, and gives each its index in that list as its id, which compaction keeps.
/// One without an id is then an expression that naga has named for an array's length.
pub fn declare(module: &mut Module, budget: &Budget) -> Outcome<Declared> {
    name_missing_lengths(module);
    let (mut overrides, mut ids) = (Vec::new(), HashSet::new());
    for (handle, declared) in module.overrides.clone().iter() {
        let span = module.overrides.get_span(handle);
        if declared.name.is_none() && declared.id.is_none() {
            continue;
        }
        let ty = match module.types[declared.ty].inner {
            TypeInner::Scalar(Scalar::BOOL) => OverrideType::Bool,
            TypeInner::Scalar(Scalar::I32) => OverrideType::Sint,
            TypeInner::Scalar(Scalar::U32) => OverrideType::Uint,
            TypeInner::Scalar(Scalar::F32 | Scalar::F16) => OverrideType::Float,
            _ => refuse!(span, "an override is a bool, i32, u32, f32 or f16"),
        };
        if let Some(id) = declared.id.filter(|&id| !ids.insert(id)) {
            refuse!(span, "two overrides have the id {id}; change one");
        }
        if overrides.len() == MAX_OVERRIDES {
            refuse!(Limit: span, "a file may have at most {MAX_OVERRIDES} overrides");
        }
        module.overrides[handle].id = Some(overrides.len() as u16);
        let default =
            match declared.init.map(|init| ir::bits(module, &module.global_expressions, init)) {
                None => OverrideDefault::None,
                Some(None) => OverrideDefault::Derived,
                Some(Some(bits)) => OverrideDefault::Value { bits },
            };
        let (name, id) = (declared.name.clone().unwrap_or_default(), declared.id.map(u32::from));
        overrides.push(Override { name, id, ty, default });
    }
    let frozen = sizes::freeze(module, &overrides, budget)?;
    Ok(Declared { overrides, frozen })
}

/// An array of textures without a length gets an override for it, under the array's name.
fn name_missing_lengths(module: &mut Module) {
    for (handle, global) in module.global_variables.clone().iter() {
        if let TypeInner::BindingArray { base, size: ArraySize::Dynamic } =
            module.types[global.ty].inner
        {
            let slot = global.binding.map(|at| format!("{}.{}", at.group, at.binding));
            let name = global.name.clone().filter(|name| !name.is_empty()).or(slot);
            let ty = ir::add_type(module, TypeInner::Scalar(Scalar::U32));
            let length = naga::Override { name, id: None, ty, init: None };
            let length = module.overrides.append(length, module.global_variables.get_span(handle));
            let array = TypeInner::BindingArray { base, size: ArraySize::Pending(length) };
            module.global_variables[handle].ty = ir::add_type(module, array);
        }
    }
}

/// `module` has one entry point, and only what that uses. It is left with no overrides.
pub fn lower(module: &mut Module, declared: &Declared, budget: &Budget) -> Outcome<Used> {
    let mut overrides: Vec<u32> =
        module.overrides.iter().filter_map(|(_, it)| it.id.map(u32::from)).collect();
    let sizes = sizes::lower(module, &declared.overrides, &declared.frozen, budget)?;
    overrides.extend(sizes.iter().flat_map(Size::overrides));
    overrides.sort();
    overrides.dedup();
    let mut words: Words =
        (0..).zip(&sizes).map(|(at, size)| (Word::Size(at), size.value)).collect();
    for &index in &overrides {
        match declared.overrides[index as usize].default {
            OverrideDefault::None => words.push((Word::Value(index), 0)),
            OverrideDefault::Value { bits } => words.push((Word::Value(index), bits)),
            OverrideDefault::Derived => {
                words.extend([(Word::Value(index), 0), (Word::IsSet(index), 0)])
            }
        }
    }
    if !module.overrides.is_empty() {
        ir::compact(module);
        let mut values = Values { derived: HashMap::new() };
        let start = values.start(module, budget)?;
        module.functions.iter_mut().for_each(|(_, function)| evaluate_early(function));
        evaluate_early(&mut module.entry_points[0].function);
        ir::rewrite_all(module, budget, &mut values)?;
        if !start.body.is_empty() {
            let function = module.functions.append(start, Span::UNDEFINED);
            let call = Statement::Call { function, arguments: Vec::new(), result: None };
            ir::prepend(&mut module.entry_points[0].function, Block::from_vec(vec![call]));
        }
        ir::compact(module);
    }
    Ok(Used { overrides, sizes, words })
}

/// An override is in scope everywhere, so what replaces it goes first. A variable that starts as an
/// expression over one is then assigned.
fn evaluate_early(function: &mut Function) {
    let kinds = ExpressionKindTracker::from_arena(&function.expressions);
    let mut stores = Block::new();
    for (handle, local) in function.local_variables.iter_mut() {
        if let Some(value) = local.init.take_if(|init| !kinds.is_const(*init)) {
            let pointer =
                function.expressions.append(Expression::LocalVariable(handle), Span::UNDEFINED);
            stores.push(Statement::Store { pointer, value }, Span::UNDEFINED);
        }
    }
    ir::prepend(function, stores);
    ir::evaluate_first(function, |expression| matches!(expression, Expression::Override(_)));
}

struct Values {
    /// The variables of the overrides whose default is an expression.
    derived: HashMap<Handle<naga::Override>, Global>,
}

impl Values {
    /// A function that works out derived overrides, and global variables that start from overrides.
    fn start(&mut self, module: &mut Module, budget: &Budget) -> Outcome<Function> {
        let kinds = ExpressionKindTracker::from_arena(&module.global_expressions);
        let (to, copies) =
            (&mut Builder::new(module, budget, Function::default()), &mut HashMap::new());
        for (handle, declared) in to.module.overrides.clone().iter() {
            let is_derived =
                |init: &Expr| ir::bits(to.module, &to.module.global_expressions, *init).is_none();
            let Some(init) = declared.init.filter(is_derived) else { continue };
            let mut value = self.copy(to, init, copies);
            if let Some(index) = declared.id {
                let is_set = ir::word(to, Word::IsSet(index.into()));
                let condition = to.binary_uint(BinaryOperator::NotEqual, is_set, 0);
                let accept = self.value(to, handle);
                value = to.add(Expression::Select { condition, accept, reject: value });
            }
            let variable = ir::add_global(to.module, AddressSpace::Private, None, declared.ty);
            let pointer = to.global(variable);
            to.push(Statement::Store { pointer, value });
            self.derived.insert(handle, variable);
        }
        for handle in
            to.module.global_variables.iter().map(|(handle, _)| handle).collect::<Vec<_>>()
        {
            if let Some(init) =
                to.module.global_variables[handle].init.take_if(|init| !kinds.is_const(*init))
            {
                let (pointer, value) = (to.global(handle), self.copy(to, init, copies));
                to.push(Statement::Store { pointer, value });
            }
        }
        if !to.function.body.is_empty() {
            to.push(Statement::Return { value: None });
        }
        to.check().map(|()| std::mem::take(&mut to.function))
    }

    /// A global expression, evaluated in a function.
    fn copy(&self, to: &mut Builder, global: Expr, copies: &mut HashMap<Expr, Expr>) -> Expr {
        if let Some(&copy) = copies.get(&global) {
            return copy;
        }
        let mut expression = to.module.global_expressions[global].clone();
        ir::each_operand(&mut expression, |operand| *operand = self.copy(to, *operand, copies));
        let copy = match expression {
            Expression::Override(handle) => self.value(to, handle),
            other => to.add(other),
        };
        *copies.entry(global).or_insert(copy)
    }

    fn value(&self, to: &mut Builder, handle: Handle<naga::Override>) -> Expr {
        if let Some(&variable) = self.derived.get(&handle) {
            let pointer = to.global(variable);
            return to.load(pointer);
        }
        let naga::Override { id, ty, init, .. } = to.module.overrides[handle];
        if let (None, Some(init)) = (id, init) {
            return self.copy(to, init, &mut HashMap::new());
        }
        let bits = ir::word(to, Word::Value(id.unwrap_or_default().into()));
        let scalar = to.module.types[ty].inner.scalar().unwrap_or(Scalar::U32);
        if scalar.kind == ScalarKind::Bool {
            return to.binary_uint(BinaryOperator::NotEqual, bits, 0);
        }
        let wide = to.bitcast(bits, Scalar { width: 4, ..scalar });
        to.convert(wide, scalar)
    }
}

impl Pass for Values {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        Ok(match expression {
            Expression::Override(handle) => self.value(to, handle),
            other => to.add(other),
        })
    }
}
