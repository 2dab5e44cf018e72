//! Rewrites draws to name the variants that a pass needs, so that replay need not know of them.
//!
//! In a subpass with inputs, each group that holds one is replaced by a copy in which that binding
//! is an input attachment. The copies last until their submission has finished.

use crate::device::gpu::Gpu;
use crate::resource::pipeline_state::Variation;
use crate::resource::resources::Resources;
use crate::resource::variant::InputLayouts;
use ash::vk;
use upright_core::backend::{GroupId, LayoutId, Urgency};
use upright_core::command::Command;
use upright_core::shader::Slot;
use upright_core::step::MAX_TILE_INPUTS;
use upright_core::{Map, Result, try_reserve};

/// What a pass's draws must be adapted to. The default is nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Adaptation {
    pub variation: Variation,
    /// The views of the variation's inputs.
    pub inputs: [vk::DescriptorImageInfo; MAX_TILE_INPUTS],
}

#[derive(Default)]
pub(crate) struct Adapter {
    commands: Vec<Command>,
    /// The copies of groups that the open subpass has.
    copies: Map<(GroupId, LayoutId), GroupId>,
    /// Every copy that the submission being recorded has made.
    pub groups: Vec<GroupId>,
}

impl Adapter {
    pub fn begin_subpass(&mut self) {
        self.copies.clear();
    }

    /// `draws` start in the default state, as a span does.
    pub fn adapt<'a>(
        &'a mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        to: &Adaptation,
        draws: &'a [Command],
    ) -> Result<&'a [Command]> {
        if to.variation == Variation::default() {
            return Ok(draws);
        }
        self.commands.clear();
        try_reserve(&mut self.commands, draws.len())?;
        self.commands.extend_from_slice(draws);
        let mut layouts = InputLayouts::default();
        for command in &mut self.commands {
            let (index, group) = match command {
                Command::Pipeline(id) => {
                    if resources.variants.lacks(*id, to.variation) {
                        start_variants(gpu, resources, to, draws)?;
                    }
                    (*id, layouts) = resources.variant(gpu, *id, to.variation, Urgency::Now)?;
                    continue;
                }
                Command::Bind(index, group) => (*index, group),

                _ => continue,
            };
            let Some(layout) = layouts[index as usize] else { continue };
            if let Some(&copy) = self.copies.get(&(*group, layout)) {
                *group = copy;
                continue;
            }
            let input = |binding| {
                let slot = Some(Slot { group: index, binding });
                let at = to.variation.inputs.iter().position(|it| *it == slot);
                to.inputs[at.expect("by the contract it is among the inputs")]
            };
            let copy = resources.bind_groups.copy_with_inputs(gpu, *group, layout, input)?;
            self.groups.push(copy);
            self.copies.insert((std::mem::replace(group, copy), layout), copy);
        }
        Ok(&self.commands)
    }
}

/// So that they are compiled side by side.
#[cold]
fn start_variants(
    gpu: &Gpu,
    resources: &mut Resources,
    to: &Adaptation,
    draws: &[Command],
) -> Result<()> {
    draws.iter().try_for_each(|command| match *command {
        Command::Pipeline(id) => resources.variant(gpu, id, to.variation, Urgency::Frame).map(drop),
        _ => Ok(()),
    })
}
