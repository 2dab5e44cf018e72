//! Windows, surfaces and swapchains that exist only here, over real images.

use crate::{Allocator, Image, LOADER, list, slice, with};
use ash::prelude::VkResult;
use ash::vk::{self, Handle, Result as Code, SurfaceTransformFlagsKHR as Transform};
use raw_window_handle as rwh;
use std::collections::{HashMap, VecDeque};
use std::ptr::NonNull;

const TURNS: [Transform; 4] =
    [Transform::IDENTITY, Transform::ROTATE_90, Transform::ROTATE_180, Transform::ROTATE_270];

/// A window for a shimmed device, and for no other: no server stands behind its handles.
pub struct MockWindow(());

impl MockWindow {
    /// # Safety
    /// The window is only given to devices that were opened through the shim.
    pub unsafe fn new() -> Self {
        Self(())
    }
}

impl rwh::HasDisplayHandle for MockWindow {
    fn display_handle(&self) -> Result<rwh::DisplayHandle<'_>, rwh::HandleError> {
        let raw = rwh::XcbDisplayHandle::new(Some(NonNull::dangling()), 0);
        // SAFETY: only the shim receives it, and never reads through it.
        Ok(unsafe { rwh::DisplayHandle::borrow_raw(raw.into()) })
    }
}

impl rwh::HasWindowHandle for MockWindow {
    fn window_handle(&self) -> Result<rwh::WindowHandle<'_>, rwh::HandleError> {
        let raw = rwh::XcbWindowHandle::new(std::num::NonZero::<u32>::MIN);
        // SAFETY: only the shim receives it, and never uses it.
        Ok(unsafe { rwh::WindowHandle::borrow_raw(raw.into()) })
    }
}

/// A picture that was presented.
#[derive(Clone, Debug)]
pub struct Shown {
    /// Which image of its swapchain it was in.
    pub index: u32,
    /// Width and height.
    pub size: [u32; 2],
    /// By how many clockwise quarter turns it was said to be turned already.
    pub turns: usize,
    /// How it was queued.
    pub mode: vk::PresentModeKHR,
    /// What its swapchain was made with.
    pub format: vk::SurfaceFormatKHR,
    /// How its alpha was to count.
    pub alpha: vk::CompositeAlphaFlagsKHR,
    /// How many images its swapchain had.
    pub images: usize,
    /// The stored bytes, top row first, in the order of the swapchain's format. A texel of 8 bytes
    /// takes two.
    pub texels: Vec<[u8; 4]>,
}

/// What every mock surface allows and answers, and what has been presented.
#[derive(Default)]
pub struct Screen {
    /// The only size allowed; `None` leaves it to the swapchain.
    pub size: Option<[u32; 2]>,
    /// The formats offered; none means `B8G8R8A8_UNORM`.
    pub formats: Vec<vk::Format>,
    /// The formats offered in other colour spaces than sRGB.
    pub other_formats: Vec<vk::SurfaceFormatKHR>,
    /// How alpha can count; by default it cannot.
    pub alphas: Option<vk::CompositeAlphaFlagsKHR>,
    /// Whether it keeps every image, as a hidden window may.
    pub is_hidden: bool,
    /// The nanoseconds that each acquire would have waited in vain while it was.
    pub waits_while_hidden: Vec<u64>,
    /// Whether the GPU seems to finish nothing until it is waited for.
    pub is_gpu_slow: bool,
    /// By how many clockwise quarter turns the screen is rotated.
    pub turns: usize,
    /// Whether an image is only ever given to a caller that waits for it.
    pub is_busy: bool,
    /// For each acquire that could wait, how many submits had come before it.
    pub submits_before_waits: Vec<usize>,
    /// How many submits there have been.
    pub submits: usize,
    /// The results of the next acquires. After those, they succeed.
    pub acquire_results: VecDeque<Code>,
    /// The results of the next presents.
    pub present_results: VecDeque<Code>,
    /// The images that the next acquires give. After those, they take turns.
    pub indices: VecDeque<u32>,
    /// The pictures so far.
    pub shown: Vec<Shown>,
    /// How many swapchains have been made.
    pub swapchains_made: u64,
    /// The rules of presentation that were broken.
    pub violations: Vec<&'static str>,
    swapchains: HashMap<vk::SwapchainKHR, Swapchain>,
}

struct Swapchain {
    device: ash::Device,
    queue: vk::Queue,
    size: [u32; 2],
    turns: usize,
    mode: vk::PresentModeKHR,
    format: vk::SurfaceFormatKHR,
    alpha: vk::CompositeAlphaFlagsKHR,
    images: Vec<vk::Image>,
    /// The semaphore that each image's last present waits on, until the image is acquired again.
    waits: Vec<vk::Semaphore>,
    acquired: Option<u32>,
    next: u32,
    memories: Vec<vk::DeviceMemory>,
    pool: vk::CommandPool,
    /// Presents copy their image here. Its memory is the last of `memories`.
    capture: vk::Buffer,
}

