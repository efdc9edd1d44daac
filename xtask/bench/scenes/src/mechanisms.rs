//! A motorised arm beside MuJoCo, and chains of two lengths.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};
use bench_harness::{Peers, json, json_lines, root};

use crate::{Suite, growth};

/// The most that a chain ten times as long may cost.
const MOST_GROWTH: f64 = 13.0;

/// It falls from the horizontal, on ball joints.
fn chain(links: u32) -> String {
    let mut text = String::from("format = 1\ntime = { duration = 1, fps = 1 }\n");
    for link in 0..links {
        let (x, earlier) = (
            0.1 * f64::from(link),
            link.checked_sub(1)
                .map_or(String::new(), |link| format!("'{link}', ")),
        );
        let _never_fails = writeln!(
            text,
            "[[body]]\nname = '{link}'\nkind = 'rigid'\nmass = 0.1\nshape = {{ box = {{ size = [0.07, 0.02, 0.02] }} }}\ntranslate = [{}, 0, 0]\n\
[[joint]]\nname = '{link}'\nkind = 'ball'\nbodies = [{earlier}'{link}']\npoint = [{x}, 0, 0]",
            x + 0.05
        );
    }
    text
}

impl Suite {
    pub(crate) fn mechanisms(&self, peers: &Peers) -> Result<()> {
        let arm = root().join("crates/tangency-cli/scenes/arm.toml");
        if self.options.wants("mechanisms/arm") {
            let mut script = peers.interpreter("mujoco", &["numpy", "mujoco==4.2.0"])?;
            script
                .arg("-B")
                .arg(root().join("xtask/bench/scenes/arm.py"))
                .arg(&arm);
            let report = json_lines(&mut script)?
                .pop()
                .context("MuJoCo printed no result")?;
            let theirs = report["solve_s"].as_f64().context("MuJoCo gave no time")?;
            for (solver, peer, target) in [
                ("xpbd", ("mujoco", theirs), 0.5),
                ("implicit", ("real time", 3.0), 1.0),
            ] {
                let ours = self
                    .ours
                    .run(&arm, 1, &[&format!("solver.kind={solver}")])?;
                self.report_on(
                    1,
                    &format!("mechanisms/arm/{solver}"),
                    &ours,
                    Some(peer),
                    Some(target),
                    json!({}),
                );
                let table = fs::read_to_string(ours.folder.join("motion.csv"))?;
                self.options.note(format!(
                    "  ours ends with {}",
                    table.lines().last().unwrap_or_default()
                ));
            }
            self.options.note(format!("  MuJoCo: {report}"));
        }
        for solver in ["xpbd", "implicit"]
            .into_iter()
            .filter(|_| self.options.wants("mechanisms/chain"))
        {
            let mut smaller = None;
            for links in [100, 1000] {
                let scene = peers.scratch("chain")?.join("chain.toml");
                fs::write(&scene, chain(links))?;
                let ours = self
                    .ours
                    .run(&scene, 1, &[&format!("solver.kind={solver}")])?;
                self.report_on(
                    1,
                    &format!("mechanisms/chain{links}/{solver}"),
                    &ours,
                    None,
                    None,
                    growth(&mut smaller, &ours, MOST_GROWTH),
                );
            }
        }
        Ok(())
    }
}
