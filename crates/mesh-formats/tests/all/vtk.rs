use mesh_formats::{Format, Mesh, parse};

use crate::{load, names};

fn legacy(text: &str) -> Mesh {
    let text = format!("# vtk DataFile Version 3.0\n\nASCII\nDATASET {text}");
    parse(text.as_bytes(), Format::Vtk).unwrap()
}

fn xml(kind: &str, pieces: &[String]) -> Mesh {
    let text = format!(
        "<VTKFile type='{kind}'><{kind}>{}</{kind}></VTKFile>",
        pieces.concat()
    );
    // The content decides, whatever the extension.
    parse(text.as_bytes(), Format::Vtk).unwrap()
}

/// An element with text arrays, given by name and values.
fn section(name: &str, arrays: &[[&str; 2]]) -> String {
    let arrays = arrays.iter().map(|[name, values]| {
        format!("<DataArray type='Int32' Name='{name}' format='ascii'>{values}</DataArray>")
    });
    format!("<{name}>{}</{name}>", arrays.collect::<String>())
}

#[test]
fn groups_are_found_behind_every_other_kind_of_array() {
    for name in [".vtk", "-binary.vtk", "-lz4.vtu", "-lzma.vtu"] {
        let mesh = load(&format!("attributes{name}"));
        assert_eq!(
            mesh.group("Material Id=1").unwrap().tetrahedra,
            [1, 3, 5],
            "{name}"
        );
        assert_eq!(mesh.notes, [""; 0], "{name}");
    }
}

#[test]
fn polygonal_cell_data_goes_by_kind_not_by_file_order() {
    let points = "0 0 0  1 0 0  0 1 0  1 1 0  2 0 0";
    let legacy = legacy(&format!(
        "POLYDATA\nPOINTS 5 float {points}\nTRIANGLE_STRIPS 1 5\n4 0 1 2 3\nPOLYGONS 1 4\n3 1 4 3\n\
        LINES 1 3\n2 0 4\nVERTICES 1 2\n1 2\nCELL_DATA 4\nSCALARS k int\n1 2 3 4\n\0"
    ));
    assert_eq!(legacy.triangles, [[0, 1, 2], [2, 1, 3], [1, 4, 3]]);
    let lists = [
        ("Strips", "0 1 2 3", "4"),
        ("Polys", "1 4 3", "3"),
        ("Lines", "0 4", "2"),
        ("Verts", "2", "1"),
    ];
    let lists =
        lists.map(|(list, nodes, end)| section(list, &[["connectivity", nodes], ["offsets", end]]));
    let piece = format!(
        "<Piece NumberOfPoints='5' NumberOfVerts='1' NumberOfLines='1' NumberOfStrips='1' \
        NumberOfPolys='1'>{}{}{}</Piece>",
        section("Points", &[["p", points]]),
        section("CellData", &[["k", "1 2 <!-- faces --> 3 4"]]),
        lists.concat()
    );
    for mesh in [legacy, xml("PolyData", &[piece])] {
        let vertices: Vec<_> = mesh
            .groups
            .iter()
            .map(|group| &group.vertices[..])
            .collect();
        assert_eq!(vertices, [&[2][..], &[0, 4], &[1, 3, 4], &[0, 1, 2, 3]]);
    }
}

#[test]
fn the_pieces_of_a_volume_are_joined() {
    let piece = |points: &str, nodes: &str, ghosts: &str| {
        let cells = ghosts.split(' ').count();
        let [ends, types, part] = ["4 8", "10 10", "7 7"]
            .map(|all| all.split(' ').take(cells).collect::<Vec<_>>().join(" "));
        format!(
            "<Piece NumberOfPoints='{}' NumberOfCells='{cells}'>{}{}{}{}</Piece>",
            points.split(',').count(),
            section("Points", &[["p", &points.replace(',', " ")]]),
            section(
                "PointData",
                &[["t", &points.split(',').map(|_| "3 ").collect::<String>()]]
            ),
            section("CellData", &[["part", &part], ["vtkGhostType", ghosts]]),
            section(
                "Cells",
                &[
                    ["connectivity", nodes],
                    ["offsets", &ends],
                    ["types", &types]
                ]
            ),
        )
    };
    let mesh = xml(
        "UnstructuredGrid",
        &[
            "<Piece NumberOfPoints='0' NumberOfCells='0'><Points>\
            <DataArray type='Float32' format='appended' offset=''/></Points></Piece>"
                .into(),
            piece("0 0 0,1 0 0,0 1 0,0 0 1", "0 1 2 3", "0"),
            piece("0 0 -1,0 1 0,-0 0 0,1 0 0,0 0 1", "2 1 3 0 2 3 1 4", "0 1"),
        ],
    );
    assert_eq!(mesh.tetrahedra, [[0, 1, 2, 3], [0, 2, 1, 4]]);
    assert_eq!(
        Vec::from_iter(mesh.copies.clone()),
        [(5, 2), (6, 0), (7, 1), (8, 3)]
    );
    assert_eq!(mesh.group("part=7").unwrap().vertices, [0, 1, 2, 3, 4]);
    assert_eq!(mesh.fields[0].values, [3.0; 9]);
}

#[test]
fn cells_of_higher_order_keep_their_corners() {
    let grid = |cell_type: u32, nodes: usize| {
        let indices: String = (0..nodes).map(|node| format!(" {node}")).collect();
        legacy(&format!(
            "UNSTRUCTURED_GRID\nPOINTS {nodes} float\n{}\nCELLS 1 {}\n{nodes}{indices}\n\
            CELL_TYPES 1\n{cell_type}\n",
            "0 0 0\n".repeat(nodes),
            nodes + 1
        ))
    };
    // The last two are how Gmsh writes what VTK has no type for.
    for (high, nodes, linear, corners) in [
        (35, 4, 3, 2),
        (34, 7, 5, 3),
        (36, 10, 7, 5),
        (28, 9, 9, 4),
        (71, 20, 10, 4),
        (25, 20, 12, 8),
        (79, 64, 12, 8),
        (37, 19, 14, 5),
        (5, 10, 5, 3),
        (12, 64, 12, 8),
    ] {
        let [high, linear] = [grid(high, nodes), grid(linear, corners)]
            .map(|mesh| (mesh.segments, mesh.triangles, mesh.tetrahedra));
        assert_eq!(high, linear, "{nodes} nodes");
    }
}

#[test]
fn an_array_of_the_wrong_length_is_noted() {
    let mesh = legacy(
        "POLYDATA\nPOINTS 2 float\n0 0 0 1 0 0\nLINES 1 3\n2 0 1\n\
        CELL_DATA 1\nFIELD f 3\nNULL_ARRAY\na 1 2 int\n1 2\nb 1 1 int\n5\n",
    );
    assert_eq!(names(&mesh), ["b=5"]);
    assert_eq!(
        mesh.notes,
        ["the array `a` is left out: it has 2 values for 1 cells"]
    );
}
