//! The Vulkan objects that every scene shares. They last as long as the process.

use super::{Access, FORMAT, Layout, Stage};
use crate::Result;
use crate::scene::SpriteUniforms;
use ash::vk::{self, DescriptorType, MemoryPropertyFlags as Memory, ShaderStageFlags};
use std::io::Cursor;

pub const HOST_BYTES: usize = 1 << 20;
pub const MAX_DRAWS: usize = 100_000;
const UNIFORM_BYTES: u32 = size_of::<SpriteUniforms>() as u32;
const MAX_IMAGES: u32 = 512;

pub struct RawVulkan {
    pub name: String,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pub fence: vk::Fence,
    pub descriptors: vk::DescriptorPool,
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
    pub render_pass: vk::RenderPass,
    pub pipeline: vk::Pipeline,
    pub image_memory_type: u32,
    /// For uploads and readbacks.
    pub host: vk::Buffer,
    pub mapped: *mut u8,
    /// `None` where uniforms go by push constants.
    pub uniforms: Option<Uniforms>,
    _loader: ash::Entry,
}

/// A mapped buffer that a dynamic offset slides along.
pub struct Uniforms {
    pub set: vk::DescriptorSet,
    pub mapped: *mut u8,
    pub stride: usize,
}

impl RawVulkan {
    pub fn open(dynamic_offsets: bool) -> Result<Self> {
        // SAFETY: the system's loader is trusted, and each call gets this device's live handles.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&info, None)?;
            let rank = |&gpu: &_| match instance.get_physical_device_properties(gpu).device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => 0,
                vk::PhysicalDeviceType::CPU => 2,
                _ => 1,
            };
            let gpus = instance.enumerate_physical_devices()?;
            let gpu = gpus.into_iter().min_by_key(rank).ok_or("Vulkan has no device")?;
            let properties = instance.get_physical_device_properties(gpu);
            let families = instance.get_physical_device_queue_family_properties(gpu);
            let draws =
                |f: &vk::QueueFamilyProperties| f.queue_flags.contains(vk::QueueFlags::GRAPHICS);
            let family = families.iter().position(draws).ok_or("no queue draws")? as u32;
            let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(family);
            let queues = [queue.queue_priorities(&[1.0])];
            let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(gpu, &info.enabled_features(&features), None)?;

            let memory = instance.get_physical_device_memory_properties(gpu);
            let memory_type = |allowed: u32, flags: Memory| {
                (0..)
                    .zip(memory.memory_types_as_slice())
                    .find(|(i, kind)| allowed >> i & 1 == 1 && kind.property_flags.contains(flags))
                    .map(|(index, _)| index)
                    .ok_or("no memory type suits")
            };
            let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
            let mapped_buffer = |size: usize, usage, preferred: Memory| -> Result<(_, *mut u8)> {
                let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
                let buffer = device.create_buffer(&info, None)?;
                let needs = device.get_buffer_memory_requirements(buffer);
                let kind = memory_type(needs.memory_type_bits, visible | preferred)
                    .or_else(|_| memory_type(needs.memory_type_bits, visible))?;
                let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
                let memory = device.allocate_memory(&info.memory_type_index(kind), None)?;
                device.bind_buffer_memory(buffer, memory, 0)?;
                Ok((buffer, device.map_memory(memory, 0, needs.size, Default::default())?.cast()))
            };
            let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
            let (host, mapped) = mapped_buffer(HOST_BYTES, usage, Memory::empty())?;

            let (mut uniforms, mut uniforms_layout) = (None, None);
            if dynamic_offsets {
                let alignment = properties.limits.min_uniform_buffer_offset_alignment;
                let stride = (UNIFORM_BYTES as usize).next_multiple_of(alignment as usize);
                let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
                let (buffer, mapped) =
                    mapped_buffer(MAX_DRAWS * stride, usage, Memory::DEVICE_LOCAL)?;
                let (layout, set) = uniforms_set(&device, buffer)?;
                (uniforms, uniforms_layout) =
                    (Some(Uniforms { set, mapped, stride }), Some(layout));
            }

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None)?;
            let one =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let sizes = [DescriptorType::SAMPLED_IMAGE, DescriptorType::SAMPLER]
                .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: MAX_IMAGES });
            let sets =
                vk::DescriptorPoolCreateInfo::default().max_sets(MAX_IMAGES).pool_sizes(&sizes);
            let (set_layout, layout) = layouts(&device, uniforms_layout)?;
            let render_pass = render_pass(&device)?;
            Ok(Self {
                name: properties.device_name_as_c_str()?.to_string_lossy().into(),
                queue: device.get_device_queue(family, 0),
                commands: device.allocate_command_buffers(&one)?[0],
                fence: device.create_fence(&Default::default(), None)?,
                descriptors: device.create_descriptor_pool(&sets, None)?,
                pipeline: pipeline(&device, layout, render_pass, dynamic_offsets)?,
                mapped,
                uniforms,
                device,
                pool,
                set_layout,
                layout,
                render_pass,
                image_memory_type: memory_type(!0, Memory::DEVICE_LOCAL)?,
                host,
                _loader: loader,
            })
        }
    }
}

