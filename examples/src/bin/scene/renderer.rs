//! Draws the world as the sun, the mirror and the eye see it.

use crate::world::{Alpha, Object, Vertex, World, paint};
use glam::{Mat4, Vec3};
use upright::{
    Bindings, Blend, Buffer, BufferUsage, ColorMask, Compare, Cull, Depth, Device, Draw, Format,
    FrontFace, Pipeline, RenderTarget, Sampler, Shader, Wrap, include_shader,
};
use upright_examples::shaders::scene::world::View as ViewBlock;
use upright_examples::{Camera, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Sun,
    Mirror,
    Eye,
}

pub struct Renderer {
    world: World,
    /// A [`ViewBlock`] and the eye's position, for each [`View`].
    views: [(Buffer, Vec3); 3],
    lighting: Bindings,
    reflection: Bindings,
    /// By alpha mode, then for counter-clockwise and clockwise fronts, then for one side and two.
    surfaces: [[[Pipeline; 2]; 2]; 3],
    solid_shadow: Pipeline,
    masked_shadow: Pipeline,
    floor: Pipeline,
    sky: Pipeline,
}

impl Renderer {
    pub fn new(
        device: &mut Device,
        world: World,
        shadow: &RenderTarget,
        mirror: &RenderTarget,
    ) -> Result<Self> {
        let shader = include_shader!("scene/world.wgsl")?;
        let lighting = Bindings::named(&shader)
            .set("shadow_map", shadow)
            .set("comparing", &Sampler::linear().compare(Compare::LessEqual).build(device)?)
            .set("clouds", &paint(device, "clouds", 256, Format::Rgba8)?)
            .set("tiling", &Sampler::linear().wrap(Wrap::Repeat).build(device)?)
            .build(device)?;
        let reflection = Bindings::named(&shader)
            .set("mirror", mirror)
            .set("filtering", &Sampler::linear().build(device)?)
            .set("marble", &paint(device, "marble", 512, Format::Rgba8Srgb)?)
            .build(device)?;

        let caster =
            || Pipeline::builder(&shader).vertex_entry("place").vertex_layout(Vertex::per_vertex());
        let caster = || caster().depth(Depth::write(Compare::Less)).depth_bias(2.0, 2.0);
        let far = || Pipeline::builder(&shader).depth(Depth::test(Compare::LessEqual));
        let view = || {
            let block = Buffer::zeroed(BufferUsage::UNIFORM, size_of::<ViewBlock>() as u32);
            block.name("view").build(device).map(|block| (block, Vec3::ZERO))
        };
        let surfaces = |alpha| surfaces(device, &shader, alpha);
        Ok(Self {
            world,
            views: [view()?, view()?, view()?],
            lighting,
            reflection,
            surfaces: [surfaces(Alpha::Opaque)?, surfaces(Alpha::Mask)?, surfaces(Alpha::Blend)?],
            solid_shadow: caster().no_fragment().build(device)?,
            masked_shadow: caster().fragment_entry("masked_shadow").build(device)?,
            floor: (far().vertex_entry("spread_floor").fragment_entry("polished_floor"))
                .depth(Depth::write(Compare::Less))
                .build(device)?,
            sky: far().vertex_entry("spread_sky").fragment_entry("open_sky").build(device)?,
        })
    }

    /// Moves the camera along its orbit.
    pub fn aim(&mut self, device: &Device, time: f32) -> Result {
        let World { focus, orbit: (distance, rise), sun, lamps, bounds, .. } = self.world;
        let eye = Camera::orbit(&device.back_buffer(), focus, distance, rise, 0.3 + time * 0.12);
        let (centre, radius) = bounds;
        let light = Camera {
            view: Mat4::look_to_rh(centre, -sun, Vec3::Y),
            projection: Mat4::orthographic_rh(-radius, radius, -radius, radius, -radius, radius),
        };
        let cameras = [light, eye.reflected(Vec3::ZERO, Vec3::Y), eye];
        for ((buffer, position), camera) in self.views.iter_mut().zip(cameras) {
            *position = camera.eye();
            let block = ViewBlock {
                view_projection: camera.view_projection().into(),
                inverse: camera.view_projection().inverse().into(),
                sun_projection: light.view_projection().into(),
                eye: camera.eye().into(),
                sun: sun.into(),
                shadow_radius: radius,
                sunlight: self.world.sunlight.into(),
                lamps,
            };
            buffer.write(device, 0, &[block])?;
        }
        Ok(())
    }

