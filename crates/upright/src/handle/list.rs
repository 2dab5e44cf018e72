//! The draw list handle: the calls that were made on a `Draw`, with what they name kept alive.
//!
//! A list belongs to no device and is not checked until a pass runs it.

use super::bindings::Bindings;
use super::buffer::Buffer;
use super::color::Color;
use super::pipeline::Pipeline;
use super::resource::{OwnedResource, Resource};
use super::texture::Texture;
use crate::debug::debug_as;
use crate::gpu::{DrawListId, DropGuard, Dropped, Shared, lock};
use crate::limits;
use smol_str::SmolStr;
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use upright_core::{Error, MAX_UNIFORM_BYTES, Rect, error, try_reserve, used};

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
pub struct DrawList(pub(crate) Arc<ListBody>);

impl DrawList {
    pub(crate) fn new(body: ListBody) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(ListBody { id: DrawListId(NEXT.fetch_add(1, Relaxed)), ..body }))
    }
}

debug_as!(DrawList, |list| list.0.calls.len());

/// Where in the user's source a call was made.
pub(crate) type CallSite = &'static Location<'static>;

/// What a direct draw draws.
#[derive(Clone)]
pub(crate) struct DrawCall {
    /// Vertices, or indices if it is indexed.
    pub elements: Range<u32>,
    pub instances: Range<u32>,
    pub base_vertex: i32,
    pub indexed: bool,
}

pub(crate) enum Call {
    Pipeline(Pipeline),
    Bind(Bindings),
    Set(u32, u32, Box<OwnedResource>),
    SetNamed(Box<(SmolStr, OwnedResource)>),
    /// Bytes of the list's uniforms.
    Uniforms(Range<u32>),
    /// With the slot and the byte offset.
    VertexBuffer(u32, u32, Buffer),
    IndexBuffer(Buffer),
    State(StateCall),
    Draw(DrawCall),
}

/// The calls that name no resource.
pub(crate) enum StateCall {
    Viewport(Option<Rect>),
    Scissor(Option<Rect>),
    StencilReference(u8),
    BlendConstant(Color),
    ClearColor(Color),
    ClearDepth(f32),
    ClearStencil(u8),
    Reset,
}

#[derive(Default)]
pub(crate) struct ListBody {
    pub id: DrawListId,
    /// One for each device that has run it. They are dropped before what the calls hold.
    guards: Mutex<Vec<DropGuard>>,
    pub calls: Vec<(Call, CallSite)>,
    pub uniforms: Vec<u8>,
    pub error: Option<Error>,
    /// Whether a pass object's default `execute` was given it, which draws nothing.
    pub declined: bool,
}

impl ListBody {
    /// Room for a draw and its state, times the draws that a frame may have.
    const MOST_CALLS: usize = limits::DRAWS_PER_FRAME as usize * 4;

    #[inline(never)]
    pub fn push(&mut self, call: Call, site: CallSite) {
        used::LISTS.require();
        if self.calls.len() == Self::MOST_CALLS {
            return self.fail(too_many_draws(), site);
        }
        match try_reserve(&mut self.calls, 1) {
            Ok(()) => self.calls.push((call, site)),
            Err(error) => self.fail(error, site),
        }
    }

    pub fn push_resource(
        &mut self,
        group: u32,
        binding: u32,
        resource: &Resource<'_>,
        site: CallSite,
    ) {
        used::LISTS.require();
        match resource.to_owned_resource() {
            Ok(owned) => self.push(Call::Set(group, binding, Box::new(owned)), site),
            Err(error) => self.fail(error, site),
        }
    }

    #[inline(never)]
    pub fn push_uniforms(&mut self, bytes: &[u8], site: CallSite) {
        used::LISTS.require();
        if !uniforms_fit(bytes.len(), self.uniforms.len() / 16) {
            return self.fail(too_many_uniforms(bytes.len()), site);
        }
        if let Err(error) = try_reserve(&mut self.uniforms, bytes.len()) {
            return self.fail(error, site);
        }
        let start = self.uniforms.len() as u32;
        self.uniforms.extend_from_slice(bytes);
        self.push(Call::Uniforms(start..self.uniforms.len() as u32), site);
    }

    #[cold]
    pub fn fail(&mut self, error: Error, site: CallSite) {
        used::LISTS.require();
        if self.error.is_none() {
            let draws = self.calls.iter().filter(|(call, _)| matches!(call, Call::Draw(_)));
            let number = draws.count() as u32;
            self.error = Some(Whereabouts { what: "draw", number, site }.locate(&error));
        }
    }

    /// Every texture that it binds, perhaps several times.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let resources = self.calls.iter().flat_map(|(call, _)| match call {
            Call::Bind(bindings) => bindings.resources(),
            Call::Set(.., resource) => std::slice::from_ref(&**resource),
            Call::SetNamed(named) => std::slice::from_ref(&named.1),
            _ => &[],
        });
        resources.flat_map(OwnedResource::textures)
    }

    /// Has a device told when the list is dropped.
    pub fn report_drop_to(&self, shared: &Arc<Shared>) {
        let mut guards = lock(&self.guards);
        guards.retain(|guard| !guard.shared.is_gone.load(Relaxed));
        guards.push(DropGuard::new(shared, Dropped::List(self.id)));
    }
}

/// Which draw or dispatch of its pass an error is about, and where its call is.
#[derive(Clone, Copy)]
pub(crate) struct Whereabouts {
    pub what: &'static str,
    pub number: u32,
    pub site: CallSite,
}

impl Whereabouts {
    #[cold]
    pub fn locate(self, error: &Error) -> Error {
        let Self { what, number, site } = self;
        Error::from_arguments(error.kind(), format_args!("{what} {number} at {site}: {error}"))
    }
}

#[inline]
pub(crate) fn uniforms_fit(bytes: usize, chunks_so_far: usize) -> bool {
    bytes <= MAX_UNIFORM_BYTES as usize
        && chunks_so_far < limits::UNIFORM_BYTES_PER_FRAME as usize / 16
}

#[cold]
pub(crate) fn too_many_uniforms(bytes: usize) -> Error {
    error!(
        Limit,
        "{bytes} bytes of uniforms pass the {MAX_UNIFORM_BYTES} of a draw or the {} of a frame; \
         use a buffer",
        limits::UNIFORM_BYTES_PER_FRAME
    )
}

#[cold]
pub(crate) fn too_many_draws() -> Error {
    error!(
        Limit,
        "a frame or list holds at most {} draws; split it, or draw instances",
        limits::DRAWS_PER_FRAME
    )
}
