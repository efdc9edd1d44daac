// Particles that follow a motion along some axes.

struct Prescribed {
    // In the motion's frame.
    place: vec3f,
    node: u32,
    // One for each axis that this motion prescribes.
    axes: vec3u,
}

@group(1) @binding(0) var<uniform> moments: Moments;
@group(1) @binding(1) var<storage, read> prescribed: array<Prescribed>;

@compute @workgroup_size(GROUP)
fn follow(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&prescribed) {
        return;
    }
    let own = prescribed[item(id)];
    let node = nodes[own.node];
    let goal = starts[own.node].offset + vec4f(own.place, 1) * moments[tick.moment].motion;
    let offset = select(node.offset, goal, own.axes != vec3u());
    if node.weight > 0.0 {
        reactions[own.node] += (offset - node.offset) / node.weight;
    }
    nodes[own.node].offset = offset;
}
