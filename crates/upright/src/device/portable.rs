//! WebGL2's capabilities, for developing on the desktop what must run in a browser.

use upright_core::{Capability, Caps, Format, FormatCaps, Limits};

/// What both a device and a browser can do. The browser has the extensions that nearly all have:
/// float targets, their filtering and blending, anisotropy and compressed formats.
pub(super) fn restrict_to_webgl2(caps: &mut Caps) {
    caps.capabilities.retain(|capability| {
        !matches!(
            capability,
            Capability::MultisampledTextures
                | Capability::MultisampledCopy
                | Capability::DepthResolveModes
                | Capability::Compute
                | Capability::StorageInDraws
                | Capability::SampleOtherLayer
                | Capability::Memoryless
                | Capability::BlockingWait
        )
    });
    for (format, can) in Format::ALL.iter().zip(&mut caps.formats) {
        let sample_counts = can.sample_counts & if format.is_integer() { 1 } else { 1 | 2 | 4 };
        *can = FormatCaps { storage: false, sample_counts, ..*can };
    }
    let own = caps.limits;
    caps.limits = Limits {
        texture_size: own.texture_size.min(8192),
        cube_size: own.cube_size.min(8192),
        volume_size: own.volume_size.min(2048),
        array_layers: own.array_layers.min(256),
        uniform_block_bytes: own.uniform_block_bytes.min(16384),
        binding_alignment: own.binding_alignment.max(256),
        textures: own.textures.min(16),
        uniform_buffers: own.uniform_buffers.min(12),
        vertex_attributes: own.vertex_attributes.min(16),
        vertex_stride: own.vertex_stride.min(255),
        varyings: own.varyings.min(15),
        storage_buffers: 0,
        storage_textures: 0,
        storage_block_bytes: 0,
        workgroups: 0,
        workgroup_size: [0; 3],
        workgroup_invocations: 0,
        workgroup_bytes: 0,
        ..own
    };
}
