//! Which calls reach the driver, and what becomes of its failures.

use crate::host::{ALLOCATIONS, Host, NEXT_DRAW, RESET, named, take_calls};
use crate::{BLUE, GREEN, RED, cleared, corner, paint, texels};
use upright::gl::glow;
use upright::*;

#[test]
fn eight_multisampled_layers_are_one_pass_with_one_resolve() {
    let host = Host::new();
    let mut device = host.device();
    let target = RenderTarget::sized(2, 2).samples(4).build(&device).unwrap();
    let (first, later, pipeline) = (cleared(&target), RenderPass::new(&target), corner(&device));
    for _ in 0..2 {
        take_calls();
        let mut frame = device.frame();
        for layer in 0..8 {
            let pass = if layer == 0 { &first } else { &later };
            frame.run(pass, |draw| paint(draw, &pipeline, [layer, 255, 0, 255]));
        }
        frame.submit().unwrap();
    }
    let mut calls = take_calls();
    let is_aside = |name| {
        matches!(name, "glUniform4uiv" | "glUseProgram" | "glFlush" | "glPolygonOffset")
            || matches!(name, "glEnable" | "glDisable" | "glPixelStorei")
            || matches!(name, "glClipControlEXT" | "glDepthRangef")
    };
    calls.retain(|call| {
        !call.0.starts_with("glGet") && !call.0.contains("Debug") && !is_aside(call.0)
    });
    calls.retain(|call| *call != ("glBindFramebuffer", vec![glow::FRAMEBUFFER, 0]));
    let names: Vec<_> = calls.iter().map(|call| call.0).collect();
    let expected: [&[&str]; 4] = [
        &["glBindFramebuffer", "glClearBufferfv", "glClearBufferfv"],
        &["glDrawArrays"; 8],
        &["glInvalidateFramebuffer"],
        &["glBindFramebuffer", "glBindFramebuffer", "glBlitFramebuffer", "glInvalidateFramebuffer"],
    ];
    assert_eq!(names, expected.concat());
    assert_eq!(texels(&mut device, &target), [[7, 255, 0, 255], BLUE, BLUE, BLUE]);
}

#[test]
fn transient_depth_is_invalidated_before_the_resolve_and_colour_after() {
    let host = Host::new();
    let mut device = host.device();
    let target = RenderTarget::sized(2, 2).samples(4).stencil(true);
    let target = target.transient_color(true).transient_depth(true).build(&device).unwrap();
    take_calls();
    cleared(&target).render(&mut device, |_| {}).unwrap();
    let calls = take_calls();
    let resolve = calls.iter().position(|call| call.0 == "glBlitFramebuffer").unwrap();
    let [before, after] =
        [&calls[..resolve], &calls[resolve..]].map(|it| named(it, "glInvalidateFramebuffer"));
    assert_eq!(before, [[glow::DEPTH_ATTACHMENT, glow::STENCIL_ATTACHMENT]]);
    assert_eq!(after, [[glow::COLOR_ATTACHMENT0]]);
    assert_eq!(texels(&mut device, &target), [BLUE; 4]);
}

#[test]
fn draw_buffers_never_change_inside_a_pass() {
    let host = Host::new();
    let mut device = host.device();
    let textures = [(); 2].map(|()| Texture::sized(2, 2).build(&device).unwrap());
    let target = RenderTarget::builder().color_buffers(&textures).build(&device).unwrap();
    let pipeline = corner(&device);
    take_calls();
    cleared(&target).render(&mut device, |draw| paint(draw, &pipeline, RED)).unwrap();
    let calls = take_calls();
    let both = [glow::COLOR_ATTACHMENT0, glow::COLOR_ATTACHMENT1];
    assert_eq!(named(&calls, "glDrawBuffers"), [both]);
    let pictures =
        textures.each_ref().map(|it| device.read(it).wait().unwrap().to_vec::<[u8; 4]>());
    assert_eq!(pictures, [[RED, BLUE, BLUE, BLUE], [BLUE; 4]]);
}

#[test]
fn a_list_leaves_out_uniforms_that_do_not_change() {
    let host = Host::new();
    let mut device = host.device();
    let target = RenderTarget::sized(2, 2).build(&device).unwrap();
    let pipeline = corner(&device);
    let list = DrawList::record(|draw| {
        [RED, RED, GREEN, GREEN].into_iter().for_each(|color| paint(draw, &pipeline, color));
    });
    take_calls();
    cleared(&target).render(&mut device, |draw| draw.list(&list)).unwrap();
    let calls = take_calls();
    assert_eq!([named(&calls, "glDrawArrays").len(), named(&calls, "glUniform4uiv").len()], [4, 2]);
    assert_eq!(texels(&mut device, &target), [GREEN, BLUE, BLUE, BLUE]);
}

