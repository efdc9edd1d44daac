//! Small shifts of whole bodies that open the gaps between those placed flush.

use std::collections::BTreeMap;

use contact_detect::{Candidates, DetectError, Detector, Pair, Search};
use contact_math::closest::{segments_distance_squared, triangle_distance_squared};
use contact_mesh::CollisionMesh;
use glam::DVec3;

/// No two bodies are moved apart by more than this many gaps and overlaps, nor by an overlap beyond their thickness.
const MOST_GAPS: f64 = 3.0;
const MOST_DIRECTIONS: usize = 64;
const SWEEPS: usize = 20_000;

/// What to separate.
#[derive(Clone, Copy, Debug)]
pub struct Spacing<'a> {
    /// The bodies.
    pub mesh: &'a CollisionMesh,
    /// Where its vertices are.
    pub positions: &'a [[f64; 3]],
    /// `(unit normal, d)` of each half-space `x · normal ≥ d`.
    pub planes: &'a [([f64; 3], f64)],
    /// For each body, the axes along which it should rather stay.
    pub held: &'a [[bool; 3]],
    /// Settles on which side a sheet belongs that lies exactly in another.
    pub up: [f64; 3],
    /// The gap to open, in m and beyond the thickness, wherever there is less than half of it.
    pub gap: f64,
}

/// `(shift of body − shift of other) · direction ≥ least`; a plane is no body.
struct Rule {
    body: usize,
    other: Option<usize>,
    direction: DVec3,
    least: f64,
}

/// The distance between the two cells of a pair of candidates, less their thickness.
pub fn gap(mesh: &CollisionMesh, positions: &[[f64; 3]], pair: Pair) -> f64 {
    let [first, second] = pair.vertices(mesh);
    let corner =
        |cell: &[u32], k: usize| DVec3::from(positions[cell[k.min(cell.len() - 1)] as usize]);
    let squared = match second.len() {
        1 => triangle_distance_squared(corner(second, 0), [0, 1, 2].map(|k| corner(first, k))),
        _ => segments_distance_squared(
            [0, 1].map(|k| corner(first, k)),
            [0, 1].map(|k| corner(second, k)),
        ),
    };
    squared.sqrt() - mesh.vertex_separation(first[0], second[0])
}

