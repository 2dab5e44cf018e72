//! A steady frame makes no heap allocation and no driver object.
#![cfg(not(target_arch = "wasm32"))]

use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use upright_conformance::kit::*;

thread_local! {
    static WATCHING: Cell<bool> = const { Cell::new(false) };
    static ALLOCATIONS: RefCell<Vec<Backtrace>> = const { RefCell::new(Vec::new()) };
}

/// Sees Rust's allocations on the watching thread. Drivers use `malloc`, which it does not see.
struct Watcher;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if WATCHING.replace(false) {
            ALLOCATIONS.with_borrow_mut(|places| places.push(Backtrace::force_capture()));
            WATCHING.set(true);
        }
        // SAFETY: the caller's promise about the layout.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `alloc` above, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

fn allocations_of(work: impl FnOnce() -> Result<()>) -> Result<Vec<Backtrace>> {
    WATCHING.set(true);
    let result = work();
    WATCHING.set(false);
    result.map(|()| ALLOCATIONS.take())
}

const LONG: &str = "a name that is too long to be stored inline";

const COUNT: &str = "
@group(0) @binding(0) var<storage, read_write> counts: array<u32>;
@compute @workgroup_size(1) fn count() { counts[3] += 1u; }";

/// Draws its input into a local target, and that into its own.
struct Effect(RenderTarget);

impl FramePass<Paint> for Effect {
    fn frame_update(
        &mut self,
        setup: &mut Setup<Paint>,
        frame: &mut Frame<'_>,
        _: &mut Paint,
    ) -> Result<()> {
        let half = frame.local(RenderTarget::sized(4, 4).name(LONG))?;
        let [down, up] = &mut setup.before_passes[..] else { unreachable!("two children") };
        down.set_render_target(&half)?;
        down.pass_mut::<QuadPass>()?.set(0, 0, &self.0)?;
        up.pass_mut::<QuadPass>()?.set_named("image", &half)
    }
}

fn graph(device: &Device, scene: &RenderTarget, blit: &Blit) -> Result<FrameGraph<Paint>> {
    let (mut forward, mut quad) = (ForwardPass::<Paint>::new(), QuadPass::new(&blit.pipeline));
    forward.add(|draw, paint| paint.quadrants(draw)).clear_depth = Some(1.0);
    quad.set(0, 1, &blit.sampler)?;
    let mut graph = FrameGraph::new();
    let main = graph.add(Node::on(scene, forward)?.named(LONG));
    main.settings()?.set_resize_source(ResizeSource::BackBuffer);
    main.on_after = Some(Box::new(|_, _| Ok(())));
    graph.add(Node::new(GrabPass::color(device, scene)?));
    graph.add(Node::new(GrabPass::depth(device, scene)?));
    graph.add(Node::new(Effect(scene.clone()))).before_passes =
        vec![Node::new(quad.clone()), Node::on(&device.back_buffer(), quad)?];
    let pipeline = ComputePipeline::builder(&shader(COUNT)?).build(device)?;
    let counts = Buffer::storage(&[1_u32; 4]).also(BufferUsage::INDIRECT).build(device)?;
    graph.add(
        Node::new(ComputePass::new(move |compute, _| {
            compute.pipeline(&pipeline);
            compute.set_named("counts", &counts);
            compute.dispatch_indirect(&counts, 0);
        }))
        .named(LONG),
    );
    Ok(graph)
}

fn check(backend: Backend, batching: Batching) -> Result<()> {
    let mut device = Device::builder().backend(backend).debug(false).size(8, 8).build()?;
    device.diagnostics().set_batching(batching);
    let (mut paint, blit) = (Paint::new(&device, [8, 8])?, Blit::new(&device)?);
    let scene = RenderTarget::sized(8, 8).samples(4).mipmaps(true).build(&device)?;
    let (texture, buffer) =
        (Texture::sized(2, 2).build(&device)?, Buffer::uniform(&[0_u32; 4]).build(&device)?);
    let opaque = Texture::sized(1, 1).format(Format::Rgb8).build(&device)?;
    let material = Bindings::group(0).set(0, &texture).set(1, &blit.sampler).build(&device)?;
    let list = DrawList::record(|draw| paint.quadrants(draw));
    let (first, later) = (clearing(&scene, BLACK)?, RenderPass::new(&scene));
    let mut graph = graph(&device, &scene, &blit)?;
    let mut frame = |device: &mut Device, number: u8| {
        let mut frame = device.frame();
        frame.run(&first, |draw| draw.list(&list));
        texture.write(&frame, &[[number; 4]; 4])?;
        opaque.write(&frame, &[number; 3])?;
        buffer.write(&frame, 0, &[number; 16])?;
        let local = frame.local(RenderTarget::sized(8, 8).samples(4))?;
        let unread = frame.local(RenderTarget::sized(8, 8))?;
        for target in [&local, &unread] {
            frame.run(&RenderPass::new(target), |draw| paint.quadrants(draw));
        }
        frame.run(&later, |draw| blit.draw(draw, &local));
        frame.run(&later, |draw| {
            draw.bind(&material);
            draw.quad(&blit.pipeline);
        });
        graph.record(&mut frame, &mut paint);
        frame.submit()
    };
    (0..40).try_for_each(|number| frame(&mut device, number))?;
    let objects = device.memory_report().driver.objects_created;
    let allocations = allocations_of(|| (0..40).try_for_each(|number| frame(&mut device, number)))?;
    if let Some(place) = allocations.first() {
        panic!("{} allocations in 40 frames, the first at\n{place}", allocations.len());
    }
    assert_eq!(device.memory_report().driver.objects_created, objects);
    let Counters { passes, dropped_passes, dispatches, copies, .. } = device.counters();
    assert_eq!([passes, dropped_passes, dispatches, copies], [7, 1, 1, 2]);
    Ok(())
}

#[test]
fn the_watcher_sees_an_allocation() -> Result<()> {
    let boxes = || Ok(_ = std::hint::black_box(Box::new(1)));
    assert_eq!(allocations_of(boxes)?.len(), 1);
    Ok(())
}

#[test]
fn on_vulkan() -> Result<()> {
    check(Backend::Vulkan, Batching::Off).and_then(|()| check(Backend::Vulkan, Batching::Always))
}

#[test]
fn on_gl() -> Result<()> {
    check(Backend::Gl, Batching::Off).and_then(|()| check(Backend::Gl, Batching::Always))
}
