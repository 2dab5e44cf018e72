//! Matrices as shaders store them. All conversions go through `mint`'s column matrices, so a
//! matrix that is stored by rows arrives as the same matrix, and not as its transpose.

use bytemuck::{Pod, Zeroable};
use std::array::from_fn;

/// A matrix of `f32`, stored by columns that start `STRIDE` numbers apart.
///
/// It converts from an array of columns, and from whatever converts to `mint`'s matrices.
///
/// ```
/// use upright::data::Matrix;
///
/// let columns = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]];
/// let normals: Matrix<3, 3, 4> = columns.into();
/// assert_eq!((normals.columns(), size_of_val(&normals)), (columns, 48));
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Matrix<const COLUMNS: usize, const ROWS: usize, const STRIDE: usize = ROWS>(
    [[f32; STRIDE]; COLUMNS],
);

/// Like [`Matrix`], stored by rows. It converts from the same values: an array is of columns.
///
/// ```
/// let turn: upright::data::RowMajor<2, 2> = [[0.0, 1.0], [-1.0, 0.0]].into();
/// assert_eq!(bytemuck::cast::<_, [f32; 4]>(turn), [0.0, -1.0, 1.0, 0.0]);
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct RowMajor<const COLUMNS: usize, const ROWS: usize, const STRIDE: usize = COLUMNS>(
    [[f32; STRIDE]; ROWS],
);

/// The number at a place, or 0 outside the array.
#[inline]
fn at<const N: usize>(vectors: &[[f32; N]], vector: usize, index: usize) -> f32 {
    vectors.get(vector).and_then(|it| it.get(index)).copied().unwrap_or(0.0)
}

impl<const C: usize, const R: usize, const STRIDE: usize> Matrix<C, R, STRIDE> {
    #[inline]
    fn of(columns: [[f32; R]; C]) -> Self {
        Self(from_fn(|column| from_fn(|row| at(&columns, column, row))))
    }

    /// Its columns.
    pub fn columns(&self) -> [[f32; R]; C] {
        from_fn(|column| from_fn(|row| at(&self.0, column, row)))
    }
}

impl<const C: usize, const R: usize, const STRIDE: usize> RowMajor<C, R, STRIDE> {
    #[inline]
    fn of(columns: [[f32; R]; C]) -> Self {
        Self(from_fn(|row| from_fn(|column| at(&columns, column, row))))
    }

    /// Its columns.
    pub fn columns(&self) -> [[f32; R]; C] {
        from_fn(|column| from_fn(|row| at(&self.0, row, column)))
    }
}

macro_rules! conversions {
    ($type:ident: $($columns:literal x $rows:literal $mint:ident),+) => {$(
        impl<M: Into<mint::$mint<f32>>, const STRIDE: usize> From<M>
            for $type<$columns, $rows, STRIDE>
        {
            #[inline]
            fn from(matrix: M) -> Self {
                Self::of(matrix.into().into())
            }
        }
    )+};
}

macro_rules! matrices {
    ($($type:ident),+) => {$(
        // SAFETY: it is an array of numbers.
        #[allow(unsafe_code)]
        unsafe impl<const C: usize, const R: usize, const S: usize> Pod for $type<C, R, S> {}
        // SAFETY: it is an array of numbers.
        #[allow(unsafe_code)]
        unsafe impl<const C: usize, const R: usize, const S: usize> Zeroable for $type<C, R, S> {}

        impl<const C: usize, const R: usize, const S: usize> Default for $type<C, R, S> {
            fn default() -> Self {
                Self::zeroed()
            }
        }

        impl<const C: usize, const R: usize, const S: usize> PartialEq for $type<C, R, S> {
            fn eq(&self, other: &Self) -> bool {
                self.columns() == other.columns()
            }
        }

        // `mint` names its matrices by rows, then columns.
        conversions!($type:
            2 x 2 ColumnMatrix2, 3 x 2 ColumnMatrix2x3, 4 x 2 ColumnMatrix2x4,
            2 x 3 ColumnMatrix3x2, 3 x 3 ColumnMatrix3, 4 x 3 ColumnMatrix3x4,
            2 x 4 ColumnMatrix4x2, 3 x 4 ColumnMatrix4x3, 4 x 4 ColumnMatrix4
        );
    )+};
}

matrices!(Matrix, RowMajor);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_and_columns_give_one_matrix() {
        let (rows, columns) =
            ([[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]);
        let by_columns = Matrix::<3, 2, 4>::from(mint::RowMatrix2x3::from(rows));
        assert_eq!(
            by_columns.0,
            [[1.0, 2.0, 0.0, 0.0], [3.0, 4.0, 0.0, 0.0], [5.0, 6.0, 0.0, 0.0]]
        );
        let by_rows = RowMajor::<3, 2, 4>::from(columns);
        assert_eq!(by_rows.0, [[1.0, 3.0, 5.0, 0.0], [2.0, 4.0, 6.0, 0.0]]);
        assert_eq!([by_columns.columns(), by_rows.columns()], [columns; 2]);
    }
}
