//! What there is to draw. It stands on the floor at height 0, around the origin.

use bytemuck::NoUninit;
use glam::{Mat4, Vec3, Vec4};
use upright::{
    Bindings, Buffer, Device, Format, Mesh, Pipeline, RenderPass, RenderTarget, Sampler, Texture,
    include_shader,
};
use upright_examples::Result;
pub use upright_examples::shaders::scene::world::{Lamp, Vertex};

pub struct World {
    pub objects: Vec<Object>,
    pub lamps: [Lamp; 3],
    /// The direction towards the sun.
    pub sun: Vec3,
    pub sunlight: Vec3,
    /// The centre and radius of a sphere that holds every object.
    pub bounds: (Vec3, f32),
    /// What the camera looks at.
    pub focus: Vec3,
    /// The camera's distance from there, and its height above it.
    pub orbit: (f32, f32),
}

pub struct Object {
    pub mesh: Mesh,
    pub material: Material,
    pub model: Mat4,
    /// In world space. Blended objects are sorted by it.
    pub centre: Vec3,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    Opaque,
    Mask,
    Blend,
}

/// A texture, and where on it a vertex lies.
#[derive(Clone)]
pub struct Map {
    pub texture: Texture,
    pub sampler: Sampler,
    /// Turns [`Vertex::uvs`] into `u` and `v`: a row for each, then the offset.
    pub placement: [Vec4; 3],
}

/// The numbers of a glTF metallic-roughness material.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Factors {
    pub color: Vec4,
    pub emission: Vec3,
    pub alpha_cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion: f32,
}

/// A material that has not been uploaded yet.
pub struct Finish {
    pub factors: Factors,
    /// Base colour, metallic-roughness, normal, occlusion and emission.
    pub maps: [Option<Map>; 5],
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
}

#[derive(Clone)]
pub struct Material {
    pub bindings: Bindings,
    pub alpha: Alpha,
    pub double_sided: bool,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
struct MaterialBlock {
    factors: Factors,
    placements: [[Vec4; 3]; 5],
    /// A bit for each map that is there, then one for "unlit".
    flags: [u32; 4],
}

impl Finish {
    /// Opaque, one-sided and without maps.
    pub fn plain(color: Vec3, metallic: f32, roughness: f32) -> Self {
        let factors = Factors {
            color: color.extend(1.0),
            emission: Vec3::ZERO,
            alpha_cutoff: 0.0,
            metallic,
            roughness,
            normal_scale: 1.0,
            occlusion: 1.0,
        };
        let maps = Default::default();
        Self { factors, maps, alpha: Alpha::Opaque, double_sided: false, unlit: false }
    }

    /// `blank` is bound where there is no map, and never sampled.
    pub fn upload(self, device: &Device, blank: &Map) -> Result<Material> {
        let maps = self.maps.each_ref().map(|map| map.as_ref().unwrap_or(blank));
        let present = self.maps.iter().map(Option::is_some).chain([self.unlit]);
        let flags = present.rev().fold(0, |bits, is_set| bits << 1 | u32::from(is_set));
        let placements = maps.map(|map| map.placement);
        let block = MaterialBlock { factors: self.factors, placements, flags: [flags, 0, 0, 0] };
        let block = Buffer::uniform(&block).build(device)?;
        let mut bindings = Bindings::group(1).set(0, &block);
        for (binding, map) in (1..).step_by(2).zip(maps) {
            bindings = bindings.set(binding, &map.texture).set(binding + 1, &map.sampler);
        }
        let bindings = bindings.build(device)?;
        Ok(Material { bindings, alpha: self.alpha, double_sided: self.double_sided })
    }
}

impl Map {
    pub fn blank(device: &Device) -> Result<Self> {
        Ok(Self {
            texture: Texture::sized(1, 1).name("no map").build(device)?,
            sampler: Sampler::nearest().build(device)?,
            placement: [Vec4::ZERO; 3],
        })
    }
}

/// Paints a texture that tiles, with a function of `patterns.wgsl`.
pub fn paint(device: &mut Device, pattern: &str, side: u32, format: Format) -> Result<Texture> {
    let shader = include_shader!("scene/patterns.wgsl")?;
    let pipeline = Pipeline::quad(&shader).fragment_entry(pattern).build(device)?;
    let texture =
        Texture::sized(side, side).name(pattern).format(format).mipmaps().build(device)?;
    let target = RenderTarget::builder().color_buffer(&texture).depth(false).build(device)?;
    RenderPass::new(&target).render(device, |draw| draw.quad(&pipeline))?;
    Ok(texture)
}
