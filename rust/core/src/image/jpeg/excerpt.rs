//! Writes a smaller JPEG that holds only the blocks which a picture needs.
//!
//! A decoder must read every code before the pixels that it wants. The walker finds the blocks
//! several times as fast, and their bits are copied unchanged, so the pixels stay the same.

use std::ops::Range;

use super::coded::{self, Coded};
use super::frame::{Coding, Frame, Scan};
use super::huffman::number;
use super::lanes::Lanes;
use super::markers::{END_OF_IMAGE, HUFFMAN_TABLES, Markers, RESTART_INTERVAL, START_OF_SCAN};
use super::sequential::{self, Codes};
use crate::image::Decoding;

/// In the excerpt, the code for a first coefficient of n bits is n, written with this many bits.
const SIZE_BITS: u32 = 5;
const SIZES: u8 = 16;

pub struct Excerpt {
    pub jpeg: Vec<u8>,
    /// Where its top left pixel lies in the whole image.
    pub origin: (usize, usize),
}

/// The blocks that cover `columns` and `rows`, with their neighbours, which smooth their colours.
///
/// With `means_only`, each block keeps only its mean. That is enough to decode at an eighth of the
/// size, where colours that were stored at half the resolution then have half the resolution too.
/// `None` unless the image is a valid sequential JPEG with one scan, and has pixels in that area.
pub fn excerpt(
    jpeg: &[u8],
    columns: Range<usize>,
    rows: Range<usize>,
    means_only: bool,
) -> Option<Excerpt> {
    if !jpeg.starts_with(&[0xff, 0xd8]) || jpeg.len() >= coded::MOST_BYTES {
        return None;
    }
    let mut markers = Markers::new(jpeg);
    let scan = markers.next_scan().ok()??;
    if markers.frame.as_ref()?.coding != Coding::Sequential || !markers.complete {
        return None;
    }
    let scan_header = 8 + 2 * scan.members.len();
    let mut output = jpeg[..jpeg.len() - markers.bytes_left() - scan_header].to_vec();
    let (mut coded, mut starts) = (Coded::default(), Vec::new());
    let is_sound = markers.read_coded(&scan, &mut coded).ok()?
        && matches!(markers.next_scan(), Ok(None))
        && sequential::walk(&scan, &coded, Some(&mut Lanes::default()), &mut starts)?
            == Decoding::Clean;
    let frame = markers.frame.as_ref().filter(|_| is_sound)?;

    let unit = match scan.members.len() {
        1 => (8, 8),
        _ => (8 * frame.finest.0, 8 * frame.finest.1),
    };
    let (across, width) = covering(columns, unit.0, frame.size.0)?;
    let (down, height) = covering(rows, unit.1, frame.size.1)?;
    let size_at = jpeg.len() - markers.bytes_left_at_frame + 3;
    output[size_at..size_at + 4]
        .copy_from_slice([height, width].map(u16::to_be_bytes).as_flattened());

    start_scan(&mut output, frame, &scan, means_only);
    let origin = (across.start * unit.0, down.start * unit.1);
    let mut bits = Bits::default();
    copy_blocks(&mut bits, &scan, &coded, &starts, (across, down), means_only)?;
    bits.finish(&mut output);
    Some(Excerpt { jpeg: output, origin })
}

/// Along one axis: the coded units that cover `pixels`, with one more at each end, and their pixels.
fn covering(pixels: Range<usize>, unit: usize, side: u32) -> Option<(Range<usize>, u16)> {
    let side = side as usize;
    let end = (pixels.end.min(side).div_ceil(unit) + 1).min(side.div_ceil(unit));
    let units = (pixels.start / unit).saturating_sub(1)..end;
    (pixels.start < pixels.end.min(side))
        .then(|| (units.clone(), ((end * unit).min(side) - units.start * unit) as u16))
}

