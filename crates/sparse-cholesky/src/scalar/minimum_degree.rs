//! The approximate minimum degree ordering (Amestoy, Davis and Duff 1996).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

use contact_math::lists::Lists;

/// A node of the quotient graph: a supervariable until it is eliminated, and then an element, which
/// stands for the clique that its elimination fills in.
#[derive(Clone, Default)]
struct Node {
    /// The vertices of a supervariable. There are none once it is eliminated or merged.
    vertices: Vec<u32>,
    /// Adjacent supervariables. A supervariable's rise.
    variables: Vec<u32>,
    /// Adjacent elements, oldest first.
    elements: Vec<u32>,
    /// The vertices in an element's clique.
    size: usize,
    /// The vertices that this node reaches outside the newest element.
    outside: usize,
    /// The last pivot that reached this node.
    reached_by: Option<u32>,
    /// Tells a supervariable's newest entry in the queue.
    stamp: usize,
}

/// The vertices in their order of elimination. Each vertex's neighbours must rise.
pub(super) fn order(graph: &Lists<u32>) -> Vec<u32> {
    // Nearly full rows would take quadratic time, so they go last. The bound is AMD's default.
    let most_neighbours = 10 * graph.len().isqrt();
    let is_sparse = |v: &u32| graph[*v as usize].len() <= most_neighbours;
    let (sparse, dense): (Vec<_>, Vec<_>) = (0..graph.len() as u32).partition(is_sparse);
    let mut nodes = vec![Node::default(); graph.len()];
    // Among equal degrees the newest entry wins.
    let (mut queue, mut stamp) = (BinaryHeap::new(), 0);
    for &v in &sparse {
        let node = &mut nodes[v as usize];
        node.vertices = vec![v];
        node.variables = graph[v as usize]
            .iter()
            .copied()
            .filter(is_sparse)
            .collect();
        queue.push((Reverse(node.variables.len()), 0, v));
    }
    let mut order = Vec::with_capacity(graph.len());
    while let Some((_, entry, pivot)) = queue.pop() {
        let node = &nodes[pivot as usize];
        if node.stamp != entry || node.vertices.is_empty() {
            continue;
        }
        order.extend(&node.vertices);
        let mut clique = form_element(&mut nodes, pivot);
        prune(&mut nodes, pivot, &clique);
        merge_indistinguishable(&mut nodes, &mut clique);
        // Ties then go to the lowest index. On a triangulated grid of 64² cells that gave an eighth
        // less fill than the highest; no rule is best on every graph.
        clique.sort_unstable_by_key(|&v| Reverse(v));
        let size = nodes[pivot as usize].size;
        for &v in &clique {
            let node = &mut nodes[v as usize];
            stamp += 1;
            node.stamp = stamp;
            // A bound on the external degree: elements that overlap are counted twice.
            queue.push((Reverse(node.outside + size - node.vertices.len()), stamp, v));
        }
        nodes[pivot as usize].variables = clique;
    }
    order.extend(dense);
    order
}

/// Turns `pivot` into an element that absorbs those around it, and returns its supervariables.
fn form_element(nodes: &mut [Node], pivot: u32) -> Vec<u32> {
    let old = take(&mut nodes[pivot as usize]);
    let mut clique = old.variables;
    for element in old.elements {
        let element = &mut nodes[element as usize];
        clique.extend(take(&mut element.variables));
        element.size = 0;
    }
    clique.retain(|&v| {
        let node = &mut nodes[v as usize];
        !node.vertices.is_empty() && node.reached_by.replace(pivot) != Some(pivot)
    });
    nodes[pivot as usize].size = weight(nodes, &clique);
    clique
}

/// Drops the edges and elements that the new element covers, and counts what lies outside it.
fn prune(nodes: &mut [Node], pivot: u32, clique: &[u32]) {
    for &v in clique {
        let weight = nodes[v as usize].vertices.len();
        for k in 0..nodes[v as usize].elements.len() {
            let element = &mut nodes[nodes[v as usize].elements[k] as usize];
            if element.reached_by.replace(pivot) != Some(pivot) {
                element.outside = element.size;
            }
            element.outside = element.outside.saturating_sub(weight);
        }
    }
    for &v in clique {
        let mut node = take(&mut nodes[v as usize]);
        node.elements.retain(|&e| nodes[e as usize].outside > 0);
        node.variables.retain(|&other| {
            let other = &nodes[other as usize];
            !other.vertices.is_empty() && other.reached_by != Some(pivot)
        });
        let through_elements = node.elements.iter().map(|&e| nodes[e as usize].outside);
        node.outside = weight(nodes, &node.variables) + through_elements.sum::<usize>();
        node.elements.push(pivot);
        nodes[v as usize] = node;
    }
}

/// Joins the supervariables that have the same neighbours.
fn merge_indistinguishable(nodes: &mut [Node], clique: &mut Vec<u32>) {
    fn neighbours(nodes: &[Node], v: u32) -> (&[u32], &[u32]) {
        (&nodes[v as usize].elements, &nodes[v as usize].variables)
    }
    clique.sort_by_key(|&v| neighbours(nodes, v));
    clique.dedup_by(|&mut v, &mut kept| {
        let same = neighbours(nodes, v) == neighbours(nodes, kept);
        if same {
            let merged = take(&mut nodes[v as usize]);
            nodes[kept as usize].vertices.extend(merged.vertices);
        }
        same
    });
}

fn weight(nodes: &[Node], variables: &[u32]) -> usize {
    variables
        .iter()
        .map(|&v| nodes[v as usize].vertices.len())
        .sum()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    /// The entries of the factor below the diagonal.
    fn fill(count: u32, pairs: &[[u32; 2]]) -> usize {
        let graph = crate::pattern::adjacency(count as usize, pairs).unwrap();
        let mut rows: Vec<BTreeSet<u32>> = graph
            .iter()
            .map(|row| row.iter().copied().collect())
            .collect();
        let order = super::order(&graph);
        assert!(order.len() == rows.len() && (0..count).all(|v| order.contains(&v)));
        let mut entries = 0;
        for pivot in order {
            let clique = std::mem::take(&mut rows[pivot as usize]);
            entries += clique.len();
            for &v in &clique {
                rows[v as usize].extend(&clique);
                rows[v as usize].retain(|&other| other != v && other != pivot);
            }
        }
        entries
    }

    #[test]
    fn trees_get_no_fill() {
        for branches in [1, 2, 499] {
            let pairs: Vec<_> = (1..500).map(|v| [v, (v - 1) / branches]).collect();
            assert_eq!(fill(500, &pairs), 499);
        }
    }

    #[test]
    fn a_grid_gets_less_than_half_the_fill_of_its_band() {
        let across = (0..900).filter(|v| v % 30 > 0).map(|v| [v, v - 1]);
        let pairs: Vec<_> = across.chain((30..900).map(|v| [v, v - 30])).collect();
        assert!(fill(900, &pairs) < 900 * 30 * 2 / 5);
    }
}
