//! Resizes a target: all of it, or nothing.

use super::recorder::Recorder;
use crate::handle::target::RenderTarget;
use crate::handle::texture::{Backing, check_size};
use crate::resource::images::Memory;
use upright_core::backend::Object;
use upright_core::plan::{Op, Role, Split};
use upright_core::{Result, ensure};

pub(crate) fn resize(recorder: &mut Recorder, target: &RenderTarget, size: [u32; 2]) -> Result<()> {
    let level = target.mip_level().unwrap_or(0);
    ensure!(
        level == 0,
        Invalid,
        "it draws into level {level}, so it cannot be resized; resize one on level 0"
    );
    let changing = || target.textures().filter(|texture| texture.size() != size);
    if changing().next().is_none() {
        return Ok(());
    }
    for texture in changing() {
        recorder.image(texture)?;
        check_size(recorder.gpu.caps(), texture.kind(), size)?;
        ensure!(
            texture.inner.role != Role::Foreign && texture.inner.backing != Backing::Local,
            Invalid,
            "texture \"{}\" is frame-local or a host's, so it cannot be resized; make a new one",
            texture.name()
        );
    }
    let Recorder { gpu, resources, commands, .. } = recorder;
    commands.check_room_for_op()?;
    let mut replacements = Vec::new();
    for texture in changing() {
        let at_once = texture.inner.backing == Backing::Counted && !texture.is_hidden();
        match at_once
            .then(|| Memory::allocate(gpu, texture.desc_at(size), texture.name()))
            .transpose()
        {
            Ok(memory) => replacements.push((texture, memory)),
            Err(error) => {
                let made = replacements.iter().filter_map(|(_, memory)| *memory);
                made.for_each(|memory| gpu.destroy(Object::Image(memory.id)));
                return Err(error);
            }
        }
    }
    for (texture, memory) in replacements {
        // Hidden samples may just have followed their texture.
        if texture.size() != size {
            resources.resize_texture(gpu, texture, size, memory);
        }
    }
    if commands.open.is_some() {
        commands.recording.ops.push(Op::Separate(Split::Resize));
    }
    Ok(())
}
