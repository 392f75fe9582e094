//! What integers and floats have in common: exact sums, zeros and a histogram.

use serde::{Deserialize, Serialize, Serializer};

use super::histogram::Histogram;
use crate::summary::merge::merge_fields;
use crate::summary::{Merge, Merging};

const PLACE_BITS: usize = 32;
/// The index of the units digit. Below it is room for the last bit of the smallest float's square.
const UNITS: usize = 11;

/// Of the finite values.
#[derive(Default, Serialize, Deserialize)]
pub struct Moments {
    pub sum: ExactSum,
    pub squares: ExactSum,
    pub zeros: u64,
    pub histogram: Histogram,
}

merge_fields!(Moments: sum, squares, zeros, histogram);

/// A sum that never rounds, so the order of its terms does not matter. It is written in base
/// `2^32`, with digits so wide that nothing needs to be carried.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct ExactSum(Vec<i128>);

impl ExactSum {
    #[inline(always)]
    fn add_at(&mut self, place: usize, digit: i128) {
        if place >= self.0.len() {
            self.0.resize(place + 1, 0);
        }
        self.0[place] += digit;
    }

    #[inline(always)]
    pub fn add_integer(&mut self, term: i128) {
        self.add_at(UNITS + 2, term >> 64);
        self.add_at(UNITS, (term as u64).into());
    }

    /// `term` is a finite sum of 32-bit floats, or of their squares.
    #[inline]
    pub fn add_float(&mut self, term: f64) {
        if term != 0.0 {
            let bits = term.abs().to_bits();
            let lowest_bit = (bits >> 52) as usize + UNITS * PLACE_BITS - 1075;
            let digit = i128::from(bits & ((1 << 52) - 1) | 1 << 52) << (lowest_bit % PLACE_BITS);
            self.add_at(lowest_bit / PLACE_BITS, if term < 0.0 { -digit } else { digit });
        }
    }

    /// The same number with every carry applied. This form does not depend on the order of the
    /// terms.
    fn carried(&self) -> Vec<(i64, i128)> {
        let (mut terms, mut carry) = (Vec::new(), 0);
        for place in 0..=self.0.len() {
            let digit = self.0.get(place).unwrap_or(&0) + carry;
            carry = if place < self.0.len() { digit >> PLACE_BITS } else { 0 };
            let exponent = (place as i64 - UNITS as i64) * PLACE_BITS as i64;
            terms.push((exponent, digit - (carry << PLACE_BITS)));
        }
        terms.retain(|&(_, digit)| digit != 0);
        terms
    }
}

impl Merge for ExactSum {
    fn merge(&mut self, other: Self, _: Merging) {
        other.0.into_iter().enumerate().for_each(|(place, digit)| self.add_at(place, digit));
    }
}

/// In JSON: pairs of an exponent of two and its factor, which is too long for a JSON number.
impl Serialize for ExactSum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        let terms = self.carried().into_iter();
        serializer.collect_seq(terms.map(|(exponent, factor)| (exponent, factor.to_string())))
    }
}
