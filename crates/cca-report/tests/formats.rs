//! Layout, and names that must stay text. The command's tests cover every method.

use cca_report::cca_core::faer::Mat;
use cca_report::cca_core::random::{Purpose, hash};
use cca_report::cca_core::{Analysis, Block, Cca, Estimator, Schema, Sets, Table, Validation};
use cca_report::{Report, csv};
use unicode_width::UnicodeWidthStr;

fn values(rows: usize, columns: usize) -> Mat<f64> {
    let uniform =
        |index: usize| (hash(0, Purpose::Sample, index as u64) >> 11) as f64 / (1_u64 << 53) as f64;
    Mat::from_fn(rows, columns, |i, j| {
        uniform(i * (columns + 1)) * (1 + j % 3) as f64 / 2.0 + uniform(i * (columns + 1) + j + 1)
    })
}

fn hostile(values: &Mat<f64>) -> Sets<'_> {
    let sets = vec![
        Block::new("<b>x", ["<script>a()</script>", "a|b *c* [d](e)"]),
        Block::new("y", ["\u{1b}[2Jwiped\n", "=1+1", "身高 $x$"]),
    ];
    Sets::side_by_side(Schema::new(sets, None).unwrap(), values).unwrap()
}

fn checked(sets: &Sets) -> Analysis {
    Validation::new().split_half(10).permutations(99).bootstrap(99).run(&Cca::new(), sets).unwrap()
}

#[test]
fn text_and_markdown_keep_their_layout() {
    let analysis = checked(&hostile(&values(120, 5)));
    insta::assert_snapshot!("text", Report::of(&analysis));
    insta::assert_snapshot!("markdown", Report::of(&analysis).to_markdown());
}

#[test]
fn json_keeps_names_and_digits_as_they_are() {
    let analysis = checked(&hostile(&values(120, 5)));
    let json: serde_json::Value = serde_json::from_str(&Report::of(&analysis).to_json()).unwrap();
    assert_eq!(json["tables"]["descriptives"][2]["variable"], "\u{1b}[2Jwiped\n");
    assert_eq!(json["tables"]["correlations"][0]["correlation"], analysis.model.correlations()[0]);
}

#[test]
fn five_hundred_variables_fit_a_terminal() {
    let values = values(700, 500);
    let names = |name: &str| {
        Block::new(name, (0..250).map(|j| format!("一个很长的名字_with_a_long_tail_{j}")))
    };
    let sets =
        Sets::side_by_side(Schema::new(vec![names("x"), names("y")], None).unwrap(), &values)
            .unwrap();
    let text = Report::of(&Cca::new().fit(&sets).unwrap()).to_string();
    assert!(text.lines().count() < 260 && text.lines().all(|line| line.width() <= 80), "{text}");
    assert!(text.contains("10 of 250 rows are shown") && text.contains("Of 250 variables in x"));
}

#[test]
fn csv_text_cannot_become_a_formula() {
    let names = ["=1+1", " @sum", "-2+3", "-5", "a;=b", "say \"hi\", then", "\t=x"];
    let mut bytes = Vec::new();
    csv::write(
        &Table::new("", "")
            .text("+name", names)
            .number("value", [0.1, -2.0, f64::NAN, 1e-300, 1.0, 1.0, 1.0]),
        &mut bytes,
    )
    .unwrap();
    let expected = "'+name,value\n'=1+1,0.1\n' @sum,-2.0\n'-2+3,\n-5,1e-300\n\"a;=b\",1.0\n\"say \
                    \"\"hi\"\", then\",1.0\n\\t=x,1.0\n";
    assert_eq!(String::from_utf8(bytes).unwrap(), expected);
}

#[cfg(feature = "html")]
mod page {
    use super::*;
    use cca_report::Exhibit;

    fn page(sets: &Sets, analysis: &Analysis) -> String {
        let mut exhibit = Exhibit::new(analysis, Some("<i>label"));
        exhibit.push(&analysis.model, sets, |row| Some(format!("</svg>{}", row % 40))).unwrap();
        Report::of(analysis).made_with("<u>", "<img src=x>").to_html(Some(&exhibit))
    }

    #[test]
    fn names_stay_text_and_the_page_repeats() {
        let values = values(120, 5);
        let (sets, analysis) = (hostile(&values), checked(&hostile(&values)));
        let html = page(&sets, &analysis);
        assert!(
            ["<script", "<b>", "<i>", "<u>", "<img", "\u{1b}"]
                .iter()
                .all(|markup| !html.contains(markup))
        );
        assert!(
            html.contains(">身高 $x$</text>")
                && html.matches("</svg>").count() == html.matches("<figure").count()
        );
        assert_eq!(html, page(&sets, &analysis));
    }

    #[test]
    fn long_and_wide_data_give_a_small_page_that_says_what_it_left_out() {
        for (rows, width, said) in
            [(200_000, 3, "of the 200000 rows are drawn"), (30, 10_000, "Of 20000 variables")]
        {
            let values = values(rows, 2 * width);
            let sets = Sets::side_by_side(Schema::numbered(&[width; 2]).unwrap(), &values).unwrap();
            let analysis = Cca::new()
                .pca([cca_report::cca_core::Pca::Components(3)])
                .fit(&sets)
                .unwrap()
                .into();
            let html = page(&sets, &analysis);
            assert!(html.len() < 2_000_000 && html.contains(said), "{}", html.len());
        }
    }
}
