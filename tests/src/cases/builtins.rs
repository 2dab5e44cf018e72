//! Every shader built-in, on targets of each origin with one sample and with four.

use crate::kit::*;

cases![
    vertex_and_instance_indices_count_alike,
    the_fragment_position_has_depth_and_one_over_w,
    derivatives_follow_stored_rows,
    lines_and_points_face_the_viewer,
    a_fragments_own_depth_is_tested_and_stored,
    point_coordinates_start_at_the_pictures_top_left,
    a_point_whose_centre_is_clipped_is_not_drawn,
    each_sample_has_an_index_and_a_position,
    the_sample_mask_tells_and_limits_coverage,
    primitives_are_numbered_in_each_draw,
    clip_distances_cut_in_the_picture,
    a_dispatch_numbers_its_invocations_and_workgroups,
    each_invocation_loads_and_measures_its_own_level,
    each_pixel_loads_and_measures_its_own_level,
];

fn by_samples(target: &RenderTarget, one: &[Rgba], four: &[Rgba]) -> Vec<Rgba> {
    if target.samples() == 1 { one } else { four }.to_vec()
}

async fn vertex_and_instance_indices_count_alike(cx: &mut Context) -> Outcome {
    let counted = shader(
        "@vertex fn v(@builtin(vertex_index) x: u32, @builtin(instance_index) y: u32)
            -> @builtin(position) vec4f {
            return vec4f((vec2f(vec2(x, y)) - 1.5) * vec2(0.5, -0.5), 0, 1);
        }
        @fragment fn f() -> @location(0) vec4f { return vec4f(1); }",
    )?;
    let counted = Pipeline::builder(&counted).topology(Topology::Points).build(cx)?;
    let (sweep, indices) = (Sweep::new(cx, [4, 4])?, Buffer::indices(&[0_u16, 3]).build(cx)?);
    let record = |draw: &mut Draw<'_>| {
        draw.pipeline(&counted);
        draw.draw_instanced(1..3, 3);
        draw.index_buffer(&indices);
        draw.draw_indexed_instanced(1..2, 2);
    };
    sweep.expect(cx, record, |_| grid(".WWW .WWW .WW. ....")).await
}

async fn the_fragment_position_has_depth_and_one_over_w(cx: &mut Context) -> Outcome {
    let show = shader(
        "@fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(at.xy * 20.0 / 255.0, at.zw);
        }",
    )?;
    // Depth runs from 0 to 1 down the picture or across it, and 1 / w from 1 to 1/5.
    let down = [[-1., 1., 0., 1.], [-5., -5., 5., 5.], [1., 1., 0., 1.], [5., -5., 5., 5.]];
    let across = down.map(|[x, y, z, w]: [f32; 4]| [-y, -x, z, w]);
    let sweep = Sweep::new(cx, [4, 4])?;
    for (axis, corners) in [across, down].into_iter().enumerate() {
        let options = Figure::white(Topology::TriangleStrip)?.fragment(&show);
        let ramp = Figure::new(cx, options, &corners)?;
        let expected = |target: &RenderTarget| {
            tabulate([4, 4], |x, y| {
                let step = [x, y][axis] as usize;
                let [depth, inverse_w] = [[32, 230], [96, 179], [159, 128], [223, 77]][step];
                [10 + 20 * x as u8, 10 + 20 * stored_row(target, y) as u8, depth, inverse_w]
            })
        };
        sweep.expect(cx, |draw| ramp.draw(draw), expected).await.round(axis)?;
    }
    Ok(())
}

async fn derivatives_follow_stored_rows(cx: &mut Context) -> Outcome {
    let quad = cx.quad(
        "@fragment fn f(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
            let value = uv.x * 20.0 + uv.y * 120.0;
            let plain = vec3f(dpdx(value), dpdy(value), fwidth(value));
            let fine = vec3f(dpdxFine(value), dpdyFine(value), fwidthFine(value));
            let coarse = vec3f(dpdxCoarse(value), dpdyCoarse(value), fwidthCoarse(value));
            let chosen = select(select(plain, fine, at.x > 1.0), coarse, at.x > 2.0);
            return vec4f((chosen + 100.0) / 255.0, 1);
        }",
    )?;
    let expected = |target: &RenderTarget| {
        let down = if target.row_order() == RowOrder::TopFirst { 160 } else { 40 };
        vec![[105, down, 165, 255]; 8]
    };
    Sweep::new(cx, [4, 2])?.expect(cx, |draw| draw.quad(&quad), expected).await
}

