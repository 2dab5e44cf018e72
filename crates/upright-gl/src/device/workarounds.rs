//! Drivers' faults that are known by the driver's name, each as a switch that the code it concerns
//! reads. Faults that can be measured cheaply are in `probes.rs`, and need no name.

use super::features::NATIVE;

pub(crate) struct Workarounds {
    /// llvmpipe (Mesa 22.3) reads textures for copies, readbacks, vertex and compute shaders on the
    /// calling thread. It fails to wait for a draw into the texture if an earlier one, also
    /// unfinished, sampled it.
    pub finish_before_texture_reads: bool,
    /// ANGLE on Vulkan (Chromium 150 to 156) keeps a render pass open after folding a resolve into
    /// it, and a later clear of that framebuffer is resolved too. Browsers may hide its name.
    pub end_pass_after_resolve: bool,
    /// ANGLE on Vulkan (Chromium 150 to 156) claims robust access, yet an index out of range fetches
    /// from a neighbouring buffer.
    pub distrust_robustness: bool,
    /// ANGLE on Vulkan (Chromium 150) counts `gl_InstanceID` from the first instance in an indirect
    /// draw, and from 0 in any other.
    pub read_back_arguments: bool,
    /// ANGLE on Vulkan (Chromium 156) puts off a clear that no draw follows, and may then drop it, or
    /// run it after a later upload.
    pub draw_after_clears: bool,
    /// SwiftShader (Chromium 156) resolves into a cube's face with the wrong row pitch.
    pub resolve_cubes_by_copy: bool,
    /// SwiftShader (Chromium 156): with several levels bound from level n up, a load from a level
    /// below n of that range reads its level n.
    pub misreads_level_ranges: bool,
    /// A discard has hung NVIDIA's GPUs (driver 580) under Vulkan. They do not tile, so one would
    /// gain nothing on GL either, and nor would anything else that keeps work on the tile.
    pub never_invalidate: bool,
    /// NVIDIA (driver 580) checks the program in use at clears too, and reports its shadow samplers
    /// as undefined behaviour once their units hold other textures. Only debug devices listen.
    pub unbind_program_between_steps: bool,
    /// Zink (Mesa 22.3) gives Vulkan a new blend constant only with a new batch or blend state.
    pub flush_after_blend_constant: bool,
    /// Zink (Mesa 22.3) puts clears off, and drops one if a write covers another layer or level.
    pub flush_before_layer_writes: bool,
    /// Firefox (153) makes 16-bit depth renderbuffers 24 bits deep but not such textures, so a
    /// resolve between the two fails.
    pub depth16_as_depth24: bool,
    /// Firefox (153) drops what follows a discard that it can tell is certain, and Mesa then refuses
    /// a function that is left without a return.
    pub hide_discards: bool,
    /// Firefox (153) refuses a write to part of a layer of ASTC.
    pub write_whole_astc_layers: bool,
    /// Firefox (153) accepts Display P3 for a canvas, and shows its numbers as sRGB.
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
    pub ignores_color_space: bool,
    /// ANGLE on Direct3D 11 resolves stencil on the CPU, which waits for the GPU.
    pub spare_stencil_resolves: bool,
    /// Adreno's driver is reported to apply clip control only when the depth range next changes
    /// (anglebug.com/42266811).
    pub jog_depth_range: bool,
    /// Adreno's driver is reported to get immutable arrays of compressed formats wrong
    /// (crbug.com/1060012).
    pub mutable_compressed_arrays: bool,
    /// Mali's driver is reported to begin a timer only with a complete framebuffer bound
    /// (crbug.com/1356053).
    pub bind_framebuffer_for_timers: bool,
    /// Mali's driver is reported to crash if a framebuffer is unbound while a query that was begun or
    /// ended in it is unflushed (crbug.com/534468209).
    pub flush_queries: bool,
    /// PowerVR's driver is reported to fail when one call fills a whole 2D level from a buffer
    /// (crbug.com/496807874).
    pub split_buffer_uploads: bool,
    /// On macOS, AMD's driver is reported to leave the base vertex out of `gl_VertexID`.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code))]
    pub distrust_base_vertex: bool,
}

impl Workarounds {
    /// Takes GL's vendor, renderer and version strings.
    pub fn of(vendor: &str, renderer: &str, version: &str, debug: bool) -> Self {
        let angle = !NATIVE || renderer.contains("ANGLE");
        let swiftshader = renderer.contains("SwiftShader");
        let nvidia = NATIVE && version.contains("NVIDIA");
        let firefox = vendor == "Mozilla";
        let zink = NATIVE && renderer.starts_with("zink");
        // Mesa's drivers for these GPUs name other vendors.
        let [adreno, mali, powervr] =
            ["Qualcomm", "ARM", "Imagination Technologies"].map(|name| NATIVE && vendor == name);
        Self {
            finish_before_texture_reads: NATIVE && renderer.starts_with("llvmpipe"),
            end_pass_after_resolve: angle,
            distrust_robustness: angle,
            read_back_arguments: angle,
            draw_after_clears: angle,
            resolve_cubes_by_copy: swiftshader,
            misreads_level_ranges: swiftshader,
            never_invalidate: nvidia,
            unbind_program_between_steps: nvidia && debug,
            flush_after_blend_constant: zink,
            flush_before_layer_writes: zink,
            depth16_as_depth24: firefox,
            hide_discards: firefox,
            write_whole_astc_layers: firefox,
            ignores_color_space: firefox,
            spare_stencil_resolves: renderer.contains("Direct3D11"),
            jog_depth_range: adreno,
            mutable_compressed_arrays: adreno,
            bind_framebuffer_for_timers: mali,
            flush_queries: mali,
            split_buffer_uploads: powervr,
            distrust_base_vertex: vendor.starts_with("ATI") && renderer.ends_with("OpenGL Engine"),
        }
    }
}
