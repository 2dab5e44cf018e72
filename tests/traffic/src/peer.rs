//! wgpu's rows. They come from a program of the benchmark's workspace, which keeps wgpu out of this
//! one. A row is only given if its picture equals upright's in every byte.

use std::error::Error;
use std::process::{Command, Stdio};
use upright::vulkan::ash::vk::Format;
use upright_traffic::Row;
use upright_traffic::frames::{Kind, Renderer};
use upright_vulkan_shim::{self as shim, Disguise, MockWindow};

/// Names the program. `cargo xtask traffic` builds it and sets this.
const PROGRAM: &str = "UPRIGHT_WGPU_TRAFFIC";

/// Counts each frame on each Vulkan set-up. Without the program there are no rows.
pub fn rows() -> Result<Vec<Row>, Box<dyn Error>> {
    let Some(program) = std::env::var_os(PROGRAM) else { return Ok(Vec::new()) };
    let pictures = Kind::ALL.map(upright_picture).into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut rows = Vec::new();
    for setup in ["vulkan-rgba", "vulkan-bgra"] {
        for (frame, expected) in Kind::ALL.into_iter().zip(&pictures) {
            let what = format!("wgpu's {} frame on {setup}", frame.name());
            let output = Command::new(&program)
                .args([frame.name(), setup])
                .stderr(Stdio::inherit())
                .output();
            let output = output.map_err(|error| format!("{what}: {error}"))?;
            let answer = output.stdout.split_first_chunk().filter(|_| output.status.success());
            let (count, picture) = answer.ok_or_else(|| format!("{what}: {}", output.status))?;
            if picture != expected.as_flattened() {
                return Err(format!("{what} differs from upright's").into());
            }
            rows.push(Row { library: "wgpu", frame, setup, bytes: u64::from_le_bytes(*count) });
        }
    }
    Ok(rows)
}

fn upright_picture(kind: Kind) -> upright::Result<Vec<[u8; 4]>> {
    let entry = shim::entry(Disguise { lazy_memory: true, ..Disguise::default() });
    shim::with(|shim| shim.screen.formats = vec![Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB]);
    // SAFETY: the shim implements Vulkan for as long as this thread runs, and alone gets the window.
    let mut device = unsafe { kind.device().window(MockWindow::new()).open_vulkan(entry) }?;
    Renderer::new(&device)?.draw(&mut device, kind)?;
    Ok(shim::with(|shim| shim.screen.shown.pop()).expect("a picture").texels)
}
