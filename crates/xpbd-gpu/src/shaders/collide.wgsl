// One Jacobi step over the contacts between spheres. A sphere's mass is split evenly among its
// contacts (Tonge et al. 2012), which keeps the step stable and keeps momentum.
//
// An overlap that a search finds is shifted away without a velocity. One that the iterations have left
// since is pushed back, and so carries the weight of a pile.

struct Move {
    amount: vec3f,
    contacts: u32,
    shift: vec3f,
}

@group(1) @binding(3) var<storage, read_write> moves: array<Move>;
// For each object in turn, what it gave each sphere.
@group(1) @binding(4) var<storage, read_write> ledger: array<Entry>;

// Displacements of the first sphere relative to the second.
struct Contact {
    touches: bool,
    // What undoes their closing, and their slip as far as friction can.
    repulsion: vec3f,
    friction: vec3f,
    // What undoes the excused overlap.
    shift: vec3f,
    excused: f32,
}

// Swapping the spheres negates every vector exactly.
fn meet(a: u32, place: u32) -> Contact {
    let b = lists[slot(a, place)];
    let reach = spheres[a].radius + spheres[b].radius;
    let start = (between(nodes[b].cell, nodes[a].cell) + (starts[a].offset - starts[b].offset)) / reach;
    let slide = (nodes[a].offset - starts[a].offset) - (nodes[b].offset - starts[b].offset);
    let path = slide / reach;
    let clear = dot(start, start) - 1;
    var fraction = 0.0;
    if clear > 0.0 {
        // The smaller root of |start + t path| = 1.
        let closing = -dot(start, path);
        let discriminant = closing * closing - dot(path, path) * clear;
        if closing <= 0.0 || discriminant < 0.0 {
            return Contact();
        }
        let reached = closing + sqrt(discriminant);
        if reached < clear {
            return Contact();
        }
        fraction = clear / reached;
    }
    if nodes[a].weight + nodes[b].weight == 0.0 {
        return Contact();
    }
    let normal = unit_or(start + path * fraction, vec3f(0, select(1.0, -1.0, a < b), 0));
    let overlap = max(1 - length(start), 0.0);
    let excused = min(overlap, bitcast<f32>(lists[excuse_slot(a, place)]));
    let depth = max((overlap - excused) * reach - dot(normal, slide) * (1 - fraction), 0.0);
    let friction = at_most(normal * dot(normal, slide) - slide, friction_between(a, b) * depth);
    return Contact(true, normal * depth, friction, normal * (excused * reach), excused);
}

fn neighbour_count(index: u32) -> u32 {
    if index >= sphere_count() {
        return 0;
    }
    return lists[index];
}

@compute @workgroup_size(GROUP)
fn count(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    if index == 0 {
        atomicStore(&status.stale, 0);
    }
    let neighbours = neighbour_count(index);
    if neighbours == 0 {
        return;
    }
    var contacts = 0u;
    for (var k = 0u; k < neighbours; k++) {
        let contact = meet(index, k);
        contacts += u32(contact.touches);
        lists[excuse_slot(index, k)] = bitcast<u32>(contact.excused);
    }
    moves[index] = Move(vec3f(), contacts, vec3f());
}

// `count` may round otherwise than `collide`, and so miss a contact that only grazes.
fn split_weight(index: u32) -> f32 {
    return nodes[index].weight * f32(max(moves[index].contacts, 1u));
}

@compute @workgroup_size(GROUP)
fn collide(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    let neighbours = neighbour_count(index);
    if neighbours == 0 || moves[index].contacts == 0 {
        return;
    }
    var amount = vec3f();
    var shift = vec3f();
    for (var k = 0u; k < neighbours; k++) {
        let other = lists[slot(index, k)];
        let contact = meet(index, k);
        if contact.touches {
            let mass = 1 / (split_weight(index) + split_weight(other));
            let left = 1 - mass * (nodes[index].weight + nodes[other].weight);
            lists[excuse_slot(index, k)] = bitcast<u32>(contact.excused * max(left, 0.0));
            let entry = spheres[other].owner * sphere_count() + index;
            amount += (contact.repulsion + contact.friction) * mass;
            shift += contact.shift * mass;
            ledger[entry].total += (contact.repulsion + contact.friction) * mass;
            ledger[entry].friction += contact.friction * mass;
        }
    }
    moves[index].amount = amount;
    moves[index].shift = shift;
}

@compute @workgroup_size(GROUP)
fn apply(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    if neighbour_count(index) > 0 && moves[index].contacts > 0 {
        let node = nodes[index];
        push_and_shift(index, node, moves[index].amount, moves[index].shift * node.weight);
    }
}
