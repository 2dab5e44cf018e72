//! Every way to interpolate a varying, on targets of each origin with one sample and with four.

use crate::kit::*;
use Topology::*;

cases![
    varyings_are_interpolated_with_and_without_perspective,
    a_centroid_stays_inside_its_triangle,
    a_varying_is_interpolated_at_each_sample,
    flat_varyings_take_the_first_vertex,
    flat_varyings_take_the_first_vertex_of_every_topology,
    flat_varyings_follow_indices_that_change,
    flat_varyings_of_an_indirect_draw_are_right_or_refused,
];

/// A figure whose fragments give `color`, an expression of `in.a` and `in.b`. Both hold the
/// position in the picture, from 0 to 1, and `b` is interpolated as `mode` says.
fn varied(mode: &str, color: &str, topology: Topology) -> Result<PipelineBuilder> {
    let source = format!(
        "struct Out {{
            @builtin(position) at: vec4f,
            @location(0) a: vec2f,
            @location(1) @interpolate({mode}) b: vec2f,
        }}
        @vertex fn v(@location(0) at: vec4f) -> Out {{
            let uv = at.xy / at.w * vec2(0.5, -0.5) + 0.5;
            return Out(at, uv, uv);
        }}
        @fragment fn f(in: Out) -> @location(0) vec4f {{ return {color}; }}"
    );
    Figure::shaded(&source, topology)
}

async fn varyings_are_interpolated_with_and_without_perspective(cx: &mut Context) -> Outcome {
    // With w = 1 at the top and 3 at the bottom, t of the way down shows t / (3 - 2t).
    let expected = [[12, 32], [43, 96], [91, 159], [179, 223]].map(|[a, b]| [a, b, 0, 255]);
    let corners = [[-1., 1., 0., 1.], [-3., -3., 0., 3.], [1., 1., 0., 1.], [3., -3., 0., 3.]];
    let options = varied("linear", "vec4f(in.a.y, in.b.y, 0, 1)", TriangleStrip)?;
    let figure = Figure::new(cx, options, &corners)?;
    Sweep::new(cx, [1, 4])?.expect(cx, |draw| figure.draw(draw), |_| expected.to_vec()).await
}

async fn a_centroid_stays_inside_its_triangle(cx: &mut Context) -> Outcome {
    // It covers the top row and a quarter of the second, which is up to 0.625 of the picture.
    let corners = [[-9.0, 1.25], [10.0, 1.25], [0.5, -30.0]];
    let sweep = Sweep::new(cx, [1, 2])?;
    for mode in ["perspective, centroid", "linear, centroid"] {
        let options =
            varied(mode, "vec4f(f32(in.a.y < 0.63), f32(in.b.y < 0.63), 1, 1)", Triangles);
        let figure = Figure::in_pixels(cx, options?, [1, 2], &corners)?;
        let expected = |target: &RenderTarget| {
            vec![WHITE, if target.samples() == 1 { BLACK } else { [0, 64, 64, 255] }]
        };
        sweep.expect(cx, |draw| figure.draw(draw), expected).await.round(mode)?;
    }
    Ok(())
}

async fn a_varying_is_interpolated_at_each_sample(cx: &mut Context) -> Outcome {
    let sweep = Sweep::new(cx, [1, 1])?;
    for mode in ["perspective, sample", "linear, sample"] {
        let options =
            varied(mode, "vec4f(f32(in.b.x < 0.25), f32(in.b.y < 0.75), 0, 1)", Triangles);
        let figure = Figure::in_pixels(cx, options?, [1, 1], &[[0.0, 0.0], [0.0, 3.0], [3.0, 0.0]]);
        let figure = cx.require(Capability::SampleShading, figure)?;
        let expected = |target: &RenderTarget| {
            vec![if target.samples() == 1 { GREEN } else { [64, 191, 0, 255] }]
        };
        sweep.expect(cx, |draw| figure.draw(draw), expected).await.round(mode)?;
    }
    Ok(())
}

