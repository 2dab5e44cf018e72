//! Base vertices and first instances, in direct and indirect draws.

use crate::kit::*;

cases![
    a_draw_starts_at_its_first_instance,
    a_base_vertex_is_added_to_each_index,
    a_base_vertex_leaves_restarts_and_flat_varyings_alone,
    instances_past_their_buffer_are_refused,
    an_indirect_draw_starts_at_its_first_instance,
    many_draws_come_from_one_buffer,
    a_buffer_says_how_many_draws_there_are,
    each_indirect_draw_is_cut_down_to_its_own_buffers,
    indirect_draws_reach_every_view,
    arguments_and_counts_past_their_buffers_are_refused,
];

/// A point in the column that its vertex holds and the row of its instance's index. It shows its
/// vertex's index and what its instance holds.
const DOTS: &str = "
struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat, either) ink: f32 }
@vertex fn v(
    @location(0) column: f32,
    @location(1) held: f32,
    @builtin(vertex_index) vertex: u32,
    @builtin(instance_index) row: u32,
) -> Out {
    let at = (vec2(column, f32(row)) + 0.5) / vec2(2.0, -1.5) + vec2(-1.0, 1.0);
    return Out(vec4f(at, 0, 1), held + f32(vertex));
}
@fragment fn f(in: Out) -> @location(0) f32 { return in.ink / 255.0; }";

/// Vertices 0 to 3 lie in columns 3 to 0, and the instances hold 10, 20 and 30. So vertex v of
/// instance i writes 10 x (i + 1) + v at column 3 - v of row i.
struct Dots {
    pipeline: Pipeline,
    vertices: Buffer,
    instances: Buffer,
    /// 1, 0, 3, 2.
    indices: Buffer,
    target: RenderTarget,
}

/// Columns 0 to 3 of rows 0 to 2.
type Rows = [[u8; 4]; 3];

impl Dots {
    fn new(cx: &Context) -> Result<Self> {
        let options = Pipeline::builder(&shader(DOTS)?).topology(Topology::Points);
        let options = options.vertices(&[VertexFormat::Float]).instances(&[VertexFormat::Float]);
        Ok(Self {
            pipeline: options.build(cx)?,
            vertices: Buffer::vertices(&[3.0_f32, 2.0, 1.0, 0.0]).build(cx)?,
            instances: Buffer::vertices(&[10.0_f32, 20.0, 30.0]).build(cx)?,
            indices: Buffer::indices(&[1_u16, 0, 3, 2]).build(cx)?,
            target: RenderTarget::sized(4, 3).format(Format::R8).build(cx)?,
        })
    }

    fn bound(&self, record: impl Fn(&mut Draw<'_>)) -> impl Fn(&mut Draw<'_>) {
        move |draw| {
            draw.pipeline(&self.pipeline);
            draw.vertex_buffer(0, &self.vertices);
            draw.vertex_buffer(1, &self.instances);
            draw.index_buffer(&self.indices);
            record(draw);
        }
    }

    async fn draw(&self, cx: &mut Context, record: impl Fn(&mut Draw<'_>)) -> Result<Pixels> {
        picture(cx, &self.target, self.bound(record)).await
    }

    /// Expects these rows from the calls themselves, and from a list of them.
    async fn expect_also_listed(&self, cx: &mut Context, record: Calls<'_>, rows: Rows) -> Outcome {
        self.draw(cx, record).await?.expect(rows.as_flattened())?;
        let list = DrawList::record(self.bound(record));
        self.draw(cx, |draw| draw.list(&list)).await?.expect(rows.as_flattened()).round("listed")
    }
}

fn arguments(cx: &Context, words: &[u32]) -> Outcome<Buffer> {
    let buffer = Buffer::storage(words).also(BufferUsage::INDIRECT).name("arguments").build(cx);
    cx.require(Capability::Compute, buffer)
}

async fn a_draw_starts_at_its_first_instance(cx: &mut Context) -> Outcome {
    let record: Calls<'_> = &|draw| {
        draw.draw_range(0..2, 1..3);
        // A draw from instance 0 must undo whatever moved the one before.
        draw.draw(3..4);
        draw.draw_indexed_range(2..3, 0, 2..3);
        draw.draw_range(0..4, 1..1);
        draw.draw_indexed(3..4);
    };
    let rows = [[13, 12, 0, 0], [0, 0, 21, 20], [33, 0, 31, 30]];
    Dots::new(cx)?.expect_also_listed(cx, record, rows).await
}

async fn a_base_vertex_is_added_to_each_index(cx: &mut Context) -> Outcome {
    let record: Calls<'_> = &|draw| {
        draw.draw_indexed_range(0..2, 2, 1..2);
        draw.draw_indexed(1..2);
        draw.draw_indexed_range(2..4, -2, 2..3);
        draw.draw(2..3);
    };
    let rows = [[0, 12, 0, 10], [23, 22, 0, 0], [0, 0, 31, 30]];
    Dots::new(cx)?.expect_also_listed(cx, record, rows).await
}

