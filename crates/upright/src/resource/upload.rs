//! Bytes from the CPU into buffers and textures, in order with the passes around them.

use super::buffer::bytes_of;
use crate::device::State;
use crate::{Buffer, Device, Texture, TexturePart, limits};
use bytemuck::NoUninit;
use upright_core::backend::Staged;
use upright_core::plan::Op;
use upright_core::step::{Region, Upload};
use upright_core::{Caps, Error, Format, ImageDesc, Result, TextureKind, ensure};

impl Buffer {
    /// Overwrites bytes from `offset` on. Draws recorded before this do not see them.
    pub fn write<T: NoUninit>(&self, device: &Device, offset: u32, data: &[T]) -> Result<()> {
        crate::number::refuse_f64::<T>().map_err(|error| error.within("buffer", self.name()))?;
        self.write_in(&mut device.state(), offset, bytes_of(data))
    }

    fn write_in(&self, state: &mut State, offset: u32, bytes: &[u8]) -> Result<()> {
        self.check_device(state.shared.id)?;
        self.check_range(offset, bytes.len() as u64)?;
        if bytes.is_empty() {
            return Ok(());
        }
        state.make_room()?;
        let staged = state.stage(&Upload::Buffer(self.id, offset), bytes, true);
        let staged = staged.map_err(|error| error.within("buffer", self.name()))?;
        state.recording.ops.extend(staged.map(|staged| Op::WriteBuffer(self.id, offset, staged)));
        Ok(())
    }
}

impl Texture {
    /// Overwrites level 0 of every layer. See [`TexturePart::write`].
    pub fn write<T: NoUninit>(&self, device: &Device, data: &[T]) -> Result<()> {
        TexturePart::from(self).write(device, data)
    }

    /// Builds the lower levels from level 0, by an area average in linear light.
    ///
    /// Passes do this themselves for what they draw; uploads do not.
    pub fn generate_mipmaps(&self, device: &Device) -> Result<()> {
        let state = &mut *device.state();
        state.make_room()?;
        self.generate_mipmaps_in(state)
    }

    pub(super) fn generate_mipmaps_in(&self, state: &mut State) -> Result<()> {
        let image = self.image(state)?;
        let desc = state.contents[image].desc;
        if desc.levels == 1 {
            return Ok(());
        }
        check_not_local(self)
            .and_then(|()| check_mipmappable(&state.caps, &desc))
            .map_err(|error| error.within("texture", self.name()))?;
        state.push_op(Op::Mipmaps(image))
    }
}

impl TexturePart<'_> {
    /// Overwrites these texels with tightly packed rows, row 0 first. Without a level that is
    /// level 0, and without a layer or face, all of them. Draws recorded before this do not see it.
    pub fn write<T: NoUninit>(&self, device: &Device, data: &[T]) -> Result<()> {
        let state = &mut *device.state();
        state.make_room()?;
        self.write_in(state, bytes_of(data))
    }

    pub(super) fn write_in(&self, state: &mut State, bytes: &[u8]) -> Result<()> {
        let (texture, image) = self.image(state)?;
        let desc = state.contents[image].desc;
        let region = self.region(texture, &desc)?;
        let named = |error: Error| error.within("texture", texture.name());
        check_not_local(texture)
            .and_then(|()| check_writable(&desc))
            .and_then(|()| check_texels(&desc, &region, bytes.len()))
            .and_then(|()| state.check_room_for_upload(bytes.len() as u64))
            .map_err(named)?;
        let upload = Upload::Image(state.memory_of(image, true)?.id, region);
        let ready = state.contents.accepts_upload(image, &region);
        let staged = match desc.format {
            Format::Rgb8 => state.stage_with_alpha(&upload, bytes, ready),
            _ => state.stage(&upload, bytes, ready),
        };
        match staged.map_err(named)? {
            Some(staged) => state.recording.ops.push(Op::WriteImage(image, region, staged)),
            None => {
                state.memory_of(image, true)?.fresh = false;
                state.contents.note_upload(image, &region);
            }
        }
        Ok(())
    }
}

impl State {
    pub(crate) fn check_room_for_upload(&self, bytes: u64) -> Result<()> {
        let before = if self.frame.is_open { self.frame.uploaded_bytes } else { 0 };
        ensure!(
            before + bytes <= u64::from(limits::UPLOAD_BYTES_PER_FRAME),
            Limit,
            "{bytes} more bytes pass the {} that one frame or upload may send; send them in parts",
            limits::UPLOAD_BYTES_PER_FRAME
        );
        self.check_room_for_op()
    }

    fn stage_with_alpha(&mut self, to: &Upload, rgb: &[u8], ready: bool) -> Result<Option<Staged>> {
        let mut rgba = std::mem::take(&mut self.frame.with_alpha);
        rgba.clear();
        rgba.extend(rgb.as_chunks().0.iter().map(|[r, g, b]| [*r, *g, *b, 255]));
        let staged = self.stage(to, rgba.as_flattened(), ready);
        self.frame.with_alpha = rgba;
        staged
    }

    /// `None` if the driver has written the bytes already.
    fn stage(&mut self, to: &Upload, bytes: &[u8], ready: bool) -> Result<Option<Staged>> {
        self.check_room_for_upload(bytes.len() as u64)?;
        let staged = self.driver.stage(to, bytes, ready && self.recording.ops.is_empty());
        let staged = self.note_loss(staged)?;
        self.frame.uploaded_bytes += bytes.len() as u64;
        self.staged_bytes += staged.map_or(0, |_| bytes.len() as u64);
        Ok(staged)
    }
}

fn check_not_local(texture: &Texture) -> Result<()> {
    let local = texture.0.backed == super::Backed::Local;
    ensure!(!local, Invalid, "it is frame-local, so it can only be drawn or copied into");
    Ok(())
}

pub(super) fn check_writable(desc: &ImageDesc) -> Result<()> {
    ensure!(
        !desc.format.is_depth(),
        Format,
        "{:?} cannot be uploaded; clear or draw it",
        desc.format
    );
    ensure!(desc.samples == 1, Samples, "a multisampled texture cannot be uploaded; draw into it");
    Ok(())
}

pub(super) fn check_mipmappable(caps: &Caps, desc: &ImageDesc) -> Result<()> {
    let format = desc.format;
    ensure!(
        caps.format(format).renderable
            && !format.is_integer()
            && !format.is_depth()
            && desc.kind != TextureKind::D3,
        Format,
        "mipmaps are not built for a {:?} texture of {format:?}; write each level",
        desc.kind
    );
    Ok(())
}

fn check_texels(desc: &ImageDesc, region: &Region, length: usize) -> Result<()> {
    let (format, [width, height, depth]) = (desc.format, region.size);
    let (side, level_size) = (format.block_size(), desc.level_size(region.level));
    let on_blocks = |axis: usize| {
        let end = region.offset[axis] + region.size[axis];
        region.offset[axis].is_multiple_of(side[axis])
            && (end.is_multiple_of(side[axis]) || end == level_size[axis])
    };
    ensure!(
        on_blocks(0) && on_blocks(1),
        OutOfRange,
        "the rectangle cuts through {format:?}'s 4x4 blocks"
    );
    let needed = format.packed_bytes(width, height, depth);
    ensure!(
        length as u64 == needed,
        Size,
        "{length} bytes were given; {width}x{height}x{depth} texels of {format:?} take {needed}"
    );
    Ok(())
}
