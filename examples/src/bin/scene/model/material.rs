//! Materials and their textures, each uploaded once.

use super::{file::File, image};
use crate::world::{Alpha, Factors, Finish, Map, Material};
use glam::{Vec2, Vec3, Vec4, vec4};
use gltf::json::{self, extensions::texture::TextureTransform};
use gltf::material::AlphaMode;
use gltf::texture::{Info, MagFilter, WrappingMode};
use std::collections::HashMap;
use upright::{Device, Filter, Format, Sampler, Texture, Wrap};
use upright_examples::Result;

/// glTF's emission has no unit. This is bright enough to bloom.
const GLOW: f32 = 4.0;

pub struct Materials<'a> {
    device: &'a Device,
    file: &'a File,
    blank: Map,
    materials: HashMap<Option<usize>, Material>,
    textures: HashMap<(usize, Format), Texture>,
}

/// A material's mention of a texture.
struct Mention<'a> {
    texture: gltf::Texture<'a>,
    placement: [Vec4; 3],
}

impl<'a> Materials<'a> {
    pub fn new(device: &'a Device, file: &'a File) -> Result<Self> {
        let blank = Map::blank(device)?;
        Ok(Self { device, file, blank, materials: HashMap::new(), textures: HashMap::new() })
    }

    pub fn get(&mut self, source: &gltf::Material) -> Result<Material> {
        if !self.materials.contains_key(&source.index()) {
            let material = self.finish(source)?.upload(self.device, &self.blank)?;
            self.materials.insert(source.index(), material);
        }
        Ok(self.materials[&source.index()].clone())
    }

    fn finish(&mut self, source: &gltf::Material) -> Result<Finish> {
        // glTF's default is rough metal, which shows a shape less well than clay does.
        if source.index().is_none() {
            return Ok(Finish::plain(Vec3::splat(0.7), 0.0, 0.5));
        }
        let pbr = source.pbr_metallic_roughness();
        let (normal, occlusion) = (source.normal_texture(), source.occlusion_texture());
        let strength = source.emissive_strength().map_or(GLOW, |given| given.max(GLOW));
        let mut factors = Factors {
            color: pbr.base_color_factor().into(),
            emission: Vec3::from(source.emissive_factor()) * strength,
            alpha_cutoff: source.alpha_cutoff().unwrap_or(0.5),
            metallic: pbr.metallic_factor(),
            roughness: pbr.roughness_factor(),
            normal_scale: normal.as_ref().map_or(1.0, |map| map.scale()),
            occlusion: occlusion.as_ref().map_or(1.0, |map| map.strength()),
        };
        let mut color = pbr.base_color_texture();
        if let Some(older) = source.pbr_specular_glossiness().filter(|_| color.is_none()) {
            (factors.color, color) = (older.diffuse_factor().into(), older.diffuse_texture());
            (factors.metallic, factors.roughness) =
                (0.0, (1.0 - older.glossiness_factor()).max(0.4));
        }
        let key = "KHR_texture_transform";
        let normal = normal
            .map(|map| Mention::new(map.texture(), map.tex_coord(), map.extension_value(key)));
        let occlusion = occlusion
            .map(|map| Mention::new(map.texture(), map.tex_coord(), map.extension_value(key)));
        let maps = [
            self.map(color.map(Mention::of), Format::Rgba8Srgb)?,
            self.map(pbr.metallic_roughness_texture().map(Mention::of), Format::Rgba8)?,
            self.map(normal, Format::Rgba8)?,
            self.map(occlusion, Format::Rgba8)?,
            self.map(source.emissive_texture().map(Mention::of), Format::Rgba8Srgb)?,
        ];
        let alpha = match source.alpha_mode() {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask,
            AlphaMode::Blend => Alpha::Blend,
        };
        Ok(Finish {
            factors,
            maps,
            alpha,
            double_sided: source.double_sided(),
            unlit: source.unlit(),
        })
    }

    fn map(&mut self, mention: Option<Mention>, format: Format) -> Result<Option<Map>> {
        let Some(Mention { texture, placement }) = mention else { return Ok(None) };
        let (sampler, index) = (texture.sampler(), texture.source().index());
        if !self.textures.contains_key(&(index, format)) {
            let texture =
                self.upload(index, format).map_err(|why| format!("image {index}: {why}"))?;
            self.textures.insert((index, format), texture);
        }
        let [u, v] = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
            WrappingMode::ClampToEdge => Wrap::Clamp,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::Repeat => Wrap::Repeat,
        });
        let is_blocky = sampler.mag_filter() == Some(MagFilter::Nearest);
        let near = if is_blocky { Filter::Nearest } else { Filter::Linear };
        let sampler = Sampler::linear().filters(near, Filter::Linear, Filter::Linear);
        let sampler = sampler.wrap_each(u, v, Wrap::Clamp).build(self.device)?;
        Ok(Some(Map { texture: self.textures[&(index, format)].clone(), sampler, placement }))
    }

    fn upload(&self, index: usize, format: Format) -> Result<Texture> {
        let view = self.file.document.as_json().images[index].buffer_view;
        let view = view.and_then(|view| self.file.document.views().nth(view.value()));
        let view = view.ok_or("it lies elsewhere; export the model with its images inside")?;
        let largest = self.device.caps().limits.texture_size;
        let ([width, height], texels) = image::decode(self.file.bytes(&view)?, largest)?;
        let texture = Texture::sized(width, height).name(&format!("image {index}")).format(format);
        Ok(texture.mipmaps().data(&texels).build(self.device)?)
    }
}

impl<'a> Mention<'a> {
    fn of(info: Info<'a>) -> Self {
        let placement = match info.texture_transform() {
            Some(by) => {
                let set = by.tex_coord().unwrap_or(info.tex_coord());
                placement(set, by.offset(), by.rotation(), by.scale())
            }
            None => placement(info.tex_coord(), [0.0; 2], 0.0, [1.0; 2]),
        };
        Self { texture: info.texture(), placement }
    }

    fn new(texture: gltf::Texture<'a>, set: u32, transform: Option<&json::Value>) -> Self {
        let by = transform.and_then(|value| json::deserialize::from_value(value.clone()).ok());
        let by: TextureTransform = by.unwrap_or_default();
        let placement =
            placement(by.tex_coord.unwrap_or(set), by.offset.0, by.rotation.0, by.scale.0);
        Self { texture, placement }
    }
}

fn placement(set: u32, offset: [f32; 2], rotation: f32, scale: [f32; 2]) -> [Vec4; 3] {
    let (sin, cos) = rotation.sin_cos();
    let row = |weights: [f32; 2]| {
        let Vec2 { x, y } = Vec2::from(weights) * Vec2::from(scale);
        if set == 1 { vec4(0.0, 0.0, x, y) } else { vec4(x, y, 0.0, 0.0) }
    };
    [row([cos, sin]), row([-sin, cos]), vec4(offset[0], offset[1], 0.0, 0.0)]
}
