//! Each driver's workaround, on a device that poses as that driver and on one that does not.

use crate::kit::*;
use crate::scene::Scene;
use ash::vk::{self, DriverId};
use upright::{
    Aspects, Buffer, BufferUsage, Compare, ComputePipeline, Depth, Format, Pipeline, RenderPass,
    RenderTarget, Result, Texture,
};
use upright_vulkan_shim::{self as shim, Command, Disguise};

fn made_by(vendor: Option<u32>) -> Disguise {
    Disguise { vendor, ..Disguise::default() }
}

fn driven_by(driver: DriverId) -> Disguise {
    Disguise { driver: Some(driver), ..Disguise::default() }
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

#[test]
fn nvidia_draws_views_one_by_one_and_never_sees_the_view_index() -> Result<()> {
    let shader = compile(
        "@fragment fn fill(@builtin(view_index) view: u32) -> @location(0) vec4f {
            return vec4f(0, f32(view), 0, 1);
        }",
    );
    for (vendor, expected) in [(None, (1, 1)), (Some(0x10DE), (2, 0))] {
        // As lavapipe 22.3, it would draw views one by one anyway.
        let mut device = open(Disguise { vendor, ..driven_by(DriverId::MESA_RADV) })?;
        let eyes = Texture::sized(1, 1).array(2).build(&device)?;
        let target = RenderTarget::builder().color_buffer(&eyes).views(0..2).build(&device)?;
        shim::with(|shim| shim.multiview_shaders = 0);
        let painter = painter().fragment(&shader).build(&device)?;
        let passes = passes_of(|| {
            clearing(&target)?
                .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], RED, 0.0))
        })?;
        assert_eq!((passes.len(), shim::with(|shim| shim.multiview_shaders)), expected);
        for (eye, color) in (0..).zip([BLACK, GREEN]) {
            assert_eq!(device.read(eyes.layer(eye)).wait()?.to_vec::<Texel>(), [color]);
        }
        close(device);
    }
    Ok(())
}

#[test]
fn adreno_never_dispatches_after_a_render_pass_in_one_command_buffer() -> Result<()> {
    let shader = compile(
        "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var<storage, read_write> sum: u32;
        @compute @workgroup_size(1) fn add() {
            sum += pack4x8unorm(textureLoad(picture, vec2u(0), 0)) & 0xFFFFFFu;
        }",
    );
    for (vendor, expected) in [(None, vec![6]), (Some(0x5143), vec![1, 3, 2])] {
        let mut device = open(made_by(vendor))?;
        let (target, painter) =
            (RenderTarget::sized(1, 1).build(&device)?, painter().build(&device)?);
        let sum = Buffer::zeroed(BufferUsage::STORAGE, 4).build(&device)?;
        let (add, pass) = (ComputePipeline::builder(&shader).build(&device)?, clearing(&target)?);
        device.set_timing(true);
        let commands = commands_of(|| {
            let mut frame = device.frame();
            for color in [[1, 0, 0, 255], [0, 3, 0, 255]] {
                frame.run(&pass, |draw| paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], color, 0.0));
                frame.compute("add", |compute| {
                    compute.pipeline(&add);
                    compute.set(0, 0, &target);
                    compute.set(0, 1, &sum);
                    (0..2).for_each(|_| compute.dispatch(1, 1, 1));
                });
            }
            let read = frame.read_buffer(&sum);
            frame.submit()?;
            assert_eq!(read.wait()?, [2, 6, 0, 0]);
            Ok(())
        })?;
        let (pass, dispatch) = (Command::BeginPass, Command::Dispatch);
        assert!(commands.iter().map(|it| it.1).eq([pass, dispatch, dispatch].repeat(2)));
        let runs = commands.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len);
        assert_eq!(runs.collect::<Vec<_>>(), expected, "commands in each command buffer");
        close(device);
    }
    Ok(())
}

#[test]
fn mali_resolves_one_attachment_in_each_pass() -> Result<()> {
    let shader = compile(
        "struct Two { @location(0) first: vec4f, @location(1) second: vec4f }
        @fragment fn fill() -> Two { return Two(vec4f(1, 0, 0, 1), vec4f(0, 0, 1, 1)); }",
    );
    for (vendor, expected) in [(None, vec![2]), (Some(0x13B5), vec![0, 1, 1])] {
        let mut device = open(Disguise { lazy_memory: true, ..made_by(vendor) })?;
        let textures = [Texture::sized(1, 1).build(&device)?, Texture::sized(1, 1).build(&device)?];
        let target = RenderTarget::builder().color_buffer(&textures[0]).color_buffer(&textures[1]);
        let target = target.samples(4).transient_color(true).build(&device)?;
        let painter = painter().fragment(&shader).build(&device)?;
        let passes = passes_of(|| {
            clearing(&target)?
                .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 0.25, 1.0], RED, 0.0))
        })?;
        assert_eq!(passes.iter().map(|pass| pass.color_resolves).collect::<Vec<_>>(), expected);
        for (texture, quarter) in textures.iter().zip([[64, 0, 0, 255], [0, 0, 64, 255]]) {
            assert_eq!(device.read(texture).wait()?.bytes(), quarter);
        }
        close(device);
    }
    Ok(())
}

