//! Binary glTF 2.0, animated by one morph target per frame.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{check_indices, check_pose, invalid};
use crate::mesh::Mesh;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTEX_BUFFER: Option<u32> = Some(34962);
const INDEX_BUFFER: Option<u32> = Some(34963);

/// An animated `.glb` file to be written.
///
/// glTF has only triangles, and one texture coordinate per vertex. Vertices keep their order; the
/// copies that a texture seam needs follow them.
#[derive(Clone, Debug)]
pub struct Glb {
    times: Vec<f32>,
    buffer: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
}

/// A mesh cut along its texture seams.
struct Unwrapped {
    /// The mesh's vertex for each of ours.
    sources: Vec<u32>,
    uvs: Vec<Option<u32>>,
    triangles: Vec<[u32; 3]>,
}

impl Glb {
    /// An empty animation with frames at these times, in seconds.
    ///
    /// # Errors
    /// Fails unless there is a time, and the times rise from zero or later.
    pub fn new(times: &[f64]) -> io::Result<Self> {
        let times: Vec<f32> = times.iter().map(|&time| time as f32).collect();
        if !(times.first().is_some_and(|&first| first >= 0.0) && times.is_sorted_by(|a, b| a < b)) {
            return Err(invalid("frame times must rise, from zero or later".into()));
        }
        Ok(Self {
            times,
            buffer: Vec::new(),
            views: Vec::new(),
            accessors: Vec::new(),
            meshes: Vec::new(),
        })
    }

    /// Adds the triangles of `mesh`, or else its segments, or else its vertices. `pose` gives the
    /// positions in each frame.
    ///
    /// # Errors
    /// Fails if `pose` does or is of the wrong length, or if the file would pass glTF's 4 GiB.
    pub fn add(
        &mut self,
        name: &str,
        mesh: &Mesh,
        mut pose: impl FnMut(usize) -> io::Result<Vec<[f64; 3]>>,
    ) -> io::Result<()> {
        check_indices(mesh.triangles.as_flattened(), mesh.positions.len())?;
        check_indices(mesh.segments.as_flattened(), mesh.positions.len())?;
        let unwrapped = Unwrapped::new(mesh);
        file_size(self.buffer.len() + 12 * unwrapped.sources.len() * self.times.len())?;
        let mut poses = Vec::new();
        let mut first = vec![[0.0; 3]; mesh.positions.len()];
        for frame in 0..self.times.len() {
            let positions = pose(frame)?;
            check_pose(positions.len(), first.len())?;
            let offset = |&v: &u32| {
                [0, 1, 2].map(|i| (positions[v as usize][i] - first[v as usize][i]) as f32)
            };
            let offsets: Vec<_> = unwrapped.sources.iter().map(offset).collect();
            poses.push(json!({ "POSITION": self.floats(&offsets, VERTEX_BUFFER) }));
            if frame == 0 {
                first = positions;
            }
        }
        let mut primitive = json!({ "attributes": poses.remove(0), "mode": 0 });
        if !poses.is_empty() {
            primitive["targets"] = poses.into();
        }
        self.add_topology(&mut primitive, mesh, &unwrapped);
        self.meshes
            .push(json!({ "name": name, "primitives": [primitive] }));
        Ok(())
    }

    fn add_topology(&mut self, primitive: &mut Value, mesh: &Mesh, unwrapped: &Unwrapped) {
        if unwrapped.uvs.iter().any(Option::is_some) {
            // glTF measures v from the top of the image.
            let flip = |[u, v]: [f64; 2]| [u as f32, (1.0 - v) as f32];
            let uv =
                |uv: &Option<u32>| uv.map_or([0.0; 2], |uv| flip(mesh.polygons.uvs[uv as usize]));
            let uvs: Vec<_> = unwrapped.uvs.iter().map(uv).collect();
            primitive["attributes"]["TEXCOORD_0"] = self.floats(&uvs, VERTEX_BUFFER).into();
        }
        let choices = [
            (4, unwrapped.triangles.as_flattened()),
            (1, mesh.segments.as_flattened()),
        ];
        if let Some((mode, indices)) = choices.into_iter().find(|(_, indices)| !indices.is_empty())
        {
            let view = self.view(indices.iter().copied(), INDEX_BUFFER);
            let accessor = json!({
                "bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR",
            });
            primitive["indices"] = push(&mut self.accessors, accessor).into();
            primitive["mode"] = mode.into();
            primitive["material"] = 0.into();
        }
    }

    fn view(&mut self, words: impl Iterator<Item = u32>, target: Option<u32>) -> usize {
        let start = self.buffer.len();
        self.buffer.extend(words.flat_map(u32::to_le_bytes));
        let mut view =
            json!({ "buffer": 0, "byteOffset": start, "byteLength": self.buffer.len() - start });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        push(&mut self.views, view)
    }

