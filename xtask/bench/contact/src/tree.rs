//! The bare tree over triangle boxes, beside parry's.

use anyhow::{Context, Result, ensure};
use bench_harness::{fastest, json_lines};
use broadphase_lbvh::{Aabb, Bvh, Pairs};
use serde_json::Value;

use crate::bench::Bench;
use crate::scene::Scene;

/// As many runs as `rapier_bench` makes.
const RUNS: usize = 15;

/// Our workloads, each with those of parry that do the same job.
const WORKLOADS: [(&str, &[&str]); 3] = [
    ("bvh_build", &["bvh_build"]),
    ("bvh_pairs", &["bvh_pairs"]),
    ("bvh_refit", &["bvh_refit", "bvh_refit_in_place"]),
];

pub(crate) fn run(bench: &Bench<'_>) -> Result<()> {
    let peers = bench.options.peers();
    let peer_lacks_scene = peers.is_some() && bench.scene.name != "cloth_ball";
    if peer_lacks_scene || !WORKLOADS.iter().any(|(name, _)| bench.wants(name)) {
        return Ok(());
    }
    let ours = measure(bench.scene)?;
    let threads = bench.threads.to_string();
    let records = peers
        .map(|peers| {
            json_lines(
                peers
                    .rapier_bench()?
                    .args(["--workload", "bvh", "--threads", &threads]),
            )
        })
        .transpose()?;
    for ((name, rivals), (seconds, pairs)) in WORKLOADS.into_iter().zip(ours) {
        if bench.wants(name) {
            let best = records
                .as_ref()
                .map(|records| best_of_parry(records, rivals, pairs))
                .transpose()?;
            bench.report(name, seconds, best.map(|seconds| ("parry3d", seconds)), 2.0);
        }
    }
    Ok(())
}

/// For each of [`WORKLOADS`], its time and the number of pairs in the tree that it leaves.
fn measure(scene: &Scene) -> Result<[(f64, usize); 3]> {
    let (before, after) = (
        triangle_boxes(scene, scene.start()),
        triangle_boxes(scene, &scene.end),
    );
    let (mut pairs, mut best) = (Pairs::default(), [(f64::INFINITY, 0); 3]);
    // The peer's rounds: each starts with no tree, and no step finds its own data still in cache.
    for _ in 0..RUNS {
        let (build, tree) = fastest(1, 0.0, || Bvh::new(&before));
        let mut tree = tree?;
        let (query, ()) = fastest(1, 0.0, || tree.self_pairs(&mut pairs));
        let pairs_before = pairs.len();
        let (refit, refitted) = fastest(1, 0.0, || tree.refit(&after));
        refitted?;
        tree.self_pairs(&mut pairs);
        let round = [
            (build, pairs_before),
            (query, pairs_before),
            (refit, pairs.len()),
        ];
        best = std::array::from_fn(|i| (round[i].0.min(best[i].0), round[i].1));
    }
    Ok(best)
}

/// Grown in single precision, as the peer's are, so that both sides hold the same boxes.
fn triangle_boxes(scene: &Scene, positions: &[[f64; 3]]) -> Vec<Aabb<3>> {
    let margin = (scene.range / 2.0) as f32;
    let moved = |corner: [f64; 3], by: f32| corner.map(|x| f64::from(x as f32 + by));
    let boxes = scene.mesh.faces().iter().map(|face| {
        let [a, b, c] = face.map(|vertex| Aabb::point(positions[vertex as usize]));
        let tight = a.union(&b).union(&c);
        Aabb::new(moved(tight.min(), -margin), moved(tight.max(), margin))
    });
    boxes.collect()
}

/// The least time over all of parry's build strategies, each of which must find `pairs` pairs.
fn best_of_parry(records: &[Value], workloads: &[&str], pairs: usize) -> Result<f64> {
    let mut times = Vec::new();
    for record in records
        .iter()
        .filter(|record| workloads.iter().any(|&name| record["workload"] == name))
    {
        ensure!(
            record["pairs"] == pairs,
            "we find {pairs} pairs, but parry gives {record}"
        );
        times.push(
            record["ms_per_call_min"]
                .as_f64()
                .context("parry gave no time")?
                / 1e3,
        );
    }
    times
        .into_iter()
        .reduce(f64::min)
        .with_context(|| format!("parry did not run {}", workloads[0]))
}
