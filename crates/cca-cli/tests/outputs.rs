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

#[test]
fn nothing_is_written_into_an_input_folder_or_through_a_descriptor_to_an_input() {
    let scratch = Scratch::new();
    let parts = root().join("crates/cca-data/tests/files/parts");
    scratch.shell(&format!(
        "cp -r '{}' parts; mv parts/part-2.parquet kept; ln -s ../kept parts/2",
        parts.display()
    ));
    for output in ["--scores parts/2", "--scores kept", "--save parts/new", "--tables parts/out"] {
        assert!(
            scratch
                .refusal(&format!("fit parts --x a_int8 --y b {output}"))
                .contains("is an input")
        );
    }
    let original = scratch.read(PENGUINS);
    assert!(!scratch.shell(&format!("cca fit {PENGUINS} {SETS} >> {PENGUINS}")).status.success());
    assert_eq!(scratch.read(PENGUINS), original);
}

#[test]
fn descriptors_are_written_through_and_files_keep_their_modes() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    let fit = format!("cca fit {PENGUINS} {SETS}");
    let script = format!(
        "echo before > log; {fit} -o /dev/stderr 2>> log; echo after >> log
         ln -s /dev/fd/3 link; {{ echo before >&3; {fit} -o link; echo after >&3; }} 3> shared
         touch model; chmod 640 model; ln -s later dangling; {fit} --save model -o dangling"
    );
    assert!(scratch.shell(&script).status.success());
    let expected = format!("before\n{}after\n", scratch.read("later"));
    assert_eq!([scratch.read("log"), scratch.read("shared")], [expected.as_str(); 2]);
    assert_eq!(scratch.path("model").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_folder_holds_one_fit_and_the_user_s_own_files() {
    let scratch = Scratch::new();
    let has = |name: &str| scratch.path("out").join(name).exists();
    let first = format!("fit {PENGUINS} {SETS} --permutations 19 --bootstrap 19");
    scratch.run(&format!("{first} --tables out"));
    scratch.run(&format!("fit {PENGUINS} {SETS} --plots out"));
    assert!(has("permutation.csv") && has("scores-1.svg"), "both come from one fit");
    scratch.write("out/mine.csv", "mine");
    scratch.write("out/bootstrap.csv", "edited");
    let second = format!("fit {PENGUINS} --x bill_length_mm --y body_mass_g --tables out");
    scratch.run(&second);
    assert!(
        !has("permutation.csv") && !has("scores-1.svg") && has("mine.csv") && has("bootstrap.csv")
    );
    assert!(scratch.refusal(&format!("{first} --tables out")).contains("bootstrap.csv would be"));
    assert!(scratch.read("out/bootstrap.csv") == "edited" && !has("permutation.csv"));
    // Without its list, only a file that would stay as it is can be known.
    std::fs::remove_file(scratch.path("out/.cca-files")).unwrap();
    assert!(scratch.refusal(&format!("{first} --tables out")).contains("would be replaced"));
    scratch.run(&second);
    scratch.run(&format!("{first} --tables new/tables -o new/report.md"));
}

#[test]
fn no_output_bears_the_ending_of_another_format() {
    let scratch = Scratch::new();
    for output in ["-o r.docx", "-o r.PDF", "--html r.pdf", "--scores s.xlsx", "--scores s.csv.gz"]
    {
        assert!(scratch.refusal(&format!("fit {PENGUINS} {SETS} {output}")).starts_with("[2]"));
    }
    assert_eq!(scratch.files(), ["examples"]);
}
