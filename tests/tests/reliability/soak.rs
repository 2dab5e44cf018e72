//! Long runs, which call neither `trim` nor `wait_idle`, as an ordinary program does not.
//!
//! `UPRIGHT_SOAK_FRAMES` and `UPRIGHT_RELOADS` set their lengths.

use crate::heap;
use crate::support::*;
use upright_conformance::kit::*;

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

/// Does some work a few times and then many times, and expects the same to be held after both.
fn expect_flat(
    device: &mut Device,
    [few, many]: [u64; 2],
    held: fn() -> isize,
    mut work: impl FnMut(&mut Device, u64) -> Outcome,
) -> Outcome {
    let backend = device.caps().backend;
    let mut run = |mut numbers: std::ops::Range<u64>| {
        numbers.try_for_each(|number| work(device, number))?;
        let busy = held();
        // What is in flight depends on the GPU's pace, so objects are counted at rest.
        idle(device, 100)?;
        let driver = device.memory_report().driver;
        let counts = (driver.objects, driver.allocated_bytes, device.texture_memory_bytes());
        Outcome::Ok((counts, [busy, held()], resident_bytes()))
    };
    let (start, end) = (run(0..few)?, run(few..few + many)?);
    println!(
        "{backend:?}, {many} times: heap {:?} to {:?}, resident {:?} to {:?}",
        start.1, end.1, start.2, end.2
    );
    assert_eq!(start.0, end.0, "{backend:?}");
    for (start, end) in start.1.into_iter().zip(end.1) {
        // Tables may double once more, as the GPU's pace varies.
        assert!(end - start < 48 << 10, "{backend:?} grew from {start} to {end} bytes");
    }
    Ok(())
}

#[test]
fn memory_and_objects_stay_flat() -> Outcome {
    let frames = setting("UPRIGHT_SOAK_FRAMES", 700).next_multiple_of(PERIOD);
    for backend in BACKENDS {
        let mut device = Device::builder().backend(backend).build()?;
        let scene = RenderTarget::sized(1, 1).samples(4).depth_texture(true).build(&device)?;
        let show = Pipeline::quad(&shader(SHOW)?).build(&device)?;
        let work = |device: &mut Device, number| churn(device, &scene, &show, number);
        expect_flat(&mut device, [PERIOD * 3, frames], heap::held, work)?;
    }
    Ok(())
}

/// Each version has bindings of its own, and so a layout of its own.
#[test]
#[cfg(target_os = "linux")]
fn reloading_a_shader_leaves_memory_flat() -> Outcome {
    // The compiler works on a thread of its own, so the whole process is measured.
    crate::alone::alone(|device| {
        let target = RenderTarget::sized(1, 1).build(device)?;
        let ink = Buffer::uniform(&RED.floats()).build(device)?;
        let reload = |device: &mut Device, number: u64| {
            let places = [number % 21, 21 + number / 21 % 21, 42 + number / 441 % 22];
            let [a, b, c] = places;
            let source = format!(
                "@group(0) @binding({a}) var<uniform> a: vec4f;
                @group(0) @binding({b}) var<uniform> b: vec4f;
                @group(0) @binding({c}) var<uniform> c: vec4f;
                @fragment fn f() -> @location(0) vec4f {{ return a * b * c; }}"
            );
            let quad = Pipeline::quad(&Shader::compile("edited.wgsl", source)?).build(device)?;
            let mut frame = device.frame();
            frame.run(&clearing(&target, BLACK)?, |draw| {
                draw.pipeline(&quad);
                places.into_iter().for_each(|binding| draw.set(0, binding as u32, &ink));
                // A software driver takes long over each shader that it has to run.
                draw.draw(0..if number.is_multiple_of(50) { 3 } else { 1 });
            });
            let picture = frame.read(&target);
            frame.submit()?;
            picture.wait()?.expect(&[if number.is_multiple_of(50) { RED } else { BLACK }])
        };
        expect_flat(device, [20, setting("UPRIGHT_RELOADS", 80)], heap::held_by_all, reload)
    })
}
