//! Wavefront OBJ: polygons, polylines, texture coordinates and names.

use super::builder::{Builder, Tally};
use super::cursor::{Cursor, parse_integer, parse_real, text};
use crate::error::{Error, Result};

/// Statements that do not affect the shape.
const COSMETIC: &[&[u8]] = &[
    b"vn",
    b"vc",
    b"vw",
    b"s",
    b"mg",
    b"usemap",
    b"maplib",
    b"lod",
    b"bevel",
    b"c_interp",
    b"d_interp",
    b"shadow_obj",
    b"trace_obj",
    b"ctech",
    b"stech",
];
const FREE_FORM: &[&[u8]] = &[
    b"vp", b"cstype", b"deg", b"bmat", b"step", b"curv", b"curv2", b"surf", b"parm", b"trim",
    b"hole", b"scrv", b"sp", b"end", b"con",
];

/// The highest index met, and its offset. An index may precede what it refers to.
#[derive(Clone, Copy, Default)]
struct Highest {
    index: i64,
    offset: usize,
}

/// The names in force since a point in the file.
#[derive(Default)]
struct Scope {
    names: Vec<String>,
    start: Tally,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    builder: Builder,
    corners: Vec<u32>,
    corner_uvs: Vec<Option<u32>>,
    /// The coordinates that a vertex needs: two, until one has had three.
    dimension: usize,
    highest_vertex: Highest,
    /// For `o`, `g` and `usemtl`.
    scopes: [Scope; 3],
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut reader = Reader {
        cursor: Cursor::new(bytes),
        builder: Builder::default(),
        corners: Vec::new(),
        corner_uvs: Vec::new(),
        dimension: 2,
        highest_vertex: Highest::default(),
        scopes: Default::default(),
    };
    reader.cursor.drop_padding();
    while !reader.cursor.rest().is_empty() {
        reader.statement()?;
        reader.cursor.line();
    }
    for scope in 0..reader.scopes.len() {
        reader.rename(scope, Vec::new())?;
    }
    let vertices = reader.builder.mesh.positions.len();
    reader.highest_vertex.check(&reader.cursor, vertices)?;
    Ok(reader.builder)
}

