//! The workarounds for faults that others report of real GPUs, with the driver posing as each.

use crate::host::{Call, Host, Pose, named, take_calls};
use crate::workarounds::{counts, renderer};
use crate::{BLUE, GREEN, RED, cleared, corner, paint, quad, texels};
use std::ffi::CStr;
use upright::gl::glow;
use upright::*;

fn vendor(name: &'static CStr) -> Pose {
    Pose { vendor: Some(name), ..Pose::default() }
}

/// The calls that `work` makes, which raise no error.
fn calls_of(pose: Pose, work: impl FnOnce(&mut Device)) -> Vec<Call> {
    let host = Host::posing(pose);
    let mut device = host.device();
    take_calls();
    work(&mut device);
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
    take_calls()
}

/// The height of each call of a name, with the row length that it finds.
fn bands(calls: &[Call], name: &str, row_length: u32) -> Vec<[u32; 2]> {
    let (mut length, mut bands) = (0, Vec::new());
    for (call, values) in calls {
        match values[..] {
            [which, value] if (*call, which) == ("glPixelStorei", row_length) => length = value,
            [height] if *call == name => bands.push([height, length]),
            _ => {}
        }
    }
    bands
}

#[test]
fn the_last_of_rows_with_gaps_goes_alone_and_without_a_row_length() {
    let calls = calls_of(Pose::default(), |device| {
        let from = Buffer::vertices(&[RED, BLUE, GREEN, BLUE, RED]).build(device).unwrap();
        let to = Buffer::vertices(&[[0_u8; 4]; 7]).build(device).unwrap();
        let texture = Texture::sized(1, 3).build(device).unwrap();
        let mut frame = device.frame();
        frame.copy(from.range(0..20).row_pitch(8), &texture);
        frame.copy(&texture, to.range(0..28).row_pitch(12));
        let bytes = frame.read_buffer(&to);
        frame.submit().unwrap();
        let gap = [0; 4];
        assert_eq!(bytes.wait().unwrap(), [RED, gap, gap, GREEN, gap, gap, RED].concat());
    });
    assert_eq!(bands(&calls, "glTexSubImage2D", glow::UNPACK_ROW_LENGTH), [[2, 2], [1, 0]]);
    assert_eq!(bands(&calls, "glReadPixels", glow::PACK_ROW_LENGTH), [[2, 3], [1, 0]]);
}

#[test]
fn powervr_never_fills_a_level_from_a_buffer_in_one_call() {
    let uploads = counts(vendor(c"Imagination Technologies"), "glTexSubImage2D", |device| {
        let picture: Vec<u32> = (0..256 * 256).collect();
        let texture = Texture::sized(256, 256).data(&picture).build(device).unwrap();
        assert!(device.read(&texture).wait().unwrap().to_vec::<u32>() == picture);
    });
    assert_eq!(uploads, [1, 2]);
}

/// A BC4 block of one value.
fn block(value: u8) -> [u8; 8] {
    [value, value, 0, 0, 0, 0, 0, 0]
}

/// The red of a texel that a shader reads from `source`, as it is declared.
fn red_of<'a>(device: &mut Device, source: impl Into<Resource<'a>>, kind: &str, at: &str) -> u8 {
    let show = quad(
        device,
        &format!(
            "@group(0) @binding(0) var it: {kind}<f32>;
            @fragment fn f() -> @location(0) vec4f {{ return textureLoad(it, vec2u(0), {at}); }}"
        ),
    );
    let target = RenderTarget::sized(1, 1).build(device).unwrap();
    let drawn = cleared(&target).render(device, |draw| {
        draw.set(0, 0, source);
        draw.quad(&show);
    });
    drawn.unwrap();
    texels(device, &target)[0][0]
}

