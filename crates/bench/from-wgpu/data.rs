//! What both programs draw and save.

pub const SIDE: u32 = 256;

/// Positions and texture coordinates of two cards
/// that pass through each other.
pub const VERTICES: [[f32; 5]; 8] = [
    [-1.0, 0.7, 0.0, 0.0, 0.0],
    [-1.0, -0.7, 0.0, 0.0, 1.0],
    [1.0, -0.7, 0.0, 1.0, 1.0],
    [1.0, 0.7, 0.0, 1.0, 0.0],
    [0.0, 1.0, 1.0, 1.0, 1.0],
    [0.0, -1.0, 1.0, 1.0, 0.0],
    [0.0, -1.0, -1.0, 0.0, 0.0],
    [0.0, 1.0, -1.0, 0.0, 1.0],
];
pub const INDICES: [u16; 12] =
    [0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7];

/// A picture of 2x2 texels.
pub const TEXELS: [[u8; 4]; 4] = [
    [230, 70, 50, 255],
    [250, 200, 60, 255],
    [60, 170, 100, 255],
    [60, 120, 230, 255],
];

/// By columns, from the cards' space to clip space.
pub const TRANSFORM: [[f32; 4]; 4] = [
    [0.71, 0.13, 0.17, 0.0],
    [-0.06, 0.63, -0.08, 0.0],
    [0.43, -0.19, -0.27, 0.0],
    [0.0, 0.0, 0.5, 1.0],
];

/// Writes rows of RGBA to picture.ppm.
pub fn save(rgba: &[u8]) -> std::io::Result<()> {
    let header = format!("P6 {SIDE} {SIDE} 255\n");
    let mut file = header.into_bytes();
    file.extend(rgba.chunks(4).flat_map(|it| &it[..3]));
    std::fs::write("picture.ppm", file)
}
