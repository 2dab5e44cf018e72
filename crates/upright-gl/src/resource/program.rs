//! Programs, each linked once for every variant that its pipelines need.
//!
//! A link is started when a pipeline is made, and finished when that is wanted. In between, a
//! driver with parallel compiles works on threads of its own.

use super::batched_glsl::{BLOCK, FIRST_ROW, Form};
use super::glsl::{Place, Source, Variant};
use super::pipeline_cache::{self, Binaries};
use crate::device::debug::label;
use crate::device::features::NATIVE;
use crate::device::link::{self, Shaders};
use crate::device::{api::Api, open::Device, state::State};
use arrayvec::ArrayVec;
use glow::HasContext;
use std::{cell::Cell, rc::Rc};
use upright_core::backend::ProgramId;
use upright_core::shader::{DrawValue, Glsl};
use upright_core::{MAX_GROUPS, Result, Slab};

/// A `uint` uniform, with the value that it has.
pub(crate) struct Number(Option<glow::UniformLocation>, Cell<u32>);

impl Number {
    /// Its program is in use.
    #[inline]
    pub fn set(&self, api: &Api, value: u32) {
        if self.1.replace(value) != value {
            // SAFETY: the context is current.
            unsafe { api.gl.uniform_1_u32(self.0.as_ref(), value) }
        }
    }
}

/// A program as GL runs it.
pub(crate) struct Linked {
    pub raw: glow::Program,
    /// The per-draw uniforms of each stage that reads them, with their length in `uvec4`s.
    pub uniforms: ArrayVec<(glow::UniformLocation, usize), 2>,
    pub places: [Box<[Place]>; MAX_GROUPS],
    /// The groups that have any, a bit each.
    pub groups: u8,
    pub counts: Box<[Number]>,
    /// Those that it really reads.
    pub draw_values: Box<[(DrawValue, Number)]>,
    /// Of a batched form, unless an attribute tells it.
    pub first_row: Number,
}

impl Linked {
    /// Gives a program that has just been linked its units, and finds its uniforms.
    fn new(
        api: &Api,
        state: &mut State,
        raw: glow::Program,
        source: &Source,
        batch: Option<Form>,
    ) -> Self {
        label!(api, PROGRAM, raw, &source.name);
        state.use_program(api, raw);
        // SAFETY: the context is current, and the program is linked. The driver may have dropped
        // any name that is never read.
        let find = |name: &str| unsafe { api.gl.get_uniform_location(raw, name) };
        // SAFETY: likewise, and the program is in use.
        unsafe {
            for (name, unit) in &source.samplers {
                api.gl.uniform_1_i32(find(name).as_ref(), (*unit).into());
            }
            let blocks = source.blocks.iter().map(|(name, unit)| (name.as_str(), *unit));
            for (name, unit) in blocks.chain(batch.map(|form| (BLOCK, form.unit))) {
                if let Some(index) = api.gl.get_uniform_block_index(raw, name) {
                    api.gl.uniform_block_binding(raw, index, unit.into());
                }
            }
        }
        let stages = source.stages.iter().filter(|it| it.uniforms > 0);
        let uniforms =
            stages.filter_map(|it| Some((find(Glsl::uniforms_name(it.stage))?, it.uniforms)));
        let number = |name: &str| Number(find(name), Cell::new(0));
        let draw_values = source.draw_values.iter().map(|&value| (value, number(value.uniform())));
        Self {
            raw,
            uniforms: uniforms.collect(),
            places: source.places.each_ref().map(|places| places[..].into()),
            groups: source.places.iter().rfold(0, |bits, it| bits << 1 | u8::from(!it.is_empty())),
            counts: source.counts.iter().map(|name| number(name)).collect(),
            first_row: Number(batch.and_then(|_| find(FIRST_ROW)), Cell::new(0)),
            draw_values: draw_values.filter(|(_, number)| number.0.is_some()).collect(),
        }
    }
}

struct Link {
    variant: Variant,
    raw: glow::Program,
    /// Names it in the pipeline cache.
    key: u64,
    /// Until it has been finished.
    shaders: Shaders,
    linked: Option<Rc<Linked>>,
}

struct Program {
    source: Source,
    links: Vec<Link>,
}

impl Program {
    fn delete(self, Device { api, state, .. }: &mut Device) {
        for link in self.links {
            link::delete_shaders(api, link.raw, link.shaders);
            state.delete_program(api, link.raw);
        }
    }
}

pub(crate) struct Programs {
    all: Slab<Program, ProgramId>,
    binaries: Binaries,
    idle: Option<glow::Program>,
}

impl Programs {
    pub fn new(pipeline_cache: &[u8]) -> Self {
        let binaries = Binaries::parse(if NATIVE { pipeline_cache } else { &[] });
        Self { all: Slab::default(), binaries, idle: None }
    }

    pub fn create(&mut self, source: Source) -> ProgramId {
        self.all.insert(Program { source, links: Vec::new() })
    }

    /// A program that draws nothing, made when it is first needed.
    pub fn idle(&mut self, api: &Api) -> Result<glow::Program> {
        let vertex = "void main() { gl_Position = vec4(9, 9, 9, 1); gl_PointSize = 1.0; }";
        let raw = self.idle.map_or_else(|| link::build(api, vertex, "void main() {}"), Ok)?;
        Ok(*self.idle.insert(raw))
    }

    pub fn source(&self, id: ProgramId) -> &Source {
        &self.all[id].source
    }

    /// Starts to link a variant unless that has been done, and returns it if it is ready. With
    /// `wait` it always is. One that fails is forgotten, and starts anew when it is next asked for.
    pub fn link(
        &mut self,
        Device { api, state, .. }: &mut Device,
        id: ProgramId,
        variant: &Variant,
        wait: bool,
    ) -> Result<Option<Rc<Linked>>> {
        let Program { source, links } = &mut self.all[id];
        let source = source.form(variant);
        let index = links.iter().position(|link| link.variant == *variant).unwrap_or(links.len());
        if index == links.len() {
            let texts = source.texts(api, variant)?;
            let cached = NATIVE && api.features.binaries;
            let key = if cached { pipeline_cache::key(&texts) } else { 0 };
            let (raw, shaders) = match cached.then(|| self.binaries.load(api, key)).flatten() {
                Some(raw) => (raw, Shaders::new()),
                None => link::start(api, &texts)?,
            };
            links.push(Link { variant: variant.clone(), raw, key, shaders, linked: None });
            if !wait {
                return Ok(None);
            }
        }
        let link = &mut links[index];
        if link.linked.is_none() && (wait || link::is_done(api, link.raw)) {
            if let Err(error) = link::finish(api, link.raw, link.shaders.take()) {
                state.delete_program(api, links.swap_remove(index).raw);
                return Err(error);
            }
            link.linked = Some(Rc::new(Linked::new(api, state, link.raw, source, variant.batch)));
        }
        Ok(link.linked.clone())
    }

    /// The binaries that were loaded, with those of every program that is linked now.
    pub fn save(&mut self, api: &Api) -> Vec<u8> {
        if !(NATIVE && api.features.binaries) {
            return Vec::new();
        }
        let links = self.all.iter().flat_map(|(_, program)| &program.links);
        let linked = links.filter(|link| link.linked.is_some());
        self.binaries.save(api, linked.map(|link| (link.key, link.raw)))
    }

    pub fn destroy(&mut self, device: &mut Device, id: ProgramId) {
        self.all.remove(id).delete(device);
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        self.all.drain().for_each(|program| program.delete(device));
        if let Some(raw) = self.idle.take() {
            device.state.delete_program(&device.api, raw);
        }
    }
}