    fn floats<const N: usize>(&mut self, items: &[[f32; N]], target: Option<u32>) -> usize {
        let view = self.view(items.as_flattened().iter().map(|x| x.to_bits()), target);
        let bound = |pick: fn(f32, f32) -> f32| -> Vec<_> {
            (0..N)
                .map(|i| items.iter().map(|item| item[i]).reduce(pick))
                .collect()
        };
        let shape = ["SCALAR", "VEC2", "VEC3"][N - 1];
        let accessor = json!({
            "bufferView": view, "componentType": FLOAT, "count": items.len(), "type": shape,
            "min": bound(f32::min), "max": bound(f32::max),
        });
        push(&mut self.accessors, accessor)
    }

    /// At frame k, target k − 1 has weight 1 and the others 0, so the weights are stored sparsely.
    fn animation(&mut self) -> io::Result<Value> {
        let times: Vec<_> = self.times.iter().map(|&time| [time]).collect();
        let targets = times.len() - 1;
        let count = u32::try_from(times.len() * targets)
            .map_err(|_| invalid("too many frames for glTF".into()))?;
        let input = self.floats(&times, None);
        let indices = self.view((0..targets).map(|k| ((k + 1) * targets + k) as u32), None);
        let values = self.view(std::iter::repeat_n(1_f32.to_bits(), targets), None);
        let weights = json!({
            "componentType": FLOAT, "count": count, "type": "SCALAR",
            "sparse": {
                "count": targets,
                "indices": { "bufferView": indices, "componentType": UNSIGNED_INT },
                "values": { "bufferView": values },
            },
        });
        let output = push(&mut self.accessors, weights);
        let channel = |node| json!({ "sampler": 0, "target": { "node": node, "path": "weights" } });
        let channels: Value = (0..self.meshes.len()).map(channel).collect();
        Ok(json!({ "channels": channels, "samplers": [{ "input": input, "output": output }] }))
    }

    /// Writes the file.
    ///
    /// # Errors
    /// Fails if no mesh was added, if the file would pass 4 GiB, or if `out` fails.
    pub fn write(mut self, mut out: impl Write) -> io::Result<()> {
        if self.meshes.is_empty() {
            return Err(invalid("a glTF file needs a mesh".into()));
        }
        let node = |(index, mesh): (usize, &Value)| json!({ "name": mesh["name"], "mesh": index });
        let mut root = json!({
            "asset": { "version": "2.0" },
            "scene": 0,
            "scenes": [{ "nodes": (0..self.meshes.len()).collect::<Value>() }],
            "nodes": self.meshes.iter().enumerate().map(node).collect::<Value>(),
            "materials": [{ "doubleSided": true, "pbrMetallicRoughness": { "metallicFactor": 0 } }],
        });
        if self.times.len() > 1 {
            root["animations"] = json!([self.animation()?]);
        }
        root["meshes"] = self.meshes.into();
        root["accessors"] = self.accessors.into();
        root["bufferViews"] = self.views.into();
        root["buffers"] = json!([{ "byteLength": self.buffer.len() }]);
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let total = file_size(28 + text.len() + self.buffer.len())?;
        out.write_all([*b"glTF", 2_u32.to_le_bytes(), total.to_le_bytes()].as_flattened())?;
        for (kind, chunk) in [(*b"JSON", &text), (*b"BIN\0", &self.buffer)] {
            out.write_all([(chunk.len() as u32).to_le_bytes(), kind].as_flattened())?;
            out.write_all(chunk)?;
        }
        Ok(())
    }
}

fn file_size(bytes: usize) -> io::Result<u32> {
    u32::try_from(bytes)
        .map_err(|_| invalid("the animation is over the 4 GiB that a .glb file holds".into()))
}

fn push(list: &mut Vec<Value>, item: Value) -> usize {
    list.push(item);
    list.len() - 1
}

impl Unwrapped {
    fn new(mesh: &Mesh) -> Self {
        let (polygons, vertices) = (&mesh.polygons, mesh.positions.len());
        let mut sources: Vec<u32> = (0..vertices as u32).collect();
        let (mut uvs, mut triangles) = (vec![None; vertices], mesh.triangles.clone());
        let mut copies = HashMap::new();
        for polygon in 0..polygons.len() {
            let own = triangles
                .get_mut(polygons.triangle_range(polygon))
                .unwrap_or_default();
            for vertex in own.as_flattened_mut() {
                let corner = polygons
                    .corner_range(polygon)
                    .find(|&c| polygons.corners[c] == *vertex);
                let Some(uv) = corner.and_then(|corner| polygons.corner_uv(corner)) else {
                    continue;
                };
                let first = *uvs[*vertex as usize].get_or_insert(uv);
                if polygons.uvs[first as usize] != polygons.uvs[uv as usize] {
                    *vertex = *copies.entry((*vertex, uv)).or_insert_with(|| {
                        sources.push(*vertex);
                        uvs.push(Some(uv));
                        sources.len() as u32 - 1
                    });
                }
            }
        }
        Self {
            sources,
            uvs,
            triangles,
        }
    }
}
