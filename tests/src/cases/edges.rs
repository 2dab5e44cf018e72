//! The ends of buffers and ranges, where real GPUs' drivers are known to go wrong.

use crate::kit::*;

cases![
    a_long_clear_starts_and_ends_at_any_word,
    rows_with_gaps_may_end_where_their_buffer_does,
    the_last_vertex_needs_no_whole_stride,
];

async fn a_long_clear_starts_and_ends_at_any_word(cx: &mut Context) -> Outcome {
    const SIZE: u32 = 8256;
    for range in [4..8196, 8..4120, 28..SIZE] {
        let buffer = Buffer::vertices(&[7_u8; SIZE as usize]).build(cx)?;
        let mut frame = cx.frame();
        frame.clear_buffer(buffer.range(range.clone()));
        let bytes = frame.read_buffer(&buffer);
        frame.submit()?;
        let zeros = (0..).zip(bytes.await?).filter(|(_, byte)| *byte == 0).map(|(at, _)| at);
        assert!(zeros.eq(range.clone()), "other bytes than {range:?} were cleared");
    }
    Ok(())
}

async fn rows_with_gaps_may_end_where_their_buffer_does(cx: &mut Context) -> Outcome {
    // Three rows of 16 bytes, 64 apart.
    let counting = Vec::from_iter(1..=144_u8);
    let from = Buffer::vertices(&counting).build(cx)?;
    let to = Buffer::vertices(&[0_u8; 144]).build(cx)?;
    let texture = Texture::sized(4, 3).build(cx)?;
    let mut frame = cx.frame();
    frame.copy(from.range(0..144).row_pitch(64), &texture);
    frame.copy(&texture, to.range(0..144).row_pitch(64));
    let bytes = frame.read_buffer(&to);
    frame.submit()?;
    let expected = counting.iter().map(|&byte| if (byte - 1) % 64 < 16 { byte } else { 0 });
    assert_eq!(bytes.await?, Vec::from_iter(expected));
    Ok(())
}

async fn the_last_vertex_needs_no_whole_stride(cx: &mut Context) -> Outcome {
    let source = "@vertex fn v(@location(0) x: f32) -> @builtin(position) vec4f {
            return vec4f(x, 0, 0, 1);
        }
        @fragment fn f() -> @location(0) vec4f { return vec4f(1); }";
    let attributes = vec![VertexAttribute { location: 0, format: VertexFormat::Float, offset: 0 }];
    let layout = VertexLayout { stride: 60, per_instance: false, attributes };
    let dots = Pipeline::builder(&shader(source)?).vertex_layout(layout);
    let dots = dots.topology(Topology::Points).build(cx)?;
    let mut floats = [0_f32; 16];
    (floats[0], floats[15]) = (-0.8, 0.8);
    let vertices = Buffer::vertices(&floats).build(cx)?;
    let target = RenderTarget::sized(5, 1).build(cx)?;
    clearing(&target, BLACK)?.render(cx, |draw| {
        draw.pipeline(&dots);
        draw.vertex_buffer(0, &vertices);
        draw.draw(0..2);
    })?;
    cx.read(&target).await?.expect(&[WHITE, BLACK, BLACK, BLACK, WHITE])
}
