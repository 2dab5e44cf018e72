//! Sampling BC, ETC2, EAC and ASTC textures.

use crate::kit::*;
use Format::*;

cases![
    blocks_decode_and_unwritten_ones_are_zero,
    small_levels_and_layers_take_whole_blocks,
    each_astc_block_covers_its_own_size
];

/// A block, and what a shader sees of its texels (0, 0) and (0, 1), and of its texel (1, 0).
fn block(format: Format) -> (Vec<u8>, [f32; 4], [f32; 4]) {
    let two_values = |first: i8, second: i8| [first as u8, second as u8, 0b1000, 0, 0, 0, 0, 0];
    // Eight times the base, less 192 in most texels and plus 896 in one.
    let eac = |base: u8| [base, 0x80, 0, 0x0E, 0, 0, 0, 0];
    let (bytes, most, marked) = match format {
        Bc4Snorm | Bc5Snorm => {
            ([two_values(66, -127), two_values(127, -66)].concat(), [0.52, 1.0], [-1.0, -0.52])
        }
        EacR11 | EacRg11 => ([eac(128), eac(32)].concat(), [0.408, 0.033], [0.94, 0.565]),
        EacR11Snorm | EacRg11Snorm => {
            ([eac(0xC0), eac(32)].concat(), [-0.688, 0.063], [0.375, 1.0])
        }
        Bc6hSigned => {
            // The endpoints are -247 and 247.
            let bits: u128 = 3 | 777 << 5 | 247 << 55 | 15 << 68;
            return (bits.to_le_bytes().to_vec(), [-0.993, 0., 0., 1.], [0., 0., 0.993, 1.]);
        }
        _ => {
            let (bytes, most, marked) = byte_block(format);
            return (bytes, as_seen(format, most), as_seen(format, marked));
        }
    };
    let seen =
        |[red, green]: [f32; 2]| [red, if format.channels() > 1 { green } else { 0. }, 0., 1.];
    (bytes[..format.block_bytes() as usize].to_vec(), seen(most), seen(marked))
}

/// The same for the formats whose texels can be given as bytes.
fn byte_block(format: Format) -> (Vec<u8>, Rgba, Rgba) {
    let two_colors = [0x00, 0x80, 0x1F, 0x00, 0b0100, 0, 0, 0];
    let two_values = |first, second| [first, second, 0b1000, 0, 0, 0, 0, 0];
    let etc = [0x88, 0, 0, 0xFC, 0xFF, 0xEF, 0x00, 0x10];
    let (red, blue) = ([132, 0, 0, 255], [0, 0, 255, 85]);
    let fields = |bits: u128| (bits | 15 << 68).to_le_bytes().to_vec();
    match format {
        Bc1 | Bc1Srgb => (two_colors.to_vec(), red, BLUE),
        Bc2 | Bc2Srgb => ([&[0x5F][..], &[0xFF; 7], &two_colors].concat(), red, blue),
        Bc3 | Bc3Srgb => ([two_values(255, 85), two_colors].concat(), red, blue),
        Bc4 => (two_values(132, 0).to_vec(), red, BLACK),
        Bc5 => ([two_values(132, 0), two_values(0, 255)].concat(), red, GREEN),
        // An endpoint of 495 becomes the half 1.0.
        Bc6h => (fields(3 | 495 << 5 | 495 << 55), RED, BLUE),
        Bc7 | Bc7Srgb => {
            (fields(1 << 6 | 66 << 7 | 127 << 42 | 127 << 49 | 42 << 56 | 1 << 64), red, blue)
        }
        Etc2Rgb8 | Etc2Rgb8Srgb => (etc.to_vec(), [89, 0, 0, 255], [255, 183, 183, 255]),
        Etc2Rgb8A1 | Etc2Rgb8A1Srgb => (vec![0x80, 0, 0, 0, 0, 0x10, 0, 0], red, ZERO),
        _ => ([[88, 0x10, 0, 0, 0, 0, 0, 0], etc].concat(), [89, 0, 0, 85], [255, 183, 183, 85]),
    }
}

fn as_seen(format: Format, texel: Rgba) -> [f32; 4] {
    let [red, green, blue, alpha] = texel.floats();
    let linear = |value: f32| match format.color_space() {
        ColorSpace::Srgb if value > 0.0 => ((value + 0.055) / 1.055).powf(2.4),
        _ => value,
    };
    [linear(red), linear(green), linear(blue), alpha]
}

/// Those that the device has, having seen that it refuses the others.
fn formats(cx: &Context, are_astc: bool) -> Outcome<Vec<Format>> {
    let mut formats = Vec::new();
    let is_wanted =
        |format: &&Format| format.is_compressed() && format.astc_index().is_some() == are_astc;
    for &format in Format::ALL.iter().filter(is_wanted) {
        if cx.caps().format(format).sampleable {
            formats.push(format);
        } else {
            let [width, height] = format.block_size();
            let refused = Texture::sized(width, height).format(format).build(cx);
            expect_error(refused, ErrorKind::Format, &[&format!("{format:?}")])?;
        }
    }
    assert!(are_astc || formats.contains(&Bc1) || formats.contains(&Etc2Rgb8));
    Ok(formats)
}

