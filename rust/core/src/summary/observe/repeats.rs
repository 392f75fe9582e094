//! Boxes of one record that have the same coordinates.

use twox_hash::XxHash3_64;

use super::Observer;
use crate::summary::box_sample;
use crate::summary::objects::Objects;
use crate::summary::observation::Detail;
use crate::summary::observation::Observation::*;
use crate::summary::place::Text;

/// A box's coordinates as bits, a hash of its class, and its index.
type Identity = (u128, u64, usize);

/// Up to this many boxes, comparing all pairs is quicker than sorting.
const FEW: usize = 24;

/// Nearly every record has no duplicate box, and comparing one hash for each box shows that.
pub fn observe(observer: &mut Observer, hashes: &mut Vec<u64>) {
    hashes.clear();
    hashes.extend(observer.record.boxes.iter().map(|&corners| box_sample::hash(corners)));
    let suspect = if hashes.len() <= FEW {
        (1..hashes.len()).any(|at| hashes[..at].contains(&hashes[at]))
    } else {
        hashes.sort_unstable();
        hashes.windows(2).any(|pair| pair[0] == pair[1])
    };
    if suspect {
        observe_exactly(observer);
    }
}

fn observe_exactly(observer: &mut Observer) {
    let (record, sorted) = (observer.record, &mut Vec::new());
    for (index, (corners, (id, text))) in record.boxes.iter().zip(record.classes()).enumerate() {
        if corners.is_usable() && !corners.is_inverted() {
            let bits =
                corners.0.iter().fold(0, |bits, value| bits << 32 | u128::from(value.to_bits()));
            let class = XxHash3_64::oneshot(text.unwrap_or_default()) ^ id.unwrap_or(0) as u64;
            sorted.push((bits, class, index));
        }
    }
    sorted.sort_unstable();
    if sorted.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        observe_copies(observer, sorted);
        observe_rivals(observer, sorted);
    }
}

fn observe_copies(observer: &mut Observer, sorted: &[Identity]) {
    let record = observer.record;
    let repeats =
        || sorted.windows(2).filter(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1));
    if let Some(index) = repeats().map(|pair| pair[1].2).min() {
        let detail = Detail::corners(record.boxes[index]);
        observer.note_many(RepeatedBox, repeats().count(), |example| {
            example.of_object(index).with(detail)
        });
        let objects = Objects::of(record).ok().filter(|_| record.boxes_can_change());
        let repeated = objects.map(|objects| objects.repeated(record)).unwrap_or_default();
        if repeats().any(|pair| repeated.get(pair[1].2) != Some(&true)) {
            observer.note_beyond_repair(RepeatedBox);
        }
    }
}

/// Counts each class of an object beyond its first.
fn observe_rivals(observer: &mut Observer, sorted: &[Identity]) {
    let record = observer.record;
    let (ids, texts) = record.ids_and_texts();
    // Past the end of a short list, a box differs from the others only in having no class.
    if [ids.len(), texts.len()].iter().any(|length| (1..record.count).contains(length)) {
        return;
    }
    let rivals = || {
        let pairs =
            sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1);
        pairs.map(|pair| (pair[0].2.max(pair[1].2), pair[0].2.min(pair[1].2)))
    };
    let Some((index, other)) = rivals().min() else { return };
    observer.note_many(RivalBox, rivals().count(), |example| {
        let [(class_id, text), (other_id, other_text)] = [index, other].map(|at| {
            let (id, text) = record.classes().nth(at).unwrap_or_default();
            (id, text.map(Text::new))
        });
        let other = other as u64;
        example.of_object(index).with(Detail::Rival { class_id, text, other, other_id, other_text })
    });
}
