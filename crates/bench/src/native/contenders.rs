//! Every way in which a library is used.

use upright::{Backend, Device};
use upright_bench::by_hand::{Runs, batched};
use upright_bench::libraries::raw_gl::{RawGl, robust_context};
use upright_bench::libraries::raw_vulkan::RawVulkan;
use upright_bench::libraries::upright::Upright;
use upright_bench::player::{Library, Result};
use upright_bench::scene::Scene;
use upright_bench::wgsl::Form;
#[cfg(feature = "peers")]
use {
    upright_bench::libraries::blade::Blade,
    upright_bench::libraries::wgpu::{Style, Wgpu},
    wgpu::Backends,
};

/// One way to use one library. Of a library's variants, the fastest is reported.
pub struct Contender {
    pub backend: &'static str,
    pub library: &'static str,
    pub variant: &'static str,
    pub open: fn() -> Result<Box<dyn Library>>,
}

macro_rules! contenders {
    ($($(#[$only:meta])* $backend:literal $library:literal $variant:literal => $open:expr,)+) => {
        pub const CONTENDERS: &[Contender] = &[$(
            $(#[$only])*
            Contender {
                backend: $backend,
                library: $library,
                variant: $variant,
                open: || Ok(Box::new($open?)),
            },
        )+];
    };
}

contenders! {
    "vulkan" "upright" "default" => open_upright(Backend::Vulkan),
    "vulkan" "unbatched" "default" => open_upright(Backend::Vulkan),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu" "immediates" => Wgpu::open(Backends::VULKAN, Style::Immediates),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu" "offsets" => Wgpu::open(Backends::VULKAN, Style::Offsets),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu" "belt" => Wgpu::open(Backends::VULKAN, Style::Belt),
    #[cfg(feature = "peers")]
    "vulkan" "blade" "default" => Blade::open(),
    "vulkan" "raw" "push-constants" => RawVulkan::open(Form::Pushed),
    "vulkan" "raw" "offsets" => RawVulkan::open(Form::Buffered),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu-batched" "belt" => Wgpu::open(Backends::VULKAN, Style::Belt),
    "vulkan" "raw-batched" "default" => RawVulkan::open(Form::Pushed),
    "gl" "upright" "default" => open_upright(Backend::Gl),
    "gl" "unbatched" "default" => open_upright(Backend::Gl),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "immediates" => Wgpu::open(Backends::GL, Style::Immediates),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "offsets" => Wgpu::open(Backends::GL, Style::Offsets),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "belt" => Wgpu::open(Backends::GL, Style::Belt),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "es-immediates" => Wgpu::open_es(Style::Immediates),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "es-offsets" => Wgpu::open_es(Style::Offsets),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "es-belt" => Wgpu::open_es(Style::Belt),
    "gl" "raw" "uniforms" => open_raw_gl(false),
    "gl" "raw" "ranges" => open_raw_gl(true),
    #[cfg(feature = "peers")]
    "gl" "wgpu-batched" "es-belt" => Wgpu::open_es(Style::Belt),
}

fn open_upright(backend: Backend) -> upright::Result<Upright> {
    Device::builder().backend(backend).debug(false).build().map(Upright)
}

fn open_raw_gl(buffer_ranges: bool) -> Result<RawGl> {
    let loader = robust_context()?;
    // SAFETY: the context is current for the rest of the process.
    Ok(RawGl { gl: unsafe { glow::Context::from_loader_function(loader) }, buffer_ranges })
}

impl Contender {
    pub fn name(&self) -> String {
        format!("{} {} {}", self.backend, self.library, self.variant)
    }

    /// Whether it is upright, with or without its batching.
    pub fn is_upright(&self) -> bool {
        matches!(self.library, "upright" | "unbatched")
    }

    /// A variable that its process needs.
    pub fn environment(&self) -> Option<(&str, &str)> {
        (self.library == "unbatched").then_some(("UPRIGHT_BATCHING", "off"))
    }

    /// The scene as it plays it.
    pub fn arrange(&self, scene: Scene) -> Scene {
        match (self.library, self.backend) {
            ("wgpu-batched", "gl") => batched(scene, Runs::Direct),
            ("wgpu-batched" | "raw-batched", _) => batched(scene, Runs::MultiDraw),
            _ => scene,
        }
    }
}
