//! Which objects and bodies may touch within a step.

use broadphase_lbvh::{Aabb, Bvh, Pairs};
use glam::DVec3;

use crate::body::{Body, ball_around};
use crate::state::{Group, State};
use crate::touch::Touch;
use crate::union_find::UnionFind;

/// Beyond this the trees cannot hold a box.
/// They store `f32`, which ends at 3.4e38.
const FARTHEST: f64 = 1e30;

#[derive(Debug, Default)]
pub(super) struct Planner {
    /// How far each party is expected to go.
    pub(super) reaches: Vec<f64>,
    groups: Vec<Group>,
    count: usize,
    /// Around each party at the start, and as far as it reaches.
    extents: Vec<Aabb<3>>,
    bounds: Vec<Aabb<3>>,
    sets: UnionFind,
    /// Each root's place among the groups.
    places: Vec<usize>,
    /// A free party and an obstacle that it may touch.
    visits: Vec<[u32; 2]>,
    tree: Bvh<3>,
    near: Pairs,
    boxes: Vec<Aabb<3>>,
}

fn is_free(state: &State, number: usize) -> bool {
    state
        .body_numbered(number)
        .is_none_or(|body| body.dynamics.is_some())
}

fn touch(state: &State, number: usize) -> Touch {
    state
        .body_numbered(number)
        .map_or_else(|| state.objects[number].structure.touch, |body| body.touch)
}

fn usable(point: &DVec3) -> bool {
    point.abs().cmplt(DVec3::splat(FARTHEST)).all()
}

/// A box around a body, and how far it is expected to go.
fn survey_body(body: &Body, fall: f64, step: f64, end: f64) -> (Aabb<3>, f64) {
    let (mut centre, mut radius) = (body.geometry.centre, body.geometry.radius);
    if let Some(vertices) = &body.vertices {
        (centre, radius) = ball_around(vertices);
    }
    if let Some((next_centre, next_radius)) = body.next_vertices.as_deref().map(ball_around) {
        radius = radius.max(next_radius + next_centre.distance(centre));
    }
    let reach = match &body.dynamics {
        Some(dynamics) => {
            (centre, radius) = (dynamics.centre, radius + centre.distance(dynamics.centre));
            // The last term spares most steps in which it is struck a second try.
            dynamics.velocity.length() * step + fall + 0.1 * radius
        }
        None => {
            2.0 * body
                .placement
                .apply(centre)
                .distance(body.placement_at(end, 1.0).apply(centre))
        }
    };
    let centre = Some(body.placement.apply(centre))
        .filter(usable)
        .unwrap_or_default();
    (
        Aabb::point(centre).grown((radius * 1.01).min(FARTHEST)),
        reach,
    )
}

impl Planner {
    /// Measures every party, unless there is nothing to decide.
    pub(super) fn survey(&mut self, state: &State, step: f64, end: f64) {
        self.extents.clear();
        self.reaches.clear();
        let bounded = state
            .bodies
            .iter()
            .filter(|body| !body.geometry.is_half_space())
            .count();
        if state.intersection_free || state.objects.len() + bounded <= 1 {
            return;
        }
        let fall = state.gravity.length() * step * step;
        for object in state.objects.iter() {
            let points = object
                .positions
                .iter()
                .map(|&point| DVec3::from(point))
                .filter(usable);
            let (low, high) = points.fold(
                (DVec3::splat(FARTHEST), DVec3::splat(-FARTHEST)),
                |(low, high), p| (low.min(p), high.max(p)),
            );
            let speeds = object
                .velocities
                .iter()
                .map(|&velocity| DVec3::from(velocity).length_squared());
            self.extents
                .push(Aabb::new(low, high.max(low)).grown(object.compiled().margin));
            self.reaches.push(
                1.5 * (speeds
                    .filter(|speed| *speed < FARTHEST)
                    .fold(0.0, f64::max)
                    .sqrt()
                    * step
                    + fall),
            );
        }
        for (extent, reach) in state
            .bodies
            .iter()
            .map(|body| survey_body(body, fall, step, end))
        {
            self.extents.push(extent);
            self.reaches.push(1.5 * reach);
        }
    }

