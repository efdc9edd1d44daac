//! The elimination tree (Liu 1990) and the up-looking `L D Lᵀ` factorisation (Davis 2005).

use contact_math::lists::Lists;

/// The parent of a root.
const NONE: u32 = u32::MAX;

/// `(index, value)` entries of a row or a column.
pub(super) type Entry = (u32, f64);

/// The rows of the lower triangle, with the unknowns renumbered to follow `order`.
pub(super) fn permuted_rows(lower: &[(u32, u32, f64)], order: &[u32]) -> Lists<Entry> {
    let mut place = vec![0; order.len()];
    (0..)
        .zip(order)
        .for_each(|(new, &old)| place[old as usize] = new);
    let entries = lower.iter().map(|&(i, j, value)| {
        let (i, j): (u32, u32) = (place[i as usize], place[j as usize]);
        (i.max(j), (i.min(j), value))
    });
    Lists::grouped(order.len(), entries)
}

/// Each column's parent: the first row below the diagonal in which the factor has an entry.
fn elimination_tree(rows: &Lists<Entry>) -> Vec<u32> {
    let mut parent = vec![NONE; rows.len()];
    let mut ancestor = parent.clone();
    for (row, entries) in (0..).zip(rows.iter()) {
        for &(mut column, _) in entries {
            while column < row {
                let next = std::mem::replace(&mut ancestor[column as usize], row);
                if next == NONE {
                    parent[column as usize] = row;
                }
                column = next;
            }
        }
    }
    parent
}

/// `order` with each subtree of its elimination tree made contiguous. The fill stays the same,
/// and the columns of a supernode become neighbours.
pub(super) fn postordered(lower: &[(u32, u32, f64)], order: &[u32]) -> Vec<u32> {
    let count = order.len();
    let parent = elimination_tree(&permuted_rows(lower, order));
    // All roots hang from one more node.
    let parent = |node: usize| (parent[node] as usize).min(count);
    let mut sizes = vec![1; count + 1];
    (0..count).for_each(|node| sizes[parent(node)] += sizes[node]);
    let (mut ends, mut result) = (vec![count; count + 1], vec![0; count]);
    for node in (0..count).rev() {
        ends[node] = ends[parent(node)] - 1;
        ends[parent(node)] -= sizes[node];
        result[ends[node]] = order[node];
    }
    result
}

/// The columns of `L` below the diagonal, and `D⁻¹`. Gives nothing unless each pivot is positive.
pub(super) fn factorize(rows: &Lists<Entry>) -> Option<(Vec<Vec<Entry>>, Vec<f64>)> {
    let (count, parent) = (rows.len(), elimination_tree(rows));
    let (mut columns, mut inverses) = (vec![Vec::<Entry>::new(); count], Vec::new());
    let (mut values, mut seen_by, mut pattern) = (vec![0.0; count], vec![NONE; count], Vec::new());
    for (row, entries) in (0..).zip(rows.iter()) {
        // The row's pattern is the union of the paths from its entries up the elimination tree.
        for &(mut column, value) in entries {
            values[column as usize] += value;
            while column < row && std::mem::replace(&mut seen_by[column as usize], row) != row {
                pattern.push(column as usize);
                column = parent[column as usize];
            }
        }
        pattern.sort_unstable();
        let mut pivot: f64 = std::mem::take(&mut values[row as usize]);
        for column in pattern.drain(..) {
            let value = std::mem::take(&mut values[column]);
            for &(below, entry) in &columns[column] {
                values[below as usize] -= entry * value;
            }
            let entry = value * inverses[column];
            pivot -= entry * value;
            columns[column].push((row, entry));
        }
        if !(pivot > 0.0 && pivot.is_normal()) {
            return None;
        }
        inverses.push(pivot.recip());
    }
    Some((columns, inverses))
}
