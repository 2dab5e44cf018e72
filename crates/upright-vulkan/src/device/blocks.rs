//! Packs small images and buffers into shared blocks, in a time that does not grow with their
//! number.
//!
//! gpu-allocator walks all its gaps for each request, so it only provides the blocks. Within a
//! block offset-allocator finds a gap at once, and the blocks are kept in the order of their
//! largest gap. Only memory is shared: each resource keeps a Vulkan object of exactly its own range.

use gpu_allocator::vulkan::Allocation;
use std::collections::BTreeSet;
use std::hash::Hash;
use upright_core::{Map, Pool, Slab, Trim, define_ids};

pub(crate) const BLOCK_BYTES: u64 = 2 << 20;
/// The most that a resource in a block takes, or is aligned to.
pub(crate) const PIECE_BYTES: u64 = BLOCK_BYTES / 8;
/// The finest that a block is divided, which bounds its bookkeeping.
pub(crate) const LEAST_UNIT: u64 = 256;

define_ids! { BlockId, }

struct Block<C> {
    allocation: Allocation,
    class: C,
    /// Counts in the units that the block was added with.
    gaps: Box<offset_allocator::Allocator<u16>>,
    largest_gap: u32,
    pieces: u32,
}

/// A resource's part of a block.
pub(crate) struct Piece {
    block: BlockId,
    range: offset_allocator::Allocation<u16>,
}

/// Blocks by their class `C`, which holds all that resources must agree on to be neighbours.
pub(crate) struct Blocks<C> {
    used: Slab<Block<C>, BlockId>,
    by_largest_gap: Map<C, BTreeSet<(u32, BlockId)>>,
    empty: Pool<C, Block<C>>,
}

impl<C: Copy + Eq + Hash> Blocks<C> {
    pub fn new() -> Self {
        let (used, by_largest_gap) = Default::default();
        Self { used, by_largest_gap, empty: Pool::new(2, 8 * BLOCK_BYTES) }
    }

    /// Finds room for so many units, and gives its block and its first unit. `None` asks for
    /// [`Blocks::add`].
    pub fn allocate(&mut self, class: C, units: u32) -> Option<(Piece, &Allocation, u64)> {
        let order = self.by_largest_gap.get_or_insert_with(class, Default::default);
        let id = match order.range((units, BlockId(0))..).next() {
            Some(&(_, id)) => id,
            None => self.used.insert(self.empty.take(&class)?),
        };
        let block = &mut self.used[id];
        let range = block.gaps.allocate(units).expect("the gap is large enough");
        block.pieces += 1;
        let largest_gap = block.gaps.storage_report().largest_free_region;
        if block.pieces == 1 || largest_gap != block.largest_gap {
            order.remove(&(block.largest_gap, id));
            order.insert((largest_gap, id));
            block.largest_gap = largest_gap;
        }
        Some((Piece { block: id, range }, &block.allocation, range.offset.into()))
    }

    /// Takes in [`BLOCK_BYTES`], to be handed out in multiples of `unit`.
    pub fn add(&mut self, class: C, unit: u64, allocation: Allocation) {
        let units = (BLOCK_BYTES / unit) as u32;
        // Pieces and gaps are never more than the units, and the allocator keeps a node in hand.
        let gaps = Box::new(offset_allocator::Allocator::with_max_allocs(units, units + 2));
        let block = Block { allocation, class, gaps, largest_gap: units, pieces: 0 };
        self.empty.put(class, block, BLOCK_BYTES);
    }

    pub fn free(&mut self, Piece { block: id, range }: Piece) {
        let block = &mut self.used[id];
        let order = self.by_largest_gap.get_or_insert_with(block.class, Default::default);
        order.remove(&(block.largest_gap, id));
        block.gaps.free(range);
        block.pieces -= 1;
        block.largest_gap = block.gaps.storage_report().largest_free_region;
        if block.pieces > 0 {
            order.insert((block.largest_gap, id));
        } else {
            let block = self.used.remove(id);
            self.empty.put(block.class, block, BLOCK_BYTES);
        }
    }

    /// Hands to `release` the empty blocks that are no longer kept.
    pub fn trim(&mut self, trim: Trim, mut release: impl FnMut(Allocation)) {
        self.empty.trim(trim, |block| release(block.allocation));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNITS: u32 = (BLOCK_BYTES / LEAST_UNIT) as u32;

    /// Allocates, and counts the blocks that this takes.
    fn allocate(blocks: &mut Blocks<()>, units: u32, added: &mut u32) -> (Piece, u32) {
        if let Some((piece, _, first)) = blocks.allocate((), units) {
            return (piece, first as u32);
        }
        *added += 1;
        blocks.add((), LEAST_UNIT, Allocation::default());
        allocate(blocks, units, added)
    }

    #[test]
    fn a_block_holds_as_many_of_the_smallest_pieces_as_it_has_units() {
        let (mut blocks, mut added) = (Blocks::new(), 0);
        let firsts: Vec<_> = (0..=UNITS).map(|_| allocate(&mut blocks, 1, &mut added).1).collect();
        assert!(firsts.into_iter().eq((0..UNITS).chain([0])));
        assert_eq!(added, 2);
    }

    #[test]
    fn gaps_are_reused_without_overlap_and_empty_blocks_come_back() {
        let (mut blocks, mut added) = (Blocks::new(), 0);
        let mut make = |blocks: &mut _, index: u32| {
            let units = 1 + index * 7 % 8;
            let (piece, first) = allocate(blocks, units, &mut added);
            (piece, first..first + units, added)
        };
        let all: Vec<_> = (0..20_000).map(|index| make(&mut blocks, index)).collect();
        let before = all[all.len() - 1].2;
        let (dropped, mut kept): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.1.start % 3 == 0);
        dropped.into_iter().for_each(|it| blocks.free(it.0));
        kept.extend((0..3000).map(|index| make(&mut blocks, index)));
        assert_eq!(added, before);

        kept.sort_by_key(|it| (it.0.block, it.1.start));
        assert!(
            kept.windows(2)
                .all(|it| it[0].0.block != it[1].0.block || it[0].1.end <= it[1].1.start)
        );
        kept.into_iter().for_each(|it| blocks.free(it.0));
        let mut released = 0;
        blocks.trim(Trim::All, |_| released += 1);
        assert_eq!(released, added);
    }
}
