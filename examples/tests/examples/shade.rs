use crate::support::{BACKENDS, Folder, Picture, distance};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

const WGSL: &str = "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(uv, 2.0, 1.0);
}";
const GLSL: &str = "\u{feff}#version 450\r\n// größer\r\nlayout(location = 0) in vec2 uv;\r
layout(location = 0) out vec4 color;\r\nvoid main() { color = vec4(uv, 2.0, 1.0); }\r\n";
const WHOLE: &str = "@fragment fn main(@location(0) uv: vec2f) -> @location(0) u32 {
    return u32(uv.x * 2.0) + u32(uv.y * 2.0) * 70000u;
}";
const TYPO: &str = "@fragment fn main() -> @location(0) vec4f {\n    return vec4f(oops);\n}";

/// What the first two give at 2x2, top row first.
const PICTURE: [[u8; 3]; 4] = [[64, 64, 255], [191, 64, 255], [64, 191, 255], [191, 191, 255]];

fn folder(name: &str) -> Folder {
    let folder = Folder::new(name);
    for (name, source) in
        [("uv.wgsl", WGSL), ("uv.frag", GLSL), ("id.wgsl", WHOLE), ("typo.wgsl", TYPO)]
    {
        folder.write(name, source);
    }
    folder
}

fn raw(folder: &Folder, arguments: &str) -> Vec<u8> {
    folder.run(&format!("shade {arguments} --out rows.raw"));
    folder.read("rows.raw")
}

#[test]
fn a_png_is_upright_whatever_the_origin_and_format() {
    let folder = folder("shade-png");
    for backend in BACKENDS {
        let pixels =
            |rest| folder.picture(&format!("shade --size 2x2 --backend {backend} {rest}")).pixels;
        assert_eq!(pixels("uv.frag --samples 4"), PICTURE);
        assert_eq!(pixels("uv.wgsl --origin bottom --format rgba16f"), PICTURE);
        assert_eq!(pixels("uv.wgsl --origin native --format rgba32f"), PICTURE);
        assert_eq!(pixels("uv.wgsl --format r8"), [64, 191, 64, 191].map(|grey| [grey; 3]));
        assert_eq!(pixels("id.wgsl --format r32uint"), [0, 1, 255, 255].map(|grey| [grey; 3]));
        assert!(distance(pixels("uv.wgsl --format rgba8-srgb")[1], [225, 137, 255]) <= 1);
    }
}

#[test]
fn a_raw_file_holds_the_stored_rows() {
    let (folder, top, bottom) =
        (folder("shade-raw"), [0u32, 1, 70000, 70001], [70000u32, 70001, 0, 1]);
    for (backend, native) in BACKENDS.into_iter().zip([top, bottom]) {
        let raw = |rest: &str| raw(&folder, &format!("--backend {backend} {rest}"));
        for (origin, rows) in [("top", top), ("bottom", bottom), ("native", native)] {
            let stored = raw(&format!("id.wgsl --size 2x2 --format r32uint --origin {origin}"));
            assert_eq!(stored, rows.map(u32::to_le_bytes).as_flattened(), "{backend} {origin}");
        }
        assert_eq!(raw("uv.wgsl --size 2x3 --format r8"), [64, 191, 64, 191, 64, 191]);
        let halves = [0x3800u16, 0x3800, 0x4000, 0x3c00].map(u16::to_le_bytes);
        assert_eq!(raw("uv.wgsl --size 1x1 --format rgba16f"), halves.as_flattened());
        let means = [0.25f32, 0.5, 2.0, 1.0, 0.75, 0.5, 2.0, 1.0].map(f32::to_le_bytes);
        assert_eq!(raw("uv.wgsl --size 8x4 --format rgba32f --mip 2"), means.as_flattened());
    }
}

#[test]
fn bad_input_is_named_and_leaves_no_file() {
    let folder = folder("shade-refusals");
    folder.write("second.wgsl", "@fragment fn main() -> @location(1) vec4f { return vec4f(1); }");
    for (arguments, words) in [
        ("", "name a shader"),
        ("gone.wgsl", "gone.wgsl"),
        ("typo.wgsl", "typo.wgsl:2"),
        ("second.wgsl", "no output at location 0"),
        ("uv.wgsl uv.frag", "unexpected argument"),
        ("uv.wgsl --format bgra", "one of rgba8, rgba8-srgb, r8"),
        ("uv.wgsl --origin left", "one of top, bottom, native"),
        ("uv.wgsl --size 4x99999", "99999"),
        ("uv.wgsl --samples 3", "power of two"),
        ("uv.wgsl --samples -1", "--samples cannot be"),
        ("uv.wgsl --mip 3", "4x4 has 0 to 2"),
        ("uv.wgsl --format r32uint", "R32Uint"),
        ("id.wgsl --format r32uint --mip 1", "cannot be averaged"),
        ("uv.wgsl --out a.bmp", ".png or .raw"),
        ("gone.wgsl --watch", "gone.wgsl"),
    ] {
        folder.assert_refuses(&format!("shade --size 4x4 --out a.png {arguments}"), words);
    }
    folder.assert_refuses("shade uv.wgsl", "no display");
}

/// Ends a program even when its test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts `shade --watch`. The function waits for its next verdict, and gives the picture.
fn watch<'a>(folder: &'a Folder, file: &str) -> impl FnMut(&str) -> Vec<[u8; 3]> + use<'a> {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = folder.command(&format!("shade {file} --size 2x2 --watch --out a.png"));
    command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
    let running = Running(command.spawn().unwrap());
    drop(command);
    let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
    move |expected| {
        let _ = &running;
        let verdict = lines.find(|line| line.starts_with("Ran ") || line.starts_with("The last"));
        assert_eq!(verdict.as_deref(), Some(expected));
        Picture::decode(&folder.read("a.png")).pixels
    }
}

#[test]
fn watching_keeps_the_last_good_picture_after_a_typo() {
    let folder = folder("shade-watch");
    let mut picture_after = watch(&folder, "uv.wgsl");
    assert_eq!(picture_after("Ran uv.wgsl"), PICTURE);
    folder.write("uv.wgsl", TYPO);
    assert_eq!(picture_after("The last good result stays."), PICTURE);
    folder.write("uv.wgsl", TYPO.replace("oops", "1.0"));
    assert_eq!(picture_after("Ran uv.wgsl"), [[255; 3]; 4]);
}

#[test]
fn watching_follows_included_files_even_before_they_exist() {
    let folder = folder("shade-watch-includes");
    folder.write("a.frag", "#include \"ink.glsl\"\nout vec4 color; void main() { color = INK; }");
    folder.write("ink.glsl", "#define INK vec4(1, 0, 0, 1)");
    let mut picture_after = watch(&folder, "a.frag");
    assert_eq!(picture_after("Ran a.frag"), [[255, 0, 0]; 4]);
    folder.write("ink.glsl", "#include \"later.glsl\"");
    assert_eq!(picture_after("The last good result stays."), [[255, 0, 0]; 4]);
    folder.write("later.glsl", "#define INK vec4(0, 0, 1, 1)");
    assert_eq!(picture_after("Ran a.frag"), [[0, 0, 255]; 4]);
}
