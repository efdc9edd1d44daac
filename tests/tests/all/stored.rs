//! Scenes and checkpoints that a release stored open in every later one. Never rewrite those files.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tangency::{Existing, Registry, Scene};
use tangency_tests::{Output, SOLVERS, assert_mentions};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("stored/format-1")
        .join(name)
}

fn copy_of(run: &str) -> Output {
    let out = Output::default();
    fs::create_dir(out.path()).unwrap();
    for file in fs::read_dir(stored(run)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), out.path().join(file.file_name())).unwrap();
    }
    out
}

/// The scene leaves to their defaults all the keys that have changed since, and `continued.vtu` is
/// the last frame that the release itself went on to.
#[test]
fn a_run_goes_on_under_the_defaults_that_it_was_started_with() {
    for solver in SOLVERS {
        let resume = |out: &Output, setting: &str| {
            let settings = [&format!("solver.kind={solver}"), setting];
            let scene = Scene::load(
                stored("defaults/scene.toml"),
                &settings,
                &Registry::default(),
            );
            tangency::run(&scene.unwrap(), out.path(), Existing::Resume, |_| {
                ControlFlow::Continue(())
            })
        };
        let (out, fresh) = (copy_of(&format!("defaults/{solver}")), Output::default());
        let refusal = resume(&out, "body.crate.friction=0.7")
            .unwrap_err()
            .to_string();
        assert_mentions(&refusal, &["differs in the settings of body \"crate\""]);
        // The second resume starts from a checkpoint of this release.
        for duration in ["time.duration=0.12", "time.duration=0.24"] {
            resume(&out, duration).unwrap();
        }
        resume(&fresh, "time.duration=0.24").unwrap();

        let expected =
            mesh_formats::read(stored(&format!("defaults/{solver}-continued.vtu"))).unwrap();
        let error = |out: &Output, body: &str| {
            let [found, expected] =
                [&out.last_frame(), &expected].map(|frame| out.positions(frame, body));
            let distances = found
                .iter()
                .zip(expected)
                .map(|(found, expected)| found.distance(expected));
            distances.fold(0.0, f64::max)
        };
        for body in ["crate", "flag", "pad", "cork", "band", "bob"] {
            // XPBD damped a pendulum then.
            let allowed = if (solver, body) == ("xpbd", "bob") {
                4e-3
            } else {
                3e-4
            };
            assert!(
                error(&out, body) < allowed,
                "{solver} {body}: {}",
                error(&out, body)
            );
        }
        assert!(error(&fresh, "crate") > 0.02, "{solver}");
        assert_eq!(out.summary()["settings"]["plane"][0]["friction"], 0.0);
        assert_mentions(
            &out.warnings(),
            &["started with", "plane.floor.friction = 0.0"],
        );
    }
}

#[test]
fn each_checkpoint_resumes_on_each_solver_and_goes_on_as_it_was_moving() {
    for (writer, reader) in SOLVERS
        .into_iter()
        .flat_map(|writer| SOLVERS.map(|reader| (writer, reader)))
    {
        let out = copy_of(writer);
        let settings = [
            &format!("solver.kind={reader}"),
            "time.duration=0.042",
            "time.fps=500",
        ];
        let scene = Scene::load(stored("scene.toml"), &settings, &Registry::default()).unwrap();
        let outcome = tangency::run(&scene, out.path(), Existing::Resume, |_| {
            ControlFlow::Continue(())
        });
        assert_eq!(outcome.unwrap().frames, 3, "{writer} to {reader}");
        let name = "frame_00001.vtu";
        assert!(
            fs::read(out.path().join(name)).unwrap()
                == fs::read(stored(writer).join(name)).unwrap()
        );

        let [kept, next] = [1, 2].map(|frame| out.frame(frame));
        for (&from, &to) in kept.positions.iter().zip(&next.positions) {
            assert!(
                glam::DVec3::from(from).distance(to.into()) < 2e-3,
                "{writer} to {reader}"
            );
        }
        // The die has been falling freely for 41 ms on average.
        let [from, to] = [kept, next]
            .map(|frame| out.positions(&frame, "die").iter().sum::<glam::DVec3>() / 8.0);
        assert!(
            ((from - to).y / 0.002 / (0.041 * crate::G) - 1.0).abs() < 0.05,
            "{writer} to {reader}"
        );
    }
}