/// How many groups of four bytes a texel has.
fn words(format: vk::Format) -> u32 {
    if format == vk::Format::R16G16B16A16_SFLOAT { 2 } else { 1 }
}

impl Swapchain {
    /// Makes its objects through the loader, where the shim neither counts nor fails them.
    ///
    /// # Safety
    /// The arguments are those of `vkCreateSwapchainKHR`.
    unsafe fn new(device: vk::Device, info: &vk::SwapchainCreateInfoKHR) -> VkResult<Self> {
        let (instance, physical, family) =
            with(|shim| (shim.instance, shim.objects.physical, shim.objects.queue_family));
        let vk::Extent2D { width, height } = info.image_extent;
        let image_info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(info.image_format)
            .extent(info.image_extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(info.image_usage | vk::ImageUsageFlags::TRANSFER_SRC);
        let buffer_info = vk::BufferCreateInfo::default()
            .size(u64::from(width * height * 4 * words(info.image_format)))
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        // SAFETY: the handles are alive, and each object gets memory of a type that it allows.
        unsafe {
            let instance = ash::Instance::load(LOADER.static_fn(), instance);
            let device = ash::Device::load(instance.fp_v1_0(), device);
            let types = instance.get_physical_device_memory_properties(physical).memory_types;
            let mut memories = Vec::new();
            let mut allocate = |needs: vk::MemoryRequirements, flags| {
                let fits = |&index: &u32| {
                    needs.memory_type_bits >> index & 1 == 1
                        && types[index as usize].property_flags.contains(flags)
                };
                let info = vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index((0..32).find(fits).expect("a memory type"));
                device.allocate_memory(&info, None).inspect(|&memory| memories.push(memory))
            };
            let mut images = Vec::new();
            for _ in 0..info.min_image_count {
                let image = device.create_image(&image_info, None)?;
                let memory =
                    allocate(device.get_image_memory_requirements(image), Default::default())?;
                device.bind_image_memory(image, memory, 0)?;
                images.push(image);
            }
            let capture = device.create_buffer(&buffer_info, None)?;
            let needs = device.get_buffer_memory_requirements(capture);
            let memory = allocate(needs, vk::MemoryPropertyFlags::HOST_COHERENT)?;
            device.bind_buffer_memory(capture, memory, 0)?;
            let pool_info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            Ok(Self {
                queue: device.get_device_queue(family, 0),
                size: [width, height],
                turns: TURNS.iter().position(|it| *it == info.pre_transform).expect("a rotation"),
                mode: info.present_mode,
                format: vk::SurfaceFormatKHR {
                    format: info.image_format,
                    color_space: info.image_color_space,
                },
                alpha: info.composite_alpha,
                waits: vec![vk::Semaphore::null(); images.len()],
                images,
                acquired: None,
                next: 0,
                memories,
                pool: device.create_command_pool(&pool_info, None)?,
                capture,
                device,
            })
        }
    }

    /// # Safety
    /// The image is presentable once `waits`, which have signals pending, are signalled.
    unsafe fn capture(&self, index: u32, waits: &[vk::Semaphore]) -> VkResult<Shown> {
        let (device, image, [width, height]) =
            (&self.device, self.images[index as usize], self.size);
        let (color, all) = (vk::ImageAspectFlags::COLOR, vk::PipelineStageFlags::ALL_COMMANDS);
        let source = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
        let range = vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1);
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_READ)
            .old_layout(vk::ImageLayout::PRESENT_SRC_KHR)
            .new_layout(source)
            .image(image)
            .subresource_range(range.layer_count(1));
        let region = vk::BufferImageCopy::default()
            .image_subresource(
                vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1),
            )
            .image_extent(vk::Extent3D { width, height, depth: 1 });
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool);
        let (memory, stages) = (self.memories[self.images.len()], vec![all; waits.len()]);
        // SAFETY: the caller's promise. The buffer holds one image, and is read once it is idle.
        let texels = unsafe {
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            device.cmd_pipeline_barrier(
                commands[0],
                all,
                all,
                Default::default(),
                &[],
                &[],
                &[barrier],
            );
            device.cmd_copy_image_to_buffer(commands[0], image, source, self.capture, &[region]);
            device.end_command_buffer(commands[0])?;
            let batch =
                vk::SubmitInfo::default().wait_semaphores(waits).wait_dst_stage_mask(&stages);
            device.queue_submit(
                self.queue,
                &[batch.command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(self.queue)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
            let texels = slice(mapped.cast(), width * height * words(self.format.format)).to_vec();
            device.unmap_memory(memory);
            texels
        };
        let &Self { size, turns, mode, format, alpha, .. } = self;
        Ok(Shown { index, size, turns, mode, format, alpha, images: self.images.len(), texels })
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: destroying a swapchain requires that nothing uses its images any more.
        unsafe {
            self.images.iter().for_each(|&image| self.device.destroy_image(image, None));
            self.device.destroy_buffer(self.capture, None);
            self.device.destroy_command_pool(self.pool, None);
            self.memories.iter().for_each(|&memory| self.device.free_memory(memory, None));
        }
    }
}

