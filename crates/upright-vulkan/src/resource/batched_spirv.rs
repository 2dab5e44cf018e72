//! Derives the SPIR-V of a batched pipeline from that of a plain one.
//!
//! The per-draw uniforms become an array in a storage buffer, which the instance index selects from.
//! In the form with materials, each texture and sampler of one group becomes an array too, and the
//! word after a draw's uniforms selects from those. The vertex shader hands both numbers to the
//! fragment shader in one flat varying.

use crate::resource::spirv::{HEADER_WORDS, decoration::*, instructions, op, pointee, write};
use upright_core::Set;

/// The varying has the draw in so many bits, and the material above them.
const DRAW_BITS: u32 = 18;
pub(crate) const MOST_MATERIALS: u32 = 1 << 12;

const UNIFORM_CONSTANT: u32 = 0;
const INPUT: u32 = 1;
const UNIFORM: u32 = 2;
const OUTPUT: u32 = 3;
const PUSH_CONSTANT: u32 = 9;
const INSTANCE_INDEX: u32 = 43;
/// The capabilities of non-uniform values, and of indexing sampled images by those.
const INDEXING: [u32; 2] = [5301, 5307];

/// What both stages of a batched program agree on.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    /// The set whose binding 0 is the array of uniforms.
    pub set: u32,
    /// Bytes from one draw's uniforms to the next. With materials, the last 16 start with the index.
    pub stride: u32,
    /// The group whose bindings are arrays, and their length.
    pub materials: Option<(u32, u32)>,
    /// The location of the varying, if the fragment shader needs one.
    pub varying: Option<u32>,
}

/// Stands for the set of per-draw uniforms that are a uniform buffer.
pub(crate) const SPILLED_SET: u32 = u32::MAX;

/// A module that is being put together.
struct Edit {
    form: Form,
    is_vertex: bool,
    bound: u32,
    decorations: Vec<u32>,
    /// New types, constants and variables, which go before the module's own.
    globals: Vec<u32>,
    /// The module from its first type on.
    body: Vec<u32>,
    uint: u32,
    /// The instance index, or else the varying.
    input: u32,
    /// The buffer of uniforms as plain words, and the type of a pointer to one.
    words: Option<(u32, u32)>,
}

impl Edit {
    fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn decorate(&mut self, operands: &[u32]) {
        write(&mut self.decorations, op::DECORATE, operands);
    }

    /// Declares a type.
    fn declare(&mut self, opcode: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        write(&mut self.globals, opcode, &[&[id], operands].concat());
        id
    }

    fn constant(&mut self, value: u32) -> u32 {
        let id = self.id();
        write(&mut self.globals, op::CONSTANT, &[self.uint, id, value]);
        id
    }

    fn variable(&mut self, class: u32, ty: u32) -> u32 {
        let (pointer, id) = (self.declare(op::TYPE_POINTER, &[class, ty]), self.id());
        write(&mut self.globals, op::VARIABLE, &[pointer, id, class]);
        id
    }

    /// Makes a struct of one array, and its variable, those of the read-only buffer of uniforms.
    fn decorate_buffer(&mut self, [array, block, variable]: [u32; 3], stride: u32) {
        self.decorate(&[array, ARRAY_STRIDE, stride]);
        self.decorate(&[block, BUFFER_BLOCK]);
        write(&mut self.decorations, op::MEMBER_DECORATE, &[block, 0, NON_WRITABLE]);
        self.decorate(&[variable, DESCRIPTOR_SET, self.form.set]);
        self.decorate(&[variable, BINDING, 0]);
    }

    fn compute(&mut self, opcode: u32, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        write(&mut self.body, opcode, &[&[ty, id], operands].concat());
        id
    }

    fn binary(&mut self, opcode: u32, left: u32, right: u32) -> u32 {
        let right = self.constant(right);
        self.compute(opcode, self.uint, &[left, right])
    }

