//! The file and offset of every record in a tally, at two or three bytes each.

use serde::{Deserialize, Serialize};

use super::merge::{Merge, Merging};

/// Each hit is stored as its distance from the previous one, in the order in which they were added.
/// In JSON it is a hexadecimal string, which only `from_hex` reads.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Hits {
    #[serde(with = "hex")]
    steps: Vec<u8>,
    #[serde(skip)]
    last: (u32, u64),
}

impl Hits {
    pub fn from_hex(text: &str) -> Option<Self> {
        Some(Self { steps: hex::decode(text).ok()?, last: (0, 0) })
    }

    pub fn add(&mut self, file: u32, offset: u64) {
        let step = (file.wrapping_sub(self.last.0) as i32, offset.wrapping_sub(self.last.1) as i64);
        self.steps = postcard::to_extend(&step, std::mem::take(&mut self.steps))
            .expect("a vector has no limit");
        self.last = (file, offset);
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        let (mut rest, mut at) = (&self.steps[..], (0u32, 0u64));
        std::iter::from_fn(move || {
            let ((files, bytes), after) = postcard::take_from_bytes::<(i32, i64)>(rest).ok()?;
            (rest, at) =
                (after, (at.0.wrapping_add_signed(files), at.1.wrapping_add_signed(bytes)));
            Some(at)
        })
    }
}

/// Only hits that were added here know where they end, so those from elsewhere must be `other`.
impl Merge for Hits {
    fn merge(&mut self, other: Self, _: Merging) {
        other.iter().for_each(|(file, offset)| self.add(file, offset));
    }
}
