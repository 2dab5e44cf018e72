//! Features that Vulkan has natively reach the driver as themselves.

use crate::kit::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use upright::{Buffer, BufferUsage, DrawList, Pipeline, RenderTarget, Result, Texture};
use upright_vulkan_shim::{self as shim, Command, Disguise};

#[test]
fn indirect_draws_share_one_call_where_the_device_allows_it() -> Result<()> {
    let shader = compile(
        "@vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return vec4f(f32(index) / 2.0 - 0.75, 0, 0, 1);
        }
        @fragment fn fill() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }",
    );
    for (single_indirect_draws, expected) in [(false, vec![3]), (true, vec![1; 3])] {
        let mut device = open(Disguise { single_indirect_draws, ..Disguise::default() })?;
        let target = RenderTarget::sized(4, 1).build(&device)?;
        let points =
            Pipeline::builder(&shader).topology(upright::Topology::Points).build(&device)?;
        let arguments = Buffer::zeroed(BufferUsage::INDIRECT, 48).build(&device)?;
        arguments.write(&device, 0, &[0u32, 2, 3].map(|first| [1, 1, first, 0]))?;
        let commands = commands_of(|| {
            clearing(&target)?.render(&mut device, |draw| {
                draw.pipeline(&points);
                draw.draw_indirect_many(&arguments, 0, 3);
            })
        })?;
        let calls =
            commands.into_iter().map(|it| it.1).filter(|it| matches!(it, Command::DrawIndirect(_)));
        assert!(calls.eq(expected.into_iter().map(Command::DrawIndirect)));
        assert_eq!(texels(&mut device, &target)?, [RED, BLACK, RED, RED]);
        close(device);
    }
    Ok(())
}

#[test]
fn a_pass_tests_and_samples_its_depth_without_a_copy() -> Result<()> {
    for vendor in [None, Some(0x10DE)] {
        for stencil in [false, true] {
            let mut device = open(Disguise { vendor, ..Disguise::default() })?;
            let target = RenderTarget::sized(2, 1).depth_texture(true).stencil(stencil);
            let target = target.build(&device)?;
            let commands = commands_of(|| check_soft_particle(&mut device, &target))?;
            assert!(commands.iter().map(|it| it.1).eq([Command::BeginPass; 2]), "{commands:?}");
            close(device);
        }
    }
    Ok(())
}

#[test]
fn a_list_that_has_been_encoded_still_counts_in_a_query() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let target = RenderTarget::sized(2, 1).build(&device)?;
    let (painter, pass) = (painter().build(&device)?, clearing(&target)?);
    let lists = [1.0, 0.0].map(|right| {
        DrawList::record(|draw| paint(draw, &painter, [0.0, 0.0, right, 1.0], RED, 0.0))
    });
    for _ in 0..2 {
        pass.render(&mut device, |draw| lists.iter().for_each(|list| draw.list(list)))?;
    }
    assert_eq!(shim::with(|shim| shim.secondaries_begun), 2);
    let (mut frame, mut queries) = (device.frame(), Vec::new());
    frame.run(&pass, |draw| {
        queries.extend(lists.iter().map(|list| draw.occlusion_query(|draw| draw.list(list))));
    });
    frame.submit()?;
    let passed = queries.into_iter().map(|query| query.wait()).collect::<Result<Vec<_>>>()?;
    assert_eq!(passed, [true, false]);
    close(device);
    Ok(())
}

#[test]
fn a_panic_in_raw_commands_runs_nothing_and_leaks_nothing() -> Result<()> {
    let mut device = open(Disguise::default())?;
    let texture = Texture::sized(1, 1).data(&GREEN).build(&device)?;
    let target = RenderTarget::builder().color_buffer(&texture).build(&device)?;
    let pass = clearing(&target)?;
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        let mut frame = device.frame();
        frame.run(&pass, |_| {});
        // SAFETY: it records nothing.
        unsafe { frame.raw_vulkan("faulty", &[], &[], |_| panic!("on purpose")) };
        frame.submit()
    }));
    assert!(panicked.is_err());
    assert_eq!(texels(&mut device, &target)?, [GREEN]);
    close(device);
    Ok(())
}

/// Software drivers draw large points either way, and the validation layer does not look.
#[test]
fn large_points_are_turned_on() -> Result<()> {
    let device = open(Disguise::default())?;
    assert_eq!(shim::with(|shim| shim.features.large_points), ash::vk::TRUE);
    close(device);
    Ok(())
}
