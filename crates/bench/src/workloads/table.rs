//! Every workload, with its sizes and peers.

use super::basic::*;
use super::features::*;
use super::pieces::SIDE;
use super::{arena, town};
use crate::scene::{Idiom, Image, Kind, Op, Scene};

pub struct Workload {
    pub name: &'static str,
    pub sizes: &'static [u32],
    /// The libraries that run it beside upright, or single variants of them.
    pub peers: &'static [&'static str],
    pub build: fn(u32) -> Scene,
}

/// Timed from before the device is opened, so it comes first.
pub const STARTUP: &str = "startup";
/// Timed once in a process of its own, from before its scene is loaded, with no shader cache.
pub const PIPELINES: &str = "pipelines";
/// The same draws, made in two ways.
pub const DIRECT: &str = "direct";
pub const INDIRECT: &str = "indirect";

/// The sizes of the workloads that should cost at every size what they cost at 0.
const CROWDS: &[u32] = &[0, 10_000, 100_000];

const ALL: &[&str] = &["wgpu", "blade", "raw"];
const SPRITES: &[&str] = &["wgpu", "blade", "raw", "unbatched", "wgpu-batched", "raw-batched"];
const FRAMES: &[&str] = &["wgpu", "raw", "unbatched", "wgpu-batched", "raw-batched"];
const HEAVY: &[&str] = &["wgpu", "raw", "unbatched", "raw-batched"];
const LIBRARIES: &[&str] = &["wgpu", "blade"];
const WGPU: &[&str] = &["wgpu"];

const fn workload(
    name: &'static str,
    sizes: &'static [u32],
    peers: &'static [&'static str],
    build: fn(u32) -> Scene,
) -> Workload {
    Workload { name, sizes, peers, build }
}

pub const WORKLOADS: &[Workload] = &[
    workload(STARTUP, &[1], ALL, draws),
    workload("empty", &[0], ALL, |_| Scene::default()),
    workload("draws", &[100, 10_000, 100_000], SPRITES, draws),
    workload("draws-set", &[100, 10_000, 100_000], ALL, |n| Scene {
        idiom: Idiom::Set,
        ..draws(n)
    }),
    workload("town", &[1_000, 15_000], FRAMES, |n| town::town(n, n / 5)),
    workload("city", &[1_000, 15_000], FRAMES, |n| town::town(n, n)),
    workload("arena", &[1_000, 15_000], FRAMES, arena::arena),
    workload("heavy-vertex", &[20, 400], HEAVY, heavy_vertex),
    workload("heavy-fragment", &[20, 200], HEAVY, heavy_fragment),
    workload("ui", &[100, 2_000, 10_000], &["wgpu", "raw", "unbatched"], ui),
    workload("passes", &[10, 200, 2_000], ALL, |n| chain_as(Idiom::Closures, n)),
    workload("pass-objects", &[10, 200, 2_000], ALL, |n| chain_as(Idiom::Objects, n)),
    workload("locals", &[10, 200, 2_000], WGPU, |n| chain_as(Idiom::Locals, n)),
    workload("meshes", &[100, 10_000, 50_000], SPRITES, meshes),
    workload("static", &[100, 10_000, 50_000], WGPU, recorded),
    workload("lists", &[100, 10_000], WGPU, rerecorded),
    workload("layers", &[2, 8, 64], LIBRARIES, layers),
    workload("churn", &[1, 16, 128], WGPU, |n| {
        remade(n, |image, side| Op::Replace { image, side })
    }),
    workload("resize", &[1, 16, 128], WGPU, |n| {
        remade(n, |image, side| Op::Resize { image, side })
    }),
    workload("buffer-writes", &[16, 512, 8_192], WGPU, |n| vertex_writes(16, n / 16, 1)),
    workload("buffer-kib", &[64, 1_024, 16_384], WGPU, |kib| vertex_writes(1, 1, kib * 16)),
    workload("texture-writes", &[16, 256, 4_096], WGPU, |n| texel_writes(SIDE, n, 4)),
    workload("texture-side", &[64, 512, 2_048], WGPU, |side| texel_writes(side, 1, side)),
    workload("readback", &[64, 512, 2_048], LIBRARIES, readback),
    workload("mipmaps", &[64, 512, 2_048], WGPU, mipmaps),
    workload("copies", &[1, 16, 256], LIBRARIES, copies),
    workload("resolves", &[2, 16, 256], LIBRARIES, |n| {
        chain(n, Image { samples: 4, ..Image::target(64) })
    }),
    workload("tiny-passes", &[100, 10_000], &["raw"], |n| chain(n, Image::target(16))),
    workload("planning", &[100, 10_000], &[], planning),
    workload(DIRECT, &[100, 4_000], WGPU, |n| parts(n, None)),
    workload(INDIRECT, &[100, 4_000], WGPU, |n| parts(n, Some(1))),
    workload("multi-draw", &[100, 10_000], WGPU, |n| parts(n, Some(100))),
    workload("compute", &[1, 100, 1_000], WGPU, compute),
    workload("multiview", &[100, 4_000], WGPU, multiview),
    workload("queries", &[10, 1_000], WGPU, occlusion),
    workload("texel-copies", &[16, 256, 4_096], WGPU, texel_copies),
    workload("buffer-copies", &[16, 256, 4_096], WGPU, buffer_copies),
    workload("loaders", &[4, 64, 256], WGPU, loaders),
    workload(PIPELINES, &[8, 200], &["wgpu offsets"], pipelines),
    workload("resting-lists", CROWDS, &[], |n| resting(&[Kind::Lists], n)),
    workload("resting-pipelines", CROWDS, &[], |n| resting(&[Kind::Pipelines], n)),
    workload("resting-bindings", CROWDS, &[], |n| resting(&[Kind::Bindings], n)),
    workload("resting-targets", CROWDS, &[], |n| resting(&[Kind::Targets], n)),
    workload("resting-buffers", CROWDS, &[], |n| resting(&[Kind::Buffers], n)),
    workload("resting-all", &[0, 10_000], &[], draw_among_all),
    workload("making-buffers", CROWDS, &[], |n| making(&[Kind::Buffers], n)),
    workload("making-textures", CROWDS, &[], |n| making(&[Kind::Textures], n)),
    workload("making-bindings", CROWDS, &[], |n| making(&[Kind::Bindings], n)),
    workload("making-pipelines", CROWDS, &[], |n| making(&[Kind::Pipelines], n)),
];
