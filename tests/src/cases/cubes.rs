//! Drawing into the faces of a cube.

use crate::kit::*;

cases![drawn_faces_sample_like_uploaded_ones, a_probe_matches_world_directions];

async fn drawn_faces_sample_like_uploaded_ones(cx: &mut Context) -> Outcome {
    let numbered = cx.quad(
        "var<immediate> face: f32;
        @fragment fn f(@location(0) uv: vec2f) -> @location(0) f32 {
            return (40.0 * face + 20.0 * f32(uv.y > 0.5) + 10.0 * f32(uv.x > 0.5)) / 255.0;
        }",
    )?;
    let cube = |side| Texture::sized(side, side).format(Format::R8).cube();
    let texels: Vec<u8> = (0..24).map(|index| index * 10).collect();
    let uploaded = cube(2).data(&texels).build(cx)?;
    let (small, large) = (cube(2).build(cx)?, cube(4).mipmaps().build(cx)?);
    for (texture, level) in [(&small, 0), (&large, 1)] {
        for (index, face) in (0_u8..).zip(CubeFace::ALL) {
            let target = RenderTarget::builder().color_buffer(texture).face(face);
            let target = target.mip_level(level).build(cx)?;
            RenderPass::new(&target).render(cx, |draw| {
                draw.uniforms(&f32::from(index));
                draw.quad(&numbered);
            })?;
        }
    }
    let sample = "textureSampleLevel(image, filtering, at.xyz, at.w).r * 255.0";
    let (probe, nearest) = (Probe::new(cx, "cube<f32>", sample)?, Sampler::nearest().build(cx)?);
    let top_left_corners = [
        [1.0, 0.5, 0.5],
        [-1.0, 0.5, -0.5],
        [-0.5, 1.0, -0.5],
        [-0.5, -1.0, 0.5],
        [-0.5, 0.5, 1.0],
        [0.5, 0.5, -1.0],
    ];
    let expected = [0.0_f32, 40.0, 80.0, 120.0, 160.0, 200.0].map(|value| [value; 4]);
    for (how, texture, level) in [("upload", &uploaded, 0), ("draw", &small, 0), ("mip", &large, 1)]
    {
        let points = top_left_corners.map(|[x, y, z]| [x, y, z, level as f32]);
        probe.at(cx, texture, &nearest, &points).await?.expect_near(&expected, 0.5).round(how)?;
        for (face, texels) in CubeFace::ALL.into_iter().zip(texels.chunks(4)) {
            cx.read(texture.level(level).face(face)).await?.expect(texels).round((how, face))?;
        }
    }
    Ok(())
}

/// The eye is inside an octahedron whose sides face it, each coloured by its octant.
async fn a_probe_matches_world_directions(cx: &mut Context) -> Outcome {
    let source = "
        struct Out { @builtin(position) at: vec4f, @location(0) color: vec4f }
        var<immediate> view: mat4x4f;
        @vertex fn corner(@location(0) world: vec4f, @location(1) color: vec4f) -> Out {
            let seen = view * world;
            return Out(vec4f(seen.xy, -seen.z - 0.01, -seen.z), color);
        }
        @fragment fn color(in: Out) -> @location(0) vec4f { return in.color; }";
    let (eye, mut vertices, mut points, mut expected) = ([3.0, -5.0, 7.0], vec![], vec![], vec![]);
    for octant in 0..8_u8 {
        let color = [octant & 1, octant >> 1 & 1, octant >> 2, 1].map(f32::from);
        let signs = color.map(|channel| channel * 2.0 - 1.0);
        for axis in if signs.iter().product::<f32>() > 0.0 { [0, 2, 1] } else { [0, 1, 2] } {
            let (mut world, mut towards) = ([eye[0], eye[1], eye[2], 1.0], signs);
            world[axis] += signs[axis];
            towards[axis] *= 2.0;
            vertices.push([world, color]);
            points.push(towards);
            expected.push(color);
        }
    }
    let vertices = Buffer::vertices(&vertices).build(cx)?;
    let cube = Texture::sized(2, 2).cube().build(cx)?;
    for face in CubeFace::ALL {
        let pipeline = Pipeline::builder(&shader(source)?).vertices(&[VertexFormat::Float4; 2]);
        let pipeline = pipeline.cull(Cull::Back).front_face(face.front_face()).build(cx)?;
        let target = RenderTarget::builder().color_buffer(&cube).face(face).build(cx)?;
        RenderPass::new(&target).render(cx, |draw| {
            draw.pipeline(&pipeline);
            draw.uniforms(&face.view_matrix(eye));
            draw.vertex_buffer(0, &vertices);
            draw.draw(0..24);
        })?;
    }
    let probe = Probe::new(cx, "cube<f32>", "textureSample(image, filtering, at.xyz)")?;
    let nearest = Sampler::nearest().build(cx)?;
    probe.at(cx, &cube, &nearest, &points).await?.expect(&expected)
}
