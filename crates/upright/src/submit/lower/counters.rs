//! What lowering counts.

/// What one frame came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Render passes that ran.
    pub passes: u32,
    /// Render passes that were dropped, as nothing read what they drew.
    pub dropped_passes: u32,
    /// The physical passes that those which ran were merged into.
    pub physical_passes: u32,
    /// Those of the physical passes that stayed on the tile with the one before.
    pub joined_passes: u32,
    /// Draws, those of draw lists too.
    pub draws: u64,
    /// Draw lists that had to be checked and encoded: new ones, and those whose textures or kind of
    /// target have changed.
    pub encoded_lists: u32,
    /// Dispatches.
    pub dispatches: u32,
    /// Colour and depth attachments resolved.
    pub resolves: u32,
    /// Times that a texture's mipmaps were built.
    pub mipmap_chains: u32,
    /// Regions, and colour and depth attachments, copied.
    pub copies: u32,
    /// Readbacks.
    pub readbacks: u32,
    /// Back buffers that were sent to their window.
    pub presents: u32,
}
