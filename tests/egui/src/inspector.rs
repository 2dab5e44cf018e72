//! The inspector, on frames that are recorded without a graph.

use crate::kit::*;
use crate::user::User;
use upright_egui::Inspector;

cases![
    it_lists_merges_and_shows_each_pass_of_a_physical_one,
    it_makes_floats_and_integers_visible_and_reads_them,
    zooming_reaches_single_texels,
    it_explains_traffic_memory_and_what_it_cannot_show,
    its_window_changes_no_other_pixel,
    it_takes_only_its_own_drags_and_none_while_hidden,
];

/// Two merged passes with 4 samples, a dropped one, and one that shows their picture.
struct Scene {
    target: RenderTarget,
    paint: Paint,
    blit: Blit,
}

impl Scene {
    fn new(device: &Device, origin: Origin) -> Result<Self> {
        Ok(Self {
            target: RenderTarget::sized(2, 2)
                .samples(4)
                .origin(origin)
                .name("view")
                .build(device)?,
            paint: Paint::with(device, [2, 2], |it| it.depth(Depth::write(Compare::Less)))?,
            blit: Blit::new(device)?,
        })
    }

    fn record(&self, frame: &mut Frame<'_>) -> Result<()> {
        frame.run(&clearing(&self.target, BLUE)?.named("world"), |draw| {
            self.paint.fill(draw, [0, 0, 1, 1], RED, 0.25);
            self.paint.fill(draw, [0, 1, 1, 1], YELLOW, 0.375);
        });
        frame.run(&RenderPass::new(&self.target).named("dust"), |draw| {
            self.paint.fill(draw, [0, 0, 2, 1], GREEN, 0.75);
        });
        let unread = frame.local(RenderTarget::sized(1, 1))?;
        frame.run(&RenderPass::new(&unread).named("spare"), |_| {});
        let show = RenderPass::new(&frame.back_buffer()).named("show");
        frame.run(&show, |draw| self.blit.draw(draw, &self.target));
        Ok(())
    }
}

async fn it_lists_merges_and_shows_each_pass_of_a_physical_one(cx: &mut Context) -> Outcome {
    let (scene, mut user) = (Scene::new(cx, Origin::Bottom)?, User::new(cx)?);
    let record = |frame: &mut Frame<'_>| scene.record(frame);
    user.watch(cx, &record).await?;
    for words in ["Passes: 3 in 2 physical", "Draws: 4", "+ dust", "dropped: spare", "After show"] {
        user.sees(words)?;
    }
    user.sees("not merged: it draws into another target")?;

    user.click("0 world")?;
    user.watch(cx, &record).await?;
    assert_eq!(user.quarters(), [RED, BLUE, YELLOW, BLUE]);
    user.click("+ dust")?;
    user.watch(cx, &record).await?;
    assert_eq!(user.quarters(), [RED, GREEN, YELLOW, BLUE]);
    user.point([0.25, 0.75]);
    user.watch(cx, &record).await?;
    user.sees("0, 1: 1.0000 1.0000 0.0000 1.0000 (bytes 255 255 0 255)")?;

    user.click("depth")?;
    user.watch(cx, &record).await?;
    // From 0.25 to 0.75, and what was only cleared is white too.
    compare(2, &user.quarters(), &[BLACK, WHITE, [64, 64, 64, 255], WHITE], 1.0)?;
    user.point([0.25, 0.75]);
    user.watch(cx, &record).await?;
    user.sees("0.2500 to 0.7500")?;
    user.sees("0, 1: 0.375")?;

    // A browser hands times out when it sees fit.
    let is_timed = cx.caps().has(Capability::Timing);
    for _ in 0..50 {
        if is_timed && user.sees("GPU: no times").is_ok() {
            user.watch(cx, &record).await?;
        }
    }
    user.sees(if is_timed { " ms    Traffic" } else { "GPU: no times" }).map(drop)
}

