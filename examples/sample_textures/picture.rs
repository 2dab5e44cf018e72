//! The sample picture, a sun over hills, and its mip levels.

use std::array::from_fn;

/// Texels along a side of level 0.
pub const SIDE: usize = 128;

/// A square of texels in linear light, top row first.
pub struct Level {
    side: usize,
    texels: Vec<[f32; 3]>,
}

impl Level {
    fn new(side: usize, texel: impl Fn(usize, usize) -> [f32; 3]) -> Self {
        Self { side, texels: (0..side * side).map(|at| texel(at % side, at / side)).collect() }
    }

    fn halved(&self) -> Self {
        Self::new(self.side / 2, |x, y| {
            let corner = 2 * (y * self.side + x);
            let four = [0, 1, self.side, self.side + 1].map(|step| self.texels[corner + step]);
            from_fn(|channel| four.iter().map(|texel| texel[channel]).sum::<f32>() / 4.0)
        })
    }

    /// Its texels as sRGB with an alpha of 1.
    pub fn rgba8(&self) -> Vec<u8> {
        self.texels.iter().map(|&texel| srgb(texel)).flat_map(|[r, g, b]| [r, g, b, 255]).collect()
    }

    /// Its 4x4 blocks, row after row. A level smaller than a block repeats its edges.
    pub fn encode<const N: usize>(&self, block: fn([[u8; 3]; 16]) -> [u8; N]) -> Vec<u8> {
        let (across, last) = (self.side.div_ceil(4), self.side - 1);
        let texel = |x: usize, y: usize| srgb(self.texels[y.min(last) * self.side + x.min(last)]);
        let corners = (0..across * across).map(|at| (at % across * 4, at / across * 4));
        corners.flat_map(|(x, y)| block(from_fn(|at| texel(x + at % 4, y + at / 4)))).collect()
    }
}

/// Level 0 first, down to one texel.
pub fn levels() -> Vec<Level> {
    // Painting at twice the size smooths the edges of level 0.
    let centre = |texel: usize| (texel as f32 + 0.5) / (2 * SIDE) as f32;
    let top = Level::new(2 * SIDE, |x, y| paint(centre(x), centre(y))).halved();
    std::iter::successors(Some(top), |level| (level.side > 1).then(|| level.halved())).collect()
}

/// (0, 0) is the top left.
fn paint(x: f32, y: f32) -> [f32; 3] {
    if y > 0.8 + 0.06 * (x * 7.0).sin() {
        [0.02, 0.2, 0.04]
    } else if y > 0.62 + 0.08 * (x * 9.0 + 2.0).sin() {
        [0.1, 0.42, 0.08]
    } else if (x - 0.3).hypot(y - 0.27) < 0.14 {
        [1.0, 0.8, 0.1]
    } else {
        [0.05 + 0.9 * y * y, 0.2 + 0.5 * y, 0.8]
    }
}

fn srgb(linear: [f32; 3]) -> [u8; 3] {
    linear.map(|light| {
        let encoded =
            if light < 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
        (encoded * 255.0).round() as u8
    })
}
