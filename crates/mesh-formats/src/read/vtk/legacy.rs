//! Legacy `.vtk` files, versions 1 to 5.1: unstructured grids and polygonal data.

use percent_encoding::percent_decode;

use super::arrays::{Arrays, Values};
use super::{Grid, cells, pieces};
use crate::error::Result;
use crate::read::builder::Builder;
use crate::read::cursor::{Cursor, Encoding, Scalar, is_padding, parse_integer, text};

struct Reader<'a> {
    file: Arrays<'a>,
    grid: Grid,
    /// The length of the attributes that follow, and whether they belong to cells.
    attributes: (usize, bool),
    /// Whether the cells came in the lists of polygonal data.
    in_lists: bool,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut cursor = Cursor::new(bytes);
    let encoding = header(&mut cursor)?;
    let mut reader = Reader {
        file: Arrays { cursor, encoding },
        grid: Grid::default(),
        attributes: (0, false),
        in_lists: false,
    };
    let mut note = None;
    while !reader.file.cursor.rest().iter().copied().all(is_padding) {
        let word = reader.file.cursor.word();
        let keyword = word.to_ascii_uppercase();
        if reader.section(&keyword)? {
            continue;
        }
        if reader.attributes.0 == 0 {
            let cursor = &reader.file.cursor;
            return Err(cursor.unexpected("a section such as `POINTS` or `CELLS`", word));
        }
        if reader.skip_attribute(&keyword).is_err() {
            note = Some(format!("attributes from `{}` on are left out", text(word)));
            break;
        }
    }
    if reader.in_lists {
        match_labels_to_lists(&mut reader.grid);
    }
    let mut builder = pieces::assemble(vec![reader.grid])?;
    builder.mesh.notes.extend(note);
    Ok(builder)
}

/// The cell data of polygonal data is in the order of [`cells::LISTS`], whatever the file's.
fn match_labels_to_lists(grid: &mut Grid) {
    let mut order: Vec<usize> = (0..grid.types.len()).collect();
    order.sort_by_key(|&cell| {
        cells::LISTS
            .iter()
            .position(|&list| list == grid.types[cell])
    });
    for (_, values) in &mut grid.labels {
        if values.len() == order.len() {
            for (&cell, value) in order.iter().zip(values.clone()) {
                values[cell] = value;
            }
        }
    }
}

fn header(cursor: &mut Cursor) -> Result<Encoding> {
    cursor.expect("#")?;
    cursor.expect("vtk")?;
    cursor.line();
    let _title = cursor.line();
    let arrays = match cursor.word() {
        word if word.eq_ignore_ascii_case(b"ASCII") => Encoding::Text,
        word if word.eq_ignore_ascii_case(b"BINARY") => Encoding::BigEndian,
        other => return Err(cursor.unexpected("`ASCII` or `BINARY`", other)),
    };
    cursor.expect("DATASET")?;
    let dataset = cursor.word();
    match &dataset.to_ascii_uppercase()[..] {
        b"UNSTRUCTURED_GRID" | b"POLYDATA" => Ok(arrays),
        _ => Err(cursor.unexpected("`UNSTRUCTURED_GRID` or `POLYDATA`", dataset)),
    }
}