async fn it_makes_floats_and_integers_visible_and_reads_them(cx: &mut Context) -> Outcome {
    let quad = cx.quad(
        "struct Out { @location(0) light: vec4f, @location(1) id: u32, @location(2) offset: vec2i }
        var<immediate> infinity: u32;
        @fragment fn f(@builtin(position) at: vec4f) -> Out {
            let index = u32(at.x) + 2u * u32(at.y);
            let shades = array(3.0, 1.0, 0.0, bitcast<f32>(infinity));
            return Out(vec4f(shades[index], 0.0, -2.0, 1.0), 4000000000u * (index & 1u), vec2i(-5, i32(index)));
        }",
    )?;
    let textures = [Format::Rgba32F, Format::R32Uint, Format::Rg16Sint]
        .map(|format| Texture::sized(2, 2).format(format).build(cx));
    let textures = textures.into_iter().collect::<Result<Vec<_>>>()?;
    let target = RenderTarget::builder().color_buffers(&textures).stencil(true).build(cx)?;
    let record = |frame: &mut Frame<'_>| {
        frame.run(&RenderPass::new(&target).named("fill"), |draw| {
            draw.clear_stencil(77);
            draw.uniforms(&f32::INFINITY.to_bits());
            draw.quad(&quad);
        });
        Ok(())
    };
    let mut user = User::new(cx)?;
    user.watch(cx, &record).await?;
    // 3 / (1 + 3) and 1 / (1 + 1), encoded.
    compare(2, &user.quarters(), &[[225, 0, 0, 255], [188, 0, 0, 255], BLACK, MAGENTA], 1.0)?;
    user.point([0.25, 0.25]);
    user.watch(cx, &record).await?;
    user.sees("0, 0: 3.0000 0.0000 -2.0000 1.0000")?;
    user.click("Fit")?;
    user.watch(cx, &record).await?;
    // From -2 to 3.
    let fitted = [[255, 102, 0, 255], [153, 102, 0, 255], [102, 102, 0, 255], MAGENTA];
    compare(2, &user.quarters(), &fitted, 1.0)?;

    user.inspector.select("fill", 1);
    user.point([0.75, 0.75]);
    user.watch(cx, &record).await?;
    user.sees("1, 1: 4000000000")?;
    let [zero, id, other_zero, same_id] = user.quarters();
    assert!([zero, other_zero] == [BLACK; 2] && id == same_id && id != BLACK, "{id:?}");
    user.inspector.select("fill", 2);
    user.watch(cx, &record).await?;
    user.sees("1, 1: -5 3")?;
    user.click("stencil")?;
    user.watch(cx, &record).await?;
    user.point([0.75, 0.75]);
    user.watch(cx, &record).await?;
    user.sees("1, 1: 77").map(drop)
}

async fn zooming_reaches_single_texels(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(1024, 8).build(cx)?, Paint::new(cx, [1024, 8])?);
    let record = |frame: &mut Frame<'_>| {
        frame.run(&clearing(&target, BLUE)?, |draw| paint.fill(draw, [508, 0, 4, 8], RED, 0.5));
        Ok(())
    };
    let mut user = User::new(cx)?;
    user.watch(cx, &record).await?;
    assert_eq!(user.quarters(), [BLUE; 4]);
    user.point([0.5, 0.5]);
    user.watch(cx, &record).await?;
    user.zoom_in();
    user.watch(cx, &record).await?;
    // Texels 508 to 515 are left.
    assert_eq!(user.quarters(), [RED, BLUE, RED, BLUE]);
    Ok(())
}

