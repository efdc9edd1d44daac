//! Everything that a run writes.

mod checkpoint;
mod claim;
mod export;
mod folder;
mod frames;
mod identity;
pub mod names;
mod summary;
mod tables;

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use deformable_model::{Frame, Solver};

use crate::error::{Error, Result};
use crate::run::Outcome;
use crate::scene::Scene;
use checkpoint::Checkpoint;
pub use claim::Existing;
pub(crate) use claim::as_started;
use folder::Folder;
pub use folder::write_whole;
use frames::FrameWriter;
use tables::Tables;

/// Checkpoints come early as long as they take less than one part in this many of the run's time.
const CHEAP_CHECKPOINT: u32 = 50;

/// The summary keeps this many warnings.
const MOST_WARNINGS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Status {
    Done,
    Failed(String),
    /// Also what the summary says during the run, so that it is true after a kill.
    Interrupted,
}

pub(crate) struct Recorder<'a> {
    scene: &'a Scene,
    frames: FrameWriter,
    tables: Tables,
    /// As of the last frame written.
    last: Checkpoint,
    /// The frames that the checkpoint on disk covers.
    saved_frames: usize,
    next_checkpoint: Instant,
    folder: Folder,
}

impl<'a> Recorder<'a> {
    /// Puts `solver` at the checkpoint, if the run is resumed from one.
    pub(crate) fn open(
        scene: &'a Scene,
        solver: &mut dyn Solver,
        path: &Path,
        existing: Existing,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let last = claim::claim(scene, solver, &folder, existing, warnings)?;
        summary::write(
            &folder.file(names::SUMMARY),
            scene,
            solver.settings(),
            &last,
            &Status::Interrupted,
        )?;
        Ok(Self {
            scene,
            frames: FrameWriter::new(scene),
            tables: Tables::open(&folder, scene, &last.progress.table_bytes)?,
            saved_frames: last.progress.frame_times.len(),
            last,
            next_checkpoint: Instant::now(),
            folder,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.last.progress.frame_times.is_empty()
    }

    /// Of the last frame.
    pub(crate) fn time(&self) -> f64 {
        self.last.state.time
    }

    pub(crate) fn warn(&mut self, warning: String) {
        let warnings = &mut self.last.progress.warnings;
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Writes the frame that `solver` has just measured, after `seconds` of work.
    pub(crate) fn add(
        &mut self,
        frame: &Frame,
        solver: &mut dyn Solver,
        seconds: f64,
    ) -> Result<()> {
        let progress = &mut self.last.progress;
        self.frames.write(
            &self.folder.file(&names::frame(progress.frame_times.len())),
            frame,
        )?;
        progress.table_bytes = self.tables.add(self.scene, frame, &progress.table_bytes)?;
        progress.frame_times.push(frame.time);
        progress.solve_seconds += seconds;
        self.last.state = solver.checkpoint();
        if Instant::now() >= self.next_checkpoint {
            self.save()?;
            self.describe(solver, &Status::Interrupted)?;
        }
        Ok(())
    }

    /// A checkpoint reaches the disk only after all that it counts on.
    fn save(&mut self) -> Result<()> {
        let frames = self.last.progress.frame_times.len();
        if frames == self.saved_frames {
            return Ok(());
        }
        for path in (self.saved_frames..frames).map(|index| self.folder.file(&names::frame(index)))
        {
            let file = File::options().write(true).open(&path);
            file.and_then(|file| file.sync_data())
                .map_err(|cause| Error::unwritable(&path, cause))?;
        }
        let began = Instant::now();
        self.tables.sync()?;
        self.last.write(&self.folder.file(names::CHECKPOINT))?;
        self.saved_frames = frames;
        let interval = Duration::try_from_secs_f64(self.scene.output.checkpoint_interval.0)
            .unwrap_or(Duration::MAX);
        self.next_checkpoint = Instant::now() + interval.min(began.elapsed() * CHEAP_CHECKPOINT);
        Ok(())
    }

    fn describe(&self, solver: &dyn Solver, status: &Status) -> Result<()> {
        let frames = self
            .last
            .progress
            .frame_times
            .iter()
            .enumerate()
            .map(|(index, &time)| (time, names::frame(index)));
        let listed = write_whole(&self.folder.file(names::FRAME_LIST), |out| {
            mesh_formats::write_pvd(out, frames)
        });
        listed.and(summary::write(
            &self.folder.file(names::SUMMARY),
            self.scene,
            solver.settings(),
            &self.last,
            status,
        ))
    }

    /// Writes as much of the checkpoint, the exports and the summary as it can.
    pub(crate) fn close(mut self, solver: &dyn Solver, status: &Status) -> Result<Outcome> {
        let mut written = self.save();
        let progress = &self.last.progress;
        if *status == Status::Done {
            // An earlier, longer run may have been killed beyond this end.
            let later =
                (progress.frame_times.len()..).map(|index| self.folder.file(&names::frame(index)));
            written = written.and(
                later
                    .take_while(|path| path.exists())
                    .try_for_each(|path| folder::remove(&path)),
            );
        }
        if *status != Status::Interrupted {
            written = written.and(export::write(
                self.scene,
                &self.folder,
                &progress.frame_times,
            ));
        }
        let described = match (&written, status) {
            (Err(error), Status::Done) => self.describe(solver, &Status::Failed(error.to_string())),
            _ => self.describe(solver, status),
        };
        written.and(described).map(|()| Outcome {
            interrupted: *status == Status::Interrupted,
            frames: progress.frame_times.len(),
            steps: self.last.state.counters.steps,
            solve_seconds: progress.solve_seconds,
        })
    }
}
