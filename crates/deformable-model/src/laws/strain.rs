//! The measures of a deformation in which laws are written.

use std::cell::Cell;

use contact_math::three;

use super::Real;

/// A deformation by its principal stretches `λ`. Each measure is zero at rest, and is computed from
/// `λ − 1`, so that small strains keep their digits.
#[derive(Debug)]
pub struct Strain<R: Real> {
    /// `λ − 1`.
    pub principal: [R; 3],
    /// A logarithm costs as much as the rest of a law.
    log_volume: Cell<Option<R>>,
}

/// A measure `θ` of the change of volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dilation {
    /// `Σ (λ − 1)`, which lets an element invert.
    Trace,
    /// `ln J`.
    Logarithm,
    /// `J − 1`.
    Volume,
}

impl<R: Real> Strain<R> {
    /// From `λ − 1`.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(principal: [R; 3]) -> Self {
        Self {
            principal,
            log_volume: Cell::new(None),
        }
    }

    /// `Σ (λ − 1)`.
    #[cfg_attr(optimized, inline(always))]
    pub fn trace(&self) -> R {
        self.principal[0] + self.principal[1] + self.principal[2]
    }

    /// `Σ (λ − 1)²`.
    #[cfg_attr(optimized, inline(always))]
    pub fn squared(&self) -> R {
        let [a, b, c] = self.principal;
        a * a + b * b + c * c
    }

    /// `J − 1`, where `J = λ₁ λ₂ λ₃`.
    #[cfg_attr(optimized, inline(always))]
    pub fn volume_change(&self) -> R {
        let [a, b, c] = self.principal;
        let area = a + b + a * b;
        area + c + area * c
    }

    /// `ln J`.
    #[cfg_attr(optimized, inline(always))]
    pub fn log_volume(&self) -> R {
        let log = match self.log_volume.get() {
            Some(known) => known,
            None => self.volume_change().ln_1p(),
        };
        self.log_volume.set(Some(log));
        log
    }

    /// `θ`.
    #[cfg_attr(optimized, inline(always))]
    pub fn dilation(&self, measure: Dilation) -> R {
        match measure {
            Dilation::Trace => self.trace(),
            Dilation::Logarithm => self.log_volume(),
            Dilation::Volume => self.volume_change(),
        }
    }

    /// `I₁ − 3`, where `I₁ = Σ λ²`.
    #[cfg_attr(optimized, inline(always))]
    pub fn first_invariant(&self) -> R {
        self.trace() * 2.0 + self.squared()
    }

    /// `Ī₁ − 3`, where `Ī₁ = J^(−2/3) I₁`.
    #[cfg_attr(optimized, inline(always))]
    pub fn isochoric_first_invariant(&self) -> R {
        self.without_volume(self.first_invariant(), -2.0 / 3.0)
    }

    /// `Ī₂ − 3`, where `Ī₂ = J^(−4/3) Σ λᵢ² λⱼ² = J^(2/3) Σ λ⁻²`.
    #[cfg_attr(optimized, inline(always))]
    pub fn isochoric_second_invariant(&self) -> R {
        let inverse = three!(|k| self.principal[k] * (self.principal[k] + 1.0).inverse() * -1.0);
        self.without_volume(Self::new(inverse).first_invariant(), 2.0 / 3.0)
    }

    /// `ln λ̄`, where `λ̄ = J^(−1/3) λ`.
    #[cfg_attr(optimized, inline(always))]
    pub fn isochoric_log_stretches(&self) -> [R; 3] {
        let logs = three!(|k| self.principal[k].ln_1p());
        let mean = (logs[0] + logs[1] + logs[2]) * (1.0 / 3.0);
        three!(|k| logs[k] - mean)
    }

    /// `Jᵖ (3 + excess) − 3`.
    #[cfg_attr(optimized, inline(always))]
    fn without_volume(&self, excess: R, power: f64) -> R {
        excess + (excess + 3.0) * (self.log_volume() * power).exp_m1()
    }
}
