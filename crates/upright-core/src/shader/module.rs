//! What the compiler makes of one source file.

use super::code::{Glsl, Spirv};
use super::interface::{Binding, Block, DrawValue, Slot, Stage, Varying};
use super::overrides::{Override, Size};
use crate::Capability;

/// Every entry point of one source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Module {
    /// The file's name without its folders, for messages.
    pub name: String,
    /// In source order.
    pub entry_points: Vec<EntryPoint>,
    /// The constants that a pipeline may set, whether or not an entry point uses them.
    pub overrides: Vec<Override>,
}

/// One function that a pipeline can start, with only what it uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EntryPoint {
    /// Its name in the source. In the emitted code it is `main`.
    pub name: String,
    /// Where it runs.
    pub stage: Stage,
    /// Its attributes or varyings, by rising location.
    pub inputs: Vec<Varying>,
    /// Its varyings or colours, by rising location. With `DualSourceBlending` among its `needs`,
    /// there is one colour, and a second of the same type to blend with.
    pub outputs: Vec<Varying>,
    /// Its resources, by rising slot.
    pub bindings: Vec<Binding>,
    /// Each texture with each sampler that reads it.
    pub sampled_pairs: Vec<(Slot, Slot)>,
    /// Its per-draw uniforms: `var<immediate>` or a `push_constant` block.
    pub uniforms: Option<Block>,
    /// Invocations per workgroup; zeros unless it is a compute shader.
    pub workgroup_size: [u32; 3],
    /// Bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// The code for Vulkan, unless the module was compiled without it.
    pub spirv: Option<Spirv>,
    /// The code for GL, unless the module was compiled without it or needs what GL never has.
    pub glsl: Option<Glsl>,
    /// Every capability that a device must have to run it. Beyond these, it depends only on limits
    /// and on the formats of its storage textures.
    pub needs: Vec<Capability>,
    /// Which of these built-ins it reads.
    pub draw_values: Vec<DrawValue>,
    /// Whether it is a fragment shader with a flat input that must come from the primitive's first
    /// vertex. False where every flat input accepts either vertex.
    pub needs_first_vertex: bool,
    /// Whether it is a fragment shader that never discards and writes no sample mask.
    pub covers_every_sample: bool,
    /// Whether a loop reads its per-draw uniforms.
    pub reads_uniforms_in_loop: bool,
    /// How many clip distances it writes. GL must enable so many.
    pub clip_distances: u32,
    /// The indices of the module's overrides that it uses. If there are any, it goes through
    /// [`specialize`](super::specialize) or [`check_defaults`](super::check_defaults) before it is
    /// checked or given to a backend.
    pub overrides: Vec<u32>,
    /// The sizes that depend on those.
    pub sizes: Vec<Size>,
    /// Each varying's location with its name, where the source leaves stages to match by name.
    pub varying_names: Option<Vec<(u32, String)>>,
}

impl EntryPoint {
    /// Whether it may be a stage of a [batched](crate::batch) program. The instance index numbers that
    /// program's draws, so it must not read that. A loop would read the array of uniforms at each
    /// turn, which costs the GPU more than batching saves.
    pub fn can_be_batched(&self) -> bool {
        use DrawValue::{DrawIndex, FirstInstance, InstanceIndex};
        let counts_draws = |it: &DrawValue| matches!(it, InstanceIndex | FirstInstance | DrawIndex);
        self.stage != Stage::Compute
            && !self.reads_uniforms_in_loop
            && !self.draw_values.iter().any(counts_draws)
    }

    /// Whether it is a vertex shader whose batched form reads its uniforms in another way. Its
    /// position is then made invariant, so that both forms agree on depth.
    pub fn needs_invariance(&self) -> bool {
        self.stage == Stage::Vertex && self.uniforms.is_some() && self.can_be_batched()
    }

    /// One with no interface and no code.
    pub fn new(name: String, stage: Stage) -> Self {
        Self {
            name,
            stage,
            inputs: Vec::new(),
            outputs: Vec::new(),
            bindings: Vec::new(),
            sampled_pairs: Vec::new(),
            uniforms: None,
            workgroup_size: [0; 3],
            workgroup_bytes: 0,
            spirv: None,
            glsl: None,
            needs: Vec::new(),
            draw_values: Vec::new(),
            needs_first_vertex: false,
            covers_every_sample: false,
            reads_uniforms_in_loop: false,
            clip_distances: 0,
            overrides: Vec::new(),
            sizes: Vec::new(),
            varying_names: None,
        }
    }
}
