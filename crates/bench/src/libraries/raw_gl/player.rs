//! A frame's calls in raw GL. The context is current throughout, and the scene is valid.

use super::assets::{Assets, Bound};
use super::programs::has_shaders;
use crate::player::{Library, Player, Result, unplayed};
use crate::scene::{
    self, Call, Calls, Depth, DepthTest, Draws, Op, Pass, Scene, Sprite, SpriteUniforms,
};
use glow::{HasContext, TEXTURE_2D, UNIFORM_BUFFER};
use std::mem::replace;

/// Its context stays current on the only thread that has it.
pub struct RawGl {
    pub gl: glow::Context,
    /// Whether the uniforms of sprites go by buffer ranges, rather than by `glUniform4fv`.
    pub buffer_ranges: bool,
}

/// The switches that pipelines set, as GL has them at first.
#[derive(Clone, Copy, Default)]
struct Switches {
    culls: bool,
    tests: bool,
    keeps_depth: bool,
    blends: bool,
}

struct Loaded<'a> {
    gl: &'a glow::Context,
    scene: &'a Scene,
    assets: Assets<'a>,
    /// The buffer behind ranges, and their stride.
    ranges: Option<(glow::Buffer, usize)>,
    staged: Vec<u8>,
    pipeline: Option<usize>,
    switches: Switches,
    side: u32,
    clear: Option<f32>,
    read: Option<Vec<u8>>,
}

impl Library for RawGl {
    fn device_name(&self) -> String {
        // SAFETY: see the module.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        let (gl, mut ranges, mut staged) = (&self.gl, None, Vec::new());
        // An H200 (driver 580) hung after ranges were used across passes, from a buffer that had
        // shrunk under its binding. So each scene has a buffer of its own, and one pass at most.
        if self.buffer_ranges && scene::passes(&scene.frames[0]).count() > 1 || !has_shaders(scene)
        {
            return Ok(None);
        }
        let assets = Assets::new(gl, scene, self.buffer_ranges)?;
        // SAFETY: see the module.
        unsafe {
            gl.disable(glow::DITHER);
            gl.front_face(glow::CW);
            gl.blend_func(glow::ONE, glow::ONE);
            if self.buffer_ranges {
                let alignment = gl.get_parameter_i32(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT);
                let stride = SpriteUniforms::BYTES.next_multiple_of(alignment as usize);
                gl.bind_buffer(
                    UNIFORM_BUFFER,
                    Some(ranges.insert((gl.create_buffer()?, stride)).0),
                );
                staged.resize(scene::uniform_span(&scene.frames[0], stride), 0);
            }
        }
        let (pipeline, switches, side, clear, read) = Default::default();
        Ok(Some(Box::new(Loaded {
            gl,
            scene,
            assets,
            ranges,
            staged,
            pipeline,
            switches,
            side,
            clear,
            read,
        })))
    }
}

