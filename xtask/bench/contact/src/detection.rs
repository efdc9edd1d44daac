//! Candidates, the safe step and the intersection test, beside ipc-toolkit.

use anyhow::{Result, ensure};
use contact_detect::{Candidates, Detector, Search, build_trees, collect_pairs};

use crate::bench::{Bench, Toolkit};

/// A name, and what times it, checks it and reports it under that name.
type Workload = (&'static str, fn(&Bench<'_>, &str) -> Result<()>);

const WORKLOADS: [Workload; 5] = [
    ("lbvh_build_static", build),
    ("lbvh_detect_static", |bench, name| {
        detect(bench, name, None, bench.scene.range)
    }),
    ("lbvh_detect_swept", |bench, name| {
        detect(bench, name, Some(&bench.scene.end), 0.0)
    }),
    ("step_size", step_size),
    ("has_intersections", has_intersections),
];

pub(crate) fn run(bench: &Bench<'_>) -> Result<()> {
    let mut wanted = WORKLOADS.into_iter().filter(|(name, _)| bench.wants(name));
    wanted.try_for_each(|(name, workload)| workload(bench, name))
}

fn build(bench: &Bench<'_>, name: &str) -> Result<()> {
    let (scene, mut detector) = (bench.scene, Detector::default());
    let search = Search::new(scene.range);
    let (seconds, built) =
        bench.time(|| build_trees(&mut detector, &scene.mesh, scene.start(), None, search));
    built?;
    bench.report(
        name,
        seconds,
        bench.toolkit(&[name])?.as_ref().map(Toolkit::timing),
        4.0,
    );
    Ok(())
}

fn detect(bench: &Bench<'_>, name: &str, end: Option<&[[f64; 3]]>, range: f64) -> Result<()> {
    let (scene, search) = (bench.scene, Search::new(range));
    let (mut detector, mut candidates) = (Detector::default(), Candidates::default());
    build_trees(&mut detector, &scene.mesh, scene.start(), end, search)?;
    let (seconds, ()) =
        bench.time(|| collect_pairs(&mut detector, &scene.mesh, search, &mut candidates));
    let peer = bench.toolkit(&[name])?;
    if let Some(peer) = &peer {
        // The two sides round their boxes differently.
        let (ours, theirs) = (candidates.len() as f64, peer.number("candidates")?);
        ensure!(
            (ours - theirs).abs() <= 1e-5 * theirs,
            "{name}: {ours} pairs, but ipctk has {theirs}"
        );
    }
    bench.report(name, seconds, peer.as_ref().map(Toolkit::timing), 3.0);
    Ok(())
}

fn step_size(bench: &Bench<'_>, name: &str) -> Result<()> {
    let (scene, mut detector) = (bench.scene, Detector::default());
    let (seconds, safe) = bench.time(|| detector.safe_step(&scene.mesh, scene.start(), &scene.end));
    let ours = safe?.step;
    let peer = bench.toolkit(&[
        "lbvh_build_swept",
        "lbvh_detect_swept",
        "narrow_step_additive",
    ])?;
    if let Some(peer) = &peer {
        // Additive CCD may stop well short of contact, but on these scenes not by half.
        let theirs = peer.number("step")?;
        ensure!(
            (theirs..2.0 * theirs).contains(&ours),
            "{name}: {ours:e}, but ipctk has {theirs:e}"
        );
        bench.options.note(format_args!(
            "{}: our step is {ours:.4e}, ipctk's {theirs:.4e}",
            scene.name
        ));
    }
    bench.report(name, seconds, peer.as_ref().map(Toolkit::timing), 8.0);
    Ok(())
}

fn has_intersections(bench: &Bench<'_>, name: &str) -> Result<()> {
    let (scene, mut detector) = (bench.scene, Detector::default());
    let (seconds, found) = bench.time(|| detector.has_intersections(&scene.mesh, scene.start()));
    let (ours, peer) = (found?, bench.toolkit(&[name])?);
    if let Some(peer) = &peer {
        ensure!(
            *peer.result("intersecting")? == ours,
            "{name}: {ours}, but ipctk disagrees"
        );
    }
    bench.report(name, seconds, peer.as_ref().map(Toolkit::timing), 3.0);
    Ok(())
}
