// Solves [(1 + γ) J W Jᵀ + A/h²] Δλ = −(C + γ (C − Cⁿ) + A λ/h²) for every block of one colour.
//
// A kind of block has `R` rows, and gives `linearize` (C and J), `comply` (A λ), `solve`, and
// `impulses` (Jᵀ λ). Products of entries of the system would overflow an f32, so each `solve`
// works with their ratios.

alias Rows = mat2x3f;

// λ, and then Cⁿ, if a substep has several sweeps.
@group(1) @binding(2) var<storage, read_write> memory: array<f32>;

// The factors of J W Jᵀ and of A.
var<private> inertial: f32;
var<private> compliant: f32;

fn rows(values: vec3f) -> Rows {
    return Rows(values, vec3f());
}

fn recall(first: u32, block: u32) -> Rows {
    var values = Rows();
    for (var k = 0u; k < R; k++) {
        values[k / 3][k % 3] = memory[(first + k) * block_count() + block];
    }
    return values;
}

fn keep(first: u32, block: u32, values: Rows) {
    for (var k = 0u; k < R; k++) {
        memory[(first + k) * block_count() + block] = values[k / 3][k % 3];
    }
}

// Returns −Δλ, which is zero for a block that is collapsed or rigid between pins.
fn project(block: u32) -> Rows {
    load_block(block);
    inertial = tick.span + law.gamma;
    compliant = law.compliant / tick.span;
    let linear = linearize(points(false), false);
    var residual = linear.values;
    if law.gamma > 0.0 {
        var start: Rows;
        if tick.first != 0 {
            start = linearize(points(true), true).values;
            if tick.last == 0 {
                keep(R, block, start);
            }
        } else {
            start = recall(R, block);
        }
        residual += (linear.values - start) * law.gamma;
    }
    var lambda = Rows();
    if tick.first == 0 {
        lambda = recall(0, block);
        residual += comply(lambda) * compliant;
    }
    var step = solve(linear, residual);
    var pulls = impulses(linear, step);
    if is_finite(sum(pulls[0])) {
        // The first nodes are written last, so that they win over their repeats.
        for (var k = N; k > 0; k--) {
            push(indices[k - 1], corners[k - 1], -pulls[k - 1]);
        }
    } else {
        step = Rows();
    }
    if tick.last == 0 {
        keep(0, block, lambda - step);
    }
    return step;
}

@compute @workgroup_size(GROUP)
fn sweep(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < block_count() {
        _ = project(item(id));
    }
}

// Damps a rigid block: v ← v − W Jᵀ (J W Jᵀ)⁻¹ J v, by moving the start of the substep.
@compute @workgroup_size(GROUP)
fn remove_rates(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= block_count() {
        return;
    }
    load_block(item(id));
    inertial = 1.0;
    let linear = linearize(points(false), false);
    var rates = Rows();
    for (var row = 0u; row < R; row++) {
        var unit = Rows();
        unit[row / 3][row % 3] = 1.0;
        var gradient = impulses(linear, unit);
        for (var k = 0u; k < N; k++) {
            rates[row / 3][row % 3] += dot(gradient[k], corners[k].offset - starts[indices[k]].offset);
        }
    }
    var pulls = impulses(linear, solve(linear, rates));
    if is_finite(sum(pulls[0])) {
        for (var k = 0u; k < N; k++) {
            starts[indices[k]].offset += pulls[k] * w(k);
            if w(k) == 0.0 {
                reactions[indices[k]] += pulls[k];
            }
        }
    }
}
