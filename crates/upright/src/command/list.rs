//! Runs draw lists, and encodes one when it first meets a kind and size of target.

use super::buffer::CommandBuffer;
use super::encoder::{Encoder, Shape};
use super::jobs;
use super::recorder::Recorder;
use crate::gpu::SignatureId;
use crate::handle::list::{Call, CallSite, DrawList, ListBody};
use crate::resource::Resources;
use crate::resource::layouts::Group;
use crate::resource::lists::Encoding;
use crate::resource::textures::Dependent;
use upright_core::backend::{ListDesc, ListId};
use upright_core::command::Command;
use upright_core::plan::{Effects, part_of};
use upright_core::{Error, Result, Set, bail, ensure};

pub(crate) fn run(encoder: &mut Encoder<'_>, list: &DrawList, site: CallSite) {
    let ran = encoder.check().and_then(|()| push_list(encoder, &list.0));
    let within =
        |error: Error| Error::from_arguments(error.kind(), format_args!("a draw list: {error}"));
    encoder.attempt(ran.map_err(within), site);
}

fn push_list(encoder: &mut Encoder<'_>, list: &ListBody) -> Result<()> {
    let (recorder, shape) = (&mut *encoder.recorder, &encoder.shape);
    jobs::catch_up(recorder)?;
    let Recorder { resources, commands, .. } = recorder;
    let Some(encoding) = resources.lists.find(list.id, (shape.signature, shape.size)) else {
        encode(recorder, list, shape)?;
        recorder.commands.usage.encoded_lists += 1;
        return push_list(encoder, list);
    };
    let (Encoding { id, draws, effects, .. }, first_access) =
        (encoding, commands.recording.accesses.len());
    let (id, draws, effects) = (*id, *draws, *effects);
    commands.recording.accesses.extend_from_slice(&encoding.accesses);
    encoder.effects |= shape.check_feedback(recorder, first_access)? | effects | Effects::LISTS;
    encoder.tally.count(draws.max(1), 0, draws)?;
    encoder.push(Command::List(id));
    encoder.emit_everything_again();
    Ok(())
}

/// Replays a list into a command buffer of its own, and gives the result to the driver.
fn encode(recorder: &mut Recorder, list: &ListBody, shape: &Shape) -> Result<()> {
    let (Some(signature), None) = (shape.signature, &list.error) else {
        return list.error.clone().map_or_else(|| bail!(Invalid, "it needs a target"), Err);
    };
    let outer = std::mem::take(&mut recorder.commands);
    recorder.commands.is_list = true;
    // Only a guess at what it needs; the stream itself tells if memory runs out.
    _ = recorder.commands.stream.items.try_reserve(list.calls.len() / 2);
    let mut encoder = Encoder::new(recorder, Shape { attachments: 0..0, ..shape.clone() });
    list.calls.iter().for_each(|(call, site)| replay(&mut encoder, call, &list.uniforms, site));
    let span = encoder.finish();
    let mut own = std::mem::replace(&mut recorder.commands, outer);

    let span = span?;
    recorder.resources.pipelines.finish_awaited(&mut recorder.gpu, Some(&own.stream))?;

    let (mut accesses, mut seen) = (std::mem::take(&mut own.recording.accesses), Set::default());
    accesses.retain(|it| seen.insert(it.clone()));
    accesses.shrink_to_fit();
    for image in accesses.iter().map(|access| &recorder.resources.images.contents[access.image]) {
        ensure!(
            !image.local,
            Invalid,
            "it cannot hold the frame-local texture \"{}\"; draw that in the pass",
            image.name
        );
    }
    register(recorder, list);
    let mut groups = Vec::new();
    let id = create(recorder, own, signature, shape, &mut groups);
    let Recorder { gpu, resources: Resources { lists, groups: all, .. }, .. } = recorder;
    let id =
        id.inspect_err(|_| groups.iter().for_each(|group| all.layouts.retire_group(gpu, *group)))?;
    let (target, draws, effects) = ((shape.signature, shape.size), span.draws, span.effects);
    lists.keep(
        gpu,
        &mut all.layouts,
        list.id,
        Encoding { target, id, groups, accesses, draws, effects, used: 0 },
    );
    Ok(())
}

fn replay(encoder: &mut Encoder<'_>, call: &Call, uniforms: &[u8], site: CallSite) {
    match call {
        Call::Pipeline(pipeline) => encoder.set_pipeline(pipeline, site),
        Call::Bind(bindings) => encoder.bind(bindings, site),
        Call::Set(group, binding, owned) => encoder.set(*group, *binding, &owned.resource(), site),
        Call::SetNamed(named) => encoder.set_named(&named.0, &named.1.resource(), site),
        Call::Uniforms(bytes) => encoder.set_uniforms(part_of(uniforms, bytes), site),
        Call::VertexBuffer(slot, offset, buffer) => {
            encoder.set_vertex_buffer(*slot, buffer, *offset, site)
        }
        Call::IndexBuffer(buffer) => encoder.set_index_buffer(buffer, site),
        Call::State(call) => encoder.set_state(call, site),
        Call::Draw(call) => encoder.draw(call, site),
    }
}

/// Has the device told when the list is dropped or one of its textures changes.
fn register(recorder: &mut Recorder, list: &ListBody) {
    let Recorder { gpu, resources, .. } = recorder;
    if !resources.lists.contains(list.id) {
        let textures: Set<_> = list.textures().map(|texture| texture.id()).collect();
        textures
            .iter()
            .for_each(|id| resources.textures.add_dependent(*id, Dependent::List(list.id)));
        resources.lists.add(list.id, textures.into_iter().collect());
        list.report_drop_to(&gpu.shared);
    }
}

/// Leaves in `groups` those that it has made, also when it fails.
fn create(
    recorder: &mut Recorder,
    mut own: CommandBuffer,
    signature: SignatureId,
    shape: &Shape,
    groups: &mut Vec<Group>,
) -> Result<ListId> {
    let Recorder { gpu, resources, .. } = recorder;
    for bind in &own.deferred_binds {
        let made = resources.groups.create(
            gpu,
            &mut resources.images,
            bind.layout,
            part_of(&own.entries, &bind.entries),
        )?;
        groups.push(made);
        if let Command::Bind(_, group) = &mut own.stream.commands[bind.command as usize] {
            *group = made.id;
        }
    }
    own.stream.commands.shrink_to_fit();
    own.stream.items.shrink_to_fit();
    let signature = resources.pipelines.signature(signature);
    let desc = ListDesc {
        stream: own.stream,
        colors: signature.colors.iter().map(|format| format.stored()).collect(),
        depth: signature.depth,
        samples: signature.samples,
        size: shape.size,
        flipped: shape.orientation.flipped,
        views: signature.views_at_once(gpu.caps()),
    };
    gpu.call(|driver| driver.create_list(desc))
}
