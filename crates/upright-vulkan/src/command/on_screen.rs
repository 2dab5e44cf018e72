//! Decides how a submission reaches each window, and points its render steps at the swapchain.
//!
//! A back buffer that nothing else needs is never written: the swapchain's image takes its place.
//! If that has another format, so must the samples that resolve into it, and if it is turned, so
//! must every attachment of the chain. Those are exchanged for transient images, which is only
//! possible where they are neither loaded nor stored. Otherwise the back buffer is copied.

use crate::command::chain::{self, Link};
use crate::command::copy::{self, Site};
use crate::command::list::Lists;
use crate::command::pass::{self, Recording};
use crate::command::{barrier::Scope, pass_workarounds};
use crate::device::gpu::Gpu;
use crate::resource::render_pass::Ops;
use crate::resource::resources::Resources;
use crate::turn::Turn;
use crate::window::present::{Present, Presents};
use crate::window::surface::Surfaces;
use ash::vk::ImageLayout;
use upright_core::backend::ImageId;
use upright_core::step::{ColorAttachment, Render, Step, Subimage, Submission};
use upright_core::{Format, ImageDesc, ImageUsage, Result};

fn top(image: ImageId) -> Subimage {
    Subimage { image, level: 0, layer: 0, reinterpreted: false }
}

fn writes(color: &ColorAttachment, image: ImageId) -> bool {
    color.target.image == image || color.resolve.is_some_and(|it| it.image == image)
}

fn draws_into<'a>(
    submission: &Submission,
    mut chain: impl Iterator<Item = &'a Render>,
    image: ImageId,
) -> bool {
    chain.any(|render| submission.colors(render).iter().any(|it| writes(it, image)))
}

/// The index of each chain that draws into an image, with its render steps.
fn chains_into(
    submission: &Submission,
    image: ImageId,
) -> impl Iterator<Item = (usize, impl Iterator<Item = &Render> + Clone)> {
    let steps = &submission.steps;
    let starts = (0..steps.len())
        .filter(|&at| matches!(&steps[at], Step::Render(it) if it.inputs.is_empty()));
    starts
        .map(|at| (at, chain::renders(&steps[at..])))
        .filter(move |(_, chain)| draws_into(submission, chain.clone(), image))
}

/// Whether a chain neither loads nor stores a subimage.
fn is_transient<'a>(
    submission: &Submission,
    chain: impl Iterator<Item = &'a Render>,
    at: Subimage,
) -> bool {
    let mut whole = None;
    for render in chain {
        pass::for_each_attachment(
            render,
            submission.colors(render),
            |(_, main, stencil), it, _| {
                if it == at {
                    whole = Some(whole.map_or([main, stencil], |[a, b]: [Ops; 2]| {
                        [a.then(main), b.then(stencil)]
                    }));
                }
            },
        );
    }
    whole.into_iter().flatten().all(|ops| !ops.touches_memory())
}

/// Whether the back buffer could be exchanged for an image of another format.
fn can_reformat(submission: &Submission, back_buffer: ImageId) -> bool {
    chains_into(submission, back_buffer).all(|(_, chain)| {
        let colors = chain.clone().flat_map(|render| submission.colors(render));
        let mut samples =
            colors.filter(|it| writes(it, back_buffer) && it.target.image != back_buffer);
        samples.all(|it| is_transient(submission, chain.clone(), it.target))
    })
}

/// Whether its chains could be drawn turned.
fn can_turn(
    submission: &Submission,
    resources: &Resources,
    lists: &Lists,
    back_buffer: ImageId,
) -> bool {
    chains_into(submission, back_buffer).all(|(_, chain)| {
        chain.clone().all(|render| {
            let mut can =
                !render.flipped && !pass::traits(submission, resources, lists, render).cannot_turn;
            pass::for_each_attachment(render, submission.colors(render), |_, at, _| {
                can &= at.image == back_buffer || is_transient(submission, chain.clone(), at);
            });
            can
        })
    })
}

/// Fills `presents` from the last present step of each surface that is ready, and returns the index
/// of the first step that needs a swapchain's image; that of the present steps if none does.
pub(crate) fn plan(
    gpu: &Gpu,
    (resources, lists, surfaces): (&mut Resources, &Lists, &mut Surfaces),
    submission: &Submission,
    work: usize,
    presents: &mut Presents,
) -> Result<usize> {
    presents.clear();
    let (steps, mut first) = (&submission.steps, work);
    for (index, step) in steps.iter().enumerate().skip(work) {
        let &Step::Present(surface, back_buffer, is_only_shown) = step else { continue };
        if steps[index + 1..].iter().any(|it| matches!(it, Step::Present(id, ..) if *id == surface))
        {
            continue;
        }
        let ImageDesc { format, size, .. } = resources.images[back_buffer].desc;
        let chains = || chains_into(submission, back_buffer);
        // A chain is redirected to one window at most.
        let is_shared =
            |other: &Present| chains().any(|(_, it)| draws_into(submission, it, other.back_buffer));
        let may_be_direct = is_only_shown && !presents.all().iter().any(is_shared);
        let start = may_be_direct.then(|| chains().next()).flatten().map(|it| it.0);
        let can_turn = |resources: &Resources| {
            start.is_some() && can_turn(submission, resources, lists, back_buffer)
        };
        let Some(shape) = surfaces[surface].prepare(gpu, resources, (format, size), can_turn)?
        else {
            continue;
        };
        let is_direct = start.is_some()
            && !shape.is_swizzled
            && shape.format.color_space() == format.color_space()
            && (shape.format == format || can_reformat(submission, back_buffer));
        first = first.min(start.filter(|_| is_direct).unwrap_or(work));
        presents.push(Present { surface, back_buffer, shape, is_direct, image: None });
    }
    // A marker is not parted from its steps.
    let marker = steps[..first].iter().rposition(|it| matches!(it, Step::Begin(_) | Step::End));
    Ok(marker.filter(|&at| matches!(steps[at], Step::Begin(_))).unwrap_or(first))
}

