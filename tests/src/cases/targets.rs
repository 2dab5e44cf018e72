//! The options of a render target, and what it draws into.

use crate::kit::*;
use ErrorKind as Kind;
use Format::{Depth16, Depth32F, DepthStencil};

cases![
    a_sized_target_has_the_defaults,
    depth_options_settle_in_order,
    a_depth_only_target_is_drawn_and_sampled,
    one_draw_writes_every_color_buffer,
    bad_attachments_are_refused,
    writes_stay_in_their_face_layer_and_level,
    a_level_sets_the_size_of_the_target_and_its_depth,
    names_fall_back_to_the_textures,
    the_color_space_follows_the_format,
];

async fn a_sized_target_has_the_defaults(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(5, 3).build(cx)?;
    let color = target.color_texture().unwrap();
    assert_eq!((target.width(), target.height(), target.format()), (5, 3, Some(Format::Rgba8)));
    assert_eq!((color.width(), color.height(), color.format()), (5, 3, Format::Rgba8));
    assert!(target.depth() && target.auto_resolve() && target.mipmaps());
    assert!(!target.stencil() && !target.transient_color() && !target.transient_depth());
    assert_eq!((target.samples(), target.face(), target.layer()), (1, CubeFace::PosX, 0));
    assert_eq!((target.origin(), target.mip_level()), (Origin::Top, None));
    assert_eq!((target.color_buffer_count(), target.color_buffer(0)), (1, Some(color)));
    assert_eq!([target.color_buffer(1), target.color_buffer(usize::MAX)], [None; 2]);
    assert_eq!([target.depth_buffer(), target.resolve_buffer(0)], [None; 2]);
    expect_error(cx.read(target.color(1)).await, Kind::OutOfRange, &["colour buffer 1"])?;

    target.set_auto_resolve(false);
    target.set_depth_resolve_mode(DepthResolveMode::Max);
    let mode = cx.caps().has(Capability::DepthResolveModes).then_some(DepthResolveMode::Max);
    assert_eq!((target.auto_resolve(), target.depth_resolve_mode()), (false, mode));
    Ok(())
}

async fn depth_options_settle_in_order(cx: &mut Context) -> Outcome {
    let depth = |format| Texture::sized(2, 1).format(format).build(cx);
    let (d16, d32, both) = (depth(Depth16)?, depth(Depth32F)?, depth(DepthStencil)?);
    let sized = || RenderTarget::sized(2, 1);
    let tested = Paint::with(cx, [2, 1], |p| p.depth(Depth::write(Compare::Less)))?;
    let masked =
        Paint::with(cx, [2, 1], |p| p.stencil(Stencil::new(Compare::Never, StencilOp::Keep)))?;
    let table = [
        (sized(), Some(Depth32F), false),
        (sized().stencil(true), Some(DepthStencil), false),
        (sized().depth_format(Depth16), Some(Depth16), false),
        (sized().depth_format(DepthStencil), Some(DepthStencil), false),
        (sized().stencil(true).depth_format(Depth16), Some(Depth16), false),
        (sized().depth(false).stencil(true), None, false),
        (sized().depth_texture(true), Some(Depth32F), true),
        (sized().depth_texture(true).stencil(true), Some(DepthStencil), true),
        (sized().depth_buffer(&d16).depth(false), Some(Depth16), true),
        (sized().depth_buffer(&d32).stencil(true), Some(Depth32F), true),
        (sized().depth_buffer(&both).stencil(false), Some(DepthStencil), true),
    ];
    for (row, (options, format, is_texture)) in table.into_iter().enumerate() {
        let (target, stencil) = (options.build(cx)?, format == Some(DepthStencil));
        assert_eq!(target.depth_format(), format, "{row}");
        assert_eq!((target.depth(), target.stencil()), (format.is_some(), stencil), "{row}");
        assert_eq!(target.depth_buffer().map(Texture::format), format.filter(|_| is_texture));
        let drawn = picture(cx, &target, |draw| {
            tested.cover(draw, GREEN, 0.25);
            tested.cover(draw, RED, 0.75);
            masked.fill(draw, [1, 0, 1, 1], BLUE, 0.0);
        });
        let nearest = if format.is_some() { GREEN } else { RED };
        drawn.await?.expect(&[nearest, if stencil { nearest } else { BLUE }]).round(row)?;
    }
    Ok(())
}

async fn a_depth_only_target_is_drawn_and_sampled(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.no_fragment().depth(Depth::write(Compare::Less)))?;
    let (blit, view) = (Blit::new(cx)?, RenderTarget::sized(2, 2).format(Format::R8).build(cx)?);
    for format in [Depth16, Depth32F, DepthStencil] {
        let texture = Texture::sized(2, 2).format(format).build(cx)?;
        let own = RenderTarget::depth_only(2, 2).depth_format(format);
        for target in [own.build(cx)?, RenderTarget::builder().depth_buffer(&texture).build(cx)?] {
            assert_eq!((target.color_buffer_count(), target.format()), (0, None));
            RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [1, 0, 1, 1], RED, 0.2))?;
            cx.read(&target).await?.expect_near(&[1.0_f32, 0.2, 1.0, 1.0], 2e-5).round(format)?;
            let seen = picture(cx, &view, |draw| blit.draw(draw, &target)).await?;
            seen.expect(&[255_u8, 51, 255, 255]).round(format)?;
        }
    }
    Ok(())
}

