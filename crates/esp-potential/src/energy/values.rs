//! The weights of samples, and the barrier at each of their terms.

use barrier_core::Derivatives;
use contact_math::lanes::LANES;
use contact_model::ContactError;
use contact_model::sums::evaluate_barrier;
use fearless_simd::{Level, dispatch, prelude::*};

use super::batch::{ABSENT, Batch, batches, padded};
use super::{Context, SampleValue, TermValue, profiles};
use crate::Site;
use crate::find::Sample;

/// What is found for some consecutive samples.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    /// The index in the set of its first term.
    pub(super) first_term: usize,
    pub(super) terms: Vec<TermValue>,
    pub(super) least_gap: f64,
    pub(super) least_vertex_gap: f64,
    pub(super) touching: Option<u32>,
    pub(super) error: Option<ContactError>,
    /// Each term's gap, and the barrier there.
    barriers: Vec<(f64, Derivatives)>,
}

impl Part {
    /// There is at least one sample.
    pub(super) fn evaluate(
        &mut self,
        context: &Context<'_>,
        samples: &[Sample],
        values: &mut [SampleValue],
    ) {
        let Context {
            mesh,
            parameters,
            set,
            ..
        } = *context;
        self.first_term = samples[0].terms().start;
        let terms = &set.terms[self.first_term..samples[samples.len() - 1].terms().end];
        self.terms.clear();
        self.terms.extend(terms.iter().map(|term| TermValue {
            corners: term.feature.corners(mesh),
            ..TermValue::ZERO
        }));
        self.barriers.resize(terms.len(), Default::default());
        (self.least_gap, self.least_vertex_gap, self.touching) =
            (f64::INFINITY, f64::INFINITY, None);
        dispatch!(Level::new(), simd => self.measure(simd, context, samples, values));
        self.error = evaluate_barrier(
            parameters.barrier(),
            parameters.range(),
            &mut self.barriers,
            |term| term.0,
            |term, b| term.1 = b,
        )
        .err();

        let splits = parameters.splits(mesh);
        let mut terms = terms.iter().zip(&self.barriers).zip(&mut self.terms);
        for (sample, value) in samples.iter().zip(values) {
            for ((term, &(gap, b)), parts) in terms.by_ref().take(sample.terms().len()) {
                let k = f64::from(term.coefficient);
                parts.near = Derivatives::new(k * b.value, k * b.first, k * b.second);
                if splits {
                    [parts.near, parts.far] =
                        profiles::split(parts.near, gap, parameters.near_range());
                }
                value.near += parts.near.value;
                value.far += parts.far.value;
                // A gap so small that the barrier overflows is a touch.
                if gap <= 0.0 || !b.value.is_finite() {
                    self.touching = self.touching.or(Some(sample.site.host().vertices(mesh)[0]));
                }
            }
        }
    }

    /// Finds the samples' weights and the terms' gaps.
    #[cfg_attr(optimized, inline(always))]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        context: &Context<'_>,
        samples: &[Sample],
        mut values: &mut [SampleValue],
    ) {
        let (
            mut batch,
            Context {
                parameters, set, ..
            },
        ) = (Batch::new(simd, context), *context);
        for samples in batches(samples, |sample| sample.site.other_edge().is_some()) {
            batch.place(padded(samples, |sample| sample.site));
            let (weight, values) = (
                &batch.weight,
                values.split_off_mut(..samples.len()).unwrap_or_default(),
            );
            let mut parting = weight.value;
            if batch.crosses {
                parting = (weight.gradient(0) + weight.gradient(1)).dot(weight.lines().normal);
            }
            let (mut ranks, mut spans) = (0, [(0, 0, 0); LANES]);
            for (lane, (sample, value)) in samples.iter().zip(values).enumerate() {
                let (terms, first) = (
                    &set.terms[sample.terms()],
                    sample.terms().start - self.first_term,
                );
                *value = SampleValue {
                    weight: 1.0,
                    others: terms.len() as u32,
                    across: terms.len() as u32,
                    ..SampleValue::default()
                };
                match sample.site {
                    Site::Vertex(_) => {}
                    Site::OnEdge { node, .. } => {
                        value.weight = parameters.edge_points().1[node as usize]
                    }
                    Site::OnFace { point, .. } => {
                        value.weight = parameters.face_rule().weights()[point as usize]
                    }
                    Site::Crossing { .. } => {
                        (value.is_crossing, value.weight, value.parting) =
                            (true, weight.value[lane], parting[lane]);
                        // `max` also turns the NaN of parallel lines, on a stale set, into a touch.
                        let gap = weight.gap[lane].max(0.0);
                        self.least_gap = self.least_gap.min(gap);
                        self.touching = self
                            .touching
                            .or((gap == 0.0).then_some(batch.vertices[0][lane]));
                        if let Some(across) = terms
                            .iter()
                            .position(|term| Some(term.feature) == sample.site.other_edge())
                        {
                            (value.across, value.others) = (across as u32, value.others - 1);
                            self.barriers[first + across].0 = gap;
                        }
                    }
                }
                spans[lane] = (first, value.others as usize, value.across as usize);
                ranks = ranks.max(value.others as usize);
            }
            for rank in 0..ranks {
                let terms = spans.map(|(first, others, across)| {
                    (rank < others).then_some(first + rank + usize::from(rank >= across))
                });
                let corners =
                    terms.map(|term| term.map_or([ABSENT; 3], |term| self.terms[term].corners));
                let lengths = batch
                    .distance(&[0, 1, 2].map(|k| corners.map(|corners| corners[k])))
                    .length;
                for (lane, term) in terms.into_iter().enumerate() {
                    let Some(term) = term else { continue };
                    let gap =
                        (lengths[lane] - set.terms[self.first_term + term].thickness).max(0.0);
                    self.barriers[term].0 = gap;
                    if batch.vertices[1][lane] == ABSENT {
                        self.least_vertex_gap = self.least_vertex_gap.min(gap);
                    }
                }
            }
        }
        self.least_gap = self.least_gap.min(self.least_vertex_gap);
    }
}
