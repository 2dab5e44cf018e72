//! The state of lowering one submission: the steps so far, and the images that they need.

use super::counters::Counters;
use super::internals::{Internals, Scratch};
use super::subresource::{Output, Subresource};
use crate::command::buffer::CommandBuffer;
use crate::gpu::Gpu;
use crate::resource::Resources;
use crate::resource::images::Memory;
use arrayvec::ArrayVec;
use smol_str::{SmolStr, format_smolstr};
use upright_core::backend::{Entry, ImageId, Staged};
use upright_core::command::ClearColor;
use upright_core::plan::{ImageKey, Part, Recording, Schedule};
use upright_core::step::{Load, Render, Step, Submission};
use upright_core::{Format, ImageDesc, ImageUsage, Result, used};

pub(super) struct Lowering<'a> {
    pub gpu: &'a mut Gpu,
    pub resources: &'a mut Resources,
    /// Without its recording and stream, which are the next field and the submission's.
    pub commands: &'a mut CommandBuffer,
    pub recording: &'a Recording,
    pub schedule: &'a Schedule,
    pub submission: &'a mut Submission,
    pub internals: &'a mut Internals,
    pub counters: Counters,
    /// How many of the frame's deferred binds and indirect calls have been dealt with.
    pub next_bind: usize,
    pub next_indirect: usize,
    /// The buffer for clamped arguments, and how many of its words are taken.
    pub arguments: Option<(Scratch, u32)>,
    /// The last band of zeros that was staged, with its format and size.
    pub zeros: [Option<(Format, [u32; 2], Staged)>; 2],
    /// Images that are borrowed from the pool for the step in hand.
    pub intermediates: ArrayVec<Memory, 4>,
    pub entries: &'a mut Vec<Entry>,
}

impl Lowering<'_> {
    #[inline]
    pub fn push(&mut self, step: Step) {
        self.submission.steps.push(step);
    }

    #[inline]
    fn is_labelled(&self) -> bool {
        // WebGL has no markers.
        used::TIMERS.get() && self.gpu.switches.timing
            || cfg!(not(target_arch = "wasm32")) && self.gpu.switches.markers
    }

    #[inline]
    pub fn begin(&mut self, label: impl FnOnce(&Self) -> SmolStr) {
        if self.is_labelled() {
            self.push(Step::Begin(label(self)));
        }
    }

    pub fn begin_on(&mut self, what: &str, image: ImageKey) {
        self.begin(|this| format_smolstr!("{what} {}", this.resources.images.contents[image].name));
    }

    #[inline]
    pub fn end(&mut self) {
        if self.is_labelled() {
            self.push(Step::End);
        }
    }

    /// The format that the user gave an image, which may be `Rgb8`.
    #[inline]
    pub fn format_of(&self, key: ImageKey) -> Format {
        self.resources.images.contents[key].desc.format
    }

    /// An image's memory, which must `outlast` a physical pass or need not.
    #[inline]
    pub fn image(&mut self, key: ImageKey, outlast: bool) -> Result<(ImageId, ImageDesc)> {
        let memory = self.resources.images.memory(self.gpu, key, outlast)?;
        let (id, desc) = (memory.id, memory.desc);
        if self.gpu.switches.poisons() && std::mem::take(&mut memory.fresh) {
            self.poison_image(id, &desc);
        } else {
            memory.fresh = false;
        }
        Ok((id, desc))
    }

    #[inline]
    pub fn attachment(&mut self, part: Part, outlast: bool) -> Result<Subresource> {
        let (id, desc) = self.image(part.image, outlast)?;
        Ok(Subresource::new(id, &desc, part.level, part.layer))
    }

    #[inline]
    pub fn subresource(&mut self, part: Part) -> Result<Subresource> {
        self.attachment(part, true)
    }

    /// A single-sampled image, until [`return_intermediates`](Self::return_intermediates).
    pub fn intermediate(&mut self, format: Format, size: [u32; 2]) -> Result<Subresource> {
        let memory = self.resources.images.borrow(self.gpu, ImageDesc::plain(format, size))?;
        self.intermediates.push(memory);
        if self.gpu.switches.poisons() {
            self.poison_image(memory.id, &memory.desc);
        }
        Ok(Subresource::new(memory.id, &memory.desc, 0, 0))
    }

    #[inline]
    pub fn return_intermediates(&mut self) {
        while let Some(memory) = self.intermediates.pop() {
            self.resources.images.give_back(memory);
        }
    }

    /// A built-in pass of the commands from `first` on.
    pub fn builtin_pass(&mut self, output: Output, first: u32) {
        let submission = &mut *self.submission;
        let (colors, spans) = (submission.colors.len() as u32, submission.spans.len() as u32);
        submission.colors.extend(output.color.map(|color| color.1));
        submission
            .spans
            .extend(Some(first..submission.stream.position()).filter(|span| !span.is_empty()));
        submission.steps.push(Step::Render(Render {
            size: output.any().size,
            flipped: false,
            colors: colors..submission.colors.len() as u32,
            depth: output.depth.map(|depth| depth.1),
            spans: spans..submission.spans.len() as u32,
            has_lists: false,
            has_queries: false,
            writes_storage: false,
            views: 0..1,
            inputs: 0..0,
        }));
    }

    /// A pass that only clears or resolves.
    pub fn empty_pass(&mut self, output: Output) {
        self.builtin_pass(output, self.submission.stream.position());
    }

    pub fn clear(
        &mut self,
        target: Subresource,
        color: [f64; 4],
        depth: Load<f32>,
        stencil: Load<u8>,
    ) {
        self.empty_pass(match target.format.is_depth() {
            true => Output::depth(target, depth, stencil),
            false => {
                Output::color(target, Load::Clear(ClearColor::new(target.format.scalar(), color)))
            }
        });
    }

    pub fn is_renderable(&self, format: Format) -> bool {
        self.gpu.driver().caps().format(format).renderable
    }

    #[cold]
    fn poison_image(&mut self, id: ImageId, desc: &ImageDesc) {
        if matches!(desc.usage, ImageUsage::Texture | ImageUsage::Storage)
            && self.is_renderable(desc.format)
        {
            for level in 0..desc.levels {
                for layer in 0..desc.level_depth(level) as u16 {
                    self.poison(Subresource::new(id, desc, level as u16, layer), [true; 2]);
                }
            }
        }
    }

    /// For tests: fills with magenta, or numbers that no test expects, as a real GPU may leave
    /// anything in memory that is new or discarded.
    pub fn poison(&mut self, target: Subresource, [depth, stencil]: [bool; 2]) {
        let strength = if target.format.is_integer() { 113.0 } else { 0.93 };
        let alpha = if target.format == Format::Rgb10A2Uint { 2.0 } else { strength };
        let depth = if depth { Load::Clear(0.137) } else { Load::Keep };
        let stencil = if stencil { Load::Clear(0xA5) } else { Load::Keep };
        self.clear(target, [strength, 0.0, strength, alpha], depth, stencil);
    }
}
