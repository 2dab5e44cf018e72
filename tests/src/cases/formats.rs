//! Colour formats: what clears, draws and uploads store in them, and sRGB.

use crate::kit::*;

cases![
    float_formats_store_alike_however_written,
    integer_formats_store_their_extremes_exactly,
    a_three_channel_target_stays_opaque,
    format_capabilities_cover_what_every_device_has,
    srgb_is_encoded_once_by_clears_and_draws,
    srgb_is_converted_by_quads_and_kept_by_copies,
    srgb_blends_and_resolves_in_linear_light,
];

/// Uploads one value, clears to it and draws it where the format allows, and reads and samples
/// each result.
async fn stores(cx: &mut Context, format: Format, value: [f64; 4], texel: &[u8]) -> Outcome {
    let (scalar, bits): (_, fn(f64) -> u32) = match format.scalar() {
        Scalar::Float => ("f32", |value| (value as f32).to_bits()),
        Scalar::Uint => ("u32", |value| value as u32),
        Scalar::Sint => ("i32", |value| (value as i32).cast_unsigned()),
    };
    let texels = [vec![0; texel.len() * 5], texel.to_vec()].concat();
    let uploaded = Texture::sized(3, 2).format(format).data(&texels).build(cx);
    if !cx.caps().format(format).sampleable {
        return expect_error(uploaded, ErrorKind::Format, &[&format!("{format:?}")]);
    }
    let probe = Probe::new(cx, &format!("2d<{scalar}>"), "textureLoad(image, vec2(2, 1), 0)")?;
    let (nearest, count) = (Sampler::nearest().build(cx)?, format.channels() as usize);
    let (uploaded, mut seen) = (uploaded?, [0.0, 0.0, 0.0, 1.0]);
    seen[..count].copy_from_slice(&value.map(|channel| channel as f32)[..count]);
    probe.at(cx, &uploaded, &nearest, &[[0.0; 4]]).await?.expect_near(&[seen], 2e-3)?;
    let (read, is_renderable) = (cx.read(&uploaded).await, cx.caps().format(format).renderable);
    match read {
        Err(_) if !is_renderable => expect_error(read, ErrorKind::Format, &[])?,
        _ => assert_eq!(read?.bytes(), texels, "{format:?}"),
    }
    if !is_renderable {
        return Ok(());
    }

    let fill = cx.quad(&format!(
        "var<immediate> value: vec4<{scalar}>;
        @fragment fn f() -> @location(0) vec4<{scalar}> {{ return value; }}"
    ))?;
    let target = RenderTarget::sized(3, 2).format(format).depth(false).build(cx)?;
    let mut pass = RenderPass::new(&target);
    pass.set_clear_color(Color::from(value))?;
    pass.render(cx, |_| {})?;
    compare(texel.len() as u32, cx.read(&target).await?.bytes(), &texel.repeat(6), 0.0)?;

    let drawn = picture(cx, &target, |draw| {
        draw.uniforms(&value.map(bits));
        draw.quad(&fill);
    });
    let drawn = drawn.await?;
    assert_eq!((drawn.format(), drawn.bytes()), (format, &*texel.repeat(6)));

    let drawn = target.color_texture().unwrap();
    probe.at(cx, drawn, &nearest, &[[0.0; 4]]).await?.expect_near(&[seen], 2e-3)
}

