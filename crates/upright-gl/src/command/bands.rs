//! Cuts a copy between texels and a buffer into bands of rows, one for each call to GL.
//!
//! Drivers miscount rows that have gaps between them. NVIDIA's and Apple's are reported to want a
//! gap after the last row too (anglebug.com/42260492), where the buffer may already have ended, and
//! Mali's and PowerVR's to overflow on a huge pitch (crbug.com/529867799). A band of one row needs
//! no row length, so such rows go alone, on every driver.

use std::ops::Range;

/// From this pitch up, a row has more bits than an `i32` counts.
const HUGE_PITCH: u32 = 1 << 28;

#[derive(Clone, Copy)]
pub(crate) enum Cut {
    Nowhere,
    BeforeLastRow,
    EveryRow,
}

impl Cut {
    /// For rows that are so many bytes apart, with gaps between them.
    pub fn for_gaps(pitch: u32) -> Self {
        if pitch < HUGE_PITCH { Self::BeforeLastRow } else { Self::EveryRow }
    }

    pub fn bands(self, rows: u32) -> impl Iterator<Item = Range<u32>> {
        let together = match self {
            Self::Nowhere => rows,
            Self::BeforeLastRow => rows - 1,
            Self::EveryRow => 0,
        };
        let alone = (together..rows).map(|row| row..row + 1);
        (together > 0).then_some(0..together).into_iter().chain(alone)
    }
}

#[cfg(test)]
mod tests {
    use super::Cut;

    #[test]
    fn no_band_of_several_rows_has_the_last_row_or_a_huge_pitch() {
        let bands = |pitch, rows| {
            Vec::from_iter(Cut::for_gaps(pitch).bands(rows).map(|it| [it.start, it.end]))
        };
        assert_eq!(bands((1 << 28) - 4, 3), [[0, 2], [2, 3]]);
        assert_eq!(bands(1 << 28, 3), [[0, 1], [1, 2], [2, 3]]);
        assert_eq!(bands(8, 1), [[0, 1]]);
    }
}
