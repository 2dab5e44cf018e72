//! Many frames of resizing and churn. `UPRIGHT_SOAK_FRAMES` sets how many.

use super::*;

const SHOW: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var nearest: sampler;
    @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
        return textureSample(source, nearest, uv);
    }";

/// Sizes repeat with this period, and nothing else has a longer one.
const PERIOD: u64 = 70;

fn churn(device: &mut Device, scene: &RenderTarget, show: &Pipeline, number: u64) -> Outcome {
    let (width, height) = (1 + (number % 7) as u32, 1 + (number % 10) as u32);
    let color = [(number % PERIOD) as u8, 9, 200, 255];
    scene.resize(device, width, height)?;
    device.back_buffer().resize(device, height, width)?;
    let (texture, sampler) = (
        Texture::sized(2, 2).data(&[color; 4]).mipmaps().build(device)?,
        Sampler::nearest().build(device)?,
    );
    let material = Bindings::group(0).set(0, &texture).set(1, &sampler).build(device)?;
    let buffer = Buffer::vertices(&[number; 8]).build(device)?;
    let list = DrawList::record(|draw| {
        draw.bind(&material);
        draw.quad(show);
    });
    let mut frame = device.frame();
    buffer.write(&frame, 8, &[number])?;
    frame.run(&clearing(scene, BLACK)?, |draw| draw.list(&list));
    let local = frame.local(RenderTarget::sized(width + 1, height))?;
    for (from, to) in [(scene, &local), (&local, &frame.back_buffer())] {
        frame.run(&RenderPass::new(to), |draw| {
            draw.set(0, 0, from);
            draw.set(0, 1, &sampler);
            draw.quad(show);
        });
    }
    let picture = frame.read(&local);
    match number % 14 {
        3 => Ok(()),
        0 => frame.submit().and_then(|()| picture.wait())?.expect_all(color),
        _ => Ok(frame.submit()?),
    }
}

fn resident_bytes() -> Option<u64> {
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?;
    Some(pages.split(' ').nth(1)?.parse::<u64>().ok()? * 4096)
}

#[test]
fn memory_and_objects_stay_flat() -> Outcome {
    let frames = setting("UPRIGHT_SOAK_FRAMES", 700).next_multiple_of(PERIOD);
    for backend in BACKENDS {
        let mut device = Device::builder().backend(backend).build()?;
        let scene = RenderTarget::sized(1, 1).samples(4).depth_texture(true).build(&device)?;
        let show = Pipeline::quad(&shader(SHOW)?).build(&device)?;
        let mut run = |frames: u64| {
            (0..frames).try_for_each(|number| churn(&mut device, &scene, &show, number))?;
            device.trim()?;
            let driver = device.memory_report().driver;
            Outcome::Ok((
                (driver.objects, driver.allocated_bytes, device.texture_memory_bytes()),
                heap::held(),
                resident_bytes(),
            ))
        };
        let (start, end) = (run(PERIOD * 3)?, run(frames)?);
        println!(
            "{backend:?}, {frames} frames: heap {} to {}, resident {:?} to {:?}",
            start.1, end.1, start.2, end.2
        );
        assert_eq!(start.0, end.0, "{backend:?}");
        // Tables may double once more, as the GPU's pace varies.
        assert!(end.1 - start.1 < 48 << 10, "{backend:?} grew from {} to {} bytes", start.1, end.1);
    }
    Ok(())
}
