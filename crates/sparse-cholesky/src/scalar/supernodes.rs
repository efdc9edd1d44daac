//! `L D Lᵀ` stored for substitution. A supernode is a run of columns with the same rows below
//! their diagonal block, so one indexed access to the vector serves them all.

use super::factorization::Entry;

/// Wider supernodes are cut, so that each width has an unrolled kernel that stays in registers.
const MOST_COLUMNS: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Supernode {
    first_column: u32,
    width: u32,
    /// The number of rows below the diagonal block.
    height: u32,
    first_row: usize,
    first_value: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Supernodes {
    supernodes: Vec<Supernode>,
    rows: Vec<u32>,
    /// Each supernode's part of `L` below the diagonal, row by row.
    values: Vec<f64>,
    inverse_pivots: Vec<f64>,
}

impl Supernodes {
    pub(super) fn new(columns: &[Vec<Entry>], inverse_pivots: Vec<f64>) -> Self {
        let mut factor = Self {
            inverse_pivots,
            ..Self::default()
        };
        // A column's other rows are all its parent's, so equal counts mean equal rows.
        let continues = |j: usize| {
            j < columns.len()
                && columns[j - 1].len() == columns[j].len() + 1
                && columns[j - 1][0].0 as usize == j
        };
        let mut first = 0;
        while first < columns.len() {
            let width = 1
                + (1..MOST_COLUMNS)
                    .take_while(|k| continues(first + k))
                    .count();
            let below = &columns[first + width - 1];
            factor.supernodes.push(Supernode {
                first_column: first as u32,
                width: width as u32,
                height: below.len() as u32,
                first_row: factor.rows.len(),
                first_value: factor.values.len(),
            });
            factor.rows.extend(below.iter().map(|entry| entry.0));
            for i in 1..width + below.len() {
                let row = (0..i.min(width)).map(|j| columns[first + j][i - j - 1].1);
                factor.values.extend(row);
            }
            first += width;
        }
        factor
    }

    /// `x ← L⁻ᵀ D⁻¹ L⁻¹ x`.
    pub(super) fn solve(&self, x: &mut [f64]) {
        for node in &self.supernodes {
            match node.width {
                1 => self.forward::<1>(node, x),
                2 => self.forward::<2>(node, x),
                3 => self.forward::<3>(node, x),
                _ => self.forward::<MOST_COLUMNS>(node, x),
            }
        }
        x.iter_mut()
            .zip(&self.inverse_pivots)
            .for_each(|(x, inverse)| *x *= inverse);
        for node in self.supernodes.iter().rev() {
            match node.width {
                1 => self.backward::<1>(node, x),
                2 => self.backward::<2>(node, x),
                3 => self.backward::<3>(node, x),
                _ => self.backward::<MOST_COLUMNS>(node, x),
            }
        }
    }

    /// The strict triangle of the diagonal block, then the rows below it and their values.
    #[inline(always)]
    fn parts<const W: usize>(&self, node: &Supernode) -> (&[f64], &[u32], &[[f64; W]]) {
        let (height, triangle) = (node.height as usize, W * (W - 1) / 2);
        let values = &self.values[node.first_value..node.first_value + triangle + height * W];
        let (triangle, below) = values.split_at(triangle);
        let rows = &self.rows[node.first_row..node.first_row + height];
        (triangle, rows, below.as_chunks().0)
    }

    #[inline(always)]
    fn forward<const W: usize>(&self, node: &Supernode, x: &mut [f64]) {
        let (triangle, rows, below) = self.parts::<W>(node);
        let place = &mut x[node.first_column as usize..node.first_column as usize + W];
        let mut own: [f64; W] = std::array::from_fn(|j| place[j]);
        for i in 1..W {
            for j in 0..i {
                own[i] -= triangle[i * (i - 1) / 2 + j] * own[j];
            }
        }
        place.copy_from_slice(&own);
        for (&row, values) in rows.iter().zip(below) {
            x[row as usize] -= (1..W).fold(values[0] * own[0], |sum, j| sum + values[j] * own[j]);
        }
    }

    #[inline(always)]
    fn backward<const W: usize>(&self, node: &Supernode, x: &mut [f64]) {
        let (triangle, rows, below) = self.parts::<W>(node);
        let columns = node.first_column as usize..node.first_column as usize + W;
        let place = &x[columns.clone()];
        let mut own: [f64; W] = std::array::from_fn(|j| place[j]);
        // The nearest rows come last, since they have only just been solved.
        for (&row, values) in rows.iter().zip(below).rev() {
            let known = x[row as usize];
            (0..W).for_each(|j| own[j] -= values[j] * known);
        }
        for i in (1..W).rev() {
            for j in 0..i {
                own[j] -= triangle[i * (i - 1) / 2 + j] * own[i];
            }
        }
        x[columns].copy_from_slice(&own);
    }
}
