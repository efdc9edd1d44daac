//! `ψ = μ Σ (λᵢ − 1)² + λ/2 (Σ (λᵢ − 1))²`: Hooke's law in the frame that turns with the material
//! (Sifakis and Barbič 2012, section 3.4).

use super::{Dilation, Law, Real, Strain};

pub(super) struct Corotated;

impl Law for Corotated {
    const DILATION: Dilation = Dilation::Trace;
    const IS_ISOCHORIC: bool = false;

    #[cfg_attr(optimized, inline(always))]
    fn distortion<R: Real>(&self, strain: &Strain<R>) -> R {
        strain.squared()
    }
}
