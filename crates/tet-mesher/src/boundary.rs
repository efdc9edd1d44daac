//! The boundary of the solid that a closed surface stands for.

use glam::DVec3;

use crate::cluster::Cluster;
use crate::error::{MeshError, not_negative};
use crate::mend;
use crate::mesh::{Mesh, area_vector};
use crate::nesting::Nesting;
use crate::patchwork::{Face, Patchwork};
use crate::pieces::Pieces;
use crate::surface::Surface;

/// Pieces that meet swell by at least this share of their size, and rounding by at most the next.
const LEAST_SWELLING: f64 = 1e-6;
const MOST_ROUNDING: f64 = 1e-4;

/// A surface with material on just one side of each triangle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Boundary {
    /// The given vertices come first, in their order and place, even if they are buried and no
    /// triangle uses them. Triangles are counter-clockwise from outside the material.
    pub mesh: Mesh,
    /// For each triangle, the given one that it comes from.
    pub origins: Vec<u32>,
    /// Whether parts met, so that triangles were cut or left out. Otherwise they are only turned.
    pub is_united: bool,
}

/// The boundary of the solid that closed surfaces stand for, however they are wound.
///
/// A surface inside another bounds a cavity, and one inside that is solid again. Surfaces that
/// cross or touch are their union, and one that crosses itself holds what it winds round. Parts
/// touch if they are within `rounding` of each other, in metres.
///
/// # Errors
/// Fails if a position or a corner is invalid, or if the surface is open or encloses no volume.
pub fn boundary(
    positions: &[[f64; 3]],
    triangles: &[[u32; 3]],
    rounding: f64,
) -> Result<Boundary, MeshError> {
    let given = Mesh::given(positions, triangles)?;
    Surface::new(&given)?;
    let mut united = United::new(&given, not_negative("rounding", rounding)?, 1.0)?;
    let tolerance = united.tolerance;
    mend::thicken_necks(&mut united.skin, tolerance, |_| 2.0 * tolerance)?;
    let (mesh, faces) = united.to_mesh();
    Ok(Boundary {
        mesh,
        origins: faces.iter().map(|face| face.origin).collect(),
        is_united: tolerance > 0.0 || faces.len() != triangles.len(),
    })
}

/// A boundary that can still be edited.
pub(crate) struct United {
    pub(crate) skin: Patchwork,
    /// For the first points, the given one that each is a copy of, or else itself.
    originals: Vec<u32>,
    pub(crate) given: usize,
    /// The length below which the shape means nothing; 0 if no pieces meet.
    pub(crate) tolerance: f64,
}

impl United {
    /// Pieces that meet swell by `coarseness` times the least that will do.
    pub(crate) fn new(given: &Mesh, rounding: f64, coarseness: f64) -> Result<Self, MeshError> {
        let pieces = Pieces::of(given)?;
        let mut nesting = Nesting::of(&pieces, rounding)?;
        let depth = |size: f64| {
            coarseness * (2.0 * rounding).clamp(LEAST_SWELLING * size, MOST_ROUNDING * size)
        };
        let (mut points, mut clusters, mut lone) = (pieces.points.clone(), Vec::new(), Vec::new());
        for cluster in nesting.clusters() {
            match nesting.met[cluster[0] as usize].is_empty() {
                true => lone.push(cluster[0]),
                false => clusters.push(Cluster::cut(
                    &pieces,
                    &cluster,
                    &nesting,
                    depth,
                    &mut points,
                )?),
            }
        }
        // A piece that only several others hide together may be a dowel or a cavity. Its winding tells.
        let buried: Vec<_> = clusters
            .iter()
            .flat_map(|cluster| cluster.buried(&nesting))
            .collect();
        for piece in buried
            .into_iter()
            .filter(|&piece| pieces.inward[piece as usize])
        {
            let met = &nesting.met[piece as usize];
            let is_outward = |&other: &u32| other == piece || !pieces.inward[other as usize];
            if nesting.around[piece as usize].is_empty() && met.iter().all(is_outward) {
                nesting.bury(piece);
            }
        }
        let mut skin = Patchwork::new(points);
        for piece in lone {
            whole_faces(&pieces, piece, &nesting).for_each(|face| skin.add(face));
        }
        for cluster in &clusters {
            let first = skin.faces.len();
            cluster
                .boundary(&nesting)
                .into_iter()
                .for_each(|face| skin.add(face));
            mend::run(&mut skin, first, given.positions.len(), cluster.tolerance);
        }
        if !skin.is_live.contains(&true) {
            return Err(MeshError::no_volume());
        }
        Ok(Self {
            skin,
            originals: pieces.originals,
            given: given.positions.len(),
            tolerance: clusters
                .iter()
                .map(|cluster| cluster.tolerance)
                .fold(0.0, f64::max),
        })
    }

    /// The given vertices and the others that are in use, with the faces in the given order.
    pub(crate) fn to_mesh(&self) -> (Mesh, Vec<Face>) {
        let skin = &self.skin;
        let mut faces: Vec<_> = skin
            .live_from(0)
            .iter()
            .map(|&face| *skin.face(face))
            .collect();
        faces.sort_by_key(|face| face.origin);
        let mut taken: Vec<_> = (0..self.given as u32)
            .map(|vertex| !skin.star(vertex).is_empty())
            .collect();
        let mut points: Vec<DVec3> = skin.points[..self.given].to_vec();
        let mut numbers: Vec<_> = (0..skin.points.len() as u32).collect();
        for vertex in
            (self.given..skin.points.len()).filter(|&vertex| !skin.star(vertex as u32).is_empty())
        {
            let original = self
                .originals
                .get(vertex)
                .map_or(vertex, |&original| original as usize);
            numbers[vertex] =
                if original < self.given && !std::mem::replace(&mut taken[original], true) {
                    original as u32
                } else {
                    points.push(skin.points[vertex]);
                    points.len() as u32 - 1
                };
        }
        let triangles = faces
            .iter()
            .map(|face| face.corners.map(|corner| numbers[corner as usize]));
        (
            Mesh::surface(bytemuck::cast_vec(points), triangles.collect()),
            faces,
        )
    }

    /// Flips and splits edges as a fill would, until none exceeds `spacing`.
    pub(crate) fn refine(&mut self, spacing: f64, flatness: f64) -> Result<(), MeshError> {
        let (mesh, faces) = self.to_mesh();
        let mut surface = Surface::new(&mesh)?;
        surface.flatness = flatness;
        surface.check_room(spacing)?;
        surface.flip_flat_edges();
        surface.refine(spacing)?;
        (self.skin, self.originals) = (Patchwork::new(surface.points), Vec::new());
        for (corners, origin) in surface.triangles.into_iter().zip(surface.origins) {
            self.skin.add(Face {
                corners,
                ..faces[origin as usize]
            });
        }
        Ok(())
    }
}

/// The faces of a piece that meets nothing; none if the material is the same on both sides.
fn whole_faces(pieces: &Pieces, piece: u32, nesting: &Nesting) -> impl Iterator<Item = Face> {
    let mut around: Vec<_> = nesting.around[piece as usize].iter().copied().collect();
    let in_front = nesting.is_solid(&around);
    around.push(piece);
    let is_wall = nesting.is_solid(&around) != in_front;
    let members = pieces.members[piece as usize]
        .iter()
        .filter(move |_| is_wall);
    members.map(move |&triangle| {
        let face = Face {
            corners: pieces.triangles[triangle as usize],
            origin: pieces.origins[triangle as usize],
            normal: area_vector(pieces.corners(triangle)).normalize_or_zero(),
            is_cut: false,
        };
        if in_front { face.turned() } else { face }
    })
}
