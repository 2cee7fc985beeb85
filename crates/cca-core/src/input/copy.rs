//! The copy into a buffer with which every pass over the rows begins. On narrow data it takes
//! longer than the arithmetic.

use super::Element;
use crate::pick::Pick;
use crate::threads::chunks;
use faer::{MatMut, MatRef, prelude::ReborrowMut};

/// `into = from[rows] − shift`.
pub(super) struct Shifted<'a, 'b, T> {
    pub from: MatRef<'a, T>,
    pub rows: Pick<'a>,
    pub shift: &'a [f64],
    pub into: MatMut<'b, f64>,
}

/// One vector of `N` values from `at` on.
#[inline(always)]
fn lanes<T: Element, const N: usize>(at: usize, from: &[T], shift: &[f64], into: &mut [f64]) {
    let (from, shift) = (&from[at..at + N], &shift[at..at + N]);
    // A plain loop, since the array functions are not inlined here.
    let mut vector = [0.0; N];
    for lane in 0..N {
        vector[lane] = from[lane].into() - shift[lane];
    }
    into[at..at + N].copy_from_slice(&vector);
}

impl<T: Element> Shifted<'_, '_, T> {
    /// Runs the copy as compiled for the widest vectors that the processor has.
    pub fn write(self) {
        pulp::Arch::new().dispatch(self);
    }

    /// Rows are short, so their last vector overlaps the one before, in place of a scalar tail.
    #[inline(always)]
    fn by_rows<const N: usize>(self) {
        let Self { from, rows, shift, into } = self;
        let (Some(from), Some(mut into)) = (from.try_as_row_major(), into.try_as_row_major_mut())
        else {
            return;
        };
        let (width, Some(last)) = (shift.len(), shift.len().checked_sub(N)) else { return };
        for i in 0..rows.len() {
            let (from, into) = (
                &from.row(rows.get(i)).as_slice()[..width],
                &mut into.rb_mut().row_mut(i).as_slice_mut()[..width],
            );
            let mut at = 0;
            while at < last {
                lanes::<T, N>(at, from, shift, into);
                at += N;
            }
            lanes::<T, N>(last, from, shift, into);
        }
    }
}

impl<T: Element> pulp::WithSimd for Shifted<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        if self.from.col_stride() == 1 && self.into.col_stride() == 1 {
            return match self.shift.len() {
                0 => {}
                1 => self.by_rows::<1>(),
                2..4 => self.by_rows::<2>(),
                4..8 => self.by_rows::<4>(),
                _ => self.by_rows::<8>(),
            };
        }
        let Self { from, rows, shift, mut into } = self;
        if let (Some(from), Some(mut into), Pick::Run(start, end)) =
            (from.try_as_col_major(), into.rb_mut().try_as_col_major_mut(), rows)
        {
            for (j, shift) in shift.iter().enumerate() {
                for (cell, value) in into
                    .rb_mut()
                    .col_mut(j)
                    .as_slice_mut()
                    .iter_mut()
                    .zip(&from.col(j).as_slice()[start..end])
                {
                    *cell = (*value).into() - shift;
                }
            }
            return;
        }
        // Eight rows at a time fill a cache line of each column.
        let mut whole = 0;
        if let (Some(from), Some(mut into)) =
            (from.try_as_row_major(), into.rb_mut().try_as_col_major_mut())
        {
            while whole + 8 <= rows.len() {
                let eight: [&[T]; 8] = std::array::from_fn(|i| {
                    &from.row(rows.get(whole + i)).as_slice()[..shift.len()]
                });
                for (j, shift) in shift.iter().enumerate() {
                    for (cell, row) in into.rb_mut().col_mut(j).as_slice_mut()[whole..whole + 8]
                        .iter_mut()
                        .zip(&eight)
                    {
                        *cell = row[j].into() - shift;
                    }
                }
                whole += 8;
            }
        }
        // Strips of rows keep both sides in the cache, whatever their layouts.
        for strip in chunks(rows.len() - whole, 32) {
            for (j, shift) in shift.iter().enumerate() {
                let (from, mut into) = (from.col(j), into.rb_mut().col_mut(j));
                for i in whole + strip.start..whole + strip.end {
                    into[i] = from[rows.get(i)].into() - shift;
                }
            }
        }
    }
}
