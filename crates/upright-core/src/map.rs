//! The hash map and set of every crate.
//!
//! upright has some sixty kinds of map, and the standard one compiles its growing, inserting and
//! removing anew for each, which is a tenth of a small program. Here entries lie in a `Vec`, and
//! `Chains`, which knows neither keys nor values, does that work for all. Its link `n` always
//! belongs to entry `n`.

use rustc_hash::FxBuildHasher;
use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, Hash};

/// Ends a chain. It lies outside every `Vec` of links.
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Link {
    hash: u32,
    next: u32,
}

/// Lists the entries whose hashes end alike.
#[derive(Clone, Default)]
struct Chains {
    /// None, or a power of two that is at least twice the links.
    heads: Vec<u32>,
    links: Vec<Link>,
}

impl Chains {
    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & self.heads.len().wrapping_sub(1)
    }

    #[inline]
    fn find(&self, hash: u32, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let mut at = *self.heads.get(self.bucket(hash))? as usize;
        loop {
            let link = self.links.get(at)?;
            if link.hash == hash && is_wanted(at) {
                return Some(at);
            }
            at = link.next as usize;
        }
    }

    fn push(&mut self, hash: u32) {
        self.links.push(Link { hash, next: END });
        if self.heads.len() < 2 * self.links.len() {
            self.rebuild();
        } else {
            self.link(self.links.len() - 1);
        }
    }

    fn rebuild(&mut self) {
        self.heads = vec![END; (2 * self.links.len()).next_power_of_two().max(8)];
        (0..self.links.len()).for_each(|at| self.link(at));
    }

    fn link(&mut self, at: usize) {
        let bucket = self.bucket(self.links[at].hash);
        self.links[at].next = std::mem::replace(&mut self.heads[bucket], at as u32);
    }

    fn unlink(&mut self, at: usize) {
        let Link { hash, next } = self.links[at];
        let bucket = self.bucket(hash);
        let mut before = self.heads[bucket] as usize;
        if before == at {
            self.heads[bucket] = next;
            return;
        }
        while self.links[before].next as usize != at {
            before = self.links[before].next as usize;
        }
        self.links[before].next = next;
    }

    fn swap_remove(&mut self, at: usize) {
        let last = self.links.len() - 1;
        self.unlink(at);
        if at < last {
            self.unlink(last);
            self.links[at] = self.links[last];
            self.link(at);
        }
        self.links.pop();
    }

    /// It takes as long as there are links, however many there once were.
    fn clear(&mut self) {
        while let Some(Link { hash, .. }) = self.links.pop() {
            let bucket = self.bucket(hash);
            self.heads[bucket] = END;
        }
    }
}

#[inline]
fn hash_of(key: &(impl Hash + ?Sized)) -> u32 {
    FxBuildHasher.hash_one(key) as u32
}

/// Values by key. Its methods are those of the standard `HashMap`, and it has no order either.
#[derive(Clone)]
pub struct Map<K, V> {
    chains: Chains,
    entries: Vec<(K, V)>,
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self { chains: Chains::default(), entries: Vec::new() }
    }
}

#[allow(missing_docs, reason = "they are the standard map's")]
impl<K: Eq + Hash, V> Map<K, V> {
    #[inline]
    fn find<Q: Eq + ?Sized>(&self, hash: u32, key: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        self.chains.find(hash, |at| self.entries.get(at).is_some_and(|it| it.0.borrow() == key))
    }

    fn push(&mut self, hash: u32, key: K, value: V) -> usize {
        self.chains.push(hash);
        self.entries.push((key, value));
        self.entries.len() - 1
    }

    fn take(&mut self, at: usize) -> (K, V) {
        self.chains.swap_remove(at);
        self.entries.swap_remove(at)
    }

