//! Ctrl-C, SIGTERM and SIGHUP, which end the command at once.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crate::failure::{Failure, INTERRUPTED};
use crate::terminal;

/// Signals this close together are one request: `timeout` and a closing terminal both send two.
const ECHO: Duration = Duration::from_secs(1);

/// At a signal, calls `wind_up` on a thread of its own and exits with what that returns. A later
/// signal exits without waiting for it.
pub(crate) fn on_stop(wind_up: impl Fn() -> Failure + Send + Sync + 'static) {
    let (wind_up, mut first) = (Arc::new(wind_up), None);
    let listening = listen(move || {
        let wind_up = Arc::clone(&wind_up);
        let end = move || std::process::exit(terminal::report(&wind_up()).into());
        match first.replace(Instant::now()) {
            None if thread::Builder::new().spawn(end.clone()).is_err() => end(),
            Some(earlier) if earlier.elapsed() > ECHO => std::process::exit(INTERRUPTED.into()),
            Some(earlier) => first = Some(earlier),
            None => {}
        }
    });
    if let Err(cause) = listening {
        terminal::warn(format_args!("Ctrl-C will not write a checkpoint: {cause}"));
    }
}

/// A signal that the parent ignores stays ignored, as SIGHUP under `nohup` and SIGINT in a
/// script's background job.
#[cfg(unix)]
fn listen(mut handle: impl FnMut() + Send + 'static) -> io::Result<()> {
    let is_ignored = |signal| {
        // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only reads
        // the present one into it.
        unsafe {
            let mut present: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut present) == 0
                && present.sa_sigaction == libc::SIG_IGN
        }
    };
    let wanted = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter();
    let mut signals = signal_hook::iterator::Signals::new(wanted.filter(|&one| !is_ignored(one)))?;
    let listener = thread::Builder::new().spawn(move || signals.forever().for_each(|_| handle()));
    listener.map(drop)
}

#[cfg(not(unix))]
fn listen(handle: impl FnMut() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(handle).map_err(io::Error::other)
}
