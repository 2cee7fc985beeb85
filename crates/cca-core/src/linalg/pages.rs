//! Large blocks of zeros. Faulting them in by small pages can take longer than the arithmetic.

use crate::threads::fan_out;
use faer::{Mat, MatMut};
use std::{mem::MaybeUninit, ops::Range};

const HUGE_PAGE: usize = 2 << 20;

/// Asks Linux for huge pages, as NumPy does, for memory that has not been touched yet.
pub(super) fn prefer_huge_pages<T>(memory: &[T]) {
    let Range { start, end } = memory.as_ptr_range();
    let first = start.addr().next_multiple_of(HUGE_PAGE);
    if end.addr() >= first + HUGE_PAGE {
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the range lies within `memory`, and this advice changes no contents.
        unsafe {
            libc::madvise(
                start.with_addr(first).cast_mut().cast(),
                (end.addr() - first) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            );
        }
    }
}

/// A matrix of zeros. If it is large, all threads share the first touch of its pages.
#[allow(unsafe_code)]
pub fn zeros(rows: usize, columns: usize) -> Mat<f64> {
    if rows.saturating_mul(columns) < HUGE_PAGE / 4 {
        return Mat::zeros(rows, columns);
    }
    let mut matrix = Mat::<f64>::with_capacity(rows, columns);
    let count = matrix.col_stride().unsigned_abs() * columns;
    // SAFETY: the matrix owns room for `columns` columns, each as long as its stride.
    let cells: &mut [MaybeUninit<f64>] =
        unsafe { std::slice::from_raw_parts_mut(matrix.as_ptr_mut().cast(), count) };
    prefer_huge_pages(cells);
    let (head, pages) = cells.split_at_mut(cells.as_ptr().align_offset(HUGE_PAGE).min(count));
    let parts = [head].into_iter().chain(pages.chunks_mut(HUGE_PAGE / 8));
    fan_out(parts, 8 * count, |part| part.fill(MaybeUninit::new(0.0)));
    // SAFETY: the shape is the capacity, and all its cells were just written.
    unsafe { matrix.set_dims(rows, columns) };
    matrix
}

/// Zeros whose pages are first touched by the threads that fill them.
pub fn untouched_zeros(cells: usize) -> Vec<f64> {
    let values = vec![0.0; cells];
    prefer_huge_pages(&values);
    values
}

/// A matrix in `scratch` whose columns begin on cache lines. It costs less to make than a `Mat`.
pub fn buffer_in(scratch: &mut Vec<f64>, rows: usize, columns: usize) -> MatMut<'_, f64> {
    // An odd number of lines keeps long columns out of each other's places in the cache.
    let stride = rows.next_multiple_of(8) | if rows > 120 { 8 } else { 0 };
    if scratch.len() < stride * columns + 8 {
        *scratch = untouched_zeros(stride * columns + 8);
    }
    let start = scratch.as_ptr().align_offset(64).min(8);
    MatMut::from_column_major_slice_with_stride_mut(&mut scratch[start..], rows, columns, stride)
}

/// A copy.
pub(crate) fn owned(matrix: faer::MatRef<f64>) -> Mat<f64> {
    let mut copy = zeros(matrix.nrows(), matrix.ncols());
    copy.copy_from(matrix);
    copy
}
