//! Every record's fingerprint, in the batches in which the workers made them. Merging moves whole
//! batches, and the search for equal keys runs on all threads, so neither holds up a large machine.

use serde::{Deserialize, Serialize};

use super::RecordHashes;
use crate::summary::merge::{Merge, Merging};
use crate::summary::place::{Place, Text};
use crate::{limits, parallel};

const BATCH: usize = 1 << 15;
/// The search sorts keys into so many buckets, which are then independent.
const BUCKETS: usize = 64;
/// Bits for each key of a bucket in the sieve, which lets most keys skip the sort.
const SIEVE_BITS: usize = 32;

#[derive(Serialize, Deserialize)]
struct Stored {
    hashes: RecordHashes,
    place: Place,
    /// The start and the end of its name among the batch's.
    name: (u32, u32),
}

#[derive(Default, Serialize, Deserialize)]
struct Batch {
    stored: Vec<Stored>,
    names: Vec<u8>,
    /// Added to each record number.
    first_record: u64,
}

/// One record.
#[derive(Clone, Copy)]
pub struct Fingerprint<'a> {
    batch: &'a Batch,
    stored: &'a Stored,
}

impl<'a> Fingerprint<'a> {
    pub fn hashes(self) -> &'a RecordHashes {
        &self.stored.hashes
    }

    pub fn place(self) -> Place {
        Place { record: self.stored.place.record + self.batch.first_record, ..self.stored.place }
    }

    /// Empty if the record has none.
    pub fn name(self) -> &'a [u8] {
        let (start, end) = self.stored.name;
        self.batch.names.get(start as usize..end as usize).unwrap_or_default()
    }

    /// Past the limit the lowest are kept, so that a kept image keeps all of its copies.
    fn rank(self) -> ([u8; 16], Place) {
        (self.hashes().hash, self.place())
    }
}

impl Batch {
    fn iter(&self) -> impl Iterator<Item = Fingerprint<'_>> {
        self.stored.iter().map(|stored| Fingerprint { batch: self, stored })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct FingerprintStore<const LIMIT: usize = { limits::FINGERPRINTS }> {
    batches: Vec<Batch>,
    count: usize,
}

impl<const LIMIT: usize> FingerprintStore<LIMIT> {
    #[inline]
    pub fn add(&mut self, hashes: RecordHashes, place: Place, name: &[u8]) {
        self.push(hashes, place, Text::cut(name));
        self.bound();
    }

    pub fn iter(&self) -> impl Iterator<Item = Fingerprint<'_>> {
        self.batches.iter().flat_map(Batch::iter)
    }

    pub fn retain(&mut self, keep: impl Fn(Fingerprint) -> bool) {
        for batch in std::mem::take(self).batches {
            for fingerprint in batch.iter().filter(|&fingerprint| keep(fingerprint)) {
                self.push(*fingerprint.hashes(), fingerprint.place(), fingerprint.name());
            }
        }
    }

    /// Until this is called, what is held beyond the limit depends on how the work was split.
    pub fn cut(&mut self) {
        if self.count > LIMIT {
            let mut fingerprints: Vec<_> = self.iter().collect();
            let first_cut = fingerprints
                .select_nth_unstable_by_key(LIMIT, |fingerprint| fingerprint.rank())
                .1
                .rank();
            self.retain(|fingerprint| fingerprint.rank() < first_cut);
        }
    }

    /// Folds the groups of two or more that share a key, with one result for each bucket. A group
    /// starts with the record that has the best boxes. `spread` maps a key to well-mixed bits.
    pub fn fold_repeats<K: Ord, T: Default + Send>(
        &self,
        threads: usize,
        key: impl Fn(&RecordHashes) -> Option<K> + Sync,
        spread: impl Fn(K) -> u64 + Sync,
        visit: impl Fn(&mut T, &[Fingerprint]) + Sync,
    ) -> Vec<T> {
        let threads = threads.min(self.count.div_ceil(BATCH / 2));
        let shares: Vec<_> =
            self.batches.chunks(self.batches.len() / (2 * threads + 1) + 1).collect();
        let sorted = parallel::map(shares.len(), threads, |share| {
            let count: usize = shares[share].iter().map(|batch| batch.stored.len()).sum();
            let expected = (count + count / 8) / BUCKETS;
            let mut buckets: [_; BUCKETS] = std::array::from_fn(|_| Vec::with_capacity(expected));
            for (number, batch) in (0u32..).zip(shares[share]) {
                for (index, stored) in (0u16..).zip(&batch.stored) {
                    if let Some(bits) = key(&stored.hashes).map(&spread) {
                        buckets[bits as usize % BUCKETS].push(((bits >> 32) as u32, number, index));
                    }
                }
            }
            buckets
        });
        parallel::map(BUCKETS, threads, |bucket| {
            let sieve =
                Sieve::of(sorted.iter().map(|buckets| buckets[bucket].iter().map(|entry| entry.0)));
            let mut fingerprints = Vec::new();
            for (share, buckets) in shares.iter().zip(&sorted) {
                for &(_, number, index) in
                    buckets[bucket].iter().filter(|entry| sieve.holds(entry.0))
                {
                    let batch = &share[number as usize];
                    fingerprints
                        .push(Fingerprint { batch, stored: &batch.stored[usize::from(index)] });
                }
            }
            fingerprints.sort_unstable_by_key(|fingerprint| {
                (key(fingerprint.hashes()), fingerprint.hashes().box_quality, fingerprint.place())
            });
            let (groups, mut result) =
                (fingerprints.chunk_by(|a, b| key(a.hashes()) == key(b.hashes())), T::default());
            groups.filter(|group| group.len() > 1).for_each(|group| visit(&mut result, group));
            result
        })
    }

