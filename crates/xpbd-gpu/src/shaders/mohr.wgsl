// A law on the principal strains of a membrane, by Mohr's circle.

fn equivalent(strains: Rows) -> Equivalent {
    let e = strains[0];
    let arm = vec3f(e.x - e.y, e.z, 0) / 2;
    let direction = unit_or(arm, vec3f(1, 0, 0));
    let found = principal_law((e.x + e.y) / 2 + vec2f(1, -1) * dot(direction, arm));
    let mean = (found.x + found.y) / 2;
    let half = direction.xy * ((found.x - found.y) / 2);
    return Equivalent(rows(vec3f(mean + half.x, mean - half.x, 2 * half.y)), found.z);
}
