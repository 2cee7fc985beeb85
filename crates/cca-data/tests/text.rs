//! One table, saved in many ways, gives the same numbers or a message that names the cause.

use cca_data::cca_core::View;
use cca_data::cca_core::random::{Purpose, hash};
use cca_data::{DataError, DecimalMark, ReadOptions, Selection, Source};
use std::io::Write;

const CLEAN: &str = "a,b,site\n1.5,-2,north\n0.25,1234.5,south side\n3,0.119,east\n";
const VALUES: [f64; 6] = [1.5, -2.0, 0.25, 1234.5, 3.0, 0.119];

fn read_with(
    bytes: impl AsRef<[u8]>,
    options: &ReadOptions,
    x: &str,
    y: &str,
) -> Result<Vec<f64>, DataError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (data, _) = Source::open([&file], options)?.select(&Selection::pair(x, y))?.load()?;
    let sets = data.sets()?;
    let row = |row: usize| {
        sets.views().iter().flat_map(move |view| {
            if let View::F64(values) = view {
                values.row(row).iter().copied()
            } else {
                unreachable!()
            }
        })
    };
    Ok((0..sets.rows()).flat_map(row).collect())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<f64>, DataError> {
    read_with(bytes, &ReadOptions::default(), "a", "b")
}

#[test]
fn ordinary_variants_give_the_same_numbers() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', ";").replace('.', ",").replace("1234", "1.234"),
        CLEAN.replace(',', "\t").replace('.', ",").replace("1234", "1\u{a0}234"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace("south side", "\"south side\"").replace(',', "   "),
        CLEAN.replace("south side", "\"south, \"\"far\"\"\nside\""),
        CLEAN.replace("south side", "5\" pipe"),
        CLEAN.replace("-2", "−2").replace(",0.119", ",+1.19E-1"),
        CLEAN.replace("a,b", " A ,B"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', ",,,\n"),
        CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1),
        CLEAN.replacen('\n', ",\n", 1),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.lines().map(|line| format!(",{line}\n")).collect(),
        format!("Field survey, 2026\n\n{CLEAN}"),
        format!("Field survey,,\n,,\n{CLEAN}"),
        format!("# made by \"hand\n# on, the, day\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("# {CLEAN}"),
        "Survey results\na b\n1.5 -2\n0.25 1234.5\n3 0.119\n".into(),
        "a b\nNA NA\n1.5 -2\n0.25 1234.5\n3 0.119\n".into(),
        "id a b\ns0 NA NA\ns1 1.5 -2\ns2 0.25 1234.5\ns3 3 0.119\n".into(),
        "# a b\n1.5 -2\n0.25 1234.5\n3 0.119\n".into(),
        "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 0.25 1234.5\n\"3\" 3 0.119\n".into(),
        "'','a','b'\n'1','1,5','-2'\n'2','0,25','1234,5'\n'3','3','0,119'\n".replace('\'', "\""),
        "\"a\" \"n\" \"b\"\n\"1\" 1.5 \"\" -2\n\"2\" 0.25 \"\" 1234.5\n\"3\" 3 \"x\" 0.119\n"
            .into(),
        "a n b\n1.5 '5~' pipe' -2\n0.25 'a ~'b~'' 1234.5\n3 'c' 0.119\n"
            .replace('\'', "\"")
            .replace('~', "\\"),
        "n,a,b\n\"C:\\dir\\\",1.5,-2\n\"D:\\\",0.25,\"1234.5\"\nx,3,0.119\n".into(),
        "a b\n1.5\t-2\n0.25\t1234.5\n3\t0.119\n".into(),
        "a\tb\n1.5\t-2\n0.25  1234.5\n\"3\" \t0.119\n".into(),
        "c a\tb\n0 1.5\t-2\n0 0.25\t1234.5\n0 3\t0.119\n".into(),
        CLEAN.replacen('\n', "\nkg,cm,\n", 1),
        "n\ta\tb\nname\tkg\tcm\np\t1.5\t-2\nq\t0.25\t1234.5\nr\t3\t0.119\n".into(),
        CLEAN.replacen('\n', "\nWeight?,\"Height, in cm?\",Where?\n{id:1},{id:2},{id:3}\n", 1),
        CLEAN.replacen("a,b,site\n", "#a,b,site\n#q2:types,numeric,categorical\n", 1),
        CLEAN
            .replace("site", "site,site")
            .replace("h\n", "h,\n")
            .replace("side\n", "side,\n")
            .replace("east", "east,"),
        format!(
            "!Series_title,\"x\"\n!Sample_taxid,1,2\n!series_matrix_table_begin\n{CLEAN}!series_matrix_table_end\n"
        ),
        format!("{CLEAN}NA,1,x\n.,nan,x\nnull,#N/A,x\n"),
    ];
    for variant in variants {
        assert_eq!(
            read(&variant).unwrap_or_else(|error| panic!("{variant:?}: {error}")),
            VALUES,
            "{variant:?}"
        );
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    assert_eq!(read(&gzip).unwrap(), VALUES);
    assert_eq!(read([&gzip[..], &[0; 512]].concat()).unwrap(), VALUES);
    assert!(read(&gzip[..gzip.len() - 6]).is_err());
    assert_eq!(
        read(
            format!("\u{feff}{CLEAN}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        )
        .unwrap(),
        VALUES
    );
}

#[test]
fn options_settle_what_is_ambiguous() {
    let options = ReadOptions::default;
    let commas = "a;b\n1,151;2\n3,250;4\n";
    assert_eq!(
        read_with(
            commas,
            &ReadOptions { decimal: Some(DecimalMark::Point), ..options() },
            "a",
            "b"
        )
        .unwrap(),
        [1151.0, 2.0, 3250.0, 4.0]
    );
    assert_eq!(
        read_with("400,410\n1,2\n", &ReadOptions { header: Some(true), ..options() }, "400", "410")
            .unwrap(),
        [1.0, 2.0]
    );
    assert_eq!(
        read_with(
            "Title\n400,410\n1,2\n",
            &ReadOptions { header: Some(false), ..options() },
            "v1",
            "v2"
        )
        .unwrap(),
        [400.0, 410.0, 1.0, 2.0]
    );
    assert_eq!(read_with(",0,1\n0,5,6\n", &options(), "0", "1").unwrap(), [5.0, 6.0]);
    assert_eq!(
        read_with(
            b"\xc9\xed,b\n1,2\n",
            &ReadOptions { encoding: Some("gbk".into()), ..options() },
            "身",
            "b"
        )
        .unwrap(),
        [1.0, 2.0]
    );
    let coded = ReadOptions { missing: vec!["-999".into(), "n.d.".into()], ..options() };
    assert_eq!(
        read_with("a,b\n-999.0,1\n1,2\n3,4\n5,n.d.\n", &coded, "a", "b").unwrap(),
        [1.0, 2.0, 3.0, 4.0]
    );
    for (code, table) in [
        ("-9.9", "a;b\n-9,9;1\n0,5;2\n3;4\n"),
        ("-9,9", "a;b\n-9,9;1\n0,5;2\n3;4\n"),
        ("-9,9", "a,b\n-9,1\n.5,2\n3,4\n1,9\n"),
    ] {
        let coded = ReadOptions { missing: vec![code.into()], ..options() };
        assert_eq!(read_with(table, &coded, "a", "b").unwrap(), [0.5, 2.0, 3.0, 4.0]);
    }
    let coded = ReadOptions { missing: vec!["-9,999".into()], ..options() };
    for table in ["a;b\n-9,999;1\n0,5;2\n3;4\n", "a;b\n-9,9990;1\n0,5;2\n3;4\n"] {
        assert_eq!(read_with(table, &coded, "a", "b").unwrap(), [0.5, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn what_lies_beyond_the_first_chunk_counts_too() {
    let rows = |line: &str| line.repeat(2_500_000 / line.len());
    let late_comma = read(format!("a;b\n1,151;2\n{}0,5;1\n", rows("10000;20000\n"))).unwrap();
    assert_eq!((late_comma[0], late_comma[late_comma.len() - 2]), (1.151, 0.5));
    let line = "1,2,\"a note\nof three\r\nlines\"\r\n";
    let count = rows(line).len() / line.len();
    assert_eq!(read(format!("a,b,note\r\n{}", rows(line))).unwrap().len(), 2 * count);
    let error = read(format!("a,b,note\r\n{}x,2,\r\n", rows(line))).unwrap_err();
    assert!(
        matches!(error, DataError::NotANumber { place, .. } if place.number == 3 * count as u64 + 2)
    );
}

#[test]
fn faults_are_named_with_their_place() {
    let long = format!("{CLEAN}4,5,west\n6,7,mid\n");
    let faults: [Vec<u8>; 14] = [
        long.replace("0.119,", "0,119,").into(),
        long.replace(",east", "").into(),
        long.replace("0.119", "<0.05").into(),
        long.replace("0.119", "-inf").into(),
        long.replace("north", "\"north").into(),
        long.replace("north", "\"north").replace("east", "east\"").into(),
        long.replace("site", "a").into(),
        format!("{long}# end\n").into(),
        [long.as_bytes(), b"1,2,caf\xe9\n"].concat(),
        "a;b\n1,151;2\n3,250;4\n".into(),
        "1.5,2\n3,4\n".into(),
        "a,b\n0.5,1,2\n1.5,3,4\n".into(),
        "a,b\n".into(),
        "".into(),
    ];
    let message = |bytes| {
        let message = read(bytes).unwrap_err().to_string();
        format!("FILE{}", &message[message.find([',', ' ']).unwrap()..])
    };
    insta::assert_snapshot!(faults.map(message).join("\n"));
}

#[test]
fn mangled_tables_never_panic() {
    let pieces =
        ["\"", ",", ";", "\n", "\r", " ", "#", "\t", "é", "NA", "1", ".", "\0", "\u{feff}", ""];
    let mut read_well = 0;
    for seed in 0..4000 {
        let mut text = [CLEAN.into(), CLEAN.replace(',', " "), "a\n1\n\n2\n".into()]
            [seed as usize % 3]
            .clone()
            .into_bytes();
        for step in 0..1 + seed % 5 {
            let random = hash(seed, Purpose::Sample, step) as usize;
            let at = (random >> 20) % (text.len() + 1);
            text.splice(
                at..text.len().min(at + (random >> 10) % [2, 40][usize::from(seed % 7 == 0)]),
                pieces[random % pieces.len()].bytes(),
            );
        }
        let options = ReadOptions {
            header: [None, None, Some(true), Some(false)][seed as usize % 4],
            ..ReadOptions::default()
        };
        read_well += usize::from(
            read_with(&text, &options, "a", "b")
                .is_ok_and(|values| values.iter().all(|value| value.is_finite())),
        );
    }
    assert!((100..3000).contains(&read_well), "{read_well}");
}

#[test]
fn text_after_a_closing_quote_makes_no_number() {
    let error = read(CLEAN.replace("0.25", "\"12\"5")).unwrap_err();
    assert!(matches!(error, DataError::NotANumber { value, .. } if value == "\"12\"5"));
}

#[test]
fn a_zip_archive_of_one_table_is_read() {
    let zipped = |names: &[&str]| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in names {
            archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(CLEAN.as_bytes()).unwrap();
        }
        read(archive.finish().unwrap().into_inner()).map_err(|error| error.to_string())
    };
    assert_eq!(zipped(&["data/t.csv", "__MACOSX/._t.csv"]).unwrap(), VALUES);
    assert!(
        zipped(&["a.csv", "b.csv"]).unwrap_err().contains("zip archive of \"a.csv\", \"b.csv\"")
    );
    assert!(zipped(&["x.npy"]).unwrap_err().contains("npz"));
}

#[test]
fn formats_that_are_not_read_are_named() {
    let mut rds = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    rds.write_all(b"X\n\0\0\0\x03\0\x04").unwrap();
    for (bytes, word) in [
        (b"\x89HDF\r\n\x1a\n\0\0".as_slice(), "HDF5"),
        (b"CDF\x01\0\0\0\0", "NetCDF"),
        (b"SQLite format 3\0\x10\0", "SQLite"),
        (b"BZh91AY&SY\xb3\x01", "bzip2"),
        (b"\xfd7zXZ\0\0\x04", "xz"),
        (&rds.finish().unwrap(), "R data file"),
        (b"\x07\x01\0\0\0\xf3\x99", "unknown format"),
    ] {
        let message = read(bytes).unwrap_err().to_string();
        assert!(message.contains(word) && !message.contains("encoding"), "{message}");
    }
    for name in ["ORC", "PARENT", "BMI"] {
        assert_eq!(read(format!("{name},a,b\n0,1,2\n")).unwrap(), [1.0, 2.0]);
    }
}

#[test]
fn a_first_row_with_a_mistake_is_not_taken_for_the_header() {
    let error = read(format!("#{}", CLEAN.replace("-2", "low"))).unwrap_err();
    assert!(matches!(error, DataError::NotANumber { value, .. } if value == "low"));
}