    pub(super) fn plan(&mut self, state: &State) -> &[Group] {
        let count = state.objects.len() + state.bodies.len();
        self.sets.reset(count);
        self.visits.clear();
        if self.reaches.is_empty() {
            let first = (0..count).find(|&number| is_free(state, number));
            (0..count)
                .zip(first.into_iter().cycle())
                .for_each(|(other, first)| self.unite(state, first, other));
        } else {
            self.unite_neighbours(state);
        }
        for attachment in state.attachments.iter() {
            let mut numbers = attachment
                .parties
                .iter()
                .filter_map(|&party| state.number(party));
            if let Some(first) = numbers.next() {
                numbers.for_each(|other| self.unite(state, first, other));
            }
        }
        self.list_groups(state);
        &self.groups[..self.count]
    }

    fn unite(&mut self, state: &State, first: usize, second: usize) {
        match [first, second].map(|number| is_free(state, number)) {
            [true, true] => drop(self.sets.join(first as u32, second as u32)),
            [true, false] => self.visits.push([first as u32, second as u32]),
            [false, true] => self.visits.push([second as u32, first as u32]),
            [false, false] => {}
        }
    }

    fn unite_neighbours(&mut self, state: &State) {
        self.bounds.clear();
        self.bounds.extend(
            self.extents
                .iter()
                .zip(&self.reaches)
                .map(|(extent, reach)| extent.grown(reach.min(FARTHEST))),
        );
        let mut near = std::mem::take(&mut self.near);
        if self.tree.rebuild(&self.bounds).is_ok() {
            self.tree.self_pairs(&mut near);
            for [first, second] in near.iter().map(|pair| pair.map(|number| number as usize)) {
                let exact = || self.bounds[first].overlaps(&self.bounds[second]);
                if touch(state, first).meets(touch(state, second))
                    && exact()
                    && self.may_touch(state, first, second)
                {
                    self.unite(state, first, second);
                }
            }
        }
        self.near = near;
    }

    /// Looks at single particles, since boxes overlap long before objects touch.
    fn may_touch(&mut self, state: &State, first: usize, second: usize) -> bool {
        let Some(object) = state.objects.get(first).filter(|_| is_free(state, second)) else {
            return true;
        };
        if self.sets.root(first as u32) == self.sets.root(second as u32) {
            return true;
        }
        let near = |object: &crate::Object, own: usize, other: usize| {
            let (margin, bounds) = (
                object.compiled().margin + self.reaches[own].min(FARTHEST),
                self.bounds[other],
            );
            move |point: &[f64; 3]| {
                Some(Aabb::point(*point).grown(margin))
                    .filter(|own| usable(&(*point).into()) && own.overlaps(&bounds))
            }
        };
        self.boxes.clear();
        self.boxes.extend(
            object
                .positions
                .iter()
                .filter_map(near(object, first, second)),
        );
        let Some(other) = state.objects.get(second).filter(|_| !self.boxes.is_empty()) else {
            return !self.boxes.is_empty();
        };
        let hits = |query: Aabb<3>, tree: &Bvh<3>| {
            let mut hit = false;
            tree.query_box(&query, |_| hit = true).is_err() || hit
        };
        self.tree.rebuild(&self.boxes).is_err()
            || other
                .positions
                .iter()
                .filter_map(near(other, second, first))
                .any(|query| hits(query, &self.tree))
    }

    fn list_groups(&mut self, state: &State) {
        let objects = state.objects.len();
        self.places.resize(objects + state.bodies.len(), 0);
        self.count = 0;
        for number in (0..self.places.len()).filter(|&number| is_free(state, number)) {
            let root = self.sets.root(number as u32) as usize;
            if root == number {
                (self.places[root], self.count) = (self.count, self.count + 1);
                self.groups
                    .resize_with(self.count.max(self.groups.len()), Group::default);
                self.groups[self.count - 1].copy_from(&Group::default());
            }
            self.places[number] = self.places[root];
            let group = &mut self.groups[self.places[root]];
            if number < objects {
                group.objects.push(number)
            } else {
                group.bodies.push(number - objects)
            }
        }
        for &[free, obstacle] in &self.visits {
            self.groups[self.places[free as usize]]
                .bodies
                .push(obstacle as usize - objects);
        }
        for (index, attachment) in state.attachments.iter().enumerate() {
            if let Some(holder) = state.number(attachment.parties[0]) {
                self.groups[self.places[holder]].attachments.push(index);
            }
        }
        for group in &mut self.groups[..self.count] {
            group.bodies.sort_unstable();
            group.bodies.dedup();
        }
    }
}
