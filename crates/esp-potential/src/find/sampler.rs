//! Places the samples on one host, and finds their terms.

use arrayvec::ArrayVec;

use contact_math::space::corners;

use super::Sample;
use super::extrema::{Nearby, Surface};
use super::neighbours::Neighbours;
use super::weights::{ByPart, CellWeights, WHOLE};
use crate::{Cell, Integration, Parameters, Site, Term};

pub(super) struct Sampler<'a> {
    pub(super) surface: Surface<'a>,
    pub(super) weights: &'a CellWeights,
    pub(super) neighbours: &'a Neighbours,
    pub(super) parameters: &'a Parameters,
    /// The gap within which the terms of edge-edge samples are kept.
    pub(super) crossing_reach: f64,
}

/// The samples of some hosts.
#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    pub(super) samples: Vec<Sample>,
    pub(super) terms: Vec<Term>,
    pub(super) examined: usize,
    sites: Vec<Site>,
    /// The elements near a host: by slot, and as a sample sees them.
    near: Vec<u32>,
    nearby: Nearby,
}

impl Found {
    pub(super) fn clear(&mut self) {
        self.samples.clear();
        self.terms.clear();
        self.examined = 0;
    }
}

impl Sampler<'_> {
    pub(super) fn sample(&self, host: Cell, found: &mut Found) {
        let mesh = self.surface.mesh;
        found.sites.clear();
        self.place(host, &mut found.sites);
        if found.sites.is_empty() {
            return;
        }
        let on_obstacle = self.is_obstacle(host);
        if on_obstacle && self.parameters.integration() == Integration::NoObstacles {
            return;
        }
        self.neighbours.gather(mesh, host, &mut found.near);
        if on_obstacle {
            found.near.retain(|&slot| {
                self.sees_obstacles() || !self.is_obstacle(Cell::in_slot(mesh, slot))
            });
        }
        if found.near.is_empty() {
            return;
        }
        let mut carrier = ArrayVec::new();
        for index in 0..found.sites.len() {
            let (site, start) = (found.sites[index], found.terms.len() as u32);
            let anchor = site.anchor(mesh, self.surface.positions, self.parameters);
            if anchor.vertices != carrier {
                carrier = anchor.vertices;
                self.look_from(site, &carrier, &found.near, &mut found.nearby);
            }
            let range = if site.other_edge().is_some() {
                self.crossing_reach
            } else {
                self.parameters.range()
            };
            found
                .nearby
                .find_terms(self.surface, anchor.point, range, &mut found.terms);
            found.examined += found.near.len();
            let terms = start..found.terms.len() as u32;
            // An edge-edge sample without terms still dilutes the others of its elements.
            if !terms.is_empty() || site.other_edge().is_some() {
                found.samples.push(Sample { site, terms });
            }
        }
    }

    fn place(&self, host: Cell, sites: &mut Vec<Site>) {
        let mesh = self.surface.mesh;
        let rule = self.parameters.face_rule();
        match host {
            Cell::Vertex(vertex) => {
                let (site, mut used) = (Site::Vertex(vertex), rule.is_empty());
                if !used {
                    site.for_each_element(mesh, self.parameters, |_| used = true);
                }
                sites.extend((used && mesh.dimension() == 3).then_some(site));
            }
            Cell::Edge(edge) if mesh.dimension() == 2 => {
                sites.extend(
                    (0..=self.parameters.edge_order() as u32)
                        .map(|node| Site::OnEdge { edge, node }),
                );
            }
            Cell::Edge(edge) => {
                sites.extend(
                    self.neighbours.crossed[edge as usize]
                        .iter()
                        .map(|&other| Site::Crossing { edge, other }),
                );
                sites.sort_unstable_by_key(|site| site.other_edge());
            }
            Cell::Face(face) => {
                sites.extend((0..rule.len() as u32).map(|point| Site::OnFace { face, point }))
            }
        }
    }

    /// Packs the elements as they are seen from the samples of a site's host that lie in `carrier`. These
    /// see no cell that contains their carrier.
    ///
    /// Only cells without a common vertex are kept a thickness apart, and the energy would jump if a term's
    /// thickness depended on its feature. So, within its own body, a vertex sample keeps the thickness, any
    /// other fixed sample has none, and an edge-edge sample sees only what is clear of its edge.
    fn look_from(&self, site: Site, carrier: &[u32], slots: &[u32], nearby: &mut Nearby) {
        let Surface { mesh, positions } = self.surface;
        let (host, is_crossing) = (site.host(), site.other_edge().is_some());
        let (ends, own_body) = (host.corners(mesh), mesh.bodies()[carrier[0] as usize]);
        let own_thickness = if is_crossing || carrier.len() == 1 {
            mesh.separation(own_body, own_body)
        } else {
            0.0
        };
        let keeps_clear = is_crossing && own_thickness > 0.0;
        let carriers = [0, carrier.len() / 2, carrier.len() - 1].map(|corner| carrier[corner]);
        nearby.clear();
        for &slot in slots {
            let element = Cell::in_slot(mesh, slot);
            let vertices = element.corners(mesh);
            let on_host = part_where(vertices, |vertex| is_among(vertex, ends));

            let mut weights = self.weights.of(mesh, element);
            if keeps_clear && on_host != 0 {
                let all = std::mem::take(&mut weights);
                (1..=WHOLE).for_each(|part| weights[part & !on_host] += all[part]);
            }
            if mesh.has_filter() {
                for (part, weight) in weights.iter_mut().enumerate() {
                    if *weight != 0 && part & on_host == 0 {
                        let own = (0..3).filter(|corner| part >> corner & 1 == 1);
                        let cell: ArrayVec<u32, 3> = own.map(|corner| vertices[corner]).collect();
                        *weight *= i32::from(mesh.filter_allows(host.vertices(mesh), &cell));
                    }
                }
            }
            // The part that is the carrier, or a bit that no part has.
            let carrying = part_where(vertices, |vertex| is_among(vertex, carriers))
                & ((1 << element.vertices(mesh).len()) - 1);
            let carrying = if carrying.count_ones() as usize == carrier.len() {
                carrying
            } else {
                WHOLE + 1
            };
            let weights: ByPart = std::array::from_fn(|part| {
                let is_seen = (part != 0) & (part & carrying != carrying);
                weights[part] * i32::from(is_seen)
            });
            let body = mesh.bodies()[vertices[0] as usize];
            let thickness = if body == own_body {
                own_thickness
            } else {
                mesh.separation(own_body, body)
            };
            nearby.push(element, corners(positions, vertices), thickness, weights);
        }
    }

    fn sees_obstacles(&self) -> bool {
        self.parameters.integration() == Integration::BruteForce
    }

    fn is_obstacle(&self, cell: Cell) -> bool {
        self.surface.mesh.obstacles()[cell.vertices(self.surface.mesh)[0] as usize]
    }
}

/// The part of an element whose corners meet a condition, as the index in a [`ByPart`].
#[cfg_attr(optimized, inline(always))]
fn part_where([a, b, c]: [u32; 3], holds: impl Fn(u32) -> bool) -> usize {
    usize::from(holds(a)) | usize::from(holds(b)) << 1 | usize::from(holds(c)) << 2
}

#[cfg_attr(optimized, inline(always))]
fn is_among(vertex: u32, [a, b, c]: [u32; 3]) -> bool {
    (vertex == a) | (vertex == b) | (vertex == c)
}