async fn one_draw_writes_every_color_buffer(cx: &mut Context) -> Outcome {
    let count = cx.caps().limits.color_buffers as usize;
    assert!(count >= 4);
    let list = |item: fn(usize) -> String| (0..count).map(item).collect::<String>();
    let quad = cx.quad(&format!(
        "struct Out {{ {} }} @fragment fn f() -> Out {{ return Out({}); }}",
        list(|index| format!("@location({index}) at{index}: f32,")),
        list(|index| format!("{}.0 / 255.0,", 10 + index)),
    ))?;
    let colors = (0..=count).map(|_| Texture::sized(2, 2).format(Format::R8).build(cx));
    let colors = colors.collect::<Result<Vec<_>>>()?;
    let too_many = RenderTarget::builder().color_buffers(&colors).build(cx);
    expect_error(too_many, Kind::Limit, &[&count.to_string(), &(count + 1).to_string()])?;

    let target = RenderTarget::builder().color_buffers(&colors[..count]).build(cx)?;
    assert_eq!((target.color_buffer_count(), target.color_buffer(count)), (count, None));
    RenderPass::new(&target).render(cx, |draw| draw.quad(&quad))?;
    for (index, color) in colors[..count].iter().enumerate() {
        assert_eq!(target.color_buffer(index), Some(color));
        cx.read(target.color(index)).await?.expect_all(10 + index as u8)?;
    }
    Ok(())
}

async fn bad_attachments_are_refused(cx: &mut Context) -> Outcome {
    let other = cx.another(|options| options)?;
    let square = |name| Texture::sized(4, 4).name(name);
    let (flat, foreign) = (square("flat").levels(2).build(cx)?, square("foreign").build(&other)?);
    let (cube, array) = (square("cube").cube().build(cx)?, square("array").array(3).build(cx)?);
    let depth = square("depth").format(Depth16).build(cx)?;
    let volume = square("volume").volume(2).build(cx)?;
    let narrow = Texture::sized(3, 4).name("narrow").build(cx)?;
    let ended = RenderTarget::sized(4, 4).name("ended").build(cx)?;
    ended.destroy();
    let over = |texture| RenderTarget::builder().color_buffer(texture);
    let (sized, too_long) = (RenderTarget::sized, cx.caps().limits.texture_size + 1);
    let too_long_text = too_long.to_string();
    let before = (cx.live_render_target_count(), cx.texture_memory_bytes());
    for (options, kind, word) in [
        (RenderTarget::builder(), Kind::Invalid, "no attachment"),
        (
            RenderTarget::depth_only(4, 4).depth_texture(false).depth(false),
            Kind::Invalid,
            "no attachment",
        ),
        (sized(0, 4), Kind::Size, "0x4"),
        (sized(4, 0), Kind::Size, "4x0"),
        (sized(1, too_long), Kind::Size, &too_long_text),
        (sized(4, 4).format(Format::Bc1), Kind::Format, "Bc1"),
        (sized(4, 4).format(Depth32F), Kind::Format, "Depth32F"),
        (sized(4, 4).depth_format(Format::R32F), Kind::Format, "R32F"),
        (sized(4, 4).depth(false).depth_texture(true), Kind::Invalid, "depth_texture"),
        (sized(4, 4).depth_buffer(&flat), Kind::Format, "Rgba8"),
        (sized(4, 2).depth_buffer(&depth), Kind::Size, "4x2"),
        (sized(4, 4).face(CubeFace::NegY), Kind::Invalid, "face"),
        (over(&depth), Kind::Format, "Depth16"),
        (over(&flat).color_buffer(&flat), Kind::Invalid, "flat"),
        (over(&flat).color_buffer(&narrow), Kind::Size, "narrow"),
        (over(&foreign), Kind::WrongDevice, "foreign"),
        (over(ended.color_texture().unwrap()), Kind::Destroyed, "ended"),
        (over(&volume).layer(2), Kind::OutOfRange, "volume"),
        (over(&flat).face(CubeFace::PosX), Kind::Invalid, "face"),
        (over(&array).face(CubeFace::NegZ), Kind::Invalid, "face"),
        (over(&flat).layer(0), Kind::Invalid, "layer"),
        (over(&cube).layer(1), Kind::Invalid, "layer"),
        (over(&array).layer(3), Kind::OutOfRange, "not 3"),
        (over(&flat).mip_level(2), Kind::OutOfRange, "not 2"),
        (over(&flat).mip_level(u32::MAX), Kind::OutOfRange, "flat"),
    ] {
        expect_error(options.name("mirror").build(cx), kind, &["mirror", word]).round(word)?;
    }
    assert_eq!((cx.live_render_target_count(), cx.texture_memory_bytes()), before);
    Ok(())
}

