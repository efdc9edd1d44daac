//! Results go to standard output; progress, warnings and errors to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use tangency::Event;

use crate::failure::{Failure, Result};

/// The length of the bar, in its own units.
const TICKS: u64 = 1_000_000;

/// How often a log that is no terminal gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

pub(crate) fn print(text: impl Display) -> Result {
    match write!(io::stdout(), "{text}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Stopped(format!("cannot print: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Control characters from a user's files are shown, not obeyed.
pub(crate) fn tell(line: impl Display) {
    let shown = |c: char| {
        if c.is_control() && c != '\n' {
            c.escape_debug().to_string()
        } else {
            c.to_string()
        }
    };
    let _ = writeln!(
        io::stderr(),
        "{}",
        line.to_string().chars().map(shown).collect::<String>()
    );
}

pub(crate) fn warn(warning: impl Display) {
    tell(format_args!("warning: {warning}"));
}

/// Says why the command ends, and returns its exit status. Of two threads that end it, the first speaks.
pub(crate) fn report(failure: &Failure) -> u8 {
    static STATUS: OnceLock<u8> = OnceLock::new();
    *STATUS.get_or_init(|| {
        BAR.get()
            .into_iter()
            .for_each(ProgressBar::finish_and_clear);
        let (status, label) = failure.status();
        tell(format_args!("{label}: {failure}"));
        status
    })
}

/// Shows a run's progress.
pub(crate) struct Progress {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {eta} left");
        let bar = ProgressBar::new(TICKS)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self {
            bar: BAR.get_or_init(|| bar).clone(),
            logged: Instant::now(),
        }
    }

    pub(crate) fn observe(&mut self, event: Event) {
        match event {
            Event::Warning(warning) => self.bar.suspend(|| warn(warning)),
            Event::Step { time, share, .. } => {
                self.bar.set_position((share * TICKS as f64) as u64);
                self.bar.set_message(format!("t = {time:.3} s"));
                if self.bar.is_hidden() && self.logged.elapsed() > LOG_INTERVAL {
                    tell(format_args!(
                        "{:.0}%  t = {time:.3} s  {} left",
                        100.0 * share,
                        HumanDuration(self.bar.eta())
                    ));
                    self.logged = Instant::now();
                }
            }
            _ => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