async fn float_formats_store_alike_however_written(cx: &mut Context) -> Outcome {
    use Format::*;
    let (unorm, bytes) = ([0.2, 0.4, 0.6, 0.8], [51, 102, 153, 204]);
    let wide = [1.5, -2.0, 1024.0, 0.25];
    let halves = [0x3E00_u16, 0xC000, 0x6400, 0x3400].map(u16::to_le_bytes).concat();
    let floats = wide.map(|value| (value as f32).to_le_bytes()).concat();
    let ten_bits = (341_u32 | 682 << 10 | 1023 << 20 | 1 << 30).to_le_bytes();
    let small_floats = (0x3E0_u32 | 0x400 << 11 | 0x1A0 << 22).to_le_bytes();
    let (signed, signed_bytes) = ([-1.0, 1.0, 25.0 / 127.0, -50.0 / 127.0], [0x81, 127, 25, 0xCE]);
    let words = |words: [i32; 4]| words.map(|word| (word as u16).to_le_bytes()).concat();
    let (unsigned_words, signed_words) =
        (words([13107, 26214, 39321, 52428]), words([-32767, 32767, 4681, -9362]));
    // Mantissas of 192, 256 and 32, in steps of 2^(17 - 24).
    let shared_exponent = (192_u32 | 256 << 9 | 32 << 18 | 17 << 27).to_le_bytes();
    let table: [(&[Format], _, &[u8]); 12] = [
        (&[R8Snorm, Rg8Snorm, Rgba8Snorm], signed, &signed_bytes),
        (&[R16, Rg16, Rgba16], unorm, &unsigned_words),
        (&[R16Snorm, Rg16Snorm, Rgba16Snorm], [-1.0, 1.0, 1.0 / 7.0, -2.0 / 7.0], &signed_words),
        (&[Bgra8], unorm, &[153, 102, 51, 204]),
        (&[Bgra8Srgb], [0.1329, 0.0331, 1.0, 0.2], &[255, 51, 102, 51]),
        (&[Rgb9E5], [1.5, 2.0, 0.25, 1.0], &shared_exponent),
        (&[R8, Rg8, Rgb8, Rgba8], unorm, &bytes),
        (&[Rgba8Srgb], [0.1329, 0.0331, 1.0, 0.2], &[102, 51, 255, 51]),
        (&[R16F, Rg16F, Rgba16F], wide, &halves),
        (&[R32F, Rg32F, Rgba32F], wide, &floats),
        (&[Rgb10A2], [1.0 / 3.0, 2.0 / 3.0, 1.0, 1.0 / 3.0], &ten_bits),
        (&[Rg11B10F], [1.5, 2.0, 0.25, 1.0], &small_floats),
    ];
    let is_float =
        |format: &&Format| !(format.is_integer() || format.is_depth() || format.is_compressed());
    let listed = table.iter().map(|(formats, ..)| formats.len()).sum::<usize>();
    assert_eq!(listed, Format::ALL.iter().filter(is_float).count());
    for (formats, value, texel) in table {
        for &format in formats {
            let texel = &texel[..format.block_bytes() as usize];
            stores(cx, format, value, texel).await.round(format)?;
        }
    }
    Ok(())
}

async fn integer_formats_store_their_extremes_exactly(cx: &mut Context) -> Outcome {
    let packed = (1023_u32 | 513 << 10 | 2 << 30).to_le_bytes();
    stores(cx, Format::Rgb10A2Uint, [1023.0, 513.0, 0.0, 2.0], &packed).await.round("packed")?;
    let is_plain = |format: &&Format| format.is_integer() && **format != Format::Rgb10A2Uint;
    let formats: Vec<_> = Format::ALL.iter().filter(is_plain).collect();
    assert_eq!(formats.len(), 18);
    for &format in formats {
        let width = (format.block_bytes() / format.channels()) as usize;
        let half = 1_i64 << (width * 8 - 1);
        let value = match format.scalar() {
            Scalar::Uint => [2 * half - 1, half + 1, 0, 7],
            _ => [-half, half - 1, -5, 7],
        };
        let channels = value.iter().take(format.channels() as usize);
        let texel: Vec<_> = channels.flat_map(|n| n.to_le_bytes()[..width].to_vec()).collect();
        stores(cx, format, value.map(|n| n as f64), &texel).await.round(format)?;
    }
    Ok(())
}

async fn a_three_channel_target_stays_opaque(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 1).format(Format::Rgb8).build(cx)?;
    let (blit, view) = (Blit::new(cx)?, RenderTarget::sized(2, 1).build(cx)?);
    picture(cx, &view, |draw| blit.draw(draw, &target)).await?.expect_all(BLACK)?;

    let by_stored_alpha = Blend::sum(BlendFactor::DstAlpha, BlendFactor::OneMinusDstAlpha);
    let paint = Paint::with(cx, [2, 1], |p| p.blend(by_stored_alpha))?;
    let twice = |draw: &mut Draw<'_>| {
        paint.fill(draw, [1, 0, 1, 1], [0_u8, 0, 255, 0], 0.5);
        paint.fill(draw, [1, 0, 1, 1], [255_u8, 0, 0, 0], 0.5);
    };
    RenderPass::new(&target).render(cx, twice)?;
    picture(cx, &view, |draw| blit.draw(draw, &target)).await?.expect(&grid(".R"))?;
    clearing(&target, [0_u8, 255, 0, 0])?.render(cx, twice)?;
    picture(cx, &view, |draw| blit.draw(draw, &target)).await?.expect(&grid("GR"))
}

