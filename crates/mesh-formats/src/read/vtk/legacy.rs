//! Legacy `.vtk` files, versions 1 to 5.1: unstructured grids and polygonal data.

use super::Grid;
use crate::error::Result;
use crate::read::builder::Builder;
use crate::read::cursor::{Cursor, Encoding, Scalar, parse_integer, text};

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// Keywords are always text; this is how the arrays between them are stored.
    arrays: Encoding,
    grid: Grid,
    /// The length of the attributes that follow, and whether they belong to cells.
    attributes: (usize, bool),
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut cursor = Cursor::new(bytes);
    let arrays = header(&mut cursor)?;
    let mut reader = Reader {
        cursor,
        arrays,
        grid: Grid::default(),
        attributes: (0, false),
    };
    let mut builder = Builder::default();
    loop {
        let word = reader.cursor.word();
        if word.is_empty() {
            break;
        }
        if !reader.section(&word.to_ascii_uppercase())? {
            if reader.attributes.0 == 0 {
                return Err(reader
                    .cursor
                    .unexpected("a section such as `POINTS` or `CELLS`", word));
            }
            builder
                .mesh
                .notes
                .push(format!("attributes from `{}` on are left out", text(word)));
            break;
        }
    }
    reader.grid.add_to(&mut builder)?;
    Ok(builder)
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