impl Spacing<'_> {
    /// A shift for each body, or `None` if no small ones will do. Gaps within one body, and deep
    /// overlaps, are left for the caller to find.
    pub fn shifts(&self) -> Result<Option<Vec<[f64; 3]>>, DetectError> {
        let mut total = vec![DVec3::ZERO; self.held.len()];
        // A shift may bring a body near another, which then has to move too.
        for _ in 0..=self.held.len() {
            let moved = |vertex: u32| (self.point(vertex) + total[self.body(&[vertex])]).into();
            let positions = &(0..self.positions.len() as u32)
                .map(moved)
                .collect::<Vec<_>>();
            let Some(shifts) = (Spacing { positions, ..*self }).shifts_of_neighbours()? else {
                break;
            };
            if shifts.iter().all(|&shift| shift == DVec3::ZERO) {
                return Ok(Some(total.into_iter().map(Into::into).collect()));
            }
            total
                .iter_mut()
                .zip(shifts)
                .for_each(|(total, shift)| *total += shift);
        }
        Ok(None)
    }

    fn shifts_of_neighbours(&self) -> Result<Option<Vec<DVec3>>, DetectError> {
        let (mut rules, mut candidates) = (self.plane_rules(), Candidates::default());
        Detector::default().find(
            self.mesh,
            self.positions,
            Search::new(2.0 * self.gap),
            &mut candidates,
        )?;
        let mut near = BTreeMap::<_, Vec<_>>::new();
        for pair in candidates
            .iter()
            .filter(|&pair| gap(self.mesh, self.positions, pair) < 2.0 * self.gap)
        {
            let [a, b] = pair.vertices(self.mesh).map(|cell| self.body(cell));
            if a != b {
                near.entry([a.max(b), a.min(b)]).or_default().push(pair);
            }
        }
        for (bodies, pairs) in near {
            let is_flush = pairs
                .iter()
                .any(|&pair| gap(self.mesh, self.positions, pair) < self.gap / 2.0);
            let first = rules.len();
            if self.add_rules(bodies, pairs, &mut rules).is_none() && is_flush {
                return Ok(None);
            }
            if !is_flush {
                rules[first..]
                    .iter_mut()
                    .for_each(|rule| rule.least = rule.least.min(0.0));
            }
        }
        let unheld = vec![[false; 3]; self.held.len()];
        Ok(self
            .satisfy(&rules, self.held)
            .or_else(|| self.satisfy(&rules, &unheld)))
    }

    fn body(&self, cell: &[u32]) -> usize {
        self.mesh.bodies()[cell[0] as usize] as usize
    }

    fn point(&self, vertex: u32) -> DVec3 {
        self.positions[vertex as usize].into()
    }

    fn plane_rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        for &(normal, d) in self.planes {
            let (direction, mut lowest) =
                (DVec3::from(normal), vec![f64::INFINITY; self.held.len()]);
            for vertex in
                (0..self.positions.len() as u32).filter(|&v| !self.mesh.obstacles()[v as usize])
            {
                let lowest = &mut lowest[self.body(&[vertex])];
                *lowest = lowest.min(self.point(vertex).dot(direction) - d);
            }
            for (body, half_thickness) in self.mesh.half_thicknesses().iter().enumerate() {
                // A body that lies deep beyond a plane is misplaced, not flush.
                if lowest[body].is_finite() && lowest[body] > -self.gap {
                    let least = self.needed(lowest[body] - half_thickness);
                    rules.push(Rule {
                        body,
                        other: None,
                        direction,
                        least,
                    });
                }
            }
        }
        rules
    }

    /// How much a gap must grow; one that is wide enough may shrink to the wanted one.
    fn needed(&self, gap: f64) -> f64 {
        if gap < self.gap / 2.0 {
            self.gap - gap
        } else {
            (self.gap - gap).min(0.0)
        }
    }

    /// Covers the pairs by as few directions as a greedy choice finds.
    fn add_rules(
        &self,
        [body, other]: [usize; 2],
        mut pairs: Vec<Pair>,
        rules: &mut Vec<Rule>,
    ) -> Option<()> {
        let thickness = self.mesh.separation(body as u32, other as u32);
        let needed = |pair: &Pair, direction: DVec3| {
            let mut cells = pair.vertices(self.mesh);
            cells.sort_by_key(|cell| self.body(cell) != body);
            let [own, theirs] =
                cells.map(|cell| cell.iter().map(|&vertex| self.point(vertex).dot(direction)));
            self.needed(
                own.fold(f64::INFINITY, f64::min)
                    - theirs.fold(f64::NEG_INFINITY, f64::max)
                    - thickness,
            )
        };
        let overlap = pairs.iter().fold(0.0, |most, &pair| {
            f64::max(most, -gap(self.mesh, self.positions, pair))
        });
        let most = MOST_GAPS * self.gap + thickness.min(MOST_GAPS * overlap);
        let preferred = self.preferred_side(body, &pairs);
        while !pairs.is_empty() {
            let options = self.directions(&pairs).into_iter().map(|direction| {
                let within = pairs
                    .iter()
                    .map(|pair| needed(pair, direction))
                    .filter(|&shift| shift <= most);
                let (count, least) = within
                    .fold((0, f64::NEG_INFINITY), |(count, least), shift| {
                        (count + 1, shift.max(least))
                    });
                (
                    count,
                    least - 1e-6 * self.gap * direction.dot(preferred),
                    least,
                    direction,
                )
            });
            let best = options.max_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            let (_, _, least, direction) = best.filter(|best| best.0 > 0)?;
            pairs.retain(|pair| needed(pair, direction) > most);
            rules.push(Rule {
                body,
                other: Some(other),
                direction,
                least,
            });
        }
        Some(())
    }

    /// Cells that touch could part either way. `body` belongs on the side to which its surface leads
    /// on from them; of two flat sheets, the one that is free belongs on top.
    fn preferred_side(&self, body: usize, pairs: &[Pair]) -> DVec3 {
        let mut onward = DVec3::ZERO;
        for cell in pairs.iter().flat_map(|pair| pair.vertices(self.mesh)) {
            let sign = if self.body(cell) == body { 1.0 } else { -1.0 };
            for &edge in self.mesh.edges_at_vertex(cell[0]) {
                let [a, b] = self.mesh.edges()[edge as usize].map(|end| self.point(end));
                onward += sign * (a + b - 2.0 * self.point(cell[0])).normalize_or_zero();
            }
        }
        let is_held = self.held[body] == [true; 3];
        onward / pairs.len() as f64 + DVec3::from(self.up) * if is_held { -1e-2 } else { 1e-2 }
    }

    /// Both senses of `up`, of the normals of some of the pairs, and of the directions between those that are apart.
    fn directions(&self, pairs: &[Pair]) -> Vec<DVec3> {
        let of_pair = |pair: &Pair| {
            let [first, second] = pair.vertices(self.mesh);
            let side = |cell: &[u32], k: usize| self.point(cell[k]) - self.point(cell[0]);
            let normal = match (first.len(), second.len()) {
                (3, _) => side(first, 1).cross(side(first, 2)),
                (2, 2) => side(first, 1).cross(side(second, 1)),
                _ => DVec3::ZERO,
            };
            // From each vertex of one cell to each side of the other.
            let ways = [[first, second], [second, first]]
                .into_iter()
                .flat_map(|[own, other]| {
                    own.iter().flat_map(move |&vertex| {
                        (0..other.len()).map(move |k| {
                            let [a, b] = [other[k], other[(k + 1) % other.len()]]
                                .map(|end| self.point(end) - self.point(vertex));
                            a.lerp(
                                b,
                                (a.dot(a - b) / a.distance_squared(b).max(f64::MIN_POSITIVE))
                                    .clamp(0.0, 1.0),
                            )
                        })
                    })
                });
            let shortest = ways.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
            [normal, shortest.unwrap_or_default()]
        };
        let normals = pairs
            .iter()
            .step_by(pairs.len().div_ceil(MOST_DIRECTIONS))
            .flat_map(of_pair);
        let units = normals
            .chain([self.up.into()])
            .filter_map(DVec3::try_normalize);
        units.flat_map(|unit| [unit, -unit]).collect()
    }

    /// The least shifts that keep every rule, by Hildreth's method.
    fn satisfy(&self, rules: &[Rule], held: &[[bool; 3]]) -> Option<Vec<DVec3>> {
        let (mut shifts, mut pushes) = (vec![DVec3::ZERO; held.len()], vec![0.0_f64; rules.len()]);
        for _ in 0..SWEEPS {
            let mut worst = 0.0_f64;
            for (rule, push) in rules.iter().zip(&mut pushes) {
                let free = |body: usize| {
                    rule.direction * DVec3::from(held[body].map(|held| f64::from(!held)))
                };
                let (own, theirs) = (free(rule.body), rule.other.map_or(DVec3::ZERO, free));
                let apart =
                    shifts[rule.body] - rule.other.map_or(DVec3::ZERO, |other| shifts[other]);
                let (lack, mobility) = (
                    rule.least - apart.dot(rule.direction),
                    (own + theirs).dot(rule.direction),
                );
                worst = worst.max(lack);
                if mobility > 0.01 {
                    let change = (lack / mobility).max(-*push);
                    *push += change;
                    shifts[rule.body] += own * change;
                    rule.other
                        .into_iter()
                        .for_each(|other| shifts[other] -= theirs * change);
                }
            }
            if worst <= 1e-3 * self.gap {
                return Some(shifts);
            }
        }
        None
    }
}
