//! Texels from the CPU into textures, in order with the passes around them.

use super::loader::{Factory, Route};
use crate::handle::buffer::bytes_of;
use crate::handle::job::{Job, Task};
use crate::handle::texture::{Backing, Texture};
use crate::handle::texture_part::{TexturePart, check_on_blocks};
use crate::number::refuse_f64;
use bytemuck::NoUninit;
use std::sync::Arc;
use upright_core::step::Region;
use upright_core::{Caps, ImageDesc, Result, ensure, used};

impl Texture {
    /// Overwrites level 0 of every layer.
    ///
    /// # Errors
    /// As for [`TexturePart::write`].
    pub fn write<T: NoUninit>(&self, device: &impl Factory, data: &[T]) -> Result<()> {
        TexturePart::from(self).write(device, data)
    }

    /// Builds the lower levels from level 0, by an area average in linear light.
    ///
    /// Passes do this themselves for what they draw; uploads and region copies do not.
    ///
    /// # Errors
    /// `Format` if it is integer, depth or cannot be drawn into, and `Invalid` if it is frame-local.
    pub fn generate_mipmaps(&self, device: &impl Factory) -> Result<()> {
        self.check_usable(device.route().shared().id)?;
        build_mipmaps(device.route(), false, self)
            .map_err(|error| error.within("texture", self.name()))
    }
}

impl TexturePart<'_> {
    /// Overwrites these texels with tightly packed rows, row 0 first. Without a level that is
    /// level 0, and without a layer or face, all of them. Draws recorded before this do not see it.
    ///
    /// # Errors
    /// `OutOfRange` if the part is not in its texture, `Size` if the data does not fill it exactly,
    /// `Format` or `Samples` for depth or multisampled textures, `Limit` and `OutOfMemory`.
    pub fn write<T: NoUninit>(&self, device: &impl Factory, data: &[T]) -> Result<()> {
        self.write_bytes(device.route(), refuse_f64::<T>().map(|()| bytes_of(data)), None)
    }

    /// Like [`write`](Self::write), from rows that start `pitch` bytes apart, as those of a
    /// rectangle in a larger picture do. The last row needs no padding.
    ///
    /// # Errors
    /// As for `write`, and `OutOfRange` if the pitch is less than a row.
    pub fn write_rows<T: NoUninit>(
        &self,
        device: &impl Factory,
        data: &[T],
        pitch: u32,
    ) -> Result<()> {
        self.write_bytes(device.route(), refuse_f64::<T>().map(|()| bytes_of(data)), Some(pitch))
    }

    fn write_bytes(
        &self,
        route: Route<'_>,
        bytes: Result<&[u8]>,
        pitch: Option<u32>,
    ) -> Result<()> {
        let texture = self.checked(route.shared().id)?;
        let region = self.region(texture)?;
        bytes
            .and_then(|bytes| write(route, false, texture, region, bytes, pitch))
            .map_err(|error| error.within("texture", texture.name()))
    }
}

pub(super) fn run(
    route: Route<'_>,
    is_setup: bool,
    texture: &Texture,
    task: Task,
    bytes: &[u8],
) -> Result<()> {
    used::TEXTURES.mark();
    ensure!(
        texture.inner.backing != Backing::Local,
        Invalid,
        "it is frame-local, so it can only be drawn or copied into"
    );
    route.run(Job { is_setup, ..Job::new(task, bytes) }, &|| Arc::downgrade(&texture.inner) as _)
}

pub(super) fn write(
    route: Route<'_>,
    is_setup: bool,
    texture: &Texture,
    region: Region,
    bytes: &[u8],
    pitch: Option<u32>,
) -> Result<()> {
    let desc = texture.desc();
    check_writable(&desc)?;
    check_on_blocks(&desc, &region)?;
    let (format, [width, height, depth]) = (desc.format, region.size);
    let row = format.packed_bytes(width, 1, 1) as u32;
    let pitch = pitch.unwrap_or(row);
    ensure!(pitch >= row, OutOfRange, "a pitch of {pitch} bytes is less than a row's {row}");
    let padded =
        u64::from(height.div_ceil(format.block_size()[1])) * u64::from(depth) * u64::from(pitch);
    let needed = padded - u64::from(pitch - row);
    ensure!(
        (needed..=padded).contains(&(bytes.len() as u64)),
        Size,
        "{} bytes were given; {width}x{height}x{depth} texels of {format:?} take {needed}",
        bytes.len()
    );
    run(
        route,
        is_setup,
        texture,
        Task::WriteTexture { id: texture.id(), size: desc.size, region, pitch },
        bytes,
    )
}

pub(super) fn build_mipmaps(route: Route<'_>, is_setup: bool, texture: &Texture) -> Result<()> {
    if texture.level_count() == 1 {
        return Ok(());
    }
    check_mipmappable(&route.shared().caps, &texture.desc())?;
    run(route, is_setup, texture, Task::BuildMipmaps(texture.id()), &[])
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
        caps.format(format).renderable && !format.is_integer() && !format.is_depth(),
        Format,
        "mipmaps are not built for a {:?} texture of {format:?}; write each level",
        desc.kind
    );
    Ok(())
}
