//! Wrapping, lending and raw commands, as far as they are alike on every backend.

use crate::api::texture::TextureBuilder;
use crate::command::Recorder;
use crate::command::buffer::RawCall;
use crate::handle::resource::{Main, Resource};
use crate::handle::texture::{Backing, NewTexture};
use crate::handle::texture_part::TexturePart;
use crate::name::UNTITLED;
use crate::resource::images::Memory;
use crate::submit::Context;
use crate::{Buffer, Device, Frame, Texture};
use std::any::Any;
use upright_core::backend::{BufferId, Driver, ImageId};
use upright_core::plan::{Access, Dispatch, Op, Role};
use upright_core::{Error, ImageDesc, Result, bail, ensure, error, used};

/// Runs a call on the backend itself.
pub(super) fn with_backend<D: Driver, T>(
    device: &Device,
    call: impl FnOnce(&mut D) -> Result<T>,
) -> Result<T> {
    device.context().recorder.gpu.call(|driver| {
        let driver: &mut dyn Any = driver;
        call(driver.downcast_mut().ok_or_else(|| other_backend(device))?)
    })
}

fn other_backend(device: &Device) -> Error {
    error!(
        Invalid,
        "this call is for another backend; the device is on {:?}",
        device.caps().backend
    )
}

/// Makes a texture of a host's image, which `wrap` gives to the driver. It counts as written, in
/// any row order, and cannot be resized.
pub(super) fn wrap<D: Driver>(
    options: &TextureBuilder<'_>,
    device: &Device,
    wrap: impl FnOnce(&mut D, &ImageDesc) -> Result<ImageId>,
) -> Result<Texture> {
    let name = options.name.clone().unwrap_or(UNTITLED);
    let wrapped = options.checked_desc(device.caps()).and_then(|desc| {
        let (format, stored) = (desc.format, desc.format.stored());
        ensure!(
            options.data.is_none(),
            Invalid,
            "a host's image takes no data; write it afterwards"
        );
        ensure!(format == stored, Format, "a host's image cannot be {format:?}; use {stored:?}");
        device.context().prepare()?;
        let id = with_backend(device, |backend| wrap(backend, &desc))?;
        let (role, backing) = (Role::Foreign, Backing::Uncounted);
        let new = NewTexture { desc, full_chain: false, name: Some(name.clone()), role, backing };
        let Recorder { gpu, resources, .. } = &mut device.context().recorder;
        Ok(resources.new_texture(gpu, new, name.clone(), Some(Memory { id, desc, fresh: false })))
    });
    wrapped.map_err(|error| error.within("texture", &name))
}

fn prepare_to_lend(context: &mut Context, what: &str, name: &str) -> Result<()> {
    let is_between_frames = context.recorder.commands.open.is_none();
    ensure!(
        is_between_frames,
        Invalid,
        "{what} \"{name}\" cannot be lent during a frame; submit that first"
    );
    context.prepare()
}

/// A texture's image, for a host to use: all work on it is submitted, and what is unwritten is zero.
pub(super) fn lend_texture<D: Driver, T>(
    texture: &Texture,
    device: &Device,
    lend: impl FnOnce(&mut D, ImageId) -> Result<T>,
) -> Result<T> {
    with_backend(device, |_: &mut D| Ok(()))?;
    let id = {
        let context = &mut *device.context();
        prepare_to_lend(context, "texture", texture.name())?;
        let image = context.recorder.image(texture)?;
        context.recorder.initialize(image)?;
        context.flush()?;
        let Recorder { gpu, resources, .. } = &mut context.recorder;
        resources.images.contents.note_lent(image);
        resources.images.memory(gpu, image, true)?.id
    };
    with_backend(device, |backend| lend(backend, id))
}

/// A buffer, for a host to use: all uploads to it are submitted.
pub(super) fn lend_buffer<D: Driver, T>(
    buffer: &Buffer,
    device: &Device,
    lend: impl FnOnce(&mut D, BufferId) -> Result<T>,
) -> Result<T> {
    buffer.check_device(device.shared.id)?;
    prepare_to_lend(&mut device.context(), "buffer", buffer.name())?;
    device.context().recorder.resources.meshes.forget(buffer.id);
    device.context().flush()?;
    with_backend(device, |backend| lend(backend, buffer.id))
}

/// Records a user's own driver calls, which are given the backend's `Pass`.
pub(super) fn record_raw<D: Driver, Pass: Any>(
    frame: &Frame<'_>,
    name: &str,
    [reads, writes]: [&[Resource<'_>]; 2],
    calls: impl FnOnce(&Pass) + 'static,
) {
    used::HOSTS.mark();
    let record = |recorder: &mut Recorder| {
        let driver: &dyn Any = recorder.gpu.driver();
        if !driver.is::<D>() {
            return Err(other_backend(frame));
        }
        let record = Box::new(|pass: &dyn Any| pass.downcast_ref().map_or((), calls));
        let mut call = RawCall { images: Vec::new(), buffers: Vec::new(), record: Some(record) };
        let first = recorder.commands.recording.accesses.len() as u32;
        reads.iter().try_for_each(|resource| declare(recorder, &mut call, resource, false))?;
        writes.iter().try_for_each(|resource| declare(recorder, &mut call, resource, true))?;
        let commands = &mut recorder.commands;
        let (accesses, raw) =
            (first..commands.recording.accesses.len() as u32, Some(commands.raw.len() as u32));
        commands.raw.push(call);
        commands.push(Op::Dispatch(Dispatch { name: name.into(), accesses, commands: 0..0, raw }))
    };
    frame.record(|recorder| record(recorder).map_err(|error| error.within("pass", name)));
}

fn declare(
    recorder: &mut Recorder,
    call: &mut RawCall,
    resource: &Resource<'_>,
    writes: bool,
) -> Result<()> {
    let device = recorder.gpu.shared.id;
    let mut add = |part: &TexturePart<'_>| {
        let texture = part.checked(device)?;
        let (image, desc) = (recorder.image(texture)?, texture.desc());
        let levels = part.selection.levels.clone().unwrap_or(0..desc.levels);
        let layers = part.selection.layers(desc.kind).unwrap_or(0..desc.depth);
        let [levels, layers] = [levels, layers].map(|range| range.start as u16..range.end as u16);
        if let Some((target, _)) = part
            .target
            .filter(|it| writes && it.0.0.purpose == crate::handle::target::Purpose::BackBuffer)
        {
            recorder.commands.note_back_buffer_drawn(target.id());
        }
        recorder.commands.recording.accesses.push(Access {
            image,
            levels,
            layers,
            writes,
            own_pixel: None,
        });
        call.images.push(image);
        Ok(())
    };
    match (&resource.main, resource.samplers) {
        (Main::Texture(part), None) => add(part),
        (Main::Textures(textures), None) => {
            textures.iter().try_for_each(|texture| add(&texture.into()))
        }
        (Main::Buffer(part), None) => {
            part.check(device)?;
            recorder.resources.meshes.forget(part.buffer.id);
            call.buffers.push(part.buffer.id);
            Ok(())
        }
        _ => bail!(Invalid, "raw commands declare textures and buffers, not samplers"),
    }
}
