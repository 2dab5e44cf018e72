//! Looks at and hides windows under Wine, whose X server keeps its screen in a file.

use crate::kit::{Outcome, Rgba, tabulate};
use winit::window::Window;

pub fn is_wayland() -> bool {
    false
}

/// The top of the screen from `left` on.
pub fn screenshot(_: &str, left: i16, size: [u32; 2]) -> Outcome<Vec<Rgba>> {
    // In the XWD format, a header of big-endian words comes first and the rows of pixels last.
    let file = std::fs::read(format!("Z:{}", std::env::var("UPRIGHT_XVFB_SCREEN")?))?;
    let word = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
    let (height, row_bytes, left) = (word(5), word(12), usize::try_from(left)?);
    let rows = &file[file.len() - height * row_bytes..];
    Ok(tabulate(size, |x, y| {
        let [blue, green, red, _] = rows[y as usize * row_bytes..].as_chunks().0[left + x as usize];
        [red, green, blue, 255]
    }))
}

pub fn set_hidden(window: &Window, _: &str, is_hidden: bool) -> Outcome {
    window.set_visible(!is_hidden);
    Ok(())
}
