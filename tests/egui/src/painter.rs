//! The painter. egui's rule is `source + destination * (255 - alpha) / 255`, on encoded bytes.

use crate::kit::*;
use upright_egui::egui::{self, Color32, ColorImage, Shape, TextureId, TextureOptions, pos2};
use upright_egui::{Painter, callback};

cases![
    blending_is_on_encoded_values_in_every_kind_of_target,
    a_float_target_gets_linear_light_and_keeps_the_rest,
    gradients_textures_and_tints_work_on_encoded_values,
    textures_are_patched_wrapped_mipmapped_and_freed,
    targets_and_textures_are_images,
    callbacks_draw_in_order_into_the_target_itself,
    a_plain_target_takes_no_pass_of_its_own,
    an_srgb_target_stores_no_depth_or_samples_for_it,
    mistakes_are_refused_and_lose_no_texture,
];

/// 128 in sRGB.
const MIDDLE: f32 = 0.215_860_5;

struct Gui {
    context: egui::Context,
    painter: Painter,
    scale: f32,
}

impl Gui {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self { context: egui::Context::default(), painter: Painter::new(device)?, scale: 1.0 })
    }

    fn paint(
        &mut self,
        frame: &mut Frame<'_>,
        target: &RenderTarget,
        shapes: &[(egui::Rect, Shape)],
    ) -> Result<()> {
        let mut input = egui::RawInput::default();
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point =
            Some(self.scale);
        let mut output = self.context.run_ui(input, |_| {});
        let clipped = |(clip_rect, shape)| egui::epaint::ClippedShape::new(clip_rect, shape);
        output.shapes = shapes.iter().cloned().map(clipped).collect();
        self.painter.paint(frame, target, &self.context, &mut output)
    }

    /// The shapes, unclipped, on a new sRGB target.
    async fn picture(
        &mut self,
        device: &mut Device,
        [width, height]: [u32; 2],
        shapes: Vec<Shape>,
    ) -> Result<Pixels> {
        let target = RenderTarget::sized(width, height).format(Format::Rgba8Srgb).build(device)?;
        let mut frame = device.frame();
        self.paint(&mut frame, &target, &Vec::from_iter(shapes.into_iter().map(unclipped)))?;
        let picture = frame.read(&target);
        frame.submit()?;
        picture.await
    }
}

fn unclipped(shape: Shape) -> (egui::Rect, Shape) {
    (egui::Rect::EVERYTHING, shape)
}

fn rect([x, y, width, height]: [i16; 4]) -> egui::Rect {
    egui::Rect::from_min_size(pos2(x.into(), y.into()), egui::vec2(width.into(), height.into()))
}

fn color([r, g, b, a]: Rgba) -> Color32 {
    Color32::from_rgba_premultiplied(r, g, b, a)
}

/// With no soft edge.
fn fill(place: [i16; 4], ink: Rgba) -> Shape {
    let mut mesh = egui::Mesh::default();
    mesh.add_colored_rect(rect(place), color(ink));
    mesh.into()
}

fn image(place: [i16; 4], id: TextureId) -> Shape {
    Shape::image(id, rect(place), rect([0, 0, 1, 1]), Color32::WHITE)
}

fn texels(size: [usize; 2], colors: &[Rgba]) -> ColorImage {
    ColorImage::new(size, colors.iter().copied().map(color).collect())
}

fn greys<const N: usize>(shades: [u8; N]) -> [Rgba; N] {
    shades.map(|shade| [shade, shade, shade, 255])
}

