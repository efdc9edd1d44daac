//! Cells that a filter keeps from colliding.

use contact_mesh::{CollisionMesh, Filter};

use crate::scenes::{energy, within};

#[test]
fn a_filter_is_asked_about_whole_cells() {
    // A particle lies over the middle of a triangle, in range of all its parts.
    let points = [
        [1.0, 0.0, 0.0],
        [-0.5, 0.9, 0.0],
        [-0.5, -0.9, 0.0],
        [0.0, 0.0, 0.1],
    ];
    let with = |allows: fn(&[u32], &[u32]) -> bool| {
        let builder = CollisionMesh::builder(&points)
            .faces(&[[0, 1, 2]])
            .particles(true);
        energy(
            &builder.filter(Filter::cells(allows)).build().unwrap(),
            &within(2.0, 1.0),
        )
    };
    let all = with(|_, _| true);
    assert!(all > 0.0);
    assert_eq!(
        with(|first, second| [first, second]
            .iter()
            .all(|cell| cell.windows(2).all(|pair| pair[0] != pair[1]))),
        all
    );
    assert_eq!(with(|_, _| false), 0.0);
}
