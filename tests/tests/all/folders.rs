//! Checkpoints, and what becomes of files that are already there.

use std::fs;
use std::ops::ControlFlow;

use tangency::{ErrorKind, Event, Existing, Runner};
use tangency_tests::{Case, Output, SOLVERS, assert_mentions, files_in};

use crate::BLOCK;

const SLIDING: [&str; 2] = ["body.block.velocity=[0.3, 0, 0]", "contact.friction=0.2"];

fn refusal(case: &Case, out: &Output, existing: Existing, settings: &[&str]) -> String {
    let before = files_in(&out.path());
    let error = case
        .run_into(out, existing, "implicit", settings)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(files_in(&out.path()) == before, "the folder has changed");
    error.to_string()
}

#[test]
fn a_run_stopped_every_few_steps_equals_the_unbroken_one() {
    let case = Case::new(BLOCK);
    for solver in SOLVERS {
        let kind = format!("solver.kind={solver}");
        let settings = [
            SLIDING[0],
            SLIDING[1],
            "solver.implicit.integrator=bdf2",
            &kind,
        ];
        let (scene, out, mut stops) = (case.load(&settings).unwrap(), Output::default(), 0);
        loop {
            let mut steps = 0;
            let stop_soon = |event: Event| {
                steps += usize::from(matches!(event, Event::Step { .. }));
                if steps > 3 {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            if !tangency::run(&scene, out.path(), Existing::Resume, stop_soon)
                .unwrap()
                .interrupted
            {
                break;
            }
            assert_eq!(out.summary()["status"], "interrupted");
            stops += 1;
        }
        let unbroken = case.run(solver, &settings);
        assert!(
            stops == 4 && out.results() == unbroken.results(),
            "{solver}"
        );
        assert_eq!(
            out.summary()["iterations"],
            unbroken.summary()["iterations"]
        );
    }
}

#[test]
fn a_stop_settles_the_folder_without_waiting_for_the_run() {
    let (case, out, runner) = (Case::new(BLOCK), Output::default(), Runner::default());
    let (scene, stopper, mut settled) = (case.load(&[]).unwrap(), runner.stopper(), None);
    // Between the frames at 0.12 and 0.16 s, with one step's rows waiting.
    let stop_within_a_frame = |event: Event| {
        if matches!(event, Event::Step { time, .. } if time > 0.13) {
            assert_eq!(stopper.stop().unwrap().frames, 4);
            settled = Some(files_in(&out.path()));
        }
        ControlFlow::Continue(())
    };
    let outcome = runner.run(&scene, out.path(), Existing::Refuse, stop_within_a_frame);
    assert!(outcome.is_ok_and(|outcome| outcome.interrupted && outcome.frames == 4));
    assert!(settled == Some(files_in(&out.path())));
    assert!(out.summary()["frames"] == 4 && out.summary()["steps"].as_u64() >= Some(6));
    assert_eq!(out.table("forces.csv").pop().unwrap()["time"], "0.12");
    let kept = case.run_into(&out, Existing::Resume, "implicit", &["time.duration=0"]);
    assert_eq!(kept.unwrap().frames, 4);
    case.run_into(&out, Existing::Resume, "implicit", &[])
        .unwrap();
    assert!(out.results() == case.run("implicit", &[]).results());
}

#[test]
fn a_stop_before_the_folder_is_opened_counts_no_frame_of_an_earlier_run() {
    let (case, runner) = (Case::new(BLOCK), Runner::default());
    let (scene, out) = (case.load(&[]).unwrap(), case.run("xpbd", &[]));
    assert_eq!(runner.stopper().stop().unwrap().frames, 0);
    let outcome = runner.run(&scene, out.path(), Existing::Overwrite, |_| {
        ControlFlow::Continue(())
    });
    assert!(outcome.is_ok_and(|outcome| outcome.interrupted && outcome.frames == 0));
}

#[test]
fn a_failed_run_counts_its_work_and_a_resume_does_not_count_it_twice() {
    let (case, out) = (Case::new(BLOCK), Output::default());
    // The block is driven into the floor in the third step of the first frame.
    let ram = "body.block.pin=[{name='ram',region='all',motion=[{time=0.04},{time=0.06,translate=[0,-0.05,0]}]}]";
    let settings = [
        ram,
        "time.fps=5",
        "plane.floor.d=-0.01",
        "solver.implicit.integrator=euler",
    ];
    let [first, second] = [(); 2].map(|()| {
        let error = case.run_into(&out, Existing::Resume, "implicit", &settings);
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Simulation);
        let summary = out.summary();
        assert!(summary["status"] == "failed" && summary["solve_seconds"].as_f64() > Some(0.0));
        ["frames", "steps", "iterations"].map(|key| summary[key].as_u64().unwrap())
    });
    assert!(
        first[..2] == [1, 2] && first[2] > 0 && first == second,
        "{first:?}, {second:?}"
    );
}

#[test]
fn a_resume_may_change_time_and_solver_settings_only() {
    let case = Case::new(BLOCK);
    let out = case.run("implicit", &[]);
    assert_mentions(
        &refusal(
            &case,
            &out,
            Existing::Resume,
            &["body.block.material.young=2e5"],
        ),
        &["another scene", "block"],
    );
    assert_mentions(
        &refusal(&case, &out, Existing::Resume, &["gravity=[0, -1, 0]"]),
        &["gravity"],
    );
    let longer = ["time.duration=0.4", "time.fps=10", "time.step=0.05"];
    case.run_into(&out, Existing::Resume, SOLVERS[SOLVERS.len() - 1], &longer)
        .unwrap();
    let times: Vec<_> = out
        .table("energy.csv")
        .iter()
        .map(|row| row["time"].clone())
        .collect();
    assert_eq!(
        times,
        ["0.0", "0.04", "0.08", "0.12", "0.16", "0.2", "0.3", "0.4"]
    );
    assert_mentions(
        &out.warnings(),
        &["kind was \"implicit\" up to t = 0.2 s, and is \"xpbd\""],
    );
}

#[test]
fn a_damaged_checkpoint_costs_no_frame() {
    let case = Case::new(BLOCK);
    let out = case.run("implicit", &[]);
    let (finished, path) = (out.results(), out.path().join("checkpoint"));
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 100] ^= 1;
    for damaged in [&flipped, &whole[..whole.len() / 2], &[]] {
        fs::write(&path, damaged).unwrap();
        assert_mentions(
            &refusal(&case, &out, Existing::Resume, &[]),
            &["checkpoint", "damaged"],
        );
    }
    fs::remove_file(path).unwrap();
    assert_mentions(
        &refusal(&case, &out, Existing::Resume, &SLIDING),
        &["another scene"],
    );
    case.run_into(&out, Existing::Resume, "implicit", &[])
        .unwrap();
    assert!(out.results() == finished);
}

