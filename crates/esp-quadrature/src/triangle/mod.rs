mod standard;

use crate::{RuleError, RuleWarning};

/// How far from 1 the coordinates of a point may sum without a warning.
const COORDINATE_TOLERANCE: f64 = 1e-10;

/// A quadrature rule on a triangle, in barycentric coordinates.
///
/// The point `[λ₀, λ₁, λ₂]` is `Σ λⱼ xⱼ`, where `xⱼ` are the triangle's vertices in stored order.
/// The weights of the standard rules sum to 1, so that they give the mean over the triangle.
///
/// The default rule is empty, which asks a potential to sample at the mesh's own vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TriangleRule {
    points: Vec<[f64; 3]>,
    weights: Vec<f64>,
}

impl TriangleRule {
    /// Your own rule. Neither points nor weights are rescaled; read
    /// [`warnings`](Self::warnings) for points that look mistyped.
    ///
    /// # Errors
    /// Fails if the lengths differ, if a coordinate or weight is negative or not finite, or if
    /// there are weights and they are all zero.
    pub fn new(
        points: impl Into<Vec<[f64; 3]>>,
        weights: impl Into<Vec<f64>>,
    ) -> Result<Self, RuleError> {
        let (points, weights) = (points.into(), weights.into());
        if points.len() != weights.len() {
            return Err(RuleError::LengthMismatch {
                points: points.len(),
                weights: weights.len(),
            });
        }
        let valid = |x: f64| x.is_finite() && x >= 0.0;
        for (index, (&point, &weight)) in points.iter().zip(&weights).enumerate() {
            if !valid(weight) {
                return Err(RuleError::InvalidWeight { index, weight });
            }
            if !point.into_iter().all(valid) {
                return Err(RuleError::InvalidPoint { index, point });
            }
        }
        let rule = Self { points, weights };
        let sum = rule.total_weight();
        if rule.is_empty() || (sum.is_finite() && sum > 0.0) {
            return Ok(rule);
        }
        Err(RuleError::InvalidWeightSum { sum })
    }

    /// The barycentric coordinates of each point.
    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    /// The weight of each point. None is negative.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The sum of the weights: positive unless the rule is empty.
    pub fn total_weight(&self) -> f64 {
        self.weights.iter().fold(0.0, |sum, weight| sum + weight)
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// Whether this is the empty rule, which stands for the mesh's vertices.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// Whether all three corners are sampled with positive weight, as they are by the empty rule.
    ///
    /// If not, a vertex can touch a face while a sampled barrier energy stays finite.
    pub fn contains_corners(&self) -> bool {
        let sampled = |corner: &[f64; 3]| {
            self.points
                .iter()
                .zip(&self.weights)
                .any(|(point, &weight)| point == corner && weight > 0.0)
        };
        self.is_empty()
            || [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
                .iter()
                .all(sampled)
    }

    /// One warning for each point whose coordinates sum to more than 10⁻¹⁰ away from 1.
    pub fn warnings(&self) -> impl Iterator<Item = RuleWarning> + '_ {
        let sums = self.points.iter().map(|point| point.iter().sum::<f64>());
        sums.enumerate()
            .filter(|(_, sum)| (sum - 1.0).abs() > COORDINATE_TOLERANCE)
            .map(|(index, sum)| RuleWarning::CoordinateSum { index, sum })
    }
}
