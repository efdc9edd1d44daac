//! Signed distances between shapes.

mod closed_form;
mod difference;
mod epa;
mod gjk;
mod options;
mod queue;
mod results;
mod simplex;

use std::cell::Cell;

use glam::DVec3;

use difference::{Difference, Searchable};
use epa::Epa;
use gjk::{Goal, Outcome};
use options::Accuracy;
pub use options::DistanceOptions;
pub use results::{Contact, Status};
use simplex::Simplex;

use crate::support::placed::Form;
use crate::{Hint, Placed, PointDistance, Pose, Sphere, Support, vector};

/// A point of the difference carries a rounding error up to this fraction of the coordinates.
const NOISE: f64 = 4.0 * f64::EPSILON;

/// What one query on a pair of shapes leaves for the next.
///
/// It holds directions only, so one that is stale, or from another pair, costs time and never accuracy.
#[derive(Clone, Copy, Debug, Default)]
pub struct WarmStart {
    /// In A's frame: those that gave the last simplex.
    directions: [DVec3; 3],
    count: usize,
    hints: [Hint; 2],
}

/// Signed distances between shapes, by closed forms, GJK and EPA.
///
/// It is the workspace of those queries: keep one per thread, and nothing is allocated once it has
/// grown. No result depends on what it was used for before.
#[derive(Clone, Debug, Default)]
pub struct DistanceSolver {
    options: DistanceOptions,
    epa: Epa,
}

/// How much of the answer the caller needs.
#[derive(Clone, Copy)]
struct Need {
    /// Shapes further apart than this need no contact.
    margin: f64,
    /// Whether overlapping cores need their depth.
    depth: bool,
}

impl Need {
    const EVERYTHING: Self = Self::within(f64::INFINITY);

    const fn within(margin: f64) -> Self {
        Self {
            margin,
            depth: true,
        }
    }
}

impl DistanceSolver {
    /// A solver with these settings; `default` has the default ones.
    pub fn new(options: DistanceOptions) -> Self {
        Self {
            options,
            epa: Epa::default(),
        }
    }

    /// The settings.
    pub fn options(&self) -> DistanceOptions {
        self.options
    }

    /// The signed distance between two shapes, with its normal, witness points and bounds.
    #[inline]
    pub fn distance<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        b: Placed<'_, B>,
    ) -> Contact {
        self.solve(a, b, Need::EVERYTHING, None)
    }

    /// Like [`distance`](Self::distance), and faster if the pair has moved little since `warm` was last used.
    #[inline]
    pub fn distance_from<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        b: Placed<'_, B>,
        warm: &mut WarmStart,
    ) -> Contact {
        self.solve(a, b, Need::EVERYTHING, Some(warm))
    }

    /// The contact, unless the shapes are provably more than `margin` metres apart; those that are
    /// return early. Shapes that touch to within rounding error have a contact. A negative `margin`
    /// demands that much overlap.
    #[inline]
    pub fn contact<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        b: Placed<'_, B>,
        margin: f64,
    ) -> Option<Contact> {
        self.solve(a, b, Need::within(margin), None).unless_beyond()
    }

    /// Like [`contact`](Self::contact), with a warm start.
    #[inline]
    pub fn contact_from<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        b: Placed<'_, B>,
        margin: f64,
        warm: &mut WarmStart,
    ) -> Option<Contact> {
        self.solve(a, b, Need::within(margin), Some(warm))
            .unless_beyond()
    }

    /// Whether [`contact`](Self::contact) with no margin would find one. This never runs EPA.
    #[inline]
    pub fn intersects<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        b: Placed<'_, B>,
    ) -> bool {
        self.solve(
            a,
            b,
            Need {
                margin: 0.0,
                depth: false,
            },
            None,
        )
        .unless_beyond()
        .is_some()
    }

    /// Returns [`Contact::BEYOND`] for shapes that are further apart than the margin.
    #[inline]
    fn solve<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        b: Placed<'_, B>,
        need: Need,
        warm: Option<&mut WarmStart>,
    ) -> Contact {
        let (Form::Bounded(shape_a), Form::Bounded(shape_b)) = (a.form, b.form) else {
            return solve_unbounded(a, b, need);
        };
        self.solve_bounded((shape_a, a.pose), (shape_b, b.pose), need, warm)
    }

    fn solve_bounded<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        (a, pose_a): (&A, &Pose),
        (b, pose_b): (&B, &Pose),
        need: Need,
        warm: Option<&mut WarmStart>,
    ) -> Contact {
        let (bounds_a, bounds_b) = (a.core_bounds(), b.core_bounds());
        let rounding = [a.rounding(), b.rounding()];
        let (cores, rounds) = (
            bounds_a.magnitude() + bounds_b.magnitude(),
            rounding[0] + rounding[1],
        );
        let margin = need.margin + touch_noise([pose_a, pose_b], cores + rounds);
        let pose = pose_a.localise(pose_b);
        let (centre_a, centre_b) = (bounds_a.centre(), pose.apply(bounds_b.centre()));
        if bounds_b.size() == 0.0
            && let Some(contact) = closed_form::with_ball(a, pose_a, centre_b, rounding[1])
        {
            return contact.within(margin);
        }
        if bounds_a.size() == 0.0
            && let Some(contact) =
                closed_form::with_ball(b, pose_b, pose.unapply(centre_a), rounding[0])
        {
            return contact.swapped().within(margin);
        }
        let sizes = [
            bounds_a.size() + 2.0 * rounding[0],
            bounds_b.size() + 2.0 * rounding[1],
        ];
        let noise = NOISE * (cores + pose.translation.abs().element_sum());
        let goal = Goal {
            accuracy: Accuracy::new(self.options.tolerance, sizes, noise),
            iterations: self.options.gjk_iterations,
            cutoff: margin + rounds,
            threshold: rounds + if margin.is_finite() { margin } else { 0.0 },
        };
        let hints = warm
            .as_ref()
            .map_or_else(Default::default, |warm| warm.hints);
        let mut difference = Difference { a, b, pose, hints };
        let seeds = warm
            .as_ref()
            .map_or(&[][..], |warm| &warm.directions[..warm.count]);
        let mut simplex = first_simplex(&mut difference, seeds, centre_b - centre_a, noise);
        let outcome = gjk::run(&mut difference, &mut simplex, goal);
        if let Some(warm) = warm {
            warm.remember(
                &simplex,
                matches!(outcome, Outcome::Beyond),
                difference.hints,
            );
        }
        match outcome {
            Outcome::Apart(contact) => contact.placed(pose_a, rounding),
            Outcome::Beyond => Contact::BEYOND,
            Outcome::Overlapping(_) if !need.depth => Contact::exact(DVec3::ZERO, DVec3::X, 0.0),
            Outcome::Overlapping(steps) => {
                let set = &mut Difference { ..difference };
                let mut contact =
                    self.epa
                        .run(set, &simplex, goal.accuracy, self.options.epa_iterations);
                contact.iterations += steps;
                contact.placed(pose_a, rounding).within(margin)
            }
        }
    }
}

