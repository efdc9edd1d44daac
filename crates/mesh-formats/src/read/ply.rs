//! Stanford PLY (Turk 1994): vertices, faces, strips, edges and texture coordinates.

use super::builder::Builder;
use super::cursor::{Cursor, Encoding, Scalar, text};
use super::polygon::strip;
use crate::error::Result;

struct Element {
    /// In lower case.
    name: Vec<u8>,
    count: usize,
    properties: Vec<Property>,
}

struct Property {
    role: Role,
    /// The type of the length, if this is a list.
    length: Option<Scalar>,
    scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Uv(usize),
    Index,
    /// An index, or −1 to begin another strip.
    StripIndex,
    CornerUv,
    Other,
}

const RESTART: u32 = u32::MAX;

/// The values of one element.
#[derive(Default)]
struct Row {
    position: [f64; 3],
    uv: [f64; 2],
    indices: Vec<u32>,
    corner_uvs: Vec<f64>,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut cursor = Cursor::new(bytes);
    let elements = header(&mut cursor)?;
    let vertices = elements
        .iter()
        .filter(|e| e.name == b"vertex")
        .map(|e| e.count)
        .sum();
    let mut builder = Builder::default();
    let mut vertex_uvs = Vec::new();
    let mut row = Row::default();
    for element in elements
        .iter()
        .filter(|element| !element.properties.is_empty())
    {
        let has_uv = element.has(Role::Uv(0));
        for _ in 0..element.count {
            row.read(&mut cursor, element, vertices)?;
            match &element.name[..] {
                b"vertex" => builder.mesh.positions.push(row.position),
                b"face" => row
                    .add_face(&mut builder)
                    .map_err(|cause| cursor.error(cause))?,
                b"tristrips" => row.add_strips(&mut builder),
                b"edge" => builder.add_polyline(&row.indices),
                _ => builder.count(&format!("`{}` elements left out", text(&element.name))),
            }
            vertex_uvs.extend(has_uv.then_some(row.uv));
        }
    }
    if cursor.encoding == Encoding::Text && !cursor.word().is_empty() {
        return Err(cursor.error("there is more data than the header's counts allow for"));
    }
    let polygons = &mut builder.mesh.polygons;
    if polygons.uvs.is_empty() && vertex_uvs.len() == vertices {
        polygons.corner_uvs = polygons.corners.iter().copied().map(Some).collect();
        polygons.uvs = vertex_uvs;
    }
    Ok(builder)
}

/// Reads the header and leaves the cursor on the data, in its encoding.
fn header(cursor: &mut Cursor) -> Result<Vec<Element>> {
    cursor.expect("ply")?;
    let mut encoding = None;
    let mut elements: Vec<Element> = Vec::new();
    loop {
        let word = cursor.word();
        match &word.to_ascii_lowercase()[..] {
            b"format" => encoding = Some(format(cursor)?),
            b"comment" | b"obj_info" => {}
            b"element" => {
                let name = cursor.word_in_line().to_ascii_lowercase();
                let count = cursor.text_count(&format!("`{}` elements", text(&name)), 1)?;
                elements.push(Element {
                    name,
                    count,
                    properties: Vec::new(),
                });
                continue;
            }
            b"property" => {
                let element = elements.last_mut();
                let element =
                    element.ok_or_else(|| cursor.error("a property precedes every element"))?;
                element.properties.push(property(cursor, &element.name)?);
            }
            b"end_header" => break,
            // Some programs sign the file without the word `comment`.
            [_, ..] if elements.is_empty() => {}
            _ => return Err(cursor.unexpected("a header line or `end_header`", word)),
        }
        cursor.line();
    }
    for element in elements.iter_mut().filter(|element| element.count > 0) {
        element.find_indices();
        element.check().map_err(|cause| cursor.error(cause))?;
    }
    let encoding = encoding.ok_or_else(|| cursor.error("the header has no `format` line"))?;
    cursor.line();
    cursor.encoding = encoding;
    if encoding == Encoding::Text {
        cursor.drop_padding();
    }
    Ok(elements)
}

fn format(cursor: &mut Cursor) -> Result<Encoding> {
    match &cursor.word_in_line().to_ascii_lowercase()[..] {
        b"ascii" => Ok(Encoding::Text),
        b"binary_little_endian" => Ok(Encoding::LittleEndian),
        b"binary_big_endian" => Ok(Encoding::BigEndian),
        other => Err(cursor.unexpected("ascii, binary_little_endian or binary_big_endian", other)),
    }
}

