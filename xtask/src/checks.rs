//! Runs a folder of Python checks on the `tangency` command, and adds up what they print.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::{PathBuf, absolute};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bench_harness::Peers;

use crate::cargo;

const MESH_FILES: &str = "mesh_files";
const KNOWN_ANSWERS: &str = "known_answers";
const RANDOM_SCENES: &str = "random_scenes";

/// XPBD with `intersection_free`, which only the random scenes offer.
const XPBD_FREE: &str = "xpbd-free";
const SOLVERS: [&str; 3] = ["implicit", "xpbd", XPBD_FREE];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder that holds mesh_files.py, known_answers.py and random_scenes.py
    dir: PathBuf,
    /// mesh_files, random_scenes, or a GROUP or GROUP.FAMILY of the known answers [default: all]
    names: Vec<String>,
    /// The seeds of the known answers [default: the script's own]
    #[arg(long, num_args = 1..)]
    seeds: Vec<u32>,
    /// The solvers; only random scenes run on xpbd-free
    #[arg(long, num_args = 1.., value_parser = SOLVERS, default_values = SOLVERS)]
    solver: Vec<String>,
    /// The number of random scenes for each solver
    #[arg(long, value_name = "N", default_value_t = 20)]
    scenes: u32,
    /// The command to check, in place of a release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments {
        names,
        seeds,
        solver: solvers,
        ..
    } = arguments;
    let dir = absolute(&arguments.dir)?;
    let file = |name: &str| dir.join(name).with_extension("py");
    ensure!(
        file(KNOWN_ANSWERS).exists(),
        "{} has no {KNOWN_ANSWERS}.py",
        dir.display()
    );
    let binary = match &arguments.binary {
        Some(binary) => (binary.canonicalize()).with_context(|| binary.display().to_string())?,
        None => build()?,
    };
    let script = |name: &str, further: &[&str]| -> Result<Command> {
        let packages = [&["meshio", "numpy", "scipy"], further].concat();
        let mut command = Peers::new(dir.clone()).interpreter("checks", &packages)?;
        command.args(["-B", "-u"]).arg(file(name)).arg(&binary);
        Ok(command)
    };
    let wanted = |group: &str| names.is_empty() || names.iter().any(|name| name == group);
    let families: Vec<_> = (names.iter())
        .filter(|name| ![MESH_FILES, RANDOM_SCENES].contains(&name.as_str()))
        .collect();
    let plain: Vec<_> = solvers.iter().filter(|&name| name != XPBD_FREE).collect();

    let mut score = Score::default();
    if wanted(MESH_FILES) {
        score.add_total(MESH_FILES, "", &output(&mut script(MESH_FILES, &[])?)?);
    }
    if !families.is_empty() || names.is_empty() && !plain.is_empty() {
        let mut command = script(KNOWN_ANSWERS, &[])?;
        command.args(&families).arg("--solver").args(plain);
        command.args((!seeds.is_empty()).then_some("--seeds"));
        command.args(seeds.iter().map(u32::to_string));
        score.add_cases(&output(&mut command)?, &families);
    }
    for solver in solvers.iter().filter(|_| wanted(RANDOM_SCENES)) {
        let mut command = script(RANDOM_SCENES, &["ipctk==1.6.1"])?;
        command.args(["0", &arguments.scenes.to_string(), solver]);
        score.add_total(RANDOM_SCENES, solver, &output(&mut command)?);
    }
    println!("\n{score}");
    let Tally { passed, failed } = score.total();
    ensure!(passed > 0 && failed == 0, "the checks do not pass");
    Ok(())
}

fn build() -> Result<PathBuf> {
    cargo::run(&mut cargo::command(
        "build --release --package tangency-cli",
    ))?;
    let binary = cargo::workspace()?
        .target_directory
        .join("release/tangency");
    Ok(binary
        .with_extension(std::env::consts::EXE_EXTENSION)
        .into())
}

/// What a script prints, which is also shown as it comes.
fn output(script: &mut Command) -> Result<String> {
    let mut child = script.stdout(Stdio::piped()).spawn()?;
    let mut text = String::new();
    for line in BufReader::new(child.stdout.take().context("no pipe")?).lines() {
        let line = line? + "\n";
        print!("{line}");
        text += &line;
    }
    child.wait()?;
    Ok(text)
}

