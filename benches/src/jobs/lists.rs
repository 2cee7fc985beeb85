//! The jobs in each table.

use super::{Form, Job, Task};

fn job(task: Task, rows: usize, widths: &[usize], over_library: f64) -> Job {
    Job { task, rows, widths: widths.into(), form: Form::RowMajor, over_library, over_hand: None }
}

/// The jobs that have targets of their own.
pub fn headline() -> Vec<Job> {
    let classical = |rows, width, library, hand| Job {
        over_hand: Some(hand),
        ..job(Task::Classical, rows, &[width; 2], library)
    };
    vec![
        classical(333, 2, 10.0, 10.0),
        classical(10_000, 20, 20.0, 5.0),
        classical(1_000_000, 10, 50.0, 6.0),
        classical(200_000, 50, 30.0, 4.0),
        Job { form: Form::Collinear, ..job(Task::Classical, 200_000, &[50, 50], 8.0) },
        classical(50_000, 300, 12.0, 1.5),
        classical(10_000, 1000, 6.0, 1.2),
        job(Task::Permutation, 2000, &[50, 50], 25.0),
        job(Task::SplitHalf, 20_000, &[50, 50], 25.0),
        job(Task::Ridge, 200, &[20_000, 5000], 20.0),
        job(Task::Tuning, 2000, &[200, 200], 10.0),
        job(Task::Kernel, 2000, &[10, 10], 30.0),
        job(Task::Maxvar, 50_000, &[100; 4], 5.0),
        job(Task::Sparse, 200, &[20_000, 5000], 8.0),
    ]
}

/// Other features and shapes, each of which should be twice as fast as its best peer.
pub fn sweep() -> Vec<Job> {
    use Task::*;
    let shapes: [(Task, usize, &[usize]); _] = [
        (Classical, 30, &[3, 3]),
        (Classical, 3_000_000, &[2, 3]),
        (Classical, 1000, &[450, 450]),
        (Classical, 6000, &[3, 5000]),
        (Classical, 30_000, &[17, 31]),
        (Classical, 300_000, &[17, 31]),
        (Classical, 30_000, &[170, 310]),
        (Imputed, 100_000, &[30, 30]),
        (Partial, 100_000, &[30, 30]),
        (Transform, 500_000, &[30, 30]),
        (Predict, 500_000, &[30, 30]),
        (CrossValidation, 500, &[20, 20]),
        (CrossValidation, 100_000, &[40, 40]),
        (Bootstrap, 1000, &[15, 15]),
        (Permutation, 60, &[4, 5]),
        (SplitHalf, 300, &[6, 6]),
        (Ridge, 100, &[3, 5000]),
        (Ridge, 1000, &[1000, 1000]),
        (Ridge, 100_000, &[60, 60]),
        (Ridge, 200, &[200_000, 5000]),
        (Tuning, 60, &[3000, 40]),
        (Pls, 20_000, &[200, 200]),
        (Pls, 150, &[8000, 3000]),
        (Kernel, 300, &[5, 5]),
        (Maxvar, 300, &[8; 3]),
        (Sumcor, 20_000, &[40; 5]),
        (Sparse, 5000, &[300, 300]),
        (Tensor, 20_000, &[15; 3]),
        (WithinClass, 50_000, &[60, 60]),
        (Discriminant, 50_000, &[60, 60]),
        (Classical, 100, &[40, 40]),
        (Pca, 50_000, &[150, 80]),
        (Pca, 150, &[12_000, 900]),
        (AnalyticRidge, 60_000, &[70, 40]),
        (AnalyticRidge, 130, &[30_000, 700]),
        (TunedKernel, 300, &[6, 6]),
        (LowRankKernel, 40_000, &[8, 8]),
        (TunedSparse, 120, &[1500, 300]),
        (Text, 60, &[20_000, 5000]),
        (Markdown, 60, &[20_000, 5000]),
        (Json, 60, &[20_000, 5000]),
        (Html, 60, &[20_000, 5000]),
    ];
    let forms = [Form::ColumnMajor, Form::Single, Form::Collinear]
        .map(|form| Job { form, ..job(Classical, 300_000, &[17, 31], 2.0) });
    shapes
        .into_iter()
        .map(|(task, rows, widths)| job(task, rows, widths, 2.0))
        .chain(forms)
        .collect()
}

/// A job, and how much more arithmetic ten times its rows and ten times its columns need.
pub struct Growth {
    /// The smallest of the three.
    pub job: Job,
    /// For the rows, then for the columns.
    pub needed: [f64; 2],
}

/// Every task on tall data, and on wide data where it applies.
pub fn growth() -> Vec<Growth> {
    use Task::*;
    // Products grow with the square of the shorter side.
    let (tall, wide) = ([10.0, 100.0], [100.0, 10.0]);
    let mut all: Vec<(Task, usize, &[usize], [f64; 2])> = vec![
        (Maxvar, 20_000, &[20; 3], tall),
        (Sumcor, 20_000, &[20; 3], tall),
        (Tensor, 5000, &[6; 3], [10.0, 1000.0]),
        (Permutation, 1000, &[10, 10], tall),
        (SplitHalf, 3000, &[10, 10], tall),
        (Bootstrap, 1000, &[5, 5], tall),
        (Kernel, 250, &[10, 10], [1000.0, 10.0]),
        (TunedKernel, 250, &[10, 10], [1000.0, 10.0]),
        (LowRankKernel, 5000, &[10, 10], [10.0, 10.0]),
    ];
    let on_tall = [
        Classical,
        Imputed,
        Partial,
        CrossValidation,
        Transform,
        Predict,
        WithinClass,
        Discriminant,
    ];
    let on_both = [Pca, Ridge, AnalyticRidge, Tuning, Pls, Sparse, TunedSparse];
    all.extend(on_tall.into_iter().chain(on_both).map(|task| (task, 20_000, &[25, 25][..], tall)));
    all.extend(on_both.map(|task| (task, 50, &[2000, 1000][..], wide)));
    all.extend(
        [Text, Markdown, Json, Html].map(|task| (task, 50, &[2000, 1000][..], [100.0, 10.0])),
    );
    let growth =
        |(task, rows, widths, needed)| Growth { job: job(task, rows, widths, 2.0), needed };
    all.into_iter().map(growth).collect()
}
