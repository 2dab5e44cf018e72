//! What a scene makes before its first frame.

#[derive(Clone, Copy, PartialEq)]
pub struct Shader {
    pub name: &'static str,
    pub wgsl: &'static str,
}

macro_rules! shaders {
    ($($constant:ident $name:literal,)+) => {
        impl Shader {
            $(pub const $constant: Self =
                Self { name: $name, wgsl: include_str!(concat!("../../shaders/", $name)) };)+

            /// As upright's build script compiled it.
            pub fn compiled(self) -> upright::Result<upright::Shader> {
                match self.name {
                    $($name => upright::include_shader!($name),)+
                    _ => unreachable!("every shader is listed"),
                }
            }
        }
    };
}

shaders! {
    SPRITE "sprite.wgsl",
    MESH "mesh.wgsl",
    TOWN "town.wgsl",
    ARENA "arena.wgsl",
    DEPTH "depth.wgsl",
    EFFECT "effect.wgsl",
    HEAVY "heavy.wgsl",
    UI "ui.wgsl",
    VIEWS "views.wgsl",
    EMIT "emit.wgsl",
}

/// A square image, Rgba8 or depth: a texture if it has pixels, else a target.
#[derive(Clone)]
pub struct Image {
    pub side: u32,
    /// With several it is an array, and a pass draws into them all as views.
    pub layers: u32,
    pub samples: u32,
    /// Whether each pass on it ends by building its mip chain.
    pub mipmaps: bool,
    pub depth: Depth,
    pub pixels: Option<Vec<u8>>,
}

/// The 32-bit depth of a target.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    None,
    /// It has no colour. Each pass clears depth and stores it.
    Only,
    /// Each pass clears it and discards it.
    Own,
    /// Each pass loads it from that earlier image, and discards it.
    Of(usize),
}

impl Image {
    pub fn target(side: u32) -> Self {
        Self { side, layers: 1, samples: 1, mipmaps: false, depth: Depth::None, pixels: None }
    }
}

pub struct Buffer {
    pub role: Role,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Vertices {
        stride: u32,
    },
    Indices {
        width: u32,
    },
    Uniform,
    /// Read by draws.
    Storage,
    /// Written by compute, and drawn as vertices.
    Emitted,
    /// Of indexed indirect draws.
    Arguments,
}

/// Two buffers of its own.
#[derive(Clone, Copy)]
pub struct Mesh {
    pub vertices: usize,
    pub indices: usize,
    pub count: u32,
}

/// Resources at the bindings from 0 on.
pub struct Group {
    pub number: u32,
    pub resources: Vec<Resource>,
}

#[derive(Clone, Copy)]
pub enum Resource {
    Image(usize),
    Buffer(usize),
    /// A sampler that takes the nearest texel, and repeats.
    Nearest,
    /// One that tells whether a depth is less than the nearest texel's, and clamps.
    Comparison,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attribute {
    Float2,
    Float3,
    Unorm8x4,
    Uint8x4,
}

impl Attribute {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Float2 => 8,
            Self::Float3 => 12,
            Self::Unorm8x4 | Self::Uint8x4 => 4,
        }
    }
}

/// The tightly packed attributes of each vertex buffer, at the locations from 0 on.
pub type Streams = &'static [&'static [Attribute]];

pub fn stride(stream: &[Attribute]) -> u32 {
    stream.iter().map(|attribute| attribute.bytes()).sum()
}

/// Each attribute, with its stream, location and offset.
pub fn attributes(streams: Streams) -> impl Iterator<Item = (Attribute, [u32; 3])> {
    let placed = (0..).zip(streams).flat_map(|(slot, stream)| {
        (0..stream.len()).map(move |at| (stream[at], slot, stride(&stream[..at])))
    });
    (0..).zip(placed).map(|(location, (kind, slot, offset))| (kind, [slot, location, offset]))
}

#[derive(Clone, Copy, PartialEq)]
pub enum DepthTest {
    Off,
    /// Less, and it writes.
    Write,
    Less,
    Equal,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Blend {
    Add,
    Premultiplied,
}

#[derive(Clone, PartialEq)]
pub struct Pipeline {
    pub shader: Shader,
    pub vertex: &'static str,
    pub fragment: Option<&'static str>,
    /// The value of the shader's override `shade`.
    pub shade: Option<f64>,
    pub streams: Streams,
    /// Groups like those that it is drawn with.
    pub groups: Vec<usize>,
    /// A target like those that it draws into.
    pub target: usize,
    pub uniform_bytes: u32,
    /// Whether its shader is in [`Form::Batched`](crate::wgsl::Form::Batched).
    pub batched: bool,
    /// The channels that it writes, with red as bit 0.
    pub mask: u8,
    pub culls: bool,
    pub depth: DepthTest,
    pub blend: Option<Blend>,
}

impl Pipeline {
    /// One for image 0, with the entry points `vertex` and `fragment`, and no state.
    pub fn new(shader: Shader, streams: Streams, groups: &[usize], uniform_bytes: usize) -> Self {
        Self {
            shader,
            vertex: "vertex",
            fragment: Some("fragment"),
            shade: None,
            streams,
            groups: groups.into(),
            target: 0,
            uniform_bytes: uniform_bytes as u32,
            batched: false,
            mask: 0b1111,
            culls: false,
            depth: DepthTest::Off,
            blend: None,
        }
    }
}
