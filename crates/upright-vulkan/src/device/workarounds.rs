//! Where drivers differ: their faults, and what they do fastest.
//!
//! Only this file looks at who made a GPU or its driver. The code that a field names acts on it,
//! and the tests of `tests/vulkan-shim` pose as each driver. What can be seen by drawing a pixel is
//! found by `command::probe` instead.

use crate::device::physical::Physical;
use ash::vk::{self, DriverId};
use upright_core::shader::Spirv;

const AMD: u32 = 0x1002;
const ARM: u32 = 0x13B5;
const IMAGINATION: u32 = 0x1010;
const NVIDIA: u32 = 0x10DE;
const QUALCOMM: u32 = 0x5143;
const SAMSUNG: u32 = 0x144D;

/// The high bytes of the device ids of Intel's Xe-LP GPUs, from Tiger Lake to Raptor Lake.
const XE_LP: [u32; 5] = [0x46, 0x49, 0x4C, 0x9A, 0xA7];

/// Which resolves a driver's render passes get wrong.
#[derive(Clone, Copy)]
pub(crate) enum MisplacedResolves {
    /// lavapipe 22.3 reads and writes level 0 of layer 0, whatever the views say. 26.2 does not.
    /// Adreno's driver is reported to get such resolves wrong too (crbug.com/dawn/1569).
    BeyondFirstSubimage,
    /// SwiftShader 5.0 writes a cube's face with the wrong row pitch, and ignores the colour space
    /// of a view in the counterpart format.
    InCubesAndCounterparts,
    /// NVIDIA's driver (580) leaves the slice of a volume that it is to resolve into unchanged.
    InVolumes,
}

#[derive(Clone, Copy)]
pub(crate) struct Workarounds {
    /// Such a resolve is done with intermediate images, which are copied to and from.
    pub misplaced_resolves: Option<MisplacedResolves>,
    /// On Mali, a render pass that resolves several colour attachments is reported to fail
    /// (crbug.com/dawn/1550). The samples are stored, and each is resolved by a pass of its own.
    pub resolves_one_at_a_time: bool,
    /// Adreno's driver is reported to crash when a dispatch follows a render pass in one command
    /// buffer (crbug.com/dawn/1564). The dispatch starts a new one.
    pub splits_before_compute: bool,
    /// Adreno's driver is reported to skip the resolves of a pass that has no commands
    /// (crbug.com/411656647). Such a pass gets an occlusion query that nobody reads.
    pub skips_idle_resolves: bool,
    /// Adreno's driver is reported to resolve depth wrongly in a render pass
    /// (anglebug.com/42267096). No mode counts as native, so the facade resolves depth by a shader.
    pub distrusts_depth_resolves: bool,
    /// Mali's driver is reported to keep the memory of a freed command buffer, unless its pool
    /// allows each to be reset. The pool of draw lists, which alone frees any, does.
    pub frees_only_resettable_commands: bool,
    /// PowerVR's driver is reported to work out wrong sizes for the levels of a depth image whose
    /// sides are not powers of two (crbug.com/540087398). Such an image is refused.
    pub missizes_depth_levels: bool,
    /// On Intel's Xe-LP, Mesa since 21.3 is reported to spoil a 2D image whose memory has held
    /// another (crbug.com/dawn/1688). Each gets memory of its own.
    pub isolates_images: bool,
    /// AMD's own drivers and Samsung's are reported to read a vertex as out of range unless its
    /// whole stride is in the buffer (anglebug.com/42263049). Vertex buffers are so much longer.
    pub vertex_padding: usize,
    /// Metal's compiler takes every loop to end, and may drop the bounds checks around one that
    /// does not. Under MoltenVK, loops are given a limit.
    pub bounds_loops: bool,
    /// NVIDIA's driver is reported to move a fill of 4 KiB or more down to a multiple of 16 bytes
    /// (github.com/gfx-rs/wgpu/issues/4122). The bytes before such a multiple are filled apart.
    pub aligns_fills: bool,
    /// lavapipe 22.3 to 26.2, and by report MoltenVK, overwrite stencil when they copy depth.
    /// The facade draws the depth instead.
    pub copies_stencil_with_depth: bool,
    /// With a view of levels from `n` up, SwiftShader 5.0 clamps a load's level to at least `n`,
    /// though that level already counts from `n`. The facade keeps such views from such loads.
    pub misreads_level_ranges: bool,
    /// lavapipe has a shortcut for passes with one 8-bit colour attachment and no other. In 26.2 it
    /// takes a constant colour from the wrong push constants. A second, unused slot turns it off.
    pub pads_lone_color_attachment: bool,
    /// With several samples, lavapipe 22.3 gives a point's coordinates at each pixel's corner. 26.2
    /// does not. A specialisation constant has the shader move them to the centre.
    pub point_coord_at_corner: bool,
    /// With several samples, SwiftShader 5.0 gives the fragment position's depth at the first
    /// sample. A specialisation constant has the shader move it to the centre.
    pub depth_at_first_sample: bool,
    /// lavapipe 22.3 draws every clipped primitive of a multiview pass into the first view. 26.2 does
    /// not. NVIDIA's GPU (driver 580) has raised an exception over shaders that read the view index.
    /// Each view gets a pass of its own, and a specialisation constant tells the shaders which.
    pub draws_views_apart: bool,
    /// Discarding an attachment can make NVIDIA's driver (580) send its GPU an invalid command,
    /// which hangs it. These GPUs do not tile, so a store costs them next to nothing.
    pub must_store: bool,
    /// To NVIDIA's GPUs the general layout is as good as any, and transitions only cost CPU time.
    pub prefers_general_layout: bool,
    /// NVIDIA's driver (580) sets culling, the depth test and colour masks much faster than it binds a
    /// pipeline, and lavapipe then compiles fewer. Other drivers may put such state into the shaders.
    pub prefers_dynamic_state: bool,
    /// Larger per-draw uniforms go through the ring, where the shader has code for that. NVIDIA's
    /// driver (580) binds a set faster than it pushes more than a few constants.
    pub best_pushed_bytes: u32,
}

