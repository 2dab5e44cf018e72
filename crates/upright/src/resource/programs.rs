//! The driver's programs. Pipelines with the same shaders share one, so that GL links it once and
//! need not switch programs between them.

use super::layouts::Layouts;
use crate::gpu::Gpu;
use crate::handle::pipeline::PipelineInfo;
use crate::handle::pipeline_key::Entry;
use std::hash::BuildHasher;
use upright_core::backend::{LayoutId, Object, ProgramDesc, ProgramId};
use upright_core::shader::Stage;
use upright_core::{MAX_GROUPS, Map, Result};

/// By group; `None` where the shaders use none.
pub(super) type GroupLayouts = [Option<LayoutId>; MAX_GROUPS];

struct Program {
    stages: Vec<Entry>,
    id: ProgramId,
    layouts: GroupLayouts,
    pipelines: u32,
}

/// By the hash of their stages.
#[derive(Default)]
pub(super) struct Programs(Map<u64, Vec<Program>>);

fn hash(info: &PipelineInfo) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(&info.key.stages)
}

impl Programs {
    /// The program of a new pipeline. Debuggers know it by the name of the first that had it.
    pub fn acquire(
        &mut self,
        gpu: &mut Gpu,
        layouts: &mut Layouts,
        info: &PipelineInfo,
    ) -> Result<(ProgramId, GroupLayouts)> {
        let mut alike = self.0.get_mut(&hash(info)).into_iter().flatten();
        if let Some(known) = alike.find(|it| it.stages == info.key.stages) {
            known.pipelines += 1;
            return Ok((known.id, known.layouts));
        }
        let mut groups = [None; MAX_GROUPS];
        let id = create(gpu, layouts, info, &mut groups).inspect_err(|_| {
            groups.into_iter().flatten().for_each(|it| layouts.release(gpu, it))
        })?;
        let program =
            Program { stages: info.key.stages.clone(), id, layouts: groups, pipelines: 1 };
        self.0.get_or_insert_with(hash(info), || Vec::with_capacity(1)).push(program);
        Ok((id, groups))
    }

    /// Follows the retirement of a pipeline's variants.
    pub fn release(
        &mut self,
        gpu: &mut Gpu,
        layouts: &mut Layouts,
        info: &PipelineInfo,
        id: ProgramId,
    ) {
        let Some(alike) = self.0.get_mut(&hash(info)) else { return };
        let Some(index) = alike.iter().position(|it| it.id == id) else { return };
        alike[index].pipelines -= 1;
        if alike[index].pipelines == 0 {
            gpu.retire(Object::Program(id), 0);
            let groups = alike.swap_remove(index).layouts;
            groups.into_iter().flatten().for_each(|layout| layouts.release(gpu, layout));
        }
        if alike.is_empty() {
            self.0.remove(&hash(info));
        }
    }
}

/// Leaves in `groups` the layouts that it has acquired, also when it fails.
fn create(
    gpu: &mut Gpu,
    layouts: &mut Layouts,
    info: &PipelineInfo,
    groups: &mut GroupLayouts,
) -> Result<ProgramId> {
    let stages: Vec<_> = info.entry_points().collect();
    for (group, layout) in (0..).zip(groups.iter_mut()) {
        *layout =
            layouts.acquire(gpu, &info.interface, group, stages[0].stage == Stage::Compute)?;
    }
    let desc = ProgramDesc {
        name: &info.key.name,
        stages: &stages,
        groups: &groups[..groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1)],
        uniform_bytes: info.interface.uniform_size.next_multiple_of(16),
    };
    gpu.call(|driver| driver.create_program(&desc))
}