#[test]
fn blocks_are_written_with_the_base_level_at_zero() {
    calls_of(Pose::default(), |device| {
        let texture = Texture::sized(8, 8).format(Format::Bc4).levels(2).build(device).unwrap();
        assert_eq!(red_of(device, texture.level(1), "texture_2d", "0"), 0);
        take_calls();
        texture.level(1).write(&*device, &block(9)).unwrap();
        device.frame().submit().unwrap();
        assert_eq!(named(&take_calls(), "glTexParameteri"), [[glow::TEXTURE_BASE_LEVEL, 0]]);
        assert_eq!(red_of(device, texture.level(1), "texture_2d", "0"), 9);
    });
}

#[test]
fn adreno_gets_no_immutable_array_of_blocks() {
    let immutable = counts(vendor(c"Qualcomm"), "glTexStorage3D", |device| {
        let array = Texture::sized(8, 8).array(2).format(Format::Bc4).levels(2);
        let array = array.build(device).unwrap();
        array.level(1).layer(1).write(&*device, &block(77)).unwrap();
        assert_eq!(red_of(device, &array, "texture_2d_array", "1, 1"), 77);
    });
    assert_eq!(immutable, [1, 0]);
}

#[test]
fn adreno_sees_the_depth_range_change_after_each_clip_control() {
    for (name, expected) in [(c"Mesa", false), (c"Qualcomm", true)] {
        let calls = calls_of(vendor(name), |device| drop(Texture::sized(1, 1).build(device)));
        let jog = [("glDepthRangef", vec![1]), ("glDepthRangef", vec![0])];
        let after = calls.split(|call| call.0 == "glClipControlEXT").skip(1);
        assert_eq!(after.map(|it| it.starts_with(&jog)).collect::<Vec<_>>(), [expected; 2]);
    }
}

#[test]
fn mali_begins_timers_in_a_framebuffer_and_leaves_none_with_a_query_unflushed() {
    for (name, expected) in [(c"Mesa", false), (c"ARM", true)] {
        let calls = calls_of(vendor(name), |device| {
            let target = RenderTarget::sized(2, 2).samples(4).build(device).unwrap();
            let (pipeline, mut query) = (corner(device), None);
            device.set_timing(true);
            let mut frame = device.frame();
            frame.run(&cleared(&target), |draw| {
                query = Some(draw.occlusion_query(|draw| paint(draw, &pipeline, RED)));
            });
            take_calls();
            frame.submit().unwrap();
            assert!(query.unwrap().wait().unwrap());
        });
        let timer = ("glBeginQuery", vec![glow::TIME_ELAPSED]);
        let before = &calls[..calls.iter().position(|call| *call == timer).unwrap()];
        if expected {
            assert_ne!(named(before, "glBindFramebuffer").last().unwrap()[1], 0);
        }
        let is_flushed = |calls: &[Call]| {
            let last = calls.iter().rfind(|it| it.0.ends_with("Query") || it.0.ends_with("Sync"));
            last.is_none_or(|it| it.0 == "glClientWaitSync")
        };
        assert_eq!(calls.split(|call| call.0 == "glBindFramebuffer").all(is_flushed), expected);
    }
}

#[test]
fn amd_on_macos_gets_no_base_vertex() {
    let pose = Pose { vendor: Some(c"ATI Technologies Inc."), ..renderer(c"AMD OpenGL Engine") };
    let based = counts(pose, "glDrawElementsInstancedBaseVertex", |device| {
        let source = "@vertex fn dot(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
                return vec4f(f32(i) - 0.5, 0, 0, 1);
            }
            @fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
        let dot = Pipeline::builder(&Shader::compile("dot.wgsl", source).unwrap());
        let dot = dot.topology(Topology::Points).build(device).unwrap();
        let indices = Buffer::indices(&[0_u32]).build(device).unwrap();
        let target = RenderTarget::sized(2, 1).build(device).unwrap();
        let drawn = cleared(&target).render(device, |draw| {
            draw.pipeline(&dot);
            draw.index_buffer(&indices);
            draw.draw_indexed_range(0..1, 1, 0..1);
        });
        drawn.unwrap();
        assert_eq!(texels(device, &target), [BLUE, RED]);
    });
    assert_eq!(based, [1, 0]);
}

