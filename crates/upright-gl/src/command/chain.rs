//! Chains of render steps, in which later steps read earlier ones' attachments at their own pixel.
//!
//! A chain is joined into one pass over one framebuffer with all its colours. Each step's pipelines
//! are then replaced by ones that write only that step's colours, and fetch their inputs from the
//! framebuffer. A chain that GL cannot run so runs apart, with its inputs sampled like any texture.

use super::list::{Commands, Lists};
use super::pass::{self, Frame, Pass};
use crate::device::open::Device;
use crate::resource::framebuffer::FramebufferId;
use crate::resource::glsl::TileLayout;
use crate::resource::resources::Resources;
use arrayvec::ArrayVec;
use upright_core::backend::PipelineId;
use upright_core::command::Command;
use upright_core::step::{ColorAttachment, DepthAttachment, Render, Step, Subimage, Submission};
use upright_core::{Depth, ErrorKind, MAX_COLOR_BUFFERS, Result};

type Colors = ArrayVec<ColorAttachment, MAX_COLOR_BUFFERS>;

/// Whether a step is joined to the render step before it.
#[inline]
pub(crate) fn is_joined(step: &Step) -> bool {
    matches!(step, Step::Render(render) if !render.inputs.is_empty())
}

/// A render step and the joined ones that follow it.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a> {
    submission: &'a Submission,
    first: &'a Render,
    later: &'a [Step],
}

/// The attachments of a chain as one pass.
struct Joint {
    colors: Colors,
    depth: Option<DepthAttachment>,
}

impl<'a> Chain<'a> {
    /// Takes the joined steps out of those that follow `first`.
    pub fn take(
        submission: &'a Submission,
        first: &'a Render,
        steps: &mut std::slice::Iter<'a, Step>,
    ) -> Self {
        let count = steps.clone().take_while(|step| is_joined(step)).count();
        let (later, rest) = steps.as_slice().split_at(count);
        *steps = rest.iter();
        Self { submission, first, later }
    }

    fn steps(self) -> impl Iterator<Item = &'a Render> + Clone {
        let later = self.later.iter().filter_map(|step| match step {
            Step::Render(render) => Some(render),
            _ => None,
        });
        std::iter::once(self.first).chain(later)
    }

    fn commands(self, lists: &'a Lists, render: &'a Render) -> Commands<'a> {
        Commands { submission: self.submission, lists, render }
    }

    /// Whether a step after the one at this index attaches or reads a subimage.
    fn needs_later(self, index: usize, it: Subimage) -> bool {
        let is_it = |other: Subimage| Subimage { reinterpreted: it.reinterpreted, ..other } == it;
        self.steps().skip(index + 1).any(|step| {
            self.submission.colors(step).iter().any(|color| is_it(color.target))
                || step.depth.is_some_and(|depth| is_it(depth.target))
                || self.submission.inputs(step).iter().any(|input| is_it(input.source))
        })
    }

    /// The step at this index as a pass of its own, which keeps what later steps need.
    fn apart(self, index: usize, step: &Render) -> Joint {
        let keep = |it: &ColorAttachment| ColorAttachment {
            store: it.store || self.needs_later(index, it.target),
            ..*it
        };
        let depth = step.depth.map(|it| match self.needs_later(index, it.target) {
            true => DepthAttachment { depth_store: true, stencil_store: true, ..it },
            false => it,
        });
        Joint { colors: self.submission.colors(step).iter().map(keep).collect(), depth }
    }

    /// All attachments, each loaded as by its first step and stored as by its last. `None` if they
    /// cannot be one framebuffer.
    fn joint(self, device: &Device, resources: &Resources, lists: &'a Lists) -> Option<Joint> {
        let mut joint = Joint { colors: Colors::new(), depth: None };
        for (index, step) in self.steps().enumerate() {
            for color in self.submission.colors(step) {
                let place =
                    |it: &ColorAttachment| (it.target.image, it.target.level, it.target.layer);
                match joint.colors.iter_mut().find(|known| place(known) == place(color)) {
                    _ if resources.images[color.target.image].desc.samples > 1 => return None,
                    Some(known) if known.target != color.target => return None,
                    Some(known) => known.store = color.store,
                    None => joint.colors.try_push(*color).ok()?,
                }
            }
            let mut uses_depth = false;
            for command in self.commands(lists, step).iter() {
                match *command {
                    // It would name its attachment by the step's own index.
                    Command::Clear(_) if index > 0 => return None,
                    Command::Clear(_) => uses_depth = true,
                    Command::Pipeline(id) => {
                        let setup = &resources.pipelines[id].setup;
                        uses_depth |=
                            setup.raster.depth != Depth::OFF || setup.raster.stencil.is_some();
                        if setup.has_two_sources {
                            return None;
                        }
                    }
                    _ => {}
                }
            }
            let Some(depth) = step.depth else { continue };
            let DepthAttachment { target, depth_store, stencil_store, .. } = depth;
            match &mut joint.depth {
                Some(known) if known.target == target => {
                    (known.depth_store, known.stencil_store) = (depth_store, stencil_store)
                }
                // Depth that nothing uses or keeps is left out.
                _ if !(uses_depth
                    || depth_store
                    || stencil_store
                    || self.needs_later(index, target)) => {}
                None if resources.images[target.image].desc.samples == 1 => {
                    joint.depth = Some(depth)
                }
                _ => return None,
            }
        }
        (joint.colors.len() as u32 <= device.caps.limits.color_buffers).then_some(joint)
    }

    /// Where a step's colours and inputs are among the joint's. `None` if one cannot be fetched.
    fn layout(self, device: &Device, joint: &Joint, step: &Render) -> Option<TileLayout> {
        let location =
            |it| joint.colors.iter().position(|color| color.target == it).map(|at| at as u8);
        let colors = self.submission.colors(step).iter().map(|color| location(color.target));
        let inputs = self.submission.inputs(step).iter().map(|input| match joint.depth {
            Some(depth) if depth.target == input.source => {
                device.api.features.fetches_depth.then_some((input.slot, None))
            }
            _ => Some((input.slot, Some(location(input.source)?))),
        });
        Some(TileLayout {
            colors: colors.collect::<Option<_>>()?,
            inputs: inputs.collect::<Option<_>>()?,
            all_colors: joint.colors.len() as u8,
        })
    }
}

