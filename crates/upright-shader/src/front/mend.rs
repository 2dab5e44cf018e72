//! Mends what naga's GLSL and SPIR-V parsers share: their IR assumes WGSL's rules.

use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Pass, Uses, add_type};
use crate::limits::Budget;
use naga::{
    ArraySize, Barrier, Binding, Expression, FunctionArgument, FunctionResult, Handle, ImageQuery,
    Interpolation, MathFunction, Module, PredeclaredType, Scalar, ScalarKind, ShaderStage, Span,
    Statement, StructMember, Type, TypeInner, VectorSize,
};

/// More than any device has.
const MAX_LOCATIONS: usize = 256;

pub fn module(module: &mut Module, is_spirv: bool, budget: &Budget) -> Outcome {
    ir::rewrite_all(module, budget, &mut Meanings { is_spirv })?;
    drop_early_tests(module)?;
    (0..module.entry_points.len()).try_for_each(|index| flatten_interface(module, index, budget))
}

/// Fragment shaders write no storage, so early tests show only with `discard` or a written depth.
fn drop_early_tests(module: &mut Module) -> Outcome {
    let mut discards = false;
    for function in ir::functions(module) {
        ir::each_statement(&function.body, &mut |statement| {
            discards |= matches!(statement, Statement::Kill)
        });
    }
    for index in 0..module.entry_points.len() {
        let is_early = module.entry_points[index].early_depth_test.take().is_some();
        let [_, outputs] = ir::interface(module, &module.entry_points[index].function);
        if is_early
            && (discards || outputs.iter().any(|(binding, _)| binding.to_built_in().is_some()))
        {
            refuse!(
                Span::UNDEFINED,
                "WebGL2 cannot test early before a discard or a written depth; remove \
                 early_fragment_tests"
            );
        }
    }
    Ok(())
}

struct Meanings {
    is_spirv: bool,
}

impl Pass for Meanings {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        match expression {
            // The layer is the nearest one, not the one below.
            Expression::ImageSample { array_index: Some(ref mut layer), .. } => {
                if let Expression::As { expr, target } = to.function.expressions[*layer]
                    && to.ty(expr).scalar_kind() == Some(ScalarKind::Float)
                {
                    let nearest = to.math(MathFunction::Round, &[expr]);
                    *layer = to.convert(nearest, target);
                }
            }
            Expression::Math {
                fun: fun @ (MathFunction::Frexp | MathFunction::Modf), arg, ..
            } => {
                if let Some((size, scalar)) = to.ty(arg).vector_size_and_scalar() {
                    to.module.generate_predeclared_type(match fun {
                        MathFunction::Frexp => PredeclaredType::FrexpResult { size, scalar },
                        _ => PredeclaredType::ModfResult { size, scalar },
                    });
                }
            }
            // An array's size includes its layers.
            Expression::ImageQuery { image, query: ImageQuery::Size { .. } }
                if self.is_spirv
                    && matches!(to.ty(image), TypeInner::Image { arrayed: true, .. }) =>
            {
                let parts =
                    [expression, Expression::ImageQuery { image, query: ImageQuery::NumLayers }];
                let parts = parts.map(|part| to.add(part)).into();
                return Ok(to.compose(Scalar::U32.to_inner_vector(VectorSize::Tri), parts));
            }
            _ => {}
        }
        Ok(to.add(expression))
    }

    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::ControlBarrier(flags) | Statement::MemoryBarrier(flags) = &mut statement {
            flags.remove(Barrier::SUB_GROUP);
        }
        if !matches!(statement, Statement::MemoryBarrier(flags) if flags.is_empty()) {
            to.push(statement);
        }
        Ok(())
    }
}

/// A scalar or vector of the interface, with the indices that lead to it.
struct Leaf {
    path: Vec<u32>,
    ty: Handle<Type>,
    binding: Binding,
}

/// Gives each column, element and member of an input or output a location of its own.
fn flatten_interface(module: &mut Module, index: usize, budget: &Budget) -> Outcome {
    let old = std::mem::take(&mut module.entry_points[index].function);
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for (at, argument) in (0..).zip(&old.arguments) {
        leaves(module, argument.ty, &mut argument.binding.clone(), &mut vec![at], &mut inputs)?;
    }
    if let Some(result) = &old.result {
        leaves(module, result.ty, &mut result.binding.clone(), &mut Vec::new(), &mut outputs)?;
    }
    let entry = &module.entry_points[index];
    let unwritten = (entry.stage == ShaderStage::Fragment).then(|| Uses::of(module));
    let argument = |leaf: &Leaf| FunctionArgument {
        name: None,
        ty: leaf.ty,
        binding: Some(leaf.binding.clone()),
    };
    let arguments = inputs.iter().map(argument).collect();
    let mut pass = Flatten { old: &old, inputs, outputs, uses: unwritten, result: None };
    let mut new = ir::rewrite(module, budget, &old, arguments, &mut pass)?;
    new.result = pass.result.map(|ty| FunctionResult { ty, binding: None });
    module.entry_points[index].function = new;
    Ok(())
}

