//! What resource handles share with their device, from any thread.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use upright_core::backend::Object;
use upright_core::{Result, ensure};

/// Something that its handles are finished with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Released {
    Object(Object),
    Texture(u32),
    Bindings(u32),
    Pipeline(u32),
}

#[derive(Default)]
pub(crate) struct Notices {
    /// Textures that were destroyed while handles remain.
    pub ended: Vec<u32>,
    pub released: Vec<Released>,
}

#[derive(Default)]
pub(crate) struct Totals {
    pub targets: AtomicUsize,
    pub bytes: AtomicU64,
}

pub(crate) static PROCESS: Totals =
    Totals { targets: AtomicUsize::new(0), bytes: AtomicU64::new(0) };

pub(crate) struct Shared {
    /// Never reused in a process.
    pub id: u32,
    pub wide_depth_stencil: bool,
    pub totals: Totals,
    /// Spare the device the lock while nothing has happened.
    pub any_ended: AtomicBool,
    pub any_released: AtomicBool,
    notices: Mutex<Notices>,
}

impl Shared {
    pub fn new(wide_depth_stencil: bool) -> Arc<Self> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Arc::new(Self {
            id: NEXT.fetch_add(1, Relaxed),
            wide_depth_stencil,
            totals: Totals::default(),
            any_ended: AtomicBool::new(false),
            any_released: AtomicBool::new(false),
            notices: Mutex::default(),
        })
    }

    pub fn notices(&self) -> MutexGuard<'_, Notices> {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn release(&self, what: Released) {
        let mut notices = self.notices();
        notices.released.push(what);
        self.any_released.store(true, Relaxed);
    }

    pub fn end_texture(&self, slot: u32) {
        let mut notices = self.notices();
        notices.ended.push(slot);
        self.any_ended.store(true, Relaxed);
    }

    /// Applies a change to this device's totals and to the process's.
    pub fn account(&self, change: impl Fn(&Totals)) {
        change(&self.totals);
        change(&PROCESS);
    }
}

/// Tells the device when the last clone of a handle is dropped.
pub(crate) struct Guard {
    shared: Arc<Shared>,
    what: Released,
}

impl Guard {
    pub fn new(shared: &Arc<Shared>, what: Released) -> Self {
        Self { shared: shared.clone(), what }
    }

    #[inline]
    pub fn shared(&self) -> &Shared {
        &self.shared
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.shared.release(self.what);
    }
}

#[inline]
pub(crate) fn check_device(owner: u32, device: u32, what: &str, name: &str) -> Result<()> {
    ensure!(
        owner == device,
        WrongDevice,
        "{what} \"{name}\" belongs to another device; make it again on this one"
    );
    Ok(())
}
