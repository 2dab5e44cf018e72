//! The peer whose frames are JavaScript. This makes a scene's objects as raw GL does, and turns its
//! frames into the plain objects that renderer.js describes, so a timed frame is one call from wasm.

use glow::HasContext;
use js_sys::{Array, Float32Array, Object, Reflect, Uint8Array};
use upright_bench::libraries::raw_gl::{Assets, Bound, has_shaders};
use upright_bench::player::{Library, Player, Result, unplayed};
use upright_bench::scene::{Call, Calls, Depth, DepthTest, Draws, Op, Pass, Scene};
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext as Gl;

#[wasm_bindgen(module = "/src/browser/renderer.js")]
extern "C" {
    type Renderer;
    #[wasm_bindgen(constructor)]
    fn new(gl: &Gl) -> Renderer;
    #[wasm_bindgen(method)]
    fn submit(this: &Renderer, frame: &JsValue);
}

/// A new context, which plays one scene.
pub struct JavaScript {
    raw: Gl,
    gl: glow::Context,
}

impl JavaScript {
    pub fn new(raw: Gl) -> Self {
        Self { gl: glow::Context::from_webgl2_context(raw.clone()), raw }
    }
}

impl Library for JavaScript {
    fn device_name(&self) -> String {
        self.raw.get_parameter(Gl::RENDERER).ok().and_then(|it| it.as_string()).unwrap_or_default()
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        if !has_shaders(scene) {
            return Ok(None);
        }
        let assets = Assets::new(&self.gl, scene, false)?;
        let objects = Objects::new(self, scene, &assets);
        let frames = [objects.frame(&scene.frames[0])?, objects.frame(&scene.frames[1])?];
        let renderer = Renderer::new(&self.raw);
        Ok(Some(Box::new(Loaded { gl: &self.gl, scene, assets, renderer, frames, read: None })))
    }
}

struct Loaded<'a> {
    gl: &'a glow::Context,
    scene: &'a Scene,
    assets: Assets<'a>,
    renderer: Renderer,
    frames: [JsValue; 2],
    read: Option<Vec<u8>>,
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        match (self.scene.frames.iter().position(|frame| std::ptr::eq(&**frame, ops)), ops) {
            (Some(index), _) => self.renderer.submit(&self.frames[index]),
            (None, &[Op::Read(image)]) => self.read = Some(self.assets.images[image].read(self.gl)),
            _ => return unplayed(),
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(self.read.take())
    }
}

/// A scene's assets as JavaScript sees them, each by its index.
struct Objects<'a> {
    scene: &'a Scene,
    textures: Vec<JsValue>,
    framebuffers: Vec<JsValue>,
    buffers: Vec<JsValue>,
    groups: Vec<Vec<JsValue>>,
    meshes: Vec<JsValue>,
    pipelines: Vec<JsValue>,
}

impl<'a> Objects<'a> {
    /// glow keeps WebGL's objects to itself, so each is bound and then asked for.
    fn new(JavaScript { raw, gl }: &JavaScript, scene: &'a Scene, assets: &Assets<'_>) -> Self {
        let bound = |name| raw.get_parameter(name).unwrap_or_default();
        // SAFETY: the context made every name.
        unsafe {
            let texture = |it| {
                gl.bind_texture(Gl::TEXTURE_2D, Some(it));
                bound(Gl::TEXTURE_BINDING_2D)
            };
            let buffer = |it| {
                gl.bind_buffer(Gl::COPY_READ_BUFFER, Some(it));
                bound(Gl::COPY_READ_BUFFER_BINDING)
            };
            let binding = |it: &Bound| {
                let (unit, texture, block) = match *it {
                    Bound::Texture(unit, it) => (unit, texture(it), JsValue::NULL),
                    Bound::Block(unit, it) => (unit, JsValue::NULL, buffer(it)),
                };
                object([("unit", unit.into()), ("texture", texture), ("block", block)])
            };
            let framebuffers = assets.images.iter().map(|image| {
                gl.bind_framebuffer(Gl::FRAMEBUFFER, image.framebuffer);
                bound(Gl::FRAMEBUFFER_BINDING)
            });
            let meshes = assets.meshes.iter().map(|mesh| {
                let Some(mesh) = mesh else { return JsValue::NULL };
                gl.bind_vertex_array(Some(mesh.array));
                object([
                    ("array", bound(Gl::VERTEX_ARRAY_BINDING)),
                    ("count", mesh.count.into()),
                    ("indexType", mesh.index_type.into()),
                ])
            });
            let pipelines = scene.pipelines.iter().zip(&assets.programs).map(|(it, program)| {
                gl.use_program(Some(program.name));
                object([
                    ("program", bound(Gl::CURRENT_PROGRAM)),
                    ("uniforms", program.uniforms.clone().map_or(JsValue::NULL, Into::into)),
                    ("culls", it.culls.into()),
                    ("testsDepth", (it.depth != DepthTest::Off).into()),
                    ("writesDepth", (it.depth != DepthTest::Less).into()),
                    ("blends", it.blend.is_some().into()),
                ])
            });
            Self {
                scene,
                textures: assets.images.iter().map(|image| texture(image.texture)).collect(),
                framebuffers: framebuffers.collect(),
                buffers: assets.buffers.iter().copied().map(buffer).collect(),
                groups: assets.groups.iter().map(|it| it.iter().map(binding).collect()).collect(),
                meshes: meshes.collect(),
                pipelines: pipelines.collect(),
            }
        }
    }

