//! Comparing texels, and showing where they differ.

use super::{Outcome, Stop, paint::LETTERS};
use std::fmt::Debug;
use upright::Pixels;

const MOST_LISTED: usize = 6;
const MOST_DRAWN_SIDE: usize = 40;

/// A number, or an array of numbers.
pub trait Texel: bytemuck::Pod + Debug {
    /// Whether no channel differs by more than the tolerance. NaN is near nothing.
    fn is_near(self, other: Self, tolerance: f64) -> bool;
}

macro_rules! scalar_texels {
    ($($scalar:ty)+) => {$(
        impl Texel for $scalar {
            fn is_near(self, other: Self, tolerance: f64) -> bool {
                self == other || (f64::from(self) - f64::from(other)).abs() <= tolerance
            }
        }
    )+};
}

scalar_texels!(u8 i8 u16 i16 u32 i32 f32);

impl<T: Texel, const N: usize> Texel for [T; N]
where
    Self: bytemuck::Pod,
{
    fn is_near(self, other: Self, tolerance: f64) -> bool {
        self.into_iter().zip(other).all(|(a, b)| a.is_near(b, tolerance))
    }
}

/// Checks of a readback's stored rows. `T` is one whole texel, such as `[u8; 4]` or `f32`.
pub trait ExpectPixels {
    /// Expects these texels, each channel within a tolerance.
    fn expect_near<T: Texel>(&self, expected: &[T], tolerance: f64) -> Outcome;

    /// Expects this value everywhere, each channel within a tolerance.
    fn expect_all_near<T: Texel>(&self, expected: T, tolerance: f64) -> Outcome;

    /// Expects exactly these texels.
    #[track_caller]
    fn expect<T: Texel>(&self, expected: &[T]) -> Outcome {
        self.expect_near(expected, 0.0)
    }

    /// Expects exactly this value everywhere.
    #[track_caller]
    fn expect_all<T: Texel>(&self, expected: T) -> Outcome {
        self.expect_all_near(expected, 0.0)
    }
}

impl ExpectPixels for Pixels {
    #[track_caller]
    fn expect_near<T: Texel>(&self, expected: &[T], tolerance: f64) -> Outcome {
        if self.bytes().len() != (self.width() * self.height()) as usize * size_of::<T>() {
            let (bytes, name) = (self.bytes().len(), std::any::type_name::<T>());
            return Err(Stop::fail(format_args!("{self:?} has {bytes} bytes, not a {name} each")));
        }
        compare(self.width(), &self.to_vec(), expected, tolerance)
    }

    #[track_caller]
    fn expect_all_near<T: Texel>(&self, expected: T, tolerance: f64) -> Outcome {
        self.expect_near(&vec![expected; (self.width() * self.height()) as usize], tolerance)
    }
}

/// Expects rows of this width to be equal, each channel within a tolerance.
#[track_caller]
pub fn compare<T: Texel>(width: u32, got: &[T], expected: &[T], tolerance: f64) -> Outcome {
    let (width, count) = (width as usize, got.len());
    if count != expected.len() || count == 0 {
        return Err(Stop::fail(format_args!("got {count} texels, expected {}", expected.len())));
    }
    let is_wrong = |&index: &usize| !got[index].is_near(expected[index], tolerance);
    let wrong: Vec<_> = (0..count).filter(is_wrong).collect();
    if wrong.is_empty() {
        return Ok(());
    }
    let mut lines = vec![format!("{} of {count} texels are off by over {tolerance}", wrong.len())];
    lines.extend(wrong.iter().take(MOST_LISTED).map(|&index| {
        let (x, y) = (index % width, index / width);
        format!("({x}, {y}): got {:?}, expected {:?}", got[index], expected[index])
    }));
    if count > MOST_LISTED && width.max(count / width) <= MOST_DRAWN_SIDE {
        lines.push("got | expected | wrong".into());
        lines.extend((0..count).step_by(width).map(|start| {
            let row = || start..count.min(start + width);
            let draw = |texels: &[T]| texels[row()].iter().map(letter).collect::<String>();
            let marks: String = row().map(|at| if is_wrong(&at) { 'x' } else { '-' }).collect();
            format!("{} | {} | {marks}", draw(got), draw(expected))
        }));
    }
    Err(Stop::fail(lines.join("\n")))
}

fn letter<T: Texel>(texel: &T) -> char {
    let named = LETTERS.iter().find(|(_, color)| color == bytemuck::bytes_of(texel));
    named.map_or('?', |(letter, _)| *letter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kit::grid;

    #[test]
    fn a_difference_is_listed_and_drawn() {
        let Err(Stop::Failed(why)) = compare(4, &grid("RRGG BBWW"), &grid("RRGG BB.W"), 0.0) else {
            panic!("the pictures were found equal");
        };
        assert!(why.contains("(2, 1): got [255, 255, 255, 255], expected [0, 0, 0, 255]"), "{why}");
        assert!(why.ends_with("RRGG | RRGG | ----\nBBWW | BB.W | --x-"), "{why}");
    }

    #[test]
    fn the_tolerance_is_inclusive_and_never_covers_nan() {
        assert_eq!(compare(1, &[187_u8], &[188], 1.0), Ok(()));
        assert!(compare(1, &[186_u8], &[188], 1.0).is_err());
        assert!(compare(1, &[f32::NAN], &[0.0], f64::MAX).is_err());
        assert!(compare(1, &[1_u8], &[1, 1], 0.0).is_err());
    }
}
