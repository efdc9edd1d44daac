//! Generated meshes, centred on the origin.

use crate::error::{Problem, finite, positive, require};
use crate::mesh::{Mesh, upright};

/// A generated mesh has at most this many cells.
const MAX_CELLS: f64 = 2e7;

impl Mesh {
    /// A solid box, each of its `cells` cut into six tetrahedra. Vertices run along x first, then y.
    ///
    /// # Errors
    /// Fails unless all sizes and counts are positive, with at most 20 million cells.
    pub fn cuboid(size: [f64; 3], cells: [usize; 3]) -> Result<Self, Problem> {
        Self::graded_cuboid(size, cells, [0.0; 3], 1.0)
    }

    /// Like [`Self::cuboid`], with cells that grow geometrically away from the point `towards`:
    /// along each axis, the largest is about `ratio` times the smallest.
    ///
    /// # Errors
    /// As [`Self::cuboid`], and if `ratio` is below 1.
    pub fn graded_cuboid(
        size: [f64; 3],
        cells: [usize; 3],
        towards: [f64; 3],
        ratio: f64,
    ) -> Result<Self, Problem> {
        let [xs, ys, zs] = grid_lines(size, cells, towards, ratio)?;
        let mut mesh = Self::default();
        for &z in &zs {
            mesh.positions
                .extend(ys.iter().flat_map(|&y| xs.iter().map(move |&x| [x, y, z])));
        }
        let vertex = |[i, j, k]: [usize; 3]| (i + xs.len() * (j + ys.len() * k)) as u32;
        for index in 0..cells.iter().product() {
            let cell = [
                index % cells[0],
                index / cells[0] % cells[1],
                index / cells[0] / cells[1],
            ];
            // One tetrahedron for each way along the edges from one end of a diagonal to the other.
            // Neighbouring cells are mirror images, so that the mesh prefers no diagonal.
            for axes in [
                [0, 1, 2],
                [0, 2, 1],
                [1, 0, 2],
                [1, 2, 0],
                [2, 0, 1],
                [2, 1, 0],
            ] {
                let mut corner = cell.map(|i| i + i % 2);
                let mut corners = [vertex(corner); 4];
                for (next, axis) in corners[1..].iter_mut().zip(axes) {
                    corner[axis] = cell[axis] + 1 - cell[axis] % 2;
                    *next = vertex(corner);
                }
                mesh.tetrahedra.push(upright(&mesh.positions, corners));
            }
        }
        Ok(mesh)
    }

    /// A rectangle in the plane y = 0 that faces up, with alternating diagonals. `size` and `cells`
    /// are along x and z; vertices run along x first.
    ///
    /// # Errors
    /// As [`Self::cuboid`].
    pub fn sheet(size: [f64; 2], cells: [usize; 2]) -> Result<Self, Problem> {
        Self::graded_sheet(size, cells, [0.0; 2], 1.0)
    }

    /// Like [`Self::sheet`], graded as in [`Self::graded_cuboid`].
    ///
    /// # Errors
    /// As [`Self::graded_cuboid`].
    pub fn graded_sheet(
        size: [f64; 2],
        cells: [usize; 2],
        towards: [f64; 2],
        ratio: f64,
    ) -> Result<Self, Problem> {
        let [xs, zs] = grid_lines(size, cells, towards, ratio)?;
        let positions = zs
            .iter()
            .flat_map(|&z| xs.iter().map(move |&x| [x, 0.0, z]))
            .collect();
        let row = xs.len() as u32;
        let triangles = (0..cells[0] * cells[1]).flat_map(|index| {
            let (i, k) = ((index % cells[0]) as u32, (index / cells[0]) as u32);
            let [a, b, c, d] = [0, row, row + 1, 1].map(|offset| i + row * k + offset);
            if (i + k) % 2 == 0 {
                [[a, b, c], [a, c, d]]
            } else {
                [[a, b, d], [b, c, d]]
            }
        });
        Ok(Self::surface(positions, triangles.collect()))
    }

    /// A straight rod along x.
    ///
    /// # Errors
    /// As [`Self::cuboid`].
    pub fn line(length: f64, cells: usize) -> Result<Self, Problem> {
        Self::graded_line(length, cells, 0.0, 1.0)
    }

    /// Like [`Self::line`], graded as in [`Self::graded_cuboid`].
    ///
    /// # Errors
    /// As [`Self::graded_cuboid`].
    pub fn graded_line(
        length: f64,
        cells: usize,
        towards: f64,
        ratio: f64,
    ) -> Result<Self, Problem> {
        let [xs] = grid_lines([length], [cells], [towards], ratio)?;
        let segments = (0..cells as u32).map(|i| [i, i + 1]).collect();
        Ok(Self::curve(
            xs.into_iter().map(|x| [x, 0.0, 0.0]).collect(),
            segments,
        ))
    }
}

/// The coordinates of the grid along each axis.
fn grid_lines<const D: usize>(
    size: [f64; D],
    cells: [usize; D],
    towards: [f64; D],
    ratio: f64,
) -> Result<[Vec<f64>; D], Problem> {
    for (&length, &count) in size.iter().zip(&cells) {
        positive("size", length)?;
        require("cells", count as f64, count > 0, "at least 1")?;
    }
    let total = cells.iter().map(|&count| count as f64).product();
    require(
        "the number of cells",
        total,
        total <= MAX_CELLS,
        "at most 20 million",
    )?;
    require(
        "ratio",
        ratio,
        (1.0..=1e9).contains(&ratio),
        "from 1 to 1e9",
    )?;
    finite("towards", &towards)?;
    Ok(std::array::from_fn(|k| {
        graded_axis(size[k], cells[k], towards[k], ratio)
    }))
}

/// Even steps in `s = ln(1 + g |x − focus|)` make cells grow in proportion to their distance.
fn graded_axis(length: f64, cells: usize, focus: f64, ratio: f64) -> Vec<f64> {
    let half = length / 2.0;
    let focus = focus.clamp(-half, half);
    let growth = (ratio - 1.0) / (half + focus.abs());
    let stretched = |x: f64| (growth * (x - focus).abs()).ln_1p().copysign(x - focus);
    let (low, high) = (stretched(-half), stretched(half));
    let coordinate = |i: usize| {
        let fraction = i as f64 / cells as f64;
        if growth == 0.0 || i == 0 || i == cells {
            return length * (fraction - 0.5);
        }
        let s = low + fraction * (high - low);
        focus + (s.abs().exp_m1() / growth).copysign(s)
    };
    (0..=cells).map(coordinate).collect()
}