    #[inline]
    fn push(&mut self, hashes: RecordHashes, place: Place, name: &[u8]) {
        if self
            .batches
            .last()
            .is_none_or(|batch| batch.stored.len() == BATCH || batch.first_record != 0)
        {
            self.batches.push(Batch::default());
        }
        let Some(Batch { stored, names, .. }) = self.batches.last_mut() else { return };
        let start = names.len() as u32;
        names.extend_from_slice(name);
        stored.push(Stored { hashes, place, name: (start, names.len() as u32) });
        self.count += 1;
    }

    #[inline]
    fn bound(&mut self) {
        if self.count > LIMIT + LIMIT / 4 {
            self.cut();
        }
    }
}

impl<const LIMIT: usize> Merge for FingerprintStore<LIMIT> {
    fn merge(&mut self, other: Self, by: Merging) {
        let renumber =
            |batch: Batch| Batch { first_record: batch.first_record + by.first_record, ..batch };
        self.batches.extend(other.batches.into_iter().map(renumber));
        self.count += other.count;
        self.bound();
    }
}

/// Holds every value that occurs twice, and few others.
struct Sieve(Vec<[u64; 2]>);

impl Sieve {
    fn of(lists: impl Iterator<Item = impl ExactSizeIterator<Item = u32>> + Clone) -> Self {
        let count: usize = lists.clone().map(|list| list.len()).sum();
        let mut sieve = Self(vec![[0; 2]; (count * SIEVE_BITS / 64).next_power_of_two()]);
        for value in lists.flatten() {
            let (word, bit) = sieve.position(value);
            let [once, twice] = &mut sieve.0[word];
            *twice |= *once & bit;
            *once |= bit;
        }
        sieve
    }

    fn holds(&self, value: u32) -> bool {
        let (word, bit) = self.position(value);
        self.0[word][1] & bit != 0
    }

    fn position(&self, value: u32) -> (usize, u64) {
        ((value / 64) as usize & (self.0.len() - 1), 1 << (value % 64))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    const LIMIT: usize = 40_000;

    fn image(record: u64) -> u64 {
        record.wrapping_mul(record) % 90_001
    }

    #[test]
    fn the_groups_among_the_lowest_are_found_however_the_work_is_split() {
        let mut lowest: Vec<_> = (0..70_000).map(|record| (image(record), record)).collect();
        lowest.sort_unstable();
        let mut expected = BTreeMap::<_, Vec<_>>::new();
        for &(image, record) in &lowest[..LIMIT] {
            expected.entry(image).or_default().push((record, record.to_string().into_bytes()));
        }
        let mut expected: Vec<_> = expected.into_values().filter(|group| group.len() > 1).collect();
        expected.sort_unstable();
        assert!(expected.len() > 1000);
        for (part, threads) in [(70_000, 1), (35_000, 2), (7, 5)] {
            let mut whole = FingerprintStore::<LIMIT>::default();
            for first_record in (0..70_000).step_by(part) {
                let mut fingerprints = FingerprintStore::default();
                for (record, number) in (0..part as u64).zip(first_record..) {
                    let hashes = RecordHashes {
                        hash: u128::from(image(number)).to_be_bytes(),
                        ..RecordHashes::default()
                    };
                    let place = Place { file: 0, offset: number, record };
                    fingerprints.add(hashes, place, number.to_string().as_bytes());
                }
                whole.merge(fingerprints, Merging { first_record, examples: 0 });
            }
            whole.cut();
            let spread =
                |hash| (u128::from_be_bytes(hash) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let found = whole.fold_repeats(
                threads,
                |hashes| Some(hashes.hash),
                spread,
                |found: &mut Vec<Vec<_>>, group| {
                    found.push(
                        group
                            .iter()
                            .map(|fingerprint| {
                                (fingerprint.place().record, fingerprint.name().to_vec())
                            })
                            .collect(),
                    );
                },
            );
            let mut found = found.concat();
            found.sort_unstable();
            assert_eq!(found, expected);
        }
    }
}
