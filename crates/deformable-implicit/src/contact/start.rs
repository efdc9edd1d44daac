//! Contact at the start: the default range, bodies placed flush, and words for where a gap closes.

use contact_detect::{Candidates, Detector, Search, enclosures};
use contact_mesh::CollisionMesh;
use contact_model::spacing::gap;
use deformable_model::Model;
use glam::DVec3;

use super::Contacts;
use crate::settings::least_size;
use deformable_system::{Failure, opening_shifts, supported_axes};

/// The default range as a fraction of the smallest moving body's size.
const RELATIVE_RANGE: f64 = 1e-3;
/// Bodies placed flush are moved this fraction of the range apart, where contact is too weak to launch them.
const FIRST_GAP: f64 = 0.98;
const ADVICE: &str = "; move them apart";

/// A contact range in metres that suits `model`: a thousandth of the smallest moving body's size,
/// but at most half the least gap between cells of one body at rest.
///
/// So it is below every solid's thinnest part, and no body at rest is in contact with itself.
pub fn default_range(model: &Model) -> f64 {
    let by_size = RELATIVE_RANGE * least_size(model);
    by_size.min(least_rest_gap(&model.surface().mesh, 2.0 * by_size) / 2.0)
}

/// The least positive gap within one body at rest, or `reach` if that is less.
fn least_rest_gap(mesh: &CollisionMesh, reach: f64) -> f64 {
    let (rest, mut candidates) = (mesh.rest_positions(), Candidates::default());
    if Detector::default()
        .find(mesh, rest, Search::new(reach), &mut candidates)
        .is_err()
    {
        return reach;
    }
    let within_one = candidates.iter().filter(|pair| {
        let [a, b] = pair
            .vertices(mesh)
            .map(|cell| mesh.bodies()[cell[0] as usize]);
        a == b
    });
    within_one
        .map(|pair| gap(mesh, rest, pair))
        .filter(|&gap| gap > 0.0)
        .fold(reach, f64::min)
}

/// Moves each vertex by its body's shift.
pub(crate) fn shift(model: &Model, positions: &mut [DVec3], shifts: &[DVec3]) {
    for (position, &body) in positions.iter_mut().zip(model.vertex_bodies()) {
        *position += shifts[body as usize];
    }
}

