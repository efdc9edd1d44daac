//! Constraints sorted into batches for SIMD, tasks for threads, and phases between barriers.
//!
//! The lanes of a batch share no node, and neither do the tasks of a phase. The first phase has one
//! task for each patch, with all that lies inside it. Later phases take the seams.

use std::ops::Range;

use super::{Layout, Palette};
use crate::lanes::LANES;

/// A seam task is closed once it has this many constraints.
const SEAM_TASK: usize = 512;
/// How far ahead to look for a constraint that fits the last lanes of a batch.
const LOOKAHEAD: usize = 64;

/// The nodes of each constraint of one family.
#[derive(Clone, Copy)]
pub(crate) struct Stencils<'a> {
    pub(crate) arity: usize,
    pub(crate) nodes: &'a [u32],
    /// Whether each only adds to its nodes, lane after lane, so that the lanes of a batch may share them.
    pub(crate) adds: bool,
}

impl<'a> Stencils<'a> {
    pub(crate) fn of(self, constraint: u32) -> &'a [u32] {
        &self.nodes[constraint as usize * self.arity..][..self.arity]
    }

    pub(crate) fn count(self) -> u32 {
        (self.nodes.len() / self.arity) as u32
    }
}

/// The batches of one family.
#[derive(Clone, Debug)]
pub(crate) struct Packing {
    /// The constraint in each lane. Spare lanes repeat the first, and so write what it writes.
    pub(crate) batches: Vec<[u32; LANES]>,
    /// The first batch of each task, and the end of the last.
    task_starts: Vec<usize>,
    len: usize,
}

impl Packing {
    /// How many constraints there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn of_task(&self, task: usize) -> Range<usize> {
        self.task_starts[task]..self.task_starts[task + 1]
    }

    /// The lanes of a batch that are not spare.
    pub(crate) fn live(&self, batch: usize) -> Range<usize> {
        let lanes = self.batches[batch];
        0..(1..LANES)
            .find(|&lane| lanes[lane] == lanes[0])
            .unwrap_or(LANES)
    }

    /// Closes a task of `queue`, which is ordered by colour.
    fn push_task(&mut self, stencils: Stencils<'_>, queue: &mut [u32], stamps: &mut Stamps) {
        let mut next = 0;
        while next < queue.len() {
            let first = next;
            stamps.current += 1;
            for place in first..queue.len().min(first + LOOKAHEAD) {
                if next - first < LANES
                    && (stencils.adds || stamps.claim(stencils.of(queue[place])))
                {
                    queue[next..=place].rotate_right(1);
                    next += 1;
                }
            }
            let mut batch = [queue[first]; LANES];
            batch[..next - first].copy_from_slice(&queue[first..next]);
            self.batches.push(batch);
        }
        self.task_starts.push(self.batches.len());
    }
}

/// Which batch last used each node.
struct Stamps {
    of_node: Vec<u32>,
    current: u32,
}

impl Stamps {
    fn claim(&mut self, nodes: &[u32]) -> bool {
        let free = nodes
            .iter()
            .all(|&node| self.of_node[node as usize] != self.current);
        if free {
            nodes
                .iter()
                .for_each(|&node| self.of_node[node as usize] = self.current);
        }
        free
    }
}

/// The tasks of each phase.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    pub(crate) phases: Vec<Range<usize>>,
}

/// For each family, some of its constraints.
type Task = Vec<Vec<u32>>;

/// A constraint that spans patches: the lowest of them, its family and its index.
type Seam = [u32; 3];

