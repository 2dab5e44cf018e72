//! Drawing straight into a window's images, also where the screen has been rotated.

use crate::kit::*;
use ash::vk::{self, Format};
use upright::{
    BackBufferOptions, Color, Compare, Depth, Device, DrawList, ErrorKind, Pipeline, Rect,
    RenderPass, RenderTarget, Result,
};
use upright_vulkan_shim::{
    self as shim, Command, Disguise, Fault, MockWindow, Shown, Site, Traffic,
};

const RGBA: [Format; 2] = [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB];
const BGRA: [Format; 2] = [Format::B8G8R8A8_UNORM, Format::B8G8R8A8_SRGB];
const WHITE: Texel = [255; 4];
/// What [`draw`] draws, in a window of 4x2.
const PICTURE: [Texel; 8] = [RED, RED, BLACK, GREEN, BLUE, BLACK, WHITE, BLACK];

fn open_window(formats: [Format; 2], turns: usize, options: BackBufferOptions) -> Result<Device> {
    let entry = shim::entry(Disguise { lazy_memory: true, ..Disguise::default() });
    shim::with(|shim| (shim.screen.formats, shim.screen.turns) = (formats.into(), turns));
    // SAFETY: the device is opened through the shim.
    let window = unsafe { MockWindow::new() };
    open_with(builder().window(window).size(4, 2).back_buffer(options), entry)
}

/// The last picture as it is seen: in RGBA, and turned back.
fn seen(formats: [Format; 2]) -> Vec<Texel> {
    let Shown { mut texels, size, turns, .. } =
        shim::with(|shim| shim.screen.shown.pop()).expect("a picture");
    let [mut width, mut height] = size.map(|side| side as usize);
    for _ in 0..turns {
        // The last column becomes the first row.
        texels = (0..width * height)
            .map(|at| texels[at % height * width + width - 1 - at / height])
            .collect();
        (width, height) = (height, width);
    }
    texels.iter_mut().filter(|_| formats == BGRA).for_each(|texel| texel.swap(0, 2));
    texels
}

/// Each colour of the picture gets to its place in another way.
struct Scene {
    list: DrawList,
    painter: Pipeline,
    by_position: Pipeline,
}

impl Scene {
    fn new(device: &Device) -> Result<Self> {
        let painter = painter().depth(Depth::write(Compare::Less)).build(device)?;
        let shader = compile(
            "@fragment fn mark(@builtin(position) at: vec4f) -> @location(0) vec4f {
                let slopes = vec2(dpdx(at.x), dpdy(at.y));
                if any(at.xy != vec2(2.5, 1.5)) { discard; }
                return vec4f(slopes, 1, 1);
            }",
        );
        let list = DrawList::record(|draw| paint(draw, &painter, [0.0, 0.0, 0.5, 0.5], RED, 0.5));
        Ok(Self { list, painter, by_position: Pipeline::quad(&shader).build(device)? })
    }

    fn draw(&self, device: &mut Device, reads_back: bool) -> Result<Traffic> {
        let window = device.back_buffer();
        shim::with(|shim| shim.traffic = Traffic::default());
        let mut frame = device.frame();
        frame.run(&clearing(&window)?, |draw| {
            draw.list(&self.list);
            draw.quad(&self.by_position);
            draw.scissor(Rect::new(3, 0, 1, 1));
            paint(draw, &self.painter, [0.75, 0.0, 1.0, 0.5], GREEN, 0.5);
            draw.scissor(Rect::new(0, 0, 4, 2));
            draw.viewport(Rect::new(0, 1, 1, 1));
            draw.clear_color(Color::BLUE);
        });
        let read = reads_back.then(|| frame.read(&window));
        frame.submit()?;
        if let Some(read) = read {
            assert_eq!(read.wait()?.to_vec::<Texel>(), PICTURE);
        }
        Ok(shim::with(|shim| shim.traffic))
    }
}

const ONLY_THE_PICTURE: Traffic = Traffic { loaded: 0, stored: 32, sampled: 0, copied: 0 };

#[test]
fn a_frame_that_is_only_shown_stores_its_picture_and_nothing_else() -> Result<()> {
    for (formats, turns, samples) in
        [(RGBA, 0, 1), (BGRA, 0, 1), (BGRA, 0, 4), (RGBA, 1, 4), (BGRA, 2, 1), (BGRA, 3, 4)]
    {
        let options = BackBufferOptions { samples, ..BackBufferOptions::default() };
        let mut device = open_window(formats, turns, options)?;
        let scene = Scene::new(&device)?;
        // The list runs inline, is then encoded, and is then reused.
        for _ in 0..3 {
            assert_eq!(scene.draw(&mut device, false)?, ONLY_THE_PICTURE);
            assert_eq!(shim::with(|shim| shim.screen.shown[0].turns), turns);
            assert_eq!(seen(formats), PICTURE, "{formats:?}, {turns} turns, {samples} samples");
        }
        close(device);
    }
    Ok(())
}

