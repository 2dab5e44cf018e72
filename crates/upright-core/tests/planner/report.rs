//! The plan as data, text and Graphviz.

use crate::kit::*;
use upright_core::backend::{BufferId, ReadId, SurfaceId};

fn two_passes(name: &'static str) -> Plan {
    let mut frames = Frames::default();
    let [a, b] = [name, "screen"].map(|name| frames.image(name, PLAIN, Role::Texture, false));
    let unread = frames.local(PLAIN);
    frames.pass(on(a).clears().discards().named(name)).pass(on(unread).named(name));
    frames.pass(on(b).sampling(a)).op(Op::Present(b.image, SurfaceId(0))).plan()
}

#[test]
fn graphviz_has_an_arrow_from_each_writer_to_its_reader() {
    let expected = r##"digraph frame {
  node [shape=box];
  s0 [label="0 render \"a\", 1 draw\lcolour #0 \"a\": clear to [0.5, 0.5, 0.5, 0.5]; store, as it is sampled in step 1\l"];
  s1 [label="1 render \"pass\", 1 draw\lnot merged: it draws into another target\lsamples #0 \"a\"\lcolour #1 \"screen\": clear, as it holds nothing; store\l"];
  s0 -> s1 [style=invis];
  s0 -> s1 [label="#0 \"a\"\l"];
  s2 [label="2 present #1 \"screen\"\l"];
  s1 -> s2 [style=invis];
  s1 -> s2 [label="#1 \"screen\"\l"];
  d0 [label="dropped \"a\"\l", style=dashed];
}
"##;
    assert_eq!(two_passes("a").graphviz(), expected);
}

#[test]
fn names_stay_text() {
    let plain = two_passes("NAME");
    for (name, in_text, in_dot) in [
        ("\"]; x [", r#"\"]; x ["#, r#"\\\"]; x ["#),
        ("a\nb\r\0\u{1b}", r"a\nb\r\0\u{1b}", r"a\\nb\\r\\0\\u{1b}"),
        (r"\N\", r"\\N\\", r"\\\\N\\\\"),
        ("<b>&lt;", "<b>&lt;", "<b>&amp;lt;"),
        ("it's छाया เงา 影 ظل", "it's छाया เงา 影 ظل", "it's छाया เงา 影 ظل"),
        ("\u{202e}", r"\u{202e}", r"\\u{202e}"),
    ] {
        let plan = two_passes(name);
        assert_eq!([&plan.steps[0].passes[0], &plan.images[0].name, &plan.dropped[0]], [name; 3]);
        assert_eq!(plan.to_string(), plain.to_string().replace("NAME", in_text));
        assert_eq!(plan.graphviz(), plain.graphviz().replace("NAME", in_dot));
    }
}

#[test]
fn a_long_name_is_cut_into_strings_that_graphviz_can_read() {
    let name = "x".repeat(40_000).leak();
    let dot = two_passes(name).graphviz();
    assert!(dot.split('"').all(|piece| piece.len() < 16_000));
    assert_eq!(dot.replace("\" + \"", ""), two_passes("NAME").graphviz().replace("NAME", name));
}

#[test]
fn bytes_count_samples_and_each_plane_alone() {
    let mut frames = Frames::default();
    let (samples, texture) = (frames.hidden(SAMPLES), frames.texture(PLAIN));
    let depth = frames.hidden(ImageDesc { format: Format::DepthStencil, ..SAMPLES });
    let pass = resolving(samples, texture).with(Plane::Depth, depth).with(Plane::Stencil, depth);
    let plan = frames.pass(pass.clone()).pass(pass.clears()).plan();
    let bytes = Vec::from_iter(plan.steps[0].attachments.iter().map(|drawn| drawn.bytes));
    assert_eq!(bytes, [256, 192, 64]);
    assert_eq!((plan.stored_bytes(), plan.loaded_bytes()), (192, 192));
}

#[test]
fn a_step_explains_its_traffic() {
    // Each image is 4x4 texels of 4 bytes.
    let plan = two_passes("a");
    let second = plan.explain(1).unwrap();
    assert_eq!(second.heading, r#"render "pass", 1 draw"#);
    assert_eq!(second.details[0], "not merged: it draws into another target");
    let reasons = [r#"samples #0 "a""#, r#"stores colour #1 "screen""#];
    assert_eq!(second.traffic, reasons.map(|reason| (64, reason.to_owned())));
    assert_eq!(plan.steps[1].bytes, 128);
    assert_eq!(plan.explain(3), None);
}

#[test]
fn only_the_bound_levels_count_as_sampled() {
    let mut frames = Frames::default();
    let (chain, screen) = (frames.texture(MIPMAPPED), frames.texture(PLAIN));
    let level = |level| Part { level, ..chain };
    let plan =
        frames.pass(on(screen).sampling(level(1))).pass(on(screen).sampling(level(2))).plan();
    // 2x2 and 1x1 texels of 4 bytes.
    assert_eq!(plan.physical_passes().next().unwrap().read_bytes, [20]);
}

#[test]
fn other_steps_count_only_the_texels_that_they_touch() {
    let mut frames = Frames::default();
    let array = frames.texture(ImageDesc { kind: TextureKind::Array, depth: 10, ..PLAIN });
    let layer = Part { layer: 3, ..array };
    let rows = |offset| Place::Buffer(step::BufferRows { buffer: BufferId(0), offset, pitch: 12 });
    let texel = Op::ReadImage(layer, Rect::new(0, 0, 1, 1), DepthResolveMode::Min, ReadId(0));
    let plan = frames.op(texel).op(Op::CopyRegion(rows(0), rows(16))).plan();
    let steps = Vec::from_iter(plan.steps.iter().map(|step| (step.kind, step.bytes)));
    assert_eq!(steps, [(StepKind::Zero, 64), (StepKind::Readback, 4), (StepKind::Copy, 24)]);
}

#[test]
fn no_advice_or_reason_is_given_that_would_not_help() {
    let mut frames = Frames::default();
    let shadow = frames.texture(ImageDesc::plain(Format::R32F, [8, 8]));
    let screen = frames.texture(PLAIN);
    frames.pass(on(shadow).clears()).op(Op::Separate(Split::Copy));
    let plan = frames.pass(on(screen).sampling(shadow)).plan();
    assert_eq!(plan.steps[0].savings, []);
    assert_eq!(plan.steps[1].split, Some(Split::OtherTarget));
}
