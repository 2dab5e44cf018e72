//! Indices that GL cannot draw as they are, rewritten as lists of 32-bit indices that it can.
//!
//! `command/draw.rs` asks for that to drop the primitives that reach outside their vertex buffers,
//! to move each primitive's first vertex last, where ES takes flat varyings from, to keep WebGL from
//! restarting a list, and to get rid of a negative base vertex. Primitives keep their order and
//! winding. Each answer is kept until the indices change, so a steady frame only looks it up.

use super::memory;
use crate::device::api::{Api, out_of_memory};
use crate::device::features::MAX_BUFFER_BYTES;
use crate::device::{open::Device, state::State};
use upright_core::{IndexFormat, Map, Pool, Result, Topology, Trim, try_with_capacity};

/// The most answers of one kind that a buffer keeps.
const MOST_ANSWERS: usize = 1 << 17;

/// Some of a buffer's indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct IndexRange {
    pub format: IndexFormat,
    pub first: u32,
    pub count: u32,
    pub topology: Topology,
}

/// The extremes of the indices that name vertices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub smallest: u32,
    pub largest: u32,
    /// The smallest if they are taken as signed.
    pub smallest_signed: i32,
}

/// How to rewrite indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Rewrite {
    /// The first and last index that a primitive may have; any other drops it.
    pub valid: [u32; 2],
    /// Taken from each index, wrapping.
    pub subtract: u32,
    pub first_vertex_last: bool,
}

/// A list of so many 32-bit indices, from the one at `first` on.
#[derive(Clone, Copy)]
pub(crate) struct IndexList {
    pub raw: glow::Buffer,
    pub first: u32,
    pub count: u32,
}

pub(crate) fn is_strip(topology: Topology) -> bool {
    matches!(topology, Topology::LineStrip | Topology::TriangleStrip)
}

/// The topology of lists of the same primitives, and how many vertices each of those has.
pub(crate) fn as_list(topology: Topology) -> (Topology, u32) {
    match topology {
        Topology::Points => (Topology::Points, 1),
        Topology::Lines | Topology::LineStrip => (Topology::Lines, 2),
        Topology::Triangles | Topology::TriangleStrip => (Topology::Triangles, 3),
    }
}

/// How many indices a list needs for the primitives that so many vertices make.
fn list_length(topology: Topology, vertices: u32) -> Result<u32> {
    let corners = as_list(topology).1;
    let primitives =
        if is_strip(topology) { vertices.saturating_sub(corners - 1) } else { vertices / corners };
    let length = primitives.checked_mul(corners).filter(|&length| length <= MAX_BUFFER_BYTES / 4);
    length.ok_or_else(out_of_memory)
}

/// The list that draws what `count` indices do, `None` being a restart.
fn rewrite(
    topology: Topology,
    count: u32,
    indices: impl Iterator<Item = Option<u32>>,
    Rewrite { valid: [low, high], subtract, first_vertex_last }: Rewrite,
) -> Result<Vec<u32>> {
    let mut list = try_with_capacity(list_length(topology, count)? as usize)?;
    let (corners, strip) = (as_list(topology).1 as usize, is_strip(topology));
    // The last three indices, and how many have come since the strip or primitive began.
    let (mut recent, mut seen) = ([0; 3], 0_usize);
    for index in indices {
        let Some(index) = index else {
            seen = 0;
            continue;
        };
        (recent, seen) = ([recent[1], recent[2], index], seen + 1);
        if seen < corners {
            continue;
        }
        let mut primitive = recent;
        // Every other triangle of a strip is turned over, and its first vertex stays first.
        if corners == 3 && seen % 2 == 0 {
            primitive.swap(1, 2);
        }
        let primitive = &mut primitive[3 - corners..];
        primitive.rotate_left(first_vertex_last.into());
        if primitive.iter().all(|index| (low..=high).contains(index)) {
            list.extend(primitive.iter().map(|index| index.wrapping_sub(subtract)));
        }
        seen = if strip { seen } else { 0 };
    }
    Ok(list)
}

/// The host's copy of an index buffer, with what has been worked out from it.
#[derive(Default)]
pub(crate) struct IndexShadow {
    /// Empty while the contents are unknown.
    bytes: Vec<u8>,
    /// What `load` was last given as the contents' version.
    version: u64,
    bounds: Map<IndexRange, Option<Bounds>>,
    lists: Map<(IndexRange, Rewrite), IndexList>,
    /// The buffer that holds those lists, how many indices fit in it, and how many are in use.
    output: Option<(glow::Buffer, u32)>,
    used: u32,
}

