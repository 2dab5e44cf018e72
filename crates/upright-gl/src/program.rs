//! Shaders: where their resources go, and their linking.

use crate::group::{Place, Role};
use crate::{Gl, NATIVE, api::Api, cache, debug::label};
use arrayvec::ArrayVec;
use glow::HasContext;
use std::{fmt::Write, rc::Rc};
use upright_core::backend::{ProgramDesc, ProgramId};
use upright_core::shader::{BindingKind, Glsl, Slot, Stage};
use upright_core::{MAX_GROUPS, Result, bail, ensure, error};

/// What binding a group does, for each group index.
pub(crate) type Places = [Box<[Place]>; MAX_GROUPS];

pub(crate) struct Program {
    name: String,
    stages: Vec<Source>,
    version: u32,
    /// The `#define`s of storage bindings and shared uniforms.
    defines: String,
    /// Sampler uniforms with their units, and uniform blocks with their binding points.
    samplers: Vec<(String, u8)>,
    blocks: Vec<(String, u8)>,
    places: Places,
    reads_textures_early: bool,
    /// Unflipped and flipped, each linked when a pipeline first needs it.
    pub linked: [Option<Rc<Linked>>; 2],
}

struct Source {
    stage: Stage,
    text: String,
    /// How many `uvec4`s of per-draw uniforms it declares under its own name.
    uniforms: usize,
}

/// A program as GL runs it.
pub(crate) struct Linked {
    pub raw: glow::Program,
    /// Names it in the pipeline cache.
    pub key: u64,
    /// The per-draw uniforms of each stage that reads them, with their length in `uvec4`s.
    pub uniforms: ArrayVec<(glow::UniformLocation, usize), 2>,
    pub places: Places,
    /// Whether a stage other than the fragment shader reads a texture.
    pub reads_textures_early: bool,
}

/// Numbers things in the order that they are first met, so that stages share what they both use.
struct Units<T>(Vec<T>);

impl<T: PartialEq> Units<T> {
    fn of(&mut self, thing: T) -> u8 {
        let known = self.0.iter().position(|other| *other == thing);
        known.unwrap_or_else(|| {
            self.0.push(thing);
            self.0.len() - 1
        }) as u8
    }
}

impl Program {
    pub fn delete(self, api: &Api) {
        self.linked.iter().flatten().for_each(|linked| api.delete_program(linked.raw));
    }

    /// The whole text of each stage.
    fn texts(&self, api: &Api, flipped: bool) -> Vec<(u32, String)> {
        let flip = if flipped { " p.y = -p.y;" } else { "" };
        let depth = if api.extensions.has_clip_control() { "" } else { " p.z = p.z * 2.0 - p.w;" };
        let (version, defines) = (version_line(api, self.version), &self.defines);
        let head = format!("{version}#define UPRIGHT_POSITION(p) {{{flip}{depth} }}\n{defines}");
        let text = |source: &Source| {
            let kind = match source.stage {
                Stage::Vertex => glow::VERTEX_SHADER,
                Stage::Fragment => glow::FRAGMENT_SHADER,
                Stage::Compute => glow::COMPUTE_SHADER,
            };
            (kind, format!("{head}{}", source.text))
        };
        let mut texts: Vec<_> = self.stages.iter().map(text).collect();
        // ES links no vertex shader alone.
        if let [(glow::VERTEX_SHADER, _)] = texts[..] {
            texts.push((glow::FRAGMENT_SHADER, format!("{version}void main() {{}}\n")));
        }
        texts
    }
}

/// The first line of a shader that needs this version of GLSL ES.
pub(crate) fn version_line(api: &Api, version: u32) -> &'static str {
    match (api.features.desktop(), version > 300) {
        (false, false) => "#version 300 es\n",
        (false, true) => "#version 310 es\n",
        (true, false) => "#version 330 core\n",
        (true, true) => "#version 430 core\n",
    }
}

