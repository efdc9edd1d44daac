// The part of Lamé's λ that acts on the mean volume change around each particle, as one Jacobi
// step. The tenth coefficient is a quarter of the volume. The constant is λ, and the variant is
// the dilation θ. Particles gather from their tetrahedra in a fixed order, so no colours are needed.

const C = 10u;

struct Row {
    node: u32,
    // Into `incident`.
    first: u32,
    end: u32,
    volume: f32,
    // It covers J W Jᵀ.
    diagonal: f32,
    lambda: f32,
    // Cⁿ.
    start: f32,
}

// For each row in turn, its tetrahedra as `4 · tetrahedron + corner`.
@group(1) @binding(2) var<storage, read> incident: array<u32>;
@group(1) @binding(3) var<storage, read_write> volume_rows: array<Row>;
// Five columns by tetrahedron: V_T/4 times θ, θⁿ and |∂θ/∂F|²/3; then the gradient at each corner.
@group(1) @binding(4) var<storage, read_write> contributions: array<vec4f>;
// −Δλ / V, by node.
@group(1) @binding(5) var<storage, read_write> pressures: array<f32>;

fn tetrahedron_count() -> u32 {
    return arrayLength(&contributions) / 5;
}

@compute @workgroup_size(GROUP)
fn dilate(@builtin(global_invocation_id) id: vec3u) {
    let block = item(id);
    if block >= block_count() {
        return;
    }
    load_block(block);
    let now = dilation(deformation_gradient(points(false)));
    var start = 0.0;
    if tick.first != 0 && law.gamma > 0.0 {
        start = dilation(deformation_gradient(points(true))).change;
    }
    let terms = vec3f(now.change, start, contraction(now.gradient, now.gradient) / 3);
    contributions[block] = vec4f(terms * c[9], 0);
    var forces = nodal_forces(now.gradient * c[9]);
    for (var k = 0u; k < N; k++) {
        contributions[(1 + k) * block_count() + block] = vec4f(forces[k], 0);
    }
}

@compute @workgroup_size(GROUP)
fn average(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&volume_rows) {
        return;
    }
    var row = volume_rows[item(id)];
    if row.diagonal < TINY {
        return;
    }
    var mean = vec3f();
    for (var k = row.first; k < row.end; k++) {
        mean += contributions[incident[k] / 4].xyz;
    }
    mean /= row.volume;
    if tick.first != 0 {
        row.lambda = 0.0;
        row.start = mean.y;
    }
    let slack = law.compliant / max(law.constants.x * row.volume, (1 + law.compliant) * TINY);
    let hardening = max(mean.z, 1.0);
    let mobility = (1 + law.gamma) * law.drag * row.diagonal * hardening * hardening;
    let step = (mean.x + law.gamma * (mean.x - row.start) + slack * row.lambda) / (mobility + slack);
    row.lambda -= step;
    volume_rows[item(id)] = row;
    pressures[row.node] = step / row.volume;
}

// Puts each tetrahedron's pressure in place of its terms.
@compute @workgroup_size(GROUP)
fn spread(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= block_count() {
        return;
    }
    var pressure = 0.0;
    for (var k = 0u; k < N; k++) {
        pressure += pressures[table[k * block_count() + item(id)]];
    }
    contributions[item(id)] = vec4f(pressure);
}

@compute @workgroup_size(GROUP)
fn collect(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&volume_rows) {
        return;
    }
    let row = volume_rows[item(id)];
    var pull = vec3f();
    for (var k = row.first; k < row.end; k++) {
        let block = incident[k] / 4;
        pull += contributions[(1 + incident[k] % 4) * tetrahedron_count() + block].xyz * contributions[block].x;
    }
    push(row.node, nodes[row.node], -pull);
}
