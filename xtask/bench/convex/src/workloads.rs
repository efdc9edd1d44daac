//! Our side of each workload.
//!
//! coal's queries are calls into a shared library. So that inlining wins nothing, each of ours is
//! a call through a pointer that the compiler cannot see into, and its whole result is kept.

use std::hint::black_box;

use bench_harness::{Options, fastest};
use convex_support::{
    Contact, ContactPatch, DistanceSolver, Hint, Placed, Pose, SetDirection, Support, SupportSet,
    WarmStart,
};
use glam::{DVec2, DVec3};

use crate::SECONDS;
use crate::inputs::{self, QUERIES};

pub(crate) struct Timing {
    pub(crate) workload: &'static str,
    pub(crate) shape: &'static str,
    pub(crate) seconds: f64,
    pub(crate) checksum: f64,
    /// In a pass after the first.
    pub(crate) allocations: u64,
}

pub(crate) struct Runner<'a> {
    pub(crate) options: &'a Options,
    pub(crate) shape: &'static str,
    pub(crate) timings: Vec<Timing>,
}

impl Runner<'_> {
    /// `query` is timed and leaves its result in `state`, where `score` reads it in the first pass.
    fn time<State, Input>(
        &mut self,
        workload: &'static str,
        inputs: &[Input],
        mut state: State,
        query: &dyn Fn(&mut State, &Input),
        score: impl Fn(&State, &Input) -> f64,
    ) {
        if !self.options.wants(&format!("{workload}/{}", self.shape)) {
            return;
        }
        let query = black_box(query);
        let scores = inputs.iter().map(|input| {
            query(&mut state, input);
            score(&state, input)
        });
        let checksum = scores.sum();
        let mut pass = || inputs.iter().for_each(|input| query(&mut state, input));
        let allocations = allocation_counter::measure(&mut pass).count_total;
        let (seconds, ()) = fastest(usize::MAX, SECONDS, pass);
        self.timings.push(Timing {
            workload,
            shape: self.shape,
            seconds: seconds / QUERIES as f64,
            checksum,
            allocations,
        });
    }

    pub(crate) fn run(mut self, shape: &impl Support) -> Vec<Timing> {
        self.supports(shape);
        self.sets("support_set", shape);
        self.sets("support_set_dynamic", black_box::<&dyn Support>(shape));
        self.distances(shape);
        self.patches(shape);
        self.timings
    }

    fn supports(&mut self, shape: &impl Support) {
        for (workload, directions) in [
            ("support", inputs::directions()),
            ("support_coherent", inputs::coherent_directions()),
        ] {
            self.time(
                workload,
                &directions,
                ([0.0; 3], Hint::default()),
                &|(point, hint), &direction| *point = shape.support_from(direction, hint),
                |&(point, _), &direction| DVec3::from(point).dot(direction.into()),
            );
        }
    }

    fn sets(&mut self, workload: &'static str, shape: &(impl Support + ?Sized)) {
        let score = |&point: &[f64; 2]| 1.0 + DVec2::from(point).length_squared();
        self.time(
            workload,
            &inputs::frames(!self.shape.starts_with("hull")),
            (SupportSet::default(), Hint::default()),
            &|(set, hint), frame| _ = set.compute(shape, frame, SetDirection::Default, hint),
            |(set, _), _| set.points().iter().map(score).sum(),
        );
    }

    fn distances(&mut self, shape: &impl Support) {
        let a = Placed::new(shape, black_box(&Pose::IDENTITY));
        let distance = |contact: Option<Contact>| contact.map_or(f64::NAN, |found| found.distance);
        for (workload, poses) in [
            ("gjk", inputs::apart(shape)),
            ("epa", inputs::overlapping(shape)),
        ] {
            self.time(
                workload,
                &poses,
                (DistanceSolver::default(), None),
                &|(solver, found), pose| {
                    *found = Some(solver.distance(a, Placed::new(shape, pose)))
                },
                |&(_, found), _| distance(found),
            );
        }
        self.time(
            "gjk_warm",
            &inputs::path(),
            (DistanceSolver::default(), WarmStart::default(), None),
            &|(solver, warm, found), pose| {
                *found = Some(solver.distance_from(a, Placed::new(shape, pose), warm));
            },
            |&(.., found), _| distance(found),
        );
    }

    fn patches(&mut self, shape: &impl Support) {
        let a = Placed::new(shape, black_box(&Pose::IDENTITY));
        let poses = inputs::stacked();
        let touching = |&pose| {
            (
                pose,
                DistanceSolver::default().distance(a, Placed::new(shape, &pose)),
            )
        };
        self.time(
            "patch",
            &poses.iter().map(touching).collect::<Vec<_>>(),
            ContactPatch::default(),
            &|patch, (pose, contact)| patch.compute(a, Placed::new(shape, pose), contact),
            |patch, _| patch.area(),
        );
        self.time(
            "collide_patch",
            &poses,
            (DistanceSolver::default(), ContactPatch::default()),
            &|(solver, patch), pose| {
                let b = Placed::new(shape, pose);
                patch.compute(
                    a,
                    b,
                    &solver.contact(a, b, 0.0).expect("stacked shapes overlap"),
                );
            },
            |(_, patch), _| patch.area(),
        );
    }
}
