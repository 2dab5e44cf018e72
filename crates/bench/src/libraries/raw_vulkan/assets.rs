//! A scene's resources in raw Vulkan.

use super::device::{Mapped, Owner};
use super::pipelines::{Compiler, DEPTH_FORMAT, FORMAT, Pipeline, render_pass, uniform_stages};
use crate::player::{FRAMES_IN_FLIGHT, Result};
use crate::scene::{self, Call, Depth, Image, Op, Resource, Role, Scene};
use crate::wgsl::Form;
use ash::vk::{self, DescriptorType as Type, MemoryPropertyFlags as Memory};
use std::collections::HashMap;

/// The frames in flight, and the one being recorded.
pub const SLOTS: usize = FRAMES_IN_FLIGHT + 1;

#[derive(Clone, Copy, Default)]
pub struct Surface {
    pub image: vk::Image,
    pub whole: vk::ImageSubresourceRange,
    pub extent: vk::Extent2D,
    pub framebuffer: vk::Framebuffer,
    pub render_pass: vk::RenderPass,
    view: vk::ImageView,
}

#[derive(Clone, Copy)]
pub struct Mesh {
    pub vertices: u64,
    pub indices: u64,
    pub index_type: vk::IndexType,
    pub count: u32,
}

/// The parts of the arena that a dynamic offset slides along.
#[derive(Clone, Copy)]
pub struct Uniforms {
    pub set: vk::DescriptorSet,
    pub starts: [u64; SLOTS],
    pub alignment: usize,
}

pub struct Assets {
    /// The scene's images, and then the depth that any has of its own.
    pub images: Vec<Surface>,
    pub arena: Mapped,
    /// Where each buffer is in the arena, in each slot.
    pub offsets: Vec<[u64; SLOTS]>,
    /// By buffer, the copies of indices that indirect draws use. lavapipe 22 ignores the offset of
    /// an index buffer in those, so they cannot be parts of the arena.
    pub apart: Vec<Option<vk::Buffer>>,
    pub meshes: Vec<Mesh>,
    /// Each with its number.
    pub groups: Vec<(u32, [vk::DescriptorSet; SLOTS])>,
    pub pipelines: Vec<Pipeline>,
    /// `None` where uniforms go by push constants.
    pub uniforms: Option<Uniforms>,
}

pub fn index_type(buffer: &scene::Buffer) -> vk::IndexType {
    let is_narrow = buffer.role == Role::Indices { width: 2 };
    if is_narrow { vk::IndexType::UINT16 } else { vk::IndexType::UINT32 }
}

/// Makes images that share one allocation.
fn images(owner: &Owner<'_>, all: &[Image]) -> Result<Vec<Surface>> {
    use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage, ImageViewType as View};
    let (device, mut made) = (&owner.gpu.device, Vec::new());
    let mut total = vk::MemoryRequirements { size: 1, alignment: 1, memory_type_bits: !0 };
    for desc in all {
        let extent = vk::Extent2D { width: desc.side, height: desc.side };
        let (format, aspect, usage) = match (desc.depth, &desc.pixels) {
            (Depth::Only, _) => (DEPTH_FORMAT, Aspect::DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT),
            (_, None) => (FORMAT, Aspect::COLOR, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC),
            (_, Some(_)) => (FORMAT, Aspect::COLOR, Usage::TRANSFER_DST),
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(desc.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::SAMPLED);
        // SAFETY: the description is valid.
        let (image, needs) = unsafe {
            let image = owner.keep(device.create_image(&info, None))?;
            (image, device.get_image_memory_requirements(image))
        };
        let offset = total.size.next_multiple_of(needs.alignment);
        total.size = offset + needs.size;
        total.memory_type_bits &= needs.memory_type_bits;
        let whole = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1);
        let whole = whole.layer_count(desc.layers);
        made.push((Surface { image, whole, extent, ..Default::default() }, format, offset));
    }
    let memory = owner.allocate(total, &[Memory::DEVICE_LOCAL])?;
    let bind = |(surface, format, offset): (Surface, _, _)| {
        let kind = if surface.whole.layer_count > 1 { View::TYPE_2D_ARRAY } else { View::TYPE_2D };
        let info = vk::ImageViewCreateInfo::default().image(surface.image).format(format);
        let info = info.view_type(kind).subresource_range(surface.whole);
        // SAFETY: the memory suits the image, and has room for it there.
        unsafe {
            device.bind_image_memory(surface.image, memory, offset)?;
            Ok(Surface { view: owner.keep(device.create_image_view(&info, None))?, ..surface })
        }
    };
    made.into_iter().map(bind).collect()
}

