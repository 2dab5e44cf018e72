//! Building mipmaps.

use crate::kit::*;

cases![
    odd_sizes_are_averaged_by_area,
    a_chain_halves_each_side_down_to_one,
    srgb_is_averaged_in_linear_light,
    passes_rebuild_mipmaps_unless_told_otherwise,
    every_face_and_layer_gets_its_own_mipmaps,
    integer_textures_keep_their_levels,
];

/// The next level: each texel is the mean of the area that it covers.
fn shrunk([width, height]: [u32; 2], texels: &[f32]) -> ([u32; 2], Vec<f32>) {
    let size = [width, height].map(|side| (side / 2).max(1));
    // Stretched to width x size[0] columns, both levels' texels have whole widths.
    let mean = |x, y| {
        let parts = tabulate([width, height], |across, down| {
            texels
                [((y * height + down) / size[1] * width + (x * width + across) / size[0]) as usize]
        });
        parts.iter().sum::<f32>() / parts.len() as f32
    };
    (size, tabulate(size, mean))
}

async fn odd_sizes_are_averaged_by_area(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [5, 3])?;
    for samples in [1, 4] {
        let target = RenderTarget::sized(5, 3).format(Format::R8).mipmaps(true).samples(samples);
        let target = target.build(cx)?;
        RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [4, 0, 1, 3], RED, 0.5))?;
        cx.read(target.color(0).level(1)).await?.expect_near(&[0_u8, 102], 1.0)?;
        cx.read(target.color(0).level(2)).await?.expect_near(&[51_u8], 1.0)?;
    }
    for mut size in [[7, 5], [3, 12], [1, 9], [11, 1], [16, 8]] {
        let mut texels = tabulate(size, |x, y| ((x * 7 + y * y * 3) % 11) as f32);
        let texture = Texture::sized(size[0], size[1]).format(Format::R32F).mipmaps();
        let texture = texture.data(&texels).build(cx)?;
        for level in 1..texture.level_count() {
            (size, texels) = shrunk(size, &texels);
            cx.read(texture.level(level)).await?.expect_near(&texels, 1e-3).round((size, level))?;
        }
    }
    Ok(())
}

async fn a_chain_halves_each_side_down_to_one(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(2, 16).mipmaps().data(&[CYAN; 32]).build(cx)?;
    assert_eq!(texture.level_count(), 5);
    for (level, size) in (0..).zip([[2, 16], [1, 8], [1, 4], [1, 2], [1, 1]]) {
        let pixels = cx.read(texture.level(level)).await?;
        assert_eq!([pixels.width(), pixels.height()], size);
        pixels.expect_all(CYAN)?;
    }
    Ok(())
}

async fn srgb_is_averaged_in_linear_light(cx: &mut Context) -> Outcome {
    for (rows, width, gray, alpha) in [("W0 0W", 2, 188_u8, 128), ("W00 W00", 3, 156, 85)] {
        let texture = Texture::sized(width, 2).format(Format::Rgba8Srgb).mipmaps();
        let texture = texture.data(&grid(rows)).build(cx)?;
        cx.read(texture.level(1)).await?.expect_near(&[[gray, gray, gray, alpha]], 1.0)?;
    }
    Ok(())
}

async fn passes_rebuild_mipmaps_unless_told_otherwise(cx: &mut Context) -> Outcome {
    let chain = || Texture::sized(2, 2).mipmaps().build(cx);
    let colors = [chain()?, chain()?];
    let over = RenderTarget::builder().color_buffers(&colors);
    let (target, top_level) = (over.clone().build(cx)?, over.mip_level(0).build(cx)?);
    let mut pass = RenderPass::new(&target);
    for (through, ink, generate, expected) in [
        (&target, RED, [true, true], [RED, RED]),
        (&target, GREEN, [false, false], [RED, RED]),
        (&target, BLUE, [false, true], [RED, BLUE]),
        (&top_level, CYAN, [true, true], [RED, BLUE]),
        (&target, WHITE, [true, true], [WHITE, WHITE]),
    ] {
        pass.set_render_target(through)?;
        pass.set_clear_color(ink.color())?;
        pass.set_generate_mipmaps(generate[0]);
        pass.set_generate_mipmaps_at(1, generate[1])?;
        pass.render(cx, |_| {})?;
        for (color, expected) in colors.iter().zip(expected) {
            cx.read(color.level(1)).await?.expect(&[expected]).round(ink)?;
        }
    }
    colors[0].write(cx, &[YELLOW; 4])?;
    cx.read(colors[0].level(1)).await?.expect(&[WHITE])?;
    colors[0].generate_mipmaps(cx)?;
    cx.read(colors[0].level(1)).await?.expect(&[YELLOW])
}

async fn every_face_and_layer_gets_its_own_mipmaps(cx: &mut Context) -> Outcome {
    let texels = tabulate([4, 4 * 6], |x, y| (y / 4 * 40 + y % 4 / 2 * 20 + x / 2 * 8) as u8);
    let six = Texture::sized(4, 4).format(Format::R8).mipmaps().data(&texels);
    let (cube, array) = (six.clone().cube().build(cx)?, six.array(6).build(cx)?);
    for (index, face) in (0..).zip(CubeFace::ALL) {
        for part in [cube.face(face), array.layer(index.into())] {
            let expected = [0_u8, 8, 20, 28].map(|value| value + index * 40);
            cx.read(part.clone().level(1)).await?.expect(&expected).round(face)?;
            cx.read(part.level(2)).await?.expect(&[14 + index * 40]).round(face)?;
        }
    }
    Ok(())
}

async fn integer_textures_keep_their_levels(cx: &mut Context) -> Outcome {
    let options = Texture::sized(2, 2).format(Format::R8Uint).mipmaps().name("ids");
    expect_error(
        options.clone().data(&[1_u8; 4]).build(cx),
        ErrorKind::Format,
        &["ids", "R8Uint"],
    )?;
    let ids = options.data(&[1_u8, 1, 1, 1, 9]).build(cx)?;
    let target = RenderTarget::builder().color_buffer(&ids).build(cx)?;
    clearing(&target, [4.0; 4])?.render(cx, |_| {})?;
    cx.read(&ids).await?.expect_all(4_u8)?;
    cx.read(ids.level(1)).await?.expect(&[9_u8])
}
