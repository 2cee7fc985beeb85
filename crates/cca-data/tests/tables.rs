//! Choosing columns, dropping rows, and putting files side by side.

mod common;

use cca_data::cca_core::model::ReadSummary;
use cca_data::cca_core::{Cca, Estimator, NoteKind};
use cca_data::polars::df;
use cca_data::{Data, DataError, DropNa, ReadOptions, Selection, Source, read_matrix};
use common::*;

fn load(
    files: &[&str],
    id: Option<&str>,
    selection: &Selection,
) -> Result<(Data, ReadSummary), DataError> {
    load_with(files, ReadOptions { id: id.map(Into::into), ..ReadOptions::default() }, selection)
}

#[test]
fn an_exact_name_wins_over_ranges_and_patterns() {
    let table = "g1,g2,G3,*,t:1,\"m, kg\",Y\n1,2,3,4,5,6,7\n";
    let chosen = |x, y| {
        load(&[table], None, &Selection::pair(x, y))
            .map_or_else(|error| error.to_string(), |(data, _)| variables(&data))
    };
    assert_eq!(chosen("g*", "*,t:1"), "g1 g2 | * t:1");
    assert_eq!(chosen("g2:g3, g1", "m, kg,y"), "g2 G3 g1 | m, kg Y");
    assert_eq!(chosen("G3:t:1", "y*"), "G3 * t:1 | Y");
    assert_eq!(chosen("g11", "Y"), "there is no column \"g11\"; did you mean \"g1\"?");
    assert!(
        chosen("g2:g1", "Y").contains("backwards")
            && chosen("g1:G3", "g2").contains("both set \"x\" and set \"y\"")
    );
}

#[test]
fn rows_are_dropped_jointly_for_null_and_nan() {
    let frame = df!(
        "a" => [Some(1.0), None, Some(f64::NAN), Some(4.0), Some(5.0), Some(3.0), Some(1.5)],
        "b" => [Some(2_i8), Some(1), Some(3), None, Some(7), Some(1), Some(0)],
        "site" => [Some("p"), Some("q"), Some("r"), Some("s"), None, Some("u"), Some("v")],
    )
    .unwrap();
    let with = |rule| {
        Source::from_frame(frame.clone()).select(&Selection::pair("a", "b").drop_na(rule))?.load()
    };
    let (data, intake) = with(DropNa::Used).unwrap();
    assert_eq!(
        (intake.rows_read, intake.missing, intake.notes[0].kind),
        (7, vec![2, 1], NoteKind::RowsDropped)
    );
    assert_eq!(
        data.label("site").unwrap(),
        [Some("p".into()), None, Some("u".into()), Some("v".into())]
    );
    assert_eq!(
        [DropNa::UpToHalf, DropNa::Any, DropNa::Impute].map(|rule| with(rule).unwrap().0.rows()),
        [4, 3, 7]
    );
    let partial = Selection {
        covariates: Some("site".into()),
        ..Selection::pair("a", "b").drop_na(DropNa::Impute)
    };
    assert_eq!(
        Source::from_frame(frame.clone()).select(&partial).unwrap().load().unwrap().0.rows(),
        6
    );
    assert!(
        matches!(with(DropNa::Never), Err(DataError::MissingValue { place, column }) if place.number == 2 && column == "a")
    );
    assert!(matches!(
        load(&["a,b\n1,\n,2\n3,4\n"], None, &Selection::pair("a", "b")),
        Err(DataError::MostRowsLost { dropped: 2, .. })
    ));
    let model = Cca::new().fit(&data.standardized().unwrap().sets().unwrap()).unwrap();
    assert!(model.x().means()[0].abs() < 1e-15 && (model.y().std_devs()[0] - 1.0).abs() < 1e-15);
}

