//! What every level and layer of every image holds, across frames.
//!
//! Planning writes here as it goes, and logs each change, so that a frame that fails can be rolled
//! back. The slices of a volume count as layers.

use super::recording::{ImageKey, Part, Plane};
use crate::step::Region;
use crate::{ImageDesc, RowOrder, Slab, TextureKind};
use smol_str::SmolStr;
use std::ops::Index;

/// What an image is to its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A texture.
    Texture,
    /// A texture that a host program owns and may write at any time.
    Foreign,
    /// Hidden samples or internal depth.
    Hidden,
    /// The same, asked to be transient.
    Transient,
}

/// One image and what it holds.
#[derive(Debug)]
pub struct Image {
    /// Its shape. The format may be `Rgb8`.
    pub desc: ImageDesc,
    /// Its name, for messages.
    pub name: SmolStr,
    /// What it is to its user.
    pub role: Role,
    /// Whether it lives for one frame.
    pub local: bool,
    /// By level, then layer; stencil's follow.
    cells: Vec<Cell>,
    /// How many colour or depth cells a shader must not see as they are.
    pub(super) unreadable: u32,
    /// The layers whose lower levels are out of date.
    pub(super) mipmaps_due: Vec<u16>,
    /// Scratch for the walks backwards.
    pub(super) marked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Held {
    /// Never written; the memory holds anything.
    Nothing,
    /// Never written; the memory holds zeros.
    Zeros,
    /// What was drawn, copied or uploaded.
    Picture,
    /// Nothing, unless the last writer, this slot of that frame's schedule, is made to store it.
    Discarded { frame: u64, slot: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub held: Held,
    /// `None` for what was not drawn.
    pub row_order: Option<RowOrder>,
    /// A texture's changes with each write. Hidden samples keep their texture's, to tell its age.
    pub stamp: u64,
}

impl Cell {
    pub fn is_readable(&self) -> bool {
        matches!(self.held, Held::Zeros | Held::Picture)
    }
}

/// Every image of a device.
#[derive(Debug, Default)]
pub struct Contents {
    images: Slab<Image, ImageKey>,
    undo: Vec<(Part, Plane, Cell)>,
    free_cells: Vec<(Vec<Cell>, Vec<u16>)>,
    clock: u64,
    /// Counts plans, so that a discard knows whether it can still be taken back.
    pub(super) frame: u64,
}

impl Contents {
    /// Adds an image that nothing has written.
    pub fn insert(&mut self, desc: ImageDesc, name: SmolStr, role: Role, local: bool) -> ImageKey {
        let recycled = if local { self.free_cells.pop() } else { None };
        let (mut cells, mipmaps_due) = recycled.unwrap_or_default();
        let count = desc.levels * desc.depth;
        let (held, mut unreadable) =
            if role == Role::Foreign { (Held::Picture, 0) } else { (Held::Nothing, count) };
        let planes = 1 + usize::from(desc.format.has_stencil());
        cells.clear();
        // A texture that a resize has replaced is newer than any samples that were drawn for it.
        self.clock += 1;
        cells.resize(count as usize * planes, Cell { held, row_order: None, stamp: self.clock });
        // The lower levels of a volume have fewer slices. Their other cells never need work.
        for level in (1..desc.levels).filter(|_| desc.kind == TextureKind::D3) {
            let missing = level * desc.depth + desc.level_depth(level)..(level + 1) * desc.depth;
            for cell in &mut cells[missing.start as usize..missing.end as usize] {
                unreadable -= u32::from(!cell.is_readable());
                cell.held = Held::Zeros;
            }
        }
        let image =
            Image { desc, name, role, local, cells, unreadable, mipmaps_due, marked: false };
        self.images.insert(image)
    }

    /// Forgets an image that no recording names.
    pub fn remove(&mut self, key: ImageKey) {
        let image = self.images.remove(key);
        if image.local {
            self.free_cells.push((image.cells, image.mipmaps_due));
        }
    }

    /// Makes a frame-local image an ordinary one.
    pub fn keep_beyond_frame(&mut self, key: ImageKey) {
        self.image_mut(key).local = false;
    }

    /// Every image.
    pub fn iter(&self) -> impl Iterator<Item = (ImageKey, &Image)> {
        self.images.iter()
    }

    /// Whether shaders may see all of an image as it is.
    pub fn is_readable(&self, key: ImageKey) -> bool {
        self[key].unreadable == 0
    }

    /// Whether an upload needs no work before it.
    pub fn accepts_upload(&self, key: ImageKey, region: &Region) -> bool {
        self[key].is_filled_by(region)
            || self[key]
                .parts_in(key, region)
                .all(|part| self.cell(part, Plane::Color).is_readable())
    }

    /// Notes an upload that was done outside any plan.
    pub fn note_upload(&mut self, key: ImageKey, region: &Region) {
        self.upload(key, region);
        self.commit();
    }

    /// Notes that a host may now write an image, so that passes load what was only zeros.
    pub fn note_lent(&mut self, key: ImageKey) {
        for cell in self.image_mut(key).cells.iter_mut().filter(|cell| cell.held == Held::Zeros) {
            cell.held = Held::Picture;
        }
    }

    /// Frees the memory that large frames have left behind.
    pub fn shrink(&mut self) {
        self.undo.shrink_to_fit();
        self.free_cells = Vec::new();
    }

    /// Accepts what the last plan did.
    pub fn commit(&mut self) {
        self.undo.clear();
    }

    /// Takes back what the last plan did.
    pub fn roll_back(&mut self) {
        while let Some((part, plane, cell)) = self.undo.pop() {
            self.replace(part, plane, cell);
            self.image_mut(part.image).mipmaps_due.clear();
        }
    }

    pub(super) fn image_mut(&mut self, key: ImageKey) -> &mut Image {
        &mut self.images[key]
    }

    #[inline]
    pub(super) fn cell(&self, part: Part, plane: Plane) -> Cell {
        let image = &self[part.image];
        image.cells[image.cell_index(part, plane)]
    }

    #[inline]
    pub(super) fn set(&mut self, part: Part, plane: Plane, cell: Cell) {
        let old = self.replace(part, plane, cell);
        self.undo.push((part, plane, old));
    }

    /// Notes a write and returns its stamp.
    #[inline]
    pub(super) fn write(
        &mut self,
        part: Part,
        plane: Plane,
        held: Held,
        row_order: Option<RowOrder>,
    ) -> u64 {
        self.clock += 1;
        self.set(part, plane, Cell { held, row_order, stamp: self.clock });
        self.clock
    }

    pub(super) fn upload(&mut self, key: ImageKey, region: &Region) {
        let fills = self[key].is_filled_by(region);
        for part in self[key].parts_in(key, region) {
            let row_order = self.cell(part, Plane::Color).row_order.filter(|_| !fills);
            self.write(part, Plane::Color, Held::Picture, row_order);
        }
    }

    #[inline]
    fn replace(&mut self, part: Part, plane: Plane, mut cell: Cell) -> Cell {
        let image = self.image_mut(part.image);
        if image.role == Role::Foreign {
            cell.row_order = None;
        }
        let index = image.cell_index(part, plane);
        let old = std::mem::replace(&mut image.cells[index], cell);
        if plane != Plane::Stencil {
            image.unreadable += u32::from(old.is_readable());
            image.unreadable -= u32::from(cell.is_readable());
        }
        old
    }
}

impl Index<ImageKey> for Contents {
    type Output = Image;

    #[inline]
    fn index(&self, key: ImageKey) -> &Image {
        &self.images[key]
    }
}

impl Image {
    #[inline]
    fn cell_index(&self, part: Part, plane: Plane) -> usize {
        let first = if plane == Plane::Stencil { self.cells.len() / 2 } else { 0 };
        first + usize::from(part.level) * self.desc.depth as usize + usize::from(part.layer)
    }

    /// Whether a region leaves out nothing of the parts that it touches.
    pub(super) fn is_filled_by(&self, region: &Region) -> bool {
        region.size[..2] == self.desc.level_size(region.level)
    }

    pub(super) fn parts_in(
        &self,
        image: ImageKey,
        region: &Region,
    ) -> impl Iterator<Item = Part> + use<> {
        let level = region.level as u16;
        let layers = region.offset[2]..region.offset[2] + region.size[2];
        layers.map(move |layer| Part { image, level, layer: layer as u16 })
    }

    /// The layer that stands for this one among those whose mipmaps are due. The slices of a
    /// volume are averaged together, so the first stands for all.
    pub(super) fn chain_of(&self, layer: u16) -> u16 {
        if self.desc.kind == TextureKind::D3 { 0 } else { layer }
    }

    /// The plane that shaders and copies see.
    pub fn plane(&self) -> Plane {
        if self.desc.format.is_depth() { Plane::Depth } else { Plane::Color }
    }

    /// Whether users cannot reach it but through its target.
    pub fn is_hidden(&self) -> bool {
        matches!(self.role, Role::Hidden | Role::Transient)
    }
}
