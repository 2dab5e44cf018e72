//! Shaders read the build script's structs as Rust wrote them.

use crate::kit::*;
use shaders::post::tone_map;
use shaders::{lit, sprite, swarm, swarm_draw};
use upright::data::Padded;

/// upright-shader's tests keep this file equal to what a build script writes, so that the suite
/// needs no build script.
mod shaders {
    use upright as __upright;
    include!("../../shaders/structs.generated.rs");
}

cases![
    a_wgsl_block_gets_every_field,
    a_glsl_block_gets_every_field,
    vertex_and_instance_structs_give_their_layouts,
    linked_glsl_has_one_struct_of_loose_uniforms,
    storage_goes_both_ways_and_can_be_drawn_from,
];

const LIT: &str = include_str!("../../shaders/structs/lit.wgsl");

/// The colours of a row of pixels, without their alpha.
async fn row(cx: &mut Context, width: u32, record: Calls<'_>) -> Result<Vec<[u8; 3]>> {
    let target = RenderTarget::sized(width, 1).build(cx)?;
    let pixels = picture(cx, &target, record).await?.to_vec::<Rgba>();
    Ok(pixels.into_iter().map(|[r, g, b, _]| [r, g, b]).collect())
}

fn light(first: f32) -> lit::Light {
    let [color, direction] = [0.0, 3.0].map(|at| [0.0, 1.0, 2.0].map(|it| first + at + it));
    lit::Light { color: color.into(), direction, range: first + 6.0 }
}

async fn a_wgsl_block_gets_every_field(cx: &mut Context) -> Outcome {
    let rows = [[11.0, 14.0, 17.0], [12.0, 15.0, 18.0], [13.0, 16.0, 19.0]];
    let scene = lit::Scene {
        time: 1.0.into(),
        normals: mint::RowMatrix3::from(rows).into(),
        turn: [[21.0, 22.0], [23.0, 24.0], [25.0, 26.0]].into(),
        lights: [light(30.0), light(40.0)],
        r#gen: mint::Vector2 { x: 2, y: 3 }.into(),
        r#box: [51, 52, 53].into(),
    };
    let buffer = Buffer::uniform(&scene).build(cx)?;
    let fields = Pipeline::quad(&shader(LIT)?).fragment_entry("fields").build(cx)?;
    let record = |draw: &mut Draw<'_>| {
        draw.set_named("scene", &buffer);
        draw.quad(&fields);
    };
    let expected = [
        [1, 2, 3],
        [11, 12, 13],
        [17, 18, 19],
        [25, 26, 46],
        [33, 34, 35],
        [40, 41, 42],
        [51, 52, 53],
    ];
    assert_eq!(row(cx, 7, &record).await?, expected);
    Ok(())
}

async fn a_glsl_block_gets_every_field(cx: &mut Context) -> Outcome {
    let settings = tone_map::Settings {
        weights: [1.0, 2.0, 3.0].map(Padded::new),
        mixer: [[11.0, 12.0, 13.0], [14.0, 15.0, 16.0]].into(),
        grid: [[[0.0; 2]; 2], [[21.0, 22.0], [23.0, 24.0]]].map(|row| row.map(Padded::new)),
        // It is the WGSL shader's type.
        light: light(30.0),
        band: tone_map::Band { level: 25.0.into() },
        last: 41.0.into(),
    };
    let bands = [42.0, 43.0].map(|level| tone_map::BandInPush { level });
    let source = include_str!("../../shaders/structs/post/tone-map.frag");
    let shader = shader_file("tone-map.frag", source)?;
    let buffer = Buffer::uniform(&settings).build(cx)?;
    let bindings = Bindings::named(&shader).set("Settings", &buffer).build(cx)?;
    let quad = Pipeline::quad(&shader).build(cx)?;
    let record = |draw: &mut Draw<'_>| {
        draw.bind(&bindings);
        draw.uniforms(&tone_map::Push { bands, ..Default::default() });
        draw.quad(&quad);
    };
    let expected = [[1, 2, 3], [14, 15, 16], [21, 22, 25], [33, 34, 35], [41, 42, 43]];
    assert_eq!(row(cx, 5, &record).await?, expected);
    Ok(())
}

/// It covers the leftmost quarter of the target.
const TRIANGLE: [[f32; 2]; 3] = [[-1.0, -2.0], [-0.5, 0.0], [-1.0, 2.0]];

