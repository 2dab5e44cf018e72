//! A SPIR-V module, indexed by id. Nothing is translated yet, so the GLSL front end can still
//! change where things are bound.

use super::binary::{Instruction, bad_operands, malformed, string};
use super::blocks::Function;
use crate::fault::Outcome;
use naga::Span;
use spirv::{Decoration, Op, StorageClass};
use std::collections::{BTreeMap, HashMap};

/// In place of a member's index: the id itself.
pub const WHOLE: u32 = u32::MAX;

/// The id of an added input: the fragment's position, where subpass inputs are read.
pub const OWN_POSITION: u32 = u32::MAX - 1;

#[derive(Default)]
pub struct Declarations {
    /// Types, constants and variables, each with its id, in the order of the file.
    pub globals: Vec<(u32, Instruction)>,
    positions: HashMap<u32, usize>,
    /// By id and member.
    pub names: HashMap<(u32, u32), String>,
    /// By id and member, with the first operand or 0.
    decorations: HashMap<(u32, u32), Vec<(Decoration, u32)>>,
    /// The names of the extended instruction sets.
    pub imports: HashMap<u32, String>,
    pub entry_points: Vec<EntryPoint>,
    pub modes: Vec<Instruction>,
    pub functions: BTreeMap<u32, Function>,
    /// Whether structs in uniform blocks end on 16 bytes, as std140 has it. SPIR-V does not say.
    pub pads_uniforms: bool,
}

pub struct EntryPoint {
    pub model: u32,
    pub function: u32,
    pub name: String,
    pub interface: Vec<u32>,
}

/// A global variable.
#[derive(Clone, Copy)]
pub struct Variable {
    pub id: u32,
    pub class: StorageClass,
    /// What it holds.
    pub ty: u32,
    pub initialiser: Option<u32>,
    pub span: Span,
}

impl Declarations {
    pub fn new(code: Vec<Instruction>) -> Outcome<Self> {
        let (mut all, mut code) = (Self::default(), code.into_iter());
        while let Some(instruction) = code.next() {
            all.add(&instruction, &mut code).map_err(|fault| instruction.blame(fault))?;
        }
        const SUBPASS: u32 = spirv::Dim::DimSubpassData as u32;
        if all.globals.iter().any(|it| matches!(it.1.parts(), (Op::TypeImage, [_, _, SUBPASS, ..])))
        {
            all.declare_own_position()?;
        }
        Ok(all)
    }

    fn declare_own_position(&mut self) -> Outcome {
        let ([float, vector, pointer], input) =
            ([1, 2, 3].map(|n| OWN_POSITION - n), StorageClass::Input as u32);
        for (id, op, operands) in [
            (float, Op::TypeFloat, vec![float, 32]),
            (vector, Op::TypeVector, vec![vector, float, 4]),
            (pointer, Op::TypePointer, vec![pointer, input, vector]),
            (OWN_POSITION, Op::Variable, vec![pointer, OWN_POSITION, input]),
        ] {
            self.define(id, &Instruction { op, operands, span: Span::UNDEFINED })?;
        }
        self.decorate(OWN_POSITION, WHOLE, Decoration::BuiltIn, spirv::BuiltIn::FragCoord as u32);
        self.entry_points.iter_mut().for_each(|entry| entry.interface.push(OWN_POSITION));
        Ok(())
    }

    fn add(
        &mut self,
        instruction: &Instruction,
        rest: &mut impl Iterator<Item = Instruction>,
    ) -> Outcome {
        let mut decorate = |id, member, decoration, value: &[u32]| {
            if let Some(decoration) = Decoration::from_u32(decoration) {
                self.decorate(id, member, decoration, value.first().copied().unwrap_or(0));
            }
        };
        match instruction.parts() {
            (Op::Decorate, &[id, what, ref value @ ..]) => decorate(id, WHOLE, what, value),
            (Op::MemberDecorate, &[id, at, what, ref value @ ..]) => decorate(id, at, what, value),
            (Op::GroupDecorate, [group, ids @ ..]) => {
                ids.iter().for_each(|&id| self.copy_decorations(*group, id, WHOLE))
            }
            (Op::GroupMemberDecorate, [group, pairs @ ..]) => {
                (pairs.as_chunks().0.iter())
                    .for_each(|&[id, at]| self.copy_decorations(*group, id, at));
            }
            (Op::Name, &[id, ref name @ ..]) => _ = self.names.insert((id, WHOLE), string(name).0),
            (Op::MemberName, &[id, at, ref name @ ..]) => {
                self.names.insert((id, at), string(name).0);
            }
            (Op::ExtInstImport, &[id, ref name @ ..]) => {
                _ = self.imports.insert(id, string(name).0)
            }
            (Op::EntryPoint, &[model, function, ref name @ ..]) => {
                let (name, interface) = string(name);
                let interface = interface.into();
                self.entry_points.push(EntryPoint { model, function, name, interface });
            }
            (Op::ExecutionMode | Op::ExecutionModeId, _) => self.modes.push(instruction.clone()),
            (Op::Function, _) => {
                let (id, function) = Function::read(instruction, rest)?;
                self.functions.insert(id, function);
            }
            (Op::Capability | Op::Extension | Op::MemoryModel | Op::TypeForwardPointer, _) => {}
            (op, _) if op.is_debug() || op.is_annotation() => {}
            (op, &[id, ..]) if op.is_type() => self.define(id, instruction)?,
            (_, &[_, id, ..]) => self.define(id, instruction)?,
            _ => return Err(bad_operands()),
        }
        Ok(())
    }

