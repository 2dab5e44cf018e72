//! A workload as plain data, which every library plays in its own way.

use bytemuck::{Pod, Zeroable};

/// The channels that each mesh pipeline writes, with red as bit 0.
pub const PIPELINE_MASKS: [u8; 4] = [0b1111, 0b0111, 0b1011, 0b1101];

/// The side of the textures that sprites and meshes wear.
pub const SWATCH_SIDE: u32 = 4;

/// Resources, and two frames that take turns, so that no frame repeats the one before it.
#[derive(Default)]
pub struct Scene {
    pub images: Vec<Image>,
    pub meshes: Vec<Mesh>,
    /// What [`Draws::Recorded`] draws.
    pub recorded: Vec<Sprite>,
    pub frames: [Vec<Op>; 2],
    /// The target whose pixels are compared.
    pub output: Option<usize>,
    pub idiom: Idiom,
    pub crowd: Option<Crowd>,
}

/// Resources that stay alive and that no timed frame uses. Only upright is given them.
pub struct Crowd {
    pub kinds: &'static [Kind],
    /// Of each kind, in whole thousands.
    pub count: u32,
    /// Whether a random half is dropped, and making 1,000 more is timed in place of a frame.
    pub grows: bool,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Lists,
    Pipelines,
    Bindings,
    Targets,
    Buffers,
    Textures,
}

/// How upright is given the passes. The peers have one way each.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Idiom {
    #[default]
    Closures,
    /// As objects in a frame graph.
    Objects,
    /// As closures, each but the last on a frame-local target that the next one samples.
    Locals,
    /// As closures, whose sprites take their arguments from one buffer.
    Indirect,
}

/// A square Rgba8 image: a texture if it has pixels, else a target without depth.
#[derive(Clone)]
pub struct Image {
    pub side: u32,
    pub samples: u32,
    /// Whether each pass on it ends by building its mip chain.
    pub mipmaps: bool,
    pub pixels: Option<Vec<u8>>,
}

impl Image {
    pub fn target(side: u32) -> Self {
        Self { side, samples: 1, mipmaps: false, pixels: None }
    }
}

pub struct Mesh {
    /// x, y, u and v, in pixels.
    pub vertices: Vec<[f32; 4]>,
    pub indices: Vec<u32>,
}

pub enum Op {
    Pass(Pass),
    WriteVertices {
        mesh: usize,
        offset: u32,
        bytes: Vec<u8>,
    },
    WriteTexels {
        image: usize,
        corner: [u32; 2],
        side: u32,
        bytes: Vec<u8>,
    },
    Copy {
        from: usize,
        to: usize,
    },
    /// Drops a target and makes another in its place.
    Replace {
        image: usize,
        side: u32,
    },
    Resize {
        image: usize,
        side: u32,
    },
    Read(usize),
    /// Records the scene's list afresh.
    Record,
    /// Plans the frame and drops it, so that no driver is timed.
    Plan,
}

pub struct Pass {
    pub target: usize,
    pub start: Start,
    /// Whether the next pass draws on, so that samples are stored and not yet resolved.
    #[cfg_attr(not(feature = "peers"), expect(dead_code, reason = "upright infers it"))]
    pub continued: bool,
    pub draws: Draws,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Transparent,
    White,
    Keep,
}

impl Start {
    /// The value of every channel, if it clears.
    pub fn clear(self) -> Option<f32> {
        match self {
            Self::Transparent => Some(0.0),
            Self::White => Some(1.0),
            Self::Keep => None,
        }
    }
}

#[derive(Clone)]
pub enum Draws {
    Sprites(Vec<Sprite>),
    Meshes(Vec<MeshDraw>),
    Recorded,
}

/// A draw of sprite.wgsl.
#[derive(Clone)]
pub struct Sprite {
    pub image: usize,
    pub uniforms: SpriteUniforms,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpriteUniforms {
    pub place: [f32; 4],
    pub uv: [f32; 4],
    pub add: [f32; 4],
    pub level: [f32; 4],
}

impl SpriteUniforms {
    /// A right triangle at a corner of a target, with one texel of its source to a pixel.
    pub fn triangle([x, y]: [u32; 2], legs: f32, target_side: u32, source_side: u32) -> Self {
        let (pixel, texel) = (2.0 / target_side as f32, 1.0 / source_side as f32);
        Self {
            place: [x as f32 * pixel - 1.0, 1.0 - y as f32 * pixel, legs * pixel, -legs * pixel],
            uv: [0.0, 0.0, legs * texel, legs * texel],
            ..Self::zeroed()
        }
    }

    /// A triangle over all of a target.
    pub fn cover(target_side: u32, source_side: u32) -> Self {
        Self::triangle([0, 0], 2.0 * target_side as f32, target_side, source_side)
    }
}

/// A draw of mesh.wgsl.
#[derive(Clone)]
pub struct MeshDraw {
    /// `Some` where it differs from the draw before.
    pub pipeline: Option<usize>,
    /// Likewise, and with each pipeline.
    pub image: Option<usize>,
    pub mesh: usize,
    pub uniforms: MeshUniforms,
}

/// The model, camera, uv and colour matrices.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MeshUniforms(pub [[[f32; 4]; 4]; 4]);

/// A well mixed function of a number.
pub fn noise(seed: u32) -> u32 {
    let mixed = (seed ^ 0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35);
    mixed ^ mixed >> 13
}

/// The passes among some operations.
pub fn passes(ops: &[Op]) -> impl Iterator<Item = &Pass> {
    ops.iter().filter_map(|op| if let Op::Pass(pass) = op { Some(pass) } else { None })
}

impl Draws {
    /// How many draws bring new uniforms.
    pub fn count(&self) -> usize {
        match self {
            Self::Sprites(sprites) => sprites.len(),
            Self::Meshes(meshes) => meshes.len(),
            Self::Recorded => 0,
        }
    }

    /// Visits the uniforms of those draws.
    pub fn each_uniforms(&self, mut visit: impl FnMut(&[u8])) {
        match self {
            Self::Sprites(all) => all.iter().for_each(|d| visit(bytemuck::bytes_of(&d.uniforms))),
            Self::Meshes(all) => all.iter().for_each(|d| visit(bytemuck::bytes_of(&d.uniforms))),
            Self::Recorded => {}
        }
    }
}

/// How many draws among some operations bring new uniforms.
pub fn draw_count(ops: &[Op]) -> usize {
    passes(ops).map(|pass| pass.draws.count()).sum()
}
