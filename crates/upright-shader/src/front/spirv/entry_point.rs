//! Reads one entry point into a module of its own.
//!
//! naga's entry points take arguments and return a result, where SPIR-V's use variables. So the
//! entry point is a wrapper, which fills the inputs, calls the shader, and returns the outputs.

use super::binary::{bad_operands, malformed, unsupported};
use super::body::{Body, Shared};
use super::constants::Constants;
use super::declarations::{Declarations, EntryPoint, WHOLE};
use super::defaults::Defaults;
use super::interface::{self, Leaf, Slot};
use super::types::Types;
use super::usage::Usage;
use super::variables::Variables;
use super::{function, lengths};
use crate::fault::{Outcome, refuse};
use crate::front::parsed::Parsed;
use crate::ir::{Builder, Expr, add_type};
use crate::limits::{self, Budget};
use crate::support;
use naga::{
    EarlyDepthTest, Expression, FunctionArgument, FunctionResult, Module, ScalarKind, ShaderStage,
    Span, Statement, StructMember, TypeInner,
};
use spirv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};
use std::collections::{HashMap, HashSet};

pub fn read_all(declarations: &Declarations, budget: &Budget) -> Outcome<Vec<Parsed>> {
    limits::check_entry_points(declarations.entry_points.len())?;
    if declarations.entry_points.is_empty() {
        refuse!(Span::UNDEFINED, "the SPIR-V has no entry point");
    }
    let sides = declarations.entry_points.iter().flat_map(|it| side_ids(declarations, it));
    let (defaults, usage) =
        (Defaults::new(declarations, sides.collect()), Usage::new(declarations, budget)?);
    let read = |entry| read(declarations, &defaults, &usage, entry, budget);
    declarations.entry_points.iter().map(read).collect()
}

fn read(
    declarations: &Declarations,
    defaults: &Defaults,
    usage: &Usage,
    entry: &EntryPoint,
    budget: &Budget,
) -> Outcome<Parsed> {
    budget.spend(declarations.globals.len())?;
    let stage = match ExecutionModel::from_u32(entry.model).ok_or_else(bad_operands)? {
        ExecutionModel::Vertex => ShaderStage::Vertex,
        ExecutionModel::Fragment => ShaderStage::Fragment,
        ExecutionModel::GLCompute => ShaderStage::Compute,
        other => return Err(unsupported(format_args!("OpEntryPoint: {other:?} shaders"))),
    };
    let (mut module, mut types) = (Module::default(), Types::new(declarations, defaults));
    lengths::word(&mut module);
    let constants = Constants::new(declarations, defaults, &mut types, &mut module)?;
    let (variables, functions) = (Variables::new(declarations, usage), HashMap::new());
    let mut shared =
        Shared { declarations, defaults, types, constants, variables, functions, depth: 0 };

    let is_early = mode(declarations, entry, ExecutionMode::EarlyFragmentTests).is_some();
    let mut made = naga::EntryPoint {
        name: entry.name.clone(),
        stage,
        early_depth_test: is_early.then_some(EarlyDepthTest::Force),
        workgroup_size: [0; 3],
        workgroup_size_overrides: None,
        function: wrapper(&mut shared, &mut module, budget, entry, stage)?,
        mesh_info: None,
        task_payload: None,
        incoming_ray_payload: None,
    };
    if stage == ShaderStage::Compute {
        workgroup_size(&mut shared, &mut module, budget, entry, &mut made)?;
    }
    let attributes = (stage == ShaderStage::Vertex)
        .then(|| interface::attributes(&mut shared, &mut module, &entry.interface))
        .transpose()?;
    module.entry_points.push(made);
    limits::check_module(&module)?;
    support::check_module(&module)?;
    lengths::let_arrays_follow(&mut shared, &mut module, budget)?;
    let layouts = shared.variables.finish(&mut module);
    Ok(Parsed { module, layouts, attributes, ..Parsed::default() })
}

/// The operands of an execution mode, if the entry point has it.
fn mode<'a>(all: &'a Declarations, entry: &EntryPoint, mode: ExecutionMode) -> Option<&'a [u32]> {
    all.modes.iter().find_map(|it| it.operands.strip_prefix(&[entry.function, mode as u32]))
}

/// The constants that give the workgroup's size, where it is not given by numbers.
fn side_ids(all: &Declarations, entry: &EntryPoint) -> Vec<u32> {
    let size = Some(spirv::BuiltIn::WorkgroupSize as u32);
    let constant = all.globals.iter().find(|(id, definition)| {
        definition.op.is_constant() && all.decoration(*id, WHOLE, Decoration::BuiltIn) == size
    });
    let sides = constant.and_then(|(_, definition)| definition.operands.get(2..));
    sides.or(mode(all, entry, ExecutionMode::LocalSizeId)).unwrap_or_default().into()
}

fn workgroup_size(
    shared: &mut Shared,
    module: &mut Module,
    budget: &Budget,
    entry: &EntryPoint,
    made: &mut naga::EntryPoint,
) -> Outcome {
    let missing = || malformed("a compute shader has no workgroup size");
    let ids = side_ids(shared.declarations, entry);
    let Ok(ids) = <[u32; 3]>::try_from(ids) else {
        let size =
            mode(shared.declarations, entry, ExecutionMode::LocalSize).ok_or_else(missing)?;
        made.workgroup_size = size.try_into().map_err(|_| missing())?;
        return Ok(());
    };
    for (axis, id) in ids.into_iter().enumerate() {
        made.workgroup_size[axis] = shared.defaults.value(id).ok_or_else(missing)?;
        if shared.defaults.may_change(id) {
            let side = lengths::formula(shared, module, budget, id)?;
            made.workgroup_size_overrides.get_or_insert_default()[axis] = Some(side);
        }
    }
    Ok(())
}

