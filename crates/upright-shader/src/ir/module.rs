//! Small questions about a module, and small additions to one.

use naga::{
    Arena, Binding, Block, BuiltIn, Expression, Function, Handle, Literal, Module, Span, Statement,
    Type, TypeInner,
};
use upright_core::shader::DrawValue;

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

/// Whether an input or output of the only entry point is `wanted`.
pub fn has_binding(module: &Module, wanted: impl Fn(&Binding) -> bool) -> bool {
    let interface = interface(module, &module.entry_points[0].function);
    interface.iter().flatten().any(|(binding, _)| wanted(binding))
}

/// Whether the only entry point runs, or has an output interpolated, at each sample.
pub fn is_per_sample(module: &Module) -> bool {
    has_binding(module, |binding| {
        matches!(
            binding,
            Binding::BuiltIn(BuiltIn::SampleIndex)
                | Binding::Location { sampling: Some(naga::Sampling::Sample), .. }
        )
    })
}

pub fn draw_value(built_in: BuiltIn) -> Option<DrawValue> {
    Some(match built_in {
        BuiltIn::VertexIndex => DrawValue::VertexIndex,
        BuiltIn::InstanceIndex => DrawValue::InstanceIndex,
        BuiltIn::BaseVertex => DrawValue::BaseVertex,
        BuiltIn::BaseInstance => DrawValue::FirstInstance,
        BuiltIn::DrawIndex => DrawValue::DrawIndex,
        BuiltIn::ViewIndex => DrawValue::ViewIndex,
        _ => return None,
    })
}

/// Whether it is a texture, a sampler or an array of those, which no variable can hold.
pub fn is_handle(ty: &TypeInner) -> bool {
    matches!(
        ty,
        TypeInner::Image { .. } | TypeInner::Sampler { .. } | TypeInner::BindingArray { .. }
    )
}

/// A variable's type, or its elements' if it is an array of bindings.
pub fn resource_type(module: &Module, global: Global) -> &TypeInner {
    match &module.types[module.global_variables[global].ty].inner {
        TypeInner::BindingArray { base, .. } => &module.types[*base].inner,
        other => other,
    }
}

pub fn set_resource_type(module: &mut Module, global: Global, inner: TypeInner) {
    let mut whole = module.types[module.global_variables[global].ty].clone();
    let mut ty = add_type(module, inner);
    if let TypeInner::BindingArray { base, .. } = &mut whole.inner {
        *base = ty;
        ty = module.types.insert(whole, Span::UNDEFINED);
    }
    module.global_variables[global].ty = ty;
}

/// The bits of a scalar that is known now. A half has those of its `f32`.
pub fn bits(module: &Module, arena: &Arena<Expression>, expr: Expr) -> Option<u32> {
    match arena[expr] {
        Expression::Constant(constant) => {
            bits(module, &module.global_expressions, module.constants[constant].init)
        }
        Expression::Bitcast { expr, ty } if module.types[ty].inner.components().is_none() => {
            bits(module, arena, expr)
        }
        Expression::ZeroValue(ty) => {
            matches!(module.types[ty].inner, TypeInner::Scalar(_)).then_some(0)
        }
        Expression::Literal(Literal::U32(value)) => Some(value),
        Expression::Literal(Literal::I32(value)) => Some(value as u32),
        Expression::Literal(Literal::Bool(value)) => Some(value.into()),
        Expression::Literal(Literal::F32(value)) => Some(value.to_bits()),
        Expression::Literal(Literal::F16(value)) => Some(value.to_f32().to_bits()),
        _ => None,
    }
}

/// The components of a constant. `i32::MAX` stands for one that is not.
pub fn integers(module: &Module, arena: &Arena<Expression>, expr: Expr) -> Vec<i32> {
    let zeros = |ty: &TypeInner| vec![0; ty.components().unwrap_or(1) as usize];
    match arena[expr] {
        Expression::Literal(Literal::I32(value)) => vec![value],
        Expression::ZeroValue(ty) => zeros(&module.types[ty].inner),
        Expression::Constant(constant) => {
            integers(module, &module.global_expressions, module.constants[constant].init)
        }
        Expression::Splat { size, value } => integers(module, arena, value).repeat(size as usize),
        Expression::Compose { ref components, .. } => {
            components.iter().flat_map(|&part| integers(module, arena, part)).collect()
        }
        _ => vec![i32::MAX],
    }
}

pub fn discards(module: &Module) -> bool {
    let mut found = false;
    for function in functions(module) {
        each_statement(&function.body, &mut |it| found |= matches!(it, Statement::Kill));
    }
    found
}
