//! The 12 bytes before a payload and the 4 after it.

use crc_fast::{CrcAlgorithm, Digest};

/// The bytes before a payload: its length, and the checksum of the length.
pub const HEADER_BYTES: usize = 12;
/// The bytes after a payload: its checksum.
pub const TRAILER_BYTES: usize = 4;

const MASK_DELTA: u32 = 0xa282_ead8;
const POLYNOMIAL: u32 = 0x82f6_3b78;

/// `TABLES[n][byte]` is the CRC-32C register after `byte` and `n` zeros. A header is too short
/// for the SIMD kernels, and resynchronising tests one at nearly every offset.
static TABLES: [[u32; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut byte = 0;
    while byte < 256 {
        let mut zeros = 0;
        while zeros < 8 {
            tables[zeros][byte] = times_x(byte as u32, 8 * (zeros + 1));
            zeros += 1;
        }
        byte += 1;
    }
    tables
};

/// Multiplies a polynomial by `x^power`, modulo that of CRC-32C. The lowest bit holds `x^31`.
pub(super) const fn times_x(mut value: u32, mut power: usize) -> u32 {
    while power > 0 {
        (value, power) = ((value >> 1) ^ (POLYNOMIAL * (value & 1)), power - 1);
    }
    value
}

#[inline]
pub fn masked(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(MASK_DELTA)
}

#[inline]
pub fn payload_checksum(payload: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(crc) =
        super::short_crc::checksum(payload).or_else(|| super::long_crc::continued(0, payload))
    {
        return masked(crc);
    }
    masked(crc_fast::crc32_iscsi(payload))
}

/// The CRC-32C after `bytes`, from that of all before them. That of nothing is 0.
pub(super) fn continued(crc: u32, bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(crc) = super::long_crc::continued(crc, bytes) {
        return crc;
    }
    continued_by_library(crc, bytes)
}

pub(super) fn continued_by_library(crc: u32, bytes: &[u8]) -> u32 {
    let mut digest = Digest::new_with_init_state(CrcAlgorithm::Crc32Iscsi, u64::from(!crc));
    digest.update(bytes);
    digest.finalize() as u32
}

#[inline]
fn length_checksum(length: u64) -> u32 {
    let bytes = (length ^ u64::from(u32::MAX)).to_le_bytes();
    masked(!(0..8).fold(0, |crc, at| crc ^ TABLES[7 - at][usize::from(bytes[at])]))
}

/// The payload length, if `bytes` starts with a header whose checksum holds.
#[inline]
pub fn parse_header(bytes: &[u8]) -> Option<u64> {
    let (length, rest) = bytes.split_first_chunk()?;
    let length = u64::from_le_bytes(*length);
    (u32::from_le_bytes(*rest.first_chunk()?) == length_checksum(length)).then_some(length)
}

/// The first position in `bytes` that holds a whole header with a length under 4 GiB.
pub fn find_header(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while let Some(candidate) = bytes.get(at..at + HEADER_BYTES) {
        if candidate[7] != 0 {
            at += memchr::memchr(0, &bytes[at + 7..])?;
        } else if candidate == [0; HEADER_BYTES] {
            // Zeros are no header, so the next candidate ends at the next other byte.
            at += bytes[at..].iter().position(|&byte| byte != 0)? - (HEADER_BYTES - 1);
        } else if candidate[4..7] == [0; 3] && parse_header(candidate).is_some() {
            return Some(at);
        } else {
            at += 1;
        }
    }
    None
}

/// Appends `payload` to `output` as one record.
pub fn write_frame(output: &mut Vec<u8>, payload: &[u8]) {
    write_frame_of(output, &[payload]);
}

/// Appends a record whose payload is in several parts.
pub fn write_frame_of(output: &mut Vec<u8>, parts: &[&[u8]]) {
    let length = parts.iter().map(|part| part.len() as u64).sum::<u64>();
    output.extend(length.to_le_bytes());
    output.extend(length_checksum(length).to_le_bytes());
    let start = output.len();
    parts.iter().for_each(|part| output.extend_from_slice(part));
    output.extend(payload_checksum(&output[start..]).to_le_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_the_bytes_that_tensorflow_writes() {
        let mut output = Vec::new();
        write_frame(&mut output, b"");
        assert_eq!(output, b"\0\0\0\0\0\0\0\0\x29\x03\x98\x07\xd8\xea\x82\xa2");
        output.clear();
        write_frame(&mut output, b"abc");
        assert_eq!(output, b"\x03\0\0\0\0\0\0\0\xb0\x99\x49\x0eabc\x6e\x57\xf1\x21");
        assert_eq!(payload_checksum(b"123456789"), 0xc78a_b0e5);
    }

    /// The library falls back to tables without a word, for example if a feature is not enabled.
    #[test]
    fn the_library_uses_the_processors_instructions() {
        let chosen = crc_fast::get_calculator_target(CrcAlgorithm::Crc32Iscsi);
        #[cfg(target_arch = "aarch64")]
        assert_eq!(
            chosen.starts_with("aarch64-neon-pmull"),
            std::arch::is_aarch64_feature_detected!("aes"),
            "{chosen}"
        );
        #[cfg(target_arch = "x86_64")]
        assert_eq!(chosen.contains("pclmulqdq"), is_x86_feature_detected!("pclmulqdq"), "{chosen}");
        println!("CRC-32C uses {chosen}");
    }

    #[test]
    fn the_table_checksum_equals_the_simd_one() {
        for length in (0..2000u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 64)) {
            assert_eq!(length_checksum(length), payload_checksum(&length.to_le_bytes()));
        }
    }

    #[test]
    fn finds_a_header_after_any_run_of_filler() {
        for (filler, payload) in [(0, &b""[..]), (0, b"abc"), (7, b""), (7, &[1; 256])] {
            for gap in 0..40 {
                let mut bytes = vec![filler; gap];
                write_frame(&mut bytes, payload);
                assert_eq!(find_header(&bytes), Some(gap));
                assert_eq!(find_header(&bytes[..gap + HEADER_BYTES - 1]), None);
            }
        }
    }
}
