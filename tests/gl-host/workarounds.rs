//! Each workaround, with the driver posing as the one that needs it.

use crate::host::{ALLOCATIONS, Host, Pose, named, take_calls};
use crate::{BLUE, RED, cleared, corner, paint, quad, texels};
use std::ffi::CStr;
use upright::gl::glow;
use upright::*;

pub fn renderer(name: &'static CStr) -> Pose {
    Pose { renderer: Some(name), ..Pose::default() }
}

/// How often `work` makes a call, on a driver with no known fault and then under `pose`.
pub fn counts(pose: Pose, call: &str, work: impl Fn(&mut Device)) -> [usize; 2] {
    [renderer(c"plain"), pose].map(|pose| {
        let host = Host::posing(pose);
        let mut device = host.device();
        take_calls();
        work(&mut device);
        assert_eq!(device.diagnostics().take_messages(), [""; 0]);
        named(&take_calls(), call).len()
    })
}

const NVIDIA: &CStr = c"OpenGL ES 3.2 NVIDIA 580";

fn nvidia() -> Pose {
    Pose { version: Some(NVIDIA), ..renderer(c"NVIDIA H100") }
}

#[test]
fn llvmpipe_finishes_its_draws_before_a_read() {
    let finishes = counts(renderer(c"llvmpipe (LLVM)"), "glFinish", |device| {
        let target = RenderTarget::sized(1, 1).build(device).unwrap();
        cleared(&target).render(device, |_| {}).unwrap();
        assert_eq!(texels(device, &target), [BLUE]);
    });
    assert_eq!(finishes, [0, 1]);
}

#[test]
fn angle_finishes_a_resolve_before_its_samples_are_cleared_again() {
    let finishes = counts(renderer(c"ANGLE"), "glFinish", |device| {
        let target = RenderTarget::sized(1, 1).samples(4).build(device).unwrap();
        let (pass, mut frame) = (cleared(&target), device.frame());
        frame.run(&pass, |_| {});
        let first = frame.read(&target);
        frame.run(&pass, |_| {});
        frame.submit().unwrap();
        assert_eq!(first.wait().unwrap().to_vec::<[u8; 4]>(), [BLUE]);
    });
    assert_eq!(finishes, [0, 1]);
}

#[test]
fn angle_gets_no_indirect_draw_whose_shader_reads_the_instance() {
    let direct_draws = counts(renderer(c"ANGLE"), "glDrawArrays", |device| {
        let source = "@vertex fn dot(@builtin(instance_index) i: u32) -> @builtin(position) vec4f {
                return vec4f(f32(i) - 0.5, 0, 0, 1);
            }
            @fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
        let dot = Pipeline::builder(&Shader::compile("dot.wgsl", source).unwrap());
        let dot = dot.topology(Topology::Points).build(device).unwrap();
        let arguments = Buffer::zeroed(BufferUsage::INDIRECT, 16).build(device).unwrap();
        arguments.write(&*device, 0, &[1_u32, 1, 0, 1]).unwrap();
        let target = RenderTarget::sized(2, 1).build(device).unwrap();
        let drawn = cleared(&target).render(device, |draw| {
            draw.pipeline(&dot);
            draw.draw_indirect(&arguments, 0);
        });
        drawn.unwrap();
        assert_eq!(texels(device, &target), [BLUE, RED]);
    });
    assert_eq!(direct_draws, [0, 1]);
}

#[test]
fn angle_gets_a_draw_after_a_clear() {
    let draws = counts(renderer(c"ANGLE"), "glDrawArrays", |device| {
        let target = RenderTarget::sized(1, 1).build(device).unwrap();
        cleared(&target).render(device, |_| {}).unwrap();
        assert_eq!(texels(device, &target), [BLUE]);
    });
    assert_eq!(draws, [0, 1]);
}

#[test]
fn before_es_32_the_debug_functions_have_a_suffix() {
    let es31 = Pose { version: Some(c"OpenGL ES 3.1"), ..Pose::default() };
    let pass = |device: &mut Device| {
        let target = RenderTarget::sized(1, 1).build(device).unwrap();
        cleared(&target).render(device, |_| {}).unwrap();
    };
    assert_eq!(counts(es31, "glPushDebugGroup", pass), [1, 0]);
    assert_eq!(counts(es31, "glPushDebugGroupKHR", pass), [0, 1]);
}

