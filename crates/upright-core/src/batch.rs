//! When a run of draws is worth batching. Both backends ask here.
//!
//! A *batched* pipeline is a form of a pipeline whose shaders read the per-draw uniforms from an
//! array, so that one driver call makes many draws. Each backend derives it from the compiled code.
//! The pixels are the same either way, so a backend may always fall back to drawing one by one.

use crate::command::Item;

/// A shorter run does not pay for compiling a batched pipeline.
const LEAST_DRAWS: usize = 8;
/// With more vertices or indices to a draw, the GPU takes longer than the calls that are saved, and
/// reading uniforms from an array would only slow it.
const MOST_ELEMENTS: u64 = 4096;
/// How many draws of a run are looked at.
const SAMPLES: usize = 8;

/// Whether a device batches draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Batching {
    /// Never.
    Off,
    /// Where it pays, and once the batched pipeline has been compiled in the background.
    #[default]
    Auto,
    /// Wherever it is possible, and at once. For tests.
    Always,
}

/// How a run's draws differ from their neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// How many in eight bind another group.
    pub group_changes: u32,
    /// Whether more than half of them repeat the vertices and the group.
    pub repeats: bool,
}

impl Batching {
    /// Whether a stream with so many items may have a run to batch.
    #[inline]
    pub fn may_apply(self, items: usize) -> bool {
        match self {
            Self::Off => false,
            Self::Auto => items >= LEAST_DRAWS,
            Self::Always => items > 0,
        }
    }

    /// `None` if a run is better drawn one by one. A pipeline `is_batching` once it has a batched
    /// form. It then takes short runs and larger meshes too, since switching forms has a price.
    #[inline]
    pub fn survey(self, items: &[Item], is_batching: bool) -> Option<Survey> {
        if self.may_apply(items.len()) {
            return self.sample(items, is_batching);
        }
        (is_batching && u64::from(items.first()?.count) <= 4 * MOST_ELEMENTS).then(Survey::default)
    }

    fn sample(self, items: &[Item], is_batching: bool) -> Option<Survey> {
        let (mut elements, mut pairs) = (u64::from(items.first()?.count), 0);
        let (mut changes, mut repeats, mut rest) = (0_u32, 0, items);
        // An odd step, so that groups which change every 2, 4 or 8 draws are not seen at each.
        while let [before, item, ..] = rest {
            elements += u64::from(item.count);
            pairs += 1;
            changes += u32::from(item.group != before.group);
            repeats += u32::from(item.group == before.group && item.has_vertices_of(before));
            rest = rest.get((items.len() / SAMPLES) | 1..).unwrap_or_default();
        }
        let most = if is_batching { 4 * MOST_ELEMENTS } else { MOST_ELEMENTS };
        let survey =
            Survey { group_changes: 8 * changes / pairs.max(1), repeats: 2 * repeats > pairs };
        (elements <= most * u64::from(pairs + 1) || self == Self::Always).then_some(survey)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::GroupId;

    fn items(draws: u32, count: u32, per_group: u32, per_mesh: u32) -> Vec<Item> {
        let item = |i: u32| Item {
            uniforms: i,
            group: GroupId(i / per_group),
            first: i / per_mesh,
            count,
            base_vertex: 0,
        };
        (0..draws).map(item).collect()
    }

    #[test]
    fn long_runs_of_small_draws_are_batched() {
        let is_batched = |mode: Batching, draws, count, is_batching| {
            mode.survey(&items(draws, count, 1, 1), is_batching).is_some()
        };
        assert!(is_batched(Batching::Auto, 8, 4096, false));
        assert!(!is_batched(Batching::Auto, 7, 3, false));
        assert!(!is_batched(Batching::Auto, 100, 4097, false));
        assert!(is_batched(Batching::Auto, 1, 16_384, true));
        assert!(!is_batched(Batching::Auto, 1, 16_385, true));
        assert!(!is_batched(Batching::Off, 100, 3, false));
        assert!(is_batched(Batching::Always, 1, 1 << 20, false));
        assert!(!is_batched(Batching::Always, 0, 3, true));
    }

    #[test]
    fn a_survey_tells_what_changes_from_draw_to_draw() {
        for draws in [16, 64, 1000, 1024] {
            let survey = |per_group, per_mesh| {
                let found = Batching::Auto.survey(&items(draws, 3, per_group, per_mesh), false);
                found.map(|it| (it.group_changes, it.repeats))
            };
            assert_eq!(survey(1, 5000), Some((8, false)));
            assert!(matches!(survey(4, 1), Some((1..=3, false))));
            assert!(matches!(survey(8, 8), Some((0..=2, true))));
        }
    }
}
