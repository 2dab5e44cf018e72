//! Living in a host that speaks Vulkan itself.

use crate::kit::*;
use crate::scene::Scene;
use ash::vk;
use upright::vulkan::{Enabled, Handles};
use upright::{
    Buffer, BufferUsage, Device, ErrorKind, Format, Origin, RenderPass, RenderTarget, Result,
    Texture,
};
use upright_vulkan_shim::{self as shim, Command, Disguise};

const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// The least that a host can enable.
fn enabled() -> Enabled<'static> {
    let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
    let features = features.independent_blend(true);
    Enabled { api_version: vk::API_VERSION_1_1, features, extensions: &[] }
}

/// A host. Its Vulkan objects are those of another upright device, which also validates them.
struct Host {
    owner: Device,
    handles: Handles,
}

impl Host {
    fn new() -> Result<Self> {
        Self::disguised(Disguise::default())
    }

    fn disguised(disguise: Disguise) -> Result<Self> {
        let owner = open(disguise)?;
        // SAFETY: the tests free what they make, and use the queue between calls to upright.
        Ok(Self { handles: unsafe { owner.vulkan_handles() }?, owner })
    }

    fn guest(&self, enabled: &Enabled<'_>) -> Result<Device> {
        // SAFETY: the owner's device has at least this enabled, and each test closes it last.
        unsafe { builder().adopt_vulkan(self.handles.clone(), enabled) }
    }

    /// Runs commands between two full barriers, and waits for them. The first barrier moves
    /// `image` from the first of its layouts to the second, and the last on to the third.
    fn run(
        &self,
        image: vk::Image,
        layouts: [vk::ImageLayout; 3],
        record: impl FnOnce(vk::CommandBuffer),
    ) {
        let Handles { device, queue, queue_family, .. } = &self.handles;
        let (all, access) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_WRITE);
        let (before, after) = (access, access | vk::AccessFlags::MEMORY_READ);
        let memory = [vk::MemoryBarrier::default().src_access_mask(before).dst_access_mask(after)];
        let is_depth = layouts.contains(&vk::ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL);
        let range = if is_depth { COLOR.aspect_mask(vk::ImageAspectFlags::DEPTH) } else { COLOR };
        let change = vk::ImageMemoryBarrier::default().image(image).subresource_range(range);
        let change = change.src_access_mask(before).dst_access_mask(after);
        let pool_info = vk::CommandPoolCreateInfo::default().queue_family_index(*queue_family);
        // SAFETY: the handles are alive, and the pool is destroyed once the queue is idle.
        let ran = (|| unsafe {
            let pool = device.create_command_pool(&pool_info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?;
            let barrier = |old, new| {
                let images = [change.old_layout(old).new_layout(new)];
                device.cmd_pipeline_barrier(
                    commands[0],
                    all,
                    all,
                    Default::default(),
                    &memory,
                    &[],
                    &images,
                );
            };
            device.begin_command_buffer(commands[0], &Default::default())?;
            barrier(layouts[0], layouts[1]);
            record(commands[0]);
            barrier(layouts[1], layouts[2]);
            device.end_command_buffer(commands[0])?;
            let batch = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(*queue, &[batch], vk::Fence::null())?;
            device.queue_wait_idle(*queue)?;
            device.destroy_command_pool(pool, None);
            Ok::<_, vk::Result>(())
        })();
        ran.expect("the host's commands");
    }

    fn clear_to_blue(&self, image: vk::Image, [before, after]: [vk::ImageLayout; 2]) {
        let (blue, layout) = (
            vk::ClearColorValue { float32: [0.0, 0.0, 1.0, 1.0] },
            vk::ImageLayout::TRANSFER_DST_OPTIMAL,
        );
        // SAFETY: `run` has brought the image into this layout.
        self.run(image, [before, layout, after], |commands| unsafe {
            self.handles.device.cmd_clear_color_image(commands, image, layout, &blue, &[COLOR]);
        });
    }
}

#[test]
fn an_adopted_device_draws_and_is_left_as_it_was_found() -> Result<()> {
    let host = Host::new()?;
    let before = shim::with(|shim| shim.alive.clone());
    let mut guest = host.guest(&enabled())?;
    Scene::new(&guest)?.check(&mut guest)?;
    drop(guest);
    assert_eq!(shim::with(|shim| shim.alive.clone()), before);

    let lax = host.guest(&Enabled { features: Default::default(), ..enabled() });
    assert_eq!(lax.err().map(|error| error.kind()), Some(ErrorKind::NoDevice));
    close(host.owner);
    Ok(())
}

