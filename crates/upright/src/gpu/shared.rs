//! What a device shares with its handles, which may be on any thread: its capabilities, the ids of
//! its resources, its totals, and the queue through which handles say that they are gone.
//!
//! An id is freed only by the device's thread, once nothing recorded or submitted can name it.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use upright_core::backend::{BufferId, SamplerId};
use upright_core::{Caps, Error, FreeList, Result, define_ids, error};

define_ids! {
    /// Never reused in a process.
    pub(crate) DeviceId,
    pub(crate) TextureId,
    /// A user's pipeline. The driver has one of its own for each kind of target.
    pub(crate) PipelineIndex,
    /// A kind of target.
    pub(crate) SignatureId,
}

/// Never zero, so that every draw can compare an `Option` of it as one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BindingsId(NonZeroU32);

impl BindingsId {
    /// A small number for a table of its own.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

impl From<u32> for BindingsId {
    fn from(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }
}

impl From<BindingsId> for u32 {
    #[inline]
    fn from(id: BindingsId) -> Self {
        id.0.get() - 1
    }
}

/// A draw list. Lists belong to no device, so this is never reused in a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DrawListId(pub u64);

/// Something whose last handle has been dropped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Dropped {
    Buffer(BufferId),
    Sampler(SamplerId),
    Texture(TextureId),
    Bindings(BindingsId),
    /// With the hash under which equal pipelines find it.
    Pipeline(PipelineIndex, u64),
    List(DrawListId),
}

#[derive(Default)]
pub(crate) struct Ids {
    pub buffers: FreeList,
    pub samplers: FreeList,
    pub textures: FreeList,
    pub pipelines: FreeList,
}

#[derive(Default)]
pub(crate) struct Totals {
    pub targets: AtomicUsize,
    pub bytes: AtomicU64,
}

pub(crate) static PROCESS: Totals =
    Totals { targets: AtomicUsize::new(0), bytes: AtomicU64::new(0) };

/// Locks a mutex whose data is whole after any panic, as that of every mutex here is.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Messages for the device's thread, which takes no lock while there are none.
pub(crate) struct Inbox<T> {
    any: AtomicBool,
    messages: Mutex<Vec<T>>,
}

impl<T> Default for Inbox<T> {
    fn default() -> Self {
        Self { any: AtomicBool::new(false), messages: Mutex::default() }
    }
}

impl<T> Inbox<T> {
    pub fn send(&self, message: T) {
        let mut messages = lock(&self.messages);
        messages.push(message);
        self.any.store(true, Relaxed);
    }

    #[inline]
    pub fn has_any(&self) -> bool {
        self.any.load(Relaxed)
    }

    /// Exchanges the messages for an empty vector, so that neither side allocates anew.
    pub fn receive(&self, empty: &mut Vec<T>) {
        let mut messages = lock(&self.messages);
        std::mem::swap(&mut *messages, empty);
        self.any.store(false, Relaxed);
    }
}

pub(crate) struct Shared {
    pub id: DeviceId,
    /// What users may do. In portable mode the driver can do more.
    pub caps: Caps,
    pub totals: Totals,
    pub ids: Mutex<Ids>,
    /// Textures that were destroyed while handles remain.
    pub destroyed: Inbox<TextureId>,
    pub dropped: Inbox<Dropped>,
    /// Whether the device has been dropped or lost.
    pub is_gone: AtomicBool,
}

impl Shared {
    pub fn new(caps: Caps) -> Arc<Self> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Arc::new(Self {
            id: DeviceId(NEXT.fetch_add(1, Relaxed)),
            caps,
            totals: Totals::default(),
            ids: Mutex::default(),
            destroyed: Inbox::default(),
            dropped: Inbox::default(),
            is_gone: AtomicBool::new(false),
        })
    }

    /// Applies a change to this device's totals and to the process's.
    pub fn account(&self, change: impl Fn(&Totals)) {
        change(&self.totals);
        change(&PROCESS);
    }
}

/// Tells the device when the last clone of a handle is dropped.
pub(crate) struct DropGuard {
    pub shared: Arc<Shared>,
    what: Dropped,
}

impl DropGuard {
    pub fn new(shared: &Arc<Shared>, what: Dropped) -> Self {
        Self { shared: shared.clone(), what }
    }
}

impl Drop for DropGuard {
    fn drop(&mut self) {
        self.shared.dropped.send(self.what);
    }
}

#[inline]
pub(crate) fn check_device(owner: DeviceId, user: DeviceId, what: &str, name: &str) -> Result<()> {
    if owner == user { Ok(()) } else { Err(wrong_device(what, name)) }
}

#[cold]
pub(crate) fn wrong_device(what: &str, name: &str) -> Error {
    error!(WrongDevice, "{what} \"{name}\" belongs to another device; make it again on this one")
}
