//! What was changed: streamed to a log, one JSON object a line, and counted.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::drops::Reason;
use crate::layout::Corners;
use crate::summary::{Place, SkipReason, Text};
use tfrecord::frame::Damage;

const EXAMPLES: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub change: &'static str,
    /// The index of the box, counted before any was removed.
    pub object: Option<usize>,
    pub old: Value,
    pub new: Value,
}

impl Change {
    pub fn new(change: &'static str, object: Option<usize>, old: Value, new: Value) -> Self {
        Self { change, object, old, new }
    }

    pub(super) fn damage(damage: &Damage) -> Self {
        let old = json!({ "kind": damage.kind, "bytes": damage.bytes });
        Self::new("skip-damage", None, old, Value::Null)
    }

    /// Records that are not in a sample are not logged, because they are nearly all records.
    pub(super) fn dropped(reason: &Reason) -> Option<Self> {
        let (change, old) = match reason {
            Reason::Rule(rule) => ("drop-record", json!({ "rule": rule })),
            Reason::Unselected(used) => ("drop-record", json!({ "selection": <&str>::from(used) })),
            Reason::Merged => ("merge-record", json!({ "rule": "duplicate-image" })),
            Reason::Unsampled => return None,
        };
        Some(Self::new(change, None, old, Value::Null))
    }
}

pub(super) fn text_value(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

/// Floats in their shortest form. JSON has no NaN or infinity, so those are strings.
pub(super) fn floats_value(values: &[f32]) -> Value {
    let shortest = |value: &f32| {
        let text = value.to_string();
        text.parse().ok().filter(|wide: &f64| wide.is_finite()).map_or(text.into(), Value::from)
    };
    values.iter().map(shortest).collect()
}

pub(super) fn box_value(corners: Corners) -> Value {
    floats_value(&corners.0)
}

#[derive(Serialize)]
struct Logged {
    place: Place,
    name: Option<Text>,
    #[serde(flatten)]
    change: Change,
}

#[derive(Default, Serialize)]
struct Kind {
    count: u64,
    examples: Vec<Logged>,
}

/// The records in which one kind of change was due and was not made, and the first of them.
#[derive(Serialize)]
struct SkippedEdit {
    records: u64,
    place: Place,
    #[serde(rename = "doubt")]
    reason: SkipReason,
}

#[derive(Default, Serialize)]
pub struct Totals {
    pub records_in: u64,
    pub records_out: u64,
    pub records_edited: u64,
    changes: BTreeMap<&'static str, Kind>,
    #[serde(rename = "undone")]
    skipped: BTreeMap<&'static str, SkippedEdit>,
}

impl Totals {
    pub(super) fn add_skipped(&mut self, change: &'static str, place: Place, reason: SkipReason) {
        self.skipped.entry(change).or_insert(SkippedEdit { records: 0, place, reason }).records +=
            1;
    }
}

pub(super) struct Log {
    pub totals: Totals,
    file: Option<BufWriter<File>>,
    /// The names of the inputs, as JSON strings.
    names: Vec<String>,
}

/// A JSON string that Python's `os.fsencode` turns back into the same bytes, UTF-8 or not.
fn path_string(path: &Path) -> String {
    let escaped = path.as_os_str().as_encoded_bytes().utf8_chunks().map(|chunk| {
        let valid = Value::from(chunk.valid()).to_string();
        let invalid = chunk.invalid().iter().map(|byte| format!("\\udc{byte:02x}"));
        valid[1..valid.len() - 1].to_owned() + &invalid.collect::<String>()
    });
    format!("\"{}\"", escaped.collect::<String>())
}

impl Log {
    pub fn new(path: Option<&Path>, names: &[PathBuf]) -> io::Result<Self> {
        let names = names.iter().map(|name| path_string(name)).collect();
        let file = path.map(File::create_new).transpose()?.map(BufWriter::new);
        Ok(Self { totals: Totals::default(), file, names })
    }

    pub fn add(&mut self, place: Place, name: Option<&Text>, change: Change) -> io::Result<()> {
        if let Some(file) = &mut self.file {
            let (path, Place { record, offset, .. }) = (&self.names[place.file as usize], place);
            let name = name.map_or(Value::Null, |name| text_value(name.as_bytes()));
            let (kind, object) = (change.change, json!(change.object));
            let Change { old, new, .. } = &change;
            write!(file, r#"{{"schema_version":1,"path":{path},"record":{record},"#)?;
            write!(file, r#""offset":{offset},"name":{name},"change":"{kind}","#)?;
            writeln!(file, r#""object":{object},"old":{old},"new":{new}}}"#)?;
        }
        let kind = self.totals.changes.entry(change.change).or_default();
        kind.count += 1;
        if kind.examples.len() < EXAMPLES {
            kind.examples.push(Logged { place, name: name.cloned(), change });
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Totals> {
        if let Some(file) = self.file {
            crate::durable::sync(&file.into_inner()?)?;
        }
        Ok(self.totals)
    }
}