#[test]
fn an_adopted_device_draws_views_at_once_only_if_it_is_said_to_have_multiview() -> Result<()> {
    // As lavapipe 22.3, it would draw views one by one anyway.
    let host =
        Host::disguised(Disguise { driver: Some(vk::DriverId::MESA_RADV), ..Disguise::default() })?;
    let shader = compile(
        "@fragment fn fill(@builtin(view_index) view: u32) -> @location(0) vec4f {
            return vec4f(0, f32(view), 0, 1);
        }",
    );
    for multiview in [false, true] {
        let mut features = vk::PhysicalDeviceMultiviewFeatures::default().multiview(multiview);
        let chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut features);
        // SAFETY: the owner's device has multiview enabled, and is closed last.
        let mut guest = unsafe {
            builder().adopt_vulkan_with_features(host.handles.clone(), &enabled(), &chain)
        }?;
        let eyes = Texture::sized(1, 1).array(2).build(&guest)?;
        let target = RenderTarget::builder().color_buffer(&eyes).views(0..2).build(&guest)?;
        let both = |guest: &mut Device| {
            [0, 1].map(|eye| {
                Result::<_>::Ok(guest.read(eyes.layer(eye)).wait()?.to_vec::<Texel>()[0])
            })
        };
        let painter = painter().build(&guest)?;
        let passes = passes_of(|| {
            clearing(&target)?
                .render(&mut guest, |draw| paint(draw, &painter, [0.0, 0.0, 1.0, 1.0], RED, 0.0))
        })?;
        assert_eq!(passes.len(), if multiview { 1 } else { 2 });
        assert_eq!(both(&mut guest), [RED; 2].map(Ok));

        let by_view = crate::kit::painter().fragment(&shader).build(&guest)?;

        clearing(&target)?
            .render(&mut guest, |draw| paint(draw, &by_view, [0.0, 0.0, 1.0, 1.0], RED, 0.0))?;
        assert_eq!(both(&mut guest), [BLACK, GREEN].map(Ok));
    }
    close(host.owner);
    Ok(())
}

#[test]
fn a_hosts_depth_is_tested_through_a_copy_if_its_layout_is_only_for_shaders() -> Result<()> {
    let host = Host::new()?;
    let mut guest = host.guest(&enabled())?;
    let options = || Texture::sized(2, 1).format(Format::Depth32F);
    let theirs = options().build(&host.owner)?;
    // SAFETY: its owner never uses it again.
    let image = unsafe { theirs.vulkan_image(&host.owner) }?;
    let layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
    host.run(image.raw, [image.layout, layout, layout], |_| {});
    // SAFETY: the image is as described, is in this layout, and outlives the guest.
    let depth = unsafe { options().wrap_vulkan(&guest, image.raw, layout) }?;
    let color = Texture::sized(2, 1).build(&guest)?;
    let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth).build(&guest)?;
    let commands = commands_of(|| check_soft_particle(&mut guest, &target))?;
    let copy = Command::CopyImage(vk::ImageAspectFlags::DEPTH);
    assert!(commands.iter().map(|it| it.1).eq([Command::BeginPass, copy, Command::BeginPass]));
    drop(guest);
    close(host.owner);
    Ok(())
}

#[test]
fn a_hosts_image_is_drawn_over_in_the_row_order_that_the_host_states() -> Result<()> {
    let mut host = Host::new()?;
    let mut guest = host.guest(&enabled())?;
    let painter = painter().build(&guest)?;
    let theirs = Texture::sized(1, 2).build(&host.owner)?;
    // SAFETY: the image is idle, and back in its layout, whenever its owner gets it back.
    let image = unsafe { theirs.vulkan_image(&host.owner) }?;
    for (origin, layout, expected) in [
        (Origin::Top, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL, [RED, BLUE]),
        (Origin::Bottom, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL, [BLUE, RED]),
    ] {
        host.clear_to_blue(image.raw, [image.layout, layout]);
        // SAFETY: the image is as described, is in this layout, and outlives the wait below.
        let wrapped = unsafe { Texture::sized(1, 2).wrap_vulkan(&guest, image.raw, layout) }?;
        let target = RenderTarget::builder().color_buffer(&wrapped).origin(origin).build(&guest)?;
        RenderPass::new(&target)
            .render(&mut guest, |draw| paint(draw, &painter, [0.0, 0.0, 1.0, 0.5], RED, 0.0))?;
        assert!(target.resize(&guest, 2, 2).is_err());
        drop((target, wrapped));
        guest.wait_idle()?;
        host.run(image.raw, [layout, layout, image.layout], |_| {});
        assert_eq!(host.owner.read(&theirs).wait()?.to_vec::<Texel>(), expected);
    }
    drop(guest);
    close(host.owner);
    Ok(())
}

#[test]
fn a_host_reads_and_writes_lent_images_and_buffers() -> Result<()> {
    let mut host = Host::new()?;
    let texture = Texture::sized(1, 2).data(&[RED, GREEN]).build(&host.owner)?;
    // SAFETY: `run` waits for the host's work, and puts the image back in its layout.
    let image = unsafe { texture.vulkan_image(&host.owner) }?;
    let buffer = Buffer::zeroed(BufferUsage::VERTEX, 12).build(&host.owner)?;
    // SAFETY: `run` waits for the host's work.
    let raw_buffer = unsafe { buffer.vulkan_buffer(&host.owner) }?;
    assert_eq!(image.format, vk::Format::R8G8B8A8_UNORM);
    let layers =
        vk::ImageSubresourceLayers::default().aspect_mask(COLOR.aspect_mask).layer_count(1);
    let extent = vk::Extent3D { width: 1, height: 2, depth: 1 };
    let regions = [vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent)];
    let (device, source) = (&host.handles.device, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
    // SAFETY: `run` has brought the image into this layout, and the buffer holds both texels.
    host.run(image.raw, [image.layout, source, image.layout], |commands| unsafe {
        device.cmd_copy_image_to_buffer(commands, image.raw, source, raw_buffer, &regions);
    });
    host.clear_to_blue(image.raw, [image.layout; 2]);

    let mut frame = host.owner.frame();
    let (bytes, picture) = (frame.read_buffer(&buffer), frame.read(&texture));
    frame.submit()?;
    assert_eq!(bytes.wait()?, [RED, GREEN, [0; 4]].concat());
    assert_eq!(picture.wait()?.to_vec::<Texel>(), [BLUE; 2]);
    close(host.owner);
    Ok(())
}
