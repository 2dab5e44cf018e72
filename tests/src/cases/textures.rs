//! Textures of every shape: uploads, and what is seen where nothing was written.

use crate::kit::*;
use ErrorKind as Kind;

cases![
    large_uploads_of_changing_sizes_each_arrive_whole,
    arrays_and_volumes_sample_what_was_uploaded,
    partial_uploads_leave_the_rest,
    large_uploads_arrive_whole_from_any_address,
    unwritten_textures_are_zero,
    a_tall_volume_is_zero_to_its_last_row,
    a_range_of_levels_starts_at_level_zero,
    an_upload_lands_between_the_passes_around_it,
    bad_textures_are_refused,
    bad_uploads_are_refused,
];

const LOAD_LAYER: &str = "textureLoad(image, vec2i(at.xy), i32(at.z), i32(at.w))";
const LOAD_SLICE: &str = "textureLoad(image, vec3i(at.xyz), i32(at.w))";

/// Every texel of one level, in the order of an upload.
fn every_texel([width, height, depth]: [u32; 3], level: u32) -> Vec<[f32; 4]> {
    tabulate([width, height * depth], |x, y| [x, y % height, y / height, level].map(|n| n as f32))
}

/// What a shader sees of one channel.
fn reds(values: &[u8]) -> Vec<[f32; 4]> {
    values.iter().map(|&red| [red, 0, 0, 255].floats()).collect()
}

async fn arrays_and_volumes_sample_what_was_uploaded(cx: &mut Context) -> Outcome {
    let (nearest, linear) = (Sampler::nearest().build(cx)?, Sampler::linear().build(cx)?);
    let (shape, texels) = (Texture::sized(3, 2).format(Format::R8).levels(2), 1..=28);
    let texels: Vec<u8> = texels.map(|n| n * 8).collect();
    let array = shape.clone().array(4).data(&texels).build(cx)?;
    let volume = shape.volume(4).data(&texels[..26]).build(cx)?;
    for (texture, kind, load, depth) in
        [(&array, "2d_array<f32>", LOAD_LAYER, 4), (&volume, "3d<f32>", LOAD_SLICE, 2)]
    {
        let points = [every_texel([3, 2, 4], 0), every_texel([1, 1, depth], 1)].concat();
        let seen = Probe::new(cx, kind, load)?.at(cx, texture, &nearest, &points).await?;
        seen.expect_near(&reds(&texels[..points.len()]), 1e-3).round(kind)?;
    }
    // Halfway between texels 0 and 1 of layer 2, and then of slices 1 and 2 as well.
    let layer = Probe::new(cx, "2d_array<f32>", "textureSample(image, filtering, at.xy, 2)")?;
    let (slices, point) = (
        Probe::new(cx, "3d<f32>", "textureSample(image, filtering, at.xyz)")?,
        [[1.0 / 3.0, 0.25, 0.5, 0.0]],
    );
    layer.at(cx, &array, &linear, &point).await?.expect_near(&reds(&[108]), 0.005)?;
    slices.at(cx, &volume, &linear, &point).await?.expect_near(&reds(&[84]), 0.005)?;

    let single = Texture::sized(1, 1).format(Format::R8).array(1).data(&[77_u8]).build(cx)?;
    layer.at(cx, &single, &nearest, &point).await?.expect_near(&reds(&[77]), 1e-3)
}

async fn partial_uploads_leave_the_rest(cx: &mut Context) -> Outcome {
    let (nearest, shape) = (Sampler::nearest().build(cx)?, Texture::sized(6, 4).format(Format::R8));
    for (options, kind, load) in [
        (shape.clone().array(2), "2d_array<f32>", LOAD_LAYER),
        (shape.clone().volume(4), "3d<f32>", LOAD_SLICE),
    ] {
        let (texture, probe) = (options.levels(2).build(cx)?, Probe::new(cx, kind, load)?);
        texture.level(1).layer(1).rect(Rect::new(1, 0, 2, 2)).write(cx, &[1_u8, 2, 3, 4])?;
        texture.level(1).rect(Rect::new(0, 1, 2, 1)).write(cx, &[5_u8, 6, 7, 8])?;
        let seen = probe.at(cx, &texture, &nearest, &every_texel([3, 2, 2], 1)).await?;
        seen.expect_near(&reds(&[0, 0, 0, 5, 6, 0, 0, 1, 2, 7, 8, 4]), 1e-3).round(kind)?;
    }
    let cube = Texture::sized(2, 2).cube().data(&[BLUE; 24]).build(cx)?;
    cube.face(CubeFace::PosZ).rect(Rect::new(1, 0, 1, 2)).write(cx, &[RED, GREEN])?;
    cx.read(cube.face(CubeFace::PosZ)).await?.expect(&grid("BR BG"))?;
    cx.read(cube.face(CubeFace::NegY)).await?.expect_all(BLUE)
}

