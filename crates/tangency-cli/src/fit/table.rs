//! A tensile test, from a table as a testing machine or a spreadsheet saves it.

use crate::arguments::Fit;

/// A stretch, and the force per original area in Pa.
pub(super) type Reading = [f64; 2];

/// A column that holds one of the two quantities.
struct Quantity {
    /// Its words in a heading. The first kind that a table has is taken.
    words: &'static [&'static str],
    /// Each with its size in SI units.
    units: &'static [(&'static str, f64)],
}

const RATIOS: &[(&str, f64)] = &[
    ("", 1.0),
    ("1", 1.0),
    ("-", 1.0),
    ("mm/mm", 1.0),
    ("m/m", 1.0),
    ("in/in", 1.0),
    ("%", 0.01),
];
const STRAINS: [Quantity; 3] = [
    Quantity {
        words: &["stretch", "lambda", "λ", "extension ratio"],
        units: RATIOS,
    },
    Quantity {
        words: &["strain"],
        units: RATIOS,
    },
    Quantity {
        words: &["extension", "displacement", "elongation"],
        units: &[
            ("mm", 1e-3),
            ("cm", 1e-2),
            ("m", 1.0),
            ("in", 0.0254),
            ("%", 0.0),
        ],
    },
];
const STRESSES: [Quantity; 2] = [
    Quantity {
        words: &["stress"],
        units: &[
            ("MPa", 1e6),
            ("kPa", 1e3),
            ("Pa", 1.0),
            ("GPa", 1e9),
            ("N/mm2", 1e6),
            ("N/m2", 1.0),
            ("psi", 6_894.757),
            ("ksi", 6_894_757.0),
            ("kgf/cm2", 98_066.5),
        ],
    },
    Quantity {
        words: &["force", "load"],
        units: &[
            ("N", 1.0),
            ("kN", 1e3),
            ("lbf", 4.448_222),
            ("kgf", 9.806_65),
        ],
    },
];
/// A strain without a unit is probably in percent if it goes beyond this.
const LARGEST_STRAIN: f64 = 15.0;

struct Column {
    index: usize,
    /// Which of its list of quantities.
    kind: usize,
    heading: String,
}

/// The cells of each line, with its number.
type Rows = Vec<(u64, Vec<String>)>;

pub(super) fn read(text: &str, arguments: &Fit) -> Result<Vec<Reading>, String> {
    let numbers = |rows: &Rows| {
        let is_number = |cell: &&String| number(cell, '.').or(number(cell, ',')).is_some();
        rows.iter()
            .filter(|row| row.1.iter().filter(is_number).count() >= 2)
            .count()
    };
    // A comma can be a decimal mark too, so it loses a tie.
    let rows = b",;\t"
        .map(|delimiter| rows(text, delimiter))
        .into_iter()
        .max_by_key(numbers)
        .unwrap_or_default();
    let (mut found, names) = (None, [&arguments.strain, &arguments.stress]);
    for (place, (_, cells)) in rows.iter().enumerate() {
        let [strains, stresses] = [(&STRAINS[..], names[0]), (&STRESSES[..], names[1])]
            .map(|(kinds, name)| candidates(cells, kinds, name.as_deref()));
        // A table of results above the curve has such headings too, but few rows.
        let count = rows[place + 1..]
            .iter()
            .take_while(|row| candidates(&row.1, &STRESSES, None).is_empty());
        if strains
            .iter()
            .any(|a| stresses.iter().any(|b| a.index != b.index))
        {
            let count = count.count();
            if found.as_ref().is_none_or(|&(most, _, _, _)| count > most) {
                found = Some((count, place, strains, stresses));
            }
        }
    }
    let (count, place, strains, stresses) = found.ok_or(
        "no line has the headings of a test; one column must be named stretch, strain or extension, and one stress or force",
    )?;
    let body = &rows[place + 1..][..count];
    let (strain, stress) = (only(strains, "--strain")?, only(stresses, "--stress")?);
    let below = body.first().map_or(&[][..], |row| &row.1);
    let (strain_unit, stress_unit) = (
        unit(&strain, &STRAINS, below)?,
        unit(&stress, &STRESSES, below)?,
    );
    let needs = |value: Option<f64>, option: &str, column: &Column| {
        value
            .filter(|value| value.is_normal() && *value > 0.0)
            .ok_or(format!(
                "the column {:?} needs a positive {option}",
                column.heading
            ))
    };
    let strain_scale = match (strain.kind, strain_unit) {
        (2, 0.0) => 0.01,
        (2, unit) => unit / needs(arguments.length, "--length", &strain)?,
        (_, unit) => unit,
    };
    let stress_scale = if stress.kind == 1 {
        stress_unit / needs(arguments.area, "--area", &stress)?
    } else {
        stress_unit
    };
    let is_true = |column: &Column| column.heading.to_lowercase().contains("true");
    let mut readings = Vec::new();
    for (line, [first, second]) in values(body, [strain.index, stress.index])? {
        let (first, second) = (first * strain_scale, second * stress_scale);
        let stretch = match strain.kind {
            0 => first,
            _ if is_true(&strain) => first.exp(),
            _ => 1.0 + first,
        };
        if !(0.05..=1.0 + LARGEST_STRAIN).contains(&stretch) || second.abs() > 1e12 {
            return Err(format!(
                "line {line} has a stretch of {stretch:.3} and {second:.3e} Pa; check the units, and write (%) in the heading of a percentage"
            ));
        }
        readings.push([
            stretch,
            if is_true(&stress) {
                second / stretch
            } else {
                second
            },
        ]);
    }
    Ok(readings)
}