fn solve_unbounded<A: Support + ?Sized, B: Support + ?Sized>(
    a: Placed<'_, A>,
    b: Placed<'_, B>,
    need: Need,
) -> Contact {
    let contact = match (a.form, b.form) {
        (Form::Unbounded(slab), _) => closed_form::with_slab(slab, a.pose, b),
        (_, Form::Unbounded(slab)) => closed_form::with_slab(slab, b.pose, a).swapped(),
        _ => unreachable!("one of the shapes is unbounded"),
    };
    contact.within(need.margin + touch_noise([a.pose, b.pose], magnitude(a) + magnitude(b)))
}

/// Poses are only known to their own rounding error, which an exact touch has to survive.
#[inline]
fn touch_noise([a, b]: [&Pose; 2], magnitude: f64) -> f64 {
    4.0 * NOISE * ((a.translation.abs() + b.translation.abs()).element_sum() + magnitude)
}

/// The size of a shape's coordinates in its own frame.
#[inline]
fn magnitude<S: Support + ?Sized>(placed: Placed<'_, S>) -> f64 {
    match placed.form {
        Form::Bounded(shape) => shape.core_bounds().magnitude() + shape.rounding(),
        Form::Unbounded(slab) => slab.offset.abs() + slab.rounding,
    }
}

/// Starts from the support points along `seeds`, or along `guess` if there are none.
#[inline(always)]
fn first_simplex(set: &mut impl Searchable, seeds: &[DVec3], guess: DVec3, noise: f64) -> Simplex {
    let mut simplex = Simplex::new(set.vertex(vector::tame(*seeds.first().unwrap_or(&guess))));
    let mut face = simplex.face;
    for &seed in seeds.iter().skip(1) {
        let (vertex, nearest) = (set.vertex(seed), face.nearest);
        if nearest.dot(nearest - vertex.point) > 4.0 * noise * nearest.abs().element_sum() {
            face = simplex.extend(face, vertex);
        }
    }
    simplex.face = face;
    simplex
}

impl WarmStart {
    #[inline]
    fn remember(&mut self, simplex: &Simplex, cut_short: bool, hints: [Hint; 2]) {
        (self.count, self.hints) = (0, hints);
        if cut_short {
            (self.directions[0], self.count) = (vector::tame(-simplex.face.nearest), 1);
            return;
        }
        for (direction, vertex) in self.directions.iter_mut().zip(simplex.vertices()) {
            *direction = vertex.direction;
            self.count += 1;
        }
    }
}

/// The signed distance from a shape with no closed form to a point in its frame.
pub(crate) fn to_point<S: Support + ?Sized>(shape: &S, point: [f64; 3]) -> PointDistance {
    thread_local! {
        static SOLVER: Cell<Option<Box<DistanceSolver>>> = const { Cell::new(None) };
    }
    // Taken out rather than borrowed, since a user's support function may itself ask for a distance.
    let mut solver = SOLVER.take().unwrap_or_else(|| {
        Box::new(DistanceSolver::new(DistanceOptions {
            tolerance: 1e-9,
            ..Default::default()
        }))
    });
    let at_point = Pose {
        translation: point.into(),
        ..Pose::IDENTITY
    };
    let contact = solver.distance(
        Placed::new(shape, &Pose::IDENTITY),
        Placed::new(&Sphere::POINT, &at_point),
    );
    SOLVER.set(Some(solver));
    PointDistance {
        distance: contact.distance,
        normal: contact.normal,
        error_bound: contact.upper_bound - contact.lower_bound,
    }
}