async fn large_uploads_arrive_whole_from_any_address(cx: &mut Context) -> Outcome {
    const LAYER: usize = 101 * 101 * 4;
    let bytes: Vec<u8> = (0..6 * LAYER + 1).map(|i| (i % 251) as u8).collect();
    let shape = Texture::sized(101, 101).format(Format::R32Uint);
    for start in [0, 1] {
        let bytes = &bytes[start..][..6 * LAYER];
        let cube = shape.clone().cube().data(bytes).build(cx)?;
        let array = shape.clone().array(6).data(bytes).build(cx)?;
        for part in [cube.face(CubeFace::PosZ), array.layer(4)] {
            assert!(cx.read(part).await?.bytes() == &bytes[4 * LAYER..][..LAYER], "from {start}");
        }
    }
    Ok(())
}

async fn unwritten_textures_are_zero(cx: &mut Context) -> Outcome {
    let (nearest, square) = (Sampler::nearest().build(cx)?, Texture::sized(4, 4).mipmaps());
    let points = [[0.9, 0.1, 1.0, 0.0], [-0.1, 0.9, 0.0, 1.0], [0.5, 0.5, 0.9, 2.0]];
    for (options, kind, coordinates, alpha) in [
        (square.clone(), "2d<f32>", "at.xy", 0.0),
        (square.clone().format(Format::Rgba16F).cube(), "cube<f32>", "at.xyz", 0.0),
        (square.clone().format(Format::Rg8).array(2), "2d_array<f32>", "at.xy, i32(at.z)", 1.0),
        (square.clone().volume(5), "3d<f32>", "at.xyz", 0.0),
        (square.clone().format(Format::Rgb8).volume(2), "3d<f32>", "at.xyz", 1.0),
        (square.format(Format::Depth32F), "2d<f32>", "at.xy", 1.0),
    ] {
        let sample = format!("textureSampleLevel(image, filtering, {coordinates}, at.w)");
        let (texture, probe) = (options.build(cx)?, Probe::new(cx, kind, &sample)?);
        let seen = probe.at(cx, &texture, &nearest, &points).await?;
        seen.expect_all([0.0_f32, 0.0, 0.0, alpha]).round((kind, texture.format()))?;
    }
    Ok(())
}

async fn a_range_of_levels_starts_at_level_zero(cx: &mut Context) -> Outcome {
    let texels = [vec![10_u8; 64], vec![20; 16], vec![30; 4], vec![40]].concat();
    let chain = Texture::sized(8, 8).format(Format::R8).mipmaps().data(&texels).build(cx)?;
    let (nearest, levels) = (Sampler::nearest().build(cx)?, [0.0, 1.0, 9.0].map(|n| [n; 4]));
    let sample = "vec2(textureSampleLevel(image, filtering, vec2(0.5), at.x).r * 255.0), \
        vec2f(textureDimensions(image))";
    let probe = Probe::new(cx, "2d<f32>", sample)?;
    for (range, seen, side) in
        [(1..3, [20.0, 30.0, 30.0], 4.0), (3..4, [40.0; 3], 1.0), (0..4, [10.0, 20.0, 40.0], 8.0)]
    {
        let drawn = probe.at(cx, chain.levels(range.clone()), &nearest, &levels).await?;
        drawn.expect_near(&seen.map(|red: f32| [red, red, side, side]), 0.1).round(range)?;
    }

    let load = Probe::new(cx, "2d<f32>", "textureLoad(image, vec2(0), i32(at.x))")?;
    let seen = load.at(cx, chain.levels(1..4), &nearest, &[[0.0; 4], [1.0; 4], [2.0; 4]]).await;
    // SwiftShader would read other levels, so there it is refused.
    match seen {
        Err(_) if is_swiftshader(cx) => expect_error(seen, ErrorKind::Binding, &["level"])?,
        _ => seen?.expect_near(&reds(&[20, 30, 40]), 1e-3)?,
    }
    let load = Probe::new(cx, "2d<f32>", "textureLoad(image, vec2(1), 0)")?;
    load.at(cx, chain.level(1), &nearest, &levels[..1]).await?.expect_near(&reds(&[20]), 1e-3)
}

