//! Constants that a pipeline sets: WGSL's overrides and SPIR-V's specialisation constants.
//!
//! The emitted code holds each as numbered 32-bit words, which are specialisation constants in
//! SPIR-V and macros in GLSL. The driver folds expressions over them, but sizes are worked out
//! before it sees the code, since they must be checked against the device's limits.

use super::interface::Slot;

/// A constant that a pipeline may set.
///
/// An array of textures that is declared without a length has one too, under the array's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Override {
    /// Its name in the source; empty if that has none.
    pub name: String,
    /// Its `@id` or `constant_id`.
    pub id: Option<u32>,
    /// What it holds.
    pub ty: OverrideType,
    /// What it is where no pipeline sets it.
    pub default: OverrideDefault,
}

impl Override {
    /// Whether `key` is its name, or its id in decimal.
    pub fn is_named(&self, key: &str) -> bool {
        !key.is_empty() && key == self.name || self.id.is_some_and(|id| key.parse() == Ok(id))
    }

    /// Its default, if that is a plain number. A bool is 0 or 1.
    pub fn default_value(&self) -> Option<f64> {
        let OverrideDefault::Value { bits } = self.default else { return None };
        Some(match self.ty {
            OverrideType::Bool | OverrideType::Uint => bits.into(),
            OverrideType::Sint => bits.cast_signed().into(),
            OverrideType::Float => f32::from_bits(bits).into(),
        })
    }
}

/// The type of an [`Override`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverrideType {
    /// `bool`, set with 0 or 1.
    Bool,
    /// `i32`.
    Sint,
    /// `u32`.
    Uint,
    /// `f32` or `f16`.
    Float,
}

/// The default of an [`Override`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverrideDefault {
    /// There is none, so a pipeline that uses it must set it.
    None,
    /// A number.
    Value {
        /// Its bits as a 32-bit value of its type.
        bits: u32,
    },
    /// An expression over other overrides.
    Derived,
}

/// One of the numbered words in the emitted code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// 1 where the pipeline's rows are flipped, else 0. Backends set those up to `FirstView`.
    Flipped,
    /// 1 where the driver gives a point's coordinate at the pixel's far corner, not its centre.
    PointCoordAtCorner,
    /// 1 where the driver gives the fragment's z at the first of four samples, not at the centre.
    DepthAtFirstSample,
    /// By how many quarters clockwise an unflipped picture is stored turned. Only SPIR-V has this
    /// and the next three.
    Turns,
    /// The width of such a picture before it is turned.
    Width,
    /// Its height.
    Height,
    /// What is added to the view index.
    FirstView,
    /// The bits of the module's override at this index.
    Value(u32),
    /// 1 if that override was set, else 0. Only those with a derived default have it.
    IsSet(u32),
    /// The entry point's size at this index.
    Size(u32),
}

impl Word {
    /// Those that backends set, by id.
    const OF_BACKENDS: [Self; 7] = [
        Self::Flipped,
        Self::PointCoordAtCorner,
        Self::DepthAtFirstSample,
        Self::Turns,
        Self::Width,
        Self::Height,
        Self::FirstView,
    ];
    /// The ids below it are kept for backends.
    const FIRST_OF_OVERRIDES: u32 = 32;

    /// The word that has this [`id`](Self::id).
    pub fn with_id(id: u32) -> Option<Self> {
        let Some(rest) = id.checked_sub(Self::FIRST_OF_OVERRIDES) else {
            return Self::OF_BACKENDS.get(id as usize).copied();
        };
        Some([Self::Value, Self::IsSet, Self::Size][rest as usize % 3](rest / 3))
    }

    /// The id of its specialisation constant.
    pub const fn id(self) -> u32 {
        match self {
            Self::Flipped => 0,
            Self::PointCoordAtCorner => 1,
            Self::DepthAtFirstSample => 2,
            Self::Turns => 3,
            Self::Width => 4,
            Self::Height => 5,
            Self::FirstView => 6,
            Self::Value(index) => Self::FIRST_OF_OVERRIDES + 3 * index,
            Self::IsSet(index) => Self::FIRST_OF_OVERRIDES + 3 * index + 1,
            Self::Size(index) => Self::FIRST_OF_OVERRIDES + 3 * index + 2,
        }
    }

