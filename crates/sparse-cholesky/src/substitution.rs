//! Forward and backward substitution with a multifrontal factor, parallel over subtrees.

use fearless_simd::{Level, dispatch};

use crate::aligned::LINE;
use crate::fronts::{Fronts, join_if};

/// What a factor is stored in.
pub(crate) trait Number: Copy + Into<f64> + Sync {}
impl Number for f32 {}
impl Number for f64 {}

/// The vectors of a solve, kept so that the next one does not allocate.
#[derive(Default)]
pub(crate) struct Workspace {
    unknowns: Vec<[f64; 3]>,
    borders: Vec<f64>,
}

impl Workspace {
    /// `vector ← L⁻ᵀ L⁻¹ vector`, on the vertices that `fronts` cover.
    pub(crate) fn solve<T: Number>(
        &mut self,
        fronts: &Fronts,
        factor: &[T],
        vector: &mut [[f64; 3]],
    ) {
        let order = fronts.tree.vertices.items();
        self.unknowns.clear();
        self.unknowns
            .extend(order.iter().map(|&vertex| vector[vertex as usize]));
        self.borders.resize(3 * fronts.borders.items().len(), 0.0);
        let substitution = Substitution {
            fronts,
            factor,
            level: Level::new(),
        };
        let (root, unknowns) = (fronts.tree.root(), self.unknowns.as_flattened_mut());
        substitution.forward(root, unknowns, &mut self.borders);
        substitution.backward(root, unknowns, &mut self.borders);
        for (&vertex, &solved) in order.iter().zip(&self.unknowns) {
            vector[vertex as usize] = solved;
        }
    }
}

/// Each supernode has its own unknowns, and a private copy of those of its border.
struct Substitution<'a, T> {
    fronts: &'a Fronts,
    factor: &'a [T],
    level: Level,
}

type Pieces<'a> = [&'a mut [f64]; 3];

impl<T: Number> Substitution<'_, T> {
    fn divide<'a>(
        &self,
        node: usize,
        unknowns: &'a mut [f64],
        borders: &'a mut [f64],
    ) -> [Pieces<'a>; 2] {
        let fronts = self.fronts;
        [
            fronts.divide(node, unknowns, |node| {
                3 * fronts.tree.vertices.starts()[node]
            }),
            fronts.divide(node, borders, |node| 3 * fronts.borders.starts()[node]),
        ]
    }

    /// Calls `visit(the child's copy, the parent's value)` for the border of `child`, which ends
    /// `borders`.
    fn exchange(
        &self,
        child: usize,
        borders: &mut [f64],
        [own, border]: [&mut [f64]; 2],
        visit: impl Fn(&mut f64, &mut f64),
    ) {
        let start = borders.len() - self.fronts.shape(child).1;
        for run in &self.fronts.runs[child] {
            let parent = match run.to.checked_sub(own.len()) {
                Some(to) => &mut border[to..],
                None => &mut own[run.to..],
            };
            let copy = &mut borders[start + run.from..][..run.len];
            copy.iter_mut()
                .zip(parent)
                .for_each(|(copy, value)| visit(copy, value));
        }
    }

    fn forward(&self, node: usize, unknowns: &mut [f64], borders: &mut [f64]) {
        let [[x_a, x_b, own], [y_a, y_b, border]] = self.divide(node, unknowns, borders);
        border.fill(0.0);
        if let Some([a, b]) = self.fronts.tree.children(node) {
            let parallel = self.fronts.is_large(node);
            join_if(
                parallel,
                || self.forward(a, x_a, y_a),
                || self.forward(b, x_b, y_b),
            );
            self.exchange(a, y_a, [own, border], |copy, value| *value += *copy);
            self.exchange(b, y_b, [own, border], |copy, value| *value += *copy);
        }
        let panel = &self.factor[self.fronts.offsets[node]..];
        dispatch!(self.level, _ => eliminate(panel, own, border));
    }

    fn backward(&self, node: usize, unknowns: &mut [f64], borders: &mut [f64]) {
        let [[x_a, x_b, own], [y_a, y_b, border]] = self.divide(node, unknowns, borders);
        let panel = &self.factor[self.fronts.offsets[node]..];
        dispatch!(self.level, _ => substitute(panel, own, border));
        if let Some([a, b]) = self.fronts.tree.children(node) {
            self.exchange(a, y_a, [own, border], |copy, value| *copy = *value);
            self.exchange(b, y_b, [own, border], |copy, value| *copy = *value);
            let parallel = self.fronts.is_large(node);
            join_if(
                parallel,
                || self.backward(a, x_a, y_a),
                || self.backward(b, x_b, y_b),
            );
        }
    }
}

/// The three columns of the vertex whose first coordinate is `k`.
#[inline(always)]
fn columns<T>(panel: &[T], height: usize, k: usize) -> [&[T]; 3] {
    [
        &panel[k * height..][..height],
        &panel[(k + 1) * height..][..height],
        &panel[(k + 2) * height..][..height],
    ]
}

/// `own ← L⁻¹ own`, then `border −= B own`, for the panel `[L; B]`.
#[inline(always)]
fn eliminate<T: Number>(panel: &[T], own: &mut [f64], border: &mut [f64]) {
    let count = own.len();
    for k in (0..count).step_by(3) {
        let [a, b, c] = columns(panel, count + border.len(), k);
        let x = own[k] / a[k].into();
        let y = (own[k + 1] - a[k + 1].into() * x) / b[k + 1].into();
        let z = (own[k + 2] - a[k + 2].into() * x - b[k + 2].into() * y) / c[k + 2].into();
        own[k..k + 3].copy_from_slice(&[x, y, z]);
        for (values, row) in [(&mut own[k + 3..], k + 3), (&mut *border, count)] {
            for (((value, &a), &b), &c) in values
                .iter_mut()
                .zip(&a[row..])
                .zip(&b[row..])
                .zip(&c[row..])
            {
                *value -= a.into() * x + b.into() * y + c.into() * z;
            }
        }
    }
}

/// `own ← L⁻ᵀ (own − Bᵀ border)`.
#[inline(always)]
fn substitute<T: Number>(panel: &[T], own: &mut [f64], border: &[f64]) {
    let count = own.len();
    for k in (0..count).step_by(3).rev() {
        let [a, b, c] = columns(panel, count + border.len(), k);
        let mut rest = [own[k], own[k + 1], own[k + 2]];
        for (rest, column) in rest.iter_mut().zip([a, b, c]) {
            *rest -= dot(&column[k + 3..count], &own[k + 3..]) + dot(&column[count..], border);
        }
        let z = rest[2] / c[k + 2].into();
        let y = (rest[1] - b[k + 2].into() * z) / b[k + 1].into();
        let x = (rest[0] - a[k + 1].into() * y - a[k + 2].into() * z) / a[k].into();
        own[k..k + 3].copy_from_slice(&[x, y, z]);
    }
}

#[inline(always)]
fn dot<T: Number>(a: &[T], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LINE>(), b.as_chunks::<LINE>());
    let mut sums = [0.0; LINE];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LINE {
            sums[lane] += a[lane].into() * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, b)| a.into() * b).sum();
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7])) + rest
}
