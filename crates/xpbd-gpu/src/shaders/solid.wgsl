// Three normal and three shear strains of S, where F = R S and J W Jᵀ is diagonal. After b₁, b₂ and
// b₃, the coefficients are the diagonal of B = Σ wᵢ bᵢ bᵢᵀ, and 1/V. The constants are (1 + ν)/E,
// ν/E, μ and λ. The variant is neo-Hookean.

const C = 13u;
const R = 6u;

// A neo-Hookean element squeezed by more than this factor, or inverted, acts as a corotated one.
const CRUSHED = 20.0;
// So does one with no more than this share of its volume.
const FLAT = 1e-6;

struct Linear {
    values: Rows,
    rotation: mat3x3f,
    // A bound on the tangent stiffness over that at rest.
    hardening: f32,
}

fn normal_strains(stress: vec3f) -> vec3f {
    return stress * law.constants.x - sum(stress) * law.constants.y;
}

fn linearize(x: Points, at_start: bool) -> Linear {
    let f = deformation_gradient(x);
    let r = rotation_of(f);
    let diagonal = vec3f(dot(r[0], f[0]), dot(r[1], f[1]), dot(r[2], f[2]));
    let off = vec3f(dot(r[1], f[2]), dot(r[2], f[0]), dot(r[0], f[1]));
    if law.variant != 0 {
        let minors = diagonal.yzx * diagonal.zxy - off * off;
        let cofactors = off.yzx * off.zxy - off * diagonal;
        let volume = diagonal.x * minors.x + off.z * cofactors.z + off.y * cofactors.y;
        let inverse = minors / max(volume, FLAT);
        let inverse_off = cofactors / max(volume, FLAT);
        let squeeze = 1 + sqrt(2 * dot(inverse_off, inverse_off) + dot(inverse - 1, inverse - 1));
        if volume > FLAT && squeeze < CRUSHED {
            // The strains at which Hooke's law gives the Biot stress μ (S − S⁻¹) + λ ln J · S⁻¹.
            let mu = law.constants.z;
            let pressure = law.constants.w * log(volume);
            let normal = normal_strains((diagonal - inverse) * mu + inverse * pressure);
            let shear = off + inverse_off * (pressure / mu - 1);
            return Linear(Rows(normal, shear), r, squeeze * squeeze * max(1 - log(volume), 1.0));
        }
    }
    return Linear(Rows(diagonal - 1, 2 * off), r, 1);
}

fn comply(lambda: Rows) -> Rows {
    return Rows(normal_strains(lambda[0] * c[12]), lambda[1] * (2 * law.constants.x * c[12]));
}

fn solve(linear: Linear, b: Rows) -> Rows {
    let slack = law.constants.xy * (c[12] * compliant);
    let diagonal = coefficients(9) * (linear.hardening * inertial * law.drag) + slack.x;
    if any(diagonal < vec3f(TINY)) {
        return Rows();
    }
    // The normal rows are diagonal less `slack.y · 1 1ᵀ` (Sherman and Morrison 1950).
    let ratios = slack.y / diagonal;
    let shift = dot(ratios, b[0]) / max(1 - sum(ratios), ROUNDING);
    return Rows((b[0] + shift) / diagonal, b[1] / (diagonal.yzx + diagonal.zxy));
}

fn impulses(linear: Linear, lambda: Rows) -> Points {
    let n = lambda[0];
    let s = lambda[1];
    return nodal_forces(linear.rotation * mat3x3f(n.x, s.z, s.y, s.z, n.y, s.x, s.y, s.x, n.z));
}
