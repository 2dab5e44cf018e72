//! Records readbacks of textures and buffers.

use super::recorder::Recorder;
use super::ticket::{PendingRead, Receiver, Ticket};
use crate::handle::buffer::BufferPart;
use crate::handle::pixels::Pixels;
use crate::handle::target::RenderTarget;
use crate::handle::texture_part::TexturePart;
use std::rc::Rc;
use upright_core::backend::ReadId;
use upright_core::plan::{Op, Part};
use upright_core::{DepthResolveMode, Format, Rect, Result, RowOrder, ensure, error};

pub(crate) fn read_texture(
    recorder: &mut Recorder,
    part: &TexturePart<'_>,
    ticket: &Rc<Ticket>,
) -> Result<()> {
    let texture = part.checked(recorder.gpu.shared.id)?;
    let (image, region) = (recorder.image(texture)?, part.region(texture)?);
    let (name, format) = (texture.name(), texture.format());
    ensure!(
        recorder.gpu.caps().format(format).renderable,
        Format,
        "texture \"{name}\" is {format:?}, which cannot be drawn into or read back; sample it into \
         a target"
    );
    ensure!(
        texture.samples() == 1 || format.is_depth() || format.is_resolvable(),
        Format,
        "the samples of texture \"{name}\" are {format:?} and cannot be averaged; resolve them in \
         a pass"
    );
    let target = part.target.map(|(target, _)| target);
    if target.is_some_and(|target| !target.is_visible()) {
        let hidden = error!(Surface, "the back buffer is not visible, so nothing was drawn");
        ticket.outcome.replace(Some(Err(hidden)));
        return Ok(());
    }
    let ([x, y, layer], [width, height, _]) = (region.offset, region.size);
    let id = add(
        recorder,
        ticket,
        [width, height],
        if format.is_depth() { Format::Depth32F } else { format },
    )?;
    let mode = target.map_or(DepthResolveMode::Min, RenderTarget::depth_mode);
    let part = Part { image, level: region.level as u16, layer: layer as u16 };
    recorder.commands.push(Op::ReadImage(
        part,
        Rect::new(x as i32, y as i32, width, height),
        mode,
        id,
    ))
}

pub(crate) fn read_buffer(
    recorder: &mut Recorder,
    part: &BufferPart<'_>,
    ticket: &Rc<Ticket>,
) -> Result<()> {
    part.check(recorder.gpu.shared.id)?;
    part.check_no_pitch()?;
    let id = add(recorder, ticket, [part.length(), 1], Format::R8)?;
    recorder.commands.push(Op::ReadBuffer(part.buffer.id, part.bytes.start, id))
}

fn add(
    recorder: &mut Recorder,
    ticket: &Rc<Ticket>,
    size: [u32; 2],
    format: Format,
) -> Result<ReadId> {
    let bytes = format.stored().packed_bytes(size[0], size[1], 1);
    recorder.commands.count_read(bytes)?;
    let id = recorder.gpu.call(|driver| driver.create_read(bytes as u32))?;
    let pixels = Pixels { size, format, row_order: RowOrder::TopFirst, bytes: Vec::new() };
    recorder
        .commands
        .reads
        .push(PendingRead { id, receiver: Receiver::Readback(ticket.clone(), pixels) });
    Ok(id)
}
