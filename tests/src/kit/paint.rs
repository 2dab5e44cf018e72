//! Drawing rectangles, and writing down the pictures that are expected.

use super::shader;
use upright::{Color, Device, Draw, Pipeline, PipelineBuilder, RenderPass, RenderTarget, Result};

/// An `Rgba8` texel.
pub type Rgba = [u8; 4];

macro_rules! colors {
    ($($name:ident $letter:literal $value:expr,)+) => {
        $(#[doc = concat!("`", $letter, "` in a [`grid`].")] pub const $name: Rgba = $value;)+
        pub(super) const LETTERS: &[(char, Rgba)] = &[$(($letter, $name)),+];
    };
}

colors! {
    RED 'R' [255, 0, 0, 255],
    GREEN 'G' [0, 255, 0, 255],
    BLUE 'B' [0, 0, 255, 255],
    YELLOW 'Y' [255, 255, 0, 255],
    CYAN 'C' [0, 255, 255, 255],
    MAGENTA 'M' [255, 0, 255, 255],
    WHITE 'W' [255; 4],
    BLACK '.' [0, 0, 0, 255],
    ZERO '0' [0; 4],
}

/// A picture with a letter for each named colour, and spaces or new lines between rows: `"RG BW"`.
pub fn grid(letters: &str) -> Vec<Rgba> {
    let color = |wanted| match LETTERS.iter().find(|(letter, _)| *letter == wanted) {
        Some((_, color)) => *color,
        None => panic!("{wanted:?} is no colour"),
    };
    letters.split_whitespace().flat_map(str::chars).map(color).collect()
}

/// The rows of a picture whose texel at x and y is given by a function.
pub fn tabulate<T>([width, height]: [u32; 2], texel: impl Fn(u32, u32) -> T) -> Vec<T> {
    (0..width * height).map(|index| texel(index % width, index / width)).collect()
}

/// Red and green over blue and white, split at half the size, rounded down. No flip or turn
/// leaves it alike.
pub fn quadrants([width, height]: [u32; 2]) -> Vec<Rgba> {
    let side = |at, size: u32| usize::from(at >= size / 2);
    tabulate([width, height], |x, y| [[RED, GREEN], [BLUE, WHITE]][side(y, height)][side(x, width)])
}

/// A linear colour: [`Rgba`] counts in 255ths, `[f32; 4]` as it is.
pub trait Ink: Copy {
    /// As a shader writes it.
    fn floats(self) -> [f32; 4];

    /// As a pass clears to it.
    fn color(self) -> Color {
        self.floats().into()
    }
}

impl Ink for Rgba {
    fn floats(self) -> [f32; 4] {
        self.map(|channel| f32::from(channel) / 255.0)
    }
}

impl Ink for [f32; 4] {
    fn floats(self) -> Self {
        self
    }
}

/// A pass that clears a target's colour.
pub fn clearing(target: &RenderTarget, ink: impl Ink) -> Result<RenderPass> {
    let mut pass = RenderPass::new(target);
    pass.set_clear_color(ink.color())?;
    Ok(pass)
}

const PAINT: &str = "
struct Fill { corners: vec4f, color: vec4f, depth: vec4f }
var<immediate> fill: Fill;

@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let far = vec2(index == 2u || index >= 4u, index == 1u || index == 2u || index == 4u);
    let uv = select(fill.corners.xy, fill.corners.zw, far);
    return vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, fill.depth.x, 1.0);
}

@fragment fn color() -> @location(0) vec4f { return fill.color; }
";

/// Draws rectangles of one colour into colour buffer 0, counter-clockwise unless their width is
/// negative.
pub struct Paint {
    pipeline: Pipeline,
    size: [u32; 2],
}

impl Paint {
    /// For viewports that are taken to have this size, with no depth test.
    pub fn new(device: &Device, size: [u32; 2]) -> Result<Self> {
        Self::with(device, size, |pipeline| pipeline)
    }

    /// The same with other state: `|pipeline| pipeline.depth(Depth::write(Compare::Less))`.
    pub fn with(
        device: &Device,
        size: [u32; 2],
        change: impl FnOnce(PipelineBuilder) -> PipelineBuilder,
    ) -> Result<Self> {
        let pipeline = change(Pipeline::builder(&shader(PAINT)?).name("paint")).build(device)?;
        Ok(Self { pipeline, size })
    }

    /// Fills `[x, y, width, height]`, in whole or fractional pixels from the picture's top left.
    pub fn fill(&self, draw: &mut Draw<'_>, rect: [impl Into<f64>; 4], ink: impl Ink, depth: f32) {
        let ([x, y, width, height], [across, down]) =
            (rect.map(Into::into), self.size.map(f64::from));
        let corners = [x / across, y / down, (x + width) / across, (y + height) / down];
        draw.pipeline(&self.pipeline);
        draw.uniforms(&[corners.map(|at| at as f32), ink.floats(), [depth; 4]]);
        draw.draw(0..6);
    }

    /// Fills the viewport.
    pub fn cover(&self, draw: &mut Draw<'_>, ink: impl Ink, depth: f32) {
        self.fill(draw, [0, 0, self.size[0], self.size[1]], ink, depth);
    }

    /// Draws [`quadrants`].
    pub fn quadrants(&self, draw: &mut Draw<'_>) {
        let [width, height] = self.size;
        let [x, y] = [width / 2, height / 2];
        self.fill(draw, [0, 0, x, y], RED, 0.5);
        self.fill(draw, [x, 0, width - x, y], GREEN, 0.5);
        self.fill(draw, [0, y, x, height - y], BLUE, 0.5);
        self.fill(draw, [x, y, width - x, height - y], WHITE, 0.5);
    }
}
