//! Misuse, limits, threads and long runs: what a browser's single thread cannot test.
#![cfg(not(target_arch = "wasm32"))]

mod heap;
mod limits;
mod misuse;
mod random_calls;
mod soak;
mod threads;

use upright_conformance::kit::*;

const BACKENDS: [Backend; 2] = [Backend::Vulkan, Backend::Gl];

fn open(backend: Backend) -> Result<Device> {
    Device::builder().backend(backend).debug(true).size(4, 4).build()
}

/// The device draws a right picture, and its driver has had nothing to say.
fn expect_healthy(device: &mut Device) -> Outcome {
    let (target, paint) =
        (RenderTarget::sized(4, 4).samples(4).build(device)?, Paint::new(device, [4, 4])?);
    RenderPass::new(&target).render(device, |draw| paint.quadrants(draw))?;
    device.read(&target).wait()?.expect(&quadrants([4, 4]))?;
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
    Ok(())
}

/// A count from the environment, for runs that are longer than CI's.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}
