//! The workarounds for faults that others report of real GPUs, each on a device that poses as the
//! driver and on one that does not.

use crate::kit::*;
use ash::vk::{self, DriverId};
use upright::{
    Buffer, BufferUsage, Compare, Depth, DepthResolveMode, DrawList, ErrorKind, Format, Pipeline,
    RenderTarget, Result, Texture,
};
use upright_vulkan_shim::{self as shim, Command, Disguise};

fn posing(vendor: u32, driver: DriverId) -> Disguise {
    Disguise { vendor: Some(vendor), driver: Some(driver), ..Disguise::default() }
}

/// Qualcomm's GPU with Mesa's driver, and with its own.
fn adrenos() -> impl Iterator<Item = (Disguise, bool)> {
    [(DriverId::MESA_TURNIP, false), (DriverId::QUALCOMM_PROPRIETARY, true)]
        .into_iter()
        .map(|(driver, is_faulty)| (posing(0x5143, driver), is_faulty))
}

#[test]
fn adreno_gets_a_query_in_each_pass_that_would_only_resolve() -> Result<()> {
    for (disguise, is_faulty) in adrenos() {
        let mut device = open(disguise)?;
        let painter = painter().build(&device)?;
        let sized = |samples| RenderTarget::sized(1, 1).samples(samples).build(&device);
        let [first, second, drawn, plain] = [sized(4)?, sized(4)?, sized(4)?, sized(1)?];
        let commands = commands_of(|| {
            let mut frame = device.frame();
            for target in [&first, &second, &plain] {
                frame.run(&clearing(target)?, |_| {});
            }
            frame.run(&clearing(&drawn)?, |draw| {
                paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], RED, 0.0)
            });
            frame.submit()
        })?;
        let passes = commands.split(|it| it.1 == Command::BeginPass).skip(1);
        let queries = passes.map(|it| it.iter().any(|it| it.1 == Command::BeginQuery));
        assert_eq!(queries.collect::<Vec<_>>(), [is_faulty, is_faulty, false, false]);
        assert_eq!(texels(&mut device, &second)?, [BLACK]);
        close(device);
    }
    Ok(())
}

#[test]
fn adreno_resolves_into_another_layer_through_another_image() -> Result<()> {
    for (disguise, is_faulty) in adrenos() {
        let mut device = open(disguise)?;
        let array = Texture::sized(2, 1).array(2).build(&device)?;
        let target = RenderTarget::builder().color_buffer(&array).layer(1).samples(4);
        let (target, painter) = (target.build(&device)?, painter().build(&device)?);
        let passes = passes_of(|| {
            clearing(&target)?
                .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.0))
        })?;
        assert_eq!(passes[0].attachments[1].image.layers, if is_faulty { 1 } else { 2 });
        // The driver under the disguise may have this very fault.
        if is_faulty {
            assert_eq!(texels(&mut device, &target)?, [RED, BLACK]);
        }
        close(device);
    }
    Ok(())
}

#[test]
fn adreno_resolves_depth_by_a_shader() -> Result<()> {
    for (disguise, is_faulty) in adrenos() {
        let mut device = open(disguise)?;
        let target = RenderTarget::sized(2, 1).samples(4).depth_texture(true);
        let target = target.depth_resolve_mode(DepthResolveMode::Sample0).build(&device)?;
        let painter = painter().depth(Depth::write(Compare::Less)).build(&device)?;
        let passes = passes_of(|| {
            clearing(&target)?
                .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.25))
        })?;
        let attachments: Vec<_> = passes.iter().map(|it| it.attachments.len()).collect();
        assert_eq!(attachments, if is_faulty { vec![3, 1] } else { vec![4] });
        let depth = device.read(target.depth_buffer().expect("a depth texture")).wait()?;
        assert_eq!(depth.to_vec::<f32>(), [0.25, 1.0]);
        close(device);
    }
    Ok(())
}

#[test]
fn mali_keeps_lists_in_a_pool_that_really_frees_them() -> Result<()> {
    for (driver, expected) in [(DriverId::MESA_PANVK, false), (DriverId::ARM_PROPRIETARY, true)] {
        let mut device = open(posing(0x13B5, driver))?;
        let (target, painter) =
            (RenderTarget::sized(1, 1).build(&device)?, painter().build(&device)?);
        let list = DrawList::record(|draw| paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], RED, 0.0));
        for _ in 0..2 {
            clearing(&target)?.render(&mut device, |draw| draw.list(&list))?;
        }
        let resettable = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        assert_eq!(shim::with(|shim| shim.command_pools.contains(&resettable)), expected);
        assert_eq!(texels(&mut device, &target)?, [RED]);
        close(device);
    }
    Ok(())
}

