//! What the tests share.

use std::sync::LazyLock;
use upright::{
    Color, Compare, Depth, Device, DeviceBuilder, Draw, Pipeline, PipelineBuilder, RenderPass,
    RenderTarget, Result, Shader,
};
use upright_vulkan_shim::{self as shim, Disguise};

pub type Texel = [u8; 4];

pub const BLACK: Texel = [0, 0, 0, 255];
pub const RED: Texel = [255, 0, 0, 255];
pub const GREEN: Texel = [0, 255, 0, 255];
pub const BLUE: Texel = [0, 0, 255, 255];

pub fn builder() -> DeviceBuilder {
    Device::builder().debug(true).size(4, 4)
}

pub fn open_with(builder: DeviceBuilder, entry: ash::Entry) -> Result<Device> {
    // SAFETY: the shim implements Vulkan for as long as its thread runs.
    let device = unsafe { builder.open_vulkan(entry) }?;
    assert!(device.caps().driver.contains("validation"), "the validation layer is not installed");
    // Opening draws a pixel, to find out how the driver resolves.
    shim::with(|shim| (shim.passes, shim.commands) = Default::default());
    Ok(device)
}

pub fn open(disguise: Disguise) -> Result<Device> {
    open_with(builder(), shim::entry(disguise))
}

/// Ends a test: Vulkan's rules were kept, and dropping the device frees everything.
#[track_caller]
pub fn close(device: Device) {
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
    drop(device);
    assert_eq!(shim::with(|shim| shim.screen.violations.clone()), [""; 0]);
    assert_eq!(shim::with(|shim| shim.alive.clone()), Default::default(), "leaked");
}

pub fn compile(source: &str) -> Shader {
    Shader::compile("test.wgsl", source).expect("a valid shader")
}

/// A pipeline for [`paint`].
pub fn painter() -> PipelineBuilder {
    static SHADER: LazyLock<Shader> = LazyLock::new(|| {
        compile(
            "struct Patch { corners: vec4f, color: vec4f, depth: vec4f }
            var<immediate> it: Patch;
            @vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
                let far = vec2(((0x32u >> index) & 1u) == 1u, ((0x2Cu >> index) & 1u) == 1u);
                let uv = select(it.corners.xy, it.corners.zw, far);
                return vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, it.depth.x, 1.0);
            }
            @fragment fn fill() -> @location(0) vec4f { return it.color; }",
        )
    });
    Pipeline::builder(&SHADER)
}

/// Fills the part of the picture between a left, top, right and bottom in 0..1.
pub fn paint(draw: &mut Draw<'_>, painter: &Pipeline, corners: [f32; 4], color: Texel, depth: f32) {
    draw.pipeline(painter);
    draw.uniforms(&[corners, color.map(|channel| f32::from(channel) / 255.0), [depth; 4]]);
    draw.draw(0..6);
}

/// A pass that starts from black.
pub fn clearing(target: &RenderTarget) -> Result<RenderPass> {
    let mut pass = RenderPass::new(target);
    pass.set_clear_color(Color::BLACK)?;
    Ok(pass)
}

pub fn texels(device: &mut Device, target: &RenderTarget) -> Result<Vec<Texel>> {
    Ok(device.read(target).wait()?.to_vec())
}

/// Draws depths of 0.25 and 0.75 into a 2x1 target, and then a quad at 0.5 that both tests against
/// them and shows how far behind it they lie.
pub fn check_soft_particle(device: &mut Device, target: &RenderTarget) -> Result<()> {
    let shader = compile(
        "@group(0) @binding(0) var depth: texture_depth_2d;
        @fragment fn fade(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(abs(textureLoad(depth, vec2u(at.xy), 0) - at.z), 0, 0, 1);
        }",
    );
    let solid = painter().depth(Depth::write(Compare::Less)).build(device)?;
    let soft = painter().fragment(&shader).depth(Depth::test(Compare::Less)).build(device)?;
    let mut first = clearing(target)?;
    first.set_clear_depth(0.75)?;
    let mut frame = device.frame();
    frame.run(&first, |draw| paint(draw, &solid, [0.0, 0.0, 0.5, 1.0], BLUE, 0.25));
    frame.run(&RenderPass::new(target), |draw| {
        draw.set(0, 0, target.depth_buffer().expect("a depth texture"));
        paint(draw, &soft, [0.0, 0.0, 1.0, 1.0], BLACK, 0.5);
    });
    let picture = frame.read(target);
    frame.submit()?;
    assert_eq!(picture.wait()?.to_vec::<Texel>(), [BLUE, [64, 0, 0, 255]]);
    Ok(())
}

/// The commands of note that reach the driver during `action`, with their command buffers.
pub fn commands_of(
    action: impl FnOnce() -> Result<()>,
) -> Result<Vec<(ash::vk::CommandBuffer, shim::Command)>> {
    shim::with(|shim| shim.commands.clear());
    action()?;
    Ok(shim::with(|shim| std::mem::take(&mut shim.commands)))
}

/// The render passes that reach the driver during `action`.
pub fn passes_of(action: impl FnOnce() -> Result<()>) -> Result<Vec<shim::Pass>> {
    shim::with(|shim| shim.passes.clear());
    action()?;
    Ok(shim::with(|shim| std::mem::take(&mut shim.passes)))
}