async fn blending_is_on_encoded_values_in_every_kind_of_target(cx: &mut Context) -> Outcome {
    let mut shapes = Vec::from(
        [
            fill([0, 0, 1, 1], [0, 0, 0, 128]),
            fill([1, 0, 1, 1], [128; 4]),
            fill([2, 0, 1, 1], [32, 0, 64, 0]),
            fill([1, 1, 1, 1], [0, 0, 0, 128]),
            fill([1, 1, 1, 1], [0, 0, 0, 128]),
            fill([3, 1, 1, 1], RED),
            Shape::Clear(rect([3, 1, 1, 1])),
        ]
        .map(unclipped),
    );
    // Clipped on the right, as llvmpipe misplaces a multisampled scissor's left and top.
    shapes.push((rect([0, 1, 1, 1]), fill([0, 1, 4, 1], [10, 20, 30, 255])));
    // Over (128, 255, 0). In linear light, the first would be (92, 187, 0).
    let expected = [
        [[64_u8, 127, 0, 255], [192, 255, 128, 255], [160, 255, 64, 255], [128, 255, 0, 255]],
        [[10, 20, 30, 255], [32, 63, 0, 255], [128, 255, 0, 255], ZERO],
    ];

    cx.back_buffer().resize(cx, 4, 2)?;
    let mut targets = vec![cx.back_buffer()];
    for format in [Format::Rgba8, Format::Rgba8Srgb] {
        let sized = || RenderTarget::sized(4, 2).format(format);
        for origin in ORIGINS {
            targets.push(sized().origin(origin).build(cx)?);
        }
        targets.push(sized().samples(4).build(cx)?);
        targets.push(sized().samples(4).auto_resolve(false).build(cx)?);
        let layers = Texture::sized(8, 4).format(format).array(2).levels(2).build(cx)?;
        targets
            .push(RenderTarget::builder().color_buffer(&layers).layer(1).mip_level(1).build(cx)?);
        let levels = Texture::sized(8, 4).format(format).levels(2).build(cx)?;
        targets.push(RenderTarget::builder().color_buffer(&levels).mip_level(1).build(cx)?);
        if cx.caps().has(Capability::MultisampledTextures) {
            let samples = Texture::sized(4, 2).format(format).samples(4).build(cx)?;
            targets.push(RenderTarget::builder().color_buffer(&samples).build(cx)?);
        }
    }
    let mut gui = Gui::new(cx)?;
    for (index, target) in targets.iter().enumerate() {
        let red = if target.color_space() == ColorSpace::Srgb { MIDDLE } else { 128.0 / 255.0 };
        let mut frame = cx.frame();
        frame.run(&clearing(target, [red, 1.0, 0.0, 1.0])?, |_| {});
        gui.paint(&mut frame, target, &shapes)?;
        if !target.auto_resolve() {
            target.resolve(&mut frame);
        }
        let picture = frame.read(target);
        frame.submit()?;
        picture.await?.upright().expect_near(expected.as_flattened(), 1.0).round(index)?;
    }
    Ok(())
}

async fn a_float_target_gets_linear_light_and_keeps_the_rest(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(3, 1).format(Format::Rgba32F).build(cx)?;
    let (mut gui, mut frame) = (Gui::new(cx)?, cx.frame());
    frame.run(&clearing(&target, [4.0, MIDDLE, -1.0, 1.0])?, |_| {});
    let shapes = [fill([0, 0, 1, 1], [128, 0, 255, 255]), fill([2, 0, 1, 1], [0, 0, 0, 128])];
    gui.paint(&mut frame, &target, &shapes.map(unclipped))?;
    let picture = frame.read(&target);
    frame.submit()?;
    // 127 and 63.75 of 255, decoded.
    let expected = [[MIDDLE, 0.0, 1.0, 1.0], [4.0, MIDDLE, -1.0, 1.0], [0.2122, 0.0509, 0.0, 1.0]];
    picture.await?.expect_near(&expected, 0.001)
}

async fn gradients_textures_and_tints_work_on_encoded_values(cx: &mut Context) -> Outcome {
    let mut gui = Gui::new(cx)?;
    let mut gradient = egui::Mesh::default();
    gradient.add_colored_rect(rect([0, 0, 4, 1]), Color32::BLACK);
    for vertex in gradient.vertices.iter_mut().filter(|vertex| vertex.pos.x > 0.0) {
        vertex.color = Color32::WHITE;
    }
    let ramp =
        gui.context.load_texture("ramp", texels([2, 1], &[BLACK, WHITE]), TextureOptions::LINEAR);
    let tinted =
        Shape::image(ramp.id(), rect([0, 2, 4, 1]), rect([0, 0, 1, 1]), Color32::from_gray(128));
    let picture =
        gui.picture(cx, [4, 3], vec![gradient.into(), image([0, 1, 4, 1], ramp.id()), tinted]);
    // At eighths of the way; at quarters between two texels; and that times 128 / 255.
    let expected = [greys([32, 96, 159, 223]), greys([0, 64, 191, 255]), greys([0, 32, 96, 128])];
    picture.await?.expect_near(expected.as_flattened(), 1.0)
}

