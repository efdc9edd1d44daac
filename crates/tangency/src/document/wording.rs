//! Lists and suggestions in messages.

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
