//! Vertices, indices, instances and topologies.

use crate::kit::*;
use ErrorKind as Kind;

cases![
    every_vertex_format_reaches_the_shader,
    layouts_take_strides_offsets_and_several_buffers,
    each_topology_joins_its_vertices,
    the_largest_index_restarts_a_strip,
    instances_step_through_their_own_buffer,
    an_index_outside_its_buffer_reads_no_other_memory,
    draws_beyond_what_is_bound_are_refused,
    bad_buffers_and_layouts_are_refused,
];

/// Takes pixels of a 4x4 picture, moved and coloured by the instance.
const SHAPES: &str = "
struct Out { @builtin(position) at: vec4f, @location(0) color: vec4f }
@vertex fn place(@location(0) at: vec2f, @location(1) shift: vec4u, @location(2) color: vec4f) -> Out {
    return Out(vec4f((at + vec2f(shift.xy) - 2.0) * vec2(0.5, -0.5), 0, 1), color);
}
@fragment fn color(in: Out) -> @location(0) vec4f { return in.color; }";

fn shapes() -> Result<PipelineBuilder> {
    let vertices = Pipeline::builder(&shader(SHAPES)?).vertices(&[VertexFormat::Float2]);
    Ok(vertices.instances(&[VertexFormat::Uint8x4, VertexFormat::Unorm8x4]).name("shapes"))
}

/// Draws on a 4x4 target with these vertices and one red instance bound.
async fn draw_shapes(
    cx: &mut Context,
    topology: Topology,
    vertices: &[[f32; 2]],
    record: impl FnOnce(&mut Draw<'_>),
) -> Result<Pixels> {
    let (target, pipeline) =
        (RenderTarget::sized(4, 4).build(cx)?, shapes()?.topology(topology).build(cx)?);
    let (vertices, instance) =
        (Buffer::vertices(vertices).build(cx)?, Buffer::vertices(&[ZERO, RED]).build(cx)?);
    picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        draw.vertex_buffer(0, &vertices);
        draw.vertex_buffer(1, &instance);
        record(draw);
    })
    .await
}

/// A point in column `vertex_index`, or in column 0, with an attribute as its colour.
fn attribute_shader(scalar: &str, column: &str) -> Result<Shader> {
    shader(&format!(
        "struct Out {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) value: vec4f }}
        @vertex fn v(@builtin(vertex_index) index: u32, @location(0) value: vec4<{scalar}>) -> Out {{
            return Out(vec4f(f32({column}) - 0.5, 0, 0, 1), vec4f(value));
        }}
        @fragment fn f(in: Out) -> @location(0) vec4f {{ return in.value; }}"
    ))
}

async fn every_vertex_format_reaches_the_shader(cx: &mut Context) -> Outcome {
    use VertexFormat::*;
    use bytemuck::bytes_of;
    let (unsigned, signed) = ([1.0, 0.2, 0.0, 0.6], [1.0, -1.0, 0.0, -1.0]);
    let table: [(&[VertexFormat], &[u8], [f32; 4]); 14] = [
        (&[Float, Float2, Float3, Float4], bytes_of(&[1.5_f32, -2., 3., 4.]), [1.5, -2., 3., 4.]),
        (
            &[Uint, Uint2, Uint3, Uint4],
            bytes_of(&[1_u32 << 31, 2, 3, 4]),
            [2147483648., 2., 3., 4.],
        ),
        (&[Sint, Sint2, Sint3, Sint4], bytes_of(&[-70000_i32, 2, -3, 4]), [-70000., 2., -3., 4.]),
        (
            &[Half, Half2, Half4],
            bytes_of(&[0x3E00_u16, 0xC000, 0x6400, 0x3400]),
            [1.5, -2., 1024., 0.25],
        ),
        (&[Unorm8, Unorm8x2, Unorm8x4], &[255, 51, 0, 153], unsigned),
        (&[Snorm8, Snorm8x2, Snorm8x4], bytes_of(&[127_i8, -127, 0, -128]), signed),
        (&[Uint8, Uint8x2, Uint8x4], &[255, 2, 3, 4], [255., 2., 3., 4.]),
        (&[Unorm16, Unorm16x2, Unorm16x4], bytes_of(&[65535_u16, 13107, 0, 39321]), unsigned),
        (&[Snorm16, Snorm16x2, Snorm16x4], bytes_of(&[32767_i16, -32767, 0, -32768]), signed),
        (&[Uint16, Uint16x2, Uint16x4], bytes_of(&[65535_u16, 2, 3, 4]), [65535., 2., 3., 4.]),
        (&[Sint8, Sint8x2, Sint8x4], bytes_of(&[-128_i8, 2, -3, 127]), [-128., 2., -3., 127.]),
        (&[Sint16, Sint16x2, Sint16x4], bytes_of(&[-32768_i16, 2, -3, 4]), [-32768., 2., -3., 4.]),
        (&[Unorm10x3A2], bytes_of(&(1023_u32 | 341 << 10 | 2 << 30)), [1., 1. / 3., 0., 2. / 3.]),
        (&[Unorm8x4Bgra], &[0, 51, 255, 153], unsigned),
    ];
    assert_eq!(table.iter().map(|row| row.0.len()).sum::<usize>(), VertexFormat::ALL.len());
    let target = RenderTarget::sized(2, 1).format(Format::Rgba32F).build(cx)?;
    for (formats, bytes, values) in table {
        for &format in formats {
            let scalar = match format.scalar() {
                Scalar::Float => "f32",
                Scalar::Uint => "u32",
                Scalar::Sint => "i32",
            };
            // A stride is a multiple of 4, also where the attribute is smaller.
            let stride = format.bytes().next_multiple_of(4);
            let attributes = vec![VertexAttribute { location: 0, format, offset: 0 }];
            let points = Pipeline::builder(&attribute_shader(scalar, "index")?)
                .vertex_layout(VertexLayout { stride, per_instance: false, attributes });
            let points = points.topology(Topology::Points).build(cx)?;
            let mut vertex = bytes[..format.bytes() as usize].to_vec();
            vertex.resize(stride as usize, 0xEE);
            let vertices = vertex.repeat(2);
            let vertices = Buffer::vertices(&vertices).build(cx)?;
            let drawn = picture(cx, &target, |draw| {
                draw.pipeline(&points);
                draw.vertex_buffer(0, &vertices);
                draw.draw(0..2);
            });
            let (mut expected, count) = ([0.0, 0.0, 0.0, 1.0], format.components() as usize);
            expected[..count].copy_from_slice(&values[..count]);
            drawn.await?.expect_all_near(expected, 1e-5).round(format)?;
        }
    }
    Ok(())
}