    /// Its GLSL macro.
    pub fn name(self) -> String {
        match self {
            Self::Flipped => "UPRIGHT_FLIPPED".into(),
            Self::PointCoordAtCorner => "UPRIGHT_POINT_COORD_AT_CORNER".into(),
            Self::DepthAtFirstSample => "UPRIGHT_DEPTH_AT_FIRST_SAMPLE".into(),
            _ => format!("UPRIGHT_WORD_{}", self.id()),
        }
    }

    /// The line of GLSL that gives it a value.
    pub fn definition(self, value: u32) -> String {
        format!("#define {} {value}u\n", self.name())
    }
}

/// A size that depends on overrides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// What it measures.
    pub of: Measured,
    /// How it is worked out, in postfix order.
    pub formula: Vec<Term>,
    /// What the code and the entry point's other fields now take it to be.
    pub value: u32,
}

impl Size {
    /// The indices of the overrides that it depends on.
    pub fn overrides(&self) -> impl Iterator<Item = u32> {
        self.formula.iter().filter_map(|term| match *term {
            Term::Override { index } => Some(index),
            _ => None,
        })
    }

    /// Its value where the overrides are set to the bits in `given`. None if a step overflows 32 bits
    /// or divides by zero.
    pub fn evaluate(&self, overrides: &[Override], given: &[Option<u32>]) -> Option<i64> {
        let mut stack = Vec::new();
        for term in &self.formula {
            let value: i64 = match *term {
                Term::Number { value } => value.into(),
                Term::Override { index } => {
                    let default = stack.pop()?;
                    match (
                        given.get(index as usize).copied().flatten(),
                        overrides.get(index as usize)?.ty,
                    ) {
                        (None, _) => default,
                        (Some(bits), OverrideType::Sint) => bits.cast_signed().into(),
                        (Some(bits), _) => bits.into(),
                    }
                }
                operator => {
                    let (right, left): (i64, i64) = (stack.pop()?, stack.pop()?);
                    let shift = u32::try_from(right).ok().filter(|&bits| bits < 32);
                    match operator {
                        Term::Add => left + right,
                        Term::Subtract => left - right,
                        Term::Multiply => left.checked_mul(right)?,
                        Term::Divide => left.checked_div(right)?,
                        Term::Remainder => left.checked_rem(right)?,
                        Term::ShiftLeft => left << shift?,
                        Term::ShiftRight => left >> shift?,
                        Term::Min => left.min(right),
                        _ => left.max(right),
                    }
                }
            };
            stack.push(
                Some(value).filter(|value| (i32::MIN.into()..=u32::MAX.into()).contains(value))?,
            );
        }
        stack.pop()
    }
}

/// What a [`Size`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measured {
    /// A side of the workgroup.
    Workgroup {
        /// 0 to 2.
        axis: u32,
    },
    /// An array in workgroup memory.
    WorkgroupArray {
        /// Bytes per element.
        stride: u32,
    },
    /// An array of textures or samplers.
    Binding {
        /// Where it is bound.
        slot: Slot,
    },
    /// Any other array. It keeps the room that its default asks for, and may not outgrow that.
    Array {
        /// How many elements fit.
        room: u32,
    },
}

/// One step of a [`Size`]'s formula, on a stack of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// Pushes a number.
    Number {
        /// The number.
        value: u32,
    },
    /// Replaces the top, which is its default, if this integer or bool override is set.
    Override {
        /// Its index in the module.
        index: u32,
    },
    /// Replaces the top two with their sum.
    Add,
    /// With the lower less the top.
    Subtract,
    /// With their product.
    Multiply,
    /// With the lower over the top, rounded towards zero.
    Divide,
    /// With what that leaves.
    Remainder,
    /// With the lower, shifted left by the top.
    ShiftLeft,
    /// With the lower, shifted right by the top.
    ShiftRight,
    /// With the smaller.
    Min,
    /// With the larger.
    Max,
}
