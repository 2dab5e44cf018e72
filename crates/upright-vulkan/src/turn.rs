//! How a picture lies in the image of a screen that has been rotated.
//!
//! The vertex shader turns clip space, and the fragment shader turns its built-ins back, both by
//! specialisation constants. Rectangles and sizes are turned here.

use upright_core::Rect;

/// Clockwise quarter turns, with the top row first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turn {
    pub quarters: u32,
    /// The size of the picture before it is turned; zero if it is not.
    pub picture: [u32; 2],
}

impl Turn {
    pub fn new(quarters: u32, picture: [u32; 2]) -> Self {
        if quarters == 0 { Self::default() } else { Self { quarters, picture } }
    }

    pub fn size(self, [width, height]: [u32; 2]) -> [u32; 2] {
        if self.quarters % 2 == 1 { [height, width] } else { [width, height] }
    }

    /// Where a rectangle of the picture lies in the image.
    #[inline]
    pub fn rect(self, rect: Rect) -> Rect {
        let from_far_edge = |start: i32, length: u32, all: u32| {
            let start = i64::from(all) - i64::from(start) - i64::from(length);
            start.clamp(i32::MIN.into(), i32::MAX.into()) as i32
        };
        let right = || from_far_edge(rect.x, rect.width, self.picture[0]);
        let bottom = || from_far_edge(rect.y, rect.height, self.picture[1]);
        match self.quarters {
            0 => rect,
            1 => Rect::new(bottom(), rect.x, rect.height, rect.width),
            2 => Rect::new(right(), bottom(), rect.width, rect.height),
            _ => Rect::new(rect.y, right(), rect.height, rect.width),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_left_corner_goes_round_clockwise() {
        let turned = [0, 1, 2, 3].map(|it| Turn::new(it, [8, 4]).rect(Rect::new(0, 0, 3, 1)));
        let expected = [[0, 0, 3, 1], [3, 0, 1, 3], [5, 3, 3, 1], [0, 5, 1, 3]];
        assert_eq!(turned, expected.map(|[x, y, w, h]| Rect::new(x as i32, y as i32, w, h)));
    }
}
