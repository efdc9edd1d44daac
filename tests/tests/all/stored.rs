//! Scenes and checkpoints that a release stored open in every later one. Never rewrite those files.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tangency::{Existing, Registry, Scene};
use tangency_tests::{Output, SOLVERS};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("stored/format-1")
        .join(name)
}

#[test]
fn each_checkpoint_resumes_on_each_solver_and_goes_on_as_it_was_moving() {
    for (writer, reader) in SOLVERS
        .into_iter()
        .flat_map(|writer| SOLVERS.map(|reader| (writer, reader)))
    {
        let out = Output::default();
        fs::create_dir(out.path()).unwrap();
        for file in fs::read_dir(stored(writer)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), out.path().join(file.file_name())).unwrap();
        }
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
