//! A triangle mesh at both ends of a straight motion.

use anyhow::Result;
use bench_harness::Peers;
use contact_mesh::CollisionMesh;

pub(crate) struct Scene {
    pub(crate) name: String,
    /// At rest at the start of the motion.
    pub(crate) mesh: CollisionMesh,
    pub(crate) end: Vec<[f64; 3]>,
    /// The activation distance.
    pub(crate) range: f64,
}

impl Scene {
    /// The scenes of `ipctk_bench.py`.
    pub(crate) fn of_peers(peers: &Peers) -> Result<Vec<Self>> {
        let read = |file: &str| mesh_formats::read(peers.path("meshes").join(file));
        let load = |(name, start, end, range): (&str, _, _, _)| {
            let start = read(start)?;
            let mesh = CollisionMesh::builder(&start.positions)
                .faces(&start.triangles)
                .build()?;
            Ok(Self {
                name: name.to_owned(),
                mesh,
                end: read(end)?.positions,
                range,
            })
        };
        let scenes = [
            ("cloth_ball", "cloth_ball92.ply", "cloth_ball93.ply", 0.01),
            ("sheets", "sheets-t0.ply", "sheets-t1.ply", 0.0025),
        ];
        scenes.into_iter().map(load).collect()
    }

    /// Four wavy sheets of `cells` squares a side, each within range of the next and moving into
    /// it. Cells keep their size, so contacts per face hardly depend on their number.
    pub(crate) fn generated(cells: u32) -> Result<Self> {
        const CELL: f64 = 0.01;
        let side = cells + 1;
        let (mut start, mut end, mut faces) = (Vec::new(), Vec::new(), Vec::new());
        for (layer, i) in
            (0..4).flat_map(|layer| (0..side * side).map(move |i| (f64::from(layer), i)))
        {
            let (x, z) = (
                f64::from(i % side) + 0.37 * layer,
                f64::from(i / side) + 0.23 * layer,
            );
            let y = 0.12 * layer + (0.2 * x).sin() * (0.15 * z).cos();
            let push = 0.15 * (0.3 * x + 0.2 * z + 2.0 * layer).sin();
            let v = start.len() as u32;
            start.push([x, y, z].map(|c| CELL * c));
            end.push([x + 0.1 * layer, y + push, z].map(|c| CELL * c));
            if i % side + 1 < side && i / side + 1 < side {
                faces.extend([[v, v + side, v + 1], [v + 1, v + side, v + side + 1]]);
            }
        }
        let mesh = CollisionMesh::builder(&start).faces(&faces).build()?;
        Ok(Self {
            name: format!("waves{cells}"),
            mesh,
            end,
            range: 0.15 * CELL,
        })
    }

    pub(crate) fn start(&self) -> &[[f64; 3]] {
        self.mesh.rest_positions()
    }
}
