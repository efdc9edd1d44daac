//! The weight of an edge-edge sample, `m = [K(g − thickness) Π M(Dⱼ² / g² − 1)]^κ`.
//!
//! It is a function of the distance `g` between the lines, and of the distance `Dⱼ` from each end to the
//! other edge. An end counts only while it fades the sample, which is rare.

use barrier_core::Derivatives;
use contact_math::closest::{Part, on_segment, segment_distance_squared};
use contact_math::local_hessian::LocalHessian;
use contact_math::separation::Separation;
use contact_math::space::corners;
use glam::DVec3;
use smallvec::SmallVec;

use super::profiles::{bump, fade};
use super::{Context, ends_of};

/// `g`, and four ends.
const LENGTHS: usize = 5;

pub(super) struct Weight {
    /// `g`, then the `Dⱼ` that count.
    lengths: SmallVec<[Separation; 1]>,
    pub(super) value: f64,
    first: [f64; LENGTHS],
    /// On and below the diagonal.
    second: [[f64; LENGTHS]; LENGTHS],
    /// `g` less the thickness.
    pub(super) gap: f64,
}

impl Weight {
    #[inline]
    pub(super) fn new(context: &Context<'_>, edge: u32, other: u32) -> Self {
        let Context {
            mesh,
            positions,
            parameters,
            ..
        } = *context;
        let [edge, other] = [edge, other].map(|edge| mesh.edges()[edge as usize]);
        let lines = Separation::of_lines(positions, edge, other);
        let (distance, gap) = (
            lines.distance,
            lines.distance - mesh.vertex_separation(edge[0], other[0]),
        );
        let k = bump(gap, parameters.crossing_range());
        let mut weight = Self {
            lengths: SmallVec::from_buf([lines]),
            value: k.value,
            first: [0.0; LENGTHS],
            second: [[0.0; LENGTHS]; LENGTHS],
            gap,
        };
        (weight.first[0], weight.second[0][0]) = (k.first, k.second);
        for (end, segment) in [
            (edge[0], other),
            (edge[1], other),
            (other[0], edge),
            (other[1], edge),
        ] {
            let (point, span) = (positions[end as usize], corners(positions, segment));
            let squared = distance * distance;
            if let Some(factor) = fade(
                parameters.fade(),
                (segment_distance_squared(point, span) - squared) / squared,
            ) {
                let feature = match on_segment(point, span) {
                    Part::Corner(corner) => &segment[corner..=corner],
                    _ => &segment[..],
                };
                weight.fade_by(factor, Separation::to_vertex(positions, end, feature));
            }
        }
        weight.raise(context.fade_exponent);
        weight
    }

    /// Multiplies by a factor `f(w)`, `w = D² / g² − 1`, with `D` as a new variable.
    fn fade_by(&mut self, f: Derivatives, end: Separation) {
        let (g, d, new) = (self.lines().distance, end.distance, self.lengths.len());
        self.lengths.push(end);
        let (w_g, w_d) = (-2.0 * d * d / g.powi(3), 2.0 * d / (g * g));
        let (f_g, f_d) = (f.first * w_g, f.first * w_d);
        for row in 0..new {
            self.second[row]
                .iter_mut()
                .for_each(|entry| *entry *= f.value);
            self.second[row][0] += self.first[row] * f_g;
            self.second[new][row] = self.first[row] * f_d;
        }
        self.second[0][0] +=
            self.first[0] * f_g + self.value * (f.second * w_g * w_g - 3.0 * f_g / g);
        self.second[new][0] += self.value * (f.second * w_g * w_d - 2.0 * f_d / g);
        self.second[new][new] = self.value * (f.second * w_d * w_d + f_d / d);
        self.first.iter_mut().for_each(|entry| *entry *= f.value);
        self.first[0] += self.value * f_g;
        self.first[new] = self.value * f_d;
        self.value *= f.value;
    }

    /// Raises to a whole power of at least one.
    fn raise(&mut self, power: i32) {
        if power <= 1 {
            return;
        }
        let base = self.value.powi(power - 2);
        let (slope, bend) = (
            f64::from(power) * base * self.value,
            f64::from(power) * f64::from(power - 1) * base,
        );
        for row in 0..self.lengths.len() {
            for column in 0..=row {
                self.second[row][column] =
                    slope * self.second[row][column] + bend * self.first[row] * self.first[column];
            }
        }
        self.first.iter_mut().for_each(|entry| *entry *= slope);
        self.value = self.value.powi(power);
    }

    /// From the other edge's line to that of the sample's own.
    #[inline(always)]
    pub(super) fn lines(&self) -> &Separation {
        &self.lengths[0]
    }

    /// `∇m`, at the ends of the sample's edge and then of the other.
    #[inline]
    pub(super) fn gradient(&self) -> [(u32, DVec3); 4] {
        let mut parts = ends_of(self.lines()).map(|share| {
            (
                share.vertex,
                self.lines().normal * (self.first[0] * share.weight),
            )
        });
        for (length, &slope) in self.lengths.iter().zip(&self.first).skip(1) {
            for (vertex, part) in length.gradient(slope) {
                parts
                    .iter_mut()
                    .filter(|own| own.0 == vertex)
                    .for_each(|own| own.1 += part);
            }
        }
        parts
    }

    /// Adds `scale × ∇²m`, and the Hessian of a further function of `g` with the given derivatives.
    #[inline]
    pub(super) fn add_hessian(
        &self,
        scale: f64,
        mut further: [f64; 2],
        local: &mut LocalHessian<'_>,
    ) {
        for (row, length) in self.lengths.iter().enumerate() {
            let [first, second] = std::mem::take(&mut further);
            local.add_function_of(
                length,
                first + scale * self.first[row],
                second + scale * self.second[row][row],
            );
            for (earlier, mixed) in self.lengths[..row].iter().zip(self.second[row]) {
                local.add_product(
                    &local.placed(length.gradient(scale * mixed)),
                    &local.placed(earlier.gradient(1.0)),
                );
            }
        }
    }
}
