use std::fmt::Display;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Serialize;
use tangency::file_names as names;
use tangency::{ErrorKind, Existing, Registry, Report, Runner, Scene};

use crate::arguments::{Check, Compare, Device, Picture, Run, Threads};
use crate::failure::{Failure, Result};
use crate::picture::{self, Results, View};
use crate::signals;
use crate::terminal::{self, Progress};

/// How long an interrupted comparison may take to end its step and report.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) fn run(arguments: &Run, registry: &Registry) -> Result {
    let device = match arguments.device {
        Device::Cpu => tangency::Device::Cpu,
        Device::Gpu => tangency::Device::Gpu,
    };
    let folder = arguments
        .out
        .clone()
        .unwrap_or_else(|| named_after(&arguments.scene, "out"));
    let existing = match (arguments.resume, arguments.overwrite) {
        (true, _) => Existing::Resume,
        (_, true) => Existing::Overwrite,
        _ => Existing::Refuse,
    };
    let runner = Runner::default();
    let (stopper, shown) = (runner.stopper(), folder.clone());
    signals::on_stop(move || match stopper.stop() {
        Ok(outcome) => interrupted(&shown, outcome.frames),
        Err(error) => error.into(),
    });
    on_threads(&arguments.threads, || {
        let (file, overrides) = (&arguments.scene, arguments.changes.overrides());
        let scene = match existing {
            Existing::Resume => Scene::load_to_resume(
                file,
                &Vec::from_iter(overrides.iter().map(String::as_str)),
                registry,
                &folder,
            )?,
            _ => load(file, &overrides, registry)?,
        }
        .with_device(device);
        terminal::tell(tangency::describe_bodies(&scene));
        let mut progress = Progress::new();
        let outcome = runner.run(&scene, &folder, existing, move |event| {
            progress.observe(event);
            ControlFlow::Continue(())
        });
        let has_ended = outcome.as_ref().map_or_else(
            |error| error.kind() == ErrorKind::Simulation,
            |outcome| !outcome.interrupted,
        );
        let drawn = if has_ended {
            picture::draw_run(&folder)
        } else {
            Ok(())
        };
        let stopped =
            |error, advice| Failure::Stopped(format!("{error}\n{}", kept(&folder, advice)));
        let outcome = outcome.map_err(|error| match error.kind() {
            ErrorKind::Input => error.into(),
            ErrorKind::Simulation => stopped(
                error,
                "mend the scene, or --resume with another step, solver or device",
            ),
            _ => stopped(error, "go on with --resume"),
        })?;
        if outcome.interrupted {
            return Err(interrupted(&folder, outcome.frames));
        }
        drawn.map_err(|cause| {
            Failure::Stopped(format!(
                "the run is complete, but its pictures are not: {cause}"
            ))
        })?;
        let (frames, steps, seconds) = (outcome.frames, outcome.steps, outcome.solve_seconds);
        terminal::print(format_args!(
            "{frames} frames in {} ({steps} steps, solved in {seconds:.2} s)\n",
            folder.display()
        ))
    })
}

fn kept(folder: &Path, advice: &str) -> String {
    format!("The frames so far are in {}; {advice}.", folder.display())
}

fn interrupted(folder: &Path, frames: usize) -> Failure {
    Failure::Interrupted(match frames > 0 {
        true => kept(folder, "go on with --resume"),
        false => "before the first frame".into(),
    })
}

pub(crate) fn check(arguments: &Check, registry: &Registry) -> Result {
    let (file, overrides) = (&arguments.file, arguments.changes.overrides());
    let report = match file
        .extension()
        .is_none_or(|extension| extension.eq_ignore_ascii_case("toml"))
    {
        true => Report::of_scene(&load(file, &overrides, registry)?)?,
        false if overrides.is_empty() => Report::of_mesh_file(file)?,
        false => {
            return Err(Failure::bad_input(
                "--set and --solver apply only to a scene file",
            ));
        }
    };
    print_report(&report, arguments.json)?;
    let faces = arguments
        .faces
        .clone()
        .unwrap_or_else(|| named_after(file, "defects.obj"));
    if faces
        .canonicalize()
        .is_ok_and(|faces| file.canonicalize().is_ok_and(|file| file == faces))
    {
        return Err(Failure::bad_input(
            "--faces names the file that is being checked",
        ));
    }
    match report.write_faces(&faces) {
        Ok(true) => terminal::tell(format_args!(
            "The offending faces are written to {}.",
            faces.display()
        )),
        Ok(false) => {}
        Err(cause) => terminal::warn(cause),
    }
    report
        .refusal
        .map_or(Ok(()), |refusal| Err(Failure::BadInput(refusal)))
}

pub(crate) fn compare(arguments: &Compare, registry: &Registry) -> Result {
    static STOP: AtomicBool = AtomicBool::new(false);
    signals::on_stop(|| {
        STOP.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        Failure::Interrupted("in the middle of a step, with nothing to report".into())
    });
    on_threads(&arguments.threads, || {
        let scene = load(&arguments.scene, &arguments.set, registry)?;
        scene.warnings().iter().for_each(terminal::warn);
        let mut progress = Progress::new();
        let comparison = tangency::compare(&scene, move |event| {
            progress.observe(event);
            match STOP.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })?;
        print_report(&comparison, arguments.json)?;
        match comparison.interrupted {
            true => Err(Failure::Interrupted(format!(
                "compared up to t = {} s",
                comparison.time
            ))),
            false => Ok(()),
        }
    })
}

pub(crate) fn picture(arguments: &Picture) -> Result {
    let &Picture {
        frame,
        width,
        azimuth,
        elevation,
        ..
    } = arguments;
    let results = Results::open(&arguments.dir)?;
    let view = View {
        width,
        azimuth,
        elevation,
        color: arguments.color.as_deref(),
        hidden: &arguments.hide,
        cut: arguments.cut,
    };
    let index = frame.unwrap_or(results.last_frame());
    let file = arguments
        .out
        .clone()
        .unwrap_or_else(|| Path::new(&names::frame(index)).with_extension("png"));
    match file
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .to_str()
    {
        Some("png") => picture::still(&results, index, &view, &file),
        Some("gif") if frame.is_none() => {
            picture::animation(&results, picture::MOST_FRAMES, &view, &file)
        }
        _ => Err(Failure::bad_input(
            "--out must end in .png, or in .gif without --frame",
        )),
    }?;
    terminal::print(format_args!("{}\n", file.display()))
}

fn load(path: &Path, overrides: &[String], registry: &Registry) -> Result<Scene> {
    Ok(Scene::load(
        path,
        &overrides.iter().map(String::as_str).collect::<Vec<_>>(),
        registry,
    )?)
}

/// A path in the working directory.
pub(crate) fn named_after(file: &Path, extension: &str) -> PathBuf {
    Path::new(file.file_name().unwrap_or_default()).with_extension(extension)
}

fn print_report(report: &(impl Display + Serialize), json: bool) -> Result {
    if json {
        terminal::print(format_args!("{}\n", serde_json::json!(report)))
    } else {
        terminal::print(report)
    }
}

fn on_threads(threads: &Threads, work: impl FnOnce() -> Result + Send) -> Result {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.threads.unwrap_or(0).into())
        .stack_size(8 << 20)
        .build();
    pool.map_err(|cause| Failure::Stopped(format!("cannot start threads: {cause}")))?
        .install(work)
}
