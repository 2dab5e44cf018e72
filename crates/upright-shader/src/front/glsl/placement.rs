//! Numbers what GLSL for OpenGL leaves to the linker.
//!
//! Attributes, colours, samplers and blocks take the lowest free numbers in the order of their
//! declarations, and varyings in the order of their names. Loose uniforms become the per-draw
//! uniforms, in the std140 layout. Where two stages are placed together, the vertex shader's
//! declarations come first, and what has one name gets one place.

use super::dialect::RENAMED;
use super::expanded::Declared;
use crate::fault::{Fault, Outcome, fault, refuse};
use crate::front::spirv::{Declarations, Defaults, Types, Variable, WHOLE};
use crate::layout::{Layout, Rule, round_up};
use naga::{Handle, Module, ShaderStage, Span, Type, TypeInner};
use spirv::{Decoration, StorageClass};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// glslang's name for the block of loose uniforms.
const LOOSE: &str = "gl_DefaultUniformBlock";

/// More than any device has; it bounds the search for free ones.
const MAX_LOCATIONS: u32 = 256;

/// A compiled shader whose globals are yet to be placed.
pub struct Unit {
    pub stage: ShaderStage,
    pub module: Declarations,
    /// Set by [`place`] if anything was placed by name. A fragment shader lists only the inputs that
    /// were.
    pub varying_names: Option<Vec<(u32, String)>>,
    globals: Vec<Global>,
}

#[derive(Clone)]
struct Global {
    variable: Variable,
    /// For a block, the name of its type, by which OpenGL matches it.
    name: String,
    binding: Option<u32>,
    location: Option<u32>,
    is_built_in: bool,
}

impl Unit {
    /// Also gives each variable the place of its declaration, and each name its spelling back.
    pub fn new(
        stage: ShaderStage,
        mut module: Declarations,
        declared: &HashMap<&str, Declared>,
    ) -> Self {
        let mut globals = Vec::new();
        for variable in Vec::from_iter(module.variables()) {
            let (id, ty) = (variable.id, module.element(variable.ty));
            let is_block = [Decoration::Block, Decoration::BufferBlock]
                .into_iter()
                .any(|decoration| module.decoration(ty, WHOLE, decoration).is_some());
            let name = module.name(if is_block { ty } else { id }, WHOLE).unwrap_or_default();
            // A sampler in a struct is named by its path, and loose uniforms by the first of them.
            let first = if name == LOOSE { module.name(ty, 0) } else { None };
            let root = first.as_ref().unwrap_or(&name).split(['.', '[']).next();
            let declared = root.and_then(|root| declared.get(root));
            let span = declared.map_or(Span::UNDEFINED, |it| it.span);
            module.set_span(id, span);
            let either = |decoration| {
                module.decoration(id, WHOLE, decoration).or(module.decoration(ty, 0, decoration))
            };
            let has_binding = name != LOOSE && declared.is_none_or(|it| it.has_binding);
            let global = Global {
                variable: Variable { span, ..variable },
                name: name.replace(RENAMED, ""),
                binding: either(Decoration::Binding).filter(|_| has_binding),
                location: either(Decoration::Location),
                is_built_in: either(Decoration::BuiltIn).is_some(),
            };
            globals.push((declared.map(|it| it.order), global));
        }
        module.names.values_mut().for_each(|name| *name = name.replace(RENAMED, ""));
        globals.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
        let globals = globals.into_iter().map(|it| it.1).collect();
        Self { stage, module, varying_names: None, globals }
    }

    fn of_class(&self, wanted: impl Fn(StorageClass) -> bool) -> Vec<Global> {
        let is_wanted = |it: &&Global| wanted(it.variable.class) && !it.is_built_in;
        self.globals.iter().filter(is_wanted).cloned().collect()
    }

    fn varying_class(&self) -> StorageClass {
        if self.stage == ShaderStage::Vertex { StorageClass::Output } else { StorageClass::Input }
    }

    fn types(&self, ids: impl Iterator<Item = u32>) -> Outcome<(Module, Vec<Handle<Type>>)> {
        let (defaults, mut scratch) = (Defaults::new(&self.module, Vec::new()), Module::default());
        let mut types = Types::new(&self.module, &defaults);
        let handles = ids.map(|id| types.get(&mut scratch, id)).collect::<Outcome<_>>()?;
        Ok((scratch, handles))
    }

    /// Each input or output of a class, with the number of locations that it takes.
    fn measured(&self, class: StorageClass) -> Outcome<Vec<(Global, u32)>> {
        let globals = self.of_class(|other| other == class);
        let (scratch, types) = self.types(globals.iter().map(|it| it.variable.ty))?;
        Ok(globals.into_iter().zip(types.into_iter().map(|ty| locations(&scratch, ty))).collect())
    }
}

/// A fault comes with the index of its unit.
pub fn place(units: &mut [Unit]) -> Result<(), (usize, Fault)> {
    let mut placed = Placed::default();
    for (index, unit) in units.iter().enumerate() {
        placed.reserve(unit).map_err(|fault| (index, fault))?;
    }
    let (is_linked, mut is_by_name) = (units.len() > 1, false);
    for (index, unit) in units.iter_mut().enumerate() {
        is_by_name |= placed.place(unit, is_linked).map_err(|fault| (index, fault))?;
    }
    units.iter_mut().filter(|_| !is_by_name).for_each(|unit| unit.varying_names = None);
    Ok(())
}

