//! What is loaded, and what is stored for later work.

use crate::kit::*;
use upright_core::backend::SurfaceId;

#[test]
fn each_later_use_has_the_last_writer_store_for_that_frame_only() {
    let mut frames = Frames::default();
    let (a, b) = (frames.texture(PLAIN), frames.texture(PLAIN));
    for (how, op) in [
        (Use::Copy, Some(copy(a, b))),
        (Use::Resolve, Some(transfer(TransferKind::Resolve, a, b))),
        (Use::Read, Some(read(a))),
        (Use::Present, Some(Op::Present(a.image, SurfaceId(0)))),
        (Use::Sample, None),
    ] {
        let use_it = |frames: &mut Frames| match op.clone() {
            Some(op) => _ = frames.op(op),
            None => _ = frames.pass(on(b).sampling(a)),
        };
        use_it(frames.pass(on(a).discards()));
        assert_eq!(first_stores(&frames.plan()), [Stored::Needed { how, step: 1 }]);
        use_it(&mut frames);
        assert_eq!(frames.refusal(), ErrorKind::Discarded);
    }
    assert_eq!(first_stores(&frames.pass(on(a).discards()).plan()), [Stored::No]);
}

#[test]
fn a_write_that_replaces_everything_needs_no_store() {
    let mut frames = Frames::default();
    let (a, b) = (frames.texture(PLAIN), frames.texture(PLAIN));
    frames.pass(on(a).discards()).pass(on(a).clears()).op(read(a));
    assert_eq!(first_stores(&frames.plan()), [Stored::No]);
    assert_eq!(first_stores(&frames.pass(on(a).discards()).op(copy(b, a)).plan()), [Stored::No]);
    let partly = frames.pass(on(a).discards()).op(upload(a)).plan();
    assert_eq!(first_stores(&partly), [Stored::Needed { how: Use::Load, step: 1 }]);
}

#[test]
fn colour_depth_and_stencil_are_judged_alone_across_targets() {
    let mut frames = Frames::default();
    let (a, b) = (frames.texture(PLAIN), frames.texture(PLAIN));
    let depth = frames.texture(ImageDesc::plain(Format::DepthStencil, SIZE));
    let shared = |color| {
        Draft { writes_stencil: true, ..on(color).discards() }
            .with(Plane::Depth, depth)
            .with(Plane::Stencil, depth)
    };
    for cleared in [1, 2] {
        let mut later = shared(b);
        later.attachments[cleared].clear = Some([0.0; 4]);
        let mut expected = [Stored::No; 3];
        expected[3 - cleared] = Stored::Needed { how: Use::Load, step: 1 };
        assert_eq!(first_stores(&frames.pass(shared(a)).pass(later).plan()), expected);
    }
}

#[test]
fn stencil_that_nothing_touches_is_never_stored() {
    let mut frames = Frames::default();
    let (a, depth) =
        (frames.texture(PLAIN), frames.hidden(ImageDesc::plain(Format::DepthStencil, SIZE)));
    let pass = on(a).with(Plane::Depth, depth).with(Plane::Stencil, depth);
    let plan = frames.pass(pass.clone()).op(read(a)).pass(pass).plan();
    assert_eq!(
        first_stores(&plan),
        [Stored::ByPass, Stored::Needed { how: Use::Load, step: 2 }, Stored::No]
    );
}

#[test]
fn what_is_unwritten_or_discarded_starts_blank() {
    let mut frames = Frames::default();
    let a = frames.texture(PLAIN);
    for (pass, start) in
        [(on(a), Start::Blank), (on(a).discards(), Start::Load), (on(a), Start::Blank)]
    {
        assert_eq!(starts(&frames.pass(pass).plan()), [start]);
    }
}

#[test]
fn hidden_samples_load_from_their_texture_when_discarded_or_older() {
    let mut frames = Frames::default();
    let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(PLAIN));
    let pass = resolving(samples, texture);
    assert_eq!(starts(&frames.pass(pass.clone()).plan()), [Start::Blank]);
    frames.pass(pass.clone()).op(read(texture)).pass(pass.clone()).op(upload(texture)).pass(pass);
    assert_eq!(starts(&frames.plan()), [Start::LoadTexture, Start::Load, Start::LoadTexture]);
}

#[test]
fn hidden_samples_are_older_than_a_texture_that_was_replaced() {
    let mut frames = Frames::default();
    let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(PLAIN));
    frames.pass(resolving(samples, texture).unresolved()).plan();
    let resized = frames.texture(PLAIN);
    assert_eq!(starts(&frames.pass(resolving(samples, resized)).plan()), [Start::Blank]);
}

#[test]
fn a_resolve_on_demand_spares_a_newer_texture() {
    let mut frames = Frames::default();
    let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(PLAIN));
    let resolve = transfer(TransferKind::ResolveHidden, samples, texture);
    frames.pass(resolving(samples, texture).unresolved()).op(resolve.clone());
    let plan = frames.op(upload(texture)).op(resolve).plan();
    assert_eq!(kinds(&plan), [StepKind::Render, StepKind::Resolve, StepKind::Upload]);
}

#[test]
fn loading_the_other_row_order_is_refused_and_changes_nothing() {
    let mut frames = Frames::default();
    let (a, b) = (frames.texture(PLAIN), frames.texture(PLAIN));
    let flipped = Draft { origin: Origin::Bottom, ..on(a) };
    frames.pass(on(a)).plan();
    assert_eq!(frames.pass(on(b)).pass(flipped.clone()).refusal(), ErrorKind::RowOrder);
    frames.pass(on(b)).pass(on(a)).pass(flipped.clears());
    assert_eq!(starts(&frames.plan()), [Start::Blank, Start::Load, Start::Clear([0.5; 4])]);
}
