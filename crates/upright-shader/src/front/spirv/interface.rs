//! An entry point's inputs and outputs, as one scalar or vector per location or built-in.
//!
//! Only what the shader uses is listed, but for a vertex shader's varyings and position, which a
//! later stage may read.

use super::binary::{bad_operands, malformed, unsupported};
use super::body::Shared;
use super::declarations::{Declarations, Variable, WHOLE};
use super::types::vector_size;
use crate::fault::{Fault, Outcome, refuse};
use crate::front::parsed::Attribute;
use naga::{
    Binding, BuiltIn, Handle, Interpolation, Module, Sampling, Scalar, ScalarKind, ShaderStage,
    Span, Type, TypeInner,
};
use spirv::{Decoration, Op, StorageClass};

/// More than any device has.
const MAX_LEAVES: usize = 256;

/// One argument or result of the entry point.
pub struct Slot {
    pub binding: Binding,
    pub ty: TypeInner,
    pub leaves: Vec<Leaf>,
}

/// The part of a variable that is in one slot.
pub struct Leaf {
    pub variable: u32,
    pub path: Vec<u32>,
    pub ty: Handle<Type>,
    /// Where it starts in the slot.
    pub component: u32,
    /// Whether it takes the fraction of the fragment's position.
    pub is_sample_position: bool,
}

pub fn slots(
    shared: &mut Shared,
    module: &mut Module,
    (stage, interface): (ShaderStage, &[u32]),
    class: StorageClass,
) -> Outcome<Vec<Slot>> {
    let declarations = shared.declarations;
    let is_varying = (stage == ShaderStage::Vertex) == (class == StorageClass::Output);
    let keeps_all = stage == ShaderStage::Vertex && is_varying;
    let mut walk = Walk { shared, module, is_varying, keeps_all, slots: Vec::new(), leaves: 0 };
    let variables = interface.iter().filter_map(|&id| declarations.variable(id));
    for variable in variables.filter(|variable| variable.class == class) {
        let owners = &mut vec![(variable.id, WHOLE)];
        (walk.part(variable, variable.ty, owners, &mut Vec::new(), &mut None))
            .map_err(|fault| Fault { span: variable.span, ..fault })?;
    }
    let mut slots = Vec::from_iter(walk.slots.into_iter().filter(|it| it.1).map(|it| it.0));
    // naga wants a position even of a vertex shader that is written to feed another stage.
    let is_position = |it: &Slot| matches!(it.binding, Binding::BuiltIn(BuiltIn::Position { .. }));
    if keeps_all && !slots.iter().any(is_position) {
        let binding = Binding::BuiltIn(BuiltIn::Position { invariant: false });
        slots.push(Slot {
            binding,
            ty: Scalar::F32.to_inner_vector(vector_size(4)?),
            leaves: Vec::new(),
        });
    }
    // SPIR-V marks only the second source of a blend.
    if slots.iter().any(|it| matches!(it.binding, Binding::Location { blend_src: Some(_), .. })) {
        for slot in &mut slots {
            if let Binding::Location { blend_src, .. } = &mut slot.binding {
                blend_src.get_or_insert(0);
            }
        }
    }
    Ok(slots)
}

/// A vertex shader's inputs as they are declared, used or not, by rising location.
pub fn attributes(
    shared: &mut Shared,
    module: &mut Module,
    interface: &[u32],
) -> Outcome<Vec<Attribute>> {
    let (declarations, mut all) = (shared.declarations, Vec::new());
    for Variable { id, ty, class, .. } in
        interface.iter().filter_map(|&id| declarations.variable(id))
    {
        let decoration = |decoration| declarations.decoration(id, WHOLE, decoration);
        let (StorageClass::Input, Some(location)) = (class, decoration(Decoration::Location))
        else {
            continue;
        };
        let handle = shared.types.get(module, ty)?;
        let (ty, count) = match &module.types[handle].inner {
            array @ TypeInner::Array { base, .. } => {
                (&module.types[*base].inner, array.components())
            }
            other => (other, None),
        };
        all.push(Attribute {
            name: declarations.name(id, WHOLE).unwrap_or_else(|| format!("location_{location}")),
            location: Some(location)
                .filter(|_| decoration(Decoration::Component).unwrap_or(0) == 0),
            ty: ty.clone(),
            count,
        });
    }
    all.sort_by_key(|attribute| attribute.location);
    Ok(all)
}

