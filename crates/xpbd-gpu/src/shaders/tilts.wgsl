// Free flight of a plate's tilts.

// φ c h.
@group(1) @binding(0) var<uniform> loss: f32;
// The angle at the start of the substep, and its change since.
@group(1) @binding(1) var<storage, read_write> tilts: array<vec2f>;

@compute @workgroup_size(GROUP)
fn coast(@builtin(global_invocation_id) id: vec3u) {
    if item(id) < arrayLength(&tilts) {
        let tilt = tilts[item(id)];
        tilts[item(id)] = vec2f(tilt.x + tilt.y, tilt.y - tilt.y * loss);
    }
}
