//! The energy of a set of samples at some positions.
//!
//! An element with factor `a` has the energy `a (F + Σ w Φ_far / W)`, where `F = Σ w Φ_near / Z` and `Z = Σ w`
//! run over all its samples, and the far part and `W` over its fixed ones. Without the split all of `Φ` is
//! near, and without the mean `Z = 1`.

mod batch;
mod derivatives;
mod distance;
mod hessian;
mod loads;
mod products;
mod profiles;
mod slide;
mod values;
mod weight;

use barrier_core::Derivatives;
use batch::{ABSENT, Batch, batches, padded};

use contact_mesh::MeshCells;
use contact_model::ContactError;
use contact_model::cells::contact_width;
use contact_model::sums::{Gradient, Pulls};
use derivatives::Summand;
use fearless_simd::{Level, Simd, dispatch};
use glam::DVec3;
pub(crate) use hessian::HessianScratch;
use rayon::prelude::*;
use values::Part;

use crate::find::SampleSet;
use crate::{Cell, Parameters, Weighting};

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

/// A term's feature, and its coefficient times each part of the barrier.
#[derive(Clone, Copy, Debug)]
struct TermValue {
    corners: [u32; 3],
    near: Derivatives,
    far: Derivatives,
}

impl TermValue {
    const ZERO: Self = Self {
        corners: [ABSENT; 3],
        near: Derivatives::new(0.0, 0.0, 0.0),
        far: Derivatives::new(0.0, 0.0, 0.0),
    };

    /// Whether it has energy. The far part of an edge-edge sample is dropped.
    #[cfg_attr(optimized, inline(always))]
    fn counts(&self, is_crossing: bool) -> bool {
        !is_crossing || self.near != Self::ZERO.near
    }

    /// The first two derivatives of a mix in this term's distance.
    #[cfg_attr(optimized, inline(always))]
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
    /// The place among its terms of that against the other edge, or one past them; and how many others it has.
    across: u32,
    others: u32,
    /// `w`: `ω` or `m`.
    weight: f64,
    /// The rate at which `m` changes as the edges part.
    parting: f64,
    near: f64,
    far: f64,
    /// The sum of [`ElementValue::mix`] over its elements: the derivatives of the whole energy.
    mix: Mix,
    /// `Σ a / Z²` and `Σ a (Φ_near − F) / Z²` over its elements, and `Σ a / Z`.
    dilution: [f64; 3],
}

impl SampleValue {
    /// Those of fixed samples come first, and then as many of edge-edge ones.
    const SHAPES: u32 = 32;

    /// Samples of one shape fill the lanes of a batch alike.
    fn shape(&self) -> u32 {
        u32::from(self.is_crossing) * Self::SHAPES + self.others.min(Self::SHAPES - 1)
    }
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
    #[cfg_attr(optimized, inline(always))]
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

/// The energy, and what its derivatives need.
#[derive(Clone, Debug, Default)]
pub(crate) struct Energy {
    /// Among vertex samples and crossings, whose gaps are those of two cells.
    pub(crate) least_gap: f64,
    /// Among vertex samples alone.
    pub(crate) least_vertex_gap: f64,
    /// A vertex of a cell that touches something.
    pub(crate) touching: Option<u32>,
    /// One for each [`CHUNK`] of samples.
    parts: Vec<Part>,
    samples: Vec<SampleValue>,
    elements: Vec<ElementValue>,
}

impl Energy {
    /// Returns the energy.
    pub(crate) fn evaluate(&mut self, context: &Context<'_>) -> Result<f64, ContactError> {
        let (samples, count) = (
            &context.set.samples,
            context.set.samples.len().div_ceil(CHUNK),
        );
        self.samples.resize(samples.len(), SampleValue::default());
        self.parts
            .resize_with(self.parts.len().max(count), Part::default);
        let chunks = samples
            .par_chunks(CHUNK)
            .zip(self.samples.par_chunks_mut(CHUNK));
        chunks
            .zip(&mut self.parts)
            .for_each(|((samples, values), part)| part.evaluate(context, samples, values));
        (self.least_gap, self.least_vertex_gap, self.touching) =
            (f64::INFINITY, f64::INFINITY, None);
        for part in &self.parts[..count] {
            part.error.clone().map_or(Ok(()), Err)?;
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

    #[cfg_attr(optimized, inline(always))]
    fn terms(&self, context: &Context<'_>, sample: usize) -> &[TermValue] {
        let (part, span) = (
            &self.parts[sample / CHUNK],
            context.set.samples[sample].terms(),
        );
        &part.terms[span.start - part.first_term..span.end - part.first_term]
    }

    #[cfg_attr(optimized, inline(always))]
    fn summand(&self, context: &Context<'_>, sample: usize, mix: Mix) -> Summand<'_> {
        Summand {
            terms: self.terms(context, sample),
            across: self.samples[sample].across as usize,
            mix,
        }
    }

    pub(crate) fn gradient(&self, context: &Context<'_>, gradient: &mut GradientScratch) {
        gradient.compute_many(self.samples.len(), |span, pulls, scratch| {
            dispatch!(Level::new(), simd => self.add_pulls(simd, context, span, pulls, scratch));
        });
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_pulls<S: Simd>(
        &self,
        simd: S,
        context: &Context<'_>,
        span: std::ops::Range<usize>,
        pulls: &mut Pulls,
        derivatives: &mut derivatives::Derivatives,
    ) {
        let (mut batch, mut first) = (Batch::new(simd, context), span.start);
        for samples in batches(&context.set.samples[span], |sample| {
            sample.site.other_edge().is_some()
        }) {
            batch.place(padded(samples, |sample| sample.site));
            let indices = first..first + samples.len();
            derivatives.find_gradient(
                &batch,
                indices.map(|index| self.summand(context, index, self.samples[index].mix)),
            );
            for lane in 0..samples.len() {
                let parts =
                    derivatives
                        .slots
                        .iter()
                        .zip(&derivatives.gradient)
                        .map(|(vertices, part)| {
                            (
                                vertices[lane] as u32,
                                DVec3::from_array(part.each_ref().map(|axis| axis.0[lane])),
                            )
                        });
                pulls.extend(
                    batch.vertices[0][lane],
                    parts.take_while(|&(vertex, _)| vertex != ABSENT),
                );
            }
            first += samples.len();
        }
    }
}

/// A gradient, with the scratch space to find it.
pub(crate) type GradientScratch = Gradient<derivatives::Derivatives>;
