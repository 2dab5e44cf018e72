//! Encoders for one opaque 4x4 block, given row by row. Each uses only its format's simplest mode,
//! so real tools give better pictures.

use std::array::from_fn;

type Texel = [u8; 3];

/// Two 5:6:5 colours, and two bits a texel that choose among four steps between them.
pub fn bc1(texels: [Texel; 16]) -> [u8; 8] {
    let pack = |texel: Texel| {
        let [r, g, b] = [(0, 31), (1, 63), (2, 31)]
            .map(|(channel, most)| (u16::from(texel[channel]) * most + 127) / 255);
        r << 11 | g << 5 | b
    };
    // Unless the first colour is the greater, code 3 means transparent.
    let mut ends = farthest_pair(&texels);
    ends.sort_by_key(|&end| std::cmp::Reverse(pack(end)));
    let [first, second] = ends.map(|end| u64::from(pack(end)));
    let codes = if first == second { 0 } else { steps(&texels, ends, [0, 2, 3, 1]) };
    (first | second << 16 | u64::from(codes) << 32).to_le_bytes()
}

/// One partition with two 8-bit RGB colours, and a two-bit weight for each texel.
pub fn astc(texels: [Texel; 16]) -> [u8; 16] {
    const TWO_BIT_WEIGHTS_4X4: u128 = 0x42;
    const DIRECT_RGB: u128 = 8 << 13;
    // With the brighter colour first, a decoder would apply blue contraction.
    let mut ends = farthest_pair(&texels);
    ends.sort_by_key(|end| end.map(u32::from).iter().sum::<u32>());
    let colors: u128 = (0..6).map(|at| u128::from(ends[at % 2][at / 2]) << (17 + 8 * at)).sum();
    let weights = u128::from(steps(&texels, ends, [0, 1, 2, 3])).reverse_bits();
    (TWO_BIT_WEIGHTS_4X4 | DIRECT_RGB | colors | weights).to_le_bytes()
}

/// Individual mode: the left and right halves each have a 4:4:4 colour and a table of four changes
/// of brightness, and each texel chooses one of those.
pub fn etc2(texels: [Texel; 16]) -> [u8; 8] {
    const TABLES: [[i32; 2]; 8] =
        [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
    let mut block = 0u64;
    for half in 0..2 {
        // This format counts texels down the columns.
        let own: [Texel; 8] = from_fn(|at| texels[at % 4 * 4 + 2 * half + at / 4]);
        let sum = |channel: usize| own.iter().map(|texel| i32::from(texel[channel])).sum::<i32>();
        let base: [i32; 3] = from_fn(|channel| (sum(channel) + 4 * 17) / (8 * 17));
        let fit = |table: usize| {
            let [small, large] = TABLES[table];
            let palette = [small, large, -small, -large]
                .map(|change| base.map(|value| (value * 17 + change).clamp(0, 255) as u8));
            let codes = own.map(|texel| nearest(&palette, texel));
            let error: u32 = (0..8).map(|at| distance(own[at], palette[codes[at]])).sum();
            (error, table, codes)
        };
        let (_, table, codes) = (0..8).map(fit).min().expect("there are tables");
        for (channel, value) in base.into_iter().enumerate() {
            block |= (value as u64) << (60 - 8 * channel - 4 * half);
        }
        block |= (table as u64) << (37 - 3 * half);
        for (at, code) in codes.into_iter().enumerate() {
            block |= ((code as u64 >> 1) << 16 | code as u64 & 1) << (8 * half + at);
        }
    }
    block.to_be_bytes()
}

/// For each texel from the lowest bits up, the code of the nearest of four even steps.
fn steps(texels: &[Texel; 16], [from, to]: [Texel; 2], codes: [u32; 4]) -> u32 {
    let mix =
        |step: u32, at: usize| (u32::from(from[at]) * (3 - step) + u32::from(to[at]) * step) / 3;
    let palette = [0, 1, 2, 3].map(|step| from_fn(|channel| mix(step, channel) as u8));
    (0..16).map(|at| codes[nearest(&palette, texels[at])] << (2 * at)).sum()
}

fn farthest_pair(texels: &[Texel; 16]) -> [Texel; 2] {
    let pairs = (0..16).flat_map(|a| (0..a).map(move |b| [texels[a], texels[b]]));
    pairs.max_by_key(|&[a, b]| distance(a, b)).expect("there are pairs")
}

fn nearest(palette: &[Texel; 4], texel: Texel) -> usize {
    (0..4).min_by_key(|&at| distance(palette[at], texel)).expect("there are colours")
}

fn distance(a: Texel, b: Texel) -> u32 {
    (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel])).pow(2)).sum()
}
