use crate::markdown::{Part, parts, read};
use std::{fs, path::Path, process::Command};
use upright_manual::{Picture, checkout};

/// The page has a heading where a program has a comment.
fn statements(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.is_empty() && !line.trim().starts_with("// ")).collect()
}

#[test]
fn each_column_is_a_whole_program() {
    let blocks = parts("docs/side-by-side.md").into_iter().filter_map(|part| match part {
        Part::Code { tag, text } if tag == "rust" => Some(text),
        _ => None,
    });
    let blocks: Vec<_> = blocks.collect();
    for (column, library) in ["wgpu", "upright"].into_iter().enumerate() {
        let printed: String = blocks.iter().skip(column).step_by(2).cloned().collect();
        let program = read(&format!("crates/bench/from-wgpu/with-{library}.rs"));
        assert_eq!(statements(&printed), statements(&program), "{library}");
    }
}

/// The page's picture is the one that the wgpu program drew on lavapipe.
#[test]
fn upright_draws_the_picture_that_wgpu_does() {
    let expected = Picture::load(&checkout("docs/side-by-side.png")).unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut program = Command::new(env!("CARGO_BIN_EXE_cards-with-upright"));
    assert!(program.current_dir(folder).status().unwrap().success());
    let file = fs::read(folder.join("picture.ppm")).unwrap();
    let bytes = file.strip_prefix(b"P6 256 256 255\n").unwrap().to_vec();
    assert!(expected.is_like(&Picture { size: [256, 256], bytes }));
}