async fn an_upload_lands_between_the_passes_around_it(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(3, 1).build(cx)?, Paint::new(cx, [3, 1])?);
    let mut frame = cx.frame();
    frame.run(&clearing(&target, RED)?, |_| {});
    target.rect(Rect::new(1, 0, 2, 1)).write(&frame, &[GREEN; 2])?;
    frame.run(&RenderPass::new(&target), |draw| paint.fill(draw, [2, 0, 1, 1], BLUE, 0.5));
    frame.submit()?;
    cx.read(&target).await?.expect(&grid("RGB"))
}

async fn bad_textures_are_refused(cx: &mut Context) -> Outcome {
    let (sized, limits) = (Texture::sized, cx.caps().limits);
    for (options, kind, word) in [
        (sized(0, 1), Kind::Size, "0x1"),
        (sized(u32::MAX, u32::MAX).mipmaps(), Kind::Size, "4294967295"),
        (sized(limits.volume_size + 1, 1).volume(1), Kind::Size, "x1"),
        (sized(2, 1).cube(), Kind::Size, "square"),
        (sized(2, 2).array(0), Kind::Size, "0"),
        (sized(2, 2).array(limits.array_layers + 1), Kind::Size, "depth"),
        (sized(4, 4).levels(0), Kind::OutOfRange, "0 levels"),
        (sized(4, 4).levels(4), Kind::OutOfRange, "4 levels"),
        (sized(4, 4).format(Format::Depth16).volume(2), Kind::Format, "Depth16"),
        (sized(2, 1).data(&[RED]), Kind::Size, "4 bytes"),
        (sized(1, 1).format(Format::Depth32F).data(&[0.5_f32]), Kind::Format, "Depth32F"),
    ] {
        expect_error(options.name("moss").build(cx), kind, &["moss", word]).round(word)?;
    }
    assert_eq!(cx.texture_memory_bytes(), 0);
    Ok(())
}

async fn bad_uploads_are_refused(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(2, 1).levels(2).name("moss").data(&grid("RG B")).build(cx)?;
    for (part, texels, kind) in [
        (texture.level(0), 1, Kind::Size),
        (texture.level(0), 3, Kind::Size),
        (texture.level(2), 1, Kind::OutOfRange),
        (texture.levels(0..2), 3, Kind::Invalid),
        (texture.rect(Rect::new(1, 0, 2, 1)), 2, Kind::OutOfRange),
        (texture.layer(0), 2, Kind::Invalid),
    ] {
        expect_error(part.write(cx, &vec![CYAN; texels]), kind, &["moss"]).round(part)?;
    }
    cx.read(&texture).await?.expect(&grid("RG"))?;
    cx.read(texture.level(1)).await?.expect(&[BLUE])
}

async fn a_tall_volume_is_zero_to_its_last_row(cx: &mut Context) -> Outcome {
    let volume = Texture::sized(2, 600).format(Format::Rgb8).volume(3).build(cx)?;
    let points = tabulate([3, 3], |band, slice| {
        [1.0, [255.0, 256.0, 599.0][band as usize], slice as f32, 0.0]
    });
    let (probe, nearest) = (Probe::new(cx, "3d<f32>", LOAD_SLICE)?, Sampler::nearest().build(cx)?);
    probe.at(cx, &volume, &nearest, &points).await?.expect_all([0.0_f32, 0.0, 0.0, 1.0])
}

/// Backends send these another way than small ones, through memory that they reuse.
async fn large_uploads_of_changing_sizes_each_arrive_whole(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(512, 512).format(Format::R32Uint).build(cx)?;
    let target = RenderTarget::builder().color_buffer(&texture).depth(false).build(cx)?;
    let buffer = Buffer::zeroed(BufferUsage::VERTEX, 1 << 20).build(cx)?;
    let mut expected = vec![0_u32; 1 << 18];
    for round in [1, 2] {
        let (mut frame, mut reads) = (cx.frame(), Vec::new());
        for (first, rows) in [(0, 512), (3, 400), (100, 64), (7, 500)] {
            let words = &mut expected[first as usize * 512..][..rows as usize * 512];
            (0..).zip(&mut *words).for_each(|(at, word)| *word = round << 30 | first << 20 | at);
            texture.rect(Rect::new(0, first as i32, 512, rows)).write(&frame, words)?;
            buffer.write(&frame, first * 2048, words)?;
            reads.push((frame.read(&target), frame.read_buffer(&buffer), expected.clone()));
        }
        frame.submit()?;
        for (picture, bytes, expected) in reads {
            let expected: &[u8] = bytemuck::cast_slice(&expected);
            assert!(
                picture.await?.bytes() == expected && bytes.await? == expected,
                "round {round}"
            );
        }
    }
    Ok(())
}
