//! `ψ = μ/2 (I₁ − 3) − μ ln J + λ/2 ln² J` (Bonet and Wood 2008, equation 6.27).

use super::{Dilation, Law, Real, Strain};

pub(super) struct NeoHookean;

impl Law for NeoHookean {
    const DILATION: Dilation = Dilation::Logarithm;
    const IS_ISOCHORIC: bool = false;

    #[cfg_attr(optimized, inline(always))]
    fn distortion<R: Real>(&self, strain: &Strain<R>) -> R {
        strain.first_invariant() * 0.5 - strain.log_volume()
    }
}
