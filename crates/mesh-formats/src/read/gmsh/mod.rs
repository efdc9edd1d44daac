//! Gmsh's MSH format, versions 2.2 and 4.1, as text or binary.

mod tags;
mod v2;
mod v4;

use std::collections::HashMap;
use std::ops::Range;

use super::builder::{Builder, Tally};
use super::cell::Cell;
use super::cursor::{Cursor, Encoding, Scalar, text};
use crate::error::{Error, Result};
use tags::NodeTags;

/// A dimension and a tag, which together name an entity or a physical group.
type Key = (i64, i64);

struct Reader<'a> {
    cursor: Cursor<'a>,
    builder: Builder,
    /// The type of counts and of node and element tags.
    size: Scalar,
    nodes: NodeTags,
    names: HashMap<Key, String>,
    /// The physical tags of each entity (version 4).
    entities: HashMap<Key, Vec<i64>>,
    /// Runs of elements, each with its entity (version 4) or physical group (version 2).
    runs: Vec<(Key, Range<Tally>)>,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Builder> {
    let mut reader = Reader {
        cursor: Cursor::new(bytes),
        builder: Builder::default(),
        size: Scalar::I32,
        nodes: NodeTags::default(),
        names: HashMap::new(),
        entities: HashMap::new(),
        runs: Vec::new(),
    };
    let mut version = None;
    loop {
        let word = reader.cursor.word();
        if word.is_empty() {
            break;
        }
        let section = word.strip_prefix(b"$");
        let section = section.ok_or_else(|| reader.cursor.unexpected("a `$Section`", word))?;
        let end = format!("$End{}", text(section));
        reader.cursor.line();
        match (section, version) {
            (b"MeshFormat", _) => version = Some(reader.format()?),
            (b"PhysicalNames", _) => reader.physical_names()?,
            (b"Nodes", Some(2)) => reader.nodes_v2()?,
            (b"Elements", Some(2)) => reader.elements_v2()?,
            (b"Entities", Some(4)) => reader.entities_v4(false)?,
            (b"PartitionedEntities", Some(4)) => reader.entities_v4(true)?,
            (b"Nodes", Some(4)) => reader.nodes_v4()?,
            (b"Elements", Some(4)) => reader.elements_v4()?,
            (b"Nodes" | b"NOD", None) => {
                return Err(reader
                    .cursor
                    .error("`$MeshFormat` must come first; save as version 4.1"));
            }
            _ => {
                reader.cursor.skip_past(end.as_bytes())?;
                continue;
            }
        }
        reader.cursor.expect(&end)?;
    }
    reader.label(version == Some(4))?;
    Ok(reader.builder)
}

impl Reader<'_> {
    /// Sets the encoding and returns the major version.
    fn format(&mut self) -> Result<u8> {
        self.cursor.encoding = Encoding::Text;
        let version = match self.cursor.real(Scalar::F64, "a version")? {
            2.0..=2.2 => 2,
            4.1 => 4,
            other => {
                let cause = format!("version {other} is not supported; save as version 4.1 or 2.2");
                return Err(self.cursor.error(cause));
            }
        };
        let binary = self.int("0 for text or 1 for binary")? != 0;
        self.size = match (version, self.int("the data size")?) {
            (4, 8) => Scalar::I64,
            (4, 4) | (2, 8) => Scalar::I32,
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
        Ok(version)
    }

    /// This section is text even in a binary file.
    fn physical_names(&mut self) -> Result<()> {
        let encoding = std::mem::replace(&mut self.cursor.encoding, Encoding::Text);
        for _ in 0..self.cursor.text_count("names", 4)? {
            let key = (self.int("a dimension")?, self.int("a physical tag")?);
            self.names
                .insert(key, text(self.cursor.line()).trim_matches('"').to_owned());
        }
        self.cursor.encoding = encoding;
        Ok(())
    }

    fn int(&mut self, what: &str) -> Result<i64> {
        self.cursor.integer(Scalar::I32, what)
    }

    fn tag(&mut self, what: &str) -> Result<i64> {
        self.cursor.integer(self.size, what)
    }

    fn node_tag(&mut self) -> Result<()> {
        let tag = self.tag("a node tag")?;
        if self.nodes.push(tag) {
            return Ok(());
        }
        Err(self.cursor.error(format!("node {tag} is defined twice")))
    }

    fn cell_type(&mut self) -> Result<Cell> {
        Ok(match self.int("an element type")? {
            1 => Cell::Line,
            2 => Cell::Triangle,
            3 => Cell::Quadrangle,
            4 => Cell::Tetrahedron,
            5 => Cell::Hexahedron,
            6 => Cell::Prism,
            7 => Cell::Pyramid,
            8 => Cell::QuadraticLine,
            9 => Cell::QuadraticTriangle,
            11 => Cell::QuadraticTetrahedron,
            15 => Cell::Point,
            other => return Err(self.unsupported(other)),
        })
    }

    fn unsupported(&self, element_type: i64) -> Error {
        let name = match element_type {
            10 | 16 => "second-order quadrangles",
            12 | 17 => "second-order hexahedra",
            13 | 18 => "second-order prisms",
            14 | 19 => "second-order pyramids",
            20..=31 | 92 | 93 => "elements of third or higher order",
            _ => "such elements",
        };
        self.cursor.error(format!(
            "element type {element_type}: {name} are not supported; mesh with `-order 1`"
        ))
    }

    fn cell_nodes(&mut self, cell: Cell, element: i64) -> Result<[u32; Cell::MAX_NODES]> {
        let mut nodes = [0; Cell::MAX_NODES];
        for node in &mut nodes[..cell.nodes()] {
            let tag = self.tag("a node tag")?;
            *node = self.nodes.index(tag).ok_or_else(|| {
                self.cursor.error(format!(
                    "element {element} uses node {tag}, which is not defined"
                ))
            })?;
        }
        Ok(nodes)
    }

    fn add_element(&mut self, cell: Cell, tag: i64, nodes: &[u32; Cell::MAX_NODES]) {
        self.builder.add_cell(cell, &nodes[..cell.nodes()]);
        let mesh = &mut self.builder.mesh;
        mesh.tetrahedron_tags
            .resize(mesh.tetrahedra.len(), tag.unsigned_abs());
    }

    fn label(&mut self, by_entity: bool) -> Result<()> {
        for ((dimension, tag), elements) in &self.runs {
            let physical_tags = match by_entity {
                true => self
                    .entities
                    .get(&(*dimension, *tag))
                    .map_or(&[][..], Vec::as_slice),
                false => std::slice::from_ref(tag),
            };
            // A negative tag only says that the entity is reversed in its group.
            for physical in physical_tags.iter().map(|tag| tag.abs()) {
                let name = self
                    .names
                    .get(&(*dimension, physical))
                    .filter(|name| !name.is_empty());
                let name = name.cloned().unwrap_or_else(|| physical.to_string());
                self.builder.label(&name, elements.clone())?;
            }
        }
        Ok(())
    }
}
