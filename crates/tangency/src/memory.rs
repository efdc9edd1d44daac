//! How much memory this process may take.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Below this many bytes, the system is not asked.
const SMALL: f64 = 32e6;

/// The room that the process had when it first asked for more than a little.
#[derive(Default)]
pub(crate) struct Memory(std::cell::OnceCell<Option<Room>>);

/// In bytes, with the words for what sets it.
type Room = (u64, &'static str);

impl Memory {
    /// Fails, with the end of a sentence, if there is no room for `needed` bytes.
    pub(crate) fn check(&self, needed: f64) -> Result<(), String> {
        if needed < SMALL {
            return Ok(());
        }
        match *self.0.get_or_init(room) {
            Some((room, bound)) if needed > room as f64 => Err(format!(
                "needs at least {} of memory, but {bound} {}",
                amount(needed),
                amount(room as f64)
            )),
            _ => Ok(()),
        }
    }
}

/// The tightest of the bounds that this system tells. Other programs' use comes and goes, so it
/// does not count.
fn room() -> Option<Room> {
    let (mut system, id) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    let (process, swap) = (system.process(id), system.total_swap());
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let group = process.and_then(|process| process.cgroup_limits());
    #[cfg(unix)]
    let left = |limit: rlimit::Resource, used: fn(&sysinfo::Process) -> u64| {
        Some(
            limit
                .get_soft()
                .ok()?
                .saturating_sub(process.map_or(0, used)),
        )
    };
    let bounds = [
        (machine.map(|bytes| bytes + swap), "this machine has"),
        (
            group.map(|group| group.total_memory + swap),
            "its container or job (cgroup) allows",
        ),
        #[cfg(unix)]
        (
            left(rlimit::Resource::AS, sysinfo::Process::virtual_memory),
            "`ulimit -v` leaves",
        ),
        #[cfg(unix)]
        (
            left(rlimit::Resource::DATA, sysinfo::Process::memory),
            "`ulimit -d` leaves",
        ),
    ];
    let known = bounds
        .into_iter()
        .filter_map(|(bytes, bound)| Some((bytes?, bound)));
    known.min_by_key(|room| room.0)
}

fn amount(bytes: f64) -> String {
    match bytes < 1e9 {
        true => format!("{:.0} MB", bytes / 1e6),
        false => format!("{:.1} GB", bytes / 1e9),
    }
}
