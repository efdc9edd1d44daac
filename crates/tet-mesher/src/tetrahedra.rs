//! A tetrahedral mesh with neighbours. Its one edit replaces some cells by a cone from one vertex.

use glam::DVec3;

use crate::mesh::Mesh;
use crate::quality::quality;

/// No cell or vertex.
pub(crate) const NONE: u32 = u32::MAX;
/// The face opposite each corner, counter-clockwise from inside.
const FACES: [[usize; 3]; 4] = [[1, 3, 2], [0, 2, 3], [0, 3, 1], [0, 1, 2]];

/// A face of a cell or of a cavity.
#[derive(Clone, Copy)]
pub(crate) struct Wall {
    /// Counter-clockwise from inside.
    pub(crate) corners: [u32; 3],
    /// The cell behind it; none on the boundary.
    pub(crate) outside: u32,
    /// It is on the boundary and in a plane with the apex, whose new faces will cover it.
    pub(crate) level: bool,
}

/// An edge of a wall, as the wall's index and the corner opposite.
pub(crate) type Seam = (usize, usize);

#[derive(Default)]
pub(crate) struct Tetrahedra {
    pub(crate) points: Vec<DVec3>,
    /// How many of the points must stay where they are.
    pub(crate) given: usize,
    /// Of positive volume, or starting with [`NONE`] if free.
    pub(crate) cells: Vec<[u32; 4]>,
    /// The cell behind the face opposite each corner.
    across: Vec<[u32; 4]>,
    /// A cell at each vertex.
    pub(crate) at_vertex: Vec<u32>,
    free: Vec<u32>,
    /// A cell is marked if its entry equals `stamp`.
    marks: Vec<u32>,
    stamp: u32,
    /// Pairs of wall edges, from the last [`Self::can_replace`].
    pub(crate) seams: Vec<[Seam; 2]>,
    sorted: Vec<(u64, u32)>,
}

impl Tetrahedra {
    pub(crate) fn add_point(&mut self, point: DVec3) -> u32 {
        self.points.push(point);
        self.at_vertex.push(NONE);
        self.points.len() as u32 - 1
    }

    pub(crate) fn add_cell(&mut self, corners: [u32; 4]) -> u32 {
        let cell = self.free.pop().unwrap_or_else(|| {
            self.cells.push(corners);
            self.across.push([NONE; 4]);
            self.marks.push(0);
            self.cells.len() as u32 - 1
        });
        (self.cells[cell as usize], self.across[cell as usize]) = (corners, [NONE; 4]);
        corners
            .iter()
            .for_each(|&vertex| self.at_vertex[vertex as usize] = cell);
        cell
    }

    /// Its faces become boundary.
    pub(crate) fn remove_cell(&mut self, cell: u32) {
        for wall in self.walls(cell) {
            self.attach(&wall, NONE);
        }
        self.release(cell);
    }

    fn release(&mut self, cell: u32) {
        self.cells[cell as usize][0] = NONE;
        self.free.push(cell);
    }

