// Hooke's law, for which the strains stand as they are. See `hyperelastic.wgsl`.

struct Equivalent {
    strains: Rows,
    excess: f32,
}

fn equivalent(strains: Rows) -> Equivalent {
    return Equivalent(strains, 0.0);
}

fn hardened(mobility: f32, state: Equivalent, compliance: f32, largest: f32) -> f32 {
    return mobility;
}
