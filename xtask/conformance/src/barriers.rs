//! Barrier values and derivatives, singly and in a batch.

use std::path::Path;

use anyhow::{Context, Result, bail};
use barrier_core::{
    Barrier, ClampedLog, ClampedLogSquared, Cubic, InversePower, NormalizedClampedLog, TwoStage,
};
use serde::Deserialize;

use crate::compare::{close, read_json};
use crate::report::Report;

/// Long enough to fill the widest vector loop and leave a tail.
const BATCH: usize = 67;

#[derive(Deserialize)]
struct Golden {
    relative_tolerance: f64,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    barrier: String,
    power: Option<f64>,
    dhat: f64,
    d: f64,
    value: Number,
    first: Number,
    second: Number,
}

/// JSON has no infinity, so the file spells it out.
#[derive(Deserialize)]
#[serde(untagged)]
enum Number {
    Finite(f64),
    Spelt(String),
}

impl Number {
    fn get(&self) -> Result<f64> {
        match self {
            Self::Finite(number) => Ok(*number),
            Self::Spelt(text) => Ok(text.parse()?),
        }
    }
}

pub(crate) fn check(path: &Path, report: &mut Report) -> Result<()> {
    let golden: Golden = read_json(path)?;
    for (index, case) in golden.cases.iter().enumerate() {
        let name = format!(
            "barrier {index} ({} at {:e} of {:e})",
            case.barrier, case.d, case.dhat
        );
        report.case(name, || check_case(case, golden.relative_tolerance));
    }
    Ok(())
}

fn check_case(case: &Case, tolerance: f64) -> Result<()> {
    let barrier: &dyn Barrier = match case.barrier.as_str() {
        "clamped_log" => &ClampedLog,
        "normalized_clamped_log" => &NormalizedClampedLog,
        "clamped_log_squared" => &ClampedLogSquared,
        "cubic" => &Cubic,
        "two_stage" => &TwoStage,
        "inverse_power" => &InversePower::new(case.power.context("the case gives no power")?)?,
        other => bail!("unknown barrier {other}"),
    };
    let single = barrier.evaluate(case.d, case.dhat);
    let [mut values, mut firsts, mut seconds] = [[f64::NAN; BATCH]; 3];
    barrier.evaluate_batch(
        &[case.d; BATCH],
        case.dhat,
        &mut values,
        &mut firsts,
        &mut seconds,
    )?;
    for (what, single, batch, expected) in [
        ("value", single.value, values, case.value.get()?),
        ("first", single.first, firsts, case.first.get()?),
        ("second", single.second, seconds, case.second.get()?),
    ] {
        close(what, &[single], &[expected], tolerance)?;
        close(
            &format!("batch {what}"),
            &batch,
            &[expected; BATCH],
            tolerance,
        )?;
    }
    Ok(())
}
