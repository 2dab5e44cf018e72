//! What a random frame is made of. Textures and targets go by the order of their making.

use crate::kit::*;

#[derive(Clone, Debug)]
pub enum Action {
    Texture(Shape),
    Target(TargetSpec),
    /// Drops the handle; work that was recorded on it stands.
    DropTarget(usize),
    Resize(usize, [u32; 2]),
    AutoResolve(usize, bool),
    DepthMode(usize, DepthResolveMode),
    Upload(Place, Rect, Rgba),
    GenerateMipmaps(usize),
    Pass(Pass),
    Copy {
        from: usize,
        to: usize,
        aspects: Aspects,
    },
    /// Into the rectangle of the same size at this corner.
    CopyRegion(Place, Rect, Place, [i32; 2]),
    Resolve(usize, Aspects),
    Read(Place),
    ReadDepth(usize),
}

impl Action {
    /// Whether it stands when its frame fails, and can be done outside one.
    pub fn lasts(&self) -> bool {
        use Action::*;
        !matches!(
            self,
            Pass(_) | Copy { .. } | CopyRegion(..) | Resolve(..) | Read(_) | ReadDepth(_)
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub format: Format,
    pub size: [u32; 2],
    /// More than one makes an array.
    pub layers: u32,
    /// Makes its layers the slices of a volume, which here has no mipmaps.
    pub is_volume: bool,
    pub mipmaps: bool,
    pub samples: u32,
}

impl Shape {
    pub fn plain(format: Format, size: [u32; 2]) -> Self {
        Self { format, size, layers: 1, is_volume: false, mipmaps: false, samples: 1 }
    }

    pub fn levels(&self) -> u32 {
        if self.mipmaps { self.size[0].max(self.size[1]).ilog2() + 1 } else { 1 }
    }

    pub fn size_at(&self, level: u32) -> [u32; 2] {
        self.size.map(|side| (side >> level).max(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub texture: usize,
    pub level: u32,
    pub layer: u32,
}

/// The textures that it makes come next in the order: colour, then depth.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    pub makes: Option<Shape>,
    pub colors: Vec<usize>,
    /// Of the first colour.
    pub resolve: Option<usize>,
    pub depth: Option<DepthSpec>,
    pub depth_resolve: Option<usize>,
    pub samples: u32,
    pub origin: Origin,
    pub layer: Option<u32>,
    pub level: Option<u32>,
    /// Draws into layers 0 and 1 at once.
    pub is_multiview: bool,
    pub local: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum DepthSpec {
    Internal(Format),
    Made(Format),
    Supplied(usize),
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub target: usize,
    /// One for each colour buffer.
    pub colors: Vec<Ops<Rgba>>,
    pub depth: Ops<f32>,
    /// It resolves as depth does.
    pub stencil: Ops<u8>,
    pub mipmaps: bool,
    pub fills: Vec<Fill>,
    /// Makes it a pass object.
    pub node: Option<NodeSpec>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ops<T> {
    pub clear: Option<T>,
    pub store: Option<bool>,
    pub resolve: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct NodeSpec {
    pub executes: bool,
    pub has_on_before: bool,
    pub reads_on_after: Option<Place>,
}

/// A rectangle in the picture, drawn into the first colour buffer.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub rect: Rect,
    /// Leaves out the right half of the last column's samples.
    pub ends_halfway: bool,
    pub color: Rgba,
    pub style: Style,
    /// Puts it in an occlusion query.
    pub is_queried: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Plain,
    /// As a point in each pixel.
    Points,
    /// As a line along each row, in the colour of its first vertex.
    Lines,
    /// Where it is nearer than this depth, which it writes.
    Nearer(f32),
    WriteStencil(u8),
    WhereStencil(u8),
    /// Takes texels by stored position, repeating, with one level bound or with all.
    Sample {
        from: Place,
        binds_all_levels: bool,
        /// Says so in the shader, which lets a tiling GPU join the passes. The source is then level 0
        /// of a 2D texture of the target's size.
        at_own_pixel: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Submitted,
    Dropped,
    /// One pass, through `RenderPass::render`.
    Standalone,
    /// Lasting actions, with no frame.
    Outside,
}

/// What a readback should give.
#[derive(Clone, Debug)]
pub struct Picture {
    pub texels: Vec<[f32; 4]>,
    /// How many roundings to eight bits lie behind it.
    pub roundings: u32,
}

#[derive(Debug)]
pub struct Script {
    pub manner: Manner,
    pub actions: Vec<Action>,
    pub expected: Result<Vec<Picture>, ErrorKind>,
    /// What its occlusion queries give, if it succeeds.
    pub answers: Vec<bool>,
}
