//! Checks the SPIR-V that upright emits against what spirv-reflect reads from it.
//!
//! spirv-reflect's safe calls abort on valid shaders, so this goes through its `ffi` module. It
//! asserts on malformed input, so it never sees users' SPIR-V.

use spirv::{Decoration, Op, StorageClass};
use spirv_reflect::ffi;
use upright_core::shader::{BindingKind, Block, EntryPoint, Module, Slot};

/// Says how a module's reflected bindings or block layouts differ from its SPIR-V's.
pub fn check(module: &Module) -> Result<(), String> {
    for entry in &module.entry_points {
        let Some(spirv) = &entry.spirv else { continue };
        let named = |why| format!("{}, {}: {why}", module.name, entry.name);
        check_words(entry, &spirv.words, None).map_err(named)?;
        if let Some(spilled) = &spirv.spilled {
            let (mut words, group) = (spilled.words.clone(), 7);
            words[spilled.set_word as usize] = group;
            check_words(entry, &words, Some(Slot { group, binding: 0 })).map_err(named)?;
        }
    }
    Ok(())
}

fn check_words(entry: &EntryPoint, words: &[u32], spilled: Option<Slot>) -> Result<(), String> {
    let reflection = Reflection::new(&respelled(words))?;
    let mut expected: Vec<_> = (entry.bindings.iter())
        .map(|binding| (binding.slot, descriptor_type(binding.kind), binding.block.as_ref()))
        .collect();
    let buffer = descriptor_type(BindingKind::Uniform { size: 0 });
    expected.extend(spilled.map(|slot| (slot, buffer, entry.uniforms.as_ref())));
    let mut found = Vec::from_iter(reflection.bindings());
    found.sort_by_key(|found| (found.set, found.binding));
    same(
        "the bindings and their types",
        Vec::from_iter(expected.iter().map(|(slot, kind, _)| (slot.group, slot.binding, *kind))),
        Vec::from_iter(found.iter().map(|found| (found.set, found.binding, found.descriptor_type))),
    )?;
    for (binding, found) in entry.bindings.iter().zip(&found).filter(|(it, _)| it.count > 0) {
        same("the numbers of descriptors", binding.count, found.count)?;
    }
    for ((_, _, block), found) in expected.iter().zip(found) {
        block.map_or(Ok(()), |block| reflection.check_block(block, &found.block))?;
    }
    let pushed = entry.uniforms.as_ref().filter(|_| spilled.is_none());
    same("the push constant blocks", pushed.iter().count(), reflection.pushed().len())?;
    pushed.map_or(Ok(()), |block| reflection.check_block(block, &reflection.pushed()[0]))
}

/// spirv-reflect knows storage buffers only in their older spelling: uniform `BufferBlock`s. It
/// knows no specialisation constants either, so those become plain ones.
fn respelled(words: &[u32]) -> Vec<u32> {
    const STORAGE: u32 = StorageClass::StorageBuffer as u32;
    let mut words = words.to_vec();
    let (mut instructions, mut rest) = (Vec::new(), &mut words[5..]);
    while let Some(&first) = rest.first() {
        instructions.extend(rest.split_off_mut(..first as usize >> 16));
    }
    let mut pointees = Vec::new();
    for instruction in instructions.into_iter().rev() {
        match (Op::from_u32(instruction[0] & 0xffff), instruction) {
            (Some(Op::SpecConstant), [first, ..]) => {
                *first = *first & !0xffff | Op::Constant as u32
            }
            (Some(Op::Variable), [_, _, _, class @ STORAGE]) => {
                *class = StorageClass::Uniform as u32
            }
            (Some(Op::TypePointer), [_, _, class @ STORAGE, pointee]) => {
                *class = StorageClass::Uniform as u32;
                pointees.push(*pointee);
            }
            (Some(Op::Decorate), [_, ty, decoration])
                if *decoration == Decoration::Block as u32 && pointees.contains(ty) =>
            {
                *decoration = Decoration::BufferBlock as u32;
            }
            _ => {}
        }
    }
    words
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, theirs: T) -> Result<(), String> {
    if ours == theirs {
        return Ok(());
    }
    Err(format!("{what} are {ours:?} here and {theirs:?} in spirv-reflect"))
}

