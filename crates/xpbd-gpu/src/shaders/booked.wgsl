// The forces in a ledger.

// The other kind is the friction within it.
const TOTAL = 0u;

@group(1) @binding(4) var<storage, read> members: array<u32>;
@group(1) @binding(5) var<storage, read> ledger: array<Entry>;

fn node_of(member: u32) -> u32 {
    return members[member];
}

fn wrench_on(member: u32, batch: Batch) -> Wrench {
    let entry = ledger[batch.shift + member];
    let amount = select(entry.friction, entry.total, batch.kind == TOTAL);
    if all(amount == vec3f()) {
        return Wrench();
    }
    return at(middle(node_of(member), batch.anchor), amount / (parameters.substep * duration));
}
