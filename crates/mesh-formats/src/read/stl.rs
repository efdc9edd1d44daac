//! STL. Corners with equal coordinates become one vertex; those that are merely close do not.

use std::collections::HashMap;

use super::builder::Builder;
use super::cursor::{Cursor, Encoding, Scalar, text};
use crate::error::Result;

const HEADER_BYTES: usize = 80;
const FACET_BYTES: usize = 50;

#[derive(Default)]
struct Welder {
    builder: Builder,
    vertices: HashMap<[u64; 3], u32>,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut welder = Welder::default();
    let mut cursor = Cursor::new(bytes);
    // Binary files may begin with `solid` too, but their facet count holds a byte that text never does.
    let binary = bytes
        .iter()
        .take(HEADER_BYTES + 4)
        .any(|&byte| byte < b'\t');
    if binary {
        cursor.encoding = Encoding::LittleEndian;
        welder.read_binary(&mut cursor)?;
    } else {
        welder.read_text(&mut cursor)?;
    }
    let mesh = &mut welder.builder.mesh;
    let (corners, vertices) = (mesh.polygons.corners.len(), mesh.positions.len());
    mesh.notes
        .push(format!("{corners} corners welded into {vertices} vertices"));
    Ok(welder.builder)
}

impl Welder {
    fn read_binary(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.bytes::<HEADER_BYTES>("the header")?;
        for _ in 0..cursor.count(Scalar::U32, "triangles", FACET_BYTES)? {
            cursor.bytes::<12>("a normal")?;
            let corners = [
                self.corner(cursor)?,
                self.corner(cursor)?,
                self.corner(cursor)?,
            ];
            self.builder.mesh.polygons.push(&corners);
            cursor.bytes::<2>("a facet's attributes")?;
        }
        if cursor.rest().len() >= FACET_BYTES {
            return Err(cursor.error("there are more triangles than the header counts"));
        }
        Ok(())
    }

    fn read_text(&mut self, cursor: &mut Cursor) -> Result<()> {
        while !cursor.rest().trim_ascii_start().is_empty() {
            cursor.expect("solid")?;
            let (name, start) = (text(cursor.line()), self.builder.tally());
            loop {
                match cursor.word() {
                    word if word.eq_ignore_ascii_case(b"facet") => self.read_text_facet(cursor)?,
                    word if word.eq_ignore_ascii_case(b"endsolid") => break,
                    other => return Err(cursor.unexpected("`facet` or `endsolid`", other)),
                }
            }
            cursor.line();
            if !name.is_empty() {
                self.builder.label(&name, start..self.builder.tally())?;
            }
        }
        Ok(())
    }

    fn read_text_facet(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.expect("normal")?;
        // Exporters write all sorts of things for the normal of a flat facet.
        for _ in 0..3 {
            cursor.word();
        }
        cursor.expect("outer")?;
        cursor.expect("loop")?;
        let mut corners = [0; 3];
        for corner in &mut corners {
            cursor.expect("vertex")?;
            *corner = self.corner(cursor)?;
        }
        self.builder.mesh.polygons.push(&corners);
        cursor.expect("endloop")?;
        cursor.expect("endfacet")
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
