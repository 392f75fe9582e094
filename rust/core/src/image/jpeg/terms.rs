//! The first coefficient of each block, which is its mean: a picture at an eighth of the size.

use super::coded::Coded;
use super::frame::{Frame, Scan};
use super::huffman::number;
use super::markers::Markers;
use crate::image::{Shrinker, Thumbnail};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Colours {
    /// Grey or YCbCr, of which only the first component is needed.
    Luminance,
    Rgb,
    Cmyk {
        inverted: bool,
    },
    Ycck,
}

impl Colours {
    /// libjpeg's guess.
    fn of(frame: &Frame, markers: &Markers) -> Self {
        let ids: Vec<_> = frame.components.iter().map(|it| it.id).collect();
        match (ids.len(), markers.adobe_transform) {
            (3, Some(0)) if !markers.jfif => Self::Rgb,
            (3, None) if !markers.jfif && ids == b"RGB" => Self::Rgb,
            (4, None | Some(0)) => Self::Cmyk { inverted: markers.adobe_transform.is_some() },
            (4, _) => Self::Ycck,
            _ => Self::Luminance,
        }
    }

    fn grey(self, [a, b, c, k]: [f32; 4]) -> f32 {
        let luma = 0.299 * a + 0.587 * b + 0.114 * c;
        match self {
            Self::Luminance => a,
            Self::Rgb => luma,
            Self::Cmyk { inverted: true } => luma * k / 255.0,
            Self::Cmyk { inverted: false } => (255.0 - luma) * (255.0 - k) / 255.0,
            Self::Ycck => (255.0 - a) * k / 255.0,
        }
    }
}

#[derive(Default)]
struct Plane {
    /// Known once a scan has given the component.
    step: Option<u16>,
    across: usize,
    /// Empty if the component adds nothing to grey.
    terms: Vec<i16>,
}

#[derive(Default)]
pub struct Terms {
    colours: Option<Colours>,
    planes: [Plane; 4],
}

impl Terms {
    pub fn clear(&mut self) {
        self.colours = None;
        for plane in &mut self.planes {
            plane.step = None;
            plane.terms.clear();
        }
    }

    /// Reads the first coefficient of the blocks at `starts`, which are all of the scan's.
    #[inline(never)]
    pub fn read(
        &mut self,
        markers: &Markers,
        scan: &Scan,
        coded: &Coded,
        starts: &[u32],
    ) -> Option<()> {
        let frame = markers.frame.as_ref()?;
        let colours = *self.colours.get_or_insert_with(|| Colours::of(frame, markers));
        let shift = if frame.is_progressive() { scan.bits.1 } else { 0 };
        let (unit, mut offset) = (scan.blocks_of_a_unit().count(), 0);
        for member in &scan.members {
            let (plane, (across, down)) = (&mut self.planes[member.component], member.blocks);
            let own = offset..offset + across * down;
            offset = own.end;
            plane.step = plane.step.or(markers.step(member.component));
            if colours == Colours::Luminance && member.component > 0 {
                continue;
            }
            let (units, sampling) = (frame.units(), frame.components[member.component].sampling);
            plane.across = units.0 * sampling.0;
            plane.terms.resize(plane.across * units.1 * sampling.1, 0);
            let places: Vec<_> =
                (0..own.len()).map(|it| it / across * plane.across + it % across).collect();
            let (mut term, mut until_restart) = (0i16, 0);
            let (data, table) = (coded.data.as_slice(), member.dc.as_ref());
            for (y, row) in starts.chunks_exact(unit * scan.units.0).enumerate() {
                let terms = &mut plane.terms[y * down * plane.across..];
                for (x, starts) in row.chunks_exact(unit).enumerate() {
                    if until_restart == 0 {
                        (term, until_restart) = (0, scan.interval);
                    }
                    until_restart -= 1;
                    for (&at, place) in starts[own.clone()].iter().zip(&places) {
                        let stored = &mut terms[x * across + place];
                        if let Some(table) = table {
                            term = term.wrapping_add(table.difference(data, at)?.0 as i16);
                            *stored = term << shift;
                        } else {
                            *stored |= (number(data, at, 1) as i16) << shift;
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// `None` if no scan gave one of the components.
    pub fn thumbnail(&self, frame: &Frame) -> Option<Thumbnail> {
        let mut small = Vec::new();
        for (component, plane) in self.planes[..frame.components.len()].iter().enumerate() {
            let step = i32::from(plane.step?);
            if plane.terms.is_empty() {
                continue;
            }
            let (across, down) = frame.block_size(component);
            let mut shrinker = Shrinker::of_blocks(frame.size, (across as f64, down as f64));
            let mut row = Vec::new();
            for (y, terms) in plane.terms.chunks_exact(plane.across).enumerate() {
                let mean =
                    |&term: &i16| (((i32::from(term) * step + 4) >> 3) + 128).clamp(0, 255) as u8;
                row.clear();
                row.extend(terms.iter().map(mean));
                shrinker.add_row(y, &row);
            }
            small.push(shrinker.finish());
        }
        let colours = self.colours?;
        if colours == Colours::Luminance {
            return small.pop();
        }
        let grey = |y: usize, x: usize| {
            colours.grey(std::array::from_fn(|it| small.get(it).map_or(0.0, |plane| plane.0[y][x])))
        };
        Some(Thumbnail(std::array::from_fn(|y| std::array::from_fn(|x| grey(y, x)))))
    }
}
