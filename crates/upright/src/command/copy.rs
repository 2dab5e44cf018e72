//! Records copies between regions of textures and buffers, and clears of buffers.

use super::recorder::Recorder;
use crate::handle::buffer::{Buffer, BufferPart};
use crate::handle::target::{Purpose, RenderTarget};
use crate::handle::texture::Texture;
use crate::handle::texture_part::{TexturePart, check_on_blocks};
use upright_core::plan::{Op, Place, Split};
use upright_core::step::{BufferRows, Region};
use upright_core::{Format, Result, ensure};

/// One side of [`Frame::copy`](crate::Frame::copy). `&Buffer`, [`BufferPart`], `&Texture`,
/// `&RenderTarget` and [`TexturePart`] convert to one.
#[derive(Clone, Debug)]
pub struct CopyPart<'a>(Side<'a>);

#[derive(Clone, Debug)]
enum Side<'a> {
    Buffer(BufferPart<'a>),
    Texture(TexturePart<'a>),
}

macro_rules! conversions {
    ($($type:ty => $side:ident,)+) => {$(
        impl<'a> From<$type> for CopyPart<'a> {
            fn from(part: $type) -> Self {
                Self(Side::$side(part.into()))
            }
        }
    )+};
}

conversions! {
    &'a Buffer => Buffer,
    BufferPart<'a> => Buffer,
    &'a Texture => Texture,
    &'a RenderTarget => Texture,
    TexturePart<'a> => Texture,
}

/// A region of a texture that can take part in a copy.
struct Texels<'a> {
    texture: &'a Texture,
    region: Region,
    place: Place,
}

pub(crate) fn copy(recorder: &mut Recorder, from: &CopyPart<'_>, to: &CopyPart<'_>) -> Result<()> {
    let (source, destination) = match (&from.0, &to.0) {
        (Side::Buffer(from), Side::Buffer(to)) => between_buffers(recorder, from, to)?,
        (Side::Buffer(from), Side::Texture(to)) => {
            let to = texels(recorder, to)?;
            let (name, format) = (to.texture.name(), to.texture.format());
            ensure!(
                !format.is_depth(),
                Format,
                "texture \"{name}\" is {format:?}, which no buffer can fill; clear or draw it"
            );
            (rows(recorder, from, &to)?, to.place)
        }
        (Side::Texture(from), Side::Buffer(to)) => {
            let from = source(recorder, from)?;
            (from.place, rows(recorder, to, &from)?)
        }
        (Side::Texture(from), Side::Texture(to)) => {
            let (from, to) = (source(recorder, from)?, texels(recorder, to)?);
            check_alike(&from, &to)?;
            (from.place, to.place)
        }
    };
    let [from, to] = [from, to].map(|side| match &side.0 {
        Side::Texture(part) => part.target.map(|(target, _)| target),
        Side::Buffer(_) => None,
    });
    if from.into_iter().chain(to).any(|target| !target.is_visible()) {
        return recorder.commands.push(Op::Separate(Split::Copy));
    }
    if let Some(target) = to.filter(|target| target.0.purpose == Purpose::BackBuffer) {
        recorder.commands.note_back_buffer_drawn(target.id());
    }
    if let Place::Buffer(rows) = destination {
        recorder.resources.meshes.forget(rows.buffer);
    }
    recorder.commands.push(Op::CopyRegion(source, destination))
}

fn between_buffers(
    recorder: &Recorder,
    from: &BufferPart<'_>,
    to: &BufferPart<'_>,
) -> Result<(Place, Place)> {
    let place = |part: &BufferPart<'_>| {
        part.check(recorder.gpu.shared.id)?;
        part.check_no_pitch()?;
        Result::<_>::Ok(Place::Buffer(BufferRows {
            buffer: part.buffer.id,
            offset: part.bytes.start,
            pitch: part.length(),
        }))
    };
    let places = (place(from)?, place(to)?);
    let names = (from.buffer.name(), to.buffer.name());
    ensure!(
        from.length() == to.length(),
        Size,
        "{} bytes of buffer \"{}\" do not fill {} of \"{}\"; give ranges of one length",
        from.length(),
        names.0,
        to.length(),
        names.1
    );
    ensure!(
        from.buffer.id != to.buffer.id
            || from.bytes.end <= to.bytes.start
            || to.bytes.end <= from.bytes.start,
        Feedback,
        "bytes {:?} and {:?} of buffer \"{}\" overlap; copy through another buffer",
        from.bytes,
        to.bytes,
        names.0
    );
    Ok(places)
}

