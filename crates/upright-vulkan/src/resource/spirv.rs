//! Reads and edits the compiler's SPIR-V, for what depends on the device or the pipeline.
//!
//! The edits rely on the shape of the compiler's output, in every version that stored shaders have.

/// Opcodes.
pub(crate) mod op {
    pub const EXTENSION: u32 = 10;
    pub const ENTRY_POINT: u32 = 15;
    pub const CAPABILITY: u32 = 17;
    /// Those of all types.
    pub const TYPES: std::ops::RangeInclusive<u32> = 19..=39;
    pub const TYPE_BOOL: u32 = 20;
    pub const TYPE_INT: u32 = 21;
    pub const TYPE_ARRAY: u32 = 28;
    pub const TYPE_RUNTIME_ARRAY: u32 = 29;
    pub const TYPE_STRUCT: u32 = 30;
    pub const TYPE_POINTER: u32 = 32;
    pub const CONSTANT: u32 = 43;
    pub const CONSTANT_NULL: u32 = 46;
    pub const FUNCTION: u32 = 54;
    pub const VARIABLE: u32 = 59;
    pub const LOAD: u32 = 61;
    pub const STORE: u32 = 62;
    pub const ACCESS_CHAIN: u32 = 65;
    pub const DECORATE: u32 = 71;
    pub const MEMBER_DECORATE: u32 = 72;
    pub const COPY_OBJECT: u32 = 83;
    pub const SAMPLED_IMAGE: u32 = 86;
    pub const ADD: u32 = 128;
    pub const SUBTRACT: u32 = 130;
    pub const MULTIPLY: u32 = 132;
    pub const SELECT: u32 = 169;
    pub const NOT_EQUAL: u32 = 171;
    pub const SHIFT_RIGHT: u32 = 194;
    pub const SHIFT_LEFT: u32 = 196;
    pub const OR: u32 = 197;
    pub const AND: u32 = 199;
    pub const LOOP_MERGE: u32 = 246;
    pub const LABEL: u32 = 248;
    pub const BRANCH: u32 = 249;
    pub const BRANCH_CONDITIONAL: u32 = 250;
    pub const FUNCTION_PARAMETER: u32 = 55;
}

/// Decorations.
pub(crate) mod decoration {
    pub const BLOCK: u32 = 2;
    pub const BUFFER_BLOCK: u32 = 3;
    pub const ARRAY_STRIDE: u32 = 6;
    pub const BUILT_IN: u32 = 11;
    pub const FLAT: u32 = 14;
    pub const INVARIANT: u32 = 18;
    pub const NON_WRITABLE: u32 = 24;
    pub const LOCATION: u32 = 30;
    pub const BINDING: u32 = 33;
    pub const DESCRIPTOR_SET: u32 = 34;
    pub const OFFSET: u32 = 35;
    pub const NON_UNIFORM: u32 = 5300;
}

pub(crate) const HEADER_WORDS: usize = 5;

/// Each instruction's opcode and operands.
pub(crate) fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let instruction;
        (instruction, rest) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        let (head, operands) = instruction.split_first()?;
        Some((head & 0xFFFF, operands))
    })
}

#[inline(never)]
pub(crate) fn write(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

/// The ids that have a decoration with this value.
pub(crate) fn decorated(module: &[u32], kind: u32, value: u32) -> impl Iterator<Item = u32> {
    instructions(module).filter_map(move |instruction| match instruction {
        (op::DECORATE, &[id, found, number]) if (found, number) == (kind, value) => Some(id),
        _ => None,
    })
}

/// The type that a pointer type points at.
pub(crate) fn pointee(module: &[u32], pointer: u32) -> Option<u32> {
    instructions(module).find_map(|instruction| match instruction {
        (op::TYPE_POINTER, &[id, _, pointee]) if id == pointer => Some(pointee),
        _ => None,
    })
}

/// The module with its position invariant, so that each form of a vertex shader gives the same.
pub(crate) fn with_invariant_position(module: &[u32]) -> Vec<u32> {
    const POSITION: u32 = 0;
    let mut words = module[..HEADER_WORDS].to_vec();
    for (opcode, operands) in instructions(module) {
        match (opcode, operands) {
            (op::DECORATE, [_, decoration::INVARIANT]) => continue,
            (op::DECORATE, &[id, decoration::BUILT_IN, POSITION]) => {
                write(&mut words, opcode, &[id, decoration::INVARIANT]);
            }
            _ => {}
        }
        write(&mut words, opcode, operands);
    }
    words
}
