//! A dispatch is ordered only against the stages of drawing that can use what it binds.

use crate::kit::*;
use ash::vk::PipelineStageFlags as Stages;
use upright::{ComputePipeline, Pipeline, RenderTarget, Result, Texture};
use upright_vulkan_shim::{self as shim, Disguise};

#[test]
fn dispatches_between_images_hold_up_no_vertices_and_wait_for_draws_once() -> Result<()> {
    let shader = compile(
        "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var turned: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn turn() {
            textureStore(turned, vec2u(0), textureLoad(picture, vec2u(0), 0).brga);
        }
        @fragment fn show() -> @location(0) vec4f { return textureLoad(picture, vec2u(0), 0); }",
    );
    let mut device = open(Disguise::default())?;
    let turn = ComputePipeline::builder(&shader).build(&device)?;
    let (painter, show) = (painter().build(&device)?, Pipeline::quad(&shader).build(&device)?);
    let target = RenderTarget::sized(1, 1).build(&device)?;
    let storage = || Texture::sized(1, 1).storage().build(&device);
    let (once, twice) = (storage()?, storage()?);
    // The first frame also sets the images up.
    for (color, expected) in [(RED, BLUE), (GREEN, RED)] {
        shim::with(|shim| shim.barriers.clear());
        let mut frame = device.frame();
        frame.run(&clearing(&target)?, |draw| {
            paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], color, 0.0)
        });
        frame.compute("turn", |compute| {
            compute.pipeline(&turn);
            compute.set(0, 0, &target);
            compute.set(0, 1, &once);
            compute.dispatch(1, 1, 1);
            compute.set(0, 0, &once);
            compute.set(0, 1, &twice);
            compute.dispatch(1, 1, 1);
        });
        frame.run(&clearing(&target)?, |draw| {
            draw.set(0, 0, &twice);
            draw.quad(&show);
        });
        let read = frame.read(&target);
        frame.submit()?;
        assert_eq!(read.wait()?.bytes(), expected);
    }
    let barriers = shim::with(|shim| shim.barriers.clone());
    let early = Stages::ALL_COMMANDS | Stages::VERTEX_INPUT | Stages::VERTEX_SHADER;
    assert!(!barriers.as_flattened().iter().any(|it| it.intersects(early)), "{barriers:?}");
    let waits = barriers.iter().filter(|it| it[1] == Stages::COMPUTE_SHADER);
    let waits: Vec<_> = waits.map(|it| it[0]).collect();
    assert!(waits[0].contains(Stages::COLOR_ATTACHMENT_OUTPUT), "{barriers:?}");
    assert_eq!(waits[1..], [Stages::COMPUTE_SHADER], "the second waits only for the first");
    close(device);
    Ok(())
}
