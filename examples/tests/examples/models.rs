use crate::support::{Folder, is_hue};
use upright_examples::picture;

/// Four unlit squares, and three magenta ones that must not be seen.
const MODEL: &str = r#"{
"asset": {"version": "2.0"}, "extensionsRequired": ["KHR_mesh_quantization"],
"scenes": [{"nodes": [0]}],
"nodes": [
    {"children": [1, 2, 3, 4, 5, 6, 7], "translation": [500, -70, 9], "scale": [30, 30, 30]},
    {"mesh": 0, "translation": [-3, 0, 0]},
    {"mesh": 1, "scale": [-1, 1, 1]},
    {"mesh": 2, "translation": [3, 0, 0], "rotation": [0, 1, 0, 0]},
    {"mesh": 3, "translation": [0, 3, 0], "rotation": [0, 1, 0, 0]},
    {"mesh": 4, "translation": [3, 3, 0]},
    {"mesh": 5, "skin": 0, "translation": [9, 9, 9]},
    {"translation": [-3, 3, 0]},
    {"mesh": 3}
],
"skins": [{"joints": [7]}],
"meshes": [
    {"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}]},
    {"primitives": [{"attributes": {"POSITION": 0, "_ID": 1}, "mode": 5, "material": 1}]},
    {"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 2}]},
    {"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 3}]},
    {"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 4}]},
    {"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 5}]}
],
"materials": [
    {UNLIT, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
    {UNLIT, "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 0, 0]}},
    {UNLIT, "pbrMetallicRoughness": {"baseColorFactor": [0, 1, 1, 1]}, "doubleSided": true},
    {UNLIT, "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 1, 1]}},
    {UNLIT, "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 1, 0.4]}, "alphaMode": "MASK"},
    {UNLIT, "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 0.9]}, "alphaMode": "BLEND"}
],
"textures": [{"source": 0, "sampler": 0}], "samplers": [{"magFilter": 9728}],
"images": [{"bufferView": 1, "mimeType": "image/png"}],
"accessors": [
    {"bufferView": 0, "componentType": 5120, "count": 4, "type": "VEC3",
        "min": [-1, -1, 0], "max": [1, 1, 0]},
    {"bufferView": 0, "byteOffset": 4, "componentType": 5121, "count": 4, "type": "VEC2",
        "normalized": true},
    {"bufferView": 2, "componentType": 5121, "count": 6, "type": "SCALAR"}
],
"bufferViews": [
    {"buffer": 0, "byteLength": 32, "byteStride": 8},
    {"buffer": 0, "byteOffset": 40, "byteLength": 216},
    {"buffer": 0, "byteOffset": 32, "byteLength": 6}
],
"buffers": [{"byteLength": 256}]
}"#;

fn glb(json: &str) -> Vec<u8> {
    let corners = [[-1, -1, 0, -1], [1, -1, -1, -1], [-1, 1, 0, 0], [1, 1, -1, 0]];
    let vertices = corners.map(|[x, y, u, v]: [i8; 4]| [x, y, 0, 0, u, v, 0, 0].map(|n| n as u8));
    let red_over_green =
        picture::png([1, 2], png::ColorType::Rgb, &[255, 0, 0, 0, 255, 0]).unwrap();
    let mut binary = [vertices.as_flattened(), &[0, 1, 2, 2, 1, 3, 0, 0], &red_over_green].concat();
    binary.resize(256, 0);
    let mut json =
        json.replace("UNLIT", r#""extensions": {"KHR_materials_unlit": {}}"#).into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + 256), word(json.len()), *b"JSON"];
    [header.as_flattened(), &json, &word(256), b"BIN\0", &binary].concat()
}

#[test]
fn a_model_is_framed_with_its_transforms_textures_sides_and_alpha_modes() {
    let folder = Folder::new("model");
    folder.write("model.glb", glb(MODEL));
    let picture = folder.agreed_picture("scene --size 160x90 --model model.glb");
    let bright = |hue| picture.find(|pixel| is_hue(hue)(pixel) && pixel.iter().any(|&c| c > 170));
    let centre = |hue| {
        let found = bright(hue);
        assert!(found.len() > 80, "{} pixels of {hue:?}", found.len());
        [0, 1].map(|axis| found.iter().map(|place| place[axis]).sum::<usize>() / found.len())
    };
    let [red, green, yellow, cyan, blue] =
        [[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]].map(centre);
    assert!(red[1] + 5 < green[1], "the texture is upright: {red:?} {green:?}");
    assert!(red[0] + 15 < yellow[0] && yellow[0] + 15 < cyan[0], "{red:?} {yellow:?} {cyan:?}");
    assert!(blue[1] + 15 < red[1] && blue[0].abs_diff(red[0]) < 5, "its joint places {blue:?}");
    assert_eq!(bright([1, 0, 1]), [[0; 2]; 0], "culled, masked and out of the scene");
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::new("model-refusals");
    let refuses = |file: &[u8], words| {
        folder.write("bad.glb", file);
        folder.assert_refuses("scene --size 8x8 --model bad.glb --out a.png", words);
    };
    refuses(MODEL.as_bytes(), "cannot read bad.glb: it is no binary glTF file");
    refuses(&glb(MODEL)[..100], "it has 100 bytes of the");
    for (good, bad, words) in [
        ("KHR_mesh_quantization", "KHR_draco_mesh_compression", "needs the extension \"KHR_draco"),
        (r#""POSITION": 0"#, r#""POSITION": 9"#, "accessor 9, which is not there"),
        (r#""material": 5"#, r#""material": 9"#, "material"),
        (r#""count": 6"#, r#""count": 4000000000"#, "accessor 2 is larger than its data"),
        (r#""count": 4"#, r#""count": 3"#, "it uses vertex 3 of 3"),
        ("[1, 2, 3, 4, 5, 6, 7]", "[0]", "node 0 is in its scene more than once"),
        ("[1, 2, 3, 4, 5, 6, 7]", "[7]", "no triangles"),
        ("[30, 30, 30]", "[0, 0, 0]", "its size is zero"),
        (r#""bufferView": 1"#, r#""bufferView": 2"#, "image 0: it is neither PNG nor JPEG"),
        (r#""bufferView": 1"#, r#""uri": "a.png""#, "image 0: it lies elsewhere"),
    ] {
        refuses(&glb(&MODEL.replace(good, bad)), words);
    }
}