#[test]
fn powervr_has_levels_of_depth_only_in_powers_of_two() -> Result<()> {
    for (driver, expected) in [
        (DriverId::IMAGINATION_OPEN_SOURCE_MESA, None),
        (DriverId::IMAGINATION_PROPRIETARY, Some(ErrorKind::Format)),
    ] {
        let device = open(posing(0x1010, driver))?;
        let refusal = |width, format, levels| {
            let built = Texture::sized(width, 4).format(format).levels(levels).build(&device);
            built.err().map(|error| error.kind())
        };
        assert_eq!(refusal(6, Format::Depth32F, 2), expected);
        assert_eq!(refusal(8, Format::Depth32F, 2), None);
        assert_eq!(refusal(6, Format::Depth32F, 1), None);
        assert_eq!(refusal(6, Format::Rgba8, 2), None);
        close(device);
    }
    Ok(())
}

#[test]
fn a_cache_that_is_always_incomplete_is_saved_as_an_empty_one() -> Result<()> {
    let mut lengths = Vec::new();
    for withholds_cache in [false, true] {
        let device = open(Disguise { withholds_cache, ..Disguise::default() })?;
        lengths.push(device.pipeline_cache()?.len());
        close(device);
    }
    assert!(lengths[0] >= lengths[1] + 32, "only the first has Vulkan's header: {lengths:?}");
    Ok(())
}

#[test]
fn no_image_takes_over_the_memory_of_another_on_intels_xe_lp() -> Result<()> {
    for (model, expected) in [(0x3E92, 1), (0x9A49, 3)] {
        let intel = posing(0x8086, DriverId::INTEL_OPEN_SOURCE_MESA);
        let mut device = open(Disguise { model: Some(model), ..intel })?;
        let before = device.memory_report().driver.allocated_bytes;
        shim::with(|shim| shim.image_allocations.clear());
        for color in [RED, GREEN, BLUE] {
            let texture = Texture::sized(1, 1).data(&color).build(&device)?;
            assert_eq!(device.read(&texture).wait()?.bytes(), color);
        }
        let mut allocations = shim::with(|shim| shim.image_allocations.clone());
        allocations.dedup();
        assert_eq!(allocations.len(), expected);
        device.trim()?;
        assert_eq!(device.memory_report().driver.allocated_bytes, before);
        close(device);
    }
    Ok(())
}

#[test]
fn amd_gets_vertex_buffers_that_hold_the_last_vertexs_whole_stride() -> Result<()> {
    for (driver, expected) in [(DriverId::MESA_RADV, 32), (DriverId::AMD_PROPRIETARY, 32 + 2048)] {
        let device = open(posing(0x1002, driver))?;
        let size_of = |usage| {
            Buffer::zeroed(usage, 20).build(&device)?;
            Result::Ok(shim::with(|shim| shim.buffer_sizes.pop()))
        };
        assert_eq!(size_of(BufferUsage::VERTEX)?, Some(expected));
        assert_eq!(size_of(BufferUsage::INDEX)?, Some(32));
        close(device);
    }
    Ok(())
}

#[test]
fn nvidia_gets_no_long_fill_that_starts_off_a_multiple_of_16() -> Result<()> {
    for (vendor, expected) in
        [(None, vec![[4, 8192], [8212, 4]]), (Some(0x10DE), vec![[4, 12], [16, 8180], [8212, 4]])]
    {
        let mut device = open(Disguise { vendor, ..Disguise::default() })?;
        let buffer = Buffer::vertices(&[7_u8; 8224]).build(&device)?;
        let mut frame = device.frame();
        frame.clear_buffer(buffer.range(4..8196));
        frame.clear_buffer(buffer.range(8212..8216));
        frame.submit()?;
        assert_eq!(shim::with(|shim| shim.fills.clone()), expected);
        close(device);
    }
    Ok(())
}

#[test]
fn under_moltenvk_all_loops_share_a_limit() -> Result<()> {
    let shader = compile(
        "var<immediate> goal: u32;
        fn count() -> u32 {
            var turns = 0u;
            loop { turns++; if turns == goal { return turns; } }
            return 0u;
        }
        @fragment fn fill() -> @location(0) vec4u {
            var turns = 0u;
            while turns != goal { turns++; }
            return vec4u(turns, count(), count(), count());
        }",
    );
    for (driver, expected) in [(DriverId::MESA_RADV, [40; 4]), (DriverId::MOLTENVK, [40, 40, 0, 0])]
    {
        let mut device = open(Disguise { highest_constant: Some(100), ..posing(0x106B, driver) })?;
        let target = RenderTarget::sized(1, 1).format(Format::Rgba8Uint).build(&device)?;
        let fill = Pipeline::quad(&shader).build(&device)?;
        upright::RenderPass::new(&target).render(&mut device, |draw| {
            draw.uniforms(&40_u32);
            draw.quad(&fill);
        })?;
        assert_eq!(texels(&mut device, &target)?, [expected]);
        close(device);
    }
    Ok(())
}
