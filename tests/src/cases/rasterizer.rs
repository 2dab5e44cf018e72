//! Which samples triangles and lines cover and at what depth, on targets of each origin with one
//! sample and with four.

use crate::kit::*;
use Topology::*;

cases![
    edges_cover_their_share_of_a_pixel,
    triangles_that_share_an_edge_cover_each_sample_once,
    every_triangle_of_a_strip_is_culled_alike,
    a_line_lights_the_diamonds_that_it_leaves,
    a_steep_line_lights_one_pixel_in_each_row,
    a_multisampled_line_is_one_pixel_wide,
    lines_and_points_are_clipped_and_keep_their_depth,
    a_step_of_depth_bias_is_the_last_bit_of_the_depth,
    depth_bias_follows_the_slope_along_either_axis,
    alpha_decides_coverage_only_with_several_samples,
    a_scissor_cuts_between_pixels,
    clamped_depth_is_not_clipped,
    a_wireframe_draws_the_edges_of_triangles_that_are_not_culled,
];

async fn edges_cover_their_share_of_a_pixel(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [3, 3])?;
    let record = |draw: &mut Draw<'_>| {
        paint.fill(draw, [0.0, 0.25, 1.0, 2.0], WHITE, 0.5);
        paint.fill(draw, [1.75, 0.0, 1.0, 1.0], WHITE, 0.5);
    };
    let expected = |target: &RenderTarget| match target.samples() {
        1 => grid("W.W W.. ..."),
        _ => [191, 64, 191, 255, 0, 0, 64, 0, 0].map(gray).to_vec(),
    };
    Sweep::new(cx, [3, 3])?.expect(cx, record, expected).await
}

/// The edges run through pixel centres, and through samples.
async fn triangles_that_share_an_edge_cover_each_sample_once(cx: &mut Context) -> Outcome {
    let mut corners = Vec::new();
    for [x, y] in [[1.5, 1.5], [2.375, 1.125]] {
        let rim =
            [[-4., -4.], [0., -4.], [4., -4.], [4., 0.], [4., 4.], [0., 4.], [-4., 4.], [-4., 0.]];
        let rim = rim.map(|[across, down]| [x + across, y + down]);
        corners.extend((0..8).flat_map(|n| [[x, y], rim[n], rim[(n + 1) % 8]]));
    }
    let adding = Blend::sum(BlendFactor::Constant, BlendFactor::One);
    let fans = Figure::in_pixels(cx, Figure::white(Triangles)?.blend(adding), [4, 4], &corners)?;
    let record = |draw: &mut Draw<'_>| {
        draw.blend_constant(Color::rgb(0.2, 0.2, 0.2));
        fans.draw(draw);
    };
    Sweep::new(cx, [4, 4])?.expect(cx, record, |_| vec![gray(102); 16]).await
}

async fn every_triangle_of_a_strip_is_culled_alike(cx: &mut Context) -> Outcome {
    let sweep = Sweep::new(cx, [2, 2])?;
    let corners = [strip([0.0, 0.0, 2.0, 1.0]), strip([2.0, 1.0, -2.0, 1.0])].concat();
    for (cull, front, expected) in [
        (Cull::None, FrontFace::Cw, "WW WW"),
        (Cull::Back, FrontFace::Ccw, "WW .."),
        (Cull::Front, FrontFace::Ccw, ".. WW"),
        (Cull::Back, FrontFace::Cw, ".. WW"),
        (Cull::Front, FrontFace::Cw, "WW .."),
    ] {
        let options = Figure::white(TriangleStrip)?.cull(cull).front_face(front);
        let strips = Figure::in_pixels(cx, options, [2, 2], &corners)?;
        let record = |draw: &mut Draw<'_>| {
            strips.bind(draw);
            draw.draw(0..4);
            draw.draw(4..8);
        };
        sweep.expect(cx, record, |_| grid(expected)).await.round((cull, front))?;
    }
    Ok(())
}

fn single_sampled(cx: &Context, size: [u32; 2]) -> Result<Sweep> {
    let mut sweep = Sweep::new(cx, size)?;
    sweep.targets.retain(|target| target.samples() == 1);
    Ok(sweep)
}

