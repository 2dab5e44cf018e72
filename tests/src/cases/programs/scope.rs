//! What a program has declared so far, and the dice that write it.

use super::machine::{Code, Place, Statement, Type};

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub address: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Global,
    Local,
    /// Only its loop changes it.
    Counter,
}

impl Variable {
    pub fn addresses(&self) -> Vec<usize> {
        (self.address..self.address + self.ty.words()).collect()
    }

    pub fn place(&self) -> Place {
        let addresses = self.addresses();
        Code::new(self.name.clone(), move |_| addresses.clone())
    }
}

/// It takes a `uint`, an `inout` parameter and an `out` one, and returns a `uint`.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: [Variable; 3],
    pub body: Statement,
}

pub struct Scope {
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// Counts the indices with an effect. Nothing else reads it, so no order depends on it.
    pub ticks: Variable,
    pub words: usize,
    /// They keep a function small. Software drivers take seconds over a large one.
    pub statements_left: usize,
    pub calls_left: usize,
    seed: u64,
    state: u64,
}

impl Scope {
    pub fn new(seed: u64) -> Self {
        let ticks = Variable {
            name: format!("ticks{seed}"),
            ty: Type::Uint,
            address: 0,
            role: Role::Global,
        };
        let (variables, functions, statements_left, calls_left) = Default::default();
        Self {
            variables,
            functions,
            ticks,
            words: 1,
            statements_left,
            calls_left,
            seed,
            state: seed,
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed >> 32) as usize % count
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    /// A name that no other program has.
    pub fn name(&self, stem: &str) -> String {
        format!("{stem}{}_{}", self.seed, self.words)
    }

    pub fn declare(&mut self, ty: Type, role: Role) -> Variable {
        let variable = Variable { name: self.name("v"), ty, address: self.words, role };
        self.words += ty.words();
        self.variables.push(variable.clone());
        variable
    }

    /// A variable that has a part of this type.
    pub fn holder(&mut self, ty: Type, is_wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let all = self.variables.iter().filter(|it| it.ty.holds(ty) && is_wanted(it));
        let all = Vec::from_iter(all.cloned());
        (!all.is_empty()).then(|| self.pick(&all))
    }
}
