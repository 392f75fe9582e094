//! The problems and notes that reading annotations can give.

use serde::Serialize;

use super::model::{Origin, SourceObject};

const QUOTED_CHARACTERS: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    UnreadableFile,
    UnreadableRow,
    MissingImage,
    AmbiguousImage,
    UnreadableImage,
    ImpossibleBox,
    EmptyBox,
    BadMask,
}

/// The Python layer has a message for each of these notes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Note {
    OtherFile,
    TitleRows,
    Fractions,
    Scores,
    Absent,
    Ignored,
    SameName,
    Placeholder,
    Joined,
    Repeated,
    Missing,
    Ambiguous,
    Unreadable,
    Unlisted,
    OtherImages,
    UnknownSplit,
    Unannotated,
    Background,
    NoBoxLeft,
    Turned,
    NotTurned,
    Resized,
    StaleSize,
    Clipped,
    Reencoded,
    UnusedOutlines,
}

pub type Log = crate::log::Log<Origin, (ProblemKind, String), Note>;

impl Log {
    pub fn problem(&mut self, origin: Origin, kind: ProblemKind, message: String) {
        self.count_note(Note::Unreadable, usize::from(kind == ProblemKind::UnreadableImage));
        self.add_problem(origin, (kind, message));
    }

    pub fn problem_of(&mut self, object: &SourceObject, kind: ProblemKind, message: String) {
        let id = object.id.as_ref().map(|id| format!("annotation {id}: ")).unwrap_or_default();
        self.problem(object.origin, kind, id + &message);
    }
}

/// Quotes and shortens a text from a file, for use in a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("'{}...'", &text[..end]),
        None => format!("'{text}'"),
    }
}
