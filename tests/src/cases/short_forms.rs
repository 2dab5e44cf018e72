//! Passes in one expression, contexts that live for one frame, structs of indirect arguments, and
//! what errors name.

use crate::kit::*;

cases![
    a_pass_in_one_expression_clears_and_stores,
    a_value_that_an_expression_refuses_fails_the_frame,
    passes_borrow_a_context_that_lives_for_one_frame,
    indirect_draws_read_the_structs_of_arguments,
    errors_name_a_sampler_and_portable_mode,
];

async fn a_pass_in_one_expression_clears_and_stores(cx: &mut Context) -> Outcome {
    let (first, second) = (Texture::sized(1, 1).build(cx)?, Texture::sized(1, 1).build(cx)?);
    let target = RenderTarget::builder().color_buffers([&first, &second]).build(cx)?;
    let pass = RenderPass::new(&target).clear_color(Color::RED).clear_color_at(1, [0, 0, 1, 1]);
    pass.clone().clear_depth(0.25).store_depth(true).render(cx, |_| {})?;
    let mut frame = cx.frame();
    let (first, second, depth) =
        (frame.read(&first), frame.read(&second), frame.read_depth(&target));
    frame.submit()?;
    first.await?.expect(&[RED])?;
    second.await?.expect(&[BLUE])?;
    assert_eq!(depth.await?.to_vec::<f32>(), [0.25]);

    pass.store_color(false).render(cx, |_| {})?;
    expect_error(cx.read(&target).await, ErrorKind::Discarded, &[])?;

    let masked = RenderTarget::sized(1, 1).stencil(true).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&masked).named("mask").clear_stencil(7), |_| {});
    let plan = frame.plan()?.to_string();
    assert!(plan.contains("\"mask\"") && plan.contains("clear to 7"), "{plan}");
    drop(frame);

    RenderPass::new(&masked).follow(ResizeSource::BackBuffer, 0.25).frame_update(cx)?;
    assert_eq!([masked.width(), masked.height()], [16, 16]);
    Ok(())
}

async fn a_value_that_an_expression_refuses_fails_the_frame(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(1, 1).format(Format::R8Uint).build(cx)?;
    let pass = || RenderPass::new(&target);
    for (pass, kind, word) in [
        (pass().clear_color([256, 0, 0, 0]), ErrorKind::Invalid, "256"),
        (pass().clear_color_at(1, Color::RED), ErrorKind::OutOfRange, "not 1"),
        (pass().clear_depth(2.0).clear_color_at(1, Color::RED), ErrorKind::Invalid, "depth 2"),
        (pass().follow(ResizeSource::BackBuffer, 0.0), ErrorKind::Invalid, "0 x 0"),
    ] {
        let mut pass = pass.named("ids");
        expect_error(pass.render(cx, |_| {}), kind, &["pass \"ids\"", word])?;
        expect_error(Node::draw(pass.clone(), |_, ()| {}).render(cx, &mut ()), kind, &[word])?;
        pass.init(&target);
        pass.render(cx, |_| {})?;
    }
    Ok(())
}

struct Scene<'a> {
    inks: &'a [Rgba],
    log: &'a mut Vec<&'static str>,
}

impl Borrows for Scene<'static> {
    type Context<'a> = Scene<'a>;
}

type Lending = Lent<Scene<'static>>;

struct Sky;

impl FramePass<Lending> for Sky {
    fn execute(&mut self, draw: &mut Draw<'_>, context: &mut Lending) {
        draw.clear_color(context.with(|scene| scene.inks[0].color()));
    }
}

async fn passes_borrow_a_context_that_lives_for_one_frame(cx: &mut Context) -> Outcome {
    let (target, mut forward) =
        (RenderTarget::sized(2, 1).build(cx)?, ForwardPass::<Lending>::new());
    let step =
        forward.add(|draw, context| context.with(|scene| draw.clear_color(scene.inks[1].color())));
    step.viewport = Some(Rect::new(1, 0, 1, 1));
    let mut graph = FrameGraph::new();
    graph.add(Node::on(&target, Sky)?);
    graph.add(Node::on(&target, forward)?).on_after = Some(Box::new(|_, context| {
        context.with(|scene| scene.log.push("drawn"));
        Ok(())
    }));
    for letters in ["RG", "BY"] {
        let (inks, mut log) = (grid(letters), Vec::new());
        graph.render(cx, Lent::new(&mut Scene { inks: &inks, log: &mut log }))?;
        assert_eq!(log, ["drawn"]);
        cx.read(&target).await?.expect(&inks)?;
    }
    Ok(())
}

async fn indirect_draws_read_the_structs_of_arguments(cx: &mut Context) -> Outcome {
    // Each three vertices cover one pixel, in the row of their instance.
    let source = "
        @vertex fn v(@builtin(vertex_index) v: u32, @builtin(instance_index) row: u32)
            -> @builtin(position) vec4f {
            let at = vec2f(f32(v / 3u), f32(row)) + 1.4 * vec2f(vec2(v % 3u == 1u, v % 3u == 2u));
            return vec4f(at.x / 2 - 1, 1 - at.y, 0, 1);
        }
        @fragment fn f() -> @location(0) vec4f { return vec4f(1); }";
    let plain =
        DrawArguments { vertex_count: 3, instance_count: 2, first_vertex: 0, first_instance: 0 };
    let indexed = DrawIndexedArguments {
        index_count: 6,
        instance_count: 1,
        first_index: 0,
        base_vertex: 6,
        first_instance: 0,
    };
    let plain = Buffer::storage(&[plain]).also(BufferUsage::INDIRECT).build(cx);
    let plain = cx.require(Capability::Compute, plain)?;
    let indexed = Buffer::storage(&[indexed]).also(BufferUsage::INDIRECT).build(cx)?;
    let indices = Buffer::indices(&[0_u16, 1, 2, 3, 4, 5]).build(cx)?;
    let pipeline = Pipeline::builder(&shader(source)?).build(cx)?;
    let target = RenderTarget::sized(4, 2).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        draw.draw_indirect(&plain, 0);
        draw.index_buffer(&indices);
        draw.draw_indexed_indirect(&indexed, 0);
    });
    drawn.await?.expect(&grid("W.WW W..."))
}

async fn errors_name_a_sampler_and_portable_mode(cx: &mut Context) -> Outcome {
    let tiles = || Sampler::linear().name("tiles");
    expect_error(tiles().anisotropy(0).build(cx), ErrorKind::Invalid, &["sampler \"tiles\""])?;
    let portable = cx.another(|device| device.portable(true))?;
    let foreign = Bindings::group(0).set(0, &tiles().build(cx)?).build(&portable);
    expect_error(foreign, ErrorKind::WrongDevice, &["\"tiles\""])?;
    let why = if cfg!(target_arch = "wasm32") { "this device lacks" } else { "portable mode" };
    expect_error(portable.wait_idle(), ErrorKind::Unsupported(Capability::BlockingWait), &[why])
}
