//! Records a chain of render steps as the subpasses of one render pass, so that it stays on the
//! tile.
//!
//! Each subimage is one attachment, however many steps use it. The first of those says how it is
//! loaded, and the last whether it is stored.

use crate::command::adapt::Adaptation;
use crate::command::pass::{self, Recording};
use crate::resource::framebuffer::{self, Layers};
use crate::resource::pipeline_state::Variation;
use crate::resource::render_pass::{ChainDesc, PerAttachment, Reference, Role};
use crate::turn::Turn;
use arrayvec::ArrayVec;
use ash::vk;
use upright_core::backend::View;
use upright_core::step::{ColorAttachment, MAX_TILE_INPUTS, Render, Step, Submission, TileInput};
use upright_core::{Result, TextureKind};

/// A render step with all that it names, so that its images can be exchanged.
pub(crate) struct Link {
    pub render: Render,
    pub colors: PerAttachment<ColorAttachment>,
    pub inputs: ArrayVec<TileInput, MAX_TILE_INPUTS>,
}

impl Link {
    pub fn new(submission: &Submission, render: &Render) -> Self {
        Self {
            render: render.clone(),
            colors: submission.colors(render).iter().copied().collect(),
            inputs: submission.inputs(render).iter().copied().collect(),
        }
    }
}

#[inline]
pub(crate) fn is_joined(step: &Step) -> bool {
    matches!(step, Step::Render(render) if !render.inputs.is_empty())
}

/// The render steps of the chain that `steps` starts with, which may be one.
pub(crate) fn renders(steps: &[Step]) -> impl Iterator<Item = &Render> + Clone {
    let length = 1 + steps[1..].iter().take_while(|step| is_joined(step)).count();
    steps[..length]
        .iter()
        .filter_map(|step| if let Step::Render(it) = step { Some(it) } else { None })
}

/// Scratch space, kept from chain to chain.
#[derive(Default)]
pub(crate) struct Chains {
    desc: ChainDesc,
    layers: Vec<Layers>,
    clears: Vec<vk::ClearValue>,
}

impl Chains {
    fn describe(&mut self, recording: &Recording<'_>, links: &[Link]) {
        let Self { desc, layers, clears } = self;
        desc.attachments.clear();
        desc.references.clear();
        layers.clear();
        clears.clear();
        for (subpass, link) in (0..).zip(links) {
            pass::for_each_attachment(&link.render, &link.colors, |usage, at, clear| {
                let at = Layers::new(at, 1);
                let attachment = framebuffer::describe(&recording.resources.images, at, usage);
                let index = layers.iter().position(|it| *it == at).unwrap_or(layers.len());
                if let Some(known) = desc.attachments.get_mut(index) {
                    known.main = known.main.then(attachment.main);
                    known.stencil = known.stencil.then(attachment.stencil);
                } else {
                    desc.attachments.push(attachment);
                    layers.push(at);
                    // Values past the last clear are left out.
                    if let Some(clear) = clear {
                        clears.resize(index, vk::ClearValue::default());
                        clears.push(clear);
                    }
                }
                desc.references.push(Reference {
                    subpass,
                    attachment: index as u32,
                    role: usage.0,
                });
            });
            for input in &link.inputs {
                let index = layers.iter().position(|it| *it == Layers::new(input.source, 1));
                let attachment = index.expect("by the contract an earlier step attaches it") as u32;
                desc.references.push(Reference { subpass, attachment, role: Role::Input });
            }
        }
    }

    pub fn record(
        &mut self,
        recording: &mut Recording<'_>,
        links: &[Link],
        turn: Turn,
    ) -> Result<()> {
        let (gpu, size) = (recording.recorder.gpu, turn.size(links[0].render.size));
        self.describe(recording, links);
        let resources = &mut *recording.resources;
        let (pass, compatible) = resources.render_passes.for_chain(gpu, &self.desc)?;
        let framebuffer = resources.framebuffers.for_chain(
            gpu,
            &mut resources.images,
            compatible,
            &self.layers,
            size,
        )?;
        links.iter().for_each(|link| recording.await_inputs(&link.render));
        recording.begin(pass, framebuffer, size, &self.clears, vk::SubpassContents::INLINE);
        for (subpass, link) in (0..).zip(links) {
            if subpass > 0 {
                // SAFETY: the pass is open, and has a subpass for each link.
                unsafe {
                    gpu.device
                        .cmd_next_subpass(recording.recorder.commands, vk::SubpassContents::INLINE)
                };
            }
            let variation = Variation { pass: compatible, subpass, turn, ..Variation::default() };
            let mut adaptation = Adaptation { variation, ..Adaptation::default() };
            for (index, &TileInput { slot, source }) in link.inputs.iter().enumerate() {
                let image = &mut recording.resources.images[source.image];
                let view = View {
                    image: source.image,
                    kind: TextureKind::D2,
                    layer: source.layer,
                    first_level: source.level as u8,
                    levels: 1,
                    reinterpreted: false,
                };
                adaptation.variation.inputs[index] = Some(slot);
                adaptation.inputs[index].image_view = image.shader_view(gpu, view)?;
                adaptation.inputs[index].image_layout =
                    Role::Input.layout(image.desc.format, image.rest);
            }
            recording.adapter.begin_subpass();
            recording.replay_inline(&link.render, &adaptation)?;
        }
        recording.end();
        Ok(())
    }
}