fn texels<'a>(recorder: &Recorder, part: &TexturePart<'a>) -> Result<Texels<'a>> {
    let texture = part.checked(recorder.gpu.shared.id)?;
    let region = part.region(texture)?;
    ensure!(
        texture.samples() == 1,
        Samples,
        "texture \"{}\" is multisampled; resolve it first, or use RenderTarget::copy",
        texture.name()
    );
    check_on_blocks(&texture.desc(), &region)
        .map_err(|error| error.within("texture", texture.name()))?;
    Ok(Texels { texture, region, place: Place::Image(recorder.image(texture)?, region) })
}

fn source<'a>(recorder: &Recorder, part: &TexturePart<'a>) -> Result<Texels<'a>> {
    let texels = texels(recorder, part)?;
    let format = texels.texture.format();
    ensure!(
        format.is_depth() || recorder.gpu.caps().format(format).copy_source,
        Format,
        "texture \"{}\" is {format:?}, which this device cannot copy from; ask caps().format(..) first",
        texels.texture.name()
    );
    Ok(texels)
}

fn check_alike(from: &Texels<'_>, to: &Texels<'_>) -> Result<()> {
    let [(source, format), (name, other)] =
        [from, to].map(|it| (it.texture.name(), it.texture.format()));
    ensure!(
        format == other || format.counterpart() == Some(other),
        Format,
        "texture \"{source}\" is {format:?} and \"{name}\" is {other:?}; to convert, draw a quad"
    );
    let (a, b) = (&from.region, &to.region);
    ensure!(
        a.size == b.size,
        Size,
        "{:?} texels of texture \"{source}\" do not fill {:?} of \"{name}\"; give both a rect, and \
         a layer if they have several",
        a.size,
        b.size
    );
    let is_whole =
        |it: &Texels<'_>| it.region.size[..2] == it.texture.desc().level_size(it.region.level);
    ensure!(
        !format.is_depth() || is_whole(from) && is_whole(to),
        OutOfRange,
        "depth is copied from texture \"{source}\" to \"{name}\" in whole levels, not in rectangles"
    );
    let meets = |axis: usize| a.offset[axis].abs_diff(b.offset[axis]) < a.size[axis];
    ensure!(
        from.texture.id() != to.texture.id() || a.level != b.level || !(0..3).all(meets),
        Feedback,
        "the two regions of texture \"{name}\" overlap; copy through another texture"
    );
    Ok(())
}

/// Where the texels of a region lie in a buffer.
fn rows(recorder: &Recorder, part: &BufferPart<'_>, texels: &Texels<'_>) -> Result<Place> {
    part.check(recorder.gpu.shared.id)?;
    let (name, format) = (part.buffer.name(), texels.texture.format());
    ensure!(
        format != Format::Rgb8,
        Format,
        "Rgb8 cannot be copied to or from buffer \"{name}\"; use Rgba8"
    );
    let format = if format.is_depth() { Format::R32F } else { format };
    let ([width, height, depth], block) = (texels.region.size, format.block_bytes());
    let (offset, row) = (part.bytes.start, format.packed_bytes(width, 1, 1) as u32);
    let pitch = part.pitch.unwrap_or(row);
    ensure!(
        offset.is_multiple_of(block.max(4)) && pitch.is_multiple_of(block) && pitch >= row,
        OutOfRange,
        "rows of {row} bytes cannot start at {offset} of buffer \"{name}\" with a pitch of {pitch}; \
         start at a multiple of {}, with a pitch of at least a row that is a multiple of {block}",
        block.max(4)
    );
    let count = u64::from(height.div_ceil(format.block_size()[1])) * u64::from(depth);
    let needed = (count - 1) * u64::from(pitch) + u64::from(row);
    ensure!(
        u64::from(part.length()) >= needed,
        Size,
        "{} bytes of buffer \"{name}\" are given, and {width}x{height}x{depth} texels take {needed}",
        part.length()
    );
    // One row has no pitch, and drivers limit what they are told.
    Ok(Place::Buffer(BufferRows {
        buffer: part.buffer.id,
        offset,
        pitch: if count == 1 { row } else { pitch },
    }))
}

pub(crate) fn clear_buffer(recorder: &mut Recorder, part: &BufferPart<'_>) -> Result<()> {
    part.check(recorder.gpu.shared.id)?;
    part.check_no_pitch()?;
    let (buffer, bytes) = (part.buffer, &part.bytes);
    ensure!(
        bytes.start.is_multiple_of(4) && (bytes.end.is_multiple_of(4) || bytes.end == buffer.size),
        OutOfRange,
        "bytes {bytes:?} of buffer \"{}\" cannot be cleared; start and end at multiples of 4",
        buffer.name()
    );
    recorder.resources.meshes.forget(buffer.id);
    // Drivers pad buffers to 16 bytes.
    recorder.commands.push(Op::ClearBuffer(
        buffer.id,
        bytes.start,
        part.length().next_multiple_of(4),
    ))
}
