//! The `checkpoint` file: a signature line, a line of JSON, the solver's numbers as little-endian
//! `f64`, and the CRC-32 of all that.

use std::collections::BTreeMap;
use std::path::Path;

use deformable_model::State;
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::mesh_errors::MeshErrors;
use crate::error::{Error, Result};
use crate::files::write_durably;

const SIGNATURE: &str = "tangency checkpoint ";
const VERSION: &str = "1";

/// What a run has written up to one of its frames.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Progress {
    pub(super) frame_times: Vec<f64>,
    pub(super) table_bytes: BTreeMap<String, u64>,
    pub(super) solve_seconds: f64,
    pub(super) warnings: Vec<String>,
    #[serde(default)]
    pub(super) mesh_errors: MeshErrors,
}

pub(super) struct Checkpoint {
    pub(super) identity: Identity,
    pub(super) progress: Progress,
    /// At the last frame.
    pub(super) state: State,
}

#[derive(Deserialize, Serialize)]
struct Header {
    identity: Identity,
    progress: Progress,
    time: f64,
    vertices: usize,
    extra_lengths: BTreeMap<String, usize>,
    steps: u64,
    iterations: u64,
    retries: u64,
}

impl Checkpoint {
    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let State {
            time,
            positions,
            velocities,
            extra,
            counters,
            ..
        } = &self.state;
        let header = serde_json::json!(Header {
            identity: self.identity.clone(),
            progress: self.progress.clone(),
            time: *time,
            vertices: positions.len(),
            extra_lengths: extra
                .iter()
                .map(|(name, values)| (name.clone(), values.len()))
                .collect(),
            steps: counters.steps,
            iterations: counters.iterations,
            retries: counters.retries,
        });
        let mut bytes = format!("{SIGNATURE}{VERSION}\n{header}\n").into_bytes();
        let numbers = positions
            .iter()
            .chain(velocities)
            .flatten()
            .chain(extra.values().flatten());
        numbers.for_each(|number| bytes.extend(number.to_le_bytes()));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        write_durably(path, |out| out.write_all(&bytes))
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| cause.to_string());
        bytes.and_then(|bytes| Self::parse(&bytes)).map_err(|cause| {
            Error::input(format!(
                "cannot resume from {}: {cause}. The frames are untouched. Remove that file to resume from the start",
                path.display()
            ))
        })
    }

    fn parse(bytes: &[u8]) -> std::result::Result<Self, String> {
        let damaged = || "it is damaged".to_owned();
        let (content, sum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(content).to_le_bytes() != *sum {
            return Err(damaged());
        }
        let mut parts = content.splitn(3, |&byte| byte == b'\n');
        let mut next = || parts.next().ok_or_else(damaged);
        let version = next()?
            .strip_prefix(SIGNATURE.as_bytes())
            .ok_or_else(damaged)?;
        if version != VERSION.as_bytes() {
            return Err(format!(
                "its version is {}, and this program reads {VERSION}",
                version.escape_ascii()
            ));
        }
        let header: Header = serde_json::from_slice(next()?).map_err(|_| damaged())?;
        let mut numbers = next()?.as_chunks().0;
        let mut take = |count: usize| -> std::result::Result<Vec<f64>, String> {
            let taken = numbers.split_off(..count).ok_or_else(damaged)?;
            Ok(taken.iter().copied().map(f64::from_le_bytes).collect())
        };
        let mut state = State::default();
        state.time = header.time;
        state.positions = take(header.vertices.saturating_mul(3))?
            .as_chunks()
            .0
            .to_vec();
        state.velocities = take(header.vertices.saturating_mul(3))?
            .as_chunks()
            .0
            .to_vec();
        for (name, length) in header.extra_lengths {
            state.extra.insert(name, take(length)?);
        }
        let counters = &mut state.counters;
        (counters.steps, counters.iterations, counters.retries) =
            (header.steps, header.iterations, header.retries);
        Ok(Self {
            identity: header.identity,
            progress: header.progress,
            state,
        })
    }
}
