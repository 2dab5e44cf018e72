//! Draw lists: calls kept on any thread, and encoded once for each kind of pass that runs them.

use super::recorder::{Recorder, Shape, too_many_draws, too_many_uniforms, uniforms_fit};
use crate::device::State;
use crate::resource::Owned;
use crate::{Bindings, Buffer, Color, Draw, Pipeline, limits};
use rustc_hash::FxHashMap;
use std::mem::{swap, take};
use std::ops::Range;
use std::sync::{Arc, Weak};
use upright_core::backend::{GroupId, ListDesc, ListId, Object};
use upright_core::command::{Command, Stream};
use upright_core::plan::{Access, part_of};
use upright_core::{Error, Rect, Result, ensure, error};

/// Draws recorded once, on any thread, and run in any number of passes and frames.
///
/// A list owns its uniforms and keeps its resources alive. It sees later writes to them, and
/// follows their resizes. Running it again costs the same however long it is on Vulkan, and skips
/// all checks on GL. Errors in it come from the frames that run it.
///
/// ```no_run
/// # use upright::*;
/// # fn run(frame: &mut Frame<'_>, pass: &RenderPass, lit: Pipeline, city: Vec<Mesh>) {
/// let worker = std::thread::spawn(move || {
///     DrawList::record(|draw| {
///         draw.pipeline(&lit);
///         city.iter().for_each(|mesh| draw.mesh(mesh));
///     })
/// });
/// let list = worker.join().unwrap();
/// frame.run(pass, |draw| draw.list(&list));
/// # }
/// ```
#[derive(Clone)]
pub struct DrawList(Arc<ListBody>);

impl DrawList {
    /// Records a list. It cannot hold indirect draws, other lists or frame-local textures.
    pub fn record(record: impl FnOnce(&mut Draw<'_>)) -> Self {
        let mut body = ListBody::default();
        record(&mut Draw::in_list(&mut body));
        Self(Arc::new(body))
    }
}

crate::resource::debug_as!(DrawList, |list| list.0.calls.len());

/// One call of [`Draw`], with what it names kept alive.
pub(super) enum Call {
    Pipeline(Pipeline),
    Bind(Bindings),
    Set(u32, u32, Box<Owned>),
    /// Bytes of the list's uniforms.
    Uniforms(Range<u32>),
    VertexBuffer(u32, u32, Buffer),
    IndexBuffer(Buffer),
    Viewport(Option<Rect>),
    Scissor(Option<Rect>),
    StencilReference(u8),
    BlendConstant(Color),
    ClearColor(Color),
    ClearDepth(f32),
    ClearStencil(u8),
    /// Vertices or indices, instances, and whether it is indexed.
    Draw(Range<u32>, u32, bool),
    Indirect(Buffer, u32, bool),
    List(DrawList),
    Reset,
}

#[derive(Default)]
pub(super) struct ListBody {
    calls: Vec<Call>,
    uniforms: Vec<u8>,
    error: Option<Error>,
    pub declined: bool,
}

impl ListBody {
    /// Room for a draw and its state, times the draws that a frame may have.
    const MOST_CALLS: usize = limits::DRAWS_PER_FRAME as usize * 4;

    #[inline]
    pub fn push(&mut self, call: Call) {
        match call {
            Call::Indirect(..) | Call::List(_) => {
                self.fail(error!(
                    Invalid,
                    "it cannot hold an indirect draw or another list; make that call in the pass"
                ));
            }
            _ if self.calls.len() == Self::MOST_CALLS => self.fail(too_many_draws()),
            call => self.calls.push(call),
        }
    }

