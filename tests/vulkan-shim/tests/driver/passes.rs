//! What passes and lists turn into.

use crate::kit::*;
use ash::vk;
use upright::{Draw, DrawList, RenderPass, RenderTarget, Result, Sampler};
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
fn a_pass_gets_clear_values_only_as_far_as_it_clears() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(1, 1).depth_texture(true).build(&device)?;
    let painter = painter().build(&device)?;
    let mut both = clearing(&target)?;
    both.set_clear_depth(1.0)?;
    for (pass, expected) in [(both, 2), (clearing(&target)?, 1), (RenderPass::new(&target), 0)] {
        let draw = |draw: &mut Draw<'_>| paint(draw, &painter, column(0, 1), RED, 0.0);
        assert_eq!(passes_of(|| pass.render(&mut device, draw))?[0].clear_values, expected);
    }
    close(device);
    Ok(())
}

#[test]
fn a_sampler_clamps_the_level_of_detail_only_when_asked_to() -> Result<()> {
    let device = open(Disguise::default())?;
    for (options, expected) in
        [(Sampler::linear(), vk::LOD_CLAMP_NONE), (Sampler::linear().lod(0.0..=2.0), 2.0)]
    {
        let _sampler = options.build(&device)?;
        assert_eq!(shim::with(|shim| shim.sampler_max_lods.pop()), Some(expected));
    }
    close(device);
    Ok(())
}
