//! A scene's objects in raw GL. The context is current throughout, and made every name here.

use super::programs::{Program, link, unit};
use crate::player::Result;
use crate::scene::{self, Attribute, Call, Depth, Image, Resource, Role, Scene, Streams};
use glow::{FRAMEBUFFER, HasContext, PixelUnpackData, RGBA, TEXTURE_2D, UNSIGNED_BYTE};

pub struct Surface {
    pub texture: glow::Texture,
    pub framebuffer: Option<glow::Framebuffer>,
    depth: Option<glow::Renderbuffer>,
    side: i32,
}

impl Surface {
    /// A target's pixels. It waits for the GPU.
    pub fn read(&self, gl: &glow::Context) -> Vec<u8> {
        let mut bytes = vec![0; (4 * self.side * self.side) as usize];
        let into = glow::PixelPackData::Slice(Some(&mut bytes));
        // SAFETY: see the module; the bytes hold the whole image.
        unsafe {
            gl.bind_framebuffer(FRAMEBUFFER, self.framebuffer);
            gl.read_pixels(0, 0, self.side, self.side, RGBA, UNSIGNED_BYTE, into);
        }
        bytes
    }
}

#[derive(Clone, Copy)]
pub struct Mesh {
    pub array: glow::VertexArray,
    pub count: i32,
    pub index_type: u32,
}

/// What a group puts at a unit. Textures hold their own sampling state.
pub enum Bound {
    Texture(u32, glow::Texture),
    Block(u32, glow::Buffer),
}

pub struct Assets<'a> {
    gl: &'a glow::Context,
    pub images: Vec<Surface>,
    pub buffers: Vec<glow::Buffer>,
    /// `None` if no frame draws it.
    pub meshes: Vec<Option<Mesh>>,
    pub groups: Vec<Vec<Bound>>,
    /// By pipeline.
    pub programs: Vec<Program>,
}

