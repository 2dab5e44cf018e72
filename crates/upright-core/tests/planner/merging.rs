//! Which passes share a physical pass.

use crate::kit::*;
use upright_core::backend::{BufferId, ReadId};

#[test]
fn neighbours_on_one_target_merge_and_keep_their_order() {
    let mut frames = Frames::default();
    let (a, b) = (frames.texture(PLAIN), frames.texture(PLAIN));
    for (name, part) in [("1", a), ("2", a), ("3", b), ("4", a), ("5", a), ("6", a)] {
        frames.pass(on(part).named(name));
    }
    let plan = frames.plan();
    assert_eq!(
        Vec::from_iter(plan.steps.iter().map(|step| step.passes.concat())),
        ["12", "3", "456"]
    );
    assert_eq!(splits(&plan), [Split::OtherTarget; 2]);
}

#[test]
fn a_run_loads_as_its_first_stores_as_its_last_and_resolves_once() {
    let mut frames = Frames::default();
    let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(MIPMAPPED));
    frames.pass(resolving(samples, texture).unresolved().clears());
    frames.pass(resolving(samples, texture)).pass(resolving(samples, texture).mipmaps());
    let plan = frames.plan();
    assert_eq!(kinds(&plan), [StepKind::Render, StepKind::Mipmaps]);
    assert_eq!(
        (starts(&plan), first_stores(&plan)),
        (vec![Start::Clear([0.5; 4])], vec![Stored::No])
    );
    assert!(plan.steps[0].attachments[0].resolve.is_some());
}

#[test]
fn the_later_pass_can_stand_in_the_way() {
    type Change = fn(Draft, Part) -> Draft;
    let changes: [(Split, Change); 6] = [
        (Split::Clears, |pass, _| pass.clears()),
        (Split::SamplesResult, |pass, texture| pass.unresolved().sampling(texture)),
        (Split::SamplesResult, |pass, texture| pass.sampling(Part { level: 2, ..texture })),
        (Split::ResolveOff, |pass, _| pass.unresolved()),
        (Split::MipmapsOff, |pass, _| pass.color(|color| color.mipmaps = false)),
        (Split::DepthResolveMode, |pass, _| Draft { depth_mode: DepthResolveMode::Max, ..pass }),
    ];
    for (split, change) in changes {
        let mut frames = Frames::default();
        let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(MIPMAPPED));
        let pass = resolving(samples, texture).mipmaps();
        assert_eq!(splits(&frames.pass(pass.clone()).pass(change(pass, texture)).plan()), [split]);
    }
}

#[test]
fn a_resolve_does_not_join_a_run_that_samples_its_texture() {
    let mut frames = Frames::default();
    let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(PLAIN));
    let pass = resolving(samples, texture);
    frames.pass(pass.clone().unresolved().sampling(texture)).pass(pass);
    assert_eq!(splits(&frames.plan()), [Split::SamplesResult]);
}

#[test]
fn any_work_between_two_passes_separates_them() {
    let mut frames = Frames::default();
    let [a, b, c, samples] = [PLAIN, PLAIN, PLAIN, SAMPLES].map(|desc| frames.texture(desc));
    let dispatch = Dispatch { name: "dispatch".into(), accesses: 0..0, commands: 0..0, raw: None };
    for (split, op) in [
        (Split::Pass, Op::Dispatch(dispatch)),
        (Split::Copy, copy(b, c)),
        (Split::Resolve, transfer(TransferKind::Resolve, samples, c)),
        (Split::Readback, read(b)),
        (Split::Readback, Op::ReadBuffer(BufferId(0), 0, ReadId(0))),
        (Split::Upload, upload(b)),
        (Split::Upload, Op::WriteBuffer(BufferId(0), 0, STAGED)),
        (Split::Resize, Op::Separate(Split::Resize)),
        (Split::Hook, Op::Separate(Split::Hook)),
        (Split::ChildPass, Op::Separate(Split::ChildPass)),
    ] {
        assert_eq!(splits(&frames.op(op.clone()).pass(on(a)).op(op).pass(on(a)).plan()), [split]);
    }
}

#[test]
fn zeros_for_a_later_member_come_before_the_run() {
    let mut frames = Frames::default();
    let (a, unwritten) = (frames.texture(PLAIN), frames.texture(PLAIN));
    let plan = frames.pass(on(a)).pass(on(a).sampling(unwritten)).plan();
    assert_eq!(kinds(&plan), [StepKind::Zero, StepKind::Render]);
    assert_eq!(kinds(&frames.pass(on(a).sampling(unwritten)).plan()), [StepKind::Render]);
}

#[test]
fn transient_attachments_are_judged_after_merging() {
    let mut frames = Frames::default();
    let (samples, texture) =
        (frames.image("t", SAMPLES, Role::Transient, false), frames.texture(PLAIN));
    let pass = resolving(samples, texture);
    let stores = pass.clone().clears().color(|color| color.store = true);
    assert_eq!(frames.pass(stores.clone()).pass(pass.clone()).plan().steps.len(), 1);
    assert_eq!(frames.pass(stores).refusal(), ErrorKind::Transient);
    assert_eq!(frames.pass(pass.clone()).refusal(), ErrorKind::Transient);
    frames.pass(pass.clone().clears()).op(Op::Separate(Split::Hook)).pass(pass);
    assert_eq!(frames.refusal(), ErrorKind::Transient);
}

#[test]
fn without_optimisations_nothing_merges_but_stores_are_still_inferred() {
    let mut frames = Frames::default();
    frames.unoptimized = true;
    let a = frames.texture(PLAIN);
    let plan = frames.pass(on(a).discards()).pass(on(a)).plan();
    assert_eq!(splits(&plan), [Split::NotOptimized]);
    assert_eq!(first_stores(&plan), [Stored::Needed { how: Use::Load, step: 1 }]);
}