impl Gl {
    pub(crate) fn new_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId> {
        let mut places: [Vec<Place>; MAX_GROUPS] = Default::default();
        let mut place = |slot: Slot, unit, role| -> Result<bool> {
            let layout = desc.groups.get(slot.group as usize).copied().flatten();
            let entry = layout
                .and_then(|id| self.layouts[id.0 as usize].iter().position(|&n| n == slot.binding))
                .ok_or_else(|| error!(Shader, "the GLSL uses a binding that is not declared"))?;
            let (all, new) =
                (&mut places[slot.group as usize], Place { entry: entry as u8, unit, role });
            let is_new = !all.contains(&new);
            all.extend(is_new.then_some(new));
            Ok(is_new)
        };
        let (mut stages, mut samplers, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut defines, mut version) = (String::new(), 300);
        let mut reads_textures_early = false;
        let mut texture_units = Units(Vec::new());
        let [mut block_units, mut storage_units, mut image_units] =
            [(); 3].map(|()| Units(Vec::new()));
        for entry_point in desc.stages {
            let Some(glsl) = &entry_point.glsl else {
                bail!(Shader, "\"{}\" was compiled without GLSL, which GL needs", entry_point.name)
            };
            version = version.max(glsl.version);
            reads_textures_early |= entry_point.stage != Stage::Fragment
                && !(glsl.textures.is_empty() && glsl.storage_textures.is_empty());
            for texture in &glsl.textures {
                let unit = texture_units.of((texture.texture, texture.sampler));
                place(
                    texture.texture,
                    unit,
                    texture.sampler.map_or(Role::Loaded, |_| Role::Sampled),
                )?;
                if let Some(sampler) = texture.sampler {
                    place(sampler, unit, Role::Sampler)?;
                }
                samplers.push((texture.name.clone(), unit));
            }
            for (name, slot) in &glsl.uniform_blocks {
                let unit = block_units.of(*slot);
                place(*slot, unit, Role::UniformBlock)?;
                blocks.push((name.clone(), unit));
            }
            let storage_blocks = glsl
                .storage_blocks
                .iter()
                .map(|&slot| (slot, storage_units.of(slot), Role::StorageBlock));
            let storage_textures = glsl.storage_textures.iter().map(|&slot| {
                let writable = entry_point.bindings.iter().any(|binding| {
                    binding.slot == slot
                        && matches!(
                            binding.kind,
                            BindingKind::StorageTexture { writable: true, .. }
                        )
                });
                (slot, image_units.of(slot), Role::StorageTexture { writable })
            });
            for (slot, unit, role) in storage_blocks.chain(storage_textures) {
                if NATIVE && place(slot, unit, role)? {
                    _ = writeln!(
                        defines,
                        "#define UPRIGHT_BINDING_{}_{} {unit}",
                        slot.group, slot.binding
                    );
                }
            }
            let uniforms = entry_point.uniforms.as_ref().map_or(0, |block| block.size.div_ceil(16));
            let (stage, text) = (entry_point.stage, glsl.source.clone());
            stages.push(Source { stage, text, uniforms: uniforms as usize });
        }
        // Under one name, one call sets the uniforms of both stages.
        if let [vertex, fragment] = &mut stages[..]
            && vertex.uniforms == fragment.uniforms
        {
            let [shared, own] = [Stage::Vertex, Stage::Fragment].map(Glsl::uniforms_name);
            _ = writeln!(defines, "#define {own} {shared}");
            fragment.uniforms = 0;
        }
        ensure!(
            version == 300 || self.api.features.es31(),
            Shader,
            "the shader needs OpenGL ES 3.1 or OpenGL 4.3, and this device is {}",
            self.caps.driver
        );
        let (name, places, linked) = (desc.name.to_owned(), places.map(Into::into), [None, None]);
        let program = Program {
            name,
            stages,
            version,
            defines,
            samplers,
            blocks,
            places,
            reads_textures_early,
            linked,
        };
        Ok(ProgramId(self.programs.insert(program)))
    }

    pub(crate) fn linked(&mut self, id: ProgramId, flipped: bool) -> Result<Rc<Linked>> {
        let (api, program) = (&self.api, &mut self.programs[id.0]);
        if let Some(linked) = &program.linked[usize::from(flipped)] {
            return Ok(linked.clone());
        }
        let texts = program.texts(api, flipped);
        let cached = NATIVE && api.features.binaries;
        let key = if cached { cache::key(&texts) } else { 0 };
        let raw = match cached.then(|| self.binaries.load(api, key)).flatten() {
            Some(raw) => raw,
            None => link(api, &texts)?,
        };
        label!(api, PROGRAM, raw, &program.name);
        self.state.use_program(api, raw);
        let mut uniforms = ArrayVec::new();
        // SAFETY: the context is current, and the program is linked and in use. The driver may
        // have dropped any name that is never read.
        unsafe {
            for (name, unit) in &program.samplers {
                api.gl
                    .uniform_1_i32(api.gl.get_uniform_location(raw, name).as_ref(), (*unit).into());
            }
            for (name, unit) in &program.blocks {
                if let Some(index) = api.gl.get_uniform_block_index(raw, name) {
                    api.gl.uniform_block_binding(raw, index, (*unit).into());
                }
            }
            for source in program.stages.iter().filter(|source| source.uniforms > 0) {
                let location = api.gl.get_uniform_location(raw, Glsl::uniforms_name(source.stage));
                uniforms.extend(location.map(|location| (location, source.uniforms)));
            }
        }
        let (places, reads_textures_early) = (program.places.clone(), program.reads_textures_early);
        let linked = Rc::new(Linked { raw, key, uniforms, places, reads_textures_early });
        Ok(program.linked[usize::from(flipped)].insert(linked).clone())
    }

    pub(crate) fn destroy_program(&mut self, id: ProgramId) {
        let program = self.programs.remove(id.0);
        for linked in program.linked.iter().flatten() {
            self.state.release_program(&self.api, linked.raw);
        }
        program.delete(&self.api);
    }
}

/// Compiles and links shaders, each given with its kind.
pub(crate) fn link(api: &Api, texts: &[(u32, String)]) -> Result<glow::Program> {
    let (gl, program) = (&api.gl, api.create_program()?);
    let mut shaders = ArrayVec::<_, 2>::new();
    let mut log = String::new();
    // SAFETY: the context is current, and all these objects were just made in it.
    let linked = unsafe {
        for (kind, text) in texts {
            let Ok(shader) = gl.create_shader(*kind) else { break };
            gl.shader_source(shader, text);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
            shaders.push(shader);
        }
        if NATIVE && api.features.binaries {
            gl.program_binary_retrievable_hint(program, true);
        }
        // Only the link's outcome is asked for, so that the driver can compile stages at once.
        gl.link_program(program);
        let linked = shaders.len() == texts.len() && gl.get_program_link_status(program);
        for shader in shaders {
            if !linked {
                log += &gl.get_shader_info_log(shader);
            }
            gl.detach_shader(program, shader);
            gl.delete_shader(shader);
        }
        if !linked {
            log += &gl.get_program_info_log(program);
        }
        linked
    };
    if linked {
        return Ok(program);
    }
    api.delete_program(program);
    api.check_reset()?;
    bail!(Shader, "the GL driver cannot build the shaders:\n{log}")
}
