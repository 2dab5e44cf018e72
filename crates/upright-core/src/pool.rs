//! The one pool, for everything that is recycled or cached: images, staging buffers, bind groups.
//!
//! What the last frame used is its working set, and always stays. All else goes once it has been
//! idle for a few frames, or at once where it is over the pool's budget of bytes.

use crate::Map;
use std::borrow::Borrow;
use std::hash::Hash;

/// How much a trim frees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trim {
    /// A frame has ended: what has aged out, or is over budget.
    Aged,
    /// All that is only kept for reuse.
    All,
}

/// Idle values by what they are good for.
#[derive(Debug)]
pub struct Pool<K, T> {
    /// Each key's values, oldest first, and the frame in which the key was last used.
    bins: Map<K, (Vec<Idle<T>>, u64)>,
    frames: u64,
    budget: u64,
    bytes: u64,
    now: u64,
    /// Nothing was last used before this frame, so most trims need not look at anything.
    oldest: u64,
}

#[derive(Debug)]
struct Idle<T> {
    value: T,
    bytes: u64,
    used: u64,
}

impl<K: Eq + Hash, T> Pool<K, T> {
    /// A pool that keeps up to `budget` bytes beyond its working set, each for so many frames.
    pub fn new(frames: u32, budget: u64) -> Self {
        let (bins, frames) = (Map::default(), frames.into());
        Self { bins, frames, budget, bytes: 0, now: 0, oldest: u64::MAX }
    }

    /// Takes out the value that was put in last under a key.
    pub fn take(&mut self, key: &K) -> Option<T> {
        let (idle, used) = self.bins.get_mut(key)?;
        let Idle { value, bytes, .. } = idle.pop()?;
        (*used, self.bytes) = (self.now, self.bytes - bytes);
        Some(value)
    }

    /// Uses a value without taking it out, as a cache does.
    #[inline]
    pub fn touch<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<&T>
    where
        K: Borrow<Q>,
    {
        let idle = self.bins.get_mut(key)?.0.last_mut()?;
        idle.used = self.now;
        Some(&idle.value)
    }

    /// Puts in a value that takes so many bytes.
    pub fn put(&mut self, key: K, value: T, bytes: u64) {
        let (idle, used) = self.bins.get_or_insert_with(key, Default::default);
        idle.push(Idle { value, bytes, used: self.now });
        (*used, self.bytes, self.oldest) =
            (self.now, self.bytes + bytes, self.oldest.min(self.now));
    }

    /// Hands to `release` the values that it no longer keeps.
    #[inline]
    pub fn trim(&mut self, trim: Trim, mut release: impl FnMut(T)) {
        if trim == Trim::All || !self.bins.is_empty() {
            self.release(trim, &mut release);
        }
    }

    fn release(&mut self, trim: Trim, release: &mut dyn FnMut(T)) {
        if trim == Trim::All {
            self.release_older(u64::MAX, release);
            self.bins = Map::default();
            return;
        }
        self.release_older((self.now + 1).saturating_sub(self.frames), release);
        while self.bytes > self.budget && self.bytes_before(self.now) > self.budget {
            self.release_older(self.oldest + 1, release);
        }
        self.now += 1;
    }

    /// Whether a trim may free what the last frame did not use, however lately that was used.
    pub fn is_over_budget(&self) -> bool {
        self.bytes > self.budget
    }

    /// Every key and value.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &T)> {
        self.bins.iter().flat_map(|(key, bin)| bin.0.iter().map(move |idle| (key, &idle.value)))
    }

    fn bytes_before(&self, frame: u64) -> u64 {
        let all = self.bins.values().flat_map(|bin| &bin.0);
        all.filter(|idle| idle.used < frame).map(|idle| idle.bytes).sum()
    }

    fn release_older(&mut self, frame: u64, release: &mut dyn FnMut(T)) {
        if frame <= self.oldest {
            return;
        }
        self.oldest = u64::MAX;
        self.bins.retain(|_, (idle, used)| {
            let aged = idle.iter().take_while(|idle| idle.used < frame).count();
            for Idle { value, bytes, .. } in idle.drain(..aged) {
                self.bytes -= bytes;
                release(value);
            }
            // An empty bin stays while its key is in use, so that returning a value allocates nothing.
            let since = idle.first().map_or(*used, |idle| idle.used);
            self.oldest = self.oldest.min(if since < frame { u64::MAX } else { since });
            since >= frame
        });
        if self.bins.capacity() > 64 + 8 * self.bins.len() {
            self.bins.shrink_to(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end_frame(pool: &mut Pool<u8, char>) -> String {
        let mut released = Vec::new();
        pool.trim(Trim::Aged, |value| released.push(value));
        released.sort_unstable();
        released.into_iter().collect()
    }

    #[test]
    fn what_is_not_used_ages_out() {
        let mut pool = Pool::new(3, 100);
        pool.put(1, 'a', 1);
        pool.put(2, 'b', 1);
        let frames = [(); 5].map(|()| {
            assert_eq!(pool.touch(&2), Some(&'b'));
            end_frame(&mut pool)
        });
        assert_eq!(frames, ["", "", "", "a", ""]);
        assert_eq!((pool.take(&1), pool.take(&2), pool.take(&2)), (None, Some('b'), None));
    }

    #[test]
    fn the_budget_takes_the_oldest_and_spares_the_working_set() {
        let mut pool = Pool::new(9, 100);
        let frames = [('a', 500), ('b', 60), ('c', 60), ('d', 1)].map(|(value, bytes)| {
            pool.put(value as u8, value, bytes);
            end_frame(&mut pool)
        });
        assert_eq!(frames, ["", "a", "", "b"]);
        let mut rest = 0;
        pool.trim(Trim::All, |_| rest += 1);
        assert_eq!((rest, pool.iter().count(), pool.bytes), (2, 0, 0));
    }
}