#[test]
fn swiftshader_resolves_into_a_cube_through_another_image() {
    let blits = counts(renderer(c"SwiftShader"), "glBlitFramebuffer", |device| {
        let cube = Texture::sized(2, 2).cube().build(device).unwrap();
        let target = RenderTarget::builder().color_buffer(&cube).face(CubeFace::NegY).samples(4);
        let (target, pipeline) = (target.build(device).unwrap(), corner(device));
        cleared(&target).render(device, |draw| paint(draw, &pipeline, RED)).unwrap();
        assert_eq!(texels(device, &target), [RED, BLUE, BLUE, BLUE]);
    });
    assert_eq!(blits, [1, 2]);
}

#[test]
fn swiftshader_is_known_to_misread_ranges_of_levels() {
    let misreads = |name| Host::posing(renderer(name)).device().caps().native.misreads_level_ranges;
    assert_eq!([c"plain", c"ANGLE (SwiftShader Device)"].map(misreads), [false, true]);
}

#[test]
fn nvidia_is_never_told_to_discard() {
    let discards = counts(nvidia(), "glInvalidateFramebuffer", |device| {
        let target = RenderTarget::sized(1, 1).samples(4).build(device).unwrap();
        cleared(&target).render(device, |_| {}).unwrap();
    });
    assert_eq!(discards, [2, 0]);
}

#[test]
fn nvidia_has_no_program_in_use_between_steps() {
    let [plain, nvidia] = counts(nvidia(), "glUseProgram", |device| {
        let (target, pipeline) = (RenderTarget::sized(2, 2).build(device).unwrap(), corner(device));
        cleared(&target).render(device, |draw| paint(draw, &pipeline, RED)).unwrap();
    });
    assert_eq!(nvidia, plain + 1);
}

#[test]
fn storage_buffers_are_written_by_the_gpu() {
    let host = Host::new();
    let mut device = host.device();
    let buffer = Buffer::zeroed(BufferUsage::STORAGE, 4).build(&device).unwrap();
    take_calls();
    buffer.write(&device, 0, &[7_u8; 4]).unwrap();
    let mut frame = device.frame();
    let bytes = frame.read_buffer(&buffer);
    frame.submit().unwrap();
    assert_eq!(named(&take_calls(), "glBufferSubData").len(), 0);
    assert_eq!(bytes.wait().unwrap(), [7; 4]);
}

#[test]
fn zink_starts_a_batch_for_each_blend_constant() {
    let flushes = [c"plain", c"zink (GPU)"].map(|name| {
        let host = Host::posing(renderer(name));
        let device = &mut host.device();
        let (target, pipeline) = (RenderTarget::sized(2, 2).build(device).unwrap(), corner(device));
        let drawn = cleared(&target).render(device, |draw| {
            draw.blend_constant(Color::RED);
            paint(draw, &pipeline, RED);
        });
        drawn.unwrap();
        let calls = take_calls();
        let pass = calls.iter().skip_while(|call| call.0 != "glClearBufferfv");
        pass.take_while(|call| call.0 != "glDrawArrays").filter(|call| call.0 == "glFlush").count()
    });
    assert_eq!(flushes, [0, 1]);
}

#[test]
fn zink_finishes_a_clear_before_another_layer_is_written() {
    let before_the_write = [c"plain", c"zink (GPU)"].map(|name| {
        let host = Host::posing(renderer(name));
        let mut device = host.device();
        let array = Texture::sized(1, 1).array(2).build(&device).unwrap();
        let first = RenderTarget::builder().color_buffer(&array).layer(0).build(&device).unwrap();
        let mut frame = device.frame();
        frame.run(&cleared(&first), |_| {});
        array.layer(1).write(&frame, &[RED]).unwrap();
        frame.submit().unwrap();
        let calls = take_calls();
        calls[calls.iter().position(|call| call.0 == "glTexSubImage3D").unwrap() - 1].0 == "glFlush"
    });
    assert_eq!(before_the_write, [false, true]);
}

