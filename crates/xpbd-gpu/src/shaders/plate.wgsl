// Morley's plate triangle. The nodes are three corners and the wing across the edge opposite each;
// a row without a wing repeats its corner.
//
// The coefficients come in threes: rest angles, row codes, the diagonal of A, the entries opposite,
// the edge rotations' inverse inertias, and their indices. A code is the edge rotation's weight
// ±1, or 2 beside a clamp, or 0 for no row.

const N = 6u;
const C = 18u;
const R = 3u;

// The angle at the start of the substep, and its change since.
@group(1) @binding(3) var<storage, read_write> edge_rotations: array<vec2f>;

struct Linear {
    values: Rows,
    // For each corner, the gradients of the three rows.
    corners: array<mat3x3f, 3>,
    wings: mat3x3f,
}

// The top bit but one is set, so that no device flushes an index as a tiny float.
fn edge_rotation_index(row: u32) -> u32 {
    return bitcast<u32>(c[15 + row]) & 0x3fffffffu;
}

fn edge_rotation_weights() -> vec3f {
    return select(vec3f(), coefficients(3), abs(coefficients(3)) == vec3f(1));
}

// One row, and its gradients at the corner, at the ends of the edge opposite, and at the wing.
struct Hinge {
    value: f32,
    at_corner: vec3f,
    at_a: vec3f,
    at_b: vec3f,
    at_wing: vec3f,
}

// The edge, the corner and the wing are relative to the edge's first end.
fn hinge(row: u32, area: vec3f, edge: vec3f, to_corner: vec3f, to_wing: vec3f, at_start: bool) -> Hinge {
    let normal = unit_or(area, vec3f());
    let weight = abs(c[3 + row]) / 2;
    let over_edge = 1 / resolved(length(edge));
    let along = edge * over_edge;
    // As long as the wing is high.
    let beyond = cross(to_wing, along);
    var value = wrap(angle_of(-dot(normal, to_wing), dot(normal, beyond)) - c[row]) * weight;
    if abs(c[3 + row]) == 1.0 {
        let edge_rotation = edge_rotations[edge_rotation_index(row)];
        value += c[3 + row] * (edge_rotation.x + select(edge_rotation.y, 0.0, at_start));
    }
    let at_corner = normal * (-weight / resolved(dot(normal, area) * over_edge));
    let over_height = 1 / resolved(length(beyond));
    let at_wing = (beyond * over_height) * (-weight * over_height);
    let at_b = -(at_corner * dot(to_corner, along) + at_wing * dot(to_wing, along)) * over_edge;
    return Hinge(value, at_corner, -(at_b + at_corner + at_wing), at_b, at_wing);
}

fn linearize(x: Points, at_start: bool) -> Linear {
    let area = cross(x[1], x[2]);
    let p = hinge(0, area, x[2] - x[1], -x[1], x[3] - x[1], at_start);
    let q = hinge(1, area, -x[2], x[1] - x[2], x[4] - x[2], at_start);
    let r = hinge(2, area, x[1], x[2], x[5], at_start);
    return Linear(
        rows(vec3f(p.value, q.value, r.value)),
        array(mat3x3f(p.at_corner, q.at_b, r.at_a), mat3x3f(p.at_a, q.at_corner, r.at_b), mat3x3f(p.at_b, q.at_a, r.at_corner)),
        mat3x3f(p.at_wing, q.at_wing, r.at_wing),
    );
}

// A symmetric matrix times v. `off[k]` is the entry in the row and the column other than k.
fn multiply(diagonal: vec3f, off: vec3f, v: vec3f) -> vec3f {
    return diagonal * v + off.zxy * v.yzx + off.yzx * v.zxy;
}

// One where the wings of the two rows other than k are one particle, as around a vertex of three faces.
fn same_wings() -> vec3f {
    let wings = vec3u(indices[3], indices[4], indices[5]);
    return vec3f(wings.yzx == wings.zxy);
}

fn squares(g: mat3x3f) -> vec3f {
    return vec3f(dot(g[0], g[0]), dot(g[1], g[1]), dot(g[2], g[2]));
}

fn products(g: mat3x3f) -> vec3f {
    return vec3f(dot(g[1], g[2]), dot(g[2], g[0]), dot(g[0], g[1]));
}

fn comply(lambda: Rows) -> Rows {
    return rows(multiply(coefficients(6), coefficients(9), lambda[0]));
}

fn solve(j: Linear, b: Rows) -> Rows {
    let wings = vec3f(w(3), w(4), w(5));
    var diagonal = squares(j.wings) * wings + abs(edge_rotation_weights()) * coefficients(12) * law.drag
        + squares(j.corners[0]) * w(0) + squares(j.corners[1]) * w(1) + squares(j.corners[2]) * w(2);
    var off = products(j.wings) * wings.yzx * same_wings()
        + products(j.corners[0]) * w(0) + products(j.corners[1]) * w(1) + products(j.corners[2]) * w(2);
    diagonal = diagonal * inertial + slack_of(coefficients(6));
    let present = coefficients(3) != vec3f();
    if any(present & (diagonal < vec3f(TINY))) {
        return Rows();
    }
    // Scaled to a unit diagonal.
    let scale = select(vec3f(), inverseSqrt(max(diagonal, vec3f(TINY))), present);
    off = (off * inertial + slack_of(coefficients(9))) * scale.yzx * scale.zxy;
    let minors = 1 - off * off;
    let cofactors = off.yzx * off.zxy - off;
    let determinant = minors.x + off.z * cofactors.z + off.y * cofactors.y;
    if determinant < ROUNDING {
        return Rows();
    }
    return rows(multiply(minors, cofactors, b[0] * scale) * scale / determinant);
}

fn impulses(j: Linear, lambda: Rows) -> Points {
    let y = lambda[0];
    let same = same_wings();
    // A shared wing takes its whole impulse at its first place.
    let first = j.wings * (y * vec3f(1, same.z, same.y));
    let second = j.wings * (y * vec3f(0, 1, same.x));
    return Points(j.corners[0] * y, j.corners[1] * y, j.corners[2] * y, first, second, j.wings[2] * y.z);
}

fn leverage(j: Linear) -> f32 {
    return sum(squares(j.wings) + squares(mat3x3f(j.corners[0][0], j.corners[1][1], j.corners[2][2])));
}

fn turn_edges(step: vec3f) {
    let changes = step * edge_rotation_weights() * coefficients(12) * law.drag;
    for (var k = 0u; k < 3; k++) {
        if abs(c[3 + k]) == 1.0 {
            edge_rotations[edge_rotation_index(k)].y -= changes[k];
        }
    }
}

@compute @workgroup_size(GROUP)
fn iterate_with_edge_rotations(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < block_count() {
        turn_edges(project(item(id))[0]);
    }
}

@compute @workgroup_size(GROUP)
fn exert_with_edge_rotations(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < block_count() {
        turn_edges(exert(item(id))[0]);
    }
}