async fn format_capabilities_cover_what_every_device_has(cx: &mut Context) -> Outcome {
    use Format::*;
    for format in [R8, Rg8, Rgb8, Rgba8, Rgba8Srgb, Rgb10A2] {
        let can = cx.caps().format(format);
        assert!(can.filterable && can.blendable && can.sample_counts & 4 != 0, "{format:?}");
    }
    for &format in Format::ALL {
        let can = cx.caps().format(format);
        assert_eq!(can.renderable, can.sample_counts & 1 != 0, "{format:?}");
        assert!(!format.is_integer() || !(can.filterable || can.blendable), "{format:?}");
        assert!(!format.is_compressed() || !can.renderable, "{format:?}");
        assert!(!format.is_depth() || can.renderable, "{format:?}");
    }
    Ok(())
}

async fn srgb_is_encoded_once_by_clears_and_draws(cx: &mut Context) -> Outcome {
    let (paint, ink) = (Paint::new(cx, [8, 8])?, [0.5, 0.25, 0.0, 0.5]);
    for samples in [1, 4] {
        let target = RenderTarget::sized(8, 8).color_space(ColorSpace::Srgb).samples(samples);
        let target = target.build(cx)?;
        clearing(&target, ink)?.render(cx, |draw| {
            paint.fill(draw, [1, 1, 3, 2], ink, 0.5);
            draw.viewport(Rect::new(5, 5, 2, 2));
            draw.clear_color(ink.color());
        })?;
        cx.read(&target).await?.expect_all_near([188_u8, 137, 0, 128], 1.0).round(samples)?;
    }
    Ok(())
}

async fn srgb_is_converted_by_quads_and_kept_by_copies(cx: &mut Context) -> Outcome {
    use Format::{Rgba8, Rgba8Srgb};
    let (blit, gray) = (Blit::new(cx)?, |value: u8| [value, value, value, 188]);
    for (from, to, stored) in
        [(Rgba8Srgb, Rgba8Srgb, 188), (Rgba8Srgb, Rgba8, 128), (Rgba8, Rgba8Srgb, 223)]
    {
        let source = Texture::sized(2, 2).format(from).data(&[gray(188); 4]).build(cx)?;
        let target = RenderTarget::sized(2, 2).format(to).build(cx)?;
        let drawn = picture(cx, &target, |draw| blit.draw(draw, &source)).await?;
        drawn.expect_all_near(gray(stored), 1.0).round((from, to))?;
    }
    let ramp: Vec<_> = (0..=255).map(gray).collect();
    let source = Texture::sized(256, 1).format(Rgba8Srgb).data(&ramp).build(cx)?;
    let source = RenderTarget::builder().color_buffer(&source).build(cx)?;
    for origin in ORIGINS {
        let copy = RenderTarget::sized(256, 1).format(Rgba8Srgb).origin(origin).build(cx)?;
        let mut frame = cx.frame();
        copy.copy(&mut frame, &source, Aspects::COLOR);
        frame.submit()?;
        cx.read(&copy).await?.expect(&ramp).round(origin)?;
    }
    Ok(())
}

async fn srgb_blends_and_resolves_in_linear_light(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [1, 1], |p| p.blend(Blend::ALPHA))?;
    for (format, half) in [(Format::Rgba8Srgb, 188_u8), (Format::Rgba8, 128)] {
        for (samples, width, alpha) in [(1, 1.0, 0.5), (4, 0.5, 1.0)] {
            let target = RenderTarget::sized(1, 1).format(format).samples(samples).build(cx)?;
            let drawn = picture(cx, &target, |draw| {
                paint.fill(draw, [0.0, 0.0, width, 1.0], [1.0, 1.0, 1.0, alpha], 0.5);
            });
            drawn.await?.expect_all_near([half, half, half, 255], 1.0).round((format, samples))?;
        }
    }
    Ok(())
}
