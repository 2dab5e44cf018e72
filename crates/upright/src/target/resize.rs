//! Resizing a target: all of it, or nothing.

use super::Purpose;
use crate::device::State;
use crate::resource::{Backed, check_size};
use crate::{Device, RenderTarget};
use upright_core::backend::Object;
use upright_core::plan::{Op, Role, Split};
use upright_core::{Result, ensure};

impl RenderTarget {
    /// Resizes every attachment and drops its contents. An unchanged size does nothing.
    ///
    /// Handles and bindings see the new textures; work recorded before keeps the old. A back
    /// buffer takes the size that its window allows, and a side of 0 hides it.
    pub fn resize(&self, device: &Device, width: u32, height: u32) -> Result<()> {
        let state = &mut *device.state();
        self.check_usable(state)?;
        let resized = match self.0.purpose {
            Purpose::BackBuffer => state.resize_screen(self, [width, height]),
            _ => self.resize_images(state, [width, height]),
        };
        resized.map_err(|error| error.within("target", &self.name()))
    }

    pub(crate) fn resize_images(&self, state: &mut State, size: [u32; 2]) -> Result<()> {
        let level = self.mip_level().unwrap_or(0);
        ensure!(
            level == 0,
            Invalid,
            "it draws into level {level}, so it cannot be resized; resize one on level 0"
        );
        let changing = || self.textures().filter(|texture| texture.size() != size);
        if changing().next().is_none() {
            return Ok(());
        }
        for texture in changing() {
            texture.image(state)?;
            check_size(&state.caps, texture.kind(), size)?;
            ensure!(
                texture.0.role != Role::Foreign && texture.0.backed != Backed::Local,
                Invalid,
                "texture \"{}\" is frame-local or a host's, so it cannot be resized; make a new \
                 one",
                texture.name()
            );
        }
        state.make_room()?;
        state.check_room_for_op()?;
        let mut replacements = Vec::new();
        for texture in changing() {
            let desc = texture.desc_at(size);
            let at_once = texture.0.backed == Backed::Counted && !texture.is_hidden();
            match at_once.then(|| state.allocate(desc, texture.name())).transpose() {
                Ok(memory) => replacements.push((texture, desc, memory)),
                Err(error) => {
                    let made = replacements.iter().filter_map(|(.., memory)| *memory);
                    made.for_each(|memory| state.driver.destroy(Object::Image(memory.id)));
                    return Err(error);
                }
            }
        }
        for (texture, desc, memory) in replacements {
            texture.replace_image(state, desc, memory);
        }
        if state.frame.is_open {
            state.recording.ops.push(Op::Separate(Split::Resize));
        }
        Ok(())
    }
}