async fn vertex_and_instance_structs_give_their_layouts(cx: &mut Context) -> Outcome {
    assert_eq!(size_of::<lit::Corner>(), 20);
    let corners = TRIANGLE.map(|place| lit::Corner { place, tint: [1.0, 0.0, 1.0] });
    let shifts = [0.5, 1.5].map(|instance_shift| lit::Instance { instance_shift });
    let buffers = [Buffer::vertices(&corners).build(cx)?, Buffer::vertices(&shifts).build(cx)?];
    let pipeline = Pipeline::builder(&shader(LIT)?)
        .fragment_entry("tinted")
        .vertex_layout(lit::Corner::per_vertex())
        .vertex_layout(lit::Instance::per_instance())
        .build(cx)?;
    let record = |draw: &mut Draw<'_>| {
        draw.pipeline(&pipeline);
        (0..).zip(&buffers).for_each(|(slot, buffer)| draw.vertex_buffer(slot, buffer));
        draw.uniforms::<lit::Gain>(&[0.2, 1.0, 0.4]);
        draw.draw_instanced(0..3, 2);
    };
    assert_eq!(row(cx, 4, &record).await?, [[0; 3], [51, 0, 102], [0; 3], [51, 0, 102]]);
    Ok(())
}

async fn linked_glsl_has_one_struct_of_loose_uniforms(cx: &mut Context) -> Outcome {
    let [vertex, fragment] = linked(
        include_str!("../../shaders/structs/sprite.vert"),
        include_str!("../../shaders/structs/sprite.frag"),
    )?;
    let corners = TRIANGLE.map(|[x, y]| sprite::Vertex { place: [y, x], unused: [9.0; 4] });
    // It takes (y, x) to (-x, y).
    let turn = [sprite::Instance { instanceTurn: [[0.0, 1.0], [-1.0, 0.0]].into() }];
    let buffers = [Buffer::vertices(&corners).build(cx)?, Buffer::vertices(&turn).build(cx)?];
    let pipeline = Pipeline::builder(&vertex)
        .fragment(&fragment)
        .vertex_layout(sprite::Vertex::per_vertex())
        .vertex_layout(sprite::Instance::per_instance())
        .build(cx)?;
    let record = |draw: &mut Draw<'_>| {
        draw.pipeline(&pipeline);
        (0..).zip(&buffers).for_each(|(slot, buffer)| draw.vertex_buffer(slot, buffer));
        draw.uniforms(&sprite::Uniforms { gain: [0.1, 0.2, 0.3], r#type: 2.0, self_: 1 });
        draw.draw(0..3);
    };
    assert_eq!(row(cx, 4, &record).await?, [[0; 3], [0; 3], [0; 3], [51, 102, 153]]);
    Ok(())
}

async fn storage_goes_both_ways_and_can_be_drawn_from(cx: &mut Context) -> Outcome {
    let particle =
        |size: f32, place: [f32; 3]| swarm::Particle { size: size.into(), place: place.into() };
    let layout = swarm_draw::Particle::per_instance();
    let offsets = Vec::from_iter(layout.attributes.iter().map(|attribute| attribute.offset));
    assert_eq!((layout.stride, offsets), (32, vec![0, 16]));

    let blow = shader(include_str!("../../shaders/structs/swarm.wgsl"))?;
    let blow = cx.require(Capability::Compute, ComputePipeline::builder(&blow).build(cx))?;
    let start = size_of::<swarm::Swarm>() as u32;
    let all = Buffer::zeroed(BufferUsage::STORAGE, start + 64).build(cx)?;
    all.write(cx, 0, &[swarm::Swarm { count: 5.into() }])?;
    all.write(cx, start, &[particle(1.0, [1.0; 3]), particle(2.0, [3.0; 3])])?;
    let winds: [swarm::WindsItem; 2] = [[1.0, 2.0, 3.0].into(), [4.0, 5.0, 6.0].into()];
    let winds = Buffer::storage(&winds).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("blow", |compute| {
        compute.set_named("swarm", &all);
        compute.set_named("winds", &winds);
        compute.pipeline(&blow);
        compute.dispatch(1, 1, 1);
        compute.dispatch(1, 1, 1);
    });
    let bytes = frame.read_buffer(&all);
    frame.submit()?;
    let bytes = bytes.await?;
    let (head, items) = bytes.split_at(start as usize);
    assert_eq!(bytemuck::pod_read_unaligned::<swarm::Swarm>(head).count.get(), 9);
    let items: [swarm_draw::Particle; 2] = bytemuck::pod_read_unaligned(items);
    assert_eq!(items, [particle(1.0, [3.0, 5.0, 7.0]), particle(2.0, [19.0, 23.0, 27.0])]);
    Ok(())
}
