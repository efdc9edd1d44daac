//! `--device gpu`.

use std::fs;

use crate::{Desk, SCENE};

const RUN: &str = "run cloth.toml --solver xpbd --out out --device gpu";

/// With the cloth of the usual scene alone.
fn desk() -> Desk {
    let (desk, parts) = (Desk::new(), Vec::from_iter(SCENE.split("[[body]]")));
    fs::write(
        desk.path("cloth.toml"),
        [parts[0], parts[2]].join("[[body]]"),
    )
    .unwrap();
    desk
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_it_names_the_feature() {
    assert!(desk().expect(2, RUN).contains("--features gpu"));
}

#[cfg(feature = "gpu")]
#[test]
fn a_run_resumes_bit_for_bit_and_then_on_the_cpu() {
    let desk = desk();
    desk.expect(0, &RUN.replace("--out out", "--out whole"));
    desk.expect(0, &format!("{RUN} --set time.duration=0.1"));
    desk.expect(0, &format!("{RUN} --resume"));
    assert!(desk.results("out") == desk.results("whole"));
    let report = desk.expect(
        0,
        &RUN.replace("gpu", "cpu --resume --set time.duration=0.3"),
    );
    assert!(report.starts_with("16 frames"), "{report}");
}

#[cfg(feature = "gpu")]
#[test]
fn without_an_adapter_it_says_so_and_writes_nothing() {
    let desk = desk();
    // OpenGL is not built in.
    let output = desk
        .command(RUN)
        .env("WGPU_BACKEND", "gl")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no GPU was found"));
    assert!(!desk.path("out").exists());
}

#[test]
fn the_implicit_solver_is_refused() {
    let refusal = desk().expect(2, &RUN.replace("xpbd", "implicit"));
    assert!(
        refusal.contains("the implicit solver needs the CPU"),
        "{refusal}"
    );
}