async fn layouts_take_strides_offsets_and_several_buffers(cx: &mut Context) -> Outcome {
    use VertexFormat::{Float, Float2, Uint8x4, Unorm8x4};
    let layout = |stride, per_instance, attributes: &[(u32, VertexFormat, u32)]| {
        let attribute = |&(location, format, offset)| VertexAttribute { location, format, offset };
        VertexLayout {
            stride,
            per_instance,
            attributes: attributes.iter().map(attribute).collect(),
        }
    };
    // Slot 0 holds nothing that the shader reads, so it needs no buffer.
    let points = Pipeline::builder(&shader(SHAPES)?)
        .vertex_layout(layout(4, false, &[(9, Float, 0)]))
        .vertex_layout(layout(20, false, &[(2, Unorm8x4, 0), (0, Float2, 8), (5, Float, 16)]))
        .vertex_layout(layout(8, true, &[(1, Uint8x4, 4)]))
        .topology(Topology::Points)
        .build(cx)?;
    let vertex = |ink, x: f32, y: f32| [ink, WHITE, x.to_le_bytes(), y.to_le_bytes(), WHITE];
    let words = [vertex(BLUE, 3.5, 0.5), vertex(RED, 0.5, 0.5), vertex(GREEN, 1.5, 2.5)].concat();
    // The last vertex ends with the last attribute that is read.
    let vertices = Buffer::vertices(&words[..14]).build(cx)?;
    let instances = Buffer::vertices(&[WHITE, ZERO, WHITE, [2, 1, 0, 0]]).build(cx)?;
    let drawn = draw_shapes(cx, Topology::Points, &[[3.5, 2.5]], |draw| {
        draw.draw(0..1);
        draw.pipeline(&points);
        draw.vertex_buffer(1, &vertices);
        draw.vertex_buffer(2, &instances);
        draw.draw(1..3);
        draw.vertex_buffer_at(1, &vertices, 40);
        draw.vertex_buffer_at(2, &instances, 8);
        draw.draw(0..1);
    });
    drawn.await?.expect(&grid("R... .... .G.R ...G"))
}

