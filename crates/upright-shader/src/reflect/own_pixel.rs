//! Finds the textures that a fragment shader only loads at its own pixel.
//!
//! It follows the position's x and y through the code, as if running it: into calls, through
//! variables, and through whatever keeps a number within its pixel. A variable that a branch, loop
//! or call may have changed is forgotten, so it can miss such a texture but never invents one.

use crate::ir::{self, Expr, Global, Uses};
use naga::{
    Binding, Block, BuiltIn, Expression, Function, ImageClass, ImageDimension, MathFunction,
    Module, Scalar, ShaderStage, Statement, TypeInner,
};
use std::collections::{BTreeSet, HashMap};

/// The statements that are followed before it gives up. Calls and nested loops multiply them.
const FUEL: usize = 100_000;

pub fn own_pixel_textures(module: &Module, uses: &Uses) -> BTreeSet<Global> {
    let naga::EntryPoint { stage, function, .. } = &module.entry_points[0];
    // A second output cannot move to another location, as colours do on GL's tile.
    let has_second_output =
        ir::has_binding(module, |it| matches!(it, Binding::Location { blend_src: Some(_), .. }));
    if *stage != ShaderStage::Fragment || ir::is_per_sample(module) || has_second_output {
        return BTreeSet::new();
    }
    let is_plain = |global: &Global| {
        let ty = &module.types[module.global_variables[*global].ty].inner;
        let TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class } = *ty else {
            return false;
        };
        matches!(
            class,
            ImageClass::Sampled { multi: false, .. } | ImageClass::Depth { multi: false }
        ) && !uses.sampled.iter().any(|pair| pair.0 == *global)
    };
    let textures: BTreeSet<_> =
        uses.loaded.difference(&uses.levelled).copied().filter(is_plain).collect();
    let mut walk = Walk {
        module,
        textures,
        variables: HashMap::new(),
        stored: Vec::new(),
        frames: 0,
        fuel: FUEL,
    };
    let arguments =
        function.arguments.iter().map(|it| input(module, &module.types[it.ty].inner, &it.binding));
    walk.call(function, arguments.collect());
    walk.textures
}

fn input(module: &Module, ty: &TypeInner, binding: &Option<Binding>) -> Known {
    match (binding, ty) {
        (Some(Binding::BuiltIn(BuiltIn::Position { .. })), _) => {
            Known::Vector([Some(Axis::X), Some(Axis::Y), None, None], 4)
        }
        (None, TypeInner::Struct { members, .. }) => Known::Inputs(
            members
                .iter()
                .map(|it| input(module, &module.types[it.ty].inner, &it.binding))
                .collect(),
        ),
        _ => Known::Nothing,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Global(Global),
    /// Of the call with this number.
    Local(usize, usize),
}

#[derive(Clone, PartialEq)]
enum Known {
    Nothing,
    /// So many numbers, one for a scalar. Those with an axis truncate to the pixel's column or row.
    Vector([Option<Axis>; 4], usize),
    /// The entry point's struct of inputs.
    Inputs(Vec<Known>),
    /// A pointer into a variable, and the members or components that lead there, if they are known.
    Pointer(Variable, Option<Vec<u32>>),
}

impl Known {
    fn part(&self, index: u32) -> Self {
        match self {
            Self::Vector(axes, _) => Self::Vector([axes[index as usize % 4], None, None, None], 1),
            Self::Inputs(members) => members.get(index as usize).cloned().unwrap_or(Self::Nothing),
            Self::Pointer(variable, path) => {
                Self::Pointer(*variable, path.as_ref().map(|path| [&path[..], &[index]].concat()))
            }
            Self::Nothing => Self::Nothing,
        }
    }
}

struct Walk<'a> {
    module: &'a Module,
    /// Those that nothing has ruled out yet.
    textures: BTreeSet<Global>,
    variables: HashMap<Variable, Known>,
    /// Every variable that has been stored to, in order.
    stored: Vec<Variable>,
    frames: usize,
    fuel: usize,
}

struct Frame<'a> {
    function: &'a Function,
    number: usize,
    arguments: Vec<Known>,
    values: HashMap<Expr, Known>,
    result: Option<Known>,
}

impl<'a> Walk<'a> {
    fn call(&mut self, function: &'a Function, arguments: Vec<Known>) -> Known {
        self.frames += 1;
        let mut frame = Frame {
            function,
            number: self.frames,
            arguments,
            values: HashMap::new(),
            result: None,
        };
        self.branch(&mut frame, &function.body);
        frame.result.unwrap_or(Known::Nothing)
    }

    /// Follows a block that may not run, or not to its end.
    fn branch(&mut self, frame: &mut Frame<'a>, block: &Block) {
        let before = self.stored.len();
        block.iter().for_each(|statement| self.statement(frame, statement));
        for variable in &self.stored[before..] {
            self.variables.remove(variable);
        }
        self.spend(self.stored.len() - before);
    }

