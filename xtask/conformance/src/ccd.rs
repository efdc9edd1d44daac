//! The ground-truth queries of Wang et al. 2021. Each is a case: a hit must be reported, and a
//! reported hit must at least be a near miss.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use contact_detect::{DetectError, ccd};
use contact_math::closest::{segments_distance_squared, triangle_distance_squared};

use crate::compare::files_under;
use crate::report::Report;

/// Four vertices at the start and at the end, and whether the two cells touch on the way.
struct Query {
    start: [[f64; 3]; 4],
    end: [[f64; 3]; 4],
    is_hit: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    VertexFace,
    EdgeEdge,
}

pub(crate) fn check(folder: &Path, report: &mut Report) -> Result<()> {
    let (mut hits, mut found, mut extra) = (0, 0, 0);
    for file in files_under(folder, "csv")? {
        let name = file.strip_prefix(folder)?.display();
        let (kind, queries) = read(&file).with_context(|| name.to_string())?;
        for (index, query) in queries.iter().enumerate() {
            hits += usize::from(query.is_hit);
            report.case(format_args!("ccd/{name}, query {index}"), || {
                let is_reported = reports_hit(kind, query)?;
                ensure!(is_reported || !query.is_hit, "the hit is missed");
                found += usize::from(query.is_hit);
                extra += usize::from(is_reported && !query.is_hit);
                Ok(())
            });
        }
    }
    println!("ccd: {found} of {hits} hits found, and {extra} near misses reported as hits");
    Ok(())
}

/// Fails if the step ends while more than a tenth of the gap is left.
fn reports_hit(kind: Kind, &Query { start, end, .. }: &Query) -> Result<bool> {
    let face_first = |[p, a, b, c]: [[f64; 3]; 4]| [a, b, c, p];
    let step = match kind {
        Kind::VertexFace => ccd::face_vertex(face_first(start), face_first(end), 0.0),
        Kind::EdgeEdge => ccd::edge_edge(start, end, 0.0),
    };
    let step = match step {
        Err(DetectError::StartsTooClose { .. }) => 0.0,
        step => step?,
    };
    let distance_at = |t: f64| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|v| {
            [0, 1, 2]
                .map(|k| start[v][k] + t * (end[v][k] - start[v][k]))
                .into()
        });
        match kind {
            Kind::VertexFace => triangle_distance_squared(a, [b, c, d]).sqrt(),
            Kind::EdgeEdge => segments_distance_squared([a, b], [c, d]).sqrt(),
        }
    };
    let size = [start, end]
        .as_flattened()
        .as_flattened()
        .iter()
        .fold(0.0, |size, x| x.abs().max(size));
    let (first, last) = (distance_at(0.0), distance_at(step));
    let is_near = last <= 0.1 * first + 64.0 * f64::EPSILON * size;
    ensure!(
        step == 1.0 || is_near,
        "it stops at {step:e} with {last:e} of {first:e} left"
    );
    ensure!(
        step == 0.0 || last > 0.0,
        "the cells touch at the step {step:e}"
    );
    Ok(step < 1.0)
}

fn read(file: &Path) -> Result<(Kind, Vec<Query>)> {
    let kind = match file.parent() {
        Some(folder) if folder.ends_with("vertex-face") => Kind::VertexFace,
        Some(folder) if folder.ends_with("edge-edge") => Kind::EdgeEdge,
        _ => bail!("the folder is neither vertex-face nor edge-edge"),
    };
    // Each coordinate is a numerator and a denominator, and exactly an f64.
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_path(file)?;
    let rows: Vec<[f64; 7]> = reader.deserialize().collect::<Result<_, _>>()?;
    let (queries, []) = rows.as_chunks::<8>() else {
        bail!("{} lines are not whole queries of eight", rows.len());
    };
    let point = |row: [f64; 7]| [0, 2, 4].map(|k| row[k] / row[k + 1]);
    let query = |rows: &[[f64; 7]; 8]| Query {
        start: [0, 1, 2, 3].map(|v| point(rows[v])),
        end: [4, 5, 6, 7].map(|v| point(rows[v])),
        is_hit: rows[0][6] == 1.0,
    };
    Ok((kind, queries.iter().map(query).collect()))
}