#[test]
fn labels_become_indicators_of_the_rows_that_are_kept() {
    let table = "a,b,dose,site\n1,2,10,n\n2,1,5.0,s\n4,3,20,e\n,3,99,w\n5,7,5,n\n";
    let selection = Selection {
        covariates: Some("site".into()),
        categorical: vec!["dose=10".into()],
        ..Selection::pair("dose,a", "b")
    };
    assert_eq!(
        variables(&load(&[table], None, &selection).unwrap().0),
        "dose=5 dose=20 a | b | site=n site=s"
    );
    assert!(matches!(
        load(&[table], None, &Selection::pair("site", "b")),
        Err(DataError::TextColumn { .. })
    ));
}

#[test]
fn an_index_never_slips_in_as_a_variable() {
    let y = "b\n2\n1\n4\n3\n";
    for (name, values) in [
        ("", "0 1 2 3"),
        ("Unnamed: 0", "4 9 4 5"),
        ("n", "1 2 3 4"),
        ("Subject_ID", "17 4 90 23"),
        ("country", "at be ch de"),
    ] {
        let rows: String = values
            .split(' ')
            .zip([1.5, 2.5, 3.5, 4.5])
            .map(|(index, a)| format!("{index},{a}\n"))
            .collect();
        assert_eq!(
            variables(
                &load(&[&format!("{name},a\n{rows}"), y], None, &Selection::default()).unwrap().0
            ),
            "a | b",
            "{name}"
        );
    }
    assert_eq!(
        variables(
            &load(&["age,a\n17,1\n4,2\n90,3\n23,5\n", y], None, &Selection::default()).unwrap().0
        ),
        "age a | b"
    );
}

#[test]
fn files_pair_by_position_only_where_nothing_speaks_against_it() {
    let first = "key,a\n11,1\n25,2\n13,3\n40,4\n";
    let pair = |second: &str| load(&[first, second], None, &Selection::default());
    let (data, intake) = pair("KEY,a\n11,2.5\n25,1.5\n13,4.5\n40,3.5\n").unwrap();
    assert_eq!(
        (variables(&data).as_str(), intake.notes[0].kind),
        ("a | a", NoteKind::PairedByPosition)
    );
    assert!((correlation(&data) - 0.6).abs() < 1e-14);
    assert!(matches!(pair("key,b\n25,1\n11,2\n13,4\n40,3\n"), Err(DataError::Misaligned { .. })));
    assert!(matches!(
        pair("b\n1\n2\n4\n"),
        Err(DataError::UnequalFiles { first_rows: 4, second_rows: 3, .. })
    ));
    assert_eq!(pair("b\n1\n\n4\n3\n\n\n").unwrap().0.rows(), 3);
    let renamed = load(
        &["mouse,a\nm1,1\nm2,2\nm3,4\n", "animal,b\nm2,1\nm1,2\nm3,4\n"],
        None,
        &Selection::default(),
    );
    assert!(matches!(renamed, Err(DataError::Misaligned { .. })));
    let long = |swap: usize| {
        (0..300_000).fold("id,v\n".to_owned(), |text, row| {
            text + &format!("s{},{}.5\n", if row > 299_000 { row ^ swap } else { row }, row % 7)
        })
    };
    assert!(matches!(
        load(&[&long(0), &long(1)], None, &Selection::default()),
        Err(DataError::Misaligned { .. })
    ));
}

#[test]
fn ids_with_gaps_or_repeats_still_show_the_order() {
    let first = "id,a\n1,1\n1,2\n2,4\n3,3\n4,9\n";
    let pair = |second: &str| load(&[first, second], None, &Selection::default());
    assert_eq!(variables(&pair("id,c\n1,5\n1,1\n2,2\n3,7\n4,3\n").unwrap().0), "a | c");
    assert!(matches!(pair("id,c\n4,5\n1,1\n,2\n3,7\n2,3\n"), Err(DataError::Misaligned { .. })));
    assert_eq!(
        load(
            &["mouse,a\np,5\nq,1\n", "animal,b\nq,7\np,2\n"],
            Some("mouse,animal"),
            &Selection::default()
        )
        .unwrap()
        .0
        .rows(),
        2
    );
}

#[test]
fn one_column_of_decimal_commas_is_not_split() {
    let (data, _) =
        load(&["a\n1,5\n2,5\n3,5\n4,5\n", "b\n0,2\n0,1\n0,4\n0,3\n"], None, &Selection::default())
            .unwrap();
    assert!((correlation(&data) - 0.6).abs() < 1e-14);
}

