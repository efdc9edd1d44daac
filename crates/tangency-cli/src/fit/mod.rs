//! `tangency fit`: from a tensile test to a scene's `material`.

mod laws;
mod table;

use std::fmt::Write;

use crate::arguments::Fit;
use crate::commands::named_after;
use crate::failure::{Failure, Result};
use crate::picture::{Curve, plot};
use crate::terminal;
use table::Reading;

const MOST_BYTES: u64 = 32 << 20;
const LEAST_READINGS: usize = 4;
/// Longer tests are thinned evenly.
const MOST_READINGS: usize = 2000;
/// A sample has broken if its stress ends below this share of the peak.
const BROKEN: f64 = 0.9;

pub(crate) fn fit(arguments: &Fit) -> Result {
    let (file, density) = (&arguments.file, arguments.density);
    let fault =
        |cause: &dyn std::fmt::Display| Failure::BadInput(format!("{}: {cause}", file.display()));
    let out = arguments
        .out
        .clone()
        .unwrap_or_else(|| named_after(file, "fit.svg"));
    if out
        .extension()
        .is_none_or(|extension| !extension.eq_ignore_ascii_case("svg"))
        || !(density.is_normal() && density > 0.0)
    {
        return Err(Failure::bad_input(
            "--out must end in .svg, and --density must be positive",
        ));
    }
    let metadata = std::fs::metadata(file).map_err(|cause| fault(&cause))?;
    if !metadata.is_file() || metadata.len() > MOST_BYTES {
        return Err(fault(&format!(
            "a test is a file of at most {} MiB",
            MOST_BYTES >> 20
        )));
    }
    let bytes = std::fs::read(file).map_err(|cause| fault(&cause))?;
    let readings = table::read(&encoding_rs::UTF_8.decode(&bytes).0, arguments)
        .map_err(|cause| fault(&cause))?;
    let readings = until_failure(readings);
    if readings.len() < LEAST_READINGS {
        return Err(fault(&format!(
            "it has {} readings, and {LEAST_READINGS} are needed",
            readings.len()
        )));
    }
    let readings: Vec<_> = readings
        .iter()
        .copied()
        .step_by(readings.len().div_ceil(MOST_READINGS))
        .collect();
    let laws = laws::fit(&readings);
    if laws.is_empty() {
        return Err(fault(
            &"its stress does not rise with its strain; compression must be negative in both",
        ));
    }

    let [low, high] = readings.iter().fold([1.0_f64; 2], |[low, high], reading| {
        [low.min(reading[0]), high.max(reading[0])]
    });
    let mut report = format!(
        "# {} readings, at stretches from {low:.3} to {high:.3}\n",
        readings.len()
    );
    let mut curves = vec![Curve {
        label: "measured".into(),
        points: readings.clone(),
    }];
    for law in &laws {
        let (name, constants, poisson) = (law.name, &law.constants, laws::POISSON);
        let _ = writeln!(
            report,
            "\n# {name}: {:.1}% error",
            100.0 * law.error(&readings)
        );
        let _ = writeln!(
            report,
            "material = {{ model = \"{name}\", {constants}, poisson = {poisson}, density = {density} }}"
        );
        if let Some((test, stretch)) = law.instability(high.max(low.recip())) {
            terminal::warn(format_args!(
                "this {name} law is unstable in {test} from a stretch of {stretch:.2}"
            ));
        }
        let stretches = (0..=100).map(|step| low + (high - low) * f64::from(step) / 100.0);
        curves.push(Curve {
            label: name.into(),
            points: stretches
                .map(|stretch| [stretch, law.stress(stretch)])
                .collect(),
        });
    }
    let picture = plot(&curves, ["stretch", "force per original area, Pa"])?;
    tangency::write_whole(&out, |out| out.write_all(picture.as_bytes()))?;
    terminal::tell(format_args!("The curves are drawn in {}.", out.display()));
    terminal::print(report)
}

/// Leaves out what follows the peak of a sample that broke, or was unloaded.
fn until_failure(mut readings: Vec<Reading>) -> Vec<Reading> {
    let size = |index: usize| readings[index][1].abs();
    let Some(peak) = (0..readings.len()).max_by(|&a, &b| size(a).total_cmp(&size(b))) else {
        return readings;
    };
    let ([at_peak, _], [last, _]) = (readings[peak], readings[readings.len() - 1]);
    let is_one_sided = (at_peak - 1.0) * (last - 1.0) >= 0.0;
    if peak > 0 && is_one_sided && size(readings.len() - 1) < BROKEN * size(peak) {
        terminal::warn(format_args!(
            "the {} readings after the peak stress are left out",
            readings.len() - 1 - peak
        ));
        readings.truncate(peak + 1);
    }
    readings
}
