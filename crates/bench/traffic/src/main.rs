//! `wgpu-traffic FRAME SETUP`: draws one frame of `tests/traffic` with wgpu, through the same shim.
//!
//! `cargo xtask traffic` runs it. It writes the count, as eight bytes with the lowest first, and
//! then the picture that the window shows, in RGBA and top row first.

mod frames;

use ash::vk;
use frames::{Renderer, SIZE};
use std::io::Write;
use std::task::{Context, Poll, Waker};
use upright_vulkan_shim::{self as shim, Disguise, MockWindow};
use wgpu::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [frame, setup] = &arguments[..] else {
        return Err("usage: wgpu-traffic FRAME SETUP".into());
    };
    let (format, offered) = match setup.as_str() {
        "vulkan-rgba" => (TextureFormat::Rgba8UnormSrgb, vk::Format::R8G8B8A8_SRGB),
        "vulkan-bgra" => (TextureFormat::Bgra8UnormSrgb, vk::Format::B8G8R8A8_SRGB),
        _ => return Err(format!("there is no set-up {setup}").into()),
    };
    let instance = tiling_instance()?;
    shim::with(|shim| shim.screen.formats = vec![offered]);
    // SAFETY: the instance was opened through the shim.
    let surface = instance.create_surface(unsafe { MockWindow::new() })?;
    let adapter = ready(instance.request_adapter(&Default::default()))?;
    let (device, queue) = ready(adapter.request_device(&DeviceDescriptor {
        required_features: Features::IMMEDIATES,
        required_limits: adapter.limits(),
        ..Default::default()
    }))?;
    let config = surface.get_default_config(&adapter, SIZE[0], SIZE[1]).ok_or("no window")?;
    surface.configure(&device, &SurfaceConfiguration { format, ..config });
    let renderer = Renderer::new(&device, frame, format)?;

    // The second frame counts, as the first may set things up.
    for _ in 0..2 {
        shim::with(|shim| shim.traffic = Default::default());
        let CurrentSurfaceTexture::Success(image) = surface.get_current_texture() else {
            return Err("the window gave no image".into());
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        renderer.draw(&mut encoder, &image.texture.create_view(&Default::default()));
        queue.submit([encoder.finish()]);
        queue.present(image);
    }

    let (traffic, shown) = shim::with(|shim| (shim.traffic, shim.screen.shown.pop()));
    let mut texels = shown.ok_or("the window shows nothing")?.texels;
    if format == TextureFormat::Bgra8UnormSrgb {
        texels.iter_mut().for_each(|texel| texel.swap(0, 2));
    }
    let mut out = std::io::stdout();
    out.write_all(&traffic.total().to_le_bytes())?;
    out.write_all(texels.as_flattened())?;
    Ok(out.flush()?)
}

/// wgpu on the shim, which poses as a tiling GPU.
fn tiling_instance() -> Result<Instance> {
    let entry = shim::entry(Disguise { lazy_memory: true, ..Disguise::default() });
    let (version, flags) = (vk::API_VERSION_1_3, InstanceFlags::empty());
    let extensions = hal::vulkan::Instance::desired_extensions(&entry, version, flags)?;
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let application = vk::ApplicationInfo::default().api_version(version);
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: wgpu gets the instance's own entry, version and extensions, and becomes its only
    // owner. The shim implements Vulkan for as long as this thread runs.
    unsafe {
        let raw = entry.create_instance(&info.enabled_extension_names(&names), None)?;
        let instance = hal::vulkan::Instance::from_raw(
            entry,
            raw,
            version,
            0,
            None,
            extensions,
            flags,
            Default::default(),
            false,
            VulkanSwapchainKind::Native,
            None,
            None,
        )?;
        Ok(Instance::from_hal::<hal::api::Vulkan>(instance))
    }
}

fn ready<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!("native wgpu answers at once"),
    }
}
