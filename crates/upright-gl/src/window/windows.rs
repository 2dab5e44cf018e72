//! A device's surfaces, and the one program that draws into them all.

#[cfg(target_arch = "wasm32")]
use super::canvas::Surface;
use super::present::Presenter;
#[cfg(not(target_arch = "wasm32"))]
use super::surface::Surface;
use crate::device::open::Device;
use crate::resource::resources::Resources;
use std::rc::Rc;
use upright_core::backend::{ImageId, SurfaceId, Window};
use upright_core::{Result, Slab};

#[derive(Default)]
pub(crate) struct Windows {
    surfaces: Slab<Surface, SurfaceId>,
    /// Made with the first surface.
    presenter: Option<Presenter>,
}

impl Windows {
    pub fn create(&mut self, device: &Device, window: Rc<dyn Window>) -> Result<SurfaceId> {
        if self.presenter.is_none() {
            self.presenter = Some(Presenter::new(&device.api)?);
        }
        Ok(self.surfaces.insert(Surface::new(&device.context, window)?))
    }

    pub fn fit(
        &mut self,
        device: &Device,
        id: SurfaceId,
        wanted: [u32; 2],
        vsync: bool,
    ) -> [u32; 2] {
        if wanted.contains(&0) {
            wanted
        } else {
            self.surfaces[id].fit(&device.context, wanted, vsync)
        }
    }

    pub fn present(
        &self,
        device: &mut Device,
        resources: &mut Resources,
        id: SurfaceId,
        image: ImageId,
    ) -> Result<()> {
        let presenter = self.presenter.as_ref().expect("made with the first surface");
        self.surfaces[id].present(device, resources, presenter, image)
    }

    pub fn destroy(&mut self, device: &mut Device, id: SurfaceId) {
        self.surfaces.remove(id).destroy(&mut device.context);
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        if let Some(presenter) = self.presenter.take() {
            device.state.delete_program(&device.api, presenter.program);
        }
        self.surfaces.drain().for_each(|surface| surface.destroy(&mut device.context));
    }
}
