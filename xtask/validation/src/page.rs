//! The table of checks.

use std::fmt::Write;

use anyhow::Result;

use crate::run::Run;

const HEAD: &str = "# Validation

Each case is a bundled scene (`tangency new NAME`) on the implicit solver, with default
settings unless stated. `cargo run --release --package validation` measures them and writes this
page; the tests run coarser versions.

| Scene | Quantity | Expected | Measured | Holds |
|---|---|---|---|---|
";

#[derive(Default)]
pub(crate) struct Page {
    /// Whether to leave out what takes long.
    pub(crate) coarse: bool,
    scene: &'static str,
    rows: String,
    imbalance: f64,
    pub(crate) failures: Vec<String>,
}

/// To four digits.
pub(crate) fn number(value: f64) -> String {
    match value.abs().log10().floor() {
        power @ -3.0..6.0 => format!("{value:.0$}", (3.0 - power).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

impl Page {
    pub(crate) fn new(coarse: bool) -> Self {
        Self {
            coarse,
            ..Self::default()
        }
    }

    /// Runs a scene, to which the following rows belong.
    pub(crate) fn run(
        &mut self,
        scene: &'static str,
        settings: &[String],
        steps: u32,
        step: f64,
    ) -> Result<Run> {
        let run = Run::new(scene, settings, steps, step)?;
        (self.scene, self.imbalance) = (scene, self.imbalance.max(run.imbalance()));
        Ok(run)
    }

    /// A row that is only reported if `holds` is `None`.
    pub(crate) fn row(
        &mut self,
        quantity: &str,
        expected: &str,
        measured: f64,
        holds: Option<bool>,
    ) {
        let verdict = holds.map_or("", |holds| if holds { "yes" } else { "**no**" });
        let row = format!(
            "| {} | {quantity} | {expected} | {} | {verdict} |",
            self.scene,
            number(measured)
        );
        eprintln!("{row}");
        let _never_fails = writeln!(self.rows, "{row}");
        self.failures.extend((holds == Some(false)).then_some(row));
    }

    pub(crate) fn near(&mut self, quantity: &str, measured: f64, expected: f64, percent: f64) {
        let holds = 100.0 * (measured / expected - 1.0).abs() <= percent;
        self.row(
            quantity,
            &format!("{} ± {percent}%", number(expected)),
            measured,
            Some(holds),
        );
    }

    pub(crate) fn below(&mut self, quantity: &str, measured: f64, limit: f64) {
        self.row(
            quantity,
            &format!("below {}", number(limit)),
            measured,
            Some(measured < limit),
        );
    }

    pub(crate) fn above(&mut self, quantity: &str, measured: f64, limit: f64) {
        self.row(
            quantity,
            &format!("above {}", number(limit)),
            measured,
            Some(measured > limit),
        );
    }

    /// Adds the balance of forces over all runs, and gives the page.
    pub(crate) fn finish(&mut self) -> String {
        self.scene = "all";
        self.below(
            "largest sum of a body's forces after any step, % of its largest force",
            100.0 * self.imbalance,
            0.5,
        );
        format!("{HEAD}{}", self.rows)
    }
}
