//! Making resources through a loader, and building pipelines without stalling a frame.

use crate::kit::*;

cases![
    what_a_loader_makes_can_be_used_at_once,
    a_loaders_writes_keep_their_place_in_the_frame,
    a_loader_refuses_what_the_device_would,
    a_pipeline_becomes_ready_and_then_costs_nothing,
    a_compute_pipeline_becomes_ready,
];

const _: fn(Loader) -> Box<dyn Send + Sync> = |loader| Box::new(loader.clone());

async fn what_a_loader_makes_can_be_used_at_once(cx: &mut Context) -> Outcome {
    let (loader, blit) = (cx.loader(), Blit::new(cx)?);
    assert_eq!(loader.caps(), cx.caps());
    let (target, mut made) = (RenderTarget::sized(3, 1).build(cx)?, Ok(()));
    let inside_a_pass = |draw: &mut Draw<'_>| {
        let texture = Texture::sized(2, 2).data(&grid("RG BW")).mipmaps().build(&loader)?;
        let unwritten = Texture::sized(1, 1).build(&loader)?;
        let corners = strip([0.0, 0.0, 1.0, 1.0]).map(|at| clip([3, 1], at, 0.5));
        let mesh = Mesh::new(&loader, &corners, &[0_u16, 1, 2, 2, 1, 3])?;
        draw.pipeline(&Figure::white(Topology::Triangles)?.build(&loader)?);
        draw.mesh(&mesh);
        for (x, part) in [(1, texture.level(1)), (2, unwritten.level(0))] {
            draw.viewport(Rect::new(x, 0, 1, 1));
            blit.draw(draw, part);
        }
        Result::<()>::Ok(())
    };
    let drawn = picture(cx, &target, |draw| made = inside_a_pass(draw)).await;
    made?;
    drawn?.expect_near(&[WHITE, gray(128), ZERO], 1.0)
}

async fn a_loaders_writes_keep_their_place_in_the_frame(cx: &mut Context) -> Outcome {
    let (loader, blit) = (cx.loader(), Blit::new(cx)?);
    let texture = Texture::sized(2, 1).levels(2).data(&grid("RR R")).build(&loader)?;
    let (buffer, target) =
        (Buffer::vertices(&[1_u8; 4]).build(&loader)?, RenderTarget::sized(2, 1));
    let target = target.build(cx)?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&target), |draw| blit.draw(draw, &texture));
    let before = frame.read_buffer(&buffer);
    texture.level(0).write_rows(&loader, &grid("GG"), 8)?;
    texture.rect(Rect::new(1, 0, 1, 1)).write(&frame, &[BLUE])?;
    texture.generate_mipmaps(&loader)?;
    buffer.write(&frame, 0, &[2_u8; 3])?;
    buffer.write(&loader, 1, &[3_u8])?;
    let (after, small) = (frame.read_buffer(&buffer), frame.read(texture.level(1)));
    frame.submit()?;
    cx.read(&target).await?.expect(&grid("RR"))?;
    cx.read(&texture).await?.expect(&grid("GB"))?;
    assert_eq!([before.await?, after.await?], [[1; 4], [2, 3, 2, 1]]);
    small.await?.expect_near(&[[0_u8, 128, 128, 255]], 1.0)
}

async fn a_loader_refuses_what_the_device_would(cx: &mut Context) -> Outcome {
    let other = cx.another(|options| options)?;
    let (loader, orphan) = (cx.loader(), other.loader());
    let sized = |width| Texture::sized(width, 1).name("moss");
    let texture = sized(1).build(&loader)?;
    expect_error(sized(0).build(&loader), ErrorKind::Size, &["moss"])?;
    expect_error(texture.write(&loader, &[RED; 2]), ErrorKind::Size, &["moss"])?;
    expect_error(texture.write(&orphan, &[RED]), ErrorKind::WrongDevice, &["moss"])?;
    let buffer = Buffer::vertices(&[0_u32]).name("rocks").build(&loader)?;
    expect_error(buffer.write(&loader, 4, &[0_u32]), ErrorKind::OutOfRange, &["rocks"])?;
    let mismatched = Pipeline::builder(&shader(BLIT)?).build(&loader);
    expect_error(mismatched, ErrorKind::Shader, &[])?;

    // What was made and never used goes with the device, and what is dropped unused is freed.
    let never_used = sized(1).data(&[RED]).build(&orphan)?;
    drop(other);
    expect_error(sized(1).build(&orphan), ErrorKind::DeviceLost, &[])?;
    expect_error(never_used.write(&orphan, &[RED]), ErrorKind::DeviceLost, &[])?;
    drop((texture, sized(9).data(&[RED; 9]).build(&loader)?));
    cx.frame().submit()?;
    assert_eq!(cx.texture_memory_bytes(), 0);
    Ok(())
}

/// Draws frames until `is_ready` says so.
async fn frames_until(cx: &mut Context, is_ready: impl Fn(&Device) -> Result<bool>) -> Outcome {
    let target = RenderTarget::sized(1, 1).build(cx)?;
    while !is_ready(cx)? {
        picture(cx, &target, |_| {}).await?;
    }
    assert!(is_ready(cx)?);
    Ok(())
}

async fn a_pipeline_becomes_ready_and_then_costs_nothing(cx: &mut Context) -> Outcome {
    let filled = |color| {
        let source =
            format!("@fragment fn f() -> @location(0) vec4f {{ return vec4f({color}, 1); }}");
        Pipeline::quad(&shader(&source)?).name("fill").build(cx)
    };
    let (red, green, blue) = (filled("1, 0, 0")?, filled("0, 1, 0")?, filled("0, 0, 1")?);
    let target = RenderTarget::sized(1, 1).build(cx)?;
    picture(cx, &target, |_| {}).await?;
    frames_until(cx, |device| red.is_ready(device, &target)).await?;
    let ready = super::pipelines::built(cx);
    picture(cx, &target, |draw| draw.quad(&red)).await?.expect(&[RED])?;
    assert_eq!(super::pipelines::built(cx), ready);

    // One that is still being built can be drawn with, or dropped.
    green.is_ready(cx, &target)?;
    blue.is_ready(cx, &target)?;
    drop(blue);
    picture(cx, &target, |draw| draw.quad(&green)).await?.expect(&[GREEN])?;
    assert!(green.is_ready(cx, &target)?);

    let ids = RenderTarget::sized(1, 1).format(Format::R8Uint).build(cx)?;
    expect_error(red.is_ready(cx, &ids), ErrorKind::Shader, &["fill", "R8Uint"])?;
    // The device is dropped while this is being built.
    let turned = RenderTarget::sized(1, 1).origin(Origin::Bottom).samples(4).build(cx)?;
    Ok(red.is_ready(cx, &turned).map(drop)?)
}

async fn a_compute_pipeline_becomes_ready(cx: &mut Context) -> Outcome {
    let source = "@group(0) @binding(0) var<storage, read_write> word: u32;
        @compute @workgroup_size(1) fn main() { word += 2u; }";
    let pipeline = ComputePipeline::builder(&shader(source)?).build(&cx.loader());
    let pipeline = cx.require(Capability::Compute, pipeline)?;
    frames_until(cx, |device| pipeline.is_ready(device)).await?;
    let word = Buffer::storage(&[5_u32]).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("add", |compute| {
        compute.pipeline(&pipeline);
        compute.set(0, 0, &word);
        compute.dispatch(1, 1, 1);
    });
    let sum = frame.read_buffer(&word);
    frame.submit()?;
    assert_eq!(sum.await?, [7, 0, 0, 0]);
    Ok(())
}
