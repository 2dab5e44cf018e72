//! The planner's state, and how one use of an image affects the schedule.
//!
//! A read has the last writer store, or has unwritten memory zeroed first. Mipmaps are put off
//! until a lower level is used, or until a write would change what they come to.

use super::contents::{Cell, Contents, Held, Image, Role};
use super::recording::*;
use super::schedule::{Need, Planned, Schedule, Use};
use crate::{Result, TextureKind, bail, ensure, used};

pub(super) struct Planner<'a> {
    pub recording: &'a Recording,
    pub contents: &'a mut Contents,
    pub schedule: &'a mut Schedule,
    pub optimize: bool,
    /// The index of the op in hand.
    pub op: u32,
    /// The run that later passes may still join. Its step is pushed when it closes, so what its
    /// members need done first lands before it. This has their effects so far.
    pub open: Option<Effects>,
    /// What closed the last run.
    pub split: Option<Split>,
}

impl Planner<'_> {
    /// Whether nothing has written a texture since its hidden samples were drawn.
    #[inline]
    pub fn are_current(&self, samples: Part, texture: Part, plane: Plane) -> bool {
        self.contents.cell(samples, plane).stamp == self.contents.cell(texture, plane).stamp
    }

    pub fn restamp(&mut self, part: Part, plane: Plane, stamp: u64) {
        let cell = self.contents.cell(part, plane);
        self.contents.set(part, plane, Cell { stamp, ..cell });
    }

    /// Makes all of an image readable.
    pub fn initialize(&mut self, image: ImageKey) -> Result<()> {
        let desc = self.contents[image].desc;
        let (levels, layers) = (0..desc.levels as u16, 0..desc.depth as u16);
        for part in (Access { image, levels, layers, writes: false, own_pixel: None }).parts() {
            self.keep_or_zero(part)?;
        }
        Ok(())
    }

    /// Whether a part holds a picture, having its last writer in this frame store it if need be.
    pub fn keep(&mut self, part: Part, plane: Plane, how: Use) -> Result<bool> {
        match self.contents.cell(part, plane).held {
            Held::Picture => Ok(true),
            Held::Discarded { frame, slot } if frame == self.contents.frame => {
                self.refuse_transient(part.image, "needed after its physical pass")?;
                let slot = &mut self.schedule.slots[slot as usize];
                slot.needed_by.get_or_insert(Need { op: self.op, how });
                slot.last_needed = self.op;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// What [`keep`](Self::keep) would say, with nothing stored for it.
    pub fn has_picture(&self, part: Part, plane: Plane) -> bool {
        match self.contents.cell(part, plane).held {
            Held::Discarded { frame, .. } => frame == self.contents.frame,
            held => held == Held::Picture,
        }
    }

    pub fn refuse_transient(&self, image: ImageKey, done: &str) -> Result<()> {
        let Image { role, name, .. } = &self.contents[image];
        ensure!(
            *role != Role::Transient,
            Transient,
            "\"{name}\" is transient, so it cannot be {done}; keep it within one physical pass \
             that clears it, or build the target without the transient option"
        );
        Ok(())
    }

    /// Before a write of some texels: the others keep their picture, or else become zero.
    pub fn keep_or_zero(&mut self, part: Part) -> Result<Cell> {
        self.keep_or_zero_for(part, Use::Load)
    }

    fn keep_or_zero_for(&mut self, part: Part, how: Use) -> Result<Cell> {
        let plane = self.contents[part.image].plane();
        let mut cell = self.contents.cell(part, plane);
        if cell.held != Held::Zeros && !self.keep(part, plane, how)? {
            cell = Cell { held: Held::Zeros, row_order: None, ..cell };
            self.contents.set(part, plane, cell);
            self.schedule.steps.push(Planned::Zero(part));
        }
        Ok(cell)
    }

    pub fn read(&mut self, part: Part, how: Use) -> Result<Cell> {
        self.refuse_transient(part.image, how.participle())?;
        self.before_use(part)?;
        let plane = self.contents[part.image].plane();
        let cell = self.contents.cell(part, plane);
        if matches!(cell.held, Held::Discarded { .. }) && !self.keep(part, plane, how)? {
            bail!(
                Discarded,
                "level {} of \"{}\" cannot be {}: an earlier frame, standalone render or present \
                 discarded it; use it in the frame that draws it, or, unless it is a back buffer, \
                 have that pass store it",
                part.level,
                self.contents[part.image].name,
                how.participle()
            );
        }
        self.keep_or_zero(part)
    }

    #[inline(always)]
    fn sample(&mut self, access: &Access) -> Result<()> {
        if access.levels.end > 1 {
            self.build_mipmaps(access.image)?;
        }
        if !self.contents.is_readable(access.image) {
            self.read_each(access)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn read_each(&mut self, access: &Access) -> Result<()> {
        access.parts().try_for_each(|part| self.read(part, Use::Sample).map(drop))
    }

    /// Plans what a shader reads, and its writes to storage textures.
    #[inline(always)]
    pub fn access(&mut self, access: &Access) -> Result<()> {
        if access.writes { self.store(access) } else { self.sample(access) }
    }

    fn store(&mut self, access: &Access) -> Result<()> {
        for part in access.parts() {
            self.before_write(part, false)?;
            let row_order = self.keep_or_zero(part)?.row_order;
            self.contents.write(part, Plane::Color, Held::Picture, row_order);
        }
        Ok(())
    }

    /// Builds the mipmaps that were put off, if this is one of them.
    #[inline]
    pub fn before_use(&mut self, part: Part) -> Result<()> {
        if part.level > 0 { self.build_mipmaps(part.image) } else { Ok(()) }
    }

    /// Builds the mipmaps that were put off, if this write would change what they come to.
    #[inline(always)]
    pub fn before_write(&mut self, part: Part, rebuilds_mipmaps: bool) -> Result<()> {
        let image = &self.contents[part.image];
        let is_due = |chain: &u16| *chain == image.chain_of(part.layer);
        if !rebuilds_mipmaps && image.mipmaps_due.iter().any(is_due) {
            self.build_mipmaps(part.image)?;
        }
        Ok(())
    }

    pub fn mipmaps_fall_due(&mut self, part: Part) -> Result<()> {
        used::MIPMAPS.require();
        let image = self.contents.image_mut(part.image);
        let chain = image.chain_of(part.layer);
        if !image.mipmaps_due.contains(&chain) {
            image.mipmaps_due.push(chain);
        }
        if self.optimize { Ok(()) } else { self.build_mipmaps(part.image) }
    }

    #[inline]
    pub fn build_mipmaps(&mut self, image: ImageKey) -> Result<()> {
        if self.contents[image].mipmaps_due.is_empty() { Ok(()) } else { self.build_due(image) }
    }

    fn build_due(&mut self, image: ImageKey) -> Result<()> {
        used::MIPMAPS.require();
        let desc = self.contents[image].desc;
        let first = self.schedule.layers.len();
        self.schedule.layers.append(&mut self.contents.image_mut(image).mipmaps_due);
        let layers = first..self.schedule.layers.len();
        for index in layers.clone() {
            let layer = self.schedule.layers[index];
            let parts = |level: u32| {
                let count = if desc.kind == TextureKind::D3 { desc.level_depth(level) } else { 1 };
                (layer..layer + count as u16).map(move |layer| Part {
                    image,
                    level: level as u16,
                    layer,
                })
            };
            let mut row_order = None;
            for top in parts(0) {
                // An upload's mipmaps must not fail, so a discarded top level counts as zero.
                row_order = row_order.or(self.keep_or_zero_for(top, Use::Mipmaps)?.row_order);
            }
            for part in (1..desc.levels).flat_map(parts) {
                self.contents.write(part, Plane::Color, Held::Picture, row_order);
            }
        }
        self.schedule.steps.push(Planned::Mipmaps(image, layers.start as u32..layers.end as u32));
        Ok(())
    }
}
