//! Living inside another program: sharing its device, its images and ours.
//!
//! This file has what both backends need; each one's own file has its public, `unsafe` calls.
#![cfg(any(feature = "gl", all(feature = "vulkan", not(target_arch = "wasm32"))))]

#[cfg(feature = "gl")]
pub mod gl;
#[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
pub mod vulkan;

use crate::device::{Allocated, State};
use crate::resource::{Backed, NewTexture, UNTITLED};
use crate::{Buffer, Device, Texture, TextureBuilder};
use std::any::Any;
use upright_core::backend::{BufferId, Driver, ImageId};
use upright_core::plan::{Op, Role};
use upright_core::{ImageDesc, Result, ensure, error};

impl State {
    /// The backend itself.
    fn driver_as<D: Driver>(&mut self) -> Result<&mut D> {
        let backend = self.caps.backend;
        let driver: &mut dyn Any = &mut *self.driver;
        driver.downcast_mut().ok_or_else(|| {
            error!(Invalid, "this call is for another backend; the device is on {backend:?}")
        })
    }
}

impl TextureBuilder<'_> {
    /// Makes a texture of a host's image, which `wrap` gives to the driver.
    fn wrap(
        self,
        device: &Device,
        wrap: impl FnOnce(&mut State, &ImageDesc) -> Result<ImageId>,
    ) -> Result<Texture> {
        let (state, name) = (&mut *device.state(), self.name.clone().unwrap_or(UNTITLED));
        let wrapped = self.checked_desc(&state.caps).and_then(|desc| {
            ensure!(
                self.data.is_none(),
                Invalid,
                "a host's image takes no data; write it afterwards"
            );
            ensure!(
                desc.format == desc.format.stored(),
                Format,
                "a host's image cannot be {:?}; use {:?}",
                desc.format,
                desc.format.stored()
            );
            state.make_room()?;
            let id = wrap(state, &desc)?;
            Ok(Texture::of_host(state, id, desc, &name))
        });
        wrapped.map_err(|error| error.within("texture", &name))
    }
}

impl Texture {
    /// A handle for an image that the driver has wrapped. It counts as written, in any row order,
    /// and cannot be resized.
    fn of_host(state: &mut State, id: ImageId, desc: ImageDesc, name: &str) -> Self {
        let memory = Some(Allocated { id, desc, fresh: false });
        let (role, backed) = (Role::Foreign, Backed::Uncounted);
        Self::register(
            state,
            NewTexture {
                desc,
                full_chain: false,
                name: Some(name.into()),
                label: name.into(),
                role,
                backed,
                memory,
            },
        )
    }

    /// Its image, for a host to use: all work on it is submitted, and what is unwritten is zero.
    fn image_for_host(&self, device: &Device) -> Result<ImageId> {
        let state = &mut *device.state();
        ensure!(
            !state.frame.is_open,
            Invalid,
            "texture \"{}\" cannot be lent during a frame; submit that first",
            self.name()
        );
        let image = self.image(state)?;
        if !state.contents.is_settled(image) {
            state.push_op(Op::Settle(image))?;
        }
        state.flush()?;
        state.contents.note_lent(image);
        Ok(state.memory_of(image, true)?.id)
    }
}

impl Buffer {
    /// Its id, for a host to use: all uploads to it are submitted.
    fn id_for_host(&self, state: &mut State) -> Result<BufferId> {
        self.check_device(state.shared.id)?;
        ensure!(
            !state.frame.is_open,
            Invalid,
            "buffer \"{}\" cannot be lent during a frame; submit that first",
            self.name()
        );
        state.flush()?;
        Ok(self.id)
    }
}
