//! Which image stands behind each texture, what depends on that, and who shares hidden samples.

use crate::gpu::{BindingsId, DrawListId, TextureId};
use crate::handle::texture::{Backing, Texture, TextureInner, destroyed};
use smol_str::SmolStr;
use std::ops::Range;
use std::sync::{Arc, Weak};
use upright_core::plan::ImageKey;
use upright_core::{Map, Result, RowOrder, Set, Table};

pub(crate) struct TextureSlot {
    /// `None` once destroyed.
    pub image: Option<ImageKey>,
    /// What messages call it.
    pub name: SmolStr,
    /// Whether passes may write it, so that the planner must hear of each use. Once an untracked
    /// texture is readable it stays so, and draws bind it without a word to the planner.
    pub tracked: bool,
    /// Whether what makes an untracked texture readable has been recorded.
    pub initialized: bool,
    pub dependents: Set<Dependent>,
    /// For hidden samples that targets may share, the key of their first layer.
    pub samples_key: Option<SamplesKey>,
    /// Whether another texture has taken its image over, and will retire that.
    pub lends_image: bool,
}

impl TextureSlot {
    #[inline]
    pub fn live_image(&self) -> Result<ImageKey> {
        self.image.ok_or_else(|| destroyed(&self.name))
    }
}

/// What must change when a texture gets another image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Dependent {
    Bindings(BindingsId),
    List(DrawListId),
    /// Its hidden samples, which follow its size.
    Samples(TextureId),
}

/// Targets that agree on all of this draw into the same hidden samples.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SamplesKey {
    pub texture: TextureId,
    pub reinterpreted: bool,
    pub level: u32,
    pub layer: u16,
    pub samples: u32,
    pub row_order: RowOrder,
}

#[derive(Default)]
pub(crate) struct Textures {
    pub slots: Table<TextureSlot, TextureId>,
    /// For each layer, its samples and the layer of those. Only targets keep samples alive.
    samples: Map<SamplesKey, (TextureId, Weak<TextureInner>, u16)>,
}

impl Textures {
    /// The hidden samples of one layer, if a live target has them, and the layer of those.
    pub fn find_samples(&self, key: &SamplesKey) -> Option<(Texture, u16)> {
        let (_, samples, layer) = self.samples.get(key)?;
        let samples = samples.upgrade().map(Texture::of).filter(|it| !it.is_destroyed())?;
        Some((samples, *layer))
    }

    /// Offers new hidden samples to later targets, for each layer that they cover from the key's on.
    pub fn share_samples(&mut self, key: SamplesKey, samples: &Texture) {
        for index in 0..samples.depth() as u16 {
            let entry = (samples.id(), Arc::downgrade(&samples.inner), index);
            self.samples.insert(SamplesKey { layer: key.layer + index, ..key }, entry);
        }
        self.slots[samples.id()].samples_key = Some(key);
        if samples.inner.backing != Backing::Local {
            self.add_dependent(key.texture, Dependent::Samples(samples.id()));
        }
    }

    /// Stops offering hidden samples to new targets. Entries that newer samples hold are left.
    pub fn unshare_samples(&mut self, id: TextureId, key: SamplesKey, layers: Range<u16>) {
        self.remove_dependent(key.texture, Dependent::Samples(id));
        for key in layers.map(|index| SamplesKey { layer: key.layer + index, ..key }) {
            if self.samples.get(&key).is_some_and(|entry| entry.0 == id) {
                self.samples.remove(&key);
            }
        }
    }

    pub fn add_dependent(&mut self, id: TextureId, dependent: Dependent) {
        self.slots.get_mut(id).map(|slot| slot.dependents.insert(dependent));
    }

    pub fn remove_dependent(&mut self, id: TextureId, dependent: Dependent) {
        self.slots.get_mut(id).map(|slot| slot.dependents.remove(&dependent));
    }
}
