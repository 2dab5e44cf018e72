//! Takes the view index out of SPIR-V, for a device that draws views one by one.
//!
//! A shader adds a specialisation constant to the built-in, so with a zero in its place the shader
//! still knows its view, and needs nothing of the driver's multiview.

const EXTENSION: u32 = 10;
const ENTRY_POINT: u32 = 15;
const CAPABILITY: u32 = 17;
const CONSTANT_NULL: u32 = 46;
const VARIABLE: u32 = 59;
const LOAD: u32 = 61;
const DECORATE: u32 = 71;
const COPY_OBJECT: u32 = 83;
const TYPE_POINTER: u32 = 32;

const BUILT_IN: u32 = 11;
const MULTI_VIEW: u32 = 4439;
const VIEW_INDEX: u32 = 4440;
const HEADER_WORDS: usize = 5;

/// Each instruction's opcode and operands.
fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let instruction;
        (instruction, rest) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        let (head, operands) = instruction.split_first()?;
        Some((head & 0xFFFF, operands))
    })
}

/// The module with a constant zero where the built-in's variable was. The compiler only loads that.
pub(crate) fn without_built_in(module: &[u32]) -> Vec<u32> {
    let view = instructions(module).find_map(|instruction| match instruction {
        (DECORATE, &[id, BUILT_IN, VIEW_INDEX]) => Some(id),
        _ => None,
    });
    let Some(view) = view else { return module.to_vec() };
    let pointee = |pointer| {
        instructions(module).find_map(|instruction| match instruction {
            (TYPE_POINTER, &[id, _, pointee]) if id == pointer => Some(pointee),
            _ => None,
        })
    };
    let mut words = module[..HEADER_WORDS].to_vec();
    let mut write = |opcode: u32, operands: &[u32]| {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    };
    for (opcode, operands) in instructions(module) {
        match (opcode, operands) {
            (CAPABILITY, [MULTI_VIEW]) => {}
            (EXTENSION, _) if bytemuck::cast_slice(operands).starts_with(b"SPV_KHR_multiview") => {}
            (DECORATE, &[id, ..]) if id == view => {}
            // The name is "main", which takes two words.
            (ENTRY_POINT, [_, _, _, _, variables @ ..]) => {
                let others = variables.iter().filter(|&&id| id != view);
                write(opcode, &operands[..4].iter().chain(others).copied().collect::<Vec<_>>());
            }
            (VARIABLE, &[pointer, id, ..]) if id == view => {
                write(CONSTANT_NULL, &[pointee(pointer).unwrap_or(pointer), id]);
            }
            (LOAD, &[ty, result, id, ..]) if id == view => write(COPY_OBJECT, &[ty, result, id]),
            _ => write(opcode, operands),
        }
    }
    words
}
