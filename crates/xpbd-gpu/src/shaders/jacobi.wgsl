// A law on the principal strains of a solid, by cyclic Jacobi rotations (Golub and Van Loan 2013,
// section 8.5). They converge quadratically, and four cycles reach the rounding of an f32.

fn equivalent(strains: Rows) -> Equivalent {
    var diagonal = strains[0];
    var off = strains[1] / 2;
    var axes = mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1);
    // Each round clears the entry between the first two axes, and moves the first axis to the end.
    for (var round = 0; round < 12; round++) {
        let half = (diagonal.y - diagonal.x) / 2;
        let divisor = max(abs(half) + length(vec2f(half, off.z)), max(abs(off.z), TINY));
        let tangent = select(off.z, -off.z, half < 0.0) / divisor;
        let cosine = inverseSqrt(1 + tangent * tangent);
        let sine = tangent * cosine;
        diagonal = vec3f(diagonal.y + tangent * off.z, diagonal.z, diagonal.x - tangent * off.z);
        off = vec3f(cosine * off.y - sine * off.x, 0, sine * off.y + cosine * off.x);
        axes = mat3x3f(axes[0] * sine + axes[1] * cosine, axes[2], axes[0] * cosine - axes[1] * sine);
    }
    let found = principal_law(diagonal);
    let s = mat3x3f(axes[0] * found.x, axes[1] * found.y, axes[2] * found.z) * transpose(axes);
    return Equivalent(Rows(vec3f(s[0].x, s[1].y, s[2].z), 2 * vec3f(s[1].z, s[2].x, s[0].y)), found.w);
}
