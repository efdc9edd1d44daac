//! Turns serde's messages into the terms of a scene file.

/// Says that `found` is not a known `what`, and suggests the nearest or lists them all.
pub(crate) fn unknown<S: AsRef<str>>(
    what: &str,
    found: &str,
    known: impl IntoIterator<Item = S>,
) -> String {
    let known: Vec<String> = known
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    let plain = found.to_lowercase();
    let likeness = |name: &String| {
        let name = name.to_lowercase();
        let extends =
            name.len().min(plain.len()) > 2 && (plain.contains(&name) || name.contains(&plain));
        strsim::normalized_damerau_levenshtein(&plain, &name) + if extends { 0.4 } else { 0.0 }
    };
    let nearest = known
        .iter()
        .map(|name| (likeness(name), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness >= 0.6 => {
            format!("unknown {what} `{found}`; did you mean `{name}`?")
        }
        Some(_) => format!(
            "unknown {what} `{found}`; choose from {}",
            listed(known.iter().map(|name| format!("`{name}`")), 30)
        ),
        None => format!("unknown {what} `{found}`; there is none to choose from"),
    }
}

/// The first `most` items, and how many more there are.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = impl ToString>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = items
        .take(most)
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    if more > 0 {
        format!("{shown} and {more} more")
    } else {
        shown
    }
}

pub(super) fn reword(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    for (prefix, what) in [("unknown field", "key"), ("unknown variant", "choice")] {
        if message.starts_with(prefix) {
            return unknown(what, names.next().unwrap_or_default(), names);
        }
    }
    if message.starts_with("missing field") {
        return format!("the key `{}` is missing", names.next().unwrap_or_default());
    }
    let mismatch = message
        .strip_prefix("invalid ")
        .and_then(|rest| rest.split_once(": "));
    let Some((found, expected)) = mismatch.and_then(|(_, rest)| rest.rsplit_once(", expected "))
    else {
        return message.to_owned();
    };
    let expected = match expected {
        "f32" | "f64" => "a number",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number from 0",
        "i32" | "i64" => "a whole number",
        "a sequence" if found == "map" => "a list, whose entries are headed with double brackets",
        "a sequence" => "a list",
        other if other.starts_with("struct ") || other == "a map" => "a table",
        other => other,
    };
    let found = match found {
        "map" => "a table",
        "sequence" => "a list",
        other => other,
    };
    format!("expected {expected}, found {found}")
}