impl Loaded<'_> {
    fn set_switches(&mut self, new: Switches) {
        let (gl, old) = (self.gl, replace(&mut self.switches, new));
        let switches = [
            (glow::CULL_FACE, old.culls, new.culls),
            (glow::DEPTH_TEST, old.tests, new.tests),
            (glow::BLEND, old.blends, new.blends),
        ];
        // SAFETY: see the module.
        unsafe {
            for (switch, _, on) in switches.into_iter().filter(|(_, old, new)| old != new) {
                if on { gl.enable(switch) } else { gl.disable(switch) }
            }
            if old.keeps_depth != new.keeps_depth {
                gl.depth_mask(!new.keeps_depth);
            }
        }
    }

    fn set_pipeline(&mut self, index: usize) {
        let scene::Pipeline { culls, depth, blend, .. } = self.scene.pipelines[index];
        if self.pipeline.replace(index) != Some(index) {
            // SAFETY: see the module.
            unsafe { self.gl.use_program(Some(self.assets.programs[index].name)) };
        }
        let (tests, keeps_depth) = (depth != DepthTest::Off, depth == DepthTest::Less);
        self.set_switches(Switches { culls, tests, keeps_depth, blends: blend.is_some() });
    }

    fn sprites(&mut self, sprites: &[Sprite]) {
        self.set_pipeline(0);
        let (gl, location) = (self.gl, self.assets.programs[0].uniforms.as_ref());
        // SAFETY: see the module; the ranges lie in what was just uploaded.
        unsafe {
            if let Some((_, stride)) = self.ranges {
                for (place, sprite) in self.staged.chunks_mut(stride).zip(sprites) {
                    place[..SpriteUniforms::BYTES]
                        .copy_from_slice(bytemuck::bytes_of(&sprite.uniforms));
                }
                gl.buffer_data_u8_slice(UNIFORM_BUFFER, &self.staged, glow::STREAM_DRAW);
            }
            for (number, sprite) in sprites.iter().enumerate() {
                gl.bind_texture(TEXTURE_2D, Some(self.assets.images[sprite.image].texture));
                if let Some((buffer, stride)) = self.ranges {
                    let (offset, bytes) = ((number * stride) as i32, SpriteUniforms::BYTES as i32);
                    gl.bind_buffer_range(UNIFORM_BUFFER, 0, Some(buffer), offset, bytes);
                } else {
                    let floats: &[f32; 16] = bytemuck::cast_ref(&sprite.uniforms);
                    gl.uniform_4_f32_slice(location, floats);
                }
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            }
        }
    }

    fn calls(&mut self, all: &Calls) -> Result<()> {
        let (gl, mut uniforms, mut mesh) = (self.gl, all.uniforms(), None);
        // SAFETY: see the module.
        unsafe {
            for call in &all.calls {
                if let (Some(bytes), Some(pipeline)) = (call.uniforms(&mut uniforms), self.pipeline)
                {
                    let location = self.assets.programs[pipeline].uniforms.as_ref();
                    gl.uniform_4_f32_slice(location, bytemuck::cast_slice(bytes));
                }
                match *call {
                    Call::Pipeline(pipeline) => self.set_pipeline(pipeline),
                    Call::Bind(group) => {
                        self.assets.groups[group].iter().for_each(|it| match *it {
                            Bound::Block(unit, it) => {
                                gl.bind_buffer_base(UNIFORM_BUFFER, unit, Some(it))
                            }
                            Bound::Texture(unit, it) => {
                                gl.active_texture(glow::TEXTURE0 + unit);
                                gl.bind_texture(TEXTURE_2D, Some(it));
                            }
                        })
                    }
                    Call::Triangles(1) => gl.draw_arrays(glow::TRIANGLES, 0, 3),
                    Call::Mesh(_) | Call::Indexed(_) => {
                        if let Call::Mesh(index) = *call {
                            mesh = self.assets.meshes[index];
                            gl.bind_vertex_array(mesh.map(|mesh| mesh.array));
                        }
                        let Some(mesh) = mesh else { return unplayed() };
                        gl.draw_elements(glow::TRIANGLES, mesh.count, mesh.index_type, 0);
                    }
                    _ => return unplayed(),
                }
            }
        }
        Ok(())
    }

    fn pass(&mut self, pass: &Pass) -> Result<()> {
        let (gl, image) = (self.gl, &self.scene.images[pass.target]);
        let Some(clear) = pass.start.clear() else { return unplayed() };
        self.set_switches(Switches { keeps_depth: false, ..self.switches });
        // SAFETY: see the module.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, self.assets.images[pass.target].framebuffer);
            if replace(&mut self.side, image.side) != image.side {
                gl.viewport(0, 0, image.side as i32, image.side as i32);
            }
            if self.clear.replace(clear) != Some(clear) {
                gl.clear_color(clear, clear, clear, clear);
            }
            let depth = if image.depth == Depth::None { 0 } else { glow::DEPTH_BUFFER_BIT };
            gl.clear(glow::COLOR_BUFFER_BIT | depth);
        }
        match &pass.draws {
            Draws::Sprites(sprites) => self.sprites(sprites),
            Draws::Calls(all) => self.calls(all)?,
            Draws::Recorded => return unplayed(),
        }
        Ok(())
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        let gl = self.gl;
        for op in ops {
            match *op {
                Op::Pass(ref pass) => self.pass(pass)?,
                // SAFETY: see the module; its scenes write only uniforms.
                Op::WriteBuffer { buffer, offset, ref bytes } => unsafe {
                    gl.bind_buffer(UNIFORM_BUFFER, Some(self.assets.buffers[buffer]));
                    gl.buffer_sub_data_u8_slice(UNIFORM_BUFFER, offset as i32, bytes);
                },
                Op::Read(image) => self.read = Some(self.assets.images[image].read(gl)),
                _ => return unplayed(),
            }
        }
        // SAFETY: see the module.
        unsafe { gl.flush() };
        Ok(())
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        // SAFETY: see the module.
        unsafe { self.gl.finish() };
        Ok(self.read.take())
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        self.set_switches(Switches::default());
        // SAFETY: see the module.
        unsafe {
            self.gl.active_texture(glow::TEXTURE0);
            self.gl.bind_buffer_base(UNIFORM_BUFFER, 0, None);
            self.ranges.into_iter().for_each(|(buffer, _)| self.gl.delete_buffer(buffer));
        }
    }
}
