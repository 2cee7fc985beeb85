//! Under a cap on memory the command finishes or refuses, and never aborts.
#![cfg(target_os = "linux")]

mod common;

use cca_core::random::{Purpose, hash};
use common::*;

/// A `.npy` file of random bytes.
fn noise(rows: usize, columns: usize) -> Vec<u8> {
    let header =
        format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    let cells = (0..(rows * columns) as u64).map(|cell| hash(0, Purpose::Sample, cell) as u8);
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), &Vec::from_iter(cells)]
        .concat()
}

#[test]
fn jobs_past_a_cap_on_address_space_are_refused() {
    let scratch = Scratch::new();
    scratch.write("square.npy", noise(3100, 3000));
    scratch.write("long.npy", noise(3000, 20));
    let names: Vec<String> = (0..3_000_000).map(|j| format!("c{j}")).collect();
    scratch.write(
        "wide.csv",
        names.join(",") + &format!("\n1{}", ",1".repeat(names.len() - 1)).repeat(4),
    );
    for job in [
        "square.npy --x v1:v2000 --y v2001:v3000 --ridge 1",
        "long.npy --x v1:v10 --y v11:v20 --method kernel",
        "wide.csv --x c0 --y c1",
    ] {
        let output =
            scratch.shell(&format!("ulimit -v 500000; cca fit {job} --threads 2 --save model"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("memory"), "{job}: {message}");
    }
    assert_eq!(scratch.files(), ["examples", "long.npy", "square.npy", "wide.csv"]);
}
