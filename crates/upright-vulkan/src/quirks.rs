//! Where drivers differ: their faults, and what they do fastest.

use crate::detour::Misplaced;
use ash::vk;
use upright_core::shader::Spirv;

const AMD: u32 = 0x1002;
const APPLE: u32 = 0x106B;
const INTEL: u32 = 0x8086;
const LAVAPIPE: u32 = 0x10005;
const NVIDIA: u32 = 0x10DE;
const SWIFTSHADER: u32 = 0x1AE0;

#[derive(Clone, Copy)]
pub(crate) struct Quirks {
    pub misplaced_resolves: Option<Misplaced>,
    /// Vulkan only recommends that a resolve decodes sRGB.
    pub resolves_in_linear_light: bool,
    pub copies_stencil_with_depth: bool,
    /// Discarding an attachment can make NVIDIA's driver (580) send its GPU an invalid command,
    /// which hangs it. These GPUs do not tile, so a store costs them next to nothing.
    pub must_store: bool,
    /// The general layout is as good as any to the GPU, and transitions only cost CPU time.
    pub ignores_layouts: bool,
    /// Larger per-draw uniforms go through the ring, where the shader has code for that.
    pub best_pushed_bytes: u32,
}

impl Quirks {
    pub fn of(device: &vk::PhysicalDeviceProperties) -> Self {
        let vendor = device.vendor_id;
        Self {
            misplaced_resolves: match vendor {
                // Version 22.3 misplaces them, and 26.2 does not.
                LAVAPIPE if vk::api_version_major(device.driver_version) < 26 => {
                    Some(Misplaced::BeyondFirstSubimage)
                }
                SWIFTSHADER => Some(Misplaced::InCubes),
                _ => None,
            },
            resolves_in_linear_light: match vendor {
                APPLE | INTEL | LAVAPIPE | NVIDIA | SWIFTSHADER => true,
                // Its Windows driver has darkened such resolves.
                AMD => !cfg!(windows),
                _ => false,
            },
            copies_stencil_with_depth: vendor == LAVAPIPE,
            must_store: vendor == NVIDIA,
            ignores_layouts: vendor == NVIDIA,
            best_pushed_bytes: match vendor {
                NVIDIA => Spirv::PUSH_BYTES,
                _ => device.limits.max_push_constants_size,
            },
        }
    }
}
