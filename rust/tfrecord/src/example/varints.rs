//! Packed variable-length integers, read 64 bytes at a time.
//!
//! One mask says where every integer in a block ends. No integer then waits for the one before it,
//! and no branch depends on whether it has one byte or four.

use wide::u8x16;

use super::wire::VARINT_BYTES;

const BLOCK: usize = 64;
/// A block, and room to load two words at its last byte.
const WINDOW: usize = BLOCK + 16;
/// A window full of -1, with which lists are padded to a fixed length.
const PADDING: [[u8; VARINT_BYTES]; 8] =
    [[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1]; 8];
const PADDING_ENDS: u64 = 1 << 9 | 1 << 19 | 1 << 29 | 1 << 39 | 1 << 49 | 1 << 59;
const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// The number of integers in `data`. Returns `None` if one is cut or longer than ten bytes.
#[inline]
pub fn count(data: &[u8]) -> Option<usize> {
    if data.len() < BLOCK { count_plainly(data) } else { count_by_blocks(data) }
}

#[inline]
fn count_plainly(data: &[u8]) -> Option<usize> {
    let count = data.iter().filter(|&&byte| byte < 0x80).count();
    let overlong = data.len() - count >= VARINT_BYTES
        && data.split(|&byte| byte < 0x80).any(|run| run.len() >= VARINT_BYTES);
    (!overlong && data.last().is_none_or(|&byte| byte < 0x80)).then_some(count)
}

fn count_by_blocks(data: &[u8]) -> Option<usize> {
    let (blocks, rest) = data.as_chunks::<BLOCK>();
    let mut padded = [0; BLOCK];
    padded[..rest.len()].copy_from_slice(rest);
    let (mut continuing, mut unfinished, mut overlong) = (0, 0, false);
    for block in blocks.iter().chain([&padded]) {
        let ones = continuations(block);
        let twos = ones & ones >> 1;
        let fours = twos & twos >> 2;
        let tens = fours & fours >> 4 & twos >> 8;
        overlong |= (tens != 0) | (unfinished + ones.trailing_ones() >= VARINT_BYTES as u32);
        unfinished = ones.leading_ones();
        continuing += ones.count_ones() as usize;
    }
    (!overlong && data.last().is_none_or(|&byte| byte < 0x80)).then_some(data.len() - continuing)
}

/// A bit for each byte that is not the last of its integer.
#[inline(always)]
fn continuations(block: &[u8; BLOCK]) -> u64 {
    let high_bits = |part| u64::from(u8x16::new(part).to_bitmask());
    block.as_chunks().0.iter().rfold(0, |mask, &part| mask << 16 | high_bits(part))
}

/// Receives integers. One that stores them can take a run of them faster than one at a time.
pub trait Sink {
    fn add(&mut self, value: i64);

    #[inline(always)]
    fn add_run<const N: usize>(&mut self, values: &[impl Into<i64> + Copy; N]) {
        values.iter().for_each(|&value| self.add(value.into()));
    }
}

impl<F: FnMut(i64)> Sink for F {
    #[inline(always)]
    fn add(&mut self, value: i64) {
        self(value);
    }
}

/// The part of a slice that is still to be filled.
pub struct Slots<'a>(pub &'a mut [i64]);

impl Sink for Slots<'_> {
    #[inline(always)]
    fn add(&mut self, value: i64) {
        self.add_run(&[value]);
    }

    #[inline(always)]
    fn add_run<const N: usize>(&mut self, values: &[impl Into<i64> + Copy; N]) {
        if let Some((slots, rest)) = std::mem::take(&mut self.0).split_first_chunk_mut::<N>() {
            *slots = values.map(Into::into);
            self.0 = rest;
        }
    }
}

/// Visits the integers at the front of `data`, which [`count`] has accepted. Returns the last few
/// bytes, which start with a whole integer.
#[inline(always)]
pub fn visit_blocks<'a>(mut data: &'a [u8], sink: &mut impl Sink) -> &'a [u8] {
    const VALUE_BITS: [u32; 4] = [0x7f, 0x7f7f, 0x007f_7f7f, 0x7f7f_7f7f];
    while let Some(window) = data.first_chunk::<WINDOW>()
        && let Some(block) = window.first_chunk()
    {
        let (mut ends, mut start) = (!continuations(block), 0);
        if ends == u64::MAX {
            sink.add_run(block);
            (ends, start) = (0, BLOCK);
        } else if ends == PADDING_ENDS && window == PADDING.as_flattened() {
            sink.add_run(&[-1; PADDING.len()]);
            (ends, start) = (0, WINDOW);
        }
        while ends != 0 {
            let last = ends.trailing_zeros() as usize;
            let word = word_at(window, start % BLOCK);
            sink.add(match VALUE_BITS.get(last - start) {
                Some(bits) => join_four(word as u32 & bits).into(),
                None => join_many(word, word_at(window, start % BLOCK + 8), last - start + 1),
            });
            (ends, start) = (ends & (ends - 1), last + 1);
        }
        data = &data[start..];
    }
    data
}

#[inline(always)]
fn word_at(window: &[u8; WINDOW], at: usize) -> u64 {
    window[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

/// Joins four groups of seven bits.
#[inline(always)]
fn join_four(groups: u32) -> u32 {
    let pairs = groups - (groups >> 1 & 0x3f80_3f80);
    pairs & 0xffff | pairs >> 16 << 14
}

/// Joins an integer of five to ten bytes, whose first eight are in `low`.
#[inline(always)]
fn join_many(low: u64, high: u64, length: usize) -> i64 {
    let groups = low & !HIGH_BITS;
    let first = u64::from(join_four(groups as u32));
    let second = u64::from(join_four((groups >> 32) as u32));
    let all = first | second << 28 | (high & 0x7f) << 56 | high >> 8 << 63;
    (all & u64::MAX >> 64usize.saturating_sub(7 * length)) as i64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::example::{List, Values};

    #[test]
    fn runs_of_padding_and_of_single_bytes_give_their_values() {
        for (before, padded) in
            (0..70).flat_map(|before| (0..30).map(move |padded| (before, padded)))
        {
            let stored =
                [vec![300; before], vec![-1; padded], vec![5; 200], vec![-1; padded]].concat();
            let feature = Values::Ints(stored.clone()).encode();
            let mut found = vec![0; stored.len()];
            List::parse(&feature).ints().decode_into(&mut found);
            assert_eq!(found, stored);
        }
    }

    /// `wide` uses SSE2 on x86-64 and NEON on Arm, which all of those processors have.
    #[test]
    fn vector_instructions_take_all_but_the_last_window() {
        let has_vectors = cfg!(any(target_feature = "sse2", target_feature = "neon"));
        assert_eq!(has_vectors, cfg!(any(target_arch = "x86_64", target_arch = "aarch64")));
        let packed = [0xac, 0x02, 0x07].repeat(1000);
        let mut values = Vec::new();
        let rest = visit_blocks(&packed, &mut |value| values.push(value));
        assert!(rest.len() < WINDOW);
        assert_eq!(values.len() + count_plainly(rest).unwrap(), 2000);
        assert!(values.iter().zip([300, 7].iter().cycle()).all(|(found, stored)| found == stored));
    }
}
