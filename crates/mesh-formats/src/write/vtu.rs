//! VTK's XML unstructured grid, and ParaView's index of a series of them.

use std::io::{self, Write};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use bytemuck::cast_slice;

const BYTE_ORDER: &str = if cfg!(target_endian = "big") {
    "BigEndian"
} else {
    "LittleEndian"
};

/// A `.vtu` file to be written, with every number exact.
///
/// ```
/// let mut file = Vec::new();
/// mesh_formats::Vtu::new(&[[0.0; 3], [1.0, 0.0, 0.0]])
///     .cells(&[[0, 1]])
///     .point_field("speed", 1, &[0.0, 2.5])
///     .write(&mut file)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Vtu<'a> {
    positions: &'a [[f64; 3]],
    /// Corners per cell, and the corners.
    blocks: Vec<(usize, &'a [u32])>,
    point_data: Vec<Array<'a>>,
    cell_data: Vec<Array<'a>>,
}

#[derive(Clone, Debug)]
struct Array<'a> {
    name: &'a str,
    scalar: &'static str,
    components: usize,
    values: usize,
    bytes: &'a [u8],
}

impl<'a> Vtu<'a> {
    /// A grid with these points and no cells yet.
    pub fn new(positions: &'a [[f64; 3]]) -> Self {
        Self {
            positions,
            blocks: Vec::new(),
            point_data: Vec::new(),
            cell_data: Vec::new(),
        }
    }

    /// Appends points, lines, triangles or tetrahedra, for `N` from 1 to 4.
    #[must_use]
    pub fn cells<const N: usize>(mut self, cells: &'a [[u32; N]]) -> Self {
        const { assert!(N >= 1 && N <= 4, "a cell is a simplex") };
        self.blocks.push((N, cells.as_flattened()));
        self
    }

    /// Adds `components` values per point.
    #[must_use]
    pub fn point_field(mut self, name: &'a str, components: usize, values: &'a [f64]) -> Self {
        self.point_data
            .push(Array::new(name, "Float64", components, values));
        self
    }

    /// Adds one whole number per point.
    #[must_use]
    pub fn point_labels(mut self, name: &'a str, labels: &'a [i32]) -> Self {
        self.point_data.push(Array::new(name, "Int32", 1, labels));
        self
    }

    /// Adds `components` values per cell, in the order in which the cells were appended.
    #[must_use]
    pub fn cell_field(mut self, name: &'a str, components: usize, values: &'a [f64]) -> Self {
        self.cell_data
            .push(Array::new(name, "Float64", components, values));
        self
    }

    /// Writes the file.
    ///
    /// # Errors
    /// Fails before writing if a field has the wrong length or a cell names a missing point, and
    /// otherwise if `out` does.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let (mut corners, mut offsets, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for &(size, block) in &self.blocks {
            for cell in block.chunks_exact(size) {
                corners.extend_from_slice(cell);
                offsets.push(corners.len() as i64);
                types.push([1_u8, 3, 5, 10][size - 1]);
            }
        }
        let (points, cells) = (self.positions.len(), types.len());
        super::check_indices(&corners, points)?;
        self.point_data
            .iter()
            .try_for_each(|array| array.check(points))?;
        self.cell_data
            .iter()
            .try_for_each(|array| array.check(cells))?;

        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            out,
            r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{BYTE_ORDER}" header_type="UInt64">"#
        )?;
        writeln!(out, "<UnstructuredGrid>")?;
        writeln!(
            out,
            r#"<Piece NumberOfPoints="{points}" NumberOfCells="{cells}">"#
        )?;
        section(&mut out, "PointData", &self.point_data)?;
        section(&mut out, "CellData", &self.cell_data)?;
        section(
            &mut out,
            "Points",
            &[Array::new(
                "Points",
                "Float64",
                3,
                self.positions.as_flattened(),
            )],
        )?;
        let topology = [
            Array::new("connectivity", "Int32", 1, &corners),
            Array::new("offsets", "Int64", 1, &offsets),
            Array::new("types", "UInt8", 1, &types),
        ];
        section(&mut out, "Cells", &topology)?;
        writeln!(out, "</Piece>\n</UnstructuredGrid>\n</VTKFile>")
    }
}

fn section(out: &mut impl Write, tag: &str, arrays: &[Array]) -> io::Result<()> {
    if arrays.is_empty() {
        return Ok(());
    }
    writeln!(out, "<{tag}>")?;
    arrays.iter().try_for_each(|array| array.write(out))?;
    writeln!(out, "</{tag}>")
}

impl<'a> Array<'a> {
    fn new<T: bytemuck::Pod>(
        name: &'a str,
        scalar: &'static str,
        components: usize,
        values: &'a [T],
    ) -> Self {
        Self {
            name,
            scalar,
            components,
            values: values.len(),
            bytes: cast_slice(values),
        }
    }

    fn check(&self, items: usize) -> io::Result<()> {
        let Self {
            name,
            components,
            values,
            ..
        } = *self;
        if components > 0 && Some(values) == items.checked_mul(components) {
            return Ok(());
        }
        Err(super::invalid(format!(
            "field `{name}` has {values} values, not {items} times {components}"
        )))
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        write!(
            out,
            r#"<DataArray type="{}" Name="{}""#,
            self.scalar,
            escape(self.name)
        )?;
        if self.components > 1 {
            write!(out, r#" NumberOfComponents="{}""#, self.components)?;
        }
        write!(out, r#" format="binary">"#)?;
        // Uncompressed data shares one base64 stream with its length.
        let mut encoder = EncoderWriter::new(out, &STANDARD);
        encoder.write_all(&(self.bytes.len() as u64).to_ne_bytes())?;
        encoder.write_all(self.bytes)?;
        writeln!(encoder.finish()?, "</DataArray>")
    }
}

/// Writes a `.pvd` file that lists each frame's time in seconds and its file name.
///
/// # Errors
/// Fails if `out` does.
pub fn write_pvd<S: AsRef<str>>(
    mut out: impl Write,
    frames: impl IntoIterator<Item = (f64, S)>,
) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<VTKFile type="Collection" version="0.1" byte_order="{BYTE_ORDER}">"#
    )?;
    writeln!(out, "<Collection>")?;
    for (time, file) in frames {
        writeln!(
            out,
            r#"<DataSet timestep="{time}" part="0" file="{}"/>"#,
            escape(file.as_ref())
        )?;
    }
    writeln!(out, "</Collection>\n</VTKFile>")
}

/// Text for an XML attribute. Control characters that XML 1.0 cannot hold are replaced.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '"' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(c)),
        '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
