// Solves [(1 + γ) J W Jᵀ + A/h²] Δλ = −(C + γ (C − Cⁿ) + A λ/h²) for every block of one colour.
//
// A kind of block has `R` rows, and gives `linearize` (C and J), `comply` (A λ), `solve`, and
// `impulses` (Jᵀ λ). Products of entries of the system would overflow an f32, so each `solve`
// works with their ratios. It gives zero for a system that is singular.

alias RowList = array<f32, 6>;

// λ, and then Cⁿ, if a substep has several iterations.
@group(1) @binding(2) var<storage, read_write> memory: array<f32>;

// The factors of J W Jᵀ and of A.
var<private> inertial: f32;
var<private> compliant: f32;
// Whether the block has lost a length that its gradient is divided by.
var<private> collapsed: bool;

fn rows(values: vec3f) -> Rows {
    return Rows(values, vec3f());
}

fn rows_of(list: RowList) -> Rows {
    return Rows(list[0], list[1], list[2], list[3], list[4], list[5]);
}

// A length to divide by. One that is all rounding marks the block as collapsed.
fn resolved(size: f32) -> f32 {
    let least = ROUNDING * parameters.quantum;
    collapsed |= size <= least;
    return max(size, least);
}

// A / h², up to a size at which a row exerts no force.
fn slack_of(compliance: vec3f) -> vec3f {
    let most = vec3f(1 / TINY / max(compliant, 1.0));
    return clamp(compliance, -most, most) * compliant;
}

fn inverse_or_zero(mobility: f32) -> f32 {
    return select(1 / max(mobility, TINY), 0.0, mobility < TINY);
}

fn recall(first: u32, block: u32) -> Rows {
    var values = RowList();
    for (var k = 0u; k < R; k++) {
        values[k] = memory[(first + k) * block_count() + block];
    }
    return rows_of(values);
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
    var step = Rows();
    if !collapsed {
        step = solve(linear, residual);
        var pulls = impulses(linear, step);
        // The first nodes are written last, so that they win over their repeats.
        for (var k = N; k > 0; k--) {
            push(indices[k - 1], corners[k - 1], -pulls[k - 1]);
        }
    }
    if tick.last == 0 {
        keep(0, block, lambda - step);
    }
    return step;
}

@compute @workgroup_size(GROUP)
fn iterate(@builtin(global_invocation_id) id: vec3u) {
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
    if collapsed {
        return;
    }
    var rates = RowList();
    for (var row = 0u; row < R; row++) {
        var unit = RowList();
        unit[row] = 1.0;
        var gradient = impulses(linear, rows_of(unit));
        for (var k = 0u; k < N; k++) {
            rates[row] += dot(gradient[k], corners[k].offset - starts[indices[k]].offset);
        }
    }
    var pulls = impulses(linear, solve(linear, rows_of(rates)));
    for (var k = 0u; k < N; k++) {
        starts[indices[k]].offset += pulls[k] * w(k);
        if w(k) == 0.0 {
            reactions[indices[k]] += pulls[k];
        }
    }
}
