//! Writes one GZIP or ZLIB stream, whose pieces are compressed on several threads.
//!
//! A piece ends on a byte, and depends only on its place in the data, so the stream is the same for
//! any number of threads.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use flate2::{Compress, FlushCompress};
use zlib_rs::adler32::adler32;

const PIECE_BYTES: usize = 1 << 20;
/// One thread reads and edits the records, and cannot feed more than these.
const MOST_THREADS: usize = 16;
/// How far back a match can reach.
const WINDOW: usize = 32 << 10;
/// Each stretch is either stored or compressed.
const STRETCH: usize = 4 << 10;
/// A higher level takes much longer, and saves little on records.
const LEVEL: flate2::Compression = flate2::Compression::new(2);

const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];
const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];

enum Checksum {
    /// The checksum and the length, which wraps around.
    Gzip(crc32fast::Hasher, u32),
    Zlib(u32),
}

pub(super) struct Deflater<W> {
    out: W,
    checksum: Checksum,
    /// The end of the piece before, up to `start`, and then the piece that is being filled.
    bytes: Vec<u8>,
    start: usize,
    threads: usize,
    running: Running,
}

/// The running compression threads, oldest first. No thread outlives a failed write.
struct Running(VecDeque<JoinHandle<io::Result<Vec<u8>>>>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<W: Write> Deflater<W> {
    pub fn gzip(out: W, threads: usize) -> io::Result<Self> {
        Self::new(out, &GZIP_HEADER, Checksum::Gzip(crc32fast::Hasher::new(), 0), threads)
    }

    pub fn zlib(out: W, threads: usize) -> io::Result<Self> {
        Self::new(out, &ZLIB_HEADER, Checksum::Zlib(1), threads)
    }

    fn new(mut out: W, header: &[u8], checksum: Checksum, threads: usize) -> io::Result<Self> {
        out.write_all(header)?;
        let (threads, running) = (threads.min(MOST_THREADS), Running(VecDeque::new()));
        Ok(Self { out, checksum, bytes: Vec::new(), start: 0, threads, running })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        match &mut self.checksum {
            Checksum::Gzip(crc, length) => {
                crc.update(bytes);
                *length = length.wrapping_add(bytes.len() as u32);
            }
            Checksum::Zlib(sum) => *sum = adler32(*sum, bytes),
        }
        while let Some((filling, rest)) =
            bytes.split_at_checked(self.start + PIECE_BYTES - self.bytes.len())
        {
            self.bytes.extend_from_slice(filling);
            self.hand_over()?;
            bytes = rest;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        let last = deflate(&self.bytes, self.start)?;
        self.wait_until(0)?;
        let trailer = match self.checksum {
            Checksum::Gzip(crc, length) => [crc.finalize(), length].map(u32::to_le_bytes).concat(),
            Checksum::Zlib(sum) => sum.to_be_bytes().to_vec(),
        };
        self.out.write_all(&[&last[..], &EMPTY_LAST_BLOCK, &trailer].concat())?;
        Ok(self.out)
    }

    fn hand_over(&mut self) -> io::Result<()> {
        let mut next = Vec::with_capacity(WINDOW + PIECE_BYTES);
        next.extend_from_slice(&self.bytes[self.bytes.len() - WINDOW..]);
        let bytes = std::mem::replace(&mut self.bytes, next);
        let start = std::mem::replace(&mut self.start, WINDOW);
        if self.threads <= 1 {
            return self.out.write_all(&deflate(&bytes, start)?);
        }
        self.running.0.push_back(thread::Builder::new().spawn(move || deflate(&bytes, start))?);
        self.wait_until(self.threads)
    }

    /// Writes pieces until only `left` are being compressed.
    fn wait_until(&mut self, left: usize) -> io::Result<()> {
        for _ in left..self.running.0.len() {
            let Some(thread) = self.running.0.pop_front() else { break };
            self.out.write_all(&thread.join().unwrap_or_else(|panic| resume_unwind(panic))?)?;
        }
        Ok(())
    }
}

/// The blocks for `bytes[start..]`, which may refer to what comes before.
fn deflate(bytes: &[u8], start: usize) -> io::Result<Vec<u8>> {
    let mut out = Vec::with_capacity(bytes.len());
    let (mut compressor, mut from) = (Compress::new(LEVEL, false), start);
    for run in shrinking_stretches(bytes, start).chunk_by(|one, next| one == next) {
        let to = bytes.len().min(from + run.len() * STRETCH);
        if run[0] {
            compressor.reset();
            if from > 0 {
                compressor.set_dictionary(&bytes[from.saturating_sub(WINDOW)..from])?;
            }
            compress(&mut compressor, &bytes[from..to], &mut out)?;
        } else {
            store(&bytes[from..to], &mut out);
        }
        from = to;
    }
    Ok(out)
}

fn compress(compressor: &mut Compress, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    // More than the worst case, so that one call takes all.
    out.reserve(bytes.len() + bytes.len() / 4 + 256);
    let before = compressor.total_in();
    compressor.compress_vec(bytes, out, FlushCompress::Sync)?;
    if compressor.total_in() - before < bytes.len() as u64 || out.len() == out.capacity() {
        return Err(io::Error::other("the compressor's output buffer is too small"));
    }
    Ok(())
}

fn store(bytes: &[u8], out: &mut Vec<u8>) {
    for block in bytes.chunks(u16::MAX.into()) {
        let length = block.len() as u16;
        out.push(0);
        out.extend([length.to_le_bytes(), (!length).to_le_bytes()].as_flattened());
        out.extend_from_slice(block);
    }
}

/// For each stretch from `start` on, whether compressing it is worth the time. It is not for the
/// inside of a JPEG or PNG, unless the same picture has just gone by.
fn shrinking_stretches(bytes: &[u8], start: usize) -> Vec<bool> {
    const MARK: u8 = 0x5a;
    const SLOT_BITS: u32 = 10;
    let mut shrinks: Vec<_> = bytes[start..].chunks(STRETCH).map(is_uneven).collect();
    // Any long enough repeat contains a mark, and the same eight bytes follow the mark in both
    // copies.
    let mut latest = [None; 1 << SLOT_BITS];
    for at in memchr::memchr_iter(MARK, bytes) {
        let Some(word) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) else { break };
        let slot = word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
        let before = latest[slot as usize].replace((word, at));
        if at >= start && before.is_some_and(|(same, then)| same == word && at - then < WINDOW) {
            shrinks[(at - start) / STRETCH] = true;
        }
    }
    shrinks
}

/// Whether two sampled bytes are equal a fifth more often than in noise. If they are not, no code
/// for single bytes saves more than about 3%.
fn is_uneven(stretch: &[u8]) -> bool {
    // Odd, so that the samples meet every byte of a list of floats.
    const STEP: usize = 5;
    let (taken, mut counts, mut equal) = (stretch.len() / STEP, [0_u16; 256], 0);
    for at in 0..taken {
        let count = &mut counts[usize::from(stretch[at * STEP])];
        equal += 2 * usize::from(*count);
        *count += 1;
    }
    stretch.len() < STRETCH || 5 * 256 * equal > 6 * taken * (taken - 1)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use flate2::read::{GzDecoder, ZlibDecoder};
    use flate2::write::GzEncoder;
    use twox_hash::XxHash3_64;

    use super::*;

    fn noise(seed: u64, length: usize) -> Vec<u8> {
        let word = |at: usize| XxHash3_64::oneshot_with_seed(seed, &at.to_le_bytes()).to_le_bytes();
        (0..).flat_map(word).take(length).collect()
    }

    fn text(lines: usize) -> Vec<u8> {
        (0..lines).flat_map(|it| format!("image/{}.jpg", it * it).into_bytes()).collect()
    }

    fn photos() -> Vec<u8> {
        (0..25).flat_map(|seed| [noise(seed, 130_001), text(400)].concat()).collect()
    }

    fn packed(deflater: io::Result<Deflater<Vec<u8>>>, data: &[u8], step: usize) -> Vec<u8> {
        let mut deflater = deflater.unwrap();
        data.chunks(step).for_each(|part| deflater.write(part).unwrap());
        deflater.finish().unwrap()
    }

    #[test]
    fn one_stream_holds_all_and_is_the_same_for_any_threads() {
        let photos = photos();
        for length in [0, 1, STRETCH, PIECE_BYTES, PIECE_BYTES + 1, photos.len()] {
            let data = &photos[..length];
            let gzip = packed(Deflater::gzip(Vec::new(), 1), data, 1000);
            let zlib = packed(Deflater::zlib(Vec::new(), 3), data, 70_000);
            assert!(gzip == packed(Deflater::gzip(Vec::new(), 2), data, usize::MAX));
            let (mut from_gzip, mut from_zlib) = (Vec::new(), Vec::new());
            GzDecoder::new(&gzip[..]).read_to_end(&mut from_gzip).unwrap();
            ZlibDecoder::new(&zlib[..]).read_to_end(&mut from_zlib).unwrap();
            assert!(from_gzip == data && from_zlib == data);
        }
    }

    #[test]
    fn data_shrinks_about_as_well_as_in_one_compressor() {
        let floats = noise(1, 600_000).into_iter().flat_map(|it| f32::from(it).to_le_bytes());
        let six_bits = noise(2, 1_200_000).iter().map(|it| it >> 2).collect();
        let repeated = noise(3, 20_000).repeat(120);
        for data in [photos(), text(120_000), floats.collect(), six_bits, repeated] {
            let mut plain = GzEncoder::new(Vec::new(), LEVEL);
            plain.write_all(&data).unwrap();
            let (ours, theirs) = (
                packed(Deflater::gzip(Vec::new(), 2), &data, 9000).len(),
                plain.finish().unwrap().len(),
            );
            assert!(ours <= theirs + data.len() / 100, "{ours} against {theirs}");
        }
    }

    #[test]
    fn noise_is_stored() {
        assert!(!shrinking_stretches(&noise(4, PIECE_BYTES), 0).contains(&true));
    }
}
