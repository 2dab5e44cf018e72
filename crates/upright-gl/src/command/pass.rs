//! A physical pass: its loads, its draws, its resolves and its discards.
//!
//! GL forbids sampling an attachment even if nothing writes it, so depth that a pass also samples
//! is attached as a copy. Samples that are only resolved are left to a driver that can keep them on
//! its tiles, and draw straight into the texture.

use super::blit;
use super::clear::clear;
use super::list::Commands;
use super::query;
use super::replay::{Named, Replay, Target};
use crate::device::features::NATIVE;
use crate::device::state::{Output, switch};
use crate::device::{api::Api, open::Device};
use crate::resource::framebuffer::{Attachments, Framebuffer, FramebufferId};
use crate::resource::glsl::Arguments;
use crate::resource::resources::{Resources, first_of};
use arrayvec::ArrayVec;
use glow::HasContext;
use upright_core::command::{ClearValue, Command};
use upright_core::step::{ColorAttachment, DepthAttachment, Load, Render, Subimage, Submission};
use upright_core::{
    Capability, Error, ErrorKind, ImageDesc, MAX_COLOR_BUFFERS, Rect, Result, used,
};

/// What all passes of a submission share.
pub(crate) struct Frame<'a> {
    pub submission: &'a Submission,
    pub serial: u64,
    pub named: Named<'a>,
}

/// The attachments of one render step, or of a chain of them.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub colors: &'a [ColorAttachment],
    pub depth: Option<&'a DepthAttachment>,
}

impl<'a> Pass<'a> {
    #[inline]
    pub fn of(submission: &'a Submission, render: &'a Render) -> Self {
        Self { colors: submission.colors(render), depth: render.depth.as_ref() }
    }
}

/// Finds the framebuffer that a pass draws into.
#[inline(always)]
pub(crate) fn prepare(
    device: &mut Device,
    resources: &mut Resources,
    pass: Pass<'_>,
    step: Commands<'_>,
) -> Result<FramebufferId> {
    if device.api.features.implicit_resolves > 0
        && let Some(id) = resolving_itself(device, resources, pass, step)?
    {
        return Ok(id);
    }
    let mut attachments = Attachments::new();
    for color in pass.colors {
        attachments.push(color.target);
    }
    match pass.depth {
        Some(depth) if depth.sampled => attachments.push(copy_of(device, resources, depth.target)?),
        Some(depth) => attachments.push(depth.target),
        None => {}
    }
    resources.framebuffer(device, &attachments)
}

/// A framebuffer whose samples never leave the tile, if the pass neither loads nor keeps any.
#[inline(never)]
fn resolving_itself(
    device: &mut Device,
    resources: &mut Resources,
    pass: Pass<'_>,
    step: Commands<'_>,
) -> Result<Option<FramebufferId>> {
    let Pass { colors, depth } = pass;
    let is_plain =
        |to: &Subimage| to.level == 0 && resources.images[to.image].target == glow::TEXTURE_2D;
    let resolves = colors.iter().filter(|it| !it.store && it.load != Load::Keep);
    let resolves = resolves.filter_map(|it| it.resolve.filter(is_plain));
    let needs_depth = depth.is_some_and(|it| {
        let is_loaded = it.depth_load == Load::Keep || it.stencil_load == Load::Keep;
        is_loaded || it.depth_store || it.stencil_store || it.resolve.is_some()
    });
    let fits = (1..=device.api.features.implicit_resolves).contains(&colors.len());
    if needs_depth || !fits || resolves.clone().count() < colors.len() {
        return Ok(None);
    }
    let samples = colors.iter().map(|it| it.target).chain(depth.map(|it| it.target));
    let attachments: Attachments = resolves.chain(samples).collect();
    if may_flush(&device.api, resources, step)? {
        return Ok(None);
    }
    resources.framebuffers.find_resolving(device, &resources.images, &attachments, colors.len())
}