#[test]
fn a_failed_write_keeps_the_frames_and_the_run_resumes() {
    let (case, out) = (Case::new(BLOCK), Output::default());
    let obstruction = out.path().join("frame_00003.vtu");
    fs::create_dir_all(&obstruction).unwrap();
    assert_eq!(
        case.run_into(&out, Existing::Resume, "implicit", &[])
            .unwrap_err()
            .kind(),
        ErrorKind::Output
    );
    assert!(out.summary()["status"] == "failed" && out.summary()["frames"] == 3);
    fs::remove_dir(obstruction).unwrap();
    case.run_into(&out, Existing::Resume, "implicit", &[])
        .unwrap();
    assert!(out.results() == case.run("implicit", &[]).results());
}

#[test]
fn only_our_own_files_are_ever_removed() {
    let case = Case::new(BLOCK);
    let out = case.run("implicit", &["output.export=['obj', 'pc2', 'gltf']"]);
    let theirs = [
        "notes.txt",
        "frame_best.vtu",
        "frame_1.vtu",
        "export/mine.obj",
    ]
    .map(|name| out.path().join(name));
    theirs
        .iter()
        .for_each(|path| fs::write(path, "mine").unwrap());
    assert_mentions(
        &refusal(&case, &out, Existing::Refuse, &[]),
        &["--resume", "--overwrite"],
    );
    assert_mentions(
        &refusal(
            &case,
            &out,
            Existing::Overwrite,
            &["body.block.translate=[0, 0, 0]"],
        ),
        &["floor"],
    );
    let reads_a_frame = format!(
        "body.block.start='{}'",
        out.path().join("frame_00002.vtu").display()
    );
    assert_mentions(
        &refusal(&case, &out, Existing::Overwrite, &[&reads_a_frame]),
        &["which the scene reads"],
    );

    case.run_into(
        &out,
        Existing::Overwrite,
        "implicit",
        &["time.duration=0.04"],
    )
    .unwrap();
    assert!(
        theirs.iter().all(|path| path.exists()) && !out.path().join("frame_00002.vtu").exists()
    );
    assert_eq!(files_in(&out.path().join("export")).len(), 1);
    assert_mentions(&out.warnings(), &["other files", "notes.txt"]);
}

#[test]
fn two_runs_never_share_a_folder() {
    let (case, out) = (Case::new(BLOCK), Output::default());
    let mut second = None;
    let intrude = |event: Event| {
        if matches!(event, Event::Step { .. }) {
            second = Some(refusal(&case, &out, Existing::Overwrite, &[]));
        }
        ControlFlow::Break(())
    };
    tangency::run(
        &case.load(&[]).unwrap(),
        out.path(),
        Existing::Refuse,
        intrude,
    )
    .unwrap();
    assert_mentions(&second.unwrap(), &["another run"]);
}