async fn blocks_decode_and_unwritten_ones_are_zero(cx: &mut Context) -> Outcome {
    let probe = Probe::new(cx, "2d<f32>", "textureSample(image, filtering, (at.xy + 0.5) / 8.0)")?;
    let nearest = Sampler::nearest().build(cx)?;
    let points =
        [[4, 0], [4, 1], [5, 0], [3, 0], [5, 6]].map(|[x, y]| [x as f32, y as f32, 0., 0.]);
    for format in formats(cx, false)? {
        let (bytes, most, marked) = block(format);
        let texture = Texture::sized(8, 8).format(format).name("moss").build(cx)?;
        let zero = if format.channels() == 4 { ZERO } else { BLACK };
        // SwiftShader adds half a step to signed EAC, so no block is exactly zero there.
        let is_biased = is_swiftshader(cx) && matches!(format, EacR11Snorm | EacRg11Snorm);
        let unwritten = probe.at(cx, &texture, &nearest, &points).await?;
        unwritten
            .expect_all_near(zero.floats(), if is_biased { 0.004 } else { 0.0 })
            .round(format)?;

        let astride = texture.rect(Rect::new(2, 0, 4, 4)).write(cx, &bytes);
        expect_error(astride, ErrorKind::OutOfRange, &["moss", "blocks"])?;
        texture.rect(Rect::new(4, 0, 4, 4)).write(cx, &bytes)?;
        let expected = [most, most, marked, zero.floats(), zero.floats()];
        probe
            .at(cx, &texture, &nearest, &points)
            .await?
            .expect_near(&expected, 0.01)
            .round(format)?;

        expect_error(cx.read(&texture).await, ErrorKind::Format, &["moss"])?;
        let odd = Texture::sized(6, 4).format(format).build(cx);
        expect_error(odd, ErrorKind::Size, &["6x4"])?;
    }
    Ok(())
}

async fn small_levels_and_layers_take_whole_blocks(cx: &mut Context) -> Outcome {
    let layers = "textureSampleLevel(image, filtering, at.xy, i32(at.z), at.w)";
    let layers = Probe::new(cx, "2d_array<f32>", layers)?;
    let faces = Probe::new(cx, "cube<f32>", "textureSampleLevel(image, filtering, at.xyz, at.w)")?;
    let nearest = Sampler::nearest().build(cx)?;
    for format in formats(cx, false)? {
        let (bytes, most, marked) = block(format);
        let zero = if format.channels() == 4 { ZERO } else { BLACK };
        let expected = [marked, most, most, zero.floats()];

        let cube = Texture::sized(4, 4).format(format).cube().levels(2).build(cx)?;
        cube.level(1).write(cx, &bytes.repeat(6))?;
        let points =
            [[0.5, 0.5, 1., 1.], [-0.5, -0.5, 1., 1.], [1., 0.5, 0.5, 1.], [1., 0., 0., 0.]];
        faces.at(cx, &cube, &nearest, &points).await?.expect_near(&expected, 0.01).round(format)?;

        let array = Texture::sized(12, 4).format(format).array(2).mipmaps().build(cx);
        if is_firefox(cx) && matches!(format, Bc4 | Bc5 | Bc4Snorm | Bc5Snorm) {
            expect_error(array, ErrorKind::Format, &["Array", "2D"])?;
            continue;
        }
        let array = array?;
        array.level(1).layer(1).write(cx, &bytes.repeat(2))?;
        array.level(3).layer(1).write(cx, &bytes)?;
        let points =
            [[0.9, 0.1, 1., 1.], [0.9, 0.9, 1., 1.], [0.5, 0.5, 1., 3.], [0.9, 0.1, 0., 1.]];
        layers
            .at(cx, &array, &nearest, &points)
            .await?
            .expect_near(&expected, 0.01)
            .round(format)?;
    }
    Ok(())
}

async fn each_astc_block_covers_its_own_size(cx: &mut Context) -> Outcome {
    // A block of one colour, with 16 bits to a channel.
    let bytes = [[0xFC_u8, 0xFD, 255, 255, 255, 255, 255, 255], [132, 132, 0, 0, 255, 255, 85, 85]];
    let probe = Probe::new(cx, "2d<f32>", "textureLoad(image, vec2i(at.xy), i32(at.z))")?;
    let nearest = Sampler::nearest().build(cx)?;
    for format in formats(cx, true)? {
        let name = format!("{format:?}");
        let mut sides = name.split(char::is_alphabetic).filter_map(|side| side.parse().ok());
        let [width, height]: [u32; 2] = [sides.next().unwrap(), sides.next().unwrap()];
        let texture = Texture::sized(width * 2, height * 2).format(format).levels(3).build(cx)?;
        texture.rect(Rect::new(width as i32, 0, width, height)).write(cx, &bytes)?;
        texture.level(2).write(cx, &bytes)?;
        let (x, y) = (width as f32, height as f32);
        let points = [[x, y - 1., 0., 0.], [0., 0., 2., 0.], [x - 1., 0., 0., 0.], [x, y, 0., 0.]];
        let ink = as_seen(format, [132, 0, 255, 85]);
        let seen = probe.at(cx, &texture, &nearest, &points).await?;
        seen.expect_near(&[ink, ink, [0.0; 4], [0.0; 4]], 0.01).round(format)?;

        let astride = texture.rect(Rect::new(1, 0, width, height)).write(cx, &bytes);
        expect_error(astride, ErrorKind::OutOfRange, &["blocks"])?;

        // Its size may end inside a block.
        let odd = Texture::sized(width + 1, 1).format(format).build(cx)?;
        odd.rect(Rect::new(width as i32, 0, 1, 1)).write(cx, &bytes)?;
        let seen = probe.at(cx, &odd, &nearest, &[[x, 0., 0., 0.], [x - 1., 0., 0., 0.]]).await?;
        seen.expect_near(&[ink, [0.0; 4]], 0.01).round(format)?;
    }
    Ok(())
}
