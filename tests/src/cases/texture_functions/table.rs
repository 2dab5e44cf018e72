//! The calls, and what each gives.
//!
//! They read at (0.3, 0.55): the texel 4, 8 of level 0; 2, 4 of level 1; and 1, 2 of level 2. That
//! moves by two texels of level 0 from one pixel to the next, so the implicit level is 1. The
//! gradients are four texels long and choose level 2. The offset is (1, -1), and loads read 3, 2.

use super::kinds::{Class, Kind, Shape};
use Answer::*;

#[derive(Clone, Copy)]
pub enum Answer {
    /// The texel with this address in a plain 2D texture.
    Texel(u32),
    /// The four from that one: below, below right, right, and itself.
    Gathered(u32),
    /// Those four's green.
    Greens(u32),
    /// Four texels, so far in the address from that one.
    Around(u32, [i32; 4]),
    Number(u32),
}

/// A call, the kinds that it exists for, and its answer.
pub type Row = (&'static str, fn(Kind) -> bool, Answer);

fn any(_: Kind) -> bool {
    true
}

/// It has texels in rows, so it takes offsets and loads.
fn flat(kind: Kind) -> bool {
    kind.shape != Shape::Cube
}

fn line(kind: Kind) -> bool {
    kind.shape == Shape::Line
}

fn gathers(kind: Kind) -> bool {
    matches!(kind.shape, Shape::Plane | Shape::Cube)
}

fn plane(kind: Kind) -> bool {
    kind.shape == Shape::Plane
}

fn float(kind: Kind) -> bool {
    kind.class == Class::Float
}

fn color(kind: Kind) -> bool {
    matches!(kind.class, Class::Float | Class::Uint | Class::Sint)
}

fn depth(kind: Kind) -> bool {
    kind.class == Class::Depth
}

fn shadow(kind: Kind) -> bool {
    kind.class == Class::Shadow
}

/// WGSL samples no integers.
fn sampled(kind: Kind) -> bool {
    float(kind) || depth(kind)
}

fn projects(kind: Kind) -> bool {
    flat(kind) && !kind.arrayed
}

fn one_cube(kind: Kind) -> bool {
    kind.shape == Shape::Cube && !kind.arrayed
}

#[rustfmt::skip]
pub const WGSL: &[Row] = &[
    ("textureDimensions(t).WIDTH", any, Number(16)),
    ("textureDimensions(t, 2).WIDTH", any, Number(4)),
    ("textureNumLevels(t)", any, Number(3)),
    ("textureNumLayers(t)", |k| k.arrayed, Number(2)),
    ("textureLoad(t, TEXEL, 0)", |k| flat(k) && !shadow(k), Texel(0x0023)),
    ("textureLoad(t, TEXEL, 2)", |k| flat(k) && !shadow(k), Texel(0x2023)),
    ("textureLoad(t, TEXEL, 3)", |k| flat(k) && !shadow(k), Number(0)),
    ("textureSample(t, s, AT)", sampled, Texel(0x1042)),
    ("textureSample(t, s, AT, BY)", |k| sampled(k) && flat(k) && !line(k), Texel(0x1033)),
    ("textureSampleBias(t, s, AT, 1)", |k| float(k) && !line(k), Texel(0x2021)),
    ("textureSampleBias(t, s, AT, 1, BY)", |k| float(k) && flat(k) && !line(k), Texel(0x2012)),
    ("textureSampleLevel(t, s, AT, 2)", sampled, Texel(0x2021)),
    ("textureSampleLevel(t, s, AT, 2, BY)", |k| sampled(k) && flat(k) && !line(k), Texel(0x2012)),
    ("textureSampleGrad(t, s, AT, GRADIENTS)", |k| float(k) && !line(k), Texel(0x2021)),
    ("textureSampleGrad(t, s, AT, GRADIENTS, BY)", |k| float(k) && flat(k) && !line(k), Texel(0x2012)),
    ("textureSampleBaseClampToEdge(t, s, p + vec2(1, 0))", |k| float(k) && plane(k) && !k.arrayed, Texel(0x008f)),
    ("textureSampleCompare(t, s, AT, r)", shadow, Texel(0x1042)),
    ("textureSampleCompare(t, s, AT, r, BY)", |k| shadow(k) && flat(k), Texel(0x1033)),
    ("textureSampleCompareLevel(t, s, AT, r)", shadow, Texel(0x0084)),
    ("textureSampleCompareLevel(t, s, AT, r, BY)", |k| shadow(k) && flat(k), Texel(0x0075)),
    ("textureGather(0, t, s, AT)", |k| color(k) && gathers(k), Gathered(0x0084)),
    ("textureGather(1, t, s, AT, BY)", |k| color(k) && plane(k), Greens(0x0075)),
    ("textureGather(t, s, AT)", depth, Gathered(0x0084)),
    ("textureGather(t, s, AT, BY)", |k| depth(k) && plane(k), Gathered(0x0075)),
    ("textureGatherCompare(t, s, AT, r)", shadow, Gathered(0x0084)),
    ("textureGatherCompare(t, s, AT, r, BY)", |k| shadow(k) && plane(k), Gathered(0x0075)),
    // The right edge of +Z meets the left edge of +X, which is face 0.
    ("textureGather(0, t, s, vec3(0.98, -0.1, 1))", |k| color(k) && one_cube(k), Around(0x008f, [0x10, -0x3ff, -0x40f, 0])),
];

#[rustfmt::skip]
pub const GLSL: &[Row] = &[
    ("textureSize(t, 0).WIDTH", any, Number(16)),
    ("textureSize(t, 2).WIDTH", any, Number(4)),
    ("textureSize(t, 2).LAYERS", |k| k.arrayed, Number(2)),
    ("textureQueryLevels(t)", any, Number(3)),
    ("textureQueryLod(t, p).y", |k| plane(k), Number(1)),
    ("texelFetch(t, TEXEL, 2)", |k| flat(k) && !shadow(k), Texel(0x2023)),
    ("texelFetchOffset(t, TEXEL, 1, BY)", |k| flat(k) && !shadow(k), Texel(0x1014)),
    ("texture(t, AT)", any, Texel(0x1042)),
    ("texture(t, AT, 1.0)", any, Texel(0x2021)),
    ("textureOffset(t, AT, BY)", flat, Texel(0x1033)),
    ("textureOffset(t, AT, BY, 1.0)", flat, Texel(0x2012)),
    ("textureLod(t, AT, 0.0)", any, Texel(0x0084)),
    ("textureLod(t, AT, 1.8)", any, Texel(0x2021)),
    ("textureLodOffset(t, AT, 1.8, BY)", flat, Texel(0x2012)),
    ("textureGrad(t, AT, GRADIENTS)", |k| flat(k) || one_cube(k) || !shadow(k), Texel(0x2021)),
    ("textureGradOffset(t, AT, GRADIENTS, BY)", flat, Texel(0x2012)),
    ("textureProj(t, PROJECTED)", projects, Texel(0x1042)),
    ("textureProj(t, PROJECTED, 1.0)", projects, Texel(0x2021)),
    ("textureProjOffset(t, PROJECTED, BY)", projects, Texel(0x1033)),
    ("textureProjOffset(t, PROJECTED, BY, 1.0)", projects, Texel(0x2012)),
    ("textureProjLod(t, PROJECTED, 2.0)", projects, Texel(0x2021)),
    ("textureProjLodOffset(t, PROJECTED, 2.0, BY)", projects, Texel(0x2012)),
    ("textureProjGrad(t, PROJECTED, GRADIENTS)", projects, Texel(0x2021)),
    ("textureProjGradOffset(t, PROJECTED, GRADIENTS, BY)", projects, Texel(0x2012)),
    ("textureGather(t, PLACE)", |k| gathers(k) && !shadow(k), Gathered(0x0084)),
    ("textureGather(t, PLACE, 1)", |k| gathers(k) && color(k), Greens(0x0084)),
    ("textureGather(t, PLACE, r)", |k| gathers(k) && shadow(k), Gathered(0x0084)),
    ("textureGatherOffset(t, PLACE, BY)", |k| plane(k) && !shadow(k), Gathered(0x0075)),
    ("textureGatherOffset(t, PLACE, ivec2(10, 0), 1)", |k| plane(k) && color(k), Greens(0x008e)),
    ("textureGatherOffset(t, PLACE, ivec2(p * 4.0))", |k| plane(k) && !shadow(k), Gathered(0x00a5)),
    ("textureGatherOffset(t, PLACE, r, BY)", |k| plane(k) && shadow(k), Gathered(0x0075)),
    ("textureGatherOffsets(t, PLACE, OFFSETS)", |k| plane(k) && !shadow(k), Around(0x0084, [0, 0x10, -0x12, 1])),
    ("textureGatherOffsets(t, PLACE, r, OFFSETS)", |k| plane(k) && shadow(k), Around(0x0084, [0, 0x10, -0x12, 1])),
];

pub const OFFSETS: &str = "ivec2[](ivec2(0, 0), ivec2(0, 1), ivec2(-2, -1), ivec2(1, 0))";
