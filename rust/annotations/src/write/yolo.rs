//! Ultralytics' layout: a text file for an image, and `data.yaml`.

use indexmap::IndexMap;

use super::Split;
use super::classes::Class;
use super::picture::{ExportedObject, ExportedPicture};

pub fn rows(picture: &ExportedPicture, classes: &[Class]) -> String {
    let (width, height) = (f64::from(picture.size.0), f64::from(picture.size.1));
    let row =
        |&ExportedObject { class, corners: [xmin, ymin, xmax, ymax], .. }: &ExportedObject| {
            let (x, y) = (xmin.midpoint(xmax) / width, ymin.midpoint(ymax) / height);
            let [x, y, w, h] =
                [x, y, (xmax - xmin) / width, (ymax - ymin) / height].map(|value| value as f32);
            format!("{} {x} {y} {w} {h}\n", classes[class].id)
        };
    picture.objects.iter().map(row).collect()
}

pub fn data(splits: &[Split], classes: &[Class]) -> String {
    let mut folders = IndexMap::<_, Vec<_>>::new();
    for Split { folder, yolo_key, .. } in splits {
        folders.entry(yolo_key).or_default().push(quoted(&format!("images/{folder}")));
    }
    let mut text = String::new();
    for (key, paths) in folders {
        text += &match &paths[..] {
            [path] => format!("{key}: {path}\n"),
            _ => format!("{key}: [{}]\n", paths.join(", ")),
        };
    }
    text += &format!("nc: {}\n", classes.len());
    text += if classes.is_empty() { "names: {}\n" } else { "names:\n" };
    text.extend(classes.iter().map(|class| format!("  {}: {}\n", class.id, quoted(&class.name))));
    text
}

/// Quotes a YAML string, so that `no` and `1.0` stay text. Characters that YAML forbids or folds
/// are escaped.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' => character.into(),
        _ if character.is_alphanumeric() => character.into(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
