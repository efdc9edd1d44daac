//! The commands that the manual and `--help` show, taken from there.

use std::fs;

use crate::{Desk, SCENE};

/// Runs each line that is a `tangency` command, with `further` arguments for those that simulate.
/// Returns how many there were.
fn run_commands(desk: &Desk, text: &str, further: &str) -> usize {
    let commands = text.lines().filter_map(|line| {
        let line = line
            .trim()
            .replace("cargo run --release -p tangency-cli --", "tangency");
        let line = line
            .trim_start_matches("source <(")
            .strip_prefix("tangency ")?;
        Some(line.split(['#', '>', ')']).next()?.trim().to_owned())
    });
    let run = |command: String| {
        let simulates = command.starts_with("run ") || command.starts_with("compare ");
        let further = if simulates { further } else { "" };
        desk.expect(0, &format!("{command}{further}"));
    };
    commands.map(run).count()
}

#[test]
fn the_first_scenes_commands_run() {
    let (desk, page) = (Desk::new(), include_str!("../../../../docs/first-scene.md"));
    for (language, file) in [("obj", "roof.obj"), ("toml", "drop.toml")] {
        let mut blocks = page.split("```").skip(1).step_by(2);
        let block = blocks.find_map(|block| block.strip_prefix(language));
        fs::write(desk.path(file), block.unwrap()).unwrap();
    }
    desk.expect(0, "check roof.obj");
    assert_eq!(run_commands(&desk, page, " --set time.duration=0.12"), 5);
}

#[test]
fn the_readmes_commands_run() {
    let (desk, short) = (Desk::new(), " --set time.duration=0.04 --overwrite");
    desk.expect(0, "new squeeze crates/tangency-cli/scenes");
    assert_eq!(
        run_commands(&desk, include_str!("../../../../README.md"), short),
        1
    );
    assert!(desk.path("squeeze.out/preview.gif").exists());
    assert_eq!(
        run_commands(&desk, include_str!("../../README.md"), short),
        2
    );
}

#[test]
fn the_examples_of_each_commands_help_run() {
    let desk = Desk::new();
    fs::write(desk.path("pad.toml"), SCENE).unwrap();
    fs::write(
        desk.path("pad.msh"),
        include_str!("../../scenes/meshes/spike.msh"),
    )
    .unwrap();
    for command in ["run", "check", "compare", "new", "picture", "completions"] {
        let help = desk.expect(0, &format!("{command} --help"));
        let (_, examples) = help.split_once("Examples:").unwrap();
        assert!(run_commands(&desk, examples, " --set time.duration=0.2") >= 2);
    }
    for shell in ["zsh", "elvish", "powershell"] {
        assert!(
            desk.expect(0, &format!("completions {shell}"))
                .contains("overwrite")
        );
    }
    assert!(desk.expect(0, "schema").contains("\"$schema\""));
}
