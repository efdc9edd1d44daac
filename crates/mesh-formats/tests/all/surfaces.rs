use mesh_formats::{Format, parse};

use crate::{corners, load, names, obj};

#[test]
fn every_surface_file_encloses_the_box() {
    for name in [".obj", ".ply", "-binary.ply", ".stl", "-binary.stl", ".vtk"] {
        let mesh = load(&format!("surface{name}"));
        let triangles = mesh
            .triangles
            .iter()
            .map(|&triangle| corners(&mesh, triangle));
        let volume: f64 = triangles.map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum();
        assert!((volume - 3.0).abs() < 1e-6, "{name}: {volume}");
        assert_eq!(mesh.positions.len(), mesh.triangles.len() / 2 + 2, "{name}");
    }
}

#[test]
fn a_binary_stl_may_begin_with_solid() {
    let mut bytes = std::fs::read(crate::files().join("surface-binary.stl")).unwrap();
    bytes[..80].copy_from_slice(format!("{:80}", "solid part").as_bytes());
    assert_eq!(
        parse(&bytes, Format::Stl).unwrap(),
        load("surface-binary.stl")
    );
}

#[test]
fn big_endian_ply_with_other_properties() {
    let mut bytes =
        b"ply\r\nformat binary_big_endian 1.0\r\nelement vertex 3\r\nproperty uchar red\r\n\
        property float x\r\nproperty float y\r\nproperty float z\r\nelement face 1\r\n\
        property list uchar short vertex_index\r\nend_header\r\n"
            .to_vec();
    for vertex in [[0_f32, 0.0, 0.0], [1.5, 0.0, 0.0], [0.0, -2.0, 0.0]] {
        bytes.push(b'\n');
        bytes.extend(vertex.map(f32::to_be_bytes).as_flattened());
    }
    bytes.extend([3, 0, 2, 0, 1, 0, 0]);
    let mesh = parse(&bytes, Format::Ply).unwrap();
    assert_eq!(
        (mesh.positions[2], mesh.triangles),
        ([0.0, -2.0, 0.0], vec![[2, 1, 0]])
    );
}

#[test]
fn every_way_of_writing_an_obj_gives_the_same_mesh() {
    let plain = obj("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\nf 2 4 3\n");
    for text in [
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 1 1 0\nf -3 -1 -2",
        "v 0 0\nv 1 0\nv 0 1\nv 1 1\nvt 0 0\nvn 0 0 1\nf 1/1 2/1 3/-1\nf 2//1 4/1/1 3//1\n",
        "\u{feff}v\t0 0 0 1 0 0\r\n\r\n v 1 0 0 # x\r\nv 0 1 0\rv 1 \\\r\n1 0\r\nf 1 2\\\n 3\nf 2 4 3",
    ] {
        let mesh = obj(text);
        assert_eq!(
            (&mesh.positions, &mesh.triangles),
            (&plain.positions, &plain.triangles),
            "{text}"
        );
    }
}

#[test]
fn obj_objects_groups_and_materials_name_parts() {
    let mesh = obj(
        "mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\no Ärmel links\ng a b\nf 1 2 3\n\
        usemtl silk\ng b\nf 3 2 1\no cord\ng\nl 1 2 3\n",
    );
    let triangles = |name| mesh.group(name).unwrap().triangles.clone();
    assert_eq!([triangles("Ärmel links"), triangles("b")], [[0, 1], [0, 1]]);
    assert_eq!([triangles("a"), triangles("silk")], [[0], [1]]);
    assert_eq!(mesh.group("cord").unwrap().segments, [0, 1]);
    assert_eq!(mesh.notes, ["the material library `gone.mtl` is not read"]);
}

