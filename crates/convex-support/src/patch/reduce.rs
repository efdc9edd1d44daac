//! The corners of a convex polygon that enclose the most area.
//!
//! With one corner fixed as the root, the area is a sum over a fan of triangles, which dynamic
//! programming maximises. Two optimal polygons interleave (Boyce, Dobkin, Drysdale and Guibas
//! 1985), so only the roots on one side of the first solution need trying.

use std::ops::Range;

use glam::DVec2;

#[derive(Clone, Debug, Default)]
pub(super) struct Reducer {
    /// From the root to each corner, going round.
    spokes: Vec<DVec2>,
    /// `rows[r][s]` is the best fan whose `r + 1`-th spoke is corner `r + 1 + s`.
    table: Vec<Fan>,
    best: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Fan {
    twice_area: f64,
    /// The column of the spoke before the last.
    previous: usize,
}

impl Reducer {
    /// The ascending indices of the best `count` corners, for `3 <= count < polygon.len()`.
    pub(super) fn largest_polygon(&mut self, polygon: &[DVec2], count: usize) -> &[usize] {
        let mut most = self.try_root(polygon, count, 0, f64::NEG_INFINITY);
        let sides = self.best.windows(2).map(|side| side[0]..side[1] + 1);
        for root in sides.min_by_key(Range::len).unwrap_or(0..0) {
            most = self.try_root(polygon, count, root, most);
        }
        &self.best
    }

    /// Keeps the best polygon through `root` if it beats `most`, and returns the larger area, doubled.
    fn try_root(&mut self, polygon: &[DVec2], count: usize, root: usize, most: f64) -> f64 {
        let round = polygon[root..].iter().chain(&polygon[..root]);
        self.spokes.clear();
        self.spokes
            .extend(round.map(|&corner| corner - polygon[root]));
        let width = polygon.len() - count + 1;
        self.table.clear();
        self.table.resize((count - 1) * width, Fan::default());
        for row in 1..count - 1 {
            let (above, below) = self.table[(row - 1) * width..].split_at_mut(width);
            extend_fans(&self.spokes[row..], above, below, 0..width, 0..width);
        }
        let last = self.table[(count - 2) * width..]
            .iter()
            .map(|fan| fan.twice_area);
        let (mut column, area) = last.enumerate().fold((0, f64::NEG_INFINITY), higher);
        if area <= most {
            return most;
        }
        self.best.clear();
        self.best.push(root);
        for row in (0..count - 1).rev() {
            self.best.push((root + row + 1 + column) % polygon.len());
            column = self.table[row * width + column].previous;
        }
        self.best.sort_unstable();
        area
    }
}

/// Fills `columns` of the row `below`. The best previous spoke never moves back as the last one
/// moves on, so each column halves the `choices` of the others.
fn extend_fans(
    spokes: &[DVec2],
    above: &[Fan],
    below: &mut [Fan],
    columns: Range<usize>,
    choices: Range<usize>,
) {
    if columns.is_empty() {
        return;
    }
    let middle = columns.start.midpoint(columns.end);
    let (previous, twice_area) = (choices.start..choices.end.min(middle + 1))
        .map(|choice| {
            (
                choice,
                above[choice].twice_area + spokes[choice].perp_dot(spokes[middle + 1]),
            )
        })
        .fold((choices.start, f64::NEG_INFINITY), higher);
    below[middle] = Fan {
        twice_area,
        previous,
    };
    extend_fans(
        spokes,
        above,
        below,
        columns.start..middle,
        choices.start..previous + 1,
    );
    extend_fans(
        spokes,
        above,
        below,
        middle + 1..columns.end,
        previous..choices.end,
    );
}

#[inline]
fn higher<T>(best: (T, f64), next: (T, f64)) -> (T, f64) {
    if next.1 > best.1 { next } else { best }
}

/// Ascending indices.
pub(super) fn furthest_pair(polygon: &[DVec2]) -> [usize; 2] {
    let pairs = (0..polygon.len()).flat_map(|j| (0..j).map(move |i| [i, j]));
    let measured = pairs.map(|[i, j]| ([i, j], polygon[i].distance_squared(polygon[j])));
    measured.fold(([0, 1], 0.0), higher).0
}