/// A pixel's diamond joins the middles of its sides. So a line lights the pixel in whose diamond
/// it starts and not the one where it ends, and a strip lights each joint once.
async fn a_line_lights_the_diamonds_that_it_leaves(cx: &mut Context) -> Outcome {
    let sweep = single_sampled(cx, [6, 5])?;
    let table: [(_, &[[f32; 2]], _); 4] = [
        (Lines, &[[0.5, 0.5], [5.5, 3.5]], "W..... .WW... ...WW. ...... ......"),
        (Lines, &[[5.5, 3.5], [0.5, 0.5]], "...... .WW... ...WW. .....W ......"),
        (
            Lines,
            &[[1.5, 4.5], [2.5, 1.5], [4.5, 0.5], [4.5, 2.5]],
            "....W. ....W. ..W... .W.... .W....",
        ),
        (
            LineStrip,
            &[[0.5, 0.5], [3.5, 0.5], [3.5, 3.5], [1.5, 3.5]],
            "WWWW.. ...W.. ...W.. ..WW.. ......",
        ),
    ];
    for (topology, points, expected) in table {
        // A pixel that is lit twice goes dark again.
        let flipping = BlendEquation { src: BlendFactor::OneMinusDst, ..Blend::ADD.color };
        let flipping = BlendEquation { dst: BlendFactor::Zero, ..flipping };
        let options = Figure::white(topology)?.blend(Blend { color: flipping, ..Blend::ADD });
        // Mesa misjudges an end that is exactly on a centre.
        let nudged = Vec::from_iter(points.iter().map(|[x, y]| [x + 0.0625, y + 0.0625]));
        let lines = Figure::in_pixels(cx, options, [6, 5], &nudged)?;
        for (target, picture) in sweep.pictures(cx, |draw| lines.draw(draw)).await? {
            let (mut got, expected) = (picture.to_vec::<Rgba>(), grid(expected));
            // SwiftShader ends its lines by another rule, which both APIs allow.
            for [x, y] in points.iter().filter(|_| is_swiftshader(cx)) {
                let end = *y as usize * 6 + *x as usize;
                got[end] = expected[end];
            }
            compare(6, &got, &expected, 0.0).round((points, kind_of(target)))?;
        }
    }
    Ok(())
}

/// It passes almost midway between two pixels of row 4, where a rectangle of width 1 would light
/// both. Its ends lie exactly on the edges of diamonds, so rows 2 and 7 may go either way.
async fn a_steep_line_lights_one_pixel_in_each_row(cx: &mut Context) -> Outcome {
    let ends = [[-0.7, -0.825, 0.5, 1.0], [-0.325, 0.45, 0.5, 1.0]];
    let (line, sweep) =
        (Figure::new(cx, Figure::white(Lines)?, &ends)?, single_sampled(cx, [8, 8])?);
    for (target, picture) in sweep.pictures(cx, |draw| line.draw(draw)).await? {
        let mut texels = picture.to_vec::<Rgba>();
        (texels[2 * 8 + 2], texels[7 * 8 + 1]) = (BLACK, BLACK);
        let expected = "........ ........ ........ ..W..... ..W..... .W...... .W...... ........";
        compare(8, &texels, &grid(expected), 0.0).round(kind_of(target))?;
    }
    Ok(())
}

async fn a_multisampled_line_is_one_pixel_wide(cx: &mut Context) -> Outcome {
    let sweep = Sweep::new(cx, [3, 3])?;
    for (ends, axis) in [([[-1.0, 1.25], [4.0, 1.25]], 1), ([[1.25, 4.0], [1.25, -1.0]], 0)] {
        let line = Figure::in_pixels(cx, Figure::white(Lines)?, [3, 3], &ends)?;
        let expected = |target: &RenderTarget| {
            let across = if target.samples() == 1 { [0, 255, 0] } else { [64, 191, 0] };
            tabulate([3, 3], |x, y| gray(across[[x, y][axis] as usize]))
        };
        sweep.expect(cx, |draw| line.draw(draw), expected).await.round(ends)?;
    }
    Ok(())
}

