//! The frames of an animated obstacle.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mesh_formats::PointCache;

use crate::limits;

pub(super) struct Frames {
    pub(super) poses: Vec<Vec<[f64; 3]>>,
    /// Frames of the animation from one pose to the next.
    pub(super) stride: f64,
}

/// A numbered series of files, such as `walk_0001.obj`.
pub(super) struct Sequence(pub(super) Vec<PathBuf>);

pub(super) fn is_cache(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("pc2"))
}

pub(super) fn read(path: &Path, vertices: usize) -> Result<Frames, String> {
    let check = |path: &Path, found: usize, poses: usize| {
        if found != vertices {
            return Err(format!(
                "{} has {found} vertices, but the mesh has {vertices}",
                path.display()
            ));
        }
        if poses.saturating_mul(vertices) > limits::ANIMATED_POSITIONS {
            return Err(format!(
                "vertices times frames is above the limit of {}",
                limits::ANIMATED_POSITIONS
            ));
        }
        Ok(())
    };
    if is_cache(path) {
        let cache = PointCache::read(path).map_err(|error| error.to_string())?;
        check(path, cache.samples[0].len(), cache.samples.len())?;
        return Ok(Frames {
            poses: cache.samples,
            stride: cache.frames_per_sample,
        });
    }
    let Sequence(files) = Sequence::find(path)?;
    let poses = files.iter().map(|file| {
        let pose = mesh_formats::read(file)
            .map_err(|error| error.to_string())?
            .positions;
        check(file, pose.len(), files.len()).map(|()| pose)
    });
    Ok(Frames {
        poses: poses.collect::<Result<_, _>>()?,
        stride: 1.0,
    })
}

impl Sequence {
    pub(super) fn find(path: &Path) -> Result<Self, String> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (prefix, first, suffix) = split(&name).ok_or_else(|| {
            format!("`{name}` is neither a .pc2 file nor a numbered name such as walk_####.obj")
        })?;
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let entries =
            std::fs::read_dir(folder).map_err(|cause| format!("{}: {cause}", folder.display()))?;
        let mut files = BTreeMap::new();
        for file in entries.flatten().map(|entry| entry.path()) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let number = name
                .strip_prefix(prefix)
                .and_then(|rest| rest.strip_suffix(suffix)?.parse::<u64>().ok());
            let Some(number) = number.filter(|&number| number >= first.unwrap_or(0)) else {
                continue;
            };
            if files.insert(number, file.clone()).is_some() {
                return Err(format!(
                    "two files of the sequence have the number {number}"
                ));
            }
        }
        let lowest = *files
            .keys()
            .next()
            .ok_or_else(|| format!("no file matches {}", path.display()))?;
        match files
            .keys()
            .zip(first.unwrap_or(lowest)..=u64::MAX)
            .find(|&(&found, due)| found != due)
        {
            Some((_, due)) => Err(format!("frame {due} of the sequence is missing")),
            None => Ok(Self(files.into_values().collect())),
        }
    }
}

/// What precedes the number, the number itself unless it is a placeholder, and what follows.
fn split(name: &str) -> Option<(&str, Option<u64>, &str)> {
    let stem = &name[..name.rfind('.')?];
    if let Some((prefix, format)) = stem.rsplit_once('%')
        && let Some(rest) = format
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix('d')
    {
        return Some((prefix, None, &name[stem.len() - rest.len()..]));
    }
    let last_run = |member: fn(char) -> bool| {
        let end = stem.rfind(member)? + 1;
        let prefix = stem[..end].trim_end_matches(member);
        Some((prefix, stem[prefix.len()..end].parse().ok(), &name[end..]))
    };
    last_run(|c| c == '#' || c == '*').or_else(|| last_run(|c| c.is_ascii_digit()))
}