#[test]
fn files_join_by_ids_as_text() {
    let first = "id,a\n7,1\n007,2\nNA,3\nz,4\nlone,9\n";
    let join = |second: &str| load(&[first, second], Some("id"), &Selection::default());
    let (data, intake) = join("b,ID\n3,z\n4,NA\n1,007\n2,7\n").unwrap();
    assert!((correlation(&data) - 0.6).abs() < 1e-14);
    assert_eq!((intake.rows_read, intake.notes[0].kind), (5, NoteKind::UnmatchedIds));
    assert!(
        join("b,id\n5,z\n2,z\n")
            .unwrap_err()
            .to_string()
            .contains("line 3, column \"id\": the id \"z\"")
    );
    assert!(join("b,id\n5,y\n").unwrap_err().to_string().contains("no id in common"));
}

#[test]
fn frames_join_by_id_too() {
    let (first, second) = (
        df!("id" => [1, 2, 3, 4], "a" => [1, 2, 3, 4]).unwrap(),
        df!("id" => [4.0, 3.0, 2.0, 1.0], "b" => [3, 4, 1, 2]).unwrap(),
    );
    let source = Source::from_frames([("first", first), ("second", second)], Some("id")).unwrap();
    assert!(
        (correlation(&source.select(&Selection::pair("a", "b")).unwrap().load().unwrap().0) - 0.6)
            .abs()
            < 1e-14
    );
}

#[test]
fn a_table_with_samples_in_columns_joins_an_ordinary_one() {
    let (_folder, paths) = saved(&[
        "gene,s1,s2,s3,s4\na,1,2,3,4\ndiet,lin,sun,lin,sun\n",
        "sample,b\ns4,3\ns3,4\ns2,1\ns1,2\n",
    ]);
    let options = ReadOptions {
        id: Some("sample".into()),
        transposed: paths[..1].into(),
        ..ReadOptions::default()
    };
    let (data, _) = Source::open(&paths, &options)
        .unwrap()
        .select(&Selection::pair("a", "b"))
        .unwrap()
        .load()
        .unwrap();
    assert!((correlation(&data) - 0.6).abs() < 1e-14);
    assert_eq!(data.label("diet").unwrap()[1].as_deref(), Some("sun"));
}

#[test]
fn a_matrix_is_read_however_it_is_printed() {
    let printed = [
        "a,b,c\n1,0.5,0.3\n0.5,1,0.2\n0.3,0.2,1\n",
        ",a,b,c\na,1,,\nb,0.5,1,\nc,0.3,0.2,1\n",
        "Table 2\nvariable;a;b;c\nc;0,3;0,2;1\na;1\nb;0,5;1\n",
        "Variable,1,2,3\n1. a,1\n2. b,.5,1\n3. c,.3,.2,1\n",
        "a b c\na 1 .5 .3\nb 1 .2\nc 1\n",
        "\ta\tb\tc\na\t—\nb\t.5\t—\nc\t.3\t.2\t—\n",
    ];
    let read = |text: &str| {
        let (_folder, paths) = saved(&[text]);
        read_matrix(&paths[0], &ReadOptions::default(), &Selection::pair("b,a", "c"), 50)
    };
    for text in printed {
        // The multiple correlation of c with a and b.
        let found = Cca::new().fit_moments(&read(text).unwrap()).unwrap().correlations()[0];
        assert!((found - (0.07_f64 / 0.75).sqrt()).abs() < 1e-14, "{text}");
    }
    assert!(
        read("a,b,c\n1,0.5,0.3\n0.5,1,0.2\n").is_err()
            && read("a,b,c\n1\n0.5,1\n,0.2,1\n").is_err()
    );
    let shifted = read(",a,b,c\nb,0.6\nc,0.2,0.5\nd,0.1,0.2,0.7\n").unwrap_err();
    assert!(shifted.to_string().contains("has the row \"b\" where its header has \"a\""));
}