impl Contacts {
    /// Returns a shift for each body that opens the gaps at `start`.
    pub(crate) fn space(
        &mut self,
        model: &Model,
        start: &[DVec3],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<DVec3>, Failure> {
        let range = self.range();
        let rest_gap = least_rest_gap(&self.mesh, range);
        if rest_gap < range {
            self.wanted_gap *= rest_gap / range;
            warnings.push(format!(
                "the contact range of {range:.3e} m reaches across a body's own cells at rest, so it will swell or \
                 wrinkle; use a range below {rest_gap:.3e} m"
            ));
        }
        let Some(shifts) = self.opening_shifts(model, start)? else {
            self.check_apart(model, start)?;
            return Ok(vec![DVec3::ZERO; model.bodies().len()]);
        };
        warnings.extend(model.describe_shifts(bytemuck::cast_slice(&shifts), "at the start"));
        Ok(shifts)
    }

    /// Opens the gaps that another solver has closed, if shifting free bodies will do.
    pub(crate) fn reopen(
        &mut self,
        model: &Model,
        positions: &mut [DVec3],
        warnings: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let Err(overlap) = self.check_apart(model, positions) else {
            return Ok(());
        };
        let leaves_held_axes = |shifts: &Vec<DVec3>| {
            let mut bodies = shifts.iter().zip(supported_axes(model));
            bodies.all(|(shift, held)| (0..3).all(|k| !held[k] || shift[k] == 0.0))
        };
        let Some(shifts) = self
            .opening_shifts(model, positions)?
            .filter(leaves_held_axes)
        else {
            return Err(Failure::Fatal(format!(
                "the implicit solver needs open gaps, but in this state {}",
                overlap.to_string().trim_end_matches(ADVICE)
            )));
        };
        shift(model, positions, &shifts);
        warnings.extend(model.describe_shifts(bytemuck::cast_slice(&shifts), "on resuming"));
        Ok(())
    }

    /// A small shift for each body after which every gap is open, if there are such.
    fn opening_shifts(
        &mut self,
        model: &Model,
        positions: &[DVec3],
    ) -> Result<Option<Vec<DVec3>>, Failure> {
        let shifts = opening_shifts(
            model,
            &self.mesh,
            &self.gather(positions),
            [FIRST_GAP * self.range(); 2],
        )?;
        let shifts: Option<Vec<DVec3>> = shifts.map(bytemuck::cast_vec);
        Ok(shifts.filter(|shifts| {
            let mut moved = positions.to_vec();
            shift(model, &mut moved, shifts);
            self.check_apart(model, &moved).is_ok()
        }))
    }

    /// Fails, saying where, unless every gap at `nodes` is open.
    pub(crate) fn check_apart(&mut self, model: &Model, nodes: &[DVec3]) -> Result<(), Failure> {
        let points = self.gather(nodes);
        let crossing = self.nearby.detector.intersections(&self.mesh, &points)?;
        let cause = if let Some(pair) = crossing.first() {
            format!(
                "{} cross",
                self.describe(model, &points, pair.vertices(&self.mesh))
            )
        } else if let Some(inside) = enclosures(&self.mesh, &points)?.first() {
            let [inner, outer] =
                [inside.inner, inside.outer].map(|vertex| self.name(model, vertex));
            format!("body {inner:?} lies inside body {outer:?}")
        } else {
            match self.narrowest(model, nodes)? {
                Some((gap, place)) if gap <= 0.0 => {
                    format!("{place} overlap by {:.3e} m, thickness included", gap.abs())
                }
                _ => return Ok(()),
            }
        };
        Err(Failure::Fatal(format!("{cause}{ADVICE}")))
    }

    /// The least gap in range at `nodes`, and between what.
    pub(crate) fn narrowest(
        &mut self,
        model: &Model,
        nodes: &[DVec3],
    ) -> Result<Option<(f64, String)>, Failure> {
        let (points, mesh) = (self.gather(nodes), &self.mesh);
        self.nearby.cover(mesh, &points, &points)?;
        let pairs = self.nearby.candidates.iter().filter(|pair| {
            let [a, b] = pair.vertices(mesh);
            !(mesh.obstacles()[a[0] as usize] && mesh.obstacles()[b[0] as usize])
                && mesh.filter_allows(a, b)
        });
        let nearest = pairs
            .map(|pair| (gap(mesh, &points, pair), pair))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let mut found =
            nearest.map(|(gap, pair)| (gap, self.describe(model, &points, pair.vertices(mesh))));
        for plane in model.planes() {
            let moving = (0..points.len()).filter(|&vertex| !mesh.obstacles()[vertex]);
            let height = |vertex: usize| {
                let half_thickness = mesh.half_thicknesses()[mesh.bodies()[vertex] as usize];
                (
                    DVec3::from(points[vertex]).dot(plane.normal.into()) - plane.d - half_thickness,
                    vertex,
                )
            };
            let lowest = moving.map(height).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((gap, vertex)) =
                lowest.filter(|lowest| found.as_ref().is_none_or(|found| lowest.0 < found.0))
            {
                let (cell, point) = (
                    self.cell(model, &[vertex as u32]),
                    place(points[vertex].into()),
                );
                found = Some((
                    gap,
                    format!("{cell} and plane {:?} near {point}", plane.name),
                ));
            }
        }
        Ok(found.filter(|found| found.0 < self.range()))
    }

    fn name<'a>(&self, model: &'a Model, vertex: u32) -> &'a str {
        &model.scene().bodies[self.mesh.bodies()[vertex as usize] as usize].name
    }

    /// A cell by its body and by its vertices in that body's numbering.
    fn cell(&self, model: &Model, cell: &[u32]) -> String {
        let first = model.bodies()[self.mesh.bodies()[cell[0] as usize] as usize]
            .vertices
            .start as u32;
        let numbers: Vec<_> = cell
            .iter()
            .map(|&vertex| (self.vertices[vertex as usize] - first).to_string())
            .collect();
        let kind = ["vertex", "edge", "face"][cell.len() - 1];
        format!(
            "body {:?} ({kind} {})",
            self.name(model, cell[0]),
            numbers.join("-")
        )
    }

    fn describe(&self, model: &Model, points: &[[f64; 3]], [first, second]: [&[u32]; 2]) -> String {
        let near = place(points[second[0] as usize].into());
        format!(
            "{} and {} near {near}",
            self.cell(model, first),
            self.cell(model, second)
        )
    }
}

/// A point to five digits.
pub(crate) fn place(point: DVec3) -> String {
    let digits = (4.0 - point.abs().max_element().log10().floor()).clamp(0.0, 15.0) as usize;
    format!(
        "[{:.digits$}, {:.digits$}, {:.digits$}]",
        point.x, point.y, point.z
    )
}