async fn textures_are_patched_wrapped_mipmapped_and_freed(cx: &mut Context) -> Outcome {
    let mut gui = Gui::new(cx)?;
    gui.picture(cx, [1, 1], vec![]).await?;
    let bytes = cx.texture_memory_bytes();

    let repeat = TextureOptions::NEAREST_REPEAT;
    let mut tile = gui.context.load_texture("tile", texels([2, 2], &grid("RG BW")), repeat);
    let twice = Shape::image(tile.id(), rect([0, 0, 4, 2]), rect([0, 0, 2, 1]), Color32::WHITE);
    gui.picture(cx, [4, 2], vec![twice.clone()]).await?.expect(&grid("RGRG BWBW"))?;
    tile.set_partial([1, 0], texels([1, 1], &[YELLOW]), TextureOptions::NEAREST_MIRRORED_REPEAT);
    gui.picture(cx, [4, 2], vec![twice]).await?.expect(&grid("RYYR BWWB"))?;

    // Level 0 is black in the middle, and the last level is the mean.
    let mipmapped = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
    tile.set(texels([4, 4], &grid("W..W W..W W..W W..W")), mipmapped);
    let small = image([0, 0, 1, 1], tile.id());
    // What egui frees in a frame is still painted in it.
    drop(tile);
    gui.picture(cx, [1, 1], vec![small]).await?.expect_near(&greys([128]), 1.0)?;
    assert_eq!(cx.texture_memory_bytes(), bytes);
    Ok(())
}

async fn targets_and_textures_are_images(cx: &mut Context) -> Outcome {
    let (mut gui, paint) = (Gui::new(cx)?, Paint::new(cx, [2, 2])?);
    let cube = Texture::sized(4, 4).cube().levels(2).build(cx)?;
    let (layers, sized) = (Texture::sized(2, 2).array(3).build(cx)?, || RenderTarget::sized(2, 2));
    let sources = [
        sized().samples(4),
        sized().origin(Origin::Bottom),
        sized().origin(Origin::Native).format(Format::Rgba32F),
        RenderTarget::builder().color_buffer(&cube).face(CubeFace::NegY).mip_level(1),
        RenderTarget::builder().color_buffer(&layers).views(1..3).origin(Origin::Bottom),
    ];
    for (index, source) in sources.into_iter().enumerate() {
        let source = source.build(cx)?;
        RenderPass::new(&source).render(cx, |draw| paint.quadrants(draw))?;
        let shown = gui.painter.image(&source);
        assert_eq!(shown.size, egui::vec2(2.0, 2.0));
        let picture = gui.picture(cx, [2, 2], vec![image([0, 0, 2, 2], shown.id)]).await?;
        picture.expect(&quadrants([2, 2])).round(index)?;
    }

    let texture = |format| Texture::sized(1, 1).format(format);
    let depth = RenderTarget::depth_only(1, 1).build(cx)?;
    RenderPass::new(&depth).render(cx, |draw| draw.clear_depth(0.25))?;
    let sources = [
        gui.painter.image(&texture(Format::Rgba8).data(&[[128_u8, 64, 0, 255]]).build(cx)?),
        gui.painter.image(&texture(Format::Rgba8Srgb).data(&[[128_u8, 64, 0, 255]]).build(cx)?),
        // Half of (1, MIDDLE, 0), which egui halves after encoding.
        gui.painter
            .image(&texture(Format::Rgba32F).data(&[0.5, MIDDLE / 2.0, 0.0, 0.5]).build(cx)?),
        gui.painter.image(&depth),
    ];
    let shapes = (0..).zip(sources).map(|(x, source)| image([x, 0, 1, 1], source.id)).collect();
    let pixels = gui.picture(cx, [4, 1], shapes).await?.to_vec::<Rgba>();
    let expected = [[128, 64, 0, 255], [128, 64, 0, 255], [128, 64, 0, 128], [64, 0, 0, 255]];
    compare(4, &pixels, &expected, 1.0)
}

