//! Physical groups. Gmsh numbers and names them per dimension, so two may go by the same word.

use std::collections::{BTreeMap, BTreeSet};

use super::{Key, Reader, Version};
use crate::error::Result;
use crate::read::cursor::{Encoding, parse_integer, text};

const DIMENSIONS: [&str; 4] = ["point", "curve", "surface", "volume"];

/// The names that each group is listed under, and the choices for each ambiguous word.
#[derive(Default)]
struct Naming {
    names: BTreeMap<Key, Vec<String>>,
    ambiguous: BTreeMap<String, Vec<String>>,
}

impl Reader<'_> {
    /// This section is text even in a binary file.
    pub(super) fn physical_names(&mut self) -> Result<()> {
        let encoding = std::mem::replace(&mut self.cursor.encoding, Encoding::Text);
        for _ in 0..self.cursor.text_count("names", 4)? {
            let first = self.int("a dimension")?;
            // Version 2.0 gives no dimension.
            let (dimensions, tag) = match parse_integer(self.cursor.clone().word_in_line()) {
                Some(_) => (first..=first, self.int("a physical tag")?),
                None => (0..=3, first),
            };
            let name = text(self.cursor.line());
            let name = name.trim_matches('"');
            for dimension in dimensions.filter(|_| !name.is_empty()) {
                self.names.insert((dimension, tag.abs()), name.to_owned());
            }
        }
        self.cursor.encoding = encoding;
        Ok(())
    }

    pub(super) fn label(&mut self) -> Result<()> {
        let runs = std::mem::take(&mut self.runs);
        let owners: BTreeSet<Key> = runs.iter().map(|&(owner, _)| owner).collect();
        let groups = owners.iter().flat_map(|&owner| self.groups_of(owner));
        let naming = self.naming(&groups.collect());
        for (owner, elements) in runs {
            for group in self.groups_of(owner) {
                for name in &naming.names[&group] {
                    self.builder.label(name, elements.clone())?;
                }
            }
        }
        self.builder.mesh.ambiguous_names = naming.ambiguous;
        Ok(())
    }

    fn groups_of(&self, owner @ (dimension, tag): Key) -> Vec<Key> {
        let tags = match self.version >= Version::V40 {
            true => self.entities.get(&owner).map_or(&[][..], Vec::as_slice),
            false => &[tag],
        };
        // A negative tag only says that the entity is reversed in its group.
        tags.iter().map(|tag| (dimension, tag.abs())).collect()
    }

    fn naming(&self, groups: &BTreeSet<Key>) -> Naming {
        let mesh = &self.builder.mesh;
        let counts = [
            mesh.segments.len(),
            mesh.polygons.len(),
            mesh.tetrahedra.len(),
        ];
        let highest = counts
            .iter()
            .rposition(|&count| count > 0)
            .map_or(0, |i| i as i64 + 1);
        let word = |group: &Key| {
            self.names
                .get(group)
                .cloned()
                .unwrap_or_else(|| group.1.to_string())
        };
        let mut meanings: BTreeMap<String, BTreeSet<Key>> = BTreeMap::new();
        for group in groups {
            meanings.entry(word(group)).or_default().insert(*group);
        }
        // The number of a named boundary must not pass for that of the body.
        for &(dimension, tag) in groups {
            if groups.contains(&(highest, tag)) && !self.names.contains_key(&(highest, tag)) {
                meanings
                    .entry(tag.to_string())
                    .or_default()
                    .insert((dimension, tag));
            }
        }
        let dimensions = |meant: &BTreeSet<Key>| {
            [meant.first(), meant.last()].map(|group| group.map(|group| group.0))
        };
        let shared = |word: &str| matches!(dimensions(&meanings[word]), [low, high] if low != high);
        let own_name = |group: &Key| {
            let mut name = word(group);
            if shared(&name) {
                name = format!("{} {name}", DIMENSIONS[group.0.clamp(0, 3) as usize]);
                while meanings.contains_key(&name) {
                    name.push('\'');
                }
            }
            name
        };
        let mut naming = Naming::default();
        for group in groups {
            naming.names.insert(*group, vec![own_name(group)]);
        }
        for (word, meant) in meanings.iter().filter(|(word, _)| shared(word)) {
            // One name for a face, its curves and its points is the usual way to mark a boundary.
            if meant
                .iter()
                .all(|group| group.0 < highest && self.names.contains_key(group))
            {
                for group in meant {
                    naming.names.entry(*group).or_default().push(word.clone());
                }
            } else {
                let mut choices: Vec<_> = meant.iter().map(own_name).collect();
                choices.dedup();
                naming.ambiguous.insert(word.clone(), choices);
            }
        }
        naming
    }
}
