//! Passes that stay on the tile, loads that are covered, and the traffic that results.

use crate::kit::*;
use upright_core::backend::SurfaceId;

/// Of one `PLAIN` image.
const PICTURE: u64 = 64;

fn tiler() -> Frames {
    let mut frames = Frames::default();
    frames.joins = true;
    frames
}

fn on_tile(plan: &Plan) -> Vec<bool> {
    plan.physical_passes().map(|step| step.on_tile).collect()
}

#[test]
fn a_deferred_frame_moves_only_its_picture() {
    for (joins, pictures) in [(true, 1), (false, 7)] {
        let mut frames = tiler();
        frames.joins = joins;
        let ([albedo, normals, light], screen) =
            ([(); 3].map(|()| frames.local(PLAIN)), frames.texture(PLAIN));
        let mut gbuffer = on(albedo);
        gbuffer.attachments.push(attachment(Plane::Color, normals, true));
        frames.pass(gbuffer).pass(on(light).fetching(albedo).fetching(normals));
        let plan = frames
            .pass(on(screen).fetching(light))
            .op(Op::Present(screen.image, SurfaceId(0)))
            .plan();
        assert_eq!(on_tile(&plan), [false, joins, joins]);
        assert_eq!(plan.estimated_bytes(), pictures * PICTURE);
    }
}

#[test]
fn what_outlasts_a_chain_is_stored() {
    type Work = fn(&mut Frames) -> Part;
    let cases: [(Work, bool, bool, Stored); 4] = [
        (|frames| frames.texture(PLAIN), true, false, Stored::ByPass),
        (|frames| frames.texture(PLAIN), false, false, Stored::No),
        (|frames| frames.texture(PLAIN), false, true, Stored::Needed { how: Use::Sample, step: 1 }),
        (|frames| frames.local(PLAIN), true, true, Stored::ByPass),
    ];
    for (make, stores, is_read_later, expected) in cases {
        let mut frames = tiler();
        let (source, screen) = (make(&mut frames), frames.texture(PLAIN));
        frames
            .pass(on(source).color(|color| color.store = stores))
            .pass(on(screen).fetching(source));
        if is_read_later {
            frames.op(read(source));
        }
        let plan = frames.plan();
        assert_eq!((on_tile(&plan), first_stores(&plan)), (vec![false, true], vec![expected]));
    }
}

#[test]
fn any_other_use_keeps_passes_apart() {
    type Later = fn(&mut Frames, [Part; 3]) -> Draft;
    let cases: [Later; 5] = [
        |_, [source, _, screen]| on(screen).sampling(source),
        |_, [source, _, screen]| on(screen).fetching(source).sampling(source),
        |_, [source, other, screen]| on(screen).fetching(source).fetching(other),
        // The first pass samples what this one draws into.
        |_, [source, other, _]| on(other).fetching(source),
        |frames, [source, other, screen]| {
            frames.op(read(other));
            on(screen).fetching(source)
        },
    ];
    for (index, later) in cases.into_iter().enumerate() {
        let mut frames = tiler();
        let parts = [(); 3].map(|()| frames.texture(PLAIN));
        frames.pass(on(parts[0]).sampling(parts[1]));
        let later = later(&mut frames, parts);
        assert_eq!(on_tile(&frames.pass(later).plan()), [false, false], "{index}");
    }
}

#[test]
fn local_images_share_no_memory_inside_a_chain() {
    let mut frames = tiler();
    let ([a, b], screen) = ([(); 2].map(|()| frames.local(PLAIN)), frames.texture(PLAIN));
    frames.pass(on(a)).pass(on(b).fetching(a)).pass(on(screen).fetching(b)).plan();
    assert_eq!(frames.schedule.last_uses, [(2, b.image), (2, a.image)]);
}

#[test]
fn a_covered_attachment_is_neither_loaded_nor_stored_for() {
    let mut frames = Frames::default();
    let [a, b] = [(); 2].map(|()| frames.texture(PLAIN));
    let plan = frames.pass(on(a).discards()).pass(on(b)).pass(Draft { covered: 1, ..on(a) }).plan();
    assert_eq!((starts(&plan)[2], first_stores(&plan)), (Start::Covered, vec![Stored::No]));
    let turned = Draft { covered: 1, origin: Origin::Bottom, ..on(a) };
    assert_eq!(frames.pass(turned).refusal(), ErrorKind::RowOrder);
}

#[test]
fn the_plan_says_what_would_save_traffic() {
    let mut frames = Frames::default();
    let (depth, screen) =
        (frames.texture(ImageDesc::plain(Format::Depth32F, SIZE)), frames.texture(PLAIN));
    let scene = frames.hidden(PLAIN);
    frames.pass(on(scene).discards().with(Plane::Depth, depth)).pass(on(screen).sampling(depth));
    let plan = frames.op(read(screen)).op(Op::Present(screen.image, SurfaceId(0))).plan();
    // The readback is of one texel.
    let bytes = Vec::from_iter(plan.steps.iter().map(|step| step.bytes));
    assert_eq!(bytes, [PICTURE, 2 * PICTURE, 4, 2 * PICTURE]);
    let [saving] = &plan.steps[0].savings[..] else { panic!("{plan}") };
    assert_eq!(saving.bytes, 2 * PICTURE);
    assert!(
        saving.advice.starts_with("depth #1 \"texture\" is stored because step 1 samples it"),
        "{plan}"
    );
    assert!(plan.steps[3].savings[0].advice.contains("copied to its window"));
}