    /// The body of a view's pass.
    pub fn draws(view: View) -> impl Fn(&mut Draw, &mut Self) {
        move |draw, renderer| {
            draw.set_named("view", &renderer.views[view as usize].0);
            match view {
                View::Sun => renderer.draw_shadows(draw),
                _ => renderer.draw_world(draw, view),
            }
        }
    }

    fn draw_shadows(&self, draw: &mut Draw) {
        for object in &self.world.objects {
            let is_solid = object.material.alpha == Alpha::Opaque;
            draw_object(
                draw,
                if is_solid { &self.solid_shadow } else { &self.masked_shadow },
                object,
            );
        }
    }

    /// Solid things first, so that less of the floor and sky is shaded; then the rest, from afar.
    fn draw_world(&self, draw: &mut Draw, view: View) {
        let is_blended = |object: &&Object| object.material.alpha == Alpha::Blend;
        let (mut blended, solid): (Vec<_>, Vec<_>) =
            self.world.objects.iter().partition(is_blended);
        let distance = |object: &Object| object.centre.distance(self.views[view as usize].1);
        blended.sort_by(|a, b| distance(b).total_cmp(&distance(a)));

        draw.bind(&self.lighting);
        solid.into_iter().for_each(|object| draw_object(draw, self.surface(object, view), object));
        if view == View::Eye {
            draw.bind(&self.reflection);
            draw.pipeline(&self.floor);
            draw.draw(0..12);
        }
        draw.pipeline(&self.sky);
        draw.draw(0..3);
        blended
            .into_iter()
            .for_each(|object| draw_object(draw, self.surface(object, view), object));
    }

    fn surface(&self, Object { material, model, .. }: &Object, view: View) -> &Pipeline {
        let is_mirrored = (view == View::Mirror) != (model.determinant() < 0.0);
        let sides = &self.surfaces[material.alpha as usize][usize::from(is_mirrored)];
        &sides[usize::from(material.double_sided)]
    }
}

fn draw_object(draw: &mut Draw, pipeline: &Pipeline, object: &Object) {
    draw.pipeline(pipeline);
    draw.bind(&object.material.bindings);
    draw.uniforms(&object.model);
    draw.mesh(&object.mesh);
}

fn surfaces(device: &Device, shader: &Shader, alpha: Alpha) -> Result<[[Pipeline; 2]; 2]> {
    let surface = |front_face, cull| {
        let base =
            Pipeline::builder(shader).vertex_entry("place").vertex_layout(Vertex::per_vertex());
        let base = base.front_face(front_face).cull(cull).depth(Depth::write(Compare::Less));
        let pipeline = match alpha {
            Alpha::Opaque => base.fragment_entry("opaque"),
            Alpha::Mask => base.fragment_entry("masked"),
            // The target's alpha tells the floor how near things are, so blending leaves it be.
            Alpha::Blend => (base.fragment_entry("blended").blend(Blend::PREMULTIPLIED))
                .color_mask(ColorMask::R | ColorMask::G | ColorMask::B)
                .depth(Depth::test(Compare::LessEqual)),
        };
        pipeline.build(device)
    };
    let sides = |front| Ok([surface(front, Cull::Back)?, surface(front, Cull::None)?]) as Result<_>;
    Ok([sides(FrontFace::Ccw)?, sides(FrontFace::Cw)?])
}
