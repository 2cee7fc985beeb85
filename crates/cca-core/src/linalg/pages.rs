//! Large blocks of zeros. Faulting them in by small pages can take longer than the arithmetic.

use faer::Mat;

/// Asks Linux for huge pages, as NumPy does, for memory that has not been touched yet.
fn prefer_huge_pages(start: *const f64, cells: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let (first, end) = (start.addr().next_multiple_of(HUGE_PAGE), start.addr() + 8 * cells);
    if end >= first + HUGE_PAGE {
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the range lies within one allocation, and this advice changes no contents.
        unsafe {
            libc::madvise(
                start.with_addr(first).cast_mut().cast(),
                (end - first) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            );
        }
    }
}

/// A matrix of zeros.
pub fn zeros(rows: usize, columns: usize) -> Mat<f64> {
    if rows.saturating_mul(columns) < 1 << 23 {
        return Mat::zeros(rows, columns);
    }
    let mut matrix = Mat::with_capacity(rows, columns);
    prefer_huge_pages(matrix.as_ptr(), rows * columns);
    matrix.resize_with(rows, columns, |_, _| 0.0);
    matrix
}

/// Zeros whose pages are first touched by the threads that fill them.
pub fn untouched_zeros(cells: usize) -> Vec<f64> {
    let values = vec![0.0; cells];
    prefer_huge_pages(values.as_ptr(), cells);
    values
}

/// A copy.
pub fn owned(matrix: faer::MatRef<f64>) -> Mat<f64> {
    let mut copy = zeros(matrix.nrows(), matrix.ncols());
    copy.copy_from(matrix);
    copy
}
