// Blocks of `N` nodes and `C` coefficients, stored column by column.

struct Law {
    // What each kind of block says.
    constants: vec4f,
    // β / h; zero if the blocks are rigid.
    gamma: f32,
    // 1 / h²; zero if they are rigid.
    compliant: f32,
    // φ, which the nodes' weights include and precomputed masses do not.
    drag: f32,
    // Likewise for each kind to say.
    variant: u32,
}

alias Points = array<vec3f, N>;
alias Rows = mat2x3f;

@group(1) @binding(0) var<uniform> law: Law;
@group(1) @binding(1) var<storage, read> table: array<u32>;

var<private> indices: array<u32, N>;
var<private> corners: array<Node, N>;
var<private> c: array<f32, C>;

fn block_count() -> u32 {
    return arrayLength(&table) / (N + C);
}

fn load_block(block: u32) {
    for (var k = 0u; k < N; k++) {
        indices[k] = table[k * block_count() + block];
        corners[k] = nodes[indices[k]];
    }
    for (var k = 0u; k < C; k++) {
        c[k] = bitcast<f32>(table[(N + k) * block_count() + block]);
    }
}

// Relative to the first node: now, or at the start of the substep.
fn points(at_start: bool) -> Points {
    var offsets: Points;
    var x: Points;
    for (var k = 0u; k < N; k++) {
        offsets[k] = corners[k].offset;
        if at_start {
            offsets[k] = starts[indices[k]].offset;
        }
        x[k] = between(corners[0].cell, corners[k].cell) + (offsets[k] - offsets[0]);
    }
    return x;
}

fn w(corner: u32) -> f32 {
    return corners[corner].weight;
}

fn coefficients(first: u32) -> vec3f {
    return vec3f(c[first], c[first + 1], c[first + 2]);
}
