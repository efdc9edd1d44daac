//! Ordinary but awkward inputs, as scene files. The syntax of mesh files is tested in
//! `mesh-formats`; contact geometry and library calls in the crates that they concern.

mod closed_parts;
mod driving;
mod numbers;
mod places;
mod starts;
mod surfaces;
mod volumes;

use std::fmt::Write;

use deformable_model::Mesh;

const FLOOR: &str = "[[plane]]\nname = 'floor'\nnormal = [0, 1, 0]\n";

/// A body's table, from its keys other than the name and the kind.
fn body(name: &str, kind: &str, keys: &str) -> String {
    format!("[[body]]\nname = '{name}'\nkind = '{kind}'\n{keys}\n")
}

/// A soft cube of side 0.1 m and mass 1 kg, with its centre at `center`.
fn cube(name: &str, center: [f64; 3]) -> String {
    let shape = "shape = { box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] } }";
    body(
        name,
        "solid",
        &format!("{shape}\ntranslate = {center:?}\n{SOFT}"),
    )
}

const SOFT: &str = "material = { density = 1000, young = 1e5, air_drag = 20 }";
const CLOTH: &str = "material = { density = 500, young = 1e6, thickness = 1e-3, air_drag = 5 }";

fn scene(duration: f64, tables: &[&str]) -> tangency_tests::Case {
    tangency_tests::Case::new(&format!(
        "time = {{ duration = {duration}, fps = 10, step = 0.02 }}\n{}",
        tables.concat()
    ))
}

fn obj(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> String {
    let vertices = positions.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    vertices
        .chain(
            triangles
                .iter()
                .map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)),
        )
        .collect()
}

/// Gmsh 2.2, with element tags from 101. `groups` gives each tetrahedron's: 1 is `soft` and 2 `hard`.
/// The triangles `top` form the group of that name.
fn gmsh(mesh: &Mesh, groups: impl Fn(usize) -> u32, top: &[[u32; 3]]) -> String {
    let mut text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n".to_owned();
    text += "$PhysicalNames\n3\n3 1 \"soft\"\n3 2 \"hard\"\n2 3 \"top\"\n$EndPhysicalNames\n";
    writeln!(text, "$Nodes\n{}", mesh.positions.len()).unwrap();
    (1..)
        .zip(&mesh.positions)
        .for_each(|(tag, [x, y, z])| writeln!(text, "{tag} {x} {y} {z}").unwrap());
    writeln!(
        text,
        "$EndNodes\n$Elements\n{}",
        mesh.tetrahedra.len() + top.len()
    )
    .unwrap();
    let volumes = mesh
        .tetrahedra
        .iter()
        .enumerate()
        .map(|(index, cell)| (4, groups(index), &cell[..]));
    for (tag, (kind, group, cell)) in
        (101..).zip(volumes.chain(top.iter().map(|cell| (2, 3, &cell[..]))))
    {
        let nodes: String = cell
            .iter()
            .map(|vertex| format!(" {}", vertex + 1))
            .collect();
        writeln!(text, "{tag} {kind} 2 {group} {group}{nodes}").unwrap();
    }
    text + "$EndElements\n"
}
