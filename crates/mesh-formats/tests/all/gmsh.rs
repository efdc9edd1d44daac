use mesh_formats::{Format, Mesh, parse};

use crate::{load, names};

/// A tetrahedron, one of its faces and one of that face's edges, in the groups with these numbers.
fn tetrahedron([curve, surface, volume]: [i32; 3], names: &[&str]) -> Mesh {
    let text = format!(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n{}\n{}\n$EndPhysicalNames\n\
        $Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$EndNodes\n$Elements\n3\n\
        1 1 1 {curve} 1 2\n2 2 1 {surface} 1 3 2\n3 4 1 {volume} 1 2 3 4\n$EndElements\n",
        names.len(),
        names.join("\n")
    );
    parse(text.as_bytes(), Format::Gmsh).unwrap()
}

#[test]
fn groups_that_share_a_number_stay_apart() {
    let mesh = tetrahedron([2, -1, 1], &[]);
    assert_eq!(names(&mesh), ["2", "surface 1", "volume 1"]);
    assert_eq!(mesh.group("surface 1").unwrap().vertices, [0, 1, 2]);
    assert_eq!(mesh.ambiguous_names["1"], ["surface 1", "volume 1"]);

    let mesh = tetrahedron([2, 1, 1], &["1 2 \"surface 1\""]);
    assert_eq!(mesh.group("surface 1").unwrap().vertices, [0, 1]);
    assert_eq!(mesh.ambiguous_names["1"], ["surface 1'", "volume 1"]);
}

#[test]
fn the_number_of_a_named_face_does_not_mean_the_body() {
    let mesh = tetrahedron([0, 1, 1], &["2 1 \"base\""]);
    assert_eq!(mesh.ambiguous_names["1"], ["base", "volume 1"]);
    let mesh = tetrahedron([0, 1, 1], &["3 1 \"gel\""]);
    assert_eq!(names(&mesh), ["1", "gel"]);
    assert!(mesh.ambiguous_names.is_empty());
}

#[test]
fn a_shared_name_is_ambiguous_only_if_the_body_has_it() {
    let mesh = tetrahedron([1, 2, 3], &["2 2 \"pad\"", "3 3 \"pad\""]);
    assert_eq!(mesh.ambiguous_names["pad"], ["surface pad", "volume pad"]);
    let mesh = tetrahedron([1, 2, 3], &["1 1 \"held\"", "2 2 \"held\""]);
    assert_eq!(names(&mesh), ["3", "curve held", "held", "surface held"]);
    let held = mesh.group("held").unwrap();
    assert_eq!((held.segments.len(), held.triangles.len()), (1, 1));
}

#[test]
fn names_of_version_2_0_have_no_dimension() {
    let mesh = tetrahedron([0, 5, 6], &["5 \"base\"", "6 \"7 up\""]);
    assert_eq!(names(&mesh), ["7 up", "base"]);
}

#[test]
fn older_versions_give_the_same_groups() {
    for (name, top) in [
        ("v1.msh", "2"),
        ("v40.msh", "top"),
        ("parametric22-binary.msh", "top"),
    ] {
        let mesh = load(name);
        for (group, height) in [("surface 1", 0.0), (top, 1.5)] {
            let vertices = &mesh.group(group).unwrap().vertices;
            let heights: Vec<_> = vertices
                .iter()
                .map(|&v| mesh.positions[v as usize][2])
                .collect();
            assert_eq!(heights, [height; 5], "{name}");
        }
        assert_eq!(
            mesh.group("volume 1").unwrap().tetrahedra.len(),
            24,
            "{name}"
        );
    }
}

#[test]
fn third_order_cells_keep_their_corners() {
    let mesh = load("third-order.msh");
    assert_eq!(mesh.tetrahedra.len(), 24);
    assert_eq!(mesh.group("volume 1").unwrap().vertices.len(), 14);
    assert!(mesh.notes[0].contains("keep only their corners"));
}

#[test]
fn big_endian_version_4_0() {
    let ints = |values: &[i32]| {
        values
            .iter()
            .flat_map(|x| x.to_be_bytes())
            .collect::<Vec<_>>()
    };
    let mut bytes = b"$MeshFormat\n4 1 8\n\0\0\0\x01\n$EndMeshFormat\n$Nodes\n".to_vec();
    // Each count takes two of these integers.
    bytes.extend(ints(&[0, 1, 0, 2, 7, 1, 0, 0, 2]));
    for (tag, position) in [(5, [0.0, 1.0, 2.0]), (9, [3.0, 4.0, 5.5])] {
        bytes.extend(ints(&[tag]));
        bytes.extend(position.map(f64::to_be_bytes).as_flattened());
    }
    bytes.extend(b"\n$EndNodes\n$Elements\n");
    bytes.extend(ints(&[0, 1, 0, 1, 7, 1, 1, 0, 1, 1, 9, 5]));
    bytes.extend(b"\n$EndElements\n\0");
    let mesh = parse(&bytes, Format::Gmsh).unwrap();
    assert_eq!(
        (mesh.positions[1], mesh.segments),
        ([3.0, 4.0, 5.5], vec![[1, 0]])
    );
}