impl Schedule {
    /// # Panics
    /// If a stencil names a node that `layout` lacks. The kernels rely on this check.
    pub(crate) fn new(layout: &Layout, families: &[Stencils<'_>]) -> (Self, Vec<Packing>) {
        let (mut tasks, mut seams) = split_by_patch(layout, families);
        let mut phases = Vec::from_iter(Some(0..tasks.len()));
        let mut owners = vec![0; layout.node_count()];
        while !seams.is_empty() {
            let first = tasks.len();
            add_seam_phase(families, &mut seams, &mut tasks, &mut owners);
            phases.push(first..tasks.len());
        }

        let mut palette = Palette::new(layout.node_count());
        let mut stamps = Stamps {
            of_node: vec![0; layout.node_count()],
            current: 0,
        };
        let pack = |(family, &stencils): (usize, &Stencils<'_>)| {
            let mut packing = Packing {
                len: stencils.count() as usize,
                batches: Vec::new(),
                task_starts: vec![0],
            };
            for task in &tasks {
                let coloured = palette.colour(stencils, &task[family]);
                let mut queue: Vec<u32> = coloured.iter().map(|entry| entry[1]).collect();
                packing.push_task(stencils, &mut queue, &mut stamps);
            }
            packing.batches.shrink_to_fit();
            packing
        };
        (
            Self { phases },
            families.iter().enumerate().map(pack).collect(),
        )
    }
}

fn split_by_patch(layout: &Layout, families: &[Stencils<'_>]) -> (Vec<Task>, Vec<Seam>) {
    let patch_of = layout.patch_of_nodes();
    let mut tasks = vec![vec![Vec::new(); families.len()]; layout.patches.len()];
    let mut seams = Vec::new();
    for (family, stencils) in families.iter().enumerate() {
        for constraint in 0..stencils.count() {
            let patches = stencils
                .of(constraint)
                .iter()
                .map(|&node| patch_of[node as usize]);
            let (low, high) = patches.fold((u32::MAX, 0), |(l, h), p| (l.min(p), h.max(p)));
            match low == high {
                true => tasks[low as usize][family].push(constraint),
                false => seams.push([low, family as u32, constraint]),
            }
        }
    }
    seams.sort_unstable();
    (tasks, seams)
}

/// Takes each seam whose nodes no other task of this phase has claimed, and leaves the others.
fn add_seam_phase(
    families: &[Stencils<'_>],
    seams: &mut Vec<Seam>,
    tasks: &mut Vec<Task>,
    owners: &mut [u32],
) {
    let phase = tasks.len() as u32;
    let (mut size, mut last_patch) = (SEAM_TASK, u32::MAX);
    seams.retain(|&[patch, family, constraint]| {
        if patch != last_patch && size >= SEAM_TASK {
            tasks.push(vec![Vec::new(); families.len()]);
            size = 0;
        }
        last_patch = patch;
        let task = tasks.len() as u32 - 1;
        let nodes = families[family as usize].of(constraint);
        let taken = nodes
            .iter()
            .any(|&node| (phase..task).contains(&owners[node as usize]));
        if !taken {
            nodes.iter().for_each(|&node| owners[node as usize] = task);
            tasks[task as usize][family as usize].push(constraint);
            size += 1;
        }
        taken
    });
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// The `unsafe` iterations are sound only if this holds.
    #[test]
    fn every_constraint_runs_once_and_nothing_concurrent_shares_a_node() {
        let mut random = fastrand::Rng::with_seed(1);
        let count = 10_000;
        let rest: Vec<_> = (0..count)
            .map(|k| [f64::from(k / 100), f64::from(k % 100), 0.0])
            .collect();
        let layout = Layout::new(&rest, &[]);
        let grid: Vec<u32> = (0..count - 101)
            .flat_map(|k| layout.nodes([k, k + 1, k + 101]))
            .collect();
        let tangle: Vec<u32> = (1..5000)
            .flat_map(|k| [k % 50 * (k % 3), random.u32(200..count)])
            .collect();
        let families = [
            Stencils {
                arity: 3,
                nodes: &grid,
                adds: false,
            },
            Stencils {
                arity: 2,
                nodes: &tangle,
                adds: false,
            },
        ];
        let (schedule, packings) = Schedule::new(&layout, &families);
        assert!(schedule.phases.len() > 2);

        let mut seen = [Vec::new(), Vec::new()];
        for phase in schedule.phases {
            let mut task_of = BTreeMap::new();
            for (task, family) in phase.flat_map(|task| [(task, 0), (task, 1)]) {
                for batch in packings[family].of_task(task) {
                    let mut lane_of = BTreeMap::new();
                    for lane in packings[family].live(batch) {
                        let constraint = packings[family].batches[batch][lane];
                        seen[family].push(constraint);
                        for &node in families[family].of(constraint) {
                            assert_eq!(*task_of.entry(node).or_insert(task), task);
                            assert_eq!(*lane_of.entry(node).or_insert(lane), lane);
                        }
                    }
                }
            }
        }
        for (mut seen, family) in seen.into_iter().zip(families) {
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..family.count()));
        }
    }
}