/// What has been decided about the chains of the submission in hand.
#[derive(Default)]
pub(crate) struct Chains {
    /// Whether each is joined, in order.
    joined: Vec<bool>,
    next: usize,
    /// The pipelines of one step, each once.
    pipelines: Vec<PipelineId>,
}

impl Chains {
    #[inline]
    pub fn clear(&mut self) {
        self.joined.clear();
        self.next = 0;
    }

    fn find_pipelines<'a>(&mut self, chain: Chain<'a>, lists: &'a Lists, step: &'a Render) {
        self.pipelines.clear();
        self.pipelines.extend(chain.commands(lists, step).iter().filter_map(
            |command| match *command {
                Command::Pipeline(id) => Some(id),
                _ => None,
            },
        ));
        self.pipelines.sort_unstable();
        self.pipelines.dedup();
    }

    /// Appends the chain's one framebuffer, or else one for each step.
    #[inline(never)]
    pub fn prepare<'a>(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        lists: &'a Lists,
        chain: Chain<'a>,
        targets: &mut Vec<FramebufferId>,
    ) -> Result<()> {
        let joined = match self.try_to_join(device, resources, lists, chain) {
            // What the driver will not link or attach together still works apart.
            Err(error) if matches!(error.kind(), ErrorKind::Shader | ErrorKind::Driver) => None,
            joined => joined?,
        };
        self.joined.push(joined.is_some());
        targets.extend(joined);
        for (index, step) in chain.steps().enumerate().filter(|_| joined.is_none()) {
            let Joint { colors, depth } = chain.apart(index, step);
            targets.push(pass::prepare(
                device,
                resources,
                Pass { colors: &colors, depth: depth.as_ref() },
                chain.commands(lists, step),
            )?);
        }
        Ok(())
    }

    fn try_to_join<'a>(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        lists: &'a Lists,
        chain: Chain<'a>,
    ) -> Result<Option<FramebufferId>> {
        let Some(joint) = chain.joint(device, resources, lists) else { return Ok(None) };
        let mut is_ready = true;
        for step in chain.steps() {
            let Some(layout) = chain.layout(device, &joint, step) else { return Ok(None) };
            self.find_pipelines(chain, lists, step);
            for &id in &self.pipelines {
                is_ready &=
                    resources.pipelines.derive(device, &mut resources.programs, id, &layout)?;
            }
        }
        if !is_ready {
            return Ok(None);
        }
        pass::prepare(
            device,
            resources,
            Pass { colors: &joint.colors, depth: joint.depth.as_ref() },
            chain.commands(lists, chain.first),
        )
        .map(Some)
    }

    #[inline(never)]
    pub fn run<'a>(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        frame: &Frame<'a>,
        chain: Chain<'a>,
        targets: &mut std::slice::Iter<'_, FramebufferId>,
    ) -> Result<()> {
        let (lists, joined) = (frame.named.lists, self.joined[self.next]);
        let mut next_target = || *targets.next().expect("a prepared pass");
        self.next += 1;
        let Some(joint) = joined.then(|| chain.joint(device, resources, lists)).flatten() else {
            let mut done = Ok(());
            for (index, step) in chain.steps().enumerate() {
                let (Joint { colors, depth }, id) = (chain.apart(index, step), next_target());
                let pass = Pass { colors: &colors, depth: depth.as_ref() };
                let draw = |device: &mut _, resources: &mut _| {
                    pass::draw(device, resources, frame, step, id)
                };
                let pass = (pass, chain.commands(lists, step));
                done = done.and(pass::run(device, resources, frame.serial, pass, id, draw));
            }
            return done;
        };
        let (pass, id) =
            (Pass { colors: &joint.colors, depth: joint.depth.as_ref() }, next_target());
        let pass = (pass, chain.commands(lists, chain.first));
        pass::run(device, resources, frame.serial, pass, id, |device, resources| {
            chain.steps().try_for_each(|step| {
                let layout = chain.layout(device, &joint, step).expect("a chain that was joined");
                self.find_pipelines(chain, lists, step);
                // Replay finds the derived pipelines under the ids that the commands name.
                resources.pipelines.swap_derived(&self.pipelines, &layout);
                let drawn = pass::draw(device, resources, frame, step, id);
                resources.pipelines.swap_derived(&self.pipelines, &layout);
                drawn
            })
        })
    }
}
