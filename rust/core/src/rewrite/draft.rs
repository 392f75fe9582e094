//! A payload with some features replaced. All the others keep their bytes and their order.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use tfrecord::example::{
    Entry, List, Malformed, Values, Wire, delimited_tag, encode_entry, encode_field, for_each_entry,
};

pub struct Draft<'a> {
    payload: &'a [u8],
    entries: Vec<Entry<'a>>,
    /// Most records need no edit, so their keys are never sorted.
    by_key: OnceCell<BTreeMap<&'a [u8], &'a [u8]>>,
    replaced: BTreeMap<Vec<u8>, Values>,
}

impl<'a> Draft<'a> {
    pub fn parse(payload: &'a [u8]) -> Result<Self, Malformed> {
        let mut entries = Vec::with_capacity(32);
        for_each_entry(payload, |entry| entries.push(entry))?;
        // Such a feature hides any later feature with the same key, and an edit would expose the
        // hidden one.
        if entries.iter().any(|entry| List::has_unknown_kind(entry.value)) {
            return Err(Malformed);
        }
        Ok(Self { payload, entries, by_key: OnceCell::new(), replaced: BTreeMap::new() })
    }

    /// Returns the features by key. If a key is repeated, its last value is used.
    fn by_key(&self) -> &BTreeMap<&'a [u8], &'a [u8]> {
        self.by_key
            .get_or_init(|| self.entries.iter().map(|entry| (entry.key, entry.value)).collect())
    }

    /// Each stored key with its serialised feature.
    pub fn stored(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        self.by_key().iter().map(|(&key, &feature)| (key, feature))
    }

    /// The list under `key`, with the edits so far.
    pub fn get(&self, key: &[u8]) -> Option<Values> {
        let stored = || Values::copied_from(List::parse(self.by_key().get(key)?));
        self.replaced.get(key).cloned().or_else(stored)
    }

    pub fn set(&mut self, key: &[u8], values: Values) {
        self.replaced.insert(key.to_vec(), values);
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut features = Vec::with_capacity(self.payload.len());
        let mut written = BTreeSet::new();
        let new = self.replaced.keys().map(|key| Entry { key, value: &[] });
        for Entry { key, value } in self.entries.iter().copied().chain(new) {
            match self.replaced.get(key) {
                None => encode_entry(&mut features, key, value),
                Some(values) if written.insert(key) => {
                    encode_entry(&mut features, key, &values.encode())
                }
                Some(_) => {}
            }
        }
        let mut payload = Vec::with_capacity(features.len() + 8);
        encode_field(&mut payload, 1, &features);
        // Feature lists and unknown fields follow unchanged. The payload parsed, so this does too.
        let mut wire = Wire(self.payload);
        while !wire.is_empty() {
            let field = wire.0;
            if wire.accept(delimited_tag(1)) {
                let Ok(_) = wire.message() else { break };
            } else {
                let Ok(_) = wire.skip_field() else { break };
                payload.extend(&field[..field.len() - wire.0.len()]);
            }
        }
        payload
    }
}
