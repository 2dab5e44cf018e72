//! Copying regions among textures and buffers, clearing and reading ranges, and row pitches.

use crate::kit::*;
use ErrorKind as Kind;

cases![
    copies_in_a_row_keep_their_order,
    ranges_of_buffers_are_copied_cleared_and_read_in_order,
    what_is_copied_into_an_index_buffer_is_drawn,
    a_region_moves_between_textures_of_any_kind,
    a_copy_takes_stored_rows_and_builds_no_mipmaps,
    a_copy_keeps_what_a_pass_would_have_discarded,
    texels_pass_through_a_buffer_with_a_row_pitch,
    each_format_is_copied_bit_for_bit_or_refused,
    depth_is_copied_whole_and_comes_to_a_buffer_as_floats,
    an_upload_takes_a_row_pitch,
    bad_copies_and_clears_are_refused,
];

fn counting(length: u8) -> Vec<u8> {
    (1..=length).collect()
}

fn buffer_of(cx: &Context, bytes: &[u8]) -> Result<Buffer> {
    Buffer::vertices(bytes).name("scratch").build(cx)
}

fn bytes_texture<'a>(width: u32, height: u32) -> TextureBuilder<'a> {
    Texture::sized(width, height).format(Format::R8).name("atlas")
}

async fn ranges_of_buffers_are_copied_cleared_and_read_in_order(cx: &mut Context) -> Outcome {
    for usage in [BufferUsage::VERTEX, BufferUsage::UNIFORM] {
        let (from, to) = (buffer_of(cx, &counting(14))?, Buffer::zeroed(usage, 14).build(cx)?);
        let mut frame = cx.frame();
        frame.copy(&from, &to);
        from.write(&frame, 1, &[99_u8])?;
        frame.copy(from.range(1..4), to.range(9..12));
        frame.copy(to.range(0..2), to.range(2..4));
        let copied = frame.read_buffer(&to);
        frame.clear_buffer(to.range(4..8));
        frame.clear_buffer(to.range(12..14));
        let middle = frame.read_buffer(to.range(3..13));
        frame.clear_buffer(&from);
        let cleared = frame.read_buffer(&from);
        frame.submit()?;
        assert_eq!(copied.await?, [1, 2, 1, 2, 5, 6, 7, 8, 9, 99, 3, 4, 13, 14], "{usage:?}");
        assert_eq!(middle.await?, [2, 0, 0, 0, 0, 9, 99, 3, 4, 0], "{usage:?}");
        assert_eq!(cleared.await?, [0; 14]);

        // A frame that is dropped copies and clears nothing.
        let mut frame = cx.frame();
        frame.clear_buffer(to.range(0..4));
        frame.copy(from.range(0..2), to.range(9..11));
        drop(frame);
        let mut frame = cx.frame();
        let kept = frame.read_buffer(to.range(0..11));
        frame.submit()?;
        assert_eq!(kept.await?, [1, 2, 1, 2, 0, 0, 0, 0, 9, 99, 3], "{usage:?}");
    }
    Ok(())
}

