// Three normal and three shear strains of S, where F = R S and J W Jᵀ is diagonal. After b₁, b₂ and
// b₃, the coefficients are the diagonal of B = Σ wᵢ bᵢ bᵢᵀ, which falls, and 1/V. The constants are
// (1 + ν)/E and ν/E.

const C = 13u;
const R = 6u;

struct Linear {
    values: Rows,
    rotation: mat3x3f,
    state: Equivalent,
}

fn normal_strains(stress: vec3f) -> vec3f {
    return stress * law.constants.x - sum(stress) * law.constants.y;
}

fn linearize(x: Points, at_start: bool) -> Linear {
    let f = deformation_gradient(x);
    let r = rotation_of(f);
    let diagonal = vec3f(dot(r[0], f[0]), dot(r[1], f[1]), dot(r[2], f[2]));
    let off = vec3f(dot(r[1], f[2]), dot(r[2], f[0]), dot(r[0], f[1]));
    let state = equivalent(Rows(diagonal - 1, 2 * off));
    return Linear(state.strains, r, state);
}

fn comply(lambda: Rows) -> Rows {
    return Rows(normal_strains(lambda[0] * c[12]), lambda[1] * (2 * law.constants.x * c[12]));
}

fn solve(linear: Linear, b: Rows) -> Rows {
    let slack = law.constants.xy * (c[12] * compliant);
    let diagonal = coefficients(9) * hardened(inertial * law.drag, linear.state, slack.x, c[9]) + slack.x;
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
