//! Classes are told apart by name, and keep the order of their ids.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::picture::{ExportedPicture, class_name};
use super::problems::{Note, Report};
use super::{NearbyMap, Plan, Target};

#[derive(Serialize)]
pub struct Class {
    /// The id of the class in the output.
    pub id: i64,
    pub name: String,
    pub boxes: usize,
    #[serde(skip)]
    pub keypoints: Vec<String>,
}

/// What the records say of a box's class.
#[derive(PartialEq, Eq, Hash)]
pub enum Label {
    Named(String, Option<i64>),
    OnlyId(i64),
}

#[derive(Default)]
struct Seen {
    boxes: usize,
    keypoints: Vec<String>,
}

impl Seen {
    fn add(&mut self, boxes: usize, keypoints: Vec<String>) {
        self.boxes += boxes;
        // Keep the greatest list, because which list comes first depends on thread timing.
        if (keypoints.len(), &keypoints) > (self.keypoints.len(), &self.keypoints) {
            self.keypoints = keypoints;
        }
    }
}

impl NearbyMap {
    fn contradicts(&self, label: &Label) -> bool {
        let Label::Named(text, Some(id)) = label else { return false };
        self.ids_by_text.get(text).map_or(self.names.contains_key(id), |own_id| own_id != id)
    }
}

#[derive(Default)]
pub struct Classes(IndexMap<Label, Seen>);

impl Classes {
    /// Counts a box. The number that this returns stands for its class until `finish`.
    pub fn add(&mut self, label: Label, keypoints: Vec<String>) -> usize {
        let entry = self.0.entry(label);
        let number = entry.index();
        entry.or_default().add(1, keypoints);
        number
    }

    /// The nearby map's names, if some box needs one and no box contradicts them.
    fn nearby_names<'a>(
        &self,
        plan: &'a Plan,
        report: &mut Report,
    ) -> Option<&'a BTreeMap<i64, String>> {
        let map = plan.nearby_map.as_ref()?;
        let is_contradicted = self.0.keys().any(|label| map.contradicts(label));
        report.log.count_note(Note::ContradictedMap, is_contradicted.into());
        let is_needed = self.0.keys().any(|label| matches!(label, Label::OnlyId(_)));
        (is_needed && !is_contradicted).then_some(&map.names)
    }

    /// Adds the named classes that have no box, and gives each object its class's position.
    pub fn finish<'a>(
        self,
        plan: &Plan,
        pictures: impl Iterator<Item = &'a mut ExportedPicture>,
        report: &mut Report,
    ) -> Vec<Class> {
        let nearby_names = self.nearby_names(plan, report);
        let mut by_name = IndexMap::<String, (BTreeSet<i64>, Seen)>::new();
        let mut number_of_label = Vec::new();
        for (label, Seen { boxes, keypoints }) in self.0 {
            let (name, id) = match label {
                Label::Named(name, id) => (name, id),
                Label::OnlyId(id) => {
                    let text = nearby_names.and_then(|names| names.get(&id));
                    let name =
                        text.and_then(|text| class_name(text.as_bytes(), boxes, plan, report));
                    report.log.count_note(Note::OnlyId, if name.is_none() { boxes } else { 0 });
                    (name.unwrap_or_else(|| id.to_string()), Some(id))
                }
            };
            let entry = by_name.entry(name);
            number_of_label.push(entry.index());
            let (ids, seen) = entry.or_default();
            ids.extend(id);
            seen.add(boxes, keypoints);
        }
        let mut rows = Vec::new();
        for (number, (name, (ids, Seen { boxes, keypoints }))) in by_name.into_iter().enumerate() {
            report.log.count_note(Note::SeveralIds, (ids.len() > 1).into());
            let id = plan.ids_by_text.get(&name).or(ids.first()).copied();
            rows.push((id, Some(number), Class { id: 0, name, boxes, keypoints }));
        }
        let mut positions = vec![0; rows.len()];
        let mut ids: BTreeSet<_> = rows.iter().filter_map(|row| row.0).collect();
        let mut names: BTreeSet<_> = rows.iter().map(|row| row.2.name.clone()).collect();
        for (&id, name) in plan.names.iter().chain(nearby_names).flatten() {
            let is_class = !name.is_empty() && (id, name.as_str()) != (0, "background");
            if is_class && !ids.contains(&id) && names.insert(name.clone()) {
                ids.insert(id);
                let class = Class { id, name: name.clone(), boxes: 0, keypoints: Vec::new() };
                rows.push((Some(id), None, class));
            }
        }
        rows.sort_by(|a, b| (a.0.is_none(), a.0, &a.2.name).cmp(&(b.0.is_none(), b.0, &b.2.name)));
        let ids_serve = ids.len() == rows.len() && ids.first().is_some_and(|&id| id >= 0);
        for (position, (id, number, class)) in rows.iter_mut().enumerate() {
            class.id = match *id {
                _ if plan.target == Target::Yolo => position as i64,
                Some(id) if ids_serve => id,
                _ => position as i64 + 1,
            };
            if let Some(number) = *number {
                positions[number] = position;
            }
        }
        pictures
            .flat_map(|picture| &mut picture.objects)
            .for_each(|object| object.class = positions[number_of_label[object.class]]);
        rows.into_iter().map(|row| row.2).collect()
    }
}
