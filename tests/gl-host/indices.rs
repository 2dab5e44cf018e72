//! Indices in a context that is not robust, and may have no base vertex.

use crate::host::{Host, Pose, named, take_calls};
use crate::{BLUE, GREEN, RED, cleared, texels};
use upright::*;

/// Two triangles that each cover one pixel of a 2x1 target: red on the left, green on the right.
/// Only their first vertices have those colours.
struct Halves {
    pipeline: Pipeline,
    vertices: Buffer,
    indices: Buffer,
    target: RenderTarget,
}

impl Halves {
    fn new(device: &Device, interpolation: &str) -> Self {
        let source = format!(
            "struct Out {{ @builtin(position) at: vec4f, @location(0) {interpolation} green: f32 }}
            @vertex fn place(@location(0) vertex: vec3f) -> Out {{
                return Out(vec4f(vertex.xy, 0, 1), vertex.z);
            }}
            @fragment fn color(in: Out) -> @location(0) vec4f {{
                return vec4f(1 - in.green, in.green, 0, 1);
            }}"
        );
        let shader = Shader::compile("halves.wgsl", &source).unwrap();
        let later = |first: f32| if interpolation.is_empty() { first } else { 1.0 - first };
        let vertices = [(-3.0, 0.0), (3.0, 1.0)].map(|(x, green)| {
            [[x, 0.0, green], [0.0, -3.0, later(green)], [0.0, 3.0, later(green)]]
        });
        let pipeline = Pipeline::builder(&shader).vertices(&[VertexFormat::Float3]);
        Self {
            pipeline: pipeline.build(device).unwrap(),
            vertices: Buffer::vertices(vertices.as_flattened()).build(device).unwrap(),
            indices: Buffer::indices(&[0_u16, 1, 2, 3, 4, 5]).build(device).unwrap(),
            target: RenderTarget::sized(2, 1).build(device).unwrap(),
        }
    }

    fn draw(&self, device: &mut Device, draws: impl Fn(&mut Draw<'_>)) {
        take_calls();
        let drawn = cleared(&self.target).render(device, |draw| {
            draw.pipeline(&self.pipeline);
            draw.vertex_buffer(0, &self.vertices);
            draw.index_buffer(&self.indices);
            draws(draw);
        });
        drawn.unwrap();
    }
}

fn only_valid_triangles_reach(host: &Host) {
    let mut device = host.device();
    let halves = Halves::new(&device, "");
    for (third, count, left) in [(2_u16, 6, RED), (6, 3, BLUE), (u16::MAX, 3, BLUE), (2, 6, RED)] {
        halves.indices.write(&device, 4, &[third]).unwrap();
        halves.draw(&mut device, |draw| draw.draw_indexed(0..6));
        assert_eq!(named(&take_calls(), "glDrawElements"), [[count]], "index {third}");
        assert_eq!(texels(&mut device, &halves.target), [left, GREEN]);
    }
}

#[test]
fn an_index_past_the_vertices_never_reaches_the_driver() {
    only_valid_triangles_reach(&Host::new());
}

#[test]
fn angles_claim_to_robustness_is_not_believed() {
    let pose = Pose { claims_robustness: true, ..Pose::default() };
    only_valid_triangles_reach(&Host::posing(Pose { renderer: Some(c"ANGLE"), ..pose }));

    let host = Host::posing(pose);
    let mut device = host.device();
    let halves = Halves::new(&device, "");
    halves.indices.write(&device, 4, &[6_u16]).unwrap();
    halves.draw(&mut device, |draw| draw.draw_indexed(0..6));
    assert_eq!(named(&take_calls(), "glDrawElements"), [[6]], "any other driver's is");
}

#[test]
fn reordered_indices_are_made_once() {
    let host = Host::new();
    let mut device = host.device();
    assert!(!device.caps().has(Capability::FirstVertexFlat));
    let halves = Halves::new(&device, "@interpolate(flat)");
    let uploads = [(); 2].map(|()| {
        halves.draw(&mut device, |draw| {
            draw.draw_indexed(0..3);
            draw.draw(3..6);
        });
        let calls = take_calls();
        assert_eq!(texels(&mut device, &halves.target), [RED, GREEN]);
        ["glBufferData", "glBufferSubData"].map(|name| named(&calls, name).len())
    });
    assert_eq!(uploads, [[2, 2], [0, 0]]);
}
