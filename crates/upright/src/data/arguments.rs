//! The arguments of indirect draws, as they lie in a buffer.
#![allow(unsafe_code)]

crate::__plain_struct! {
    /// One draw of [`Draw::draw_indirect`](crate::Draw::draw_indirect).
    ///
    /// ```no_run
    /// # use upright::*;
    /// # fn make(device: &Device) -> Result<Buffer> {
    /// let draws = [DrawArguments { vertex_count: 6, instance_count: 100, ..Default::default() }];
    /// Buffer::storage(&draws).also(BufferUsage::INDIRECT).build(device)
    /// # }
    /// ```
    #[derive(Eq, Hash)]
    pub struct DrawArguments {
        /// How many vertices.
        pub vertex_count: u32,
        /// How many times.
        pub instance_count: u32,
        /// The first vertex.
        pub first_vertex: u32,
        /// The first instance. Any but 0 needs
        /// [`Capability::IndirectFirstInstance`](crate::Capability::IndirectFirstInstance).
        pub first_instance: u32,
    }
}

crate::__plain_struct! {
    /// One draw of [`Draw::draw_indexed_indirect`](crate::Draw::draw_indexed_indirect).
    ///
    /// ```no_run
    /// # use upright::*;
    /// # fn make(device: &Device, mesh: &Mesh) -> Result<Buffer> {
    /// let index_count = mesh.index_count();
    /// let draws = [DrawIndexedArguments { index_count, instance_count: 1, ..Default::default() }];
    /// Buffer::storage(&draws).also(BufferUsage::INDIRECT).build(device)
    /// # }
    /// ```
    #[derive(Eq, Hash)]
    pub struct DrawIndexedArguments {
        /// How many indices.
        pub index_count: u32,
        /// How many times.
        pub instance_count: u32,
        /// The first index.
        pub first_index: u32,
        /// What is added to each index.
        pub base_vertex: i32,
        /// The first instance. Any but 0 needs
        /// [`Capability::IndirectFirstInstance`](crate::Capability::IndirectFirstInstance).
        pub first_instance: u32,
    }
}
