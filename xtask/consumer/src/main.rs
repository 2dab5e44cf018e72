//! A stranger's first program. It prints its backend and the picture that it drew, and whether
//! the inspector drew a window.

use upright::{Device, Pipeline, Rect, RenderPass, RenderTarget, include_shader};

fn main() -> upright::Result<()> {
    let mut device = Device::headless()?;
    let target = RenderTarget::sized(2, 2).samples(4).build(&device)?;
    let corners = Pipeline::quad(&include_shader!("corners.wgsl")?).build(&device)?;
    RenderPass::new(&target).render(&mut device, |draw| draw.quad(&corners))?;
    let picture = device.read(&target).wait()?;

    let (screen, mut inspector) = (device.back_buffer(), upright_egui::Inspector::new(&device)?);
    screen.resize(&device, 64, 64)?;
    let mut frame = device.frame();
    inspector.show(&mut frame)?;
    let middle = frame.read(screen.rect(Rect::new(32, 32, 1, 1)));
    frame.submit()?;
    let is_inspected = middle.wait()?.bytes()[3] == 255;
    println!("{:?} {:?} {is_inspected}", device.caps().backend, picture.to_vec::<[u8; 4]>());
    Ok(())
}
