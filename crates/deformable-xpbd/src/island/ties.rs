//! Attachments during one step.

use glam::{BVec3, DVec3};

use super::Stage;
use crate::contact::{Link, Wrench};
use crate::world::{Attachment, Site};

/// How to find an attachment's party on the stage.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    /// Its first node, and the node of each particle from there.
    Object(usize, &'a [u32]),
    Body(usize),
    World,
}

#[derive(Debug, Default)]
pub(super) struct Tie {
    /// `h²` times the force on the holder in this substep, and where it acts.
    bindings: Vec<[DVec3; 2]>,
    /// Summed over the step.
    pub(super) impulse: Wrench,
}

/// A triangle's nodes, each with `height` times the gradient of its barycentric coordinate, and its
/// normal. A point above the triangle swings as those nodes move along the normal.
type Lever = ([(usize, DVec3); 3], DVec3);

/// Adds a site to `link`. Returns where it is, not counting pushes on free bodies.
fn locate(
    site: &Site,
    end: End<'_>,
    side: usize,
    time: f64,
    stage: &Stage,
    link: &mut Link,
) -> (DVec3, Option<Lever>) {
    let node = |vertex: u32| match end {
        End::Object(first, node_of) => first + node_of[vertex as usize] as usize,
        End::Body(mover) => stage.movers[mover].nodes.start + vertex as usize,
        End::World => 0,
    };
    match (site, end) {
        (
            &Site::Cell {
                vertices,
                weights,
                height,
                offset,
            },
            _,
        ) => {
            let nodes = vertices.map(node);
            (0..3).for_each(|k| link.add_node(nodes[k] as u32, weights[k] * [1.0, -1.0][side]));
            let [a, b, c] = nodes.map(|node| stage.nodes[node].position);
            let point = a + (b - a) * weights[1] + (c - a) * weights[2] + offset;
            if height == 0.0 {
                return (point, None);
            }
            let (normal, length) = (b - a).cross(c - a).normalize_and_length();
            let slopes = [c - b, a - c, b - a].map(|side| normal.cross(side) * (height / length));
            (
                point + normal * height,
                Some(([0, 1, 2].map(|k| (nodes[k], slopes[k])), normal)),
            )
        }
        (&Site::Point(local), End::Body(mover)) => {
            let point = stage.movers[mover].now.apply(local);
            link.add_mover(side, Some(mover), point, stage);
            (point, None)
        }
        (&Site::Point(point), _) => (point - stage.origin, None),
        (Site::Path(motion, start), _) => (
            DVec3::from(motion.pose(time).apply(*start)) - stage.origin,
            None,
        ),
    }
}

impl Tie {
    pub(super) fn begin_substep(&mut self, attachment: &Attachment) {
        self.bindings.clear();
        self.bindings
            .resize(attachment.sites.len(), [DVec3::ZERO; 2]);
    }

    pub(super) fn solve(
        &mut self,
        attachment: &Attachment,
        ends: [End<'_>; 2],
        time: f64,
        stage: &mut Stage,
    ) {
        let slack = attachment.compliance / stage.substep.powi(2);
        for ((sites, axes), [force, place]) in attachment.sites.iter().zip(&mut self.bindings) {
            let mut link = Link::EMPTY;
            let (own, _) = locate(&sites[0], ends[0], 0, time, stage, &mut link);
            let (other, lever) = locate(&sites[1], ends[1], 1, time, stage, &mut link);
            let nodes: DVec3 = link
                .terms()
                .map(|(node, weight)| stage.nodes[node].position * weight)
                .sum();
            let (mut offset, held) = (own - other - nodes, BVec3::from(*axes));
            for (k, axis) in DVec3::AXES
                .into_iter()
                .enumerate()
                .filter(|&(k, _)| held.test(k))
            {
                let swings = lever.iter().flat_map(|&(corners, normal)| {
                    corners.map(|(node, slope)| (node, slope, normal * slope[k]))
                });
                let weight_of = |node| {
                    link.terms()
                        .filter(|term| term.0 == node)
                        .map(|term| term.1)
                        .sum::<f64>()
                };
                let extra = |(node, _, swing): (usize, DVec3, DVec3)| {
                    stage.nodes[node].weight * swing.dot(swing + axis * (2.0 * weight_of(node)))
                };
                let mobility = link.mobility(axis, stage) + swings.clone().map(extra).sum::<f64>();
                let change =
                    -((link.vectors(stage)[1] + offset)[k] + slack * force[k]) / (mobility + slack);
                if change.is_finite() {
                    (force[k], *place) = (force[k] + change, own);
                    let before = lever
                        .map(|(corners, _)| corners.map(|(node, _)| stage.nodes[node].position));
                    link.push(axis * change, stage);
                    stage.react(&link, axis * change);
                    for (corner, (node, slope, swing)) in swings.enumerate() {
                        let moved = &mut stage.nodes[node];
                        moved.position += swing * (change * moved.weight);
                        let rise = before.zip(lever).map_or(0.0, |(before, (_, normal))| {
                            normal.dot(moved.position - before[corner])
                        });
                        offset += slope * rise;
                        stage.react_at(node, swing * change);
                    }
                }
            }
        }
    }

    pub(super) fn end_substep(&mut self, substep: f64) {
        for &[force, place] in &self.bindings {
            self.impulse += Wrench::at(place, force / substep);
        }
    }
}