async fn flat_varyings_take_the_first_vertex(cx: &mut Context) -> Outcome {
    let wgsl = |mode| {
        Result::<_>::Ok(Pipeline::builder(&shader(&format!(
            "struct Out {{ @builtin(position) at: vec4f, @location(0) @interpolate({mode}) n: u32 }}
            @vertex fn corner(@builtin(vertex_index) i: u32) -> Out {{
                let at = vec2(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u));
                return Out(vec4f(at, 0, 1), 10u + 10u * i);
            }}
            @fragment fn number(in: Out) -> @location(0) u32 {{ return in.n; }}"
        ))?))
    };
    let glsl = "#version 450
        layout(location = 0) flat in uint n;
        layout(location = 0) out uint number;
        void main() { number = n; }";
    let glsl = wgsl("flat")?.fragment(&shader_file("flat.frag", glsl)?);
    for (round, options, allowed) in [
        ("flat", wgsl("flat")?, &[10_u32][..]),
        ("first", wgsl("flat, first")?, &[10]),
        ("GLSL", glsl, &[10]),
        ("either", wgsl("flat, either")?, &[10, 30]),
    ] {
        let pipeline = options.build(cx)?;
        for origin in ORIGINS {
            let target =
                RenderTarget::sized(2, 2).format(Format::R32Uint).origin(origin).build(cx)?;
            let drawn = picture(cx, &target, |draw| draw.quad(&pipeline)).await?;
            let is_right = allowed.iter().any(|number| drawn.expect_all(*number).is_ok());
            assert!(is_right, "{round}, {origin:?}: {:?}", drawn.to_vec::<u32>());
        }
    }
    Ok(())
}

/// Shows 10 x (vertex + 1) + instance, of the vertex that flat varyings take.
fn numbered(mode: &str) -> String {
    format!(
        "struct Out {{ @builtin(position) at: vec4f, @location(0) @interpolate({mode}) n: u32 }}
        @vertex fn v(
            @location(0) at: vec4f,
            @builtin(vertex_index) vertex: u32,
            @builtin(instance_index) instance: u32,
        ) -> Out {{
            return Out(at, 10u * (vertex + 1u) + instance);
        }}
        @fragment fn f(in: Out) -> @location(0) vec4f {{ return vec4f(f32(in.n) / 255.0, 0, 0, 1); }}"
    )
}

/// Six slots of three pixels each.
const ROW: [u32; 2] = [18, 1];

/// Eight vertices. The primitive of vertex n and the next one or two covers the middle of slot n.
/// Triangles that start at an even vertex face the viewer.
fn row(cx: &Context, mode: &str, topology: Topology, cull: Cull) -> Result<Figure> {
    let points = tabulate([8, 1], |n, _| match (topology, 3.0 * n as f32) {
        (Points, x) => [x + 1.5, 0.5],
        (Lines | LineStrip, x) => [x, 0.5],
        (_, x) => [x - 1.5, if n % 2 == 0 { -8.0 } else { 9.0 }],
    });
    Figure::in_pixels(cx, Figure::shaded(&numbered(mode), topology)?.cull(cull), ROW, &points)
}

fn middles(picture: &Pixels) -> Vec<u8> {
    picture.to_vec::<Rgba>().chunks(3).map(|slot| slot[1][0]).collect()
}

async fn expect_row(
    cx: &mut Context,
    sweep: &Sweep,
    record: impl Fn(&mut Draw<'_>),
    expected: [u8; 6],
) -> Outcome {
    for (target, picture) in sweep.pictures(cx, record).await? {
        compare(6, &middles(&picture), &expected, 0.0).round(kind_of(target))?;
    }
    Ok(())
}

/// Culling is on, so that a way to reach the first vertex that turns a triangle over shows.
async fn flat_varyings_take_the_first_vertex_of_every_topology(cx: &mut Context) -> Outcome {
    const CUT: u32 = u32::MAX;
    let sweep = Sweep::new(cx, ROW)?;
    // What two instances of the vertices 2..8 give; then indices, and what they give.
    let table: [(_, _, &[u32], _); 5] = [
        (Points, [0, 0, 31, 41, 51, 61], &[4, 1], [0, 20, 0, 0, 50, 0]),
        (Lines, [0, 0, 31, 0, 51, 0], &[1, 0, 3, 4, 5], [20, 0, 0, 40, 0, 0]),
        (LineStrip, [0, 0, 31, 41, 51, 61], &[2, 1, 0, CUT, 4, 5, 6], [20, 30, 0, 0, 50, 60]),
        (Triangles, [0, 0, 31, 0, 0, 0], &[1, 2, 0, 2, 1, 3, 6, 4, 5, 7], [20, 30, 0, 0, 70, 0]),
        (TriangleStrip, [0, 0, 31, 41, 51, 61], &[0, 1, 2, CUT, 4, 5, 6, 7], [10, 0, 0, 0, 50, 60]),
    ];
    for (topology, plain, indices, indexed) in table {
        let figure = row(cx, "flat", topology, Cull::Back)?;
        let record = |draw: &mut Draw<'_>| {
            figure.bind(draw);
            draw.draw_instanced(2..8, 2);
        };
        expect_row(cx, &sweep, record, plain).await.round(topology)?;

        // The first index is left out of the draw.
        let wide = [&[7], indices].concat();
        let narrow = Vec::from_iter(wide.iter().map(|index| *index as u16));
        for buffer in [Buffer::indices(&wide).build(cx)?, Buffer::indices(&narrow).build(cx)?] {
            let record = |draw: &mut Draw<'_>| {
                figure.bind(draw);
                draw.index_buffer(&buffer);
                draw.draw_indexed(1..wide.len() as u32);
            };
            expect_row(cx, &sweep, record, indexed).await.round((topology, buffer.size()))?;
        }
    }
    Ok(())
}

