//! `cargo xtask package-test`: a new project outside the checkout uses the crates as others would.

use crate::cargo::{CRATES, cargo, published_crates, root, target_dir};
use crate::folders::Scratch;
use crate::process::Run;
use crate::{Result, drivers, system};
use std::{collections::BTreeMap, fs, path::Path, process::Command};

const REQUIRED_FILES: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
const PROJECT_FILES: [&str; 3] = ["build.rs", "src/main.rs", "shaders/corners.wgsl"];
/// Each one's feature and name.
const BACKENDS: [(&str, &str); 2] = [("upright/vulkan", "Vulkan"), ("upright/gl", "Gl")];
const PICTURE: &str =
    "[[0, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255], [255, 255, 0, 255]] true";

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
    let below_egui = dependencies_of_egui()?;
    let features = root().join("xtask/features");
    let manifest = format!(
        "[package]\nname = \"stranger\"\nedition = \"2024\"\n\
         [dependencies]\nupright = {{ {source}, default-features = false }}\n\
         upright-egui = {{ {source} }}\n{below_egui}\
         [build-dependencies]\nupright-shader = {{ {source}, default-features = false }}\n\
         xtask-features = {{ path = {features:?} }}\n\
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

/// Manifest lines that give the libraries below egui the features that they have in the checkout.
/// Its build of the large ones then serves again.
fn dependencies_of_egui() -> Result<String> {
    let tree = "tree --workspace --no-dedupe --edges normal,no-proc-macro --prefix depth --format";
    let tree = cargo(tree).arg(" {p} {f}").read()?;
    let rows = tree.lines().filter_map(|line| {
        let mut words = line.split(' ');
        let depth: usize = words.next()?.parse().ok()?;
        Some((depth, words.next()?, words.next()?.strip_prefix('v')?, words.next()?))
    });
    let mut rows = rows.skip_while(|(_, name, ..)| *name != "egui");
    let (top, ..) = rows.next().ok_or("the workspace has no egui")?;
    let mut features = BTreeMap::<_, Vec<_>>::new();
    for (_, name, version, list) in rows.take_while(|(depth, ..)| *depth > top) {
        // The features of egui's own crates are for upright-egui to ask for.
        if !["epaint", "ecolor", "emath"].iter().any(|own| name.starts_with(own)) {
            features.entry((name, version)).or_default().extend(list.split_terminator(','));
        }
    }
    let line = |(index, ((name, version), features))| {
        format!(
            "below-egui-{index} = {{ package = {name:?}, version = \"={version}\", \
             default-features = false, features = {features:?} }}\n"
        )
    };
    Ok(features.into_iter().enumerate().map(line).collect())
}
