//! The energy of a set of samples at some positions.
//!
//! An element with factor `a` has the energy `a (F + Σ w Φ_far / W)`, where `F = Σ w Φ_near / Z` and `Z = Σ w`
//! run over all its samples, and the far part and `W` over its fixed ones. Without the split all of `Φ` is
//! near, and without the mean `Z = 1`.

mod hessian;
mod loads;
mod profiles;
mod sample;
mod slide;
mod weight;

use barrier_core::Derivatives;
use contact_math::separation::{Separation, Share};
use contact_mesh::MeshCells;
use contact_model::ContactError;
use contact_model::cells::contact_width;
use contact_model::sums::{Chunks, Gradient, evaluate_barrier};
use glam::DVec3;
pub(crate) use hessian::HessianScratch;
use rayon::prelude::*;
use sample::Placed;

use crate::find::SampleSet;
use crate::{Cell, Parameters, Site, Weighting};

/// Samples or elements evaluated in one task.
const CHUNK: usize = 512;

/// What an energy is evaluated from.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) mesh: &'a MeshCells,
    pub(crate) positions: &'a [DVec3],
    pub(crate) parameters: &'a Parameters,
    pub(crate) set: &'a SampleSet,
    fade_exponent: i32,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        mesh: &'a MeshCells,
        positions: &'a [DVec3],
        parameters: &'a Parameters,
        set: &'a SampleSet,
    ) -> Self {
        Self {
            mesh,
            positions,
            parameters,
            set,
            fade_exponent: parameters.fade_exponent(),
        }
    }

    fn factor(&self, element: Cell) -> f64 {
        let (mesh, weighting) = (self.mesh, self.parameters.weighting());
        let width = || contact_width(mesh, element.vertices(mesh)[0], self.parameters.range());
        match (element, weighting) {
            (_, Weighting::Unit) | (Cell::Vertex(_), Weighting::Measure) => 1.0,
            (Cell::Face(face), _) => mesh.face_areas()[face as usize] / 9.0,
            (Cell::Edge(edge), _) if mesh.dimension() == 2 => mesh.edge_lengths()[edge as usize],
            (Cell::Edge(rod), Weighting::Measure) => mesh.edge_lengths()[rod as usize] / 4.0,
            (Cell::Edge(rod), Weighting::Area) => mesh.edge_lengths()[rod as usize] * width() / 9.0,
            (Cell::Vertex(_), Weighting::Area) => width().powi(2) / 9.0,
        }
    }

    /// `W`.
    fn fixed_weight(&self, element: Cell) -> f64 {
        match element {
            Cell::Face(_) if !self.parameters.face_rule().is_empty() => {
                self.parameters.face_rule().total_weight()
            }
            _ => element.vertices(self.mesh).len() as f64,
        }
    }
}

/// The four shares of a separation of two lines.
#[inline(always)]
fn ends_of(lines: &Separation) -> [Share; 4] {
    std::array::from_fn(|end| lines.shares[end])
}

/// A combination of a sample's `Φ_near`, `Φ_far` and `m`.
#[derive(Clone, Copy, Debug, Default)]
struct Mix {
    near: f64,
    far: f64,
    weight: f64,
}

impl Mix {
    fn times(self, factor: f64) -> Self {
        Self {
            near: self.near * factor,
            far: self.far * factor,
            weight: self.weight * factor,
        }
    }
}

/// A term's gap, and its coefficient times each part of the barrier.
#[derive(Clone, Copy, Debug, Default)]
struct TermValue {
    gap: f64,
    coefficient: f64,
    near: Derivatives,
    far: Derivatives,
}

