//! The commands for what has changed since the last draw.

use super::*;
use crate::resource::NO_LAYOUT;
use upright_core::{bail, ensure};

/// GL counts in signed integers.
const MOST_ELEMENTS: u32 = i32::MAX as u32;

impl Recorder<'_> {
    /// Emits what has changed; false if a draw cannot follow.
    #[inline(always)]
    pub fn prepare(&mut self) -> bool {
        (self.dirty & STATE == 0 || self.prepare_state()) && self.emit_bindings()
    }

    #[inline(always)]
    fn emit_bindings(&mut self) -> bool {
        let Fresh { bind, uniforms } = std::mem::take(&mut self.fresh);
        let fresh = bind.map_or(0, |group| 1 << group) | if uniforms { UNIFORMS } else { 0 };
        // An item has uniforms, so with a pipeline that takes none, they stay dirty.
        let dirty =
            (std::mem::replace(&mut self.dirty, UNIFORMS & !self.needs) | fresh) & self.needs;
        let mut groups = dirty & GROUPS;
        while groups != 0 {
            let group = groups.trailing_zeros() as usize % MAX_GROUPS;
            groups &= groups - 1;
            match self.shortcut(group) {
                Some(id) => self.push(Command::Bind(group as u32, id)),
                None if self.bind_slowly(group) => {}
                None => return false,
            }
        }
        if dirty & UNIFORMS != 0 {
            // Up to the next multiple of 16, a surplus is taken for padding.
            let suitable = self.uniforms_needed..=self.uniforms_needed.next_multiple_of(16);
            if !suitable.contains(&self.uniforms_length) {
                self.refuse_uniforms();
                return false;
            }
            self.push(Command::Uniforms(self.uniforms_at));
        }
        true
    }

    #[cold]
    fn refuse_uniforms(&mut self) {
        self.fail(self.state.pipelines.slots[self.pipeline].refuse_uniforms(self.uniforms_length));
    }

    #[inline(never)]
    pub(super) fn prepare_state(&mut self) -> bool {
        if self.error.is_none() {
            let emitted = self.emit_state();
            self.attempt(emitted);
        }
        self.error.is_none()
    }

    #[inline]
    fn emit_state(&mut self) -> Result<()> {
        if self.dirty & PIPELINE != 0 {
            self.emit_pipeline()?;
        }
        if self.dirty & VERTICES != 0 {
            self.emit_vertex_buffers()?;
        }
        if let (Some((buffer, format)), true) = (self.indices, self.dirty & INDICES != 0) {
            self.push(Command::IndexBuffer(buffer, format));
        }
        if self.dirty & RECTANGLES != 0 {
            if !self.viewport.is_empty() {
                self.push(Command::Viewport(self.viewport));
            }
            // GL lets points and lines spill over the viewport's edge.
            self.push(Command::Scissor(self.scissor.intersect(self.viewport)));
        }
        if self.dirty & REFERENCE != 0 {
            self.push(Command::StencilReference(self.reference));
        }
        if self.dirty & CONSTANT != 0 {
            self.push(Command::BlendConstant(self.constant));
        }
        self.dirty &= !STATE;
        Ok(())
    }

    fn emit_pipeline(&mut self) -> Result<()> {
        ensure!(
            self.pipeline != NONE,
            MissingBinding,
            "no pipeline is set; call pipeline(..) first"
        );
        let id = self.state.pipeline_variant(self.pipeline, self.shape.signature)?;
        self.push(Command::Pipeline(id));
        let pipeline = &self.state.pipelines.slots[self.pipeline];
        self.uniforms_needed = pipeline.uniform_size;
        self.needs = if pipeline.uniform_size > 0 { UNIFORMS } else { 0 };
        for (group, layout) in pipeline.layouts.iter().enumerate() {
            self.needs |= u32::from(*layout != NO_LAYOUT) << group;
        }
        self.recorded.writes_stencil |= pipeline.key.raster.stencil.is_some();
        self.careful |= !pipeline.split_pairs.is_empty();
        self.choose_keys();
        self.dirty |= GROUPS | UNIFORMS | VERTICES;
        Ok(())
    }

    fn emit_vertex_buffers(&mut self) -> Result<()> {
        (self.most_vertices, self.most_instances) = (MOST_ELEMENTS, MOST_ELEMENTS);
        let pipeline = &self.state.pipelines.slots[self.pipeline];
        for need in &pipeline.vertex_needs {
            let Some(VertexSource { buffer, offset, bytes, element }) = self.vertices[need.slot]
            else {
                bail!(
                    MissingBinding,
                    "pipeline \"{}\": nothing is bound to vertex slot {}; call vertex_buffer(..) \
                     or mesh(..), or for a quad use Pipeline::quad",
                    pipeline.key.name,
                    need.slot
                );
            };
            ensure!(
                need.stride == element || need.stride.is_multiple_of(element),
                Binding,
                "pipeline \"{}\": vertex slot {} steps by {} bytes, and its buffer has items of \
                 {element}; give one vertex per item, and list even the attributes that go unread",
                pipeline.key.name,
                need.slot,
                need.stride
            );
            let elements =
                bytes.checked_sub(need.extent).map_or(0, |spare| spare / need.stride + 1);
            let most =
                if need.per_instance { &mut self.most_instances } else { &mut self.most_vertices };
            *most = elements.min(*most);
            if self.stale_vertices & 1 << need.slot != 0 {
                self.stale_vertices &= !(1 << need.slot);
                self.state.submission.stream.commands.push(Command::VertexBuffer(
                    need.slot as u32,
                    buffer,
                    offset,
                ));
            }
        }
        Ok(())
    }
}
