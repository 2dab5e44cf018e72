//! Finds each step's GPU time among a device's timers.
//!
//! Timers carry only names, and come from a frame or two ago. That frame also held the inspector's
//! own work, and a capture may have split one of its physical passes in two.

use upright::PassTime;
use upright::plan::{Plan, StepKind};

const JOINT: &str = " + ";

/// Seconds for each step. Passes that stay on the tile together have one time, at the first.
pub(super) fn of_steps(plan: &Plan, mut timers: &[PassTime]) -> Vec<Option<f32>> {
    let time_of = |index| {
        let label = label(plan, index)?;
        let (seconds, rest) = take(&label, timers)?;
        timers = rest;
        Some(seconds)
    };
    (0..plan.steps.len()).map(time_of).collect()
}

/// What the step's timer is called, if it has one.
fn label(plan: &Plan, index: usize) -> Option<String> {
    let step = &plan.steps[index];
    let on_image = |what| Some(format!("{what} {}", plan.images[*step.writes.first()?].name));
    match step.kind {
        StepKind::Render if step.on_tile => None,
        StepKind::Render => {
            let later = plan.steps[index + 1..].iter();
            let joined = later.take_while(|it| it.kind == StepKind::Render && it.on_tile);
            let names = [step].into_iter().chain(joined).flat_map(|it| it.passes.iter().cloned());
            Some(names.collect::<Vec<_>>().join(JOINT))
        }
        StepKind::Dispatch | StepKind::Raw => step.passes.first().cloned(),
        StepKind::Mipmaps => on_image("mipmaps of"),
        StepKind::Copy => on_image("copy into"),
        StepKind::Resolve => on_image("resolve into"),
        _ => None,
    }
}

/// How many other timers may come before a step's, or between its parts. A step that has none then
/// cannot take that of a namesake far ahead, and the search stays linear.
const NEAR: usize = 96;

/// The time of the timers whose names make up a label, and the timers after them.
fn take<'a>(mut label: &str, mut timers: &'a [PassTime]) -> Option<(f32, &'a [PassTime])> {
    let mut seconds = 0.0;
    loop {
        let near = timers.iter().take(NEAR).enumerate();
        let (index, rest) =
            { near }.find_map(|(index, timer)| Some((index, after(label, &timer.name)?)))?;
        seconds += timers[index].duration.as_secs_f32();
        timers = &timers[index + 1..];
        match rest.strip_prefix(JOINT) {
            Some(rest) => label = rest,
            None => return Some((seconds, timers)),
        }
    }
}

/// What is left of a label that starts with this timer's passes.
fn after<'a>(label: &'a str, timer: &str) -> Option<&'a str> {
    let rest_after = |start: &str| {
        label.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with(JOINT))
    };
    // A plan calls a nameless target "Untitled", and a timer goes by its id.
    let nameless = || rest_after(&format!("{}Untitled", timer.split_once("render-target-")?.0));
    // The painter's first pass merges with a frame's last.
    let painted =
        || rest_after(timer.strip_suffix(crate::painter::PASS_NAME)?.strip_suffix(JOINT)?);
    rest_after(timer).or_else(nameless).or_else(painted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_label_takes_its_own_timers_and_no_others() {
        let names = ["skyline", "sky", "copy into capture", "world + dust + egui", "sky"];
        let timer = |(name, seconds): (&str, u64)| PassTime {
            name: name.into(),
            duration: Duration::from_secs(seconds),
        };
        let timers = Vec::from_iter(names.into_iter().zip([1, 2, 4, 8, 16]).map(timer));
        assert_eq!(take("sky + world + dust", &timers), Some((10.0, &timers[4..])));
        assert_eq!(take("sky", &timers[2..]), Some((16.0, &[][..])));
        assert_eq!(take("sky + water", &timers), None);
        assert_eq!(after("mipmaps of Untitled", "mipmaps of render-target-7"), Some(""));
    }
}