/// Neither the winding nor culling applies to them, and they take the front stencil test.
async fn lines_and_points_face_the_viewer(cx: &mut Context) -> Outcome {
    let facing = shader(
        "@fragment fn facing(@builtin(front_facing) front: bool) -> @location(0) vec4f {
            return vec4f(f32(!front), f32(front), 0, 1);
        }",
    )?;
    let mut stencil = Stencil::default();
    stencil.back.compare = Compare::Never;
    let figure = |topology, cull, points: &[[f32; 2]]| {
        let options = Figure::white(topology)?.fragment(&facing).stencil(stencil);
        Figure::in_pixels(cx, options.cull(cull).front_face(FrontFace::Cw), [2, 3], points)
    };
    let both_ways = [[-1.0, 0.5], [3.0, 0.5], [3.0, 1.5], [-1.0, 1.5]];
    let figures = [
        figure(Topology::Lines, Cull::Front, &both_ways)?,
        figure(Topology::Points, Cull::Back, &[[1.5, 2.5]])?,
    ];
    let record = |draw: &mut Draw<'_>| figures.iter().for_each(|figure| figure.draw(draw));
    let sweep = Sweep::of(cx, RenderTarget::sized(2, 3).stencil(true))?;
    sweep.expect(cx, record, |_| grid("GG GG .G")).await
}

async fn a_fragments_own_depth_is_tested_and_stored(cx: &mut Context) -> Outcome {
    let own = shader(
        "struct Out { @builtin(frag_depth) depth: f32, @location(0) color: vec4f }
        @fragment fn f(@location(0) uv: vec2f) -> Out {
            return Out(array(-1.0, 0.25, 0.75, 2.0)[u32(uv.y * 4.0)], vec4f(1));
        }",
    )?;
    let own = Pipeline::quad(&own).depth(Depth::write(Compare::Less)).build(cx)?;
    let sweep = Sweep::of(cx, RenderTarget::sized(1, 4).depth_texture(true))?;
    let record = |draw: &mut Draw<'_>| {
        draw.clear_depth(0.5);
        draw.quad(&own);
    };
    sweep.expect(cx, record, |_| grid("W W . .")).await?;
    for target in &sweep.targets {
        let depth = cx.read(target.depth_buffer().unwrap()).await?.upright();
        depth.expect(&[0.0_f32, 0.25, 0.5, 0.5]).round(kind_of(target))?;
    }
    Ok(())
}

/// Points that show their coordinates. The uniforms are the clip x and y, and the size.
fn sprites(cx: &Context) -> Result<Pipeline> {
    let vertex = "#version 450
        layout(push_constant) uniform Sprite { vec3 sprite; };
        void main() { gl_Position = vec4(sprite.xy, 0.5, 1); gl_PointSize = sprite.z; }";
    let fragment = "#version 450
        layout(location = 0) out vec4 color;
        void main() { color = vec4(gl_PointCoord, 0, 1); }";
    let options = Pipeline::builder(&shader_file("sprite.vert", vertex)?);
    options.fragment(&shader_file("sprite.frag", fragment)?).topology(Topology::Points).build(cx)
}

fn sprite(pipeline: &Pipeline, place: [f32; 3]) -> impl Fn(&mut Draw<'_>) {
    move |draw| {
        draw.pipeline(pipeline);
        draw.uniforms(&place);
        draw.draw(0..1);
    }
}

async fn point_coordinates_start_at_the_pictures_top_left(cx: &mut Context) -> Outcome {
    let (pipeline, sweep) = (sprites(cx)?, Sweep::new(cx, [8, 8])?);
    let eighths = [16, 48, 80, 112, 143, 175, 207, 239];
    let whole = tabulate([8, 8], |x, y| [eighths[x as usize], eighths[y as usize], 0, 255]);
    sweep.expect(cx, sprite(&pipeline, [0.0, 0.0, 8.0]), |_| whole.clone()).await?;

    let small = tabulate([8, 8], |x, y| match (x, y) {
        (5..7, 1..3) => [64 + 127 * (x as u8 - 5), 64 + 127 * (y as u8 - 1), 0, 255],
        _ => BLACK,
    });
    sweep.expect(cx, sprite(&pipeline, [0.5, 0.5, 2.0]), |_| small.clone()).await
}

async fn a_point_whose_centre_is_clipped_is_not_drawn(cx: &mut Context) -> Outcome {
    let (pipeline, sweep) = (sprites(cx)?, Sweep::new(cx, [4, 4])?);
    for place in [[1.5, 0.0, 4.0], [0.0, 1.5, 4.0]] {
        sweep.expect(cx, sprite(&pipeline, place), |_| vec![BLACK; 16]).await.round(place)?;
    }
    // With its centre inside, it shows the part that fits.
    let quarters = [32, 96, 159, 223];
    let cut = tabulate([4, 4], |x, y| match (x, y) {
        (1.., ..3) => [quarters[x as usize - 1], quarters[y as usize + 1], 0, 255],
        _ => BLACK,
    });
    sweep.expect(cx, sprite(&pipeline, [0.5, 0.5, 4.0]), |_| cut.clone()).await
}