impl<'a> Reader<'a> {
    /// Reads the section that `keyword` opens, if it is a known one.
    fn section(&mut self, keyword: &[u8]) -> Result<bool> {
        match keyword {
            b"POINTS" => {
                let (count, scalar) = (self.count("points")?, self.scalar()?);
                self.grid.positions = self.array(count, |cursor| cursor.point(scalar))?;
            }
            b"CELLS" => self.cells()?,
            b"VERTICES" => self.poly_cells(2)?,
            b"LINES" => self.poly_cells(4)?,
            b"TRIANGLE_STRIPS" => self.poly_cells(6)?,
            b"POLYGONS" => self.poly_cells(7)?,
            b"CELL_TYPES" => {
                let count = self.count("cell types")?;
                self.grid.types = self.integers(count, Scalar::I32)?;
            }
            b"POINT_DATA" | b"CELL_DATA" => {
                let count = self.cursor.integer(Scalar::I64, "a count")?;
                self.attributes = (count as usize, keyword == b"CELL_DATA");
            }
            b"SCALARS" => {
                let (name, scalar) = (self.cursor.word(), self.scalar()?);
                let components = parse_integer(self.cursor.word_in_line()).unwrap_or(1);
                self.cursor.expect("LOOKUP_TABLE")?;
                self.attribute(name, scalar, components as usize, self.attributes.0)?;
            }
            b"VECTORS" | b"NORMALS" | b"TENSORS" => {
                let (name, scalar) = (self.cursor.word(), self.scalar()?);
                let components = if keyword == b"TENSORS" { 9 } else { 3 };
                self.attribute(name, scalar, components, self.attributes.0)?;
            }
            b"FIELD" => self.field()?,
            b"METADATA" => self.skip_metadata(),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn count(&mut self, items: &str) -> Result<usize> {
        self.cursor.count(Scalar::I64, items, 1)
    }

    fn scalar(&mut self) -> Result<Scalar> {
        let name = self.cursor.word();
        Ok(match &name.to_ascii_lowercase()[..] {
            b"char" | b"signed_char" | b"vtktypeint8" => Scalar::I8,
            b"unsigned_char" | b"vtktypeuint8" => Scalar::U8,
            b"short" | b"vtktypeint16" => Scalar::I16,
            b"unsigned_short" | b"vtktypeuint16" => Scalar::U16,
            b"int" | b"vtkidtype" | b"vtktypeint32" => Scalar::I32,
            b"unsigned_int" | b"vtktypeuint32" => Scalar::U32,
            b"long" | b"unsigned_long" | b"vtktypeint64" | b"vtktypeuint64" => Scalar::I64,
            b"float" => Scalar::F32,
            b"double" => Scalar::F64,
            _ => {
                return Err(self
                    .cursor
                    .unexpected("a numeric type such as `double`", name));
            }
        })
    }

    /// Reads `count` items from the next line on.
    fn array<T>(
        &mut self,
        count: usize,
        item: impl Fn(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.cursor.line();
        self.cursor.encoding = self.arrays;
        let items = (0..count).map(|_| item(&mut self.cursor)).collect();
        self.cursor.encoding = Encoding::Text;
        items
    }

    fn integers(&mut self, count: usize, scalar: Scalar) -> Result<Vec<i64>> {
        self.array(count, |cursor| cursor.integer(scalar, "a whole number"))
    }

    fn next_is(&self, keyword: &[u8]) -> bool {
        self.cursor.rest().trim_ascii_start().starts_with(keyword)
    }

    fn cells(&mut self) -> Result<()> {
        let (count, size) = (self.count("cells")?, self.count("indices")?);
        let header = self.cursor.mark;
        if self.next_is(b"OFFSETS") {
            return self.cells_with_offsets(count, size);
        }
        let list = self.integers(size, Scalar::I32)?;
        let mut rest = list.as_slice();
        for _ in 0..count {
            let cell = rest
                .split_first()
                .and_then(|(&n, rest)| rest.split_at_checked(n as usize));
            let too_few = || {
                self.cursor
                    .error_at(header, "the cells need more numbers than this")
            };
            let (nodes, after) = cell.ok_or_else(too_few)?;
            self.grid.connectivity.extend(nodes);
            self.grid.ends.push(self.grid.connectivity.len() as i64);
            rest = after;
        }
        if rest.is_empty() {
            return Ok(());
        }
        Err(self
            .cursor
            .error_at(header, "the cells need fewer numbers than this"))
    }

    /// The layout of version 5.1.
    fn cells_with_offsets(&mut self, offsets: usize, size: usize) -> Result<()> {
        let mut array = |keyword: &str, count: usize| {
            self.cursor.expect(keyword)?;
            let scalar = self.scalar()?;
            self.integers(count, scalar)
        };
        let (offsets, connectivity) = (array("OFFSETS", offsets)?, array("CONNECTIVITY", size)?);
        let before = self.grid.connectivity.len() as i64;
        self.grid
            .ends
            .extend(offsets.iter().skip(1).map(|end| end.saturating_add(before)));
        self.grid.connectivity.extend(connectivity);
        Ok(())
    }

    fn poly_cells(&mut self, cell_type: i64) -> Result<()> {
        self.cells()?;
        self.grid.types.resize(self.grid.ends.len(), cell_type);
        Ok(())
    }

    fn field(&mut self) -> Result<()> {
        self.cursor.word();
        for _ in 0..self.count("arrays")? {
            if self.next_is(b"METADATA") {
                self.cursor.word();
                self.skip_metadata();
            }
            let name = self.cursor.word();
            let (components, count) = (self.count("components")?, self.count("tuples")?);
            let scalar = self.scalar()?;
            self.attribute(name, scalar, components, count)?;
        }
        Ok(())
    }

    fn attribute(
        &mut self,
        name: &[u8],
        scalar: Scalar,
        components: usize,
        count: usize,
    ) -> Result<()> {
        if self.attributes.1 && components == 1 && scalar.is_integer() {
            let values = self.integers(count, scalar)?;
            self.grid.labels.push((text(name).into_owned(), values));
        } else {
            let values = components.saturating_mul(count);
            self.array(values, |cursor| cursor.real(scalar, "a number").map(drop))?;
        }
        Ok(())
    }

    /// Metadata ends at a blank line.
    fn skip_metadata(&mut self) {
        self.cursor.line();
        while !self.cursor.line().is_empty() {}
    }
}
