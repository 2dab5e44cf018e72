//! Pipelines, compiled at once or in the background, and the cache that they go through.
//!
//! One that is still compiling has its id and a null handle. By the contract no submission names it
//! until `is_ready` has put the real handle there.

use crate::device::gpu::Gpu;
use crate::resource::compiler::{Compiler, Job};
use crate::resource::pipeline_cache;
use crate::resource::pipeline_state::PipelineState;
use crate::resource::program::Interface;
use ash::prelude::VkResult;
use ash::vk;
use upright_core::backend::{PipelineId, Urgency};
use upright_core::{Map, Result, Slab};

#[derive(Default)]
pub(crate) struct Pipelines {
    all: Slab<(vk::Pipeline, Interface), PipelineId>,
    /// Those whose handle is still null, with their names. One that has failed stays here.
    pending: Map<PipelineId, (Job, String)>,
    compiler: Compiler,
    /// Null until it is loaded; the probe does without.
    cache: vk::PipelineCache,
}

fn checked(gpu: &Gpu, outcome: VkResult<vk::Pipeline>, name: &str) -> Result<vk::Pipeline> {
    gpu.made(outcome, "build a pipeline").inspect(|&raw| gpu.name(raw, name))
}

impl Pipelines {
    pub fn load_cache(&mut self, gpu: &Gpu, data: &[u8]) -> Result<()> {
        self.cache = pipeline_cache::create(gpu, data)?;
        Ok(())
    }

    pub fn cache_data(&self, gpu: &Gpu) -> Result<Vec<u8>> {
        pipeline_cache::data(gpu, self.cache)
    }

    pub fn create(
        &mut self,
        gpu: &Gpu,
        state: PipelineState,
        interface: Interface,
        name: &str,
        urgency: Urgency,
    ) -> Result<PipelineId> {
        if urgency != Urgency::Now {
            let job = self.compiler.start(&gpu.device, self.cache, state, urgency);
            let id = self.all.insert((vk::Pipeline::null(), interface));
            self.pending.insert(id, (job, name.into()));
            return Ok(id);
        }
        // SAFETY: by the contract its program is alive.
        let raw = checked(gpu, unsafe { state.compile(&gpu.device, self.cache) }, name)?;
        Ok(self.all.insert((raw, interface)))
    }

    pub fn is_ready(&mut self, gpu: &Gpu, id: PipelineId, wait: bool) -> Result<bool> {
        let Some((job, name)) = self.pending.get(&id) else { return Ok(true) };
        let outcome = if wait { job.finish(&gpu.device, self.cache) } else { job.poll() };
        let Some(outcome) = outcome else { return Ok(false) };
        self.all[id].0 = checked(gpu, outcome, name)?;
        self.pending.remove(&id);
        Ok(true)
    }

    #[inline]
    pub fn get(&self, id: PipelineId) -> (vk::Pipeline, Interface) {
        self.all[id]
    }

    pub fn destroy(&mut self, gpu: &Gpu, id: PipelineId) {
        if let Some((job, _)) = self.pending.remove(&id) {
            abandon(gpu, &job);
        }
        // SAFETY: by the contract no submission uses it.
        unsafe { gpu.destroy(self.all.remove(id).0) };
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        self.pending.drain().for_each(|(_, (job, _))| abandon(gpu, &job));
        self.compiler.stop();
        // SAFETY: the device is idle and about to go.
        unsafe {
            self.all.drain().for_each(|(raw, _)| gpu.destroy(raw));
            gpu.destroy(self.cache);
        }
    }
}

fn abandon(gpu: &Gpu, job: &Job) {
    if let Some(Ok(raw)) = job.cancel() {
        // SAFETY: nothing has seen it, not even the count of objects.
        unsafe { gpu.device.destroy_pipeline(raw, None) };
    }
}
