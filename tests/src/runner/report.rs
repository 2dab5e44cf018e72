//! Judging outcomes against the expected skips, and counting them.

use super::skips::Expected;
use crate::kit::{Outcome, Stop};
use std::fmt;

pub struct Report {
    /// `None` on an unknown driver, where a case skips for whatever the device lacks.
    expected: Option<Expected>,
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Report {
    pub fn new(expected: Option<Expected>) -> Self {
        Self { expected, passed: 0, failed: 0, skipped: 0 }
    }

    /// Counts a case. Returns what there is to say about it.
    pub fn add(&mut self, case: &str, outcome: Outcome) -> Option<String> {
        match self.judge(case, outcome) {
            Ok(()) => {
                self.passed += 1;
                None
            }
            Err(Stop::Skipped(capability)) => {
                self.skipped += 1;
                Some(format!("skip {case}: no {capability:?}"))
            }
            Err(Stop::Failed(why)) => {
                self.failed += 1;
                Some(format!("FAIL {case}\n    {}", why.trim_end().replace('\n', "\n    ")))
            }
        }
    }

    fn judge(&self, case: &str, outcome: Outcome) -> Outcome {
        let Some(expected) = &self.expected else { return outcome };
        let mut reasons = expected.iter().filter(|(name, _)| *name == case).map(|(_, why)| *why);
        let surprise = match outcome {
            Ok(()) => reasons.next().map(|lack| format!("ran, but is to skip for {lack:?}")),
            Err(Stop::Skipped(lack)) if !reasons.any(|reason| reason == lack) => {
                Some(format!("skipped for {lack:?}, but is not to"))
            }
            Err(_) => None,
        };
        surprise.map_or(outcome, |what| Err(Stop::Failed(format!("{what}, by skips.txt"))))
    }

    pub fn is_success(&self) -> bool {
        self.failed == 0
    }

    /// Takes up the counts of a closing line, and returns their sum.
    #[cfg(any(test, target_arch = "wasm32"))]
    pub fn resume(&mut self, line: &str) -> Option<usize> {
        let counts: Vec<usize> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        [self.passed, self.failed, self.skipped] = counts.try_into().ok()?;
        Some(self.passed + self.failed + self.skipped)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use upright::Capability::{Compute, Timing};

    fn closing_line(expected: Option<Expected>, outcome: Outcome) -> String {
        let mut report = Report::new(expected);
        report.add("case", outcome);
        report.to_string()
    }

    #[test]
    fn a_known_driver_skips_exactly_what_is_expected() {
        let listed = || Some(vec![("case", Compute)]);
        let (skipped, failed) = ("0 passed, 0 failed, 1 skipped", "0 passed, 1 failed, 0 skipped");
        assert_eq!(closing_line(listed(), Err(Stop::Skipped(Compute))), skipped);
        assert_eq!(closing_line(listed(), Err(Stop::Skipped(Timing))), failed);
        assert_eq!(closing_line(listed(), Ok(())), failed);
        assert_eq!(closing_line(Some(vec![]), Err(Stop::Skipped(Compute))), failed);
        assert_eq!(closing_line(None, Err(Stop::Skipped(Compute))), skipped);
    }

    #[test]
    fn a_run_resumes_from_its_closing_line() {
        let mut report = Report::new(None);
        assert_eq!(report.resume("4 passed, 2 failed, 1 skipped"), Some(7));
        assert_eq!(report.to_string(), "4 passed, 2 failed, 1 skipped");
        assert!(!report.is_success());
    }
}