    /// Tells the cell behind `wall` which cell is now in front of it.
    fn attach(&mut self, wall: &Wall, cell: u32) {
        if let Some(corners) = self.cells.get(wall.outside as usize)
            && let Some(face) = corners
                .iter()
                .position(|corner| !wall.corners.contains(corner))
        {
            self.across[wall.outside as usize][face] = cell;
        }
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = u32> {
        (0..self.cells.len() as u32).filter(|&cell| self.cells[cell as usize][0] != NONE)
    }

    #[inline]
    pub(crate) fn place<const N: usize>(&self, vertices: [u32; N]) -> [DVec3; N] {
        std::array::from_fn(|index| self.points[vertices[index] as usize])
    }

    #[inline]
    pub(crate) fn corners(&self, cell: u32) -> [DVec3; 4] {
        self.place(self.cells[cell as usize])
    }

    pub(crate) fn quality(&self, cell: u32) -> f64 {
        let [a, b, c, d] = self.corners(cell);
        quality([a, b, c], d)
    }

    pub(crate) fn worst_quality(&self) -> f64 {
        self.live()
            .map(|cell| self.quality(cell))
            .fold(1.0, f64::min)
    }

    /// The face opposite each corner.
    #[inline]
    pub(crate) fn walls(&self, cell: u32) -> [Wall; 4] {
        let (corners, across) = (self.cells[cell as usize], self.across[cell as usize]);
        let wall = |face: usize| {
            let [a, b, c] = FACES[face];
            Wall {
                corners: [corners[a], corners[b], corners[c]],
                outside: across[face],
                level: false,
            }
        };
        [wall(0), wall(1), wall(2), wall(3)]
    }

    pub(crate) fn unmark_all(&mut self) {
        self.stamp += 1;
    }

    /// Returns whether `cell` exists and was not marked before.
    #[inline]
    pub(crate) fn mark(&mut self, cell: u32) -> bool {
        self.marks
            .get_mut(cell as usize)
            .is_some_and(|mark| std::mem::replace(mark, self.stamp) != self.stamp)
    }

    #[inline]
    pub(crate) fn is_marked(&self, cell: u32) -> bool {
        self.marks.get(cell as usize) == Some(&self.stamp)
    }

    /// Replaces `cells` by those around `vertex`, of which `start` is one.
    pub(crate) fn star(&mut self, vertex: u32, start: u32, cells: &mut Vec<u32>) {
        self.unmark_all();
        self.mark(start);
        cells.clear();
        cells.push(start);
        let mut next = 0;
        while let Some(&cell) = cells.get(next) {
            for (corner, other) in self.cells[cell as usize]
                .into_iter()
                .zip(self.across[cell as usize])
            {
                if corner != vertex && self.mark(other) {
                    cells.push(other);
                }
            }
            next += 1;
        }
    }

    /// Whether a cone from `apex` over the `walls` of `cavity` would fit its neighbours and keep
    /// every vertex below `keep`. The caller answers for the volumes being positive.
    pub(crate) fn can_replace(
        &mut self,
        cavity: &[u32],
        walls: &[Wall],
        apex: u32,
        keep: usize,
    ) -> bool {
        self.sorted.clear();
        for (index, wall) in (0..).zip(walls) {
            let has_apex = wall.corners.contains(&apex);
            for corner in (0..3).filter(|&corner| !has_apex || wall.corners[corner] == apex) {
                let (from, to) = (
                    wall.corners[(corner + 1) % 3],
                    wall.corners[(corner + 2) % 3],
                );
                self.sorted.push((
                    u64::from(from.min(to)) << 32 | u64::from(from.max(to)),
                    4 * index + corner as u32,
                ));
            }
        }
        self.sorted.sort_unstable();
        self.seams.clear();
        let is_base = |wall: &Wall| !wall.level && !wall.corners.contains(&apex);
        for run in self.sorted.chunk_by(|a, b| a.0 == b.0) {
            let &[(_, first), (_, second)] = run else {
                return false;
            };
            let [first, second] =
                [first, second].map(|code| (code as usize / 4, code as usize % 4));
            let (a, b) = (&walls[first.0], &walls[second.0]);
            match (is_base(a), is_base(b)) {
                (true, _) => self.seams.push([first, second]),
                (false, true) => self.seams.push([second, first]),
                (false, false) if a.outside == NONE && b.outside == NONE => {}
                (false, false) => return false,
            }
        }
        let stays = |&vertex: &u32| {
            vertex as usize >= keep
                || vertex == apex
                || walls
                    .iter()
                    .any(|wall| wall.corners.contains(&vertex) && is_base(wall))
        };
        !self.seams.is_empty()
            && cavity
                .iter()
                .all(|&cell| self.cells[cell as usize].iter().all(stays))
    }

    /// Does what [`Self::can_replace`] has just allowed.
    pub(crate) fn replace(&mut self, cavity: &[u32], walls: &[Wall], apex: u32) {
        cavity.iter().for_each(|&cell| self.release(cell));
        let mut cones = Vec::with_capacity(walls.len());
        for wall @ &Wall {
            corners: [a, b, c],
            outside,
            level,
        } in walls
        {
            let is_base = !level && !wall.corners.contains(&apex);
            let cell = if is_base {
                self.add_cell([a, b, c, apex])
            } else {
                NONE
            };
            if is_base {
                self.across[cell as usize][3] = outside;
                self.attach(wall, cell);
            }
            cones.push(cell);
        }
        for index in 0..self.seams.len() {
            let [(base, face), (other, other_face)] = self.seams[index];
            let cell = cones[base];
            if cones[other] == NONE {
                self.across[cell as usize][face] = walls[other].outside;
                self.attach(&walls[other], cell);
            } else {
                self.across[cell as usize][face] = cones[other];
                self.across[cones[other] as usize][other_face] = cell;
            }
        }
    }

    /// With the given points, and the others that are in use.
    pub(crate) fn to_mesh(&self) -> Mesh {
        let mut used: Vec<_> = (0..self.points.len())
            .map(|vertex| vertex < self.given)
            .collect();
        self.live()
            .flat_map(|cell| self.cells[cell as usize])
            .for_each(|vertex| used[vertex as usize] = true);
        let (mut mesh, mut numbers) = (Mesh::default(), Vec::new());
        for (&point, used) in self.points.iter().zip(used) {
            numbers.push(mesh.positions.len() as u32);
            mesh.positions.extend(used.then_some(point.to_array()));
        }
        let number = |vertex: u32| numbers[vertex as usize];
        for cell in self.live() {
            mesh.tetrahedra.push(self.cells[cell as usize].map(number));
            let outer = self
                .walls(cell)
                .into_iter()
                .filter(|wall| wall.outside == NONE);
            mesh.triangles.extend(outer.map(
                |Wall {
                     corners: [a, b, c], ..
                 }| [a, c, b].map(number),
            ));
        }
        // Cells that share vertices end up near each other in memory.
        mesh.tetrahedra
            .sort_by_key(|cell| cell.iter().copied().min());
        mesh
    }
}
