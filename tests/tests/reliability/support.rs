//! What these tests have in common.

use upright_conformance::kit::*;

pub const BACKENDS: [Backend; 2] = [Backend::Vulkan, Backend::Gl];

pub fn open(backend: Backend) -> Result<Device> {
    Device::builder().backend(backend).debug(true).size(4, 4).build()
}

/// Runs a test on a new device of each backend, which must still work after it.
pub fn on_each_backend(test: impl Fn(&mut Device) -> Outcome) -> Outcome {
    BACKENDS.into_iter().try_for_each(|backend| {
        let mut device = open(backend)?;
        test(&mut device).and_then(|()| expect_healthy(&mut device)).round(backend)
    })
}

/// The device draws a right picture, and its driver has had nothing to say.
pub fn expect_healthy(device: &mut Device) -> Outcome {
    let (target, paint) =
        (RenderTarget::sized(4, 4).samples(4).build(device)?, Paint::new(device, [4, 4])?);
    RenderPass::new(&target).render(device, |draw| paint.quadrants(draw))?;
    device.read(&target).wait()?.expect(&quadrants([4, 4]))?;
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
    Ok(())
}

/// Submits so many frames of one empty pass, as a program with nothing to draw does.
pub fn idle(device: &mut Device, frames: u32) -> Result<()> {
    let pass = RenderPass::new(&device.back_buffer());
    for _ in 0..frames {
        let mut frame = device.frame();
        frame.run(&pass, |_| {});
        frame.submit()?;
    }
    Ok(())
}

/// A count from the environment, for runs that are longer than CI's.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}
