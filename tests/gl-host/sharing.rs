//! State, textures and framebuffers that go back and forth.

use crate::host::Host;
use crate::{BLUE, GREEN, RED, WHITE, corner, paint, quad, texels};
use upright::gl::glow::{self, HasContext};
use upright::*;

/// Draws a texture through a nearest sampler into a new 2x2 target, and reads that.
fn sampled<'a>(device: &mut Device, texture: impl Into<Resource<'a>>) -> Vec<[u8; 4]> {
    let source = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var nearest: sampler;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            return textureSample(picture, nearest, uv);
        }";
    let (pipeline, sampler) = (quad(device, source), Sampler::nearest().build(device).unwrap());
    let bindings = Bindings::group(0).set(0, texture).set(1, &sampler).build(device).unwrap();
    let target = RenderTarget::sized(2, 2).samples(4).build(device).unwrap();
    let drawn = RenderPass::new(&target).render(device, |draw| {
        draw.bind(&bindings);
        draw.quad(&pipeline);
    });
    drawn.unwrap();
    texels(device, &target)
}

/// Sets state that would each spoil a picture, and leaves an error pending.
fn meddle(gl: &glow::Context) {
    let switches = [
        glow::BLEND,
        glow::CULL_FACE,
        glow::DEPTH_TEST,
        glow::SCISSOR_TEST,
        glow::SAMPLE_COVERAGE,
        glow::RASTERIZER_DISCARD,
    ];
    // SAFETY: the context is current, and nothing is drawn or read here.
    unsafe {
        switches.into_iter().for_each(|switch| gl.enable(switch));
        gl.blend_func(glow::ZERO, glow::ZERO);
        gl.cull_face(glow::FRONT_AND_BACK);
        gl.depth_func(glow::NEVER);
        gl.scissor(0, 0, 0, 0);
        gl.viewport(1, 1, 1, 1);
        gl.sample_coverage(0.0, false);
        gl.color_mask(false, false, false, false);
        gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 1);
        gl.pixel_store_i32(glow::PACK_SKIP_ROWS, 1);
        gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, gl.create_buffer().ok());
        gl.active_texture(glow::TEXTURE0);
        gl.bind_texture(glow::TEXTURE_2D, None);
        gl.active_texture(glow::TEXTURE3);
        gl.enable(0);
    }
}

#[test]
fn whatever_the_host_sets_changes_no_pixel() {
    let host = Host::new();
    meddle(&host.gl);
    let mut device = host.device();
    let texture = Texture::sized(2, 2).build(&device).unwrap();
    for picture in [[RED, GREEN, BLUE, WHITE], [WHITE, RED, GREEN, BLUE]] {
        meddle(&host.gl);
        texture.level(0).write(&device, &picture).unwrap();
        assert_eq!(sampled(&mut device, &texture), picture);
    }
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
}

#[test]
fn the_host_finds_default_state_after_a_frame() {
    const CLIP_DEPTH_MODE: u32 = 0x935D;
    let host = Host::new();
    let names = [
        glow::BLEND,
        glow::BLEND_SRC_RGB,
        glow::CULL_FACE,
        glow::FRONT_FACE,
        glow::DEPTH_TEST,
        glow::DEPTH_FUNC,
        glow::DEPTH_WRITEMASK,
        glow::STENCIL_TEST,
        glow::STENCIL_PASS_DEPTH_PASS,
        glow::SCISSOR_TEST,
        glow::DITHER,
        glow::CURRENT_PROGRAM,
        glow::VERTEX_ARRAY_BINDING,
        glow::DRAW_FRAMEBUFFER_BINDING,
        glow::READ_FRAMEBUFFER_BINDING,
        glow::PIXEL_PACK_BUFFER_BINDING,
        glow::SAMPLER_BINDING,
        glow::ACTIVE_TEXTURE,
        glow::PACK_ALIGNMENT,
        glow::UNPACK_ALIGNMENT,
        CLIP_DEPTH_MODE,
    ];
    // SAFETY: the context is current, and each of these is one integer.
    let state = || names.map(|name| (name, unsafe { host.gl.get_parameter_i32(name) }));
    let defaults = state();
    let mut device = host.device();
    let source = "@fragment fn main() -> @location(0) vec4f { return vec4f(0.5); }";
    let pipeline = Pipeline::quad(&Shader::compile("grey.wgsl", source).unwrap())
        .blend(Blend::ALPHA)
        .cull(Cull::Back)
        .depth(Depth::test(Compare::Greater))
        .stencil(Stencil::new(Compare::Equal, StencilOp::Invert))
        .build(&device)
        .unwrap();
    let target = RenderTarget::sized(2, 2).stencil(true).build(&device).unwrap();
    let drawn = RenderPass::new(&target).render(&mut device, |draw| {
        draw.scissor(Rect::new(0, 0, 1, 1));
        draw.quad(&pipeline);
    });
    drawn.unwrap();
    assert_eq!(state(), defaults);
    sampled(&mut device, &target);
    assert_eq!(state(), defaults);
    drop(device);
    assert_eq!(state(), defaults);
}

