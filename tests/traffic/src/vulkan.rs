//! The Vulkan set-ups: the shim poses as a tiling GPU, with a window of RGBA or of BGRA images.

use crate::Row;
use crate::frames::{Kind, Renderer, assert_picture};
use upright::Result;
use upright::vulkan::ash::vk::Format;
use upright_vulkan_shim::{self as shim, Disguise, MockWindow};

const SETUPS: [(&str, [Format; 2]); 2] = [
    ("vulkan-rgba", [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB]),
    ("vulkan-bgra", [Format::B8G8R8A8_UNORM, Format::B8G8R8A8_SRGB]),
];

/// Counts each frame on each set-up. It panics if a window shows the wrong picture.
pub fn rows() -> Result<Vec<Row>> {
    let all = SETUPS.into_iter().flat_map(|setup| Kind::ALL.map(|frame| (setup, frame)));
    all.map(|((setup, formats), frame)| {
        Ok(Row { library: "upright", frame, setup, bytes: count(frame, formats)? })
    })
    .collect()
}

/// The second frame, as the first may set things up.
fn count(kind: Kind, formats: [Format; 2]) -> Result<u64> {
    let entry = shim::entry(Disguise { lazy_memory: true, ..Disguise::default() });
    shim::with(|shim| shim.screen.formats = formats.into());
    // SAFETY: the shim implements Vulkan for as long as this thread runs, and alone gets the window.
    let mut device = unsafe { kind.device().window(MockWindow::new()).open_vulkan(entry) }?;
    let renderer = Renderer::new(&device)?;
    renderer.draw(&mut device, kind)?;
    shim::with(|shim| (shim.traffic, shim.screen.shown) = Default::default());
    renderer.draw(&mut device, kind)?;
    let mut texels = shim::with(|shim| shim.screen.shown.pop()).expect("a picture").texels;
    if formats[0] == Format::B8G8R8A8_UNORM {
        texels.iter_mut().for_each(|texel| texel.swap(0, 2));
    }
    assert_picture(&texels);
    Ok(shim::with(|shim| shim.traffic.total()))
}