/// Whether the driver may have to flush in the middle of a step, which loses samples that only the
/// tiles hold. Indices that its draws may look at are read back now, so that they need not be then.
fn may_flush(api: &Api, resources: &Resources, step: Commands<'_>) -> Result<bool> {
    let checks = api.features.checks_indices();
    let looks = checks || resources.pipelines.have_reordered || !api.extensions.has_base_vertex();
    for command in step.iter() {
        let flushes = match *command {
            Command::BlendConstant(_) => api.workarounds.flush_after_blend_constant,
            Command::DrawIndexedIndirect(..) => checks,
            Command::Pipeline(id) => resources.pipelines[id].setup.arguments == Arguments::ReadBack,
            Command::IndexBuffer(id, _) if looks => {
                used::BUFFERS.require();
                !resources.buffers[id].load_lasting_shadow(api)?
            }
            _ => false,
        };
        if flushes {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The image that is attached in place of depth that is sampled.
#[inline(never)]
fn copy_of(device: &mut Device, resources: &mut Resources, depth: Subimage) -> Result<Subimage> {
    used::DEPTH_TEXTURES.require();
    let desc = resources.images[depth.image].desc;
    if desc.samples > 1 && !device.api.extensions.has_copy_image() {
        return Err(Error::new(
            ErrorKind::Unsupported(Capability::MultisampledCopy),
            "this GL driver cannot copy multisampled depth, so no pass can both test and sample it; \
             sample a resolved copy",
        ));
    }
    let plain = ImageDesc::plain(desc.format, desc.level_size(depth.level.into()));
    resources.intermediate(device, &ImageDesc { samples: desc.samples, ..plain }).map(first_of)
}

/// Runs the commands of a render step.
#[inline(always)]
pub(crate) fn draw(
    device: &mut Device,
    resources: &mut Resources,
    Frame { submission, named, .. }: &Frame<'_>,
    render: &Render,
    framebuffer: FramebufferId,
) -> Result<()> {
    if render.spans.is_empty() && device.api.workarounds.draw_after_clears {
        return draw_nothing(device, resources);
    }
    let target = Target { framebuffer, size: render.size, view: render.views.start };
    let mut replay = Replay::new(device, resources, named, Some(target));
    for span in submission.spans(render) {
        replay.run(&submission.stream, submission.stream.span(span));
    }
    replay.finish()
}

/// Makes the driver begin a pass in the bound framebuffer, by a point that is clipped.
#[inline(never)]
fn draw_nothing(Device { api, state, .. }: &mut Device, resources: &mut Resources) -> Result<()> {
    state.use_program(api, resources.programs.idle(api)?);
    state.set_switches(api, !switch::SRGB, 0);
    state.set_output(api, Output::MASKED);
    state.set_viewport(api, Rect::covering([1; 2]));
    state.vertex.set_attributes(api, &[]);
    // SAFETY: the context is current, and the program is in use and reads no attribute.
    unsafe { api.gl.draw_arrays(glow::POINTS, 0, 1) };
    Ok(())
}

/// Does all that comes before and after `draw`, which runs `step`, or a chain that starts with it.
#[inline]
pub(crate) fn run(
    device: &mut Device,
    resources: &mut Resources,
    serial: u64,
    (pass, step): (Pass<'_>, Commands<'_>),
    id: FramebufferId,
    draw: impl FnOnce(&mut Device, &mut Resources) -> Result<()>,
) -> Result<()> {
    let Pass { colors, depth } = pass;
    let stencil =
        depth.is_some_and(|it| resources.images[it.target.image].desc.format.has_stencil());
    if let Some(depth) = depth.filter(|depth| depth.sampled) {
        let copy = copy_of(device, resources, depth.target)?;
        blit::copy_all_planes(device, resources, depth.target, copy)?;
    }
    let framebuffer = &resources.framebuffers[id];
    if device.api.workarounds.end_pass_after_resolve && framebuffer.resolved_in.take() == serial {
        end_drivers_pass(&device.api);
    }
    load(device, framebuffer, colors, depth, stencil);
    draw(device, resources)?;
    // A blit ends a tiling GPU's pass, which then stores all that it has not been told to drop.
    discard(device, &resources.framebuffers[id], pass, stencil, false);
    if step.render.has_queries {
        used::QUERIES.require();
        query::flush(&device.api);
    }
    if depth.is_some_and(|it| it.sampled || it.resolve.is_some())
        || colors.iter().any(|it| it.resolve.is_some())
    {
        blit_out(device, resources, serial, (pass, step), id, stencil)?;
    }
    Ok(())
}

/// Resolves, and brings the stencil back from a copy.
#[inline(never)]
fn blit_out(
    device: &mut Device,
    resources: &mut Resources,
    serial: u64,
    (pass @ Pass { colors, depth }, step): (Pass<'_>, Commands<'_>),
    id: FramebufferId,
    stencil: bool,
) -> Result<()> {
    if resources.framebuffers[id].resolves_itself {
        return Ok(());
    }
    let resolves = (0..).zip(colors).filter_map(|(index, it)| Some((Some(index), it.resolve?)));
    for (color, to) in resolves.chain(depth.and_then(|it| Some((None, it.resolve?.0)))) {
        resources.framebuffers[id].resolved_in.set(serial);
        let spares = color.is_none() && device.api.workarounds.spare_stencil_resolves;
        match depth.filter(|_| spares).and_then(|it| even_stencil(resources, it, step)) {
            Some(value) => blit::resolve_depth_alone(device, resources, id, to, value)?,
            None => blit::resolve(device, resources, id, color, to)?,
        }
    }
    if let Some(depth) = depth.filter(|depth| depth.sampled && depth.stencil_store) {
        let copy = copy_of(device, resources, depth.target)?;
        blit::copy_all_planes(device, resources, copy, depth.target)?;
    }
    discard(device, &resources.framebuffers[id], pass, stencil, true);
    Ok(())
}

/// The value that all stencil has after a step, if the step clears it and cannot change it.
fn even_stencil(resources: &Resources, depth: &DepthAttachment, step: Commands<'_>) -> Option<u8> {
    let Load::Clear(value) = depth.stencil_load else { return None };
    let may_write = |command: &Command| match *command {
        Command::Pipeline(id) => resources.pipelines[id].setup.raster.stencil.is_some(),
        Command::Clear(_) => true,
        _ => false,
    };
    (!step.iter().any(may_write)).then_some(value)
}

/// Invalidates the attachments that a pass does not keep: those that it resolves, or else the rest.
#[inline(always)]
fn discard(
    device: &mut Device,
    framebuffer: &Framebuffer,
    pass: Pass<'_>,
    stencil: bool,
    resolved: bool,
) {
    let is_unwanted = |it: &ColorAttachment| !it.store && it.resolve.is_some() == resolved;
    let drops_depth = pass.depth.is_some_and(|it| {
        !(it.depth_store || it.stencil_store) && it.resolve.is_some() == resolved
    });
    invalidate(device, framebuffer, pass.colors, is_unwanted, drops_depth.then_some(stencil));
}

/// A fence makes a browser's ANGLE end its render pass. A native one needs to be waited for.
fn end_drivers_pass(api: &Api) {
    api.finish_if(NATIVE);
    // SAFETY: the context is current, and the fence is deleted by its maker.
    unsafe {
        if !NATIVE && let Ok(fence) = api.gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) {
            api.gl.delete_sync(fence);
        }
    }
}

#[inline(always)]
fn load(
    device: &mut Device,
    framebuffer: &Framebuffer,
    colors: &[ColorAttachment],
    depth: Option<&DepthAttachment>,
    stencil: bool,
) {
    let (depth_load, stencil_load) = match depth {
        Some(depth) => (depth.depth_load, if stencil { depth.stencil_load } else { Load::Keep }),
        None => (Load::Keep, Load::Keep),
    };
    device.state.bind_draw_framebuffer(&device.api, framebuffer.raw);
    let unwanted = matches!(
        depth,
        Some(DepthAttachment { depth_load: Load::DontCare, stencil_load: Load::DontCare, .. })
    );
    let is_overwritten = |color: &ColorAttachment| matches!(color.load, Load::DontCare);
    invalidate(device, framebuffer, colors, is_overwritten, unwanted.then_some(stencil));
    let Device { api, state, .. } = device;
    state.convert_srgb(api, framebuffer.srgb != 0);
    state.set_scissor(api, None);
    for (i, color) in (0..).zip(colors) {
        if let Load::Clear(value) = color.load {
            clear(api, state, framebuffer, ClearValue::Color(i, value));
        }
    }
    // One call for both lets a driver clear packed depth and stencil without reading them.
    if let (Load::Clear(depth), Load::Clear(stencil)) = (depth_load, stencil_load) {
        state.set_depth_write(api, true);
        state.set_stencil_write(api, !0);
        // SAFETY: the context is current, and the bound framebuffer has depth and stencil.
        unsafe { api.gl.clear_buffer_depth_stencil(glow::DEPTH_STENCIL, 0, depth, stencil.into()) }
    } else if let Load::Clear(depth) = depth_load {
        clear(api, state, framebuffer, ClearValue::Depth(depth));
    } else if let Load::Clear(stencil) = stencil_load {
        clear(api, state, framebuffer, ClearValue::Stencil(stencil));
    }
}

/// Tells the driver which colours hold nothing of value. `depth` adds the depth attachment, and
/// says whether it has stencil. The two go together or not at all: told of one, Chromium drops both.
#[inline(always)]
fn invalidate(
    Device { api, state, .. }: &mut Device,
    framebuffer: &Framebuffer,
    colors: &[ColorAttachment],
    unwanted: impl Fn(&ColorAttachment) -> bool,
    depth: Option<bool>,
) {
    if depth.is_none() && !colors.iter().any(&unwanted) {
        return;
    }
    let mut points = ArrayVec::<u32, { MAX_COLOR_BUFFERS + 2 }>::new();
    for (point, color) in (glow::COLOR_ATTACHMENT0..).zip(colors) {
        if unwanted(color) {
            points.push(point);
        }
    }
    if depth.is_some() {
        points.push(glow::DEPTH_ATTACHMENT);
    }
    if depth == Some(true) {
        points.push(glow::STENCIL_ATTACHMENT);
    }
    if !api.features.invalidate || api.workarounds.never_invalidate {
        return;
    }
    // After a resolve it is bound for reading already.
    let mut target = glow::DRAW_FRAMEBUFFER;
    if state.draw_framebuffer != Some(framebuffer.raw) {
        state.bind_read_framebuffer(api, framebuffer.raw);
        target = glow::READ_FRAMEBUFFER;
    }
    // SAFETY: the context is current and has this call, and the framebuffer is bound.
    unsafe { api.gl.invalidate_framebuffer(target, &points) }
}