fn descriptor_type(kind: BindingKind) -> ffi::SpvReflectDescriptorType {
    match kind {
        BindingKind::Uniform { .. } => {
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_UNIFORM_BUFFER
        }
        BindingKind::Storage { .. } => {
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_STORAGE_BUFFER
        }
        BindingKind::Texture { .. } => {
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_SAMPLED_IMAGE
        }
        BindingKind::StorageTexture { .. } => {
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_STORAGE_IMAGE
        }
        BindingKind::Sampler { .. } => {
            ffi::SpvReflectDescriptorType_SPV_REFLECT_DESCRIPTOR_TYPE_SAMPLER
        }
    }
}

struct Reflection(ffi::SpvReflectShaderModule);

impl Reflection {
    fn new(words: &[u32]) -> Result<Self, String> {
        let mut module = ffi::SpvReflectShaderModule::default();
        // SAFETY: the size is that of `words`, a valid SPIR-V 1.0 module, which the call copies.
        let status = unsafe {
            ffi::spvReflectCreateShaderModule(
                size_of_val(words),
                words.as_ptr().cast(),
                &mut module,
            )
        };
        if status == 0 {
            Ok(Self(module))
        } else {
            Err(format!("spirv-reflect fails with {status}"))
        }
    }

    /// `first` and `count` are a pair of fields from this module.
    fn list<T>(&self, first: *mut T, count: u32) -> &[T] {
        // SAFETY: the module owns `count` items at `first` until it is dropped.
        if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
    }

    fn bindings(&self) -> &[ffi::SpvReflectDescriptorBinding] {
        self.list(self.0.descriptor_bindings, self.0.descriptor_binding_count)
    }

    fn pushed(&self) -> &[ffi::SpvReflectBlockVariable] {
        self.list(self.0.push_constant_blocks, self.0.push_constant_block_count)
    }

    fn members(&self, of: &ffi::SpvReflectBlockVariable) -> &[ffi::SpvReflectBlockVariable] {
        self.list(of.members, of.member_count)
    }

    fn check_block(
        &self,
        block: &Block,
        found: &ffi::SpvReflectBlockVariable,
    ) -> Result<(), String> {
        let mut members = self.members(found);
        // naga wraps a sized struct in a block of one member.
        if let [only] = members
            && only.member_count > 0
            && only.array.dims_count == 0
            && only.size > 0
        {
            members = self.members(only);
        }
        let end = members.iter().map(|member| member.offset + member.size).max().unwrap_or(0);
        let is_rows = matches!(members, [only] if only.array.stride == 16 && only.numeric.vector.component_count == 4);
        let is_words = matches!(members, [only] if only.size == 0);
        let is_fields =
            members.len() as u32 * 4 == block.size && members.iter().all(|member| member.size == 4);
        // A layout that Vulkan lacks is read as plain words, which must span the block.
        if is_words || is_fields || is_rows && end == block.size.next_multiple_of(16) {
            return Ok(());
        }
        same(
            "the member offsets",
            Vec::from_iter(block.members.iter().map(|member| member.offset)),
            Vec::from_iter(members.iter().map(|member| member.offset)),
        )?;
        let plain = block
            .members
            .iter()
            .zip(members)
            .filter(|(_, found)| found.member_count == 0 && found.size > 0);
        let (ours, theirs): (Vec<_>, Vec<_>) =
            plain.map(|(ours, theirs)| (ours.size, theirs.size)).unzip();
        same("the member sizes", ours, theirs)
    }
}

impl Drop for Reflection {
    fn drop(&mut self) {
        // SAFETY: the module was created by `new` and is destroyed only here.
        unsafe { ffi::spvReflectDestroyShaderModule(&mut self.0) }
    }
}
