//! A compute pass finds the plots of a forest that the camera sees, and lists them by shape. One
//! indirect call then draws every shape, and the CPU never learns how many. The inset makes the same
//! call from above. WebGL2 has no compute, so it cannot do this.

use glam::{Mat4, Vec3, vec3};
use std::process::ExitCode;
use upright::{
    Buffer, BufferUsage, Capability, Color, Compare, ComputePipeline, Cull, Depth, Device,
    DrawIndexedArguments, Frame, Pipeline, Rect, include_shader,
};
use upright_examples::shaders::gpu_culling::{Instance, View};
use upright_examples::{Camera, Example, Geometry, Input, Result, Runner, Vertex, clearing_pass};

/// Plots along each side of the forest.
const SIDE: u32 = 128;
const WORKGROUP: u32 = 8;
const FIR: &[[f32; 2]] =
    &[[0.06, -0.2], [0.06, 0.3], [0.42, 0.3], [0.14, 0.9], [0.3, 0.9], [0.0, 1.7]];
const BEECH: &[[f32; 2]] =
    &[[0.07, -0.2], [0.05, 0.4], [0.42, 0.6], [0.46, 0.9], [0.28, 1.2], [0.0, 1.3]];

fn main() -> ExitCode {
    Runner::new("A forest, culled by a compute shader and drawn by one call")
        .multisampled()
        .run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let shader = include_shader!("gpu-culling.wgsl")?;
    let cull = ComputePipeline::builder(&shader).build(device)?;
    if !device.caps().has(Capability::IndirectFirstInstance) {
        return Err(
            "this needs the capability IndirectFirstInstance, which this device lacks".into()
        );
    }
    let solid = Pipeline::builder(&shader).vertices(Vertex::LAYOUT);
    let solid = solid.vertex_layout(Instance::per_instance()).depth(Depth::write(Compare::Less));
    let solid = solid.cull(Cull::Back).build(device)?;

    let ground = Geometry::grid(1, 1, |at| (vec3(at.x - 0.5, 0.0, 0.5 - at.y), Vec3::Y));
    let shapes = [ground, Geometry::lathe(FIR, 7, 1.0), Geometry::lathe(BEECH, 7, 1.0)];
    let (mut draws, mut next) = (Vec::new(), DrawIndexedArguments::default());
    for shape in &shapes {
        next.index_count = shape.indices.len() as u32;
        draws.push(next);
        next.first_index += next.index_count;
        next.first_instance += SIDE * SIDE;
    }
    let mesh = Geometry::from_iter(shapes).upload(device)?;
    let arguments = Buffer::storage(&draws).also(BufferUsage::INDIRECT).build(device)?;
    let usage = BufferUsage::STORAGE | BufferUsage::VERTEX;
    let visible = Buffer::zeroed(usage, 3 * SIDE * SIDE * size_of::<Instance>() as u32);
    let visible = visible.name("visible").build(device)?;
    let pass = clearing_pass("forest", &device.back_buffer()).clear_color([0.62, 0.66, 0.72, 1.0]);

    Ok(move |frame: &mut Frame, input: &Input| {
        let screen = frame.back_buffer();
        let camera = Camera::orbit(&screen, Vec3::Y * 4.0, 16.0, 3.5, 0.5 + input.time * 0.1);
        let view_projection = camera.view_projection().into();
        let view = View { view_projection, eye: camera.eye().into(), haze: 1.0 };
        arguments.write(frame, 0, &draws)?;
        frame.compute("cull", |compute| {
            compute.pipeline(&cull);
            compute.set_named("draws", &arguments);
            compute.set_named("visible", &visible);
            compute.uniforms(&view);
            compute.dispatch(SIDE / WORKGROUP, SIDE / WORKGROUP, 1);
        });

        let above = Mat4::orthographic_rh(-48.0, 48.0, -48.0, 48.0, -9.0, 9.0)
            * Mat4::look_to_rh(Vec3::ZERO, Vec3::NEG_Y, Vec3::NEG_Z);
        let side = screen.width().min(screen.height()).div_ceil(3);
        frame.run(&pass, |draw| {
            draw.pipeline(&solid);
            draw.vertex_buffer(0, &mesh.vertices);
            draw.vertex_buffer(1, &visible);
            draw.index_buffer(&mesh.indices);
            draw.uniforms(&view);
            draw.draw_indexed_indirect_many(&arguments, 0, 3);

            draw.viewport(Rect::new(0, 0, side, side));
            draw.clear_color(Color::BLACK);
            draw.clear_depth(1.0);
            draw.uniforms(&View { view_projection: above.into(), haze: 0.0, ..view });
            draw.draw_indexed_indirect_many(&arguments, 0, 3);
        });
        Ok(())
    })
}
