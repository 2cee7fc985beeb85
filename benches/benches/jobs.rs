//! The headline jobs under criterion.

use criterion::Criterion;
use std::time::Duration;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    for job in cca_benches::jobs::headline() {
        let input = std::cell::LazyCell::new(|| job.input());
        criterion.bench_function(&job.name(), |bencher| {
            bencher.iter(|| job.run(&input).expect("the job fits"))
        });
    }
    criterion.final_summary();
}
