//! One warning for many bodies.

use std::collections::BTreeMap;

use crate::document::wording::listed;

/// Items under their topics, which keep the order in which they first came up.
pub(super) struct Grouped<Topic, Item>(BTreeMap<Topic, (usize, Vec<Item>)>);

impl<Topic, Item> Default for Grouped<Topic, Item> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Topic: Ord, Item> Grouped<Topic, Item> {
    pub(super) fn add(&mut self, topic: Topic, item: Item) {
        let next = (self.0.len(), Vec::new());
        self.0.entry(topic).or_insert(next).1.push(item);
    }

    pub(super) fn describe(self, words: impl Fn(&Topic, &[Item]) -> String) -> Vec<String> {
        let mut groups: Vec<_> = self.0.into_iter().collect();
        groups.sort_by_key(|group| group.1.0);
        groups
            .iter()
            .map(|(topic, (_, items))| words(topic, items))
            .collect()
    }
}

/// Joins those of the form `body "name": text` that have the same text.
pub(super) fn merged(warnings: &[String]) -> Vec<String> {
    let mut groups = Grouped::default();
    for warning in warnings {
        let of_body = warning
            .strip_prefix("body \"")
            .and_then(|rest| rest.split_once("\": "));
        match of_body {
            Some((name, text)) => groups.add((true, text), format!("\"{name}\"")),
            None => groups.add((false, warning), String::new()),
        }
    }
    groups.describe(|&(of_bodies, text), names| match names {
        _ if !of_bodies => text.to_owned(),
        [name] => format!("body {name}: {text}"),
        _ => format!(
            "{} bodies ({}): {text}",
            names.len(),
            listed(names.iter(), 3)
        ),
    })
}
