//! Makes every loop of a shader end, for a driver whose compiler counts on that.
//!
//! All loops of an invocation share one count of turns, and each is left once that is spent. The
//! count takes far longer to spend than a GPU lets a shader run, so no picture changes.

use crate::resource::spirv::op::*;
use crate::resource::spirv::{self, HEADER_WORDS, instructions};

const PRIVATE: u32 = 6;
/// The header's word that is one more than the highest id.
const BOUND: usize = 3;

/// The compiler's loops start with a plain branch, and pass values on only through variables. So
/// that branch can become a test, with no other change.
pub(crate) fn with_limit(module: &[u32]) -> Vec<u32> {
    if instructions(module).all(|(opcode, _)| opcode != LOOP_MERGE) {
        return module.to_vec();
    }
    let (mut words, mut bound) = (module[..HEADER_WORDS].to_vec(), module[BOUND]);
    let mut new_id = || {
        bound += 1;
        bound - 1
    };
    let mut write = |opcode, operands: &[u32]| spirv::write(&mut words, opcode, operands);
    let declarations = || instructions(module).take_while(|(opcode, _)| *opcode != FUNCTION);
    declarations().for_each(|(opcode, operands)| write(opcode, operands));
    // A scalar type may be declared only once.
    let [boolean, number] = [(TYPE_BOOL, &[][..]), (TYPE_INT, &[32, 0])].map(|(kind, details)| {
        let known = declarations().find(|it| it.0 == kind && it.1[1..] == *details);
        known.map(|(_, operands)| operands[0]).unwrap_or_else(|| {
            let id = new_id();
            write(kind, &[&[id], details].concat());
            id
        })
    });
    let [zero, one, most, pointer, turns] = [(); 5].map(|()| new_id());
    for (id, value) in [(zero, 0), (one, 1), (most, u32::MAX)] {
        write(CONSTANT, &[number, id, value]);
    }
    write(TYPE_POINTER, &[pointer, PRIVATE, number]);
    write(VARIABLE, &[pointer, turns, PRIVATE, most]);

    let mut code = instructions(module).skip(declarations().count()).peekable();
    while let Some((opcode, operands)) = code.next() {
        let Some((_, body)) = code.next_if(|next| (opcode, next.0) == (LOOP_MERGE, BRANCH)) else {
            write(opcode, operands);
            continue;
        };
        let [left, goes_on, fewer, kept] = [(); 4].map(|()| new_id());
        write(LOAD, &[number, left, turns]);
        write(NOT_EQUAL, &[boolean, goes_on, left, zero]);
        write(SUBTRACT, &[number, fewer, left, one]);
        write(SELECT, &[number, kept, goes_on, fewer, zero]);
        write(STORE, &[turns, kept]);
        write(LOOP_MERGE, operands);
        write(BRANCH_CONDITIONAL, &[goes_on, body[0], operands[0]]);
    }
    words[BOUND] = bound;
    words
}
