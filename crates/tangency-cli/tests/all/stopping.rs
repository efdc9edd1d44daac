//! Runs that are killed.

use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::Desk;

const RUN: &str =
    "run scenes/drop.toml --threads 1 --set output.pictures=false --set time.duration=1.2";

/// Starts a run into `out`, and returns once it has written `frame` or has ended.
fn run_up_to(desk: &Desk, options: &str, frame: usize) -> Child {
    let mut command = desk.command(&format!("{RUN} --out out --resume {options}"));
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !desk.path(&format!("out/frame_{frame:05}.vtu")).exists()
        && child.try_wait().unwrap().is_none()
    {
        sleep(Duration::from_micros(200));
    }
    child
}

#[test]
fn a_run_killed_twenty_times_equals_the_unbroken_one() {
    let mut random = fastrand::Rng::with_seed(20);
    for solver in ["--solver implicit", "--solver xpbd"] {
        let desk = Desk::new();
        desk.expect(0, &format!("{RUN} {solver} --out unbroken"));
        for kill in 0..20 {
            let mut child = run_up_to(&desk, solver, 2 * kill);
            sleep(Duration::from_micros(random.u64(..3000)));
            child.kill().unwrap();
            assert!(
                !matches!(child.wait().unwrap().code(), Some(2)),
                "{solver}: resume {kill} was refused"
            );
        }
        desk.expect(0, &format!("{RUN} {solver} --out out --resume"));
        assert!(desk.results("out") == desk.results("unbroken"), "{solver}");
    }
}
