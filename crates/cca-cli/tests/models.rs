//! Saved models, and the rows that go through them.

mod common;

use common::*;

/// `models/v1` holds a model of each method, and its scores and predictions for `new.csv`, as the
/// first release wrote them. They must never be written again.
#[test]
fn models_of_format_1_still_give_their_values() {
    let (scratch, folder) = (Scratch::new(), root().join("crates/cca-cli/tests/models/v1"));
    for (name, sets, _) in METHODS {
        let from = if sets.contains("--set") { "bill" } else { "x" };
        for (command, ending) in
            [("transform".to_owned(), "scores"), (format!("predict --from {from}"), "predictions")]
        {
            let found =
                scratch.run(&format!("{command} '{0}/{name}.cca' '{0}/new.csv'", folder.display()));
            let expected =
                std::fs::read_to_string(folder.join(format!("{name}.{ending}.csv"))).unwrap();
            let cells = |text: &str| text.split([',', '\n']).map(str::to_owned).collect::<Vec<_>>();
            let same = |(a, b): (&String, &String)| {
                a == b || (a.parse::<f64>().unwrap() - b.parse::<f64>().unwrap()).abs() < 1e-8
            };
            assert!(
                cells(&found).len() == cells(&expected).len()
                    && cells(&found).iter().zip(&cells(&expected)).all(same),
                "{name}:\n{found}"
            );
        }
    }
}

#[test]
fn transform_repeats_the_scores_of_the_fit() {
    let scratch = Scratch::new();
    for (name, sets, options) in METHODS {
        scratch.run(&format!(
            "fit {PENGUINS} {sets} {options} --cv 0 --save model --scores scores.csv"
        ));
        let (scores, again) =
            (scratch.read("scores.csv"), scratch.run(&format!("transform model {PENGUINS}")));
        assert!(scores.starts_with("species,") && scores.lines().count() == 345, "{name}");
        let last = scores.lines().next().unwrap().rsplit(',').next().unwrap();
        let (fitted, new) = (column(&scores, last), column(&again, last));
        assert!(
            fitted.iter().zip(&new).all(|(a, b)| a.is_nan() || (a - b).abs() < 1e-10),
            "{name}"
        );
        assert!(fitted[3].is_nan() && fitted[4].is_finite(), "the fourth penguin was not measured");
    }
}

#[test]
fn columns_are_found_by_name_and_each_set_stands_alone() {
    let scratch = Scratch::new();
    scratch.write("fit.csv", "a,b,g\n1,3,p\n2,5,q\n3,7,p\n4,9,q\n5,11,q\n");
    scratch.write("new.csv", "id;G;A\n007;p;10\n=x;q;\n");
    scratch.run("fit fit.csv --x a --y b --covariates g --save model");
    assert_eq!(
        scratch
            .run("transform model new.csv --id id")
            .lines()
            .map(|line| &line[..6])
            .collect::<Vec<_>>(),
        ["id,G,x", "007,p,", "'=x,q,"]
    );
    assert!((column(&scratch.run("predict model new.csv --from x"), "b")[0] - 21.0).abs() < 1e-10);
    assert!(scratch.refusal("predict model new.csv --from y").contains("no column \"b\""));
    scratch.write("new.csv", "a,g\n1,p\n2,r\n");
    assert!(
        scratch
            .refusal("transform model new.csv")
            .contains("line 3, column \"g\": the level \"r\"")
    );
}

#[test]
fn sets_with_the_same_variable_names_are_not_confused() {
    let scratch = Scratch::new();
    for (name, text) in [
        ("before.csv", "v\n1.5\n2\n3\n4\n"),
        ("after.csv", "v\n2.5\n1\n4\n3\n"),
        ("other.csv", "v\n9\n"),
    ] {
        scratch.write(name, text);
    }
    scratch.run("fit before.csv after.csv --save model");
    assert!(scratch.run("transform model after.csv").starts_with("after_1\n"));
    assert!(scratch.refusal("transform model other.csv").contains("more than one of the sets"));
    assert!(scratch.run("transform model other.csv --set before").starts_with("before_1\n"));
}
