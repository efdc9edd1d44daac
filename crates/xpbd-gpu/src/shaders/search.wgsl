// Lists each sphere's neighbours through a hashed grid, whenever one has moved by half the skin.
// `MOST_VISITS` to one bucket keep a collapsed heap from stalling the device.

struct Mark {
    // Where the sphere was at the last search, in quanta.
    place: vec3i,
    // One more than the next sphere in its bucket.
    next: u32,
}

@group(1) @binding(3) var<storage, read_write> marks: array<Mark>;
// One more than the first sphere of each bucket. There is a power of two of them.
@group(1) @binding(4) var<storage, read_write> heads: array<atomic<u32>>;

fn place_of(index: u32) -> vec3i {
    let node = nodes[index];
    return node.cell + vec3i(round(node.offset / parameters.quantum));
}

fn bucket_of(place: vec3i) -> vec3u {
    return (bitcast<vec3u>(place) + 0x80000000u) / search.pitch;
}

// Buckets that follow each other along z do so in memory too.
fn hash(bucket: vec3u) -> u32 {
    return (bucket.x * 73856093u + bucket.y * 19349663u + bucket.z) & (arrayLength(&heads) - 1);
}

fn is_due(index: u32) -> bool {
    return atomicLoad(&status.stale) != 0 && index < sphere_count() && spheres[index].radius >= 0.0;
}

@compute @workgroup_size(GROUP)
fn survey(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    if index >= sphere_count() || spheres[index].radius < 0.0 {
        return;
    }
    let drift = place_of(search.leader) - marks[search.leader].place;
    if length(between(marks[index].place + drift, place_of(index))) > search.skin / 2 {
        atomicStore(&status.stale, 1);
    }
}

@compute @workgroup_size(GROUP)
fn file(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    if is_due(index) {
        let place = place_of(index);
        marks[index] = Mark(place, atomicExchange(&heads[hash(bucket_of(place))], index + 1));
    }
}

fn may_touch(own: Sphere, other: Sphere, apart: f32) -> bool {
    let reach = own.radius + other.radius;
    let exempt = own.owner == other.owner && distance(own.rest, other.rest) / reach < own.exempt;
    return apart < reach + search.skin + 4 * parameters.quantum && !exempt;
}

// The order within a bucket differs from run to run, so each list is sorted.
@compute @workgroup_size(GROUP)
fn list(@builtin(global_invocation_id) id: vec3u) {
    let index = item(id);
    if !is_due(index) {
        return;
    }
    let own = spheres[index];
    let place = marks[index].place;
    let capacity = first_friction() / sphere_count() / 2;
    var found = 0u;
    for (var k = 0u; k < 27; k++) {
        let bucket = bucket_of(place) + vec3u(k / 9, k / 3 % 3, k % 3) - 1;
        var next = atomicLoad(&heads[hash(bucket)]);
        for (var visits = 0u; next != 0 && visits <= MOST_VISITS; visits++) {
            let other = next - 1;
            let mark = marks[other];
            next = mark.next;
            if other == index || any(bucket_of(mark.place) != bucket)
                || !may_touch(own, spheres[other], length(between(place, mark.place))) {
                continue;
            }
            if found < capacity {
                var hole = found;
                for (; hole > 0 && lists[slot(index, hole - 1)] > other; hole--) {
                    lists[slot(index, hole)] = lists[slot(index, hole - 1)];
                }
                lists[slot(index, hole)] = other;
                lists[excuse_slot(index, found)] = bitcast<u32>(1.0f);
            }
            found++;
        }
        found = select(found, max(found, MOST_VISITS), next != 0);
    }
    lists[index] = min(found, capacity);
    if found > capacity {
        atomicMax(&status.crowd, found);
    }
}

// Leaves the buckets empty for the next search.
@compute @workgroup_size(GROUP)
fn unfile(@builtin(global_invocation_id) id: vec3u) {
    if is_due(item(id)) {
        atomicStore(&heads[hash(bucket_of(marks[item(id)].place))], 0);
    }
}