async fn writes_stay_in_their_face_layer_and_level(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    for (is_cube, samples) in [(true, 1), (false, 1), (true, 4), (false, 4)] {
        let shape = Texture::sized(4, 4).levels(2);
        let shape = if is_cube { shape.cube() } else { shape.array(6) };
        let color = shape.clone().data(&[CYAN; 6 * 20]).build(cx)?;
        let depth = shape.format(Depth32F).build(cx)?;
        let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth);
        let target = if is_cube { target.face(CubeFace::NegY) } else { target.layer(3) };
        let target = target.mip_level(1).samples(samples).build(cx)?;
        RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [1, 0, 1, 1], RED, 0.25))?;
        for (level, layer) in (0..2).flat_map(|level| (0..6).map(move |layer| (level, layer))) {
            let [color, depth] = [&color, &depth].map(|texture| match texture.level(level) {
                part if is_cube => cx.read(part.face(CubeFace::ALL[layer])),
                part => cx.read(part.layer(layer as u32)),
            });
            let (color, depth, round) =
                (color.await?, depth.await?, (is_cube, samples, level, layer));
            if (level, layer) == (1, 3) {
                color.expect(&grid("CR CC")).and(depth.expect(&[1.0_f32, 0.25, 1.0, 1.0]))
            } else {
                color.expect_all(CYAN).and(depth.expect_all(0.0_f32))
            }
            .round(round)?;
        }
    }
    Ok(())
}

async fn a_level_sets_the_size_of_the_target_and_its_depth(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(13, 3).mipmaps().build(cx)?;
    for (level, size) in (0..).zip([[13, 3], [6, 1], [3, 1], [1, 1]]) {
        let target = RenderTarget::builder().color_buffer(&texture).mip_level(level).build(cx)?;
        assert_eq!([target.width(), target.height()], size);
        assert_eq!((target.mip_level(), target.mipmaps()), (Some(level), false));
        let paint = Paint::with(cx, size, |p| p.depth(Depth::write(Compare::Less)))?;
        let mut frame = cx.frame();
        frame.run(&RenderPass::new(&target), |draw| paint.quadrants(draw));
        let (color, depth) = (frame.read(&target), frame.read_depth(&target));
        frame.submit()?;
        color.await?.expect(&quadrants(size))?;
        depth.await?.expect(&tabulate(size, |_, _| 0.5_f32))?;
    }
    Ok(())
}

async fn names_fall_back_to_the_textures(cx: &mut Context) -> Outcome {
    let texel = || Texture::sized(1, 1);
    let (nameless, albedo) = (texel().build(cx)?, texel().name("albedo").build(cx)?);
    let depth = texel().format(Depth16).name("shadow").build(cx)?;
    let over = |texture| RenderTarget::builder().color_buffer(texture);
    for (options, name) in [
        (over(&albedo).depth_buffer(&depth).name("scène {0}"), "scène {0}"),
        (over(&albedo).depth_buffer(&depth), "albedo"),
        (over(&nameless).depth_buffer(&depth), "shadow"),
        (over(&nameless), "Untitled"),
        (RenderTarget::sized(1, 1).name("nul\0inside %s"), "nul\0inside %s"),
        (RenderTarget::sized(1, 1), "Untitled"),
    ] {
        let target = options.build(cx)?;
        assert_eq!(target.name(), name);
        picture(cx, &target, |_| {}).await?.expect_all(BLACK)?;
        target.clone().set_name("renamed");
        assert_eq!(target.name(), "renamed");
        expect_error(target.resize(cx, 0, 0), Kind::Size, &["renamed"])?;
    }
    Ok(())
}

async fn the_color_space_follows_the_format(cx: &mut Context) -> Outcome {
    use {ColorSpace::*, Format::*};
    let sized = |format| RenderTarget::sized(1, 1).format(format);
    let linear = Texture::sized(1, 1).build(cx)?;
    for (options, format, space) in [
        (sized(Rgba8), Rgba8, Linear),
        (sized(Rgba8Srgb), Rgba8Srgb, Srgb),
        (sized(Rgba8).color_space(Srgb), Rgba8Srgb, Srgb),
        (sized(Rgba8Srgb).color_space(Srgb), Rgba8Srgb, Srgb),
    ] {
        let target = options.build(cx)?;
        assert_eq!((target.format(), target.color_space()), (Some(format), space));
    }
    let supplied = RenderTarget::builder().color_buffer(&linear);
    for (options, format) in
        [(sized(Rgba16F), "Rgba16F"), (sized(Rgb8), "Rgb8"), (supplied, "Rgba8")]
    {
        expect_error(options.color_space(Srgb).build(cx), Kind::Format, &[format, "sRGB"])?;
    }
    Ok(())
}
