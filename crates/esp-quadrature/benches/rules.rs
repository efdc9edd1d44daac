//! The time to construct each kind of rule.

use divan::black_box;
use esp_quadrature::{EdgeRule, RuleError, TriangleRule};

#[divan::bench(args = [4, 100, 10_000])]
fn gauss_lobatto(order: usize) -> Result<EdgeRule, RuleError> {
    EdgeRule::gauss_lobatto(black_box(order))
}

#[divan::bench(args = [3, 5, 20])]
fn with_corners(degree: usize) -> Result<TriangleRule, RuleError> {
    TriangleRule::with_corners(black_box(degree))
}

#[divan::bench]
fn validation(bencher: divan::Bencher) {
    let rule = TriangleRule::with_corners(20).unwrap();
    bencher.bench(|| TriangleRule::new(black_box(rule.points()), rule.weights()));
}

fn main() {
    divan::main();
}
