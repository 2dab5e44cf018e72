//! The objects that lowering keeps for itself: built-in pipelines, made when first needed, a
//! sampler, and the buffers that indirect arguments are clamped into.

use crate::builtin::{self, File};
use crate::gpu::{Gpu, PipelineIndex, lock};
use crate::handle::pipeline::Pipeline;
use crate::handle::pipeline_key::{Entry, PipelineKey};
use crate::handle::sampler;
use crate::handle::shader::Shader;
use crate::limits;
use crate::resource::Resources;
use upright_core::backend::{BufferId, Object, SamplerId};
use upright_core::shader::Stage;
use upright_core::{
    Blend, BufferUsage, Capability, Compare, Depth, Filter, Map, Pool, Result, Stencil, StencilOp,
    Trim,
};

/// A built-in pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Builtin {
    pub file: File,
    pub entry: &'static str,
    pub writes: Writes,
    pub only_sample: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Writes {
    Color,
    Depth,
    /// Adds to the colour where this stencil bit is set.
    ColorWhereStencil(u8),
    /// Sets this stencil bit.
    Stencil(u8),
}

impl Builtin {
    pub const fn new(file: File, entry: &'static str, writes: Writes) -> Self {
        Self { file, entry, writes, only_sample: None }
    }
}

/// A buffer for clamped arguments, with its size.
pub(super) type Scratch = (BufferId, u32);

pub(crate) struct Internals {
    shaders: [Option<Shader>; File::COUNT],
    pipelines: Map<Builtin, Pipeline>,
    nearest: Option<SamplerId>,
    buffers: Pool<u32, Scratch>,
    /// Reused for the entries of each bind group that is looked up.
    pub(super) entries: Vec<upright_core::backend::Entry>,
}

impl Default for Internals {
    fn default() -> Self {
        let buffers = Pool::new(limits::CACHE_FRAMES, limits::CACHE_BYTES);
        Self {
            shaders: Default::default(),
            pipelines: Map::default(),
            nearest: None,
            buffers,
            entries: Vec::new(),
        }
    }
}

impl Internals {
    fn entry(&mut self, gpu: &Gpu, file: File, stage: Stage, name: Option<&str>) -> Result<Entry> {
        let shader = match &mut self.shaders[file as usize] {
            Some(shader) => shader,
            vacant => vacant.insert(builtin::load(file, gpu.caps().backend)?),
        };
        Entry::find(shader, stage, name)
    }

    pub(super) fn pipeline(
        &mut self,
        gpu: &mut Gpu,
        resources: &mut Resources,
        builtin: Builtin,
    ) -> Result<PipelineIndex> {
        if let Some(pipeline) = self.pipelines.get(&builtin) {
            return Ok(pipeline.id);
        }
        let (file, name) = (builtin.file, Some(builtin.entry));
        let stages = match file {
            File::Indirect => vec![self.entry(gpu, file, Stage::Compute, name)?],
            _ => vec![
                self.entry(gpu, File::Cover, Stage::Vertex, None)?,
                self.entry(gpu, file, Stage::Fragment, name)?,
            ],
        };
        let mut key = PipelineKey::plain(builtin.entry.into(), stages);
        key.raster.only_sample = builtin.only_sample;
        match builtin.writes {
            Writes::Color => {}
            Writes::Depth => key.raster.depth = Depth::write(Compare::Always),
            Writes::ColorWhereStencil(bit) => {
                key.raster.stencil = Some(Stencil {
                    read_mask: bit,
                    ..Stencil::new(Compare::Equal, StencilOp::Keep)
                });
                key.colors[0].0 = Some(Blend::ADD);
            }
            Writes::Stencil(bit) => {
                key.raster.stencil = Some(Stencil {
                    write_mask: bit,
                    ..Stencil::new(Compare::Always, StencilOp::Replace)
                });
            }
        }

        let pipeline = Pipeline::new(&gpu.shared, gpu.driver().caps(), key)?;
        resources.pipelines.add(
            gpu,
            &mut resources.groups.layouts,
            pipeline.id,
            &pipeline.inner.info,
            false,
        )?;
        Ok(self.pipelines.get_or_insert_with(builtin, || pipeline).id)
    }

    pub(super) fn nearest_sampler(&mut self, gpu: &mut Gpu) -> Result<SamplerId> {
        match self.nearest {
            Some(id) => Ok(id),
            None => Ok(*self.nearest.insert(gpu.create_sampler(&sampler::plain(Filter::Nearest))?)),
        }
    }

    pub(super) fn borrow_buffer(&mut self, gpu: &mut Gpu, bytes: u32) -> Result<Scratch> {
        let size = bytes.next_power_of_two().max(1024);
        if let Some(scratch) = self.buffers.take(&size) {
            return Ok(scratch);
        }
        let (id, usage) = (
            lock(&gpu.shared.ids).buffers.allocate(),
            BufferUsage::STORAGE | BufferUsage::INDIRECT,
        );
        let made = gpu.create_buffer(id, size, usage, &[], "indirect arguments");
        made.map(|()| (id, size)).inspect_err(|_| lock(&gpu.shared.ids).buffers.free(id))
    }

    pub(super) fn give_back(&mut self, scratch: Scratch) {
        self.buffers.put(scratch.1, scratch, scratch.1.into());
    }

    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        if Capability::Compute.is_possible() {
            self.buffers.trim(trim, |(id, size)| gpu.retire(Object::Buffer(id), size.into()));
        }
    }
}