#[test]
fn a_back_buffer_that_is_read_is_copied_once_and_left_to_the_compositor_for_a_while() -> Result<()>
{
    let mut device = open_window(BGRA, 1, BackBufferOptions::default())?;
    let scene = Scene::new(&device)?;
    assert_eq!(scene.draw(&mut device, true)?, Traffic { copied: 64, ..ONLY_THE_PICTURE });
    let mut turns = vec![shim::with(|shim| shim.screen.shown[0].turns)];
    assert_eq!(seen(BGRA), PICTURE);
    for _ in 0..62 {
        assert_eq!(scene.draw(&mut device, false)?, ONLY_THE_PICTURE);
        turns.push(shim::with(|shim| shim.screen.shown[0].turns));
        assert_eq!(seen(BGRA), PICTURE);
    }
    assert_eq!(turns, [vec![0; 60], vec![1; 3]].concat());
    close(device);
    Ok(())
}

#[test]
fn a_rotated_window_keeps_pipelines_for_its_latest_size_alone() -> Result<()> {
    let mut device = open_window(BGRA, 1, BackBufferOptions::default())?;
    let (scene, mut pipelines) = (Scene::new(&device)?, Vec::new());
    for width in [4, 5, 6, 4] {
        device.back_buffer().resize(&device, width, 2)?;
        (0..2).try_for_each(|_| scene.draw(&mut device, false).map(drop))?;
        pipelines.push(shim::with(|shim| shim.alive["Pipeline"]));
    }
    assert_eq!((pipelines, seen(BGRA)), (vec![4; 4], PICTURE.to_vec()));
    close(device);
    Ok(())
}

#[test]
fn a_swapchain_that_cannot_be_made_again_does_not_stop_the_frame() -> Result<()> {
    let mut device = open_window(BGRA, 1, BackBufferOptions::default())?;
    let scene = Scene::new(&device)?;
    scene.draw(&mut device, false)?;
    // Reading the back buffer needs a swapchain that is not turned, and this one offers no format.
    shim::with(|shim| (shim.screen.formats, shim.screen.shown) = (vec![Format::R8_UNORM], vec![]));
    scene.draw(&mut device, true)?;
    assert!(shim::with(|shim| shim.screen.shown.is_empty()));
    shim::with(|shim| shim.screen.formats = BGRA.into());
    assert_eq!(scene.draw(&mut device, false).map_err(|it| it.kind()), Err(ErrorKind::Surface));
    scene.draw(&mut device, false)?;
    assert_eq!(seen(BGRA), PICTURE);
    close(device);
    Ok(())
}

/// Draws red into the top left quarter of a target, and shows that through a shader.
fn show_through(
    device: &mut Device,
    target: Option<&RenderTarget>,
    expression: &str,
) -> Result<()> {
    let shader = compile(&format!(
        "@group(0) @binding(0) var scene: texture_2d<f32>;
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            return textureLoad(scene, vec2i({expression}), 0);
        }}"
    ));
    let (show, painter) = (Pipeline::quad(&shader).build(device)?, painter().build(device)?);
    let (window, mut frame) = (device.back_buffer(), device.frame());
    let scene =
        target.map_or_else(|| frame.local(RenderTarget::sized(4, 2)), |it| Ok(it.clone()))?;
    frame.run(&clearing(&scene)?, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 0.5], RED, 0.0));
    frame.run(&RenderPass::new(&window), |draw| {
        draw.set(0, 0, &scene);
        draw.quad(&show);
    });
    frame.submit()
}

const QUARTER: [Texel; 8] = [RED, RED, BLACK, BLACK, BLACK, BLACK, BLACK, BLACK];

#[test]
fn a_chain_turns_with_the_window_that_it_ends_in() -> Result<()> {
    for turns in 0..4 {
        let mut device = open_window(BGRA, turns, BackBufferOptions::default())?;
        shim::with(|shim| shim.traffic = Traffic::default());
        let commands = commands_of(|| show_through(&mut device, None, "at.xy"))?;
        assert!(commands.iter().map(|it| it.1).eq([Command::BeginPass]));
        assert_eq!(
            shim::with(|shim| (shim.traffic, shim.screen.shown[0].turns)),
            (ONLY_THE_PICTURE, turns)
        );
        assert_eq!(seen(BGRA), QUARTER);
        close(device);
    }
    Ok(())
}