async fn it_explains_traffic_memory_and_what_it_cannot_show(cx: &mut Context) -> Outcome {
    let mut scene = Scene::new(cx, Origin::Top)?;
    scene.target = RenderTarget::sized(2, 2).transient_depth(true).name("view").build(cx)?;
    let (record, mut user) = (|frame: &mut Frame<'_>| scene.record(frame), User::new(cx)?);
    user.inspector.select("dust", 1);
    user.watch(cx, &record).await?;
    user.sees("the attachment is transient")?;
    user.inspector.select("rain", 0);
    user.watch(cx, &record).await?;
    user.sees("This frame has no pass \"rain\"")?;

    user.click("Traffic")?;
    user.watch(cx, &record).await?;
    // The back buffer has 64 x 64 texels of 4 bytes.
    for words in ["16.4 kB: stores colour #2 \"back buffer\"", "16 B: samples #0 \"view\""] {
        user.sees(words)?;
    }
    // Only between passes of one size can the tile save anything.
    assert!(user.sees("To save").is_err());
    cx.back_buffer().resize(cx, 2, 2)?;
    user.watch(cx, &record).await?;
    user.sees("To save 32 B")?;
    cx.back_buffer().resize(cx, 64, 64)?;
    user.click("Memory")?;
    user.watch(cx, &record).await?;
    user.sees("internal depth, memoryless")?;
    user.sees("64x64").map(drop)
}

async fn its_window_changes_no_other_pixel(cx: &mut Context) -> Outcome {
    let [width, height] = [400, 300];
    cx.back_buffer().resize(cx, width, height)?;
    let (scene, mut inspector) = (Scene::new(cx, Origin::Top)?, Inspector::new(cx)?);
    // The window then ends within 400 x 290 pixels, with its shadow.
    inspector.set_scale_factor(0.5);
    let side = |at, size| usize::from(at >= size / 2);
    let plain = |x, y| [[RED, GREEN], [YELLOW, BLUE]][side(y, height)][side(x, width)];
    for pass in ["world", "dust", "show"] {
        inspector.select(pass, 0);
        let mut frame = cx.frame();
        scene.record(&mut frame)?;
        inspector.show(&mut frame)?;
        let [screen, target] = [&frame.back_buffer(), &scene.target].map(|it| frame.read(it));
        frame.submit()?;
        target.await?.expect(&grid("RG YB")).round(pass)?;
        let screen = screen.await?.to_vec::<Rgba>();
        let is_changed =
            tabulate([width, height], |x, y| screen[(y * width + x) as usize] != plain(x, y));
        let is_outside = tabulate([width, height], |x, y| x < 2 || y < 2 || x >= 390 || y >= 290);
        assert!(is_changed.iter().zip(is_outside).all(|(changed, outside)| !(*changed && outside)));
        // Even the first frame has the window, with a picture whose last quarter is blue.
        assert!(is_changed.iter().filter(|changed| **changed).count() > 300 * 200);
        assert!(
            screen[..(height / 2 * width) as usize].iter().filter(|it| **it == BLUE).count() > 20
        );
    }
    Ok(())
}

async fn it_takes_only_its_own_drags_and_none_while_hidden(cx: &mut Context) -> Outcome {
    let (target, mut inspector) = (RenderTarget::sized(500, 300).build(cx)?, Inspector::new(cx)?);
    inspector.set_scale_factor(0.5);
    let mut at_title_height = async |inspector: &mut Inspector, x| {
        let mut frame = cx.frame();
        frame.run(&clearing(&target, RED)?, |_| {});
        inspector.show_on(&mut frame, &target)?;
        let pixel = frame.read(target.rect(Rect::new(x, 14, 1, 1)));
        frame.submit()?;
        pixel.await.map(|pixel| pixel.to_vec::<Rgba>()[0])
    };
    assert_eq!(at_title_height(&mut inspector, 450).await?, RED);
    let (title, outside) = ([100.0, 14.0], [495.0, 295.0]);
    for (at, pressed, is_wanted) in
        [(outside, true, false), (title, true, false), (title, false, true)]
    {
        inspector.set_pointer(Some(at), pressed);
        assert_eq!(inspector.wants_pointer(), is_wanted, "{at:?} {pressed}");
    }
    // The window is dragged to the right by its title.
    for (at, pressed) in
        [(title, false), (title, true), ([110.0, 14.0], true), ([220.0, 14.0], true)]
    {
        inspector.set_pointer(Some(at), pressed);
        at_title_height(&mut inspector, 0).await?;
        assert!(inspector.wants_pointer());
    }
    assert_ne!(at_title_height(&mut inspector, 450).await?, RED);

    inspector.set_visible(false);
    assert!(!inspector.wants_pointer());
    assert_eq!(at_title_height(&mut inspector, 450).await?, RED);
    // The release that it missed still ends the drag.
    inspector.set_pointer(Some([220.0, 14.0]), false);
    inspector.set_visible(true);
    for _ in 0..2 {
        inspector.set_pointer(Some([20.0, 14.0]), false);
        assert_ne!(at_title_height(&mut inspector, 450).await?, RED);
    }
    inspector.set_visible(false);
    at_title_height(&mut inspector, 0).await?;
    assert_eq!((cx.counters().passes, cx.counters().copies), (1, 0));
    Ok(())
}