/// GL may keep a copy of the indices, to check or reorder them.
async fn what_is_copied_into_an_index_buffer_is_drawn(cx: &mut Context) -> Outcome {
    let source = "struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat) n: u32 }
        @vertex fn v(@location(0) at: vec4f, @builtin(vertex_index) n: u32) -> Out { return Out(at, n); }
        @fragment fn f(in: Out) -> @location(0) f32 { return f32(in.n + 1u) / 255.0; }";
    let figure =
        Figure::in_pixels(cx, Figure::shaded(source, Topology::Triangles)?, [3, 1], &zigzag(5))?;
    let target = RenderTarget::sized(3, 1).format(Format::R8).build(cx)?;
    let indices = Buffer::indices(&[0_u32, 1, 2]).build(cx)?;
    let others = Buffer::indices(&[3_u32, 2, 1]).build(cx)?;
    let vertices = Buffer::vertices(&[4_u32, 3, 2]).build(cx)?;
    let texture = Texture::sized(3, 1).format(Format::R32Uint).data(&[1_u32, 2, 3]).build(cx)?;
    type Change<'a> = &'a dyn Fn(&mut Frame<'_>);
    let table: [(Change<'_>, [u8; 3]); 5] = [
        (&|_| {}, [1, 0, 0]),
        (&|frame| frame.copy(&others, &indices), [0, 4, 0]),
        (&|frame| frame.clear_buffer(indices.range(0..4)), [1, 0, 0]),
        (&|frame| frame.copy(&vertices, &indices), [0, 0, 5]),
        (&|frame| frame.copy(&texture, &indices), [0, 2, 0]),
    ];
    for (index, (change, expected)) in table.into_iter().enumerate() {
        let mut frame = cx.frame();
        change(&mut frame);
        frame.run(&clearing(&target, BLACK)?, |draw| {
            figure.bind(draw);
            draw.index_buffer(&indices);
            draw.draw_indexed(0..3);
        });
        frame.submit()?;
        cx.read(&target).await?.expect(&expected).round(index)?;
    }
    Ok(())
}

async fn a_region_moves_between_textures_of_any_kind(cx: &mut Context) -> Outcome {
    let flat = bytes_texture(3, 3).data(&counting(9)).build(cx)?;
    let array = bytes_texture(6, 6).array(3).levels(2).build(cx)?;
    let (cube, volume) =
        (bytes_texture(2, 2).cube().build(cx)?, bytes_texture(2, 2).volume(3).build(cx)?);
    let square = |x, y| Rect::new(x, y, 2, 2);
    let mut frame = cx.frame();
    frame.copy(flat.rect(square(1, 0)), array.level(1).layer(2).rect(square(0, 1)));
    frame.copy(array.level(1).layer(2).rect(square(0, 1)), cube.face(CubeFace::NegY));
    frame.copy(cube.face(CubeFace::NegY), volume.layer(1));
    // Within one texture: between layers, and side by side.
    frame.copy(volume.layer(1), volume.layer(2));
    frame.copy(volume.layer(2).rect(Rect::new(0, 0, 2, 1)), flat.rect(Rect::new(0, 2, 2, 1)));
    frame.copy(flat.rect(Rect::new(0, 0, 1, 3)), flat.rect(Rect::new(2, 0, 1, 3)));
    frame.submit()?;
    cx.read(array.level(1).layer(2)).await?.expect(&[0_u8, 0, 0, 2, 3, 0, 5, 6, 0])?;
    cx.read(array.level(1).layer(1)).await?.expect_all(0_u8)?;
    cx.read(cube.face(CubeFace::NegY)).await?.expect(&[2_u8, 3, 5, 6])?;
    cx.read(volume.layer(0)).await?.expect_all(0_u8)?;
    cx.read(&flat).await?.expect(&[1_u8, 2, 1, 4, 5, 4, 2, 3, 2])?;

    // Every layer at once, and from what nothing has written.
    let layers = bytes_texture(2, 2).array(3).data(&[7_u8; 12]).build(cx)?;
    let mut frame = cx.frame();
    frame.copy(&volume, &layers);
    frame.copy(cube.face(CubeFace::PosX), flat.rect(square(0, 0)));
    frame.submit()?;
    cx.read(layers.layer(0)).await?.expect_all(0_u8)?;
    cx.read(layers.layer(2)).await?.expect(&[2_u8, 3, 5, 6])?;
    cx.read(&flat).await?.expect(&[0_u8, 0, 1, 0, 0, 4, 2, 3, 2])
}

async fn a_copy_takes_stored_rows_and_builds_no_mipmaps(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [2, 2])?;
    for target in &Sweep::of(cx, RenderTarget::sized(2, 2).mipmaps(true))?.targets {
        let to =
            Texture::sized(2, 2).format(Format::Rgba8Srgb).mipmaps().data(&[CYAN; 5]).build(cx)?;
        let mut frame = cx.frame();
        frame.run(&RenderPass::new(target), |draw| paint.quadrants(draw));
        frame.copy(target.rect(Rect::new(0, 0, 2, 1)), to.rect(Rect::new(0, 1, 2, 1)));
        // The source's own mipmaps are up to date when they are copied.
        frame.copy(target.color(0).level(1), to.rect(Rect::new(0, 0, 1, 1)));
        frame.submit()?;
        let row = grid(if target.row_order() == RowOrder::TopFirst { "RG" } else { "BW" });
        let expected = [gray(128), CYAN, row[0], row[1]];
        cx.read(&to).await?.expect_near(&expected, 1.0).round(kind_of(target))?;
        cx.read(to.level(1)).await?.expect(&[CYAN]).round(kind_of(target))?;
    }
    Ok(())
}

async fn a_copy_keeps_what_a_pass_would_have_discarded(cx: &mut Context) -> Outcome {
    let (to, buffer) = (Texture::sized(2, 1).build(cx)?, buffer_of(cx, &[0; 8])?);
    let target = RenderTarget::sized(2, 1).name("glow").build(cx)?;
    let sampled = RenderTarget::builder().color_buffer(&to).samples(4).build(cx)?;
    let (mut unstored, mut kept) = (clearing(&target, RED)?, clearing(&sampled, BLUE)?);
    unstored.set_store_color(false);
    kept.set_store_color(true);
    let (left, right) = (Rect::new(0, 0, 1, 1), Rect::new(1, 0, 1, 1));
    let mut frame = cx.frame();
    let local = frame.local(RenderTarget::sized(2, 1))?;
    frame.run(&clearing(&local, GREEN)?, |_| {});
    frame.run(&unstored, |_| {});
    frame.run(&kept, |_| {});
    frame.copy(target.rect(left), local.rect(right));
    frame.copy(&local, &buffer);
    // Samples that are older than their texture load from it.
    frame.copy(local.rect(left), to.rect(right));
    frame.run(&RenderPass::new(&sampled), |_| {});
    let bytes = frame.read_buffer(&buffer);
    frame.submit()?;
    assert_eq!(bytes.await?, [GREEN, RED].concat());
    cx.read(&to).await?.expect(&grid("BG"))?;

    let mut frame = cx.frame();
    frame.copy(&target, &to);
    expect_error(frame.submit(), Kind::Discarded, &["glow"])
}

async fn texels_pass_through_a_buffer_with_a_row_pitch(cx: &mut Context) -> Outcome {
    let (buffer, out) = (buffer_of(cx, &counting(24))?, buffer_of(cx, &[99; 24])?);
    let (flat, layers) = (bytes_texture(3, 3).build(cx)?, bytes_texture(2, 2).array(2).build(cx)?);
    let mut frame = cx.frame();
    // The last row needs no padding.
    frame.copy(buffer.range(4..11).row_pitch(5), flat.rect(Rect::new(1, 1, 2, 2)));
    frame.copy(buffer.range(0..24).row_pitch(3), &layers);
    frame.copy(&flat, out.range(0..9));
    frame.copy(layers.rect(Rect::new(1, 0, 1, 2)), out.range(12..24).row_pitch(3));
    let bytes = frame.read_buffer(&out);
    frame.submit()?;
    cx.read(layers.layer(1)).await?.expect(&[7_u8, 8, 10, 11])?;
    let expected =
        [[0, 0, 0, 0, 5, 6, 0, 10, 11, 99, 99, 99], [2, 99, 99, 5, 99, 99, 8, 99, 99, 11, 99, 99]];
    assert_eq!(bytes.await?, expected.concat());
    Ok(())
}

async fn each_format_is_copied_bit_for_bit_or_refused(cx: &mut Context) -> Outcome {
    let is_tried = |format: &&Format| {
        !format.is_depth() && **format != Format::Rgb8 && format.astc_index().is_none_or(|n| n < 4)
    };
    let mut copied = 0;
    for &format in Format::ALL.iter().filter(is_tried) {
        let (can, [width, height]) = (cx.caps().format(format), format.block_size());
        if !can.sampleable {
            continue;
        }
        // Two blocks, whose bytes are ordinary numbers in every format.
        let bytes = Vec::from_iter((0..format.block_bytes() as u8 * 2).map(|n| 0x21 + n));
        let sized = || Texture::sized(width * 2, height * 2).format(format).name("atlas").build(cx);
        let (first, second) = (sized()?, sized()?);
        let (from, to) = (buffer_of(cx, &bytes)?, buffer_of(cx, &vec![0; bytes.len()])?);
        let column = |x| Rect::new(x as i32, 0, width, height * 2);
        let mut frame = cx.frame();
        frame.copy(&from, first.rect(column(width)));
        frame.submit().map_err(Stop::from).round(format)?;
        let mut frame = cx.frame();
        frame.copy(first.rect(column(width)), second.rect(column(0)));
        frame.copy(second.rect(column(0)), &to);
        let read = frame.read_buffer(&to);
        if can.copy_source {
            frame.submit().map_err(Stop::from).round(format)?;
            assert_eq!(read.await?, bytes, "{format:?}");
            copied += 1;
        } else {
            assert!(!can.renderable, "{format:?} can be drawn into, but not copied");
            expect_error(frame.submit(), Kind::Format, &["atlas"]).round(format)?;
        }
    }
    assert!(copied >= 24, "only {copied} formats were copied");
    Ok(())
}

async fn depth_is_copied_whole_and_comes_to_a_buffer_as_floats(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Always)))?;
    for &format in Format::ALL.iter().filter(|format| format.is_depth()) {
        let target = RenderTarget::depth_only(2, 2).depth_format(format).build(cx)?;
        let (to, buffer) =
            (Texture::sized(2, 2).format(format).build(cx)?, buffer_of(cx, &[0; 16])?);
        let mut frame = cx.frame();
        frame.run(&RenderPass::new(&target), |draw| paint.fill(draw, [1, 0, 1, 1], RED, 0.25));
        frame.copy(target.depth_buffer().unwrap(), &to);
        frame.copy(&to, &buffer);
        let bytes = frame.read_buffer(&buffer);
        frame.submit()?;
        let depths: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes.await?);
        compare(2, &depths, &[1.0, 0.25, 1.0, 1.0], 2e-5).round(format)?;
    }
    Ok(())
}

