// Signs for a submission. Once one has been missed, no later one is signed for.

struct Receipt {
    // The number of the last submission whose writes and copies ran.
    copied: u32,
    // That of the last one up to which everything ran.
    completed: u32,
}

@group(0) @binding(6) var<storage, read_write> receipt: Receipt;

@compute @workgroup_size(1)
fn acknowledge() {
    if receipt.copied == receipt.completed + 1 {
        receipt.completed = receipt.copied;
    }
}
