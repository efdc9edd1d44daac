//! The normal forces that friction is proportional to.
//!
//! Each term presses with `−∂E/∂d`, and each edge-edge sample also with `−∂E/∂m` times the rate at which `m`
//! changes as its edges part. These are signed. Each element nets them per body that it meets, so that
//! friction sums to the coefficient times the true force, and never adds energy.

use contact_model::NormalLoads;
use contact_model::sums::{Netting, push_load};

use super::{Context, Energy};
use crate::site::lines;
use crate::{Cell, Site};

impl Energy {
    pub(crate) fn add_loads(&self, context: &Context<'_>, stiffness: f64, loads: &mut NormalLoads) {
        let Context {
            mesh,
            positions,
            set,
            ..
        } = *context;
        let (of_terms, of_crossings) = self.net_forces(context);
        for (index, sample) in set.samples.iter().enumerate() {
            let anchor = sample.site.anchor(mesh, positions, context.parameters);
            if let Site::Crossing { edge, other } = sample.site {
                push_load(
                    loads,
                    &lines(mesh, positions, [edge, other]),
                    stiffness * of_crossings[index],
                );
            }
            for term in sample.terms().filter(|&term| of_terms[term] > 0.0) {
                push_load(
                    loads,
                    &anchor.separation(mesh, positions, set.terms[term].feature),
                    stiffness * of_terms[term],
                );
            }
        }
    }

    /// The force on each term, and between the edges of each sample, which includes its term against the
    /// other edge.
    fn net_forces(&self, context: &Context<'_>) -> (Vec<f64>, Vec<f64>) {
        let Context { mesh, set, .. } = *context;
        let body = |cell: Cell| u64::from(mesh.bodies()[cell.vertices(mesh)[0] as usize]);

        let (mut forces, mut netting) = (
            vec![0.0; set.terms.len() + set.samples.len()],
            Netting::default(),
        );
        for (element, members) in self.elements.iter().zip(set.members.iter()) {
            for index in members.iter().map(|&index| index as usize) {
                let (sample, mix) = (&set.samples[index], element.mix(&self.samples[index]));
                let mut between_edges = -mix.weight * self.samples[index].parting;
                for (term, value) in sample.terms().zip(self.terms(context, index)) {
                    let (feature, force) = (set.terms[term].feature, -value.derivatives(mix)[0]);
                    if sample.site.other_edge() == Some(feature) {
                        between_edges += force;
                    } else {
                        netting.push(body(feature), term, force);
                    }
                }
                if let Some(other) = sample.site.other_edge() {
                    netting.push(body(other), set.terms.len() + index, between_edges);
                }
            }
            netting.settle(|contact, force| forces[contact] += force);
        }
        let of_crossings = forces.split_off(set.terms.len());
        (forces, of_crossings)
    }
}