/// The scene's images with their framebuffers, and then those of their own depth.
fn surfaces(owner: &Owner<'_>, scene: &Scene) -> Result<Vec<Surface>> {
    let own = scene.images.iter().filter(|image| image.depth == Depth::Own);
    let own = own.map(|image| Image { depth: Depth::Only, ..image.clone() });
    let mut all = images(owner, &scene.images.iter().cloned().chain(own).collect::<Vec<_>>())?;
    let (mut own, mut passes) = (scene.images.len().., Vec::<(Depth, _)>::new());
    for (index, image) in scene.images.iter().enumerate().filter(|(_, it)| it.pixels.is_none()) {
        let known = passes.iter().find(|(depth, _)| *depth == image.depth);
        let pass = known.map_or_else(|| render_pass(owner, image.depth), |known| Ok(known.1))?;
        passes.push((image.depth, pass));
        let depth = match image.depth {
            Depth::None | Depth::Only => None,
            Depth::Own => own.next(),
            Depth::Of(other) => Some(other),
        };
        let views: Vec<_> = [index].into_iter().chain(depth).map(|it| all[it].view).collect();
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let info = info.width(image.side).height(image.side).layers(1);
        // SAFETY: the views suit the pass.
        all[index].framebuffer =
            owner.keep(unsafe { owner.gpu.device.create_framebuffer(&info, None) })?;
        all[index].render_pass = pass;
    }
    Ok(all)
}

/// One descriptor, as its set's layout has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Binding(Type, vk::ShaderStageFlags, Option<vk::Sampler>);

/// Makes descriptor sets, and one layout for those that are alike.
struct Describer<'a> {
    owner: &'a Owner<'a>,
    pool: vk::DescriptorPool,
    layouts: HashMap<Vec<Binding>, vk::DescriptorSetLayout>,
}

type Descriptor = (Binding, vk::DescriptorImageInfo, vk::DescriptorBufferInfo);

impl<'a> Describer<'a> {
    fn new(owner: &'a Owner<'a>, sets: u32) -> Result<Self> {
        let buffers = [Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER];
        let types = buffers.into_iter().chain([Type::SAMPLED_IMAGE, Type::SAMPLER]);
        let size = |ty| vk::DescriptorPoolSize { ty, descriptor_count: 3 * sets };
        let sizes: Vec<_> = types.map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
        // SAFETY: the description is valid.
        let pool = owner.keep(unsafe { owner.gpu.device.create_descriptor_pool(&info, None) })?;
        Ok(Self { owner, pool, layouts: HashMap::new() })
    }

    fn layout(&mut self, bindings: Vec<Binding>) -> Result<vk::DescriptorSetLayout> {
        if let Some(&known) = self.layouts.get(&bindings) {
            return Ok(known);
        }
        let mut entries = Vec::new();
        for (binding, Binding(kind, stages, sampler)) in (0..).zip(&bindings) {
            let entry =
                vk::DescriptorSetLayoutBinding::default().binding(binding).stage_flags(*stages);
            let entry = entry.descriptor_type(*kind).descriptor_count(1);
            entries.push(sampler.map_or(entry, |_| entry.immutable_samplers(sampler.as_slice())));
        }
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
        // SAFETY: the samplers are this device's.
        let made = unsafe { self.owner.gpu.device.create_descriptor_set_layout(&info, None) };
        let layout = self.owner.keep(made)?;
        Ok(*self.layouts.entry(bindings).or_insert(layout))
    }