impl Workarounds {
    pub fn of(physical: &Physical) -> Self {
        let vk::PhysicalDeviceProperties { vendor_id, device_id, driver_version, limits, .. } =
            physical.properties;
        let driver = physical.driver;
        let is_old_lavapipe =
            driver == DriverId::MESA_LLVMPIPE && vk::api_version_major(driver_version) < 26;
        // Mesa's drivers for these GPUs share no code with their makers'.
        let is_adreno = vendor_id == QUALCOMM && driver != DriverId::MESA_TURNIP;
        let is_mali = vendor_id == ARM && driver != DriverId::MESA_PANVK;
        let is_powervr =
            vendor_id == IMAGINATION && driver != DriverId::IMAGINATION_OPEN_SOURCE_MESA;
        let is_radeon = vendor_id == AMD && driver != DriverId::MESA_RADV || vendor_id == SAMSUNG;
        Self {
            misplaced_resolves: match driver {
                _ if is_old_lavapipe || is_adreno => Some(MisplacedResolves::BeyondFirstSubimage),
                DriverId::GOOGLE_SWIFTSHADER => Some(MisplacedResolves::InCubesAndCounterparts),
                _ if vendor_id == NVIDIA => Some(MisplacedResolves::InVolumes),
                _ => None,
            },
            resolves_one_at_a_time: is_mali,
            splits_before_compute: is_adreno,
            skips_idle_resolves: is_adreno,
            distrusts_depth_resolves: is_adreno,
            frees_only_resettable_commands: is_mali,
            missizes_depth_levels: is_powervr,
            isolates_images: driver == DriverId::INTEL_OPEN_SOURCE_MESA
                && XE_LP.contains(&(device_id >> 8)),
            // No pipeline has a longer stride.
            vertex_padding: if is_radeon { 2048 } else { 0 },
            bounds_loops: driver == DriverId::MOLTENVK,
            aligns_fills: vendor_id == NVIDIA,
            copies_stencil_with_depth: matches!(
                driver,
                DriverId::MESA_LLVMPIPE | DriverId::MOLTENVK
            ),
            misreads_level_ranges: driver == DriverId::GOOGLE_SWIFTSHADER,
            pads_lone_color_attachment: driver == DriverId::MESA_LLVMPIPE,
            point_coord_at_corner: is_old_lavapipe,
            depth_at_first_sample: driver == DriverId::GOOGLE_SWIFTSHADER,
            draws_views_apart: is_old_lavapipe || vendor_id == NVIDIA,
            must_store: vendor_id == NVIDIA,
            prefers_general_layout: vendor_id == NVIDIA,
            prefers_dynamic_state: vendor_id == NVIDIA || driver == DriverId::MESA_LLVMPIPE,
            best_pushed_bytes: match vendor_id {
                NVIDIA => Spirv::PUSH_BYTES,
                _ => limits.max_push_constants_size,
            },
        }
    }
}
