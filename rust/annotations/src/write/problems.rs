//! The problems and notes that writing annotations can give.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::log::Log;
use fastscan_core::limits;
use fastscan_core::summary::{Place, Text};
use tfrecord::frame::Damage;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Problem {
    Damage {
        damage: Damage,
    },
    NotExample,
    NoImage,
    NotAnImage,
    SeveralImages,
    /// The image is broken, but it is still copied.
    BrokenImage,
    UnevenLists,
    UnreadableBoxes,
    ImpossibleBox {
        corners: String,
        why: &'static str,
    },
    UnreadableMask,
    /// The boxes are written without this list.
    UnevenExtra {
        key: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    Renamed,
    Turned,
    InPixels,
    Clipped,
    OnlyId,
    NoClass,
    EscapedText,
    SeveralIds,
    ContradictedMap,
    ScaledMask,
    LostMasks,
    LostKeypoints,
    LostCrowds,
    LostAreas,
    LostDifficult,
    LostTruncated,
}

/// The record, the index of the object, and a text that orders the problems which share both.
pub type Position = (Place, Option<usize>, String);

/// What one thread has to report, or several.
#[derive(Default)]
pub struct Report {
    pub log: Log<Position, Problem, Note>,
    /// The lowest `limits::KEYS` keys whose values no output holds.
    pub unwritten_keys: BTreeSet<Text>,
}

impl Report {
    pub fn problem(&mut self, place: Place, object: Option<usize>, problem: Problem) {
        let order = match &problem {
            Problem::UnevenExtra { key } => key.clone(),
            Problem::Damage { damage } => format!("{:?}", damage.kind),
            _ => String::new(),
        };
        self.log.add_problem((place, object, order), problem);
    }

    pub fn unwritten(&mut self, key: &[u8]) {
        if !self.unwritten_keys.contains(Text::cut(key)) {
            self.unwritten_keys.insert(Text::new(key));
            if self.unwritten_keys.len() > limits::KEYS {
                self.unwritten_keys.pop_last();
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.log.append(other.log);
        other.unwritten_keys.iter().for_each(|key| self.unwritten(key.as_bytes()));
    }
}
