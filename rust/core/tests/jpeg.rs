//! The walker, on JPEGs of every kind that another library wrote.

mod checks;

use fastscan_core::image::mask::{Unmeasured, measure_encoded};
use fastscan_core::image::{Decoding, Shrinker, Walker, probe};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const SAMPLINGS: [SamplingFactor; 6] = [
    SamplingFactor::F_1_1,
    SamplingFactor::F_2_1,
    SamplingFactor::F_1_2,
    SamplingFactor::F_2_2,
    SamplingFactor::F_4_1,
    SamplingFactor::F_4_2,
];

struct Photo {
    size: (u32, u32),
    grey: Vec<u8>,
    jpeg: Vec<u8>,
}

fn seeded() -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32])
}

/// A slope with noise on it, in one of the codings.
fn photo(rng: &mut TestRng) -> Photo {
    let size = (rng.random_range(130..330), rng.random_range(130..260));
    let noise = rng.random_range(1..60);
    let shade = |at: u32| 90 * (at % size.0) / size.0 + 100 * (at / size.0) / size.1;
    let grey: Vec<_> =
        (0..size.0 * size.1).map(|at| (shade(at) + rng.random_range(0..noise)) as u8).collect();
    let (colours, pixels): (_, Vec<_>) = match rng.random_range(0..5) {
        0 => (ColorType::Luma, grey.clone()),
        1 => (ColorType::Cmyk, grey.iter().flat_map(|it| [0, 0, 0, 255 - it]).collect()),
        2 => (ColorType::CmykAsYcck, grey.iter().flat_map(|it| [0, 0, 0, 255 - it]).collect()),
        _ => (ColorType::Rgb, grey.iter().flat_map(|&it| [it; 3]).collect()),
    };
    let mut jpeg = Vec::new();
    let mut encoder = Encoder::new(&mut jpeg, [50, 75, 90, 100][rng.random_range(0..4)]);
    let samplings = if pixels.len() == 4 * grey.len() { 4 } else { SAMPLINGS.len() };
    encoder.set_sampling_factor(SAMPLINGS[rng.random_range(0..samplings)]);
    // The encoder's optimised tables lack the codes that restarts need.
    match rng.random_range(0..6) {
        0 | 1 => encoder.set_optimized_huffman_tables(true),
        kind => encoder.set_restart_interval([0, 1, 11, 200][kind - 2]),
    }
    encoder.set_progressive(rng.random_ratio(1, 6));
    encoder.encode(&pixels, size.0 as u16, size.1 as u16, colours).unwrap();
    Photo { size, grey, jpeg }
}

#[test]
fn a_sound_jpeg_is_proved_and_its_thumbnail_shows_it() {
    let (mut rng, mut walker) = (seeded(), Walker::default());
    for case in 0..120 {
        let Photo { size, grey, jpeg } = photo(&mut rng);
        assert_eq!(checks::jpeg(&jpeg, &mut walker), Decoding::Clean, "case {case}");
        let mut shrinker = Shrinker::new(size);
        grey.chunks(size.0 as usize).enumerate().for_each(|(y, row)| shrinker.add_row(y, row));
        let (found, expected) = (walker.walk(&jpeg).1.unwrap().0, shrinker.finish().0);
        let pairs = found.as_flattened().iter().zip(expected.as_flattened());
        let error = pairs.map(|(found, expected)| (found - expected).abs()).sum::<f32>() / 1024.0;
        assert!(error < 3.0, "case {case} is off by {error} shades");
    }
}

#[test]
fn lanes_change_no_verdict_on_damage() {
    let (mut rng, mut walker, mut garbled) = (seeded(), Walker::default(), 0);
    for _ in 0..60 {
        let sound = photo(&mut rng).jpeg;
        for kind in 0..24 {
            let (mut jpeg, at) = (sound.clone(), rng.random_range(2..sound.len() - 2));
            let stretch = at..(at + rng.random_range(1..200)).min(sound.len() - 2);
            match kind % 4 {
                0 => jpeg[at] ^= 1 << rng.random_range(0..8),
                1 => jpeg[stretch].fill(0),
                2 => drop(jpeg.drain(stretch)),
                _ => drop(jpeg.splice(at..at, sound[stretch].iter().copied())),
            }
            garbled += usize::from(checks::jpeg(&jpeg, &mut walker) == Decoding::Garbled);
        }
    }
    assert!(garbled > 700, "only {garbled} were found garbled");
}

/// The marker `TEM` has no length. A reader that expects one skips to another frame header.
#[test]
fn a_mask_is_never_decoded_at_a_size_that_its_header_does_not_state() {
    let encoded = |side: u16| {
        let (mut jpeg, pixels) = (Vec::new(), vec![200; usize::from(side).pow(2)]);
        Encoder::new(&mut jpeg, 90).encode(&pixels, side, side, ColorType::Luma).unwrap();
        jpeg
    };
    let (small, large) = (encoded(8), encoded(64));
    let skipped = &small[2..small.len() - 2];
    let length = (skipped.len() as u16 + 2).to_be_bytes();
    let jpeg = [&[0xff, 0xd8, 0xff, 0x01], &length[..], skipped, &large[2..]].concat();
    assert_eq!(probe(&jpeg).size, Some((8, 8)));
    let measure = measure_encoded(&jpeg, None, &mut Default::default());
    assert_eq!(measure.err(), Some(Unmeasured::Undecodable));
}