    fn set(&mut self, all: &[Descriptor]) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
        let (layouts, device) =
            ([self.layout(all.iter().map(|it| it.0).collect())?], &self.owner.gpu.device);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.pool);
        // SAFETY: the pool has room, and each write has the type of its binding.
        unsafe {
            let set = device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
            for (binding, &(Binding(kind, ..), image, buffer)) in (0..).zip(all) {
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
                let (write, image, buffer) = (write.descriptor_type(kind), [image], [buffer]);
                match kind {
                    Type::SAMPLER => {}
                    Type::SAMPLED_IMAGE => {
                        device.update_descriptor_sets(&[write.image_info(&image)], &[])
                    }
                    _ => device.update_descriptor_sets(&[write.buffer_info(&buffer)], &[]),
                }
            }
            Ok((layouts[0], set))
        }
    }
}

/// Fills the arena. Returns where each buffer is, and where each slot has so many spare bytes.
fn arena(
    owner: &Owner<'_>,
    scene: &Scene,
    spare: usize,
) -> Result<(Mapped, Vec<[u64; SLOTS]>, [u64; SLOTS])> {
    use vk::BufferUsageFlags as Usage;
    let mut is_refilled = vec![false; scene.buffers.len()];
    for op in scene.frames.iter().flatten() {
        if let Op::WriteBuffer { buffer, .. } = *op {
            is_refilled[buffer] = true;
        }
    }
    let mut end = 0;
    let mut place = |bytes: usize, is_refilled: bool| {
        let (start, size) = (end, bytes.next_multiple_of(256) as u64);
        let offsets: [u64; SLOTS] =
            std::array::from_fn(|slot| start + if is_refilled { slot as u64 * size } else { 0 });
        end = offsets[SLOTS - 1] + size;
        offsets
    };
    let buffers = scene.buffers.iter().zip(is_refilled);
    let offsets: Vec<_> = buffers.map(|(it, refilled)| place(it.bytes.len(), refilled)).collect();
    let spare = place(spare, true);
    let drawn = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::INDIRECT_BUFFER;
    let usage = drawn | Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER;
    let arena = owner.mapped(end as usize, usage, Memory::DEVICE_LOCAL)?;
    for (buffer, offsets) in scene.buffers.iter().zip(&offsets) {
        // SAFETY: the arena is new.
        unsafe { arena.write(offsets[0] as usize, &buffer.bytes) };
    }
    Ok((arena, offsets, spare))
}

fn indices_apart(owner: &Owner<'_>, scene: &Scene) -> Result<Vec<Option<vk::Buffer>>> {
    let mut apart = vec![None; scene.buffers.len()];
    if scene.buffers.iter().any(|buffer| buffer.role == Role::Arguments) {
        for call in scene.frames.iter().flat_map(|ops| scene::calls(ops)) {
            if let Call::Indices(index) = call
                && apart[index].is_none()
            {
                let (bytes, usage) =
                    (&scene.buffers[index].bytes, vk::BufferUsageFlags::INDEX_BUFFER);
                let copy = owner.mapped(bytes.len(), usage, Memory::DEVICE_LOCAL)?;
                // SAFETY: the buffer is new.
                unsafe { copy.write(0, bytes) };
                apart[index] = Some(copy.buffer);
            }
        }
    }
    Ok(apart)
}

