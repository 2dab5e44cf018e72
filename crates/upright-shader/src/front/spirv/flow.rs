//! Turns a function's graph of blocks into nested statements.
//!
//! SPIR-V's merge instructions say where each construct ends, so one walk from the first block
//! does it. A branch either leaves the construct that the walk is in, or leads to the block that is
//! written next. No block is written twice: a graph that would need it is refused. Each phi is a
//! variable, which the blocks before it store to as they end.

use super::binary::{Instruction, bad_operands, malformed};
use super::blocks::{self, Header};
use super::body::Body;
use crate::fault::{Outcome, refuse};
use crate::ir::{Expr, add_type};
use crate::limits::MAX_CHAIN;
use naga::{
    Block, Expression, Literal, Scalar, ScalarKind, Span, Statement, SwitchCase, SwitchValue,
    TypeInner, UnaryOperator,
};
use spirv::Op;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Translates one instruction that does not branch.
pub type Translate = fn(&mut Body, &Instruction) -> Outcome;

pub fn write(body: &mut Body, function: &blocks::Function, translate: Translate) -> Outcome {
    let (written, reached, phis) = Default::default();
    let mut walk = Walk {
        body,
        function,
        translate,
        written,
        reached,
        phis,
        found: Found::default(),
        depth: 0,
    };
    walk.region(function.first, Start::Block, Exits::default())
}

/// The blocks outside the construct that the walk is in, to which it may branch.
#[derive(Clone, Copy, Default)]
struct Exits<'a> {
    /// Where control goes when the statements run out.
    end: Option<u32>,
    /// The other cases of the switch, any of which may come next.
    cases: Option<&'a HashSet<u32>>,
    breaks_to: Option<u32>,
    continues_to: Option<u32>,
    /// In a switch within a loop, the loop's merge.
    beyond_switch: Option<u32>,
    /// In a continue construct, the loop's merge.
    breaks_if_to: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    End,
    Case,
    Break,
    Continue,
    BeyondSwitch,
}

impl Exits<'_> {
    fn to(&self, label: u32) -> Option<Exit> {
        let is_case = self.cases.is_some_and(|cases| cases.contains(&label));
        let exits = [
            (self.end, Exit::End),
            (self.breaks_to, Exit::Break),
            (self.continues_to, Exit::Continue),
            (self.beyond_switch, Exit::BeyondSwitch),
            (is_case.then_some(label), Exit::Case),
        ];
        exits.into_iter().find(|exit| exit.0 == Some(label)).map(|exit| exit.1)
    }

    /// Whether a branch there is a statement, and so may stand anywhere.
    fn jumps_to(&self, label: u32) -> bool {
        self.to(label).is_some_and(|exit| !matches!(exit, Exit::End | Exit::Case))
    }
}

/// How a region's first label is taken.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// It may be an exit.
    Branch,
    Block,
    /// It is the header of the loop whose body this is.
    LoopHeader,
}

/// What the walk tells the construct around it.
#[derive(Default)]
struct Found {
    next_case: Option<u32>,
    break_if: Option<Expr>,
    /// The variable that says, after a switch, to leave the loop too.
    leaves_loop: Option<Expr>,
}

struct Walk<'a, 'b, 'c> {
    body: &'c mut Body<'a, 'b>,
    function: &'c blocks::Function,
    translate: Translate,
    written: HashSet<u32>,
    /// The exits that were branched to. A merge that is not among them is dead.
    reached: HashSet<u32>,
    phis: HashMap<u32, Expr>,
    found: Found,
    depth: usize,
}