fn surface(gl: &glow::Context, image: &Image) -> Result<Surface> {
    let (side, is_depth) = (image.side as i32, image.depth == Depth::Only);
    let (format, attachment) = match is_depth {
        true => (glow::DEPTH_COMPONENT32F, glow::DEPTH_ATTACHMENT),
        false => (glow::RGBA8, glow::COLOR_ATTACHMENT0),
    };
    let parameters = [
        (glow::TEXTURE_MIN_FILTER, glow::NEAREST),
        (glow::TEXTURE_MAG_FILTER, glow::NEAREST),
        (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
        (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
        (glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE),
        (glow::TEXTURE_COMPARE_FUNC, glow::LESS),
    ];
    // SAFETY: see the module; an image's pixels fill it.
    unsafe {
        let texture = gl.create_texture()?;
        let mut made = Surface { texture, framebuffer: None, depth: None, side };
        gl.bind_texture(TEXTURE_2D, Some(made.texture));
        gl.tex_storage_2d(TEXTURE_2D, 1, format, side, side);
        for &(name, value) in if is_depth { &parameters[..] } else { &parameters[..2] } {
            gl.tex_parameter_i32(TEXTURE_2D, name, value as i32);
        }
        if let Some(pixels) = &image.pixels {
            let pixels = PixelUnpackData::Slice(Some(pixels));
            gl.tex_sub_image_2d(TEXTURE_2D, 0, 0, 0, side, side, RGBA, UNSIGNED_BYTE, pixels);
            return Ok(made);
        }
        made.framebuffer = Some(gl.create_framebuffer()?);
        gl.bind_framebuffer(FRAMEBUFFER, made.framebuffer);
        gl.framebuffer_texture_2d(FRAMEBUFFER, attachment, TEXTURE_2D, Some(made.texture), 0);
        if image.depth == Depth::Own {
            let kind = glow::RENDERBUFFER;
            made.depth = Some(gl.create_renderbuffer()?);
            gl.bind_renderbuffer(kind, made.depth);
            gl.renderbuffer_storage(kind, glow::DEPTH_COMPONENT32F, side, side);
            gl.framebuffer_renderbuffer(FRAMEBUFFER, glow::DEPTH_ATTACHMENT, kind, made.depth);
        }
        Ok(made)
    }
}

fn buffer(gl: &glow::Context, desc: &scene::Buffer) -> Result<glow::Buffer> {
    let (target, usage) = match desc.role {
        Role::Indices { .. } => (glow::ELEMENT_ARRAY_BUFFER, glow::STATIC_DRAW),
        Role::Uniform => (glow::UNIFORM_BUFFER, glow::DYNAMIC_DRAW),
        _ => (glow::ARRAY_BUFFER, glow::STATIC_DRAW),
    };
    // SAFETY: see the module.
    unsafe {
        let buffer = gl.create_buffer()?;
        gl.bind_buffer(target, Some(buffer));
        gl.buffer_data_u8_slice(target, &desc.bytes, usage);
        Ok(buffer)
    }
}

impl<'a> Assets<'a> {
    pub fn new(gl: &'a glow::Context, scene: &Scene, buffer_ranges: bool) -> Result<Self> {
        let mut assets = Self {
            gl,
            images: scene.images.iter().map(|it| surface(gl, it)).collect::<Result<_>>()?,
            buffers: scene.buffers.iter().map(|it| buffer(gl, it)).collect::<Result<_>>()?,
            meshes: vec![None; scene.meshes.len()],
            groups: Vec::new(),
            programs: scene
                .pipelines
                .iter()
                .map(|it| link(gl, it, buffer_ranges))
                .collect::<Result<_>>()?,
        };
        for group in &scene.groups {
            let bound = |(binding, resource): (u32, &Resource)| match (
                *resource,
                unit(group.number, binding),
            ) {
                (Resource::Image(it), unit) => {
                    Some(Bound::Texture(unit, assets.images[it].texture))
                }
                (Resource::Buffer(it), unit) => Some(Bound::Block(unit, assets.buffers[it])),
                (Resource::Nearest | Resource::Comparison, _) => None,
            };
            let all = (0..).zip(&group.resources).filter_map(bound).collect();
            assets.groups.push(all);
        }
        let mut streams: Streams = &[];
        for call in scene.frames.iter().flat_map(|ops| scene::calls(ops)) {
            match call {
                Call::Pipeline(pipeline) => streams = scene.pipelines[pipeline].streams,
                Call::Mesh(mesh) if assets.meshes[mesh].is_none() => {
                    assets.meshes[mesh] = Some(assets.mesh(scene, scene.meshes[mesh], streams)?);
                }
                _ => {}
            }
        }
        Ok(assets)
    }

    fn mesh(&self, scene: &Scene, mesh: scene::Mesh, streams: Streams) -> Result<Mesh> {
        let (gl, stride) = (self.gl, scene::stride(streams[0]) as i32);
        let is_narrow = scene.buffers[mesh.indices].role == Role::Indices { width: 2 };
        let index_type = if is_narrow { glow::UNSIGNED_SHORT } else { glow::UNSIGNED_INT };
        // SAFETY: see the module.
        unsafe {
            let array = gl.create_vertex_array()?;
            gl.bind_vertex_array(Some(array));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.buffers[mesh.vertices]));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(self.buffers[mesh.indices]));
            for (kind, [_, at, offset]) in scene::attributes(streams) {
                let float = |size, kind| {
                    gl.vertex_attrib_pointer_f32(at, size, kind, true, stride, offset as i32)
                };
                gl.enable_vertex_attrib_array(at);
                match kind {
                    Attribute::Float2 => float(2, glow::FLOAT),
                    Attribute::Float3 => float(3, glow::FLOAT),
                    Attribute::Unorm8x4 => float(4, UNSIGNED_BYTE),
                    Attribute::Uint8x4 => {
                        gl.vertex_attrib_pointer_i32(at, 4, UNSIGNED_BYTE, stride, offset as i32)
                    }
                }
            }
            gl.bind_vertex_array(None);
            Ok(Mesh { array, count: mesh.count as i32, index_type })
        }
    }
}

impl Drop for Assets<'_> {
    fn drop(&mut self) {
        let gl = self.gl;
        // SAFETY: see the module.
        unsafe {
            gl.use_program(None);
            gl.bind_vertex_array(None);
            self.programs.iter().for_each(|program| gl.delete_program(program.name));
            self.meshes.iter().flatten().for_each(|mesh| gl.delete_vertex_array(mesh.array));
            self.buffers.iter().for_each(|&buffer| gl.delete_buffer(buffer));
            for image in &self.images {
                image.framebuffer.into_iter().for_each(|name| gl.delete_framebuffer(name));
                image.depth.into_iter().for_each(|name| gl.delete_renderbuffer(name));
                gl.delete_texture(image.texture);
            }
        }
    }
}
