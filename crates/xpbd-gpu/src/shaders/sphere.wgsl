// Particles as spheres that touch each other.

struct Sphere {
    // Relative to some point of its object.
    rest: vec3f,
    // Negative if it touches no other.
    radius: f32,
    // Two spheres of one object ignore each other if at rest they are within this many times their reach.
    exempt: f32,
    owner: u32,
}

struct Search {
    // How far beyond touch pairs are listed, in metres.
    skin: f32,
    // The side of a bucket, in quanta.
    pitch: u32,
    // The node whose motion counts as common to all.
    leader: u32,
    // How many objects there are.
    owners: u32,
}

@group(1) @binding(0) var<uniform> search: Search;
@group(1) @binding(1) var<storage, read> spheres: array<Sphere>;
// Column by column: how many neighbours each sphere has; then for each of those, in rising order,
// its index and the fraction of their reach by which they overlap through no fault of the solver.
// Last come the coefficients of friction between objects, since a device need bind no ninth array.
@group(1) @binding(2) var<storage, read_write> lists: array<u32>;

fn sphere_count() -> u32 {
    return arrayLength(&spheres);
}

fn first_friction() -> u32 {
    return arrayLength(&lists) - search.owners * search.owners;
}

fn friction_between(a: u32, b: u32) -> f32 {
    return bitcast<f32>(lists[first_friction() + spheres[a].owner * search.owners + spheres[b].owner]);
}

fn slot(sphere: u32, place: u32) -> u32 {
    return (1 + 2 * place) * sphere_count() + sphere;
}

fn excuse_slot(sphere: u32, place: u32) -> u32 {
    return slot(sphere, place) + sphere_count();
}
