//! Makes and fills buffers, textures and pipelines, for the device's thread and for loaders.
//!
//! A loader's handle can be used as soon as it exists, so its jobs are run before anything looks a
//! resource up, and again before each pass ends. They run in order. One that finds no memory stays
//! first in line, and fails whatever needs the device, until there is room or its handle is dropped.

use super::recorder::Recorder;
use crate::gpu::TextureId;
use crate::handle::job::{Job, Task};
use crate::resource::images::Memory;
use upright_core::plan::{ImageKey, Op, Role};
use upright_core::step::{Region, Upload};
use upright_core::{ErrorKind, Format, Result, try_reserve, used};

/// Acts on what other threads have asked for.
#[inline]
pub(crate) fn catch_up(recorder: &mut Recorder) -> Result<()> {
    if has_any(recorder) { run_queued(recorder, u64::MAX) } else { Ok(()) }
}

#[inline]
pub(crate) fn has_any(recorder: &Recorder) -> bool {
    recorder.gpu.shared.destroyed.has_any() || recorder.inbox.has_any() || !recorder.jobs.is_empty()
}

fn receive(recorder: &mut Recorder) {
    let mut received = Vec::new();
    recorder.inbox.receive(&mut received);
    recorder.jobs.extend(received);
}

/// Drops the jobs of dropped handles. It follows each release of ids, which may then be reused.
pub(crate) fn forget_void(recorder: &mut Recorder) {
    if !used::LOADERS.get() {
        return;
    }
    if recorder.inbox.has_any() {
        receive(recorder);
    }
    recorder.jobs.retain(|(subject, _)| subject.strong_count() > 0);
}

/// Runs jobs until there are none, or until more than `most_staged` bytes await a submission.
#[cold]
pub(crate) fn run_queued(recorder: &mut Recorder, most_staged: u64) -> Result<()> {
    // A list is not yet known to depend on its textures, and has no place for uploads.
    if recorder.commands.is_list {
        return Ok(());
    }
    if used::LOADERS.get() {
        run_loaded(recorder, most_staged)?;
    }
    recorder.resources.end_destroyed(&mut recorder.gpu);
    Ok(())
}

fn run_loaded(recorder: &mut Recorder, most_staged: u64) -> Result<()> {
    receive(recorder);
    while recorder.gpu.staged_bytes() <= most_staged
        && let Some((subject, job)) = recorder.jobs.pop_front()
    {
        // A job runs even if its handle has gone, as the open frame may have used that.
        let ops = recorder.commands.recording.ops.len();
        if job.is_setup && recorder.commands.open.is_some() {
            recorder.commands.recording.ops.push(Op::Setup);
        }
        let done =
            run(recorder, &job).inspect_err(|_| recorder.commands.recording.ops.truncate(ops));
        recorder.commands.usage.other_ops += recorder.commands.recording.ops.len() - ops;
        let Err(error) = done else { continue };
        match job.task {
            _ if error.kind() == ErrorKind::OutOfMemory => recorder.jobs.push_front((subject, job)),
            Task::CreateBuffer { .. } | Task::CreateTexture { .. } => {
                recorder.jobs.push_front((subject, job))
            }
            Task::CreatePipeline { id, .. } => {
                recorder.resources.pipelines.note_failed(id, error);
                continue;
            }
            _ => {}
        }
        return Err(error.within("a job from a", "Loader"));
    }
    recorder.jobs.shrink_to(64);
    Ok(())
}

#[inline]
pub(crate) fn run(recorder: &mut Recorder, job: &Job<'_>) -> Result<()> {
    let Recorder { gpu, resources, commands, .. } = recorder;
    match job.task {
        Task::CreateBuffer { id, size, usage, index_format, ref name } => {
            used::BUFFERS.require();
            gpu.create_buffer(id, size, usage, &job.bytes, name)?;
            resources.buffers.insert(id, size);
            resources.meshes.add(gpu, id, usage, (index_format, &job.bytes));
        }
        Task::WriteBuffer { id, offset } => {
            used::BUFFERS.require();
            resources.meshes.forget(id);
            let ops = &mut commands.recording.ops;
            let staged = gpu.stage(&Upload::Buffer(id, offset), &job.bytes, ops.is_empty())?;
            ops.extend(staged.map(|staged| Op::WriteBuffer(id, offset, staged)));
        }
        Task::CreateTexture { id, desc, ref name } => {
            used::TEXTURES.require();
            let memory = Memory::allocate(gpu, desc, name)?;
            resources.add_texture(id, desc, name.clone(), Role::Texture, false, Some(memory));
        }
        Task::WriteTexture { id, size, region, pitch } => {
            used::TEXTURES.require();
            // A resize that has overtaken a loader's write drops what that would have written.
            let is_same =
                |image: &ImageKey| recorder.resources.images.contents[*image].desc.size == size;
            if let Some(image) = image_of(recorder, id).filter(is_same) {
                write_texture(recorder, image, region, &job.bytes, pitch)?;
            }
        }
        Task::BuildMipmaps(id) => {
            used::TEXTURES.require();
            let image = image_of(recorder, id);
            recorder.commands.recording.ops.extend(image.map(Op::Mipmaps));
        }
        Task::CreatePipeline { id, ref info, background } => {
            resources.pipelines.add(gpu, &mut resources.groups.layouts, id, info, background)?;
        }
    }
    Ok(())
}

fn image_of(recorder: &Recorder, id: TextureId) -> Option<ImageKey> {
    recorder.resources.textures.slots.get(id)?.image
}

fn write_texture(
    recorder: &mut Recorder,
    image: ImageKey,
    region: Region,
    bytes: &[u8],
    pitch: u32,
) -> Result<()> {
    let Recorder { gpu, resources, commands, .. } = recorder;
    let images = &mut resources.images;
    let bytes = pack(
        images.contents[image].desc.format,
        region.size,
        bytes,
        pitch,
        &mut commands.repacked,
    )?;
    let upload = Upload::Image(images.memory(gpu, image, true)?.id, region);
    let ops = &mut commands.recording.ops;
    match gpu.stage(
        &upload,
        bytes,
        ops.is_empty() && images.contents.accepts_upload(image, &region),
    )? {
        Some(staged) => ops.push(Op::WriteImage(image, region, staged)),
        None => {
            images.memory(gpu, image, true)?.fresh = false;
            images.contents.note_upload(image, &region);
        }
    }
    Ok(())
}

/// The texels as drivers take them: with no gaps between rows, and with `Rgb8`'s alpha.
fn pack<'a>(
    format: Format,
    [width, height, depth]: [u32; 3],
    bytes: &'a [u8],
    pitch: u32,
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let row = format.packed_bytes(width, 1, 1) as usize;
    if row == pitch as usize && format != Format::Rgb8 {
        return Ok(bytes);
    }
    scratch.clear();
    try_reserve(scratch, format.stored().packed_bytes(width, height, depth) as usize)?;
    for texels in bytes.chunks(pitch as usize).map(|padded| &padded[..row]) {
        match format {
            Format::Rgb8 => {
                scratch.extend(texels.as_chunks().0.iter().flat_map(|[r, g, b]| [*r, *g, *b, 255]))
            }
            _ => scratch.extend_from_slice(texels),
        }
    }
    Ok(scratch)
}