async fn callbacks_draw_in_order_into_the_target_itself(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |it| it.depth(Depth::write(Compare::Less)))?;
    // Two pixels a point. Its left half lies off the screen, and its clip ends a pixel early.
    let own = callback(rect([-2, 0, 4, 2]), move |draw, info| {
        assert_eq!((info.pixels_per_point, info.screen_size_px), (2.0, [6, 4]));
        paint.quadrants(draw);
        paint.cover(draw, MAGENTA, 0.75);
        draw.scissor(Rect::default());
    });
    let shapes = [
        unclipped(fill([0, 0, 3, 2], BLUE)),
        (egui::Rect::from_min_max(pos2(0.0, 0.0), pos2(1.5, 9.0)), own.into()),
        (rect([1, 1, 2, 1]), fill([0, 0, 3, 2], RED)),
    ];
    let mut gui = Gui { scale: 2.0, ..Gui::new(cx)? };
    for format in [Format::Rgba8, Format::Rgba8Srgb] {
        for origin in ORIGINS {
            let target = RenderTarget::sized(6, 4).format(format).origin(origin).build(cx)?;
            let mut frame = cx.frame();
            gui.paint(&mut frame, &target, &shapes)?;
            let picture = frame.read(&target);
            frame.submit()?;
            let expected = grid("GGGBBB GGGBBB WWRRRR WWRRRR");
            picture.await?.upright().expect(&expected).round((format, origin))?;
        }
    }
    Ok(())
}

async fn a_plain_target_takes_no_pass_of_its_own(cx: &mut Context) -> Outcome {
    let (mut gui, target) = (Gui::new(cx)?, RenderTarget::sized(2, 1).build(cx)?);
    // The first frame uploads the font.
    for _ in 0..2 {
        let mut frame = cx.frame();
        frame.run(&clearing(&target, BLUE)?, |_| {});
        gui.paint(&mut frame, &target, &[unclipped(fill([0, 0, 1, 1], RED))])?;
        frame.submit()?;
    }
    assert_eq!((cx.counters().passes, cx.counters().physical_passes), (2, 1));
    cx.read(&target).await?.expect(&grid("RB"))
}

async fn an_srgb_target_stores_no_depth_or_samples_for_it(cx: &mut Context) -> Outcome {
    let mut gui = Gui::new(cx)?;
    gui.picture(cx, [1, 1], vec![]).await?;
    let target = RenderTarget::sized(2, 1).format(Format::Rgba8Srgb).samples(4).mipmaps(true);
    let target = target.transient_color(true).transient_depth(true).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&target, BLUE)?, |_| {});
    gui.paint(&mut frame, &target, &[unclipped(fill([0, 0, 1, 1], RED))])?;
    let [picture, mean] = [0, 1].map(|level| frame.read(target.color(0).level(level)));
    frame.submit()?;
    picture.await?.expect(&grid("RB"))?;
    mean.await?.expect_near(&[[188_u8, 0, 188, 255]], 1.0)
}

async fn mistakes_are_refused_and_lose_no_texture(cx: &mut Context) -> Outcome {
    let (mut gui, screen) = (Gui::new(cx)?, cx.back_buffer());
    let red = gui.context.load_texture("red", texels([1, 1], &[RED]), TextureOptions::NEAREST);
    let ids = RenderTarget::sized(1, 1).format(Format::R32Uint).name("ids").build(cx)?;
    let cube = Texture::sized(1, 1).cube().name("sky").build(cx)?;
    let mut frame = cx.frame();
    expect_error(gui.paint(&mut frame, &ids, &[]), ErrorKind::Format, &["ids", "R32Uint"])?;

    let lent = [unclipped(image([0, 0, 1, 1], gui.painter.image(&cube).id))];
    expect_error(gui.paint(&mut frame, &screen, &lent), ErrorKind::Binding, &["sky", "Cube"])?;
    expect_error(gui.paint(&mut frame, &screen, &lent), ErrorKind::MissingBinding, &["one paint"])?;
    let foreign =
        egui::PaintCallback { rect: rect([0, 0, 1, 1]), callback: std::sync::Arc::new(7) };
    let refused = gui.paint(&mut frame, &screen, &[unclipped(foreign.into())]);
    expect_error(refused, ErrorKind::Invalid, &["upright_egui::callback"])?;
    assert_eq!(frame.plan()?.physical_passes().count(), 0);
    frame.submit()?;
    gui.picture(cx, [1, 1], vec![image([0, 0, 1, 1], red.id())]).await?.expect(&[RED])
}
