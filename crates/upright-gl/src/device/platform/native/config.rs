//! Chooses the config of a context, or of a window's surface.
//!
//! Windows only ever receive finished pictures, so the plainest config with the right channels wins.

use glutin::config::{Api, ColorBufferType, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::ContextApi;
use glutin::display::Display;
use glutin::prelude::*;
use raw_window_handle::RawWindowHandle;
use upright_core::WindowFormat;
use upright_core::backend::SurfaceDesc;

const IS_MACOS: bool = cfg!(target_os = "macos");

fn has_bits(config: &Config, bits: u8) -> bool {
    let channels = ColorBufferType::Rgb { r_size: bits, g_size: bits, b_size: bits };
    config.color_buffer_type() == Some(channels)
}

/// Whether a surface with this config shows what `desc` says. Other colour spaces than sRGB are
/// attributes of a surface, which glutin cannot set.
pub fn suits(config: &Config, desc: SurfaceDesc) -> bool {
    let has_alpha =
        config.alpha_size() > 0 && (!IS_MACOS || config.supports_transparency() == Some(true));
    let has_format = match desc.format {
        WindowFormat::Srgb8 => true,
        WindowFormat::Srgb10 => has_bits(config, 10),
        _ => false,
    };
    has_format && (has_alpha || !desc.transparent)
}

pub fn choose(
    display: &Display,
    api: ContextApi,
    window: Option<RawWindowHandle>,
    desc: SurfaceDesc,
) -> Option<Config> {
    let template = ConfigTemplateBuilder::new()
        .with_api(if matches!(api, ContextApi::Gles(_)) { Api::GLES3 } else { Api::OPENGL })
        .with_alpha_size(if IS_MACOS && desc.transparent { 8 } else { 0 })
        .with_transparency(IS_MACOS && desc.transparent)
        .with_depth_size(0)
        .with_stencil_size(0);
    let find = |template: ConfigTemplateBuilder| {
        // SAFETY: the window, if the template names one, is alive.
        let found = unsafe { display.find_configs(template.build()) };
        found.into_iter().flatten().collect::<Vec<_>>()
    };
    let mut configs = match window {
        None => find(template.with_surface_type(ConfigSurfaceTypes::empty())),
        // glutin would match no config to a window that does not name its visual.
        Some(RawWindowHandle::Xcb(xcb)) if xcb.visual_id.is_none() => find(template),
        Some(window @ (RawWindowHandle::Xcb(_) | RawWindowHandle::Xlib(_))) => {
            let own = find(template.clone().compatible_with_native_window(window));
            // X11 shows alpha only in a visual that has it, and then no config of that lacks it.
            if desc.transparent && own.iter().any(|it| it.alpha_size() == 0) {
                return None;
            }
            // Mesa 22 lists no config for such a visual, but draws into it with any that has alpha.
            if own.is_empty() { find(template.with_alpha_size(8)) } else { own }
        }
        Some(window) => find(template.compatible_with_native_window(window)),
    };
    configs.retain(|config| suits(config, desc));
    configs.into_iter().min_by_key(|config| {
        let unusual = (!config.hardware_accelerated(), !has_bits(config, 8));
        (unusual, [config.num_samples(), config.alpha_size(), config.depth_size()])
    })
}
