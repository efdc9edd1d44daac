//! Scenes that cannot fit in memory are refused before they are built.

use std::fs::{self, File};
use std::process::Command;

use crate::Desk;

/// The exit status and the messages, under a limit of 1 GB.
fn limited(desk: &Desk, limit: &str, arguments: &str, body: &str) -> (Option<i32>, String) {
    let scene = format!(
        "format = 1\ntime.duration = 0\noutput.pictures = false\n[[body]]\nname = 'it'\n{body}"
    );
    fs::write(desk.path("big.toml"), scene).unwrap();
    let line = format!("ulimit {limit} 1000000 && exec \"$0\" {arguments} big.toml --threads 1");
    let output = Command::new("sh")
        .args(["-c", &line, env!("CARGO_BIN_EXE_tangency")])
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

const CLOTH: &str = "kind = 'shell'\nmaterial = { density = 400, young = 1e5, thickness = 1e-5 }";

fn sheet(cells: u32) -> String {
    format!("{CLOTH}\nshape.sheet = {{ size = [1, 1], cells = [{cells}, {cells}] }}")
}

#[test]
fn what_cannot_fit_is_refused_at_the_key_that_makes_it_large() {
    let desk = Desk::new();
    for file in ["scan.stl", "walk.pc2"] {
        File::create(desk.path(file))
            .unwrap()
            .set_len(1 << 29)
            .unwrap();
    }
    fs::write(desk.path("dots.obj"), "v 0 0 0\n".repeat(500_000) + "p 1\n").unwrap();
    let grains = "kind = 'particles'\nmesh = 'dots.obj'\nmaterial = { density = 1, radius = 1 }";
    let walker =
        "kind = 'obstacle'\nshape.sheet.size = [1, 1]\nanimation = { file = 'walk.pc2', fps = 1 }";
    for (limit, body, key) in [
        ("-v", sheet(4400), "cells"),
        ("-d", sheet(4400), "cells"),
        (
            "-v",
            format!("{0}\n[[body]]\nname = 'other'\n{0}", sheet(250)),
            "other.shape.sheet.cells",
        ),
        ("-v", sheet(1) + "\nspacing = 1e-3", "spacing"),
        ("-v", format!("{CLOTH}\nmesh = 'scan.stl'"), "mesh"),
        ("-v", grains.into(), "mesh"),
        ("-v", walker.into(), "animation"),
    ] {
        let (status, errors) = limited(&desk, limit, "run", &body);
        let named = [&format!("{key}: "), "of memory", &format!("ulimit {limit}")];
        assert!(
            status == Some(2) && named.iter().all(|part| errors.contains(*part)),
            "{errors}"
        );
        assert!(!desk.path("big.out").exists());
    }
}

#[test]
fn the_estimate_follows_the_solver() {
    let desk = Desk::new();
    for arguments in ["run", "compare --set solver.kind=xpbd"] {
        let (status, errors) = limited(&desk, "-v", arguments, &sheet(320));
        assert!(
            status == Some(2) && errors.contains("of memory"),
            "{errors}"
        );
    }
    let (status, errors) = limited(&desk, "-v", "run --solver xpbd", &sheet(320));
    assert_eq!(status, Some(0), "{errors}");
}