impl Screen {
    fn require(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            self.violations.push(rule);
        }
    }

    fn swapchain(&mut self, raw: vk::SwapchainKHR) -> &mut Swapchain {
        self.swapchains.get_mut(&raw).expect("a live swapchain")
    }

    fn capabilities(&self) -> vk::SurfaceCapabilitiesKHR {
        let extent = |otherwise| {
            let [width, height] = self.size.unwrap_or([otherwise; 2]);
            vk::Extent2D { width, height }
        };
        vk::SurfaceCapabilitiesKHR::default()
            .min_image_count(2)
            .current_extent(extent(u32::MAX))
            .min_image_extent(extent(1))
            .max_image_extent(extent(4096))
            .max_image_array_layers(1)
            .supported_transforms(TURNS.into_iter().fold(Transform::empty(), |all, it| all | it))
            .current_transform(TURNS[self.turns])
            .supported_composite_alpha(self.alphas.unwrap_or(vk::CompositeAlphaFlagsKHR::OPAQUE))
            .supported_usage_flags(
                vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST,
            )
    }
}

fn succeeded(code: Code) -> bool {
    matches!(code, Code::SUCCESS | Code::SUBOPTIMAL_KHR)
}

hooks! {
    next = crate::real;

    fn vkCreateXcbSurfaceKHR(
        _instance: vk::Instance, _info: *const vk::XcbSurfaceCreateInfoKHR, _host: Allocator,
        out: *mut vk::SurfaceKHR,
    ) -> Code = |_| {
        *out = vk::SurfaceKHR::from_raw(1);
        Code::SUCCESS
    };
    fn vkDestroySurfaceKHR(_instance: vk::Instance, _surface: vk::SurfaceKHR, _host: Allocator)
    = |_| ();
    fn vkGetPhysicalDeviceSurfaceSupportKHR(
        _gpu: vk::PhysicalDevice, _family: u32, _surface: vk::SurfaceKHR, out: *mut vk::Bool32,
    ) -> Code = |_| {
        *out = vk::TRUE;
        Code::SUCCESS
    };
    fn vkGetPhysicalDeviceSurfaceCapabilitiesKHR(
        _gpu: vk::PhysicalDevice, _surface: vk::SurfaceKHR, out: *mut vk::SurfaceCapabilitiesKHR,
    ) -> Code = |_| {
        *out = with(|shim| shim.screen.capabilities());
        Code::SUCCESS
    };
    fn vkGetPhysicalDeviceSurfaceFormatsKHR(
        _gpu: vk::PhysicalDevice, _surface: vk::SurfaceKHR, count: *mut u32,
        out: *mut vk::SurfaceFormatKHR,
    ) -> Code = |_| {
        let mut formats = with(|shim| shim.screen.formats.clone());
        formats.extend(formats.is_empty().then_some(vk::Format::B8G8R8A8_UNORM));
        let mut offers: Vec<_> = formats.into_iter().map(|it| vk::SurfaceFormatKHR::default().format(it)).collect();
        offers.extend(with(|shim| shim.screen.other_formats.clone()));
        list(&offers, count, out)
    };
    fn vkGetPhysicalDeviceFormatProperties(
        gpu: vk::PhysicalDevice, format: vk::Format, out: *mut vk::FormatProperties,
    ) = |next| {
        next(gpu, format, out);
        // lavapipe blits into this format, but does not say so as GPUs' drivers do.
        if format == vk::Format::A2R10G10B10_UNORM_PACK32 {
            (*out).optimal_tiling_features |= vk::FormatFeatureFlags::BLIT_DST;
        }
    };
    fn vkGetPhysicalDeviceSurfacePresentModesKHR(
        _gpu: vk::PhysicalDevice, _surface: vk::SurfaceKHR, count: *mut u32,
        out: *mut vk::PresentModeKHR,
    ) -> Code = |_| list(&[vk::PresentModeKHR::FIFO, vk::PresentModeKHR::IMMEDIATE], count, out);

    fn vkCreateSwapchainKHR(
        device: vk::Device, info: *const vk::SwapchainCreateInfoKHR, _host: Allocator,
        out: *mut vk::SwapchainKHR,
    ) -> Code = |_| {
        let swapchain = Swapchain::new(device, &*info).expect("the mock swapchain's objects");
        with(|shim| {
            let (format, size, usage) = ((*info).image_format, swapchain.size, (*info).image_usage);
            let record = |&raw| Image { raw, format, size, levels: 1, layers: 1, samples: 1, usage, lazy: false };
            shim.images.extend(swapchain.images.iter().map(record));
            let screen = &mut shim.screen;
            let picture = if swapchain.turns % 2 == 1 { [size[1], size[0]] } else { size };
            let allowed = screen.size.is_none_or(|size| size == picture);
            screen.require(allowed, "a swapchain has a size that its surface does not allow");
            screen.swapchains_made += 1;
            *out = vk::SwapchainKHR::from_raw(screen.swapchains_made);
            screen.swapchains.insert(*out, swapchain);
        });
        Code::SUCCESS
    };
    fn vkDestroySwapchainKHR(_device: vk::Device, raw: vk::SwapchainKHR, _host: Allocator)
    = |_| drop(with(|shim| shim.screen.swapchains.remove(&raw)));
    fn vkGetSwapchainImagesKHR(
        _device: vk::Device, raw: vk::SwapchainKHR, count: *mut u32, out: *mut vk::Image,
    ) -> Code = |_| with(|shim| list(&shim.screen.swapchain(raw).images, count, out));

    fn vkAcquireNextImageKHR(
        _device: vk::Device, raw: vk::SwapchainKHR, timeout: u64, semaphore: vk::Semaphore,
        fence: vk::Fence, out: *mut u32,
    ) -> Code = |_| with(|shim| {
        let screen = &mut shim.screen;
        if screen.is_hidden {
            screen.waits_while_hidden.push(timeout);
            return if timeout > 0 { Code::TIMEOUT } else { Code::NOT_READY };
        } else if timeout > 0 {
            screen.submits_before_waits.push(screen.submits);
        } else if screen.is_busy || screen.acquire_results.front() == Some(&Code::TIMEOUT) {
            return Code::NOT_READY;
        }
        let code = screen.acquire_results.pop_front().unwrap_or(Code::SUCCESS);
        if succeeded(code) {
            let (chosen, it) = (screen.indices.pop_front(), screen.swapchain(raw));
            *out = chosen.unwrap_or(it.next);
            it.next = (*out + 1) % it.images.len() as u32;
            it.waits.get_mut(*out as usize).into_iter().for_each(|it| *it = vk::Semaphore::null());
            let signals = [semaphore];
            let batch = vk::SubmitInfo::default().signal_semaphores(&signals);
            it.device.queue_submit(it.queue, &[batch], fence).expect("a signal");
            let held = it.acquired.replace(*out);
            screen.require(held.is_none(), "an image was acquired and never presented");
        }
        code
    });
    fn vkGetFenceStatus(device: vk::Device, fence: vk::Fence) -> Code = |next| {
        if with(|shim| shim.screen.is_gpu_slow) { Code::NOT_READY } else { next(device, fence) }
    };
    fn vkQueueSubmit(queue: vk::Queue, count: u32, batches: *const vk::SubmitInfo, fence: vk::Fence)
    -> Code = |next| {
        with(|shim| shim.screen.submits += 1);
        for batch in slice(batches, count) {
            for signal in slice(batch.p_signal_semaphores, batch.signal_semaphore_count) {
                with(|shim| {
                    let screen = &mut shim.screen;
                    let free = screen.swapchains.values().all(|it| !it.waits.contains(signal));
                    screen.require(free, "a present semaphore was reused before its image came back");
                });
            }
        }
        next(queue, count, batches, fence)
    };
    fn vkQueuePresentKHR(_queue: vk::Queue, info: *const vk::PresentInfoKHR) -> Code
    = |_| with(|shim| {
        let (screen, index) = (&mut shim.screen, *(*info).p_image_indices);
        let waits = slice((*info).p_wait_semaphores, (*info).wait_semaphore_count);
        let swapchain = screen.swapchain(*(*info).p_swapchains);
        // A present that is refused still waits on its semaphores and gives up its image.
        let shown = swapchain.capture(index, waits).expect("a capture");
        swapchain.waits[index as usize] = waits[0];
        let held = swapchain.acquired.take();
        screen.require(held == Some(index), "an image was presented without being acquired");
        let code = screen.present_results.pop_front().unwrap_or(Code::SUCCESS);
        if succeeded(code) {
            screen.shown.push(shown);
        }
        code
    });
}
