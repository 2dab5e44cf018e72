//! Render steps that cannot go to the driver as they stand, as passes and copies that can.
//!
//! `device::workarounds` says which drivers need what. Only a host's depth image needs it on every
//! driver, when a pass both tests and samples it in a layout that does not allow that.

use crate::command::chain::Link;
use crate::command::copy::{self, Site};
use crate::command::pass::Recording;
use crate::device::workarounds::{MisplacedResolves, Workarounds};
use crate::resource::image::is_transient;
use crate::resource::pipeline_state::Variation;
use crate::resource::render_pass::PerAttachment;
use arrayvec::ArrayVec;
use ash::vk::ImageLayout;
use upright_core::backend::ImageId;
use upright_core::step::{ColorAttachment, Load, Render, Subimage};
use upright_core::{ImageDesc, MAX_COLOR_BUFFERS, Result, TextureKind};

/// Whether a render step may need [`rewrite`].
#[inline]
pub(crate) fn may_apply(
    workarounds: &Workarounds,
    render: &Render,
    colors: &[ColorAttachment],
) -> bool {
    let resolves = || {
        colors.iter().any(|it| it.resolve.is_some())
            || render.depth.is_some_and(|it| it.resolve.is_some())
    };
    let doubts_resolves =
        workarounds.misplaced_resolves.is_some() || workarounds.resolves_one_at_a_time;
    doubts_resolves && resolves() || render.depth.as_ref().is_some_and(|it| it.sampled)
}

/// Records a render step, in whatever way works.
pub(crate) fn rewrite(
    recording: &mut Recording<'_>,
    link: &mut Link,
    variation: Option<&Variation>,
) -> Result<()> {
    let Link { render, colors, .. } = link;
    let views = render.views.end - render.views.start;
    let mut copies = ArrayVec::<_, { 2 * MAX_COLOR_BUFFERS + 3 }>::new();
    if let Some(depth) = render.depth.as_mut().filter(|it| it.sampled)
        && !recording.resources.images[depth.target.image].can_be_tested_while_sampled()
    {
        let original = depth.target;
        (depth.target, depth.sampled) = (substitute(recording, original, views)?, false);
        copy_layers(recording, [original, depth.target], views);
        copies.extend(depth.stencil_store.then_some([depth.target, original]));
    }
    let depth = render.depth.as_mut().filter(|it| it.resolve.is_some()).map(|it| {
        let loads = it.depth_load == Load::Keep || it.stencil_load == Load::Keep;
        (&mut it.target, loads, it.depth_store || it.stencil_store)
    });
    let sources = colors.iter_mut().filter(|it| it.resolve.is_some());
    let sources = sources.map(|it| (&mut it.target, it.load == Load::Keep, it.store));
    for (source, loads, stores) in sources.chain(depth) {
        if is_misplaced(recording, *source) {
            let original = std::mem::replace(source, substitute(recording, *source, views)?);
            if loads {
                copy_layers(recording, [original, *source], views);
            }
            copies.extend(stores.then_some([*source, original]));
        }
    }
    let depth = render.depth.as_mut().and_then(|depth| depth.resolve.as_mut());
    let resolves = colors.iter_mut().filter_map(|color| color.resolve.as_mut());
    for resolve in resolves.chain(depth.map(|(resolve, _)| resolve)) {
        if is_misplaced(recording, *resolve) {
            let to = std::mem::replace(resolve, substitute(recording, *resolve, views)?);
            copies.push([*resolve, to]);
        }
    }
    let is_resolved = |color: &&mut ColorAttachment| color.resolve.is_some();
    let mut later = PerAttachment::new();
    if recording.recorder.gpu.workarounds.resolves_one_at_a_time
        && colors.iter_mut().filter(is_resolved).count() > 1
    {
        for color in colors.iter_mut().filter(is_resolved) {
            later.push(ColorAttachment { load: Load::Keep, ..*color });
            (color.store, color.resolve) = (true, None);
        }
    }
    recording.pass(render, colors, variation)?;
    let empty = Render {
        depth: None,
        spans: 0..0,
        has_lists: false,
        has_queries: false,
        writes_storage: false,
        ..render.clone()
    };
    later.into_iter().try_for_each(|color| recording.pass(&empty, &[color], variation))?;
    copies.into_iter().for_each(|ends| copy_layers(recording, ends, views));

    Ok(())
}

fn is_misplaced(recording: &Recording<'_>, at: Subimage) -> bool {
    let kind = recording.resources.images[at.image].desc.kind;
    recording.recorder.gpu.workarounds.misplaced_resolves.is_some_and(|which| match which {
        MisplacedResolves::BeyondFirstSubimage => (at.level, at.layer) != (0, 0),
        MisplacedResolves::InCubesAndCounterparts => {
            at.reinterpreted || matches!(kind, TextureKind::Cube | TextureKind::CubeArray)
        }
        MisplacedResolves::InVolumes => kind == TextureKind::D3,
    })
}

/// Takes an intermediate image, in its resting layout.
pub(crate) fn intermediate(recording: &mut Recording<'_>, desc: &ImageDesc) -> Result<ImageId> {
    let Recording { recorder, resources, .. } = recording;
    let id = resources.intermediates.take(recorder.gpu, &mut resources.images, desc)?;
    if !is_transient(desc) {
        let image = &resources.images[id];
        recorder.end_transfers();
        recorder.transition_image(
            image.raw,
            image.all_aspects(),
            [ImageLayout::UNDEFINED, image.rest],
        );
        recorder.full_barrier();
    }
    Ok(id)
}

/// An intermediate image to attach in place of so many layers.
fn substitute(recording: &mut Recording<'_>, at: Subimage, layers: u32) -> Result<Subimage> {
    let image = &recording.resources.images[at.image];
    let plain =
        ImageDesc::plain(image.format(at.reinterpreted), image.desc.level_size(at.level.into()));
    let kind = if layers > 1 { TextureKind::Array } else { TextureKind::D2 };
    let desc = ImageDesc { kind, depth: layers, samples: image.desc.samples, ..plain };
    Ok(Subimage {
        image: intermediate(recording, &desc)?,
        level: 0,
        layer: 0,
        reinterpreted: false,
    })
}

/// Copies from the first to the second, with any stencil.
fn copy_layers(recording: &mut Recording<'_>, ends: [Subimage; 2], layers: u32) {
    let [from, to] = ends.map(|at| {
        let mut site = Site::whole(&recording.resources.images[at.image], at, layers);
        site.layers.aspect_mask = site.part.aspects;
        site
    });
    copy::texels(&mut recording.recorder, &from, &to, false);
}
