use crate::support::{BACKENDS, Folder, Picture, distance, is_hue};

/// Shows each texel of level 0 as one pixel.
const LINE: &str = "compressed-textures --size 256x128";

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/{name}.ktx2", env!("OUT_DIR"))).unwrap()
}

#[test]
fn each_compressed_format_gives_the_uncompressed_picture_on_every_level() {
    let folder = Folder::new("compressed-formats");
    let plain = folder.agreed_picture(&format!("{LINE} --format rgba8"));
    for (x, y, hue) in [(38, 34, [1, 1, 0]), (64, 120, [0, 1, 0]), (128 + 19, 17, [1, 1, 0])] {
        assert!(is_hue(hue)(plain.at(x, y)), "{x},{y}: {:?}", plain.at(x, y));
    }
    // Mesa's GL has all three.
    for format in ["astc", "bc1", "etc2"] {
        let picture = folder.picture(&format!("{LINE} --format {format} --backend gl"));
        for (left, side, most) in [(0, 128, 8), (128, 64, 10), (192, 32, 15), (224, 16, 25)] {
            let places = (0..side * side).map(|at| (left + at % side, at / side));
            let off = places.map(|(x, y)| usize::from(distance(picture.at(x, y), plain.at(x, y))));
            let mean = off.sum::<usize>() / (side * side);
            assert!(mean <= most, "{format}: the level of side {side} is off by {mean}");
        }
    }
}

#[test]
fn each_backend_finds_a_compressed_format_by_itself() {
    let folder = Folder::new("compressed-choice");
    // Levels 0 to 5 have 1,365 blocks, and the two that are smaller than a block have one each.
    let known = [("Astc4x4", 16), ("Bc1", 8), ("Etc2Rgb8", 8)]
        .map(|(format, block)| format!("{format}Srgb: 8 levels in {} bytes\n", 1367 * block));
    for backend in BACKENDS {
        let printed = folder.run(&format!("{LINE} --backend {backend} --out a.png"));
        assert!(known.contains(&printed), "{printed}");
        assert!(is_hue([1, 1, 0])(Picture::decode(&folder.read("a.png")).at(38, 34)));
    }
}

#[test]
fn a_file_is_loaded_or_refused_with_the_reason() {
    let folder = Folder::new("compressed-files");
    let (good, line) = (sample("bc1"), format!("{LINE} --file a.ktx2 --out a.png"));
    // These are the header's format, width, face count and supercompression scheme.
    for (offset, value, words) in [
        (12, 9, "does not read R8_UNORM"),
        (20, 256, "bytes were given"),
        (36, 6, "give a 2D texture"),
        (44, 2, "transcode it first"),
    ] {
        let mut changed = good.clone();
        changed[offset..][..4].copy_from_slice(&u32::to_le_bytes(value));
        folder.write("a.ktx2", changed);
        folder.assert_refuses(&line, words);
    }
    folder.write("a.ktx2", &good[..good.len() - 1]);
    folder.assert_refuses(&line, "cannot load a.ktx2: it is no KTX2 file");
    folder.write("a.ktx2", good);
    assert!(folder.run(&line).starts_with("Bc1Srgb: 8 levels"));
}
