//! Which way is up. All origin arithmetic is here.

use crate::FrontFace;

/// Which edge of the picture a target stores as row 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The top: the target samples and reads back like an uploaded image.
    #[default]
    Top,
    /// The bottom: the target matches `uv = ndc / 2 + 0.5`.
    Bottom,
    /// Whichever needs no flip: the top on Vulkan, the bottom on GL.
    Native,
}

/// The order in which rows are really stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RowOrder {
    /// Row 0 is the picture's top.
    TopFirst,
    /// Row 0 is the picture's bottom.
    BottomFirst,
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The first column.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// How many columns.
    pub width: u32,
    /// How many rows.
    pub height: u32,
}

impl Rect {
    /// A rectangle from its corner and size.
    pub const fn new(x: i32, y: i32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }

    /// All of an image of this size.
    pub const fn covering([width, height]: [u32; 2]) -> Self {
        Self::new(0, 0, width, height)
    }

    /// Whether it has no pixel.
    pub const fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// The pixels that both rectangles have.
    #[inline]
    pub fn intersect(self, other: Self) -> Self {
        let overlap = |a: i32, a_length: u32, b: i32, b_length: u32| {
            let start = a.max(b);
            let end = (i64::from(a) + i64::from(a_length)).min(i64::from(b) + i64::from(b_length));
            (start, (end - i64::from(start)).max(0) as u32)
        };
        let (x, width) = overlap(self.x, self.width, other.x, other.width);
        let (y, height) = overlap(self.y, self.height, other.y, other.height);
        let both = Self { x, y, width, height };
        if both.is_empty() { Self::default() } else { both }
    }
}

/// How one target's picture lies in its stored rows on one backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Orientation {
    /// The stored order.
    pub row_order: RowOrder,
    /// The stored order is not the backend's own: clip y and winding are mirrored.
    pub flipped: bool,
    rectangles_mirror: bool,
}

impl Orientation {
    /// For a target with `origin` on a backend whose own order is `native`.
    pub fn new(origin: Origin, native: RowOrder) -> Self {
        let row_order = match origin {
            Origin::Top => RowOrder::TopFirst,
            Origin::Bottom => RowOrder::BottomFirst,
            Origin::Native => native,
        };
        Self {
            row_order,
            flipped: row_order != native,
            rectangles_mirror: origin == Origin::Native && native == RowOrder::BottomFirst,
        }
    }

    /// A user's viewport or scissor in stored rows, on a target `height` rows high.
    #[inline]
    pub fn stored(self, rect: Rect, height: u32) -> Rect {
        if !self.rectangles_mirror {
            return rect;
        }
        let y = i64::from(height) - i64::from(rect.y) - i64::from(rect.height);
        Rect { y: y.clamp(i32::MIN.into(), i32::MAX.into()) as i32, ..rect }
    }

    /// The winding to give the driver so that `front` holds in the picture.
    pub fn driver_front_face(self, front: FrontFace) -> FrontFace {
        match (front, self.flipped) {
            (front, false) => front,
            (FrontFace::Ccw, true) => FrontFace::Cw,
            (FrontFace::Cw, true) => FrontFace::Ccw,
        }
    }
}

/// A face of a cube texture, in layer order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CubeFace {
    /// Towards +X.
    #[default]
    PosX,
    /// Towards -X.
    NegX,
    /// Towards +Y.
    PosY,
    /// Towards -Y.
    NegY,
    /// Towards +Z.
    PosZ,
    /// Towards -Z.
    NegZ,
}

impl CubeFace {
    /// The six faces.
    pub const ALL: [Self; 6] =
        [Self::PosX, Self::NegX, Self::PosY, Self::NegY, Self::PosZ, Self::NegZ];

    /// The column-major view matrix that draws this face from `eye` into a Top target.
    ///
    /// Use it with a square, 90 degree projection that looks down -Z, and with
    /// [`front_face`](Self::front_face). The cube then samples by world direction.
    pub fn view_matrix(self, eye: [f32; 3]) -> [[f32; 4]; 4] {
        let [right, up, back]: [[f32; 3]; 3] = match self {
            Self::PosX => [[0., 0., -1.], [0., 1., 0.], [-1., 0., 0.]],
            Self::NegX => [[0., 0., 1.], [0., 1., 0.], [1., 0., 0.]],
            Self::PosY => [[1., 0., 0.], [0., 0., -1.], [0., -1., 0.]],
            Self::NegY => [[1., 0., 0.], [0., 0., 1.], [0., 1., 0.]],
            Self::PosZ => [[1., 0., 0.], [0., 1., 0.], [0., 0., -1.]],
            Self::NegZ => [[-1., 0., 0.], [0., 1., 0.], [0., 0., 1.]],
        };
        let shift = |axis: [f32; 3]| -(axis[0] * eye[0] + axis[1] * eye[1] + axis[2] * eye[2]);
        let column = |i: usize| [right[i], up[i], back[i], 0.0];
        [column(0), column(1), column(2), [shift(right), shift(up), shift(back), 1.0]]
    }

    /// The front face for meshes that wind counter-clockwise in a right-handed world.
    ///
    /// Cube faces are defined as seen from outside the cube, so their view matrices mirror.
    pub fn front_face(self) -> FrontFace {
        FrontFace::Cw
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RowOrder::{BottomFirst, TopFirst};

    #[test]
    fn one_bit_drives_rows_winding_and_rectangles() {
        let table = [
            (Origin::Top, TopFirst, TopFirst, FrontFace::Ccw, 1),
            (Origin::Top, BottomFirst, TopFirst, FrontFace::Cw, 1),
            (Origin::Bottom, TopFirst, BottomFirst, FrontFace::Cw, 1),
            (Origin::Bottom, BottomFirst, BottomFirst, FrontFace::Ccw, 1),
            (Origin::Native, TopFirst, TopFirst, FrontFace::Ccw, 1),
            (Origin::Native, BottomFirst, BottomFirst, FrontFace::Ccw, 4),
        ];
        for (origin, native, rows, front, y) in table {
            let orientation = Orientation::new(origin, native);
            assert_eq!(orientation.row_order, rows);
            assert_eq!(orientation.driver_front_face(FrontFace::Ccw), front);
            assert_eq!(orientation.stored(Rect::new(5, 1, 2, 3), 8), Rect::new(5, y, 2, 3));
        }
    }

    #[test]
    fn rectangles_clip_without_overflow() {
        let target = Rect::covering([8, 16]);
        assert_eq!(Rect::new(-2, 14, 5, 10).intersect(target), Rect::new(0, 14, 3, 2));
        assert_eq!(Rect::new(i32::MIN, i32::MIN, u32::MAX, u32::MAX).intersect(target), target);
        assert!(Rect::new(i32::MAX, 0, u32::MAX, 1).intersect(target).is_empty());
    }
}
