//! Gives overrides their values by editing compiled code, so that no compiler is needed at run time
//! and backends know nothing of them. The facade calls it when it builds a pipeline.

use super::module::{EntryPoint, Module};
use super::overrides::{Measured, Override, OverrideDefault, OverrideType, Size, Word};
use crate::{Number, Result, ensure, error};

/// A module with only the entry point at `index`, in which the overrides have these values.
///
/// A key is an override's name or id, and the last value for one holds. Keys that name none of
/// this module's are passed over, since they may be meant for another stage. It is an error if a
/// value does not fit its type, if one that the entry point needs is missing, or if a size comes
/// out wrong. Sizes are still to be checked against the device's limits.
pub fn specialize<K: AsRef<str>>(
    module: &Module,
    index: usize,
    values: &[(K, f64)],
) -> Result<Module> {
    let given = |declared: &Override| {
        let found = values.iter().rfind(|(key, _)| declared.is_named(key.as_ref()));
        found.map(|&(_, value)| bits(declared, value)).transpose()
    };
    let given = module.overrides.iter().map(given).collect::<Result<Vec<_>>>()?;
    let mut entry = module.entry_points[index].clone();
    let values = sizes(module, &entry, &given)?;
    for index in std::mem::take(&mut entry.overrides) {
        if let Some(bits) = given[index as usize] {
            set_word(&mut entry, Word::Value(index), bits);
            set_word(&mut entry, Word::IsSet(index), 1);
        }
    }
    for ((index, size), value) in (0..).zip(std::mem::take(&mut entry.sizes)).zip(values) {
        resize(&mut entry, &size, value);
        set_word(&mut entry, Word::Size(index), value);
    }
    Ok(Module { name: module.name.clone(), entry_points: vec![entry], overrides: Vec::new() })
}

/// Fails as [`specialize`] would with no values. Otherwise the entry point at `index` runs as it is,
/// since its code and its interface hold the defaults.
pub fn check_defaults(module: &Module, index: usize) -> Result<()> {
    sizes(module, &module.entry_points[index], &[]).map(drop)
}

/// The values of an entry point's sizes, where the overrides are set to the bits in `given`.
fn sizes(module: &Module, entry: &EntryPoint, given: &[Option<u32>]) -> Result<Vec<u32>> {
    for &index in &entry.overrides {
        let declared = &module.overrides[index as usize];
        ensure!(
            declared.default != OverrideDefault::None
                || matches!(given.get(index as usize), Some(Some(_))),
            Shader,
            "\"{}\" uses {}, which has no default; set it on the pipeline",
            entry.name,
            describe(declared)
        );
    }
    let mut values = Vec::new();
    for size in &entry.sizes {
        values.push(check_size(size, size.evaluate(&module.overrides, given)).map_err(|why| {
            let is_used = |index| size.overrides().any(|used| used == index);
            let used = (0..).zip(&module.overrides).filter(|(index, _)| is_used(*index));
            let names: Vec<_> = used.map(|(_, declared)| describe(declared)).collect();
            error!(Size, "in \"{}\", {why}; change {}", entry.name, names.join(" or "))
        })?);
    }
    Ok(values)
}

fn describe(Override { name, id, .. }: &Override) -> String {
    match id {
        Some(id) if name.is_empty() => format!("the override with id {id}"),
        _ => format!("the override \"{name}\""),
    }
}

fn bits(declared: &Override, value: f64) -> Result<u32> {
    let (bits, fits, takes) = match declared.ty {
        OverrideType::Bool => (value as u32, value == 0.0 || value == 1.0, "0 or 1"),
        OverrideType::Uint => (value as u32, f64::from(value as u32) == value, "a u32"),
        OverrideType::Sint => (value as i32 as u32, f64::from(value as i32) == value, "an i32"),
        OverrideType::Float => {
            ((value as f32).to_bits(), (value as f32).is_finite(), "a finite f32")
        }
    };
    ensure!(fits, Invalid, "{} cannot be {}; it takes {takes}", describe(declared), Number(value));
    Ok(bits)
}