impl Reader<'_> {
    fn statement(&mut self) -> Result<()> {
        match self.cursor.word_in_line() {
            b"v" => {
                let position = self.position()?;
                self.builder.mesh.positions.push(position);
            }
            b"vt" => {
                let [u, v] = [(); 2].map(|()| self.cursor.word_in_line());
                let uv = [u, if v.is_empty() { b"0" } else { v }];
                let uv = uv.map(|word| parse_real(word).unwrap_or(f64::NAN));
                self.builder.mesh.polygons.uvs.push(uv);
            }
            b"f" | b"fo" => {
                self.read_corners()?;
                self.builder
                    .add_textured_polygon(&self.corners, &self.corner_uvs)
                    .map_err(|cause| self.cursor.error(cause))?;
            }
            b"l" => {
                self.read_corners()?;
                if self.corners.len() < 2 {
                    self.builder
                        .count("lines of fewer than two vertices left out");
                }
                self.builder.add_polyline(&self.corners);
            }
            b"p" => {
                self.read_corners()?;
                self.builder.mesh.points.extend(&self.corners);
            }
            keyword @ (b"o" | b"g" | b"usemtl" | b"mtllib") => self.names(keyword)?,
            b"" => {}
            other if COSMETIC.contains(&other) => {}
            other if FREE_FORM.contains(&other) => {
                self.builder
                    .count("statements on free-form curves and surfaces left out");
            }
            other => return Err(self.unknown(other)),
        }
        Ok(())
    }

    fn unknown(&self, word: &[u8]) -> Error {
        if word.contains(&0) {
            return self
                .cursor
                .error("this is not UTF-8 or ASCII text; save the file as UTF-8");
        }
        self.cursor
            .unexpected("a statement such as `v` or `f`", word)
    }

    /// A weight or a colour may follow.
    fn position(&mut self) -> Result<[f64; 3]> {
        let mut position = [0.0; 3];
        for (axis, coordinate) in position.iter_mut().enumerate() {
            let word = self.cursor.word_in_line();
            if word.is_empty() && axis >= self.dimension {
                break;
            }
            let number =
                parse_real(word).ok_or_else(|| self.cursor.unexpected("a coordinate", word));
            *coordinate = self.cursor.finite(number?)?;
            self.dimension = self.dimension.max(axis + 1);
        }
        Ok(position)
    }

    fn read_corners(&mut self) -> Result<()> {
        self.corners.clear();
        self.corner_uvs.clear();
        let mesh = &self.builder.mesh;
        loop {
            let word = self.cursor.word_in_line();
            if word.is_empty() {
                return Ok(());
            }
            let mut parts = word.split(|&byte| byte == b'/');
            let vertex = parts.next().unwrap_or_default();
            let vertex = self
                .highest_vertex
                .resolve(&self.cursor, vertex, mesh.positions.len())?;
            if let Some(uv) = parts.next().filter(|uv| !uv.is_empty()) {
                // One that is no index stays out of range, and is dropped with the others that are.
                let uv = parse_integer(uv).map(|uv| from_one(uv, mesh.polygons.uvs.len()) - 1);
                let uv = uv.and_then(|uv| u32::try_from(uv).ok());
                self.corner_uvs.resize(self.corners.len(), None);
                self.corner_uvs.push(uv.or(Some(u32::MAX)));
            }
            self.corners.push(vertex);
        }
    }

    fn names(&mut self, keyword: &[u8]) -> Result<()> {
        let words = std::iter::repeat_with(|| self.cursor.name_in_line());
        let mut names: Vec<String> = words
            .take_while(|word| !word.is_empty())
            .map(|word| text(word).into_owned())
            .collect();
        let whole = names.join(" ");
        let mesh = &mut self.builder.mesh;
        let next = [mesh.polygons.len(), mesh.segments.len()];
        mesh.polygons
            .statements
            .push((next, format!("{} {whole}", text(keyword))));
        match keyword {
            b"o" => self.rename(0, vec![whole]),
            b"usemtl" => self.rename(2, vec![whole]),
            b"g" => {
                // Each word is a group, but some exporters write one name with spaces.
                names.push(whole);
                names.dedup();
                self.rename(1, names)
            }
            _ => {
                self.builder
                    .mesh
                    .notes
                    .push(format!("the material library `{whole}` is not read"));
                Ok(())
            }
        }
    }

    fn rename(&mut self, scope: usize, names: Vec<String>) -> Result<()> {
        let now = self.builder.tally();
        let ended = std::mem::replace(&mut self.scopes[scope], Scope { names, start: now });
        let mut names = ended.names.iter().filter(|name| !name.is_empty());
        names.try_for_each(|name| self.builder.label(name, ended.start..now))
    }
}

/// A negative index counts back from the `defined` items that precede it.
fn from_one(written: i64, defined: usize) -> i64 {
    if written < 0 {
        defined as i64 + written + 1
    } else {
        written
    }
}

impl Highest {
    /// The index from 0, given that `defined` items precede this place.
    #[inline]
    fn resolve(&mut self, cursor: &Cursor, word: &[u8], defined: usize) -> Result<u32> {
        let written = parse_integer(word).ok_or_else(|| cursor.unexpected("an index", word))?;
        let index = from_one(written, defined);
        if index < 1 {
            return Err(cursor.error(format!(
                "index {written} is out of range: indices count from 1, or back from -1 to -{defined}"
            )));
        }
        if index > self.index {
            *self = Self {
                index,
                offset: cursor.mark,
            };
        }
        Ok((index - 1) as u32)
    }

    fn check(self, cursor: &Cursor, count: usize) -> Result<()> {
        if self.index <= count as i64 {
            return Ok(());
        }
        let cause = format!("vertex {} is not among the {count} of the file", self.index);
        Err(cursor.error_at(self.offset, cause))
    }
}
