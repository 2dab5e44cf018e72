//! Indices at the end of their range, and past the end of their vertices.

use crate::kit::*;
use Topology::*;

cases![
    valid_primitives_are_drawn_beside_indices_that_reach_too_far,
    the_largest_index_names_a_vertex_in_a_list,
];

async fn draw_indexed<I: Index>(
    cx: &mut Context,
    figure: &Figure,
    indices: &[I],
) -> Result<Pixels> {
    let (target, buffer) =
        (RenderTarget::sized(4, 1).build(cx)?, Buffer::indices(indices).build(cx)?);
    picture(cx, &target, |draw| {
        figure.bind(draw);
        draw.index_buffer(&buffer);
        draw.draw_indexed(0..indices.len() as u32);
    })
    .await
}

/// A far index reads zeros or any vertex, so each is in a triangle that has no area whatever it is.
async fn valid_primitives_are_drawn_beside_indices_that_reach_too_far(cx: &mut Context) -> Outcome {
    let list = Figure::in_pixels(cx, Figure::white(Triangles)?, [4, 1], &zigzag(6))?;
    let strip = Figure::in_pixels(cx, Figure::white(TriangleStrip)?, [4, 1], &zigzag(6))?;
    for far in [6, 1000, 65534, 1 << 30, u32::MAX - 1] {
        let table: [(_, &[u32], _); 3] = [
            (&list, &[0, 1, 2, far, 1, 1, 3, 4, 5], "W..W"),
            (&list, &[4, 4, far, 2, 3, 4], "..W."),
            (&strip, &[0, 1, 2, 3, u32::MAX, far, 3, 3, 4, 5], "WW.W"),
        ];
        for (figure, wide, expected) in table {
            draw_indexed(cx, figure, wide).await?.expect(&grid(expected)).round(wide)?;
            if far < 65535 {
                let narrow = Vec::from_iter(wide.iter().map(|index| *index as u16));
                draw_indexed(cx, figure, &narrow).await?.expect(&grid(expected)).round(narrow)?;
            }
        }
    }
    Ok(())
}

async fn the_largest_index_names_a_vertex_in_a_list(cx: &mut Context) -> Outcome {
    const LAST: u16 = u16::MAX;
    let table: [(_, &[[f32; 2]], &[u16], _); 3] = [
        (Points, &[[0.5, 0.5], [2.5, 0.5]], &[LAST, LAST - 1], "W.W."),
        (Lines, &[[-1.0, 0.5], [5.0, 0.5]], &[LAST - 1, LAST], "WWWW"),
        (Triangles, &zigzag(6), &[LAST - 2, LAST, LAST - 1, LAST - 5, LAST - 4, LAST - 3], "W..W"),
    ];
    for (topology, last, indices, expected) in table {
        let points = [&vec![[9.0; 2]; 65536 - last.len()], last].concat();
        let figure = Figure::in_pixels(cx, Figure::white(topology)?, [4, 1], &points)?;
        draw_indexed(cx, &figure, indices).await?.expect(&grid(expected)).round(topology)?;
    }
    // Nor does it start the list afresh where it names no vertex.
    let figure = Figure::in_pixels(cx, Figure::white(Triangles)?, [4, 1], &zigzag(6))?;
    draw_indexed(cx, &figure, &[LAST, 3, 3, 0, 1, 2]).await?.expect(&grid("W..."))?;
    draw_indexed(cx, &figure, &[u32::MAX, 3, 3, 0, 1, 2]).await?.expect(&grid("W..."))
}