async fn each_sample_has_an_index_and_a_position(cx: &mut Context) -> Outcome {
    let source = "#version 450
        layout(location = 0) out vec4 color;
        void main() {
            bool agrees = distance(fract(gl_FragCoord.xy), gl_SamplePosition) < 0.01;
            color = vec4(gl_SamplePosition * gl_SamplePosition, float(gl_SampleID) / 5.0, agrees);
        }";
    let quad = Pipeline::quad(&shader_file("samples.frag", source)?).build(cx);
    let quad = cx.require(Capability::SampleShading, quad)?;
    // The squares of 1/8, 3/8, 5/8 and 7/8 average to 21/64, and the indices to 1.5.
    let expected = |target: &_| by_samples(target, &[[64, 64, 0, 255]; 2], &[[84, 84, 77, 255]; 2]);
    Sweep::new(cx, [1, 2])?.expect(cx, |draw| draw.quad(&quad), expected).await
}

async fn the_sample_mask_tells_and_limits_coverage(cx: &mut Context) -> Outcome {
    let masked = shader(
        "struct Out { @builtin(sample_mask) mask: u32, @location(0) color: vec4f }
        @fragment fn f(@builtin(position) at: vec4f, @builtin(sample_mask) covered: u32) -> Out {
            let is_shown = u32(at.y) == 3u && at.x > 4.0;
            let mask = array(0u, 1u, 14u, 0xFFFFFFFFu)[u32(at.x) % 4u] * u32(is_shown);
            return Out(mask, vec4f(1, f32(countOneBits(covered)) / 4.0, 0, 1));
        }",
    )?;
    // One triangle that no clipping splits. It leaves out the last quarter of the last pixel.
    let corners = [[7.75, 0.0], [0.0, 3.5], [7.75, 7.0]];
    let options = Figure::white(Topology::Triangles)?.fragment(&masked);
    let figure = Figure::in_pixels(cx, options, [8, 7], &corners);
    let figure = cx.require(Capability::SampleShading, figure)?;
    let one = [BLACK, [255, 64, 0, 255], BLACK, [255, 64, 0, 255]];
    let four = [BLACK, [64, 64, 0, 255], [191, 191, 0, 255], [191, 143, 0, 255]];

    let expected =
        |target: &_| [vec![BLACK; 28], by_samples(target, &one, &four), vec![BLACK; 24]].concat();
    Sweep::new(cx, [8, 7])?.expect(cx, |draw| figure.draw(draw), expected).await
}

async fn primitives_are_numbered_in_each_draw(cx: &mut Context) -> Outcome {
    let numbered = shader(
        "enable primitive_index;
        @fragment fn f(@builtin(primitive_index) index: u32) -> @location(0) vec4f {
            return vec4f(f32(index == 0u), f32(index == 1u), f32(index == 2u), 1);
        }",
    )?;
    let options = Figure::white(Topology::TriangleStrip)?.fragment(&numbered);
    let figure = Figure::in_pixels(cx, options, [4, 1], &zigzag(6));
    let figure = cx.require(Capability::PrimitiveIndex, figure)?;
    let record = |draw: &mut Draw<'_>| {
        figure.bind(draw);
        draw.draw(0..3);
        draw.draw_instanced(1..6, 2);
    };
    Sweep::new(cx, [4, 1])?.expect(cx, record, |_| grid("RRGB")).await
}

async fn clip_distances_cut_in_the_picture(cx: &mut Context) -> Outcome {
    let source = "enable clip_distances;
        struct Out { @builtin(position) at: vec4f, @builtin(clip_distances) cut: array<f32, 2> }
        @vertex fn v(@location(0) at: vec4f) -> Out { return Out(at, array(at.y, 0.375 - at.x)); }
        @fragment fn f() -> @location(0) vec4f { return vec4f(1); }";
    let options = Figure::shaded(source, Topology::TriangleStrip)?;
    let cut = Figure::in_pixels(cx, options, [4, 2], &strip([0.0, 0.0, 4.0, 2.0]));
    let (cut, paint) = (cx.require(Capability::ClipDistances, cut)?, Paint::new(cx, [4, 2])?);
    // The cut is 2.75 pixels from the left. The next pipeline is not cut.
    let record = |draw: &mut Draw<'_>| {
        cut.draw(draw);
        paint.fill(draw, [3, 1, 1, 1], RED, 0.5);
    };
    // SwiftShader tests the distances at each pixel's centre alone, which nothing can mend.
    let cuts_whole_pixels = is_swiftshader(cx);
    let expected = |target: &RenderTarget| {
        let edge = if target.samples() == 1 || cuts_whole_pixels { WHITE } else { gray(191) };
        [vec![WHITE, WHITE, edge], grid(". ...R")].concat()
    };
    Sweep::new(cx, [4, 2])?.expect(cx, record, expected).await
}