    #[inline]
    pub fn get_key_value<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        self.entries.get(self.find(hash_of(key), key)?).map(|(key, value)| (key, value))
    }

    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.get_key_value(key).map(|(_, value)| value)
    }

    #[inline]
    pub fn get_mut<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let at = self.find(hash_of(key), key)?;
        self.entries.get_mut(at).map(|(_, value)| value)
    }

    pub fn contains_key<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.get(key).is_some()
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let hash = hash_of(&key);
        let Some(at) = self.find(hash, &key) else {
            self.push(hash, key, value);
            return None;
        };
        Some(std::mem::replace(&mut self.entries[at].1, value))
    }

    /// The key's value, which is made if there is none.
    pub fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let hash = hash_of(&key);
        let at = self.find(hash, &key).unwrap_or_else(|| self.push(hash, key, make()));
        &mut self.entries[at].1
    }

    pub fn remove<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.find(hash_of(key), key).map(|at| self.take(at).1)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        let mut at = 0;
        while let Some((key, value)) = self.entries.get_mut(at) {
            if keep(key, value) { at += 1 } else { drop(self.take(at)) }
        }
    }

    pub fn clear(&mut self) {
        self.chains.clear();
        self.entries.clear();
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (K, V)> {
        self.chains.clear();
        self.entries.drain(..)
    }

    pub fn shrink_to(&mut self, room: usize) {
        if self.capacity() > room.max(self.len()) {
            self.entries.shrink_to(room);
            self.chains.links.shrink_to(room);
            self.chains.rebuild();
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &V)> {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    pub fn into_values(self) -> impl Iterator<Item = V> {
        self.entries.into_iter().map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }
}

impl<K: Eq + Hash, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        entries.into_iter().for_each(|(key, value)| _ = map.insert(key, value));
        map
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

/// Keys without values. Its methods are those of the standard `HashSet`.
#[derive(Clone, Debug)]
pub struct Set<K>(Map<K, ()>);

impl<K> Default for Set<K> {
    fn default() -> Self {
        Self(Map::default())
    }
}

#[allow(missing_docs, reason = "they are the standard set's")]
impl<K: Eq + Hash> Set<K> {
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&K>
    where
        K: Borrow<Q>,
    {
        self.0.get_key_value(key).map(|(key, ())| key)
    }

    pub fn contains(&self, key: &K) -> bool {
        self.0.contains_key(key)
    }

    pub fn insert(&mut self, key: K) -> bool {
        self.0.insert(key, ()).is_none()
    }

    pub fn remove(&mut self, key: &K) -> bool {
        self.0.remove(key).is_some()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn shrink_to(&mut self, room: usize) {
        self.0.shrink_to(room);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &K> {
        self.0.iter().map(|(key, ())| key)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Eq + Hash> Extend<K> for Set<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| _ = self.insert(key));
    }
}

impl<K: Eq + Hash> FromIterator<K> for Set<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Self::default();
        set.extend(keys);
        set
    }
}

impl<K> IntoIterator for Set<K> {
    type Item = K;
    type IntoIter = std::iter::Map<std::vec::IntoIter<(K, ())>, fn((K, ())) -> K>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.entries.into_iter().map(|(key, ())| key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    /// Four keys share each hash, so that chains are long.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Key(u32);

    impl Hash for Key {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            (self.0 / 4).hash(state);
        }
    }

    #[test]
    fn it_agrees_with_a_standard_map() {
        let (mut map, mut model, mut seed) = (Map::default(), BTreeMap::new(), 1_u32);
        for step in 0..20_000_u32 {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let key = Key((seed >> 8) % 200);
            match seed >> 22 {
                0 => _ = (map.clear(), model.clear()),
                1 => assert_eq!(BTreeMap::from_iter(map.drain()), std::mem::take(&mut model)),
                2..6 => map.shrink_to(0),
                6..12 => {
                    let keep = |key: &Key, _: &mut u32| key.0 % 3 != step % 3;
                    _ = (map.retain(keep), model.retain(keep));
                }
                12..400 => assert_eq!(map.remove(&key), model.remove(&key)),
                400..600 => {
                    assert_eq!(
                        map.get_or_insert_with(key, || step),
                        model.entry(key).or_insert(step)
                    )
                }
                _ => assert_eq!(map.insert(key, step), model.insert(key, step)),
            }
            assert_eq!(map.len(), model.len());
            if step % 16 == 0 {
                assert!((0..200).map(Key).all(|key| map.get(&key) == model.get(&key)));
            }
        }
    }

    #[test]
    fn dense_ids_make_short_chains() {
        let map = Set::from_iter(0..50_000_u32).0;
        let length = |&head: &u32| {
            let link = |at: u32| map.chains.links.get(at as usize);
            std::iter::successors(link(head), |it| link(it.next)).count()
        };
        assert!(map.chains.heads.iter().map(length).max() <= Some(8));
    }
}
