//! The names by which commands and steps refer to what a backend holds.

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident => $variant:ident,)+) => {
        crate::define_ids! { $($(#[$doc])* pub $id,)+ }

        /// Anything that a backend can destroy. It may then reuse the id.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Object { $($(#[$doc])* $variant($id),)+ }
    };
}

ids! {
    /// An image.
    ImageId => Image,
    /// A buffer.
    BufferId => Buffer,
    /// A sampler.
    SamplerId => Sampler,
    /// The layout of a group. It outlives its groups and programs.
    LayoutId => Layout,
    /// Resources bound together. It may outlive them, unused.
    GroupId => Group,
    /// Shader stages with their layout. It outlives its pipelines.
    ProgramId => Program,
    /// A program with all its state, for one kind of target.
    PipelineId => Pipeline,
    /// Commands kept for many frames. It may outlive what they name, unused.
    ListId => List,
    /// Memory that a readback lands in.
    ReadId => Read,
    /// A window's surface.
    SurfaceId => Surface,
}

/// Bytes that a backend holds for upload steps, until the next submission that succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staged {
    /// Which of the backend's chunks they are in.
    pub chunk: u32,
    /// Where they start.
    pub offset: u32,
    /// How many there are.
    pub length: u32,
}
