use std::collections::BTreeMap;

use contact_detect::{Search, Watch};

use crate::scenes::*;

#[test]
fn a_watch_misses_no_near_pair_as_the_way_changes() {
    let (mesh, range) = (soup::<3>(3, 120, 0.15, 0.02), 0.01);
    let (pairs, mut watch) = (
        every_pair(&mesh, Search::default()),
        Watch::new(range, 0.01).unwrap(),
    );
    let half = |vertex: u32| mesh.half_thicknesses()[mesh.bodies()[vertex as usize] as usize];
    let (mut start, mut end) = (
        mesh.rest_positions().to_vec(),
        jittered(mesh.rest_positions(), 4, 0.05),
    );
    let mut near_count = 0;
    for round in 0..12 {
        let found = watch.search(&mesh, &start, &end).unwrap();
        let bounds: BTreeMap<_, _> = found
            .iter()
            .map(|(pair, bounds)| ((pair.kind, pair.cells), bounds))
            .collect();
        assert_eq!(bounds.len(), found.len(), "a pair is listed twice");
        for time in [0.0, 0.2, 0.5, 0.7, 1.0] {
            let points = between(&start, &end, time);
            for pair in &pairs {
                let gap =
                    pair.distance(&points) - half(pair.vertices[0][0]) - half(pair.vertices[1][0]);
                match bounds.get(&(pair.kind, pair.cells)) {
                    Some(bounds) => {
                        assert!(bounds.throughout <= gap && (time < 1.0 || bounds.last <= gap))
                    }
                    None => assert!(gap > range, "round {round}: {gap}"),
                }
                near_count += usize::from(gap <= range);
            }
        }
        // All free vertices move a little, and a tenth of them far.
        let [little, far] = [0.002, 0.1].map(|reach| jittered(&end, round, reach));
        start = between(&start, &end, 0.3);
        watch.advance(0.3);
        for vertex in (0..end.len()).filter(|&vertex| !mesh.obstacles()[vertex]) {
            end[vertex] = if vertex as u64 % 10 == round % 10 {
                far[vertex]
            } else {
                little[vertex]
            };
        }
    }
    assert!(near_count > 500, "{near_count}");
}