/// The depth that 1,024 steps of bias move 0.375 to.
fn biased_depth(host: &Host, format: Format) -> f32 {
    let mut device = host.device();
    let source = "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i >> 1u) * 4.0 - 1.0, 0.375, 1);
    }";
    let pipeline = Pipeline::builder(&Shader::compile("flat.wgsl", source).unwrap());
    let pipeline = pipeline.depth(Depth::write(Compare::Always)).depth_bias(1024.0, 0.0);
    let pipeline = pipeline.build(&device).unwrap();
    let target = RenderTarget::depth_only(1, 1).depth_format(format).build(&device).unwrap();
    let drawn = RenderPass::new(&target).render(&mut device, |draw| {
        draw.pipeline(&pipeline);
        draw.draw(0..3);
    });
    drawn.unwrap();
    device.read(target.depth_buffer().unwrap()).wait().unwrap().to_vec::<f32>()[0]
}

#[test]
fn a_step_of_depth_bias_is_the_same_whatever_the_driver_makes_it() {
    let plain = biased_depth(&Host::new(), Format::Depth16);
    let units = (plain - 0.375) * 65535.0;
    assert!([1024.0, 2048.0].iter().any(|right| (units - right).abs() < 1.5), "{units} units");
    for factor in [1.0, 2.0, 4.0] {
        let host = Host::posing(Pose { bias_factor: Some(factor), ..Pose::default() });
        assert_eq!(biased_depth(&host, Format::Depth32F), 0.375 + 2_f32.powi(-15));
        assert_eq!(biased_depth(&host, Format::Depth16), plain, "at {factor}");
    }
}

#[test]
fn firefox_gets_24_bits_for_16_and_still_the_steps_of_16() {
    let host = Host::posing(Pose { vendor: Some(c"Mozilla"), ..Pose::default() });
    let units = (biased_depth(&host, Format::Depth16) - 0.375) * 65535.0;
    assert!((units - 1024.0).abs() < 1.5, "{units} units");
    let calls = take_calls();
    assert_eq!(named(&calls, "glTexStorage2D")[0], [glow::DEPTH_COMPONENT24]);
}

#[test]
fn a_compressed_array_that_the_driver_refuses_is_an_error() {
    let host = Host::new();
    let device = host.device();
    let build = || Texture::sized(4, 4).array(2).format(Format::Bc4).build(&device);
    ALLOCATIONS.set(glow::INVALID_OPERATION);
    assert_eq!(build().unwrap_err().kind(), ErrorKind::Format);
    ALLOCATIONS.set(glow::NO_ERROR);
    build().unwrap();
}

#[test]
fn srgb_that_a_driver_would_average_encoded_is_resolved_by_a_shader_or_refused() {
    let pose = Pose { resolves_encoded_srgb: true, ..renderer(c"encoded") };
    let options = || RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).samples(4);
    let blits = counts(pose, "glBlitFramebuffer", |device| {
        let source = "@fragment fn main() -> @location(0) vec4f { return vec4f(1, 1, 1, 0.5); }";
        let half = Pipeline::quad(&Shader::compile("half.wgsl", source).unwrap());
        let (half, target) =
            (half.alpha_to_coverage(true).build(device).unwrap(), options().build(device).unwrap());
        RenderPass::new(&target).render(device, |draw| draw.quad(&half)).unwrap();
        assert!(texels(device, &target)[0][0].abs_diff(188) <= 1);
    });
    assert_eq!(blits, [1, 0]);
    let host = Host::posing(Pose { version: Some(c"OpenGL ES 3.0"), ..pose });
    assert_eq!(options().build(&host.device()).unwrap_err().kind(), ErrorKind::Samples);
}

#[test]
fn samples_that_mesa_fails_to_allocate_in_silence_are_out_of_memory() {
    for version in [None, Some(c"OpenGL ES 3.0")] {
        let host = Host::posing(Pose { version, ..Pose::default() });
        let mut device = host.device();
        let target = RenderTarget::sized(16384, 8200).samples(4).depth(false).build(&device);
        let drawn = target.and_then(|target| {
            cleared(&target).render(&mut device, |_| {})?;
            device.read(target.color(0).rect(Rect::new(16383, 8199, 1, 1))).wait()
        });
        match drawn {
            Ok(corner) => assert_eq!(corner.to_vec::<[u8; 4]>(), [BLUE]),
            Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory),
        }
        let (target, white) =
            (RenderTarget::sized(1, 1).samples(4).build(&device).unwrap(), [255; 4]);
        let pipeline = quad(&device, "@fragment fn f() -> @location(0) vec4f { return vec4f(1); }");
        cleared(&target).render(&mut device, |draw| draw.quad(&pipeline)).unwrap();
        assert_eq!(texels(&mut device, &target), [white]);
    }
}
