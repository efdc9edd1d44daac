// The plane force field: f = s (c v − k n) at the height s = x·n − d, up to a limit.

struct Plane {
    normal: vec3f,
    stiffness: f32,
    // `c` behind the plane, and in front of it.
    damping: vec2f,
    limit: f32,
    bilateral: u32,
}

@group(1) @binding(0) var<uniform> plane: Plane;
@group(1) @binding(1) var<uniform> moments: Moments;
@group(1) @binding(2) var<storage, read> felt: array<u32>;
@group(1) @binding(3) var<storage, read_write> ledger: array<Entry>;

@compute @workgroup_size(GROUP)
fn feel(@builtin(global_invocation_id) id: vec3u) {
    if item(id) >= arrayLength(&felt) {
        return;
    }
    let index = felt[item(id)];
    let node = nodes[index];
    let moment = moments[tick.moment];
    let n = plane.normal;
    let height = dot(n, vec4f(between(moment.anchor, node.cell) + node.offset, 1) * moment.to_local);
    if height >= 0.0 && plane.bilateral == 0 {
        return;
    }
    let h = parameters.substep;
    let damping = select(plane.damping.x, plane.damping.y, height > 0.0) * height;
    let unlimited = (node.offset - starts[index].offset) * (damping / h) - n * (plane.stiffness * height);
    var force = at_most(unlimited, plane.limit);

    // One Newton step lets the particle yield: (a I + b n nᵀ)⁻¹ f, by Sherman and Morrison.
    let elastic = abs(plane.stiffness * height) * length(n) <= plane.limit;
    let kept = plane.limit / max(length(unlimited), max(plane.limit, TINY));
    let a = 1 + node.weight * h * max(-damping, 0.0) * kept;
    let b = select(0.0, node.weight * h * h * max(plane.stiffness, 0.0), elastic);
    force = (force - n * (dot(n, force) * (b / (a + b * dot(n, n))))) / a;
    push(index, node, force * (h * h));
    ledger[item(id)].total += force * (h * h);
}
