use std::collections::BTreeMap;

use mesh_formats::{Format, Mesh, parse};

use crate::{corners, load, names};

/// Upright tetrahedra fill the box, and only its own faces are unshared.
fn assert_is_the_box(name: &str, mesh: &Mesh) {
    let (mut volume, mut faces) = (0.0, BTreeMap::new());
    for &tetrahedron in &mesh.tetrahedra {
        let [a, b, c, d] = corners(mesh, tetrahedron);
        let own = (b - a).cross(c - a).dot(d - a) / 6.0;
        assert!(own > 0.0, "{name}: {tetrahedron:?} is flipped");
        volume += own;
        for left_out in 0..4 {
            let mut face = [1, 2, 3].map(|k| tetrahedron[(left_out + k) % 4]);
            face.sort_unstable();
            *faces.entry(face).or_insert(0) += 1;
        }
    }
    let outer = faces
        .iter()
        .filter(|&(_, &uses)| uses == 1)
        .map(|(&face, _)| corners(mesh, face));
    let area: f64 = outer
        .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
        .sum();
    assert!(
        (volume - 3.0).abs() < 1e-9 && (area - 13.0).abs() < 1e-9,
        "{name}: {volume}, {area}"
    );
    for mut triangle in mesh.triangles.iter().copied() {
        triangle.sort_unstable();
        assert!(
            faces.contains_key(&triangle),
            "{name}: {triangle:?} is no face of the solid"
        );
    }
}

#[test]
fn every_volume_file_gives_a_conforming_box() {
    let mut checked = 0;
    for entry in std::fs::read_dir(crate::files()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if !name.starts_with("surface") {
            assert_is_the_box(&name, &load(&name));
            checked += 1;
        }
    }
    assert_eq!(checked, 33);
}

#[test]
fn all_four_gmsh_forms_agree() {
    let reference = load("v41-binary.msh");
    for name in ["v41.msh", "v22.msh", "v22-binary.msh", "parametric.msh"] {
        let mesh = load(name);
        assert_eq!(mesh.positions, reference.positions, "{name}");
        assert_eq!(mesh.tetrahedra, reference.tetrahedra, "{name}");
        assert_eq!(mesh.groups, reference.groups, "{name}");
    }
}

#[test]
fn physical_groups_of_every_dimension_are_kept() {
    for name in [
        "v41.msh",
        "partitioned.msh",
        "second-order.msh",
        "hexahedra.msh",
    ] {
        let mesh = load(name);
        assert_eq!(
            names(&mesh),
            ["7", "edge", "gel pad", "tip", "top"],
            "{name}"
        );
        let places = |group| {
            mesh.group(group)
                .unwrap()
                .vertices
                .iter()
                .map(|&v| mesh.positions[v as usize])
        };
        assert_eq!(
            places("tip").collect::<Vec<_>>(),
            [[2.0, 1.0, 0.0]],
            "{name}"
        );
        assert!(
            places("top").all(|[_, _, z]| z == 1.5) && places("top").count() >= 4,
            "{name}"
        );
        assert_eq!(
            mesh.group("gel pad").unwrap().tetrahedra.len(),
            mesh.tetrahedra.len(),
            "{name}"
        );
    }
}

#[test]
fn integer_cell_arrays_are_groups() {
    for name in ["zlib.vtu", "appended-raw.vtu", "v51.vtk", "v51-binary.vtk"] {
        let mesh = load(name);
        let odd: Vec<u32> = (1..mesh.tetrahedra.len() as u32).step_by(2).collect();
        assert_eq!(mesh.group("part=1").unwrap().tetrahedra, odd, "{name}");
    }
}

#[test]
fn tags_may_be_sparse_and_sections_unknown() {
    let text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Mine\n$Nodes\n$EndMine\n\
        $Nodes\n4\n90000000000 0 0 1\n7 0 0 0\n8 0 1 0\n3 1 0 0\n$EndNodes\n\
        $Elements\n1\n41 4 0 7 3 8 90000000000\n$EndElements";
    let mesh = parse(text.as_bytes(), Format::Gmsh).unwrap();
    assert_eq!(
        (mesh.tetrahedra, mesh.tetrahedron_tags),
        (vec![[1, 3, 2, 0]], vec![41])
    );
}
