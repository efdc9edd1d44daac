//! The tally of cases.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::{Result, anyhow};

#[derive(Default)]
pub(crate) struct Report {
    passed: usize,
    failed: usize,
    skipped: BTreeMap<String, usize>,
}

fn unwinding_as_error(run: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(anyhow!("panicked")))
}

impl Report {
    /// Runs one case. An error or a panic fails it.
    pub(crate) fn case(
        &mut self,
        name: impl std::fmt::Display,
        check: impl FnOnce() -> Result<()>,
    ) {
        match unwinding_as_error(check) {
            Ok(()) => self.passed += 1,
            Err(error) => self.fail(name, &error),
        }
    }

    /// Counts a case that is not run.
    pub(crate) fn skip(&mut self, reason: &str) {
        *self.skipped.entry(reason.to_owned()).or_default() += 1;
    }

    /// Runs a set of cases and prints its tally.
    pub(crate) fn set(&mut self, name: &str, check: impl FnOnce(&mut Self) -> Result<()>) {
        let (passed, failed) = (self.passed, self.failed);
        if let Err(error) = unwinding_as_error(|| check(self)) {
            self.fail(name, &error);
        }
        let passed = self.passed - passed;
        println!("{name}: {passed} of {} hold", passed + self.failed - failed);
    }

    fn fail(&mut self, name: impl std::fmt::Display, error: &anyhow::Error) {
        self.failed += 1;
        println!("FAIL {name}: {error:#}");
    }

    pub(crate) fn finish(self) -> ExitCode {
        if !self.skipped.is_empty() {
            let reasons: Vec<_> = self
                .skipped
                .iter()
                .map(|(reason, count)| format!("{count} {reason}"))
                .collect();
            println!(
                "{} skipped: {}",
                self.skipped.values().sum::<usize>(),
                reasons.join("; ")
            );
        }
        println!("{} passed, {} failed", self.passed, self.failed);
        if self.failed == 0 && self.passed > 0 {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}
