//! Finds the slot of a key in constant time, whatever the order of the keys in a record.

use std::cmp::Reverse;

use super::{Layout, Role};
use tfrecord::example::{KeyMatcher, same_text};

/// One bit of a `u64` for each, and the last for roles that a layout lacks.
pub(super) const SLOTS: usize = 64;
pub(super) const UNUSED: u8 = SLOTS as u8 - 1;
pub(super) const OBJECT_PREFIX: &[u8] = b"image/object/";
const TABLE_BITS: u32 = 10;

/// A layout with its keys turned into slots.
pub struct Resolved {
    pub layout: Layout,
    pub(super) roles: [u8; Role::COUNT],
    pub(super) watched: Vec<u8>,
    pub(super) crowds_and_weights: [u8; 2],
    pub(super) watched_keys: u64,
    pub(super) box_keys: u64,
    /// The known keys that are not lists of the objects, the image, its names or its format.
    pub(super) other_keys: u64,
    markers: u64,
    any_key: u64,
}

impl Resolved {
    pub fn key(&self, role: Role) -> Option<&str> {
        self.layout.keys.iter().find(|(known, _)| *known == role).map(|(_, key)| key.as_str())
    }
}

/// The layouts that a scan chooses among, record by record.
pub struct Layouts {
    resolved: Vec<Resolved>,
    keys: Vec<Box<[u8]>>,
    table: [u8; 1 << TABLE_BITS],
    pub(super) matchers: [KeyMatcher; SLOTS],
    pub(super) scalars: u64,
}

impl Layouts {
    pub fn new(layouts: &[Layout]) -> Result<Self, String> {
        let table = [UNUSED; 1 << TABLE_BITS];
        let matchers = [KeyMatcher::NONE; SLOTS];
        let mut all = Self { resolved: Vec::new(), keys: Vec::new(), table, matchers, scalars: 0 };
        for layout in layouts {
            if layout.order.iter().any(|&position| position > 3) {
                return Err(format!("layout {} has a box order beyond 3", layout.name));
            }
            let mut roles = [UNUSED; Role::COUNT];
            for (role, key) in &layout.keys {
                roles[*role as usize] = all.register(key)?;
            }
            let mask = |slots: &[u8]| {
                slots.iter().fold(0, |mask, slot| mask | 1u64 << slot) & !(1 << UNUSED)
            };
            let scalars = all.register_all(&layout.scalars)?;
            all.scalars |= mask(&scalars);
            let watched = all.register_all(layout.watched.iter().map(|watched| &watched.key))?;
            let slot_of = |key| {
                layout
                    .watched
                    .iter()
                    .position(|list| list.key == key)
                    .map_or(UNUSED, |at| watched[at])
            };
            let resolved = Resolved {
                layout: layout.clone(),
                roles,
                crowds_and_weights: ["image/object/is_crowd", "image/object/weight"].map(slot_of),
                watched_keys: mask(&watched),
                watched,
                box_keys: mask(&roles[..=Role::Bbox as usize]),
                other_keys: 0,
                markers: mask(&all.register_all(&layout.markers)?),
                any_key: mask(&roles),
            };
            all.resolved.push(resolved);
        }
        for resolved in &mut all.resolved {
            let of_image = [Role::Image, Role::Filename, Role::SourceId, Role::Format]
                .map(|role| resolved.roles[role as usize]);
            resolved.other_keys = (0..)
                .zip(&all.keys)
                .filter(|(slot, key)| !of_image.contains(slot) && !key.starts_with(OBJECT_PREFIX))
                .fold(0, |mask, (slot, _)| mask | 1 << slot);
        }
        Ok(all)
    }

    fn register_all<'a>(
        &mut self,
        keys: impl IntoIterator<Item = &'a String>,
    ) -> Result<Vec<u8>, String> {
        keys.into_iter().map(|key| self.register(key)).collect()
    }

    fn register(&mut self, key: &str) -> Result<u8, String> {
        let key = key.as_bytes();
        let bucket = self.bucket(key);
        if self.table[bucket] == UNUSED {
            if self.keys.len() == usize::from(UNUSED) {
                return Err(format!("layouts may name {UNUSED} keys at most"));
            }
            self.table[bucket] = self.keys.len() as u8;
            self.matchers[self.keys.len()] = KeyMatcher::of(key);
            self.keys.push(key.into());
        }
        Ok(self.table[bucket])
    }

    /// The bucket that holds `key`, or the free one where it would go. The length and the last
    /// eight bytes distinguish real keys, so the whole key is only ever compared, not hashed.
    #[inline(always)]
    fn bucket(&self, key: &[u8]) -> usize {
        let of_short_key = || key.last_chunk().map_or(0, |tail| u32::from_le_bytes(*tail).into());
        let tail = key.last_chunk().map_or_else(of_short_key, |tail| u64::from_le_bytes(*tail));
        let mixed = (tail ^ key.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut bucket = (mixed >> (64 - TABLE_BITS)) as usize;
        while self
            .keys
            .get(usize::from(self.table[bucket]))
            .is_some_and(|known| !same_text(known, key))
        {
            bucket = (bucket + 1) % self.table.len();
        }
        bucket
    }

    #[inline(always)]
    pub(super) fn slot(&self, key: &[u8]) -> Option<u8> {
        Some(self.table[self.bucket(key)]).filter(|&slot| slot != UNUSED)
    }

    /// The first layout whose marker is present, or else the first with the most keys present.
    #[inline]
    pub(super) fn choose(&self, present: u64) -> Option<usize> {
        self.resolved.iter().position(|layout| layout.markers & present != 0).or_else(|| {
            let known = self
                .resolved
                .iter()
                .enumerate()
                .filter(|(_, resolved)| resolved.any_key & present != 0);
            // A layout with its own markers is a variant of another layout, which has priority.
            let rank = |resolved: &Resolved| {
                (
                    resolved.markers != resolved.box_keys,
                    Reverse((resolved.any_key & present).count_ones()),
                )
            };
            known.min_by_key(|(_, layout)| rank(layout)).map(|(index, _)| index)
        })
    }

    pub fn all(&self) -> &[Resolved] {
        &self.resolved
    }
}