    fn spend(&mut self, work: usize) {
        self.fuel = self.fuel.saturating_sub(work);
        if self.fuel == 0 {
            self.textures.clear();
        }
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &Statement) {
        self.spend(1);
        match *statement {
            _ if self.textures.is_empty() => {}
            Statement::Emit(ref range) => {
                for expr in range.clone() {
                    let value = self.evaluate(frame, expr);
                    frame.values.insert(expr, value);
                }
            }
            Statement::Store { pointer, value } => {
                if let Known::Pointer(variable, path) = self.value(frame, pointer) {
                    let is_whole = path.is_some_and(|path| path.is_empty());
                    let value = if is_whole { self.value(frame, value) } else { Known::Nothing };
                    self.variables.insert(variable, value);
                    self.stored.push(variable);
                }
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|&it| self.value(frame, it)).collect();
                let value = self.call(&self.module.functions[function], arguments);
                frame.values.extend(result.map(|result| (result, value)));
            }
            Statement::Return { value: Some(value) } => {
                let value = self.value(frame, value);
                let agrees = frame.result.as_ref().is_none_or(|other| *other == value);
                frame.result = Some(if agrees { value } else { Known::Nothing });
            }
            _ => {
                // The second round of a loop sees what the first has changed.
                let rounds = if matches!(statement, Statement::Loop { .. }) { 2 } else { 1 };
                for block in ir::inner_blocks(statement).repeat(rounds) {
                    self.branch(frame, block);
                }
            }
        }
    }

    fn value(&self, frame: &Frame, expr: Expr) -> Known {
        let whole = |variable| Known::Pointer(variable, Some(Vec::new()));
        match frame.function.expressions[expr] {
            Expression::FunctionArgument(index) => frame.arguments[index as usize].clone(),
            // Other invocations may change any other.
            Expression::GlobalVariable(global)
                if self.module.global_variables[global].space == naga::AddressSpace::Private =>
            {
                whole(Variable::Global(global))
            }
            Expression::LocalVariable(local) => whole(Variable::Local(frame.number, local.index())),
            _ => frame.values.get(&expr).cloned().unwrap_or(Known::Nothing),
        }
    }

    fn evaluate(&mut self, frame: &Frame, expr: Expr) -> Known {
        let value = |expr| self.value(frame, expr);
        match frame.function.expressions[expr] {
            Expression::AccessIndex { base, index } => value(base).part(index),
            Expression::Access { base, .. } => match value(base) {
                Known::Pointer(variable, _) => Known::Pointer(variable, None),
                _ => Known::Nothing,
            },
            Expression::Load { pointer } => match value(pointer) {
                Known::Pointer(variable, Some(path)) => {
                    let whole = self.variables.get(&variable).cloned().unwrap_or(Known::Nothing);
                    path.into_iter().fold(whole, |value, index| value.part(index))
                }
                _ => Known::Nothing,
            },
            Expression::Swizzle { size, vector, pattern } => match value(vector) {
                Known::Vector(axes, _) => {
                    Known::Vector(pattern.map(|at| axes[at as usize]), size as usize)
                }
                _ => Known::Nothing,
            },
            Expression::Compose { ty, ref components } => {
                let TypeInner::Vector { size, .. } = self.module.types[ty].inner else {
                    return Known::Nothing;
                };
                // After a part of unknown length, the places of the others are unknown too.
                let parts = components.iter().map_while(|&part| match value(part) {
                    Known::Vector(axes, count) => Some(axes.into_iter().take(count)),
                    _ => None,
                });
                let mut axes = parts.flatten();
                Known::Vector([(); 4].map(|()| axes.next().flatten()), size as usize)
            }
            Expression::As { expr, target: Scalar::I32 | Scalar::U32 | Scalar::F32 }
            | Expression::Math {
                fun: MathFunction::Floor | MathFunction::Trunc, arg: expr, ..
            } => value(expr),
            Expression::Bitcast { expr, ty } if self.is_integer(frame, expr) => {
                let is_integer =
                    matches!(self.module.types[ty].inner.scalar(), Some(Scalar::I32 | Scalar::U32));
                if is_integer { value(expr) } else { Known::Nothing }
            }
            Expression::ImageLoad { coordinate, .. }
                if matches!(
                    value(coordinate),
                    Known::Vector([Some(Axis::X), Some(Axis::Y), ..], 2)
                ) =>
            {
                Known::Nothing
            }
            Expression::ImageLoad { image, .. } | Expression::ImageQuery { image, .. } => {
                ir::root(frame.function, image)
                    .inspect(|texture| _ = self.textures.remove(texture));
                Known::Nothing
            }
            _ => Known::Nothing,
        }
    }

    /// Whether it has just been converted to an integer, so that its bits are its value.
    fn is_integer(&self, frame: &Frame, expr: Expr) -> bool {
        matches!(
            frame.function.expressions[expr],
            Expression::As { target: Scalar::I32 | Scalar::U32, .. }
        )
    }
}