impl Reader<'_> {
    /// Reads the section that `keyword` opens, if it is a known one.
    fn section(&mut self, keyword: &[u8]) -> Result<bool> {
        let tuples = self.attributes.0;
        match keyword {
            b"POINTS" => {
                let (count, scalar) = (self.count("points")?, self.file.scalar()?);
                self.grid.positions = self.file.read(count, 3, |cursor| cursor.point(scalar))?;
            }
            b"CELLS" => self.cells()?,
            b"VERTICES" => self.list(0)?,
            b"LINES" => self.list(1)?,
            b"POLYGONS" => self.list(2)?,
            b"TRIANGLE_STRIPS" => self.list(3)?,
            b"CELL_TYPES" => {
                let count = self.count("cell types")?;
                self.grid.types = self.file.integers(count, Scalar::I32)?;
            }
            b"POINT_DATA" | b"CELL_DATA" => {
                self.attributes = (self.number()?, keyword == b"CELL_DATA")
            }
            b"SCALARS" => {
                let (name, values) = (self.file.cursor.word(), self.file.values()?);
                let components = parse_integer(self.file.cursor.word_in_line()).unwrap_or(1);
                if self.file.cursor.accept("LOOKUP_TABLE") {
                    self.file.cursor.word_in_line();
                }
                self.attribute(name, values, components as usize, tuples)?;
            }
            b"VECTORS" | b"NORMALS" | b"TENSORS" => {
                let (_name, values) = (self.file.cursor.word(), self.file.values()?);
                self.file
                    .skip(values, tuples, if keyword == b"TENSORS" { 9 } else { 3 })?;
            }
            b"FIELD" => self.field()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Passes over an attribute that says nothing of shape or regions, to reach those that do.
    fn skip_attribute(&mut self, keyword: &[u8]) -> Result<()> {
        const COLOUR: Values = Values::Numbers(Scalar::U8);
        let (_name, mut tuples) = (self.file.cursor.word(), self.attributes.0);
        let (components, values) = match keyword {
            b"GLOBAL_IDS" | b"PEDIGREE_IDS" | b"PROCESS_IDS" | b"EDGE_FLAGS" => {
                (1, self.file.values()?)
            }
            b"TENSORS6" => (6, self.file.values()?),
            b"TEXTURE_COORDINATES" => (self.number()?, self.file.values()?),
            b"COLOR_SCALARS" => (self.number()?, COLOUR),
            b"LOOKUP_TABLE" => {
                tuples = self.number()?;
                (4, COLOUR)
            }
            _ => return Err(self.file.cursor.unexpected("an attribute", keyword)),
        };
        self.file.skip(values, tuples, components)
    }

    fn count(&mut self, items: &str) -> Result<usize> {
        self.file.cursor.count(Scalar::I64, items, 1)
    }

    /// A count for which no memory is set aside.
    fn number(&mut self) -> Result<usize> {
        Ok(self.file.cursor.integer(Scalar::I64, "a count")? as usize)
    }

    fn cells(&mut self) -> Result<()> {
        let (count, size) = (self.count("cells")?, self.count("indices")?);
        let header = self.file.cursor.mark;
        // The layout of version 5.1.
        if self.file.cursor.accept("OFFSETS") {
            let scalar = self.file.scalar()?;
            let offsets = self.file.integers(count, scalar)?;
            self.file.cursor.expect("CONNECTIVITY")?;
            let scalar = self.file.scalar()?;
            let connectivity = self.file.integers(size, scalar)?;
            self.grid
                .append(offsets.get(1..).unwrap_or_default(), &connectivity);
            return Ok(());
        }
        let list = self.file.integers(size, Scalar::I32)?;
        let wrong = |cause| self.file.cursor.error_at(header, cause);
        let mut rest = list.as_slice();
        for _ in 0..count {
            let cell = rest
                .split_first()
                .and_then(|(&n, rest)| rest.split_at_checked(n as usize));
            let (nodes, after) =
                cell.ok_or_else(|| wrong("the cells need more numbers than this"))?;
            self.grid.append(&[nodes.len() as i64], nodes);
            rest = after;
        }
        if rest.is_empty() {
            return Ok(());
        }
        Err(wrong("the cells need fewer numbers than this"))
    }

    fn list(&mut self, list: usize) -> Result<()> {
        self.cells()?;
        self.grid
            .types
            .resize(self.grid.ends.len(), cells::LISTS[list]);
        self.in_lists = true;
        Ok(())
    }

    fn field(&mut self) -> Result<()> {
        self.file.cursor.word();
        for _ in 0..self.count("arrays")? {
            let name = self.file.cursor.word();
            if name != b"NULL_ARRAY" {
                let (components, tuples) = (self.number()?, self.number()?);
                let values = self.file.values()?;
                self.attribute(name, values, components, tuples)?;
            }
        }
        Ok(())
    }

    fn attribute(
        &mut self,
        name: &[u8],
        values: Values,
        components: usize,
        tuples: usize,
    ) -> Result<()> {
        match values {
            Values::Numbers(scalar)
                if self.attributes.1 && components == 1 && scalar.is_integer() =>
            {
                let labels = self.file.read(tuples, 1, |cursor| cursor.label(scalar))?;
                let name = percent_decode(name).decode_utf8_lossy().into_owned();
                self.grid.labels.push((name, labels));
                Ok(())
            }
            _ => self.file.skip(values, tuples, components),
        }
    }
}