    pub fn push_uniforms(&mut self, bytes: &[u8]) {
        if !uniforms_fit(bytes.len(), self.uniforms.len() / 16) {
            return self.fail(too_many_uniforms(bytes.len()));
        }
        let start = self.uniforms.len() as u32;
        self.uniforms.extend_from_slice(bytes);
        self.push(Call::Uniforms(start..self.uniforms.len() as u32));
    }

    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}

/// A list as the driver holds it for one kind of pass.
struct Encoding {
    signature: u32,
    size: [u32; 2],
    epoch: u32,
    /// What it reaches of textures that the GPU writes, and each one's birth.
    accesses: Vec<Access>,
    births: Vec<u64>,
    draws: u32,
    writes_stencil: bool,
    id: ListId,
    groups: Vec<GroupId>,
    used: u64,
}

impl Encoding {
    fn release(&self, dying: &mut Vec<Object>) {
        dying.push(Object::List(self.id));
        dying.extend(self.groups.iter().copied().map(Object::Group));
    }
}

/// Encodings by the address of their list, which the weak handle keeps from being reused.
#[derive(Default)]
pub(crate) struct Lists(FxHashMap<usize, (Weak<ListBody>, Vec<Encoding>)>);

impl Lists {
    /// A living list keeps its latest encodings, however long it rests.
    pub fn evict(&mut self, before: u64, dying: &mut Vec<Object>) {
        self.0.retain(|_, (list, encodings)| {
            let latest = encodings.iter().map(|encoding| encoding.used).max().unwrap_or(0);
            let before = if list.strong_count() == 0 || before == u64::MAX {
                u64::MAX
            } else {
                before.min(latest)
            };
            encodings
                .extract_if(.., |encoding| encoding.used < before)
                .for_each(|aged| aged.release(dying));
            !encodings.is_empty()
        });
    }
}

impl Recorder<'_> {
    pub fn replay(&mut self, call: &Call, uniforms: &[u8]) {
        let mut result = Ok(());
        match call {
            Call::Pipeline(pipeline) => self.set_pipeline(pipeline),
            Call::Bind(bindings) => self.bind(bindings),
            Call::Set(group, binding, owned) => {
                result = self.set(*group, *binding, &owned.resource())
            }
            Call::Uniforms(bytes) => self.set_uniforms(part_of(uniforms, bytes)),
            Call::VertexBuffer(slot, offset, buffer) => {
                self.set_vertex_buffer(*slot, buffer, *offset)
            }
            Call::IndexBuffer(buffer) => self.set_index_buffer(buffer),
            Call::Viewport(rect) => self.set_viewport(*rect),
            Call::Scissor(rect) => self.set_scissor(*rect),
            Call::StencilReference(reference) => self.set_stencil_reference(*reference),
            Call::BlendConstant(color) => self.set_blend_constant(*color),
            Call::ClearColor(color) => result = self.clear(Some(*color), None, None),
            Call::ClearDepth(depth) => result = self.clear(None, Some(*depth), None),
            Call::ClearStencil(stencil) => result = self.clear(None, None, Some(*stencil)),
            Call::Draw(elements, instances, indexed) => {
                self.draw(elements.clone(), *instances, *indexed)
            }
            Call::Indirect(buffer, offset, indexed) => {
                result = self.draw_indirect(buffer, *offset, *indexed)
            }
            Call::List(_) if self.error.is_some() => {}
            Call::List(list) => {
                result = self.run_list(list).map_err(|error| {
                    Error::from_arguments(error.kind(), format_args!("a draw list: {error}"))
                });
            }
            Call::Reset => self.reset(),
        }
        self.attempt(result);
    }

    fn run_list(&mut self, list: &DrawList) -> Result<()> {
        self.state.notice_destruction();
        let address = Arc::as_ptr(&list.0) as usize;
        let entry = self
            .state
            .lists
            .0
            .entry(address)
            .or_insert_with(|| (Arc::downgrade(&list.0), Vec::new()));
        let mut encodings = take(&mut entry.1);
        let ran = self.run_encoding(&list.0, &mut encodings);
        self.state.lists.0.entry(address).and_modify(|entry| entry.1 = encodings);
        ran
    }

