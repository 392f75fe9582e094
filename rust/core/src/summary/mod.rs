//! Accumulators. Each adds records and merges with its own kind, in any order, to one answer:
//! they hold integer counts, fixed bins and "the lowest N", and never a sum of floats.

mod annotations;
mod blocks;
mod box_sample;
mod boxes;
mod classes;
mod collections;
mod columns;
mod coverage;
mod crowding;
mod decoded;
mod fingerprints;
mod fits;
mod hits;
mod images;
mod key_checks;
mod keypoints;
mod masks;
mod merge;
mod objects;
mod observation;
mod observe;
mod place;
mod record;
mod schema;
mod segmentation;
mod source_id;
mod statistics;
mod tally;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use annotations::{Annotations, Masks};
pub use blocks::{Block, Blocks, Entry, Kind};
pub use box_sample::BoxSample;
pub use boxes::{ASPECT_EDGES, SIDE_BINS};
pub use columns::{ClassNames, Columns, Table, escaped};
pub use coverage::CoverageSample;
pub use decoded::DecodedImages;
pub use fingerprints::Fingerprints;
pub use hits::Hits;
pub use merge::{Merge, Merging};
pub use objects::{Objects, SkipReason};
pub use observation::Observation;
pub use place::{Place, Text};
pub use record::{Record, Scratch};
pub use tally::Keep;

use crate::anchors::Geometry;
use crate::layout::{Layout, Layouts};
use coverage::Coverage;
pub(crate) use key_checks::hash_in_any_order;
use key_checks::{KeyChecks, hash_payload};
use merge::merge_fields;
use observe::Observations;
use schema::Schema;
use statistics::Statistics;
use tfrecord::frame::Frame;

/// What a scan gathers. Summaries merge only if they were made with equal settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub layouts: Vec<Layout>,
    /// The same layouts with another box format, each starting at a file. The files are in
    /// ascending order.
    pub later_layouts: Vec<(u32, Vec<Layout>)>,
    /// With a number for each file, the report also has the statistics of each number's files.
    pub split_of_file: Vec<usize>,
    pub statistics: bool,
    /// Collect observations and fingerprints, which are the input of the rules.
    pub observations: bool,
    /// Decode every image, as part of the observations.
    pub decode: bool,
    /// Compare the records under every key, also under those that their layout watches.
    pub every_key: bool,
    /// Find the lists, images and byte strings that hold one of these numbers of values.
    pub sought_values: Vec<u64>,
    /// Boxes are measured against each of these, as part of the observations.
    pub geometries: Vec<Geometry>,
    pub schema: bool,
    /// The statistics include a schema of the records that are not images in a known layout.
    pub key_statistics: bool,
    /// One row for each box. Unlike the rest, this grows with the data.
    pub columns: bool,
    /// What the viewer keeps of every record. It needs a scan of its own, and grows with the data.
    pub catalogue: bool,
    /// Hashes of each record's image and annotations, for comparing two versions.
    pub contents: bool,
    /// Skip image bytes and payload checksums.
    pub fast: bool,
    /// How many locations to keep of each thing observed.
    pub examples: usize,
    /// Keep the place of every record in each tally, in a compact form.
    pub hits: bool,
    /// Leave the tallies of classes out of `hits`. They take several bytes for every box.
    pub skips_class_hits: bool,
    /// Leave the comparison of the records under each key out of the observations.
    pub skips_key_checks: bool,
}

impl Settings {
    #[inline]
    pub fn keep(&self) -> Keep {
        Keep { examples: self.examples, hits: self.hits }
    }
}

/// The part of a summary that is handed to the caller as it is.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    statistics: Option<Box<Statistics>>,
    observations: Option<Observations>,
    key_checks: Option<KeyChecks>,
    /// One for each geometry.
    coverage: Vec<Coverage>,
    schema: Option<Schema>,
    /// Only a finished scan has these, so they are never sent between machines.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    splits: Vec<Box<serde_json::value::RawValue>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub report: Report,
    pub fingerprints: Fingerprints,
    pub box_sample: BoxSample,
    pub coverage_sample: CoverageSample,
    pub columns: Columns,
    pub blocks: Blocks,
}

merge_fields!(Report: statistics, observations, key_checks, coverage, schema; skip splits);
merge_fields!(Summary: report, fingerprints, box_sample, coverage_sample, columns, blocks);

/// Settings, with their layouts ready for use.
pub struct Context {
    pub settings: Settings,
    /// Those of the first file.
    pub layouts: Layouts,
    later_layouts: Vec<(u32, Layouts)>,
    /// Shared with other scans of the same images.
    pub decoded: Option<Arc<DecodedImages>>,
}

