//! Pipelines, compiled at once or in the background, and the cache that they go through.
//!
//! Those whose states are equal, once the dynamic part has been taken out, share one of the driver's.
//! One that is still compiling has its id and a null handle. By the contract no submission names it
//! until `is_ready` has put the real handle there.

use crate::device::dynamic_state::Values;
use crate::device::gpu::Gpu;
use crate::resource::compiler::{Compiler, Job};
use crate::resource::pipeline_cache;
use crate::resource::pipeline_state::PipelineState;
use crate::resource::program::Interface;

use ash::vk::{self, Handle};
use std::rc::Rc;
use upright_core::backend::{PipelineId, Urgency};
use upright_core::{Map, Result, Slab};

/// What it takes to bind one.
pub(crate) struct Pipeline {
    pub raw: vk::Pipeline,
    pub interface: Interface,
    /// `None` for compute.
    pub dynamic: Option<Values>,
    state: Rc<PipelineState>,
}

/// One of the driver's. Debuggers know it by the name of the first pipeline that had it.
#[derive(Default)]
struct Compiled {
    raw: vk::Pipeline,
    /// While the handle is null, with the name. One that has failed stays.
    job: Option<(Job, Box<str>)>,
    pipelines: u32,
}

impl Compiled {
    fn take_outcome(&mut self, gpu: &Gpu, cache: vk::PipelineCache, wait: bool) -> Result<()> {
        let Some((job, name)) = &self.job else { return Ok(()) };
        if let Some(outcome) = if wait { job.finish(&gpu.device, cache) } else { job.poll() } {
            self.raw = gpu.made(outcome, "build a pipeline")?;
            gpu.name(self.raw, name);
            self.job = None;
        }
        Ok(())
    }

    /// # Safety
    /// No submission uses it.
    unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise. Nothing has seen a job's, not even the count of objects.
        unsafe {
            if let Some(Ok(raw)) = self.job.and_then(|(job, _)| job.cancel()) {
                gpu.device.destroy_pipeline(raw, None);
            }
            gpu.destroy(self.raw);
        }
    }
}

#[derive(Default)]
pub(crate) struct Pipelines {
    all: Slab<Pipeline, PipelineId>,
    compiled: Map<Rc<PipelineState>, Compiled>,
    compiler: Compiler,
    /// Null until it is loaded; the probe does without.
    cache: vk::PipelineCache,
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
        mut state: PipelineState,
        interface: Interface,
        name: &str,
        urgency: Urgency,
    ) -> Result<PipelineId> {
        let dynamic = state.take_dynamic(gpu);
        let state = self
            .compiled
            .get_key_value(&state)
            .map_or_else(|| Rc::new(state.clone()), |it| it.0.clone());
        let compiled = self.compiled.get_or_insert_with(state.clone(), Compiled::default);
        // One that has failed gets another try.
        let is_under_way = |(job, _): &(Job, _)| !matches!(job.poll(), Some(Err(_)));
        if compiled.raw.is_null() && !compiled.job.as_ref().is_some_and(is_under_way) {
            let job = self.compiler.start(&gpu.device, self.cache, (*state).clone(), urgency);
            compiled.job = Some((job, name.into()));
        }
        compiled.pipelines += 1;
        let id = self.all.insert(Pipeline { raw: compiled.raw, interface, dynamic, state });
        if urgency == Urgency::Now {
            self.is_ready(gpu, id, true).inspect_err(|_| self.destroy(gpu, id))?;
        }
        Ok(id)
    }

    pub fn is_ready(&mut self, gpu: &Gpu, id: PipelineId, wait: bool) -> Result<bool> {
        let pipeline = &mut self.all[id];
        if pipeline.raw.is_null() {
            let compiled = self.compiled.get_mut(&pipeline.state).expect("its pipelines keep it");
            compiled.take_outcome(gpu, self.cache, wait)?;
            pipeline.raw = compiled.raw;
        }
        Ok(!pipeline.raw.is_null())
    }

    #[inline]
    pub fn get(&self, id: PipelineId) -> &Pipeline {
        &self.all[id]
    }

    pub fn destroy(&mut self, gpu: &Gpu, id: PipelineId) {
        let state = self.all.remove(id).state;
        let compiled = self.compiled.get_mut(&state).expect("its pipelines keep it");
        compiled.pipelines -= 1;
        if compiled.pipelines == 0
            && let Some(compiled) = self.compiled.remove(&state)
        {
            // SAFETY: by the contract no submission uses any of its pipelines.
            unsafe { compiled.destroy(gpu) };
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        unsafe {
            self.compiled.drain().for_each(|(_, compiled)| compiled.destroy(gpu));
            self.compiler.stop();
            gpu.destroy(self.cache);
        }
    }
}