#[test]
fn moltenvk_is_never_asked_to_copy_depth_beside_stencil() -> Result<()> {
    for (driver, expected) in [(DriverId::MESA_RADV, true), (DriverId::MOLTENVK, false)] {
        let mut device = open(driven_by(driver))?;
        let options = || RenderTarget::sized(2, 1).stencil(true).depth_texture(true);
        let (from, to) = (options().build(&device)?, options().build(&device)?);
        let painter = painter().depth(Depth::write(Compare::Less)).build(&device)?;
        clearing(&from)?
            .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.0))?;
        let commands = commands_of(|| {
            let mut frame = device.frame();
            to.copy(&mut frame, &from, Aspects::DEPTH);
            let depth = frame.read_depth(&to);
            frame.submit()?;
            assert_eq!(depth.wait()?.to_vec::<f32>(), [0.0, 1.0]);
            Ok(())
        })?;
        let copy = Command::CopyImage(vk::ImageAspectFlags::DEPTH);
        assert_eq!(commands.iter().any(|it| it.1 == copy), expected, "{driver:?}");
        close(device);
    }
    Ok(())
}

#[test]
fn swiftshader_resolves_into_a_cube_through_another_image() -> Result<()> {
    let mut device = open(driven_by(DriverId::GOOGLE_SWIFTSHADER))?;
    assert!(device.caps().native.misreads_level_ranges);
    let painter = painter().build(&device)?;
    for (options, expected) in [(Texture::sized(2, 2), false), (Texture::sized(2, 2).cube(), true)]
    {
        let texture = options.build(&device)?;
        let target = RenderTarget::builder().color_buffer(&texture).samples(4).build(&device)?;
        let commands = commands_of(|| {
            clearing(&target)?
                .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.5, 0.5, 1.0], RED, 0.0))
        })?;
        assert_eq!(commands.iter().any(|it| matches!(it.1, Command::CopyImage(_))), expected);
        assert_eq!(texels(&mut device, &target)?, [BLACK, BLACK, RED, BLACK]);
    }
    close(device);
    Ok(())
}

#[test]
fn lavapipe_never_gets_a_pass_that_could_take_its_shortcut() -> Result<()> {
    let mut device = open(driven_by(DriverId::MESA_LLVMPIPE))?;
    let shader = compile(
        "struct Two { unused: vec4f, color: vec4f } var<immediate> it: Two;
        @fragment fn fill() -> @location(0) vec4f { return it.color; }",
    );
    let fill = Pipeline::quad(&shader).build(&device)?;
    for (format, depth, slots, red) in [
        (Format::Rgba8, false, 2, RED),
        (Format::Bgra8, false, 2, BLUE),
        (Format::Rgba8, true, 1, RED),
        (Format::Rgba8Srgb, false, 1, RED),
    ] {
        let target = RenderTarget::sized(8, 8).format(format).depth(depth).build(&device)?;
        let passes = passes_of(|| {
            RenderPass::new(&target).render(&mut device, |draw| {
                draw.uniforms(&[[0.0f32, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
                draw.quad(&fill);
            })
        })?;
        assert_eq!(texels(&mut device, &target)?, [red; 64]);
        assert_eq!(passes[0].color_slots, slots, "{format:?}, with depth: {depth}");
    }
    close(device);
    Ok(())
}

#[test]
fn a_driver_resolves_srgb_only_if_it_is_seen_to_do_so_in_linear_light() -> Result<()> {
    for ignores_srgb in [false, true] {
        let mut device =
            open(Disguise { ignores_srgb, lazy_memory: true, ..made_by(Some(0xFFFF)) })?;
        // A shader could not resolve either on a device that knew nothing of sRGB.
        shim::with(|shim| shim.disguise.ignores_srgb = false);
        let target = RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).samples(4);
        let (target, painter) =
            (target.transient_color(true).build(&device)?, painter().build(&device)?);
        let passes = passes_of(|| {
            clearing(&target)?
                .render(&mut device, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.0))
        })?;
        let by_driver = passes[0].color_resolves == 1;
        assert_eq!(by_driver, !ignores_srgb);
        assert_eq!([passes[0].attachments[0].image.lazy, target.transient_color()], [by_driver; 2]);
        let [red, ..] = texels(&mut device, &target)?[0];
        assert!(red.abs_diff(188) <= 1, "half the light is stored as {red}");
        close(device);
    }
    Ok(())
}

#[test]
fn nvidia_compiles_once_for_pipelines_that_differ_in_what_commands_can_set() -> Result<()> {
    use upright::{ColorMask, Compare, Cull, Depth};
    let other = Disguise { driver: Some(vk::DriverId::MESA_RADV), ..Disguise::default() };
    for (disguise, compiled) in [(Disguise { vendor: Some(0x10DE), ..other }, 1), (other, 5)] {
        let mut device = open(disguise)?;
        let target = RenderTarget::sized(5, 1).build(&device)?;
        let white = [255; 4];
        let kinds = [
            (painter().color_mask(ColorMask::R), RED),
            (painter().cull(Cull::Front), BLACK),
            (painter().cull(Cull::Back), white),
            (painter().depth(Depth::test(Compare::Never)), BLACK),
            (painter(), white),
        ];
        let expected = kinds.each_ref().map(|kind| kind.1);
        let pipelines =
            kinds.map(|kind| kind.0.build(&device)).into_iter().collect::<Result<Vec<_>>>()?;
        let alive = || shim::with(|shim| shim.alive.get("Pipeline").copied().unwrap_or(0));
        let before = alive();
        clearing(&target)?.render(&mut device, |draw| {
            for (x, pipeline) in (0_u8..).zip(&pipelines) {
                // From the bottom up, so that it faces the viewer.
                paint(
                    draw,
                    pipeline,
                    [f32::from(x) / 5.0, 1.0, f32::from(x + 1) / 5.0, 0.0],
                    white,
                    0.5,
                );
            }
        })?;
        assert_eq!(alive() - before, compiled);
        assert_eq!(texels(&mut device, &target)?, expected);
        drop((pipelines, target));
        close(device);
    }
    Ok(())
}
