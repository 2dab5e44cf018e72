//! Sampling BC and ETC2 textures.

use crate::kit::*;
use Format::*;

cases![blocks_decode_and_unwritten_ones_are_zero, small_levels_and_layers_take_whole_blocks];

/// A block, its texel (0, 0) and (0, 1), and its texel (1, 0).
fn block(format: Format) -> (Vec<u8>, Rgba, Rgba) {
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
fn formats(cx: &Context) -> Outcome<Vec<Format>> {
    let mut formats = Vec::new();
    for &format in Format::ALL.iter().filter(|format| format.is_compressed()) {
        if cx.caps().format(format).sampleable {
            formats.push(format);
        } else {
            let refused = Texture::sized(4, 4).format(format).build(cx);
            expect_error(refused, ErrorKind::Format, &[&format!("{format:?}")])?;
        }
    }
    assert!(formats.contains(&Bc1) || formats.contains(&Etc2Rgb8));
    Ok(formats)
}

async fn blocks_decode_and_unwritten_ones_are_zero(cx: &mut Context) -> Outcome {
    let probe = Probe::new(cx, "2d<f32>", "textureSample(image, filtering, (at.xy + 0.5) / 8.0)")?;
    let nearest = Sampler::nearest().build(cx)?;
    let points =
        [[4, 0], [4, 1], [5, 0], [3, 0], [5, 6]].map(|[x, y]| [x as f32, y as f32, 0., 0.]);
    for format in formats(cx)? {
        let (bytes, most, marked) = block(format);
        let texture = Texture::sized(8, 8).format(format).name("moss").build(cx)?;
        let zero = if format.channels() == 4 { ZERO } else { BLACK };
        probe.at(cx, &texture, &nearest, &points).await?.expect_all(zero.floats()).round(format)?;

        let astride = texture.rect(Rect::new(2, 0, 4, 4)).write(cx, &bytes);
        expect_error(astride, ErrorKind::OutOfRange, &["moss", "blocks"])?;
        texture.rect(Rect::new(4, 0, 4, 4)).write(cx, &bytes)?;
        let expected = [most, most, marked, zero, zero].map(|texel| as_seen(format, texel));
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
    for format in formats(cx)? {
        let (bytes, most, marked) = block(format);
        let zero = if format.channels() == 4 { ZERO } else { BLACK };
        let expected = [marked, most, most, zero].map(|texel| as_seen(format, texel));

        let array = Texture::sized(12, 4).format(format).array(2).mipmaps().build(cx)?;
        array.level(1).layer(1).write(cx, &bytes.repeat(2))?;
        array.level(3).layer(1).write(cx, &bytes)?;
        let points =
            [[0.9, 0.1, 1., 1.], [0.9, 0.9, 1., 1.], [0.5, 0.5, 1., 3.], [0.9, 0.1, 0., 1.]];
        layers
            .at(cx, &array, &nearest, &points)
            .await?
            .expect_near(&expected, 0.01)
            .round(format)?;

        let cube = Texture::sized(4, 4).format(format).cube().levels(2).build(cx)?;
        cube.level(1).write(cx, &bytes.repeat(6))?;
        let points =
            [[0.5, 0.5, 1., 1.], [-0.5, -0.5, 1., 1.], [1., 0.5, 0.5, 1.], [1., 0., 0., 0.]];
        faces.at(cx, &cube, &nearest, &points).await?.expect_near(&expected, 0.01).round(format)?;
    }
    Ok(())
}