/// These segments come after the image's own, and so replace them.
fn start_scan(output: &mut Vec<u8>, frame: &Frame, scan: &Scan, means_only: bool) {
    let mut segment = |marker: u8, content: &[u8]| {
        output.extend([0xff, marker]);
        output.extend((content.len() as u16 + 2).to_be_bytes());
        output.extend(content);
    };
    let table = |index: u8, length: u32, symbols: u8| -> Vec<u8> {
        let counts = (1..=16).map(|it| if it == length { symbols } else { 0 });
        [index].into_iter().chain(counts).chain(0..symbols).collect()
    };
    segment(RESTART_INTERVAL, &[0, 0]);
    segment(HUFFMAN_TABLES, &table(0, SIZE_BITS, SIZES));
    if means_only {
        // Its only code, a zero bit, ends a block.
        segment(HUFFMAN_TABLES, &table(0x10, 1, 1));
    }
    let mut header = vec![scan.members.len() as u8];
    for member in &scan.members {
        let table = if means_only { 0 } else { member.selectors & 15 };
        header.extend([frame.components[member.component].id, table]);
    }
    header.extend([0, 63, 0]);
    segment(START_OF_SCAN, &header);
}

/// A block states its mean as a difference from the block before it, so each mean is written anew.
fn copy_blocks(
    bits: &mut Bits,
    scan: &Scan,
    coded: &Coded,
    starts: &[u32],
    (across, down): (Range<usize>, Range<usize>),
    means_only: bool,
) -> Option<()> {
    let mut blocks = Vec::new();
    for (index, member) in scan.members.iter().enumerate() {
        let count = member.blocks.0 * member.blocks.1;
        blocks.extend(std::iter::repeat_n((index, Codes::of(member)?), count));
    }
    let (mut read, mut written, mut until_restart) = ([0i16; 4], [0i16; 4], 0);
    for (y, row) in starts.chunks_exact(blocks.len() * scan.units.0).enumerate().take(down.end) {
        for (x, unit) in row.chunks_exact(blocks.len()).enumerate() {
            if until_restart == 0 {
                (read, until_restart) = ([0; 4], scan.interval);
            }
            until_restart -= 1;
            let is_wanted = down.contains(&y) && across.contains(&x);
            let first = (y * scan.units.0 + x) * blocks.len();
            for (block, (&start, &(member, codes))) in unit.iter().zip(&blocks).enumerate() {
                let (difference, rest) = codes.dc.difference(&coded.data, start)?;
                read[member] = read[member].wrapping_add(difference as i16);
                if !is_wanted {
                    continue;
                }
                let (code, length) = code_of(read[member].wrapping_sub(written[member]))?;
                written[member] = read[member];
                if means_only {
                    bits.put(code << 1, length + 1);
                    continue;
                }
                bits.put(code, length);
                // A block ends where the next one starts, unless the padding of a restart follows.
                let end = match starts.get(first + block + 1) {
                    Some(&next) if until_restart > 0 => next,
                    _ => codes.pass_block(&coded.data, start)?,
                };
                bits.copy(&coded.data, rest..end);
            }
        }
    }
    Some(())
}

/// The bits that state a block's difference in the excerpt, and how many they are.
fn code_of(difference: i16) -> Option<(u32, u32)> {
    let size = i16::BITS - difference.checked_abs()?.leading_zeros();
    let value = (difference - i16::from(difference < 0)) as u32 & ((1 << size) - 1);
    Some((size << size | value, SIZE_BITS + size))
}

/// Coded data on its way into a JPEG. The lowest `count` bits of `word` are not yet in `bytes`.
#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    word: u64,
    count: u32,
}

impl Bits {
    /// From 1 to 32 bits. The number of bytes that they complete cannot be predicted, so a whole
    /// word is written, and the rest is taken back.
    #[inline(always)]
    fn put(&mut self, value: u32, count: u32) {
        self.word = self.word << count | u64::from(value);
        self.count += count;
        let complete = self.bytes.len() + self.count as usize / 8;
        self.bytes.extend_from_slice(&(self.word << (u64::BITS - self.count)).to_be_bytes());
        self.bytes.truncate(complete);
        self.count %= 8;
    }

    fn copy(&mut self, data: &[u8], range: Range<u32>) {
        for at in range.clone().step_by(32) {
            let count = (range.end - at).min(32);
            self.put(number(data, at, count), count);
        }
    }

    fn finish(mut self, output: &mut Vec<u8>) {
        self.put(0x7f, 7);
        // A byte of all ones would start a marker, unless a zero follows it.
        let mut start = 0;
        for at in memchr::memchr_iter(0xff, &self.bytes) {
            output.extend_from_slice(&self.bytes[start..=at]);
            output.push(0);
            start = at + 1;
        }
        output.extend_from_slice(&self.bytes[start..]);
        output.extend([0xff, END_OF_IMAGE]);
    }
}
