//! Devices with no more than Vulkan 1.1 promises.

use crate::kit::*;
use crate::scene::Scene;
use ash::{ext, khr};
use upright::{
    Buffer, Capability, Compare, Depth, DepthResolveMode, ErrorKind, Pipeline, RenderTarget, Result,
};
use upright_vulkan_shim::Disguise;

const BARE: Disguise = Disguise {
    lazy_memory: false,
    vulkan_1_1: true,
    vendor: Some(0xFFFF),
    model: None,
    driver: None,
    ignores_srgb: false,
    single_indirect_draws: true,
    memory_bytes: None,
    hidden_extensions: &[
        khr::create_renderpass2::NAME,
        khr::depth_stencil_resolve::NAME,
        khr::image_format_list::NAME,
        khr::shader_float16_int8::NAME,
        khr::line_rasterization::NAME,
        ext::line_rasterization::NAME,
        ext::descriptor_indexing::NAME,
        ext::load_store_op_none::NAME,
        ext::extended_dynamic_state::NAME,
        ext::extended_dynamic_state3::NAME,
    ],
    least_limits: true,
    weak_barriers: false,
    withholds_cache: false,
    highest_constant: None,
};

#[test]
fn the_scene_draws_on_a_bare_device() -> Result<()> {
    let mut device = open(BARE)?;
    assert!(device.caps().driver.starts_with("Vulkan 1.1."));
    Scene::new(&device)?.check(&mut device)?;
    close(device);
    Ok(())
}

#[test]
fn depth_resolves_with_and_without_the_extension() -> Result<()> {
    use DepthResolveMode::{Max, Min, Sample0};
    for disguise in [BARE, Disguise { hidden_extensions: &[], ..BARE }] {
        let mut device = open(disguise)?;
        let native = disguise.hidden_extensions.is_empty();
        assert_eq!(device.caps().has(Capability::StencilResolve), native);
        let painter = painter().depth(Depth::write(Compare::Less)).build(&device)?;
        // Of four standard samples, the first is in the left half of its pixel.
        for (mode, middle) in [(Min, 0.25), (Max, 1.0), (Sample0, 0.25)] {
            let target = RenderTarget::sized(3, 1).samples(4).depth_texture(true);
            let target = target.depth_resolve_mode(mode).build(&device)?;
            let mut pass = clearing(&target)?;
            pass.set_clear_depth(1.0)?;
            let mut frame = device.frame();
            frame.run(&pass, |draw| paint(draw, &painter, [0.0, 0.0, 0.5, 1.0], RED, 0.25));
            let depth = frame.read_depth(&target);
            frame.submit()?;
            assert_eq!(depth.wait()?.to_vec::<f32>(), [0.25, middle, 1.0], "{mode:?}");
        }
        close(device);
    }
    Ok(())
}

#[test]
fn large_uniforms_take_whichever_of_four_sets_is_free() -> Result<()> {
    let mut device = open(BARE)?;
    let target = RenderTarget::sized(1, 1).build(&device)?;
    let fifth = Buffer::uniform(&[0.2f32, 0.0, 0.0, 0.0]).build(&device)?;
    let pipeline = |device: &_, groups: &[u32]| {
        let mut source =
            String::from("struct Rows { rows: array<vec4f, 9> } var<immediate> it: Rows;");
        let mut sum = String::from("it.rows[8]");
        for group in groups {
            source += &format!("@group({group}) @binding(0) var<uniform> term{group}: vec4f;");
            sum += &format!(" + term{group}");
        }
        source += &format!("@fragment fn sum() -> @location(0) vec4f {{ return {sum}; }}");
        Pipeline::quad(&compile(&source)).build(device)
    };
    for groups in [[1, 2, 3], [0, 1, 3], [0, 1, 2]] {
        let pipeline = pipeline(&device, &groups)?;
        clearing(&target)?.render(&mut device, |draw| {
            groups.iter().for_each(|&group| draw.set(group, 0, &fifth));
            draw.uniforms(&[[0.0f32, 0.4, 0.0, 1.0]; 9]);
            draw.quad(&pipeline);
        })?;
        assert_eq!(texels(&mut device, &target)?, [[153, 102, 0, 255]]);
    }
    let crowded = pipeline(&device, &[0, 1, 2, 3]).and_then(|it| it.prepare(&device, &target));
    assert_eq!(crowded.map_err(|error| error.kind()), Err(ErrorKind::Limit));
    close(device);
    Ok(())
}