/// What the stages have taken so far.
#[derive(Default)]
struct Placed {
    slots: BTreeSet<(u32, u32)>,
    resources: HashMap<String, (u32, u32)>,
    locations: BTreeSet<u32>,
    varyings: HashMap<String, u32>,
    /// Each loose uniform's offset, and its type as text.
    uniforms: HashMap<String, (u32, String)>,
    uniform_bytes: u32,
}

fn is_resource(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, UniformConstant | Uniform | StorageBuffer)
}

fn group(unit: &Unit, global: &Global) -> u32 {
    unit.module.decoration(global.variable.id, WHOLE, Decoration::DescriptorSet).unwrap_or(0)
}

impl Placed {
    /// Notes the numbers that the source gives.
    fn reserve(&mut self, unit: &Unit) -> Outcome {
        for global in unit.of_class(is_resource) {
            if let Some(slot) = global.binding.map(|binding| (group(unit, &global), binding)) {
                self.slots.insert(slot);
                self.resources.insert(global.name, slot);
            }
        }
        for (global, count) in unit.measured(unit.varying_class())? {
            if let Some(first) = global.location {
                self.locations.extend(first..first + count);
                if unit.stage == ShaderStage::Vertex {
                    self.varyings.insert(global.name, first);
                }
            }
        }
        Ok(())
    }

    /// Returns whether anything was left for the stages to match by name.
    fn place(&mut self, unit: &mut Unit, is_linked: bool) -> Outcome<bool> {
        let mut is_by_name = false;
        for global in unit.of_class(is_resource).iter().filter(|it| it.binding.is_none()) {
            is_by_name = true;
            if global.name == LOOSE {
                self.place_uniforms(unit, global.variable)?;
                continue;
            }
            let (own, slots) = (group(unit, global), &mut self.slots);
            let (group, binding) =
                *self.resources.entry(global.name.clone()).or_insert_with(|| {
                    (own, (0..).find(|&binding| slots.insert((own, binding))).unwrap_or(0))
                });
            unit.module.decorate(global.variable.id, WHOLE, Decoration::DescriptorSet, group);
            unit.module.decorate(global.variable.id, WHOLE, Decoration::Binding, binding);
        }

        let is_vertex = unit.stage == ShaderStage::Vertex;
        let outer =
            unit.measured(if is_vertex { StorageClass::Input } else { StorageClass::Output })?;
        let numbered =
            outer.iter().filter_map(|(it, count)| Some(it.location?..it.location? + count));
        let mut taken = numbered.flatten().collect();
        for (global, count) in outer.iter().filter(|it| it.0.location.is_none()) {
            let first = take(&mut taken, *count, global.variable.span)?;
            unit.module.decorate(global.variable.id, WHOLE, Decoration::Location, first);
        }

        let (mut varyings, mut names) = (unit.measured(unit.varying_class())?, BTreeMap::new());
        varyings.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        for (Global { variable, name, location, .. }, count) in varyings {
            if let Some(first) = location {
                names.extend(
                    is_vertex
                        .then(|| (first..first + count).map(|at| (at, name.clone())))
                        .into_iter()
                        .flatten(),
                );
                continue;
            }
            is_by_name = true;
            let first = match self.varyings.get(&name) {
                Some(&first) => first,
                None if is_linked && !is_vertex && unit.module.is_used(variable.id) => {
                    refuse!(variable.span, "the vertex shader has no output named {name}")
                }
                None => take(&mut self.locations, count, variable.span)?,
            };
            self.varyings.insert(name.clone(), first);
            unit.module.decorate(variable.id, WHOLE, Decoration::Location, first);
            names.extend((first..first + count).map(|location| (location, name.clone())));
        }
        unit.varying_names = Some(names.into_iter().collect());
        Ok(is_by_name)
    }

    fn place_uniforms(&mut self, unit: &mut Unit, block: Variable) -> Outcome {
        let (scratch, types) = unit.types(unit.module.members(block.ty).iter().copied())?;
        for (index, ty) in (0..).zip(types) {
            let name = unit.module.name(block.ty, index).unwrap_or_default();
            let layout = Layout::new(&scratch, ty, Rule::Std140, false);
            let shape = format!("{layout:?} {:?}", scratch.types[ty].inner.scalar());
            let (offset, other) = self.uniforms.entry(name.clone()).or_insert_with(|| {
                let offset = round_up(self.uniform_bytes, layout.align);
                self.uniform_bytes = offset.saturating_add(layout.size);
                (offset, shape.clone())
            });
            if *other != shape {
                refuse!(block.span, "the uniform {name} has another type in the vertex shader");
            }
            unit.module.decorate(block.ty, index, Decoration::Offset, *offset);
        }
        unit.module.set_class(block.id, StorageClass::PushConstant);
        Ok(())
    }
}

/// Takes the first `count` free locations in a row.
fn take(taken: &mut BTreeSet<u32>, count: u32, span: Span) -> Outcome<u32> {
    let first =
        (0..MAX_LOCATIONS).find(|&first| taken.range(first..first + count).next().is_none());
    let first = first.ok_or_else(|| fault!(Limit: span, "there is no free location for this"))?;
    taken.extend(first..first + count);
    Ok(first)
}

fn locations(module: &Module, ty: Handle<Type>) -> u32 {
    let inner = &module.types[ty].inner;
    let count = match inner {
        TypeInner::Matrix { columns, .. } => *columns as u32,
        TypeInner::Array { base, .. } => {
            locations(module, *base).saturating_mul(inner.components().unwrap_or(1))
        }
        TypeInner::Struct { members, .. } => {
            members.iter().map(|it| locations(module, it.ty)).sum()
        }
        _ => 1,
    };
    count.min(MAX_LOCATIONS + 1)
}
