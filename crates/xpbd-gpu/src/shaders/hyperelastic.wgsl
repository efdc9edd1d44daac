// Any other law. The host appends `principal_law` and `law_hardening`, which it records.

struct Equivalent {
    // Those at which Hooke's law has this law's stress.
    strains: Rows,
    // A bound on how far the tangent moduli are from Hooke's, over 2μ.
    excess: f32,
}

// The factor of J W Jᵀ that keeps a projection from overshooting, in place of `mobility`. `largest`
// is the largest entry of B. Only the ratio of compliance to mobility counts, so both are scaled to one.
fn hardened(mobility: f32, state: Equivalent, compliance: f32, largest: f32) -> f32 {
    let scale = max(max(compliance, largest * mobility), TINY);
    return mobility * law_hardening(state.excess, compliance / scale, largest * mobility / scale);
}
