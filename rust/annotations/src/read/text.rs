//! An annotation file as text, and the lines in it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::UnicodeNormalization;

use super::problems::quoted;
use fastscan_core::image::{NonImage, describe_other};
use fastscan_core::limits;

/// Turns bytes into text, and returns the encoding that was used: the one that a byte-order mark
/// names, and otherwise `encoding`. Nothing is guessed, so a byte that does not fit becomes U+FFFD.
pub fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> (Cow<'a, str>, &'static str) {
    let (text, used, _) = encoding.decode(bytes);
    (text, used.name())
}

pub const LFS_POINTER: &str =
    "the file is a Git LFS pointer. Download the real file with `git lfs pull`";

pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    describe_other(bytes, None) == NonImage::GitLfs
}

/// Takes the names of the WHATWG Encoding Standard, and Python's spellings of them.
pub fn find_encoding(name: &str) -> Option<&'static Encoding> {
    let hyphenated = name.trim().to_ascii_lowercase().replace(['_', ' '], "-");
    let joined = hyphenated.replace('-', "");
    let alias = match joined.as_str() {
        "utf8sig" => "utf-8",
        "utf16le" => "utf-16le",
        "utf16be" => "utf-16be",
        "cp874" => "windows-874",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "macroman" => "macintosh",
        other => other,
    };
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    [name, &hyphenated, alias].into_iter().find_map(find)
}

/// The encoding that an XML declaration names.
fn declared_encoding(bytes: &[u8]) -> Option<Result<&'static Encoding, String>> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?;
    let declaration = str::from_utf8(declaration.split(|&byte| byte == b'>').next()?).ok()?;
    let name = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = find_encoding(name).map(Encoding::output_encoding);
    Some(encoding.ok_or_else(|| format!("the file declares the unknown encoding {}", quoted(name))))
}

/// The text with line feeds alone. `encoding` is for a file that declares none.
pub fn read_text(path: &Path, encoding: &'static Encoding) -> Result<String, String> {
    if path.metadata().is_ok_and(|file| file.len() > limits::ANNOTATION_BYTES) {
        return Err(format!(
            "the file is larger than the limit of {} GiB",
            limits::ANNOTATION_BYTES >> 30
        ));
    }
    let bytes = std::fs::read(path).map_err(|error| reason(&error))?;
    if is_lfs_pointer(&bytes) {
        return Err(LFS_POINTER.into());
    }
    let encoding = declared_encoding(&bytes).unwrap_or(Ok(encoding))?;
    Ok(into_text(bytes, encoding))
}

/// The text of a file's first bytes.
pub fn read_start(path: &Path, length: u64, encoding: &'static Encoding) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    let encoding = declared_encoding(&bytes).and_then(Result::ok).unwrap_or(encoding);
    Ok(into_text(bytes, encoding))
}

/// Valid UTF-8 without carriage returns keeps its buffer, since COCO files are large.
fn into_text(mut bytes: Vec<u8>, encoding: &'static Encoding) -> String {
    let (encoding, mark_length) = Encoding::for_bom(&bytes).unwrap_or((encoding, 0));
    bytes.drain(..mark_length);
    let decoded = |bytes: &[u8]| encoding.decode_without_bom_handling(bytes).0.into_owned();
    let text = if encoding == UTF_8 {
        String::from_utf8(bytes).unwrap_or_else(|error| decoded(error.as_bytes()))
    } else {
        decoded(&bytes)
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// One spelling for names that look alike: macOS decomposes accents, and pasting brings no-break
/// spaces.
pub fn normalise(name: &mut String) {
    if !name.is_ascii() {
        *name = name.nfc().map(|it| if it == '\u{a0}' { ' ' } else { it }).collect();
    }
}

/// The operating system's message, without the number that Rust appends.
pub fn reason(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}

/// Finds the line numbers of offsets, which must be requested in ascending order.
pub struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).count();
        self.offset = offset.max(self.offset);
        self.line
    }

    /// `part` is a slice of the text.
    pub fn of(&mut self, part: &str) -> usize {
        self.at(part.as_ptr().addr() - self.text.as_ptr().addr())
    }
}
