//! Checks shader stages against each other, their vertex buffers and the device.

use upright_core::shader::{Binding, BindingKind, Block, EntryPoint, Member, Slot, Stage, Varying};
use upright_core::{
    Backend, Capability, Caps, Error, MAX_VERTEX_BUFFERS, Result, VertexLayout, ensure, error,
};

/// What a pipeline's stages use between them.
pub(crate) struct Interface {
    pub bindings: Vec<Binding>,
    pub pairs: Vec<(Slot, Slot)>,
    pub uniform_size: u32,
}

pub(crate) fn link(caps: &Caps, stages: &[&EntryPoint]) -> Result<Interface> {
    let mut interface = Interface { bindings: Vec::new(), pairs: Vec::new(), uniform_size: 0 };
    for stage in stages {
        check_stage(caps, stage)?;
        for mut binding in stage.bindings.iter().cloned() {
            if let (BindingKind::Uniform { size }, Some(block)) =
                (&mut binding.kind, &binding.block)
            {
                *size = needed_bytes(block);
            }
            match interface.bindings.binary_search_by_key(&binding.slot, |known| known.slot) {
                Ok(index) => unite(&mut interface.bindings[index], &binding)?,
                Err(index) => interface.bindings.insert(index, binding),
            }
        }
        for pair in &stage.sampled_pairs {
            if let Err(index) = interface.pairs.binary_search(pair) {
                interface.pairs.insert(index, *pair);
            }
        }
        let size = stage.uniforms.as_ref().map_or(0, needed_bytes);
        interface.uniform_size = interface.uniform_size.max(size);
    }
    if let [vertex, fragment] = stages {
        super::shader::check_names(vertex, fragment)?;
        for input in &fragment.inputs {
            let output = vertex.outputs.iter().find(|output| output.location == input.location);
            ensure!(
                output == Some(input),
                Shader,
                "at location {}, fragment shader \"{}\" reads {} but vertex shader \"{}\" writes \
                 {}",
                input.location,
                fragment.name,
                describe(Some(input)),
                vertex.name,
                describe(output)
            );
        }
    }
    check_counts(caps, &interface)?;
    Ok(interface)
}

/// A block's size without the padding at its end, which Rust's structs lack. Drivers round what
/// they are given up to 16 bytes, so it reaches into the last 16.
fn needed_bytes(block: &Block) -> u32 {
    let ends = block.members.iter().map(|member| member.offset + member.size);
    ends.fold(block.size.min((block.size.saturating_sub(1) & !15) + 4), u32::max)
}

/// Says where a block's members lie, after a message about its size.
#[cold]
pub(crate) fn with_layout(error: Error, block: Option<&Block>) -> Error {
    const MOST_SHOWN: usize = 16;
    let Some(Block { members, .. }) = block else { return error };
    let mut text = format!("{error}; lay the value out as the shader does:");
    for Member { name, offset, size } in members.iter().take(MOST_SHOWN) {
        text += &format!(" \"{name}\" at {offset}..{},", offset + size);
    }
    let rest = if members.len() > MOST_SHOWN { " and more" } else { "" };
    Error::new(error.kind(), format_args!("{}{rest}", text.trim_end_matches(',')))
}

pub(crate) fn describe(varying: Option<&Varying>) -> String {
    varying.map_or("nothing".into(), |Varying { scalar, components, flat, linear, .. }| {
        let how = if *flat {
            ", flat,"
        } else if *linear {
            ", without perspective,"
        } else {
            ""
        };
        format!("{components} x {scalar:?}{how}")
    })
}

fn unite(known: &mut Binding, other: &Binding) -> Result<()> {
    known.count = known.count.max(other.count);
    known.loads_levels |= other.loads_levels;
    known.at_own_pixel &= other.at_own_pixel;
    match (&mut known.kind, other.kind) {
        (BindingKind::Uniform { size }, BindingKind::Uniform { size: other }) => {
            *size = other.max(*size)
        }
        (
            BindingKind::Storage { size, writable },
            BindingKind::Storage { size: other, writable: also },
        ) => {
            (*size, *writable) = (other.max(*size), also || *writable);
        }
        (kind, other) => {
            let Slot { group, binding } = known.slot;
            ensure!(
                *kind == other,
                Shader,
                "the stages declare group {group}, binding {binding} as {kind} and as {other}"
            );
        }
    }
    Ok(())
}

fn check_stage(caps: &Caps, stage: &EntryPoint) -> Result<()> {
    let (name, limits) = (&stage.name, &caps.limits);
    for need in stage.needs.iter().filter(|need| !caps.has(**need)) {
        caps.require(*need, &format!("the shader \"{name}\""))?;
    }
    let has_code = match caps.backend {
        Backend::Vulkan => stage.spirv.is_some(),
        Backend::Gl => stage.glsl.is_some(),
    };
    ensure!(
        has_code,
        Shader,
        "\"{name}\" was compiled without code for {:?}; compile it for this target",
        caps.backend
    );
    for binding in &stage.bindings {
        if let BindingKind::StorageTexture { format, .. } = binding.kind {
            ensure!(
                caps.format(format).storage,
                Format,
                "this device cannot use {format:?} for storage"
            );
        }
    }
    let most = match stage.stage {
        Stage::Vertex => limits.varyings,
        Stage::Fragment => limits.color_buffers,
        Stage::Compute if Capability::Compute.is_possible() => return check_workgroup(caps, stage),
        Stage::Compute => return Ok(()),
    };
    let highest = stage.outputs.last().map_or(0, |varying| varying.location);
    ensure!(
        highest < most,
        Limit,
        "\"{name}\" writes location {highest}; this device has 0..{most}"
    );
    Ok(())
}

