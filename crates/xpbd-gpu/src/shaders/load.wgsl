// A force spread over particles, or a pressure on their triangles.

struct Loaded {
    node: u32,
    weight: f32,
    // Into `fans`.
    first: u32,
    end: u32,
}

// For each substep, h² times the force and then the pressure.
@group(1) @binding(0) var<uniform> amounts: array<vec4f, CHUNK>;
@group(1) @binding(1) var<storage, read> loaded: array<Loaded>;
// The other two corners of each triangle around a particle, in order.
@group(1) @binding(2) var<storage, read> fans: array<vec2u>;
@group(1) @binding(3) var<storage, read_write> ledger: array<Entry>;
// Twice the vector area of the triangles around each particle; zero for a force.
@group(1) @binding(4) var<storage, read_write> areas: array<vec3f>;

fn side(first: u32, second: u32) -> vec3f {
    return between(nodes[first].cell, nodes[second].cell) + (nodes[second].offset - nodes[first].offset);
}

// At the predicted positions, which `press` then changes.
@compute @workgroup_size(GROUP)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&loaded) {
        return;
    }
    let own = loaded[item(id)];
    var twice_area = vec3f();
    for (var k = own.first; k < own.end; k++) {
        twice_area += cross(side(own.node, fans[k].x), side(own.node, fans[k].y));
    }
    areas[item(id)] = twice_area;
}

@compute @workgroup_size(GROUP)
fn press(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&loaded) {
        return;
    }
    let own = loaded[item(id)];
    let amount = amounts[tick.moment].xyz * own.weight - areas[item(id)] * (amounts[tick.moment].w / 6);
    push(own.node, nodes[own.node], amount);
    ledger[item(id)].total += amount;
}
