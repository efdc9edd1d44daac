use serde_json::json;

use crate::Options;

/// One workload's time, beside a peer's if one ran.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// The suite's name.
    pub suite: &'a str,
    /// Named as in the peer's script.
    pub workload: &'a str,
    /// Threads on both sides.
    pub threads: usize,
    /// Our time in seconds.
    pub ours_s: f64,
    /// The peer's name and time.
    pub peer: Option<(&'a str, f64)>,
    /// The speed-up aimed at. Missing it is reported, and is no error.
    pub target: Option<f64>,
}

fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units
        .into_iter()
        .find(|&(scale, _)| seconds >= scale)
        .unwrap_or((1e-9, "ns"));
    format!("{:7.2} {unit:<2}", seconds / scale)
}

impl Options {
    /// Prints a row, as text or as JSON.
    pub fn report(&self, row: &Row<'_>) {
        let speedup = row.peer.map(|(_, seconds)| seconds / row.ours_s);
        if self.json {
            let (peer, peer_s) = row.peer.unzip();
            let Row {
                suite,
                workload,
                threads,
                ours_s,
                target,
                ..
            } = row;
            let object = json!({
                "suite": suite, "workload": workload, "threads": threads, "ours_s": ours_s,
                "peer": peer, "peer_s": peer_s, "speedup": speedup, "target": target,
            });
            return println!("{object}");
        }
        let mut line = format!(
            "{:<40} {:>2} thr  ours {}",
            row.workload,
            row.threads,
            duration(row.ours_s)
        );
        if let (Some((peer, seconds)), Some(speedup)) = (row.peer, speedup) {
            line += &format!("  {peer} {}  {speedup:6.2}x", duration(seconds));
            if let Some(target) = row.target {
                line += &format!(
                    "  target {target}x {}",
                    if speedup >= target { "met" } else { "MISSED" }
                );
            }
        }
        println!("{line}");
    }

    /// Prints a remark, where it does not get among JSON lines.
    pub fn note(&self, text: impl std::fmt::Display) {
        if self.json {
            eprintln!("{text}")
        } else {
            println!("{text}")
        }
    }
}
