//! Arrays of cubes: uploads, targets, mipmaps and sampling.

use crate::kit::*;

cases![
    each_cube_and_face_holds_what_was_uploaded,
    a_target_draws_into_one_face_of_one_cube,
    depth_cubes_are_drawn_and_compared,
    bad_cube_arrays_are_refused,
];

const AXES: [[f32; 3]; 6] =
    [[1., 0., 0.], [-1., 0., 0.], [0., 1., 0.], [0., -1., 0.], [0., 0., 1.], [0., 0., -1.]];

/// The middle of each face of so many cubes, with the cube's index last.
fn middles(cubes: u32) -> Vec<[f32; 4]> {
    tabulate([6, cubes], |face, cube| {
        let [x, y, z] = AXES[face as usize];
        [x, y, z, cube as f32]
    })
}

fn at_level(cx: &Context, level: u32) -> Result<Probe> {
    let sample = format!("textureSampleLevel(image, filtering, at.xyz, i32(at.w), {level}.0)");
    Probe::new(cx, "cube_array<f32>", &sample)
}

fn floats(letters: &str) -> Vec<[f32; 4]> {
    grid(letters).into_iter().map(Ink::floats).collect()
}

async fn each_cube_and_face_holds_what_was_uploaded(cx: &mut Context) -> Outcome {
    let texels = grid("RGBYCW WCYBGR RRGGBB");
    let cubes = Texture::sized(1, 1).cube().array(3).data(&texels).build(cx);
    let cubes = cx.require(Capability::CubeArrays, cubes)?;
    let other_order = Texture::sized(1, 1).array(3).cube().build(cx)?;
    for texture in [&cubes, &other_order] {
        let shape = (texture.kind(), texture.depth(), texture.byte_length());
        assert_eq!(shape, (TextureKind::CubeArray, 18, 72));
    }
    cubes.layer(2).write(cx, &grid("YY..CC"))?;
    cubes.layer(1).face(CubeFace::PosY).write(cx, &[BLACK])?;
    let (nearest, probe) = (Sampler::nearest().build(cx)?, at_level(cx, 0)?);
    probe.at(cx, &cubes, &nearest, &middles(3)).await?.expect(&floats("RGBYCW WC.BGR YY..CC"))?;
    probe.at(cx, &other_order, &nearest, &middles(3)).await?.expect_all([0.0_f32; 4])?;
    cx.read(cubes.layer(1).face(CubeFace::PosZ)).await?.expect(&[GREEN])
}

async fn a_target_draws_into_one_face_of_one_cube(cx: &mut Context) -> Outcome {
    let (paint, nearest) = (Paint::new(cx, [2, 2])?, Sampler::nearest().build(cx)?);
    for samples in [1, 4] {
        let cubes = Texture::sized(2, 2).cube().array(2).mipmaps().data(&[CYAN; 48]).build(cx);
        let cubes = cx.require(Capability::CubeArrays, cubes)?;
        let target = RenderTarget::builder().color_buffer(&cubes).layer(1).face(CubeFace::PosZ);
        let target = target.samples(samples).build(cx)?;
        assert_eq!((target.layer(), target.face()), (1, CubeFace::PosZ));
        RenderPass::new(&target).render(cx, |draw| paint.quadrants(draw))?;
        cx.read(&target).await?.expect(&grid("RG BW")).round(samples)?;

        let corners = [[-0.5, 0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]];
        let seen =
            at_level(cx, 0)?.at(cx, &cubes, &nearest, &corners.map(|[x, y]| [x, y, 1., 1.])).await;
        seen?.expect(&floats("RGBW")).round(samples)?;
        let mut expected = vec![CYAN.floats(); 12];
        expected[6 + 4] = [0.5, 0.5, 0.5, 1.0];
        let seen = at_level(cx, 1)?.at(cx, &cubes, &nearest, &middles(2)).await;
        seen?.expect_near(&expected, 0.005).round(samples)?;
    }
    Ok(())
}

async fn depth_cubes_are_drawn_and_compared(cx: &mut Context) -> Outcome {
    let cubes = Texture::sized(1, 1).format(Format::Depth32F).cube().array(2).build(cx);
    let cubes = cx.require(Capability::CubeArrays, cubes)?;
    for (cube, face, depth) in
        [(0, CubeFace::NegX, 0.75), (1, CubeFace::NegY, 1.0), (1, CubeFace::PosX, 0.25)]
    {
        let target =
            RenderTarget::builder().depth_buffer(&cubes).layer(cube).face(face).build(cx)?;
        let mut pass = RenderPass::new(&target);
        pass.set_clear_depth(depth)?;
        pass.render(cx, |_| {})?;
        cx.read(cubes.layer(cube).face(face)).await?.expect(&[depth])?;
    }
    let lit = "textureSampleCompare(image, filtering, at.xyz, i32(at.w), 0.5)";
    let less = Sampler::nearest().compare(Compare::Less).build(cx)?;
    let seen = Probe::new(cx, "depth_cube_array", lit)?.at(cx, &cubes, &less, &middles(2)).await?;
    seen.expect(&floats("0W0000 000W00"))
}

async fn bad_cube_arrays_are_refused(cx: &mut Context) -> Outcome {
    let sized = |width, height| Texture::sized(width, height).cube().name("lights");
    let cubes = cx.require(Capability::CubeArrays, sized(2, 2).array(2).build(cx))?;
    let too_many = cx.caps().limits.array_layers / 6 + 1;
    for options in [
        sized(2, 1).array(1),
        sized(1, 1).array(0),
        sized(1, 1).array(too_many),
        sized(1, 1).array(u32::MAX),
        sized(1, 1).array(715_827_883),
    ] {
        expect_error(options.build(cx), ErrorKind::Size, &["lights"])?;
    }
    let over = || RenderTarget::builder().color_buffer(&cubes);
    expect_error(over().layer(2).build(cx), ErrorKind::OutOfRange, &["lights"])?;
    expect_error(over().layer(715_827_883).build(cx), ErrorKind::OutOfRange, &["lights"])?;
    expect_error(over().build(cx)?.resize(cx, 2, 4), ErrorKind::Size, &[])?;
    expect_error(cubes.layer(2).write(cx, &[RED; 24]), ErrorKind::OutOfRange, &["lights"])?;
    expect_error(cubes.layer(1).write(cx, &[RED; 4]), ErrorKind::Size, &["lights"])?;

    let (nearest, plain) =
        (Sampler::nearest().build(cx)?, Texture::sized(2, 2).array(12).build(cx)?);
    let seen = at_level(cx, 0)?.at(cx, &plain, &nearest, &middles(1)).await;
    expect_error(seen, ErrorKind::Binding, &["image"])
}
