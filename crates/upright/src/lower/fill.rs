//! Filling images: with zeros before they are read unwritten, and with garbage under test.

use super::quad::Output;
use super::{Lowering, Surface};
use upright_core::backend::ImageId;
use upright_core::command::ClearColor;
use upright_core::plan::{Part, Plane, Slot};
use upright_core::step::{Load, Region, Step, Upload};
use upright_core::{Format, ImageDesc, ImageUsage, Result, TextureKind};

impl Lowering<'_> {
    pub(super) fn zero(&mut self, part: Part) -> Result<()> {
        let (id, desc) = self.image(part.image, true)?;
        if !self.is_attachable(&desc) {
            return self.upload_zeros(id, part);
        }
        let alpha = f64::from(self.state.contents[part.image].desc.format == Format::Rgb8);
        let surface = Surface::new(id, &desc, part.level, part.layer);
        self.clear(surface, [0.0, 0.0, 0.0, alpha], Load::Clear(0.0), Load::Keep);
        Ok(())
    }

    fn is_attachable(&self, desc: &ImageDesc) -> bool {
        desc.kind != TextureKind::D3 && self.state.driver.caps().format(desc.format).renderable
    }

    fn clear(&mut self, surface: Surface, color: [f64; 4], depth: Load<f32>, stencil: Load<u8>) {
        self.empty_pass(match surface.format.is_depth() {
            true => Output::depth(surface, depth, stencil),
            false => {
                Output::color(surface, Load::Clear(ClearColor::new(surface.format.scalar(), color)))
            }
        });
    }

    /// In bands that share their bytes, so that a large image needs no large buffer.
    fn upload_zeros(&mut self, id: ImageId, part: Part) -> Result<()> {
        const BAND_ROWS: u32 = 256;
        let (desc, level) = (self.state.contents[part.image].desc, part.level.into());
        let ([width, height], layer) = (desc.level_size(level), u32::from(part.layer));
        let format = desc.format.stored();
        let band = zero_block(desc.format).repeat(
            format.packed_bytes(width, height.min(BAND_ROWS), 1) as usize
                / format.block_bytes() as usize,
        );
        let slices = if desc.kind == TextureKind::D3 {
            0..desc.level_depth(level)
        } else {
            layer..layer + 1
        };
        // A whole band, and the shorter one at the end.
        let mut staged = [None; 2];
        for z in slices {
            for y in (0..height).step_by(BAND_ROWS as usize) {
                let rows = (height - y).min(BAND_ROWS);
                let upload =
                    Upload::Image(id, Region { level, offset: [0, y, z], size: [width, rows, 1] });
                let staged = &mut staged[usize::from(rows < BAND_ROWS)];
                if staged.is_none() {
                    let bytes = &band[..format.packed_bytes(width, rows, 1) as usize];
                    *staged = self.state.driver.stage(&upload, bytes, false)?;
                }
                self.state
                    .submission
                    .steps
                    .extend(staged.map(|staged| Step::Upload(upload, staged)));
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn poison_image(&mut self, id: ImageId, desc: &ImageDesc) {
        if desc.usage != ImageUsage::Transient && self.is_attachable(desc) {
            for level in 0..desc.levels as u16 {
                for layer in 0..desc.layers() as u16 {
                    self.poison(Surface::new(id, desc, level, layer), [true; 2]);
                }
            }
        }
    }

    #[cold]
    pub(super) fn poison_if_discarded(&mut self, slot: &Slot) {
        let (part, plane) = (slot.attachment.part, slot.attachment.plane);
        if let Some(memory) = self.state.memory.allocated(part.image)
            && memory.desc.usage != ImageUsage::Transient
            && !self.stores(slot)
        {
            let surface = Surface::new(memory.id, &memory.desc, part.level, part.layer);
            self.poison(surface, [plane == Plane::Depth, plane == Plane::Stencil]);
        }
    }

    /// Magenta, or numbers that no test expects.
    fn poison(&mut self, surface: Surface, [depth, stencil]: [bool; 2]) {
        let strength = if surface.format.is_integer() { 113.0 } else { 0.93 };
        let depth = if depth { Load::Clear(0.137) } else { Load::Keep };
        let stencil = if stencil { Load::Clear(0xA5) } else { Load::Keep };
        self.clear(surface, [strength, 0.0, strength, strength], depth, stencil);
    }
}

/// A block that decodes to zero, with an alpha of 1 where there is none.
fn zero_block(format: Format) -> &'static [u8] {
    match format {
        Format::Rgb8 => &[0, 0, 0, 255],
        // The transparent index.
        Format::Bc1 | Format::Bc1Srgb => &[0, 0, 0, 0, 255, 255, 255, 255],
        // Black, with the modifier that subtracts.
        Format::Etc2Rgb8 | Format::Etc2Rgb8Srgb => &[0, 0, 0, 0, 255, 255, 0, 0],
        Format::Etc2Rgba8 | Format::Etc2Rgba8Srgb => {
            &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 0, 0]
        }
        // Mode 6, since a block with no mode is an error.
        Format::Bc7 | Format::Bc7Srgb => &[64, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        _ => &[0; 16][..format.block_bytes() as usize],
    }
}
