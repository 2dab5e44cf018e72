//! Plans, counters and GPU times.

use crate::kit::*;

cases![
    the_plan_is_the_same_text_on_every_backend,
    planning_changes_nothing,
    counters_tell_what_the_last_frame_did,
    each_physical_pass_is_timed_or_none_is,
];

fn named(name: &str, mut pass: RenderPass) -> RenderPass {
    pass.set_name(name);
    pass
}

/// Two merged passes, an unread one, a sampling one, a copy and a readback.
struct Scene {
    scene: RenderTarget,
    output: RenderTarget,
    copy: RenderTarget,
    paint: Paint,
    blit: Blit,
}

impl Scene {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            scene: RenderTarget::sized(4, 2)
                .samples(4)
                .mipmaps(true)
                .name("scene")
                .build(device)?,
            output: RenderTarget::sized(4, 2).depth(false).origin(Origin::Native).build(device)?,
            copy: RenderTarget::sized(4, 2).depth(false).name("copy").build(device)?,
            paint: Paint::new(device, [4, 2])?,
            blit: Blit::new(device)?,
        })
    }

    fn record(&self, frame: &mut Frame<'_>) -> Result<Readback> {
        frame.run(&named("sky", clearing(&self.scene, BLUE)?), |_| {});
        frame.run(&named("wor\"ld\n\0", RenderPass::new(&self.scene)), |draw| {
            self.paint.quadrants(draw)
        });
        let unread = frame.local(RenderTarget::sized(1, 1))?;
        frame.run(&named("unread", RenderPass::new(&unread)), |_| {});
        let mut last = named("टोन", RenderPass::new(&self.output));
        last.set_store_color(false);
        frame.run(&last, |draw| self.blit.draw(draw, &self.scene));
        self.copy.copy(frame, &self.output, Aspects::COLOR);
        Ok(frame.read(&self.copy))
    }
}

const PLAN: &str = r#"  0 render "sky" + "wor\"ld\n\0", 4 draws
      colour #0 "scene": clear to [0.0, 0.0, 1.0, 1.0]; resolve into #1 "scene"; discard
      depth #2 "scene": clear, as it holds nothing; discard
  1 build the mipmaps of #1 "scene"
  2 render "टोन", 1 draw
      not merged: it draws into another target
      samples #1 "scene"
      colour #3 "Untitled": no load, as the first draw covers it; store, as it is copied in step 3
  3 copy #3 "Untitled" into #4 "copy"
  4 read back #4 "copy"
dropped "unread": nothing reads what it draws
#0 "scene": Rgba8 4x2, 4 samples, internal, 128 bytes
#1 "scene": Rgba8 4x2, 44 bytes
#2 "scene": Depth32F 4x2, 4 samples, internal, 128 bytes
#3 "Untitled": Rgba8 4x2, 32 bytes
#4 "copy": Rgba8 4x2, 32 bytes
about 292 bytes of traffic on a tiling GPU:
  0 moves 32
      to save 64: #1 "scene" is stored because step 2 samples it; a device with TileReads keeps it on the tile if it is frame-local and the next pass reads it only at the pixel's own position
  1 moves 88
  2 moves 76
  3 moves 64
  4 moves 32
3 passes in 2 physical passes; 0 bytes loaded, 32 stored"#;

async fn the_plan_is_the_same_text_on_every_backend(cx: &mut Context) -> Outcome {
    let (scene, mut frame) = (Scene::new(cx)?, cx.frame());
    // Some backends write these at once, and others with the frame.
    Texture::sized(1, 1).data(&[RED]).build(&frame)?;
    Buffer::uniform(&[0_u32; 4]).build(&frame)?.write(&frame, 0, &[1_u32])?;
    let picture = scene.record(&mut frame)?;
    assert_eq!(frame.plan()?.to_string(), PLAN);
    frame.submit()?;
    picture.await?.expect(&quadrants([4, 2]))
}

async fn planning_changes_nothing(cx: &mut Context) -> Outcome {
    let (screen, mut frame) = (cx.back_buffer(), cx.frame());
    frame.run(&clearing(&screen, RED)?, |_| {});
    assert_eq!(frame.plan()?, frame.plan()?);
    let picture = frame.read(&screen);
    frame.submit()?;
    picture.await?.expect_all(RED)?;

    let mut frame = cx.frame();
    _ = frame.read(&screen);
    let foreseen = frame.plan().map(drop);
    assert_eq!(foreseen, frame.submit());
    expect_error(foreseen, ErrorKind::Discarded, &["back buffer"])
}

async fn counters_tell_what_the_last_frame_did(cx: &mut Context) -> Outcome {
    let (scene, mut frame) = (Scene::new(cx)?, cx.frame());
    _ = scene.record(&mut frame)?;
    frame.submit()?;
    let c = cx.counters();
    assert_eq!([c.passes, c.dropped_passes, c.physical_passes, c.resolves], [3, 1, 2, 1]);
    assert_eq!([c.mipmap_chains, c.copies, c.readbacks, c.dispatches, c.presents], [1, 1, 1, 0, 0]);
    assert_eq!(c.draws, 5);
    _ = scene.record(&mut cx.frame())?;
    assert_eq!(cx.counters(), c, "a dropped frame does not count");
    cx.frame().submit()?;
    assert_eq!(cx.counters(), Counters::default());
    Ok(())
}

async fn each_physical_pass_is_timed_or_none_is(cx: &mut Context) -> Outcome {
    let scene = Scene::new(cx)?;
    for on in [false, true, false] {
        cx.set_timing(on);
        let timed = on && cx.caps().has(Capability::Timing);
        // A browser hands times out when it sees fit.
        for _ in 0..if timed { 200 } else { 3 } {
            let mut frame = cx.frame();
            let picture = scene.record(&mut frame)?;
            frame.submit()?;
            picture.await?;
            if cx.timings().is_some() {
                break;
            }
        }
        let times = cx.timings();
        assert_eq!(times.is_some(), timed);
        if let Some(times) = times {
            let names = Vec::from_iter(times.iter().map(|time| &time.name));
            assert_eq!(names, ["sky + wor\"ld\n\0", "mipmaps of scene", "टोन", "copy into copy"]);
        }
    }
    Ok(())
}
