//! Rules with positive weights that treat the three vertices alike.

use super::TriangleRule;
use crate::error::require_between;
use crate::{EdgeRule, RuleError};

impl TriangleRule {
    /// The highest degree of [`with_corners`](Self::with_corners): about 750 000 points, in 24 MB.
    pub const MAX_DEGREE: usize = 1000;

    /// A rule that contains the three corners and is exact for polynomials up to `degree`.
    ///
    /// | Degree | Points | Where |
    /// |---|---|---|
    /// | 0, 1 | 3 | the corners |
    /// | 2 | 4 | and the centroid |
    /// | 3 | 7 | and the middles of the sides |
    /// | 4, 5 | 12 | the corners, two on each side, three inside (Cohen et al. 2001) |
    /// | from 6 | `3n (n + 1) + 1`, with `n = ⌈degree / 2⌉ + 1` | a Gauss-Lobatto grid at each corner |
    ///
    /// # Errors
    /// Fails above [`MAX_DEGREE`](Self::MAX_DEGREE).
    pub fn with_corners(degree: usize) -> Result<Self, RuleError> {
        require_between(
            "the degree of a rule with corners",
            degree,
            0,
            Self::MAX_DEGREE,
        )?;
        let rule = Self::default();
        Ok(match degree {
            0 | 1 => rule.medians(0.0, 1.0 / 3.0),
            2 => rule.medians(0.0, 1.0 / 12.0).centroid(0.75),
            3 => rule
                .medians(0.0, 0.05)
                .medians(0.5, 2.0 / 15.0)
                .centroid(0.45),
            4 | 5 => {
                let root = 7_f64.sqrt();
                let side = 0.5 - (441.0 - 84.0 * (7.0 - root)).sqrt() / 42.0;
                let side_weight = (7.0 + 4.0 * root) / 360.0;
                rule.medians(0.0, (8.0 - root) / 360.0)
                    .rotations([1.0 - side, side, 0.0], side_weight)
                    .rotations([side, 1.0 - side, 0.0], side_weight)
                    .medians((7.0 - root) / 21.0, (98.0 - 7.0 * root) / 360.0)
            }
            _ => Self::corner_grids(&EdgeRule::gauss_lobatto(degree.div_ceil(2) + 1)?),
        })
    }

    /// A Gauss rule, exact for polynomials up to `degree`, with every point strictly inside.
    ///
    /// It needs fewer points than [`with_corners`](Self::with_corners), but **lacks the corners**.
    ///
    /// | Degree | 0, 1 | 2 | 3, 4 | 5 |
    /// |---|---|---|---|---|
    /// | Points | 1 | 3 | 6 (Cowper 1973) | 7 (Radon 1948) |
    ///
    /// # Errors
    /// Fails above degree 5.
    pub fn interior(degree: usize) -> Result<Self, RuleError> {
        require_between("the degree of an interior rule", degree, 0, 5)?;
        let rule = Self::default();
        Ok(match degree {
            0 | 1 => rule.centroid(1.0),
            2 => rule.medians(1.0 / 6.0, 1.0 / 3.0),
            3 | 4 => {
                let root = 10_f64.sqrt();
                let (spread, tilt) = (
                    (38.0 - 8.8 * root).sqrt(),
                    (213_125.0 - 53_320.0 * root).sqrt(),
                );
                rule.medians((8.0 - root + spread) / 18.0, (620.0 + tilt) / 3720.0)
                    .medians((8.0 - root - spread) / 18.0, (620.0 - tilt) / 3720.0)
            }
            _ => {
                let root = 15_f64.sqrt();
                rule.centroid(0.225)
                    .medians((6.0 + root) / 21.0, (155.0 + root) / 1200.0)
                    .medians((6.0 - root) / 21.0, (155.0 - root) / 1200.0)
            }
        })
    }

    /// Lines from the centroid to the middles of the sides cut the triangle into three
    /// quadrilaterals. Each is a bilinear image of the unit square and takes the product of `edge`
    /// with itself, at the cost of one degree for the Jacobian.
    fn corner_grids(edge: &EdgeRule) -> Self {
        let (nodes, weights, last) = (edge.nodes(), edge.weights(), edge.order());
        let share =
            |i: usize, j: usize| weights[i] * weights[j] * (3.0 - nodes[i] - nodes[j]) / 6.0;
        let mut rule = Self::default();
        for (i, u) in nodes.iter().enumerate() {
            // The seam `u = 1` also stands for the neighbouring grid's seam `v = 1`.
            let copies = if i == last { 2.0 } else { 1.0 };
            for (j, v) in nodes[..last].iter().enumerate() {
                let (b, c) = (u * (3.0 - v) / 6.0, v * (3.0 - u) / 6.0);
                rule = rule.rotations([1.0 - b - c, b, c], copies * share(i, j));
            }
        }
        rule.centroid(3.0 * share(last, last))
    }

    fn centroid(mut self, weight: f64) -> Self {
        self.points.push([1.0 / 3.0; 3]);
        self.weights.push(weight);
        self
    }

    /// Adds the three points that have two coordinates equal to `a`.
    fn medians(self, a: f64, weight: f64) -> Self {
        self.rotations([1.0 - 2.0 * a, a, a], weight)
    }

    fn rotations(mut self, [a, b, c]: [f64; 3], weight: f64) -> Self {
        self.points.extend([[a, b, c], [c, a, b], [b, c, a]]);
        self.weights.extend([weight; 3]);
        self
    }
}
