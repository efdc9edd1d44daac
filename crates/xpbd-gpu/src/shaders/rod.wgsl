// The rows (θ − θ₀) · binormal at a rod's joint. The coefficients are θ₀ and the compliance l / EI.

const N = 3u;
const C = 2u;
const R = 3u;

struct Linear {
    values: Rows,
    binormal: vec3f,
    // Each segment over its squared length.
    first: vec3f,
    second: vec3f,
}

fn linearize(x: Points, at_start: bool) -> Linear {
    let lengths = vec2f(resolved(length(x[1])), resolved(length(x[2] - x[1])));
    let first = x[1] / lengths.x;
    let second = (x[2] - x[1]) / lengths.y;
    let normal = cross(first, second);
    let binormal = unit_or(normal, perpendicular(first));
    let angle = angle_of(length(normal), dot(first, second));
    return Linear(rows(binormal * (angle - c[0])), binormal, first / lengths.x, second / lengths.y);
}

fn comply(lambda: Rows) -> Rows {
    return lambda * c[1];
}

fn solve(j: Linear, b: Rows) -> Rows {
    let middle = j.first + j.second;
    let mobility = w(0) * dot(j.first, j.first) + w(1) * dot(middle, middle) + w(2) * dot(j.second, j.second);
    // A curved joint turns freely about its chord.
    let resisted = select(j.binormal * dot(j.binormal, b[0]), b[0], c[0] == 0.0);
    return rows(resisted * inverse_or_zero(mobility * inertial + slack_of(vec3f(c[1])).x));
}

fn impulses(j: Linear, lambda: Rows) -> Points {
    let first = cross(lambda[0], j.first);
    let last = cross(lambda[0], j.second);
    return Points(first, -(first + last), last);
}

fn leverage(j: Linear) -> f32 {
    return dot(j.first, j.first) + dot(j.second, j.second);
}
