use anyhow::Result;
use serde_json::{Value, json};

use crate::figures::{duration, number, show};
use crate::results::{Results, cpu};
use crate::{Options, write_tables};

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

impl Row<'_> {
    fn speedup(&self) -> Option<f64> {
        self.peer.map(|(_, seconds)| seconds / self.ours_s)
    }

    fn json(&self) -> Value {
        let (peer, peer_s) = self.peer.unzip();
        json!({
            "suite": self.suite, "workload": self.workload, "threads": self.threads, "ours_s": self.ours_s,
            "peer": peer, "peer_s": peer_s, "speedup": self.speedup(), "target": self.target,
        })
    }

    fn text(&self) -> String {
        let mut line = format!(
            "{:<40} {:>2} thr  ours {:>8}",
            self.workload,
            self.threads,
            duration(self.ours_s)
        );
        if let Some(((peer, seconds), speedup)) = self.peer.zip(self.speedup()) {
            line += &format!("  {peer} {:>8}  {speedup:6.2}x", duration(seconds));
            if let Some(target) = self.target {
                line += &format!(
                    "  target {}x {}",
                    number(target),
                    if speedup >= target { "met" } else { "MISSED" }
                );
            }
        }
        line
    }
}

impl Options {
    /// Prints a row, as text or as JSON, and with `--record` puts it in the tables at once. So a suite
    /// checks its answers first.
    pub fn report(&self, row: &Row<'_>) {
        self.report_with(row, &Value::Null);
    }

    /// Likewise, with an object of further figures. A name ends in its unit, and `NAME_most` is the
    /// target of `NAME`.
    pub fn report_with(&self, row: &Row<'_>, figures: &Value) {
        let (mut object, mut remarks) = (row.json(), Vec::new());
        if self.json {
            println!("{object}");
        } else {
            println!("{}", row.text());
        }
        for (name, value) in figures.as_object().into_iter().flatten() {
            remarks.extend(show(&[figures], name).map(|text| format!("{name} {text}")));
            object[name] = value.clone();
        }
        if !remarks.is_empty() {
            self.note(format_args!("  {}", remarks.join(", ")));
        }
        if self.record
            && let Err(error) = self.keep(object)
        {
            eprintln!("Error: cannot record {}: {error:#}", row.workload);
            std::process::exit(1);
        }
    }

    fn keep(&self, mut row: Value) -> Result<()> {
        row["cpu"] = cpu().into();
        let mut results = Results::load()?;
        if !results.update(row) {
            self.note("  not recorded, since its peer did not run");
            return Ok(());
        }
        results.save()?;
        write_tables()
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
