//! STL. Corners with equal coordinates become one vertex; those that are merely close do not.

use std::collections::HashMap;

use super::builder::Builder;
use super::cursor::{Cursor, Encoding, Scalar, is_padding, text};
use crate::error::Result;

const HEADER_BYTES: usize = 80;
const FACET_BYTES: usize = 50;

#[derive(Default)]
struct Welder {
    builder: Builder,
    vertices: HashMap<[u64; 3], u32>,
    corners: Vec<u32>,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut welder = Welder::default();
    let mut cursor = Cursor::new(bytes);
    if is_binary(bytes) {
        cursor.encoding = Encoding::LittleEndian;
        welder.read_binary(&mut cursor)?;
    } else {
        cursor.drop_padding();
        welder.read_text(&mut cursor)?;
    }
    let mesh = &mut welder.builder.mesh;
    let (corners, vertices) = (mesh.polygons.corners.len(), mesh.positions.len());
    mesh.notes
        .push(format!("{corners} corners welded into {vertices} vertices"));
    Ok(welder.builder)
}

/// Binary files may begin with `solid` too, but their facet count holds a byte that text never does,
/// unless the solid's name is padded.
fn is_binary(bytes: &[u8]) -> bool {
    let (header, data) = bytes.split_at(bytes.len().min(HEADER_BYTES + 4));
    let mut words = data[..data.len().min(1024)].split(u8::is_ascii_whitespace);
    header.iter().any(|&byte| byte < b'\t')
        && !words.any(|word| word.eq_ignore_ascii_case(b"vertex"))
}

/// Moves past a keyword, written as one word or as two.
fn accept(cursor: &mut Cursor, [first, second]: [&str; 2]) -> bool {
    let mut ahead = cursor.clone();
    let found = match ahead.word().split_at_checked(first.len()) {
        Some((start, _)) if !start.eq_ignore_ascii_case(first.as_bytes()) => false,
        Some((_, [])) => ahead.accept(second),
        // The solid's name may follow without a space.
        Some((_, rest)) => starts_with(rest, second),
        None => false,
    };
    if found {
        *cursor = ahead;
    }
    found
}

fn expect(cursor: &mut Cursor, keyword: [&str; 2], expected: &str) -> Result<()> {
    if accept(cursor, keyword) {
        return Ok(());
    }
    let found = cursor.word();
    Err(cursor.unexpected(expected, found))
}

fn starts_with(word: &[u8], start: &str) -> bool {
    word.get(..start.len())
        .is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
}

impl Welder {
    fn read_binary(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.bytes::<HEADER_BYTES>("the header")?;
        let count = match cursor.count(Scalar::U32, "triangles", FACET_BYTES)? {
            // A program that writes to a pipe cannot go back to fill in the count.
            0 if cursor.rest().len().is_multiple_of(FACET_BYTES) => {
                cursor.rest().len() / FACET_BYTES
            }
            count => count,
        };
        for _ in 0..count {
            cursor.bytes::<12>("a normal")?;
            let corners = [
                self.corner(cursor)?,
                self.corner(cursor)?,
                self.corner(cursor)?,
            ];
            self.builder.mesh.polygons.push(&corners);
            cursor.bytes::<2>("a facet's attributes")?;
        }
        if cursor.rest().len() >= FACET_BYTES && !cursor.rest().iter().copied().all(is_padding) {
            return Err(cursor.error("there are more triangles than the header counts"));
        }
        Ok(())
    }

    fn read_text(&mut self, cursor: &mut Cursor) -> Result<()> {
        while !cursor.rest().trim_ascii_start().is_empty() {
            let word = cursor.word();
            if !starts_with(word, "solid") {
                return Err(cursor.unexpected("`solid`", word));
            }
            let (name, start) = (text(cursor.line()), self.builder.tally());
            loop {
                if cursor.accept("facet") {
                    self.read_text_facet(cursor)?;
                } else if cursor.accept("color") {
                    cursor.line();
                } else {
                    break;
                }
            }
            expect(cursor, ["end", "solid"], "`facet` or `endsolid`")?;
            cursor.line();
            let name = name.trim_end_matches(['\0', ' ']);
            if !name.is_empty() {
                self.builder.label(name, start..self.builder.tally())?;
            }
        }
        Ok(())
    }

    fn read_text_facet(&mut self, cursor: &mut Cursor) -> Result<()> {
        // Exporters write all sorts of things for the normal of a flat facet, or nothing.
        let mut normal = 0..4;
        while !accept(cursor, ["outer", "loop"]) {
            let word = cursor.word();
            if normal.next().is_none() {
                return Err(cursor.unexpected("`outer loop`", word));
            }
        }
        self.corners.clear();
        while self.corners.len() < 3 || !accept(cursor, ["end", "loop"]) {
            cursor.expect("vertex")?;
            let corner = self.corner(cursor)?;
            self.corners.push(corner);
        }
        self.builder
            .add_polygon(&self.corners)
            .map_err(|cause| cursor.error(cause))?;
        expect(cursor, ["end", "facet"], "`endfacet`")
    }

    fn corner(&mut self, cursor: &mut Cursor) -> Result<u32> {
        // Adding zero turns −0 into +0.
        let position = cursor.point(Scalar::F32)?.map(|x| x + 0.0);
        let positions = &mut self.builder.mesh.positions;
        Ok(*self
            .vertices
            .entry(position.map(f64::to_bits))
            .or_insert_with(|| {
                positions.push(position);
                positions.len() as u32 - 1
            }))
    }
}
