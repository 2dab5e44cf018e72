//! The handles of frame-local targets. Their allocations are reused, so a steady frame makes none.

use crate::device::State;
use crate::resource::TextureInner;
use crate::target::TargetInner;
use crate::{RenderTarget, Texture};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Locals {
    targets: Recycler<TargetInner>,
    textures: Recycler<TextureInner>,
}

impl Locals {
    pub fn target(&mut self, inner: TargetInner) -> RenderTarget {
        RenderTarget(self.targets.make(inner))
    }

    pub fn texture(&mut self, inner: TextureInner) -> Texture {
        Texture(self.textures.make(inner))
    }

    pub fn count(&self) -> usize {
        self.targets.live.len()
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

impl State {
    pub fn end_locals(&mut self) {
        if self.frame.standalone && self.locals.textures.live.is_empty() && self.locals.count() == 0
        {
            return;
        }
        let mut locals = std::mem::take(&mut self.locals);
        for target in &locals.targets.live {
            target.end();
        }
        for texture in &locals.textures.live {
            let texture = Texture(texture.clone());
            texture.mark_destroyed();
            self.end_texture(texture.slot());
        }
        // A target holds its textures, so it lets go first.
        locals.targets.turn(|target| {
            target.colors.clear();
            target.depth = None;
        });
        locals.textures.turn(|_| {});
        self.locals = locals;
    }
}

struct Recycler<T> {
    live: Vec<Arc<T>>,
    /// Ended, but perhaps still held by their user or by a pass; with the frames waited.
    waiting: Vec<(Arc<T>, u8)>,
    free: Vec<Arc<T>>,
}

impl<T> Default for Recycler<T> {
    fn default() -> Self {
        Self { live: Vec::new(), waiting: Vec::new(), free: Vec::new() }
    }
}

impl<T> Recycler<T> {
    fn make(&mut self, value: T) -> Arc<T> {
        let mut spare = self.free.pop();
        let handle = match spare.as_mut().and_then(Arc::get_mut) {
            Some(old) => {
                *old = value;
                spare.expect("just written")
            }
            None => Arc::new(value),
        };
        self.live.push(handle.clone());
        handle
    }

    fn turn(&mut self, empty: impl Fn(&mut T)) {
        const PATIENCE: u8 = 3;
        let demand = self.live.len();
        self.waiting.extend(self.live.drain(..).map(|handle| (handle, 0)));
        let settled = self.waiting.extract_if(.., |(handle, waited)| {
            *waited += 1;
            *waited > PATIENCE || Arc::get_mut(handle).is_some()
        });
        for (mut handle, _) in settled {
            if let Some(value) = Arc::get_mut(&mut handle) {
                empty(value);
                self.free.push(handle);
            }
        }
        self.free.truncate(demand * usize::from(PATIENCE));
    }
}