impl IndexShadow {
    pub fn of_zeros(size: u32) -> Result<Self> {
        Ok(Self { bytes: memory::zeroed(size as usize)?, ..Self::default() })
    }

    /// The bytes at an offset, if they are known.
    pub fn get(&self, offset: u32, length: u32) -> Option<&[u8]> {
        self.bytes.get(offset as usize..)?.get(..length as usize)
    }

    /// Follows a write, which `change` repeats on those bytes.
    pub fn edit(&mut self, offset: u32, length: usize, change: impl FnOnce(&mut [u8])) {
        if !self.bytes.is_empty() {
            change(&mut self.bytes[offset as usize..][..length]);
            self.drop_answers();
        }
    }

    pub fn forget(&mut self) {
        self.bytes = Vec::new();
        self.drop_answers();
    }

    fn drop_answers(&mut self) {
        self.bounds.clear();
        self.lists.clear();
        self.used = 0;
    }

    /// Reads the buffer back, which waits for the GPU, unless this version of it is known.
    #[inline]
    pub fn load(&mut self, api: &Api, raw: glow::Buffer, size: u32, version: u64) -> Result<()> {
        if self.bytes.is_empty() || self.version != version {
            self.forget();
            self.bytes = memory::fetch(api, (raw, 0), size.next_multiple_of(16))?;
            self.version = version;
        }
        Ok(())
    }

    /// `None` for each restart.
    fn indices(&self, range: IndexRange) -> impl Iterator<Item = Option<u32>> {
        let (width, restarts) = (range.format.bytes() as usize, is_strip(range.topology));
        let bytes = &self.bytes[range.first as usize * width..][..range.count as usize * width];
        bytes.chunks_exact(width).map(move |bytes| {
            let (index, restart) = match *bytes {
                [a, b, c, d] => (u32::from_ne_bytes([a, b, c, d]), u32::MAX),
                _ => (u16::from_ne_bytes([bytes[0], bytes[1]]).into(), u16::MAX.into()),
            };
            (!restarts || index != restart).then_some(index)
        })
    }

    /// `None` if all are restarts. The contents are known.
    pub fn bounds(&mut self, range: IndexRange) -> Option<Bounds> {
        if let Some(&bounds) = self.bounds.get(&range) {
            return bounds;
        }
        let of = |it: u32| Bounds { smallest: it, largest: it, smallest_signed: it.cast_signed() };
        let bounds = self.indices(range).flatten().map(of).reduce(|a, b| Bounds {
            smallest: a.smallest.min(b.smallest),
            largest: a.largest.max(b.largest),
            smallest_signed: a.smallest_signed.min(b.smallest_signed),
        });
        if self.bounds.len() == MOST_ANSWERS {
            self.bounds.clear();
        }
        self.bounds.insert(range, bounds);
        bounds
    }

    /// The contents are known. The list is good until the next call.
    pub fn rewritten(
        &mut self,
        api: &Api,
        state: &mut State,
        range: IndexRange,
        how: Rewrite,
    ) -> Result<IndexList> {
        if let Some(&list) = self.lists.get(&(range, how)) {
            return Ok(list);
        }
        let indices = rewrite(range.topology, range.count, self.indices(range), how)?;
        let count = indices.len() as u32;
        let raw = self.make_room(api, state, count)?;
        memory::write(api, state, (raw, self.used * 4), bytemuck::cast_slice(&indices));
        let list = IndexList { raw, first: self.used, count };
        self.used += count;
        self.lists.insert((range, how), list);
        Ok(list)
    }

    /// A full buffer starts afresh, and twice as large until it holds all indices many times over.
    fn make_room(&mut self, api: &Api, state: &mut State, count: u32) -> Result<glow::Buffer> {
        let capacity = match self.output {
            Some((raw, capacity))
                if count <= capacity - self.used && self.lists.len() < MOST_ANSWERS =>
            {
                return Ok(raw);
            }
            old => old.map_or(0, |(_, capacity)| capacity),
        };
        let most = (self.bytes.len() as u32).saturating_mul(4).clamp(1 << 16, MAX_BUFFER_BYTES / 4);
        let capacity = (capacity * 2).clamp(256, most).max(count);
        self.delete(api, state);
        let raw = memory::allocate(api, state, capacity * 4, true, glow::STATIC_DRAW)?;
        Ok(self.output.insert((raw, capacity)).0)
    }

    /// Frees the rewritten lists.
    pub fn delete(&mut self, api: &Api, state: &mut State) {
        self.lists.clear();
        self.used = 0;
        if let Some((raw, _)) = self.output.take() {
            state.delete_buffer(api, raw);
        }
    }
}

