//! Runs cases in a page. A panic ends the page, so its supervisor, `xtask-web`, opens another.

use super::Run;
use crate::kit::{Outcome, Stop};
use std::process::ExitCode;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// Sends a message of the protocol that `xtask/web/src/suite.rs` describes.
    #[wasm_bindgen(js_name = upright)]
    pub fn tell_supervisor(text: &str);
}

pub fn arguments() -> Vec<String> {
    let query = web_sys::window().and_then(|window| window.location().search().ok());
    let query = query.and_then(|query| web_sys::UrlSearchParams::new_with_str(&query).ok());
    query.iter().flat_map(|query| query.get_all("arg")).filter_map(|v| v.as_string()).collect()
}

pub fn print(text: &str) {
    web_sys::console::log_1(&text.into());
}

pub fn exit(success: bool) -> ExitCode {
    tell_supervisor(if success { "exit 0" } else { "exit 1" });
    ExitCode::SUCCESS
}

pub fn run(mut run: Run) -> Result<ExitCode, String> {
    std::panic::set_hook(Box::new(|panic| tell_supervisor(&format!("panic {panic}"))));
    let mut first = 0;
    match run.options.resume.take() {
        None => print(&run.options.check_device()?),
        Some((tally, why)) => {
            let crashed = run.report.resume(&tally).filter(|&done| done < run.cases.len());
            let crashed = crashed.ok_or(format!("\"{tally}\" is no tally of these cases"))?;
            record(&mut run, crashed, Err(Stop::Failed(why)));
            first = crashed + 1;
        }
    }
    wasm_bindgen_futures::spawn_local(async move {
        for index in first..run.cases.len() {
            tell_supervisor(&format!("start {}", run.report));
            // Each case must then mark the features that it uses.
            upright_core::used::forget_all();
            let outcome = run.cases[index].outcome(&run.options).await;
            record(&mut run, index, outcome);
        }
        print(&run.report.to_string());
        exit(run.report.is_success());
    });
    Ok(ExitCode::SUCCESS)
}

fn record(run: &mut Run, index: usize, outcome: Outcome) {
    run.report.add(run.cases[index].name(), outcome).as_deref().map(print);
}
