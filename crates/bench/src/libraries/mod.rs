//! The libraries under test, each written in its own idiom.

#[cfg(feature = "peers")]
mod blade;
mod raw_gl;
mod raw_vulkan;
mod upright;
#[cfg(feature = "peers")]
mod wgpu;

use crate::Result;
use crate::scene::{Op, Scene};
use ::upright::Backend;

/// An open device.
pub trait Library {
    fn device_name(&self) -> String;
    /// Makes a scene's resources; `None` if the device cannot play it this way.
    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>>;
}

/// A loaded scene.
pub trait Player {
    /// Records and submits a frame. The GPU is idle when it is called.
    fn submit(&mut self, ops: &[Op]) -> Result<()>;
    /// Waits for the frame, and returns what it read back.
    fn finish(&mut self) -> Result<Option<Vec<u8>>>;
    /// The GPU memory that the library's allocator has handed out, where it tells.
    fn gpu_bytes(&self) -> Option<u64> {
        None
    }
}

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

#[cfg(feature = "peers")]
use {
    self::wgpu::{Style, Wgpu},
    ::wgpu::Backends,
};

contenders! {
    "vulkan" "upright" "default" => upright::Upright::open(Backend::Vulkan),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu" "immediates" => Wgpu::open(Backends::VULKAN, Style::Immediates),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu" "offsets" => Wgpu::open(Backends::VULKAN, Style::Offsets),
    #[cfg(feature = "peers")]
    "vulkan" "wgpu" "belt" => Wgpu::open(Backends::VULKAN, Style::Belt),
    #[cfg(feature = "peers")]
    "vulkan" "blade" "default" => blade::Blade::open(),
    "vulkan" "raw" "push-constants" => raw_vulkan::RawVulkan::open(false),
    "vulkan" "raw" "offsets" => raw_vulkan::RawVulkan::open(true),
    "gl" "upright" "default" => upright::Upright::open(Backend::Gl),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "immediates" => Wgpu::open(Backends::GL, Style::Immediates),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "offsets" => Wgpu::open(Backends::GL, Style::Offsets),
    #[cfg(feature = "peers")]
    "gl" "wgpu" "belt" => Wgpu::open(Backends::GL, Style::Belt),
    "gl" "raw" "uniforms" => raw_gl::RawGl::open(false),
    "gl" "raw" "ranges" => raw_gl::RawGl::open(true),
}

#[cfg(feature = "peers")]
const SPRITE_WGSL: &str = include_str!("../../shaders/sprite.wgsl");
#[cfg(feature = "peers")]
const MESH_WGSL: &str = include_str!("../../shaders/mesh.wgsl");

/// The error for an operation that no workload asks of a library.
fn unplayed<T>() -> Result<T> {
    Err("this library does not play that operation".into())
}

impl Contender {
    pub fn name(&self) -> String {
        format!("{} {} {}", self.backend, self.library, self.variant)
    }
}