#[derive(Clone, Copy, Default)]
struct Tally {
    passed: u32,
    failed: u32,
}

impl Tally {
    /// From the line with which a script ends: `N passed, N failed` or `N of N pass`.
    fn at_end(output: &str) -> Option<Self> {
        let words: Vec<_> = output.lines().last()?.split(' ').collect();
        let passed = words[0].parse().ok()?;
        let failed = match words[1..] {
            ["passed,", failed, "failed"] => failed.parse().ok()?,
            ["of", all, "pass"] => all.parse::<u32>().ok()?.checked_sub(passed)?,
            _ => return None,
        };
        Some(Self { passed, failed })
    }
}

/// By group and solver. A script that breaks off, and a name without a case, each count as a failure.
#[derive(Default)]
struct Score(BTreeMap<(String, String), Tally>);

impl Score {
    fn tally(&mut self, group: &str, solver: &str) -> &mut Tally {
        self.0.entry((group.into(), solver.into())).or_default()
    }

    fn add_total(&mut self, group: &str, solver: &str, output: &str) {
        match Tally::at_end(output) {
            Some(tally) => *self.tally(group, solver) = tally,
            None => self.tally(&format!("{group} (broke off)"), solver).failed += 1,
        }
    }

    /// Counts the lines `ok|FAIL GROUP.FAMILY SEED SOLVER: FIGURE`.
    fn add_cases(&mut self, output: &str, wanted: &[&String]) {
        let mut seen = BTreeSet::new();
        for (case, _) in output.lines().filter_map(|line| line.split_once(':')) {
            let words: Vec<_> = case.split_whitespace().collect();
            if let [verdict @ ("ok" | "FAIL"), family, _, solver] = words[..] {
                let group = family.split_once('.').map_or(family, |(group, _)| group);
                seen.extend([group, family]);
                let tally = self.tally(group, solver);
                tally.passed += u32::from(verdict == "ok");
                tally.failed += u32::from(verdict != "ok");
            }
        }
        if Tally::at_end(output).is_none() {
            return self.add_total(KNOWN_ANSWERS, "", output);
        }
        for name in wanted.iter().filter(|name| !seen.contains(name.as_str())) {
            self.tally(&format!("{name} (no such case)"), "").failed += 1;
        }
    }

    fn total(&self) -> Tally {
        Tally {
            passed: self.0.values().map(|tally| tally.passed).sum(),
            failed: self.0.values().map(|tally| tally.failed).sum(),
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.keys().map(|key| key.0.len()).max().unwrap_or(0);
        for ((group, solver), Tally { passed, failed }) in &self.0 {
            let all = passed + failed;
            writeln!(f, "{group:<width$}  {solver:<9} {passed:>3} of {all}")?;
        }
        let Tally { passed, failed } = self.total();
        write!(f, "{passed} passed, {failed} failed")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASES: &str = "ok   motion.throw 0 implicit: error 1e-4 (limit 0.005)
FAIL motion.throw 0 xpbd: exit 1: error: ok a b c: d
ok   motion.spin 0 xpbd: energy kept 1
ok   cloth.drape 0 xpbd: sag 0.1
";

    #[test]
    fn cases_are_counted_by_group_and_solver() {
        let mut score = Score::default();
        score.add_cases(&format!("{CASES}3 passed, 1 failed\n"), &[&"cloth".into()]);
        score.add_total(MESH_FILES, "", "FAIL a.obj: refused\n22 passed, 1 failed\n");
        score.add_total(RANDOM_SCENES, "xpbd", "seed 3: slow\n7 of 10 pass\n");
        let table = "\
cloth          xpbd        1 of 1
mesh_files                22 of 23
motion         implicit    1 of 1
motion         xpbd        1 of 2
random_scenes  xpbd        7 of 10
32 passed, 5 failed";
        assert_eq!(score.to_string(), table);
    }

    #[test]
    fn a_script_that_breaks_off_and_a_misspelt_name_are_failures() {
        let mut score = Score::default();
        score.add_cases(CASES, &[]);
        score.add_total(MESH_FILES, "", "");
        score.add_cases("0 passed, 0 failed\n", &[&"moton".into()]);
        assert_eq!(score.total().failed, 4);
        assert!(score.to_string().contains("moton (no such case)"));
    }
}
