use std::f64::consts::{FRAC_PI_2, TAU};

use plane_forcefield::PlaneForceField;

use crate::assert_close;

#[test]
fn set_plane_normalises_and_keeps_the_same_plane() {
    let mut plane = PlaneForceField::default();
    plane.set_plane([0.0, 3.0, 4.0], 10.0).unwrap();
    assert_eq!((plane.normal(), plane.d()), ([0.0, 0.6, 0.8], 2.0));
}

#[test]
fn rotation_is_right_handed_and_keeps_the_length_and_the_offset() {
    let mut plane = PlaneForceField::new([0.0, 2.0, 0.0], 0.5).unwrap();
    plane.rotate([1e-9; 3], TAU / 3.0).unwrap();
    assert_close(&plane.normal(), &[0.0, 0.0, 2.0], 1e-15);
    assert_eq!(plane.d(), 0.5);

    let mut line = PlaneForceField::new([0.0, 2.0], 0.5).unwrap();
    line.rotate(FRAC_PI_2).unwrap();
    assert_close(&line.normal(), &[-2.0, 0.0], 1e-15);
}

#[test]
fn sofa_turns_the_other_way_and_ignores_a_parallel_axis() {
    let mut plane = PlaneForceField::default();
    plane.rotate_like_sofa([0.0, 2.0, 0.0], 1.0).unwrap();
    assert_eq!(plane, PlaneForceField::default());
    plane.rotate_like_sofa([0.0, 5.0, 1.0], FRAC_PI_2).unwrap();
    assert_close(&plane.normal(), &[1.0, 0.0, 0.0], 1e-15);
}

#[test]
fn the_drawing_lies_on_the_plane_whatever_the_length_of_the_normal() {
    for normal in [[0.0, 0.0, -3.0], [1e-200, 2.0, 0.0], [-2.0, 1.0, 2.0]] {
        let plane = PlaneForceField::new(normal, 1.5)
            .unwrap()
            .with_show_plane(true);
        let drawing = plane.drawing(&[[0.0; 3], normal]).unwrap();
        assert_eq!(drawing.segments.len(), 1);
        for point in drawing
            .triangles
            .as_flattened()
            .iter()
            .chain([&drawing.segments[0][1]])
        {
            assert_close(&[(0..3).map(|k| point[k] * normal[k]).sum()], &[1.5], 1e-13);
        }
        let [a, b, _, d] = plane.square();
        let side = |end: [f64; 3]| (0..3).map(|k| (end[k] - a[k]).powi(2)).sum::<f64>().sqrt();
        assert_close(&[side(b), side(d)], &[20.0; 2], 1e-13);
        assert_eq!(drawing.triangle_color, [0.0, 0.5, 0.2, 0.5]);
    }
}

#[test]
fn a_hidden_plane_has_a_box_but_nothing_visible() {
    let plane = PlaneForceField::new([0.0, 2.0], 1.0)
        .unwrap()
        .with_show_plane_size(3.0)
        .unwrap();
    assert_eq!(plane.bounding_box(), [[-3.0, 0.5, -3.0], [3.0, 0.5, 3.0]]);
    assert_eq!(
        (plane.visible_bounding_box(), plane.drawing(&[[0.0; 2]])),
        (None, None)
    );
    assert_eq!(
        plane.with_show_plane(true).visible_bounding_box(),
        Some(plane.bounding_box())
    );
}
