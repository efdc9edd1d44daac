use crate::error::require_between;
use crate::{RuleError, legendre};

/// A quadrature rule on `[0, 1]`: `∫ f ≈ Σ weights[i] · f(nodes[i])`.
#[derive(Clone, Debug, PartialEq)]
pub struct EdgeRule {
    nodes: Vec<f64>,
    weights: Vec<f64>,
}

impl EdgeRule {
    /// The highest order. Such a rule takes 16 MB, and a potential stores as many samples again
    /// for every edge.
    pub const MAX_ORDER: usize = 1_000_000;

    /// The Gauss-Lobatto rule with `order + 1` nodes, exact for polynomials up to degree
    /// `2 · order − 1`. The time it takes is proportional to the order.
    ///
    /// # Errors
    /// Fails unless `order` is from 1 to [`MAX_ORDER`](Self::MAX_ORDER).
    pub fn gauss_lobatto(order: usize) -> Result<Self, RuleError> {
        require_between("the Gauss-Lobatto order", order, 1, Self::MAX_ORDER)?;
        let end_weight = 1.0 / (order as f64 * (order as f64 + 1.0));
        let mut nodes = vec![0.0; order + 1];
        let mut weights = vec![end_weight; order + 1];
        nodes[order] = 1.0;
        for k in 1..=order / 2 {
            let (angle, value) = legendre::extremum(order, k);
            let node = if 2 * k == order {
                0.5
            } else {
                (0.5 * angle).sin().powi(2)
            };
            let weight = end_weight / (value * value);
            (nodes[k], nodes[order - k]) = (node, 1.0 - node);
            (weights[k], weights[order - k]) = (weight, weight);
        }
        Ok(Self { nodes, weights })
    }

    /// One less than the number of nodes.
    pub fn order(&self) -> usize {
        self.nodes.len() - 1
    }

    /// The nodes, increasing from exactly 0 to exactly 1 and symmetric about the middle.
    pub fn nodes(&self) -> &[f64] {
        &self.nodes
    }

    /// The weight of each node. They are positive and sum to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}
