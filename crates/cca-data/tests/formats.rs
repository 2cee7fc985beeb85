//! The binary formats, as `files/make.py` writes them, and the limits on input.

use cca_data::cca_core::random::{Purpose, hash};
use cca_data::cca_core::{Cca, Estimator, Moments};
use cca_data::{Data, DataError, DecimalMark, DropNa, ReadOptions, Selection, Source};
use std::io::Write;
use std::path::{Path, PathBuf};

const FILES: [(&str, &str, &str); 5] = [
    ("table.parquet", "a_*", "b"),
    ("table.arrow", "a_*", "b"),
    ("table.xlsx", "a", "b"),
    ("rows.npy", "v1", "v2"),
    ("columns.npy", "v1", "v2"),
];

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)
}

fn load(path: &Path, options: &ReadOptions, selection: &Selection) -> Result<Data, DataError> {
    Ok(Source::open([path], options)?.select(selection)?.load()?.0)
}

#[test]
fn every_format_and_numeric_type_gives_the_same_fit() {
    for (name, x, y) in FILES.into_iter().chain([("parts", "a_int8", "b")]) {
        let data = load(&file(name), &ReadOptions::default(), &Selection::pair(x, y)).unwrap();
        let model = Cca::new().fit(&data.sets().unwrap()).unwrap();
        assert!((model.correlations()[0] - 0.6).abs() < 1e-12 && model.x().rank() == 1, "{name}");
        let scores = data.scores(&model, 0).unwrap();
        assert!(scores.col_as_slice(0).is_sorted(), "{name} keeps its rows in order");
        if name.starts_with("table") {
            assert_eq!(data.label("day").unwrap()[1].as_deref(), Some("2026-01-02"), "{name}");
        }
    }
}

#[test]
fn columns_of_any_type_can_be_watched_or_label_the_rows() {
    for name in ["table.parquet", "table.arrow"] {
        let with = |selection: Selection| load(&file(name), &ReadOptions::default(), &selection);
        assert_eq!(with(Selection::pair("a_int8", "b").drop_na(DropNa::Any)).unwrap().rows(), 0);
        assert_eq!(
            with(Selection {
                covariates: Some("site".into()),
                groups: Some("moment".into()),
                ..Selection::pair("a_int8", "b")
            })
            .unwrap()
            .rows(),
            4
        );
        let coded = ReadOptions { missing: vec!["3".into(), "0".into()], ..ReadOptions::default() };
        assert_eq!(
            load(&file(name), &coded, &Selection::pair("a_int8", "a_half")).unwrap().rows(),
            4
        );
        assert!(matches!(with(Selection::pair("nested", "b")), Err(DataError::TextColumn { .. })));
    }
}

#[test]
fn a_sheet_is_chosen_by_name_or_number() {
    let on = |sheet: &str| {
        load(
            &file("table.xlsx"),
            &ReadOptions { sheets: vec![sheet.into()], ..ReadOptions::default() },
            &Selection::pair("a", "b"),
        )
    };
    assert_eq!(on("2").unwrap().rows(), 4);
    assert!(on("faulty").unwrap_err().to_string().contains("row 4, column \"b\": \"#DIV/0!\""));
    assert!(on("other").unwrap_err().to_string().contains("its sheets are Sheet, Data, Faulty"));
    let sheet = ReadOptions { sheets: vec!["Data".into()], ..ReadOptions::default() };
    let error = load(&file("table.arrow"), &sheet, &Selection::pair("a_int8", "b")).unwrap_err();
    assert!(error.to_string().contains("no file is a workbook"));
}

#[test]
fn text_cells_with_decimal_commas_leave_a_sheets_numbers_alone() {
    for decimal in [None, Some(DecimalMark::Comma)] {
        let options =
            ReadOptions { sheets: vec!["Mixed".into()], decimal, ..ReadOptions::default() };
        let data = load(&file("table.xlsx"), &options, &Selection::pair("a", "b")).unwrap();
        assert_eq!(Moments::of(&data.sets().unwrap()).unwrap().means(), [2.375, 500.25]);
    }
}

#[test]
fn a_note_with_a_comma_changes_no_other_column_of_a_sheet() {
    let means = |sheet: &str, decimal| {
        let (sheets, missing) = (vec![sheet.into()], vec!["-999.9".into()]);
        let options = ReadOptions { sheets, missing, decimal, ..ReadOptions::default() };
        let data = load(&file("table.xlsx"), &options, &Selection::pair("a", "b"))?;
        Ok::<_, DataError>(Moments::of(&data.sets().unwrap()).unwrap().means())
    };
    assert_eq!(means("Noted", None).unwrap(), [2.5, 1.5]);
    assert_eq!(means("Pasted", None).unwrap(), [1225.0, 1.0]);
    assert!(
        means("Stray", None).unwrap_err().to_string().contains("\"3.735\" among numbers in row 2")
    );
    assert_eq!(means("Stray", Some(DecimalMark::Point)).unwrap(), [2.5, 1.5]);
}

#[test]
fn a_code_for_missing_values_is_rounded_as_its_column_is() {
    let coded = ReadOptions { missing: vec!["-999.9".into()], ..ReadOptions::default() };
    for name in ["coded-f2.npy", "coded-f4.npy"] {
        assert_eq!(load(&file(name), &coded, &Selection::pair("v1", "v2")).unwrap().rows(), 4);
    }
}

#[test]
fn cut_or_mangled_files_never_panic() {
    let scratch = tempfile::NamedTempFile::new().unwrap();
    for (name, x, y) in FILES {
        let bytes = std::fs::read(file(name)).unwrap();
        let attempt = |bytes: &[u8]| {
            std::fs::write(&scratch, bytes).unwrap();
            load(scratch.path(), &ReadOptions::default(), &Selection::pair(x, y))
        };
        for seed in 0..150 {
            let (random, mut mangled) = (hash(seed, Purpose::Sample, 0) as usize, bytes.clone());
            let at = (random >> 8) % bytes.len();
            assert!(attempt(&bytes[..at]).is_err(), "{name} cut at {at}");
            mangled[at] = random as u8;
            drop(attempt(&mangled));
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let attempt = |piece: &[u8], times: usize| {
        let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        member.write_all(&piece.repeat(1 << 20)).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, member.finish().unwrap().repeat(times)).unwrap();
        Source::open([&file], &ReadOptions::default()).err().unwrap().to_string()
    };
    assert!(attempt(b"7", 5000).contains("bytes in a line"));
    assert!(attempt(b"7,", 6).contains("5000000 columns"));
}
