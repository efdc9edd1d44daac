//! Contact at the start: bodies placed flush, and words for where a gap closes.

use contact_detect::{Enclosure, enclosures};
use contact_model::spacing::{Spacing, gap};
use deformable_model::{BodyKind, BodyLayout, Model};
use glam::DVec3;

use super::Contacts;
use super::ranges::{RELATIVE_RANGE, least_rest_gap};
use crate::settings::least_size;
use deformable_system::{Dofs, Failure, opening_shifts, supported_axes};

/// Bodies placed flush are moved this fraction of the range apart, where contact is too weak to launch them.
pub(super) const FIRST_GAP: f64 = 0.98;
/// Shifts below this share of a body's size are not worth a warning.
const UNNOTICED: f64 = 1e-5;
/// The share of their thickness by which multipliers may leave cells overlapping.
const OVERLAP: f64 = 0.5;
const ADVICE: &str = "; move them apart";

/// Moves each vertex by its body's shift.
pub(crate) fn shift(model: &Model, positions: &mut [DVec3], shifts: &[DVec3]) {
    for (position, &body) in positions.iter_mut().zip(model.vertex_bodies()) {
        *position += shifts[body as usize];
    }
}

/// For each attachment, whether its bodies cannot start unless they may overlap round it.
pub(crate) fn overlapping_attachments(
    model: &Model,
    dofs: &Dofs,
    gaps: &[f64],
    start: &[DVec3],
) -> Vec<bool> {
    let mut overlapping = vec![true; model.attachments().len()];
    let can_start = |overlapping: &[bool]| {
        Contacts::without_barriers(model, dofs, gaps, overlapping)
            .space(model, start, &mut Vec::new())
            .is_ok()
    };
    if can_start(&overlapping) {
        for index in 0..overlapping.len() {
            overlapping[index] = false;
            overlapping[index] = !can_start(&overlapping);
        }
    }
    overlapping
}

