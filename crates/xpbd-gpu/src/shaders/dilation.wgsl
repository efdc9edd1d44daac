// The change of volume θ that the law's variant names, and its derivative by F.

// θ is ln J, J − 1, or else tr S − 3.
const LOGARITHM = 1u;
const VOLUME = 2u;
// Below this J, ln J gives way to the trace, which lets an inverted element recover.
const CRUSHED = 0.05;

struct Dilation {
    change: f32,
    gradient: mat3x3f,
}

fn dilation(f: mat3x3f) -> Dilation {
    let cofactors = cofactors_of(f);
    let volume = dot(f[0], cofactors[0]);
    if law.variant == VOLUME {
        return Dilation(volume - 1, cofactors);
    }
    if law.variant == LOGARITHM && volume > CRUSHED {
        return Dilation(log(volume), cofactors * (1 / volume));
    }
    let r = rotation_of(f);
    return Dilation(contraction(r, f) - 3, r);
}
