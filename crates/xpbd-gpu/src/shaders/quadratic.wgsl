// The explicit forces of quadratic tetrahedra. Each Gauss point has b₁, b₂, b₃ and its volume; then
// come the element's ω², and where its lagged strains begin. The constants are μ, the λ at each point,
// that on the mean, and the stiffening by damping. `compliant` is h², and `drag` the share by which the
// lagged strains catch up. Particles gather from their elements in a fixed order.

const N = 10u;
const C = 42u;
const FAR = 0.1381966;
const LEAN = 1.7888544;

struct Gatherer {
    node: u32,
    // Into `incident`.
    first: u32,
    end: u32,
}

// For each gatherer in turn, its places among the pulls.
@group(1) @binding(2) var<storage, read> incident: array<u32>;
@group(1) @binding(3) var<storage, read> gatherers: array<Gatherer>;
// h² times the gradient, in ten columns by element.
@group(1) @binding(4) var<storage, read_write> pulls: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> lagged: array<f32>;

// The node between two corners.
fn middle(a: u32, b: u32) -> u32 {
    var nodes = array<u32, 16>(0, 4, 6, 7, 4, 1, 5, 8, 6, 5, 2, 9, 7, 8, 9, 3);
    return nodes[4 * a + b];
}

// Its factor in the derivative of the position by coordinate `a`, at a Gauss point.
fn slope(point: u32, a: u32, b: u32) -> f32 {
    return 4 * FAR + select(0.0, LEAN, b == point) - select(0.0, 1.0, a == b);
}

fn frame_at(point: u32) -> mat3x3f {
    return mat3x3f(coefficients(10 * point), coefficients(10 * point + 3), coefficients(10 * point + 6));
}

// The viscous part of a strain. Its lagged value moves on.
fn viscous(place: u32, strain: f32) -> f32 {
    let ahead = strain - lagged[place];
    lagged[place] += ahead * law.drag;
    return ahead * law.gamma;
}

fn viscous_rows(place: u32, strains: vec3f) -> vec3f {
    return vec3f(viscous(place, strains.x), viscous(place + 1, strains.y), viscous(place + 2, strains.z));
}

// A bound on the largest eigenvalue of GᵀG.
fn largest_square(g: mat3x3f) -> f32 {
    let mean = contraction(g, g) / 3;
    let deviator = transpose(g) * g - mat3x3f(mean, 0, 0, 0, mean, 0, 0, 0, mean);
    return mean + sqrt(contraction(deviator, deviator) * (2.0 / 3));
}

@compute @workgroup_size(GROUP)
fn respond(@builtin(global_invocation_id) id: vec3u) {
    let block = item(id);
    if block >= block_count() {
        return;
    }
    load_block(block);
    let first = table[(N + C - 1) * block_count() + block];
    let mu = law.constants.x;
    var x = points(true);
    var stresses: array<mat3x3f, 4>;
    var swellings: array<mat3x3f, 4>;
    var excess = 0.0;
    var swelling = 1.0;
    var change = 0.0;
    var volume = 0.0;
    for (var point = 0u; point < 4; point++) {
        var d = array<vec3f, 4>();
        for (var k = 0u; k < 16; k++) {
            d[k / 4] += x[middle(k / 4, k % 4)] * slope(point, k / 4, k % 4);
        }
        let f = mat3x3f(d[1] - d[0], d[2] - d[0], d[3] - d[0]) * transpose(frame_at(point));
        let r = rotation_of(f);
        let normal = vec3f(dot(r[0], f[0]), dot(r[1], f[1]), dot(r[2], f[2])) - 1;
        let shear = 2 * vec3f(dot(r[1], f[2]), dot(r[2], f[0]), dot(r[0], f[1]));
        let state = equivalent(Rows(normal, shear));
        let e = state.strains[0] + viscous_rows(first + 6 * point, normal);
        let s = (state.strains[1] + viscous_rows(first + 6 * point + 3, shear)) * mu;
        let n = e * (2 * mu) + sum(e) * law.constants.y;
        stresses[point] = r * mat3x3f(n.x, s.z, s.y, s.z, n.y, s.x, s.y, s.x, n.z);
        excess = max(excess, state.excess);
        volume += c[10 * point + 9];
        if law.constants.z > 0.0 {
            let own = dilation(f);
            swellings[point] = own.gradient;
            swelling = max(swelling, largest_square(own.gradient));
            change += own.change * c[10 * point + 9];
        }
    }
    change /= max(volume, TINY);
    let pressure = (change + viscous(first + 24, change)) * law.constants.z;
    let stiffening = 1 + (excess * 2 * mu + (swelling - 1) * law.constants.z) / (2 * mu + law.constants.y + law.constants.z);
    let scale = law.compliant * STABLE_RATIO / max(law.compliant * c[40] * (stiffening + law.constants.w), STABLE_RATIO);
    var sums = Points();
    for (var point = 0u; point < 4; point++) {
        let g = (stresses[point] + swellings[point] * pressure) * (frame_at(point) * c[10 * point + 9]);
        var d = array<vec3f, 4>(-(g[0] + g[1] + g[2]), g[0], g[1], g[2]);
        for (var k = 0u; k < 16; k++) {
            sums[middle(k / 4, k % 4)] += d[k / 4] * slope(point, k / 4, k % 4);
        }
    }
    for (var k = 0u; k < N; k++) {
        pulls[k * block_count() + block] = vec4f(sums[k] * scale, 0);
    }
}

@compute @workgroup_size(GROUP)
fn collect(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&gatherers) {
        return;
    }
    let own = gatherers[item(id)];
    var pull = vec3f();
    for (var k = own.first; k < own.end; k++) {
        pull += pulls[incident[k]].xyz;
    }
    push(own.node, nodes[own.node], -pull);
}
