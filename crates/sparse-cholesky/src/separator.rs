//! Vertex separators: small sets of vertices that cut a graph in two.

use std::collections::BinaryHeap;

use contact_math::lists::Lists;
use glam::DVec3;

/// The side of a vertex that lies in the cut; the others are 0 and 1.
pub(crate) const CUT: u8 = 2;
/// Neither side is left with less than this fraction of the vertices, which keeps the depth of
/// the tree logarithmic. Within that bound, [`score`] decides the balance.
const LEAST_FRACTION: f64 = 0.25;
/// Refinement gives up after this many moves that do not help. It trades time spent ordering against
/// fill, and is not a measured optimum.
const PATIENCE: usize = 60;

/// The side of each vertex. No edge joins side 0 to side 1.
///
/// Sweeps the graph along each axis and from end to end, takes the best cut of any sweep, and
/// refines it.
pub(crate) fn split(graph: &Lists<u32>, points: &[DVec3]) -> Vec<u8> {
    let sorted = |key: &dyn Fn(usize) -> f32| {
        let mut keyed: Vec<_> = (0..graph.len()).map(|v| (key(v), v as u32)).collect();
        keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        keyed.into_iter().map(|entry| entry.1).collect::<Vec<_>>()
    };
    let far_end = |order: &[u32]| order[order.len() - 1];
    let (outward, from_start) = breadth_first(graph, far_end(&breadth_first(graph, 0).0));
    let (_, from_end) = breadth_first(graph, far_end(&outward));
    let between_ends = sorted(&|v| from_start[v] as f32 - from_end[v] as f32);
    let along_axes = (0..3).map(|k| sorted(&|v| (points[v][k] - points[0][k]) as f32));
    let cuts = along_axes
        .chain([outward, between_ends])
        .map(|order| best_cut(graph, &order));
    let mut sides = cuts
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|cut| cut.1)
        .unwrap_or_default();
    for towards in [0, 1, 0, 1] {
        refine(graph, &mut sides, towards);
    }
    sides
}

/// The vertices by distance from `start`, then those of other components; and those distances.
fn breadth_first(graph: &Lists<u32>, start: u32) -> (Vec<u32>, Vec<u32>) {
    let mut order = Vec::with_capacity(graph.len());
    let mut distance = vec![u32::MAX; graph.len()];
    let mut next = 0;
    for seed in std::iter::once(start).chain(0..graph.len() as u32) {
        if distance[seed as usize] == u32::MAX {
            distance[seed as usize] = next as u32;
            order.push(seed);
        }
        while let Some(&vertex) = order.get(next) {
            for &other in &graph[vertex as usize] {
                if distance[other as usize] == u32::MAX {
                    distance[other as usize] = distance[vertex as usize] + 1;
                    order.push(other);
                }
            }
            next += 1;
        }
    }
    (order, distance)
}

/// Lower is better: few vertices in the cut, and many on both sides. The tenths keep the ratio
/// finite, and still reward balance when the cut is empty.
fn score([low, high, cut]: [usize; 3]) -> f64 {
    (cut as f64 + 0.1) / ((low as f64 + 0.1) * (high as f64 + 0.1))
}

/// Among all prefixes of `order`, the best one to cut off by its vertices that touch the rest.
fn best_cut(graph: &Lists<u32>, order: &[u32]) -> (f64, Vec<u8>) {
    let count = order.len();
    let mut rank = vec![0; count];
    (0..)
        .zip(order)
        .for_each(|(place, &vertex)| rank[vertex as usize] = place);
    let reach: Vec<u32> = (graph.iter().zip(&rank))
        .map(|(others, &own)| {
            others
                .iter()
                .fold(own, |most, &v| most.max(rank[v as usize]))
        })
        .collect();
    let mut closing = vec![0; count];
    reach.iter().for_each(|&last| closing[last as usize] += 1);
    let (mut low, mut best) = (0, (f64::INFINITY, count / 2));
    let least = (LEAST_FRACTION * count as f64) as usize;
    for prefix in 1..count - least {
        low += closing[prefix - 1];
        let score = score([low, count - prefix, prefix - low]);
        if prefix >= least && score < best.0 {
            best = (score, prefix);
        }
    }
    let side = |(&rank, &reach): (&u32, &u32)| match best.1 as u32 {
        prefix if rank >= prefix => 1,
        prefix if reach >= prefix => CUT,
        _ => 0,
    };
    (best.0, rank.iter().zip(&reach).map(side).collect())
}

/// Moves vertices from the cut to side `towards`, pulling their neighbours on the other side into
/// the cut, and keeps the best state met (Fiduccia and Mattheyses 1982).
fn refine(graph: &Lists<u32>, sides: &mut [u8], towards: u8) {
    let away = 1 - towards;
    let mut sizes = [0; 3];
    sides.iter().for_each(|&side| sizes[side as usize] += 1);
    let gain = |sides: &[u8], vertex: u32| {
        -(graph[vertex as usize]
            .iter()
            .filter(|&&v| sides[v as usize] == away)
            .count() as i32)
    };
    let in_cut = (0..sides.len() as u32).filter(|&vertex| sides[vertex as usize] == CUT);
    let mut queue: BinaryHeap<_> = in_cut.map(|vertex| (gain(sides, vertex), vertex)).collect();
    let mut gains = vec![0; sides.len()];
    queue
        .iter()
        .for_each(|&(gain, vertex)| gains[vertex as usize] = gain);
    let (mut best, mut undo, mut idle) = (score(sizes), Vec::new(), 0);
    while let Some((_, vertex)) = queue.pop().filter(|_| idle < PATIENCE.min(sides.len() / 8)) {
        if sides[vertex as usize] != CUT {
            continue;
        }
        let mut place = |sides: &mut [u8], vertex: u32, side: u8| {
            let before = std::mem::replace(&mut sides[vertex as usize], side);
            sizes[before as usize] -= 1;
            sizes[side as usize] += 1;
            undo.push((vertex, before));
        };
        place(sides, vertex, towards);
        for &pulled in &graph[vertex as usize] {
            if sides[pulled as usize] != away {
                continue;
            }
            place(sides, pulled, CUT);
            gains[pulled as usize] = gain(sides, pulled);
            queue.push((gains[pulled as usize], pulled));
            for &other in graph[pulled as usize]
                .iter()
                .filter(|&&v| sides[v as usize] == CUT)
            {
                gains[other as usize] += 1;
                queue.push((gains[other as usize], other));
            }
        }
        idle += 1;
        if (sizes[away as usize] as f64) < LEAST_FRACTION * sides.len() as f64 {
            break;
        } else if score(sizes) < best {
            (best, idle) = (score(sizes), 0);
            undo.clear();
        }
    }
    undo.into_iter()
        .rev()
        .for_each(|(vertex, side)| sides[vertex as usize] = side);
}
