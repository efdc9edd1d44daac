//! Versions 4.0 and 4.1, in which nodes and elements come in blocks, one for each entity.

use super::{Key, Reader, Version};
use crate::error::Result;
use crate::read::cursor::Scalar;

impl Reader<'_> {
    pub(super) fn entities_v4(&mut self, partitioned: bool) -> Result<()> {
        if partitioned {
            self.cursor.integer(self.size, "the number of partitions")?;
            for _ in 0..2 * self.count("ghost entities")? {
                self.int("a ghost entity")?;
            }
        }
        let mut counts = [0; 4];
        for count in &mut counts {
            *count = self.count("entities")?;
        }
        for (dimension, count) in (0..).zip(counts) {
            for _ in 0..count {
                self.entity(dimension, partitioned)?;
            }
        }
        Ok(())
    }

    fn entity(&mut self, dimension: i64, partitioned: bool) -> Result<()> {
        let tag = self.int("an entity tag")?;
        let mut parent_dimension = dimension;
        if partitioned {
            parent_dimension = self.int("a parent's dimension")?;
            self.int("a parent's tag")?;
            self.list("partitions")?;
        }
        let is_place = dimension == 0 && self.version == Version::V41;
        for _ in 0..if is_place { 3 } else { 6 } {
            self.cursor.real(Scalar::F64, "a bound")?;
        }
        let physical_tags = self.list("physical tags")?;
        // The border between two partitions repeats its parent's tags but is not in those groups.
        if parent_dimension == dimension {
            self.entities.insert((dimension, tag), physical_tags);
        }
        if dimension > 0 {
            self.list("bounding entities")?;
        }
        Ok(())
    }

    pub(super) fn nodes_v4(&mut self) -> Result<()> {
        self.blocks("nodes", |reader| {
            let (dimension, _) = reader.block_entity()?;
            let parameters = match reader.int("0 or 1")? {
                0 => 0,
                _ => dimension.clamp(0, 3),
            };
            let count = reader.count("nodes")?;
            if reader.version == Version::V40 {
                for _ in 0..count {
                    reader.node_tag()?;
                    // Only nodes on curves and surfaces have parameters.
                    reader.position(parameters % 3)?;
                }
            } else {
                (0..count).try_for_each(|_| reader.node_tag())?;
                (0..count).try_for_each(|_| reader.position(parameters))?;
            }
            Ok(count)
        })
    }

    pub(super) fn elements_v4(&mut self) -> Result<()> {
        self.blocks("elements", |reader| {
            let entity = reader.block_entity()?;
            let (kind, count) = (reader.element_type()?, reader.count("elements")?);
            let start = reader.builder.tally();
            for _ in 0..count {
                let tag = reader.tag("an element tag")?;
                let nodes = reader.element_nodes(kind, tag)?;
                reader.add_element(kind, tag, &nodes);
            }
            if count > 0 {
                reader.runs.push((entity, start..reader.builder.tally()));
            }
            Ok(count)
        })
    }

    fn block_entity(&mut self) -> Result<Key> {
        if self.version == Version::V40 {
            let tag = self.int("an entity tag")?;
            return Ok((self.int("a dimension")?, tag));
        }
        Ok((self.int("a dimension")?, self.int("an entity tag")?))
    }

    /// Reads a section's header, then each block with a function that returns its size.
    fn blocks(&mut self, items: &str, block: impl Fn(&mut Self) -> Result<usize>) -> Result<()> {
        let (blocks, promised) = (self.count("blocks")?, self.count(items)?);
        let header = self.cursor.mark;
        if self.version == Version::V41 {
            self.tag("the least tag")?;
            self.tag("the greatest tag")?;
        }
        let found = (0..blocks).map(|_| block(self)).sum::<Result<usize>>()?;
        if found == promised {
            return Ok(());
        }
        let cause = format!("{promised} {items} are promised but the blocks hold {found}");
        Err(self.cursor.error_at(header, cause))
    }

    fn count(&mut self, items: &str) -> Result<usize> {
        self.cursor.count(self.size, items, 2)
    }

    fn list(&mut self, items: &str) -> Result<Vec<i64>> {
        (0..self.count(items)?).map(|_| self.int("a tag")).collect()
    }
}