impl<'c> Walk<'_, '_, 'c> {
    fn block(&self, label: u32) -> Outcome<&'c blocks::Block> {
        let block = self.function.blocks.get(&label);
        block.ok_or_else(|| malformed(format_args!("id {label} is no block of this function")))
    }

    fn nested(&mut self, label: u32, start: Start, exits: Exits) -> Outcome<Block> {
        let (outer, span) = (self.body.enter(), self.body.to.span);
        self.depth += 1;
        if self.depth > MAX_CHAIN {
            refuse!(Limit: span, "branches nest deeper than {MAX_CHAIN}; use a switch");
        }
        self.region(label, start, exits)?;
        self.depth -= 1;
        self.body.to.span = span;
        Ok(self.body.leave(outer))
    }

    /// Writes the blocks from `label` until control leaves the construct.
    fn region(&mut self, mut label: u32, mut start: Start, exits: Exits) -> Outcome {
        loop {
            if let Some(exit) = exits.to(label).filter(|_| start == Start::Branch) {
                self.exit(label, exit);
                return Ok(());
            }
            let block = self.block(label)?;
            let next = match block.header {
                Header::Loop { merge, continue_target } if start != Start::LoopHeader => {
                    self.repeat(label, merge, continue_target)?
                }
                _ => {
                    self.instructions(label, block)?;
                    self.body.to.span = block.terminator.span;
                    self.terminator(block, exits).map_err(|it| block.terminator.blame(it))?
                }
            };
            let Some(next) = next else { return Ok(()) };
            (label, start) = (next, Start::Branch);
        }
    }

    fn exit(&mut self, label: u32, exit: Exit) {
        self.reached.insert(label);
        match exit {
            Exit::End => {}
            Exit::Case => self.found.next_case = Some(label),
            Exit::Break => self.body.to.push(Statement::Break),
            Exit::Continue => self.body.to.push(Statement::Continue),
            Exit::BeyondSwitch => {
                let flag = self.found.leaves_loop.unwrap_or_else(|| self.flag());
                self.found.leaves_loop = Some(flag);
                self.set_flag(flag, true);
                self.body.to.push(Statement::Break);
            }
        }
    }

    fn flag(&mut self) -> Expr {
        let ty = add_type(self.body.to.module, TypeInner::Scalar(Scalar::BOOL));
        self.body.variable(ty, None)
    }

    fn set_flag(&mut self, flag: Expr, value: bool) {
        let value = self.body.to.add(Expression::Literal(Literal::Bool(value)));
        self.body.store(flag, value);
    }

    fn instructions(&mut self, label: u32, block: &blocks::Block) -> Outcome {
        if !self.written.insert(label) {
            return Err(malformed(format_args!(
                "the branches to block {label} are not structured"
            )));
        }
        for phi in &block.phis {
            let (id, variable) = self.phi(phi).map_err(|fault| phi.blame(fault))?;
            let value = self.body.to.load(variable);
            self.body.set(id, value)?;
        }
        for instruction in &block.body {
            (self.translate)(self.body, instruction)?;
        }
        // Every other way into a successor stores to its phis too, so these need no condition.
        let mut successors = block.successors();
        successors.sort_unstable();
        successors.dedup();
        for successor in successors {
            for phi in &self.block(successor)?.phis {
                self.feed(phi, label).map_err(|fault| phi.blame(fault))?;
            }
        }
        Ok(())
    }

    /// Its id and its variable.
    fn phi(&mut self, phi: &Instruction) -> Outcome<(u32, Expr)> {
        let &[ty, id, ..] = &phi.operands[..] else { return Err(bad_operands()) };
        let ty = self.body.ty(ty)?;
        Ok((id, *self.phis.entry(id).or_insert_with(|| self.body.variable(ty, None))))
    }

    fn feed(&mut self, phi: &Instruction, from: u32) -> Outcome {
        let (_, variable) = self.phi(phi)?;
        self.body.to.budget.spend(phi.operands.len() / 16)?;
        let source = phi.operands[2..].as_chunks().0.iter().find(|[_, block]| *block == from);
        let value = self.body.value(source.ok_or_else(bad_operands)?[0])?;
        self.body.store(variable, value);
        Ok(())
    }

    /// Returns the block that comes next, if one does.
    fn terminator(&mut self, block: &blocks::Block, exits: Exits) -> Outcome<Option<u32>> {
        let statement = match (block.terminator.parts(), block.header) {
            ((Op::Branch, &[target]), _) => return Ok(Some(target)),
            ((Op::BranchConditional, &[condition, accept, reject, ..]), header) => {
                let condition = self.body.value(condition)?;
                return self.branch(condition, [accept, reject], header, exits);
            }
            ((Op::Switch, &[selector, default, ref cases @ ..]), Header::Selection { merge }) => {
                self.switch(selector, default, cases, merge, exits)?;
                return Ok(self.reached.contains(&merge).then_some(merge));
            }
            ((Op::Return, _), _) => Statement::Return { value: None },
            ((Op::ReturnValue, &[id]), _) => {
                Statement::Return { value: Some(self.body.value(id)?) }
            }
            ((Op::Kill | Op::TerminateInvocation, _), _) => Statement::Kill,
            ((Op::Unreachable, _), _) => return Ok(None),
            _ => return Err(bad_operands()),
        };
        self.body.to.push(statement);
        Ok(None)
    }

    fn branch(
        &mut self,
        condition: Expr,
        targets @ [accept, reject]: [u32; 2],
        header: Header,
        exits: Exits,
    ) -> Outcome<Option<u32>> {
        let not = Expression::Unary { op: UnaryOperator::LogicalNot, expr: condition };
        let mut inner = Exits { breaks_if_to: None, ..exits };
        if let Header::Selection { merge } = header {
            (inner.end, inner.cases) = (Some(merge), None);
        }
        if accept == reject && !matches!(header, Header::Selection { .. }) {
            return Ok(Some(accept));
        }
        if let Some(at) = targets.iter().position(|&target| Some(target) == exits.breaks_if_to)
            && Some(targets[1 - at]) == exits.end
        {
            self.found.break_if = Some(if at == 0 { condition } else { self.body.to.add(not) });
            self.reached.insert(targets[at]);
            return Ok(None);
        }
        if !matches!(header, Header::Selection { .. })
            && let Some(at) = targets.iter().position(|&target| exits.jumps_to(target))
        {
            let condition = if at == 0 { condition } else { self.body.to.add(not) };
            let accept = self.nested(targets[at], Start::Branch, inner)?;
            self.body.to.push(Statement::If { condition, accept, reject: Block::new() });
            return Ok(Some(targets[1 - at]));
        }
        let first = self.nested(accept, Start::Branch, inner)?;
        let statement = match accept == reject {
            true => Statement::Block(first),
            false => {
                let reject = self.nested(reject, Start::Branch, inner)?;
                Statement::If { condition, accept: first, reject }
            }
        };
        self.body.to.push(statement);
        Ok(match header {
            Header::Selection { merge } => self.reached.contains(&merge).then_some(merge),
            _ => None,
        })
    }

    fn repeat(&mut self, header: u32, merge: u32, continue_target: u32) -> Outcome<Option<u32>> {
        let outer = std::mem::take(&mut self.found);
        let (breaks_to, continues_to) = (Some(merge), Some(continue_target));
        let exits = Exits { breaks_to, continues_to, ..Exits::default() };
        let mut body = self.nested(header, Start::LoopHeader, exits)?;
        if matches!(body.last(), Some(Statement::Continue)) {
            body.cull(body.len() - 1..);
        }
        let mut continuing = Block::new();
        if continue_target != header && self.reached.contains(&continue_target) {
            let exits = Exits { end: Some(header), breaks_if_to: breaks_to, ..Exits::default() };
            continuing = self.nested(continue_target, Start::Block, exits)?;
        }
        let break_if = std::mem::replace(&mut self.found, outer).break_if;
        self.body.to.push(Statement::Loop { body, continuing, break_if });
        Ok(self.reached.contains(&merge).then_some(merge))
    }

    fn when(&mut self, flag: Expr, accept: Block) {
        let condition = self.body.to.load(flag);
        self.body.to.push(Statement::If { condition, accept, reject: Block::new() });
    }

    fn switch(
        &mut self,
        selector: u32,
        default: u32,
        cases: &[u32],
        merge: u32,
        outside: Exits,
    ) -> Outcome {
        let selector = self.body.value_as(selector, ScalarKind::Sint)?;
        let (pairs, []) = cases.as_chunks() else { return Err(bad_operands()) };
        // The values that lead to each target. Those that lead to the default's are needless.
        let mut targets = BTreeMap::from([(default, vec![SwitchValue::Default])]);
        for &[value, target] in pairs.iter().filter(|[_, target]| *target != default) {
            targets.entry(target).or_default().push(SwitchValue::I32(value as i32));
        }
        let Exits { continues_to, beyond_switch, breaks_to, .. } = outside;
        let beyond_switch = continues_to.and(beyond_switch.or(breaks_to));
        let mut exits =
            Exits { breaks_to: Some(merge), continues_to, beyond_switch, ..Exits::default() };
        let heads = targets.keys().copied().filter(|&target| exits.to(target).is_none()).collect();
        exits.cases = Some(&heads);

        let outer = std::mem::take(&mut self.found);
        let mut bodies = BTreeMap::new();
        for (target, values) in targets {
            let start = if heads.contains(&target) { Start::Block } else { Start::Branch };
            let body = self.nested(target, start, exits)?;
            bodies.insert(target, (values, body, self.found.next_case.take()));
        }
        let leaves_loop = std::mem::replace(&mut self.found, outer).leaves_loop;
        leaves_loop.inspect(|&flag| self.set_flag(flag, false));
        self.body.to.push(Statement::Switch { selector, cases: in_falling_order(bodies)? });
        if let Some((flag, label)) = leaves_loop.zip(beyond_switch) {
            let jump = self.nested(label, Start::Branch, outside)?;
            self.when(flag, jump);
        }
        Ok(())
    }
}