async fn each_topology_joins_its_vertices(cx: &mut Context) -> Outcome {
    // Lines end outside the picture, as drivers differ about end points.
    let lines = [[-1.0, 0.5], [5.0, 0.5], [5.0, 2.5], [-1.0, 2.5], [1.5, -1.0], [1.5, 5.0]];
    let corners = [[0.0, 0.0], [4.25, 0.0], [0.0, 2.125], [4.25, 2.125], [0.0, 4.25], [4.25, 4.25]];
    let centers = [[0.5, 0.5], [3.5, 1.5], [1.5, 3.5]];
    for (topology, vertices, expected) in [
        (Topology::Points, &centers[..], "R... ...R .... .R.."),
        (Topology::Lines, &lines, "RRRR .R.. RRRR .R.."),
        (Topology::Lines, &lines[..3], "RRRR .... .... ...."),
        (Topology::LineStrip, &[[5.0, 9.0], lines[1], lines[0]], "RRRR .... .... ...."),
        (Topology::Triangles, &corners[..5], "RRR. R... .... ...."),
        (Topology::TriangleStrip, &corners[..5], "RRRR RRRR RRR. R..."),
    ] {
        let drawn = draw_shapes(cx, topology, vertices, |draw| draw.draw(0..vertices.len() as u32));
        drawn.await?.expect(&grid(expected)).round(topology)?;
    }
    Ok(())
}

async fn the_largest_index_restarts_a_strip(cx: &mut Context) -> Outcome {
    let corners = tabulate([2, 5], |x, y| [x as f32 * 4.0, y as f32]);
    let indices = [9, 0, 1, 2, 3, u32::MAX, 4, 5, 6, 7];
    let wide = Buffer::indices(&indices).build(cx)?;
    let narrow = Buffer::indices(&indices.map(|index| index as u16)).build(cx)?;
    for buffer in [&wide, &narrow] {
        let drawn = draw_shapes(cx, Topology::TriangleStrip, &corners, |draw| {
            draw.index_buffer(buffer);
            draw.draw_indexed(1..10);
        });
        drawn.await?.expect(&grid("RRRR .... RRRR ....")).round(buffer.size())?;
    }
    // 65535 is an ordinary 32-bit index.
    let mut many = vec![[9.0; 2]; 65537];
    (many[65535], many[65536]) = ([0.5, 0.5], [2.5, 1.5]);
    wide.write(cx, 4, &[65535_u32, 65536])?;
    let drawn = draw_shapes(cx, Topology::Points, &many, |draw| {
        draw.index_buffer(&narrow);
        draw.draw_indexed(1..2);
        draw.index_buffer(&wide);
        draw.draw_indexed(1..3);
    });
    drawn.await?.expect(&grid("R... ..R. .... ...."))
}

async fn instances_step_through_their_own_buffer(cx: &mut Context) -> Outcome {
    let square = tabulate([2, 2], |x, y| [x as f32, y as f32]);
    let mesh = Mesh::new(cx, &square, &[0_u16, 1, 2, 2, 1, 3])?;
    let instances = [[[1, 0, 0, 0], GREEN], [[3, 1, 0, 0], BLUE], [[0, 3, 0, 0], WHITE]];
    let instances = Buffer::vertices(&instances).build(cx)?;
    let indexed = draw_shapes(cx, Topology::Triangles, &[[0.0; 2]], |draw| {
        draw.mesh(&mesh);
        draw.vertex_buffer(1, &instances);
        draw.draw_indexed_instanced(0..6, 3);
    });
    indexed.await?.expect(&grid("RG.. ...B .... W..."))?;
    let plain = draw_shapes(cx, Topology::TriangleStrip, &square, |draw| {
        draw.draw_instanced(0..4, 0);
        draw.draw(2..2);
        draw.vertex_buffer_at(1, &instances, 8);
        draw.draw_instanced(0..4, 2);
    });
    plain.await?.expect(&grid(".... ...B .... W..."))?;

    let counted = shader(
        "@vertex fn v(@builtin(vertex_index) x: u32, @builtin(instance_index) y: u32)
            -> @builtin(position) vec4f {
            return vec4f((vec2f(vec2(x, y)) - 1.5) * vec2(0.5, -0.5), 0, 1);
        }
        @fragment fn f() -> @location(0) vec4f { return vec4f(1); }",
    )?;
    let counted = Pipeline::builder(&counted).topology(Topology::Points).build(cx)?;
    let drawn = draw_shapes(cx, Topology::Points, &square, |draw| {
        draw.pipeline(&counted);
        draw.draw_instanced(1..3, 3);
        draw.index_buffer(&mesh.indices);
        draw.draw_indexed(5..6);
    });
    drawn.await?.expect(&grid(".WWW .WW. .WW. ...."))
}

/// A driver may give zero or any of the buffer's own values, or draw nothing.
async fn an_index_outside_its_buffer_reads_no_other_memory(cx: &mut Context) -> Outcome {
    let filled = |value: f32, count| Buffer::vertices(&vec![value; count]).build(cx);
    let (_before, own, _after) = (filled(1.0, 1024)?, filled(0.0, 3)?, filled(1.0, 1024)?);
    own.write(cx, 8, &[-1.0_f32])?;
    let points = Pipeline::builder(&attribute_shader("f32", "0")?).vertices(&[VertexFormat::Float]);
    let points = points.topology(Topology::Points).blend(Blend::ADD).build(cx)?;
    let far = [1 << 20, 1 << 30, (1 << 30) + 100, u32::MAX - 100, u32::MAX - 1];
    let target = RenderTarget::sized(2, 1).format(Format::R8).build(cx)?;
    for indices in [(3..2000).collect(), far.to_vec()] {
        let indices = Buffer::indices::<u32>(&indices).build(cx)?;
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&points);
            draw.vertex_buffer(0, &own);
            draw.index_buffer(&indices);
            draw.draw_indexed(0..indices.size() / 4);
        });
        drawn.await?.expect_all(0_u8).round(indices.size() / 4)?;
    }
    Ok(())
}

