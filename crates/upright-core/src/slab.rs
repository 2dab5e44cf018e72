//! Tables of values under small typed ids.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A type that indexes a [`Table`] or [`Slab`]. [`define_ids!`](crate::define_ids) makes them.
pub trait Id: Copy + From<u32> + Into<u32> {}

impl<I: Copy + From<u32> + Into<u32>> Id for I {}

/// Defines [`Id`] types: `define_ids! { pub TextureId, pub PipelineId, }`.
#[macro_export]
macro_rules! define_ids {
    ($($(#[$doc:meta])* $visibility:vis $id:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility struct $id(pub u32);

        impl From<u32> for $id {
            #[inline]
            fn from(index: u32) -> Self {
                Self(index)
            }
        }

        impl From<$id> for u32 {
            #[inline]
            fn from(id: $id) -> Self {
                id.0
            }
        }
    )+};
}

/// Values under ids that the caller chooses. Indexing a vacant id is a bug, and panics.
#[derive(Debug)]
pub struct Table<T, I> {
    slots: Vec<Option<T>>,
    id: PhantomData<I>,
}

impl<T, I> Default for Table<T, I> {
    fn default() -> Self {
        Self { slots: Vec::new(), id: PhantomData }
    }
}

impl<T, I: Id> Table<T, I> {
    /// Stores a value under an id.
    pub fn insert(&mut self, id: I, value: T) {
        let index = id.into() as usize;
        while self.slots.len() <= index {
            self.slots.push(None);
        }
        self.slots[index] = Some(value);
    }

    /// Takes the value out, if there is one.
    pub fn remove(&mut self, id: I) -> Option<T> {
        self.slots.get_mut(id.into() as usize)?.take()
    }

    /// The value, if there is one.
    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.slots.get(id.into() as usize)?.as_ref()
    }

    /// The value to change, if there is one.
    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.slots.get_mut(id.into() as usize)?.as_mut()
    }

    /// Every id and value.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        (0..).zip(&self.slots).filter_map(|(index, slot)| Some((I::from(index), slot.as_ref()?)))
    }

    /// Every value, to change.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten()
    }

    /// Takes every value out.
    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        self.slots.drain(..).flatten()
    }
}

impl<T, I: Id> Index<I> for Table<T, I> {
    type Output = T;
    #[inline]
    fn index(&self, id: I) -> &T {
        self.get(id).unwrap_or_else(|| vacant())
    }
}

impl<T, I: Id> IndexMut<I> for Table<T, I> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        self.get_mut(id).unwrap_or_else(|| vacant())
    }
}

/// Out of line, since tables are indexed in hundreds of places.
#[cold]
#[inline(never)]
fn vacant() -> ! {
    panic!("an id names no value")
}

/// Hands out small ids, and reuses those that are given back.
#[derive(Debug, Default)]
pub struct FreeList {
    next: u32,
    free: Vec<u32>,
}

impl FreeList {
    /// An id that is not in use.
    pub fn allocate<I: Id>(&mut self) -> I {
        I::from(self.free.pop().unwrap_or_else(|| {
            self.next += 1;
            self.next - 1
        }))
    }

    /// Takes an id back.
    pub fn free(&mut self, id: impl Id) {
        self.free.push(id.into());
    }
}

/// A [`Table`] that chooses the ids itself.
#[derive(Debug)]
pub struct Slab<T, I = u32> {
    table: Table<T, I>,
    ids: FreeList,
}

impl<T, I> Default for Slab<T, I> {
    fn default() -> Self {
        Self { table: Table::default(), ids: FreeList::default() }
    }
}

impl<T, I: Id> Slab<T, I> {
    /// Stores a value and returns its id.
    pub fn insert(&mut self, value: T) -> I {
        let id = self.ids.allocate();
        self.table.insert(id, value);
        id
    }

    /// Takes a value out and frees its id.
    pub fn remove(&mut self, id: I) -> T {
        self.ids.free(id);
        self.table.remove(id).expect("an occupied slot")
    }

    /// The value to change, if there is one.
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.table.get_mut(id)
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.ids.next as usize - self.ids.free.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every id and value.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.table.iter()
    }

    /// Every value, to change.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.table.values_mut()
    }

    /// Takes every value out.
    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        self.ids = FreeList::default();
        self.table.drain()
    }
}

impl<T, I: Id> Index<I> for Slab<T, I> {
    type Output = T;
    #[inline]
    fn index(&self, id: I) -> &T {
        &self.table[id]
    }
}

impl<T, I: Id> IndexMut<I> for Slab<T, I> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.table[id]
    }
}
