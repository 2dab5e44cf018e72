//! Past each stated limit comes an error, under the heap's cap, and the device goes on.

use crate::support::*;
use upright::limits::*;
use upright_conformance::kit::*;

/// The limits are enforced above the backends, so one will do.
fn expect_refusal(
    word: &str,
    record: impl FnOnce(&mut Frame<'_>, &RenderPass) -> Outcome,
) -> Outcome {
    let mut device = open(Backend::Vulkan)?;
    let target = RenderTarget::sized(1, 1).depth(false).build(&device)?;
    // These wait for the next submission, and are no part of its frame.
    let waiting = Texture::sized(2, 2).mipmaps().build(&device)?;
    waiting.rect(Rect::new(0, 0, 1, 1)).write(&device, &[RED])?;
    waiting.generate_mipmaps(&device)?;
    let mut frame = device.frame();
    record(&mut frame, &RenderPass::new(&target))?;
    expect_error(frame.submit(), ErrorKind::Limit, &[word])?;
    expect_healthy(&mut device)
}

#[test]
fn too_many_draws_are_refused() -> Outcome {
    expect_refusal(&DRAWS_PER_FRAME.to_string(), |frame, pass| {
        let white = Pipeline::quad(&shader(
            "@fragment fn main() -> @location(0) vec4f { return vec4f(1); }",
        )?)
        .build(frame)?;
        frame.run(pass, |draw| {
            draw.pipeline(&white);
            (0..=DRAWS_PER_FRAME).for_each(|_| draw.draw(0..3));
        });
        Ok(())
    })
}

#[test]
fn too_many_passes_are_refused() -> Outcome {
    expect_refusal(&PASSES_PER_FRAME.to_string(), |frame, pass| {
        let mut ran = 0;
        (0..PASSES_PER_FRAME + 1000).for_each(|_| frame.run(pass, |_| ran += 1));
        assert_eq!(ran, PASSES_PER_FRAME);
        Ok(())
    })
}

#[test]
fn too_many_uniform_bytes_are_refused() -> Outcome {
    let most = [0; UNIFORM_BYTES_PER_DRAW as usize + 1];
    expect_refusal("1025 bytes", |frame, pass| {
        frame.run(pass, |draw| draw.uniform_bytes(&most));
        Ok(())
    })?;
    expect_refusal(&UNIFORM_BYTES_PER_FRAME.to_string(), |frame, pass| {
        let calls = 4 * (UNIFORM_BYTES_PER_FRAME / UNIFORM_BYTES_PER_DRAW);
        let list = DrawList::record(|draw| (0..calls).for_each(|_| draw.uniform_bytes(&most[1..])));
        frame.run(pass, |draw| draw.list(&list));
        Ok(())
    })
}

#[test]
fn too_many_uploaded_bytes_are_refused_before_any_is_sent() -> Outcome {
    let mut device = open(Backend::Vulkan)?;
    let small = Buffer::zeroed(BufferUsage::VERTEX, 4).build(&device)?;
    let huge = vec![0u8; UPLOAD_BYTES_PER_FRAME as usize];
    let frame = device.frame();
    small.write(&frame, 0, &[1u32])?;
    let built = Texture::sized(8192, 8192)
        .format(Format::Rgba32Uint)
        .data(&huge)
        .name("atlas")
        .build(&frame);
    expect_error(built, ErrorKind::Limit, &["atlas", &UPLOAD_BYTES_PER_FRAME.to_string()])?;
    frame.submit()?;
    expect_healthy(&mut device)
}

#[test]
fn uploads_outside_a_frame_do_not_count_against_it() -> Outcome {
    const SIDE: u32 = 4096;
    let mut device = Device::builder().backend(Backend::Vulkan).debug(false).build()?;
    let (texture, mut texels) =
        (Texture::sized(SIDE, SIDE + 1).build(&device)?, vec![0_u32; (SIDE * SIDE) as usize]);
    let part = texture.rect(Rect::new(0, 0, SIDE, SIDE));
    for _ in 0..UPLOAD_BYTES_PER_FRAME / (SIDE * SIDE * 4) {
        part.write(&device, &texels)?;
    }
    let mut frame = device.frame();
    texels[0] = u32::MAX;
    part.write(&frame, &texels)?;
    let corner = frame.read(texture.rect(Rect::new(0, 0, 2, 1)));
    frame.submit()?;
    corner.wait()?.expect(&[WHITE, ZERO])
}

#[test]
fn too_many_bytes_read_back_are_refused() -> Outcome {
    expect_refusal(&READBACK_BYTES_PER_FRAME.to_string(), |frame, _| {
        let small = Texture::sized(1, 1).build(frame)?;
        let huge = frame.local(RenderTarget::sized(8192, 8192).format(Format::Rgba32Uint))?;
        drop((frame.read(&small), frame.read(&huge)));
        Ok(())
    })
}
