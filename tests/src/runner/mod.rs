//! Runs cases one by one, each on a device of its own, and judges how they end.

mod caps;
mod options;
mod report;
mod skips;

#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(target_arch = "wasm32")]
mod web;

#[cfg(not(target_arch = "wasm32"))]
use native as platform;
#[cfg(target_arch = "wasm32")]
use web as platform;
#[cfg(target_arch = "wasm32")]
pub use web::tell_supervisor;

pub(crate) use options::Options;

use crate::kit::{Context, Outcome, Stop};
use report::Report;
use std::{pin::Pin, process::ExitCode};

/// One test, for every backend. [`cases!`](crate::cases) makes them.
pub struct Case {
    /// The path of its function.
    pub path: &'static str,
    /// Its function.
    pub run: fn(&mut Context) -> Pin<Box<dyn Future<Output = Outcome> + '_>>,
}

/// Lists a file's cases, each an `async fn(&mut Context) -> Outcome`, as `CASES`.
///
/// A case that is left out is dead code, which CI refuses.
#[macro_export]
macro_rules! cases {
    ($($case:ident),+ $(,)?) => {
        pub(crate) const CASES: &[$crate::runner::Case] = &[$($crate::runner::Case {
            path: concat!(module_path!(), "::", stringify!($case)),
            run: |context| Box::pin($case(context)),
        }),+];
    };
}

impl Case {
    /// `file::function`.
    fn name(&self) -> &'static str {
        let path = self.path.split_once("::").map_or(self.path, |(_crate, path)| path);
        path.strip_prefix("cases::").unwrap_or(path)
    }

    async fn outcome(&self, options: &Options) -> Outcome {
        let messages = Default::default();
        let outcome = (self.run)(&mut Context::open(options.builder(), options, &messages)?).await;
        let mut complaints = messages.take();
        if complaints.is_empty() {
            return outcome;
        }
        if let Err(Stop::Failed(why)) = outcome {
            complaints.insert(0, why);
        }
        Err(Stop::Failed(complaints.join("\n")))
    }
}

/// What a run has been asked to do.
struct Run {
    options: Options,
    cases: Vec<&'static Case>,
    report: Report,
}

impl Run {
    fn new(files: &[&'static [Case]], skips: &'static str) -> Result<Self, String> {
        let options = Options::parse(platform::arguments())?;
        let mut cases: Vec<&Case> = files.iter().copied().flatten().collect();
        let names: Vec<_> = cases.iter().map(|case| case.name()).collect();
        if let Some(twice) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
            return Err(format!("the case {} is listed twice", names[twice]));
        }
        let skips = skips::Skips::parse(skips, &names)?;
        cases.retain(|case| options.wants(case.name()));
        if cases.is_empty() {
            return Err(format!("no case's name holds any of {:?}", options.filters));
        }
        let report = Report::new(options.driver.map(|driver| skips.on(driver.name)));
        Ok(Self { options, cases, report })
    }

    fn start(self) -> Result<ExitCode, String> {
        if self.options.list {
            self.cases.iter().for_each(|case| platform::print(case.name()));
        } else if self.options.caps {
            let device = self.options.open(self.options.builder().debug(false));
            platform::print(&caps::column(device.map_err(|error| error.to_string())?.caps()));
        } else {
            return platform::run(self);
        }
        Ok(platform::exit(true))
    }
}

/// The `main` of a program of these files' cases, whose expected skips are in this text.
pub fn main(files: &[&'static [Case]], skips: &'static str) -> ExitCode {
    Run::new(files, skips).and_then(Run::start).unwrap_or_else(|error| {
        platform::print(&format!("error: {error}"));
        platform::exit(false)
    })
}