async fn an_upload_takes_a_row_pitch(cx: &mut Context) -> Outcome {
    let layers = bytes_texture(3, 2).array(2).build(cx)?;
    let (part, bytes) = (layers.rect(Rect::new(1, 0, 2, 2)), counting(21));
    for length in [17, 20] {
        part.write_rows(cx, &bytes[..length], 5)?;
        cx.read(layers.layer(1)).await?.expect(&[0_u8, 11, 12, 0, 16, 17]).round(length)?;
        layers.write(cx, &[0_u8; 12])?;
    }
    for (length, pitch, kind) in [
        (16, 5, Kind::Size),
        (21, 5, Kind::Size),
        (8, 1, Kind::OutOfRange),
        (8, 0, Kind::OutOfRange),
    ] {
        expect_error(part.write_rows(cx, &bytes[..length], pitch), kind, &["atlas"])
            .round(length)?;
    }
    assert!(part.write_rows(cx, &bytes, u32::MAX).is_err());

    // As in a BMP file, the pitch is no multiple of a texel.
    let opaque = Texture::sized(1, 2).format(Format::Rgb8).build(cx)?;
    opaque.level(0).write_rows(cx, &bytes[..8], 4)?;
    cx.read(&opaque).await?.expect(&[[1_u8, 2, 3], [5, 6, 7]])
}