/// By its first block: a case's values, its statements, and the case that it falls into.
type Cases = BTreeMap<u32, (Vec<SwitchValue>, Block, Option<u32>)>;

/// Puts each case just before the one that it falls into.
fn in_falling_order(mut bodies: Cases) -> Outcome<Vec<SwitchCase>> {
    let tangled = || malformed("its cases fall into each other");
    let fallen_into: HashSet<u32> = bodies.values().filter_map(|case| case.2).collect();
    let firsts = Vec::from_iter(bodies.keys().copied().filter(|it| !fallen_into.contains(it)));
    let mut cases = Vec::new();
    for mut next in firsts.into_iter().map(Some) {
        while let Some(label) = next {
            let (values, body, falls_into) = bodies.remove(&label).ok_or_else(tangled)?;
            let empty = |value| SwitchCase { value, body: Block::new(), fall_through: true };
            cases.extend(values.into_iter().map(empty));
            if let Some(last) = cases.last_mut() {
                (last.body, last.fall_through) = (body, falls_into.is_some());
            }
            next = falls_into;
        }
    }
    // naga's SPIR-V writer miscounts cases after an empty one, and falls into the wrong case.
    if !fallen_into.is_empty() {
        let filler =
            |case: &mut SwitchCase| case.body.push(Statement::Block(Block::new()), Span::UNDEFINED);
        cases.iter_mut().filter(|case| case.fall_through).for_each(filler);
    }
    if bodies.is_empty() { Ok(cases) } else { Err(tangled()) }
}
