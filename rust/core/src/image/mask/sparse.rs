//! Measures an 8-bit grey PNG from its runs, without ever holding its pixels.

use super::measure::{Measure, Row};
use super::runs::{Run, RunInflater};
use crate::image::png::{chunks, fits_libpng, size};
use crate::layout::Corners;
use crate::limits;

/// A stream that shrank less than this has too many runs, and the general decoder is faster.
const LEAST_RATIO: usize = 24;
/// Streams up to this length are quick either way.
const SHORT_STREAM: usize = 512;
const MOST_RUNS: usize = 1 << 20;
/// Depth 8, grey, deflate, adaptive filtering, no interlacing.
const PLAIN_GREY: [u8; 5] = [8, 0, 0, 0, 0];

const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
const PAETH: u8 = 4;

/// Pixels of one value, up to the column `end`.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub end: u32,
    pub value: u8,
}

/// Buffers that are reused from mask to mask.
#[derive(Default)]
pub struct SparseMeasurer {
    inflater: RunInflater,
    stream: Vec<u8>,
    above: Vec<Stretch>,
    current: Vec<Stretch>,
}

impl SparseMeasurer {
    /// `None` leaves the verdict to the general decoder: the mask is dense, unusual or broken.
    pub fn measure(&mut self, png: &[u8], object: Option<Corners>) -> Option<Measure> {
        let mut measure = Measure::new(self.inflate(png)?, object);
        let mut row = Row::BLANK;
        self.unfilter(measure.size, |y, new_row| {
            if let Some(stretches) = new_row {
                row = foreground_of(stretches, &measure);
            }
            measure.add_row(y, &row);
        })?;
        Some(measure)
    }

    /// Visits each row that may differ from the one above it. `None` is as for `measure`.
    pub fn for_each_new_row(
        &mut self,
        png: &[u8],
        mut visit: impl FnMut(u32, &[Stretch]),
    ) -> Option<()> {
        let size = self.inflate(png)?;
        self.unfilter(size, |y, new_row| {
            if let Some(stretches) = new_row {
                visit(y, stretches);
            }
        })
    }

    /// Returns the width and the height.
    fn inflate(&mut self, png: &[u8]) -> Option<(u32, u32)> {
        let (width, height) = size(png).filter(|&size| fits_libpng(size))?;
        if u64::from(width) * u64::from(height) > limits::PIXELS {
            return None;
        }
        let filtered = (width + 1) * height;
        let budget = filtered as usize / LEAST_RATIO + SHORT_STREAM;
        self.gather_stream(png, budget.min(MOST_RUNS))?;
        self.inflater.inflate(&self.stream, filtered, (2 * budget).min(MOST_RUNS))?;
        Some((width, height))
    }

    fn gather_stream(&mut self, png: &[u8], longest: usize) -> Option<()> {
        let mut chunks = chunks(png);
        chunks
            .next()
            .filter(|first| first.data.get(8..) == Some(&PLAIN_GREY) && first.checksum_holds())?;
        self.stream.clear();
        let mut pixels_ended = false;
        for chunk in chunks {
            if self.stream.len() + chunk.data.len() > longest || !chunk.checksum_holds() {
                return None;
            }
            match chunk.name {
                b"IDAT" if !pixels_ended => self.stream.extend(chunk.data),
                b"IEND" => return Some(()),
                b"tEXt" | b"zTXt" | b"iTXt" | b"tIME" | b"pHYs" | b"gAMA" | b"sRGB" | b"cHRM"
                | b"bKGD" => pixels_ended = !self.stream.is_empty(),
                _ => return None,
            }
        }
        None
    }

    /// Visits rows in order, with `None` for one that repeats the row above it. Of several blank
    /// rows, it may visit only the first.
    #[inline]
    fn unfilter(
        &mut self,
        (width, height): (u32, u32),
        mut visit: impl FnMut(u32, Option<&[Stretch]>),
    ) -> Option<()> {
        let blank = Stretch { end: width, value: 0 };
        let mut runs = &self.inflater.runs[..];
        self.above.clear();
        self.above.push(blank);
        let mut y = 0;
        while y < height {
            let first_pixel = y * (width + 1) + 1;
            let filter =
                runs.first().filter(|run| run.start < first_pixel).map_or(0, |run| run.value);
            if runs.first().is_some_and(|run| run.end <= first_pixel) {
                runs = &runs[1..];
            }
            let all_zero = runs.first().is_none_or(|run| run.start >= first_pixel + width);
            match filter {
                UP | PAETH if all_zero => visit(y, None),
                NONE | SUB if all_zero => {
                    self.above.truncate(1);
                    self.above[0] = blank;
                    visit(y, Some(&self.above));
                    // Every row before the next run is blank too.
                    y = runs.first().map_or(height, |run| run.start / (width + 1)) - 1;
                }
                NONE..=PAETH => {
                    if filter < UP {
                        self.above[0] = blank;
                    }
                    unfilter_row(
                        filter,
                        &mut runs,
                        first_pixel,
                        &self.above,
                        &mut self.current,
                        width,
                    );
                    std::mem::swap(&mut self.above, &mut self.current);
                    visit(y, Some(&self.above));
                }
                _ => return None,
            }
            y += 1;
        }
        Some(())
    }
}

/// Where the stored byte and the pixel above stay the same, every filter soon repeats one value.
/// Pixels are worked out singly until it does, and the rest of that span is filled at once.
fn unfilter_row(
    filter: u8,
    runs: &mut &[Run],
    first_pixel: u32,
    mut above: &[Stretch],
    output: &mut Vec<Stretch>,
    width: u32,
) {
    output.clear();
    let (mut x, mut left, mut corner) = (0, 0u8, 0u8);
    while x < width {
        let (stored, stored_end) = match runs.first() {
            Some(run) if run.start <= first_pixel + x => (run.value, run.end - first_pixel),
            Some(run) => (0, run.start - first_pixel),
            None => (0, width),
        };
        let Stretch { end: up_end, value: up } = above[0];
        let stop = stored_end.min(up_end);
        while x < stop {
            let value = stored.wrapping_add(predict(filter, left, up, corner));
            let steady = filter == NONE || filter == UP || value == left && corner == up;
            (x, left, corner) = (if steady { stop } else { x + 1 }, value, up);
            match output.last_mut() {
                Some(last) if last.value == value => last.end = x,
                _ => output.push(Stretch { end: x, value }),
            }
        }
        if stored != 0 && stop == stored_end {
            *runs = &runs[1..];
        }
        if stop == up_end {
            above = &above[1..];
        }
    }
}

#[inline]
fn predict(filter: u8, left: u8, up: u8, corner: u8) -> u8 {
    match filter {
        NONE => 0,
        SUB => left,
        UP => up,
        AVERAGE => left.midpoint(up),
        _ => {
            let estimate = i16::from(left) + i16::from(up) - i16::from(corner);
            let [a, b, c] = [left, up, corner].map(|value| estimate.abs_diff(value.into()));
            if a <= b && a <= c {
                left
            } else if b <= c {
                up
            } else {
                corner
            }
        }
    }
}

fn foreground_of(stretches: &[Stretch], measure: &Measure) -> Row {
    let (mut row, mut start) = (Row::BLANK, 0);
    for &Stretch { end, value } in stretches {
        if value != 0 {
            row.add_run(start..end, value, &measure.columns);
        }
        start = end;
    }
    row
}