    fn draw(&mut self) -> u32 {
        let input = self.compute(op::LOAD, self.uint, &[self.input]);
        let is_packed = !self.is_vertex && self.form.materials.is_some();
        if is_packed { self.binary(op::AND, input, (1 << DRAW_BITS) - 1) } else { input }
    }

    fn material(&mut self) -> u32 {
        let input = self.compute(op::LOAD, self.uint, &[self.input]);
        let Some((variable, pointer)) = self.words else {
            return self.binary(op::SHIFT_RIGHT, input, DRAW_BITS);
        };
        let start = self.binary(op::MULTIPLY, input, self.form.stride / 4);
        let (zero, word) =
            (self.constant(0), self.binary(op::ADD, start, self.form.stride / 4 - 4));
        let word = self.compute(op::ACCESS_CHAIN, pointer, &[variable, zero, word]);
        self.compute(op::LOAD, self.uint, &[word])
    }

    fn store_varying(&mut self, output: u32) {
        let mut value = self.draw();
        if self.form.materials.is_some() {
            let material = self.material();
            let material = self.binary(op::SHIFT_LEFT, material, DRAW_BITS);
            value = self.compute(op::OR, self.uint, &[value, material]);
        }
        write(&mut self.body, op::STORE, &[output, value]);
    }

    /// Declares the input and the words, and gives any output.
    fn declare_variables(&mut self) -> Option<u32> {
        write(&mut self.globals, op::TYPE_INT, &[self.uint, 32, 0]);
        self.input = self.variable(INPUT, self.uint);
        if !self.is_vertex {
            self.decorate(&[self.input, FLAT]);
            self.decorate(&[self.input, LOCATION, self.form.varying.unwrap_or_default()]);
            return None;
        }
        self.decorate(&[self.input, BUILT_IN, INSTANCE_INDEX]);
        if self.form.materials.is_some() {
            let array = self.declare(op::TYPE_RUNTIME_ARRAY, &[self.uint]);
            let block = self.declare(op::TYPE_STRUCT, &[array]);
            let variable = self.variable(UNIFORM, block);
            self.decorate_buffer([array, block, variable], 4);
            write(&mut self.decorations, op::MEMBER_DECORATE, &[block, 0, OFFSET, 0]);
            self.words = Some((variable, self.declare(op::TYPE_POINTER, &[UNIFORM, self.uint])));
        }
        let location = self.form.varying?;
        let output = self.variable(OUTPUT, self.uint);
        self.decorate(&[output, FLAT]);
        self.decorate(&[output, LOCATION, location]);
        Some(output)
    }
}

