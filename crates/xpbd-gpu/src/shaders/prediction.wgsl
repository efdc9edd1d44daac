// Explicit prediction with exact drag: u ← u − φ c h u + φ h² g, where u is the substep's displacement.

// φ c h and φ h² for each particle.
@group(1) @binding(0) var<storage, read> drags: array<vec2f>;

// Differences of cells within this bound fit an i32.
const FARTHEST = 1e9;
// The bits of 2⁹⁶. Those of any larger magnitude, of an infinity and of a NaN are higher.
const OVERFLOW = 0x6f800000u;

// Says whether the node is finite and on the grid, and reports it if not.
fn is_sound(index: u32, node: Node) -> bool {
    if any((bitcast<vec3u>(node.offset) & vec3u(0x7fffffff)) >= vec3u(OVERFLOW)) {
        atomicMax(&status.broken, index + 1);
        return false;
    }
    if any(abs(vec3f(node.cell) * parameters.quantum + node.offset) > vec3f(FARTHEST * parameters.quantum)) {
        atomicMax(&status.astray, index + 1);
        return false;
    }
    return true;
}

@compute @workgroup_size(GROUP)
fn predict(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    if index >= arrayLength(&drags) {
        return;
    }
    var node = nodes[index];
    if !is_sound(index, node) {
        return;
    }
    var start = starts[index];
    let displacement = node.offset - start.offset;
    // The quantum is a power of two, so this is exact.
    let cells = round(node.offset / parameters.quantum);
    start.offset = node.offset - cells * parameters.quantum;
    node.cell += vec3i(cells);
    node.offset = start.offset;
    if node.weight > 0.0 {
        node.offset += displacement + (parameters.gravity * drags[index].y - displacement * drags[index].x);
    }
    nodes[index] = node;
    starts[index] = start;
}

@compute @workgroup_size(GROUP)
fn inspect(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < arrayLength(&drags) {
        _ = is_sound(item(id), nodes[item(id)]);
    }
}
