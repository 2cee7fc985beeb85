//! What an output's name promises.

use crate::Failure;
use crate::args::Format;
use std::path::Path;

/// Endings of formats that no output has, so that other programs would fail to open the file.
const NOT_WRITTEN: [&str; 29] = [
    "doc", "docx", "odt", "rtf", "pdf", "ppt", "pptx", "tex", "xls", "xlsx", "ods", "png", "jpg",
    "jpeg", "svg", "parquet", "pq", "arrow", "feather", "npy", "npz", "h5", "mat", "sav", "dta",
    "rds", "rdata", "gz", "zip",
];

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn report_format(path: &Path) -> Option<Format> {
    match ending(path).as_str() {
        "md" | "markdown" => Some(Format::Markdown),
        "json" => Some(Format::Json),
        "html" | "htm" => Some(Format::Html),
        _ => None,
    }
}

fn refuse_if(misleads: bool, path: &Path, holds: &str) -> Result<(), Failure> {
    match misleads || NOT_WRITTEN.contains(&ending(path).as_str()) {
        false => Ok(()),
        true => Err(Failure::Usage(format!(
            "{} would not be a .{} file; {holds}",
            path.display(),
            ending(path)
        ))),
    }
}

pub fn check_report(path: &Path) -> Result<(), Failure> {
    let holds = "a report is .txt, .md, .json or .html (which a word processor opens and a browser \
                 prints), and --tables DIR writes its tables as CSV";
    refuse_if(["csv", "tsv"].contains(&ending(path).as_str()), path, holds)
}

pub fn check_page(path: &Path) -> Result<(), Failure> {
    refuse_if(false, path, "the page is HTML, so end its name in .html")
}

pub fn check_rows(path: &Path) -> Result<(), Failure> {
    refuse_if(
        report_format(path).is_some(),
        path,
        "rows are written as CSV, so end its name in .csv",
    )
}
