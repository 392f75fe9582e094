//! The class ids of a record's boxes, which one layout keeps as floats.

use super::{Role, View};
use tfrecord::example::{Floats, Ints};

/// Yields `None` for a float that is not a whole number, and then continues.
#[derive(Clone, Copy)]
pub struct Ids<'a> {
    ints: Ints<'a>,
    floats: Floats<'a>,
}

impl Iterator for Ids<'_> {
    type Item = i64;

    #[inline(always)]
    fn next(&mut self) -> Option<i64> {
        self.ints
            .next()
            .or_else(|| self.floats.next().filter(|id| id.fract() == 0.0).map(|id| id as i64))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.ints.len() + self.floats.len();
        (left, Some(left))
    }
}

impl ExactSizeIterator for Ids<'_> {}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn class_ids(&self) -> Ids<'a> {
        Ids { ints: self.list(Role::Label).ints(), floats: self.list(Role::FloatLabel).floats() }
    }
}
