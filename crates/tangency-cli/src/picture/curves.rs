//! The largest forces of a table over time, in a bounded number of points however long it is.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use serde::Deserialize;

use super::results::unreadable;
use crate::failure::Result;

/// A line of a plot.
pub(crate) struct Curve {
    pub(crate) label: String,
    pub(crate) points: Vec<[f64; 2]>,
}

#[derive(Deserialize)]
struct Row<'a> {
    time: f64,
    body: &'a str,
    source_kind: &'a str,
    source: &'a str,
    fx: f64,
    fy: f64,
    fz: f64,
}

/// The `most` curves with the highest peaks, highest first. Each keeps its lowest and its highest
/// point in each of `columns` equal spans of time, so no peak is lost.
pub(super) fn largest(table: &Path, most: usize, columns: usize) -> Result<Vec<Curve>> {
    let (mut peaks, mut end) = (HashMap::<String, f64>::new(), 0.0_f64);
    each_row(table, |time, label, newtons| {
        end = end.max(time);
        match peaks.get_mut(label) {
            Some(peak) => *peak = peak.max(newtons),
            None => drop(peaks.insert(label.to_owned(), newtons)),
        }
    })?;
    let mut peaks = Vec::from_iter(peaks);
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    peaks.truncate(most);

    let mut extremes = vec![vec![None::<[[f64; 2]; 2]>; columns]; peaks.len()];
    let mut add = |time: f64, forces: &[f64]| {
        let column = ((time / end * columns as f64) as usize).min(columns - 1);
        for (curve, &newtons) in extremes.iter_mut().zip(forces) {
            let point = [time, newtons];
            let [low, high] = curve[column].get_or_insert([point; 2]);
            if newtons < low[1] {
                *low = point;
            } else if newtons >= high[1] {
                *high = point;
            }
        }
    };
    // A missing row means zero.
    let (mut step, mut forces) = (None, vec![0.0; peaks.len()]);
    each_row(table, |time, label, newtons| {
        if let Some(earlier) = step.replace(time).filter(|&earlier| earlier != time) {
            add(earlier, &forces);
            forces.fill(0.0);
        }
        if let Some(curve) = peaks.iter().position(|peak| peak.0 == label) {
            forces[curve] = newtons;
        }
    })?;
    step.into_iter().for_each(|time| add(time, &forces));

    let curve = |((label, _), extremes): (_, Vec<Option<[[f64; 2]; 2]>>)| {
        let mut points: Vec<_> = extremes.into_iter().flatten().flatten().collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        points.dedup();
        Curve { label, points }
    };
    Ok(peaks.into_iter().zip(extremes).map(curve).collect())
}

/// Gives each row's time, label and size of force.
fn each_row(table: &Path, mut take: impl FnMut(f64, &str, f64)) -> Result {
    let mut read = || -> csv::Result<()> {
        let mut rows = csv::Reader::from_path(table)?;
        let header = rows.headers()?.clone();
        let (mut record, mut label) = (csv::StringRecord::new(), String::new());
        while rows.read_record(&mut record)? {
            let row: Row = record.deserialize(Some(&header))?;
            // Inertia only mirrors the sum of the rest.
            if row.source_kind != "inertia" {
                label.clear();
                let _ = write!(label, "{} {} on {}", row.source_kind, row.source, row.body);
                take(
                    row.time,
                    &label,
                    row.fx.hypot(row.fy).hypot(row.fz).min(f64::MAX),
                );
            }
        }
        Ok(())
    };
    read().map_err(|cause| unreadable(table, cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_of_one_step_outlasts_the_thinning() {
        let mut text = "time,body,source_kind,source,fx,fy,fz\n".to_owned();
        for step in 1..=20_000 {
            writeln!(text, "{step},box,gravity,,0,-1,0\n{step},box,drag,,0,0.5,0").unwrap();
            if step == 7777 {
                writeln!(
                    text,
                    "{step},box,plane,floor,30,40,0\n{step},box,inertia,,0,99,0"
                )
                .unwrap();
            }
        }
        let table = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&table, text).unwrap();
        let curves = largest(table.path(), 2, 100).unwrap();
        let labels: Vec<_> = curves.iter().map(|curve| curve.label.as_str()).collect();
        assert_eq!(labels, ["plane floor on box", "gravity  on box"]);
        assert!(curves.iter().all(|curve| curve.points.len() <= 200));
        let loaded: Vec<_> = curves[0]
            .points
            .iter()
            .filter(|point| point[1] != 0.0)
            .collect();
        assert_eq!(loaded, [&[7777.0, 50.0]]);
        assert_eq!(curves[1].points.last(), Some(&[20_000.0, 1.0]));
    }
}