    fn frame(&self, ops: &[Op]) -> Result<JsValue> {
        let (writes, passes) = (Array::new(), Array::new());
        for op in ops {
            match op {
                Op::Pass(pass) => passes.push(&self.pass(op, pass)?),
                Op::WriteBuffer { buffer, offset, bytes } => writes.push(&object([
                    ("buffer", self.buffers[*buffer].clone()),
                    ("offset", (*offset).into()),
                    ("bytes", Uint8Array::from(&bytes[..]).into()),
                ])),
                _ => return unplayed(),
            };
        }
        Ok(object([("writes", writes.into()), ("passes", passes.into())]))
    }

    fn pass(&self, op: &Op, pass: &Pass) -> Result<JsValue> {
        let Some(clear) = pass.start.clear() else { return unplayed() };
        let draws = match &pass.draws {
            Draws::Sprites(all) => {
                let textures = Array::from_iter(all.iter().map(|it| &self.textures[it.image]));
                object([("pipeline", self.pipelines[0].clone()), ("textures", textures.into())])
            }
            Draws::Calls(all) => self.draws(all)?.into(),
            Draws::Recorded => return unplayed(),
        };
        let (image, mut floats) = (&self.scene.images[pass.target], Vec::<f32>::new());
        op.each_uniforms(|bytes| floats.extend(bytemuck::pod_collect_to_vec::<_, f32>(bytes)));
        Ok(object([
            ("framebuffer", self.framebuffers[pass.target].clone()),
            ("side", image.side.into()),
            ("clear", clear.into()),
            ("hasDepth", (image.depth != Depth::None).into()),
            ("draws", draws),
            ("uniforms", Float32Array::from(&floats[..]).into()),
            ("floatsPerDraw", (op.uniform_shape().1 / size_of::<f32>()).into()),
        ]))
    }

    fn draws(&self, all: &Calls) -> Result<Array> {
        let (draws, mut bindings) = (Array::new(), Vec::new());
        let (mut pipeline, mut mesh) = (JsValue::NULL, JsValue::NULL);
        for &call in &all.calls {
            match call {
                Call::Pipeline(index) => pipeline = self.pipelines[index].clone(),
                Call::Bind(group) => bindings.extend(&self.groups[group]),
                Call::Mesh(index) => mesh = self.meshes[index].clone(),
                Call::Triangles(1) => mesh = JsValue::NULL,
                Call::Indexed(_) if !mesh.is_null() => {}
                _ => return unplayed(),
            }
            if !matches!(call, Call::Pipeline(_) | Call::Bind(_)) {
                draws.push(&object([
                    ("pipeline", pipeline.clone()),
                    ("bindings", Array::from_iter(bindings.drain(..)).into()),
                    ("mesh", mesh.clone()),
                ]));
            }
        }
        Ok(draws)
    }
}

fn object<const N: usize>(properties: [(&str, JsValue); N]) -> JsValue {
    let object = Object::new().into();
    for (name, value) in properties {
        _ = Reflect::set(&object, &name.into(), &value);
    }
    object
}
