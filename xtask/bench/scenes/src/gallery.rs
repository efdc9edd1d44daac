//! Runs the examples that `tangency new` offers, for the pictures and times of `docs/gallery.md`.

use std::fs;

use anyhow::Result;
use bench_harness::{json, root};

use crate::Suite;

/// Each with the arguments of its picture.
const SHOWN: [(&str, &str); 10] = [
    ("squeeze", " --color von_mises"),
    ("gripper", ""),
    ("fingers", " --azimuth 15 --color displacement"),
    ("claw", " --azimuth 15"),
    ("tendon", " --frame 28 --color displacement"),
    ("arm", " --azimuth 60"),
    ("cloth", ""),
    ("flag", ""),
    ("tunic", " --elevation 10"),
    ("chain", ""),
];

impl Suite {
    pub(crate) fn gallery(&self) -> Result<()> {
        for (name, view) in SHOWN {
            let scene = root().join(format!("crates/tangency-cli/scenes/{name}.toml"));
            let (text, run) = (fs::read_to_string(&scene)?, self.ours.run(&scene, 2, &[])?);
            if self.options.record {
                let file = root().join(format!("docs/pictures/{name}.png"));
                self.ours
                    .picture(&run, &file, &format!("--width 480{view}"))?;
            }
            let figures = json!({
                "about": text.lines().next().unwrap_or_default().trim_start_matches("# "),
                "solver": run.summary["settings"]["solver"]["kind"],
                "simulated_s": run.summary["time"],
            });
            self.report_on(2, &format!("gallery/{name}"), &run, None, None, figures);
        }
        Ok(())
    }
}
