//! The order of a solid's elements, and their refinement.

use deformable_model::Body;
use deformable_model::quadratic::PIECES;
use glam::DVec3;

use super::BodyReader;
use super::geometry::Geometry;
use super::placement::Placement;
use crate::error::Result;
use crate::format::body::Kind;

pub(super) fn is_second_order(given: &mesh_formats::Mesh) -> bool {
    given.second_order > 0 && PIECES * given.second_order == given.tetrahedra.len()
}

/// Quadratic elements lock in bending beyond this, and their stress has no jumps that would show it.
const MOST_SLENDERNESS: f64 = 20.0;

/// The longest edge of an element over its least height: the median by volume.
fn slenderness(body: &Body) -> Option<f64> {
    let measure = |nodes: &[u32; 10]| {
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|k| DVec3::from(body.mesh.positions[nodes[k] as usize]));
        let volume = (b - a).cross(c - a).dot(d - a).abs();
        let edges = [b - a, c - a, d - a, c - b, d - b, d - c];
        let faces =
            [[0, 1], [0, 2], [1, 2], [3, 4]].map(|[u, v]| edges[u].cross(edges[v]).length());
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        (
            largest(&edges.map(DVec3::length)) * largest(&faces) / volume,
            volume,
        )
    };
    let mut all: Vec<_> = body.quadratic_elements().iter().map(measure).collect();
    all.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = all.iter().map(|own| own.1).sum::<f64>() / 2.0;
    let median = all.iter().find(|own| {
        left -= own.1;
        left <= 0.0
    });
    median.map(|own| own.0)
}

impl Geometry {
    /// The file's own second-order elements, if they are all that there is.
    fn second_order_elements(&self) -> Option<Vec<[u32; 10]>> {
        let origins = self
            .provenance
            .origins
            .as_ref()
            .filter(|_| is_second_order(&self.provenance.given))?;
        let is_whole = |run: &[u32]| {
            run.len() == PIECES
                && (run[0] as usize).is_multiple_of(PIECES)
                && (run[PIECES - 1] - run[0]) as usize == PIECES - 1
        };
        (origins.chunks(PIECES).all(is_whole)).then(|| {
            self.mesh
                .tetrahedra
                .as_chunks()
                .0
                .iter()
                .map(mesh_formats::second_order_nodes)
                .collect()
        })
    }
}

impl BodyReader<'_> {
    pub(super) fn set_order(
        &mut self,
        body: &mut Body,
        geometry: &Geometry,
        placement: &Placement,
    ) -> Result<()> {
        if self.body.kind != Kind::Solid {
            self.refuse(&["order"], "this applies only to a solid")?;
            return self.refuse(
                &["refine"],
                "this applies only to a solid; give a shell a `spacing`, or a shape more `cells`",
            );
        }
        if !matches!(self.body.order, None | Some(1 | 2)) {
            return Err(self.error("order", "give 1 or 2"));
        }
        let (is_quadratic, levels) = (self.body.is_quadratic(), self.body.refine.unwrap_or(0));
        self.document
            .record(&self.key.join("order"), 1 + u32::from(is_quadratic));
        let given = geometry.second_order_elements().filter(|_| is_quadratic);
        let adds_nodes = is_quadratic && given.is_none();
        self.make_room_to_cut(&body.mesh, adds_nodes, levels)?;
        if let Some(elements) = given {
            let moved = body
                .join_pieces(elements)
                .map_err(|cause| self.error("order", cause))?;
            if moved > 0 {
                self.note(format!(
                    "nodes drawn towards their straight edge, so that no element folds: {moved}"
                ));
            }
        } else if is_quadratic {
            body.make_quadratic()
                .map_err(|cause| self.error("order", cause))?;
        }
        for _ in 0..levels {
            body.refine().map_err(|cause| self.error("refine", cause))?;
        }
        if let Some(exact) = geometry.convex.as_ref().filter(|exact| exact.error > 0.0) {
            let (map, back) = (placement.map(), placement.map().inverse());
            body.curve(|point, normal| {
                // From outside, the nearest point keeps a node on a sharp edge that it lies by.
                let outwards = (map.matrix3.transpose() * DVec3::from(normal)).normalize_or_zero();
                let from = back.transform_point3(point.into());
                let outside = from + outwards * (4.0 * exact.error);
                let found = exact.shape.point_distance(outside.into());
                let shift = outside - DVec3::from(found.normal) * found.distance - from;
                // Rounding must leave flat faces as they are.
                let is_real = (1e-3 * exact.error..2.0 * exact.error).contains(&shift.length());
                if is_real {
                    (DVec3::from(point) + map.transform_vector3(shift)).into()
                } else {
                    point
                }
            });
        }
        if let Some(ratio) = slenderness(body).filter(|&ratio| ratio > MOST_SLENDERNESS) {
            self.note(format!(
                "its elements are {ratio:.0} times as wide as thick, and so too stiff in bending; give a smaller \
                `spacing` or more `cells`, or make it a shell"
            ));
        }
        if is_quadratic || levels > 0 {
            self.make_room_to_simulate(&body.mesh)?;
        }
        Ok(())
    }
}