    fn run_encoding(&mut self, list: &ListBody, encodings: &mut Vec<Encoding>) -> Result<()> {
        let (state, Shape { signature, size, .. }) = (&mut *self.state, &self.shape);
        let suits =
            |encoding: &Encoding| (encoding.signature, encoding.size) == (*signature, *size);
        let is_current = |encoding: &Encoding| {
            let mut images = encoding.accesses.iter().zip(&encoding.births);
            encoding.epoch == state.groups.epoch
                && images.all(|(access, birth)| state.memory.still_lives(access.image, *birth))
        };
        let mut found = encodings.iter().position(suits);
        if let Some(stale) = found.take_if(|index| !is_current(&encodings[*index])) {
            encodings.swap_remove(stale).release(&mut state.dying);
        }
        if found.is_none() {
            encodings.push(state.encode(list, Shape { attachments: 0..0, ..self.shape.clone() })?);
        }
        let last = encodings.len() - 1;
        let encoding = &mut encodings[found.unwrap_or(last)];
        encoding.used = state.clock;
        self.check_feedback(&encoding.accesses)?;
        self.count_draws(encoding.draws.max(1))?;
        self.state.recording.accesses.extend_from_slice(&encoding.accesses);
        self.recorded.draws += encoding.draws;
        self.recorded.writes_stencil |= encoding.writes_stencil;
        self.recorded.has_lists = true;
        self.push(Command::List(encoding.id));
        self.emit_everything_again();
        Ok(())
    }
}

impl State {
    /// Replays a list through a recorder of its own, with the open pass's tables set aside.
    fn encode(&mut self, list: &ListBody, shape: Shape) -> Result<Encoding> {
        if let Some(error) = &list.error {
            return Err(error.clone());
        }
        let (mut frame, mut stream, mut accesses) =
            (super::OpenFrame::default(), Stream::default(), Vec::new());
        stream.commands.reserve(list.calls.len());
        let mut exchange = |state: &mut Self| {
            swap(&mut state.frame, &mut frame);
            swap(&mut state.submission.stream, &mut stream);
            swap(&mut state.recording.accesses, &mut accesses);
            state.groups.forget_pass();
        };
        exchange(self);
        let mut recorder = Recorder::new(self, shape.clone());
        list.calls.iter().for_each(|call| recorder.replay(call, &list.uniforms));
        let recorded = recorder.end_span();
        exchange(self);
        let recorded = recorded?;
        let mut seen = rustc_hash::FxHashSet::default();
        accesses.retain(|access: &Access| {
            seen.insert((access.image, access.levels.clone(), access.layers.clone()))
        });
        for access in &accesses {
            let image = &self.contents[access.image];
            ensure!(
                !image.local,
                Invalid,
                "it cannot hold the frame-local texture \"{}\"; draw that in the pass",
                image.name
            );
        }
        let mut groups = Vec::new();
        let id = self.create_list(&frame, stream, &shape, &mut groups);
        let id =
            id.inspect_err(|_| self.dying.extend(groups.iter().copied().map(Object::Group)))?;
        Ok(Encoding {
            signature: shape.signature,
            size: shape.size,
            epoch: self.groups.epoch,
            births: accesses.iter().map(|access| self.memory.birth(access.image)).collect(),
            accesses,
            draws: recorded.draws,
            writes_stencil: recorded.writes_stencil,
            id,
            groups,
            used: self.clock,
        })
    }

    fn create_list(
        &mut self,
        frame: &super::OpenFrame,
        mut stream: Stream,
        shape: &Shape,
        groups: &mut Vec<GroupId>,
    ) -> Result<ListId> {
        for late in &frame.late {
            groups.push(self.create_group(late.layout, part_of(&frame.wanted, &late.entries))?);
        }
        for (command, late) in &frame.late_binds {
            if let Command::Bind(_, group) = &mut stream.commands[*command as usize] {
                *group = groups[*late as usize];
            }
        }
        let signature = &self.pipelines.signatures[shape.signature as usize];
        let id = self.driver.create_list(ListDesc {
            stream,
            colors: signature.colors.iter().map(|format| format.stored()).collect(),
            depth: signature.depth,
            samples: signature.samples,
            size: shape.size,
            flipped: shape.orientation.flipped,
            views: 1,
        });
        self.note_loss(id)
    }
}