async fn draws_beyond_what_is_bound_are_refused(cx: &mut Context) -> Outcome {
    let (indices, pipeline) =
        (Buffer::indices(&[0_u16; 3]).name("corners").build(cx)?, shapes()?.build(cx)?);
    let vertices = Buffer::vertices(&[0_u32; 2]).name("points").build(cx)?;
    let indexed = |draw: &mut Draw<'_>| {
        draw.index_buffer(&indices);
        draw.draw_indexed(1..4);
    };
    let unbound = |draw: &mut Draw<'_>| {
        draw.reset();
        draw.quad(&pipeline);
    };
    let with_normals = Buffer::vertices(&[[0.0_f32; 5]; 3]).build(cx)?;
    let out_of_step = |draw: &mut Draw<'_>| {
        draw.vertex_buffer(0, &with_normals);
        draw.draw(0..3);
    };
    let table: [(Calls<'_>, _, _); 12] = [
        (&out_of_step, Kind::Binding, "8 bytes, and its buffer has items of 20"),
        (&|draw| draw.draw(1..4), Kind::OutOfRange, "1..4"),
        (&|draw| draw.draw(u32::MAX - 1..u32::MAX), Kind::OutOfRange, "4294967295"),
        (&|draw| draw.draw_instanced(0..3, 2), Kind::OutOfRange, "2 instances"),
        (&|draw| draw.draw_indexed(0..3), Kind::MissingBinding, "index"),
        (&indexed, Kind::OutOfRange, "1..4"),
        (&unbound, Kind::MissingBinding, "slot 0"),
        (&|draw| draw.index_buffer(&vertices), Kind::Binding, "points"),
        (&|draw| draw.vertex_buffer(0, &indices), Kind::Binding, "corners"),
        (&|draw| draw.vertex_buffer(8, &vertices), Kind::OutOfRange, "slot 8"),
        (&|draw| draw.vertex_buffer_at(0, &vertices, 2), Kind::OutOfRange, "byte 2"),
        (&|draw| draw.vertex_buffer_at(0, &vertices, 8), Kind::OutOfRange, "byte 8"),
    ];
    for (record, kind, word) in table {
        let drawn = draw_shapes(cx, Topology::Triangles, &[[0.0; 2]; 3], record).await;
        expect_error(drawn, kind, &["RenderPass", "from tests", word]).round(word)?;
    }
    Ok(())
}

async fn bad_buffers_and_layouts_are_refused(cx: &mut Context) -> Outcome {
    use VertexFormat::{Float2, Float4, Sint2, Uint4};
    for (options, kind) in [
        (Buffer::vertices::<f32>(&[]), Kind::Size),
        (Buffer::zeroed(BufferUsage::VERTEX, u32::MAX), Kind::Size),
        (Buffer::zeroed(BufferUsage::empty(), 4), Kind::Invalid),
        (Buffer::indices(&[0_u16]).also(BufferUsage::VERTEX), Kind::Invalid),
    ] {
        expect_error(options.name("rocks").build(cx), kind, &["rocks"])?;
    }
    let (plain, complete) = (Pipeline::builder(&shader(SHAPES)?).name("shapes"), shapes()?);
    let extra = |stride, location, offset| {
        let attributes = vec![VertexAttribute { location, format: Float2, offset }];
        complete.clone().vertex_layout(VertexLayout { stride, per_instance: false, attributes })
    };
    for (options, kind, word) in [
        (plain.clone().vertices(&[Float2, Uint4]), Kind::Shader, "location 2"),
        (plain.vertices(&[Sint2, Uint4, Float4]), Kind::Shader, "Sint"),
        (extra(8, 1, 0), Kind::Invalid, "twice"),
        (extra(8, 99, 0), Kind::Limit, "99"),
        (extra(10, 3, 0), Kind::Invalid, "10"),
        (extra(8, 3, 4), Kind::Invalid, "offset 4"),
        (extra(8, 3, u32::MAX - 3), Kind::Invalid, "offset"),
    ] {
        expect_error(options.build(cx), kind, &["shapes", word]).round(word)?;
    }
    Ok(())
}
