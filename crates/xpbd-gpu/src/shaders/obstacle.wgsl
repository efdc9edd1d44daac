// Inelastic contact with Coulomb friction between one object's particles and one obstacle.

struct Meeting {
    // A box around the shape, in its frame. For a half-space, `centre` is the normal.
    centre: vec3f,
    kind: u32,
    half_size: vec3f,
    // The radius of the sphere swept over the box.
    rounding: f32,
    first_node: u32,
    least_radius: f32,
    friction: f32,
}

// The other kind is a hull within its box.
const HALF_SPACE = 0u;
const ROUNDED_BOX = 1u;

struct Facet {
    normal: vec3f,
    a: vec3f,
    b: vec3f,
    c: vec3f,
}

@group(1) @binding(0) var<uniform> meeting: Meeting;
@group(1) @binding(1) var<uniform> moments: Moments;
@group(1) @binding(2) var<storage, read> facets: array<Facet>;
@group(1) @binding(3) var<storage, read_write> ledger: array<Entry>;

// These give the outward normal and the signed distance.
fn to_box(point: vec3f) -> vec4f {
    let p = point - meeting.centre;
    let side = select(vec3f(1), vec3f(-1), p < vec3f());
    let beyond = abs(p) - meeting.half_size;
    let nearest = max(beyond.x, max(beyond.y, beyond.z));
    if nearest > 0.0 {
        let outside = max(beyond, vec3f());
        return vec4f(unit_or(outside, vec3f(0, 1, 0)) * side, length(outside) - meeting.rounding);
    }
    let axis = select(select(vec3f(0, 0, 1), vec3f(1, 0, 0), beyond.x == nearest), vec3f(0, 1, 0), beyond.y == nearest);
    return vec4f(axis * side, nearest - meeting.rounding);
}

fn from_segment(point: vec3f, a: vec3f, b: vec3f) -> vec3f {
    return point - mix(a, b, saturate(dot(point - a, b - a) / max(dot(b - a, b - a), TINY)));
}

fn to_hull(point: vec3f) -> vec4f {
    var highest = vec4f(0, 1, 0, -1e30);
    var nearest = vec4f(0, 1, 0, 1e30);
    for (var k = 0u; k < arrayLength(&facets); k++) {
        let f = facets[k];
        let height = dot(f.normal, point - f.a);
        if height > highest.w {
            highest = vec4f(f.normal, height);
        }
        if height <= 0.0 || height >= nearest.w {
            continue;
        }
        var corners = array(f.a, f.b, f.c);
        var over_facet = true;
        for (var edge = 0u; edge < 3; edge++) {
            let a = corners[edge];
            let b = corners[(edge + 1) % 3];
            if dot(cross(b - a, point - a), f.normal) < 0.0 {
                over_facet = false;
                let away = from_segment(point, a, b);
                if length(away) < nearest.w {
                    nearest = vec4f(unit_or(away, f.normal), length(away));
                }
            }
        }
        if over_facet {
            nearest = vec4f(f.normal, height);
        }
    }
    // Very near the surface, the direction to an edge is mostly rounding.
    return select(nearest, highest, highest.w < 1e-5 * length(meeting.half_size));
}

// No `switch`, which FXC can miscompile within a loop.
fn to_shape(point: vec3f) -> vec4f {
    if meeting.kind == HALF_SPACE {
        return vec4f(meeting.centre, dot(meeting.centre, point));
    }
    if meeting.kind == ROUNDED_BOX {
        return to_box(point);
    }
    return to_hull(point);
}

// The tangent plane at which a sphere on `path` first touches: its normal, and the gap that the
// path's start has to it.
fn first_touch(start: vec3f, path: vec3f, radius: f32, at_start: vec4f) -> vec4f {
    let near = 1e-3 * radius + 1e-2 * length(path);
    var found = at_start;
    var fraction = 0.0;
    for (var advance = 0; advance < 16; advance++) {
        let gap = found.w - radius;
        let closing = -dot(found.xyz, path);
        if gap <= near || gap >= closing * (1 - fraction) {
            break;
        }
        fraction += gap / closing;
        found = to_shape(start + path * fraction);
    }
    return vec4f(found.xyz, found.w - radius - dot(found.xyz, path) * fraction);
}

@compute @workgroup_size(GROUP)
fn touch(@builtin(global_invocation_id) id: vec3u) {
    let own = item(id);
    if own >= arrayLength(&ledger) {
        return;
    }
    let index = meeting.first_node + own;
    let start = starts[index];
    if start.radius < 0.0 {
        return;
    }
    let node = nodes[index];
    let moment = moments[tick.moment];
    let rotation = mat3x3f(moment.to_local[0].xyz, moment.to_local[1].xyz, moment.to_local[2].xyz);
    let local = vec4f(between(moment.anchor, node.cell) + start.offset, 1) * moment.to_local;
    let slide = (node.offset - start.offset) - vec4f(local, 1) * moment.motion;
    let radius = max(start.radius, meeting.least_radius);
    var resumes = false;
    if tick.first == 0 {
        resumes = ledger[own].serial == moment.serial;
    }
    if node.weight == 0.0 || (!resumes && meeting.kind != HALF_SPACE && to_box(local).w - radius > length(slide)) {
        return;
    }
    let at_start = to_shape(local);
    let plane = first_touch(local, slide * rotation, radius, at_start);
    let normal = rotation * plane.xyz;
    // An overlap at the start is shifted away, and gives no velocity.
    let overlap = max(radius - at_start.w, 0.0);
    let depth = -dot(normal, slide) - max(plane.w, 0.0);
    if !resumes && depth <= 0.0 && overlap == 0.0 {
        return;
    }

    var entry = ledger[own];
    if !resumes {
        entry = Entry(entry.total, 0, entry.friction, moment.serial, vec3f());
    }
    let change = max(depth / node.weight, -entry.normal_multiplier);
    entry.normal_multiplier += change;
    let slip = slide - normal * dot(normal, slide);
    let friction_multiplier = at_most(entry.friction_multiplier - slip / node.weight, meeting.friction * entry.normal_multiplier);
    let amount = normal * change + (friction_multiplier - entry.friction_multiplier);
    entry.total += amount;
    entry.friction += friction_multiplier - entry.friction_multiplier;
    entry.friction_multiplier = friction_multiplier;
    ledger[own] = entry;
    push_and_shift(index, node, amount, normal * overlap);
}
