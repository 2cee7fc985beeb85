//! The report of every method, in every format.

mod common;

use common::*;
use serde_json::Value;

/// Each table's length and first row, rounded.
fn outline(json: &str) -> String {
    let report: Value = serde_json::from_str(json).unwrap();
    let cell = |(name, value): (&String, &Value)| {
        format!(
            " {name}={}",
            value.as_f64().map_or(value.to_string(), |number| format!("{number:.3}"))
        )
    };
    let table = |(name, rows): (&String, &Value)| {
        format!(
            "{name} ({}):{}\n",
            rows.as_array().unwrap().len(),
            rows[0].as_object().unwrap().iter().map(cell).collect::<String>()
        )
    };
    let head = ["schema", "method", "rows_read", "rows_used", "verdict", "notes"]
        .map(|key| format!("{key}: {}\n", report[key]));
    head.into_iter().chain(report["tables"].as_object().unwrap().iter().map(table)).collect()
}

/// The page's words, with a line for each block, and without the plots' geometry.
fn words(html: &str) -> String {
    let body = &html[html.find("<body>").unwrap()..html.find("<dt>Version").unwrap()];
    let piece = |piece: &str| {
        let (tag, text) = piece.split_once('>').unwrap_or_default();
        let block = ["h", "p", "tr", "li", "dt", "fig"].iter().any(|start| tag.starts_with(start))
            && !tag.starts_with("path");
        format!(
            "{}{}{}",
            if block { "\n" } else { "" },
            text.trim(),
            if text.trim().is_empty() { "" } else { " " }
        )
    };
    body.split('<').map(piece).collect::<String>().replace(" \n", "\n")
}

#[test]
fn every_method_in_every_format() {
    let scratch = Scratch::new();
    // The last change of an iteration is rounding.
    let steady = |text: String| {
        text.split("Convergence")
            .next()
            .unwrap()
            .lines()
            .filter(|line| !line.starts_with("convergence"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    for (name, sets, options) in METHODS {
        let report = |format| {
            scratch.run(&format!(
                "fit {PENGUINS} {sets} {options} --repeats 2 --color-by species --format {format}"
            ))
        };
        let all =
            [report("text"), report("markdown"), outline(&report("json")), words(&report("html"))];
        insta::assert_snapshot!(name, all.map(steady).join("\n\n========\n\n"));
    }
}

#[test]
fn the_penguins_give_the_published_correlations() {
    for solver in ["svd", "eigen"] {
        let json = Scratch::new()
            .run(&format!("fit {PENGUINS} {SETS} --drop-na any --solver {solver} --format json"));
        let report: Value = serde_json::from_str(&json).unwrap();
        let found = [0, 1].map(|k| {
            format!("{:.8}", report["tables"]["correlations"][k]["correlation"].as_f64().unwrap())
        });
        assert_eq!(
            (report["rows_used"].as_u64(), found.join(" ")),
            (Some(333), "0.78763151 0.08638695".into())
        );
    }
}

#[test]
fn refusals_name_the_option_that_helps() {
    let scratch = Scratch::new();
    scratch.write("few.csv", "a,b,c,d\n1,2,3,4\n2,1,4,7\n5,5,1,0\n0,1,1,9\n");
    scratch.write("holes.csv", "a,b\n1,\n,2\n3,\n4,5\n\u{1b}[2J,1\n");
    let lines = [
        format!("fit {PENGUINS}"),
        format!("fit {PENGUINS} --x bill_lenght_mm --y body_mass_g"),
        format!("fit {PENGUINS} --x species --y body_mass_g"),
        format!("fit {PENGUINS} {SETS} --drop-na never"),
        format!("fit {PENGUINS} {SETS} --components 3"),
        format!("fit {PENGUINS} {SETS} --sparsity 0.9"),
        format!("fit {PENGUINS} {SETS} --class species"),
        format!("fit {PENGUINS} {SETS} --method discriminant"),
        format!("fit {PENGUINS} {SETS} --ridge -1"),
        format!("fit {PENGUINS} {SETS} --cv 1"),
        format!("fit {PENGUINS} {SETS} --id species"),
        format!("fit {PENGUINS} examples/data/linnerud.csv --x bill_* --y Chins"),
        format!("transform {PENGUINS} {PENGUINS}"),
        "fit absent.csv".into(),
        "fit few.csv --x a,b --y c,d".into(),
        "fit holes.csv --x a --y b".into(),
        "fit holes.csv --x a --y b --na '\u{1b}[2J'".into(),
    ];
    insta::assert_snapshot!(lines.map(|line| scratch.refusal(&line)).join("\n"));
}

#[test]
fn a_set_that_dropped_rows_leave_constant_is_named_with_that_cause() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "a,b\n1,5\n2,5\n4,5\n3,5\nNA,7\n");
    let message = scratch.refusal("fit t.csv --x a --y b");
    assert!(
        message.contains("set \"y\" (b) is constant")
            && message.contains("1 of 5 rows were dropped")
    );
}
