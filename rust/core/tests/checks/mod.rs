//! What must hold for any input. The seeded tests and the fuzz targets both call these.
#![allow(dead_code)]

pub mod build;

use std::sync::Arc;

use fastscan_core::image::mask::{SparseMeasurer, measure_encoded, measure_png_densely};
use fastscan_core::image::{
    Decoder, Decoding, Format, Walker, describe_other, excerpt, integrity, probe,
};
use fastscan_core::layout::{Corners, Layouts, Slots, View};
use fastscan_core::rewrite::{Editor, Edits};
use fastscan_core::scan::{FileReport, Input, Job, scan};
use fastscan_core::summary::{Place, Settings};
use serde_json::{Value, json};
use tfrecord::example::{List, Values, Wire, encode_field, for_each_entry};
use tfrecord::source::{Control, Memory};

#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub threads: usize,
    pub split: u64,
    pub chunk: usize,
}

pub const PLAIN: Way = Way { threads: 1, split: u64::MAX, chunk: 1 << 20 };

/// Everything on, for a layout with one-letter keys, which a fuzzer can find.
pub fn settings() -> Settings {
    let keys = json!([
        ["xmin", "o/a"],
        ["ymin", "o/b"],
        ["xmax", "o/c"],
        ["ymax", "o/d"],
        ["label", "o/l"],
        ["text", "o/t"],
        ["mask", "o/m"],
        ["area", "o/r"],
        ["keypoint_x", "o/x"],
        ["image", "i"],
        ["format", "f"],
        ["source_id", "s"],
        ["height", "h"],
        ["width", "w"]
    ]);
    let watched = ["o/a", "o/b", "o/c", "o/d", "o/l", "o/t", "o/m", "o/r", "o/x"];
    let layout = json!({
        "name": "short", "keys": keys, "markers": ["o/a"], "scalars": ["i", "f", "s", "h", "w"],
        "watched": watched.map(|key| json!({"key": key, "per_object": true})),
        "object_prefixes": ["o/"], "order": [1, 0, 3, 2], "pixels": false, "extents": false
    });
    serde_json::from_value(json!({
        "layouts": [layout], "statistics": true, "observations": true, "schema": true,
        "columns": true, "examples": 3
    }))
    .unwrap()
}

/// The account of the one file, and everything else that the scan found.
pub fn answer(bytes: &[u8], settings: &Settings, way: Way) -> (FileReport, Value) {
    let mut job = Job::new(settings.clone(), way.threads, Control::default()).unwrap();
    (job.split, job.read.chunk) = (Some(way.split), way.chunk);
    let input = Input { source: Arc::new(Memory(bytes.into())), limit: None };
    let mut outcome = scan(&job, &[input]).unwrap();
    let repeats = outcome.summary.fingerprints.repeats(settings.keep(), 2);
    let table = outcome.summary.columns.into_table(&Default::default());
    let texts: Vec<_> =
        table.class_text.iter().map(|&at| table.texts.get_index(at as usize)).collect();
    (outcome.files.remove(0), json!([outcome.summary.report, repeats, table.record, texts]))
}

/// One answer however the work is cut, and every byte is in a record or in reported damage.
pub fn framing(bytes: &[u8], way: Way) {
    let settings = settings();
    let (file, rest) = answer(bytes, &settings, PLAIN);
    assert_eq!(answer(bytes, &settings, way), (file.clone(), rest.clone()), "{way:?}");
    let payloads = rest[0]["statistics"]["payload_bytes"].as_u64().unwrap();
    let damaged: u64 = file.damage.iter().map(|span| span.bytes).sum();
    if file.damaged_spans == file.damage.len() as u64 {
        assert_eq!(payloads + 16 * file.records + damaged, file.stream_bytes);
    }
}

/// Any payload can be summarised, and skipping its image changes no statistic.
pub fn example(payload: &[u8]) {
    let _ = for_each_entry(payload, |entry| {
        let list = List::parse(entry.value);
        assert_eq!(
            list.count(),
            list.bytes().count() + list.floats().count() + list.ints().count()
        );
    });
    shortcuts(payload, payload);
    let file = build::framed([payload, payload]);
    assert_eq!(answer(&file, &settings(), PLAIN).0.records, 2);
    let verified = Settings { observations: false, schema: false, ..settings() };
    let fast = Settings { fast: true, ..verified.clone() };
    assert_eq!(answer(&file, &verified, PLAIN), answer(&file, &fast, Way { chunk: 64, ..PLAIN }));
}