fn uniforms_set(
    device: &ash::Device,
    buffer: vk::Buffer,
) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
    let ty = DescriptorType::UNIFORM_BUFFER_DYNAMIC;
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1);
    let bindings = [binding.stage_flags(ShaderStageFlags::VERTEX)];
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
    let range = [vk::DescriptorBufferInfo { buffer, offset: 0, range: UNIFORM_BYTES.into() }];
    // SAFETY: each description is valid, and the buffer is for uniforms and holds the range.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layouts = [device.create_descriptor_set_layout(&info, None)?];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = device.create_descriptor_pool(&info, None)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
        let set = device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty);
        device.update_descriptor_sets(&[write.buffer_info(&range)], &[]);
        Ok((layouts[0], set))
    }
}

fn layouts(
    device: &ash::Device,
    uniforms: Option<vk::DescriptorSetLayout>,
) -> Result<(vk::DescriptorSetLayout, vk::PipelineLayout)> {
    let binding = |binding, kind| {
        let entry = vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_count(1);
        entry.descriptor_type(kind).stage_flags(ShaderStageFlags::FRAGMENT)
    };
    let size = UNIFORM_BYTES;
    let pushed = [vk::PushConstantRange { stage_flags: ShaderStageFlags::VERTEX, offset: 0, size }];
    // SAFETY: each description is valid, and names only what was just made.
    unsafe {
        let info = vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE);
        let nearest = [device.create_sampler(&info, None)?];
        let bindings = [
            binding(0, DescriptorType::SAMPLED_IMAGE),
            binding(1, DescriptorType::SAMPLER).immutable_samplers(&nearest),
        ];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let mut sets = vec![device.create_descriptor_set_layout(&info, None)?];
        sets.extend(uniforms);
        let pushed = &pushed[..uniforms.is_none().into()];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        Ok((sets[0], device.create_pipeline_layout(&info.push_constant_ranges(pushed), None)?))
    }
}

/// Clears its target and leaves it ready to sample, so that a frame needs no barrier call.
fn render_pass(device: &ash::Device) -> Result<vk::RenderPass> {
    let attachments = [vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .initial_layout(Layout::GENERAL)
        .final_layout(Layout::GENERAL)];
    let colors = [vk::AttachmentReference::default().layout(Layout::GENERAL)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let write = vk::SubpassDependency::default()
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Stage::FRAGMENT_SHADER)
        .dst_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .dst_access_mask(Access::COLOR_ATTACHMENT_WRITE);
    let read = vk::SubpassDependency::default()
        .dst_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(Stage::FRAGMENT_SHADER)
        .dst_access_mask(Access::SHADER_READ);
    let dependencies = [write, read];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: the description is valid.
    Ok(unsafe { device.create_render_pass(&info.dependencies(&dependencies), None) }?)
}

fn pipeline(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    render_pass: vk::RenderPass,
    dynamic_offsets: bool,
) -> Result<vk::Pipeline> {
    let spirv: &[u8] = match dynamic_offsets {
        true => include_bytes!(concat!(env!("OUT_DIR"), "/buffered.spv")),
        false => include_bytes!(concat!(env!("OUT_DIR"), "/pushed.spv")),
    };
    let words = ash::util::read_spv(&mut Cursor::new(spirv))?;
    let info = vk::ShaderModuleCreateInfo::default().code(&words);
    // SAFETY: the build script validated the module.
    let module = unsafe { device.create_shader_module(&info, None) }?;
    let stage = vk::PipelineShaderStageCreateInfo::default().module(module);
    let stages = [
        stage.stage(ShaderStageFlags::VERTEX).name(c"vertex"),
        stage.stage(ShaderStageFlags::FRAGMENT).name(c"fragment"),
    ];
    let vertices = Default::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let colors = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertices)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .render_pass(render_pass);
    // SAFETY: the layout and the pass match the shaders.
    let made =
        unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(made.map_err(|(_, error)| error)?[0])
}
