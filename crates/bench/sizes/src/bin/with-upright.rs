//! Draws a triangle on either backend and reads a pixel of it back.

use upright::*;

fn main() -> Result<()> {
    let mut device = Device::headless()?;
    let target = RenderTarget::sized(64, 64).depth(false).build(&device)?;
    let triangle = Pipeline::builder(&include_shader!("triangle.wgsl")?).build(&device)?;

    let mut frame = device.frame();
    frame.run(&RenderPass::new(&target), |draw| {
        draw.pipeline(&triangle);
        draw.draw(0..3);
    });
    let picture = frame.read(&target);
    frame.submit()?;
    assert_eq!(picture.wait()?.bytes()[32 * 256 + 128..][..4], [255, 0, 255, 255]);
    Ok(())
}