fn check_workgroup(caps: &Caps, stage: &EntryPoint) -> Result<()> {
    let (size, limits) = (stage.workgroup_size, &caps.limits);
    let invocations = size.iter().fold(1, |product: u32, side| product.saturating_mul(*side));
    ensure!(
        invocations <= limits.workgroup_invocations
            && size.iter().zip(limits.workgroup_size).all(|(side, most)| *side <= most)
            && stage.workgroup_bytes <= limits.workgroup_bytes,
        Limit,
        "a workgroup of {size:?} with {} bytes is over this device's {:?}, {} invocations and {} \
         bytes",
        stage.workgroup_bytes,
        limits.workgroup_size,
        limits.workgroup_invocations,
        limits.workgroup_bytes
    );
    Ok(())
}

fn check_counts(caps: &Caps, interface: &Interface) -> Result<()> {
    let limits = &caps.limits;
    let mut counts = [
        ("textures", 0_u32, limits.textures),
        ("uniform buffers", 0, limits.uniform_buffers),
        ("storage buffers", 0, limits.storage_buffers),
        ("storage textures", 0, limits.storage_textures),
    ];
    for Binding { name, slot, kind, count, .. } in &interface.bindings {
        let (index, bytes, most) = match *kind {
            BindingKind::Texture { .. } => {
                let count_of = |slot| {
                    interface.bindings.iter().find(|it| it.slot == slot).map_or(1, |it| it.count)
                };
                let pairs = interface.pairs.iter().filter(|pair| pair.0 == *slot);
                let samplers = pairs.map(|pair| count_of(pair.1)).fold(0, u32::saturating_add);
                counts[0].1 = samplers.max(1).saturating_mul(*count).saturating_add(counts[0].1);
                continue;
            }
            BindingKind::Uniform { size } => (1, size, limits.uniform_block_bytes),
            BindingKind::Storage { size, .. } => (2, size, limits.storage_block_bytes),
            BindingKind::StorageTexture { .. } => (3, 0, 0),
            BindingKind::Sampler { .. } => continue,
        };
        ensure!(
            bytes <= most,
            Limit,
            "block \"{name}\" has {bytes} bytes; this device allows {most}"
        );
        counts[index].1 = counts[index].1.saturating_add(*count);
    }
    for (what, count, most) in counts {
        ensure!(count <= most, Limit, "the shaders use {count} {what}; this device allows {most}");
    }
    Ok(())
}

/// The layouts, with only the attributes that the shader reads.
pub(crate) fn used_vertex_buffers(
    caps: &Caps,
    shader: &EntryPoint,
    layouts: &[VertexLayout],
) -> Result<Vec<VertexLayout>> {
    let limits = &caps.limits;
    ensure!(
        layouts.len() <= MAX_VERTEX_BUFFERS,
        Limit,
        "{} vertex buffers are more than {MAX_VERTEX_BUFFERS}",
        layouts.len()
    );
    let (mut locations, longest) = (0u64, limits.vertex_stride.min(2048));
    for VertexLayout { stride, attributes, .. } in layouts {
        ensure!(
            stride.is_multiple_of(4) && (4..=longest).contains(stride),
            Invalid,
            "a vertex stride of {stride} is no multiple of 4 in 4..={longest}"
        );
        for attribute in attributes {
            let (location, offset, most) =
                (attribute.location, attribute.offset, limits.vertex_attributes.min(64));
            ensure!(
                location < most,
                Limit,
                "vertex location {location} is outside this device's 0..{most}"
            );
            ensure!(
                locations & 1 << location == 0,
                Invalid,
                "vertex location {location} is given twice"
            );
            locations |= 1 << location;
            ensure!(
                offset.is_multiple_of(attribute.format.bytes().min(4))
                    && offset.saturating_add(attribute.format.bytes()) <= *stride,
                Invalid,
                "vertex location {location}, at offset {offset}, must start at a multiple of 4, or \
                 of its size if that is less, and end within the stride of {stride}"
            );
        }
    }
    for &Varying { location, scalar, .. } in &shader.inputs {
        let mut attributes = layouts.iter().flat_map(|layout| &layout.attributes);
        let given =
            attributes.find(|attribute| attribute.location == location).ok_or_else(|| {
                error!(
                    Shader,
                    "the shader reads vertex location {location}, which no buffer gives; add it \
                 with vertices(..)"
                )
            })?;
        let given = given.format.scalar();
        ensure!(
            given == scalar,
            Shader,
            "the shader reads vertex location {location} as {scalar:?}, but it is {given:?}"
        );
    }
    let mut used = layouts.to_vec();
    for layout in &mut used {
        layout
            .attributes
            .retain(|given| shader.inputs.iter().any(|input| input.location == given.location));
    }
    Ok(used)
}
