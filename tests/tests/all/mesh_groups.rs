//! Regions in Gmsh files whose groups share a number, and in VTU files of several pieces.

use tangency_tests::{Case, assert_mentions};

/// Two tetrahedra in volumes 1 and 2. Surface 1 is a face of the second, and curve 1 an edge of that.
const SHARED: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n\
    $Nodes\n5\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n5 0 0 -1\n$EndNodes\n\
    $Elements\n4\n1 1 1 1 1 5\n2 2 1 1 1 2 5\n3 4 1 1 1 2 3 4\n4 4 1 2 1 3 2 5\n$EndElements\n";

fn case(file: &str, content: &str, kind: &str, keys: &str) -> Case {
    let size = match kind {
        "shell" => ", thickness = 0.001",
        "rod" => ", radius = 0.01",
        _ => "",
    };
    Case::new(&format!(
        "time = {{ duration = 0.1 }}\n[[body]]\nname = 'part'\nkind = '{kind}'\nmesh = '{file}'\n\
        material = {{ density = 1000, young = 1e5{size} }}\n{keys}"
    ))
    .with(file, content)
}

fn pin(region: &str) -> String {
    format!("pin = [{{ name = 'base', region = {{ {region} }} }}]")
}

#[test]
fn a_pin_or_load_must_say_which_group_it_means() {
    let load = "load = [{ name = 'push', force = [1, 0, 0], region = { group = 1 } }]";
    for keys in [&pin("group = 1"), load] {
        assert_mentions(
            &case("a.msh", SHARED, "solid", keys).refusal(&[]),
            &[r#"write "curve 1" or "surface 1" or "volume 1""#],
        );
    }
    for (group, held) in [("'surface 1'", &[0, 1, 4][..]), ("2", &[0, 1, 2, 4])] {
        let keys = pin(&format!("group = {group}")) + "\norder = 1";
        let scene = case("a.msh", SHARED, "solid", &keys).load(&[]).unwrap();
        assert_eq!(scene.model().scene().bodies[0].pins[0].vertices, held);
    }
}

#[test]
fn elements_are_those_of_the_bodys_own_dimension() {
    for (kind, counts) in [
        ("solid", [8, 0, 0]),
        ("shell", [0, 1, 0]),
        ("rod", [0, 0, 1]),
    ] {
        let scene = case("a.msh", SHARED, kind, "groups = ['1']")
            .load(&[])
            .unwrap();
        let mesh = &scene.model().scene().bodies[0].mesh;
        assert_eq!(
            [
                mesh.tetrahedra.len(),
                mesh.triangles.len(),
                mesh.segments.len()
            ],
            counts
        );
    }
    let part = "part = [{ region = { group = 1 }, material = { density = 1, young = 1e4 } }]";
    let scene = case("a.msh", SHARED, "solid", part).load(&[]).unwrap();
    assert_eq!(
        scene.model().scene().bodies[0].parts[0].elements,
        Vec::from_iter(0..8)
    );
}

#[test]
fn a_vertex_that_a_piece_repeats_stands_for_the_joined_one() {
    let piece = |height: i32| {
        let array = |name, values: &str| {
            format!("<DataArray type='Int32' Name='{name}' format='ascii'>{values}</DataArray>")
        };
        format!(
            "<Piece NumberOfPoints='4' NumberOfCells='1'><Points>{}</Points><Cells>{}{}{}</Cells></Piece>",
            array("p", &format!("0 0 0 1 0 0 0 1 0 0 0 {height}")),
            array("connectivity", "0 1 2 3"),
            array("offsets", "4"),
            array("types", "10")
        )
    };
    let file = format!(
        "<VTKFile type='UnstructuredGrid'><UnstructuredGrid>{}{}</UnstructuredGrid></VTKFile>",
        piece(1),
        piece(-1)
    );
    let scene = case("a.vtu", &file, "solid", &pin("vertices = [5, 7]"))
        .load(&[])
        .unwrap();
    assert_eq!(scene.model().scene().bodies[0].pins[0].vertices, [1, 7, 16]);
}
