//! A device's surfaces, and the one program that draws into them all.

#[cfg(target_arch = "wasm32")]
use super::canvas::Surface;
use super::present::Presenter;
#[cfg(not(target_arch = "wasm32"))]
use super::surface::Surface;
use crate::device::open::Device;
use crate::resource::resources::Resources;
use std::rc::Rc;
use upright_core::backend::{ImageId, Pace, SurfaceDesc, SurfaceId, Window};
use upright_core::{Result, Slab};

#[derive(Default)]
pub(crate) struct Windows {
    /// Each with whether it has been shown since that was last asked.
    surfaces: Slab<(Surface, bool), SurfaceId>,
    /// Made with the first surface.
    presenter: Option<Presenter>,
}

impl Windows {
    pub fn create(
        &mut self,
        device: &mut Device,
        window: Rc<dyn Window>,
        desc: SurfaceDesc,
    ) -> Result<SurfaceId> {
        if self.presenter.is_none() {
            self.presenter = Some(Presenter::new(&device.api)?);
        }
        let id = self.surfaces.insert((Surface::new(device, window, desc)?, false));
        self.keep_display_open(device);
        Ok(id)
    }

    /// Gives the context a window that is in use anyway, so that it can let go of one that is not.
    fn keep_display_open(&self, device: &mut Device) {
        if let Some((_, (surface, _))) = self.surfaces.iter().next() {
            device.context.keep_display_open(&surface.window);
        }
    }

    pub fn fit(
        &mut self,
        device: &Device,
        id: SurfaceId,
        wanted: [u32; 2],
        pace: Pace,
    ) -> [u32; 2] {
        if wanted.contains(&0) {
            wanted
        } else {
            self.surfaces[id].0.fit(&device.context, wanted, pace)
        }
    }

    /// `serials` are that of this submission, and that up to which submissions have finished.
    pub fn present(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        id: SurfaceId,
        image: ImageId,
        serials: [u64; 2],
    ) -> Result<()> {
        let presenter = self.presenter.as_ref().expect("made with the first surface");
        let (surface, was_shown) = &mut self.surfaces[id];
        *was_shown = surface.present(device, resources, presenter, image, serials)?;
        Ok(())
    }

    pub fn take_shown(&mut self, id: SurfaceId) -> bool {
        std::mem::take(&mut self.surfaces[id].1)
    }

    pub fn destroy(&mut self, device: &mut Device, id: SurfaceId) {
        self.surfaces.remove(id).0.destroy(&mut device.context);
        self.keep_display_open(device);
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        if let Some(presenter) = self.presenter.take() {
            device.state.delete_program(&device.api, presenter.program);
        }
        self.surfaces.drain().for_each(|(surface, _)| surface.destroy(&mut device.context));
    }
}
