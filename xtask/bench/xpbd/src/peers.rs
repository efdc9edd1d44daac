//! The other solvers' results.

use anyhow::Result;
use bench_harness::{Options, Peers, json_lines};
use serde_json::Value;

use crate::workloads::Quality;

const REQUIREMENTS: [&str; 6] = [
    "pypbd==2.2.2",
    "newton==1.8.0",
    "warp-lang==1.19.0",
    "mujoco==4.0.0",
    "numpy",
    "scipy",
];

pub(crate) struct Rival {
    pub(crate) name: String,
    /// Its fastest substep.
    pub(crate) seconds: f64,
    pub(crate) median: f64,
    pub(crate) quality: Quality,
}

fn rival(name: String, record: &Value) -> Option<Rival> {
    let quality = Quality {
        lift_error: record["lift_error"].as_f64(),
        stretch: record["max_stretch"].as_f64()?,
        penetration: record["max_sphere_penetration_m"].as_f64(),
    };
    Some(Rival {
        name,
        seconds: record["ms_per_substep_min"].as_f64()? / 1e3,
        median: record["ms_per_substep_median"].as_f64().unwrap_or(f64::NAN) / 1e3,
        quality,
    })
    .filter(|_| record["status"] == "ok")
}

/// The fastest peer that solves every spring and hinge and does not diverge.
pub(crate) fn fastest(
    options: &Options,
    peers: &Peers,
    workload: &str,
    threads: usize,
) -> Result<Option<Rival>> {
    let arguments = ["--workload", workload, "--threads", &threads.to_string()];
    let mut script = peers.python("xpbd", &REQUIREMENTS, "xpbd_bench.py")?;
    script
        .args(arguments)
        .env("WARP_CACHE_PATH", peers.scratch("warp-cache")?);
    // On a sheet MuJoCo has a membrane in place of the springs; VBD takes minutes on the large one.
    let wanted = [
        ("pypbd", true),
        ("newton-xpbd", true),
        ("newton-vbd", workload != "cloth316"),
        ("mujoco", workload == "beam"),
    ];
    script.args(
        wanted
            .iter()
            .filter(|peer| peer.1)
            .flat_map(|peer| ["--peer", peer.0]),
    );
    let mut records = json_lines(&mut script)?;
    records.extend(json_lines(peers.rapier_bench()?.args(arguments))?);
    let mut rivals = Vec::new();
    for record in records
        .iter()
        .filter(|record| record["variant"] != "no-bending")
    {
        let name = ["peer", "variant"]
            .iter()
            .filter_map(|&key| record[key].as_str())
            .collect::<Vec<_>>()
            .join(" ");
        match rival(name.clone(), record) {
            Some(rival) => {
                options.note(format!(
                    "  {name}: {:.3} ms, median {:.3} ms, {}",
                    1e3 * rival.seconds,
                    1e3 * rival.median,
                    rival.quality
                ));
                rivals.push(rival);
            }
            None => options.note(format!(
                "  {name}: {}",
                record["status"].as_str().unwrap_or("no result")
            )),
        }
    }
    Ok(rivals
        .into_iter()
        .min_by(|a, b| a.seconds.total_cmp(&b.seconds)))
}