/// Runs a WGSL kernel over zeroed words at binding 0, and gives them.
async fn computed(
    cx: &mut Context,
    wgsl: &str,
    words: u32,
    dispatch: impl FnOnce(&mut Compute<'_>),
) -> Outcome<Vec<u32>> {
    let pipeline = ComputePipeline::builder(&shader(wgsl)?).build(cx);
    let pipeline = cx.require(Capability::Compute, pipeline)?;
    let out = Buffer::zeroed(BufferUsage::STORAGE, words * 4).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("kernel", |compute| {
        compute.pipeline(&pipeline);
        compute.set(0, 0, &out);
        dispatch(compute);
    });
    let result = frame.read_buffer(&out);
    frame.submit()?;
    Ok(bytemuck::pod_collect_to_vec(&result.await?))
}

async fn a_dispatch_numbers_its_invocations_and_workgroups(cx: &mut Context) -> Outcome {
    let source = "@group(0) @binding(0) var<storage, read_write> out: array<vec4u>;
        fn digits(id: vec3u) -> u32 { return id.x * 100u + id.y * 10u + id.z; }
        @compute @workgroup_size(2, 3, 2) fn main(
            @builtin(global_invocation_id) global: vec3u,
            @builtin(local_invocation_id) local: vec3u,
            @builtin(local_invocation_index) index: u32,
            @builtin(workgroup_id) group: vec3u,
            @builtin(num_workgroups) groups: vec3u,
        ) {
            if digits(global) == 543u { out[0] = vec4(digits(local), index, digits(group), digits(groups)); }
        }";
    assert_eq!(computed(cx, source, 4, |c| c.dispatch(4, 3, 2)).await?, [111, 9, 211, 432]);
    let groups = Buffer::storage(&[3_u32, 2, 5]).also(BufferUsage::INDIRECT).build(cx)?;
    let indirect = computed(cx, source, 4, |compute| compute.dispatch_indirect(&groups, 0));
    assert_eq!(indirect.await?, [111, 9, 211, 325]);
    Ok(())
}

/// The last texel of level 3 - `i`, and that level's width.
const OWN_LEVEL: &str = "@group(0) @binding(1) var chain: texture_2d<f32>;
fn own_level(i: u32) -> vec2u {
    let level = 3u - i;
    let last = textureLoad(chain, vec2((8u >> level) - 1u), level).x;
    return vec2(u32(last), textureDimensions(chain, level).x);
}";

/// An 8x8 texture whose level n holds n + 1.
fn numbered_levels(cx: &Context) -> Result<Texture> {
    let levels = (0..4).flat_map(|level| vec![level as f32 + 1.0; 64 >> (2 * level)]);
    Texture::sized(8, 8).format(Format::R32F).mipmaps().data(&Vec::from_iter(levels)).build(cx)
}

async fn each_invocation_loads_and_measures_its_own_level(cx: &mut Context) -> Outcome {
    let source = format!(
        "{OWN_LEVEL} @group(0) @binding(0) var<storage, read_write> out: array<vec2u>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {{
            out[i] = own_level(i);
        }}"
    );
    let chain = numbered_levels(cx)?;
    let words = computed(cx, &source, 8, |compute| {
        compute.set(0, 1, &chain);
        compute.dispatch(1, 1, 1);
    });
    assert_eq!(words.await?, [4, 1, 3, 2, 2, 4, 1, 8]);
    Ok(())
}

async fn each_pixel_loads_and_measures_its_own_level(cx: &mut Context) -> Outcome {
    let source = format!(
        "{OWN_LEVEL} @fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec2u {{
            return own_level(u32(at.x));
        }}"
    );
    let (chain, row) = (numbered_levels(cx)?, RenderTarget::sized(4, 1).format(Format::Rg32Uint));
    let drawn = shade(cx, row, &source, |draw| draw.set(0, 1, &chain)).await?;
    drawn.expect(&[[4_u32, 1], [3, 2], [2, 4], [1, 8]])
}