struct Walk<'a, 'b> {
    shared: &'b mut Shared<'a>,
    module: &'b mut Module,
    is_varying: bool,
    keeps_all: bool,
    /// Each with whether it is needed.
    slots: Vec<(Slot, bool)>,
    leaves: usize,
}

/// The variable and the members that lead to a part. It has the decorations of them all.
type Owners = Vec<(u32, u32)>;

fn inherited(module: &Declarations, owners: &Owners, decoration: Decoration) -> Option<u32> {
    owners.iter().rev().find_map(|&(id, member)| module.decoration(id, member, decoration))
}

impl Walk<'_, '_> {
    fn is_used(&self, variable: Variable, path: &[u32]) -> bool {
        let used = &self.shared.variables.used;
        let is_split =
            matches!(self.shared.declarations.parts(variable.ty).0, Op::TypeStruct | Op::TypeArray);
        match path.first().filter(|_| is_split) {
            Some(&part) => [part, WHOLE].iter().any(|&part| used.contains(&(variable.id, part))),
            None => used.range((variable.id, 0)..=(variable.id, WHOLE)).next().is_some(),
        }
    }

    /// `location` is that of the next leaf.
    fn part(
        &mut self,
        variable: Variable,
        ty: u32,
        owners: &mut Owners,
        path: &mut Vec<u32>,
        location: &mut Option<u32>,
    ) -> Outcome {
        let declarations = self.shared.declarations;
        if let Some(number) = inherited(declarations, owners, Decoration::BuiltIn) {
            let invariant = inherited(declarations, owners, Decoration::Invariant).is_some();
            return self.built_in(variable, ty, path, number, invariant);
        }
        if location.is_none() {
            *location = inherited(declarations, owners, Decoration::Location);
        }
        let handle = self.shared.types.get(self.module, ty)?;
        let (count, element) = match declarations.parts(ty) {
            (Op::TypeMatrix | Op::TypeArray, &[_, element, _]) => {
                (self.module.types[handle].inner.components().unwrap_or(0), Some(element))
            }
            (Op::TypeStruct, [_, members @ ..]) => (members.len() as u32, None),
            _ => return self.leaf(variable, handle, owners, path, location),
        };
        for index in 0..count {
            let part = element.unwrap_or_else(|| declarations.members(ty)[index as usize]);
            *location = declarations.decoration(ty, index, Decoration::Location).or(*location);
            owners.push((ty, index));
            path.push(index);
            self.part(variable, part, owners, path, location)?;
            path.pop();
            owners.pop();
        }
        Ok(())
    }

    fn leaf(
        &mut self,
        variable: Variable,
        ty: Handle<Type>,
        owners: &Owners,
        path: &[u32],
        next: &mut Option<u32>,
    ) -> Outcome {
        self.leaves += 1;
        if self.leaves > MAX_LEAVES {
            refuse!(Limit: Span::UNDEFINED, "the inputs or outputs take more than {MAX_LEAVES} locations");
        }
        let location = next.ok_or_else(|| malformed("an input or output has no location"))?;
        *next = location.checked_add(1);
        let declarations = self.shared.declarations;
        let decoration = |decoration| inherited(declarations, owners, decoration);
        let has = |wanted| decoration(wanted).is_some();
        if has(Decoration::PerVertexKHR) || has(Decoration::PerPrimitiveEXT) {
            return Err(unsupported("inputs per vertex or per primitive"));
        }
        let numbers = self.module.types[ty].inner.vector_size_and_scalar();
        let (size, scalar) = numbers.ok_or_else(bad_operands)?;
        let (interpolation, sampling) = if scalar.kind != ScalarKind::Float || has(Decoration::Flat)
        {
            (Interpolation::Flat, None)
        } else {
            let is_linear = has(Decoration::NoPerspective);
            let places = [
                (Decoration::Sample, Sampling::Sample),
                (Decoration::Centroid, Sampling::Centroid),
            ];
            let sampling = places.into_iter().find(|it| has(it.0)).map(|it| it.1);
            let kind = if is_linear { Interpolation::Linear } else { Interpolation::Perspective };
            (kind, sampling.or(Some(Sampling::Center)))
        };
        let blend_src = decoration(Decoration::Index).filter(|&index| index > 0);
        let binding = Binding::Location {
            location,
            interpolation: Some(interpolation).filter(|_| self.is_varying),
            sampling: sampling.filter(|_| self.is_varying),
            blend_src,
            per_primitive: false,
        };
        let component = decoration(Decoration::Component).unwrap_or(0);
        let leaf = Leaf {
            variable: variable.id,
            path: path.into(),
            ty,
            component,
            is_sample_position: false,
        };
        let is_needed = self.keeps_all || self.is_used(variable, path);

        let (slot, is_slot_needed) = self.slot(binding, TypeInner::Scalar(scalar));
        let end = component.saturating_add(size.map_or(1, u32::from));
        if end > slot.ty.components().unwrap_or(1) {
            slot.ty = scalar.to_inner_vector(vector_size(end)?);
        }
        slot.leaves.push(leaf);
        *is_slot_needed |= is_needed;
        Ok(())
    }

