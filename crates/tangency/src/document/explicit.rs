//! Values that are put into the tree as if the file gave them.

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Document, Key};

/// A key that is set to what an earlier release did without it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Explicit {
    pub(crate) key: Key,
    /// As TOML.
    pub(crate) value: String,
    /// What that release had among its settings in this place; null for nothing.
    pub(crate) recorded: Value,
}

impl<'a> Document<'a> {
    pub(crate) fn make_explicit(&mut self, keys: &'a [Explicit]) {
        for Explicit { key, value, .. } in keys {
            let slot = key
                .0
                .iter()
                .try_fold(&mut self.root, |node, step| match node.get_mut() {
                    DeValue::Array(items) => items.as_mut().get_mut(step.parse::<usize>().ok()?),
                    DeValue::Table(table) => Some(
                        table
                            .entry(Spanned::new(0..0, step.as_str().into()))
                            .or_insert(Spanned::new(0..0, DeValue::Table(DeTable::new()))),
                    ),
                    _ => None,
                });
            if let (Some(slot), Ok(value)) = (slot, DeValue::parse(value)) {
                *slot = Spanned::new(0..0, value.into_inner());
            }
        }
    }
}
