//! Tables as omics and survey tools write them.

mod common;

use cca_data::cca_core::NoteKind;
use cca_data::cca_core::model::ReadSummary;
use cca_data::{Data, DataError, DropNa, ReadOptions, Selection};
use common::*;

fn list(items: &[&str]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn note(intake: &ReadSummary, kind: NoteKind) -> &str {
    intake.notes.iter().find(|note| note.kind == kind).map_or("", |note| &note.message)
}

/// Three variables in rows, between these columns before and after the samples.
fn turned(
    before: [&str; 4],
    after: [&str; 4],
    exclude: &[&str],
) -> Result<(Data, ReadSummary), DataError> {
    let samples = ["S1\tS2\tS3\tS4", "1\t2\t3\t4", "2\t1\t4\t3", "5\t9\t6\t7"];
    let line = |at: usize| format!("{}\t{}{}\n", before[at], samples[at], after[at]);
    let options = ReadOptions {
        transposed: vec!["".into()],
        exclude: list(exclude),
        ..ReadOptions::default()
    };
    load_with(&[&(0..4).map(line).collect::<String>()], options, &Selection::pair("a", "b"))
}

#[test]
fn columns_that_annotate_the_variables_are_no_samples() {
    let (plain, none) = (["gene", "a", "b", "c"], [""; 4]);
    for (before, after, names) in [
        (["#1.2\n3\t4\nName\tDescription", "a\tna", "b\tna", "c\tna"], none, "Description"),
        (["gene\tEntrez_Gene_Id", "a\t4411", "b\t90210", "c\t733"], none, "Entrez_Gene_Id"),
        (["peak\tm/z\tRT", "a\t301.2\t2.5", "b\t88.1\t1.5", "c\t190.7\t8"], none, "m/z, RT"),
        (["gene\tSize\tStrand", "a\t900\t+", "b\t1200\t-", "c\t400\t+"], none, "Size, Strand"),
        (
            ["gene\tbaseMean\tlog2FC", "a\t2.5\t-0.3", "b\t2.5\t0.2", "c\t7\t1.1"],
            none,
            "baseMean, log2FC",
        ),
        (plain, ["\tLength", "\t900", "\t1200", "\t400"], "Length"),
        (plain, ["\ttaxonomy", "\tk__A", "\tk__B", "\tk__C"], "taxonomy"),
    ] {
        let (data, intake) = turned(before, after, &[]).unwrap();
        assert!(data.rows() == 4 && (correlation(&data) - 0.6).abs() < 1e-14, "{names}");
        assert!(note(&intake, NoteKind::DescriptionsLeftOut).contains(&format!("({names})")));
    }
    // A sample may be unusual in name or in scale, if not in both.
    for before in [
        ["gene\tcontrol", "a\t2", "b\t3", "c\t8"],
        ["gene\tStart", "a\t2", "b\t3", "c\t8"],
        ["gene\tS0", "a\t200", "b\t300", "c\t800"],
    ] {
        assert_eq!(turned(before, none, &[]).unwrap().0.rows(), 5);
    }
}

#[test]
fn exclusion_comes_before_transposing_ranges_and_patterns() {
    let before = ["symbol\tgene\tQC1\tQC2", "\ta\t2\t2", "X\tb\t3\t1", "X\tc\t8\t6"];
    assert_eq!(turned(before, [""; 4], &["symbol,QC*", "c"]).unwrap().0.rows(), 4);
    assert!(matches!(
        turned(before, [""; 4], &["symbol,QX1"]),
        Err(DataError::UnknownColumn { .. })
    ));
    let options = ReadOptions { exclude: list(&["note,a2"]), ..ReadOptions::default() };
    let table = "a1,note,a2,note,a3,b\n1,x,2,y,3,4\n";
    let (data, _) = load_with(&[table], options, &Selection::pair("a1:a3", "b")).unwrap();
    assert_eq!(variables(&data), "a1 a3 | b");
}

#[test]
fn a_line_of_labels_under_a_transposed_header_stays_out_of_the_set() {
    let files = ["gene,s1,s2,s3,s4\ndiet,lin,sun,lin,sun\na,1,2,3,4\n", "b\n2\n1\n4\n3\n"];
    let options = ReadOptions { transposed: vec!["".into()], ..ReadOptions::default() };
    let (data, _) = load_with(&files, options, &Selection::default()).unwrap();
    assert_eq!(
        (variables(&data).as_str(), data.label("diet").unwrap()[1].as_deref()),
        ("a | b", Some("sun"))
    );
}

#[test]
fn descriptions_are_noted_and_a_mistake_is_none() {
    let with = |line: &str| {
        let table = format!("a,b,c\n{line}\n1,2,0\n2,1,1\n3,4,0\n4,3,1\n");
        load_with(&[&table], ReadOptions::default(), &Selection::pair("a", "b"))
    };
    assert!(note(&with("kg,,cm").unwrap().1, NoteKind::DescriptionsLeftOut).contains("(line 2)"));
    assert_eq!(with("NA,NA,NA").unwrap().1.rows_read, 5);
    assert!(matches!(with("low,2,1"), Err(DataError::NotANumber { .. })));
}

#[test]
fn repeated_names_are_numbered() {
    let with =
        |x| load_with(&["g,g.1,g,b\n1,2,3,4\n"], ReadOptions::default(), &Selection::pair(x, "b"));
    let (data, intake) = with("g*").unwrap();
    assert_eq!(variables(&data), "g.2 g.1 g.3 | b");
    assert!(note(&intake, NoteKind::RepeatedNames).ends_with(": g."));
    assert!(matches!(with("G"), Err(DataError::RepeatedHeader { .. })));
}

#[test]
fn missing_codes_come_in_lists_and_for_some_columns() {
    let table =
        "id,q1,q2,age,more\n99,99,1,30,0\n2,2,-9,40,0\n3,3,n.d.,99,0\n4,1,2,99,7\n5,2,2,20,0\n";
    let with = |missing: &[&str], rule| {
        let options =
            ReadOptions { missing: list(missing), id: Some("id".into()), ..ReadOptions::default() };
        load_with(&[table], options, &Selection::pair("q*", "age").drop_na(rule))
    };
    assert_eq!(with(&["99,-9,n.d."], DropNa::Used).unwrap().0.rows(), 1);
    let (data, intake) = with(&["q1,q2=99,-9,N.D.", "age=-1", "NA"], DropNa::Used).unwrap();
    assert_eq!(data.rows(), 2);
    assert!(note(&intake, NoteKind::UnusedMissingCode).ends_with(": \"-1\" in age."));
    assert_eq!(with(&["q*=99,-9,n.d.", "more=7"], DropNa::Any).unwrap().0.rows(), 1);
    assert!(matches!(with(&["q3=99"], DropNa::Used), Err(DataError::UnknownColumn { .. })));
}
