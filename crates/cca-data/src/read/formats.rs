//! Opening a file as its first bytes tell, or naming the format that is not read.

use super::origin::head;
use super::text::{Text, TextReader};
use super::{Origin, Reader, npy, sheet, typed};
use crate::{DataError, ReadOptions, Result, limits};
use cca_core::note::short_list;
use encoding_rs::Encoding;
use std::io::Read;
use std::path::Path;

const EXPORT: &str = "save the table from it as CSV or Parquet";
const UNPACK: &str = "unpack it first";

/// Where a signature stands, the signature, what the file is, and what to do with it.
const FOREIGN: [(usize, &[u8], &str, &str); 35] = [
    (0, b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook", "save it as xlsx or CSV"),
    (0, b"\x89HDF\r\n", "an HDF5 file (as NetCDF-4, h5ad and loom files are)", EXPORT),
    (0, b"CDF\x01", "a NetCDF file", EXPORT),
    (0, b"CDF\x02", "a NetCDF file", EXPORT),
    (0, b"CDF\x05", "a NetCDF file", EXPORT),
    (0, b"SQLite format 3\0", "an SQLite database", EXPORT),
    (8, b"DUCK", "a DuckDB database", EXPORT),
    (0, b"RDX2\n", "an R data file (RData)", EXPORT),
    (0, b"RDX3\n", "an R data file (RData)", EXPORT),
    (0, b"X\n\0\0\0", "an R data file (RDS)", EXPORT),
    (0, b"$FL2", "an SPSS file", EXPORT),
    (0, b"$FL3", "an SPSS file", EXPORT),
    (0, b"<stata_dta>", "a Stata file", EXPORT),
    (12, b"\xc2\xea\x81\x60", "a SAS file", EXPORT),
    (0, b"HEADER RECORD*******", "a SAS transport file", EXPORT),
    (0, b"MATLAB 5.0 MAT-file", "a MATLAB file", EXPORT),
    (0, b"MATLAB 7.3 MAT-file", "a MATLAB file", EXPORT),
    (0, b"FEA1", "a Feather file of version 1", "save it again as Feather or Parquet"),
    (0, b"PARE", "an encrypted Parquet file", "save it without encryption"),
    (0, b"ORC", "an ORC file", EXPORT),
    (0, b"Obj\x01", "an Avro file", EXPORT),
    (0, b"\x80\x04\x95", "a Python pickle", EXPORT),
    (0, b"\x80\x05\x95", "a Python pickle", EXPORT),
    (344, b"n+1\0", "a NIfTI image", EXPORT),
    (0, b"CCAMODEL", "a saved model", "give the data file in its place"),
    (0, b"%PDF-", "a PDF document", EXPORT),
    (0, b"\x89PNG", "a PNG picture", "give the data file in its place"),
    (0, b"\xff\xd8\xff", "a JPEG picture", "give the data file in its place"),
    (4, b"1AY&SY", "a bzip2 archive", UNPACK),
    (0, b"\xfd7zXZ\0", "an xz archive", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard (zstd) archive", UNPACK),
    (0, b"\x04\x22\x4d\x18", "an LZ4 archive", UNPACK),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7-Zip (7z) archive", UNPACK),
    (0, b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (257, b"ustar", "a tar archive", UNPACK),
];

/// A member that tells what a zip file is, and what that is.
const ZIPPED: [(&str, &str); 4] = [
    ("xl/workbook.bin", "a binary Excel workbook (xlsb)"),
    ("content.xml", "an OpenDocument file (such as ods)"),
    ("word/document.xml", "a Word document"),
    (".npy", "a NumPy archive (npz)"),
];

fn not_read(name: &str, what: &str, remedy: &str) -> DataError {
    DataError::unusable(name, format!("is {what}, which cannot be read; {remedy}"))
}

/// Refuses what is no text in any encoding. Text that happens to begin like a signature passes.
fn check_is_text(head: &[u8], name: &str, options: &ReadOptions) -> Result<()> {
    let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    let plain = is_utf8 && !head.contains(&0);
    let known = FOREIGN.iter().find(|(at, signature, ..)| {
        head.get(*at..).is_some_and(|rest| rest.starts_with(signature))
            && !(plain && signature.len() <= "ustar".len() && !signature.starts_with(b"%"))
    });
    let has_controls = head.iter().any(|byte| matches!(byte, 1..=8 | 14..=25));
    let encoded = options.encoding.is_some() || Encoding::for_bom(head).is_some();
    // UTF-16 has zero bytes too, but never three in a row.
    let binary = !plain && !encoded && (has_controls || head.windows(3).any(|run| run == [0; 3]));
    match known {
        Some((.., what, remedy))
            if plain || binary || head.contains(&0) || !head[..2].is_ascii() =>
        {
            Err(not_read(name, what, remedy))
        }
        _ if binary => Err(not_read(name, "a binary file of an unknown format", EXPORT)),
        _ => Ok(()),
    }
}

/// A file by its kind.
pub(crate) enum Opened {
    Text(Box<Text>),
    Typed(Box<dyn Reader>),
}

impl Opened {
    pub fn new(path: &Path, name: &str, options: &ReadOptions) -> Result<Self> {
        match path.is_dir() {
            true => Ok(Self::Typed(Box::new(typed::folder(path, name)?))),
            false => Self::of(Origin::of(path).map_err(DataError::io(name))?, name, options, false),
        }
    }

    fn of(origin: Origin, name: &str, options: &ReadOptions, in_zip: bool) -> Result<Self> {
        let io = DataError::io(name);
        let head = origin.unpacked().and_then(|(bytes, _)| head(bytes)).map_err(&io)?;
        // Only text can be read while it is unpacked.
        let whole = |origin: Origin| match origin.is_gzipped().map_err(&io)? {
            true => spooled(origin.unpacked().map_err(&io)?.0, name),
            false => Ok(origin),
        };
        Ok(Self::Typed(match head.as_slice() {
            head if typed::is_parquet(head) => Box::new(typed::parquet(whole(origin)?, name)?),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => {
                Box::new(typed::arrow(whole(origin)?, name, typed::Framing::File)?)
            }
            [0xff, 0xff, 0xff, 0xff, ..] => {
                Box::new(typed::arrow(whole(origin)?, name, typed::Framing::Stream)?)
            }
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
                Box::new(npy::NpyReader::new(whole(origin)?, name)?)
            }
            [b'P', b'K', 3, 4, ..] => return Self::of_zip(whole(origin)?, name, options, in_zip),
            head => {
                check_is_text(head, name, options)?;
                return Ok(Self::Text(Text::new(origin, name, options)?.into()));
            }
        }))
    }

    /// A workbook, or the one file that an archive holds.
    fn of_zip(origin: Origin, name: &str, options: &ReadOptions, in_zip: bool) -> Result<Self> {
        let corrupt = DataError::corrupt(name, "xlsx or zip");
        let file = origin.open().map_err(DataError::io(name))?;
        let mut archive = zip::ZipArchive::new(file).map_err(&corrupt)?;
        // macOS adds hidden files of its own.
        let is_shown = |member: &String| {
            !member.ends_with('/')
                && !member.split('/').any(|part| part.starts_with("__MACOSX"))
                && !member.ends_with(".DS_Store")
        };
        let members: Vec<String> =
            archive.file_names().flatten().map(String::from).filter(is_shown).collect();
        let has = |ending: &str| members.iter().any(|member| member.ends_with(ending));
        if let Some((_, what)) = ZIPPED.iter().find(|(member, _)| has(member)) {
            return Err(not_read(name, what, EXPORT));
        }
        match members.as_slice() {
            _ if has("[Content_Types].xml") || has("workbook.xml") => {
                Ok(Self::Text(sheet::as_text(&origin, archive, name, options)?.into()))
            }
            [only] if !in_zip => {
                let unpackable = |cause| {
                    DataError::unusable(
                        name,
                        format!("cannot be unpacked here ({cause}); {UNPACK}"),
                    )
                };
                let member = archive.by_name(only).map_err(unpackable)?;
                limits::ARCHIVED_BYTES.check(name, member.size() as usize)?;
                Self::of(spooled(member, name)?, name, options, true)
            }
            _ => Err(DataError::unusable(
                name,
                format!(
                    "is a zip archive of {}; unpack it, and name the file to read",
                    short_list(members.iter().map(|member| format!("{member:?}")))
                ),
            )),
        }
    }

    pub fn is_workbook(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_sheet)
    }

    pub fn reader(self) -> Result<Box<dyn Reader>> {
        Ok(match self {
            Self::Text(text) => Box::new(TextReader::new(*text)?),
            Self::Typed(reader) => reader,
        })
    }
}

fn spooled(bytes: impl Read, name: &str) -> Result<Origin> {
    let mut bytes = bytes.take(limits::ARCHIVED_BYTES.0 + 1);
    let origin = Origin::spool(&mut bytes).map_err(DataError::io(name))?;
    limits::ARCHIVED_BYTES.check(name, (limits::ARCHIVED_BYTES.0 + 1 - bytes.limit()) as usize)?;
    Ok(origin)
}
