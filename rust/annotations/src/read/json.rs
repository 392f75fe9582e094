//! JSON as Python's `json` module reads it, which is what pycocotools uses.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::value::RawValue;

/// Parses an object. If a key is repeated, its last value is used.
pub fn parse_object<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| {
        if !error.to_string().starts_with("duplicate field") {
            return Err(error);
        }
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
        T::deserialize(MapDeserializer::new(fields.into_iter()))
    })
}

/// Puts quotes around `NaN`, `Infinity` and `-Infinity`, which Python writes and JSON lacks.
pub fn quote_non_finite(text: &str) -> Cow<'_, str> {
    let (mut result, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'N' | b'I' | b'-' if !in_string && at >= copied => {
                let words = ["NaN", "Infinity", "-Infinity"];
                if let Some(word) = words.into_iter().find(|word| text[at..].starts_with(word)) {
                    result.extend([&text[copied..at], "\"", word, "\""]);
                    copied = at + word.len();
                }
            }
            _ => {}
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(result + &text[copied..]) }
}

/// Returns an error's message without its line and column.
pub fn cause(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().into()
}
