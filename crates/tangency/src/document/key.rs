use std::fmt::Display;

use serde_json::Value;

/// The way from the top of a scene file to one value: keys of tables and positions in arrays.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Key(pub(super) Vec<String>);

impl Key {
    /// From plain words joined by dots.
    pub(crate) fn new(dotted: &str) -> Self {
        Self(dotted.split('.').map(str::to_owned).collect())
    }

    pub(crate) fn join(&self, step: impl Display) -> Self {
        Self(self.0.iter().cloned().chain([step.to_string()]).collect())
    }

    /// This key's place in a JSON copy of the document, made if need be.
    pub(crate) fn slot<'a>(&self, root: &'a mut Value) -> &'a mut Value {
        self.0.iter().fold(root, |parent, step| {
            let index = step
                .parse::<usize>()
                .ok()
                .filter(|&index| parent.get(index).is_some());
            if index.is_none() && !parent.is_object() {
                *parent = Value::Null;
            }
            match index {
                Some(index) => &mut parent[index],
                None => &mut parent[step],
            }
        })
    }
}

/// A step of a key as TOML writes it.
pub(super) fn quoted(step: &str) -> String {
    let bare = !step.is_empty()
        && step
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if bare {
        step.to_owned()
    } else {
        format!("{step:?}")
    }
}
