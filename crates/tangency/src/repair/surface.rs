use super::{Numbered, signed_volume, sorted};
use crate::locate::corners;

/// A triangle is flat if its height is below this share of its longest side: the rounding of a
/// file in single precision.
const FLAT: f64 = 1e-6;

/// Flat triangles that lie against each other are mended one layer at a time.
const MAX_LAYERS: usize = 64;

pub(crate) type Surface = Numbered<3>;

/// One side of one triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Side {
    /// In rising order.
    pub(crate) ends: [u32; 2],
    pub(crate) triangle: u32,
    /// Whether the triangle runs from the lower end to the higher.
    rising: bool,
}

/// The sides of all triangles, with those on one edge next to each other.
pub(crate) struct EdgeTable(Vec<Side>);

impl EdgeTable {
    pub(crate) fn new(triangles: &[[u32; 3]]) -> Self {
        let sides = (0..).zip(triangles).flat_map(|(triangle, &corners)| {
            sides(corners).map(|[a, b]| Side {
                ends: sorted([a, b]),
                triangle,
                rising: a < b,
            })
        });
        let mut sides: Vec<Side> = sides.collect();
        sides.sort_unstable();
        Self(sides)
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = &[Side]> {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }

    /// Whether there are triangles, and no edge at which the surface ends.
    pub(crate) fn is_closed(&self) -> bool {
        !self.0.is_empty() && self.edges().all(|sides| sides.len() % 2 == 0)
    }

    fn on(&self, edge: [u32; 2]) -> &[Side] {
        let ends = sorted(edge);
        let from = &self.0[self.0.partition_point(|side| side.ends < ends)..];
        &from[..from.partition_point(|side| side.ends == ends)]
    }
}

fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// If the triangle is flat, its corners turned so that the longest side comes first.
fn flat(positions: &[[f64; 3]], [a, b, c]: [u32; 3]) -> Option<[u32; 3]> {
    let base = |triangle: [u32; 3]| {
        let [a, b, _] = corners(positions, triangle);
        a.distance_squared(b)
    };
    let turned = [[a, b, c], [b, c, a], [c, a, b]]
        .into_iter()
        .max_by(|&s, &t| base(s).total_cmp(&base(t)))?;
    let [a, b, c] = corners(positions, turned);
    ((b - a).cross(c - a).length() <= FLAT * base(turned)).then_some(turned)
}

impl Surface {
    /// Makes every repair. For each, returns the defect, what was done, and the triangles' numbers
    /// in the file. With `encloses`, flush parts keep the faces that they share.
    pub(crate) fn mend(
        &mut self,
        positions: &[[f64; 3]],
        encloses: bool,
    ) -> [(&'static str, &'static str, Vec<u32>); 4] {
        [
            (
                "faces with a repeated corner",
                "removed",
                self.remove_collapsed(),
            ),
            (
                "duplicate faces",
                "removed",
                self.remove_spare_faces(encloses),
            ),
            ("faces without area", "removed", self.remove_flat(positions)),
            (
                "faces wound against their neighbours",
                "turned",
                self.unify_winding(),
            ),
        ]
    }

    fn remove_spare_faces(&mut self, encloses: bool) -> Vec<u32> {
        let (before, removed) = (self.clone(), self.remove_duplicates());
        let is_closed = |surface: &Self| EdgeTable::new(&surface.cells).is_closed();
        if encloses && !removed.is_empty() && is_closed(&before) && !is_closed(self) {
            *self = before;
            return Vec::new();
        }
        removed
    }

    /// Removes triangles without area. The neighbours across a flat triangle's longest side are
    /// split at its middle corner, so that no crack opens.
    fn remove_flat(&mut self, positions: &[[f64; 3]]) -> Vec<u32> {
        let is_flat = |triangle| flat(positions, triangle).is_some();
        let found = self
            .cells
            .iter()
            .zip(&self.origins)
            .filter(|&(&triangle, _)| is_flat(triangle));
        let found: Vec<u32> = found.map(|(_, &origin)| origin).collect();
        for _ in 0..MAX_LAYERS.min(found.len()) {
            if !self.absorb_flat_layer(positions) {
                break;
            }
        }
        self.remove(|_, triangle| is_flat(triangle));
        found
    }

    fn absorb_flat_layer(&mut self, positions: &[[f64; 3]]) -> bool {
        let (table, count) = (EdgeTable::new(&self.cells), self.cells.len());
        let (mut changed, mut absorbed) = (vec![false; count], vec![false; count]);
        for index in 0..count {
            let Some([a, b, middle]) = flat(positions, self.cells[index]) else {
                continue;
            };
            let around = table.on([a, b]).iter().map(|side| side.triangle as usize);
            let neighbours: Vec<usize> = around.filter(|&other| other != index).collect();
            let usable =
                |&other: &usize| !changed[other] && flat(positions, self.cells[other]).is_none();
            if changed[index] || !neighbours.iter().all(usable) {
                continue;
            }
            for other in neighbours {
                let half = |end| {
                    self.cells[other].map(|vertex| if vertex == end { middle } else { vertex })
                };
                let (first, second) = (half(a), half(b));
                self.cells[other] = first;
                self.cells.push(second);
                self.origins.push(self.origins[other]);
                changed[other] = true;
            }
            absorbed[index] = true;
        }
        !self
            .remove(|index, _| index < count && absorbed[index])
            .is_empty()
    }

    /// Winds each connected piece the way most of its triangles are, and returns those turned over.
    fn unify_winding(&mut self) -> Vec<u32> {
        let table = EdgeTable::new(&self.cells);
        let mut against: Vec<Option<bool>> = vec![None; self.cells.len()];
        let mut turned = Vec::new();
        for seed in 0..self.cells.len() {
            if against[seed].is_none() {
                let piece = self.flood(&table, seed, &mut against);
                let (odd, even): (Vec<_>, Vec<_>) =
                    piece.into_iter().partition(|&t| against[t] == Some(true));
                turned.extend(if odd.len() <= even.len() { odd } else { even });
            }
        }
        turned.sort_unstable();
        turned
            .iter()
            .for_each(|&triangle| self.cells[triangle].swap(1, 2));
        turned
            .into_iter()
            .map(|triangle| self.origins[triangle])
            .collect()
    }

    /// The triangles joined to `seed`, each marked with whether it is wound against it.
    fn flood(&self, table: &EdgeTable, seed: usize, against: &mut [Option<bool>]) -> Vec<usize> {
        against[seed] = Some(false);
        let (mut piece, mut next) = (vec![seed], 0);
        while let Some(&triangle) = piece.get(next) {
            for edge in sides(self.cells[triangle]) {
                let [first, second] = table.on(edge) else {
                    continue;
                };
                let other = first.triangle as usize + second.triangle as usize - triangle;
                if against[other].is_none() {
                    against[other] =
                        against[triangle].map(|own| own ^ (first.rising == second.rising));
                    piece.push(other);
                }
            }
            next += 1;
        }
        piece
    }
}

/// The signed volume inside a closed surface.
pub(crate) fn enclosed(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> f64 {
    let Some(&[apex, ..]) = triangles.first() else {
        return 0.0;
    };
    triangles
        .iter()
        .map(|&[a, b, c]| signed_volume(positions, [apex, a, b, c]))
        .sum()
}
