// Blocks of one colour as explicit forces.
//
// A kind of block also gives its `leverage`, which its stiffness is proportional to. `memory` holds
// each block's ω² over that, and then where its lagged strains begin.

@group(1) @binding(4) var<storage, read_write> lagged: array<f32>;
// For each span: γ, the share by which the lagged strains catch up, and the gain in stiffness.
@group(1) @binding(5) var<uniform> lags: array<vec4f, LONGEST_SPAN>;

// Returns h² times the stresses.
fn exert(block: u32) -> Rows {
    load_block(block);
    let linear = linearize(points(true), true);
    if collapsed {
        return Rows();
    }
    let lag = lags[u32(tick.span) - 1];
    let first = bitcast<u32>(memory[block_count() + block]) & 0x3fffffffu;
    var values = RowList();
    for (var k = 0u; k < R; k++) {
        let value = linear.values[k / 3][k % 3];
        let ahead = value - lagged[first + k];
        lagged[first + k] += ahead * lag.y;
        values[k] = value + ahead * lag.x;
    }
    let load = leverage(linear) * memory[block] * (1 + lag.z) * tick.span * tick.span / law.compliant;
    inertial = 0.0;
    compliant = law.compliant / tick.span * max(load / STABLE_RATIO, 1.0);
    let stresses = solve(linear, rows_of(values));
    var pulls = impulses(linear, stresses);
    for (var k = N; k > 0; k--) {
        push(indices[k - 1], corners[k - 1], -pulls[k - 1]);
    }
    return stresses;
}

@compute @workgroup_size(GROUP)
fn exert_forces(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < block_count() {
        _ = exert(item(id));
    }
}