async fn lines_and_points_are_clipped_and_keep_their_depth(cx: &mut Context) -> Outcome {
    const SIZE: [u32; 2] = [4, 2];
    let figure = |topology, positions: &[_]| {
        Figure::new(cx, Figure::white(topology)?.depth(Depth::write(Compare::Less)), positions)
    };
    let depths = [-0.25, 0.25, 0.75, 1.25];
    let points = tabulate([4, 1], |x, _| clip(SIZE, [x as f32 + 0.5, 0.5], depths[x as usize]));
    let lines = [-0.25, 0.375, 1.25].map(|z| [-1.0, 5.0].map(|x| clip(SIZE, [x, 1.5], z)));
    let figures = [figure(Points, &points)?, figure(Lines, lines.as_flattened())?];
    let sweep = Sweep::of(cx, RenderTarget::sized(4, 2).depth_texture(true))?;
    let record = |draw: &mut Draw<'_>| {
        draw.clear_depth(1.0);
        figures[0].draw(draw);
        draw.scissor(Rect::new(0, 0, 3, 2));
        figures[1].draw(draw);
    };
    sweep.expect(cx, record, |_| grid(".WW. WWW.")).await?;
    for target in &sweep.targets {
        let depth = cx.read(target.depth_buffer().unwrap()).await?.upright();
        let expected = [1.0_f32, 0.25, 0.75, 1.0, 0.375, 0.375, 0.375, 1.0];
        depth.expect_near(&expected, 1e-6).round(kind_of(target))?;
    }
    Ok(())
}

/// What a bias adds to the depths of a figure that fills a 4x4 picture.
async fn expect_bias(
    cx: &mut Context,
    depth_at: impl Fn([f32; 2]) -> f32,
    [steps, slope]: [f32; 2],
    shift: f32,
    tolerance: f64,
) -> Outcome {
    let corners = strip([0.0, 0.0, 4.0, 4.0]).map(|at| clip([4, 4], at, depth_at(at)));
    let options = Figure::white(TriangleStrip)?.no_fragment().depth(Depth::write(Compare::Always));
    let plain = Figure::new(cx, options.clone(), &corners)?;
    let biased = Figure::new(cx, options.depth_bias(steps, slope), &corners)?;
    let sweep = Sweep::of(cx, RenderTarget::depth_only(4, 4))?;
    let without = sweep.pictures(cx, |draw| plain.draw(draw)).await?;
    let with = sweep.pictures(cx, |draw| biased.draw(draw)).await?;
    for ((target, without), (_, with)) in without.into_iter().zip(with) {
        // The sample that a resolve keeps is less than half a pixel from the centre.
        let centres = tabulate([4, 4], |x, y| depth_at([x as f32 + 0.5, y as f32 + 0.5]));
        let spread =
            (depth_at([0.5; 2]) - depth_at([0.0; 2])).abs() * (target.samples() / 4) as f32;
        without.expect_near(&centres, f64::from(spread) + tolerance).round(kind_of(target))?;
        let shifted = Vec::from_iter(without.to_vec::<f32>().into_iter().map(|z| z + shift));
        with.expect_near(&shifted, tolerance).round(kind_of(target))?;
    }
    Ok(())
}

/// The last bit of a 32-bit float is 2^-25 from 1/4 up to 1/2, and 2^-24 from there to 1.
async fn a_step_of_depth_bias_is_the_last_bit_of_the_depth(cx: &mut Context) -> Outcome {
    for (depth, steps, bit) in [(0.375, 1024.0, -25), (0.75, -1024.0, -24)] {
        let shift = steps * 2_f32.powi(bit);
        expect_bias(cx, |_| depth, [steps, 0.0], shift, 1e-7).await.round(depth)?;
    }
    Ok(())
}

async fn depth_bias_follows_the_slope_along_either_axis(cx: &mut Context) -> Outcome {
    for axis in [0, 1] {
        let depth_at = |at: [f32; 2]| 0.5 - at[axis] / 16.0;
        expect_bias(cx, depth_at, [0.0, 2.0], 0.125, 1e-5).await.round(axis)?;
    }
    Ok(())
}

