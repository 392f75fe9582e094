//! Reads a JPEG's markers as libjpeg does, and stops where it stops.

use super::coded::Coded;
use super::frame::{Coding, Frame, Scan};
use super::huffman::{Definition, Table};
use crate::image::Decoding::{self, Failed, Truncated};

const FIRST_FRAME: u8 = 0xc0;
pub const HUFFMAN_TABLES: u8 = 0xc4;
const ARITHMETIC_CONDITIONING: u8 = 0xcc;
const FIRST_RESTART: u8 = 0xd0;
const LAST_RESTART: u8 = 0xd7;
pub const END_OF_IMAGE: u8 = 0xd9;
pub const START_OF_SCAN: u8 = 0xda;
const QUANTISATION_TABLES: u8 = 0xdb;
const NUMBER_OF_LINES: u8 = 0xdc;
pub const RESTART_INTERVAL: u8 = 0xdd;
const JFIF: u8 = 0xe0;
const ADOBE: u8 = 0xee;
const COMMENT: u8 = 0xfe;
const TEMPORARY: u8 = 0x01;

type Standard = fn(usize) -> Option<Definition>;

/// What the markers have said so far. An error is the verdict on the image.
#[derive(Default)]
pub struct Markers<'a> {
    rest: &'a [u8],
    /// The marker that ended a scan's data.
    unread: Option<u8>,
    pub frame: Option<Frame>,
    /// Counted from just after the frame's marker.
    pub bytes_left_at_frame: usize,
    /// The step of the first coefficient in each quantisation table.
    steps: [Option<u16>; 4],
    dc: [Option<Definition>; 4],
    ac: [Option<Definition>; 4],
    interval: usize,
    scans: usize,
    /// Whether the first scan held the whole image.
    pub complete: bool,
    pub jfif: bool,
    pub adobe_transform: Option<u8>,
    /// The first bytes that were passed over.
    pub stray: Option<Decoding>,
}

impl<'a> Markers<'a> {
    pub fn new(jpeg: &'a [u8]) -> Self {
        Self { rest: jpeg.get(2..).unwrap_or_default(), ..Self::default() }
    }

    /// The next scan, or `None` at the end of the image. `read_coded` must follow each.
    pub fn next_scan(&mut self) -> Result<Option<Scan>, Decoding> {
        loop {
            let marker = match self.unread.take() {
                Some(marker) => marker,
                None => self.skip_to_marker()?,
            };
            let taken = match marker {
                END_OF_IMAGE if self.scans > 0 => return Ok(None),
                START_OF_SCAN => {
                    let content = self.segment()?;
                    return self.start_scan(content).map(Some).ok_or(Failed);
                }
                FIRST_FRAME | 0xc1 => self.take_frame(Coding::Sequential)?,
                0xc2 => self.take_frame(Coding::Progressive)?,
                0xc9 | 0xca => {
                    self.take_frame(Coding::Arithmetic { progressive: marker == 0xca })?
                }
                HUFFMAN_TABLES => self.segment().map(|segment| self.define_codes(segment))?,
                QUANTISATION_TABLES => self.segment().map(|segment| self.define_steps(segment))?,
                ARITHMETIC_CONDITIONING => check_conditioning(self.segment()?),
                RESTART_INTERVAL => {
                    let interval = self.segment()?.try_into().ok().map(u16::from_be_bytes);
                    interval.map(|units| self.interval = units.into())
                }
                JFIF..=0xef | COMMENT | NUMBER_OF_LINES => Some(self.take_remark(marker)?),
                FIRST_RESTART..=LAST_RESTART | TEMPORARY => Some(()),
                _ => None,
            };
            taken.ok_or(Failed)?;
        }
    }

    /// Reads the scan's data. Returns whether its restart markers were those that belong there.
    pub fn read_coded(&mut self, scan: &Scan, coded: &mut Coded) -> Result<bool, Decoding> {
        coded.clear();
        let mut marker = self.read_interval(coded)?;
        let mut in_order = true;
        for expected in (0..8).cycle().take(scan.intervals() - 1) {
            in_order &= marker == FIRST_RESTART + expected;
            // libjpeg passes over a marker that is illegal or behind, and waits at one that is ahead.
            let lead = |marker: u8| match marker {
                ..FIRST_FRAME => 7,
                FIRST_RESTART..=LAST_RESTART => (marker - expected) % 8,
                _ => 1,
            };
            while lead(marker) >= 6 {
                marker = self.skip_to_marker()?;
            }
            if !matches!(lead(marker), 1 | 2) {
                marker = self.read_interval(coded)?;
            }
        }
        coded.finish();
        self.unread = Some(marker);
        Ok(in_order)
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    /// The quantisation step of a component's first coefficient.
    pub fn step(&self, component: usize) -> Option<u16> {
        *self.steps.get(self.frame.as_ref()?.components[component].quantiser)?
    }

    fn read_interval(&mut self, coded: &mut Coded) -> Result<u8, Decoding> {
        let marker = self.read_to_marker(|bytes| coded.extend(bytes))?;
        coded.end_interval(marker);
        Ok(marker)
    }

    fn skip_to_marker(&mut self) -> Result<u8, Decoding> {
        let mut count = 0;
        let marker = self.read_to_marker(|bytes| count += bytes.len())?;
        if count > 0 {
            self.stray.get_or_insert(Decoding::Stray { bytes: count as u32, marker });
        }
        Ok(marker)
    }

    /// Hands over the bytes before the next marker, without their stuffing.
    fn read_to_marker(&mut self, mut take: impl FnMut(&[u8])) -> Result<u8, Decoding> {
        loop {
            let at = memchr::memchr(0xff, self.rest).ok_or(Truncated)?;
            let fill = self.rest[at..].iter().position(|&byte| byte != 0xff).ok_or(Truncated)?;
            let marker = self.rest[at + fill];
            take(&self.rest[..at + usize::from(marker == 0)]);
            self.rest = &self.rest[at + fill + 1..];
            if marker != 0 {
                return Ok(marker);
            }
        }
    }

    /// The content of a segment that has to state a valid length.
    fn segment(&mut self) -> Result<&'a [u8], Decoding> {
        self.lenient_segment()?.ok_or(Failed)
    }