/// For draws without indices: the vertices from 0 up, with each primitive's first one moved last.
/// With a base vertex, one buffer for each topology serves every draw that is no longer than it.
pub(crate) struct IndexPatterns(Pool<Topology, (glow::Buffer, u32)>);

impl Default for IndexPatterns {
    fn default() -> Self {
        Self(Pool::new(64, 16 << 20))
    }
}

impl IndexPatterns {
    pub fn get(
        &mut self,
        api: &Api,
        state: &mut State,
        topology: Topology,
        vertices: u32,
    ) -> Result<IndexList> {
        let count = list_length(topology, vertices)?;
        if let Some(&(raw, _)) = self.0.touch(&topology).filter(|(_, most)| vertices <= *most) {
            return Ok(IndexList { raw, first: 0, count });
        }
        if let Some((short, _)) = self.0.take(&topology) {
            state.delete_buffer(api, short);
        }
        let most = vertices.saturating_add(vertices / 2).max(1024);
        let how = Rewrite { valid: [0, u32::MAX], subtract: 0, first_vertex_last: true };
        let indices = rewrite(topology, most, (0..most).map(Some), how)?;
        let bytes: &[u8] = bytemuck::cast_slice(&indices);
        let raw = memory::allocate(api, state, bytes.len() as u32, true, glow::STATIC_DRAW)?;
        memory::write(api, state, (raw, 0), bytes);
        self.0.put(topology, (raw, most), bytes.len() as u64);
        Ok(IndexList { raw, first: 0, count })
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.0.trim(trim, |(raw, _)| device.release_buffer(raw));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Topology::*;

    const RESTART: u16 = u16::MAX;

    fn shadow(indices: &[u16], topology: Topology) -> (IndexShadow, IndexRange) {
        let shadow =
            IndexShadow { bytes: bytemuck::cast_slice(indices).into(), ..Default::default() };
        let count = indices.len() as u32;
        (shadow, IndexRange { format: IndexFormat::U16, first: 0, count, topology })
    }

    fn list(indices: &[u16], topology: Topology, how: Rewrite) -> Vec<u32> {
        let (shadow, range) = shadow(indices, topology);
        rewrite(topology, range.count, shadow.indices(range), how).unwrap()
    }

    #[test]
    fn bounds_follow_range_restart_and_writes() {
        let (mut shadow, all) = shadow(&[9, 2, RESTART, 5], LineStrip);
        let range = IndexRange { first: 1, count: 3, ..all };
        let ends = |bounds: Option<Bounds>| bounds.map(|it| [it.smallest, it.largest]);
        assert_eq!(ends(shadow.bounds(range)), Some([2, 5]));
        assert_eq!(ends(shadow.bounds(IndexRange { topology: Lines, ..range })), Some([2, 65535]));
        assert_eq!(ends(shadow.bounds(all)), Some([2, 9]));
        assert_eq!(shadow.bounds(IndexRange { first: 2, count: 1, ..all }), None);
        shadow.edit(2, 2, |bytes| bytes.copy_from_slice(&700_u16.to_ne_bytes()));
        assert_eq!(ends(shadow.bounds(range)), Some([5, 700]));
    }

    #[test]
    fn first_vertices_move_last_and_winding_is_kept() {
        let how = Rewrite { valid: [0, u32::MAX], subtract: 0, first_vertex_last: true };
        assert_eq!(list(&[0, 1, 2, 3, 4, 5, 6], Triangles, how), [1, 2, 0, 4, 5, 3]);
        assert_eq!(list(&[0, 1, RESTART, 3, 4], Lines, how), [1, 0, 3, 65535]);
        assert_eq!(list(&[0, 1, 2, RESTART, 3, 4], LineStrip, how), [1, 0, 2, 1, 4, 3]);
        let strips = [0, 1, 2, 3, 4, RESTART, 5, RESTART, 6, 7, 8];
        assert_eq!(list(&strips, TriangleStrip, how), [1, 2, 0, 3, 2, 1, 3, 4, 2, 7, 8, 6]);
    }

    #[test]
    fn only_primitives_with_an_invalid_index_are_dropped() {
        let how = Rewrite { valid: [1, 5], subtract: 1, first_vertex_last: false };
        assert_eq!(list(&[0, 1, 6, 5], Points, how), [0, 4]);
        assert_eq!(list(&[1, 2, 9, 3, 4, 5], Triangles, how), [2, 3, 4]);
        assert_eq!(list(&[9, 1, 2, 3, 4], TriangleStrip, how), [0, 2, 1, 1, 2, 3]);
    }
}
