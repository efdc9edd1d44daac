use mesh_formats::{Format, Glb, PointCache, Vtu, parse, write_obj, write_pvd};

use crate::obj;

const SEAMED: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 1e-30\nvt 0 0\nvt 1 0\nvt 0.5 1\n\
    g front\nf 1/1 2/2 3/3 4/1\ng back\nf 2/1 5/2 3/3\nl 1 5\n";

#[test]
fn vtu_keeps_every_bit_and_any_name() {
    let positions = [
        [0.1, 1e4, -3e-9],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
    ];
    let (name, mut file) = ("a<\"&>'", Vec::new());
    let grid = Vtu::new(&positions)
        .cells(&[[0, 1, 2, 3]])
        .cells(&[[2, 1]])
        .cells(&[[3]]);
    grid.clone()
        .point_field(name, 3, positions.as_flattened())
        .write(&mut file)
        .unwrap();
    let mesh = parse(&file, Format::Vtu).unwrap();
    assert_eq!(mesh.positions, positions);
    assert_eq!(
        (mesh.tetrahedra, mesh.segments, mesh.points),
        (vec![[0, 1, 2, 3]], vec![[2, 1]], vec![3])
    );
    assert_eq!(
        (&*mesh.fields[0].name, &*mesh.fields[0].values),
        (name, positions.as_flattened())
    );
    let error = grid
        .point_labels("body", &[0])
        .write(&mut file)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "field `body` has 1 values, not 4 times 1"
    );
}

#[test]
fn pvd_escapes_file_names() {
    let mut file = Vec::new();
    write_pvd(&mut file, [(0.04, "a&b.vtu")]).unwrap();
    assert!(
        String::from_utf8(file)
            .unwrap()
            .contains(r#"timestep="0.04" part="0" file="a&#38;b.vtu""#)
    );
}

#[test]
fn obj_keeps_polygons_uvs_and_names() {
    let (mesh, mut file) = (obj(SEAMED), Vec::new());
    write_obj(&mut file, &mesh, &mesh.positions).unwrap();
    assert_eq!(parse(&file, Format::Obj).unwrap(), mesh);
}

#[test]
fn pc2_round_trip() {
    let (poses, mut file) = (
        vec![vec![[0.5, 1.0, -2.0]; 2], vec![[0.25; 3]; 2]],
        Vec::new(),
    );
    PointCache::write(&mut file, 2, poses.iter().cloned().map(Ok)).unwrap();
    assert_eq!(file.len(), 32 + 2 * 2 * 12);
    assert_eq!(PointCache::parse(&file).unwrap().samples, poses);
    let error = PointCache::parse(&file[..70]).unwrap_err().to_string();
    assert!(
        error.starts_with("byte 28: 2 samples are promised"),
        "{error}"
    );
}

#[test]
fn glb_copies_only_the_vertices_on_a_seam() {
    let (mesh, mut file) = (obj(SEAMED), Vec::new());
    let mut glb = Glb::new(&[0.0, 0.5, 1.0]).unwrap();
    glb.add("cape \"1\"", &mesh, |_| Ok(mesh.positions.clone()))
        .unwrap();
    glb.write(&mut file).unwrap();
    let word = |offset: usize| u32::from_le_bytes(file[offset..][..4].try_into().unwrap()) as usize;
    assert_eq!(word(8), file.len());
    let root: serde_json::Value = serde_json::from_slice(&file[20..][..word(12)]).unwrap();
    assert_eq!(root["nodes"][0]["name"], "cape \"1\"");
    assert_eq!(root["accessors"][0]["count"], 6);
    assert_eq!(
        root["meshes"][0]["primitives"][0]["targets"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