async fn a_base_vertex_leaves_restarts_and_flat_varyings_alone(cx: &mut Context) -> Outcome {
    let source = "struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat) n: u32 }
        @vertex fn v(@location(0) at: vec4f, @builtin(vertex_index) n: u32) -> Out { return Out(at, n); }
        @fragment fn f(in: Out) -> @location(0) f32 { return f32(in.n) / 255.0; }";
    let strip = Figure::in_pixels(
        cx,
        Figure::shaded(source, Topology::TriangleStrip)?,
        [6, 1],
        &zigzag(8),
    )?;
    let target = RenderTarget::sized(6, 1).format(Format::R8).build(cx)?;
    let near = Buffer::indices(&[0_u16, 1, 2, u16::MAX, 3, 4, 5, 6]).build(cx)?;
    let far =
        Buffer::indices(&[1000_u32, 1001, 1002, u32::MAX, 1003, 1004, 1005, 1006]).build(cx)?;
    for (indices, base) in [(&near, 1), (&far, -999)] {
        let drawn = picture(cx, &target, |draw| {
            strip.bind(draw);
            draw.index_buffer(indices);
            draw.draw_indexed_range(0..8, base, 0..1);
        });
        drawn.await?.expect(&[0_u8, 1, 0, 0, 4, 5]).round(base)?;
    }
    Ok(())
}

async fn instances_past_their_buffer_are_refused(cx: &mut Context) -> Outcome {
    let dots = Dots::new(cx)?;
    let table: [Calls<'_>; 4] = [
        &|draw| draw.draw_range(0..1, 2..4),
        &|draw| draw.draw_range(0..1, u32::MAX - 1..u32::MAX),
        &|draw| draw.draw_indexed_range(0..1, 0, 3..4),
        &|draw| draw.draw_indexed_range(3..5, 0, 0..1),
    ];
    for (index, record) in table.into_iter().enumerate() {
        expect_error(dots.draw(cx, record).await, ErrorKind::OutOfRange, &["draw 0"])
            .round(index)?;
    }
    // Indices are not read to check them. Whatever these fetch, it lands in row 2 or nowhere.
    for base in [i32::MIN, -2, 4, i32::MAX] {
        let drawn = dots.draw(cx, |draw| {
            draw.draw_indexed_range(0..2, base, 2..3);
            draw.draw(0..1);
        });
        assert_eq!(drawn.await?.bytes()[..8], [0, 0, 0, 10, 0, 0, 0, 0], "{base}");
    }
    Ok(())
}

async fn an_indirect_draw_starts_at_its_first_instance(cx: &mut Context) -> Outcome {
    let (buffer, dots) = (arguments(cx, &[3, 1, 0, 2, 2, 1, 2, -2_i32 as u32, 1])?, Dots::new(cx)?);
    let record = |draw: &mut Draw<'_>| {
        draw.draw_indirect(&buffer, 0);
        draw.draw(3..4);
        draw.draw_indexed_indirect(&buffer, 16);
    };
    // Without the capability, the GPU finds the fault, and a later frame tells of it.
    let drawn = dots.draw(cx, record).await;
    let drawn = dots.draw(cx, |_| {}).await.and(drawn);
    let rows: Rows = [[13, 0, 0, 0], [0, 0, 21, 20], [0, 32, 31, 30]];
    cx.require(Capability::IndirectFirstInstance, drawn)?.expect(rows.as_flattened())
}

/// Four draws of one point each, in columns 3 to 0 of row 0.
fn four_draws(cx: &Context, is_indexed: bool) -> Outcome<Buffer> {
    let draw = |n| if is_indexed { vec![1, 1, 1, n, 0] } else { vec![1, 1, n, 0] };
    arguments(cx, &[vec![u32::MAX], (0..4).flat_map(draw).collect()].concat())
}

fn draw_many<'a>(draw: &mut Draw<'_>, buffer: &Buffer, count: impl Into<DrawCount<'a>>) {
    match buffer.size() {
        68 => draw.draw_indirect_many(buffer, 4, count),
        _ => draw.draw_indexed_indirect_many(buffer, 4, count),
    }
}

fn first_of_four(count: u32) -> Vec<u8> {
    tabulate([4, 3], |x, y| if y == 0 && 3 - x < count { 13 - x as u8 } else { 0 })
}

async fn many_draws_come_from_one_buffer(cx: &mut Context) -> Outcome {
    let dots = Dots::new(cx)?;
    for is_indexed in [false, true] {
        let buffer = four_draws(cx, is_indexed)?;
        for count in [0, 1, 4] {
            let mut frame = cx.frame();
            let record = dots.bound(|draw| draw_many(draw, &buffer, count));
            frame.run(&clearing(&dots.target, BLACK)?, record);
            frame.submit()?;
            assert_eq!(cx.counters().draws, u64::from(count));
            cx.read(&dots.target)
                .await?
                .expect(&first_of_four(count))
                .round((is_indexed, count))?;
        }
    }
    Ok(())
}

