//! The derivatives of one sample's potential and weight.

use contact_math::local_hessian::LocalHessian;
use contact_math::separation::Separation;
use glam::DVec3;
use smallvec::SmallVec;

use super::weight::Weight;
use super::{Context, Mix, TermValue, slide};
use crate::Site;
use crate::site::Anchor;

/// A vector over a stencil, as `(place, part)` with no place twice.
#[derive(Default)]
pub(super) struct Sparse(pub(super) SmallVec<[(usize, DVec3); 24]>);

impl Sparse {
    #[inline]
    pub(super) fn add(&mut self, place: usize, part: DVec3) {
        match self.0.iter_mut().find(|entry| entry.0 == place) {
            Some(entry) => entry.1 += part,
            None => self.0.push((place, part)),
        }
    }
}

/// A sample at the positions being evaluated.
pub(super) struct Placed<'a> {
    context: &'a Context<'a>,
    index: usize,
    values: &'a [TermValue],
    anchor: Anchor,
    /// Of an edge-edge sample.
    pub(super) weight: Option<Weight>,
}

impl<'a> Placed<'a> {
    /// `values` are those of all terms of the set.
    #[inline]
    pub(super) fn new(context: &'a Context<'a>, values: &'a [TermValue], index: usize) -> Self {
        let sample = &context.set.samples[index];
        let (anchor, weight) = Self::locate(context, sample.site);
        Self {
            context,
            index,
            values: &values[sample.terms()],
            anchor,
            weight,
        }
    }

    #[inline]
    pub(super) fn locate(context: &Context<'_>, site: Site) -> (Anchor, Option<Weight>) {
        match site {
            Site::Crossing { edge, other } => {
                let weight = Weight::new(context, edge, other);
                (
                    Anchor::on_first(context.positions, weight.lines()),
                    Some(weight),
                )
            }
            _ => (
                site.anchor(context.mesh, context.positions, context.parameters),
                None,
            ),
        }
    }

    /// Visits each term that has energy in the mix with its first two derivatives, and with its
    /// separation unless that is the distance between the lines.
    #[inline(always)]
    fn for_each_term(&self, mix: Mix, mut visit: impl FnMut(Option<&Separation>, [f64; 2])) {
        let Context {
            mesh,
            positions,
            set,
            ..
        } = *self.context;
        let sample = &set.samples[self.index];
        for (term, value) in set.terms[sample.terms()].iter().zip(self.values) {
            let derivatives = value.derivatives(mix);
            if derivatives == [0.0; 2] {
                continue;
            }
            if sample.site.other_edge() == Some(term.feature) {
                visit(None, derivatives);
            } else {
                visit(
                    Some(&self.anchor.separation(mesh, positions, term.feature)),
                    derivatives,
                );
            }
        }
    }

    /// From the start of an edge-edge sample's edge to its end.
    fn edge(&self) -> DVec3 {
        let end = |end: usize| self.context.positions[self.anchor.vertices[end] as usize];
        end(1) - end(0)
    }

    /// Emits the gradient of the mix, in parts that may repeat a vertex.
    #[inline]
    pub(super) fn gradient(&self, mix: Mix, mut emit: impl FnMut(u32, DVec3)) {
        let (mut in_gap, mut on_point) = (0.0, DVec3::ZERO);
        self.for_each_term(mix, |separation, [first, _]| match separation {
            None => in_gap += first,
            Some(separation) => {
                on_point += separation.normal * first;
                separation
                    .gradient(first)
                    .for_each(|(vertex, part)| emit(vertex, part));
            }
        });
        if let Some(weight) = &self.weight {
            let in_slide = on_point.dot(self.edge());
            let parts = weight
                .lines()
                .gradient(in_gap)
                .zip(weight.gradient())
                .zip(slide::gradient(weight.lines(), 0));
            for (((vertex, of_gap), (_, of_weight)), (_, of_slide)) in parts {
                emit(
                    vertex,
                    of_gap + of_weight * mix.weight + of_slide * in_slide,
                );
            }
        }
    }

    /// Adds the gradient of the mix to a vector over the stencil.
    #[inline]
    pub(super) fn add_gradient(&self, mix: Mix, local: &LocalHessian<'_>, sum: &mut Sparse) {
        self.gradient(mix, |vertex, part| sum.add(local.place(vertex), part));
    }

    /// Adds the Hessian of the mix.
    ///
    /// An edge-edge sample's potential is `G(x, s(x))`. Beside `Gₓₓ` that gives
    /// `Gₓₛ ∇sᵀ + ∇s Gₓₛᵀ + Gₛₛ ∇s ∇sᵀ + Gₛ ∇²s`, where a term's distance changes with `s` at the rate `n · u`.
    #[inline]
    pub(super) fn add_hessian(&self, mix: Mix, local: &mut LocalHessian<'_>) {
        let Some(weight) = &self.weight else {
            return self.for_each_term(mix, |separation, [first, second]| {
                separation.inspect(|separation| local.add_function_of(separation, first, second));
            });
        };
        let (edge, mut in_gap, mut on_point, mut bend, mut mixed) =
            (self.edge(), [0.0; 2], DVec3::ZERO, 0.0, Sparse::default());
        self.for_each_term(mix, |separation, [first, second]| {
            let Some(separation) = separation else {
                in_gap = [first, second];
                return;
            };
            local.add_function_of(separation, first, second);
            let (normal, rate) = (separation.normal, separation.normal.dot(edge));
            let turn = separation
                .curvature()
                .map_or(DVec3::ZERO, |curvature| curvature * edge)
                * first;
            on_point += normal * first;
            bend += second * rate * rate + turn.dot(edge);
            for share in &separation.shares {
                let along = second * rate * share.weight + first * share.slide.dot(edge);
                mixed.add(
                    local.place(share.vertex),
                    normal * along + turn * share.weight,
                );
            }
        });
        weight.add_hessian(mix.weight, in_gap, local);
        if mixed.0.is_empty() {
            return;
        }
        let of_slide = local.placed(slide::gradient(weight.lines(), 0));
        mixed.add(of_slide[0].0, -on_point);
        mixed.add(of_slide[1].0, on_point);
        of_slide
            .iter()
            .for_each(|&(place, part)| mixed.add(place, part * (bend / 2.0)));
        local.add_product(&mixed.0, &of_slide);
        slide::add_hessian(
            weight.lines(),
            self.context.positions,
            on_point.dot(edge),
            local,
        );
    }
}
