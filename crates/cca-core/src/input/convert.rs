//! Other crates' matrices as views, and results as their matrices.

use faer::{Mat, MatRef};

/// Gives any matrix of results in the caller's own type.
///
/// ```
/// use cca_core::{Cca, Convert, Estimator, Sets};
///
/// let x = vec![vec![1.0, 2.0], vec![2.0, 1.0], vec![3.0, 5.0], vec![4.0, 3.0]];
/// let y = vec![2.1, 1.9, 4.2, 3.8];
/// let loadings: Vec<Vec<f64>> = Cca::new().fit(&Sets::pair(&x, &y)?)?.x().loadings().to_rows();
/// assert_eq!((loadings.len(), loadings[0].len()), (2, 1));
/// # Ok::<(), cca_core::Error>(())
/// ```
pub trait Convert {
    /// As a view of faer.
    fn to_faer(&self) -> MatRef<'_, f64>;

    /// As a list of rows.
    fn to_rows(&self) -> Vec<Vec<f64>> {
        self.to_faer().row_iter().map(|row| row.iter().copied().collect()).collect()
    }

    /// As an array of ndarray, with the feature `ndarray`.
    #[cfg(feature = "ndarray")]
    fn to_ndarray(&self) -> ndarray::Array2<f64> {
        let matrix = self.to_faer();
        ndarray::Array2::from_shape_fn(matrix.shape(), |at| matrix[at])
    }

    /// As a matrix of nalgebra, with the feature `nalgebra`.
    #[cfg(feature = "nalgebra")]
    fn to_nalgebra(&self) -> nalgebra::DMatrix<f64> {
        let matrix = self.to_faer();
        nalgebra::DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)])
    }
}

impl Convert for Mat<f64> {
    fn to_faer(&self) -> MatRef<'_, f64> {
        self.as_ref()
    }
}

impl Convert for MatRef<'_, f64> {
    fn to_faer(&self) -> MatRef<'_, f64> {
        *self
    }
}

#[cfg(feature = "ndarray")]
mod from_ndarray {
    use crate::input::{Element, View};
    use faer::MatRef;
    use ndarray::{ArrayBase, ArrayView1, ArrayView2, Axis, Data, Ix1, Ix2};

    impl<'a, T: Element> From<ArrayView2<'a, T>> for View<'a> {
        fn from(array: ArrayView2<'a, T>) -> Self {
            let ((rows, columns), strides) = (array.dim(), array.strides());
            // SAFETY: these are the pointer, shape and strides of a valid view that lives for 'a.
            #[allow(unsafe_code)]
            unsafe { MatRef::from_raw_parts(array.as_ptr(), rows, columns, strides[0], strides[1]) }
                .into()
        }
    }

    impl<'a, T: Element> From<ArrayView1<'a, T>> for View<'a> {
        fn from(column: ArrayView1<'a, T>) -> Self {
            column.insert_axis(Axis(1)).into()
        }
    }

    impl<'a, T: Element, S: Data<Elem = T>> From<&'a ArrayBase<S, Ix2>> for View<'a> {
        fn from(array: &'a ArrayBase<S, Ix2>) -> Self {
            array.view().into()
        }
    }

    impl<'a, T: Element, S: Data<Elem = T>> From<&'a ArrayBase<S, Ix1>> for View<'a> {
        fn from(column: &'a ArrayBase<S, Ix1>) -> Self {
            column.view().into()
        }
    }
}

#[cfg(feature = "nalgebra")]
mod from_nalgebra {
    use crate::input::{Element, View};
    use faer::MatRef;
    use nalgebra::{Dim, Matrix, Scalar, Storage};

    impl<'a, T: Element + Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> From<&'a Matrix<T, R, C, S>>
        for View<'a>
    {
        fn from(matrix: &'a Matrix<T, R, C, S>) -> Self {
            let ((rows, columns), (down, across)) = (matrix.shape(), matrix.strides());
            // SAFETY: these are the pointer, shape and strides of a matrix that is borrowed for 'a.
            #[allow(unsafe_code)]
            unsafe {
                MatRef::from_raw_parts(
                    matrix.as_ptr(),
                    rows,
                    columns,
                    down as isize,
                    across as isize,
                )
            }
            .into()
        }
    }
}