fn check_size(size: &Size, value: Option<i64>) -> Result<u32, String> {
    let (what, most) = match size.of {
        Measured::Workgroup { .. } => ("a side of the workgroup", u32::MAX),
        Measured::WorkgroupArray { .. } => ("the length of a workgroup array", u32::MAX),
        Measured::Binding { .. } => ("the length of an array of bindings", u32::MAX),
        Measured::Array { room } => ("the length of an array that has its default's room", room),
    };
    match value {
        None => Err(format!("{what} overflows or divides by zero")),
        Some(value) if value < 1 => Err(format!("{what} is {value}, below 1")),
        Some(value) if value > most.into() => Err(format!("{what} is {value}, over {most}")),
        Some(value) => Ok(value as u32),
    }
}

/// Brings what is reflected in line with a size's new value.
fn resize(entry: &mut EntryPoint, size: &Size, value: u32) {
    match size.of {
        Measured::Workgroup { axis } => {
            entry.workgroup_size[axis as usize] = value;
            edit_spirv(entry, |words| {
                for mode in operands(words, OP_EXECUTION_MODE) {
                    if let [_, LOCAL_SIZE, sides @ ..] = mode {
                        sides[axis as usize] = value;
                    }
                }
            });
        }
        Measured::WorkgroupArray { stride } => {
            let bytes = |length| (u64::from(length) * u64::from(stride)).next_multiple_of(16);
            let others = u64::from(entry.workgroup_bytes).saturating_sub(bytes(size.value));
            entry.workgroup_bytes = (others + bytes(value)).try_into().unwrap_or(u32::MAX);
        }
        Measured::Binding { slot } => {
            let bindings = entry.bindings.iter_mut().filter(|binding| binding.slot == slot);
            bindings.for_each(|binding| binding.count = value);
        }
        Measured::Array { .. } => {}
    }
}

const OP_EXECUTION_MODE: u32 = 16;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const LOCAL_SIZE: u32 = 17;
const SPEC_ID: u32 = 1;

/// The code has only the words that it reads, so this may find none.
fn set_word(entry: &mut EntryPoint, word: Word, value: u32) {
    edit_spirv(entry, |words| {
        let decorated = operands(words, OP_DECORATE).find_map(|decoration| match *decoration {
            [constant, SPEC_ID, id] if id == word.id() => Some(constant),
            _ => None,
        });
        for constant in operands(words, OP_SPEC_CONSTANT) {
            if let [_, id, bits] = constant
                && Some(*id) == decorated
            {
                *bits = value;
            }
        }
    });
    let mut variant = entry.glsl.as_mut();
    while let Some(glsl) = variant {
        if let Some(start) = glsl.source.find(&format!("#define {} ", word.name()))
            && let Some(length) = glsl.source[start..].find('\n')
        {
            glsl.source.replace_range(start..=start + length, &word.definition(value));
        }
        variant = glsl.on_tile.as_deref_mut();
    }
}

fn edit_spirv(entry: &mut EntryPoint, mut edit: impl FnMut(&mut [u32])) {
    let mut variant = entry.spirv.as_mut();
    while let Some(spirv) = variant {
        edit(&mut spirv.words);
        spirv.spilled.iter_mut().for_each(|spilled| edit(&mut spilled.words));
        variant = spirv.on_tile.as_deref_mut();
    }
}

/// The operands of each instruction with this opcode.
fn operands(words: &mut [u32], opcode: u32) -> impl Iterator<Item = &mut [u32]> {
    const HEADER: usize = 5;
    let mut rest = words.get_mut(HEADER..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = *rest.first()? as usize >> 16;
        rest.split_off_mut(..length)?.split_first_mut()
    })
    .filter_map(move |(first, operands)| (*first & 0xffff == opcode).then_some(operands))
}
