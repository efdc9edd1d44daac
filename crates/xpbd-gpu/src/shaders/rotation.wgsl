// The polar decomposition of a solid's F.

// Newton's iteration is used while det F exceeds this fraction of |F|³, and is not so small that the
// determinant of F⁻ᵀ could overflow.
const WELL_SHAPED = 2e-3;
const VANISHED = 1e-18;

fn cofactors_of(m: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

fn contraction(a: mat3x3f, b: mat3x3f) -> f32 {
    return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]);
}

// R of F = R S, by X ← (X + X⁻ᵀ) / 2 (Higham 1986).
fn rotation_of(f: mat3x3f) -> mat3x3f {
    let size = contraction(f, f);
    if dot(f[0], cross(f[1], f[2])) <= max(WELL_SHAPED * size * sqrt(size), VANISHED) {
        return rotation_of_any(f);
    }
    var x = f;
    for (var round = 0; round < 40; round++) {
        let cofactors = cofactors_of(x);
        let volume = dot(x[0], cofactors[0]);
        x = x * 0.5 + cofactors * (0.5 / volume);
        // From the second round on no singular value is below one, so the determinant bounds them.
        if round > 0 && volume < 1.0002 {
            break;
        }
    }
    return x;
}

// A stretched direction and its direction at rest.
struct Fibre {
    now: vec3f,
    rest: vec3f,
}

// Turns two fibres until they are perpendicular, with the longer first (Hestenes 1958).
fn untangle(a: ptr<function, Fibre>, b: ptr<function, Fibre>) {
    let p = *a;
    let q = *b;
    let double_angle = unit_or(vec3f(dot(p.now, p.now) - dot(q.now, q.now), 2 * dot(p.now, q.now), 0), vec3f(1, 0, 0));
    let half = select(vec2f(double_angle.y, 1 - double_angle.x), vec2f(1 + double_angle.x, double_angle.y), double_angle.x > 0.0);
    let rotation = normalize(half);
    *a = Fibre(p.now * rotation.x + q.now * rotation.y, p.rest * rotation.x + q.rest * rotation.y);
    *b = Fibre(q.now * rotation.x - p.now * rotation.y, q.rest * rotation.x - p.rest * rotation.y);
}

// For a flat or inverted F too, whose smallest stretch is then zero or negative (Irving et al. 2004).
fn rotation_of_any(f: mat3x3f) -> mat3x3f {
    var a = Fibre(f[0], vec3f(1, 0, 0));
    var b = Fibre(f[1], vec3f(0, 1, 0));
    var d = Fibre(f[2], vec3f(0, 0, 1));
    for (var round = 0; round < 5; round++) {
        untangle(&a, &b);
        untangle(&a, &d);
        untangle(&b, &d);
    }
    let first = unit_or(a.now, a.rest);
    let guess = unit_or(cross(cross(first, b.now), first), b.rest);
    let second = unit_or(cross(cross(first, guess), first), perpendicular(first));
    return mat3x3f(first, second, cross(first, second)) * transpose(mat3x3f(a.rest, b.rest, d.rest));
}
