// Adds up the mean forces of a step, one thread to a batch of particles. The host adds the batches.
//
// A kind of tally gives `node_of` and `wrench_on` for each of its members.

struct Batch {
    // The cell that the torque is about.
    anchor: vec3i,
    // Which force this is.
    kind: u32,
    force: vec3f,
    // Into the members.
    first: u32,
    torque: vec3f,
    end: u32,
    // From a member to its entry in a ledger.
    shift: u32,
    // 1 − 1/φ.
    excess: f32,
}

struct Wrench {
    force: vec3f,
    torque: vec3f,
}

// The first of this launch's batches, and their number.
@group(1) @binding(0) var<uniform> chosen: vec2u;
// In seconds.
@group(1) @binding(1) var<uniform> duration: f32;
@group(1) @binding(2) var<storage, read_write> batches: array<Batch>;
// At the start of the step.
@group(1) @binding(3) var<storage, read> nodes_before: array<Node>;

fn at(point: vec3f, force: vec3f) -> Wrench {
    return Wrench(force, cross(point, force));
}

fn displacement(index: u32) -> vec3f {
    return between(nodes_before[index].cell, nodes[index].cell) + (nodes[index].offset - nodes_before[index].offset);
}

// Of the particle's path.
fn middle(index: u32, anchor: vec3i) -> vec3f {
    return between(anchor, nodes[index].cell) + nodes[index].offset - displacement(index) / 2;
}

@compute @workgroup_size(GROUP)
fn add_up(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= chosen.y {
        return;
    }
    var batch = batches[chosen.x + item(id)];
    batch.anchor = nodes[node_of(batch.first)].cell;
    batch.force = vec3f();
    batch.torque = vec3f();
    for (var k = batch.first; k < batch.end; k++) {
        let wrench = wrench_on(k, batch);
        batch.force += wrench.force;
        batch.torque += wrench.torque;
    }
    batches[chosen.x + item(id)] = batch;
}
