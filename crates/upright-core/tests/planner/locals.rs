//! Frame-local images: which work is dropped, and when their memory is free.

use crate::kit::*;

#[test]
fn work_that_only_feeds_unread_locals_is_dropped() {
    let mut frames = Frames::default();
    let ([a, b, c], output) = ([(); 3].map(|()| frames.local(PLAIN)), frames.texture(PLAIN));
    frames.pass(on(a).named("overwritten")).pass(on(a).clears()).pass(on(b).named("feeds"));
    frames.op(copy(b, c)).pass(on(a)).pass(on(output).sampling(a)).pass(on(a).named("late"));
    let plan = frames.plan();
    assert_eq!(plan.dropped, ["overwritten", "feeds", "late"]);
    assert_eq!(Vec::from_iter(plan.steps.iter().map(|step| step.passes.len())), [2, 1]);
}

#[test]
fn one_lasting_or_needed_output_keeps_a_pass() {
    let mut frames = Frames::default();
    let depth = ImageDesc::plain(Format::Depth32F, SIZE);
    let (a, b, lasting, needed) =
        (frames.local(PLAIN), frames.local(PLAIN), frames.texture(depth), frames.local(depth));
    frames
        .pass(on(a).with(Plane::Depth, lasting))
        .pass(on(b).with(Plane::Depth, needed))
        .op(read(needed));
    assert!(frames.plan().dropped.is_empty());
}

#[test]
fn a_write_of_one_level_does_not_end_the_need_for_another() {
    let mut frames = Frames::default();
    let top = frames.local(MIPMAPPED);
    frames.pass(on(top)).pass(on(Part { level: 1, ..top }).clears()).op(read(top));
    assert!(frames.plan().dropped.is_empty());
}

#[test]
fn dropped_work_is_refused_as_it_would_be_if_it_ran() {
    let mut frames = Frames::default();
    let gone = frames.texture(PLAIN);
    frames.pass(on(gone).discards()).plan();
    let unread = frames.local(PLAIN);
    assert_eq!(frames.pass(on(unread).sampling(gone)).refusal(), ErrorKind::Discarded);
    let unread = frames.local(PLAIN);
    frames.pass(on(unread)).pass(Draft { origin: Origin::Bottom, ..on(unread) });
    assert_eq!(frames.refusal(), ErrorKind::RowOrder);
}

#[test]
fn dropped_work_has_nothing_stored_for_it() {
    let mut frames = Frames::default();
    let (a, unread) = (frames.texture(PLAIN), frames.local(PLAIN));
    frames.pass(on(a).discards()).pass(on(unread).sampling(a));
    assert_eq!(first_stores(&frames.plan()), [Stored::No]);
}

#[test]
fn mipmaps_that_nothing_reads_are_not_built() {
    let mut frames = Frames::default();
    let top = frames.local(MIPMAPPED);
    let plan = frames.pass(on(top).mipmaps()).op(read(top)).plan();
    assert_eq!(kinds(&plan), [StepKind::Render, StepKind::Readback]);
}

#[test]
fn each_link_of_a_chain_is_free_after_the_next() {
    let mut frames = Frames::default();
    let links = [(); 12].map(|()| frames.local(PLAIN));
    frames.pass(on(links[0]));
    for pair in links.windows(2) {
        frames.pass(on(pair[1]).sampling(pair[0]));
    }
    frames.op(read(links[11])).plan();
    let expected = (1..13).zip(links).rev().map(|(step, link)| (step, link.image));
    assert_eq!(frames.schedule.last_uses, Vec::from_iter(expected));
}