/// Whether some steps leave nothing behind but the pictures in the windows.
pub(crate) fn are_only_shown(submission: &Submission, steps: &[Step], presents: &Presents) -> bool {
    let is_shown = |image| presents.all().iter().any(|it| it.is_direct && it.back_buffer == image);
    steps.iter().all(|step| match step {
        Step::Begin(_) | Step::End => true,
        Step::Render(render) => {
            let mut only = !render.has_queries && !render.writes_storage;
            pass::for_each_attachment(
                render,
                submission.colors(render),
                |(_, main, stencil), at, _| {
                    only &= is_shown(at.image) || !main.stores() && !stencil.stores();
                },
            );
            only
        }
        _ => false,
    })
}

/// Puts the swapchain's image in the back buffer's place in a chain, if the chain draws into one.
/// Returns the turn, and whether any format has changed.
pub(crate) fn redirect(
    recording: &mut Recording<'_>,
    presents: &[Present],
    links: &mut [Link],
) -> Result<(Turn, bool)> {
    let is_drawn = |image| links.iter().flat_map(|link| &link.colors).any(|it| writes(it, image));
    let Some((present, window)) = presents
        .iter()
        .filter(|it| it.is_direct && is_drawn(it.back_buffer))
        .find_map(|it| Some((it, it.image?)))
    else {
        return Ok(Default::default());
    };
    let Present { back_buffer, shape, .. } = *present;
    let reformats = shape.format != recording.resources.images[back_buffer].desc.format;
    let mut exchanged = std::mem::take(recording.exchanged);
    exchanged.clear();
    exchanged.push((top(back_buffer), top(window)));
    let mut exchange = |at: &mut Subimage, format: Option<Format>| {
        if let Some(&(_, other)) = exchanged.iter().find(|it| it.0 == *at) {
            *at = other;
        } else if format.is_some() || shape.turn.quarters != 0 {
            let image = &recording.resources.images[at.image];
            let plain =
                ImageDesc::plain(format.unwrap_or(image.format(at.reinterpreted)), shape.size());
            let samples = image.desc.samples;
            let may_be_input = samples == 1 && recording.recorder.gpu.tiles;
            let usage = if may_be_input { ImageUsage::Tile } else { ImageUsage::Transient };
            let other = top(pass_workarounds::intermediate(
                recording,
                &ImageDesc { samples, usage, ..plain },
            )?);
            exchanged.push((std::mem::replace(at, other), other));
        }
        Result::<()>::Ok(())
    };
    // These come first, since an earlier step may draw into them without resolving them.
    let colors = links.iter().flat_map(|link| &link.colors);
    for color in colors.filter(|it| reformats && writes(it, back_buffer)) {
        exchange(&mut { color.target }, Some(shape.format))?;
    }
    for Link { render, colors, inputs } in links {
        let colors = colors.iter_mut().flat_map(|it| it.resolve.iter_mut().chain([&mut it.target]));
        let depth = render.depth.as_mut().map(|it| &mut it.target);
        let sources = inputs.iter_mut().map(|it| &mut it.source);
        colors.chain(depth).chain(sources).try_for_each(|at| exchange(at, None))?;
    }
    *recording.exchanged = exchanged;
    Ok((shape.turn, reformats))
}

/// Copies each back buffer that was drawn into its swapchain's image.
pub(crate) fn copy_back_buffers(recording: &mut Recording<'_>, presents: &[Present]) -> Result<()> {
    let site = |recording: &Recording<'_>, image| {
        Site::whole(&recording.resources.images[image], top(image), 1)
    };
    for present in presents.iter().filter(|it| !it.is_direct) {
        let Some(window) = present.image else { continue };
        let (desc, format) =
            (recording.resources.images[present.back_buffer].desc, present.shape.format);
        let mut from = site(recording, present.back_buffer);
        // Only a blit swaps red and blue, and it keeps the bytes only between equal encodings.
        let blits =
            present.shape.is_swizzled || matches!(format, Format::Bgra8 | Format::Bgra8Srgb);
        if let Some(other) = desc
            .format
            .counterpart()
            .filter(|_| blits && format.color_space() != desc.format.color_space())
        {
            let image =
                pass_workarounds::intermediate(recording, &ImageDesc::plain(other, desc.size))?;
            let relabelled = site(recording, image);
            copy::texels(&mut recording.recorder, &from, &relabelled, false);
            from = relabelled;
        }
        // Given this as its resting layout, the image is moved only by the two lines here.
        let mut to = site(recording, window);
        to.part.rest = ImageLayout::TRANSFER_DST_OPTIMAL;
        let recorder = &mut recording.recorder;
        recorder.transition(&to.part, [ImageLayout::UNDEFINED, to.part.rest]);
        if blits {
            copy::blit(recorder, &from, &to, false)
        } else {
            copy::texels(recorder, &from, &to, false)
        }
        recorder.transition(&to.part, [to.part.rest, ImageLayout::PRESENT_SRC_KHR]);
        recorder.barrier(Scope::TRANSFER, Scope::NOTHING);
        recording.resources.intermediates.release(recording.serial);
    }
    Ok(())
}