    fn built_in(
        &mut self,
        variable: Variable,
        ty: u32,
        path: &[u32],
        number: u32,
        invariant: bool,
    ) -> Outcome {
        use spirv::BuiltIn as From;
        let from = From::from_u32(number).ok_or_else(bad_operands)?;
        // Left at zero, the rate says that a fragment is one pixel, as it always is here.
        if from == From::ShadingRateKHR || from != From::Position && !self.is_used(variable, path) {
            return Ok(());
        }
        let built_in = match from {
            From::Position | From::FragCoord | From::SamplePosition => {
                BuiltIn::Position { invariant }
            }
            From::PointSize => BuiltIn::PointSize,
            From::ClipDistance => BuiltIn::ClipDistances,
            From::VertexIndex => BuiltIn::VertexIndex,
            From::InstanceIndex => BuiltIn::InstanceIndex,
            From::BaseVertex => BuiltIn::BaseVertex,
            From::BaseInstance => BuiltIn::BaseInstance,
            From::DrawIndex => BuiltIn::DrawIndex,
            From::ViewIndex => BuiltIn::ViewIndex,
            From::PrimitiveId => BuiltIn::PrimitiveIndex,
            From::PointCoord => BuiltIn::PointCoord,
            From::FrontFacing => BuiltIn::FrontFacing,
            From::SampleId => BuiltIn::SampleIndex,
            From::SampleMask => BuiltIn::SampleMask,
            From::FragDepth => BuiltIn::FragDepth,
            From::NumWorkgroups => BuiltIn::NumWorkGroups,
            From::WorkgroupId => BuiltIn::WorkGroupId,
            From::LocalInvocationId => BuiltIn::LocalInvocationId,
            From::GlobalInvocationId => BuiltIn::GlobalInvocationId,
            From::LocalInvocationIndex => BuiltIn::LocalInvocationIndex,
            other => refuse!(Span::UNDEFINED, "the built-in {other:?} is not supported"),
        };
        // The mask is an array, of which no device needs more than the first word.
        let is_mask = built_in == BuiltIn::SampleMask;
        let ty = if is_mask { self.shared.declarations.element(ty) } else { ty };
        let path = path.iter().copied().chain(is_mask.then_some(0)).collect();
        let ty = self.shared.types.get(self.module, ty)?;
        let is_sample_position = from == From::SamplePosition;
        let leaf = Leaf { variable: variable.id, path, ty, component: 0, is_sample_position };
        let mut ty = self.module.types[ty].inner.clone();
        if is_sample_position {
            // Reading the index has the shader run per sample, at that sample's position.
            self.slot(Binding::BuiltIn(BuiltIn::SampleIndex), TypeInner::Scalar(Scalar::U32)).1 =
                true;
            ty = Scalar::F32.to_inner_vector(vector_size(4)?);
        }
        if let TypeInner::Scalar(scalar) | TypeInner::Vector { scalar, .. } = &mut ty
            && *scalar == Scalar::I32
        {
            *scalar = Scalar::U32;
        }
        let (slot, is_needed) = self.slot(Binding::BuiltIn(built_in), ty);
        slot.leaves.push(leaf);
        *is_needed = true;
        Ok(())
    }

    /// `ty` is for a new one.
    fn slot(&mut self, binding: Binding, ty: TypeInner) -> &mut (Slot, bool) {
        let known = self.slots.iter().position(|(slot, _)| slot.binding == binding);
        let at = known.unwrap_or(self.slots.len());
        self.slots
            .extend(known.is_none().then(|| (Slot { binding, ty, leaves: Vec::new() }, false)));
        &mut self.slots[at]
    }
}
