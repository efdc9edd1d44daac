//! The weight of an edge-edge sample, `m = [K(g − thickness) Π M(Dⱼ² / g² − 1)]^κ`.
//!
//! It is a function of the distance `g` between the lines, and of the distance `Dⱼ` from each end to the
//! other edge. An end counts only while it fades the sample of some lane.

use arrayvec::ArrayVec;
use contact_math::lanes::Points;
use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::Context;
use super::distance::{Distance, Share};
use super::products::Products;
use super::profiles::{bump, fade, fade_width};

/// `g`, and four ends.
const LENGTHS: usize = 5;

/// Its vertices are the ends of the sample's edge, and then of the other.
pub(super) struct Weight<S: Simd> {
    /// `g`, then the `Dⱼ` that count.
    lengths: ArrayVec<Distance<S>, LENGTHS>,
    pub(super) value: f64x8<S>,
    first: [f64x8<S>; LENGTHS],
    /// On and below the diagonal.
    second: [[f64x8<S>; LENGTHS]; LENGTHS],
    /// `g` less the thickness.
    pub(super) gap: f64x8<S>,
}

impl<S: Simd> Weight<S> {
    /// To be placed before it is used. It is large, so one serves many batches.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn new(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self {
            lengths: ArrayVec::new(),
            value: zero,
            first: [zero; LENGTHS],
            second: [[zero; LENGTHS]; LENGTHS],
            gap: zero,
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(super) fn place(
        &mut self,
        context: &Context<'_>,
        ends: [Points<S>; 4],
        thickness: f64x8<S>,
    ) {
        let (simd, parameters, lines) = (
            thickness.token(),
            context.parameters,
            Distance::of_lines(ends),
        );
        self.gap = lines.length - thickness;
        [self.value, self.first[0], self.second[0][0]] =
            bump(self.gap, parameters.crossing_range());
        self.lengths.clear();
        self.lengths.push(lines);
        let inverse = lines.length.recip();
        for end in 0..4 {
            let start = 2 - end / 2 * 2;
            let (point, a, b) = (ends[end], ends[start], ends[start + 1]);
            let past_start = (point - a).dot(b - a).simd_gt(0.0);
            let at_end = past_start & !(point - b).dot(a - b).simd_gt(0.0);
            let (origin, is_line) = (Points::choose(at_end, b, a), past_start & !at_end);
            let offset = point - origin;
            let squared = is_line.select(
                (b - a).cross(offset).length_squared() / (b - a).length_squared(),
                offset.length_squared(),
            );
            let excess = (squared - lines.length * lines.length) * (inverse * inverse);
            if !excess.simd_lt(fade_width(parameters.fade())).any_true() {
                continue;
            }
            let mut distance =
                Distance::to_point(point, [origin, b, b], is_line, mask64x8::splat(simd, false));
            let [of_origin, of_end, _, of_point] = distance.shares;
            distance.shares = [Share::new(f64x8::splat(simd, 0.0), [0.0; 2]); 4];
            (distance.shares[end], distance.shares[start + 1]) = (of_point, of_end);
            distance.shares[start].add_where(!at_end, &of_origin);
            distance.shares[start + 1].add_where(at_end, &of_origin);
            self.fade_by(fade(parameters.fade(), excess), distance.length, inverse);
            self.lengths.push(distance);
        }
        self.raise(context.fade_exponent);
    }

    /// Multiplies by a factor `f(w)`, `w = D² / g² − 1`, with `D` as a new variable. `inverse` is `1 / g`.
    #[cfg_attr(optimized, inline(always))]
    fn fade_by(&mut self, [f, f_w, f_ww]: [f64x8<S>; 3], d: f64x8<S>, inverse: f64x8<S>) {
        let (new, w_dd) = (self.lengths.len(), inverse * inverse * 2.0);
        let (w_d, w_g) = (w_dd * d, -(w_dd * d) * (d * inverse));
        let (f_g, f_d) = (f_w * w_g, f_w * w_d);
        for row in 0..new {
            for entry in &mut self.second[row][..=row] {
                *entry *= f;
            }
            self.second[row][0] += self.first[row] * f_g;
            self.second[new][row] = self.first[row] * f_d;
        }
        self.second[0][0] +=
            self.first[0] * f_g + self.value * (f_ww * w_g * w_g - f_g * inverse * 3.0);
        self.second[new][0] += self.value * (f_ww * w_g * w_d - f_d * inverse * 2.0);
        self.second[new][new] = self.value * (f_ww * w_d * w_d + f_w * w_dd);
        for entry in &mut self.first[..new] {
            *entry *= f;
        }
        self.first[0] += self.value * f_g;
        self.first[new] = self.value * f_d;
        self.value *= f;
    }

    /// Raises to a whole power of at least one.
    #[cfg_attr(optimized, inline(always))]
    fn raise(&mut self, power: i32) {
        if power <= 1 {
            return;
        }
        let base = f64x8::load_array(
            self.value.token(),
            self.value.to_array().map(|value| value.powi(power - 2)),
        );
        let (slope, bend) = (
            base * self.value * f64::from(power),
            base * (f64::from(power) * f64::from(power - 1)),
        );
        for row in (0..self.lengths.len()).rev() {
            for column in 0..=row {
                self.second[row][column] =
                    slope * self.second[row][column] + bend * self.first[row] * self.first[column];
            }
            self.first[row] *= slope;
        }
        let squared = self.value * self.value;
        self.value = base * squared;
    }

    /// From the other edge's line to that of the sample's own.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn lines(&self) -> &Distance<S> {
        &self.lengths[0]
    }

    /// One vertex's part of `∇m`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn gradient(&self, slot: usize) -> Points<S> {
        let mut part = self.lines().normal * (self.first[0] * self.lines().shares[slot].weight);
        for (length, &slope) in self.lengths.iter().zip(&self.first).skip(1) {
            part = length
                .normal
                .mul_add(slope * length.shares[slot].weight, part);
        }
        part
    }

    /// Adds `scale × ∇²m`, and the Hessian of a further function of `g` with the given derivatives.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn add_hessian(
        &self,
        scale: f64x8<S>,
        mut further: [f64x8<S>; 2],
        products: &mut Products,
    ) {
        for (row, length) in self.lengths.iter().enumerate() {
            let [first, second] =
                std::mem::replace(&mut further, [f64x8::splat(scale.token(), 0.0); 2]);
            let (first, second) = (
                scale.mul_add(self.first[row], first),
                scale.mul_add(self.second[row][row], second),
            );
            for (slot, share) in length.shares.iter().enumerate() {
                let own = length.normal * share.weight;
                let mut partner = own * (second * 0.5);
                for (earlier, &mixed) in self.lengths[..row].iter().zip(&self.second[row]) {
                    partner = earlier
                        .normal
                        .mul_add(scale * mixed * earlier.shares[slot].weight, partner);
                }
                products.push(slot, [own, partner]);
                for k in 0..2 {
                    products.push(
                        slot,
                        length.pair(k, share, length.directions[k] * share.weight, first),
                    );
                }
            }
        }
    }
}