    fn define(&mut self, id: u32, instruction: &Instruction) -> Outcome {
        if self.positions.insert(id, self.globals.len()).is_some() {
            return Err(malformed(format_args!("id {id} is defined twice")));
        }
        self.globals.push((id, instruction.clone()));
        Ok(())
    }

    fn copy_decorations(&mut self, group: u32, id: u32, member: u32) {
        for (decoration, value) in
            self.decorations.get(&(group, WHOLE)).cloned().unwrap_or_default()
        {
            self.decorate(id, member, decoration, value);
        }
    }

    /// Replaces any earlier value.
    pub fn decorate(&mut self, id: u32, member: u32, decoration: Decoration, value: u32) {
        let all = self.decorations.entry((id, member)).or_default();
        all.retain(|other| other.0 != decoration);
        all.push((decoration, value));
    }

    pub fn decoration(&self, id: u32, member: u32, decoration: Decoration) -> Option<u32> {
        let all = self.decorations.get(&(id, member))?;
        all.iter().find(|other| other.0 == decoration).map(|found| found.1)
    }

    pub fn name(&self, id: u32, member: u32) -> Option<String> {
        self.names.get(&(id, member)).filter(|name| !name.is_empty()).cloned()
    }

    /// An id's index in [`Self::globals`].
    pub fn position(&self, id: u32) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    /// The definition of a global id; `Nop` if there is none.
    pub fn parts(&self, id: u32) -> (Op, &[u32]) {
        self.position(id).map_or((Op::Nop, &[]), |at| self.globals[at].1.parts())
    }

    pub fn variable(&self, id: u32) -> Option<Variable> {
        let definition = &self.globals[self.position(id)?].1;
        let (Op::Variable, &[pointer, _, class, ref initialiser @ ..]) = definition.parts() else {
            return None;
        };
        let (Op::TypePointer, &[_, _, ty]) = self.parts(pointer) else { return None };
        let (class, initialiser) = (StorageClass::from_u32(class)?, initialiser.first().copied());
        Some(Variable { id, class, ty, initialiser, span: definition.span })
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.globals.iter().filter_map(|(id, _)| self.variable(*id))
    }

    /// The element of an array, or else the type itself.
    pub fn element(&self, ty: u32) -> u32 {
        match self.parts(ty) {
            (Op::TypeArray | Op::TypeRuntimeArray, &[_, element, ..]) => element,
            _ => ty,
        }
    }

    /// The types of a struct's members; none for other types.
    pub fn members(&self, ty: u32) -> &[u32] {
        match self.parts(ty) {
            (Op::TypeStruct, [_, members @ ..]) => members,
            _ => &[],
        }
    }

    /// The bits of a scalar constant that no pipeline can change.
    pub fn literal(&self, id: u32) -> Option<u32> {
        match self.parts(id) {
            (Op::Constant, &[_, _, bits] | &[_, _, bits, 0]) => Some(bits),
            (Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }
}

/// What the GLSL front end needs to place a shader's globals.
#[cfg(all(feature = "glsl", not(target_family = "wasm")))]
impl Declarations {
    pub fn set_span(&mut self, id: u32, span: Span) {
        self.globals[self.positions[&id]].1.span = span;
    }

    pub fn set_class(&mut self, variable: u32, class: StorageClass) {
        self.globals[self.positions[&variable]].1.operands[2] = class as u32;
    }

    /// Whether any function loads a variable, or points into it.
    pub fn is_used(&self, variable: u32) -> bool {
        let mut code = self.functions.values().flat_map(Function::instructions);
        code.any(|it| matches!(it.op, Op::Load | Op::AccessChain) && it.operands[2] == variable)
    }
}
