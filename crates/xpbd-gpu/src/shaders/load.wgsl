// A force spread over particles, or a pressure on their triangles.

struct Loaded {
    node: u32,
    weight: f32,
    // Into `fans`.
    first: u32,
    end: u32,
}

// It adds `weight (b − a) × (c − a)` to the vector area of a particle `a`.
struct Fan {
    b: u32,
    c: u32,
    weight: f32,
}

// For each substep, h² times the force and then the pressure.
@group(1) @binding(0) var<uniform> amounts: array<vec4f, CHUNK>;
@group(1) @binding(1) var<storage, read> loaded: array<Loaded>;
@group(1) @binding(2) var<storage, read> fans: array<Fan>;
@group(1) @binding(3) var<storage, read_write> ledger: array<Entry>;
// The vector area of each particle; zero for a force.
@group(1) @binding(4) var<storage, read_write> areas: array<vec3f>;

fn side(first: u32, second: u32) -> vec3f {
    return between(nodes[first].cell, nodes[second].cell) + (starts[second].offset - starts[first].offset);
}

// At the start of the substep.
@compute @workgroup_size(GROUP)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&loaded) {
        return;
    }
    let own = loaded[item(id)];
    var area = vec3f();
    for (var k = own.first; k < own.end; k++) {
        area += cross(side(own.node, fans[k].b), side(own.node, fans[k].c)) * fans[k].weight;
    }
    areas[item(id)] = area;
}

@compute @workgroup_size(GROUP)
fn press(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&loaded) {
        return;
    }
    let own = loaded[item(id)];
    let amount = amounts[tick.moment].xyz * own.weight - areas[item(id)] * amounts[tick.moment].w;
    push(own.node, nodes[own.node], amount);
    ledger[item(id)].total += amount;
}
