//! A piece of a program, as its text and as what it does.
//!
//! Every value is a row of words, and every variable a fixed range of one memory, since GLSL has no
//! recursion.

use std::rc::Rc;

pub type Memory = [u32];

#[derive(Clone)]
pub struct Code<T> {
    pub text: String,
    run: Rc<dyn Fn(&mut Memory) -> T>,
}

impl<T> Code<T> {
    pub fn new(text: String, run: impl Fn(&mut Memory) -> T + 'static) -> Self {
        Self { text, run: Rc::new(run) }
    }

    pub fn run(&self, memory: &mut Memory) -> T {
        (self.run)(memory)
    }
}

pub type Value = Code<Vec<u32>>;
pub type Test = Code<bool>;
/// It gives the addresses of its words.
pub type Place = Code<Vec<usize>>;
pub type Statement = Code<Flow>;

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return(u32),
}

pub const STRUCTS: &str =
    "struct Leaf { uint n; uvec3 v; };\nstruct Tree { uint row[3]; Leaf leaf; };";

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Uint,
    Vector,
    Row,
    Grid,
    Leaf,
    Tree,
}

impl Type {
    pub const ALL: [Self; 6] =
        [Self::Uint, Self::Vector, Self::Row, Self::Grid, Self::Leaf, Self::Tree];

    pub fn name(self) -> &'static str {
        ["uint", "uvec3", "uint[3]", "uint[2][3]", "Leaf", "Tree"][self as usize]
    }

    /// Its members with their names, or its elements with none.
    pub fn parts(self) -> &'static [(&'static str, Self)] {
        match self {
            Self::Uint => &[],
            Self::Vector | Self::Row => &[("", Self::Uint); 3],
            Self::Grid => &[("", Self::Row); 2],
            Self::Leaf => &[("n", Self::Uint), ("v", Self::Vector)],
            Self::Tree => &[("row", Self::Row), ("leaf", Self::Leaf)],
        }
    }

    pub fn words(self) -> usize {
        self.parts().iter().map(|part| part.1.words()).sum::<usize>().max(1)
    }

    pub fn holds(self, wanted: Self) -> bool {
        self == wanted || self.parts().iter().any(|part| part.1.holds(wanted))
    }
}

pub fn read(place: Place) -> Value {
    Code::new(place.text.clone(), move |memory| {
        place.run(memory).into_iter().map(|at| memory[at]).collect()
    })
}

pub fn store(memory: &mut Memory, addresses: &[usize], words: &[u32]) {
    addresses.iter().zip(words).for_each(|(&at, &word)| memory[at] = word);
}