/// `binding` is that of the next leaf.
fn leaves(
    module: &mut Module,
    ty: Handle<Type>,
    binding: &mut Option<Binding>,
    path: &mut Vec<u32>,
    found: &mut Vec<Leaf>,
) -> Outcome {
    let inner = module.types[ty].inner.clone();
    let count = match inner {
        TypeInner::Array { size: ArraySize::Constant(count), .. } => count.get(),
        TypeInner::Matrix { .. } | TypeInner::Struct { .. } => inner.components().unwrap_or(0),
        _ => {
            let Some(mut own) = binding.clone().filter(|_| found.len() < MAX_LOCATIONS) else {
                refuse!(Span::UNDEFINED, "an input or output has no location, or takes too many");
            };
            if let Some(Binding::Location { location, .. }) = binding {
                *location = location.saturating_add(1);
            }
            if let Binding::Location { interpolation, .. } = &mut own {
                let is_float = inner.scalar_kind() == Some(ScalarKind::Float);
                *interpolation = if is_float {
                    interpolation.or(Some(Interpolation::Perspective))
                } else {
                    Some(Interpolation::Flat)
                };
            }
            found.push(Leaf { path: path.clone(), ty, binding: own });
            return Ok(());
        }
    };
    for index in 0..count {
        if let TypeInner::Struct { members, .. } = &inner {
            *binding = members[index as usize].binding.clone().or(binding.take());
        }
        let Some(part) = ir::part_type(module, ty, index) else { break };
        path.push(index);
        leaves(module, part, binding, path, found)?;
        path.pop();
    }
    Ok(())
}

struct Flatten<'a> {
    old: &'a naga::Function,
    inputs: Vec<Leaf>,
    outputs: Vec<Leaf>,
    /// In a fragment shader, to find the outputs that are declared but never written.
    uses: Option<Uses>,
    result: Option<Handle<Type>>,
}

impl Flatten<'_> {
    fn input(&self, to: &mut Builder, ty: Handle<Type>, path: &mut Vec<u32>) -> Expr {
        if let Some(at) = self.inputs.iter().position(|leaf| leaf.path == *path) {
            return to.add(Expression::FunctionArgument(at as u32));
        }
        let mut components = Vec::new();
        for (index, part) in (0..).zip(ir::part_types(to.module, ty)) {
            path.push(index);
            components.push(self.input(to, part, path));
            path.pop();
        }
        to.add(Expression::Compose { ty, components })
    }

    fn is_written(&self, to: &Builder, value: Expr) -> bool {
        let (Some(uses), &Expression::Load { pointer }) =
            (&self.uses, &to.function.expressions[value])
        else {
            return true;
        };
        to.as_global(pointer).is_none_or(|global| uses.written.contains_key(&global))
    }
}

impl Pass for Flatten<'_> {
    fn expression(&mut self, to: &mut Builder, expression: Expression) -> Outcome<Expr> {
        let Expression::FunctionArgument(index) = expression else { return Ok(to.add(expression)) };
        Ok(self.input(to, self.old.arguments[index as usize].ty, &mut vec![index]))
    }

    fn statement(&mut self, to: &mut Builder, mut statement: Statement) -> Outcome {
        if let Statement::Return { value: returned @ Some(_) } = &mut statement {
            let (mut members, mut components) = (Vec::new(), Vec::new());
            for Leaf { path, ty, binding } in &self.outputs {
                let value = returned
                    .map(|whole| path.iter().fold(whole, |value, &index| to.part(value, index)));
                if let Some(value) = value.filter(|&value| self.is_written(to, value)) {
                    let offset = 16 * members.len() as u32;
                    members.push(StructMember {
                        name: None,
                        ty: *ty,
                        binding: Some(binding.clone()),
                        offset,
                    });
                    components.push(value);
                }
            }
            let span = 16 * members.len() as u32;
            self.result =
                (span > 0).then(|| add_type(to.module, TypeInner::Struct { members, span }));
            *returned = self.result.map(|ty| to.add(Expression::Compose { ty, components }));
        }
        to.push(statement);
        Ok(())
    }
}