    fn lenient_segment(&mut self) -> Result<Option<&'a [u8]>, Decoding> {
        let (&length, rest) = self.rest.split_first_chunk().ok_or(Truncated)?;
        let length = usize::from(u16::from_be_bytes(length)).checked_sub(2);
        let content;
        (content, self.rest) = rest.split_at_checked(length.unwrap_or(0)).ok_or(Truncated)?;
        Ok(length.and(Some(content)))
    }

    fn take_remark(&mut self, marker: u8) -> Result<(), Decoding> {
        let content = self.lenient_segment()?.unwrap_or_default();
        match marker {
            JFIF if content.starts_with(b"JFIF\0") => self.jfif = true,
            ADOBE if content.starts_with(b"Adobe") => {
                self.adobe_transform = content.get(11).copied()
            }
            _ => {}
        }
        Ok(())
    }

    fn take_frame(&mut self, coding: Coding) -> Result<Option<()>, Decoding> {
        if self.frame.is_some() {
            return Ok(None);
        }
        self.bytes_left_at_frame = self.bytes_left();
        self.frame = Frame::parse(coding, self.segment()?);
        Ok(self.frame.as_ref().map(drop))
    }

    fn define_codes(&mut self, mut content: &[u8]) -> Option<()> {
        while let Some((&index, rest)) = content.split_first() {
            let (&counts, rest) = rest.split_first_chunk()?;
            let total = counts.iter().map(|&count| usize::from(count)).sum();
            let (symbols, rest) = rest.split_at_checked(total).filter(|_| total <= 256)?;
            let tables = if index & 0x10 == 0 { &mut self.dc } else { &mut self.ac };
            *tables.get_mut(usize::from(index & !0x10))? =
                Some(Definition { counts, symbols: symbols.to_vec() });
            content = rest;
        }
        Some(())
    }

    fn define_steps(&mut self, mut content: &[u8]) -> Option<()> {
        while let Some((&index, rest)) = content.split_first() {
            let wide = index >> 4 != 0;
            let (steps, rest) = rest.split_at_checked(if wide { 128 } else { 64 })?;
            let first = if wide { [steps[0], steps[1]] } else { [0, steps[0]] };
            *self.steps.get_mut(usize::from(index & 15))? = Some(u16::from_be_bytes(first));
            content = rest;
        }
        Some(())
    }

    fn start_scan(&mut self, content: &[u8]) -> Option<Scan> {
        let frame = self.frame.as_ref().filter(|_| !self.complete)?;
        let mut scan = Scan::parse(frame, content, self.interval)?;
        let sequential = frame.coding == Coding::Sequential;
        let progressive = frame.coding == Coding::Progressive;
        let table = |defined: &[Option<Definition>], index: u8, standard: Standard| match defined
            .get(usize::from(index))?
        {
            Some(definition) => Table::new(definition),
            None => Table::new(&standard(index.into()).filter(|_| sequential)?),
        };
        for member in &mut scan.members {
            self.step(member.component)?;
            if sequential || (progressive && scan.band.0 == 0 && scan.bits.0 == 0) {
                let dc = table(&self.dc, member.selectors >> 4, Definition::standard_dc);
                member.dc =
                    Some(dc.filter(|table| table.codes.iter().all(|code| code.symbol < 16))?);
            }
            if sequential || (progressive && scan.band.0 > 0) {
                member.ac = Some(table(&self.ac, member.selectors & 15, Definition::standard_ac)?);
            }
        }
        let whole = !frame.is_progressive() && scan.members.len() == frame.components.len();
        self.complete = self.scans == 0 && whole;
        self.scans += 1;
        Some(scan)
    }
}

fn check_conditioning(content: &[u8]) -> Option<()> {
    let (pairs, []) = content.as_chunks() else { return None };
    let is_valid =
        |&[index, bounds]: &[u8; 2]| index < 32 && (index >= 16 || bounds & 15 <= bounds >> 4);
    pairs.iter().all(is_valid).then_some(())
}
