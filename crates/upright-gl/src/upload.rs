//! Uploads: at once where that is allowed and pays, else from a copy kept until submission.

use crate::{Gl, NATIVE, api::out_of_memory, convert};
use glow::{CompressedPixelUnpackData, HasContext, PixelUnpackData};
use std::ops::{Range, RangeInclusive};
use upright_core::Result;
use upright_core::backend::{ImageId, Staged};
use upright_core::step::{Region, Step, Upload};

/// Copying fewer bytes than this costs less than making sure that the context is current, and
/// lets neighbouring writes become one.
const SMALL: usize = 4096;
/// Uploads of these sizes go through a buffer. Larger ones would double too much memory.
pub(crate) const STREAMED: RangeInclusive<usize> = 128 << 10..=64 << 20;
/// Staging memory up to this size is kept, however little of it is used.
const ALWAYS_KEPT: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Staging {
    bytes: Vec<u8>,
    /// How many submissions in a row have used under a quarter of the memory.
    roomy: u32,
}

impl Staging {
    fn push(&mut self, bytes: &[u8]) -> Result<Staged> {
        let offset = self.bytes.len().next_multiple_of(4);
        let fits = offset.checked_add(bytes.len()).is_some_and(|end| end <= u32::MAX as usize);
        if !fits || self.bytes.try_reserve(bytes.len() + 3).is_err() {
            return Err(out_of_memory());
        }
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytes);
        Ok(Staged { chunk: 0, offset: offset as u32, length: bytes.len() as u32 })
    }

    pub fn trim(&mut self) {
        self.bytes.shrink_to_fit();
    }

    /// Forgets what has been submitted, and gives back the memory that a burst of loading took.
    pub fn clear(&mut self) {
        let roomy = self.bytes.capacity() > ALWAYS_KEPT.max(self.bytes.len().saturating_mul(4));
        self.roomy = if roomy { self.roomy + 1 } else { 0 };
        self.bytes.clear();
        if self.roomy > 16 {
            self.bytes = Vec::new();
        }
    }
}

impl Gl {
    pub(crate) fn stage_or_write(
        &mut self,
        to: &Upload,
        bytes: &[u8],
        may_write_now: bool,
    ) -> Result<Option<Staged>> {
        // A host's framebuffer gets only what a submission writes to its mirror.
        let mirrored = |id| self.mirrors.iter().any(|mirror| mirror.image == id);
        if may_write_now
            && bytes.len() >= SMALL
            && !matches!(*to, Upload::Image(id, _) if mirrored(id))
        {
            return self.with(|gl| {
                gl.write(to, bytes);
                Ok(None)
            });
        }
        self.api.check_alive()?;
        self.staging.push(bytes).map(Some)
    }

    /// Runs an upload step, and with it those of `later` that go on where it ends. Returns how
    /// many of them that was.
    pub(crate) fn upload(&mut self, to: &Upload, staged: Staged, later: &[Step]) -> usize {
        let (mut length, mut joined) = (staged.length, 0);
        if let Upload::Buffer(buffer, offset) = *to {
            while let Some(Step::Upload(next, more)) = later.get(joined)
                && *next == Upload::Buffer(buffer, offset + length)
                && more.offset == staged.offset + length
            {
                length += more.length;
                joined += 1;
            }
        }
        let bytes = std::mem::take(&mut self.staging.bytes);
        self.write(to, &bytes[staged.offset as usize..][..length as usize]);
        self.staging.bytes = bytes;
        joined
    }

    fn write(&mut self, to: &Upload, bytes: &[u8]) {
        match *to {
            Upload::Buffer(id, offset) => self.write_buffer(id, offset, bytes),
            // WebGL takes texels as a typed array, which cannot start at just any byte.
            Upload::Image(id, region) if !NATIVE && !bytes.as_ptr().cast::<u32>().is_aligned() => {
                let mut words = vec![0_u32; bytes.len().div_ceil(4)];
                let aligned = &mut bytemuck::cast_slice_mut(&mut words)[..bytes.len()];
                aligned.copy_from_slice(bytes);
                self.write_image(id, region, aligned);
            }
            Upload::Image(id, region) => self.write_image(id, region, bytes),
        }
    }

    fn write_image(&mut self, id: ImageId, region: Region, bytes: &[u8]) {
        let image = &self.images[id.0];
        let ((texture, target), format) = (image.texture(), image.desc.format);
        let needed = format.packed_bytes(region.size[0], region.size[1], region.size[2]);
        assert!(bytes.len() as u64 == needed, "an upload fills its region");
        self.state.edit_texture(&self.api, 0, target, texture);
        let streamed = NATIVE
            && STREAMED.contains(&bytes.len())
            && !format.is_compressed()
            && self.bind_upload(glow::PIXEL_UNPACK_BUFFER, bytes);
        let (gl, level) = (&self.api.gl, region.level as i32);
        let convert::Texel { sized, transfer: [layout, kind] } = convert::texel(format);
        let [x, y, z] = region.offset.map(|start| start as i32);
        let [w, h, d] = region.size.map(|side| side as i32);
        let blocks = |part: Range<usize>| CompressedPixelUnpackData::Slice(&bytes[part]);
        let texels = |part: Range<usize>| match streamed {
            true => PixelUnpackData::BufferOffset(part.start as u32),
            false => PixelUnpackData::Slice(Some(&bytes[part])),
        };
        // SAFETY: the context is current and the texture is bound. Rows are unpacked tightly, so GL
        // reads the bytes that were just counted, and an unpack buffer is bound only for offsets.
        unsafe {
            if matches!(target, glow::TEXTURE_2D_ARRAY | glow::TEXTURE_3D) {
                let all = 0..bytes.len();
                if format.is_compressed() {
                    let all = blocks(all);
                    gl.compressed_tex_sub_image_3d(target, level, x, y, z, w, h, d, sized, all);
                } else {
                    gl.tex_sub_image_3d(target, level, x, y, z, w, h, d, layout, kind, texels(all));
                }
            } else {
                let first = match target {
                    glow::TEXTURE_CUBE_MAP => glow::TEXTURE_CUBE_MAP_POSITIVE_X + z as u32,
                    _ => target,
                };
                let length = bytes.len() / d as usize;
                for (face, start) in (first..).zip((0..bytes.len()).step_by(length)) {
                    let part = start..start + length;
                    if format.is_compressed() {
                        gl.compressed_tex_sub_image_2d(
                            face,
                            level,
                            x,
                            y,
                            w,
                            h,
                            sized,
                            blocks(part),
                        );
                    } else {
                        gl.tex_sub_image_2d(face, level, x, y, w, h, layout, kind, texels(part));
                    }
                }
            }
            if streamed {
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            }
        }
    }
}