impl Context {
    pub fn new(settings: Settings) -> Result<Self, String> {
        if settings.fast && (settings.observations || settings.schema) {
            return Err("observations and the schema need every byte, so cannot be fast".into());
        }
        let later = settings
            .later_layouts
            .iter()
            .map(|(file, layouts)| Ok((*file, Layouts::new(layouts)?)));
        let later_layouts = later.collect::<Result<_, String>>()?;
        Ok(Self {
            layouts: Layouts::new(&settings.layouts)?,
            later_layouts,
            settings,
            decoded: None,
        })
    }

    #[inline(always)]
    pub fn layouts_of(&self, file: u32) -> &Layouts {
        let later = self.later_layouts.iter().rfind(|(first, _)| *first <= file);
        later.map_or(&self.layouts, |(_, layouts)| layouts)
    }

    /// How to merge a summary whose record 0 is really `first_record`.
    pub fn merging(&self, first_record: u64) -> Merging {
        Merging { first_record, examples: self.settings.examples }
    }
}

impl Summary {
    pub fn new(settings: &Settings) -> Self {
        let report = Report {
            statistics: settings.statistics.then(Default::default),
            observations: settings.observations.then(Default::default),
            key_checks: settings.observations.then(Default::default),
            coverage: settings.geometries.iter().map(|_| Coverage::default()).collect(),
            schema: settings.schema.then(Default::default),
            splits: Vec::new(),
        };
        Self { report, ..Self::default() }
    }

    /// Merges the summaries of a scan's splits, and keeps the statistics of each.
    pub fn of_splits(splits: Vec<Self>, by: Merging) -> Self {
        // As text, since a `Value` would widen each 32-bit float and so change its digits.
        let statistics = |summary: &Self| {
            serde_json::value::to_raw_value(&summary.report.statistics).unwrap_or_default()
        };
        let each =
            if splits.len() > 1 { splits.iter().map(statistics).collect() } else { Vec::new() };
        let mut splits = splits.into_iter();
        let mut whole = splits.next().unwrap_or_default();
        splits.for_each(|split| whole.merge(split, by));
        whole.report.splits = each;
        whole.fingerprints.finish();
        whole
    }

    /// Finishes the work that adding records put off. It must come before serialising.
    pub fn settle(&mut self) {
        let of_other_records = self.report.statistics.iter_mut().map(|all| &mut all.keys);
        of_other_records.chain(&mut self.report.schema).for_each(Schema::settle);
        self.blocks.settle();
    }

    #[inline(always)]
    pub fn add(&mut self, file: u32, frame: Frame, context: &Context, scratch: &mut Scratch) {
        let place = Place { file, offset: frame.offset, record: frame.record };
        self.add_payload(place, frame.payload(), context, scratch);
    }

    #[inline(always)]
    pub fn add_payload(
        &mut self,
        place: Place,
        payload: &[u8],
        context: &Context,
        scratch: &mut Scratch,
    ) {
        let (settings, layouts) = (&context.settings, context.layouts_of(place.file));
        if let Some(schema) = &mut self.report.schema {
            schema.add(place, payload);
        }
        if !(settings.statistics || settings.observations || settings.columns) {
            if settings.catalogue {
                self.blocks.add(place, payload, layouts, scratch);
            }
            return;
        }
        let Ok(record) = Record::read(place, payload, layouts, scratch) else {
            if let Some(statistics) = &mut self.report.statistics {
                statistics.add_unparsable(place, payload, settings);
            }
            if settings.contents {
                self.fingerprints.add_unparsable_content(place, payload);
            }
            if settings.observations {
                self.fingerprints.add_whole(place, hash_payload(payload));
            }
            return self.columns.add_unparsable(place);
        };
        if let Some(observations) = &mut self.report.observations {
            let picture = observations.add(&record, context);
            let keys = self.report.key_checks.as_mut().filter(|_| !settings.skips_key_checks);
            let whole = keys.and_then(|keys| keys.add(&record, context));
            match (self.fingerprints.add(&record), whole) {
                (Some(image), _) if settings.decode => {
                    self.fingerprints.add_look(&record, image, picture);
                }
                (None, Some(hash)) => self.fingerprints.add_whole(place, hash),
                _ => {}
            }
            self.box_sample.add(&record);
            for (coverage, geometry) in self.report.coverage.iter_mut().zip(&settings.geometries) {
                coverage.add(&record, geometry, settings.keep());
            }
            if !settings.geometries.is_empty() {
                self.coverage_sample.add(&record);
            }
        }
        if settings.contents {
            self.fingerprints.add_content(&record);
        }
        if settings.columns {
            self.columns.add(&record);
        }
        // Last, since it notes the quirks of every list that the others have read.
        if let Some(statistics) = &mut self.report.statistics {
            statistics.add(&record, settings);
        }
    }
}
