//! Finds out, by drawing one pixel, whether a driver resolves sRGB samples in linear light.
//!
//! Vulkan only recommends that it does. One sample of four is made white and the rest black: a
//! quarter of the light is stored as 137, and a quarter of the stored value as 64. The probe has a
//! queue and resources of its own, so the device that a user gets shows no trace of it.

use crate::command::submit::{self, Queue};
use crate::device::gpu::Gpu;
use crate::resource::resources::Resources;
use crate::resource::spirv;
use crate::window::surface::Surfaces;
use std::sync::{Mutex, PoisonError};
use upright_core::backend::{ColorTarget, PipelineDesc, PipelineId, ProgramDesc, Urgency};
use upright_core::command::{ClearColor, Command};
use upright_core::shader::{EntryPoint, Spirv, Stage};
use upright_core::step::{ColorAttachment, Load, Render, Step, Subimage, Submission};
use upright_core::{ColorMask, Format, ImageDesc, ImageUsage, RasterState, Rect, Result, Topology};

const FORMAT: Format = Format::Rgba8Srgb;
/// Every Vulkan device has this count for that format.
const SAMPLES: u32 = 4;

/// Like [`resolves_encoded_srgb`], but only once in the process for each of the system's drivers.
pub(crate) fn remembered(gpu: &Gpu) -> Result<bool> {
    static KNOWN: Mutex<Vec<([u32; 3], bool)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let properties = &gpu.physical.properties;
    let driver = [properties.vendor_id, properties.device_id, properties.driver_version];
    if let Some(&(_, answer)) = known.iter().find(|(it, _)| *it == driver) {
        return Ok(answer);
    }
    resolves_encoded_srgb(gpu).inspect(|&answer| known.push((driver, answer)))
}

pub(crate) fn resolves_encoded_srgb(gpu: &Gpu) -> Result<bool> {
    let (mut queue, mut resources) = submit::create(gpu)?;
    let red = draw(gpu, &mut queue, &mut resources);
    queue.destroy_all(gpu, &mut resources);
    gpu.usable()?;
    // Any other answer is not trusted, and the facade then resolves with a shader.
    Ok(red?.abs_diff(137) > 2)
}

fn draw(gpu: &Gpu, queue: &mut Queue, resources: &mut Resources) -> Result<u8> {
    let mut image = |samples, usage| {
        let desc = ImageDesc { samples, usage, ..ImageDesc::plain(FORMAT, [1, 1]) };
        let image = resources.images.create(gpu, &desc, "probe");
        image.map(|image| Subimage { image, level: 0, layer: 0, reinterpreted: false })
    };
    let (target, resolved) =
        (image(SAMPLES, ImageUsage::Transient)?, image(1, ImageUsage::Texture)?);
    let read = resources.reads.create(gpu, 4)?;
    let load = Load::Clear(ClearColor::Float([0.0; 4]));
    let mut submission = Submission::default();
    submission.colors.push(ColorAttachment {
        store_resolve: true,
        target,
        load,
        store: false,
        resolve: Some(resolved),
    });
    submission.stream.commands = vec![
        Command::Pipeline(pipeline(gpu, resources)?),
        Command::Draw { first: 0, count: 1, instances: 1, first_instance: 0 },
    ];
    submission.spans.push(0..2);
    let render = Render {
        inputs: 0..0,
        size: [1, 1],
        flipped: false,
        colors: 0..1,
        depth: None,
        spans: 0..1,
        has_lists: false,
        has_queries: false,
        writes_storage: false,
        views: 0..1,
    };
    submission.steps =
        vec![Step::Render(render), Step::ReadImage(resolved, Rect::covering([1, 1]), read)];
    let serial = queue.submit(gpu, resources, &mut Surfaces::default(), &submission)?;
    queue.retire(gpu, resources, serial)?;
    Ok(resources.reads.to_vec(read)?[0])
}

fn pipeline(gpu: &Gpu, resources: &mut Resources) -> Result<PipelineId> {
    let [vertex, fragment] = [Stage::Vertex, Stage::Fragment].map(|stage| EntryPoint {
        spirv: Some(Spirv {
            words: shader(stage),
            spilled: None,
            per_sample: false,
            can_turn: false,
            on_tile: None,
        }),
        ..EntryPoint::new("probe".into(), stage)
    });
    let desc =
        ProgramDesc { name: "probe", stages: &[&vertex, &fragment], groups: &[], uniform_bytes: 0 };
    let desc = PipelineDesc {
        name: "probe",
        program: resources.programs.create(gpu, &resources.bind_groups, &desc)?,
        vertex_buffers: &[],
        raster: RasterState {
            topology: Topology::Points,
            only_sample: Some(0),
            ..Default::default()
        },
        colors: &[ColorTarget { format: FORMAT, blend: None, mask: ColorMask::all() }],
        depth: None,
        samples: SAMPLES,
        flipped: false,
        views: 1,
        urgency: Urgency::Now,
    };
    resources.create_pipeline(gpu, &desc, std::iter::empty())
}

/// SPIR-V for a point of size 1 at (0, 0, 0, 1), or for the colour (1, 1, 1, 1).
fn shader(stage: Stage) -> Vec<u32> {
    let is_vertex = stage == Stage::Vertex;
    let [
        main,
        void,
        function,
        float,
        vector,
        float_out,
        vector_out,
        zero,
        one,
        value,
        result,
        size,
        label,
    ] = std::array::from_fn(|index| index as u32 + 1);
    let (name, output) = (u32::from_le_bytes(*b"main"), 3);
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, label + 1, 0];
    let mut op = |code, operands: &[u32]| spirv::write(&mut words, code, operands);
    op(17, &[1]); // OpCapability Shader
    op(14, &[0, 1]); // OpMemoryModel Logical GLSL450
    if is_vertex {
        op(15, &[0, main, name, 0, result, size]); // OpEntryPoint Vertex
        op(71, &[result, 11, 0]); // OpDecorate BuiltIn Position
        op(71, &[size, 11, 1]); // OpDecorate BuiltIn PointSize
    } else {
        op(15, &[4, main, name, 0, result]); // OpEntryPoint Fragment
        op(16, &[main, 7]); // OpExecutionMode OriginUpperLeft
        op(71, &[result, 30, 0]); // OpDecorate Location 0
    }
    op(19, &[void]); // OpTypeVoid
    op(33, &[function, void]); // OpTypeFunction
    op(22, &[float, 32]); // OpTypeFloat
    op(23, &[vector, float, 4]); // OpTypeVector
    op(32, &[float_out, output, float]); // OpTypePointer
    op(32, &[vector_out, output, vector]);
    op(43, &[float, zero, 0]); // OpConstant
    op(43, &[float, one, 1f32.to_bits()]);
    let xyz = if is_vertex { zero } else { one };
    op(44, &[vector, value, xyz, xyz, xyz, one]); // OpConstantComposite
    op(59, &[vector_out, result, output]); // OpVariable
    if is_vertex {
        op(59, &[float_out, size, output]);
    }
    op(54, &[void, main, 0, function]); // OpFunction
    op(248, &[label]); // OpLabel
    op(62, &[result, value]); // OpStore
    if is_vertex {
        op(62, &[size, one]);
    }
    op(253, &[]); // OpReturn
    op(56, &[]); // OpFunctionEnd
    words
}
