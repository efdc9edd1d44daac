//! The scene file's keys, from its JSON Schema.

use std::fmt::Write;

use serde_json::Value;

const PREFACE: &str = "# Scene file reference

Every key of format 1. [Scenes](scenes.md) explains how they fit together. `cargo xtask docs` generates this page and
[the JSON Schema](scene.schema.json) from the code.
";

pub(super) fn page(schema: &Value) -> String {
    let mut page = PREFACE.to_owned();
    section(&mut page, "Scene", schema, schema, &mut Vec::new());
    page
}

/// Writes a table, and then each that it is the first to mention.
fn section(page: &mut String, name: &str, table: &Value, root: &Value, written: &mut Vec<String>) {
    write!(page, "\n## {}\n\n", title(name)).unwrap();
    if table["description"].is_string() {
        write!(page, "{}\n\n", description(table)).unwrap();
    }
    *page += "| Key | Value | Default | Meaning |\n|---|---|---|---|\n";
    let mut mentioned = Vec::new();
    let choices = items(&table["oneOf"]).filter_map(|choice| choice["properties"].as_object());
    for (key, entry) in table["properties"]
        .as_object()
        .into_iter()
        .chain(choices)
        .flatten()
    {
        let default = match &entry["default"] {
            _ if items(&table["required"]).any(|required| required == key) => "required".into(),
            Value::Null | Value::Object(_) => String::new(),
            Value::Array(list) if list.is_empty() => String::new(),
            value => format!("`{}`", value.to_string().replace(',', ", ")),
        };
        let choice = items(&table["oneOf"]).find(|choice| !choice["properties"][key].is_null());
        writeln!(
            page,
            "| `{key}` | {} | {default} | {} |",
            kind(entry, &mut mentioned),
            description(choice.unwrap_or(entry))
        )
        .unwrap();
    }
    for name in mentioned {
        if !written.contains(&name) {
            written.push(name.clone());
            section(page, &name, &root["definitions"][&name], root, written);
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn description(entry: &Value) -> String {
    entry["description"]
        .as_str()
        .unwrap_or_default()
        .replace('\n', " ")
}

/// `MotionKey` as `Motion key`.
fn title(name: &str) -> String {
    let letter = |(at, c): (usize, char)| {
        if at > 0 && c.is_uppercase() {
            format!(" {}", c.to_lowercase())
        } else {
            c.to_string()
        }
    };
    name.char_indices()
        .map(letter)
        .collect::<String>()
        .replace("Xpbd", "XPBD")
        .replace("Esp", "ESP")
        .replace("Ipc", "IPC")
}

fn kind(entry: &Value, mentioned: &mut Vec<String>) -> String {
    if let Some(name) = entry["$ref"]
        .as_str()
        .and_then(|path| path.strip_prefix("#/definitions/"))
    {
        mentioned.push(name.to_owned());
        return format!(
            "[{}](#{})",
            title(name),
            title(name).to_lowercase().replace(' ', "-")
        );
    }
    let mut choices: Vec<_> = items(&entry["enum"])
        .map(|word| format!("`{word}`"))
        .collect();
    choices.extend(
        ["anyOf", "allOf", "oneOf"]
            .iter()
            .flat_map(|key| items(&entry[key]))
            .map(|choice| kind(choice, mentioned)),
    );
    if !choices.is_empty() {
        return choices.join(" or ");
    }
    match entry["type"]
        .as_str()
        .or(entry["type"][0].as_str())
        .unwrap_or_default()
    {
        "array" if entry["minItems"].is_number() => format!(
            "{} × {}",
            entry["minItems"],
            kind(&entry["items"], mentioned)
        ),
        "array" => format!("list of {}", kind(&entry["items"], mentioned)),
        "object" => {
            let keys = entry["properties"].as_object().into_iter().flatten();
            keys.map(|(key, entry)| format!("`{key}`: {}", kind(entry, mentioned)))
                .collect::<Vec<_>>()
                .join(", ")
        }
        "number" if entry["exclusiveMinimum"] == 0 => "number > 0".into(),
        "number" if entry["minimum"] == 0 => "number ≥ 0".into(),
        "string" => "text".into(),
        other => other.into(),
    }
}
