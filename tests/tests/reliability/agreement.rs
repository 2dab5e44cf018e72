//! Pixels that the APIs leave to the driver, and that must be the same on both backends.

use crate::support::*;
use upright_conformance::kit::*;

/// The first line's ends lie exactly on the edges of pixels' diamonds. The rest point every way.
#[test]
fn lines_light_the_same_pixels() -> Outcome {
    let spoke = |n: u8| {
        let (y, x) = (f32::from(n) * 0.27).sin_cos();
        [[0.1 - x * 0.3, -y * 0.6], [x * 0.9, y * 0.8]]
    };
    let ends = [[[-0.7, -0.825], [-0.325, 0.45]]].into_iter().chain((0..24).map(spoke));
    let ends = Vec::from_iter(ends.flatten().map(|[x, y]| [x, y, 0.5, 1.0]));
    let mut pictures = [Vec::new(), Vec::new()];
    for (backend, pictures) in BACKENDS.into_iter().zip(&mut pictures) {
        let mut device = open(backend)?;
        let lines = Figure::new(&device, Figure::white(Topology::Lines)?, &ends)?;
        let target = RenderTarget::sized(8, 8).build(&device)?;
        for first in (0..ends.len() as u32).step_by(2) {
            clearing(&target, BLACK)?.render(&mut device, |draw| {
                lines.bind(draw);
                draw.draw(first..first + 2);
            })?;
            pictures.push(device.read(&target).wait()?.to_vec::<Rgba>());
        }
    }
    for (index, (vulkan, gl)) in pictures[0].iter().zip(&pictures[1]).enumerate() {
        assert!(gl.contains(&WHITE));
        compare(8, vulkan, gl, 0.0).round(&ends[index * 2..][..2])?;
    }
    Ok(())
}
