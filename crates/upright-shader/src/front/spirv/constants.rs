//! Constants and specialisation constants.
//!
//! Most become literals, naga constants or overrides. The rest are *derived*: naga cannot hold
//! them, so each function that uses one works it out as it starts.

use super::binary::{Instruction, bad_operands, malformed, unsupported};
use super::declarations::{Declarations, WHOLE};
use super::defaults::Defaults;
use super::types::Types;
use crate::fault::{Outcome, refuse};
use crate::ir::Expr;
use crate::limits;
use naga::{Constant, Expression, Literal, Module, Override, Scalar, Span, TypeInner};
use spirv::{Decoration, Op};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct Constants<'a> {
    declarations: &'a Declarations,
    derived: HashSet<u32>,
    /// What stands for each in a function.
    made: HashMap<u32, Expression>,
    parts: HashMap<u32, Expr>,
}

impl<'a> Constants<'a> {
    /// Declares every override, used or not.
    pub fn new(
        declarations: &'a Declarations,
        defaults: &Defaults,
        types: &mut Types,
        module: &mut Module,
    ) -> Outcome<Self> {
        let (made, parts) = (HashMap::new(), HashMap::new());
        let mut constants = Self { declarations, derived: HashSet::new(), made, parts };
        for (id, definition) in &declarations.globals {
            let is_derived = match definition.parts() {
                (Op::SpecConstantOp | Op::SpecConstantComposite, _) => true,
                (Op::ConstantComposite, [_, _, parts @ ..]) => {
                    parts.iter().any(|part| constants.derived.contains(part))
                }
                _ => odd_float(declarations, definition).is_some(),
            };
            if is_derived {
                constants.derived.insert(*id);
            } else if let Some(number) = declarations.decoration(*id, WHOLE, Decoration::SpecId)
                && !defaults.is_fixed(*id)
            {
                (constants.declare_override(types, module, *id, number))
                    .map_err(|fault| definition.blame(fault))?;
            }
        }
        Ok(constants)
    }

    fn declare_override(
        &mut self,
        types: &mut Types,
        module: &mut Module,
        id: u32,
        number: u32,
    ) -> Outcome {
        let Ok(number) = u16::try_from(number) else {
            refuse!(Span::UNDEFINED, "the constant_id {number} is too high; use 0 to 65535");
        };
        let ty = types.get(module, self.type_of(id)?)?;
        let init = Some(self.part(types, module, id, 0)?);
        let new = Override { name: self.declarations.name(id, WHOLE), id: Some(number), ty, init };
        // Two constants may share an id, and then a value.
        let same = module.overrides.fetch_if(|old| old.id == new.id && old.ty == ty);
        let handle = same.unwrap_or_else(|| module.overrides.append(new, Span::UNDEFINED));
        self.made.insert(id, Expression::Override(handle));
        Ok(())
    }

    fn type_of(&self, id: u32) -> Outcome<u32> {
        match self.declarations.parts(id) {
            (op, &[ty, ..]) if op.is_constant() || op == Op::Undef => Ok(ty),
            _ => Err(malformed(format_args!("id {id} is no value, or is not defined here"))),
        }
    }

    /// The expression for a constant that is not derived.
    pub fn get(&mut self, types: &mut Types, module: &mut Module, id: u32) -> Outcome<Expression> {
        if let Some(made) = self.made.get(&id) {
            return Ok(made.clone());
        }
        let init = self.part(types, module, id, 0)?;
        let made = match module.global_expressions[init] {
            Expression::Compose { ty, .. } => {
                let constant = Constant { name: None, ty, init };
                Expression::Constant(module.constants.append(constant, Span::UNDEFINED))
            }
            ref simple => simple.clone(),
        };
        self.made.insert(id, made.clone());
        Ok(made)
    }

    fn part(&mut self, types: &mut Types, to: &mut Module, id: u32, depth: usize) -> Outcome<Expr> {
        if let Some(&part) = self.parts.get(&id) {
            return Ok(part);
        }
        limits::check_shape(depth, 0, Span::UNDEFINED)?;
        let ty = types.get(to, self.type_of(id)?)?;
        let scalar = if let TypeInner::Scalar(it) = to.types[ty].inner { Some(it) } else { None };
        let expression = match (self.declarations.parts(id), scalar) {
            ((Op::ConstantTrue | Op::SpecConstantTrue, _), _) => literal(Scalar::BOOL, 1)?,
            ((Op::ConstantFalse | Op::SpecConstantFalse, _), _) => literal(Scalar::BOOL, 0)?,
            ((Op::Constant | Op::SpecConstant, &[_, _, bits, ..]), Some(it)) => literal(it, bits)?,
            ((Op::ConstantNull | Op::Undef, _), _) => Expression::ZeroValue(ty),
            ((Op::ConstantComposite, [_, _, parts @ ..]), None) => {
                let parts = parts.iter().map(|&part| self.part(types, to, part, depth + 1));
                Expression::Compose { ty, components: parts.collect::<Outcome<_>>()? }
            }
            ((op, _), _) => return Err(unsupported(format_args!("constants of Op{op:?} here"))),
        };
        let part = to.global_expressions.append(expression, Span::UNDEFINED);
        self.parts.insert(id, part);
        Ok(part)
    }

    /// The derived constants among `ids` and those that they need, each after its operands.
    /// Words that are no ids do no harm.
    pub fn derived_from(&self, ids: impl Iterator<Item = u32>) -> Vec<&'a Instruction> {
        let (declarations, mut positions) = (self.declarations, BTreeSet::new());
        let mut pending = Vec::from_iter(ids.filter(|id| self.derived.contains(id)));
        while let Some(id) = pending.pop() {
            if self.derived.contains(&id) && positions.insert(declarations.position(id)) {
                pending.extend(declarations.parts(id).1.iter().skip(2));
            }
        }
        positions.into_iter().flatten().map(|at| &declarations.globals[at].1).collect()
    }
}

fn literal(scalar: Scalar, bits: u32) -> Outcome<Expression> {
    Ok(Expression::Literal(match scalar {
        Scalar::BOOL => Literal::Bool(bits != 0),
        Scalar::U32 => Literal::U32(bits),
        Scalar::I32 => Literal::I32(bits as i32),
        Scalar::F32 => Literal::F32(f32::from_bits(bits)),
        Scalar { width: 4, .. } => return Err(bad_operands()),
        Scalar { width, .. } => return Err(unsupported(format_args!("{}-bit numbers", 8 * width))),
    }))
}

/// The value of a constant that is infinite, not a number, or 16 bits wide.
pub fn odd_float(module: &Declarations, definition: &Instruction) -> Option<f32> {
    let (Op::Constant | Op::SpecConstant, &[ty, _, bits]) = definition.parts() else { return None };
    match module.parts(ty) {
        (Op::TypeFloat, [_, 32]) => Some(f32::from_bits(bits)).filter(|value| !value.is_finite()),
        (Op::TypeFloat, [_, 16]) => {
            let (sign, magnitude) = ((bits & 0x8000) << 16, bits & 0x7fff);
            let special = if magnitude >= 0x7c00 { 0x7f80_0000 } else { 0 };
            // The factor makes up for the two formats' exponent biases.
            Some(
                f32::from_bits(sign | special | magnitude << 13)
                    * f32::from_bits((127 + 112) << 23),
            )
        }
        _ => None,
    }
}
