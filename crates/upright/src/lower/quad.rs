//! Passes of the library's own: attachments, and built-in shaders over all of them.

use super::{Lowering, Surface};
use crate::builtin::Builtin;
use crate::resource::{NO_LAYOUT, Signature};
use upright_core::backend::{Entry, View};
use upright_core::command::{ClearColor, Command};
use upright_core::step::{ColorAttachment, DepthAttachment, Load, Render, Step};
use upright_core::{Orientation, Origin, Result};

/// The attachments of such a pass. All is stored.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub color: Option<(Surface, ColorAttachment)>,
    pub depth: Option<(Surface, DepthAttachment)>,
}

impl Output {
    pub fn color(surface: Surface, load: Load<ClearColor>) -> Self {
        let color = ColorAttachment { target: surface.at, load, store: true, resolve: None };
        Self { color: Some((surface, color)), depth: None }
    }

    pub fn depth(surface: Surface, depth_load: Load<f32>, stencil_load: Load<u8>) -> Self {
        let stencil_store = surface.format.has_stencil();
        let stencil_load = if stencil_store { stencil_load } else { Load::DontCare };
        let depth = DepthAttachment {
            target: surface.at,
            depth_load,
            depth_store: true,
            stencil_load,
            stencil_store,
            resolve: None,
            sampled: false,
        };
        Self { color: None, depth: Some((surface, depth)) }
    }

    /// For a shader that writes every colour or depth. Stencil is kept.
    pub fn overwriting(surface: Surface) -> Self {
        if surface.format.is_depth() {
            Self::depth(surface, Load::DontCare, Load::Keep)
        } else {
            Self::color(surface, Load::DontCare)
        }
    }

    fn any(&self) -> Surface {
        self.color
            .map(|color| color.0)
            .or(self.depth.map(|depth| depth.0))
            .expect("an output has an attachment")
    }
}

impl Surface {
    /// Its level, with every layer.
    pub fn entry(&self) -> Entry {
        Entry::Image(View {
            image: self.at.image,
            kind: self.kind,
            layer: 0,
            first_level: self.at.level as u8,
            levels: 1,
            reinterpreted: false,
        })
    }
}

impl Lowering<'_> {
    /// A pass that only clears or resolves.
    pub(super) fn empty_pass(&mut self, output: Output) {
        self.own_pass(output, self.state.submission.stream.position());
    }

    /// A pass of the commands from `first` on.
    pub(super) fn own_pass(&mut self, output: Output, first: u32) {
        let submission = &mut self.state.submission;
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
        }));
    }

    /// A pass of one draw.
    pub(super) fn quad_pass(
        &mut self,
        output: Output,
        builtin: Builtin,
        sources: &[Entry],
        job: &[u32],
    ) -> Result<()> {
        let first = self.state.submission.stream.position();
        self.quad(&output, builtin, sources, job)?;
        self.own_pass(output, first);
        Ok(())
    }

    /// The commands of one draw. The shaders count stored rows, so nothing is flipped.
    pub(super) fn quad(
        &mut self,
        output: &Output,
        builtin: Builtin,
        sources: &[Entry],
        job: &[u32],
    ) -> Result<()> {
        let signature = self.state.pipelines.intern(&Signature {
            colors: output.color.iter().map(|color| color.0.format).collect(),
            depth: output.depth.map(|depth| depth.0.format),
            samples: output.any().samples,
            orientation: Orientation::new(Origin::Native, self.state.caps.native_row_order()),
        });
        self.call_builtin(
            builtin,
            signature,
            sources,
            job,
            Command::Draw { first: 0, count: 3, instances: 1, first_instance: 0 },
        )
    }

    pub(super) fn call_builtin(
        &mut self,
        builtin: Builtin,
        signature: u32,
        sources: &[Entry],
        job: &[u32],
        call: Command,
    ) -> Result<()> {
        let state = &mut *self.state;
        let slot = state.builtin_pipeline(builtin)?;
        let pipeline = state.pipeline_variant(slot, signature)?;
        let layout = state.pipelines.slots[slot].layouts[0];
        let group = (layout != NO_LAYOUT)
            .then(|| state.groups.cached(&mut *state.driver, layout, sources, state.clock));
        let stream = &mut state.submission.stream;
        let uniforms = stream.push_uniforms(bytemuck::cast_slice(job));
        stream.commands.push(Command::Pipeline(pipeline));
        stream.commands.extend(group.transpose()?.map(|group| Command::Bind(0, group)));
        stream.commands.extend([Command::Uniforms(uniforms), call]);
        Ok(())
    }
}