impl Assets {
    pub fn new(owner: &Owner<'_>, scene: &Scene) -> Result<Self> {
        let (gpu, images) = (owner.gpu, surfaces(owner, scene)?);
        let alignment = gpu.limits.min_uniform_buffer_offset_alignment as usize;
        let range = if gpu.form == Form::Buffered { scene.most_uniform_bytes() } else { 0 };
        let span = scene.most(|ops| scene::uniform_span(ops, alignment)) + range as usize;
        let (arena, offsets, starts) = arena(owner, scene, if range > 0 { span } else { 0 })?;

        let repeating = vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE);
        let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let comparing = repeating.address_mode_u(clamp).address_mode_v(clamp).compare_enable(true);
        // SAFETY: the descriptions are valid.
        let [nearest, comparison] = unsafe {
            let comparison =
                gpu.device.create_sampler(&comparing.compare_op(vk::CompareOp::LESS), None);
            [owner.keep(gpu.device.create_sampler(&repeating, None))?, owner.keep(comparison)?]
        };
        let (fragment, stages) = (vk::ShaderStageFlags::FRAGMENT, uniform_stages(scene));
        let part = |kind, offset, range| {
            let buffer = vk::DescriptorBufferInfo { buffer: arena.buffer, offset, range };
            (Binding(kind, stages, None), Default::default(), buffer)
        };
        let descriptor = |resource: &Resource, slot: usize| -> Descriptor {
            let sampled = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
            let (kind, sampler, image) = match *resource {
                Resource::Buffer(index) => {
                    let scene::Buffer { role, bytes } = &scene.buffers[index];
                    let is_uniform = *role == Role::Uniform;
                    let kind = if is_uniform { Type::UNIFORM_BUFFER } else { Type::STORAGE_BUFFER };
                    return part(kind, offsets[index][slot], bytes.len() as u64);
                }
                Resource::Image(it) => {
                    (Type::SAMPLED_IMAGE, None, sampled.image_view(images[it].view))
                }
                Resource::Nearest => (Type::SAMPLER, Some(nearest), sampled),
                Resource::Comparison => (Type::SAMPLER, Some(comparison), sampled),
            };
            (Binding(kind, fragment, sampler), image, Default::default())
        };
        let mut describer = Describer::new(owner, (SLOTS * scene.groups.len()) as u32 + 1)?;
        let (mut layouts, mut groups) = (Vec::new(), Vec::new());
        for group in &scene.groups {
            let mut set = |slot| {
                describer
                    .set(&group.resources.iter().map(|it| descriptor(it, slot)).collect::<Vec<_>>())
            };
            let (layout, first) = set(0)?;
            let mut sets = [first; SLOTS];
            let moves =
                |it: &_| matches!(*it, Resource::Buffer(it) if offsets[it][0] != offsets[it][1]);
            for slot in (1..SLOTS).filter(|_| group.resources.iter().any(moves)) {
                sets[slot] = set(slot)?.1;
            }
            layouts.push(layout);
            groups.push((group.number, sets));
        }
        let sliding = || describer.set(&[part(Type::UNIFORM_BUFFER_DYNAMIC, 0, range.into())]);
        let (sliding_layout, set) = (range > 0).then(sliding).transpose()?.unzip();

        let empty = describer.layout(Vec::new())?;
        let compiler = Compiler { owner, scene, layouts: &layouts, empty, offsets: sliding_layout };
        let pipeline = |it: &scene::Pipeline| compiler.pipeline(it, images[it.target].render_pass);
        let mesh = |mesh: &scene::Mesh| Mesh {
            vertices: offsets[mesh.vertices][0],
            indices: offsets[mesh.indices][0],
            index_type: index_type(&scene.buffers[mesh.indices]),
            count: mesh.count,
        };
        Ok(Self {
            pipelines: scene.pipelines.iter().map(pipeline).collect::<Result<_>>()?,
            meshes: scene.meshes.iter().map(mesh).collect(),
            uniforms: set.map(|set| Uniforms { set, starts, alignment }),
            apart: indices_apart(owner, scene)?,
            images,
            arena,
            offsets,
            groups,
        })
    }
}
