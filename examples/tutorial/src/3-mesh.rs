mod window;
mod world;

mod shaders {
    upright::include_structs!();
}

use shaders::mesh::{Object, Scene, Vertex};
use upright::*;

const SKY: Color = Color::rgb(0.25, 0.45, 0.8);

struct Renderer {
    cube: Mesh,
    material: Bindings,
    scene: Buffer,
    lit: Pipeline,
}

impl Renderer {
    fn new(device: &Device) -> Result<Self> {
        let shader = include_shader!("mesh.wgsl")?;
        let vertices = world::corners().map(|(position, normal, uv)| Vertex {
            position: position.into(),
            normal: normal.into(),
            uv: uv.into(),
        });
        let albedo = Texture::sized(256, 256)
            .format(Format::Rgba8Srgb)
            .data(&world::chequers())
            .mipmaps()
            .build(device)?;
        Ok(Self {
            cube: Mesh::new(device, &vertices, &world::indices())?,
            material: Bindings::named(&shader)
                .set("albedo", &albedo)
                .set("linear", &Sampler::linear().build(device)?)
                .build(device)?,
            scene: Buffer::uniform(&Scene::default()).build(device)?,
            lit: Pipeline::builder(&shader)
                .vertex_layout(Vertex::per_vertex())
                .depth(Depth::write(Compare::Less))
                .cull(Cull::Back)
                .build(device)?,
        })
    }

    fn draw(&mut self, frame: &mut Frame, pointer: f32) -> Result<()> {
        let screen = frame.back_buffer();
        let camera = world::camera(screen.width() as f32 / screen.height() as f32, pointer);
        let scene = Scene { camera: camera.into(), sun: world::SUN.into() };
        self.scene.write(frame, 0, &[scene])?;

        let pass = RenderPass::new(&screen).named("cubes").clear_color(SKY).clear_depth(1.0);
        frame.run(&pass, |draw| {
            draw.pipeline(&self.lit);
            draw.set_named("scene", &self.scene);
            draw.bind(&self.material);
            self.draw_cubes(draw);
        });
        Ok(())
    }

    fn draw_cubes(&self, draw: &mut Draw) {
        for (model, tint) in world::cubes() {
            draw.uniforms(&Object { model: model.into(), tint: tint.into() });
            draw.mesh(&self.cube);
        }
    }
}

fn main() {
    window::run(Renderer::new, Renderer::draw);
}
