//! Walks the scans of a progressive frame. How many bits a refinement takes depends only on which
//! coefficients are not zero, so a block's whole state is one word.

use std::hint::select_unpredictable;

use super::coded::Coded;
use super::frame::{Frame, Scan};
use super::huffman::{LONGEST_CODE, Table, WORD_BITS, number, word};
use crate::image::Decoding;

#[derive(Default)]
pub struct Progression {
    components: [Progress; 4],
}

#[derive(Default)]
struct Progress {
    /// For each coefficient, the lowest bit that a scan has given.
    lowest: Vec<Option<u8>>,
    /// For each block, a bit for each coefficient that is not zero.
    nonzero: Vec<u64>,
}

impl Progression {
    pub fn start(&mut self, frame: &Frame) {
        for progress in &mut self.components[..frame.components.len()] {
            progress.lowest = vec![None; 64];
            progress.nonzero.clear();
        }
    }

    /// For a scan of first coefficients, appends the start of each block to `starts`.
    /// `None` if the scan is garbled.
    pub fn walk(&mut self, scan: &Scan, coded: &Coded, starts: &mut Vec<u32>) -> Option<Decoding> {
        self.follow(scan)?;
        let (data, member) = (coded.data.as_slice(), &scan.members[0]);
        let unit: Vec<_> = scan.blocks_of_a_unit().map(|it| it.dc.as_ref()).collect();
        let nonzero = &mut self.components[member.component].nonzero;
        if member.ac.is_some() {
            nonzero.resize(scan.units.0 * scan.units.1, 0);
        }
        let mut verdict = Decoding::Clean;
        for (index, &interval) in coded.intervals.iter().enumerate() {
            let (units, mut at) = (scan.units_of(index), interval.start);
            if let Some(table) = &member.ac {
                let band =
                    Band { data, table, first: scan.band.0, last: scan.band.1, end: interval.end };
                let pass = if scan.bits.0 == 0 { Band::pass_first } else { Band::pass_refinement };
                at = pass(&band, at, &mut nonzero[units])?;
            } else {
                for table in units.flat_map(|_| &unit) {
                    starts.push(at);
                    at = match table {
                        Some(table) => table.difference(data, at)?.1,
                        None => at + 1,
                    };
                    (at <= interval.end).then_some(())?;
                }
            }
            verdict = verdict.then(coded.ending(interval, at, || false));
        }
        Some(verdict)
    }

    /// `None` unless the scan takes up its coefficients where earlier scans left them.
    fn follow(&mut self, scan: &Scan) -> Option<()> {
        let (earlier, lowest) = scan.bits;
        for member in &scan.members {
            let given = &mut self.components[member.component].lowest;
            if scan.band.0 > 0 {
                given[0]?;
            }
            for given in &mut given[scan.band.0 as usize..=scan.band.1 as usize] {
                (given.replace(lowest).unwrap_or(0) == earlier).then_some(())?;
            }
        }
        Some(())
    }
}

/// A range of later coefficients in one restart interval.
struct Band<'a> {
    data: &'a [u8],
    table: &'a Table,
    first: u32,
    last: u32,
    end: u32,
}

/// Clears the lowest `count` of the set bits. Most runs are short and their lengths cannot be
/// predicted, so those take no branch.
#[inline(always)]
fn without_lowest(mut bits: u64, mut count: u32) -> u64 {
    let clear = |bits: u64| bits & bits.wrapping_sub(1);
    while count >= 4 {
        (bits, count) = (clear(clear(clear(clear(bits)))), count - 4);
    }
    bits = select_unpredictable(count & 2 != 0, clear(clear(bits)), bits);
    select_unpredictable(count & 1 != 0, clear(bits), bits)
}

/// A symbol of a band.
enum Symbol {
    /// Zeros, and then a coefficient of `size` bits, which may be one more zero.
    Run { zeros: u32, size: u32 },
    /// So many blocks, this one included, gain no further coefficient.
    End { blocks: usize },
}

/// A position in the coded data. The next code is cut from the word that was loaded for the one
/// before it, so that decoding does not wait for a load.
struct Bits<'a> {
    data: &'a [u8],
    at: u32,
    /// The word at `at`, which may still be on its way.
    loaded: u64,
    /// At least `LONGEST_CODE` bits from `at` on.
    next: u64,
}

impl<'a> Bits<'a> {
    fn new(data: &'a [u8], at: u32) -> Self {
        Self { data, at, loaded: word(data, at), next: word(data, at) }
    }

    #[inline(always)]
    fn skip(&mut self, count: u32) {
        self.at += count;
        let earlier = std::mem::replace(&mut self.loaded, word(self.data, self.at));
        if count as usize + LONGEST_CODE <= WORD_BITS {
            self.next = earlier << count;
        } else {
            self.wait_for_load();
        }
    }

    #[cold]
    #[inline(always)]
    fn wait_for_load(&mut self) {
        self.next = self.loaded;
    }
}

impl Band<'_> {
    /// The next symbol, and the number of its bits.
    #[inline(always)]
    fn read(&self, bits: &Bits) -> Option<(Symbol, u32)> {
        let (length, symbol) = self.table.decode((bits.next >> 32) as u32)?;
        let (zeros, size) = (symbol / 16, symbol % 16);
        if size > 0 || zeros == 15 {
            return Some((Symbol::Run { zeros, size }, length + size));
        }
        let blocks = (1 << zeros) + number(self.data, bits.at + length, zeros) as usize;
        Some((Symbol::End { blocks }, length + zeros))
    }

    fn pass_first(&self, at: u32, blocks: &mut [u64]) -> Option<u32> {
        let (mut bits, mut index) = (Bits::new(self.data, at), 0);
        while index < blocks.len() && bits.at <= self.end {
            let (mut coefficient, mut passed) = (self.first, 1);
            while coefficient <= self.last {
                let (symbol, length) = self.read(&bits)?;
                bits.skip(length);
                match symbol {
                    Symbol::Run { zeros, .. } if coefficient + zeros > self.last => return None,
                    Symbol::Run { zeros, size } => {
                        blocks[index] |= u64::from(size > 0) << (coefficient + zeros);
                        coefficient += zeros + 1;
                    }
                    Symbol::End { blocks } => (passed, coefficient) = (blocks, u32::MAX),
                }
            }
            index += passed;
        }
        (index == blocks.len()).then_some(bits.at)
    }

    /// Every coefficient that is not zero yet is counted in runs; every other takes one bit.
    fn pass_refinement(&self, at: u32, blocks: &mut [u64]) -> Option<u32> {
        let band = u64::MAX << self.first & u64::MAX >> (63 - self.last);
        let (mut bits, mut ended) = (Bits::new(self.data, at), 0);
        for nonzero in blocks {
            let (mut open, mut coefficient, mut unread) = (band & !*nonzero, self.first, 0);
            while ended == 0 && coefficient <= self.last {
                match self.read(&bits)? {
                    (Symbol::Run { zeros, size }, length) => {
                        open = without_lowest(open, zeros);
                        (open != 0 && size <= 1).then_some(())?;
                        let reached = open.trailing_zeros();
                        bits.skip(reached + length - zeros - coefficient);
                        *nonzero |= u64::from(size) << reached;
                        (open, coefficient) = (open & (open - 1), reached + 1);
                    }
                    (Symbol::End { blocks }, length) => (ended, unread) = (blocks, length),
                }
            }
            if ended > 0 {
                bits.skip(unread + (*nonzero & band & u64::MAX << coefficient).count_ones());
                ended -= 1;
            }
            (bits.at <= self.end).then_some(())?;
        }
        (ended == 0).then_some(bits.at)
    }
}
