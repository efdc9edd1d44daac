//! Ctrl-C, SIGTERM and SIGHUP.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM};

use crate::Desk;

const RUN: &str = "run scenes/drop.toml --threads 1 --set output.pictures=false --resume";

/// A command that is killed if the test fails.
struct Running(Child);

impl Running {
    /// Starts the command with just these signals ignored, whatever the tests have inherited.
    fn new(desk: &Desk, arguments: &str, ignored: &'static [i32]) -> Self {
        let mut command = desk.command(arguments);
        // SAFETY: `signal` may be called between fork and exec, and no handler is installed.
        unsafe {
            command.pre_exec(move || {
                for signal in [SIGINT, SIGTERM, SIGHUP] {
                    libc::signal(
                        signal,
                        if ignored.contains(&signal) {
                            SIG_IGN
                        } else {
                            SIG_DFL
                        },
                    );
                }
                Ok(())
            })
        };
        Self(command.stderr(Stdio::null()).spawn().unwrap())
    }

    /// The exit status, if it ends before `reached` holds.
    fn wait_until(&mut self, reached: impl Fn() -> bool) -> Option<i32> {
        let began = Instant::now();
        while !reached() {
            if let Some(status) = self.0.try_wait().unwrap() {
                return Some(status.code().unwrap_or(-1));
            }
            assert!(began.elapsed() < Duration::from_secs(60), "it hangs");
            sleep(Duration::from_millis(1));
        }
        None
    }

    fn send(&self, signal: i32) {
        // SAFETY: it takes no pointer, and the child has not been reaped.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, signal) }, 0);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn frames(desk: &Desk) -> usize {
    let written = |index: &usize| {
        desk.path(&format!("drop.out/frame_{index:05}.vtu"))
            .exists()
    };
    (0..).take_while(written).count()
}

#[test]
fn ctrl_c_exits_130_with_a_checkpoint_of_the_last_frame() {
    let desk = Desk::new();
    let mut run = Running::new(&desk, &format!("{RUN} --set time.duration=1000"), &[]);
    assert_eq!(run.wait_until(|| frames(&desk) > 3), None);
    run.send(SIGINT);
    assert_eq!(run.wait_until(|| false), Some(130));
    let (summary, results) = (desk.summary("drop.out"), desk.results("drop.out"));
    assert!(summary["status"] == "interrupted" && summary["frames"] == frames(&desk));
    desk.expect(0, &format!("{RUN} --set time.duration=0"));
    assert!(desk.results("drop.out") == results);
}

#[test]
fn no_signal_waits_for_a_step_of_hours() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let desk = Desk::new();
        let endless = format!("{RUN} --solver xpbd --set solver.xpbd.iterations=4000000000");
        let mut run = Running::new(&desk, &endless, &[]);
        assert_eq!(
            run.wait_until(|| desk.path("drop.out/frames.pvd").exists()),
            None
        );
        // Time to get into the step.
        sleep(Duration::from_millis(100));
        run.send(signal);
        assert_eq!(run.wait_until(|| false), Some(130));
        let summary = desk.summary("drop.out");
        assert!(
            summary["status"] == "interrupted" && summary["frames"] == 1 && summary["steps"] == 0
        );
        assert!(desk.path("drop.out/checkpoint").exists());
    }
}

#[test]
fn an_inherited_ignore_is_kept() {
    let desk = Desk::new();
    let long = format!("{RUN} --set time.duration=1000");
    let mut run = Running::new(&desk, &long, &[SIGHUP, SIGINT]);
    assert_eq!(run.wait_until(|| frames(&desk) > 0), None);
    run.send(SIGHUP);
    run.send(SIGINT);
    let before = frames(&desk);
    assert_eq!(run.wait_until(|| frames(&desk) > before + 10), None);
    run.send(SIGTERM);
    assert_eq!(run.wait_until(|| false), Some(130));
}