/// Packed integers are accepted, counted and decoded by blocks just as they are one at a time.
/// Returns whether they are valid.
pub fn varints(packed: &[u8]) -> bool {
    let mut wire = Wire(packed);
    let next = || (!wire.is_empty()).then(|| wire.varint().map(|value| value as i64));
    let plain = std::iter::from_fn(next).collect::<Result<Vec<_>, _>>().ok();
    let (mut list, mut feature) = (Vec::new(), Vec::new());
    encode_field(&mut list, 1, packed);
    encode_field(&mut feature, 3, &list);
    let List::Ints(ints) = List::parse(&feature) else {
        assert_eq!(plain, None);
        return false;
    };
    let mut fast = Vec::new();
    ints.visit_all(|value| fast.push(value));
    let mut stored = vec![0; ints.len()];
    ints.decode_into(&mut stored);
    assert_eq!(stored, fast);
    assert_eq!((ints.len(), Some(&fast)), (fast.len(), plain.as_ref()));
    true
}

/// A payload reads the same after `earlier` has taught the order of keys as it does at first
/// sight, and its boxes are the same by the short way and the general one.
pub fn shortcuts(earlier: &[u8], payload: &[u8]) {
    let layouts = Layouts::new(&settings().layouts).unwrap();
    let read = |payload, slots: &mut Slots| {
        let view = View::parse(payload, &layouts, slots).ok()?;
        let (mut short, mut general) = (Vec::new(), Vec::new());
        assert_eq!(view.read_boxes(&mut short), view.read_any_boxes(&mut general));
        assert_eq!(format!("{short:?}"), format!("{general:?}"));
        let lists = layouts.all()[0].layout.keys.iter().map(|&(role, _)| view.list(role));
        let encoded =
            |list: List| (list.kind(), Values::copied_from(list).map(|values| values.encode()));
        Some((lists.map(encoded).collect::<Vec<_>>(), view.info.entries, view.quirks()))
    };
    let mut taught = Slots::default();
    read(earlier, &mut taught);
    assert_eq!(read(payload, &mut taught), read(payload, &mut Slots::default()));
}

/// Probing never fails, and a prefix that gives a size gives what the whole does.
pub fn image(bytes: &[u8]) {
    let header = probe(bytes);
    integrity(bytes, header);
    describe_other(bytes, header.size);
    if header.size.is_some_and(|(width, height)| u64::from(width) * u64::from(height) < 1 << 16) {
        Decoder::default().decode(bytes, header);
        let _ = measure_encoded(bytes, None, &mut SparseMeasurer::default());
    }
    let early = probe(&bytes[..bytes.len() / 2]);
    if matches!(early.format, Format::Jpeg | Format::Png) && early.size.is_some() {
        assert_eq!(early, header);
    }
}

/// The walker's lanes change neither its verdict nor its picture, whatever it walked before.
/// An excerpt of the whole image has the same picture.
pub fn jpeg(bytes: &[u8], walker: &mut Walker) -> Decoding {
    if probe(bytes)
        .size
        .is_none_or(|(width, height)| u64::from(width) * u64::from(height) > 1 << 22)
    {
        return Decoding::Skipped;
    }
    let walked = walker.walk(bytes);
    assert_eq!(walked, Walker::plain().walk(bytes));
    assert_eq!(walked.0.is_valid(), walked.1.is_some());
    for means_only in [false, true] {
        if let Some(copy) = excerpt(bytes, 0..usize::MAX, 0..usize::MAX, means_only) {
            assert_eq!(walker.walk(&copy.jpeg).1, walked.1);
        }
    }
    walked.0
}

/// Whatever the run-aware measurer accepts, the general decoder measures alike. Returns whether
/// it accepted.
pub fn mask(png: &[u8], sparse: &mut SparseMeasurer) -> bool {
    let object = Some(Corners([0.2, 0.3, 0.7, 0.6]));
    let dense = measure_png_densely(png, object);
    sparse.measure(png, object).inspect(|fast| assert_eq!(Some(fast), dense.as_ref())).is_some()
}

/// An edited record parses, keeps its image and its keys, and needs no second edit.
pub fn rewrite(payload: &[u8]) -> Option<Vec<u8>> {
    let layouts = Layouts::new(&settings().layouts).unwrap();
    let edits = Edits {
        renames: [(b"a".to_vec(), b"b".to_vec())].into(),
        ids_by_text: [(b"b".to_vec(), 7)].into(),
        dropped_texts: [b"c".to_vec()].into(),
        renumber: true,
        ..Edits::default()
    };
    let place = Place { file: 0, offset: 0, record: 0 };
    let edit = |payload| Editor::default().edit(place, payload, &layouts, &edits, None);
    let first = edit(payload);
    // Relabelling can complete a list, after the removal of a class was reported as skipped.
    let unfinished = first.skipped.iter().any(|(change, _)| *change == "drop-class");
    let edited = first.payload?;
    let (before, after) = (build::entries(payload), build::entries(&edited));
    for (key, value) in before {
        let may_change = key.starts_with(b"o/") || [&b"f"[..], b"s"].contains(&key);
        assert!(after[key] == value || may_change);
    }
    let again = edit(&edited).changes;
    assert!(again.is_empty() || unfinished, "{again:?}");
    Some(edited)
}
