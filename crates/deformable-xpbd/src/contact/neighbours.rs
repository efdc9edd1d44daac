//! Which bodies come near each other within a step.

use broadphase_lbvh::{Aabb, Bvh, Pairs};
use glam::DVec3;

use crate::rigid_body::RigidBody;

/// A body may stray by this share of its radius from the way that it is expected to go.
const ROOM: f64 = 0.05;
/// That way is foreseen for at most so many substeps.
const LONGEST_WAY: u32 = 10;
/// Beyond this the tree cannot hold a box.
const FARTHEST: f64 = 1e30;

/// A ball that a body's centre is expected to stay in.
#[derive(Clone, Copy, Debug)]
struct Ball {
    centre: DVec3,
    room: f64,
    /// With the body's own radius.
    reach: f64,
}

impl Ball {
    fn of(body: &RigidBody, substeps: u32) -> Self {
        let [from, to] = [body.start, body.now].map(|at| at.apply(body.geometry.centre));
        let half = (to - from) * (f64::from(substeps.min(LONGEST_WAY)) / 2.0);
        let room = half.length() + ROOM * body.geometry.radius;
        Self {
            centre: from + half,
            room,
            reach: room + 1.01 * body.geometry.radius,
        }
    }

    fn bounds(self) -> Aabb<3> {
        match self.centre.abs().element_sum() + self.reach < FARTHEST {
            true => Aabb::point(self.centre).grown(self.reach),
            false => Aabb::point([0.0; 3]).grown(FARTHEST),
        }
    }

    fn meets(self, other: Self) -> bool {
        self.centre.distance_squared(other.centre) <= (self.reach + other.reach).powi(2)
    }
}

#[derive(Debug, Default)]
pub(super) struct Neighbours {
    /// For each body; empty at the start of a step.
    balls: Vec<Ball>,
    /// The bodies whose balls are no longer those in the tree.
    strays: Vec<usize>,
    /// The pairs given so far, in rising order.
    known: Vec<[usize; 2]>,
    fresh: Vec<[usize; 2]>,
    boxes: Vec<Aabb<3>>,
    tree: Bvh<3>,
    near: Pairs,
}

impl Neighbours {
    pub(super) fn forget(&mut self) {
        self.balls.clear();
        self.strays.clear();
        self.known.clear();
    }

    /// The pairs that may meet on their predicted ways, and have not been given before.
    pub(super) fn update(&mut self, bodies: &[RigidBody], substeps: u32) -> &[[usize; 2]] {
        let Self {
            balls,
            strays,
            known,
            fresh,
            boxes,
            tree,
            near,
        } = self;
        fresh.clear();
        if balls.is_empty() {
            balls.extend(bodies.iter().map(|body| Ball::of(body, substeps)));
            boxes.clear();
            boxes.extend(balls.iter().map(|ball| ball.bounds()));
            if tree.rebuild(boxes).is_ok() {
                tree.self_pairs(near);
                let pairs = near.iter().map(|&[a, b]| [a as usize, b as usize]);
                fresh.extend(pairs.filter(|&[a, b]| balls[a].meets(balls[b])));
            }
        }
        for (index, body) in bodies.iter().enumerate() {
            if body
                .now
                .apply(body.geometry.centre)
                .distance(balls[index].centre)
                > balls[index].room
            {
                balls[index] = Ball::of(body, substeps);
                let mut visit = |other: usize| {
                    if other != index && balls[index].meets(balls[other]) {
                        fresh.push([index.min(other), index.max(other)]);
                    }
                };
                _ = tree.query_box(&balls[index].bounds(), |other| visit(other as usize));
                strays.iter().for_each(|&other| visit(other));
                strays.extend(Some(index).filter(|index| !strays.contains(index)));
            }
        }
        fresh.retain(|pair| known.binary_search(pair).is_err());
        if !fresh.is_empty() {
            let order = |&[a, b]: &[usize; 2]| (a as u64) << 32 | b as u64;
            fresh.sort_unstable_by_key(order);
            fresh.dedup();
            merge(known, fresh);
        }
        fresh
    }
}

/// Of two sorted lists, into the first.
fn merge(into: &mut Vec<[usize; 2]>, more: &[[usize; 2]]) {
    let mut end = into.len();
    into.extend_from_slice(more);
    for (before, &pair) in more.iter().enumerate().rev() {
        let place = into[..end].partition_point(|&known| known < pair);
        into.copy_within(place..end, place + before + 1);
        (into[place + before], end) = (pair, place);
    }
}
