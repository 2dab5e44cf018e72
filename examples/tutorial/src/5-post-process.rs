mod window;
mod world;

mod shaders {
    upright::include_structs!();
}

use glam::{Mat4, Vec3};
use shaders::shadowed::{Object, Scene, Vertex};
use upright::*;

const SKY: Color = Color::rgb(0.25, 0.45, 0.8);

struct Renderer {
    cube: Mesh,
    material: Bindings,
    scene: Buffer,
    lit: Pipeline,
    shadow_map: RenderTarget,
    nearer: Sampler,
    caster: Pipeline,
    post: Pipeline,
}

impl Renderer {
    fn new(device: &Device) -> Result<Self> {
        let shader = include_shader!("shadowed.wgsl")?;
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
                .vertex_entry("place")
                .vertex_layout(Vertex::per_vertex())
                .depth(Depth::write(Compare::Less))
                .cull(Cull::Back)
                .build(device)?,
            shadow_map: RenderTarget::depth_only(2048, 2048).name("shadow map").build(device)?,
            nearer: Sampler::linear().compare(Compare::Less).build(device)?,
            caster: Pipeline::builder(&shader)
                .vertex_entry("place_for_sun")
                .no_fragment()
                .vertex_layout(Vertex::per_vertex())
                .depth(Depth::write(Compare::Less))
                .depth_bias(2.0, 2.0)
                .build(device)?,
            post: Pipeline::quad(&include_shader!("post.wgsl")?).build(device)?,
        })
    }

    fn draw(&mut self, frame: &mut Frame, pointer: f32) -> Result<()> {
        let screen = frame.back_buffer();
        let camera = world::camera(screen.width() as f32 / screen.height() as f32, pointer);
        let sun_camera = Mat4::orthographic_rh(-5.0, 5.0, -5.0, 5.0, -5.0, 5.0)
            * Mat4::look_to_rh(Vec3::ZERO, -world::SUN, Vec3::Y);
        let scene =
            Scene { camera: camera.into(), sun_camera: sun_camera.into(), sun: world::SUN.into() };
        self.scene.write(frame, 0, &[scene])?;

        frame.run(&RenderPass::new(&self.shadow_map).named("shadows").clear_depth(1.0), |draw| {
            draw.pipeline(&self.caster);
            draw.set_named("scene", &self.scene);
            self.draw_cubes(draw);
        });

        let picture = RenderTarget::sized(screen.width(), screen.height()).name("picture");
        let picture = frame.local(picture.format(Format::Rgba16F))?;
        let pass = RenderPass::new(&picture).named("cubes").clear_color(SKY).clear_depth(1.0);
        frame.run(&pass, |draw| {
            draw.pipeline(&self.lit);
            draw.set_named("scene", &self.scene);
            draw.set_named("shadow_map", &self.shadow_map);
            draw.set_named("nearer", &self.nearer);
            draw.bind(&self.material);
            self.draw_cubes(draw);
        });

        frame.run(&RenderPass::new(&screen).named("post-process"), |draw| {
            draw.set_named("picture", &picture);
            draw.uniforms(&1.6_f32);
            draw.quad(&self.post);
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