async fn a_buffer_says_how_many_draws_there_are(cx: &mut Context) -> Outcome {
    let (counts, dots) = (arguments(cx, &[9, 9])?, Dots::new(cx)?);
    for is_indexed in [false, true] {
        let buffer = four_draws(cx, is_indexed)?;
        let (mut frame, mut pictures) = (cx.frame(), Vec::new());
        for (count, most, drawn) in [(2, 4, 2), (0, 4, 0), (4, 3, 3), (u32::MAX, 4, 4), (1, 0, 0)] {
            counts.write(&frame, 4, &[count])?;
            let count = || DrawCount::Buffer { buffer: &counts, offset: 4, most };
            let record = dots.bound(|draw| draw_many(draw, &buffer, count()));
            frame.run(&clearing(&dots.target, BLACK)?, record);
            pictures.push((frame.read(&dots.target), drawn));
        }
        frame.submit()?;
        for (picture, drawn) in pictures {
            picture.await?.expect(&first_of_four(drawn)).round((is_indexed, drawn))?;
        }
    }
    Ok(())
}

/// One record serves draws with different buffers in one pass.
async fn each_indirect_draw_is_cut_down_to_its_own_buffers(cx: &mut Context) -> Outcome {
    const MOST: u32 = u32::MAX;
    let buffer = arguments(cx, &[MOST, MOST, 2, 0, 1, MOST, 0, 2, 1, 1, 1, 3, 1, 2, 1, MOST])?;
    let (dots, one) = (Dots::new(cx)?, Buffer::vertices(&[100.0_f32]).build(cx)?);
    let drawn = dots.draw(cx, |draw| {
        draw.draw_indirect_many(&buffer, 0, 4);
        draw.vertex_buffer_at(0, &dots.vertices, 4);
        draw.vertex_buffer(1, &one);
        draw.draw_indirect(&buffer, 0);
    });
    let drawn = drawn.await;
    let drawn = dots.draw(cx, |_| {}).await.and(drawn);
    let rows: Rows = [[102, 12, 0, 0], [23, 22, 0, 0], [33, 32, 0, 30]];
    cx.require(Capability::IndirectFirstInstance, drawn)?.expect(rows.as_flattened())
}

async fn indirect_draws_reach_every_view(cx: &mut Context) -> Outcome {
    let (buffer, dots) = (four_draws(cx, true)?, Dots::new(cx)?);
    let layers = Texture::sized(4, 3).format(Format::R8).array(2).build(cx)?;
    let target = RenderTarget::builder().color_buffer(&layers).views(0..2).build(cx)?;
    picture(cx, &target, dots.bound(|draw| draw_many(draw, &buffer, 3)))
        .await?
        .expect(&first_of_four(3))?;
    cx.read(layers.layer(1)).await?.expect(&first_of_four(3))
}

async fn arguments_and_counts_past_their_buffers_are_refused(cx: &mut Context) -> Outcome {
    let (buffer, dots) = (four_draws(cx, false)?, Dots::new(cx)?);
    let counted = |buffer, offset, most| DrawCount::Buffer { buffer, offset, most };
    let table: [(Calls<'_>, _); 9] = [
        (&|draw| draw.draw_indirect_many(&buffer, 4, 5), ErrorKind::OutOfRange),
        (&|draw| draw.draw_indirect_many(&buffer, 2, 1), ErrorKind::OutOfRange),
        (&|draw| draw.draw_indirect_many(&buffer, u32::MAX - 3, 1), ErrorKind::OutOfRange),
        (&|draw| draw.draw_indexed_indirect_many(&buffer, 4, 4), ErrorKind::OutOfRange),
        (&|draw| draw_many(draw, &buffer, counted(&buffer, 0, 5)), ErrorKind::OutOfRange),
        (&|draw| draw_many(draw, &buffer, counted(&buffer, 68, 1)), ErrorKind::OutOfRange),
        (&|draw| draw_many(draw, &buffer, counted(&buffer, 2, 1)), ErrorKind::OutOfRange),
        (&|draw| draw_many(draw, &buffer, counted(&dots.vertices, 0, 1)), ErrorKind::Binding),
        (&|draw| draw.draw_indirect_many(&dots.vertices, 0, 1), ErrorKind::Binding),
    ];
    for (index, (record, kind)) in table.into_iter().enumerate() {
        expect_error(dots.draw(cx, record).await, kind, &["draw 0"]).round(index)?;
    }
    // Sixteen times this wraps round to 16.
    let wrapped = dots.draw(cx, |draw| draw.draw_indirect_many(&buffer, 4, (1 << 28) + 1)).await;
    let kind = wrapped.err().map(|error| error.kind());
    assert!(matches!(kind, Some(ErrorKind::OutOfRange | ErrorKind::Limit)), "{kind:?}");
    Ok(())
}
