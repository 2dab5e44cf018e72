//! Runs each native step of the tutorial, and waits for its window to show the step's picture.
//! With `--save` it writes the pictures instead. `cargo xtask tutorial` runs it under Xvfb.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use upright_manual::{Picture, Result, checkout};

const STEPS: [&str; 6] =
    ["1-window", "2-triangle", "3-mesh", "4-shadows", "5-post-process", "6-msaa"];
/// With no window manager, a window is at the screen's top left.
const SIZE: [u32; 2] = [640, 360];
const PATIENCE: Duration = Duration::from_secs(60);

fn main() -> Result {
    let saves = env::args().any(|word| word == "--save");
    for step in STEPS {
        let file = checkout(&format!("docs/tutorial/{step}.png"));
        let expected = if saves { None } else { Some(Picture::load(&file)?) };
        wait_for(|shown| Ok(is_blank(shown)))?;
        let program = env::current_exe()?.with_file_name(format!("tutorial-{}", &step[..1]));
        let mut program = Program(Command::new(program).stdout(Stdio::null()).spawn()?);
        let mut last = Vec::new();
        let shown = wait_for(|shown| {
            if let Some(status) = program.0.try_wait()? {
                return Err(format!("the program ended with {status}").into());
            }
            let is_still = std::mem::replace(&mut last, shown.bytes.clone()) == shown.bytes;
            Ok(expected.as_ref().map_or(is_still && !is_blank(shown), |it| it.is_like(shown)))
        });
        let shown = shown.map_err(|why| format!("step {step}: {why}"))?;
        if saves {
            shown.save(&file)?;
        }
        println!("step {step} shows its picture");
    }
    Ok(())
}

fn is_blank(picture: &Picture) -> bool {
    picture.bytes.iter().all(|&byte| byte == 0)
}

fn wait_for(mut is_right: impl FnMut(&Picture) -> Result<bool>) -> Result<Picture> {
    let start = Instant::now();
    loop {
        let shown = screenshot()?;
        if is_right(&shown)? {
            return Ok(shown);
        }
        if start.elapsed() > PATIENCE {
            let file = env::current_exe()?.with_extension("png");
            shown.save(&file)?;
            return Err(format!("the screen shows another picture: {}", file.display()).into());
        }
        thread::sleep(Duration::from_millis(200));
    }
}

/// Xvfb keeps its screen in an XWD file: big-endian words, a colour table, and rows of BGRX.
fn screenshot() -> Result<Picture> {
    let file = fs::read(env::var("UPRIGHT_XVFB_SCREEN")?)?;
    let word = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
    let (header, pitch, colors) = (word(0), word(12), word(19));
    let rows = file[header + 12 * colors..].chunks(pitch).take(SIZE[1] as usize);
    let pixels = rows.flat_map(|row| &row.as_chunks().0[..SIZE[0] as usize]);
    Ok(Picture { size: SIZE, bytes: pixels.flat_map(|&[b, g, r, _]| [r, g, b]).collect() })
}

/// A step's process, which ends when this is dropped.
struct Program(Child);

impl Drop for Program {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
