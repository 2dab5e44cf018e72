//! Drawing vertices that a case places by hand.

use super::{clip, shader};
use upright::{Buffer, Device, Draw, Pipeline, PipelineBuilder, Result, Topology, VertexFormat};

/// A vertex stage that passes clip positions on, and a white fragment stage.
const PLAIN: &str = "
@vertex fn place(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }
@fragment fn white() -> @location(0) vec4f { return vec4f(1); }";

/// Clip positions in vertex slot 0, and a pipeline that draws them.
#[derive(Clone)]
pub struct Figure {
    /// Its pipeline.
    pub pipeline: Pipeline,
    /// Its positions.
    pub vertices: Buffer,
}

impl Figure {
    /// The options of a pipeline that draws in white.
    pub fn white(topology: Topology) -> Result<PipelineBuilder> {
        Self::shaded(PLAIN, topology)
    }

    /// The options of a pipeline whose WGSL takes the position at location 0.
    pub fn shaded(wgsl: &str, topology: Topology) -> Result<PipelineBuilder> {
        Ok(Pipeline::builder(&shader(wgsl)?).vertices(&[VertexFormat::Float4]).topology(topology))
    }

    /// From clip positions.
    pub fn new(device: &Device, pipeline: PipelineBuilder, positions: &[[f32; 4]]) -> Result<Self> {
        let vertices = Buffer::vertices(positions).build(device)?;
        Ok(Self { pipeline: pipeline.build(device)?, vertices })
    }

    /// From pixels of a picture of this size, at depth 0.5.
    pub fn in_pixels(
        device: &Device,
        pipeline: PipelineBuilder,
        size: [u32; 2],
        points: &[[f32; 2]],
    ) -> Result<Self> {
        Self::new(device, pipeline, &Vec::from_iter(points.iter().map(|at| clip(size, *at, 0.5))))
    }

    /// Sets its pipeline and vertices.
    pub fn bind(&self, draw: &mut Draw<'_>) {
        draw.pipeline(&self.pipeline);
        draw.vertex_buffer(0, &self.vertices);
    }

    /// Draws all its vertices.
    pub fn draw(&self, draw: &mut Draw<'_>) {
        self.bind(draw);
        draw.draw(0..self.vertices.size() / 16);
    }
}

/// The rectangle `[x, y, width, height]` as a triangle strip, counter-clockwise in the picture.
pub fn strip([x, y, width, height]: [f32; 4]) -> [[f32; 2]; 4] {
    [[x, y], [x, y + height], [x + width, y], [x + width, y + height]]
}

/// So many corners of a tall strip across a picture one pixel high. The triangle of corner n and
/// the next two covers pixel n.
pub fn zigzag(corners: u32) -> Vec<[f32; 2]> {
    (0..corners).map(|n| [n as f32 - 0.5, if n % 2 == 0 { -8.0 } else { 9.0 }]).collect()
}
