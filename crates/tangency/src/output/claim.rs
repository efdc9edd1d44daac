//! Deciding what becomes of the files that an output folder already holds.

use std::path::{Path, PathBuf};

use deformable_model::Solver;

use super::checkpoint::{Checkpoint, Progress};
use super::folder::{Folder, name_of, remove};
use super::identity::Identity;
use super::names;
use super::summary::Earlier;
use crate::document::wording::listed;
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::scene::{Defaults, Scene};

/// What to do with an output folder that is not empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Existing {
    /// Fail.
    #[default]
    Refuse,
    /// Go on from its checkpoint, or from the start if it has none.
    Resume,
    /// Remove an earlier run's files, and no others.
    Overwrite,
}

/// `scene` under the defaults that the run in `folder` was started with, if that is to be resumed and
/// they were others.
pub(crate) fn as_started(
    scene: &Scene,
    folder: &Path,
    existing: Existing,
) -> Result<Option<Scene>> {
    if existing != Existing::Resume {
        return Ok(None);
    }
    stored_defaults(folder)
        .filter(|&defaults| defaults != scene.defaults)
        .map(|defaults| scene.under(defaults))
        .transpose()
}

fn stored_defaults(folder: &Path) -> Option<Defaults> {
    let of_checkpoint = Checkpoint::read(&folder.join(names::CHECKPOINT)).ok();
    let identity = (of_checkpoint.map(|checkpoint| checkpoint.identity))
        .or_else(|| Earlier::read(&folder.join(names::SUMMARY)).identity);
    Some(identity?.defaults)
}

impl Scene {
    /// Like [`load`](Self::load), to resume the run in `folder`. If that began before shells were sewn, they need not be fit for it.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn load_to_resume(
        path: &Path,
        overrides: &[&str],
        registry: &Registry,
        folder: &Path,
    ) -> Result<Self> {
        Self::load(path, overrides, registry).or_else(|error| match stored_defaults(folder) {
            Some(defaults) if defaults != Defaults::PRESENT => {
                Self::load_unsewn(path, overrides, registry)
            }
            _ => Err(error),
        })
    }
}

/// Makes `folder` ready for frames, and puts `solver` where they begin. Nothing is removed until all
/// checks have passed.
pub(super) fn claim(
    scene: &Scene,
    solver: &mut dyn Solver,
    folder: &Folder,
    existing: Existing,
    warnings: &mut Vec<String>,
) -> Result<Checkpoint> {
    let (identity, shown) = (Identity::of(scene), folder.path.display());
    let earlier = Earlier::read(&folder.file(names::SUMMARY));
    let (mut ours, others) = folder.contents(&earlier.export_stems)?;
    let mut start = Checkpoint {
        identity,
        progress: Progress::default(),
        state: solver.state(),
    };
    match existing {
        Existing::Refuse if ours.is_empty() && others.is_empty() => return Ok(start),
        Existing::Refuse => {
            return Err(Error::input(format!(
                "{shown} is not empty; give --resume to go on, --overwrite to replace its results, or another --out"
            )));
        }
        Existing::Overwrite => protect_inputs(scene, &ours)?,
        Existing::Resume => {
            resume(&mut start, solver, folder, &earlier, &ours)?;
            let [was, is] =
                [&earlier.settings, &scene.settings].map(|settings| &settings["solver"]["kind"]);
            if start.state.time > 0.0 && was.is_string() && was != is {
                warnings.push(format!(
                    "solver.kind was {was} up to t = {} s, and is {is} from there",
                    start.state.time
                ));
            }
            // Frames past the checkpoint stay if they will come out the same.
            let repeats = earlier
                .identity
                .is_some_and(|earlier| earlier.stepping == start.identity.stepping);
            let stale = |index| !repeats && index >= start.progress.frame_times.len();
            ours.retain(|path| {
                let name = name_of(path);
                let derived = names::PICTURES.contains(&name) || !names::is_ours(name);
                derived
                    || name.starts_with(names::PARTIAL)
                    || names::frame_index(name).is_some_and(stale)
            });
        }
    }
    protect_exports(scene, &others)?;
    if !others.is_empty() {
        let names = listed(
            others
                .iter()
                .map(|path| path.file_name().unwrap_or_default().display()),
            5,
        );
        warnings.push(format!(
            "the output folder also holds other files, which are left alone: {names}"
        ));
    }
    // The checkpoint goes first and the summary last, so that a kill in between misleads no resume.
    ours.sort_by_key(|path| {
        (
            name_of(path) != names::CHECKPOINT,
            name_of(path) == names::SUMMARY,
        )
    });
    ours.iter().try_for_each(|path| remove(path))?;
    Ok(start)
}

fn resume(
    start: &mut Checkpoint,
    solver: &mut dyn Solver,
    folder: &Folder,
    earlier: &Earlier,
    ours: &[PathBuf],
) -> Result<()> {
    let refuse = |cause: String| {
        Error::input(format!(
            "cannot resume in {}: {cause}. Give --overwrite or another --out",
            folder.path.display()
        ))
    };
    let path = folder.file(names::CHECKPOINT);
    let checkpoint = path.exists().then(|| Checkpoint::read(&path)).transpose()?;
    match checkpoint
        .as_ref()
        .map(|checkpoint| &checkpoint.identity)
        .or(earlier.identity.as_ref())
    {
        Some(identity) => {
            if let Some(part) = start.identity.first_difference(identity) {
                return Err(refuse(format!(
                    "it holds another scene, which differs in {part}; only time, solver and output settings may change"
                )));
            }
        }
        None if ours
            .iter()
            .all(|path| name_of(path).starts_with(names::PARTIAL)) => {}
        None => {
            return Err(refuse(
                "it holds results, but no checkpoint or summary that says of which scene".into(),
            ));
        }
    }
    let Some(Checkpoint {
        progress, state, ..
    }) = checkpoint
    else {
        return Ok(());
    };
    let frames = (0..progress.frame_times.len()).map(|index| (names::frame(index), 1));
    for (name, length) in frames.chain(progress.table_bytes.clone()) {
        if !folder
            .file(&name)
            .metadata()
            .is_ok_and(|file| file.len() >= length)
        {
            return Err(refuse(format!(
                "{name} is missing or shorter than at the checkpoint"
            )));
        }
    }
    solver
        .restore(&state)
        .map_err(|cause| refuse(cause.to_string()))?;
    (start.progress, start.state) = (progress, state);
    Ok(())
}

fn protect_inputs(scene: &Scene, ours: &[PathBuf]) -> Result<()> {
    let inputs: Vec<_> = scene
        .inputs
        .iter()
        .flat_map(|input| input.canonicalize())
        .collect();
    match ours
        .iter()
        .find(|path| path.canonicalize().is_ok_and(|path| inputs.contains(&path)))
    {
        Some(path) => Err(Error::input(format!(
            "--overwrite would remove {}, which the scene reads",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn protect_exports(scene: &Scene, others: &[PathBuf]) -> Result<()> {
    let stems = if scene.output.export.is_empty() {
        Vec::new()
    } else {
        super::export::stems(scene)
    };
    let among_exports = |path: &Path| {
        path.parent()
            .is_some_and(|folder| name_of(folder) == names::EXPORTS)
    };
    match others
        .iter()
        .find(|path| among_exports(path) && names::is_export(name_of(path), &stems))
    {
        Some(path) => Err(Error::input(format!(
            "an export would replace {}, which no run wrote; move it",
            path.display()
        ))),
        None => Ok(()),
    }
}