async fn alpha_decides_coverage_only_with_several_samples(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [1, 2], |p| p.alpha_to_coverage(true))?;
    let record = |draw: &mut Draw<'_>| {
        paint.fill(draw, [0, 0, 1, 1], [255_u8, 0, 0, 0], 0.5);
        paint.fill(draw, [0, 1, 1, 1], GREEN, 0.5);
    };
    let expected = |target: &RenderTarget| {
        vec![if target.samples() == 1 { [255, 0, 0, 0] } else { BLACK }, GREEN]
    };
    Sweep::new(cx, [1, 2])?.expect(cx, record, expected).await
}

async fn a_scissor_cuts_between_pixels(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [4, 3])?;
    let record = |draw: &mut Draw<'_>| {
        draw.scissor(Rect::new(1, 1, 2, 1));
        paint.cover(draw, WHITE, 0.5);
    };
    // Mesa 22's software drivers move a multisampled scissor's left and top edges out by half a
    // pixel, and no state prevents that.
    let leaks = cx.caps().device_name.contains("llvmpipe");
    for (target, picture) in Sweep::new(cx, [4, 3])?.pictures(cx, record).await? {
        let mut got = picture.to_vec::<Rgba>();
        if leaks && target.samples() > 1 {
            (0..12).filter(|at| at % 4 == 0 || at / 4 != 1).for_each(|at| got[at] = BLACK);
        }
        compare(4, &got, &grid(".... .WW. ...."), 0.0).round(kind_of(target))?;
    }
    Ok(())
}

async fn clamped_depth_is_not_clipped(cx: &mut Context) -> Outcome {
    let state = |p: PipelineBuilder| p.depth(Depth::write(Compare::LessEqual));
    let clamped = Paint::with(cx, [3, 2], |p| state(p).depth_clamp(true));
    let (clamped, clipped) =
        (cx.require(Capability::DepthClamp, clamped)?, Paint::with(cx, [3, 2], state)?);
    let sweep = Sweep::of(cx, RenderTarget::sized(3, 2).depth_texture(true))?;
    let record = |draw: &mut Draw<'_>| {
        for (x, depth) in (0..).zip([-3.0, 0.25, 1.5]) {
            clamped.fill(draw, [x, 0, 1, 1], RED, depth);
            clipped.fill(draw, [x, 1, 1, 1], GREEN, depth);
        }
    };
    sweep.expect(cx, record, |_| grid("RRR .G.")).await?;
    for target in &sweep.targets {
        let depth = cx.read(target.depth_buffer().unwrap()).await?.upright();
        depth.expect(&[0.0_f32, 0.25, 1.0, 1.0, 0.25, 1.0]).round(kind_of(target))?;
    }
    Ok(())
}

/// A smaller triangle inside the first faces away.
async fn a_wireframe_draws_the_edges_of_triangles_that_are_not_culled(cx: &mut Context) -> Outcome {
    const SIZE: [u32; 2] = [16, 16];
    let corners = [[1.5, 1.5], [1.5, 14.5], [14.5, 1.5], [4.5, 4.5], [9.5, 4.5], [4.5, 9.5]];
    let options = Figure::white(Triangles)?.wireframe(true).cull(Cull::Back).name("cage");
    let cage =
        cx.require(Capability::Wireframe, Figure::in_pixels(cx, options.clone(), SIZE, &corners))?;
    expect_error(options.topology(Lines).build(cx), ErrorKind::Invalid, &["cage"])?;
    let (paint, sweep) = (Paint::new(cx, SIZE)?, Sweep::new(cx, SIZE)?);
    let record = |draw: &mut Draw<'_>| {
        cage.draw(draw);
        // The next pipeline fills again. These hide the corners and the long edge.
        for hidden in [[0, 0, 3, 3], [6, 0, 10, 16], [0, 6, 16, 10]] {
            paint.fill(draw, hidden, BLUE, 0.5);
        }
    };
    let expected = tabulate(SIZE, |x, y| match (x, y) {
        (..3, ..3) | (6.., _) | (_, 6..) => BLUE,
        (1, _) | (_, 1) => WHITE,
        _ => BLACK,
    });
    sweep.expect(cx, record, |_| expected.clone()).await
}
