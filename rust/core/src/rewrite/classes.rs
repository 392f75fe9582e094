//! Renames, renumbers and removes classes.

use serde_json::{Value, json};

use super::changes::{Change, text_value};
use super::edit::{Edits, Work};
use crate::layout::Role;
use crate::summary::{Objects, SkipReason, Text};
use tfrecord::example::{Kind, Values};

pub fn drop_classes(work: &mut Work, edits: &Edits) {
    let dropped = |class: (Option<i64>, Option<&[u8]>)| match class {
        (_, Some(text @ [_, ..])) => edits.dropped_texts.contains(text).then(|| text_value(text)),
        (id, _) => id.filter(|id| edits.dropped_ids.contains(id)).map(Value::from),
    };
    let classes: Vec<_> = work.record.classes().map(dropped).collect();
    if classes.iter().all(Option::is_none) {
        return;
    }
    match Objects::of(work.record) {
        Ok(objects) => work.keep_only(&objects, classes.iter().map(Option::is_none).collect()),
        Err(reason) => return work.skipped.push(("drop-class", reason)),
    }
    for (index, class) in classes.into_iter().enumerate() {
        work.changes
            .extend(class.map(|old| Change::new("drop-class", Some(index), old, Value::Null)));
    }
}

pub fn reclassify(work: &mut Work, edits: &Edits) {
    let mut texts: Vec<&[u8]> = work.record.view.list(Role::Text).bytes().collect();
    let before = work.changes.len();
    for (index, text) in texts.iter_mut().enumerate() {
        if let Some(new) = edits.renames.get(*text).filter(|&new| new != text) {
            let (old, shown) = (text_value(text), text_value(new));
            work.changes.push(Change::new("rename-class", Some(index), old, shown));
            *text = new;
        }
    }
    if work.changes.len() > before {
        work.set(Role::Text, Values::Bytes(texts.iter().map(|text| text.to_vec()).collect()));
    }
    if !(edits.ids_by_text.is_empty() && edits.ids_by_id.is_empty()) {
        relabel(work, edits, &texts);
    }
}

pub fn relabel(work: &mut Work, edits: &Edits, texts: &[&[u8]]) {
    let Some(key) = work.layout.key(Role::Label) else { return };
    let list = work.record.view.list(Role::Label);
    let stored: Vec<_> = list.ints().collect();
    let wanted = (0..texts.len().max(stored.len())).map(|at| {
        let new = match texts.get(at) {
            Some(text @ [_, ..]) => edits.ids_by_text.get(*text),
            _ => stored.get(at).and_then(|id| edits.ids_by_id.get(id)),
        };
        new.or(stored.get(at)).copied()
    });
    // A text that has no id, new or old, leaves no complete list to write.
    let Some(wanted) = wanted.collect::<Option<Vec<_>>>() else { return };
    if wanted == stored {
        return;
    }
    let longest = if list.kind() == Kind::Int64 { stored.len() } else { list.count() };
    if !texts.is_empty() && (texts.len() != work.record.count || texts.len() < longest) {
        let uneven = work.layout.key(Role::Text).filter(|_| texts.len() != work.record.count);
        let reason = SkipReason::List(Text::new(uneven.unwrap_or(key).as_bytes()));
        return work.skipped.push(("relabel", reason));
    }
    for (index, new) in wanted.iter().enumerate().filter(|&(at, new)| stored.get(at) != Some(new)) {
        work.changes.push(Change::new(
            "relabel",
            Some(index),
            json!(stored.get(index)),
            json!(new),
        ));
    }
    work.set(Role::Label, Values::Ints(wanted));
}
