//! How a figure reads in a table.

use serde_json::Value;

/// By the end of a figure's name. One that ends in `_s` is a duration.
const UNITS: [(&str, &str); 7] = [
    ("_j", " J"),
    ("_mb", " MB"),
    ("_mm", " mm"),
    ("_n", " N"),
    ("_nm", " N·m"),
    ("_percent", "%"),
    ("growth", "×"),
];

/// To three digits, unless it is a whole or a round number.
pub(crate) fn number(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    let (rounded, exact) = (format!("{value:.decimals$}"), value.to_string());
    std::cmp::min_by_key(rounded, exact, String::len).replace('-', "−")
}

pub(crate) fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units
        .into_iter()
        .find(|&(scale, _)| seconds >= scale)
        .unwrap_or((1e-9, "ns"));
    format!("{} {unit}", number(seconds / scale))
}

fn ratio(speedup: f64, [faster, slower]: [&str; 2]) -> String {
    let (factor, word) = if speedup >= 1.0 {
        (speedup, faster)
    } else {
        (1.0 / speedup, slower)
    };
    format!("{factor:.0$}×{word}", usize::from(factor < 9.95))
}

fn quantity(name: &str, value: f64) -> String {
    let name = name.trim_end_matches("_most");
    match name {
        "verdict" => ratio(value, [" faster", " **slower**"]),
        "target" => ratio(value, ["", " slower"]).replace(".0×", "×"),
        _ if name.ends_with("speedup") => ratio(value, ["", " slower"]),
        _ if name.ends_with("_s") => duration(value),
        _ => {
            let unit = UNITS.iter().find(|(end, _)| name.ends_with(end));
            number(value) + unit.map_or("", |(_, unit)| unit)
        }
    }
}

fn misses(row: &Value, name: &str) -> bool {
    let [low, high] = match name {
        "speedup" => [&row["target"], &row[name]],
        _ => [&row[name], &row[format!("{name}_most")]],
    };
    (low.as_f64().zip(high.as_f64())).is_some_and(|(low, high)| low.abs() > high)
}

/// A figure of one row, or its range over several; in italics if any misses its target.
pub(crate) fn show(rows: &[&Value], name: &str) -> Option<String> {
    let field = if name == "verdict" { "speedup" } else { name };
    if let Some(text) = rows.iter().find_map(|row| row[field].as_str()) {
        return Some(text.to_owned());
    }
    let values = rows.iter().filter_map(|row| row[field].as_f64());
    let [least, most] = [values.clone().reduce(f64::min)?, values.reduce(f64::max)?]
        .map(|value| quantity(name, value));
    let text = if least == most {
        most
    } else {
        format!("{} to {most}", least.trim_end_matches("× faster"))
    };
    let is_missed = rows.iter().any(|row| misses(row, name));
    Some(if is_missed { format!("*{text}*") } else { text })
}
