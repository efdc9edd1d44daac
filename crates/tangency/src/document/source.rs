//! The text of a scene file, and of the `KEY=VALUE` settings given beside it.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result};
use crate::limits;

/// An excerpt marks at most this many bytes, since a marked stretch is not always shortened.
const LONGEST_MARK: usize = 100;

pub(crate) struct Source {
    pub(super) path: PathBuf,
    /// The folder that holds copies of the files that it names, if they are not read in their own places.
    pub(super) mirror: Option<PathBuf>,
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
            return Err(unreadable(
                &"this is not a regular file; name the scene's `.toml`",
            ));
        }
        if metadata.len() > limits::SCENE_BYTES {
            return Err(unreadable(&format!(
                "a scene file is at most {} MiB",
                limits::SCENE_BYTES >> 20
            )));
        }
        let text = std::fs::read_to_string(path).map_err(|cause| unreadable(&cause))?;
        Self::of_text(path, &text, overrides, None)
    }

    pub(crate) fn of_text(
        path: &Path,
        text: &str,
        overrides: &[&str],
        mirror: Option<&Path>,
    ) -> Result<Self> {
        if text.len() as u64 > limits::SCENE_BYTES {
            return Err(Error::input(format!(
                "a scene is at most {} MiB of text",
                limits::SCENE_BYTES >> 20
            )));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).to_owned();
        let mut source = Self {
            path: path.to_owned(),
            mirror: mirror.map(Path::to_owned),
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

    /// The line in which `span` begins, drawn with its place and a mark.
    pub(super) fn excerpt(&self, span: Range<usize>) -> Option<String> {
        let earlier = self.text.get(..span.start)?;
        let first = earlier.rfind('\n').map_or(0, |end| end + 1);
        let line = self.text[first..].lines().next().unwrap_or_default();
        let [start, end] = [span.start, span.end.min(span.start + LONGEST_MARK)]
            .map(|at| line.ceil_char_boundary(at - first));
        let snippet = Snippet::source(line).annotation(AnnotationKind::Primary.span(start..end));
        let snippet = match span.start > self.file_length {
            true => snippet.path("--set"),
            false => snippet
                .path(self.path.to_string_lossy())
                .line_start(earlier.matches('\n').count() + 1),
        };
        Some(Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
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

/// Where a folder of copies, the `mirror`, holds that of the file at `path`.
pub fn mirrored(mirror: &Path, path: &Path) -> PathBuf {
    let steps = path.components().map(|step| match step {
        Component::Normal(name) => name,
        Component::ParentDir => "_up".as_ref(),
        _ => "".as_ref(),
    });
    mirror.join(PathBuf::from_iter(steps))
}