/// The batched form of a stage whose per-draw uniforms, if any, are pushed or in [`SPILLED_SET`].
pub(crate) fn derive(module: &[u32], is_vertex: bool, form: Form) -> Vec<u32> {
    if !is_vertex && form.varying.is_none() {
        return module.to_vec();
    }
    let in_set =
        |set| Vec::from_iter(crate::resource::spirv::decorated(module, DESCRIPTOR_SET, set));
    let (spilled, handles) =
        (in_set(SPILLED_SET), form.materials.map(|it| in_set(it.0)).unwrap_or_default());
    let (mut uint, mut main, mut uniforms, mut block) = (None, 0, 0, 0);
    for instruction in instructions(module) {
        match instruction {
            (op::TYPE_INT, &[id, 32, 0]) => uint = Some(id),
            (op::ENTRY_POINT, &[_, id, ..]) => main = id,
            (op::VARIABLE, &[pointer, id, class, ..])
                if class == PUSH_CONSTANT || spilled.contains(&id) =>
            {
                (uniforms, block) = (id, pointee(module, pointer).unwrap_or_default());
            }
            _ => {}
        }
    }
    let (decorations, globals, body) = Default::default();
    let mut edit = Edit {
        form,
        is_vertex,
        bound: module[3],
        decorations,
        globals,
        body,
        uint: 0,
        input: 0,
        words: None,
    };
    edit.uint = uint.unwrap_or_else(|| edit.id());
    let mut output = edit.declare_variables();
    let mut head = module[..HEADER_WORDS].to_vec();
    if !handles.is_empty() {
        INDEXING.iter().for_each(|&capability| write(&mut head, op::CAPABILITY, &[capability]));
    }
    let mut rest = instructions(module).peekable();
    let mut extension = (!handles.is_empty()).then_some(b"SPV_EXT_descriptor_indexing\0");
    while let Some((opcode, operands)) = rest.next_if(|(opcode, _)| !op::TYPES.contains(opcode)) {
        if let Some(name) = extension.take_if(|_| opcode != op::CAPABILITY) {
            write(&mut head, op::EXTENSION, &bytemuck::cast::<_, [u32; 7]>(*name));
        }
        match (opcode, operands) {
            (op::ENTRY_POINT, _) => {
                write(&mut head, opcode, &[operands, &[edit.input], output.as_slice()].concat())
            }
            (op::DECORATE, &[id, BLOCK]) if id == block => {}
            (op::DECORATE, &[id, ..]) if id == uniforms => {}
            _ => write(&mut head, opcode, operands),
        }
    }

    // The type of a pointer to each handle, and the values that differ from draw to draw.
    let (mut pointers, mut varying, mut is_in_main) = (Vec::new(), Set::default(), false);
    for (opcode, operands) in rest {
        let is_preamble = matches!(opcode, op::FUNCTION_PARAMETER | op::LABEL | op::VARIABLE);
        if let Some(output) = output.take_if(|_| is_in_main && !is_preamble) {
            edit.store_varying(output);
        }
        let mut operands = operands.to_vec();
        match (opcode, &mut operands[..]) {
            (op::TYPE_INT, [_, 32, 0]) => continue,
            (op::FUNCTION, [_, id, ..]) => is_in_main = *id == main,
            (op::TYPE_POINTER, [_, class @ PUSH_CONSTANT, _]) => *class = UNIFORM,
            (op::TYPE_STRUCT, [id, member]) if *id == block => {
                let array = edit.id();
                write(&mut edit.body, op::TYPE_RUNTIME_ARRAY, &[array, *member]);
                edit.decorate_buffer([array, block, uniforms], form.stride);
                *member = array;
            }
            (op::VARIABLE, [_, id, class]) if *id == uniforms => *class = UNIFORM,
            (op::VARIABLE, [pointer, id, _]) if handles.contains(id) => {
                let length = edit.constant(form.materials.unwrap_or_default().1);
                let (array, new) = (edit.id(), edit.id());
                let element = pointee(module, *pointer).unwrap_or_default();
                write(&mut edit.body, op::TYPE_ARRAY, &[array, element, length]);
                write(&mut edit.body, op::TYPE_POINTER, &[new, UNIFORM_CONSTANT, array]);
                pointers.push((*id, std::mem::replace(pointer, new)));
            }
            (op::ACCESS_CHAIN, [_, _, base, _, ..]) if *base == uniforms => {
                operands.insert(4, edit.draw());
            }
            (op::LOAD, [_, id, variable, ..]) => {
                if let Some(&(_, pointer)) = pointers.iter().find(|it| it.0 == *variable) {
                    let material = edit.material();
                    *variable = edit.compute(op::ACCESS_CHAIN, pointer, &[*variable, material]);
                    varying.extend([material, *variable, *id]);
                }
            }
            (op::SAMPLED_IMAGE, [_, id, parts @ ..])
                if parts.iter().any(|it| varying.contains(it)) =>
            {
                varying.insert(*id);
            }
            _ => {}
        }
        write(&mut edit.body, opcode, &operands);
    }
    varying.into_iter().for_each(|id| edit.decorate(&[id, NON_UNIFORM]));
    head[3] = edit.bound;
    [head, edit.decorations, edit.globals, edit.body].concat()
}
