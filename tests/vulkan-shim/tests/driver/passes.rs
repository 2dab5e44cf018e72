//! What passes and lists turn into.

use crate::kit::*;
use crate::scene::Scene;
use ash::vk;
use upright::{DrawList, RenderPass, RenderTarget, Result};
use upright_vulkan_shim::{self as shim, Disguise};

fn column(index: u8, of: u8) -> [f32; 4] {
    [f32::from(index) / f32::from(of), 0.0, f32::from(index + 1) / f32::from(of), 1.0]
}

#[test]
fn eight_layers_reach_the_driver_as_one_render_pass_with_one_resolve() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(8, 1).samples(4).build(&device)?;
    let (painter, shade) = (painter().build(&device)?, |layer: u8| [30 * layer, 0, 255, 255]);
    let (first, rest) = (clearing(&target)?, RenderPass::new(&target));
    for (optimize, expected) in [(true, vec![(8, 1)]), (false, vec![(1, 1); 8])] {
        device.diagnostics().set_optimize(optimize);
        let passes = passes_of(|| {
            let mut frame = device.frame();
            for layer in 0..8 {
                frame.run(if layer == 0 { &first } else { &rest }, |draw| {
                    paint(draw, &painter, column(layer, 8), shade(layer), 0.0);
                });
            }
            frame.submit()
        })?;
        let found: Vec<_> = passes.iter().map(|pass| (pass.draws, pass.color_resolves)).collect();
        assert_eq!(found, expected, "draws and resolves of each render pass");
        assert_eq!(texels(&mut device, &target)?, (0..8).map(shade).collect::<Vec<_>>());
    }
    assert_eq!(shim::with(|shim| shim.resolve_commands), 0);
    close(device);
    Ok(())
}

#[test]
fn a_list_runs_inline_once_and_is_then_encoded_once() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(4, 1).samples(4).build(&device)?;
    let (painter, pass) = (painter().build(&device)?, clearing(&target)?);
    let list = DrawList::record(|draw| {
        paint(draw, &painter, column(0, 2), GREEN, 0.0);
        paint(draw, &painter, column(2, 4), BLUE, 0.0);
    });
    // The pass's own draw is recorded each frame, in a secondary once the list has one.
    for expected in [(3, 0), (3, 2), (1, 1), (1, 1)] {
        shim::with(|shim| shim.secondaries_begun = 0);
        let passes = passes_of(|| {
            let mut frame = device.frame();
            frame.run(&pass, |draw| {
                draw.list(&list);
                paint(draw, &painter, column(0, 4), RED, 0.0);
            });
            frame.submit()
        })?;
        assert_eq!((passes[0].draws, shim::with(|shim| shim.secondaries_begun)), expected);
        assert_eq!(texels(&mut device, &target)?, [RED, GREEN, BLUE, BLACK]);
    }
    close(device);
    Ok(())
}

#[test]
fn nvidia_is_never_asked_to_discard() -> Result<()> {
    for (vendor, expected) in [(None, true), (Some(0x10DE), false)] {
        let mut device = open(Disguise { vendor, ..Disguise::default() })?;
        let passes = passes_of(|| Scene::new(&device)?.check(&mut device))?;
        let mut attachments = passes.iter().flat_map(|pass| &pass.attachments);
        assert_eq!(attachments.any(|it| it.store == vk::AttachmentStoreOp::DONT_CARE), expected);
        close(device);
    }
    Ok(())
}
