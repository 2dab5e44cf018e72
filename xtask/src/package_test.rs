//! `cargo xtask package-test`: a new project outside the checkout uses the crates as others would.

use crate::cargo::{CRATES, cargo, published_crates, root, target_dir};
use crate::folders::Scratch;
use crate::process::Run;
use crate::{Result, drivers, system};
use std::{fs, path::Path, process::Command};

const REQUIRED_FILES: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
const PROJECT_FILES: [&str; 3] = ["build.rs", "src/main.rs", "shaders/corners.wgsl"];
/// Each one's feature and name.
const BACKENDS: [(&str, &str); 2] = [("upright/vulkan", "Vulkan"), ("upright/gl", "Gl")];
const PICTURE: &str =
    "[[0, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255], [255, 255, 0, 255]] true";
/// Features that other packages of the checkout turn on in egui's dependencies. With them, the
/// checkout's build of egui serves again, which saves over a minute.
const AS_IN_CHECKOUT: &str = r#"
ahash = "0.8"
bitflags = { version = "2", features = ["std"] }
bytemuck = { version = "1", features = ["aarch64_simd", "wasm_simd"] }
stable_deref_trait = "1"
"#;

/// Draws a picture with each backend alone from the packaged crates, and with one from a git URL.
pub fn run() -> Result {
    system::require(&[system::LAVAPIPE, system::LLVMPIPE, system::GIT])?;
    let scratch = Scratch::new("package-test")?;
    let patches = unpack_packages(&scratch.0)?;
    try_project(&scratch.0.join("packaged"), "version = \"*\"", &patches, &BACKENDS)?;
    try_project(
        &scratch.0.join("git"),
        &format!("git = {:?}", snapshot_url()?),
        "",
        &BACKENDS[1..],
    )?;

    let files = CRATES.iter().flat_map(|name| REQUIRED_FILES.map(|file| format!("{name}/{file}")));
    match &files.filter(|file| !scratch.0.join(file).is_file()).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        missing => Err(format!("the packages lack {}", missing.join(", ")).into()),
    }
}

/// Unpacks each crate's package, and returns the manifest section that puts them in use.
fn unpack_packages(into: &Path) -> Result<String> {
    cargo("package --quiet --no-verify --allow-dirty").args(published_crates()).run()?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in CRATES {
        let id = cargo("pkgid -p").arg(name).read()?;
        let version = id.rsplit(['#', '@']).next().unwrap_or_default();
        let archive = target_dir().join(format!("package/{name}-{version}.crate"));
        let folder = into.join(name);
        fs::create_dir(&folder)?;
        let mut tar = Command::new("tar");
        tar.args(["--strip-components=1", "-xzf"]).arg(archive).current_dir(folder).run()?;
        patches += &format!("{name} = {{ path = \"../{name}\" }}\n");
    }
    Ok(patches)
}

/// Commits the working tree, as it is now, to a repository of its own.
fn snapshot_url() -> Result<String> {
    let repository = target_dir().join("package-test.git");
    Command::new("git").args(["init", "--quiet", "--bare"]).arg(&repository).run()?;
    let git = |arguments: &str| {
        Command::new("git")
            .env("GIT_DIR", &repository)
            .env("GIT_WORK_TREE", root())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .args(["-c", "user.name=xtask", "-c", "user.email="])
            .args(arguments.split(' '))
            .current_dir(root())
            .run()
    };
    git("add --all")?;
    git("commit --quiet --allow-empty --message snapshot")?;
    Ok(format!("file://{}", repository.display()))
}

fn try_project(folder: &Path, source: &str, patches: &str, backends: &[(&str, &str)]) -> Result {
    for file in PROJECT_FILES {
        let copy = folder.join(file);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::copy(root().join("xtask/consumer").join(file), copy)?;
    }
    // With the checkout's lock file and profile, what the checkout has built serves again.
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let manifest = format!(
        "[package]\nname = \"stranger\"\nedition = \"2024\"\n\
         [dependencies]\nupright = {{ {source}, default-features = false }}\n\
         upright-egui = {{ {source} }}{AS_IN_CHECKOUT}\
         [build-dependencies]\nupright-shader = {{ {source}, default-features = false }}\n\
         [profile.dev]\ndebug = false\n\
         [workspace]\n{patches}"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;

    for (feature, backend) in backends {
        let mut program = cargo("run --quiet --features");
        drivers::software_only(program.arg(feature).current_dir(folder));
        let printed = program.read()?;
        println!("{}: {printed}", folder.display());
        if printed != format!("{backend} {PICTURE}") {
            return Err(format!("expected {backend} {PICTURE}").into());
        }
    }
    Ok(())
}