#[test]
fn desktop_gl_clears_a_linear_attachment_with_encoding_off() {
    let calls = calls_of(Pose { desktop: true, ..Pose::default() }, |device| {
        let textures = [Format::Rgba8Srgb, Format::Rgba8]
            .map(|format| Texture::sized(2, 2).format(format).build(device).unwrap());
        let target = RenderTarget::builder().color_buffers(&textures).depth(false);
        let (target, pipeline) = (target.build(device).unwrap(), corner(device));
        let mut pass = RenderPass::new(&target);
        pass.set_clear_color(Color::from([0.2, 0.0, 0.0, 1.0])).unwrap();
        take_calls();
        pass.render(device, |draw| paint(draw, &pipeline, [0, 51, 0, 255])).unwrap();
        let pictures = textures.map(|it| device.read(&it).wait().unwrap().to_vec::<[u8; 4]>());
        assert_eq!([pictures[0][0][1], pictures[0][1][0], pictures[1][1][0]], [124, 124, 51]);
    });
    let (mut encodes, mut at_clears) = (false, Vec::new());
    for (name, values) in calls {
        match name {
            "glEnable" | "glDisable" if values == [glow::FRAMEBUFFER_SRGB] => {
                encodes = name == "glEnable"
            }
            "glClearBufferfv" => at_clears.push(encodes),
            _ => {}
        }
    }
    assert_eq!(at_clears, [true, false]);
}

#[test]
fn direct3d_resolves_no_stencil_that_is_still_as_it_was_cleared() {
    let face = |compare, pass| StencilFace { compare, pass, ..StencilFace::default() };
    let both = |face| Stencil { front: face, back: face, ..Stencil::default() };
    let writes = both(face(Compare::Always, StencilOp::Zero));
    for (name, stencil, expected) in [
        (c"plain", None, true),
        (c"ANGLE (Direct3D11)", None, false),
        (c"ANGLE (Direct3D11)", Some(writes), true),
    ] {
        let calls = calls_of(renderer(name), |device| {
            let source = "@fragment fn f() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
            let red = || Pipeline::quad(&Shader::compile("red.wgsl", source).unwrap());
            let first = stencil.map_or(red(), |it| red().stencil(it)).build(device).unwrap();
            let tests = red().stencil(both(face(Compare::Equal, StencilOp::Keep)));
            let tests = tests.build(device).unwrap();
            let depth = Texture::sized(1, 1).format(Format::DepthStencil).build(device).unwrap();
            let over = |samples| RenderTarget::sized(1, 1).depth_buffer(&depth).samples(samples);
            let (many, one) = (over(4).build(device).unwrap(), over(1).build(device).unwrap());
            let mut pass = cleared(&many);
            pass.set_clear_stencil(5);
            let mut frame = device.frame();
            frame.run(&pass, |draw| draw.quad(&first));
            frame.run(&cleared(&one), |draw| {
                draw.stencil_reference(if stencil.is_some() { 0 } else { 5 });
                draw.quad(&tests);
            });
            frame.submit().unwrap();
            assert_eq!(texels(device, &one), [RED]);
        });
        let blits = named(&calls, "glBlitFramebuffer");
        assert_eq!(blits.iter().any(|it| it[0] & glow::STENCIL_BUFFER_BIT != 0), expected);
    }
}

#[test]
fn floats_are_copied_without_a_blit() {
    for (format, expected) in [(Format::Rgba8, 1), (Format::Rg16F, 0)] {
        let calls = calls_of(Pose::default(), |device| {
            let sized = || RenderTarget::sized(1, 1).format(format).build(device).unwrap();
            let (from, to) = (sized(), sized());
            cleared(&from).render(device, |_| {}).unwrap();
            let mut frame = device.frame();
            to.copy(&mut frame, &from, Aspects::COLOR);
            frame.submit().unwrap();
        });
        assert_eq!(named(&calls, "glBlitFramebuffer").len(), expected, "{format:?}");
    }
}
