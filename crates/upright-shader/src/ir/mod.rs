//! Tools for reading, checking and rewriting naga's IR.

mod builder;
mod operands;
mod rewrite;
mod uses;
mod validate;

pub use builder::Builder;
pub use operands::{each_operand, each_statement_operand};
pub use rewrite::{Pass, rewrite, rewrite_all};
pub use uses::Uses;
pub use validate::validate;

use naga::{Binding, Block, Function, Handle, Module, Span, Statement, Type, TypeInner};

pub type Expr = Handle<naga::Expression>;
pub type Global = Handle<naga::GlobalVariable>;

pub fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entry_points)
}

pub fn inner_blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(inner) => vec![inner],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}

pub fn each_statement(block: &Block, visit: &mut impl FnMut(&Statement)) {
    for statement in block {
        visit(statement);
        inner_blocks(statement).into_iter().for_each(|inner| each_statement(inner, visit));
    }
}

/// Whether `ty` or any part of it is `wanted`.
pub fn contains(module: &Module, ty: Handle<Type>, wanted: &impl Fn(&TypeInner) -> bool) -> bool {
    match &module.types[ty].inner {
        inner if wanted(inner) => true,
        TypeInner::Array { base, .. } => contains(module, *base, wanted),
        TypeInner::Struct { members, .. } => members.iter().any(|m| contains(module, m.ty, wanted)),
        _ => false,
    }
}

pub fn add_type(module: &mut Module, inner: TypeInner) -> Handle<Type> {
    module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
}

/// An entry point's inputs and outputs.
pub fn interface<'a>(
    module: &'a Module,
    function: &'a Function,
) -> [Vec<(&'a Binding, &'a TypeInner)>; 2] {
    let leaves = |ty: Handle<Type>, binding: &'a Option<Binding>| -> Vec<_> {
        let leaf = |ty, binding: &'a Option<_>| Some((binding.as_ref()?, &module.types[ty].inner));
        match &module.types[ty].inner {
            TypeInner::Struct { members, .. } => {
                members.iter().filter_map(|member| leaf(member.ty, &member.binding)).collect()
            }
            _ => leaf(ty, binding).into_iter().collect(),
        }
    };
    [
        function.arguments.iter().flat_map(|input| leaves(input.ty, &input.binding)).collect(),
        function.result.iter().flat_map(|output| leaves(output.ty, &output.binding)).collect(),
    ]
}

/// Entry points have no span, so this is that of their first argument or expression.
pub fn span_of(function: &Function) -> Span {
    let mut spans = function.expressions.iter().map(|(at, _)| function.expressions.get_span(at));
    spans.find(Span::is_defined).unwrap_or_default()
}

/// Drops everything that no entry point uses.
pub fn compact(module: &mut Module) {
    naga::compact::compact(module, naga::compact::KeepUnused::No);
}

pub fn add_global(
    module: &mut Module,
    space: naga::AddressSpace,
    binding: Option<naga::ResourceBinding>,
    ty: Handle<Type>,
) -> Global {
    let memory_decorations = naga::MemoryDecorations::empty();
    let global =
        naga::GlobalVariable { name: None, space, binding, ty, init: None, memory_decorations };
    module.global_variables.append(global, Span::UNDEFINED)
}

/// A binding for the next global that collides with none of the user's.
pub fn spare_binding(module: &Module) -> naga::ResourceBinding {
    let group = upright_core::MAX_GROUPS as u32 + 1;
    let mut bindings = module.global_variables.iter().filter_map(|(_, global)| global.binding);
    let last = bindings.rfind(|binding| binding.group == group);
    naga::ResourceBinding { group, binding: last.map_or(0, |last| last.binding + 1) }
}

/// The type of a member, element, column or component.
pub fn part_type(module: &mut Module, ty: Handle<Type>, index: u32) -> Option<Handle<Type>> {
    match module.types[ty].inner.component_type(index as usize)? {
        naga::proc::TypeResolution::Handle(part) => Some(part),
        naga::proc::TypeResolution::Value(part) => Some(add_type(module, part)),
    }
}

/// Scalars have none.
pub fn part_types(module: &mut Module, ty: Handle<Type>) -> Vec<Handle<Type>> {
    let count = module.types[ty].inner.components().unwrap_or(0);
    (0..count).filter_map(|index| part_type(module, ty, index)).collect()
}