#[test]
fn neighbouring_writes_become_one() {
    let host = Host::new();
    let mut device = host.device();
    let buffer = Buffer::zeroed(BufferUsage::VERTEX, 16).build(&device).unwrap();
    take_calls();
    let mut frame = device.frame();
    for (offset, value) in [(0, 1_u8), (4, 2), (12, 3)] {
        buffer.write(&frame, offset, &[value; 4]).unwrap();
    }
    let bytes = frame.read_buffer(&buffer);
    frame.submit().unwrap();
    assert_eq!(named(&take_calls(), "glBufferSubData"), [[0, 8], [12, 4]]);
    assert_eq!(bytes.wait().unwrap(), [[1; 4], [2; 4], [0; 4], [3; 4]].concat());
}

#[test]
fn an_error_in_a_frame_fails_its_readbacks_and_the_next_frame_alone() {
    let host = Host::new();
    let mut device = host.adopt(Device::builder());
    let (target, pipeline) = (RenderTarget::sized(2, 2).build(&device).unwrap(), corner(&device));
    let pass = cleared(&target);
    for (code, kind) in [
        (glow::INVALID_OPERATION, ErrorKind::Driver),
        (glow::OUT_OF_MEMORY, ErrorKind::OutOfMemory),
    ] {
        NEXT_DRAW.set(code);
        let mut frame = device.frame();
        frame.run(&pass, |draw| paint(draw, &pipeline, GREEN));
        let pixels = frame.read(&target);
        frame.submit().unwrap();
        assert_eq!(pixels.wait().unwrap_err().kind(), kind);
        let mut draw = || pass.render(&mut device, |draw| paint(draw, &pipeline, RED));
        assert_eq!(draw().unwrap_err().kind(), kind);
        draw().unwrap();
        assert_eq!(texels(&mut device, &target), [RED, BLUE, BLUE, BLUE]);
    }
}

#[test]
fn a_failed_allocation_leaves_nothing_behind() {
    let host = Host::new();
    let device = host.device();
    let before = device.memory_report().driver.objects;
    ALLOCATIONS.set(glow::OUT_OF_MEMORY);
    assert_eq!(Texture::sized(4, 4).build(&device).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(device.memory_report().driver.objects, before);
    ALLOCATIONS.set(glow::NO_ERROR);
    Texture::sized(4, 4).build(&device).unwrap();
}

#[test]
fn a_reset_loses_the_device_for_good() {
    let host = Host::new();
    let mut device = host.device();
    let target = RenderTarget::sized(2, 2).build(&device).unwrap();
    RESET.set(glow::UNKNOWN_CONTEXT_RESET);
    assert_eq!(device.read(&target).wait().unwrap_err().kind(), ErrorKind::DeviceLost);
    RESET.set(glow::NO_ERROR);
    let drawn = cleared(&target).render(&mut device, |_| {});
    assert_eq!(drawn.unwrap_err().kind(), ErrorKind::DeviceLost);
}

#[test]
fn a_saved_pipeline_cache_spares_the_compiler() {
    let host = Host::new();
    let compilations = |builder| {
        let mut device = host.adopt(builder);
        let target = RenderTarget::sized(2, 2).build(&device).unwrap();
        let pipeline = corner(&device);
        take_calls();
        cleared(&target).render(&mut device, |draw| paint(draw, &pipeline, RED)).unwrap();
        assert_eq!(texels(&mut device, &target), [RED, BLUE, BLUE, BLUE]);
        (named(&take_calls(), "glCompileShader").len(), device.pipeline_cache().unwrap())
    };
    let (cold, cache) = compilations(Device::builder());
    // SAFETY: the bytes are as the device gave them.
    let (warm, _) = compilations(unsafe { Device::builder().pipeline_cache(&cache) });
    // SAFETY: the context is current.
    let formats =
        unsafe { glow::HasContext::get_parameter_i32(&*host.gl, glow::NUM_PROGRAM_BINARY_FORMATS) };
    assert_eq!([cold, warm], [2, if formats > 0 { 0 } else { 2 }]);
}
