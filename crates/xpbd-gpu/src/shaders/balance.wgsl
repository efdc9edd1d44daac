// The forces that follow from a particle's own motion, and those of its pins.

// The last kind is a pin's.
const WEIGHT = 2u;
const DRAG = 3u;
const INERTIA = 4u;

struct Member {
    node: u32,
    mass: f32,
    // In 1/s.
    drag: f32,
    // A bit for each axis that this pin holds.
    axes: u32,
}

@group(1) @binding(4) var<storage, read> members: array<Member>;
@group(1) @binding(5) var<storage, read> starts_before: array<Start>;

fn node_of(member: u32) -> u32 {
    return members[member].node;
}

fn wrench_on(member: u32, batch: Batch) -> Wrench {
    let own = members[member];
    let h = parameters.substep;
    let earlier = nodes_before[own.node].offset - starts_before[own.node].offset;
    let later = nodes[own.node].offset - starts[own.node].offset;
    let gain = (later - earlier) / h;
    let moved = displacement(own.node);
    let point = middle(own.node, batch.anchor);
    let rate = own.mass / duration;
    let weight = parameters.gravity * own.mass;
    let drag = ((gain * h - moved) * own.drag + gain * batch.excess) * rate;
    let inertia = -gain * rate;
    if batch.kind == WEIGHT || batch.kind == DRAG {
        // At the time average of a path that is cubic between its ends.
        return at(point - gain * (duration / 12), select(drag, weight, batch.kind == WEIGHT));
    }
    if batch.kind == INERTIA {
        // m (x₀ × v₀ − x₁ × v₁) over the step.
        return Wrench(inertia, cross(point, inertia) - cross(moved, (earlier + later) / (2 * h)) * rate);
    }
    // A pin also supplies whatever its own particle's balance of momentum lacks.
    let lacking = select(vec3f(), -(weight + drag + inertia), all(axes_of(nodes[own.node].dirichlet)));
    return at(point, select(vec3f(), lacking + reactions[own.node] / (h * duration), axes_of(own.axes)));
}
