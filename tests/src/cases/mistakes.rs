//! Options that would undo one another are refused, and an error says which call made it.

use crate::kit::*;

cases![
    texture_and_buffer_options_that_contradict_are_refused,
    pipeline_and_target_options_that_contradict_are_refused,
    an_error_gives_the_draws_number_and_line,
    an_error_gives_the_dispatchs_number_and_line,
];

async fn texture_and_buffer_options_that_contradict_are_refused(cx: &mut Context) -> Outcome {
    let sized = || Texture::sized(2, 2).name("moss");
    for (index, options) in [
        sized().volume(2).array(2),
        sized().array(2).volume(2),
        sized().volume(6).cube(),
        sized().cube().volume(6),
        sized().mipmaps().levels(1),
        sized().levels(1).mipmaps(),
        sized().format(Format::Rg32F).data(&[0.5_f64; 4]),
    ]
    .into_iter()
    .enumerate()
    {
        expect_error(options.build(cx), ErrorKind::Invalid, &["moss"]).round(index)?;
    }
    // The same option given again is a change of mind.
    assert_eq!(sized().array(3).array(2).levels(1).levels(2).build(cx)?.depth(), 2);

    for options in [
        Buffer::indices(&[0_u16; 4]).index_format(IndexFormat::U32),
        Buffer::indices(&[0_u32; 4]).index_format(IndexFormat::U16),
        Buffer::vertices(&[0_u16; 4]).index_format(IndexFormat::U16),
    ] {
        expect_error(options.name("rocks").build(cx), ErrorKind::Invalid, &["rocks"])?;
    }
    Ok(())
}

async fn pipeline_and_target_options_that_contradict_are_refused(cx: &mut Context) -> Outcome {
    let red = shader("@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }")?;
    let plain = Figure::white(Topology::Triangles)?.name("ink");
    let with = || plain.clone();
    for (index, options) in [
        with().fragment(&red).no_fragment(),
        with().no_fragment().fragment(&red),
        with().fragment_entry("white").no_fragment(),
        with().no_fragment().fragment_entry("white"),
        with().color_at(0, Blend::ADD, ColorMask::R).blend(Blend::ALPHA),
        with().color_at(0, Blend::ADD, ColorMask::R).color_mask(ColorMask::G),
        with().depth_bias(1.0, 0.0).topology(Topology::Points),
        with().topology(Topology::LineStrip).depth_bias(0.0, 1.0),
    ]
    .into_iter()
    .enumerate()
    {
        expect_error(options.build(cx), ErrorKind::Invalid, &["ink"]).round(index)?;
    }
    with().blend(Blend::ALPHA).color_at(0, Blend::ADD, ColorMask::R).build(cx)?;

    let linear =
        RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).color_space(ColorSpace::Linear);
    expect_error(linear.name("glow").build(cx), ErrorKind::Format, &["glow", "Rgba8Srgb"])
}

/// Makes a call, and notes its file and line.
macro_rules! noting {
    ($place:ident, $call:expr) => {{
        $place = format!("{}:{}:", file!(), line!());
        $call
    }};
}

#[rustfmt::skip]
async fn an_error_gives_the_draws_number_and_line(cx: &mut Context) -> Outcome {
    let figure = Figure::in_pixels(cx, Figure::white(Topology::Triangles)?, [1, 1], &[[0.0; 2]; 3])?;
    let (target, blit) = (RenderTarget::sized(1, 1).build(cx)?, Blit::new(cx)?);
    let (mut pass, mut place) = (RenderPass::new(&target), String::new());
    pass.set_name("sky");
    let list = DrawList::record(|draw| figure.draw(draw));

    // Each pass counts from 0. An empty draw counts; a clear and a list do not.
    let mut frame = cx.frame();
    frame.run(&pass, |draw| figure.draw(draw));
    frame.run(&pass, |draw| {
        draw.list(&list);
        figure.draw(draw);
        draw.clear_depth(1.0);
        draw.draw(0..0);
        noting!(place, draw.draw(0..4));
        draw.draw(0..5);
    });
    expect_error(frame.submit(), ErrorKind::OutOfRange, &["\"sky\"", "draw 2 at", &place, "0..4"])?;

    let drawn = pass.render(cx, |draw| noting!(place, draw.quad(&blit.pipeline)));
    expect_error(drawn, ErrorKind::MissingBinding, &["draw 0 at", &place])?;

    let drawn = pass.render(cx, |draw| {
        figure.draw(draw);
        noting!(place, draw.index_buffer(&figure.vertices));
    });
    expect_error(drawn, ErrorKind::Binding, &["draw 1 at", &place])?;

    let list = DrawList::record(|draw| {
        figure.draw(draw);
        noting!(place, draw.draw_indexed(0..3));
    });
    let drawn = pass.render(cx, |draw| draw.list(&list));
    expect_error(drawn, ErrorKind::MissingBinding, &["\"sky\"", "draw list", "draw 1 at", &place])
}

async fn an_error_gives_the_dispatchs_number_and_line(cx: &mut Context) -> Outcome {
    let idle = ComputePipeline::builder(&shader("@compute @workgroup_size(1) fn idle() {}")?);
    let (idle, mut place) = (cx.require(Capability::Compute, idle.build(cx))?, String::new());
    let mut frame = cx.frame();
    frame.compute("wind", |compute| {
        compute.pipeline(&idle);
        compute.dispatch(1, 1, 1);
        noting!(place, compute.dispatch(u32::MAX, 1, 1));
    });
    expect_error(frame.submit(), ErrorKind::Limit, &["\"wind\"", "dispatch 1 at", &place])
}