fn property(cursor: &mut Cursor, element: &[u8]) -> Result<Property> {
    let mut word = cursor.word_in_line();
    let mut length = None;
    if word.eq_ignore_ascii_case(b"list") {
        word = cursor.word_in_line();
        length = Some(scalar(cursor, word)?);
        word = cursor.word_in_line();
    }
    let scalar = scalar(cursor, word)?;
    let name = cursor.word_in_line().to_ascii_lowercase();
    let role = match (element, &name[..], length.is_some()) {
        (b"vertex", &[axis @ b'x'..=b'z'], false) => Role::Coordinate(usize::from(axis - b'x')),
        (b"vertex", b"s" | b"u" | b"texture_u" | b"texture_s", false) => Role::Uv(0),
        (b"vertex", b"t" | b"v" | b"texture_v" | b"texture_t", false) => Role::Uv(1),
        (b"face" | b"edge", b"vertex_indices" | b"vertex_index", true) => Role::Index,
        (b"tristrips", b"vertex_indices" | b"vertex_index", true) => Role::StripIndex,
        (b"edge", b"vertex1" | b"vertex2", false) => Role::Index,
        (b"face", b"texcoord", true) => Role::CornerUv,
        _ => Role::Other,
    };
    Ok(Property {
        role,
        length,
        scalar,
    })
}

fn scalar(cursor: &Cursor, name: &[u8]) -> Result<Scalar> {
    Ok(match &name.to_ascii_lowercase()[..] {
        b"char" | b"int8" => Scalar::I8,
        b"uchar" | b"uint8" => Scalar::U8,
        b"short" | b"int16" => Scalar::I16,
        b"ushort" | b"uint16" => Scalar::U16,
        b"int" | b"int32" => Scalar::I32,
        b"uint" | b"uint32" => Scalar::U32,
        b"int64" | b"uint64" => Scalar::I64,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        other => return Err(cursor.unexpected("a type such as `float` or `int`", other)),
    })
}

impl Element {
    /// The only list of whole numbers in a face is its corners, whatever its name.
    fn find_indices(&mut self) {
        let role = match &self.name[..] {
            b"face" => Role::Index,
            b"tristrips" => Role::StripIndex,
            _ => return,
        };
        let named = self.has(role);
        let mut lists = (self.properties.iter_mut())
            .filter(|property| property.length.is_some() && property.scalar.is_integer());
        if let (false, Some(only), None) = (named, lists.next(), lists.next()) {
            only.role = role;
        }
    }

    fn has(&self, role: Role) -> bool {
        self.properties.iter().any(|property| property.role == role)
    }

    fn check(&self) -> std::result::Result<(), &'static str> {
        match &self.name[..] {
            b"vertex" if !(self.has(Role::Coordinate(0)) && self.has(Role::Coordinate(1))) => {
                Err("vertices need the properties `x` and `y`")
            }
            b"face" if !self.has(Role::Index) => Err("faces need the list `vertex_indices`"),
            b"tristrips" if !self.has(Role::StripIndex) => {
                Err("strips need the list `vertex_indices`")
            }
            b"edge" if !self.has(Role::Index) => Err("edges need `vertex1` and `vertex2`"),
            _ => Ok(()),
        }
    }
}

impl Row {
    fn read(&mut self, cursor: &mut Cursor, element: &Element, vertices: usize) -> Result<()> {
        self.indices.clear();
        self.corner_uvs.clear();
        for &Property {
            role,
            length,
            scalar,
        } in &element.properties
        {
            let length = length.map_or(Ok(1), |length| cursor.count(length, "list items", 1))?;
            for _ in 0..length {
                match role {
                    Role::Coordinate(axis) => self.position[axis] = cursor.coordinate(scalar)?,
                    Role::Uv(axis) => self.uv[axis] = cursor.real(scalar, "a number")?,
                    Role::CornerUv => self.corner_uvs.push(cursor.real(scalar, "a number")?),
                    Role::Other => drop(cursor.real(scalar, "a number")?),
                    Role::Index | Role::StripIndex => {
                        let index = index(cursor, scalar)?;
                        let restarts = role == Role::StripIndex && index as u32 == RESTART;
                        if !restarts && !(0..vertices as i64).contains(&index) {
                            let cause =
                                format!("vertex {index} is not among the {vertices} of the file");
                            return Err(cursor.error(cause));
                        }
                        self.indices.push(index as u32);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_face(&self, builder: &mut Builder) -> std::result::Result<(), String> {
        if self.corner_uvs.len() != 2 * self.indices.len() {
            return builder.add_polygon(&self.indices);
        }
        let uvs = &mut builder.mesh.polygons.uvs;
        let first = uvs.len() as u32;
        uvs.extend(self.corner_uvs.as_chunks().0);
        let own: Vec<_> = (first..uvs.len() as u32).map(Some).collect();
        builder.add_textured_polygon(&self.indices, &own)
    }

    fn add_strips(&self, builder: &mut Builder) {
        let triangles = self
            .indices
            .split(|&index| index == RESTART)
            .flat_map(strip);
        // A repeated index turns a strip or links it to the next.
        for triangle in triangles.filter(|[a, b, c]| a != b && b != c && c != a) {
            builder.mesh.polygons.push(&triangle);
        }
    }
}

/// A whole number, though its type may be `float`.
#[inline]
fn index(cursor: &mut Cursor, scalar: Scalar) -> Result<i64> {
    if scalar.is_integer() {
        return cursor.integer(scalar, "a vertex index");
    }
    match cursor.real(scalar, "a vertex index")? {
        index if index.fract() == 0.0 => Ok(index as i64),
        other => Err(cursor.error(format!("expected a vertex index, found {other}"))),
    }
}
