//! The handles of frame-local targets. Their allocations are reused, so a steady frame makes none.

use crate::gpu::TextureId;
use crate::handle::target::{RenderTarget, TargetInner};
use crate::handle::texture::{Texture, TextureInner};
use std::sync::Arc;
use upright_core::used;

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
        Texture::of(self.textures.make(inner))
    }

    pub fn count(&self) -> usize {
        self.targets.live.len()
    }

    pub fn is_empty(&self) -> bool {
        self.targets.live.is_empty() && self.textures.live.is_empty()
    }

    /// Whether it does not even keep an allocation for reuse.
    pub fn holds_nothing(&self) -> bool {
        self.targets.holds_nothing() && self.textures.holds_nothing()
    }

    /// Destroys every handle of this frame, and has `end_texture` retire each one's image.
    pub fn end_frame(&mut self, mut end_texture: impl FnMut(TextureId)) {
        for target in &self.targets.live {
            target.end();
        }
        for texture in self.textures.live.iter().cloned().map(Texture::of) {
            texture.mark_destroyed();
            end_texture(texture.id());
        }
        // A target holds its textures, so it lets go first.
        self.targets.recycle(|target| {
            target.colors.clear();
            target.depth = None;
        });
        self.textures.recycle(|_| {});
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
    fn holds_nothing(&self) -> bool {
        self.live.is_empty() && self.waiting.is_empty() && self.free.is_empty()
    }

    fn make(&mut self, value: T) -> Arc<T> {
        used::LOCALS.require();
        let mut reused = self.free.pop();
        let handle = match reused.as_mut().and_then(Arc::get_mut) {
            Some(old) => {
                *old = value;
                reused.expect("just written")
            }
            None => Arc::new(value),
        };
        self.live.push(handle.clone());
        handle
    }

    /// Moves to the free list the ended handles that nobody else holds, once `empty` has run on them.
    fn recycle(&mut self, empty: impl Fn(&mut T)) {
        const MOST_FRAMES_HELD: u8 = 3;
        let demand = self.live.len();
        self.waiting.extend(self.live.drain(..).map(|handle| (handle, 0)));
        let done = self.waiting.extract_if(.., |(handle, waited)| {
            *waited += 1;
            *waited > MOST_FRAMES_HELD || Arc::get_mut(handle).is_some()
        });
        for (mut handle, _) in done {
            if let Some(value) = Arc::get_mut(&mut handle) {
                empty(value);
                self.free.push(handle);
            }
        }
        self.free.truncate(demand * usize::from(MOST_FRAMES_HELD));
    }
}
