//! When mipmaps are built.

use crate::kit::*;
use StepKind::{Mipmaps, Readback, Render, Upload};

#[test]
fn six_faces_build_one_chain_unless_optimisations_are_off() {
    for (unoptimized, chains) in [(false, 1), (true, 6)] {
        let mut frames = Frames::default();
        frames.unoptimized = unoptimized;
        let cube = frames.texture(ImageDesc { kind: TextureKind::Cube, depth: 6, ..MIPMAPPED });
        for layer in 0..6 {
            frames.pass(on(Part { layer, ..cube }).mipmaps());
        }
        assert_eq!(kinds(&frames.plan()).iter().filter(|kind| **kind == Mipmaps).count(), chains);
        assert_eq!(frames.schedule.layers, [0, 1, 2, 3, 4, 5]);
    }
}

#[test]
fn they_wait_until_something_would_tell() {
    let mut frames = Frames::default();
    let (top, other) = (frames.texture(MIPMAPPED), frames.texture(PLAIN));
    let lower = Part { level: 1, ..top };
    let after = |frames: &mut Frames, work: &dyn Fn(&mut Frames) -> &mut Frames| {
        kinds(&work(frames.pass(on(top).mipmaps())).plan())[1..].to_vec()
    };
    assert_eq!(after(&mut frames, &|f| f.op(read(top))), [Readback, Mipmaps]);
    assert_eq!(after(&mut frames, &|f| f.pass(on(top).clears().mipmaps())), [Render, Mipmaps]);
    assert_eq!(after(&mut frames, &|f| f.pass(on(other).sampling(top))), [Render, Mipmaps]);
    assert_eq!(after(&mut frames, &|f| f.op(read(lower))), [Mipmaps, Readback]);
    assert_eq!(after(&mut frames, &|f| f.pass(on(other).sampling(lower))), [Mipmaps, Render]);
    assert_eq!(after(&mut frames, &|f| f.pass(on(lower))), [Mipmaps, Render]);
    assert_eq!(after(&mut frames, &|f| f.pass(on(top))), [Mipmaps, Render]);
    assert_eq!(after(&mut frames, &|f| f.op(upload(top))), [Mipmaps, Upload]);
}

#[test]
fn they_come_before_hidden_samples_meet_a_lower_level() {
    let mut frames = Frames::default();
    let (top, samples) = (frames.texture(MIPMAPPED), frames.hidden(SAMPLES));
    let lower = Part { level: 1, ..top };
    let plan = frames.pass(on(top).mipmaps()).pass(resolving(samples, lower).unresolved()).plan();
    assert_eq!(
        (kinds(&plan), starts(&plan)[1]),
        (vec![Render, Mipmaps, Render], Start::LoadTexture)
    );
    frames.pass(on(top).mipmaps()).op(transfer(TransferKind::ResolveHidden, samples, lower));
    assert_eq!(kinds(&frames.plan()), [Render, Mipmaps], "the mipmap is newer than the samples");
}

#[test]
fn their_top_level_is_stored_for_them() {
    let mut frames = Frames::default();
    let (top, other) = (frames.texture(MIPMAPPED), frames.texture(PLAIN));
    let plan = frames.pass(on(top).discards().mipmaps()).pass(on(other)).plan();
    assert_eq!(first_stores(&plan), [Stored::Needed { how: Use::Mipmaps, step: 2 }]);
}

#[test]
fn a_failed_frame_leaves_none_due() {
    let mut frames = Frames::default();
    let top = frames.texture(MIPMAPPED);
    frames.pass(on(top).mipmaps()).pass(Draft { origin: Origin::Bottom, ..on(top).mipmaps() });
    assert_eq!(frames.refusal(), ErrorKind::RowOrder);
    assert_eq!(kinds(&frames.pass(on(top)).plan()), [Render]);
}