/// The vertices at `positions`, followed by the nodes of the rigid bodies.
fn with_centres(model: &Model, positions: &[DVec3]) -> Vec<DVec3> {
    let (vertices, still) = (
        bytemuck::cast_slice(positions),
        vec![[0.0; 3]; positions.len()],
    );
    let centres = model
        .rigid_bodies()
        .iter()
        .map(|rigid| rigid.state(model, vertices, &still).centre);
    positions
        .iter()
        .copied()
        .chain(centres.flat_map(|centre| [centre.into(), DVec3::ZERO]))
        .collect()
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
        let rest_gap = if self.has_one_range {
            least_rest_gap(&self.mesh, range)
        } else {
            range
        };
        if rest_gap < range {
            self.wanted_gap *= rest_gap / range;
            warnings.push(format!(
                "the contact range of {range:.3e} m reaches across a body's own cells at rest, so it will swell or \
                 wrinkle; use a range below {rest_gap:.3e} m"
            ));
        }
        let Some(shifts) = self.opening_shifts(model, start)? else {
            if let Err(overlap) = self.check_apart(model, start, 0.0) {
                return Err(self.tight_fit(model, start).unwrap_or(overlap));
            }
            return Ok(vec![DVec3::ZERO; model.bodies().len()]);
        };
        let noticed = |(&shift, body): (&DVec3, &BodyLayout)| {
            if shift.length() > UNNOTICED * body.size {
                shift.into()
            } else {
                [0.0; 3]
            }
        };
        let noticed: Vec<_> = shifts.iter().zip(model.bodies()).map(noticed).collect();
        warnings.extend(model.describe_shifts(&noticed, "at the start"));
        Ok(shifts)
    }

    /// The failure to report if bodies only touch, and so have no room.
    fn tight_fit(&mut self, model: &Model, start: &[DVec3]) -> Option<Failure> {
        let points = self.gather(&with_centres(model, start));
        let alone = |planes: &[([f64; 3], f64)]| {
            let held = &vec![[false; 3]; model.bodies().len()];
            Spacing {
                mesh: &self.mesh,
                positions: &points,
                planes,
                held,
                up: [0.0, 1.0, 0.0],
                gap: self.first_gap,
            }
            .shifts()
        };
        let play = 4.0 * self.first_gap * model.bodies().len() as f64;
        let [exact, wider] = [0.0, play].map(|play| {
            model
                .planes()
                .iter()
                .map(|plane| (plane.normal, plane.d - play))
                .collect::<Vec<_>>()
        });
        (matches!((alone(&exact), alone(&wider)), (Ok(None), Ok(Some(_))))).then(|| {
            Failure::Fatal(format!("the bodies fit exactly between the planes, and contact needs a gap; give them {play:.1e} m of play"))
        })
    }

    fn allowed_overlap(&self) -> f64 {
        if self.has_barriers() { 0.0 } else { OVERLAP }
    }

    /// Opens the gaps that another solver has closed, if shifting free bodies will do.
    pub(crate) fn reopen(
        &mut self,
        model: &Model,
        positions: &mut [DVec3],
        warnings: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let Err(overlap) = self.check_apart(model, positions, self.allowed_overlap()) else {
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
        // Shifts stay within a few gaps, so bodies that were placed a little too deep need a wider one.
        let widest = self
            .first_gap
            .max(RELATIVE_RANGE * least_size(model) * f64::from(!self.has_one_range));
        let gaps = std::iter::successors(Some(self.first_gap), |&gap| {
            (gap < widest).then(|| widest.min(4.0 * gap))
        });
        let points = self.gather(&with_centres(model, positions));
        for gap in gaps {
            let Some(shifts) = opening_shifts(model, &self.mesh, &points, [gap; 2])? else {
                continue;
            };
            let (shifts, mut moved): (Vec<DVec3>, _) =
                (bytemuck::cast_vec(shifts), positions.to_vec());
            shift(model, &mut moved, &shifts);
            if self.check_apart(model, &moved, 0.0).is_ok() {
                return Ok(Some(shifts));
            }
        }
        Ok(None)
    }

    /// Fails, saying where, unless every gap at `positions` is open, but for the share `allowed` of the thickness.
    fn check_apart(
        &mut self,
        model: &Model,
        positions: &[DVec3],
        allowed: f64,
    ) -> Result<(), Failure> {
        let nodes = &with_centres(model, positions);
        let points = self.gather(nodes);
        // A closed shell, or an obstacle read as a bare surface, is a container.
        let is_filled = |inside: &&Enclosure| {
            let outer = &model.scene().bodies[self.mesh.bodies()[inside.outer as usize] as usize];
            match outer.kind {
                BodyKind::Obstacle => outer.convex.is_some() || !outer.mesh.tetrahedra.is_empty(),
                kind => kind != BodyKind::Shell,
            }
        };
        let crossing = self.nearby.detector.intersections(&self.mesh, &points)?;
        let cause = if let Some(pair) = crossing.first() {
            format!(
                "{} cross",
                self.describe(model, &points, pair.vertices(&self.mesh))
            )
        } else if let Some(inside) = enclosures(&self.mesh, &points)?.iter().find(is_filled) {
            let [inner, outer] =
                [inside.inner, inside.outer].map(|vertex| self.name(model, vertex));
            format!("body {inner:?} lies inside body {outer:?}")
        } else {
            match self.narrowest_beyond(model, nodes, allowed)? {
                Some(([beyond, gap], place)) if beyond <= 0.0 => {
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
        Ok(self
            .narrowest_beyond(model, nodes, self.allowed_overlap())?
            .map(|([_, gap], place)| (gap, place)))
    }

    /// The same where the share `allowed` of the thickness does not count, and that pair's true gap.
    fn narrowest_beyond(
        &mut self,
        model: &Model,
        nodes: &[DVec3],
        allowed: f64,
    ) -> Result<Option<([f64; 2], String)>, Failure> {
        let (points, mesh) = (self.gather(nodes), &self.mesh);
        let allowance = |vertex: u32| {
            allowed * model.bodies()[mesh.bodies()[vertex as usize] as usize].half_thickness
        };
        self.nearby.cover(mesh, &points, &points)?;
        let pairs = self.nearby.candidates.iter().filter(|pair| {
            let [a, b] = pair.vertices(mesh);
            !(mesh.obstacles()[a[0] as usize] && mesh.obstacles()[b[0] as usize])
                && mesh.filter_allows(a, b)
        });
        let nearest = pairs
            .map(|pair| {
                let (gap, [a, b]) = (gap(mesh, &points, pair), pair.vertices(mesh));
                ([gap + allowance(a[0]) + allowance(b[0]), gap], pair)
            })
            .min_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        let mut found =
            nearest.map(|(gap, pair)| (gap, self.describe(model, &points, pair.vertices(mesh))));
        for plane in model.planes() {
            let moving = (0..points.len()).filter(|&vertex| !mesh.obstacles()[vertex]);
            let height = |vertex: usize| {
                let half_thickness = mesh.half_thicknesses()[mesh.bodies()[vertex] as usize];
                let gap =
                    DVec3::from(points[vertex]).dot(plane.normal.into()) - plane.d - half_thickness;
                ([gap + allowance(vertex as u32), gap], vertex)
            };
            let lowest = moving.map(height).min_by(|a, b| a.0[0].total_cmp(&b.0[0]));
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
        Ok(found.filter(|found| found.0[0] < self.range()))
    }

    fn name<'a>(&self, model: &'a Model, vertex: u32) -> &'a str {
        &model.scene().bodies[self.mesh.bodies()[vertex as usize] as usize].name
    }

    /// A cell by its body and by its vertices in that body's numbering.
    fn cell(&self, model: &Model, cell: &[u32]) -> String {
        if self.vertices[cell[0] as usize] as usize >= model.masses().len() {
            return format!("body {:?}", self.name(model, cell[0]));
        }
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