async fn flat_varyings_follow_indices_that_change(cx: &mut Context) -> Outcome {
    let figure = row(cx, "flat", Triangles, Cull::None)?;
    let target = RenderTarget::sized(ROW[0], 1).build(cx)?;
    let indices = Buffer::indices(&[0_u16, 1, 2, 3, 4, 5]).build(cx)?;
    let record = |draw: &mut Draw<'_>| {
        figure.bind(draw);
        draw.index_buffer(&indices);
        draw.draw_indexed(0..6);
    };
    let list = DrawList::record(record);
    let (mut frame, mut pictures) = (cx.frame(), Vec::new());
    for (change, expected) in [
        (&[3_u16, 4][..], [10, 0, 0, 40, 0, 0]),
        (&[4, 3], [10, 0, 0, 50, 0, 0]),
        (&[7, 6], [10, 0, 0, 0, 0, 80]),
    ] {
        indices.write(&frame, 6, change)?;
        for is_listed in [false, true] {
            frame.run(&clearing(&target, BLACK)?, |draw| match is_listed {
                true => draw.list(&list),
                false => record(draw),
            });
            pictures.push((frame.read(&target), expected, is_listed));
        }
    }
    frame.submit()?;
    for (picture, expected, is_listed) in pictures {
        compare(6, &middles(&picture.await?), &expected, 0.0).round(is_listed)?;
    }
    Ok(())
}

async fn flat_varyings_of_an_indirect_draw_are_right_or_refused(cx: &mut Context) -> Outcome {
    let arguments = Buffer::storage(&[3_u32, 1, 0, 0]).also(BufferUsage::INDIRECT).build(cx);
    let arguments = cx.require(Capability::Compute, arguments)?;
    let stored = Buffer::indices(&[0_u32, 1, 2]).also(BufferUsage::STORAGE).build(cx)?;
    let target = RenderTarget::sized(ROW[0], 1).build(cx)?;
    let indirect: Calls<'_> = &|draw| draw.draw_indirect(&arguments, 0);
    let indexed: Calls<'_> = &|draw| {
        draw.index_buffer(&stored);
        draw.draw_indexed(0..3);
    };
    for (mode, allowed) in [("flat", &[10][..]), ("flat, either", &[10, 30])] {
        let figure = row(cx, mode, Triangles, Cull::None)?;
        for record in [indirect, indexed] {
            let drawn = picture(cx, &target, |draw| {
                figure.bind(draw);
                record(draw);
            });
            let drawn = drawn.await;
            if mode == "flat" && !cx.caps().has(Capability::FirstVertexFlat) {
                let kind = ErrorKind::Unsupported(Capability::FirstVertexFlat);
                expect_error(drawn, kind, &["either"])?;
            } else {
                let number = middles(&drawn?)[0];
                assert!(allowed.contains(&number), "{mode}: {number}");
            }
        }
        let unindexed = picture(cx, &target, |draw| {
            figure.bind(draw);
            draw.index_buffer(&stored);
            draw.draw(0..3);
        });
        let number = middles(&unindexed.await?)[0];
        assert!(allowed.contains(&number), "{mode}, with the indices unused: {number}");
    }
    Ok(())
}
