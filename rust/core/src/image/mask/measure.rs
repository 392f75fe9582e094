//! What is kept of a mask: its area, extent and values, built up row by row.

use std::ops::Range;

use crate::layout::Corners;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    pub size: (u32, u32),
    pub foreground: u64,
    /// Foreground pixels in or next to the object's box; all of them if it has no valid box.
    pub inside: u64,
    /// The first and last column and row with foreground: xmin, ymin, xmax, ymax.
    pub extent: [u32; 4],
    /// The lowest and highest value above zero.
    pub values: (u8, u8),
    /// Some pixel is stored as other than black, or only in alpha, and decodes to zero.
    pub lost_pixels: bool,
    /// Stored as a JPEG.
    pub lossy: bool,
    pub(super) columns: Range<u32>,
    pub(super) rows: Range<u32>,
}

/// The foreground of one row.
#[derive(Clone, Copy)]
pub(super) struct Row {
    count: u32,
    inside: u32,
    first: u32,
    last: u32,
    values: (u8, u8),
}

impl Row {
    pub const BLANK: Self =
        Self { count: 0, inside: 0, first: u32::MAX, last: 0, values: (u8::MAX, 0) };

    /// Adds the pixels `run`, which all have `value` and follow those added before.
    #[inline]
    pub fn add_run(&mut self, run: Range<u32>, value: u8, columns: &Range<u32>) {
        self.count += run.end - run.start;
        self.inside += run.end.min(columns.end).saturating_sub(run.start.max(columns.start));
        (self.first, self.last) = (self.first.min(run.start), run.end - 1);
        self.values = (self.values.0.min(value), self.values.1.max(value));
    }
}

impl Measure {
    pub(super) fn new(size: (u32, u32), object: Option<Corners>) -> Self {
        let [xmin, ymin, xmax, ymax] = object
            .map(Corners::clipped)
            .filter(|corners| corners.is_valid())
            .map_or([0.0, 0.0, 1.0, 1.0], |corners| corners.0);
        // A pixel of margin, since converters round in both directions.
        let span = |from: f32, to: f32, side: u32| {
            let scale = |value| f64::from(value) * f64::from(side);
            (scale(from) - 1.0) as u32..((scale(to) + 2.0) as u32).min(side)
        };
        Self {
            size,
            foreground: 0,
            inside: 0,
            extent: [u32::MAX, u32::MAX, 0, 0],
            values: Row::BLANK.values,
            lost_pixels: false,
            lossy: false,
            columns: span(xmin, xmax, size.0),
            rows: span(ymin, ymax, size.1),
        }
    }

    pub fn pixels(&self) -> u64 {
        u64::from(self.size.0) * u64::from(self.size.1)
    }

    #[inline]
    pub(super) fn add_row(&mut self, y: u32, row: &Row) {
        if row.count == 0 {
            return;
        }
        self.foreground += u64::from(row.count);
        if self.rows.contains(&y) {
            self.inside += u64::from(row.inside);
        }
        let [xmin, ymin, xmax, ymax] = self.extent;
        self.extent = [xmin.min(row.first), ymin.min(y), xmax.max(row.last), ymax.max(y)];
        self.values = (self.values.0.min(row.values.0), self.values.1.max(row.values.1));
    }

    /// Adds one whole row of grey values.
    pub(super) fn add_pixels(&mut self, y: u32, pixels: &[u8]) {
        let highest = pixels.iter().fold(0, |highest, &value| highest.max(value));
        if highest == 0 {
            return;
        }
        // Subtracting one sends zero to the top, which leaves a loop that vectorises.
        let lowest = pixels.iter().fold(u8::MAX, |low, &value| low.min(value.wrapping_sub(1))) + 1;
        let columns = self.columns.start as usize..self.columns.end as usize;
        let set = |&value: &u8| value != 0;
        let row = Row {
            count: count_set(pixels),
            inside: pixels.get(columns).map_or(0, count_set),
            first: pixels.iter().position(set).unwrap_or(0) as u32,
            last: pixels.iter().rposition(set).unwrap_or(0) as u32,
            values: (lowest, highest),
        };
        self.add_row(y, &row);
    }
}

/// Sums in bytes, 16 or more to an instruction, over blocks too short to overflow.
fn count_set(pixels: &[u8]) -> u32 {
    let count = |block: &[u8]| block.iter().fold(0u8, |sum, &value| sum + u8::from(value != 0));
    pixels.chunks(224).map(|block| u32::from(count(block))).sum()
}
