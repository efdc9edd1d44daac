// Explicit prediction of a plate's edge rotations.

// φ c h.
@group(1) @binding(0) var<uniform> loss: f32;
// The angle at the start of the substep, and its change since.
@group(1) @binding(1) var<storage, read_write> edge_rotations: array<vec2f>;

@compute @workgroup_size(GROUP)
fn predict(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < arrayLength(&edge_rotations) {
        let edge_rotation = edge_rotations[item(id)];
        edge_rotations[item(id)] = vec2f(edge_rotation.x + edge_rotation.y, edge_rotation.y - edge_rotation.y * loss);
    }
}