#[test]
fn a_row_of_empty_cells_never_shifts_one_file_against_another() {
    let pair = |first: &str, second: &str| {
        load(&[first, second], None, &Selection::pair("a", "b")).map_err(|error| error.to_string())
    };
    let (x, y) = ("a,c\n1.5,0\n2.5,0\n3.5,0\n4.5,0\n", "b,d\n2.5,0\n1.5,0\n4.5,0\n3.5,0\n");
    let gap_after = |text: &str, value: &str| {
        text.replace(value, &format!("{value},0\n,\n#")).replace("#,0\n", "")
    };
    let spacers = [
        (gap_after(x, "1.5"), y.into()),
        (gap_after(x, "1.5"), gap_after(y, "2.5")),
        (format!("{x},\n,\n"), format!("{y},\n")),
    ];
    for (first, second) in spacers {
        assert!((correlation(&pair(&first, &second).unwrap().0) - 0.6).abs() < 1e-14);
    }
    for second in [gap_after(y, "4.5"), format!("{y},\n,\n,\n"), format!("{y}7.5,0\n")] {
        let message = pair(&gap_after(x, "1.5"), &second).unwrap_err();
        assert!(
            message.contains("before.csv, line 3: this row's cells are all empty"),
            "{message}"
        );
    }
}

#[test]
fn a_last_row_of_empty_cells_is_named_where_a_file_lacks_one() {
    let error = load(
        &["a,c\n1.5,0\n2.5,0\n,\n", "b,d\n2.5,0\n1.5,0\n4.5,0\n"],
        None,
        &Selection::pair("a", "b"),
    );
    assert!(matches!(error, Err(DataError::EmptyRow { place }) if place.number == 4));
}

#[test]
fn row_numbers_are_joined_only_when_asked_for() {
    let files = [",a\n1,1.5\n2,2.5\n3,3.5\n4,4.5\n", ",b\n4,3\n3,4\n2,1\n1,2\n"];
    let join = |files: &[&str], id| load(files, Some(id), &Selection::pair("a", "b"));
    assert!((correlation(&join(&files, "row").unwrap().0) - 0.6).abs() < 1e-14);
    for files in [files, [files[1], "subject,b\n4,3\n3,4\n2,1\n1,2\n"]] {
        assert!(join(&files, "subject").unwrap_err().to_string().contains("no column \"subject\""));
    }
    let named = [",a\np,1\nq,2\nr,3\ns,4\n", ",b\ns,3\nr,4\nq,1\np,2\n"];
    assert!((correlation(&join(&named, "subject").unwrap().0) - 0.6).abs() < 1e-14);
}

#[test]
fn each_covariate_that_is_named_without_its_file_must_agree() {
    let files = ["id,a,age,site\n1,1,30,n\n2,2,40,s\n", "id,b,age,site\n1,2,30,e\n2,1,41,s\n"];
    let with = |list: &str| {
        let selection = Selection { covariates: Some(list.into()), ..Selection::pair("a", "b") };
        load(&files, Some("id"), &selection).map(drop).map_err(|error| error.to_string())
    };
    assert!(with("age,before.site").unwrap_err().contains("column \"age\": this differs"));
    assert_eq!([with("before.age, before.site"), with("after.age:site")], [Ok(()), Ok(())]);
}

#[test]
fn many_indicators_come_in_batches_of_bounded_size() {
    let table = (0..6000).fold("a,b,g\n".to_owned(), |text, row| {
        text + &format!(
            "{row},{},{}.0\n",
            row % 7,
            if row == 9 { "<NA>".into() } else { (row % 1500).to_string() }
        )
        .replace("<NA>.0", "<NA>")
    });
    let (_folder, paths) = saved(&[&table]);
    let selection = Selection {
        covariates: Some("g".into()),
        categorical: vec!["g=1.0".into()],
        ..Selection::pair("a", "b")
    };
    let dataset =
        Source::open(&paths, &ReadOptions::default()).unwrap().select(&selection).unwrap();
    let mut sizes = Vec::new();
    let take = |data: Data| {
        sizes.push(data.rows());
        Ok::<_, DataError>(())
    };
    dataset.read(take).unwrap();
    assert_eq!((dataset.schema().width(), sizes.iter().sum::<usize>()), (1501, 5999));
    assert!(sizes.iter().all(|rows| *rows < 1000), "{sizes:?}");
}