#[test]
fn awkward_polygons_split_without_flipped_or_flat_triangles() {
    let outlines: [(&[[i32; 2]], f64); 5] = [
        (&[[0, 0], [4, 0], [1, 1], [0, 4]], 4.0),
        (&[[0, 0], [1, 0], [2, 0], [0, 1]], 1.0),
        (
            &[
                [0, 0],
                [1, 0],
                [2, 0],
                [3, 0],
                [3, 1],
                [2, 1],
                [1, 1],
                [0, 1],
            ],
            3.0,
        ),
        (&[[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]], 3.0),
        (
            &[
                [0, 0],
                [5, 0],
                [5, 3],
                [4, 3],
                [4, 1],
                [3, 1],
                [3, 3],
                [2, 3],
                [2, 1],
                [1, 1],
                [1, 3],
                [0, 3],
            ],
            11.0,
        ),
    ];
    for (outline, area) in outlines {
        for first in 0..outline.len() {
            // Sheared out of the plane and scaled inexactly, so that corners in line are only nearly so.
            let point = |&[x, y]: &[i32; 2]| [x, y, x + y].map(|c| f64::from(c) * 0.1 + 7.3);
            let vertices: String = outline
                .iter()
                .map(point)
                .map(|[x, y, z]| format!("v {x} {y} {z}\n"))
                .collect();
            let face: String = (0..outline.len())
                .map(|i| format!(" {}", (first + i) % outline.len() + 1))
                .collect();
            let mesh = obj(&format!("{vertices}f{face}"));
            let triangles = mesh
                .triangles
                .iter()
                .map(|&triangle| corners(&mesh, triangle));
            let areas: Vec<f64> = triangles
                .map(|[a, b, c]| (b - a).cross(c - a).z * 50.0)
                .collect();
            assert!(
                areas.iter().all(|&area| area > 0.4),
                "{outline:?} from {first}: {areas:?}"
            );
            assert!((areas.iter().sum::<f64>() - area).abs() < 1e-9);
            assert_eq!(mesh.polygons.owner_of_triangle(areas.len() - 1), 0);
        }
    }
}

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn a_hash_in_an_obj_name_is_no_comment() {
    let mesh = obj(&format!(
        "{TRIANGLE}o lid # the top\nusemtl Material #2\nf 1 2 3 #first\nusemtl #ff0000\nf 3 2 1\0\0"
    ));
    assert_eq!(names(&mesh), ["#ff0000", "Material #2", "lid"]);
    assert_eq!(mesh.group("Material #2").unwrap().triangles, [0]);
}

#[test]
fn only_faces_with_bad_texture_coordinates_lose_them() {
    for bad in ["0", "2", "3", "4", "-9", "x", "4294967297"] {
        let mesh = obj(&format!(
            "{TRIANGLE}vt 0.5\nvt -nan(ind) 1.#QNAN\nvt\nf 1/1 2/{bad} 3/1\nf 1/1 2/1\nf 3/1 2/1 1/1\n"
        ));
        let mut text = Vec::new();
        mesh_formats::write_obj(&mut text, &mesh, &mesh.positions).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(
            text.ends_with("vt 0.5 0.0\nvt 0.0 0.0\nvt 0.0 0.0\nf 1 2 3\nf 3/1 2/1 1/1\nl 1 2\n"),
            "{bad}: {text}"
        );
        assert!(mesh.notes[0].ends_with("texture coordinates are left out: 1"));
    }
}

#[test]
fn ply_strips_and_unusual_headers() {
    let ply = |faces: &str| {
        let (header, data) = faces.split_once('|').unwrap();
        let text = format!(
            "ply\nformat ascii 1.0\nMade by a scanner\nelement vertex 5\nproperty float X\n\
            property float Y\nproperty float u\n{header}\nend_header\n\
            0 0 nan\n1 0 0\n0 1 0\n1 1 0\n2 0 0\n{data}"
        );
        parse(text.as_bytes(), Format::Ply).unwrap().triangles
    };
    for faces in [
        "element tristrips 1\nproperty list int int vertex_indices|9 0 1 2 3 -1 1 4 3 -1",
        "element tristrips 2\nproperty list int int vertex_indices|4 0 1 2 3\n5 1 1 1 4 3\n\0",
        "element face 3\nproperty list uchar uint corners|3 0 1 2\n3 2 1 3\n3 1 4 3",
        "element face 3\nproperty list uchar float vertex_index|3 0 1 2\n3 2 1 3\n3 1.0 4 3",
    ] {
        assert_eq!(ply(faces), [[0, 1, 2], [2, 1, 3], [1, 4, 3]], "{faces}");
    }
}

#[test]
fn every_way_of_writing_an_stl_gives_the_same_mesh() {
    let text = std::fs::read_to_string(crate::files().join("surface.stl")).unwrap();
    let plain = load("surface.stl");
    for (from, to) in [
        ("endsolid", "end solid"),
        ("endsolid", "endsolid_a"),
        ("endloop", "END LOOP"),
        ("endfacet", "end facet\ncolor 1 0 0"),
        ("outer loop", "outerloop"),
        ("normal", ""),
    ] {
        assert!(text.contains(from));
        let text = text.replace(from, to).replacen('\n', "\0\0\n", 1) + "\x1a";
        let mesh = parse(text.as_bytes(), Format::Stl).unwrap();
        assert_eq!(
            (&mesh.positions, &mesh.triangles),
            (&plain.positions, &plain.triangles),
            "{to}"
        );
    }
    let binary = std::fs::read(crate::files().join("surface-binary.stl")).unwrap();
    let uncounted = [&binary[..80], &[0; 4], &binary[84..]].concat();
    for bytes in [uncounted, [binary, vec![0; 100]].concat()] {
        assert_eq!(
            parse(&bytes, Format::Stl).unwrap(),
            load("surface-binary.stl")
        );
    }
}
