//! A stranger's first program. It prints its backend and the picture that it drew.

use upright::{Device, Pipeline, RenderPass, RenderTarget, include_shader};

fn main() -> upright::Result<()> {
    let mut device = Device::headless()?;
    let target = RenderTarget::sized(2, 2).samples(4).build(&device)?;
    let corners = Pipeline::quad(&include_shader!("corners.wgsl")?).build(&device)?;
    RenderPass::new(&target).render(&mut device, |draw| draw.quad(&corners))?;
    let picture = device.read(&target).wait()?;
    println!("{:?} {:?}", device.caps().backend, picture.to_vec::<[u8; 4]>());
    Ok(())
}
