// What every kernel sees. `GROUP`, `ROW` and `CHUNK` come from the host.
//
// WGSL may turn an infinity or a NaN into any value, so every divisor is tested before its use.
// DirectX's compiler FXC cannot write into a vector or a matrix by an index that is not constant.

// The least divisor, and the fraction of a sum that is lost in rounding.
const TINY = 1e-30;
const ROUNDING = 1e-7;

// A particle lies at `cell · quantum + offset`, so that differences keep their digits anywhere.
struct Node {
    cell: vec3i,
    // A bit for each axis that a pin holds.
    dirichlet: u32,
    offset: vec3f,
    // φ / m; zero if pinned.
    weight: f32,
}

struct Start {
    // The offset at the start of the substep.
    offset: vec3f,
    // Negative if the particle takes no part in contact.
    radius: f32,
}

struct Parameters {
    gravity: vec3f,
    substep: f32,
    quantum: f32,
}

struct Tick {
    // The substep's place in its chunk.
    moment: u32,
    // How many substeps' impulse to apply.
    span: f32,
    // Whether this is the substep's first iteration, and its last.
    first: u32,
    last: u32,
}

struct Status {
    // One more than the highest node that has overflowed.
    broken: atomic<u32>,
    // Likewise for the nodes that have left the grid.
    astray: atomic<u32>,
    // The most neighbours of one sphere.
    crowd: atomic<u32>,
    // Whether the lists of neighbours are out of date.
    stale: atomic<u32>,
}

// A moving frame over one substep.
struct Moment {
    anchor: vec3i,
    // The substep's number in its step, from 1.
    serial: u32,
    // From a place relative to the anchor to the frame, at the start.
    to_local: mat3x4f,
    // From a place in the frame to its displacement.
    motion: mat3x4f,
}

alias Moments = array<Moment, CHUNK>;

// h² times the forces that one source has put on one particle in this step.
struct Entry {
    total: vec3f,
    // The normal part of the substep numbered `serial`.
    normal_multiplier: f32,
    friction: vec3f,
    serial: u32,
    // Its friction.
    friction_multiplier: vec3f,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<uniform> tick: Tick;
@group(0) @binding(2) var<storage, read_write> nodes: array<Node>;
@group(0) @binding(3) var<storage, read_write> starts: array<Start>;
// −h² times the forces on a pinned node, or h² times those that hold a roller.
@group(0) @binding(4) var<storage, read_write> reactions: array<vec3f>;
@group(0) @binding(5) var<storage, read_write> status: Status;

fn item(id: vec3u) -> u32 {
    return id.x + id.y * ROW;
}

fn sum(v: vec3f) -> f32 {
    return v.x + v.y + v.z;
}

fn between(from_cell: vec3i, to_cell: vec3i) -> vec3f {
    return vec3f(to_cell - from_cell) * parameters.quantum;
}

fn unit_or(v: vec3f, otherwise: vec3f) -> vec3f {
    let size = max(abs(v.x), max(abs(v.y), abs(v.z)));
    if size < TINY {
        return otherwise;
    }
    return normalize(v / size);
}

fn at_most(v: vec3f, limit: f32) -> vec3f {
    let direction = unit_or(v, vec3f());
    return direction * min(dot(direction, v), limit);
}

fn perpendicular(v: vec3f) -> vec3f {
    return unit_or(cross(v, select(vec3f(1, 0, 0), vec3f(0, 1, 0), abs(v.x) > 0.7)), vec3f(0, 0, 1));
}

fn axes_of(bits: u32) -> vec3<bool> {
    return (vec3u(bits) & vec3u(1, 2, 4)) != vec3u();
}

// Applies h² times a force.
fn push(index: u32, node: Node, amount: vec3f) {
    if node.weight > 0.0 {
        nodes[index].offset = node.offset + amount * node.weight;
    } else {
        reactions[index] -= amount;
    }
}

// As `push`, and also moves the node by `shift` without giving it a velocity.
fn push_and_shift(index: u32, node: Node, amount: vec3f, shift: vec3f) {
    var shifted = node;
    let free_shift = select(shift, vec3f(), axes_of(node.dirichlet));
    shifted.offset += free_shift;
    starts[index].offset += free_shift;
    push(index, shifted, amount);
}
