//! Outputs appear whole or not at all. These tests need a Unix shell.
#![cfg(unix)]

mod common;

use common::*;

fn with_long_file() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "long.csv",
        (0..200_000).fold("a,b\n".to_owned(), |text, row| {
            text + &format!("{},{}\n", row % 97, row % 97 + row % 13)
        }),
    );
    scratch
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = Scratch::new();
    let original = scratch.read(PENGUINS);
    std::os::unix::fs::symlink(scratch.path(PENGUINS), scratch.path("link.csv")).unwrap();
    scratch.write("sets.csv", &original);
    for outputs in ["-o examples/../examples/data/penguins.csv", "--scores link.csv"] {
        assert!(
            scratch.refusal(&format!("fit {PENGUINS} {SETS} {outputs}")).contains("is an input")
        );
    }
    assert!(scratch.refusal(&format!("fit sets.csv {SETS} --tables .")).contains("is an input"));
    assert!(
        scratch
            .refusal(&format!("fit {PENGUINS} {SETS} -o same --save ./same"))
            .contains("two outputs")
    );
    assert_eq!(
        (scratch.read(PENGUINS), scratch.files()),
        (original, ["examples", "link.csv", "sets.csv"].map(String::from).into())
    );
}

#[test]
fn an_unwritable_output_fails_before_the_input_is_read() {
    for output in
        ["-o nowhere/report.txt", "--save examples", &format!("--tables {PENGUINS}/tables")]
    {
        assert!(
            Scratch::new().refusal(&format!("fit absent.csv {output}")).contains("cannot write"),
            "{output}"
        );
    }
}

#[test]
fn a_failed_or_killed_write_leaves_the_old_file() {
    let scratch = with_long_file();
    scratch.write("scores.csv", "old");
    // Past this size a write fails as on a full disk, or without the trap kills the process.
    let fit = "ulimit -f 200; cca fit long.csv --x a --y b --scores scores.csv -o report.txt";
    let failed = scratch.shell(&format!("trap '' XFSZ; {fit}"));
    assert!(String::from_utf8_lossy(&failed.stderr).contains("cannot write scores.csv"));
    assert_eq!(scratch.files(), ["examples", "long.csv", "scores.csv"]);
    assert!(!scratch.shell(fit).status.success());
    assert!(scratch.read("scores.csv") == "old" && !scratch.path("report.txt").exists());
}

#[test]
fn standard_input_can_be_read_twice_and_a_closed_pipe_ends_quietly() {
    let scratch = with_long_file();
    let output = scratch.shell(
        "cat long.csv | cca fit - --x a --y b --ridge auto --save model --scores scores.csv \
         --threads 1 -o /dev/null
         { cca transform model long.csv; echo $? > status; } | head -n 1",
    );
    assert_eq!(
        (output.stdout.as_slice(), output.stderr.as_slice()),
        (b"x_1,y_1\n".as_slice(), [].as_slice())
    );
    assert_eq!(
        (scratch.read("status"), scratch.read("scores.csv").lines().count()),
        ("0\n".into(), 200_001)
    );
}

#[test]
fn a_closed_pipe_costs_no_other_output() {
    let scratch = with_long_file();
    scratch.shell("cca fit long.csv --x a --y b --scores - -o report.txt --save model | true");
    assert_eq!(scratch.files(), ["examples", "long.csv", "model", "report.txt"]);
}

#[test]
fn points_are_coloured_by_a_column_of_either_file() {
    let scratch = Scratch::new();
    let table = |name: &str, age: fn(usize) -> String| {
        (0..40).fold(format!("id,{name},age\n"), |text, row| {
            text + &format!("s{row},{},{}\n", row * name.len() % 11, age(row))
        })
    };
    scratch.write("p.csv", table("a", |_| "old".into()));
    scratch.write("q.csv", table("bb", |row| if row == 3 { "NA".into() } else { row.to_string() }));
    scratch.run("fit p.csv q.csv --id id --x a --y bb --color-by q.age --plots out");
    let plot = scratch.read("out/box-1.svg");
    assert!(plot.contains("0 to 10") && plot.contains("(missing)"), "{plot}");
}

#[test]
fn tables_and_plots_each_get_a_file() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.run(&format!(
            "fit {PENGUINS} {SETS} --color-by species --tables out/tables --plots out -o report.MD"
        )),
        ""
    );
    assert_eq!(column(&scratch.read("out/tables/variables.csv"), "loading").len(), 8);
    assert!(
        scratch.read("out/box-1.svg").contains("Gentoo")
            && scratch.read("report.MD").starts_with("# Classical CCA")
    );
}
