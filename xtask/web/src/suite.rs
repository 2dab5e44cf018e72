//! Supervises a page that runs a suite of cases.
//!
//! The page calls `upright(text)`, where the text is one of:
//!
//! | text | meaning |
//! |---|---|
//! | `start TALLY` | A case starts. If it crashes or hangs, a new page gets `--resume TALLY WHY`. |
//! | `panic WHY` | The case has panicked. |
//! | `screenshot X Y W H` | Asks for `uprightReply` to be called with these pixels, as RGBA bytes. |
//! | `state TEXT` | Answers `uprightState()`, which is called when a case has not ended. |
//! | `exit CODE` | The suite has ended. |

use crate::browser::{Browser, Event, PATIENCE};
use crate::{Result, picture::Picture, server::Site};
use std::process::ExitCode;

/// Runs in the page before its program. What it notes tells a slow case from a stuck one, a fence
/// that never passes from a task that is never woken, and both from a hidden page.
pub const PRELUDE: &str = r#"
{
    const [gl, lastCalls] = [WebGL2RenderingContext.prototype, {}];
    for (const name of ["fenceSync", "getSyncParameter"]) {
        const original = gl[name];
        gl[name] = function (...all) {
            lastCalls[name] = performance.now();
            return original.apply(this, all);
        };
    }
    const since = name => `${((performance.now() - lastCalls[name]) / 1000).toFixed(1)}s ago`;
    window.uprightState = () => upright(`state the page is ${document.visibilityState}, made its `
        + `last fence ${since("fenceSync")}, and last asked about one ${since("getSyncParameter")}`);
}
"#;

const PAGE_SIZE: [u32; 2] = [640, 480];
/// The reason goes into a URL, whose length is limited.
const MOST_REASON_CHARS: usize = 8000;

/// Runs the suite to its end.
pub fn run(browser: &mut dyn Browser, site: &Site, arguments: &[String]) -> Result<ExitCode> {
    let mut resume = Vec::new();
    loop {
        browser.open(&site.url(&[arguments, &resume].concat()), PAGE_SIZE)?;
        let mut tally = None;
        let why = loop {
            let said = match browser.next_event(PATIENCE)? {
                Some(Event::Said(said)) => said,
                Some(Event::Crashed(why)) => break why,
                None => break format!("no end after {PATIENCE:?}: {}", state(browser)),
            };
            match said.split_once(' ') {
                Some(("start", so_far)) => tally = Some(so_far.to_owned()),
                Some(("panic", why)) => break why.to_owned(),
                Some(("screenshot", region)) => reply_with_screenshot(browser, region)?,
                Some(("exit", code)) => return Ok(code.parse::<u8>()?.into()),
                _ => return Err(format!("the page said \"{said}\"").into()),
            }
        };
        let tally = tally.ok_or_else(|| format!("the page failed outside any case: {why}"))?;
        resume = vec!["--resume".into(), tally, why.chars().take(MOST_REASON_CHARS).collect()];
    }
}

/// What a page whose case has not ended says of itself.
fn state(browser: &mut dyn Browser) -> String {
    match browser.evaluate("uprightState()").and_then(|()| browser.next_event(PATIENCE)) {
        Ok(Some(Event::Said(said) | Event::Crashed(said))) => {
            said.trim_start_matches("state ").into()
        }
        Ok(None) => "the page does not answer".into(),
        Err(error) => format!("the page does not answer: {error}"),
    }
}

fn reply_with_screenshot(browser: &mut dyn Browser, region: &str) -> Result {
    let numbers = region.split(' ').map(str::parse).collect::<std::result::Result<Vec<_>, _>>()?;
    let region = numbers.try_into().map_err(|_| format!("\"{region}\" is no region"))?;
    let bytes = Picture::decode(&browser.screenshot()?)?.crop(region).concat();
    browser.evaluate(&format!("uprightReply(new Uint8Array({bytes:?}))"))
}