async fn bad_copies_and_clears_are_refused(cx: &mut Context) -> Outcome {
    let sized = |format| Texture::sized(2, 2).format(format).name("atlas").build(cx);
    let (a, b, bytes) = (sized(Format::Rgba8)?, sized(Format::Rgba8)?, sized(Format::R8)?);
    let (depth, other_depth) = (sized(Format::Depth32F)?, sized(Format::Depth32F)?);
    let (narrow_depth, opaque, wide) =
        (sized(Format::Depth16)?, sized(Format::Rgb8)?, sized(Format::Rg32Uint)?);
    let (small, large) = (buffer_of(cx, &[1; 12])?, buffer_of(cx, &[1; 64])?);
    let other = cx.another(|options| options)?;
    let (foreign, corner) = (buffer_of(&other, &[0; 12])?, Rect::new(0, 0, 1, 1));
    type Misuse<'a> = &'a dyn Fn(&mut Frame<'_>);
    let table: [(Misuse<'_>, Kind, &str); 26] = [
        (&|frame| frame.copy(&small, &large), Kind::Size, "scratch"),
        (&|frame| frame.copy(large.range(0..8), large.range(4..12)), Kind::Feedback, "scratch"),
        (&|frame| frame.copy(small.range(8..16), large.range(0..8)), Kind::OutOfRange, "scratch"),
        (&|frame| frame.copy(large.range(0..8), small.range(8..16)), Kind::OutOfRange, "scratch"),
        (&|frame| frame.copy(&foreign, &small), Kind::WrongDevice, "scratch"),
        (&|frame| frame.copy(a.rect(corner), &b), Kind::Size, "atlas"),
        (&|frame| frame.copy(&a, &bytes), Kind::Format, "R8"),
        (&|frame| frame.copy(&a, &a), Kind::Feedback, "atlas"),
        (&|frame| frame.copy(a.rect(Rect::new(1, 1, 2, 2)), &b), Kind::OutOfRange, "atlas"),
        (&|frame| frame.copy(&a, b.rect(Rect::new(-1, 0, 2, 2))), Kind::OutOfRange, "atlas"),
        (&|frame| frame.copy(a.level(1), &b), Kind::OutOfRange, "atlas"),
        (
            &|frame| frame.copy(depth.rect(corner), other_depth.rect(corner)),
            Kind::OutOfRange,
            "atlas",
        ),
        (&|frame| frame.copy(&depth, &narrow_depth), Kind::Format, "Depth16"),
        (&|frame| frame.copy(&large, &depth), Kind::Format, "atlas"),
        (&|frame| frame.copy(&opaque, &large), Kind::Format, "Rgb8"),
        (&|frame| frame.copy(&a, &small), Kind::Size, "scratch"),
        (&|frame| frame.copy(large.range(0..19).row_pitch(12), &a), Kind::Size, "scratch"),
        (
            &|frame| frame.copy(large.range(0..64).row_pitch(u32::MAX - 3), &a),
            Kind::Size,
            "scratch",
        ),
        (&|frame| frame.copy(large.range(2..64), &bytes), Kind::OutOfRange, "scratch"),
        (&|frame| frame.copy(large.range(4..64), &wide), Kind::OutOfRange, "scratch"),
        (&|frame| frame.copy(large.range(0..64).row_pitch(10), &a), Kind::OutOfRange, "pitch"),
        (&|frame| frame.copy(&a, large.range(0..64).row_pitch(4)), Kind::OutOfRange, "pitch"),
        (&|frame| frame.clear_buffer(small.range(2..8)), Kind::OutOfRange, "scratch"),
        (&|frame| frame.clear_buffer(small.range(4..10)), Kind::OutOfRange, "scratch"),
        (&|frame| frame.clear_buffer(small.range(8..16)), Kind::OutOfRange, "scratch"),
        (&|frame| drop(frame.read_buffer(small.range(8..13))), Kind::OutOfRange, "scratch"),
    ];
    for (index, (misuse, kind, word)) in table.into_iter().enumerate() {
        let mut frame = cx.frame();
        frame.clear_buffer(&large);
        misuse(&mut frame);
        expect_error(frame.submit(), kind, &[word]).round(index)?;
    }
    if let Ok(samples) = Texture::sized(2, 2).samples(4).name("edges").build(cx) {
        let mut frame = cx.frame();
        frame.copy(&samples, &a);
        expect_error(frame.submit(), Kind::Samples, &["edges"])?;
    }
    let mut frame = cx.frame();
    let untouched = frame.read_buffer(&large);
    frame.submit()?;
    assert_eq!(untouched.await?, [1; 64]);
    Ok(())
}

async fn copies_in_a_row_keep_their_order(cx: &mut Context) -> Outcome {
    let buffer = |values: [u32; 4]| Buffer::vertices(&values).build(cx);
    let (first, second, to) = (buffer([1, 2, 3, 4])?, buffer([5, 6, 7, 8])?, buffer([0; 4])?);
    let row =
        |values: [u32; 4]| Texture::sized(4, 1).format(Format::R32Uint).data(&values).build(cx);
    let (source, target) = (row([1, 2, 3, 4])?, row([0; 4])?);
    let words = |start: u32, count: u32| 4 * start..4 * (start + count);
    let texels = |start, count| Rect::new(start, 0, count, 1);
    let mut frame = cx.frame();
    // Two that lie apart, one over both, and one that reads what they wrote.
    frame.copy(first.range(words(0, 2)), to.range(words(0, 2)));
    frame.copy(second.range(words(0, 1)), to.range(words(2, 1)));
    frame.copy(second.range(words(2, 2)), to.range(words(1, 2)));
    frame.copy(to.range(words(1, 1)), to.range(words(3, 1)));
    frame.copy(source.rect(texels(0, 2)), target.rect(texels(0, 2)));
    frame.copy(source.rect(texels(0, 1)), target.rect(texels(2, 1)));
    frame.copy(source.rect(texels(2, 2)), target.rect(texels(1, 2)));
    frame.copy(target.rect(texels(1, 1)), target.rect(texels(3, 1)));
    let (bytes, picture) = (frame.read_buffer(&to), frame.read(&target));
    frame.submit()?;
    compare(4, &bytemuck::pod_collect_to_vec(&bytes.await?), &[1_u32, 7, 8, 7], 0.0)?;
    picture.await?.expect(&[1_u32, 3, 4, 3])
}
