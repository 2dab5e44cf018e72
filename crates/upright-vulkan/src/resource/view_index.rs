//! Takes the view index out of SPIR-V, for a device that draws views one by one.
//!
//! A shader adds a specialisation constant to the built-in, so with a zero in its place the shader
//! still knows its view, and needs nothing of the driver's multiview.

use crate::resource::spirv::op::*;
use crate::resource::spirv::{self, HEADER_WORDS, decoration::BUILT_IN, instructions, pointee};

const MULTI_VIEW: u32 = 4439;
const VIEW_INDEX: u32 = 4440;

/// The module with a constant zero where the built-in's variable was. The compiler only loads that.
pub(crate) fn without_built_in(module: &[u32]) -> Vec<u32> {
    let Some(view) = spirv::decorated(module, BUILT_IN, VIEW_INDEX).next() else {
        return module.to_vec();
    };
    let mut words = module[..HEADER_WORDS].to_vec();
    let mut write = |opcode: u32, operands: &[u32]| spirv::write(&mut words, opcode, operands);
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
                write(CONSTANT_NULL, &[pointee(module, pointer).unwrap_or(pointer), id]);
            }
            (LOAD, &[ty, result, id, ..]) if id == view => write(COPY_OBJECT, &[ty, result, id]),
            _ => write(opcode, operands),
        }
    }
    words
}