impl TermValue {
    /// The first two derivatives of a mix in this term's distance.
    #[inline(always)]
    fn derivatives(&self, mix: Mix) -> [f64; 2] {
        [
            mix.near * self.near.first + mix.far * self.far.first,
            mix.near * self.near.second + mix.far * self.far.second,
        ]
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct SampleValue {
    is_crossing: bool,
    /// `w`: `ω` or `m`.
    weight: f64,
    near: f64,
    far: f64,
    /// The sum of [`ElementValue::mix`] over its elements: the derivatives of the whole energy.
    mix: Mix,
    /// `Σ a / Z²` and `Σ a (Φ_near − F) / Z²` over its elements, and `Σ a / Z`.
    dilution: [f64; 3],
}

#[derive(Clone, Copy, Debug, Default)]
struct ElementValue {
    /// `a / Z`.
    near: f64,
    /// `a / W`.
    far: f64,
    /// `F`, or zero if the element takes no mean.
    mean: f64,
    /// `a / Z²`, or zero likewise.
    dilution: f64,
}

impl ElementValue {
    /// The derivatives of this element's energy in one of its samples.
    #[inline(always)]
    fn mix(&self, sample: &SampleValue) -> Mix {
        let near = self.near * sample.weight;
        if sample.is_crossing {
            Mix {
                near,
                far: 0.0,
                weight: self.near * (sample.near - self.mean),
            }
        } else {
            Mix {
                near,
                far: self.far * sample.weight,
                weight: 0.0,
            }
        }
    }
}

/// The values of some consecutive samples.
#[derive(Clone, Debug, Default)]
struct Part {
    samples: Vec<SampleValue>,
    terms: Vec<TermValue>,
    least_gap: f64,
    least_vertex_gap: f64,
    touching: Option<u32>,
    error: Option<ContactError>,
}

/// The energy, and what its derivatives need.
#[derive(Clone, Debug, Default)]
pub(crate) struct Energy {
    /// Among vertex samples and crossings, whose gaps are those of two cells.
    pub(crate) least_gap: f64,
    /// Among vertex samples alone.
    pub(crate) least_vertex_gap: f64,
    /// A vertex of a cell that touches something.
    pub(crate) touching: Option<u32>,
    parts: Chunks<Part>,
    terms: Vec<TermValue>,
    samples: Vec<SampleValue>,
    elements: Vec<ElementValue>,
}

impl Energy {
    /// Returns the energy.
    pub(crate) fn evaluate(&mut self, context: &Context<'_>) -> Result<f64, ContactError> {
        self.terms.clear();
        self.samples.clear();
        (self.least_gap, self.touching) = (f64::INFINITY, None);
        self.least_vertex_gap = f64::INFINITY;
        for part in self
            .parts
            .run(context.set.samples.len(), CHUNK, |span, part| {
                part.evaluate(context, span)
            })
        {
            part.error.clone().map_or(Ok(()), Err)?;
            self.terms.extend_from_slice(&part.terms);
            self.samples.extend_from_slice(&part.samples);
            self.least_gap = self.least_gap.min(part.least_gap);
            self.least_vertex_gap = self.least_vertex_gap.min(part.least_vertex_gap);
            self.touching = self.touching.or(part.touching);
        }
        if self.touching.is_some() {
            return Ok(f64::INFINITY);
        }
        self.share_out(context);
        let energy = self.samples.iter().fold(0.0, |sum, sample| {
            sum + sample.mix.near * sample.near + sample.mix.far * sample.far
        });
        Ok(energy)
    }

    /// Finds what each element makes of its samples, and so how the energy depends on each sample.
    fn share_out(&mut self, context: &Context<'_>) {
        let (set, samples) = (context.set, &self.samples);
        let takes_mean = context.mesh.dimension() == 3 && context.parameters.near_far();
        let value_of = |(place, &element): (usize, &Cell)| {
            let factor = context.factor(element);
            if !takes_mean {
                return ElementValue {
                    near: factor,
                    ..ElementValue::default()
                };
            }
            let fixed = context.fixed_weight(element);
            let members = set.members[place]
                .iter()
                .map(|&index| &samples[index as usize]);
            let (sum, total) = members.fold((0.0, fixed), |(sum, total), sample| {
                (
                    sum + sample.weight * sample.near,
                    if sample.is_crossing {
                        total + sample.weight
                    } else {
                        total
                    },
                )
            });
            ElementValue {
                near: factor / total,
                far: factor / fixed,
                mean: sum / total,
                dilution: factor / (total * total),
            }
        };
        set.elements
            .par_iter()
            .enumerate()
            .with_min_len(CHUNK)
            .map(value_of)
            .collect_into_vec(&mut self.elements);
        for (element, members) in self.elements.iter().zip(set.members.iter()) {
            for &index in members {
                let sample = &mut self.samples[index as usize];
                let Mix { near, far, weight } = element.mix(sample);
                sample.mix = Mix {
                    near: sample.mix.near + near,
                    far: sample.mix.far + far,
                    weight: sample.mix.weight + weight,
                };
                sample.dilution[0] += element.dilution;
                sample.dilution[1] += element.dilution * (sample.near - element.mean);
                sample.dilution[2] += element.near;
            }
        }
    }

    pub(crate) fn gradient(&self, context: &Context<'_>, gradient: &mut Gradient) {
        gradient.compute(self.samples.len(), |index, pulls| {
            let host = context.set.samples[index]
                .site
                .host()
                .vertices(context.mesh)[0];
            Placed::new(context, &self.terms, index)
                .gradient(self.samples[index].mix, |vertex, part| {
                    pulls.extend(host, [(vertex, part)])
                });
        });
    }
}

impl Part {
    fn evaluate(&mut self, context: &Context<'_>, span: std::ops::Range<usize>) {
        let (samples, parameters) = (&context.set.samples[span], context.parameters);
        self.measure(context, samples);
        let splits = parameters.splits(context.mesh);
        let store = |term: &mut TermValue, b: Derivatives| {
            let k = term.coefficient;
            // A gap so small that the barrier overflows is a touch.
            term.gap = if b.value.is_finite() { term.gap } else { 0.0 };
            term.near = Derivatives::new(k * b.value, k * b.first, k * b.second);
            if splits {
                [term.near, term.far] =
                    profiles::split(term.near, term.gap, parameters.near_range());
            }
        };
        self.error = evaluate_barrier(
            parameters.barrier(),
            parameters.range(),
            &mut self.terms,
            |term| term.gap,
            store,
        )
        .err();
        let mut terms = self.terms.iter();
        for (sample, value) in samples.iter().zip(&mut self.samples) {
            for term in terms.by_ref().take(sample.terms().len()) {
                value.near += term.near.value;
                value.far += term.far.value;
                if term.gap <= 0.0 {
                    self.touching = self
                        .touching
                        .or(Some(sample.site.host().vertices(context.mesh)[0]));
                }
            }
        }
    }

    /// Finds the samples' weights and the terms' gaps.
    fn measure(&mut self, context: &Context<'_>, samples: &[crate::find::Sample]) {
        let Context {
            mesh,
            positions,
            parameters,
            set,
            ..
        } = *context;
        self.samples.clear();
        self.terms.clear();
        (self.least_gap, self.touching) = (f64::INFINITY, None);
        self.least_vertex_gap = f64::INFINITY;
        for sample in samples {
            let (anchor, crossing) = Placed::locate(context, sample.site);
            let weight = match (&crossing, sample.site) {
                (Some(weight), _) => weight.value,
                (_, Site::OnEdge { node, .. }) => parameters.edge_points().1[node as usize],
                (_, Site::OnFace { point, .. }) => parameters.face_rule().weights()[point as usize],
                _ => 1.0,
            };
            self.samples.push(SampleValue {
                is_crossing: crossing.is_some(),
                weight,
                ..SampleValue::default()
            });
            if let Some(crossing) = &crossing {
                // `max` also turns the NaN of parallel lines, on a stale set, into a touch.
                let gap = crossing.gap.max(0.0);
                self.least_gap = self.least_gap.min(gap);
                self.touching = self.touching.or((gap == 0.0).then_some(anchor.vertices[0]));
            }
            for term in &set.terms[sample.terms()] {
                let gap = match &crossing {
                    Some(crossing) if sample.site.other_edge() == Some(term.feature) => {
                        crossing.gap
                    }
                    _ => {
                        Separation::to_point(positions, anchor.point, term.feature.vertices(mesh))
                            .distance
                            - term.thickness
                    }
                }
                .max(0.0);
                if anchor.vertices.len() == 1 {
                    self.least_gap = self.least_gap.min(gap);
                    self.least_vertex_gap = self.least_vertex_gap.min(gap);
                }
                self.terms.push(TermValue {
                    gap,
                    coefficient: term.coefficient.into(),
                    ..TermValue::default()
                });
            }
        }
    }
}
