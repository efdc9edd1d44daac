//! Gmsh's MSH format, versions 1, 2, 4.0 and 4.1, as text or binary.

mod groups;
mod tags;
mod types;
mod v2;
mod v4;

use std::collections::HashMap;
use std::ops::Range;

use super::builder::{Builder, Tally};
use super::cell::Cell;
use super::cursor::{Cursor, Encoding, Scalar, text};
use crate::error::Result;
use tags::NodeTags;
use types::ElementType;
pub(super) use types::has_element;

/// A dimension and a tag, which together name an entity or a physical group.
type Key = (i64, i64);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Version {
    V1,
    V2,
    V40,
    V41,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    builder: Builder,
    version: Version,
    /// The type of counts, and in version 4.1 of node and element tags.
    size: Scalar,
    nodes: NodeTags,
    names: HashMap<Key, String>,
    /// The physical tags of each entity (version 4).
    entities: HashMap<Key, Vec<i64>>,
    /// Runs of elements, each with its entity (version 4) or physical group (before).
    runs: Vec<(Key, Range<Tally>)>,
    has_quadratic_simplices: bool,
    has_other_high_orders: bool,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut reader = Reader::read(bytes, false)?;
    if reader.has_quadratic_simplices && reader.has_other_high_orders {
        reader = Reader::read(bytes, true)?;
    }
    reader.label()?;
    Ok(reader.builder)
}

impl<'a> Reader<'a> {
    fn read(bytes: &'a [u8], corners_only: bool) -> Result<Self> {
        let mut reader = Self {
            cursor: Cursor::new(bytes),
            builder: Builder::default(),
            // The only version that does not name itself.
            version: Version::V1,
            size: Scalar::I32,
            nodes: NodeTags::default(),
            names: HashMap::new(),
            entities: HashMap::new(),
            runs: Vec::new(),
            has_quadratic_simplices: false,
            has_other_high_orders: false,
        };
        reader.builder.corners_only = corners_only;
        reader.cursor.drop_padding();
        loop {
            let word = reader.cursor.word();
            if word.is_empty() {
                return Ok(reader);
            }
            let section = word.strip_prefix(b"$");
            reader
                .section(section.ok_or_else(|| reader.cursor.unexpected("a `$Section`", word))?)?;
        }
    }

    fn section(&mut self, name: &[u8]) -> Result<()> {
        use Version::{V1, V2, V40, V41};
        let end = format!("$End{}", text(name));
        self.cursor.line();
        match (name, self.version) {
            (b"MeshFormat", _) => self.format()?,
            (b"PhysicalNames", _) => self.physical_names()?,
            (b"NOD" | b"NOE", V1) | (b"Nodes", V2) => self.nodes_v2(false)?,
            (b"ParametricNodes", V2) => self.nodes_v2(true)?,
            (b"ELM", V1) => self.elements_v1()?,
            (b"Elements", V2) => self.elements_v2()?,
            (b"Entities", V40 | V41) => self.entities_v4(false)?,
            (b"PartitionedEntities", V40 | V41) => self.entities_v4(true)?,
            (b"Nodes", V40 | V41) => self.nodes_v4()?,
            (b"Elements", V40 | V41) => self.elements_v4()?,
            (b"Nodes" | b"Elements", V1) => {
                return Err(self.cursor.error("`$MeshFormat` must come first"));
            }
            _ => return self.cursor.skip_past(end.as_bytes()),
        }
        self.cursor.expect(&end)
    }

    /// Sets the version and the encoding.
    fn format(&mut self) -> Result<()> {
        self.cursor.encoding = Encoding::Text;
        self.version = match self.cursor.real(Scalar::F64, "a version")? {
            2.0..=2.2 => Version::V2,
            4.0 => Version::V40,
            4.1 => Version::V41,
            other => {
                let cause = format!("version {other} is not supported; save as version 4.1 or 2.2");
                return Err(self.cursor.error(cause));
            }
        };
        let binary = self.int("0 for text or 1 for binary")? != 0;
        self.size = match (self.version, self.int("the data size")?) {
            (Version::V40 | Version::V41, 8) => Scalar::I64,
            (Version::V41, 4) | (Version::V2, 8) => Scalar::I32,
            _ if !binary => Scalar::I64,
            (_, size) => {
                return Err(self
                    .cursor
                    .error(format!("data size {size} is not supported")));
            }
        };
        self.cursor.line();
        if binary {
            self.cursor.encoding = match self.cursor.bytes("the byte-order mark")? {
                [1, 0, 0, 0] => Encoding::LittleEndian,
                [0, 0, 0, 1] => Encoding::BigEndian,
                _ => {
                    return Err(self
                        .cursor
                        .error("a binary file must have the integer 1 here"));
                }
            };
        }
        Ok(())
    }

    fn int(&mut self, what: &str) -> Result<i64> {
        self.cursor.integer(Scalar::I32, what)
    }

    fn tag(&mut self, what: &str) -> Result<i64> {
        match self.version {
            Version::V41 => self.cursor.integer(self.size, what),
            _ => self.int(what),
        }
    }

    fn node_tag(&mut self) -> Result<()> {
        let tag = self.tag("a node tag")?;
        if self.nodes.push(tag) {
            return Ok(());
        }
        Err(self.cursor.error(format!("node {tag} is defined twice")))
    }

    /// Reads a position, and passes over the `parameters` that follow it.
    fn position(&mut self, parameters: i64) -> Result<()> {
        self.builder
            .mesh
            .positions
            .push(self.cursor.point(Scalar::F64)?);
        self.skip_parameters(parameters)
    }

    fn skip_parameters(&mut self, count: i64) -> Result<()> {
        (0..count).try_for_each(|_| {
            self.cursor
                .real(Scalar::F64, "a parametric coordinate")
                .map(drop)
        })
    }

    fn element_type(&mut self) -> Result<ElementType> {
        let number = self.int("an element type")?;
        let kind = ElementType::of(number).ok_or_else(|| {
            self.cursor.error(format!(
                "element type {number} is not supported; use simplices, quadrangles, \
                hexahedra, prisms or pyramids"
            ))
        })?;
        self.has_quadratic_simplices |= kind.cell != kind.cell.linear();
        self.has_other_high_orders |= kind.nodes > kind.cell.nodes();
        Ok(kind)
    }

    /// Reads all of an element's nodes and returns the first ones, which begin with its corners.
    fn element_nodes(&mut self, kind: ElementType, element: i64) -> Result<[u32; Cell::MAX_NODES]> {
        let mut nodes = [0; Cell::MAX_NODES];
        for place in 0..kind.nodes {
            let tag = self.tag("a node tag")?;
            let index = self.nodes.index(tag).ok_or_else(|| {
                self.cursor.error(format!(
                    "element {element} uses node {tag}, which is not defined"
                ))
            })?;
            if let Some(node) = nodes.get_mut(place) {
                *node = index;
            }
        }
        Ok(nodes)
    }

    fn add_element(&mut self, kind: ElementType, tag: i64, nodes: &[u32; Cell::MAX_NODES]) {
        self.builder.add_cell(kind.cell, nodes, kind.nodes);
        let mesh = &mut self.builder.mesh;
        mesh.tetrahedron_tags
            .resize(mesh.tetrahedra.len(), tag.unsigned_abs());
    }
}