#[test]
fn new_rows_lose_no_set_in_silence() {
    let (data, _) = load(
        &["a,b,c\n1,2,0\n2,1,0\n3,4,1\n4,3,1\n5,9,0\n"],
        None,
        &Selection { categorical: vec!["c".into()], ..Selection::pair("a", "b,c") },
    )
    .unwrap();
    let model = Cca::new().fit(&data.sets().unwrap()).unwrap();
    let notes = |table: &str| {
        let (_folder, paths) = saved(&[table]);
        let dataset = Source::open(&paths, &ReadOptions::default())?.for_model(&model, None)?;
        Ok(dataset.load()?.1.notes.iter().map(|note| note.kind).collect::<Vec<_>>())
    };
    assert!(notes("a,z\n1,2\n").unwrap().is_empty());
    assert_eq!(notes("a,b,cc\n1,2,3\n").unwrap(), [NoteKind::IncompleteSet]);
    let error: DataError = notes("a,b,c\n1,low,0\n2,high,1\n").unwrap_err();
    assert!(error.to_string().contains("where the model has numbers"));
}

#[test]
fn ids_that_share_nothing_are_refused_unless_one_only_counts() {
    let table = |name: &str, ids: &str| {
        ids.split(' ')
            .zip([1.5, 2.5, 4.5, 3.5])
            .fold(format!("{name},v\n"), |text, (id, v)| text + &format!("{id},{v}\n"))
    };
    let pair = |first: String, second: String, exclude: &[&str]| {
        let exclude = exclude.iter().map(ToString::to_string).collect();
        load_with(
            &[&first, &second],
            ReadOptions { exclude, ..ReadOptions::default() },
            &Selection::default(),
        )
    };
    for (name, excluded) in [("id", "id"), ("", "row")] {
        let (first, second) = (table(name, "p q r s"), table(name, "t u v w"));
        assert!(matches!(
            pair(first.clone(), second.clone(), &[]),
            Err(DataError::Misaligned { .. })
        ));
        assert_eq!(variables(&pair(first.clone(), second, &[excluded]).unwrap().0), "v | v");
        assert_eq!(variables(&pair(first, table(name, "1 2 3 4"), &[]).unwrap().0), "v | v");
    }
    let times = pair(table("", "0.1 0.2 0.3 0.4"), table("", "0.2 0.1 0.3 0.4"), &[]);
    assert!(matches!(times, Err(DataError::Misaligned { .. })));
}

#[test]
fn rows_that_were_chosen_apart_are_scored_by_name_and_level() {
    let with = |table: &str, x| {
        let selection = Selection {
            covariates: Some("on".into()),
            categorical: vec!["on".into()],
            ..Selection::pair(x, "c")
        };
        load(&[table], None, &selection).unwrap().0
    };
    let table =
        "a,b,c,on\n1,2,0,True\n2,1,3,False\n3,4,1,True\n4,3,7,False\n5,9,0,True\n0,1,1,False\n";
    let fitted = with(table, "a,b");
    let model = Cca::new().fit(&fitted.sets().unwrap()).unwrap();
    let new = with(&table.replace("True", "TRUE").replace("False", "false"), "b,a");
    assert!(
        (new.scores(&model, 0).unwrap() - fitted.scores(&model, 0).unwrap()).norm_max() < 1e-14
    );
}

#[test]
fn a_set_that_dropped_rows_leave_with_one_level_is_named() {
    let selection = Selection { categorical: vec!["sex".into()], ..Selection::pair("a", "sex") };
    let error = load(&["a,sex\n1,f\n2,f\n4,f\nNA,m\n"], None, &selection).unwrap_err();
    assert!(error.to_string().contains("set \"y\" (sex) is constant in the rows that are used"));
}
