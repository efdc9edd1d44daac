//! The text of a scene file, and of the `KEY=VALUE` settings given beside it.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use crate::error::{Error, Excerpt, Result};
use crate::limits;

/// How many characters an excerpt shows of each part of a long line.
const EXCERPT_WIDTH: usize = 70;

pub(crate) struct Source {
    pub(super) path: PathBuf,
    /// The file, then one line for each override.
    text: String,
    file_length: usize,
    pub(super) overrides: Vec<Override>,
}

pub(super) struct Override {
    /// The line, after as many spaces as make its spans point into the whole text.
    pub(super) padded: String,
    /// The number of steps in its key.
    pub(super) depth: usize,
}

impl Source {
    pub(crate) fn open(path: &Path, overrides: &[&str]) -> Result<Self> {
        let unreadable =
            |cause: &dyn Display| Error::input(format!("cannot read {}: {cause}", path.display()));
        let metadata = std::fs::metadata(path).map_err(|cause| unreadable(&cause))?;
        if !metadata.is_file() {
            return Err(unreadable(&"this is not a regular file"));
        }
        if metadata.len() > limits::SCENE_BYTES {
            return Err(unreadable(&format!(
                "a scene file is at most {} MiB",
                limits::SCENE_BYTES >> 20
            )));
        }
        let text = std::fs::read_to_string(path).map_err(|cause| unreadable(&cause))?;
        let mut source = Self {
            path: path.to_owned(),
            file_length: text.len(),
            text,
            overrides: Vec::new(),
        };
        overrides
            .iter()
            .try_for_each(|setting| source.add_override(setting))?;
        Ok(source)
    }

    fn add_override(&mut self, setting: &str) -> Result<()> {
        let (key, value, depth) = split(setting).ok_or_else(|| {
            Error::input(format!(
                "`{setting}` is not a setting; write KEY=VALUE, such as time.step=0.01"
            ))
        })?;
        // A shell strips quotes, so what is no TOML value is taken as text.
        let is_text = !value.starts_with(['[', '{', '"', '\'']) && DeValue::parse(value).is_err();
        let value = if is_text {
            serde_json::Value::from(value).to_string()
        } else {
            value.to_owned()
        };
        let line = format!("\n{key}={value}");
        self.overrides.push(Override {
            padded: " ".repeat(self.text.len()) + &line,
            depth,
        });
        self.text += &line;
        Ok(())
    }

    pub(super) fn file(&self) -> &str {
        &self.text[..self.file_length]
    }

    pub(super) fn excerpt(&self, span: Range<usize>) -> Option<Excerpt> {
        let (earlier, later) = self.text.split_at_checked(span.start)?;
        let before = earlier.rsplit('\n').next()?.trim_start_matches('\u{feff}');
        let line = later.lines().next().unwrap_or_default();
        let (marked, after) = line.split_at_checked(span.len().min(line.len()))?;
        let (row, column) = (earlier.matches('\n').count(), before.chars().count());
        let origin = match span.start > self.file_length {
            true => "--set".to_owned(),
            false => format!("{}:{}:{}", self.path.display(), row + 1, column + 1),
        };
        let shown = |text: &str, skip| -> String {
            text.chars()
                .skip(skip)
                .take(EXCERPT_WIDTH)
                .map(|c| if c.is_control() { ' ' } else { c })
                .collect()
        };
        let before = shown(before, column.saturating_sub(EXCERPT_WIDTH));
        Some(Excerpt {
            origin,
            before,
            marked: shown(marked, 0),
            after: shown(after, 0),
        })
    }
}

/// The key, the value and the number of steps in the key. A quoted step may hold `=`.
fn split(setting: &str) -> Option<(&str, &str, usize)> {
    setting.match_indices('=').find_map(|(at, _)| {
        let (key, value) = (setting[..at].trim(), setting[at + 1..].trim());
        let probe = format!("{key} = 0");
        let table = DeValue::Table(DeTable::parse(&probe).ok()?.into_inner());
        let nested = std::iter::successors(Some(&table), |value| {
            Some(value.as_table()?.values().next()?.get_ref())
        });
        let depth = nested.count() - 1;
        (depth > 0 && !value.is_empty() && !setting.contains('\n')).then_some((key, value, depth))
    })
}
