//! Chooses among what a surface offers: a format, how alpha counts, a present mode and a transform.
//!
//! A new surface asks here whether its window can do what it is made for, and each swapchain asks
//! again, since the offers change when a window moves to another screen.

use crate::device::gpu::Gpu;
use ash::vk::{
    self, ColorSpaceKHR as Space, CompositeAlphaFlagsKHR as Alpha, PresentModeKHR as Mode,
    SurfaceTransformFlagsKHR as Transform,
};
use upright_core::{ColorSpace, Format, Result, WindowFormat, error};

/// A surface's format, with the one of upright's that its images are taken for.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub raw: vk::SurfaceFormatKHR,
    pub format: Format,
}

/// The best offer for a back buffer whose bytes are in this colour space.
fn find(
    gpu: &Gpu,
    offered: &[vk::SurfaceFormatKHR],
    wanted: WindowFormat,
    encoding: ColorSpace,
) -> Option<Offer> {
    let color_space = match wanted {
        WindowFormat::Srgb8 | WindowFormat::Srgb10 => Space::SRGB_NONLINEAR,
        WindowFormat::DisplayP3 => Space::DISPLAY_P3_NONLINEAR_EXT,
        WindowFormat::Hdr10 => Space::HDR10_ST2084_EXT,
        WindowFormat::ScRgb => Space::EXTENDED_SRGB_LINEAR_EXT,
        _ => return None,
    };
    let offer = |raw, format| {
        let raw = vk::SurfaceFormatKHR { format: raw, color_space };
        offered.contains(&raw).then_some(Offer { raw, format })
    };
    let own = |format| offer(gpu.formats.raw(format), format);
    match wanted.texels() {
        // Of those in one encoding, the first is preferred: it is the back buffer's own.
        Format::Rgba8 => [Format::Rgba8, Format::Rgba8Srgb, Format::Bgra8, Format::Bgra8Srgb]
            .into_iter()
            .filter_map(own)
            .min_by_key(|it| it.format.color_space() != encoding),
        // Many screens have only the order with blue in the lowest bits, which a blit can fill.
        Format::Rgb10A2 => own(Format::Rgb10A2).or_else(|| {
            offer(vk::Format::A2R10G10B10_UNORM_PACK32, Format::Rgb10A2)
                .filter(|it| takes_blits(gpu, it.raw.format))
        }),
        format => own(format),
    }
}

fn takes_blits(gpu: &Gpu, format: vk::Format) -> bool {
    // SAFETY: the physical device is the instance's.
    let properties =
        unsafe { gpu.instance.raw.get_physical_device_format_properties(gpu.physical.raw, format) };
    properties.optimal_tiling_features.contains(vk::FormatFeatureFlags::BLIT_DST)
}

pub(super) fn format(
    gpu: &Gpu,
    surface: vk::SurfaceKHR,
    wanted: WindowFormat,
    encoding: ColorSpace,
) -> Result<Offer> {
    // SAFETY: the surface is alive, and the physical device supports it.
    let offered = unsafe {
        gpu.instance.surfaces.get_physical_device_surface_formats(gpu.physical.raw, surface)
    };
    let offered = gpu.check(offered, "list the window's formats")?;
    find(gpu, &offered, wanted, encoding)
        .ok_or_else(|| wanted.refusal(|other| find(gpu, &offered, other, encoding).is_some()))
}

pub(super) fn alpha(limits: &vk::SurfaceCapabilitiesKHR, transparent: bool) -> Result<Alpha> {
    let offered = limits.supported_composite_alpha;
    let first = |modes: &[Alpha]| modes.iter().copied().find(|&it| offered.contains(it));
    if !transparent {
        let modes = [Alpha::OPAQUE, Alpha::INHERIT, Alpha::PRE_MULTIPLIED, Alpha::POST_MULTIPLIED];
        return Ok(first(&modes).unwrap_or(Alpha::OPAQUE));
    }
    // Apple's compositor takes premultiplied colours, whatever the mode is called. Android offers
    // `INHERIT` alone, and leaves the choice to the window.
    first(&[Alpha::PRE_MULTIPLIED])
        .or(first(&[Alpha::POST_MULTIPLIED]).filter(|_| cfg!(target_vendor = "apple")))
        .or((offered == Alpha::INHERIT).then_some(offered))
        .ok_or_else(|| {
            error!(
                Format,
                "the window cannot be transparent through Vulkan; make it transparent with its \
                 windowing crate, or use the gl backend"
            )
        })
}

pub(super) fn mode(gpu: &Gpu, surface: vk::SurfaceKHR, vsync: bool) -> Result<Mode> {
    // SAFETY: the surface is alive, and the physical device supports it.
    let offered = unsafe {
        gpu.instance.surfaces.get_physical_device_surface_present_modes(gpu.physical.raw, surface)
    };
    let offered = gpu.check(offered, "list the window's present modes")?;
    let unsynced =
        [Mode::MAILBOX, Mode::IMMEDIATE].into_iter().find(|it| !vsync && offered.contains(it));
    Ok(unsynced.unwrap_or(Mode::FIFO))
}

/// Every image beyond two lets one more picture wait in line, but for a mailbox, which has no line.
pub(super) fn image_count(
    limits: &vk::SurfaceCapabilitiesKHR,
    mode: Mode,
    low_latency: bool,
) -> u32 {
    let wanted = if low_latency && mode != Mode::MAILBOX { 2 } else { 3 };
    let most = if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
    limits.min_image_count.max(wanted).min(most)
}

/// The transform that the images are said to have, and the quarter turns that make it so.
pub(super) fn transform(limits: &vk::SurfaceCapabilitiesKHR, turns: bool) -> (Transform, u32) {
    let rotations =
        [Transform::IDENTITY, Transform::ROTATE_90, Transform::ROTATE_180, Transform::ROTATE_270];
    match rotations.iter().position(|it| *it == limits.current_transform) {
        Some(quarters) if turns => (limits.current_transform, quarters as u32),
        _ if limits.supported_transforms.contains(Transform::IDENTITY) => (Transform::IDENTITY, 0),
        _ => (limits.current_transform, 0),
    }
}