fn rows(text: &str, delimiter: u8) -> Rows {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let cells = |record: csv::StringRecord| {
        let line = record.position().map_or(0, csv::Position::line);
        (
            line,
            record
                .iter()
                .map(|cell| cell.trim().trim_matches('"').to_owned())
                .collect::<Vec<_>>(),
        )
    };
    reader
        .into_records()
        .flatten()
        .map(cells)
        .filter(|row| row.1.iter().any(|cell| !cell.is_empty()))
        .collect()
}

/// The columns of the first kind that `cells` name, among those whose heading holds `name`.
fn candidates(cells: &[String], kinds: &[Quantity], name: Option<&str>) -> Vec<Column> {
    let of_kind = |(kind, quantity): (usize, &Quantity)| {
        let fits = |heading: &str| {
            let heading = heading.to_lowercase();
            quantity.words.iter().any(|word| heading.contains(word))
                && !heading.contains("rate")
                && name.is_none_or(|name| heading.contains(&name.to_lowercase()))
        };
        let columns = cells.iter().enumerate().filter(|cell| fits(cell.1));
        columns
            .map(|(index, heading)| Column {
                index,
                kind,
                heading: heading.clone(),
            })
            .collect::<Vec<_>>()
    };
    kinds
        .iter()
        .enumerate()
        .map(of_kind)
        .find(|columns| !columns.is_empty())
        .unwrap_or_default()
}

fn only(mut columns: Vec<Column>, option: &str) -> Result<Column, String> {
    if let [first, second, ..] = &columns[..] {
        return Err(format!(
            "both {:?} and {:?} could be meant; choose with {option}",
            first.heading, second.heading
        ));
    }
    Ok(columns.remove(0))
}

/// The size of a column's unit, which ends its heading or stands in the line `below`.
fn unit(column: &Column, kinds: &[Quantity], below: &[String]) -> Result<f64, String> {
    let units = kinds[column.kind].units;
    let heading = column.heading.replace('（', "(").replace('）', ")");
    let size = |text: &str| {
        let text = text
            .replace(['²', char::REPLACEMENT_CHARACTER], "2")
            .replace(|c: char| "^()[]".contains(c) || c.is_whitespace(), "");
        units
            .iter()
            .find(|unit| !text.is_empty() && unit.0.eq_ignore_ascii_case(&text))
            .map(|unit| unit.1)
    };
    // The longest ending that is a unit, so that `k Pa` is not taken for `Pa`.
    let mut endings = heading.match_indices(|c: char| "([_,%".contains(c) || c.is_whitespace());
    let own = endings.find_map(|(start, mark)| {
        size(&heading[start + if mark == "%" { 0 } else { mark.len() }..])
    });
    let is_units = below
        .iter()
        .all(|cell| number(cell, '.').or(number(cell, ',')).is_none());
    let under = below
        .get(column.index)
        .filter(|cell| is_units && !cell.is_empty());
    let is_bare = under.is_none() && !heading.contains(['(', '[']) && units[0].0.is_empty();
    let stated = own
        .or(under.and_then(|under| size(under)))
        .or(is_bare.then_some(1.0));
    stated.ok_or_else(|| {
        let known: Vec<_> = units
            .iter()
            .map(|unit| unit.0)
            .filter(|name| !name.is_empty())
            .collect();
        format!(
            "the column {:?} has no unit that is known; end its heading with one of ({})",
            column.heading,
            known.join("), (")
        )
    })
}

/// The two numbers of each line that has any.
fn values(
    rows: &[(u64, Vec<String>)],
    columns: [usize; 2],
) -> Result<Vec<(u64, [f64; 2])>, String> {
    let cells = |row: &'_ (u64, Vec<String>)| {
        columns.map(|index| row.1.get(index).cloned().unwrap_or_default())
    };
    let all: Vec<_> = rows.iter().flat_map(cells).collect();
    let only_with = |own: char, other: char| {
        all.iter()
            .any(|cell| number(cell, own).is_some() && number(cell, other).is_none())
    };
    let mark = if only_with(',', '.') { ',' } else { '.' };
    if let Some(cell) = all.iter().find(|cell| {
        mark == '.' && !only_with('.', ',') && cell.contains(',') && number(cell, '.').is_some()
    }) {
        return Err(format!(
            "in {cell} the comma could mark decimals or thousands; save the numbers with a decimal point"
        ));
    }
    let mut values = Vec::new();
    for row in rows {
        let texts = cells(row);
        match texts.each_ref().map(|text| number(text, mark)) {
            [Some(first), Some(second)] => values.push((row.0, [first, second])),
            _ if texts
                .iter()
                .all(|text| number(text, '.').or(number(text, ',')).is_none()) => {}
            _ => {
                return Err(format!(
                    "line {}: {:?} and {:?} are not two numbers with the decimal mark `{mark}`",
                    row.0, texts[0], texts[1]
                ));
            }
        }
    }
    Ok(values)
}

/// With this decimal `mark`. The other one, or a space, may group thousands.
fn number(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.replace('−', "-");
    let (whole, fraction) = cell
        .split_once(mark)
        .map_or((&cell[..], None), |(whole, fraction)| {
            (whole, Some(fraction))
        });
    let groups: Vec<_> = whole
        .split(|c: char| c == ',' || c == '.' || c.is_whitespace())
        .collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    if groups.len() > 1
        && (groups[1..].iter().any(|group| group.len() != 3)
            || !(1..=3).contains(&first.len())
            || first.starts_with('0'))
    {
        return None;
    }
    let plain =
        groups.concat() + &fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}