#[test]
fn a_wrapped_texture_keeps_its_pixels_its_levels_and_its_life() {
    let host = Host::new();
    for (origin, rows) in
        [(Origin::Top, [RED, GREEN, BLUE, WHITE]), (Origin::Bottom, [WHITE, GREEN, RED, WHITE])]
    {
        let raw = host.texture([2, 2], &[WHITE, GREEN, BLUE, WHITE]);
        let mut device = host.device();
        // SAFETY: the texture is as described, and is never deleted.
        let texture = unsafe { Texture::sized(2, 2).wrap_gl(&device, raw) }.unwrap();
        let target = RenderTarget::builder().color_buffer(&texture).samples(4).origin(origin);
        let (target, pipeline) = (target.build(&device).unwrap(), corner(&device));
        RenderPass::new(&target).render(&mut device, |draw| paint(draw, &pipeline, RED)).unwrap();
        assert_eq!(sampled(&mut device, &texture), rows);
        assert_eq!(device.diagnostics().take_messages(), [""; 0]);
        drop(device);
        assert_eq!(host.read(raw), rows);
        // SAFETY: the context is current, and the texture is one of its own.
        unsafe {
            host.gl.bind_texture(glow::TEXTURE_2D, Some(raw));
            assert_eq!(
                host.gl.get_tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MAX_LEVEL),
                1000
            );
        }
    }
}

#[test]
fn a_wrapped_framebuffer_is_drawn_over_and_read_as_the_host_left_it() {
    let host = Host::new();
    let raw = host.texture([2, 2], &[GREEN, BLUE, WHITE, WHITE]);
    let framebuffer = Some(host.framebuffer(raw));
    let mut device = host.device();
    let target = RenderTarget::sized(2, 2).samples(4);
    // SAFETY: the framebuffer is as described, and is never deleted.
    let target =
        unsafe { target.wrap_gl_framebuffer(&device, framebuffer, Origin::Native) }.unwrap();
    let pipeline = corner(&device);
    RenderPass::new(&target).render(&mut device, |draw| paint(draw, &pipeline, RED)).unwrap();
    assert_eq!(host.read(raw), [GREEN, BLUE, RED, WHITE]);
    for (color, rgba) in [(GREEN, [0., 1., 0., 1.]), (BLUE, [0., 0., 1., 1.])] {
        // SAFETY: the context is current, and the colour has four numbers.
        unsafe {
            host.gl.bind_framebuffer(glow::FRAMEBUFFER, framebuffer);
            host.gl.clear_buffer_f32_slice(glow::COLOR, 0, &rgba);
        }
        let seen = if color == GREEN {
            texels(&mut device, &target)
        } else {
            sampled(&mut device, &target)
        };
        assert_eq!(seen, [color; 4]);
    }
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
}

#[test]
fn a_lent_texture_shows_the_host_all_its_levels() {
    let host = Host::new();
    let mut device = host.device();
    let levels = [RED, GREEN, BLUE, WHITE, GREEN];
    let texture = Texture::sized(2, 2).mipmaps().data(&levels).build(&device).unwrap();
    // SAFETY: the name is not used once the texture is dropped.
    let raw = unsafe { texture.gl_texture(&device) }.unwrap();
    assert_eq!(host.read(raw), levels[..4]);
    for _ in 0..2 {
        assert_eq!(sampled(&mut device, texture.level(1)), [GREEN; 4]);
        // SAFETY: the context is current, and the texture is one of its own.
        unsafe {
            host.gl.bind_texture(glow::TEXTURE_2D, Some(raw));
            assert_eq!(
                host.gl.get_tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_BASE_LEVEL),
                0
            );
        }
    }
}

#[test]
fn a_device_lends_its_own_context_and_buffers() {
    let mut device = Device::builder().backend(Backend::Gl).debug(true).build().unwrap();
    let buffer = Buffer::vertices(&[0_u8; 4]).build(&device).unwrap();
    buffer.write(&device, 0, &[1_u8, 2, 3, 4]).unwrap();
    let texture = Texture::sized(2, 2).data(&[RED, GREEN, BLUE, WHITE]).build(&device).unwrap();
    // Its context is now the current one.
    let _other = Device::builder().backend(Backend::Gl).build().unwrap();
    // SAFETY: the context is used while it is current, and the buffer holds no indices.
    unsafe {
        let (gl, raw) = (device.gl_context().unwrap(), buffer.gl_buffer(&device).unwrap());
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(raw));
        gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, 1, &[9]);
        meddle(&gl);
    }
    device.diagnostics().take_messages();
    let mut frame = device.frame();
    let bytes = frame.read_buffer(&buffer);
    frame.submit().unwrap();
    assert_eq!(bytes.wait().unwrap(), [1, 9, 3, 4]);
    assert_eq!(sampled(&mut device, &texture), [RED, GREEN, BLUE, WHITE]);
}

#[test]
fn a_pass_draws_over_what_the_host_wrote_into_a_shared_texture() {
    let host = Host::new();
    let mut device = host.device();
    let (unwritten, foreign) =
        (Texture::sized(2, 2).build(&device).unwrap(), host.texture([2, 2], &[BLUE; 4]));
    // SAFETY: the host's texture is as described, and neither outlives the other's use of it.
    let (lent, wrapped) = unsafe {
        (
            unwritten.gl_texture(&device).unwrap(),
            Texture::sized(2, 2).wrap_gl(&device, foreign).unwrap(),
        )
    };
    let pipeline = corner(&device);
    for (texture, raw) in [(&unwritten, lent), (&wrapped, foreign)] {
        let target = RenderTarget::builder().color_buffer(texture).build(&device).unwrap();
        let mut pass = RenderPass::new(&target);
        if raw == foreign {
            pass.set_store_color(false);
            pass.render(&mut device, |_| {}).unwrap();
        }
        // SAFETY: the context is current, and the colour has four numbers.
        unsafe {
            host.framebuffer(raw);
            host.gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0., 1., 0., 1.]);
        }
        pass.render(&mut device, |draw| paint(draw, &pipeline, RED)).unwrap();
        assert_eq!(host.read(raw), [RED, GREEN, GREEN, GREEN]);
    }
}
