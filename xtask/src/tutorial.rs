//! Runs the steps of docs/tutorial.md, and compares what they show with its pictures.

use crate::cargo::{Build, root, target_dir};
use crate::desktop::Session;
use crate::process::Run;
use crate::{Result, drivers, system};
use std::{ffi::OsString, fs};

/// `tutorial [--save]`. The first six steps draw into windows, and the last into a page.
pub fn run(arguments: &[OsString]) -> Result {
    let saves = match arguments {
        [] => false,
        [option] if option == "--save" => true,
        _ => return Err("tutorial takes only --save".into()),
    };
    system::require(&[system::LAVAPIPE, system::LLVMPIPE, system::CHROMIUM])?;
    let mut screenshots = Build::Workspace.native("upright-manual", "tutorial-screenshots")?;
    drivers::software_only(screenshots.args(arguments));
    Session::x11(&screenshots)?.command.run()?;

    // The comparison leaves the browser's screenshot beside the file that it is given.
    let (picture, copy) =
        (root().join("docs/tutorial/7-browser.png"), target_dir().join("tutorial.png"));
    fs::copy(if saves { picture.with_file_name("6-msaa.png") } else { picture.clone() }, &copy)?;
    let shown = copy.with_extension("browser.png");
    _ = fs::remove_file(&shown);
    let compared =
        Build::Workspace.web("compare", "upright-tutorial", "tutorial-7")?.arg(&copy).run();
    if saves { Ok(fs::copy(shown, picture).map(drop)?) } else { compared }
}
