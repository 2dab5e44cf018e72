//! The pipeline handles, and the cache through which equal pipelines are shared.

use super::link::{self, Interface};
use super::pipeline_key::{Entry, PipelineKey};
use crate::debug::debug_as;
use crate::gpu::{DeviceId, DropGuard, Dropped, PipelineIndex, Shared, check_device, lock};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, Weak};
use upright_core::shader::{Block, COMBINED_SAMPLER, EntryPoint, Slot};
use upright_core::{Caps, Error, Map, Result, VertexLayout, error};

/// Shaders and state to draw with, on any target that the fragment shader's outputs suit.
///
/// The device keeps a variant for each kind of target, and shares equal pipelines.
///
/// ```no_run
/// # use upright::*;
/// # fn make(device: &Device, shader: &Shader) -> Result<Pipeline> {
/// Pipeline::builder(shader)
///     .vertices(&[VertexFormat::Float3, VertexFormat::Float2])
///     .depth(Depth::write(Compare::Less))
///     .cull(Cull::Back)
///     .build(device)
/// # }
/// ```
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) id: PipelineIndex,
    pub(crate) device: DeviceId,
    pub(crate) inner: Arc<PipelineInner>,
}

pub(crate) struct PipelineInner {
    id: PipelineIndex,
    pub info: Arc<PipelineInfo>,
    guard: DropGuard,
}

/// A compute shader, ready to dispatch. It needs [`Capability::Compute`](crate::Capability::Compute).
///
/// ```no_run
/// # use upright::*;
/// # fn make(device: &Device, shader: &Shader) -> Result<ComputePipeline> {
/// ComputePipeline::builder(shader).entry("simulate").build(device)
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ComputePipeline(pub(crate) Pipeline);

impl Pipeline {
    /// Its name; by default its shader's, with any entry points that were chosen.
    pub fn name(&self) -> &str {
        &self.inner.info.key.name
    }

    /// Checks a key against these capabilities, and gives it an id.
    pub(crate) fn new(shared: &Arc<Shared>, caps: &Caps, key: PipelineKey) -> Result<Self> {
        let stages: Vec<_> = key.stages.iter().map(Entry::get).collect();
        let interface = link::link(caps, &stages)?;
        let vertex_buffers = link::used_vertex_buffers(caps, stages[0], &key.vertex_buffers)?;
        let id = lock(&shared.ids).pipelines.allocate();
        let guard = DropGuard::new(shared, Dropped::Pipeline(id, FxBuildHasher.hash_one(&key)));
        let info = Arc::new(PipelineInfo { key, interface, vertex_buffers });
        Ok(Self::of(Arc::new(PipelineInner { id, info, guard })))
    }

    fn of(inner: Arc<PipelineInner>) -> Self {
        Self { id: inner.id, device: inner.guard.shared.id, inner }
    }

    pub(crate) fn check_device(&self, device: DeviceId) -> Result<()> {
        check_device(self.device, device, "pipeline", self.name())
    }
}

debug_as!(Pipeline, |pipeline| pipeline.name());

/// A pipeline whose stages fit each other and the device.
pub(crate) struct PipelineInfo {
    pub key: PipelineKey,
    pub interface: Interface,
    /// With only the attributes that the shader reads.
    pub vertex_buffers: Vec<VertexLayout>,
}

impl PipelineInfo {
    pub fn entry_points(&self) -> impl Iterator<Item = &EntryPoint> {
        self.key.stages.iter().map(Entry::get)
    }

    /// The layout of the buffer at a binding, for messages.
    pub fn block(&self, slot: Slot) -> Option<&Block> {
        self.interface.bindings.iter().find(|binding| binding.slot == slot)?.block.as_ref()
    }

    /// Why so many bytes of per-draw uniforms do not suit it.
    #[cold]
    pub fn refuse_uniforms(&self, given: u32) -> Error {
        let needed = self.interface.uniform_size;
        let error = match given {
            0 => error!(
                MissingBinding,
                "{needed} bytes of uniforms are needed; give them with uniforms(..)"
            ),
            _ => link::with_layout(
                error!(Binding, "{given} bytes of uniforms were given, and {needed} are needed"),
                self.key
                    .stages
                    .iter()
                    .filter_map(|entry| entry.get().uniforms.as_ref())
                    .max_by_key(|block| block.size),
            ),
        };
        error.within("pipeline", &self.key.name)
    }

    /// A binding, for messages.
    pub fn describe(&self, slot: Slot) -> String {
        let name = self
            .interface
            .bindings
            .iter()
            .find(|binding| binding.slot == slot)
            .map_or("", |binding| &binding.name);
        let Slot { group, binding } = slot;
        match binding.checked_sub(COMBINED_SAMPLER) {
            Some(binding) => format!(
                "the sampler of group {group}, binding {binding} (give it as (&texture, &sampler))"
            ),
            None => format!("group {group}, binding {binding} (\"{name}\")"),
        }
    }
}

/// The live pipelines of a device, by the hash of their keys.
#[derive(Default)]
pub(crate) struct PipelineCache(Mutex<Map<u64, Vec<Weak<PipelineInner>>>>);

impl PipelineCache {
    pub fn find_or_make(&self, shared: &Arc<Shared>, key: PipelineKey) -> Result<Pipeline> {
        let (hash, mut cache) = (FxBuildHasher.hash_one(&key), lock(&self.0));
        let mut live = cache.get(&hash).into_iter().flatten().filter_map(Weak::upgrade);
        if let Some(equal) = live.find(|known| known.info.key == key) {
            return Ok(Pipeline::of(equal));
        }
        let pipeline = Pipeline::new(shared, &shared.caps, key)?;
        cache.get_or_insert_with(hash, Default::default).push(Arc::downgrade(&pipeline.inner));
        Ok(pipeline)
    }

    pub fn forget_dropped(&self, hash: u64) {
        let mut cache = lock(&self.0);
        let Some(equals) = cache.get_mut(&hash) else { return };
        equals.retain(|pipeline| pipeline.strong_count() > 0);
        if equals.is_empty() {
            cache.remove(&hash);
        }
    }
}