#[test]
fn off_screen_work_is_submitted_before_a_wait_for_the_window() -> Result<()> {
    let mut device = open_window(RGBA, 0, BackBufferOptions::default())?;
    let target = RenderTarget::sized(4, 2).build(&device)?;
    for (is_busy, submits, before_waits) in [(false, 1, vec![]), (true, 2, vec![1])] {
        shim::with(|shim| (shim.screen.is_busy, shim.screen.submits) = (is_busy, 0));
        show_through(&mut device, Some(&target), "at.xy + 0.25")?;
        let found =
            shim::with(|shim| (shim.screen.submits, shim.screen.submits_before_waits.clone()));
        assert_eq!(found, (submits, before_waits));
        assert_eq!(seen(RGBA), QUARTER);
    }
    close(device);
    Ok(())
}

#[test]
fn a_failure_after_the_off_screen_work_has_started_is_reported_by_the_next_frame() -> Result<()> {
    let mut late_failures = 0;
    for after in 0.. {
        let mut device = open_window(BGRA, 0, BackBufferOptions::default())?;
        let target = RenderTarget::sized(4, 2).build(&device)?;
        shim::with(|shim| {
            (shim.screen.is_busy, shim.fault) =
                (true, Some(Fault { site: Site::Allocation, after }))
        });
        let mut show =
            || show_through(&mut device, Some(&target), "at.xy + 0.25").map_err(|it| it.kind());
        let (first, failed) = (show(), crate::failures::disarm());
        let is_late = first.is_ok() && shim::with(|shim| shim.screen.shown.is_empty());
        if is_late {
            assert_eq!(show(), Err(ErrorKind::OutOfMemory), "{failed:?}");
            late_failures += 1;
        }
        assert_eq!(show(), Ok(()));
        assert_eq!(seen(BGRA), QUARTER);
        drop(target);
        close(device);
        if failed.is_none() {
            break;
        }
    }
    assert!(late_failures >= 4, "{late_failures}");
    Ok(())
}

#[test]
fn vertex_work_waits_for_earlier_passes_only_if_it_reads_their_images() -> Result<()> {
    use vk::PipelineStageFlags as Stages;
    let mut device = open(Disguise::default())?;
    let shader = compile(
        "@group(0) @binding(0) var scene: texture_2d<f32>;
        struct Out { @builtin(position) at: vec4f, @location(0) color: vec4f }
        @vertex fn per_vertex() -> Out { return Out(vec4f(0, 0, 0, 1), textureLoad(scene, vec2i(0), 0)); }
        @vertex fn plain() -> Out { return Out(vec4f(0, 0, 0, 1), vec4f(0)); }
        @fragment fn pass_on(in: Out) -> @location(0) vec4f { return in.color; }
        @fragment fn per_pixel(in: Out) -> @location(0) vec4f { return textureLoad(scene, vec2i(0), 0); }",
    );
    let [from, to] = [(); 2].map(|()| RenderTarget::sized(1, 1).build(&device));
    let (from, to, painter) = (from?, to?, painter().build(&device)?);
    let mut pipelines = Vec::new();
    for (vertex, fragment, waits) in [("per_vertex", "pass_on", 1), ("plain", "per_pixel", 0)] {
        let options = Pipeline::builder(&shader).vertex_entry(vertex).fragment_entry(fragment);
        pipelines.push(options.topology(upright::Topology::Points).build(&device)?);
        // The first frame also sets the images up.
        for color in [RED, GREEN] {
            shim::with(|shim| shim.barriers.clear());
            let mut frame = device.frame();
            frame.run(&clearing(&from)?, |draw| {
                paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], color, 0.0)
            });
            frame.run(&clearing(&to)?, |draw| {
                draw.pipeline(&pipelines[pipelines.len() - 1]);
                draw.set(0, 0, &from);
                draw.draw(0..1);
            });
            let read = frame.read(&to);
            frame.submit()?;
            assert_eq!(read.wait()?.bytes(), color);
        }
        let barriers = shim::with(|shim| shim.barriers.clone());
        let holds_up = barriers
            .iter()
            .filter(|it| it[1].intersects(Stages::VERTEX_SHADER | Stages::ALL_COMMANDS));
        assert_eq!(holds_up.count(), waits, "{barriers:?}");
    }
    close(device);
    Ok(())
}