fn wrapper(
    shared: &mut Shared,
    module: &mut Module,
    budget: &Budget,
    entry: &EntryPoint,
    stage: ShaderStage,
) -> Outcome<naga::Function> {
    let main = function::instance(shared, module, budget, (entry.function, Vec::new()))?;
    let mut slots = |class| interface::slots(shared, module, (stage, &entry.interface), class);
    let (inputs, outputs) = (slots(StorageClass::Input)?, slots(StorageClass::Output)?);
    let span = module.functions.get_span(main);
    let to = Builder::new(module, budget, naga::Function::default());
    let body = &mut Body::new(to, shared, HashSet::new());
    body.to.span = span;

    initialise(body)?;
    inputs.into_iter().try_for_each(|slot| take_input(body, slot))?;
    body.to.push(Statement::Call { function: main, arguments: Vec::new(), result: None });
    let (mut members, mut components, mut offset) = (Vec::new(), Vec::new(), 0);
    for slot in outputs {
        components.push(give_output(body, &slot)?);
        let bytes = slot.ty.size(body.to.module.to_ctx());
        let (ty, binding) = (add_type(body.to.module, slot.ty), Some(slot.binding));
        members.push(StructMember { name: None, ty, binding, offset });
        offset = offset.saturating_add(bytes.next_multiple_of(16));
    }
    let result = TypeInner::Struct { members, span: offset };
    let ty = (offset > 0).then(|| add_type(body.to.module, result));
    body.to.function.result = ty.map(|ty| FunctionResult { ty, binding: None });
    let value = ty.map(|ty| body.to.add(Expression::Compose { ty, components }));
    body.to.push(Statement::Return { value });
    body.to.check().map(|()| std::mem::take(&mut body.to.function))
}

/// Stores the first values of private and output variables. The others start as zero.
fn initialise(body: &mut Body) -> Outcome {
    let used = &body.shared.variables.used;
    let initialised = Vec::from_iter(body.shared.declarations.variables().filter_map(|it| {
        let is_used = used.range((it.id, 0)..=(it.id, WHOLE)).next().is_some();
        let is_needed =
            it.class == StorageClass::Output || it.class == StorageClass::Private && is_used;
        Some((it.id, it.initialiser.filter(|_| is_needed)?))
    }));
    function::derive_constants(body, initialised.iter().map(|it| it.1))?;
    for (variable, value) in initialised {
        let (pointer, value) = (body.spell(&body.place(variable)?)?, body.value(value)?);
        body.store(pointer, value);
    }
    Ok(())
}

fn pointer(body: &mut Body, leaf: &Leaf) -> Outcome<Expr> {
    let whole = body.spell(&body.place(leaf.variable)?)?;
    Ok(leaf.path.iter().fold(whole, |pointer, &index| body.to.part(pointer, index)))
}

/// The components of its slot that a leaf takes.
fn range(body: &Body, leaf: &Leaf) -> std::ops::Range<usize> {
    let count = body.to.module.types[leaf.ty].inner.components().unwrap_or(1);
    leaf.component as usize..(leaf.component + count) as usize
}

fn is_packed(slot: &Slot) -> bool {
    slot.leaves.iter().any(|leaf| leaf.component > 0)
}

fn take_input(body: &mut Body, slot: Slot) -> Outcome {
    let is_packed = is_packed(&slot);
    let (ty, arguments) = (add_type(body.to.module, slot.ty), &mut body.to.function.arguments);
    let index = arguments.len() as u32;
    arguments.push(FunctionArgument { name: None, ty, binding: Some(slot.binding) });
    let argument = body.to.add(Expression::FunctionArgument(index));
    for leaf in &slot.leaves {
        let mut value = argument;
        if leaf.is_sample_position {
            let [x, y] = [0, 1].map(|index| body.to.part(argument, index));
            let position = body.vector(&[x, y])?;
            value = body.to.math(naga::MathFunction::Fract, &[position]);
        } else if is_packed {
            let components = body.components(argument);
            value = body.vector(components.get(range(body, leaf)).ok_or_else(bad_operands)?)?;
        }
        let kind = body.to.module.types[leaf.ty].inner.scalar_kind().unwrap_or(ScalarKind::Float);
        let (pointer, value) = (pointer(body, leaf)?, body.signed_as(value, kind));
        body.store(pointer, value);
    }
    Ok(())
}

fn give_output(body: &mut Body, slot: &Slot) -> Outcome<Expr> {
    let ty = add_type(body.to.module, slot.ty.clone());
    let mut whole = body.to.add(Expression::ZeroValue(ty));
    for leaf in &slot.leaves {
        let pointer = pointer(body, leaf)?;
        let value = body.to.load(pointer);
        let value = body.signed_as(value, slot.ty.scalar_kind().unwrap_or(ScalarKind::Float));
        if !is_packed(slot) {
            return Ok(value);
        }
        let (mut components, own) = (body.components(whole), body.components(value));
        let taken = components.get_mut(range(body, leaf)).ok_or_else(bad_operands)?;
        taken.iter_mut().zip(own).for_each(|(component, own)| *component = own);
        whole = body.vector(&components)?;
    }
    Ok(whole)
}
