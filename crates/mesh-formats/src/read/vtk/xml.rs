//! XML files: unstructured grids and polygonal data.

use std::borrow::Cow;
use std::collections::BTreeMap;

use quick_xml::events::{BytesStart, Event};

use super::data::{Compressor, Layout, Stream};
use super::{Grid, cells, pieces};
use crate::error::{Error, Result};
use crate::mesh::Field;
use crate::read::builder::Builder;
use crate::read::cursor::{Cursor, Encoding, Scalar, text};

/// The elements that hold the [`cells::LISTS`] of polygonal data.
const LISTS: [&str; 4] = ["Verts", "Lines", "Polys", "Strips"];

struct Attributes(BTreeMap<Vec<u8>, String>);

struct Reader<'a> {
    layout: Layout,
    /// What follows the `_` of the appended section, and whether that is base64.
    appended: (&'a [u8], bool),
    /// The names of the open elements, outermost first.
    path: Vec<String>,
    /// The open piece's numbers of points and cells.
    promised: [usize; 2],
    /// The open array and the text inside it.
    array: Option<(Attributes, Vec<u8>)>,
    grid: Grid,
    /// The offsets and the connectivity of each of the open piece's [`LISTS`].
    lists: [[Vec<i64>; 2]; 4],
    pieces: Vec<Grid>,
    complete: bool,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Builder> {
    // Raw appended data is not XML, so the parser must stop before it.
    let (markup, appended) = bytes.split_at(find(bytes, b"<AppendedData").unwrap_or(bytes.len()));
    let (tag, data) = appended.split_at(find(appended, b"_").map_or(0, |start| start + 1));
    let mut reader = Reader {
        layout: Layout {
            byte_order: Encoding::LittleEndian,
            header: Scalar::U32,
            compressor: None,
        },
        appended: (data, find(tag, b"base64").is_some()),
        path: Vec::new(),
        promised: [0; 2],
        array: None,
        grid: Grid::default(),
        lists: Default::default(),
        pieces: Vec::new(),
        complete: false,
    };
    let mut xml = quick_xml::Reader::from_reader(markup);
    xml.config_mut().expand_empty_elements = true;
    loop {
        let outcome = xml
            .read_event()
            .map_err(Error::new)
            .and_then(|event| reader.handle(event));
        let offset = (xml.buffer_position() as usize).min(markup.len());
        if !outcome.map_err(|error| Cursor::new(markup).error_at(offset, error))? {
            return pieces::assemble(reader.pieces);
        }
    }
}

fn find(bytes: &[u8], pattern: &[u8]) -> Option<usize> {
    bytes
        .windows(pattern.len())
        .position(|window| window == pattern)
}

impl Reader<'_> {
    /// Returns whether there is more to read.
    fn handle(&mut self, event: Event) -> Result<bool> {
        match event {
            Event::Start(tag) => self.open(&tag)?,
            Event::Text(content) => self.add_text(&content),
            Event::CData(content) => self.add_text(&content),
            Event::End(_) => match self.path.pop().unwrap_or_default().as_str() {
                "DataArray" => self.close_array()?,
                "Piece" => self.close_piece()?,
                "UnstructuredGrid" | "PolyData" => self.complete = true,
                _ => {}
            },
            Event::Eof if self.complete => return Ok(false),
            Event::Eof => return Err(Error::new("the file ends before its data set does")),
            _ => {}
        }
        Ok(true)
    }

    fn open(&mut self, tag: &BytesStart) -> Result<()> {
        let (name, attributes) = (text(tag.name().as_ref()).into_owned(), Attributes::of(tag)?);
        match name.as_str() {
            "VTKFile" => self.layout = attributes.layout()?,
            "Piece" => self.promised = [attributes.number("NumberOfPoints")?, attributes.cells()?],
            "DataArray" => self.array = Some((attributes, Vec::new())),
            _ => {}
        }
        self.path.push(name);
        Ok(())
    }

    /// Text inside an array's child, such as an information key, is not data.
    fn add_text(&mut self, content: &[u8]) {
        let is_data = self.path.last().is_some_and(|name| name == "DataArray");
        if let (true, Some((_, body))) = (is_data, &mut self.array) {
            body.extend(content);
        }
    }

    fn close_array(&mut self) -> Result<()> {
        let Some((array, body)) = self.array.take() else {
            return Ok(());
        };
        let (name, body) = (array.get("Name"), body.trim_ascii());
        let components = array.number("NumberOfComponents").unwrap_or(1).max(1);
        let integers = || {
            self.values(&array, body, |cursor, scalar| {
                cursor.integer(scalar, "an integer")
            })
        };
        let section = self.path.last().map_or("", String::as_str);
        match (
            section,
            name,
            LISTS.iter().position(|&list| list == section),
        ) {
            ("Points", ..) => {
                self.grid.positions =
                    self.values(&array, body, |cursor, scalar| cursor.point(scalar))?
            }
            ("Cells", "connectivity", _) => self.grid.connectivity = integers()?,
            ("Cells", "offsets", _) => self.grid.ends = integers()?,
            ("Cells", "types", _) => self.grid.types = integers()?,
            (_, "offsets", Some(list)) => self.lists[list][0] = integers()?,
            (_, "connectivity", Some(list)) => self.lists[list][1] = integers()?,
            ("CellData", ..)
                if components == 1 && array.scalar("type").is_ok_and(Scalar::is_integer) =>
            {
                let labels = self.values(&array, body, |cursor, scalar| cursor.label(scalar))?;
                self.grid.labels.push((name.to_owned(), labels));
            }
            ("PointData", ..) if array.scalar("type").is_ok() => {
                let values = self.values(&array, body, |cursor, scalar| {
                    cursor.real(scalar, "a number")
                })?;
                self.grid.fields.push(Field {
                    name: name.to_owned(),
                    components,
                    values,
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn close_piece(&mut self) -> Result<()> {
        let mut grid = std::mem::take(&mut self.grid);
        for ([ends, connectivity], cell_type) in
            std::mem::take(&mut self.lists).iter().zip(cells::LISTS)
        {
            grid.append(ends, connectivity);
            grid.types.extend(ends.iter().map(|_| cell_type));
        }
        let ([points, cells], found) = (self.promised, [grid.positions.len(), grid.ends.len()]);
        if found != self.promised {
            return Err(Error::new(format!(
                "{points} points and {cells} cells are promised but the piece has {} and {}",
                found[0], found[1]
            )));
        }
        if found != [0, 0] {
            self.pieces.push(grid);
        }
        Ok(())
    }

    fn values<T>(
        &self,
        array: &Attributes,
        body: &[u8],
        item: impl Fn(&mut Cursor, Scalar) -> Result<T>,
    ) -> Result<Vec<T>> {
        let read = || {
            let scalar = array.scalar("type")?;
            let (bytes, encoding) = self.content(array, body)?;
            let mut cursor = Cursor::binary(&bytes, encoding);
            std::iter::from_fn(|| (!cursor.rest().is_empty()).then(|| item(&mut cursor, scalar)))
                .collect()
        };
        let values: Result<Vec<T>> = read();
        values.map_err(|error| Error::new(format!("array `{}`: {error}", array.get("Name"))))
    }

    fn content<'b>(
        &'b self,
        array: &Attributes,
        body: &'b [u8],
    ) -> Result<(Cow<'b, [u8]>, Encoding)> {
        let bytes = match array.get("format") {
            "ascii" => return Ok((Cow::Borrowed(body), Encoding::Text)),
            // The arrays of an empty piece need not have even a header.
            "binary" if body.is_empty() => Cow::default(),
            "appended" if array.get("offset").trim().is_empty() => Cow::default(),
            "binary" => {
                let mut encoded = body.to_vec();
                encoded.retain(|byte| !byte.is_ascii_whitespace());
                Cow::Owned(Stream::new(&encoded, true).array(self.layout)?.into_owned())
            }
            "appended" => {
                let start = self
                    .appended
                    .0
                    .get(array.number("offset")?..)
                    .unwrap_or_default();
                Stream::new(start, self.appended.1).array(self.layout)?
            }
            other => return Err(Error::new(format!("the format `{other}` is unknown"))),
        };
        Ok((bytes, self.layout.byte_order))
    }
}

impl Attributes {
    fn of(tag: &BytesStart) -> Result<Self> {
        let mut attributes = tag.attributes();
        let pairs = attributes.with_checks(false).map(|attribute| {
            let attribute = attribute.map_err(Error::new)?;
            let value = quick_xml::escape::unescape(&text(&attribute.value)).map(Cow::into_owned);
            Ok((attribute.key.as_ref().to_vec(), value.map_err(Error::new)?))
        });
        pairs.collect::<Result<_>>().map(Self)
    }

    fn get(&self, key: &str) -> &str {
        self.0.get(key.as_bytes()).map_or("", String::as_str)
    }

    fn wrong(&self, key: &str, rule: &str) -> Error {
        Error::new(format!("`{key}` must be {rule}, found `{}`", self.get(key)))
    }

    fn number(&self, key: &str) -> Result<usize> {
        self.get(key)
            .trim()
            .parse()
            .map_err(|_| self.wrong(key, "a whole number"))
    }

    /// The number of cells in a piece, of all kinds.
    fn cells(&self) -> Result<usize> {
        let keys = LISTS
            .iter()
            .chain(&["Cells"])
            .map(|kind| format!("NumberOf{kind}"));
        keys.filter(|key| !self.get(key).is_empty())
            .try_fold(0, |sum, key| Ok(self.number(&key)?.saturating_add(sum)))
    }

    fn scalar(&self, key: &str) -> Result<Scalar> {
        Ok(match self.get(key) {
            "Int8" => Scalar::I8,
            "UInt8" => Scalar::U8,
            "Int16" => Scalar::I16,
            "UInt16" => Scalar::U16,
            "Int32" => Scalar::I32,
            "UInt32" => Scalar::U32,
            "Int64" | "UInt64" => Scalar::I64,
            "Float32" => Scalar::F32,
            "Float64" => Scalar::F64,
            _ => return Err(self.wrong(key, "a numeric type")),
        })
    }

    fn layout(&self) -> Result<Layout> {
        if !matches!(self.get("type"), "UnstructuredGrid" | "PolyData") {
            return Err(self.wrong("type", "UnstructuredGrid or PolyData"));
        }
        let big_endian = self.get("byte_order") == "BigEndian";
        Ok(Layout {
            byte_order: if big_endian {
                Encoding::BigEndian
            } else {
                Encoding::LittleEndian
            },
            header: if self.get("header_type").is_empty() {
                Scalar::U32
            } else {
                self.scalar("header_type")?
            },
            compressor: match self.get("compressor") {
                "" => None,
                "vtkZLibDataCompressor" => Some(Compressor::Zlib),
                "vtkLZ4DataCompressor" => Some(Compressor::Lz4),
                "vtkLZMADataCompressor" => Some(Compressor::Lzma),
                _ => return Err(self.wrong("compressor", "zlib, LZ4, LZMA or none")),
            },
        })
    }
}
